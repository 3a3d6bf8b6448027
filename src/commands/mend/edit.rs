//! The changes that a repair is made of.

use std::ops::Range;

use crate::base::diagnostic::Stop;
use crate::syntax::{Edits, TestFile};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    /// The index of a line of the old text.
    pub line: usize,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Puts this pattern in the place of these bytes of the line.
    Rewrite(Range<usize>, String),
    /// Puts this line before it.
    Insert(String),
    Delete,
}

impl Action {
    pub fn lines_added(&self) -> isize {
        match self {
            Action::Rewrite(..) => 0,
            Action::Insert(_) => 1,
            Action::Delete => -1,
        }
    }
}

impl Edit {
    /// The line that it takes away and the line that it adds.
    pub fn sides<'a>(&self, file: &TestFile<'a>) -> (Option<&'a str>, Option<String>) {
        let old = file.lines[self.line].raw.trim_end_matches(['\r', '\n']);
        match &self.action {
            Action::Rewrite(span, pattern) => {
                (Some(old), Some([&old[..span.start], pattern, &old[span.end..]].concat()))
            }
            Action::Insert(line) => (None, Some(line.clone())),
            Action::Delete => (Some(old), None),
        }
    }
}

/// The text of a file after these edits, which are in file order.
pub fn apply(file: &TestFile, edits: &[Edit]) -> Result<String, Stop> {
    let mut changes = Edits::new(file);
    for Edit { line, action } in edits {
        match action {
            Action::Rewrite(span, pattern) => changes.replace(*line, span.clone(), pattern.clone()),
            Action::Insert(new) => changes.insert(*line, format!("{new}\n")),
            Action::Delete => changes.remove([*line]),
        }
    }
    changes.apply()
}
