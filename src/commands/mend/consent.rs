//! Which proposals a person has accepted.

use std::collections::BTreeSet;

use crate::base::diagnostic::{Code, Diagnostic, WayOut};
use crate::base::platform::from_os;
use crate::base::text::count;
use crate::mend::Proposal;
use crate::pipeline::Version;

#[derive(Clone, Debug, Default)]
pub struct Consent {
    pub to_all: bool,
    pub ids: BTreeSet<String>,
    /// Single places of a proposal: its id, the test's path and the index of a line.
    pub places: BTreeSet<(String, String, usize)>,
}

impl Consent {
    /// Puts proposals about a version on record, and says whether all of them are accepted.
    pub fn covers(&self, version: &Version, proposals: &[Proposal]) -> bool {
        let path = from_os(&version.job.selected.path);
        let mut are_accepted = true;
        for proposal in proposals {
            let (id, line) = (proposal.id(), version.line_on_disk(proposal.line));
            let is_accepted = self.to_all
                || self.ids.contains(&id)
                || self.places.contains(&(id, path.clone(), line));
            are_accepted &= is_accepted;
            version.job.propose(Proposal { line, is_accepted, ..proposal.clone() });
        }
        are_accepted
    }
}

/// The message for a repair that is made.
pub fn accepted(proposals: &[Proposal]) -> Option<Diagnostic> {
    let Proposal { line, diff, delta, .. } = proposals.first()?;
    let message = format!("accepted: {}", delta.nature);
    Some(Diagnostic::warning(Code::UnsafeRepair, message).at(*line).detail(diff))
}

/// The message for a test that waits for these proposals.
pub fn awaited(proposals: &[Proposal]) -> Option<Diagnostic> {
    const MAX_LISTED: usize = 8;
    let mut ids = BTreeSet::new();
    let distinct = Vec::from_iter(proposals.iter().filter(|each| ids.insert(each.id())));
    let message = format!("the test needs {}", count(distinct.len(), "proposal"));
    let mut error = Diagnostic::error(Code::UnsafeRepair, message).at(distinct.first()?.line);
    for each in distinct.iter().take(MAX_LISTED) {
        error = error.detail(format!("{}: {}\n{}", each.id(), each.delta.change, each.diff));
    }
    Some(error.fix(WayOut::Accept(ids.into_iter().collect())))
}
