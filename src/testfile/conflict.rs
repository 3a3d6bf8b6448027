//! Merge conflicts, in git's merge and diff3 styles.

use std::ops::Range;

use super::{Line, TestFile};
use crate::diagnostic::{Code, Diagnostic, Stop};

#[derive(Debug, PartialEq, Eq)]
pub struct Hunk {
    /// From `<<<<<<<` to `>>>>>>>`, or to the end of the file if that is missing.
    pub span: Range<usize>,
    /// The lines of the merge base, which diff3 style shows.
    pub base: Range<usize>,
    pub closed: bool,
}

/// The character that this line repeats, if it is a conflict marker.
pub fn marker(line: &Line) -> Option<u8> {
    let bytes = line.text.as_bytes();
    let first = *bytes.first().filter(|first| b"<|=>".contains(first))?;
    let length = bytes.iter().take_while(|&&byte| byte == first).count();
    let labelled = first != b'=' && bytes.get(length) == Some(&b' ');
    (length >= 7 && (length == bytes.len() || labelled)).then_some(first)
}

pub fn hunks(file: &TestFile) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    for (index, line) in file.lines.iter().enumerate() {
        let Some(marker) = marker(line) else { continue };
        match (hunks.last_mut().filter(|hunk| !hunk.closed), marker) {
            (None, b'<') => {
                hunks.push(Hunk { span: index..file.lines.len(), base: 0..0, closed: false });
            }
            (Some(hunk), b'|') => hunk.base = index..index,
            (Some(hunk), b'=') if hunk.base.start > 0 => hunk.base.end = index,
            (Some(hunk), b'>') => (hunk.span.end, hunk.closed) = (index + 1, true),
            _ => {}
        }
    }
    hunks
}

/// The text without its markers and merge bases.
/// Both sides remain: together they show what was checked, and regeneration replaces them.
pub fn without_markers(file: &TestFile, hunks: &[Hunk]) -> String {
    let mut writer = super::Writer::like(file);
    let mut next = 0;
    for hunk in hunks {
        file.lines[next..hunk.span.start].iter().for_each(|line| writer.copy(line));
        for index in hunk.span.clone() {
            let line = &file.lines[index];
            if marker(line).is_none() && !hunk.base.contains(&index) {
                writer.copy(line);
            }
        }
        next = hunk.span.end;
    }
    file.lines[next..].iter().for_each(|line| writer.copy(line));
    writer.finish()
}

/// The refusal for a hunk that regeneration cannot resolve because of the given line.
pub fn unresolved(file: &TestFile, hunk: &Hunk, culprit: usize) -> Stop {
    let message = if hunk.closed {
        "this merge conflict holds more than generated checks"
    } else {
        "this merge conflict has no closing marker"
    };
    Diagnostic::error(Code::ConflictMarker, message)
        .at(hunk.span.start)
        .detail(format!("line {}: {}", culprit + 1, file.lines[culprit].text))
        .help("resolve this hunk by hand; hunks of generated checks can stay")
        .into()
}
