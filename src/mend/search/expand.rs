//! The successors of the candidates at one directive.
//!
//! Each kind of repair is a method of [`Expander`], in a file of its own, that returns candidates
//! which are past the directive: `pattern` rewrites its text, `operands` swaps two of them, `chain`
//! adds and removes lines, `whole_line` is a last resort, and `split` gives RUN lines their own
//! copies. [`Expander::repairs`] lists
//! them. A new kind builds its candidates with [`Expander::try_check`] and
//! [`Candidate::with_edit`], and the search weighs them by cost.

use super::MAX_COST_GAP;
use super::candidate::{Candidate, MatchFailure};
use super::explain::explain;
use super::pattern::RewriteCache;
use crate::filecheck::Check;
use crate::mend::problem::{CheckId, Problem, SharedDirective};
use crate::mend::refusal::{Reason, Veto};
use crate::mend::rewrite::MIN_REWRITE_COST;

/// Why no candidate gets past a directive.
pub struct DeadEnd {
    pub failure: MatchFailure,
    /// With the line of output that it is about, if that is known. `None` if the failure says it all.
    pub reason: Option<(Reason, Option<usize>)>,
}

/// Tries the ways past one directive, and remembers why they failed.
pub struct Expander<'a> {
    pub problem: &'a Problem<'a>,
    pub directive: &'a SharedDirective,
    /// How many lines of output are compared with the directive.
    pub lines_to_compare: usize,
    pub rewrites: RewriteCache,
    /// Whether to try the unlikely repairs, which are a last resort.
    pub is_lenient: bool,
    /// Whether an edit suited one RUN line and failed another.
    pub saw_disagreement: bool,
    /// A check that could not be repaired even if no other RUN line shared it.
    pub beyond_repair: Option<CheckId>,
    /// Why the first like line was not taken, with its call and its index.
    pub veto: Option<(Veto, usize, usize)>,
    /// The cost and the failure of the cheapest candidate that a `-NOT` stopped.
    cheapest_forbidden: Option<(u32, MatchFailure)>,
}

impl<'a> Expander<'a> {
    pub fn new(
        problem: &'a Problem<'a>,
        directive: &'a SharedDirective,
        lines_to_compare: usize,
    ) -> Self {
        Self {
            problem,
            directive,
            lines_to_compare,
            rewrites: RewriteCache::new(),
            is_lenient: false,
            saw_disagreement: false,
            beyond_repair: None,
            veto: None,
            cheapest_forbidden: None,
        }
    }

    /// The successors of a beam whose cheapest candidate is first.
    pub fn expand(mut self, beam: &[Candidate]) -> Result<Vec<Candidate>, DeadEnd> {
        let min_cost = |candidates: &[Candidate]| candidates.iter().map(|each| each.cost).min();
        let mut successors = Vec::new();
        let mut first_failure = None;
        for candidate in beam {
            let can_afford_edit = |best| candidate.cost + MIN_REWRITE_COST <= best + MAX_COST_GAP;
            let may_edit =
                self.directive.is_editable() && min_cost(&successors).is_none_or(can_afford_edit);
            match self.keep(candidate) {
                Ok(unchanged) => {
                    successors.push(unchanged);
                    if may_edit {
                        successors.extend(self.rewrite_matching(candidate));
                    }
                }
                Err(failure) if failure.is_forbidden() => {
                    self.note_forbidden(candidate.cost, failure);
                }
                Err(failure) => {
                    if may_edit && let Some(failing) = self.directive.check_in(failure.check.call) {
                        successors.extend(self.repairs(candidate, failing));
                    }
                    first_failure.get_or_insert(failure);
                }
            }
        }
        // If a `-NOT` stops the likeliest candidate, a less likely one must not step around it.
        if let Some((cost, failure)) = self.cheapest_forbidden.take()
            && min_cost(&successors).is_none_or(|best| cost < best)
        {
            return Err(DeadEnd { failure, reason: None });
        }
        match first_failure {
            Some(failure)
                if successors.is_empty() && self.needs_last_resort(&beam[0], &failure) =>
            {
                Self { is_lenient: true, beyond_repair: None, ..self }.expand(beam)
            }
            Some(failure) if successors.is_empty() => {
                let failure =
                    MatchFailure { check: self.beyond_repair.unwrap_or(failure.check), ..failure };
                let reason = self.known_reason(failure.check.call);
                Err(DeadEnd { failure, reason })
            }
            _ => Ok(successors),
        }
    }

    /// Every repair of a directive that fails in the call of `failing`. Of two that rank the same,
    /// the earlier wins.
    fn repairs(&mut self, candidate: &Candidate, failing: CheckId) -> Vec<Candidate> {
        let mut repairs = self.rewrite_failing(candidate, failing);
        repairs.extend(self.swap_operands(candidate, failing));
        let cheapest_rewrite = repairs.iter().map(|each| each.cost - candidate.cost).min();
        repairs.extend(self.delete_from_chain(candidate, cheapest_rewrite));
        repairs.extend(self.insert_into_chain(candidate, failing));
        if repairs.is_empty() {
            repairs.extend(self.take_whole_line(candidate, failing));
        }
        if self.saw_disagreement {
            repairs.extend(self.split_by_prefix(candidate));
        }
        repairs
    }

    /// A directive whose own text is still there is not helped by an unlike line.
    fn needs_last_resort(&self, best: &Candidate, failure: &MatchFailure) -> bool {
        let reason =
            || explain(self.problem, &best.cursors[failure.check.call], failure, None).reason;
        !self.is_lenient && reason() != Reason::Moved
    }

    fn known_reason(&self, call: usize) -> Option<(Reason, Option<usize>)> {
        if self.directive.is_generated {
            Some((Reason::Generated, None))
        } else if self.saw_disagreement && self.beyond_repair.is_none() {
            Some((Reason::Disagreement, None))
        } else {
            let (veto, _, line) = self.veto.filter(|(_, own, _)| *own == call)?;
            Some((Reason::Vetoed(veto), Some(line)))
        }
    }

    /// The directive as it is written.
    pub fn check(&self) -> &'a Check<'a> {
        self.problem.check(self.directive.checks[0])
    }

    /// The candidate after the directive as it is written.
    pub fn keep(&self, candidate: &Candidate) -> Result<Candidate, MatchFailure> {
        candidate.after(self.problem, &self.directive.checks, Some(self.check()))
    }

    /// The candidate after `new` in the place of the directive, if that suits every call. `new` was
    /// made for the output of `call`, by an edit of this cost, which the caller has yet to add.
    pub fn try_check(
        &mut self,
        candidate: &Candidate,
        new: &Check,
        call: usize,
        cost: u32,
    ) -> Option<Candidate> {
        match candidate.after(self.problem, &self.directive.checks, Some(new)) {
            Ok(next) => Some(next),
            Err(failure) => {
                self.saw_disagreement |= failure.check.call != call;
                if failure.is_forbidden() {
                    self.note_forbidden(candidate.cost + cost, failure);
                }
                None
            }
        }
    }

    fn note_forbidden(&mut self, cost: u32, failure: MatchFailure) {
        if self.cheapest_forbidden.as_ref().is_none_or(|(cheapest, _)| cost < *cheapest) {
            self.cheapest_forbidden = Some((cost, failure));
        }
    }
}
