//! Finds what makes a finished edit unsafe, now that every directive's line of output is known.

mod functions;
mod moved;
mod nots;
mod pins;
mod removals;

use std::ops::Range;

use super::doubt::Doubt;
use super::edit::{Edit, new_spans};
use super::problem::Problem;
use super::trace::Trace;
use crate::syntax::{Kind, TestFile};
use functions::Functions;
pub use functions::starts_block;
pub use moved::MAX_MOVE_LINES;
pub use nots::mark_vacuous;

/// This many unedited `-NEXT`s after a directive show which line it means.
const INTACT_LINES: usize = 2;

/// Gives each unsafe edit its doubt. `edits` lead from the text of `before` to `after`, which has
/// one of the `traces` for each call.
pub fn review(before: &Problem, after: &TestFile, traces: &[Trace], edits: &mut [Edit]) {
    let spans = new_spans(edits);
    for (edit, span) in edits.iter_mut().zip(&spans) {
        let is_held = |trace| leads_intact_chain(trace, span, &spans);
        if edit.doubt == Some(Doubt::Opcode) && traces.iter().all(is_held) {
            edit.doubt = None;
        }
    }
    for (call, trace) in before.calls.iter().zip(traces) {
        let (old, functions) = (&call.simulation, Functions::of(after, trace));
        let moved = moved::find(old, trace, edits, &spans);
        let replaced = removals::find(old, trace, edits, &spans);
        for (at, (edit, span)) in edits.iter_mut().zip(&spans).enumerate() {
            let old_check = old.index_on_line(edit.line).filter(|_| !edit.is_insertion());
            let old_check = old_check.map(|index| &old.checks[index]);
            let in_new_check = |index: usize| {
                nots::steps_over(trace, index, old_check)
                    .or_else(|| functions.borrows(index))
                    .or_else(|| pins::in_added_line(trace, index).filter(|_| old_check.is_none()))
            };
            edit.doubt = (edit.doubt.take())
                .or_else(|| trace.checks_on(span).find_map(in_new_check))
                .or_else(|| moved[at].clone().or(replaced[at].clone()));
        }
    }
}

/// Whether a chain holds the directive on these lines in place, or the call does not read it.
fn leads_intact_chain(trace: &Trace, lines: &Range<usize>, edited: &[Range<usize>]) -> bool {
    let is_edited = |line: usize| {
        edited
            .get(edited.partition_point(|span| span.end <= line))
            .is_some_and(|s| s.contains(&line))
    };
    trace.checks_on(lines).all(|index| {
        let chain = trace.checks().get(index + 1..=index + INTACT_LINES);
        chain.is_some_and(|chain| chain.iter().all(|c| c.kind == Kind::Next && !is_edited(c.line)))
    })
}
