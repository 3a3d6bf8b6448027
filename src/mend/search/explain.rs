//! Turns a failed match into a refusal that a person can act on.

use super::candidate::MatchFailure;
use crate::filecheck::{Cursor, MatchError, ResolvedPattern, Simulation};
use crate::mend::call::SimulatedCall;
use crate::mend::problem::Problem;
use crate::mend::refusal::{Reason, Refusal};
use crate::mend::words::{TokenKind, shares_most_words, words};
use crate::syntax::Kind;

/// How many lines are ranked to find the nearest. It also sets how far they are looked for.
const LINES_TO_RANK: usize = 64;

/// `cursor` is the call's before it failed. `reason` is one that the search already knows.
pub fn explain(
    problem: &Problem,
    cursor: &Cursor,
    failure: &MatchFailure,
    reason: Option<(Reason, Option<usize>)>,
) -> Refusal {
    let call @ SimulatedCall { checker, simulation, .. } = &problem.calls[failure.check.call];
    let input = &simulation.input;
    let check = simulation.checks.get(failure.check.index).or(simulation.checks.last());
    let line = check.map_or(checker.line, |check| check.line);
    match &failure.error {
        MatchError::Invalid(why) => Refusal::new(line, checker, Reason::Invalid(why.clone())),
        MatchError::Forbidden { line, offset } => {
            Refusal::new(line.unwrap_or(checker.line), checker, Reason::Forbidden)
                .with_nearest(input, input.line_at(*offset))
        }
        MatchError::NotFound => {
            let pattern = check.and_then(|check| simulation.resolve(cursor, check).ok());
            let (pattern, kind) = (pattern.unwrap_or_default(), check.map(|check| check.kind));
            // A `-DAG` or a `-COUNT` that finds only some of its lines has not moved.
            if matches!(reason, None | Some((Reason::Vetoed(_), _)))
                && matches!(kind, Some(Kind::Plain | Kind::Next | Kind::Same))
                && let Some(moved_to) = find_in_block(simulation, cursor, &pattern)
            {
                return Refusal::new(line, checker, Reason::Moved).with_nearest(input, moved_to);
            }
            let required = kind.and_then(|kind| simulation.required_line(cursor, kind));
            let nearest = required.unwrap_or_else(|| most_similar_line(call, cursor, &pattern));
            let literals = String::from_iter(
                check.iter().flat_map(|c| c.pattern.literals()).flat_map(|text| [text, " "]),
            );
            let is_shared_name =
                |word| TokenKind::of(word) == TokenKind::Name && input.line(nearest).contains(word);
            let is_like = shares_most_words(&literals, input.line(nearest))
                && words(&literals).any(is_shared_name);
            let has_all_words = words(&literals).all(|word| input.line(nearest).contains(word));
            let is_open = check.is_some_and(|check| check.pattern.pieces.len() > 1);
            let (reason, nearest) = match reason {
                Some((reason, known)) => (reason, known.unwrap_or(nearest)),
                None if is_like && is_open && has_all_words => (Reason::Open, nearest),
                None if is_like => (Reason::Changed, nearest),
                // A line that merely comes closest would mislead.
                None if required.is_none() => return Refusal::new(line, checker, Reason::Unlike),
                None => (Reason::Unlike, nearest),
            };
            Refusal::new(line, checker, reason).with_nearest(input, nearest)
        }
    }
}

/// A line of the cursor's block that the pattern matches: after the cursor, if there is one.
fn find_in_block(
    simulation: &Simulation,
    cursor: &Cursor,
    pattern: &ResolvedPattern,
) -> Option<usize> {
    let find_from = |start| simulation.input.find(pattern, start..simulation.block_end(cursor));
    let found = find_from(cursor.offset).or_else(|| find_from(simulation.block_start(cursor)))?;
    Some(simulation.input.line_at(found.range.start))
}

/// The cursor's own line, if no line in the rest of its block is like the pattern.
fn most_similar_line(call: &SimulatedCall, cursor: &Cursor, pattern: &ResolvedPattern) -> usize {
    let (input, lines) = (&call.simulation.input, call.simulation.remaining_lines(cursor));
    let ranked = call.line_index.most_similar(input, pattern, lines.clone(), LINES_TO_RANK);
    ranked.first().copied().unwrap_or(lines.start)
}
