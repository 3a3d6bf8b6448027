//! The changes that a repair is made of.

use std::ops::Range;

use crate::testfile::{TestFile, Writer};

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

/// The new text, and for each of its lines the edit that made it. `edits` are in file order.
pub fn apply<'e>(file: &TestFile, edits: &'e [Edit]) -> (String, Vec<Option<&'e Edit>>) {
    let (mut writer, mut origins) = (Writer::like(file), Vec::new());
    let mut edits = edits.iter().peekable();
    for (index, line) in file.lines.iter().enumerate() {
        let mut is_kept = true;
        while let Some(edit) = edits.next_if(|edit| edit.line == index) {
            let (old, new) = edit.sides(file);
            is_kept &= old.is_none();
            match (old, &new) {
                (None, Some(new)) => writer.add(&[new]),
                (_, Some(new)) => {
                    let raw = [new, &line.raw[old.map_or(0, str::len)..]].concat();
                    writer.copy(&crate::testfile::Line { raw: &raw, ..*line });
                }
                (_, None) => continue,
            }
            origins.push(Some(edit));
        }
        if is_kept {
            writer.copy(line);
            origins.push(None);
        }
    }
    (writer.finish(), origins)
}
