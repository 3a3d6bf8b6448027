//! An edit is unsafe if the directive's old text is still in the output, nearby and unchecked.

use std::ops::Range;

use super::functions::starts_block;
use super::removals::leaves_text_open;
use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::edit::{Action, Edit};
use crate::commands::mend::trace::Trace;
use crate::commands::mend::words::differ_only_in_numbers;
use crate::filecheck::{Check, Simulation};
use crate::syntax::Kind;

/// Within this many lines of its new match, a directive's old text is taken to be its own line.
pub const MAX_MOVE_LINES: usize = 24;
/// Edited directives belong to one group if their indices are at most this far apart.
const MAX_GROUP_GAP: usize = 2;

/// The doubt about each edit in one call. `spans` are the edits' lines in the new text.
pub fn find(
    old: &Simulation,
    trace: &Trace,
    edits: &[Edit],
    spans: &[Range<usize>],
) -> Vec<Option<Doubt>> {
    let (new, input) = (trace.simulation, &trace.simulation.input);
    let mut last_edited = None;
    // The line of output before the current group of edits, where old and new text last agreed.
    let mut group_start = 0;
    let doubt = |(edit, span): (&Edit, &Range<usize>)| {
        let (old_index, new_index) = (old.index_on_line(edit.line)?, trace.checks_on(span).start);
        let (line, cursor) = (trace.line_of(new_index)?, &trace.steps[new_index].cursor);
        if last_edited.replace(old_index).is_none_or(|last| last + MAX_GROUP_GAP < old_index) {
            group_start = input.line_at(cursor.offset);
        }
        let old_check = &old.checks[old_index];
        if !gives_up_old_line(old_check, &edit.action) {
            return None;
        }
        let old_pattern = new.resolve(cursor, old_check).ok()?;
        let block = input.line_at(new.block_start(cursor))..=input.line_at(new.block_end(cursor));
        let around = |line: usize| line.saturating_sub(MAX_MOVE_LINES)..line + MAX_MOVE_LINES;
        // In another basic block, what a regular expression matches is some other instruction.
        let is_generic = edit.action == Action::Delete && leaves_text_open(&old_check.pattern);
        let last_match = input.line_at(cursor.offset);
        let is_elsewhere = |other: usize| {
            is_generic
                && (other.min(last_match)..=other.max(last_match))
                    .any(|l| starts_block(input.line(l)))
        };
        (around(line).chain(around(group_start)))
            .filter(|line| block.contains(line) && !trace.checked_lines.contains(line))
            .find(|&line| {
                old_pattern.find(input.line(line).as_bytes()).is_some() && !is_elsewhere(line)
            })
            .map(Doubt::Moved)
    };
    edits.iter().zip(spans).map(doubt).collect()
}

/// Whether the line that a check stood for is no longer checked after this edit.
fn gives_up_old_line(check: &Check, action: &Action) -> bool {
    match (action, check.kind) {
        (Action::Insert(_) | Action::Replace(_), _) | (_, Kind::Empty | Kind::Label) => false,
        // In its chain, a line with other numbers is still the same line.
        (Action::Rewrite(_, new), Kind::Next | Kind::Same) => {
            !differ_only_in_numbers(new, check.pattern.text)
        }
        _ => true,
    }
}
