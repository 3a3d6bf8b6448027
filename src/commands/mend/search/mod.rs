//! Finds the cheapest edits that let every RUN line pass, by a beam search.
//!
//! It walks through the directives once, in file order and for all calls of FileCheck together.
//! At each one, `expand` gives every candidate its successors, and the cheapest of those are kept.
//! Each step is matched exactly as FileCheck would match it, so a candidate that gets past the last
//! directive is a repair. If none gets past a directive, that is refused, and the search goes on
//! after the next label to report other failures too.

mod ambiguity;
mod candidate;
mod chain;
mod expand;
mod explain;
mod history;
mod pattern;

use std::collections::HashMap;
use std::rc::Rc;

use super::call::is_fixed;
use super::edit::Edit;
use super::problem::{CheckId, Problem, SharedDirective};
use super::refusal::{Reason, Refusal};
use super::rewrite::MIN_REWRITE_COST;
use crate::filecheck::{Cursor, MatchError};
use crate::syntax::Kind;
use candidate::{Candidate, MatchFailure};
use expand::{DeadEnd, Expander};
use history::{Event, History};

/// A candidate that costs this much more than the best is dropped.
const MAX_COST_GAP: u32 = 8 * MIN_REWRITE_COST;
/// The beam's width, summed over the directives of failing blocks. The more there are, the
/// narrower the beam, so that time stays linear in the size of the test.
const TOTAL_WIDTH: usize = 16_000;
const MIN_WIDTH: usize = 3;
const MAX_WIDTH: usize = 64;
const MAX_REFUSALS: usize = 8;

/// The edits in file order, or the directives that cannot be repaired.
pub fn cheapest_edits(problem: &Problem) -> Result<Vec<Edit>, Vec<Refusal>> {
    let mut search = BeamSearch::new(problem);
    for directive in &problem.directives {
        let checks = directive.checks.iter().filter(|id| id.index >= search.resume_at[id.call]);
        let directive = SharedDirective { checks: checks.copied().collect(), ..*directive };
        if !directive.checks.is_empty() && search.refusals.len() < MAX_REFUSALS {
            search.advance(&directive);
        }
    }
    search.finish()
}

struct BeamSearch<'a> {
    problem: &'a Problem<'a>,
    /// How many candidates are kept, and how many lines of output are compared with a directive.
    width: usize,
    /// The cheapest first. It is never empty between two directives.
    beam: Vec<Candidate>,
    history: History,
    /// For each call, the index of the first check after the blocks that were refused.
    resume_at: Vec<usize>,
    refusals: Vec<Refusal>,
}

impl<'a> BeamSearch<'a> {
    /// A search that stands before the first directive.
    fn new(problem: &'a Problem<'a>) -> Self {
        let failing = problem.directives.iter().filter(|each| each.is_in_failing_block).count();
        let mut search = Self {
            problem,
            width: (TOTAL_WIDTH / failing.max(1)).clamp(MIN_WIDTH, MAX_WIDTH),
            beam: vec![Candidate::new(problem)],
            history: History::default(),
            resume_at: vec![0; problem.calls.len()],
            refusals: Vec::new(),
        };
        for call in 0..problem.calls.len() {
            let first = CheckId { call, index: 0 };
            if let Err(failure) = search.beam[0].advance_past_fixed(problem, first) {
                search.refuse(&failure, None);
            }
        }
        search
    }

    fn advance(&mut self, directive: &SharedDirective) {
        match Expander::new(self.problem, directive, self.width).expand(&self.beam) {
            Ok(successors) => self.keep_best(successors),
            Err(DeadEnd { failure, reason }) => {
                self.beam.truncate(1);
                self.refuse(&failure, reason);
                for &id in directive.checks.iter().filter(|id| id.call != failure.check.call) {
                    self.skip_block(id);
                }
            }
        }
    }

    /// Makes the cheapest successors the beam. Of those with equal cursors it keeps only the best,
    /// since they have the same future.
    fn keep_best(&mut self, mut successors: Vec<Candidate>) {
        successors.sort_by_key(Candidate::rank);
        let max_cost = successors.first().map_or(0, |best| best.cost + MAX_COST_GAP);
        let is_only_successor = successors.len() == 1;
        let mut index_in_beam: HashMap<Vec<Rc<Cursor>>, usize> = HashMap::new();
        self.beam.clear();
        for mut candidate in successors.into_iter().take_while(|each| each.cost <= max_cost) {
            for edit in std::mem::take(&mut candidate.new_edits) {
                self.history.record(&mut candidate.last_event, Event::Edit(edit));
            }
            if is_only_successor {
                // The usual case, in a block that passes. It needs no hashing.
                self.beam.push(candidate);
            } else if let Some(&index) = index_in_beam.get(&candidate.cursors) {
                let chosen = &mut self.beam[index];
                if let Some(tie) =
                    ambiguity::between(self.problem, &self.history, chosen, &candidate)
                {
                    self.history.record(&mut chosen.last_event, Event::Ambiguity(tie));
                }
            } else if self.beam.len() < self.width {
                index_in_beam.insert(candidate.cursors.clone(), self.beam.len());
                self.beam.push(candidate);
            } else if self.beam.last().is_some_and(|last| !ambiguity::is_close(last, &candidate)) {
                break;
            }
        }
    }

    /// Reports the failure of the best candidate, and skips the rest of the block in that call.
    fn refuse(&mut self, failure: &MatchFailure, reason: Option<Reason>) {
        let cursor = &self.beam[0].cursors[failure.check.call];
        let refusal = explain::explain(self.problem, cursor, failure, reason);
        // A block that was skipped has not defined its variables.
        let is_consequence =
            matches!(failure.error, MatchError::Invalid(_)) && !self.refusals.is_empty();
        if !is_consequence && self.refusals.iter().all(|other| other.line != refusal.line) {
            self.refusals.push(refusal);
        }
        self.skip_block(failure.check);
    }

    /// Moves the best candidate, in one call, to the first directive after the next label.
    fn skip_block(&mut self, from: CheckId) {
        let simulation = self.problem.simulation(from);
        let checks = &simulation.checks;
        let resume_at = (from.index..checks.len())
            .skip_while(|&index| checks[index].kind != Kind::Label)
            .find(|&index| !is_fixed(checks[index].kind))
            .unwrap_or(checks.len());
        self.resume_at[from.call] = resume_at;
        let block = checks[..resume_at].iter().filter(|check| check.kind == Kind::Label).count();
        let cursor = self.beam[0].cursor_mut(from.call);
        while cursor.block < block {
            simulation.enter_next_block(cursor);
        }
    }

    fn finish(mut self) -> Result<Vec<Edit>, Vec<Refusal>> {
        let mut edits = Vec::new();
        for event in self.history.newest_first(self.beam[0].last_event) {
            match event {
                Event::Edit(edit) => edits.push(edit.clone()),
                Event::Ambiguity(refusal) => self.refusals.push(refusal.clone()),
            }
        }
        edits.reverse();
        self.refusals.sort_by_key(|refusal| refusal.line);
        self.refusals.dedup_by_key(|refusal| refusal.line);
        self.refusals.truncate(MAX_REFUSALS);
        if self.refusals.is_empty() { Ok(edits) } else { Err(self.refusals) }
    }
}
