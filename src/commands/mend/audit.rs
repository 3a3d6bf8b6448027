//! A second look at a finished repair, with every directive's line of output known.

use std::collections::HashSet;

use super::board::{Board, Lane};
use super::edit::{Action, Edit};
use super::refusal::{Reason, Refusal};
use super::words::{differ_in_numbers, words};
use crate::filecheck::Piece;
use crate::syntax::{Kind, TestFile};

/// How many lines from its new match a directive's old text still counts as its own.
const REACH: usize = 24;

/// Finds an edited directive whose old text is still there, in another order and unchecked.
/// `before` and `after` hold the old and the new text, and `edits` lead from one to the other.
pub fn find_moved(before: &Board, after: &Board, edits: &[Edit]) -> Option<Refusal> {
    before.lanes.iter().zip(&after.lanes).find_map(|(old, new)| moved_in_lane(old, new, edits))
}

fn moved_in_lane(old: &Lane, new: &Lane, edits: &[Edit]) -> Option<Refusal> {
    let (run, input) = (&new.run, &new.run.input);
    // The cursor before each new check, and the line that the check matches.
    let (mut cursor, mut places) = (run.start(), Vec::new());
    for (index, check) in run.checks.iter().enumerate() {
        let mut before = cursor.clone();
        before.group = Vec::new();
        let found = match check.kind {
            Kind::Not | Kind::Label => run.pass(&mut cursor, index).map(|()| cursor.at),
            _ => run.step(&mut cursor, check).map(|found| found.start),
        };
        places.push((before, input.line_at(found.ok()?)));
    }
    let checked: HashSet<usize> = places.iter().map(|(_, line)| *line).collect();
    // Where the output was last known to be in step: before a run of edited directives.
    let (mut shift, mut last_edited, mut in_step) = (0, None, 0);
    edits.iter().find_map(|edit| {
        let new_line = edit.line.saturating_add_signed(shift);
        shift += edit.action.lines_added();
        let check = old.run.checks.binary_search_by_key(&edit.line, |check| check.line).ok()?;
        let (cursor, line) =
            places.get(run.checks.partition_point(|check| check.line < new_line))?;
        if last_edited.replace(check).is_none_or(|last| last + 2 < check) {
            in_step = input.line_at(cursor.at);
        }
        let check = &old.run.checks[check];
        match &edit.action {
            Action::Insert(_) => return None,
            // In its chain, a line with other numbers is still the same line.
            Action::Rewrite(_, text)
                if matches!(check.kind, Kind::Next | Kind::Same)
                    && differ_in_numbers(text, check.pattern.text) =>
            {
                return None;
            }
            _ if check.kind == Kind::Empty => return None,
            _ => {}
        }
        let search = run.prepare(cursor, check).ok()?;
        let block = input.line_at(run.block_start(cursor))..=input.line_at(run.limit(cursor));
        let near = [*line, in_step].into_iter().flat_map(|at| at.saturating_sub(REACH)..at + REACH);
        let mut unchecked = near.filter(|line| block.contains(line) && !checked.contains(line));
        let line = unchecked.find(|&line| search.find(input.line(line).as_bytes()).is_some())?;
        Some(Refusal::new(edit.line, old.checker, Reason::Moved).near(input, Some(line)))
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
            let is_extinct = |word: &&str| replaced.contains(word) && !run.input.contains(word);
            let extinct = literals.flat_map(words).find(is_extinct);
            idle.extend(extinct.map(|word| (check.line, word.to_owned())));
        }
    }
    idle.sort();
    idle.dedup();
    idle
}
