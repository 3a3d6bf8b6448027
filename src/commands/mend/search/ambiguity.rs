//! Notices when the choice between two repairs would be a guess.

use super::candidate::Candidate;
use super::history::History;
use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::edit::{Action, Edit};
use crate::commands::mend::problem::{CheckId, Problem};
use crate::commands::mend::words::{differ_only_in_numbers, words};
use crate::syntax::Kind;

/// A candidate that changes words must be cheaper than any other by more than this.
const MARGIN: u32 = 2;

pub fn is_close(chosen: &Candidate, rival: &Candidate) -> bool {
    rival.cost <= chosen.cost + MARGIN
}

/// A line of the chosen candidate and the doubt about it, if the rival is as good and points a
/// directive at another line. Against edits to numbers alone, only an exact tie is as good, or a
/// rival that keeps the numbers and changes a word.
pub fn between(
    problem: &Problem,
    history: &History,
    chosen: &Candidate,
    rival: &Candidate,
) -> Option<(usize, Doubt)> {
    if !is_close(chosen, rival) {
        return None;
    }
    let [ours, theirs] = history.edits_since_fork([chosen.last_event, rival.last_event]);
    let changes_words = choices(problem, &ours, &theirs).any(|choice| {
        !differ_only_in_numbers(problem.check(choice.check).pattern.text, choice.new)
    });
    let rival_keeps_numbers = choices(problem, &theirs, &ours).any(|choice| {
        let old = problem.check(choice.check).pattern.text;
        !differ_only_in_numbers(old, choice.new)
            && numbers(old).next().is_some()
            && numbers(old).eq(numbers(choice.new))
    });
    if rival.rank() != chosen.rank() && !changes_words && !rival_keeps_numbers {
        return None;
    }
    let Choice { line, new, .. } = choices(problem, &theirs, &ours).next()?;
    let differing = ours.iter().filter(|edit| !theirs.contains(edit));
    let nearest = differing.min_by_key(|edit| edit.line.abs_diff(line))?;
    Some((nearest.line, Doubt::Tie(new.to_owned())))
}

fn numbers(pattern: &str) -> impl Iterator<Item = &str> {
    words(pattern).filter(|word| word.starts_with(|c: char| c.is_ascii_digit()))
}

/// A rewrite that picked one line of output among several.
struct Choice<'a> {
    line: usize,
    check: CheckId,
    new: &'a str,
}

/// The choices that `edits` make and `others` do not. An edit to a chain is none: however a chain
/// is edited, it mirrors the same lines.
fn choices<'a>(
    problem: &Problem,
    edits: &[&'a Edit],
    others: &[&Edit],
) -> impl Iterator<Item = Choice<'a>> {
    edits.iter().filter(move |edit| !others.contains(edit)).filter_map(move |edit| {
        let Action::Rewrite(_, new) = &edit.action else { return None };
        let check = problem.directive_from_line(edit.line)?.checks[0];
        (problem.check(check).kind != Kind::Next).then_some(Choice { line: edit.line, check, new })
    })
}
