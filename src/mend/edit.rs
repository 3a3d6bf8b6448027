//! The changes that a repair is made of.

use std::ops::Range;

use crate::base::diagnostic::Halt;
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
    /// Puts these lines in its place.
    Replace(Vec<String>),
    /// Puts this line before it.
    Insert(String),
    Delete,
}

impl Edit {
    /// The line that it takes away.
    pub fn old_line<'a>(&self, file: &TestFile<'a>) -> Option<&'a str> {
        (!self.is_insertion()).then(|| file.lines[self.line].content())
    }

    pub fn new_lines(&self, file: &TestFile) -> Vec<String> {
        let old = file.lines[self.line].content();
        match &self.action {
            Action::Rewrite(span, pattern) => {
                vec![[&old[..span.start], pattern, &old[span.end..]].concat()]
            }
            Action::Replace(lines) => lines.clone(),
            Action::Insert(line) => vec![line.clone()],
            Action::Delete => Vec::new(),
        }
    }

    pub fn is_insertion(&self) -> bool {
        matches!(self.action, Action::Insert(_))
    }

    fn new_line_count(&self) -> usize {
        match &self.action {
            Action::Rewrite(..) | Action::Insert(_) => 1,
            Action::Replace(lines) => lines.len(),
            Action::Delete => 0,
        }
    }

    fn lines_added(&self) -> isize {
        self.new_line_count() as isize - isize::from(!self.is_insertion())
    }
}

/// For each of these edits, which are in file order, the indices of its lines in the new text.
pub fn new_spans(edits: &[Edit]) -> Vec<Range<usize>> {
    let mut added = 0;
    let span = |edit: &Edit| {
        let start = edit.line.saturating_add_signed(added);
        added += edit.lines_added();
        start..start + edit.new_line_count()
    };
    edits.iter().map(span).collect()
}

/// Where these lines, which are in order, stand after these edits.
pub fn shifted_lines(lines: &[usize], edits: &[Edit]) -> Vec<usize> {
    let (mut edits, mut added) = (edits.iter().peekable(), 0);
    let shift = |&line: &usize| {
        let is_above =
            |edit: &&Edit| edit.line < line || (edit.line == line && edit.is_insertion());
        while let Some(edit) = edits.next_if(is_above) {
            added += edit.lines_added();
        }
        line.saturating_add_signed(added)
    };
    lines.iter().map(shift).collect()
}

/// The text of a file after these edits. Insertions at one place keep their order.
pub fn apply<'e>(
    file: &TestFile,
    edits: impl IntoIterator<Item = &'e Edit>,
) -> Result<String, Halt> {
    let mut changes = Edits::new(file);
    for &Edit { line, ref action, .. } in edits {
        match action {
            Action::Rewrite(span, pattern) => changes.replace(line, span.clone(), pattern.clone()),
            Action::Replace(lines) => {
                let Some((last, others)) = lines.split_last() else { continue };
                others.iter().for_each(|new| changes.insert(line, format!("{new}\n")));
                changes.replace(line, 0..file.lines[line].content().len(), last.clone());
            }
            Action::Insert(new) => changes.insert(line, format!("{new}\n")),
            Action::Delete => changes.remove([line]),
        }
    }
    changes.apply()
}
