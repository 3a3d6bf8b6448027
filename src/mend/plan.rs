//! The repairs that were found for a test, and what is left.

use super::edit::Edit;
use super::refusal::{Reason, Refusal};
use crate::codediff::edit::Delta;

/// With all its repairs and no refusals, every call of FileCheck should accept the test.
#[derive(Debug, Default)]
pub struct Plan {
    /// In file order.
    pub repairs: Vec<Repair>,
    pub refusals: Vec<Refusal>,
}

impl Plan {
    /// Whether a directive could be split if its RUN lines had other prefixes.
    pub fn lacks_prefixes(&self) -> bool {
        self.refusals.iter().any(|refusal| refusal.reason == Reason::Disagreement)
    }
}

/// Edits that are taken or left together.
#[derive(Clone, Debug)]
pub struct Repair {
    /// At least one, in file order.
    pub edits: Vec<Edit>,
    /// What they change. There is at least one.
    pub deltas: Vec<Delta>,
    /// The line at which its chain starts. It counts on the earlier repairs of that chain.
    pub chain: usize,
}

impl Repair {
    pub fn line(&self) -> usize {
        self.edits[0].line
    }
}

pub fn edits_of<'r>(
    repairs: impl IntoIterator<Item = &'r Repair>,
) -> impl Iterator<Item = &'r Edit> {
    repairs.into_iter().flat_map(|repair| &repair.edits)
}
