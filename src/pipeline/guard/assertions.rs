//! What a person asserted stays asserted, and no test comes to check nothing.
//!
//! The old and the new directives are both matched against the output. A removed directive lives
//! on if the new ones check the line of output that it did. So this holds for every generator.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::text::{count, excerpt};
use crate::exec::Output;
use crate::filecheck::{Check, Cursor, Flags, Simulation, scan};
use crate::generators;
use crate::model::{Ownership, Test};
use crate::syntax::{Directive, Kind, Line};

/// How many directives one message quotes.
const MAX_QUOTED: usize = 20;
/// How much of one block's output is searched in vain, before its directives count as stale.
const MAX_FUTILE_BYTES: usize = 1 << 28;

/// What became of a removed directive. Over several RUN lines, the last of these counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    /// The new checks cover what it matched.
    Covered,
    /// It matches nothing.
    Stale,
    /// It matches nothing, and is about a line that the new checks leave out.
    StaleAndUncovered,
    Dropped,
}

fn is_conversion(before: &Test, after: &Test) -> bool {
    before.file.notes.is_empty() && !after.file.notes.is_empty()
}

/// An error if the test would check nothing. A generated test that already does may stay so.
pub fn checks_nothing(before: &Test, after: &Test) -> Option<Diagnostic> {
    let asserts = |test: &Test| {
        let prefixes = test.prefixes();
        let is_assertion = |line: &Line| {
            line.find_check(&prefixes).is_some()
                && !line.directive.is_some_and(|directive| directive.is_placeholder())
        };
        // An entry of the list of unused prefixes is none, whatever has been added to it.
        let listed = test.file.lines.iter().position(Line::is_trailer_note).unwrap_or(usize::MAX);
        let is_entry =
            |line: &Line| line.directive.is_some_and(|d| d.pattern.starts_with(" {{.*}}"));
        let mut lines = test.file.lines.iter().enumerate();
        lines.any(|(index, line)| is_assertion(line) && !(index > listed && is_entry(line)))
            || test.checkers.iter().any(|checker| !Flags::of(checker).implicit_nots.is_empty())
    };
    let line = before.checkers.first()?.line;
    (!asserts(after) && (is_conversion(before, after) || asserts(before))).then(|| {
        Diagnostic::error(Code::LostChecks, "the test would check nothing").at(line).help(
            "see that the RUN lines print code, and that those which differ have prefixes of \
             their own (--fix-prefixes); --allow-loss writes it all the same",
        )
    })
}

/// Messages about the hand-written directives that go. Only a conversion gives an error.
/// `input_of` is what the checker with this index reads.
pub fn dropped(
    (before, ownership): (&Test, &Ownership),
    after: &Test,
    pairs: &[(usize, Option<usize>)],
    input_of: impl Fn(usize) -> Option<Output>,
) -> Vec<Diagnostic> {
    let converts = is_conversion(before, after);
    let typed = typed_lines(before, ownership, converts);
    let mut fates: BTreeMap<usize, Fate> = BTreeMap::new();
    if !typed.is_empty() {
        for (checker, successor) in pairs.iter().filter_map(|&(old, new)| Some((old, new?))) {
            let found =
                fates_under([checker, successor], [before, after], &typed, || input_of(checker));
            for (line, fate) in found.unwrap_or_default() {
                fates.entry(line).and_modify(|known| *known = fate.max(*known)).or_insert(fate);
            }
        }
    }
    let message = |wanted: &[Fate], describe: &dyn Fn(String) -> Diagnostic| {
        let lines = fates.iter().filter(|(_, fate)| wanted.contains(fate));
        let lines: Vec<usize> = lines.map(|(&line, _)| line).collect();
        let diagnostic = describe(count(lines.len(), "hand-written directive"));
        (!lines.is_empty()).then(|| quote(diagnostic, before, &lines))
    };
    let keep = match generators::of_test(after).iter().all(|g| g.script().checks_machine_code) {
        true => "to keep one, move it out of the function and from under its label",
        false => "to keep one, put it between `UTC_ARGS: --disable` and `UTC_ARGS: --enable`",
    };
    if !converts {
        return Vec::from_iter(message(&[Fate::Dropped], &|directives| {
            let message =
                format!("the update removes {directives} that the output still satisfies");
            Diagnostic::warning(Code::DroppedAssertion, message).help(keep)
        }));
    }
    let stale = message(&[Fate::Stale], &|directives| {
        let message = format!("the new checks replace {directives} that the output does not match");
        Diagnostic::warning(Code::DroppedAssertion, message).help("see that the new code is right")
    });
    let lost = message(&[Fate::StaleAndUncovered, Fate::Dropped], &|directives| {
        let message = format!("the new checks would no longer assert what {directives} did");
        (Diagnostic::error(Code::DroppedAssertion, message).fix("update --allow-loss"))
            .help(format!("{keep}; `recheck mend` keeps the test hand-written"))
    });
    stale.into_iter().chain(lost).collect()
}

fn quote(diagnostic: Diagnostic, test: &Test, lines: &[usize]) -> Diagnostic {
    let quoted =
        |&line: &usize| format!("old line {}: {}\n", line + 1, test.file.lines[line].text.trim());
    diagnostic
        .at(lines[0])
        .detail(excerpt(&lines.iter().map(quoted).collect::<String>(), MAX_QUOTED))
}

/// The lines of the directives that a person may have written. What a label checks is a unit, which
/// has its own rule.
fn typed_lines(test: &Test, ownership: &Ownership, converts: bool) -> BTreeSet<usize> {
    let machine_code: Vec<&str> = (generators::all().iter().map(|generator| generator.script()))
        .filter_map(|script| script.checks_machine_code.then_some(script.name))
        .collect();
    // The generator itself reports what goes with the list of unused prefixes.
    let trailer = test.file.lines.iter().position(Line::is_trailer_note).unwrap_or(usize::MAX);
    let mut typed = BTreeSet::new();
    for block in test.blocks.iter().filter(|block| block.inside || block.line() < trailer) {
        let is_edited = block.form().is_none();
        let is_typed = |(line, directive): &&(usize, Directive)| match directive.kind {
            Kind::Label | Kind::Empty => false,
            Kind::Not | Kind::Dag | Kind::Count(_) => true,
            _ => {
                let owner = ownership.generator_of(*line).filter(|_| !converts);
                owner.is_none_or(|name| is_edited && machine_code.contains(&name))
            }
        };
        typed.extend(block.directives.iter().filter(is_typed).map(|(line, _)| *line));
    }
    typed
}

/// The fate of each typed directive that one checker no longer reads, by line.
fn fates_under(
    [checker, successor]: [usize; 2],
    [before, after]: [&Test; 2],
    typed: &BTreeSet<usize>,
    input: impl FnOnce() -> Option<Output>,
) -> Option<Vec<(usize, Fate)>> {
    let flags = || Flags { implicit_nots: Vec::new(), ..Flags::of(&before.checkers[checker]) };
    let old = scan(&before.file, &before.checkers[checker], &flags()).ok()?;
    let new = scan(&after.file, &after.checkers[successor], &flags()).ok()?;
    let mut kept: HashMap<_, usize> = HashMap::new();
    new.iter().for_each(|check| *kept.entry(identity(after, check)).or_default() += 1);
    let mut is_kept = |check| {
        kept.get_mut(&identity(before, check))
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_some()
    };
    let removed = old.iter().filter(|check| !is_kept(check) && typed.contains(&check.line));
    let (nots, others): (Vec<&Check>, Vec<&Check>) = removed.partition(|c| c.kind == Kind::Not);
    // Checks of every line exclude it only until they are next regenerated.
    let mut fates: Vec<_> = nots.iter().map(|check| (check.line, Fate::Dropped)).collect();
    let others: HashSet<usize> = others.iter().map(|check| check.line).collect();
    let Some(input) = (!others.is_empty()).then(input).flatten() else { return Some(fates) };

    let [old, new] = [old, new].map(|checks| Simulation::new(checks, input.as_str(), flags()));
    let mut covered = HashSet::new();
    walk(&new, |_, _, found| {
        covered.extend(found.into_iter().flat_map(|found| edge_lines(&new, &found)));
    });
    let subjects = LazyCell::new(|| Subjects::of(&old, &covered));
    walk(&old, |check, cursor, found| {
        if others.contains(&check.line) {
            let fate = match found {
                Some(found) => fate_of_match(&old, check, cursor, found, &covered),
                None if subjects.is_left_out(check, old.remaining_lines(cursor)) => {
                    Fate::StaleAndUncovered
                }
                None => Fate::Stale,
            };
            fates.push((check.line, fate));
        }
    });
    Some(fates)
}

/// What stays the same if a directive is kept, even under another prefix.
fn identity<'a>(test: &Test<'a>, check: &Check<'a>) -> (Option<&'a str>, bool, &'a str) {
    let function = test.file.function_at(check.line).map(|index| test.file.functions[index].name);
    (function, check.kind == Kind::Not, check.pattern.text)
}

/// Visits each directive but the `-NOT`s, with the cursor before it and what it matches. Unlike
/// FileCheck, this goes on after a failure, and then lets a directive match on any later line.
fn walk(simulation: &Simulation, mut visit: impl FnMut(&Check, &Cursor, Option<Range<usize>>)) {
    let (mut cursor, mut futile_bytes) = (simulation.start(), 0);
    for check in simulation.checks.iter().filter(|check| check.kind != Kind::Not) {
        let start = cursor.clone();
        if futile_bytes > MAX_FUTILE_BYTES && check.kind != Kind::Label {
            visit(check, &start, None);
            continue;
        }
        let found = simulation.match_check(&mut cursor, check).ok().or_else(|| {
            let is_placed = matches!(check.kind, Kind::Next | Kind::Same);
            let loose = is_placed.then(|| Check { kind: Kind::Plain, ..check.clone() })?;
            simulation.match_check(&mut cursor, &loose).ok()
        });
        if found.is_none() {
            futile_bytes += simulation.block_end(&start).saturating_sub(start.offset);
        }
        visit(check, &start, found);
        if check.kind == Kind::Label {
            futile_bytes = 0;
            simulation.enter_next_block(&mut cursor);
        }
    }
}

/// The first and the last line of a match.
fn edge_lines(simulation: &Simulation, found: &Range<usize>) -> [usize; 2] {
    [found.start, found.end.saturating_sub(1).max(found.start)]
        .map(|at| simulation.input.line_at(at))
}

/// The lines of an output by their first word, in order: those that the new checks leave out,
/// and those that they cover.
struct Subjects<'s>(HashMap<&'s str, [Vec<usize>; 2]>);

impl<'s> Subjects<'s> {
    fn of(simulation: &'s Simulation, covered: &HashSet<usize>) -> Self {
        let mut lines: HashMap<_, [Vec<usize>; 2]> = HashMap::new();
        for line in 0..simulation.input.line_count() {
            if let Some(word) = first_word(simulation.input.line(line)) {
                lines.entry(word).or_default()[usize::from(covered.contains(&line))].push(line);
            }
        }
        Self(lines)
    }

    /// `.amdhsa_ieee_mode 0` is about the line that now says `.amdhsa_ieee_mode 1`.
    fn is_left_out(&self, check: &Check, within: Range<usize>) -> bool {
        let has_any = |lines: &[usize]| {
            lines
                .get(lines.partition_point(|&line| line < within.start))
                .is_some_and(|&line| line < within.end)
        };
        let lines = first_word(check.pattern.text).and_then(|word| self.0.get(word));
        lines.is_some_and(|[uncovered, covered]| has_any(uncovered) && !has_any(covered))
    }
}

fn fate_of_match(
    simulation: &Simulation,
    check: &Check,
    cursor: &Cursor,
    found: Range<usize>,
    covered: &HashSet<usize>,
) -> Fate {
    let is_covered =
        |found: &Range<usize>| edge_lines(simulation, found).iter().all(|l| covered.contains(l));
    // A bare name first matches `.globl f`, but was meant for the label.
    let search = simulation.resolve(cursor, check).ok().filter(|_| check.kind == Kind::Plain);
    let next = |last: &Range<usize>| {
        let rest = last.end.max(last.start + 1)..simulation.block_end(cursor);
        let search = search.as_ref().filter(|_| !rest.is_empty())?;
        simulation.input.find(search, rest).map(|found| found.range)
    };
    let mut matches = std::iter::successors(Some(found), next);
    if matches.any(|found| is_covered(&found)) { Fate::Covered } else { Fate::Dropped }
}

fn first_word(text: &str) -> Option<&str> {
    text.split_ascii_whitespace().find(|word| word.contains(|c: char| c.is_ascii_alphabetic()))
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
        let mut matched = Vec::new();
        walk(&Simulation::new(checks, output.as_str(), flags()), |check, _, found| {
            matched.extend(found.map(|_| check.pattern.text.to_owned()));
        });
        assert_eq!(matched, ["f:", "g:", "late"]);
    }
}
