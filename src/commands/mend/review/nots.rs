//! An edit is unsafe if a `-NOT` forbids less after it.

use std::collections::HashMap;
use std::ops::Range;

use crate::commands::mend::call::continues_chain;
use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::edit::{Action, Edit};
use crate::commands::mend::problem::Problem;
use crate::commands::mend::trace::Trace;
use crate::commands::mend::words::{TokenKind, words};
use crate::filecheck::{Check, Pattern, Simulation, Undefined};
use crate::syntax::{Kind, TestFile};

/// A shorter word is too common to tell what a `-NOT` is about.
const MIN_TELLING_WORD: usize = 3;
/// How many directives away a `-NOT` is still looked for.
const REACH: usize = 32;

/// Whether forbidden text goes unseen because of where this edited check matches: it lies just on
/// the other side of the match, or inside it. `old` is `None` for a check that was added.
pub fn steps_over(trace: &Trace, index: usize, old: Option<&Check>) -> Option<Doubt> {
    let (simulation, checks, step) = (trace.simulation, trace.checks(), &trace.steps[index]);
    let (found, matcher, kind) = (step.found.clone()?, &simulation.matcher, checks[index].kind);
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
        let pattern = matcher.resolve(pattern, variables, None, Undefined::Fails).ok()?;
        let forbidden = simulation.input.find(&pattern, within)?.range;
        let line = simulation.input.line(simulation.input.line_at(forbidden.start));
        Some(Doubt::StepsOverNot(line.trim().to_owned()))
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
    let covered = adjacent.find_map(|not| find(&not, found.clone()).filter(|_| !was_covered(&not)));
    if covered.is_some() || continues_chain(kind) {
        return covered;
    }
    let last =
        trace.steps[end - 1].found.as_ref().map_or(found.end, |last| last.end.max(found.end));
    let next = trace.steps[end..].iter().take(REACH).find_map(|step| step.found.as_ref());
    let next = next.map_or(simulation.block_end(&step.cursor), |next| next.start);
    // Forbidden text counts only if the directive could have stopped short of it.
    let is_crossed = |not: &Check, gap: Range<usize>, is_before: bool| {
        let doubt = find(&not.pattern, gap.clone())?;
        has_rival(trace, index, not, gap, is_before).then_some(doubt)
    };
    (below().find_map(|not| is_crossed(not, step.cursor.offset..found.start, true)))
        .or_else(|| above().find_map(|not| is_crossed(not, last..next.max(last), false)))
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

/// Marks the edits that respell what a `-NOT` still spells the old way, so that it cannot fail.
/// The edits are to `file`, whose lines `problem` counts alike.
pub fn mark_vacuous(file: &TestFile, problem: &Problem, edits: &mut [Edit]) {
    for call in &problem.calls {
        let simulation = &call.simulation;
        let gone = gone_words(simulation);
        for edit in edits.iter_mut().filter(|edit| edit.doubt.is_none()) {
            let line = file.lines[edit.line].content();
            let Some(index) = simulation.index_on_line(edit.line) else { continue };
            let (old, new) = match &edit.action {
                Action::Rewrite(span, new) => (&line[span.clone()], new.as_str()),
                Action::Delete => (simulation.checks[index].pattern.text, ""),
                _ => continue,
            };
            let mut replaced = words(old).filter(|word| words(new).all(|kept| kept != *word));
            let is_rewrite = !new.is_empty();
            let not = (replaced.find_map(|word| gone.get(word).copied()))
                .or_else(|| forbids_repeat(simulation, index, old, new).filter(|_| is_rewrite));
            edit.doubt = not.map(Doubt::VacuousNot);
        }
    }
}

/// The words of `-NOT`s that the output has nowhere, each with the line of one such `-NOT`.
fn gone_words<'a>(simulation: &Simulation<'a>) -> HashMap<&'a str, usize> {
    let nots = simulation.checks.iter().filter(|check| check.kind == Kind::Not);
    let mut gone = HashMap::new();
    for not in nots.rev() {
        gone.extend(not.pattern.literals().flat_map(words).map(|word| (word, not.line)));
    }
    gone.retain(|word, _| word.len() >= MIN_TELLING_WORD && !simulation.input.contains(word));
    gone
}

/// The line of a `-NOT` near this check that forbids its old text and not its new one.
fn forbids_repeat(simulation: &Simulation, index: usize, old: &str, new: &str) -> Option<usize> {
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
    near.filter(is_literal).find(|not| forbids(not, old) && !forbids(not, new)).map(|not| not.line)
}
