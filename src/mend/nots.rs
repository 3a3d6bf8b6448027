//! Whether a `-NOT` forbids less after an edit.

use std::collections::HashSet;
use std::ops::Range;

use super::call::continues_chain;
use super::edit::Action;
use super::trace::Trace;
use super::words::{TokenKind, words};
use crate::filecheck::{Check, Pattern, Simulation, Undefined};
use crate::syntax::Kind;

/// A shorter word is too common to tell what a `-NOT` is about.
const MIN_TELLING_WORD: usize = 3;
/// How many directives away a `-NOT` is still looked for.
const REACH: usize = 32;

/// Whether forbidden text goes unseen because of where this edited check matches: it lies just on
/// the other side of the match, or inside it. `old` is `None` for a check that was added.
pub fn steps_over(trace: &Trace, index: usize, old: Option<&Check>) -> bool {
    let (simulation, checks, step) = (trace.simulation, trace.checks(), &trace.steps[index]);
    let Some(found) = step.found.clone() else { return false };
    let (matcher, kind) = (&simulation.matcher, checks[index].kind);
    let is_not = |check: &&Check| check.kind == Kind::Not;
    let run = |stays: &dyn Fn(Kind) -> bool| {
        index + 1 + checks[index + 1..].iter().take(REACH).take_while(|c| stays(c.kind)).count()
    };
    // A chain moves with its first line, and a group of `-DAG`s ends with its last match.
    let end = run(&|next| continues_chain(next) || (kind == Kind::Dag && next == Kind::Dag));
    let above = || checks[..index].iter().rev().take(REACH).take_while(is_not);
    let below = || checks[end..].iter().take(REACH).take_while(is_not);
    let variables = &trace.steps.get(index + 1).unwrap_or(step).cursor.variables;
    let find = |pattern: &Pattern, within: Range<usize>| {
        let pattern = matcher.resolve(pattern, variables, None, Undefined::Fails);
        pattern.is_ok_and(|pattern| simulation.input.find(&pattern, within).is_some())
    };

    let flags = &matcher.flags;
    let implicit = flags.implicit_nots.iter().flat_map(|t| Pattern::parse(flags.trim(t), false));
    let mut adjacent = above().chain(below()).map(|not| not.pattern.clone()).chain(implicit);
    let was_covered = |not: &Pattern| {
        old.is_some_and(|old| {
            matcher.could_match(not, old.pattern.text)
                || !matcher.could_match(not, checks[index].pattern.text)
        })
    };
    let covered = adjacent.any(|not| find(&not, found.clone()) && !was_covered(&not));
    if covered || continues_chain(kind) {
        return covered;
    }
    let last =
        trace.steps[end - 1].found.as_ref().map_or(found.end, |last| last.end.max(found.end));
    let next = trace.steps[end..].iter().take(REACH).find_map(|step| step.found.as_ref());
    let next = next.map_or(simulation.block_end(&step.cursor), |next| next.start);
    // Forbidden text counts only if the directive could have stopped short of it.
    let is_crossed = |not: &Check, gap: Range<usize>, is_before: bool| {
        find(&not.pattern, gap.clone()) && has_rival(trace, index, not, gap, is_before)
    };
    below().any(|not| is_crossed(not, step.cursor.offset..found.start, true))
        || above().any(|not| is_crossed(not, last..next.max(last), false))
}

/// Whether a gap beside the check's match has an unchecked line with one of its names, such that forbidden
/// text stands between the two.
fn has_rival(trace: &Trace, index: usize, not: &Check, gap: Range<usize>, is_before: bool) -> bool {
    let (simulation, input) = (trace.simulation, &trace.simulation.input);
    let all_words = || trace.checks()[index].pattern.literals().flat_map(words);
    let has_name = all_words().any(|word| TokenKind::of(word) == TokenKind::Name);
    let telling: Vec<&str> =
        all_words().filter(|word| !has_name || TokenKind::of(word) == TokenKind::Name).collect();
    let lines = input.line_at(gap.start)..=input.line_at(gap.end);
    let mut rivals = lines.filter(|&line| {
        !trace.checked_lines.contains(&line)
            && words(input.line(line)).any(|word| telling.contains(&word))
    });
    let between = match is_before {
        true => rivals.next().map(|line| input.span(line..line + 1).start..gap.end),
        false => rivals.next_back().map(|line| gap.start..input.span(line..line + 1).end),
    };
    let variables = &trace.steps[index].cursor.variables;
    let pattern =
        simulation.matcher.resolve(&not.pattern, variables, None, Undefined::MatchesAnything);
    between.zip(pattern.ok()).is_some_and(|(between, not)| input.find(&not, between).is_some())
}

/// Whether an edit of this check respells what a `-NOT` still spells the old way, so that it cannot
/// fail. `gone` are the [`gone_words`].
pub fn becomes_vacuous(
    old: &Simulation,
    gone: &HashSet<&str>,
    index: usize,
    edit: &Action,
) -> bool {
    let (before, after) = match edit {
        Action::Rewrite(_, new) => (old.checks[index].pattern.text, new.as_str()),
        Action::Delete => (old.checks[index].pattern.text, ""),
        _ => return false,
    };
    words(before).any(|word| gone.contains(word) && words(after).all(|kept| kept != word))
        || (!after.is_empty() && forbids_repeat(old, index, before, after))
}

/// The words of `-NOT`s that the output has nowhere.
pub fn gone_words<'a>(simulation: &Simulation<'a>) -> HashSet<&'a str> {
    let nots = simulation.checks.iter().filter(|check| check.kind == Kind::Not);
    let mut gone: HashSet<_> =
        nots.flat_map(|not| not.pattern.literals().flat_map(words)).collect();
    gone.retain(|word| word.len() >= MIN_TELLING_WORD && !simulation.input.contains(word));
    gone
}

/// Whether a `-NOT` near this check forbids its old text and not its new one.
fn forbids_repeat(simulation: &Simulation, index: usize, old: &str, new: &str) -> bool {
    let (before, after) = simulation.checks.split_at(index);
    let in_block = |check: &&Check| check.kind != Kind::Label;
    let near = (before.iter().rev().take(REACH).take_while(in_block))
        .chain(after.iter().skip(1).take(REACH).take_while(in_block));
    let forbids = |not: &Check, text| simulation.matcher.could_match(&not.pattern, text);
    // One that only names a register is about that register, wherever it is used.
    let is_literal = |not: &&Check| {
        not.kind == Kind::Not
            && not.pattern.uses().next().is_none()
            && not.pattern.literals().flat_map(words).any(|w| TokenKind::of(w) == TokenKind::Name)
    };
    near.filter(is_literal).any(|not| forbids(not, old) && !forbids(not, new))
}
