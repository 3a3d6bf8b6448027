//! Matches one call's directives with their numbers left open, depth first. A directive keeps its
//! numbers if it can, and otherwise takes those of the first line that suits the directives after it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::bindings::{Bindings, Scope};
use crate::codediff::printed::Printed;
use crate::filecheck::{Check, Cursor, Pattern, Simulation, Value};
use crate::mend::call::SimulatedCall;
use crate::mend::names::{Family, Mention, Name, mentions, mentions_in, respell};
use crate::mend::words::shares_most_words;
use crate::syntax::{Kind, TestFile};

/// How many directives the search goes back at most.
const MAX_RETREAT: usize = 64;
/// The matches that it tries for one function: this many, and [`TRIES_PER_CHECK`] for each directive.
const FREE_TRIES: usize = 4096;
const TRIES_PER_CHECK: usize = 32;
/// How much output one call may search in vain.
const MAX_FUTILE_BYTES: usize = 1 << 27;

/// Each check's pattern under a renaming. `None` in a function that fails under any.
pub fn patterns(file: &TestFile, call: &SimulatedCall) -> Vec<Option<String>> {
    let checks = &call.simulation.checks;
    let all = Vec::from_iter(checks.iter().map(|check| mentions(&check.pattern)));
    let defined = defined_in(&all);
    let unchanged =
        || Vec::from_iter(checks.iter().map(|check| Some(check.pattern.text.to_owned())));
    if call.failing_blocks.is_empty() {
        return unchanged();
    }
    let is_open = |mention: &Mention| defined.contains(&mention.name);
    if !all.iter().flatten().any(is_open) {
        return vec![None; checks.len()];
    }
    // A label whose number is open cannot be found beforehand.
    let mut loose = checks.clone();
    for (check, mentions) in loose.iter_mut().zip(&all) {
        if check.kind == Kind::Label && mentions.iter().any(is_open) {
            check.kind = Kind::Plain;
        }
    }
    let mut flags = call.simulation.matcher.flags.clone();
    flags.implicit_nots.clear();
    let simulation = &Simulation::new(loose, &call.simulation.input.text, flags);
    let printed = Printed::of(file, &simulation.input);
    let (bindings, futile_bytes, tries) = Default::default();
    let in_module = defined.into_iter().filter(|name| !name.is_local()).collect();
    Search { simulation, mentions: &all, printed, open: in_module, bindings, futile_bytes, tries }
        .run()
}

/// A bare `5:` counts only beside a `%5`.
fn defined_in<'a>(mentions: &[Vec<Mention<'a>>]) -> HashSet<Name<'a>> {
    let all = || mentions.iter().flatten();
    let spelt: HashSet<Name> = all().filter(|m| !m.is_bare).map(|m| m.name).collect();
    all().filter(|m| m.defines && spelt.contains(&m.name)).map(|m| m.name).collect()
}

struct Search<'s, 'a> {
    simulation: &'s Simulation<'a>,
    mentions: &'s [Vec<Mention<'a>>],
    printed: Printed<'s>,
    /// The names that may get another number here.
    open: HashSet<Name<'a>>,
    bindings: Bindings<'a>,
    futile_bytes: usize,
    tries: usize,
}

/// One directive on the way.
struct Frame {
    /// The cursor before it, for as long as the search may come back.
    cursor: Option<Cursor>,
    /// How many names were bound before it.
    bound: usize,
    /// Whether it has been tried with its own numbers, and where the next try starts.
    has_kept: bool,
    from: usize,
    /// The function and the line of its match, or of the last one before it.
    function: Scope,
    line: usize,
    text: Option<String>,
}

impl<'a> Search<'_, 'a> {
    fn run(mut self) -> Vec<Option<String>> {
        let (checks, mut cursor) = (&self.simulation.checks, self.simulation.start());
        let (mut texts, mut settled) = (Vec::new(), HashSet::new());
        for part in self.functions() {
            self.open.retain(|name| !name.is_local());
            self.open.extend(defined_in(&self.mentions[part.clone()]));
            let (bound, start) = (self.bindings.trail.len(), cursor.clone());
            match self.solve(part.clone(), &mut cursor) {
                Some(frames) => {
                    let defined = self.mentions[part].iter().flatten().filter(|m| m.defines);
                    settled.extend(defined.map(|mention| mention.name));
                    texts
                        .extend(frames.into_iter().map(|frame| Some((frame.function, frame.text))));
                }
                None => {
                    self.bindings.undo(bound);
                    cursor = start;
                    for index in part {
                        self.simulation.advance_anyway(&mut cursor, index);
                        texts.push(None);
                    }
                }
            }
        }
        let is_renamed = |&(scope, name): &(Scope, Name<'a>)| {
            self.bindings.get(scope, name) != Some(name.number)
        };
        if self.bindings.trail.iter().any(|key| is_renamed(key) && !settled.contains(&key.1)) {
            return vec![None; checks.len()];
        }
        // A `-NOT`, and a function that still fails, follow what the others have bound.
        let follow = |index: usize, function: Option<Scope>| {
            let known = |name: Name<'a>| match function {
                None if name.is_local() => None,
                _ => self.bindings.get(function.flatten(), name),
            };
            respell(checks[index].pattern.text, &self.mentions[index], |_, m| {
                known(m.name).map(Into::into)
            })
        };
        let finish = |(index, found): (usize, Option<(Scope, Option<String>)>)| match found {
            Some((function, text)) => Some(text.unwrap_or_else(|| follow(index, Some(function)))),
            None => Some(follow(index, None)).filter(|new| new != checks[index].pattern.text),
        };
        texts.into_iter().enumerate().map(finish).collect()
    }

    /// The checks, cut after each label that leads into another function.
    fn functions(&self) -> Vec<Range<usize>> {
        let (simulation, mut parts) = (self.simulation, Vec::new());
        let (mut cursor, mut start, mut current) = (simulation.start(), 0, None);
        for (index, check) in simulation.checks.iter().enumerate() {
            if check.kind == Kind::Label {
                simulation.enter_next_block(&mut cursor);
                let function = self.printed.at(simulation.input.line_at(cursor.offset));
                if function.is_none() || std::mem::replace(&mut current, function) != function {
                    parts.push(std::mem::replace(&mut start, index + 1)..index + 1);
                }
            }
        }
        parts.push(start..simulation.checks.len());
        parts
    }

    /// A frame for each of these checks. The cursor ends up after them.
    fn solve(&mut self, part: Range<usize>, cursor: &mut Cursor) -> Option<Vec<Frame>> {
        self.tries = FREE_TRIES + TRIES_PER_CHECK * part.len();
        let line = self.simulation.input.line_at(cursor.offset);
        let mut frames = vec![self.frame(cursor.clone(), self.printed.at(line), line)];
        loop {
            let depth = frames.len().checked_sub(1)?;
            if depth == part.len() {
                *cursor = frames.pop()?.cursor?;
                if self.is_sure(part.clone(), &frames) {
                    return Some(frames);
                }
                self.tries = self.tries.checked_sub(part.len())?;
                continue;
            }
            let before =
                depth.checked_sub(1).map_or(self.printed.at(line), |at| frames[at].function);
            let frame = &mut frames[depth];
            (frame.cursor.is_some() && self.tries > 0).then_some(())?;
            match self.next_match(part.start + depth, frame, before) {
                Some(after) => {
                    let next = self.frame(after, frame.function, frame.line);
                    frames.push(next);
                    depth.checked_sub(MAX_RETREAT).inspect(|&old| frames[old].cursor = None);
                }
                None => drop(frames.pop()),
            }
        }
    }

    fn frame(&self, cursor: Cursor, function: Scope, line: usize) -> Frame {
        let (bound, cursor) = (self.bindings.trail.len(), Some(cursor));
        Frame { cursor, bound, has_kept: false, from: 0, function, line, text: None }
    }

    /// The cursor after the next way to match a check. `before` is the function of the last match.
    fn next_match(&mut self, index: usize, frame: &mut Frame, before: Scope) -> Option<Cursor> {
        let (simulation, check) = (self.simulation, &self.simulation.checks[index]);
        let mut cursor = frame.cursor.clone()?;
        if check.kind != Kind::Dag {
            simulation.end_dag_group(&mut cursor).ok()?;
        }
        self.bindings.undo(frame.bound);
        let is_first = !std::mem::replace(&mut frame.has_kept, true);
        if matches!(check.kind, Kind::Not | Kind::Label) {
            if check.kind == Kind::Label {
                simulation.enter_next_block(&mut cursor);
            }
            return is_first.then_some(cursor);
        }
        if is_first && let Some(after) = self.try_line(index, frame, &cursor, (before, true)) {
            return Some(after);
        }
        self.bindings.undo(frame.bound);
        let is_unbound =
            |m: &Mention<'a>| self.is_open(check, m) && self.bindings.get(before, m.name).is_none();
        if !self.mentions[index].iter().any(is_unbound) {
            return None;
        }
        self.try_line(index, frame, &cursor, (before, false))
    }

    fn is_open(&self, check: &Check, mention: &Mention<'a>) -> bool {
        !check.literal && self.open.contains(&mention.name)
    }

    /// Matches a check on the first line from `frame.from` on that suits the bindings. With `keeps`,
    /// its unbound names must have their old numbers there.
    fn try_line(
        &mut self,
        index: usize,
        frame: &mut Frame,
        cursor: &Cursor,
        (before, keeps): (Scope, bool),
    ) -> Option<Cursor> {
        let (simulation, mentions) = (self.simulation, &self.mentions[index]);
        let (check, input) = (&simulation.checks[index], &simulation.input);
        let wanted =
            Vec::from_iter(mentions.iter().map(|m| match self.bindings.get(before, m.name) {
                _ if !self.is_open(check, m) => Some(m.name.number.to_owned()),
                None if !keeps => None,
                known => Some(known.unwrap_or(m.name.number).to_owned()),
            }));
        // A capture takes the whole number, so that `%1` is not found in `%12`.
        let capture = |at: usize, mention: &Mention<'a>| {
            let start = wanted[at].as_deref().unwrap_or("[0-9]");
            self.is_open(check, mention).then(|| format!("[[_renamed{at}:{start}[0-9_]*]]"))
        };
        let general = respell(check.pattern.text, mentions, capture);
        let general =
            Check { pattern: Pattern::parse(&general, check.literal).ok()?, ..check.clone() };
        let pattern = simulation.resolve(cursor, &general).ok()?;
        let mut within = cursor.offset..simulation.block_end(cursor);
        if let Some(line) =
            simulation.required_line(cursor, check.kind).filter(|_| !pattern.spans_lines())
        {
            let span = input.span(line..line + 1);
            within = within.start.max(span.start)..within.end.min(span.end);
        }
        loop {
            self.tries = self.tries.checked_sub(1)?;
            let rest = within.start.max(frame.from)..within.end;
            (rest.start <= rest.end && self.futile_bytes < MAX_FUTILE_BYTES).then_some(())?;
            let Some(found) = input.find(&pattern, rest.clone()) else {
                self.futile_bytes += rest.len();
                return None;
            };
            let line = input.line_at(found.range.start);
            frame.from = if keeps { frame.from } else { input.span(line..line + 1).end + 1 };
            within.start = input.span(line..line + 1).end + 1;
            let captured = pattern.captures(&input.text, &found);
            let number = |at: usize| {
                let own = captured.iter().find(|(name, _)| *name == format!("_renamed{at}"));
                match own {
                    Some((_, Value::Text(number))) => number.clone(),
                    _ => mentions[at].name.number.to_owned(),
                }
            };
            let numbers = Vec::from_iter((0..mentions.len()).map(number));
            let function = self.printed.at(line);
            self.bindings.undo(frame.bound);
            let suits =
                mentions.iter().zip(&numbers).zip(&wanted).all(|((mention, number), wanted)| {
                    wanted.as_ref().is_none_or(|wanted| wanted == number)
                        && (mention.name.family == Family::Constraint
                            || self.bindings.bind(function, mention.name, number))
                });
            let text = respell(check.pattern.text, mentions, |at, _| Some(numbers[at].clone()));
            let new =
                Check { pattern: Pattern::parse(&text, check.literal).ok()?, ..check.clone() };
            let mut after = cursor.clone();
            if suits && simulation.match_check(&mut after, &new).is_ok() {
                (frame.function, frame.line, frame.text) = (function, line, Some(text.clone()));
                return Some(after);
            }
        }
    }

    /// Whether these matches can be nothing but a renaming.
    fn is_sure(&self, part: Range<usize>, frames: &[Frame]) -> bool {
        let (checks, input) = (&self.simulation.checks[part.clone()], &self.simulation.input);
        let all = || {
            let each = self.mentions[part.clone()].iter().zip(frames).zip(checks);
            each.flat_map(|((mentions, frame), check)| {
                mentions.iter().map(move |m| (m, frame, check))
            })
        };
        let is_renamed = |mention: &Mention<'a>, frame: &Frame| {
            self.bindings
                .get(frame.function, mention.name)
                .is_some_and(|new| new != mention.name.number)
        };
        let definitions = all().filter(|(m, frame, _)| m.defines && frame.text.is_some());
        let defined: HashSet<_> =
            definitions.map(|(m, frame, _)| (frame.function, m.name)).collect();
        let is_defined = |m: &Mention<'a>, frame: &Frame| {
            !m.name.is_local() || defined.contains(&(frame.function, m.name))
        };
        // A name that only a `-NOT` mentions is bound to nothing, but must not become another's.
        let is_shadowed = |m: &Mention<'a>, frame: &Frame| {
            self.bindings.get(frame.function, m.name).is_none()
                && self.bindings.is_taken(frame.function, m.name)
        };
        if all().any(|(m, frame, _)| {
            (is_renamed(m, frame) && !is_defined(m, frame)) || is_shadowed(m, frame)
        }) {
            return false;
        }
        // If an unchecked line still defines the old name, and is like the directive, then that
        // line may be the directive's own, and have changed. A use pins any name but a value's.
        let moved = Vec::from_iter(all().filter(|(m, frame, _)| m.defines && is_renamed(m, frame)));
        if moved.is_empty() {
            return true;
        }
        let used: HashSet<Name> =
            self.mentions.iter().flatten().filter(|m| !m.defines).map(|m| m.name).collect();
        let checked: HashSet<usize> = frames.iter().map(|frame| frame.line).collect();
        let mut rivals = HashMap::new();
        for &(mention, frame, check) in &moved {
            if mention.name.family == Family::Value || !used.contains(&mention.name) {
                rivals.insert((frame.function, mention.name), check.pattern.text);
            }
        }
        let functions: HashSet<Scope> = rivals.keys().map(|(function, _)| *function).collect();
        !functions.into_iter().any(|function| {
            let lines = function.map_or(0..input.line_count(), |at| self.printed.lines(at));
            lines.filter(|line| !checked.contains(line) && self.printed.at(*line) == function).any(
                |line| {
                    let text = input.line(line).trim_start();
                    mentions_in(text, 0..text.len()).iter().filter(|m| m.defines).any(|m| {
                        rivals
                            .get(&(function, m.name))
                            .is_some_and(|own| shares_most_words(text, own))
                    })
                },
            )
        })
    }
}
