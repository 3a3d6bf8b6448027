//! Turns the end of a path into a reason that a person can act on.

use super::board::Board;
use super::moves::Stumble;
use super::refusal::{Reason, Refusal};
use crate::filecheck::{Cursor, Miss};
use crate::syntax::Kind;

/// How widely the nearest line is sought.
const BREADTH: usize = 64;

/// `cursor` is the lane's before it stumbled. `reason` is one that the search already knows.
pub fn explain(
    board: &Board,
    cursor: &Cursor,
    stumble: &Stumble,
    reason: Option<Reason>,
) -> Refusal {
    let lane = &board.lanes[stumble.reader.lane];
    let (run, input) = (&lane.run, &lane.run.input);
    let check = run.checks.get(stumble.reader.index).or(run.checks.last());
    let line = check.map_or(lane.checker.line, |check| check.line);
    let refuse = |line, reason| Refusal::new(line, lane.checker, reason);
    match &stumble.miss {
        Miss::Invalid(why) => return refuse(line, Reason::Invalid(why.clone())),
        Miss::Excluded { line, offset } => {
            let refusal = refuse(line.unwrap_or(lane.checker.line), Reason::Forbidden);
            return refusal.near(input, Some(input.line_at(*offset)));
        }
        Miss::NotFound => {}
    }
    let (here, limit) = (input.line_at(cursor.at), run.limit(cursor));
    let search = check.and_then(|check| run.prepare(cursor, check).ok()).unwrap_or_default();
    let kind = check.map(|check| check.kind);
    // A `-DAG` or a `-COUNT` that finds only some of its lines has not moved.
    let elsewhere = matches!(kind, Some(Kind::Plain | Kind::Next | Kind::Same))
        .then(|| input.find(&search, cursor.at..limit))
        .and_then(|later| later.or_else(|| input.find(&search, run.block_start(cursor)..limit)))
        .map(|found| input.line_at(found.range.start));
    let nearest = match kind {
        Some(Kind::Next | Kind::Empty) => Some(here + 1),
        Some(Kind::Same) => Some(here),
        _ => lane
            .nearby
            .lines(input, &search, here..input.line_at(limit) + 1, BREADTH)
            .first()
            .copied(),
    };
    match (reason, elsewhere) {
        (None, Some(line_of_output)) => {
            refuse(line, Reason::Moved).near(input, Some(line_of_output))
        }
        (reason, _) => {
            refuse(line, reason.unwrap_or(Reason::Unlike)).near(input, nearest.or(Some(here)))
        }
    }
}
