//! Merge conflicts, in git's merge, diff3 and zdiff3 styles.

use std::ops::Range;

use super::directive::LIT_KEYWORDS;
use super::{Edits, Line, TestFile};
use crate::base::diagnostic::Halt;

#[derive(Debug, PartialEq, Eq)]
pub struct Hunk {
    /// From `<<<<<<<` to `>>>>>>>`, or to the end of the file if that is missing.
    pub span: Range<usize>,
    /// The first marker after our side: `=======`, or `|||||||` before the base in diff3 style.
    ours_end: usize,
    /// The line after `=======`.
    theirs_start: usize,
    pub closed: bool,
}

/// The character that this line repeats and how often, if it is a conflict marker.
fn marker(line: &Line) -> Option<(u8, usize)> {
    let bytes = line.text.as_bytes();
    let first = *bytes.first().filter(|first| b"<|=>".contains(first))?;
    let length = bytes.iter().take_while(|&&byte| byte == first).count();
    let labelled = first != b'=' && bytes.get(length) == Some(&b' ');
    (length >= 7 && (length == bytes.len() || labelled)).then_some((first, length))
}

pub fn hunks(file: &TestFile) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let mut opening_length = 0;
    for (index, line) in file.lines.iter().enumerate() {
        let Some((marker, length)) = marker(line) else { continue };
        match (hunks.last_mut().filter(|hunk| !hunk.closed), marker) {
            (None, b'<') => {
                opening_length = length;
                let end = file.lines.len();
                hunks.push(Hunk {
                    span: index..end,
                    ours_end: end,
                    theirs_start: end,
                    closed: false,
                });
            }
            // With several merge bases, git nests their conflict in the base, with longer markers.
            (Some(hunk), _) if length > opening_length && hunk.ours_end < index => {}
            (Some(hunk), b'|') => hunk.ours_end = hunk.ours_end.min(index),
            (Some(hunk), b'=') => {
                (hunk.ours_end, hunk.theirs_start) = (hunk.ours_end.min(index), index + 1)
            }
            (Some(hunk), b'>') => (hunk.span.end, hunk.closed) = (index + 1, true),
            _ => {}
        }
    }
    hunks
}

pub fn could_be_generated(line: &Line) -> bool {
    line.directive.is_some_and(|directive| !LIT_KEYWORDS.contains(&directive.word))
        || line.is_separator()
        || line.is_blank()
        || marker(line).is_some()
}

impl Hunk {
    /// The first line that no generator could have written, or the start if it is not closed.
    pub fn first_of_its_own(&self, file: &TestFile) -> Option<usize> {
        // The base is part of neither side, so nothing in it can be lost.
        let mut sides = self.span.clone().filter(|index| !self.base().contains(index));
        sides.find(|&index| !self.closed || !could_be_generated(&file.lines[index]))
    }

    fn base(&self) -> Range<usize> {
        self.ours_end..self.theirs_start
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Ours,
    Theirs,
    Both,
}

/// The text without markers, and with only this side of each hunk.
pub fn text_of(file: &TestFile, hunks: &[Hunk], side: Side) -> Result<String, Halt> {
    let mut edits = Edits::new(file);
    for hunk in hunks {
        let is_kept = |index: usize| match side {
            _ if marker(&file.lines[index]).is_some() => false,
            Side::Ours => index < hunk.ours_end,
            Side::Theirs => index >= hunk.theirs_start,
            Side::Both => !hunk.base().contains(&index),
        };
        edits.remove(hunk.span.clone().filter(|&index| !is_kept(index)));
    }
    edits.apply()
}
