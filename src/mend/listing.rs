//! A call's output with its directives beside it, for `recheck show`.

use std::collections::HashSet;
use std::ops::Range;

use super::call::Call;
use super::trace::Trace;
use super::words::words;
use crate::codediff::printed::Printed;
use crate::filecheck::{Cursor, Flags, MatchError, Simulation, scan};
use crate::model::Test;
use crate::syntax::Kind;

/// How much of an output without functions or labels is shown around the matches.
const CONTEXT_LINES: usize = 40;

pub enum Row {
    /// The index of a line of output, and its text.
    Output(usize, String),
    /// The index of a line of the test.
    Directive(usize, Mark),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// It matches the line above it, or is a `-NOT` that holds.
    Holds,
    /// It forbids the line above it.
    Fires,
    /// Matching stops here: what follows does not have it where it must be.
    Stops,
    NotReached,
}

/// One list of rows for each function that fails, or else for that of the directive on `line`. The
/// error is a pattern that cannot be read.
pub fn list(
    test: &Test,
    (checker, input): Call,
    line: Option<usize>,
) -> Result<Vec<Vec<Row>>, (usize, String)> {
    let flags = Flags::of(checker);
    let simulation = Simulation::new(scan(&test.file, checker, &flags)?, input, flags);
    let (trace, printed) = (Trace::of(&simulation), Printed::of(&test.file, &simulation.input));
    let (checks, mut sections) = (&simulation.checks, Vec::new());
    let mut start = 0;
    for block in checks.chunk_by(|_, next| next.kind != Kind::Label) {
        let own = start..start + block.len();
        start = own.end;
        let stop = stop_in(&trace, own.clone());
        let lines = block[0].line..checks.get(own.end).map_or(usize::MAX, |next| next.line);
        if line.map_or(stop.is_some(), |line| lines.contains(&line)) {
            sections.push(section(&trace, &printed, own, stop, line));
        }
        // FileCheck gives up at a label that it cannot find.
        if line.is_none()
            && block[0].kind == Kind::Label
            && trace.steps[start - block.len()].found.is_none()
        {
            break;
        }
    }
    Ok(sections)
}

/// Where matching stops in a block.
#[derive(Clone, Copy)]
struct Stop {
    /// The first check that is not matched.
    index: usize,
    /// The line of the directive at fault, and the offset of the output at which it is shown.
    line: usize,
    offset: usize,
    mark: Mark,
}

fn stop_in(trace: &Trace, block: Range<usize>) -> Option<Stop> {
    let (simulation, checks) = (trace.simulation, trace.checks());
    let stop = |index: usize, cursor: &Cursor, error| match error {
        MatchError::Forbidden { line, offset } => {
            Stop { index, line: line.unwrap_or(usize::MAX), offset, mark: Mark::Fires }
        }
        _ => {
            let offset =
                cursor.dag_matches.iter().map(|found| found.end).fold(cursor.offset, usize::max);
            Stop {
                index,
                line: checks[index.min(checks.len() - 1)].line,
                offset,
                mark: Mark::Stops,
            }
        }
    };
    let mut cursor = trace.steps[block.start].cursor.clone();
    let mut first = block.start;
    if checks[first].kind == Kind::Label {
        // A `-NOT` before the label is the block's above.
        let is_missing = simulation.next_label(&cursor).is_none();
        if is_missing {
            return Some(stop(first, &cursor, MatchError::NotFound));
        }
        simulation.enter_next_block(&mut cursor);
        first += 1;
    }
    for index in first..block.end {
        if let Err(error) = simulation.advance(&mut cursor, index) {
            return Some(stop(index, &cursor, error));
        }
    }
    let end = match checks.get(block.end) {
        Some(_) => simulation.advance(&mut cursor, block.end),
        None => simulation.finish(&mut cursor),
    };
    end.err()
        .filter(|error| *error != MatchError::NotFound)
        .map(|error| stop(block.end, &cursor, error))
}

fn section(
    trace: &Trace,
    printed: &Printed,
    block: Range<usize>,
    stop: Option<Stop>,
    wanted: Option<usize>,
) -> Vec<Row> {
    let (simulation, input) = (trace.simulation, &trace.simulation.input);
    let reached = stop.map_or(block.end, |stop| stop.index);
    // Each directive with the line of output below which it stands.
    let mut placed = Vec::new();
    let mut last = None;
    for index in block.clone() {
        let check = &trace.checks()[index];
        let label =
            (check.kind == Kind::Label).then(|| simulation.next_label(&trace.steps[index].cursor));
        let matched = label.flatten().map(|offset| input.line_at(offset)).or(trace.line_of(index));
        last = matched.filter(|_| index < reached).or(last);
        placed.push(match stop {
            Some(stop) if stop.line == check.line => {
                let is_at_start = stop.offset == 0 && stop.mark == Mark::Stops;
                ((!is_at_start).then(|| input.line_at(stop.offset)), check.line, stop.mark)
            }
            _ if index >= reached => (Some(usize::MAX), check.line, Mark::NotReached),
            // A `-NOT` is tried only once the match after it is known.
            Some(stop)
                if stop.mark == Mark::Stops
                    && trace.checks()[index..reached].iter().all(|c| c.kind == Kind::Not) =>
            {
                (last, check.line, Mark::NotReached)
            }
            _ => (last, check.line, Mark::Holds),
        });
    }
    let implicit = stop.filter(|stop| stop.line == usize::MAX);
    placed.extend(implicit.map(|stop| (Some(input.line_at(stop.offset)), usize::MAX, Mark::Fires)));

    // Without labels, a block runs through many functions, of which one is of interest.
    let own = placed
        .iter()
        .find(|(at, line, _)| Some(*line) >= wanted && wanted.is_some() && *at != Some(usize::MAX));
    let focus = own
        .and_then(|(at, ..)| *at)
        .or(stop.map(|stop| input.line_at(stop.offset)))
        .or(last)
        .unwrap_or(0);
    let next_label =
        trace.steps.get(block.end).and_then(|step| simulation.next_label(&step.cursor));
    let block_end = next_label.map(|offset| input.line_at(offset));
    let end = block_end.unwrap_or(input.line_count()).max(focus + 1);
    let function =
        printed.at(focus).or_else(|| printed.next_from(focus)).map(|at| printed.lines(at));
    let shown = match function.filter(|lines| lines.start < end) {
        Some(lines) => {
            // What the checks ask for may stand after the code, as a kernel's figures do.
            let next = printed
                .next_from(lines.end.max(focus + 1) - 1)
                .map_or(end, |at| printed.lines(at).start);
            let own =
                trace.checks()[block.clone()].iter().filter(|check| check.kind != Kind::Label);
            let names: HashSet<_> =
                own.filter_map(|check| check.pattern.literals().flat_map(words).next()).collect();
            let asked = (lines.end..next.min(end))
                .rfind(|&line| words(input.line(line)).any(|word| names.contains(word)));
            lines.start.min(focus)..asked.map_or(lines.end.min(end), |line| line + 1).max(focus + 1)
        }
        None => focus.saturating_sub(CONTEXT_LINES)..end.min(focus + 2 * CONTEXT_LINES),
    };
    // The text after the last line break is no line.
    let shown = shown.start..shown.end.min(input.line_at(input.text.trim_end().len()) + 1);
    placed.retain(|&(at, _, mark)| {
        mark != Mark::Holds || at.map_or(shown.start == 0, |at| shown.contains(&at))
    });
    placed.sort_by_key(|&(at, ..)| at);
    let mut directives = placed.into_iter().peekable();
    let mut rows = Vec::new();
    for line in shown {
        while let Some((_, own, mark)) = directives.next_if(|(at, ..)| *at < Some(line)) {
            rows.push(Row::Directive(own, mark));
        }
        rows.push(Row::Output(line, input.line(line).to_owned()));
    }
    rows.extend(directives.map(|(_, own, mark)| Row::Directive(own, mark)));
    rows
}
