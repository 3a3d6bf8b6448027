//! To remove a line of a chain is unsafe if it says more than the lines that take its place, or if
//! its line may not be gone.

use std::collections::HashSet;
use std::ops::Range;

use crate::commands::mend::call::continues_chain;
use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::edit::{Action, Edit};
use crate::commands::mend::trace::Trace;
use crate::commands::mend::words::{is_barrier, shares_most_words};
use crate::filecheck::{Check, Pattern, Piece, Simulation};
use crate::syntax::Directive;

/// The doubt about each edit in one call.
pub fn find(
    old: &Simulation,
    trace: &Trace,
    edits: &[Edit],
    spans: &[Range<usize>],
) -> Vec<Option<Doubt>> {
    let unproven = unproven_removals(old, trace, edits, spans);
    let in_place = |place: &[Edit]| {
        let added = || {
            place.iter().filter_map(|edit| match &edit.action {
                Action::Insert(line) => Some(Directive::parse(line).map_or("", |new| new.pattern)),
                _ => None,
            })
        };
        let (adds_line, adds_barrier) = (added().next().is_some(), added().any(is_barrier));
        let doubt = |edit: &Edit| {
            let index = old.index_on_line(edit.line).filter(|_| edit.action == Action::Delete)?;
            let pattern = &old.checks[index].pattern;
            if adds_line && leaves_text_open(pattern) {
                Some(Doubt::DropsRegex)
            } else if is_barrier(pattern.text) && !adds_barrier {
                Some(Doubt::Barrier)
            } else {
                unproven.contains(&edit.line).then_some(Doubt::EndOfChain)
            }
        };
        place.iter().map(doubt).collect::<Vec<_>>()
    };
    edits.chunk_by(|a, b| b.line <= a.line + 1).flat_map(in_place).collect()
}

/// The lines that go from the end of a chain although the output may still have them. That is so
/// if every directive after them is rewritten, and the last could also mean a line further down.
fn unproven_removals(
    old: &Simulation,
    trace: &Trace,
    edits: &[Edit],
    spans: &[Range<usize>],
) -> HashSet<usize> {
    let edits_at = |check: &Check| {
        let first_from = |line| edits.partition_point(|edit| edit.line < line);
        first_from(check.line)..first_from(check.line + 1)
    };
    let recurs_within = |last: usize, lines: usize| {
        let input = &trace.simulation.input;
        trace.checks_on(&spans[last]).filter_map(|index| trace.line_of(index)).any(|line| {
            (1..=lines).any(|ahead| shares_most_words(input.line(line), input.line(line + ahead)))
        })
    };
    let mut unproven = HashSet::new();
    for chain in old.checks.chunk_by(|_, next| continues_chain(next.kind)) {
        let is_changed = |at: &Range<usize>| !edits[at.clone()].iter().all(Edit::is_insertion);
        let tail = chain.iter().rev().map(edits_at).take_while(is_changed).flat_map(Range::rev);
        let Some(last) = tail.clone().next() else { continue };
        let removed = tail.clone().map(|at| &edits[at]).filter(|e| e.action == Action::Delete);
        let added = tail.filter(|&at| edits[at].is_insertion()).count();
        if recurs_within(last, removed.clone().count().saturating_sub(added)) {
            unproven.extend(removed.map(|edit| edit.line));
        }
    }
    unproven
}

/// Whether it has a regular expression that is more than an anchor.
pub fn leaves_text_open(pattern: &Pattern) -> bool {
    pattern.pieces.iter().any(|(_, piece)| {
        matches!(piece, Piece::Regex(regex) if regex.contains(['[', '*', '+', '|', '?']))
    })
}
