//! Checks on a finished repair, for which every directive's line of output is known.

use std::collections::HashSet;

use super::call::{SimulatedCall, is_fixed};
use super::edit::{Action, Edit};
use super::problem::Problem;
use super::refusal::{Reason, Refusal};
use super::words::{differ_only_in_numbers, words};
use crate::filecheck::{Check, Cursor, Simulation};
use crate::syntax::{Kind, TestFile};

/// Within this many lines of its new match, a directive's old text is taken to be its own line.
const MAX_MOVE_LINES: usize = 24;
/// Edited directives belong to one group if their indices are at most this far apart.
const MAX_GROUP_GAP: usize = 2;
/// A shorter word is too common to tell what a `-NOT` is about.
const MIN_TELLING_WORD: usize = 3;

/// Finds an edited directive whose old text is still there, in another order and unchecked.
/// `before` and `after` hold the old and the new text, and `edits` lead from one to the other.
pub fn find_moved(before: &Problem, after: &Problem, edits: &[Edit]) -> Option<Refusal> {
    let mut calls = before.calls.iter().zip(&after.calls);
    calls.find_map(|(old, new)| moved_in_call(old, &new.simulation, edits))
}

fn moved_in_call(old: &SimulatedCall, new: &Simulation, edits: &[Edit]) -> Option<Refusal> {
    let (old_checks, input) = (&old.simulation.checks, &new.input);
    let matches = match_all(new)?;
    let checked_lines: HashSet<usize> = matches.iter().map(|each| each.line).collect();
    let mut lines_added = 0;
    let mut last_edited = None;
    // The line of output before the current group of edits, where old and new text last agreed.
    let mut group_start = 0;
    for edit in edits {
        let new_line = edit.line.saturating_add_signed(lines_added);
        lines_added += edit.action.lines_added();
        let Ok(old_index) = old_checks.binary_search_by_key(&edit.line, |check| check.line) else {
            continue;
        };
        let new_index = new.checks.partition_point(|check| check.line < new_line);
        let Some(CheckMatch { cursor, line }) = matches.get(new_index) else { continue };
        if last_edited.is_none_or(|last| last + MAX_GROUP_GAP < old_index) {
            group_start = input.line_at(cursor.offset);
        }
        last_edited = Some(old_index);

        let old_check = &old_checks[old_index];
        if !gives_up_old_line(old_check, &edit.action) {
            continue;
        }
        let Ok(old_pattern) = new.resolve(cursor, old_check) else { continue };
        let block = input.line_at(new.block_start(cursor))..=input.line_at(new.block_end(cursor));
        let around = |line: usize| line.saturating_sub(MAX_MOVE_LINES)..line + MAX_MOVE_LINES;
        let moved_to = (around(*line).chain(around(group_start)))
            .filter(|line| block.contains(line) && !checked_lines.contains(line))
            .find(|&line| old_pattern.find(input.line(line).as_bytes()).is_some());
        if let Some(line) = moved_to {
            return Some(
                Refusal::new(edit.line, old.checker, Reason::Moved).with_nearest(input, line),
            );
        }
    }
    None
}

/// Whether the line that a check stood for is no longer checked after this edit.
fn gives_up_old_line(check: &Check, action: &Action) -> bool {
    match (action, check.kind) {
        (Action::Insert(_), _) | (_, Kind::Empty) => false,
        // In its chain, a line with other numbers is still the same line.
        (Action::Rewrite(_, new), Kind::Next | Kind::Same) => {
            !differ_only_in_numbers(new, check.pattern.text)
        }
        _ => true,
    }
}

/// Where a check matches.
struct CheckMatch {
    /// The cursor before it, without the matches of its `-DAG` group.
    cursor: Cursor,
    line: usize,
}

/// One for each check, unless any fails.
fn match_all(simulation: &Simulation) -> Option<Vec<CheckMatch>> {
    let (mut cursor, mut matches) = (simulation.start(), Vec::new());
    for (index, check) in simulation.checks.iter().enumerate() {
        let mut before = cursor.clone();
        // To keep them for each check would take quadratic memory.
        before.dag_matches = Vec::new();
        let offset = if is_fixed(check.kind) {
            simulation.advance(&mut cursor, index).ok()?;
            cursor.offset
        } else {
            simulation.match_check(&mut cursor, check).ok()?.start
        };
        matches.push(CheckMatch { cursor: before, line: simulation.input.line_at(offset) });
    }
    Some(matches)
}

/// The `-NOT`s that name a word which the repair replaced and their output does not hold. They can
/// no longer fail. Each is given by its line in `problem`, with the word.
pub fn vacuous_nots(old: &TestFile, problem: &Problem, edits: &[Edit]) -> Vec<(usize, String)> {
    let replaced = replaced_words(old, edits);
    let mut vacuous = Vec::new();
    for SimulatedCall { simulation, .. } in &problem.calls {
        let is_gone = |word: &&str| replaced.contains(word) && !simulation.input.contains(word);
        for check in simulation.checks.iter().filter(|check| check.kind == Kind::Not) {
            if let Some(word) = check.pattern.literals().flat_map(words).find(is_gone) {
                vacuous.push((check.line, word.to_owned()));
            }
        }
    }
    vacuous.sort();
    vacuous.dedup();
    vacuous
}

/// The words that a rewrite took out of its pattern.
fn replaced_words<'a>(old: &TestFile<'a>, edits: &[Edit]) -> HashSet<&'a str> {
    let mut replaced = HashSet::new();
    for edit in edits {
        let Action::Rewrite(span, new) = &edit.action else { continue };
        let old_words = words(&old.lines[edit.line].raw[span.clone()]);
        let telling = old_words.filter(|word| word.len() >= MIN_TELLING_WORD);
        replaced.extend(telling.filter(|word| words(new).all(|kept| kept != *word)));
    }
    replaced
}
