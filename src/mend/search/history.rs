//! The edits of each candidate, stored so that copying a candidate copies none of them.

use crate::mend::edit::Edit;

#[derive(Clone, Copy)]
pub struct EditId(usize);

/// A tree of edits, in which each points to the one before it. A candidate holds only the id of its
/// last edit, and shares the earlier ones with the candidates that it branched from.
#[derive(Default)]
pub struct History(Vec<(Option<EditId>, Edit)>);

impl History {
    /// Adds an edit after `last`, and points `last` at it.
    pub fn record(&mut self, last: &mut Option<EditId>, edit: Edit) {
        self.0.push((last.replace(EditId(self.0.len())), edit));
    }

    /// The edits that led to `last`, that one included.
    pub fn newest_first(&self, last: Option<EditId>) -> impl Iterator<Item = &Edit> {
        std::iter::successors(last, |id| self.0[id.0].0).map(|id| &self.0[id.0].1)
    }
}
