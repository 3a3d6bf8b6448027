//! Says what each finished edit changes, now that every directive's line of output is known.

use std::collections::BTreeMap;
use std::ops::Range;

use super::edit::{Action, Edit, new_spans};
use super::functions::Functions;
use super::nots;
use super::problem::Problem;
use super::trace::Trace;
use crate::codediff::code::Target;
use crate::codediff::edit::{Delta, Nature, Patterns, deltas};
use crate::filecheck::Simulation;
use crate::model::Test;
use crate::syntax::{Kind, TestFile};

/// The changes to each line, with those of the lines that are added before it. `edits` lead from the
/// text of `before` to `after`, which has one of the `traces` for each call.
pub fn by_line(
    test: &Test,
    before: &Problem,
    (after, traces): (&TestFile, &[Trace]),
    edits: &[Edit],
) -> BTreeMap<usize, Vec<Delta>> {
    let (mut found, mut hazards) = (BTreeMap::<usize, Vec<Delta>>::new(), BTreeMap::new());
    let spans = new_spans(edits);
    for (call, trace) in before.calls.iter().zip(traces) {
        let (old, functions) = (&call.simulation, Functions::of(after, trace));
        let target = Target::of(test.target(call.checker).architecture().unwrap_or_default());
        let rows = rows(old, trace, edits, &spans);
        for block in rows.chunk_by(|_, next| !next.is_label) {
            if block.iter().any(|row| row.patterns.0 != row.patterns.1) {
                let patterns = Vec::from_iter(block.iter().map(|row| row.patterns));
                for (row, deltas) in block.iter().zip(deltas(&patterns, target)) {
                    found.entry(row.line).or_default().extend(deltas);
                }
            }
        }
        let gone = nots::gone_words(old);
        for (edit, span) in edits.iter().zip(&spans) {
            let index = old.index_on_line(edit.line).filter(|_| !edit.is_insertion());
            let mut new = trace.checks_on(span);
            if new.clone().any(|new| nots::steps_over(trace, new, index.map(|at| &old.checks[at])))
                || index.is_some_and(|index| nots::becomes_vacuous(old, &gone, index, &edit.action))
            {
                hazards.insert(edit.line, Nature::WeakerNot);
            } else if new.any(|new| functions.borrows(new)) {
                hazards.insert(edit.line, Nature::OtherFunction);
            }
        }
    }
    for edit in edits.iter().filter(|edit| matches!(edit.action, Action::Replace(_))) {
        found.entry(edit.line).or_default().push(Delta::new(Nature::Split, "a split by prefix"));
    }
    // Such an edit must not be accepted along with harmless ones of the same text.
    for (line, hazard) in hazards {
        found.entry(line).or_default().iter_mut().for_each(|d| d.nature = d.nature.min(hazard));
    }
    found
}

/// One directive of a call, before and after.
struct Row<'a> {
    line: usize,
    is_label: bool,
    patterns: Patterns<'a>,
}

fn rows<'a>(
    old: &Simulation<'a>,
    trace: &Trace<'a>,
    edits: &[Edit],
    spans: &[Range<usize>],
) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    for check in old.checks.iter().filter(|check| check.kind != Kind::Not) {
        let (line, own) = (check.line, Some(check.pattern.text));
        let mut new = own;
        let first = edits.partition_point(|edit| edit.line < line);
        for (edit, span) in edits.iter().zip(spans).skip(first).take_while(|(e, _)| e.line == line)
        {
            let text = trace.checks_on(span).next().map(|index| trace.checks()[index].pattern.text);
            match edit.action {
                Action::Insert(_) => {
                    rows.push(Row { line, is_label: false, patterns: (None, text) })
                }
                _ => new = text,
            }
        }
        rows.push(Row { line, is_label: check.kind == Kind::Label, patterns: (own, new) });
    }
    rows
}
