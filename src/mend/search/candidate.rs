//! A partial repair, and how it moves past a directive.

use std::rc::Rc;

use super::history::EditId;
use crate::filecheck::{Check, Cursor, MatchError};
use crate::mend::edit::{Action, Edit};
use crate::mend::problem::{CheckId, Problem};
use crate::mend::words::bit_length;

/// What `tie_breaker` grows by for a `-DAG` that matches before an earlier one. People mostly list
/// `-DAG`s in the order in which they saw them.
const DAG_OUT_OF_ORDER: u32 = 3;

/// Edits under which every directive so far matches, in every call that reads it.
#[derive(Clone)]
pub struct Candidate {
    /// Where each call stands.
    pub cursors: Vec<Rc<Cursor>>,
    /// The sum of the costs of its edits.
    pub cost: u32,
    /// Decides between equal costs. It grows with the gaps between matches, and with how far
    /// numbers have changed.
    pub tie_breaker: u32,
    /// The edits at the current directive.
    pub new_edits: Vec<Edit>,
    /// Where the earlier edits are in the history.
    pub last_edit: Option<EditId>,
}

/// The check that stopped a candidate, and why.
pub struct MatchFailure {
    /// Its index is one past the last if a `-NOT` fails at the end of the input.
    pub check: CheckId,
    pub error: MatchError,
}

impl MatchFailure {
    pub fn is_forbidden(&self) -> bool {
        matches!(self.error, MatchError::Forbidden { .. })
    }
}

impl Candidate {
    /// One without edits, at the start of every input.
    pub fn new(problem: &Problem) -> Self {
        let cursors = problem.calls.iter().map(|call| Rc::new(call.simulation.start())).collect();
        Self { cursors, cost: 0, tie_breaker: 0, new_edits: Vec::new(), last_edit: None }
    }

    /// Lower is better.
    pub fn rank(&self) -> (u32, u32) {
        (self.cost, self.tie_breaker)
    }

    pub fn cursor_mut(&mut self, call: usize) -> &mut Cursor {
        Rc::make_mut(&mut self.cursors[call])
    }

    pub fn with_edit(mut self, line: usize, action: Action, cost: u32) -> Self {
        self.cost += cost;
        self.new_edits.push(Edit { line, action });
        self
    }

    /// The candidate after a directive, in whose place `replacement` is matched, or nothing is.
    /// `checks` are those of the directive.
    pub fn after(
        &self,
        problem: &Problem,
        checks: &[CheckId],
        replacement: Option<&Check>,
    ) -> Result<Self, MatchFailure> {
        let mut next = self.clone();
        for &id in checks {
            if let Some(check) = replacement {
                next.match_check(problem, id, check)?;
            }
            next.advance_past_fixed(problem, CheckId { index: id.index + 1, ..id })?;
        }
        Ok(next)
    }

    fn match_check(
        &mut self,
        problem: &Problem,
        id: CheckId,
        check: &Check,
    ) -> Result<(), MatchFailure> {
        let (simulation, cursor) = (problem.simulation(id), self.cursor_mut(id.call));
        let line_before = simulation.input.line_at(cursor.offset);
        let found = simulation.match_check(cursor, check);
        let found = found.map_err(|error| MatchFailure { check: id, error })?;
        if cursor.dag_matches.last().is_some_and(|last| found.start < last.start) {
            self.tie_breaker += DAG_OUT_OF_ORDER;
        }
        let gap = simulation.input.line_at(found.start).saturating_sub(line_before);
        self.tie_breaker += bit_length(gap as u128);
        Ok(())
    }

    /// Moves one call past the labels and `-NOT`s that start at this check.
    pub fn advance_past_fixed(
        &mut self,
        problem: &Problem,
        CheckId { call, index }: CheckId,
    ) -> Result<(), MatchFailure> {
        let advanced = problem.calls[call].advance_past_fixed(self.cursor_mut(call), index);
        advanced.map_err(|(index, error)| MatchFailure { check: CheckId { call, index }, error })
    }
}
