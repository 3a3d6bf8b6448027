//! Gathers edits into the repairs that a user takes or leaves.

use std::collections::BTreeMap;

use super::call::continues_chain;
use super::edit::{Action, Edit};
use super::plan::Repair;
use super::problem::Problem;
use super::reorder::Reorder;
use crate::codediff::edit::{Delta, Nature};

/// One repair for each reorder with the edits among its lines, and one for each other line.
/// `changes` are those of `edits`, by line.
pub fn group(
    problem: &Problem,
    reorders: &[Reorder],
    edits: &[Edit],
    changes: &BTreeMap<usize, Vec<Delta>>,
) -> Vec<Repair> {
    let chains = chain_starts(problem);
    let new_repair = |edits: Vec<Edit>, is_reorder: bool| {
        let own = edits.iter().filter_map(|edit| changes.get(&edit.line)).flatten().cloned();
        let mut deltas =
            Vec::from_iter(own.chain(is_reorder.then(|| Delta::new(Nature::Order, "order"))));
        deltas.sort();
        deltas.dedup();
        // A repair without a change would need no consent.
        deltas.extend(deltas.is_empty().then(|| Delta::new(Nature::Text, "other text")));
        Repair { chain: chains[edits[0].line], edits, deltas }
    };
    let (mut repairs, mut rest) = (Vec::new(), edits);
    for reorder in reorders.iter().map(Some).chain([None]) {
        let lines = reorder.map_or(usize::MAX..usize::MAX, Reorder::lines);
        let (above, among);
        (above, rest) = rest.split_at(rest.partition_point(|edit| edit.line < lines.start));
        (among, rest) = rest.split_at(rest.partition_point(|edit| edit.line < lines.end));
        let by_line = above.chunk_by(|a, b| a.line == b.line);
        repairs.extend(by_line.map(|edits| new_repair(edits.to_vec(), false)));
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
        repairs.push(new_repair(edits, true));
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
