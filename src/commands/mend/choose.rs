//! Decides which of a plan's repairs are made, and what is said of the others.

use std::collections::HashSet;

use super::call::Call;
use super::edit::{Edit, apply};
use super::plan::{Plan, Repair, edits_of};
use super::{Mend, UnsafeRepairs, ask, show};
use crate::base::diagnostic::Halt;
use crate::pipeline::Version;
use crate::pipeline::guard::Scope;

impl Mend {
    /// `plan` must not be empty.
    pub(super) fn choose<'j>(
        &self,
        version: &Version<'j>,
        calls: &[Call],
        Plan { mut repairs, refusals }: Plan,
    ) -> Result<Version<'j>, Halt> {
        let (job, test) = (version.job, version.as_lit());
        if self.unsafe_repairs == UnsafeRepairs::Ask {
            job.session.mark_outcome_uncacheable("it depends on answers");
        }
        // Answers would be wasted on a test that is not written anyway.
        let may_be_written = refusals.is_empty() || self.partial;
        let accepted = match self.unsafe_repairs {
            UnsafeRepairs::Ask if may_be_written => ask::ask(job, test, calls, &mut repairs)?,
            UnsafeRepairs::Apply => (0..repairs.len()).collect(),
            _ => HashSet::new(),
        };
        let keeps_answers = self.unsafe_repairs == UnsafeRepairs::Ask && !accepted.is_empty();
        let (made, declined) = divide(repairs, &accepted);

        let is_complete = refusals.is_empty() && declined.is_empty();
        let is_proposed = is_complete || (!made.is_empty() && (self.partial || keeps_answers));
        let edits: Vec<Edit> = edits_of(&made).cloned().collect();
        let place = |line| line;
        let unsafe_left = show::unsafe_left(&test.file, &declined, refusals.is_empty(), place);
        let mut left = Vec::from_iter(unsafe_left);
        left.extend(show::refusals(test, &refusals, place));
        if !is_proposed && let Some(last) = left.pop() {
            let safe = made.iter().filter(|repair| repair.doubt.is_none()).count();
            version.say((safe > 0).then(|| show::safe_left(safe)).into_iter().chain(left));
            return Err(last.refuse());
        }
        let mut new = version.revise(apply(&test.file, &edits)?, Scope::DIRECTIVES)?;
        new.changes.may_fail = !left.is_empty();
        new.remark(
            version,
            made.iter().flat_map(|each| show::repair(&test.file, each)).chain(left),
        );
        Ok(new)
    }
}

/// The repairs that are made, and the unsafe ones that are not. The safe ones that follow one of
/// those in its chain are in neither list.
fn divide(repairs: Vec<Repair>, accepted: &HashSet<usize>) -> (Vec<Repair>, Vec<Repair>) {
    let (mut made, mut declined, mut broken_chains) = (Vec::new(), Vec::new(), HashSet::new());
    for (index, repair) in repairs.into_iter().enumerate() {
        if repair.doubt.is_some() && !accepted.contains(&index) {
            broken_chains.insert(repair.chain);
            declined.push(repair);
        } else if accepted.contains(&index) || !broken_chains.contains(&repair.chain) {
            made.push(repair);
        }
    }
    (made, declined)
}
