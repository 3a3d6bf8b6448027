//! Gathers edits into the repairs that a user takes or leaves.

use std::ops::Range;

use super::call::continues_chain;
use super::edit::{Action, Edit, new_spans};
use super::plan::{Excerpt, Repair, edits_of};
use super::problem::Problem;
use super::reorder::Reorder;
use super::trace::Trace;

/// How many lines of output are shown on each side of an unsafe repair.
const CONTEXT_LINES: usize = 4;

/// One repair for each reorder with the edits among its lines, and one for each other line.
pub fn group(problem: &Problem, reorders: &[Reorder], edits: &[Edit]) -> Vec<Repair> {
    let chains = chain_starts(problem);
    let new_repair = |edits: Vec<Edit>, is_reorder, doubt: Option<_>| Repair {
        doubt: doubt.or_else(|| edits.iter().find_map(|edit| edit.doubt.clone())),
        chain: chains[edits[0].line],
        edits,
        is_reorder,
        output: None,
    };
    let (mut repairs, mut rest) = (Vec::new(), edits);
    for reorder in reorders.iter().map(Some).chain([None]) {
        let lines = reorder.map_or(usize::MAX..usize::MAX, Reorder::lines);
        let (above, among);
        (above, rest) = rest.split_at(rest.partition_point(|edit| edit.line < lines.start));
        (among, rest) = rest.split_at(rest.partition_point(|edit| edit.line < lines.end));
        let by_line = above.chunk_by(|a, b| a.line == b.line);
        repairs.extend(by_line.map(|edits| new_repair(edits.to_vec(), false, None)));
        let Some(reorder) = reorder else { continue };
        // An edit to a line that has moved is made against the test's own text, as a whole line.
        let whole = |edit: &Edit| match edit.action {
            Action::Rewrite(..) if reorder.edits.iter().any(|moved| moved.line == edit.line) => {
                Edit { action: Action::Replace(edit.new_lines(problem.file)), ..edit.clone() }
            }
            _ => edit.clone(),
        };
        let is_kept =
            |moved: &&Edit| among.iter().all(|e| e.line != moved.line || e.is_insertion());
        let moved = reorder.edits.iter().filter(is_kept).cloned();
        let mut edits: Vec<Edit> = among.iter().map(whole).chain(moved).collect();
        edits.sort_by_key(|edit| edit.line);
        repairs.push(new_repair(edits, true, reorder.doubt.clone()));
    }
    repairs
}

/// For each line, the line at which its chain starts.
fn chain_starts(problem: &Problem) -> Vec<usize> {
    let mut starts: Vec<usize> = (0..problem.file.lines.len()).collect();
    for pair in problem.calls.iter().flat_map(|call| call.simulation.checks.windows(2)) {
        if continues_chain(pair[1].kind) {
            starts[pair[1].line] = starts[pair[1].line].min(starts[pair[0].line]);
        }
    }
    starts
}

/// Gives each unsafe repair its output. `after` and `traces` are of the text with all repairs.
pub fn add_excerpts(repairs: &mut [Repair], after: &Problem, traces: &[Trace]) {
    let edits: Vec<Edit> = edits_of(&*repairs).cloned().collect();
    let mut spans = new_spans(&edits).into_iter();
    for repair in repairs {
        let lines = spans.by_ref().take(repair.edits.len()).reduce(|a, b| a.start..b.end);
        let lines = lines.filter(|_| repair.doubt.is_some());
        repair.output = lines.and_then(|lines| excerpt(after, traces, lines));
    }
}

/// The output around what these lines of the mended test match, in the first call that reads them.
fn excerpt(problem: &Problem, traces: &[Trace], lines: Range<usize>) -> Option<Excerpt> {
    let calls = || problem.calls.iter().zip(traces);
    // A line that was removed is shown by its neighbours.
    let widened = lines.start.saturating_sub(1)..lines.end + 1;
    [lines, widened].iter().find_map(|lines| {
        calls().find_map(|(call, trace)| {
            let found = || trace.checks_on(lines).filter_map(|index| trace.line_of(index));
            let (matched, input) = (found().min()?..found().max()? + 1, &call.simulation.input);
            let end = input.line_count().min(matched.end + CONTEXT_LINES);
            let shown = matched.start.saturating_sub(CONTEXT_LINES)..end;
            let lines = shown.map(|line| (line, input.line(line).to_owned())).collect();
            Some(Excerpt { run_line: call.checker.line, lines, matched })
        })
    })
}
