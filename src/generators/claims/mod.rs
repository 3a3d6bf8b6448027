//! The directives that a person wrote among generated ones. Each is a claim about the compiler, so
//! it outlasts a regeneration unless a new check says the same.

mod fate;
mod typed;

pub use fate::{Claim, Fate, find};

use crate::base::diagnostic::Halt;
use crate::base::text::excerpt;
use crate::model::{Ownership, Test};
use crate::syntax::{Edits, Kind, LineMap};

/// The new text with these claims of the old one put back, each where it was.
pub fn restore(before: &Test, after: &Test, claims: &[Claim]) -> Result<String, Halt> {
    let map = LineMap::between(before.file.text, after.file.text);
    let (mut edits, mut previous) = (Edits::new(&after.file), 0);
    let is_claim = |line: &usize| claims.binary_search_by_key(line, |claim| claim.line).is_ok();
    let prefixes = before.prefixes();
    let check = |line: Option<usize>| before.file.lines.get(line?)?.check(&prefixes);
    for claim in claims {
        let above = check((0..claim.line).rev().find(|line| !is_claim(line)));
        let below = check((claim.line + 1..).find(|line| !is_claim(line)));
        let (stretch, offset) = map.successors(claim.line);
        let place = match (above, below.filter(|below| below.kind != Kind::Label)) {
            (None, _) => stretch.start,
            (Some(_), None) => stretch.end,
            (Some(_), Some(_)) => stretch.end.min(stretch.start + offset),
        };
        previous = place.min(claim.room.end).max(claim.room.start).max(previous);
        let line = before.file.lines[claim.line].text;
        edits.insert(previous.min(after.file.lines.len()), format!("{line}\n"));
    }
    edits.apply()
}

/// The lines of the directives that no generator would have written where they stand.
pub fn surely_typed(test: &Test, ownership: &Ownership) -> impl Iterator<Item = usize> {
    let typed = typed::find(test, ownership).into_iter();
    typed.filter(|(_, typed)| *typed == typed::Typed::Surely).map(|(line, _)| line)
}

/// Some lines of a test, for a message.
pub fn quote(test: &Test, lines: &[usize]) -> String {
    const MAX_QUOTED: usize = 20;
    excerpt(
        &Vec::from_iter(lines.iter().map(|&line| test.file.lines[line].text.trim())).join("\n"),
        MAX_QUOTED,
    )
}
