//! Finds the cheapest edits that let every RUN line pass, by a beam search.
//!
//! It walks through the directives once, in file order and for all calls of FileCheck together.
//! At each one, `expand` gives every candidate its successors, and the cheapest of those are kept.
//! Each step is matched exactly as FileCheck would match it, so a candidate that gets past the last
//! directive is a repair. If none gets past a directive, that is refused, and the search goes on
//! after its chain, or after its block if that has changed too much.

mod candidate;
mod chain;
mod expand;
mod explain;
mod history;
mod operands;
mod pattern;
mod split;
mod whole_line;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::call::{continues_chain, is_fixed};
use super::edit::Edit;
use super::problem::{CheckId, Phase, Problem, SharedDirective};
use super::refusal::{Reason, Refusal};
use super::rewrite::MIN_REWRITE_COST;
use crate::filecheck::{Cursor, MatchError};
use crate::syntax::Kind;
use candidate::{Candidate, MatchFailure};
use expand::{DeadEnd, Expander};
use history::History;

/// A candidate that costs this much more than the best is dropped.
const MAX_COST_GAP: u32 = 8 * MIN_REWRITE_COST;
/// The beam's width, summed over the directives of failing blocks. The more there are, the
/// narrower the beam, so that time stays linear in the size of the test.
const TOTAL_WIDTH: usize = 16_000;
const MIN_WIDTH: usize = 3;
const MAX_WIDTH: usize = 64;
/// A block with this many refusals is given up.
const MAX_REFUSALS_IN_BLOCK: usize = 3;

/// The edits, and the directives that cannot be repaired, both in file order.
#[derive(Default)]
pub struct Found {
    pub edits: Vec<Edit>,
    pub refusals: Vec<Refusal>,
    pub cost: u32,
}

pub fn cheapest_edits(problem: &Problem) -> Found {
    let mut search = BeamSearch::new(problem);
    for directive in &problem.directives {
        let checks = directive.checks.iter().filter(|id| id.index >= search.resume_at[id.call]);
        let directive = SharedDirective { checks: checks.copied().collect(), ..*directive };
        if !directive.checks.is_empty() {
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
    /// For each call, the index of the first check after those that were refused.
    resume_at: Vec<usize>,
    refusals: Vec<Refusal>,
    /// How many refusals each call has in each block.
    refusals_in_block: HashMap<(usize, usize), usize>,
    /// The lines whose edits led up to a refusal, and so may be wrong.
    given_up: Vec<Range<usize>>,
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
            refusals_in_block: HashMap::new(),
            given_up: Vec::new(),
        };
        for call in 0..problem.calls.len() {
            let first = CheckId { call, index: 0 };
            if let Err(failure) = search.beam[0].advance_past_fixed(problem, first) {
                search.refuse(&failure, None);
                search.skip_block(failure.check);
            }
        }
        search
    }

    fn advance(&mut self, directive: &SharedDirective) {
        match Expander::new(self.problem, directive, self.width).expand(&self.beam) {
            Ok(successors) => self.keep_best(successors),
            Err(DeadEnd { failure, reason }) => {
                self.beam.truncate(1);
                let can_go_on = self.refuse(&failure, reason);
                for &id in &directive.checks {
                    if !can_go_on || self.skip_chain(id).is_err() {
                        self.skip_block(id);
                    }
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
        let mut seen: HashSet<Vec<Rc<Cursor>>> = HashSet::new();
        // One successor is the usual case, in a block that passes. It needs no hashing.
        let is_new = |each: &Candidate| is_only_successor || seen.insert(each.cursors.clone());
        let affordable = successors.into_iter().take_while(|each| each.cost <= max_cost);
        self.beam = affordable.filter(is_new).take(self.width).collect();
        for candidate in &mut self.beam {
            for edit in std::mem::take(&mut candidate.new_edits) {
                self.history.record(&mut candidate.last_edit, edit);
            }
        }
    }

    /// Reports the failure of the best candidate. Tells whether the rest of its block is worth a try.
    fn refuse(&mut self, failure: &MatchFailure, reason: Option<(Reason, Option<usize>)>) -> bool {
        let cursor = &self.beam[0].cursors[failure.check.call];
        // A directive that was skipped has not defined its variables.
        if matches!(failure.error, MatchError::Invalid(_)) && !self.refusals.is_empty() {
            return true;
        }
        let refusal = explain::explain(self.problem, cursor, failure, reason);
        let in_block =
            self.refusals_in_block.entry((failure.check.call, cursor.block)).or_default();
        *in_block += 1;
        let is_local = !matches!(
            refusal.reason,
            Reason::Moved | Reason::Forbidden | Reason::Generated | Reason::Invalid(_)
        );
        self.refusals.push(refusal);
        self.problem.phase == Phase::Labels || (is_local && *in_block < MAX_REFUSALS_IN_BLOCK)
    }

    /// Moves the best candidate, in one call, past a check, its chain and the `-NOT`s after them.
    fn skip_chain(&mut self, from: CheckId) -> Result<(), MatchFailure> {
        let checks = &self.problem.simulation(from).checks;
        let is_tied = |index: &usize| {
            continues_chain(checks[*index].kind) || checks[*index].kind == Kind::Not
        };
        let first = (0..=from.index).rev().find(|index| !is_tied(index)).unwrap_or(0);
        let end = (from.index + 1..checks.len()).find(|i| !is_tied(i)).unwrap_or(checks.len());
        self.given_up.push(checks[first].line..checks[from.index].line + 1);
        let mut next = self.beam[0].clone();
        checks[from.index..end]
            .iter()
            .for_each(|check| next.cursor_mut(from.call).pass_over(check));
        next.advance_past_fixed(self.problem, CheckId { index: end, ..from })?;
        (self.beam[0], self.resume_at[from.call]) = (next, end);
        Ok(())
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
        let before = checks.get(..=from.index).unwrap_or(checks);
        let label = before.iter().rfind(|check| check.kind == Kind::Label);
        let start = label.map_or(0, |label| label.line);
        self.given_up.push(start..before.last().map_or(0, |check| check.line + 1));
        let block = checks[..resume_at].iter().filter(|check| check.kind == Kind::Label).count();
        let cursor = self.beam[0].cursor_mut(from.call);
        while cursor.block < block {
            simulation.enter_next_block(cursor);
        }
    }

    fn finish(mut self) -> Found {
        let mut edits = Vec::from_iter(self.history.newest_first(self.beam[0].last_edit).cloned());
        edits.reverse();
        let mut is_given_up = vec![false; self.problem.file.lines.len()];
        self.given_up.into_iter().for_each(|lines| is_given_up[lines].fill(true));
        edits.retain(|edit| !is_given_up[edit.line]);
        self.refusals.sort_by_key(|refusal| refusal.line);
        self.refusals.dedup_by_key(|refusal| refusal.line);
        Found { edits, refusals: self.refusals, cost: self.beam[0].cost }
    }
}
