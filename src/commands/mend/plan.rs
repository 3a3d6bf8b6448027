//! The repairs that were found for a test, and what is left.

use std::ops::Range;

use super::doubt::Doubt;
use super::edit::Edit;
use super::refusal::Refusal;

/// With all its repairs and no refusals, every call of FileCheck should accept the test.
#[derive(Debug, Default)]
pub struct Plan {
    /// In file order.
    pub repairs: Vec<Repair>,
    pub refusals: Vec<Refusal>,
}

/// Edits that are taken or left together.
#[derive(Clone, Debug)]
pub struct Repair {
    /// At least one, in file order.
    pub edits: Vec<Edit>,
    pub is_reorder: bool,
    /// `None` if it is safe.
    pub doubt: Option<Doubt>,
    /// The line at which its chain starts. It counts on the earlier repairs of that chain.
    pub chain: usize,
    /// For an unsafe one, the output around what it matches.
    pub output: Option<Excerpt>,
}

#[derive(Clone, Debug)]
pub struct Excerpt {
    /// The index of the RUN line's first line.
    pub run_line: usize,
    /// Each with its index in the output.
    pub lines: Vec<(usize, String)>,
    /// The indices of those that the repair is about.
    pub matched: Range<usize>,
}

impl Repair {
    pub fn line(&self) -> usize {
        self.edits[0].line
    }
}

impl Plan {
    /// Lower is better.
    pub fn rank(&self) -> (usize, usize) {
        (self.refusals.len(), self.repairs.iter().filter(|each| each.doubt.is_some()).count())
    }
}

pub fn edits_of<'r>(
    repairs: impl IntoIterator<Item = &'r Repair>,
) -> impl Iterator<Item = &'r Edit> {
    repairs.into_iter().flat_map(|repair| &repair.edits)
}
