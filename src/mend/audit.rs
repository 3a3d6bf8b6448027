//! A second look at a finished repair, with every directive's line of output known.

use std::collections::HashSet;

use super::board::{Board, Lane};
use super::edit::{Action, Edit};
use super::refusal::{Reason, Refusal};
use super::words::words;
use crate::filecheck::{Check, Pattern, Piece};
use crate::testfile::{Kind, TestFile};

/// How many lines from its new match a directive's old text still counts as its own.
const REACH: usize = 24;

/// Finds a rewritten directive whose old text is still there, in another order and unchecked.
/// `board` holds the new text, and `origins` the edit that made each of its lines.
pub fn find_moved(old: &TestFile, board: &Board, origins: &[Option<&Edit>]) -> Option<Refusal> {
    board.lanes.iter().find_map(|lane| moved_in_lane(old, lane, origins))
}

fn moved_in_lane(old: &TestFile, lane: &Lane, origins: &[Option<&Edit>]) -> Option<Refusal> {
    let (run, input) = (&lane.run, &lane.run.input);
    let (mut cursor, mut checked, mut rewritten) = (run.start(), HashSet::new(), Vec::new());
    for (index, check) in run.checks.iter().enumerate() {
        if matches!(check.kind, Kind::Not | Kind::Label) {
            run.pass(&mut cursor, index).ok()?;
            continue;
        }
        let before = origins[check.line].map(|edit| (edit, cursor.clone()));
        let found = run.step(&mut cursor, check).ok()?;
        let line = input.line_at(found.start);
        checked.extend([line, input.line_at(found.end)]);
        if let Some((Edit { line: old_line, action: Action::Rewrite(span, _) }, before)) = before
            && !matches!(check.kind, Kind::Next | Kind::Same)
        {
            let pattern =
                Pattern::parse(&old.lines[*old_line].raw[span.clone()], check.literal).ok()?;
            let search = run.prepare(&before, &Check { pattern, ..check.clone() }).ok()?;
            let first = line.saturating_sub(REACH).max(input.line_at(run.block_start(&before)) + 1);
            let last = (line + REACH).min(input.line_at(run.limit(&before)));
            rewritten.push((*old_line, search, first..=last));
        }
    }
    rewritten.into_iter().find_map(|(old_line, search, mut lines)| {
        let is_it = |line: &usize| {
            !checked.contains(line) && search.find(input.line(*line).as_bytes()).is_some()
        };
        let line = lines.find(is_it)?;
        Some(Refusal::new(old_line, lane.checker, Reason::Moved).near(input, Some(line)))
    })
}

/// The `-NOT`s that name a word which the repair replaced and no output holds any more. They can
/// no longer fail. Each is given by its line in `board`, with the word.
pub fn idle_nots(old: &TestFile, board: &Board, edits: &[Edit]) -> Vec<(usize, String)> {
    let mut replaced: HashSet<&str> = HashSet::new();
    for edit in edits {
        if let Action::Rewrite(span, new) = &edit.action {
            let is_gone = |word: &&str| word.len() > 2 && words(new).all(|kept| kept != *word);
            replaced.extend(words(&old.lines[edit.line].raw[span.clone()]).filter(is_gone));
        }
    }
    let mut idle = Vec::new();
    for run in board.lanes.iter().map(|lane| &lane.run) {
        for check in run.checks.iter().filter(|check| check.kind == Kind::Not) {
            let literals = check.pattern.pieces.iter().filter_map(|(_, piece)| match piece {
                Piece::Literal(text) => Some(*text),
                _ => None,
            });
            let is_extinct =
                |word: &&str| replaced.contains(word) && !run.input.text.contains(word);
            let extinct = literals.flat_map(words).find(is_extinct);
            idle.extend(extinct.map(|word| (check.line, word.to_owned())));
        }
    }
    idle.sort();
    idle.dedup();
    idle
}
