//! What a regeneration does to each claim. The old and the new directives are both matched against
//! the output, so this holds for every generator.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::typed::{self, Typed};
use crate::filecheck::{Check, Cursor, Flags, Input, Simulation, scan};
use crate::model::{Ownership, Test};
use crate::syntax::Kind;

/// How much of one block's output is searched in vain, before its directives count as failing.
const MAX_FUTILE_BYTES: usize = 1 << 28;

/// Over several RUN lines, the last of these counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fate {
    /// It is gone, although it holds and no new check covers it.
    Holds,
    /// It is gone, and fails.
    Fails,
    /// It is a `-NOT`, gone or not, and a new check asks for what it forbids.
    Fires,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub line: usize,
    pub fate: Fate,
    /// The first and the last line of the new text before which it matches what it did.
    pub room: Range<usize>,
}

/// The claims that the new text does not honour, in order. `pairs` are the old checkers, each with
/// the new one in its place, and `input_of` is what the old one with an index reads.
pub fn find(
    (before, ownership): (&Test, &Ownership),
    after: &Test,
    pairs: impl Iterator<Item = [usize; 2]>,
    input_of: impl Fn([usize; 2]) -> Option<Arc<String>>,
) -> Vec<Claim> {
    let typed = typed::find(before, ownership);
    let mut claims: BTreeMap<usize, Claim> = BTreeMap::new();
    for pair in pairs.take_while(|_| !typed.is_empty()) {
        for claim in under(pair, [before, after], &typed, || input_of(pair)).unwrap_or_default() {
            let known = claims.entry(claim.line).or_insert_with(|| claim.clone());
            known.fate = known.fate.max(claim.fate);
            known.room = known.room.start.max(claim.room.start)..known.room.end.min(claim.room.end);
        }
    }
    claims.into_values().collect()
}

/// The same for one checker.
fn under(
    [checker, successor]: [usize; 2],
    [before, after]: [&Test; 2],
    typed: &BTreeMap<usize, Typed>,
    input: impl FnOnce() -> Option<Arc<String>>,
) -> Option<Vec<Claim>> {
    let flags = || Flags { implicit_nots: Vec::new(), ..Flags::of(&before.checkers[checker]) };
    let old = scan(&before.file, &before.checkers[checker], &flags()).ok()?;
    let new = scan(&after.file, &after.checkers[successor], &flags()).ok()?;
    let mut copies: HashMap<_, usize> = HashMap::new();
    new.iter().for_each(|check| *copies.entry(identity(after, check)).or_default() += 1);
    let mut is_kept = |check| {
        let left = copies.get_mut(&identity(before, check)).filter(|left| **left > 0);
        left.map(|left| *left -= 1).is_some()
    };
    let gone: HashSet<usize> =
        old.iter().filter(|c| !is_kept(c) && typed.contains_key(&c.line)).map(|c| c.line).collect();
    if gone.is_empty() && old.iter().all(|check| check.kind != Kind::Not) {
        return None;
    }
    let anywhere = 0..usize::MAX;
    let Some(input) = input() else {
        let unknown = |line| Claim { line, fate: Fate::Holds, room: anywhere.clone() };
        return Some(gone.into_iter().map(unknown).collect());
    };
    let [old, new] = [old, new].map(|checks| Simulation::new(checks, input.as_str(), flags()));
    let old_steps = walk(&old, |check| typed.get(&check.line) == Some(&Typed::Surely));
    let covered = Covered::by(&new);
    let claim = |(index, (check, step)): (usize, (&Check, &Step))| {
        let is_gone = gone.contains(&check.line);
        let (fate, room) = match (check.kind, &step.found) {
            (Kind::Not, _) => {
                let (gap, fires) = reach(&old, &old_steps, index, typed, &covered);
                let fate = if fires { Some(Fate::Fires) } else { is_gone.then_some(Fate::Holds) };
                (fate?, covered.room_for(gap))
            }
            _ if !is_gone => return None,
            (_, None) if typed[&check.line] == Typed::Perhaps => return None,
            (_, None) => (Fate::Fails, anywhere.clone()),
            (_, Some(found)) if covered.holds_match(&old, check, &step.cursor, found) => {
                return None;
            }
            (_, Some(found)) => (Fate::Holds, covered.room_for(found.clone())),
        };
        Some(Claim { line: check.line, fate, room })
    };
    Some(old.checks.iter().zip(&old_steps).enumerate().filter_map(claim).collect())
}

/// What stays the same if a directive is kept, even under another prefix.
fn identity<'a>(test: &Test<'a>, check: &Check<'a>) -> (Option<&'a str>, bool, &'a str) {
    let function = test.file.function_at(check.line).map(|index| test.file.functions[index].name);
    (function, check.kind == Kind::Not, check.pattern.text)
}

/// The cursor before a directive, and what it matches.
struct Step {
    cursor: Cursor,
    found: Option<Range<usize>>,
}

/// Matches each directive but the `-NOT`s. Unlike FileCheck, this goes on after a failure, and a
/// generated directive that is out of date neither fails a claim nor needs to be on its line.
fn walk(simulation: &Simulation, is_claim: impl Fn(&Check) -> bool) -> Vec<Step> {
    let (mut cursor, mut futile_bytes, mut after_claims) = (simulation.start(), 0, 0);
    let step = |check: &Check| {
        let start = cursor.clone();
        if check.kind == Kind::Not || (futile_bytes > MAX_FUTILE_BYTES && check.kind != Kind::Label)
        {
            return Step { cursor: start, found: None };
        }
        let is_placed = matches!(check.kind, Kind::Next | Kind::Same);
        let found =
            simulation.match_check(&mut cursor, check).ok().or_else(|| match is_claim(check) {
                true if !is_placed && after_claims < cursor.offset => {
                    cursor.offset = after_claims;
                    simulation.match_check(&mut cursor, check).ok()
                }
                false if is_placed => simulation
                    .match_check(&mut cursor, &Check { kind: Kind::Plain, ..check.clone() })
                    .ok(),
                _ => None,
            });
        match &found {
            None => futile_bytes += simulation.block_end(&start).saturating_sub(start.offset),
            Some(_) if is_claim(check) => after_claims = cursor.offset,
            Some(_) => {}
        }
        if check.kind == Kind::Label {
            simulation.enter_next_block(&mut cursor);
            (futile_bytes, after_claims) = (0, cursor.offset);
        }
        Step { cursor: start, found }
    };
    simulation.checks.iter().map(step).collect()
}

/// The output between the matches around a `-NOT`, and whether the new checks ask for more of what it
/// forbids than the old ones did. Right above a generated line it has no output to itself, and so is
/// about the whole function.
fn reach(
    old: &Simulation,
    steps: &[Step],
    index: usize,
    typed: &BTreeMap<usize, Typed>,
    covered: &Covered,
) -> (Range<usize>, bool) {
    let (checks, cursor) = (&old.checks, &steps[index].cursor);
    let is_label = |&other: &usize| checks[other].kind == Kind::Label;
    let is_anchor = |other: &usize| is_label(other) || steps[*other].found.is_some();
    let around = |is_end: &dyn Fn(&usize) -> bool| {
        let (first, last) = ((0..index).rev().find(is_end), (index..checks.len()).find(is_end));
        let found = |other: Option<usize>| steps[other?].found.clone();
        let start = found(first).map_or(old.block_start(cursor), |found| found.end);
        let end = found(last).map_or(old.block_end(cursor), |found| found.start);
        (first.map_or(0, |first| first + 1)..last.unwrap_or(checks.len()), start..end.max(start))
    };
    let below = checks[index..].iter().find(|check| check.kind != Kind::Not);
    let is_hemmed_in = below.is_some_and(|c| c.kind != Kind::Label && !typed.contains_key(&c.line));
    let gap = around(&is_anchor);
    let (among, output) = if is_hemmed_in { around(&is_label) } else { gap.clone() };
    let Ok(forbidden) = old.resolve(cursor, &checks[index]) else { return (gap.1, false) };
    let has_it = |text: &str| {
        let line = Input::new(text, &old.matcher.flags);
        line.find(&forbidden, 0..line.text.len()).is_some()
    };
    let asked_before =
        checks[among].iter().filter(|c| c.kind != Kind::Not && has_it(c.pattern.text));
    let lines = old.input.line_at(output.start)..=old.input.line_at(output.end);
    let asked_now = lines.filter(|line| covered.lines.contains(line)).filter(|&line| {
        let span = old.input.span(line..line + 1);
        let within = span.start.max(output.start)..span.end.min(output.end);
        !within.is_empty() && old.input.find(&forbidden, within).is_some()
    });
    (gap.1, asked_now.count() > asked_before.count())
}

/// What the new checks match.
struct Covered {
    /// The lines of the output in which a match starts or ends.
    lines: HashSet<usize>,
    /// Each match, with its directive's line.
    matches: Vec<(Range<usize>, usize)>,
}

impl Covered {
    fn by(new: &Simulation) -> Self {
        let steps = new.checks.iter().zip(walk(new, |_| false));
        let matches =
            Vec::from_iter(steps.filter_map(|(check, step)| Some((step.found?, check.line))));
        let lines = matches.iter().flat_map(|(found, _)| edge_lines(new, found)).collect();
        Self { lines, matches }
    }

    /// Where a directive about this output can stand among the new ones.
    fn room_for(&self, output: Range<usize>) -> Range<usize> {
        let above = self.matches.partition_point(|(found, _)| found.start < output.start);
        let below = self.matches.partition_point(|(found, _)| found.end <= output.end);
        let first = self.matches[..above].last().map_or(0, |(_, line)| line + 1);
        first..self.matches.get(below.max(above)).map_or(usize::MAX, |(_, line)| *line)
    }

    fn holds_match(
        &self,
        old: &Simulation,
        check: &Check,
        cursor: &Cursor,
        found: &Range<usize>,
    ) -> bool {
        // A bare name first matches `.globl f`, but was meant for the label.
        let search = old.resolve(cursor, check).ok().filter(|_| check.kind == Kind::Plain);
        let next = |last: &Range<usize>| {
            let rest = last.end.max(last.start + 1)..old.block_end(cursor);
            let search = search.as_ref().filter(|_| !rest.is_empty())?;
            old.input.find(search, rest).map(|found| found.range)
        };
        let mut matches = std::iter::successors(Some(found.clone()), next);
        matches.any(|found| edge_lines(old, &found).iter().all(|line| self.lines.contains(line)))
    }
}

/// The first and the last line of a match.
fn edge_lines(simulation: &Simulation, found: &Range<usize>) -> [usize; 2] {
    [found.start, found.end.saturating_sub(1).max(found.start)]
        .map(|at| simulation.input.line_at(at))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_given_up_after_much_futile_searching_and_the_next_is_not() {
        let misses = "; CHECK: absent\n".repeat(300);
        let text = format!(
            "; RUN: llc | FileCheck %s\n; CHECK-LABEL: f:\n{misses}; CHECK: early\n\
             ; CHECK-LABEL: g:\n; CHECK: late\n"
        );
        let output = format!("f:\n{}\nearly\ng:\nlate\n", "x".repeat(MAX_FUTILE_BYTES / 256));
        let test = Test::read("t.ll", &text).unwrap();
        let flags = || Flags::of(&test.checkers[0]);
        let checks = scan(&test.file, &test.checkers[0], &flags()).unwrap();
        let simulation = Simulation::new(checks, output.as_str(), flags());
        let steps = simulation.checks.iter().zip(walk(&simulation, |_| false));
        let matched = steps.filter(|(_, step)| step.found.is_some()).map(|(c, _)| c.pattern.text);
        assert_eq!(Vec::from_iter(matched), ["f:", "g:", "late"]);
    }
}
