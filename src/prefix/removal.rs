//! Removes lines and directives, and leaves no separator, blank line or empty list of them behind.

use std::collections::BTreeSet;

use super::mentions::stray_separators;
use crate::model::Test;
use crate::syntax::directive::{comment_text, without_marker};
use crate::syntax::{Edits, Line, Prefixes, TestFile};

/// The edits that take the directives of these prefixes out, which no RUN line names.
pub fn without_directives<'a>(test: &'a Test<'a>, prefixes: &Prefixes) -> Edits<'a> {
    let (file, active) = (&test.file, test.prefixes());
    let statements: BTreeSet<usize> = test.script.statement_lines().collect();
    let (mut edits, mut whole) = (Edits::new(file), BTreeSet::new());
    for (index, line) in file.lines.iter().enumerate().filter(|(i, _)| !statements.contains(i)) {
        let Some(start) = line.find_check(prefixes).filter(|_| line.find_check(&active).is_none())
        else {
            continue;
        };
        let before = line.text[..start].trim_end();
        let code = without_marker(before);
        if code.is_empty() {
            whole.insert(index);
        } else if code != before && comment_text(before).is_none() {
            edits.replace(index, code.len()..line.content().len(), String::new());
        }
    }
    remove_lines(file, whole, &mut edits);
    edits
}

pub fn remove_lines(file: &TestFile, mut removed: BTreeSet<usize>, edits: &mut Edits) {
    if let Some(note) = file.lines.iter().position(Line::is_trailer_note) {
        let is_entry =
            |&line: &usize| file.lines[line].directive.is_some_and(|d| d.is_placeholder());
        let entries: BTreeSet<usize> = (note + 1..file.lines.len()).filter(is_entry).collect();
        removed.extend((!entries.is_empty() && entries.is_subset(&removed)).then_some(note));
    }
    removed.extend(stray_separators(file, &removed));
    // Of the blank lines around a paragraph that goes, one is enough.
    let is_blank = |line: usize| file.lines.get(line).is_some_and(Line::is_blank);
    let (mut blanks, mut start) = (Vec::new(), 0);
    for &line in &removed {
        if line == 0 || !removed.contains(&(line - 1)) {
            start = line;
        }
        if !removed.contains(&(line + 1))
            && is_blank(line + 1)
            && (start == 0 || is_blank(start - 1))
        {
            blanks.push(line + 1);
        }
    }
    edits.remove(removed.into_iter().chain(blanks));
}
