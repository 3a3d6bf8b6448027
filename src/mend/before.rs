//! What the old compiler's output says of a call's directives.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::call::Call;
use super::trace::Trace;
use crate::codediff::printed::Printed;
use crate::filecheck::{Checker, Flags, Input, Simulation, scan};
use crate::syntax::{Kind, TestFile};

#[derive(Default)]
pub struct Followed {
    /// By a directive's pattern, the lines of the new output that continue those which it matched.
    pub successors: HashMap<String, Vec<usize>>,
    /// The lines of the new output that continue any old one.
    pub continued: HashSet<usize>,
}

fn simulate<'a>(file: &TestFile<'a>, checker: &'a Checker, input: &str) -> Option<Simulation<'a>> {
    let flags = Flags::of(checker);
    Some(Simulation::new(scan(file, checker, &flags).ok()?, input, flags))
}

pub fn follow(file: &TestFile, (checker, new): Call, old: &str) -> Followed {
    let mut followed = Followed::default();
    let Some(simulation) = simulate(file, checker, old) else { return followed };
    let (trace, new) = (Trace::of(&simulation), Input::new(new, &Flags::of(checker)));
    let successors = successors(file, &simulation.input, &new);
    for (index, check) in trace.checks().iter().enumerate() {
        let line = trace.line_of(index).and_then(|line| successors.get(&line));
        followed.successors.entry(check.pattern.text.to_owned()).or_default().extend(line);
    }
    followed.continued.extend(successors.values());
    followed
}

/// The line of the old output that the directive on a line of the test matched.
pub fn matched_line(file: &TestFile, checker: &Checker, old: &str, line: usize) -> Option<usize> {
    let simulation = simulate(file, checker, old)?;
    let trace = Trace::of(&simulation);
    trace.checks_on(&(line..line + 1)).find_map(|index| trace.line_of(index))
}

/// For each of two outputs, the sorted lines at which a directive tells it from the other.
pub fn telling_lines(file: &TestFile, checker: &Checker, outputs: [&str; 2]) -> [Vec<usize>; 2] {
    let [Some(old), Some(new)] = outputs.map(|output| simulate(file, checker, output)) else {
        return Default::default();
    };
    let failing = [old.failing_blocks(), new.failing_blocks()];
    if failing.iter().all(Vec::is_empty) {
        return Default::default();
    }
    let traces = [Trace::of(&old), Trace::of(&new)];
    [(0, 1), (1, 0)].map(|(own, other)| {
        let (mut lines, mut block, mut last) = (Vec::new(), 0, 0);
        for (index, check) in traces[own].checks().iter().enumerate() {
            block += usize::from(check.kind == Kind::Label);
            last = traces[own].line_of(index).unwrap_or(last);
            let fails = |side: usize| failing[side].binary_search(&block).is_ok();
            let is_found = |side: usize| traces[side].steps[index].found.is_some();
            let tells = match check.kind {
                Kind::Not => fails(other) && !fails(own),
                _ => is_found(own) && !is_found(other),
            };
            lines.extend(tells.then_some(last));
        }
        lines.sort_unstable();
        lines
    })
}

/// For lines of the old output, the line that each has become. Functions are compared one by one.
fn successors(file: &TestFile, old: &Input, new: &Input) -> HashMap<usize, usize> {
    let (mut found, later) = (HashMap::new(), stretches(file, new));
    for (key, lines) in stretches(file, old) {
        if let Some(others) = later.get(&key) {
            pair_lines([old, new], [lines, others.clone()], &LIKENESSES, &mut found);
        }
    }
    found
}

/// The lines from each function's start to the next, by its name and how often that came before.
fn stretches<'a>(file: &TestFile, input: &'a Input) -> HashMap<(&'a str, usize), Range<usize>> {
    let printed = Printed::of(file, input).0;
    let mut starts = vec![("", 0)];
    starts.extend(printed.iter().map(|(name, lines)| (*name, lines.start)));
    let ends = starts.iter().skip(1).map(|(_, start)| *start).chain([input.line_count()]);
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let stretch = |(&(name, start), end): (&(&'a str, usize), usize)| {
        ((name, *seen.entry(name).and_modify(|count| *count += 1).or_default()), start..end)
    };
    starts.iter().zip(ends).map(stretch).collect()
}

/// What two lines must share to be paired, surest first: all, all but numbers, the first word.
const LIKENESSES: [fn(&str) -> String; 3] = [
    str::to_owned,
    |line| line.replace(|c: char| c.is_ascii_digit(), ""),
    |line| line.rsplit(" = ").next().and_then(|l| l.split_whitespace().next()).unwrap_or("").into(),
];

fn pair_lines(
    inputs: [&Input; 2],
    [old, new]: [Range<usize>; 2],
    likenesses: &[fn(&str) -> String],
    found: &mut HashMap<usize, usize>,
) {
    let Some((likeness, looser)) = likenesses.split_first() else {
        return found.extend((old.len() == new.len()).then(|| old.zip(new)).into_iter().flatten());
    };
    let keys = |side: usize, lines: &Range<usize>| {
        Vec::from_iter(lines.clone().map(|line| likeness(inputs[side].line(line))))
    };
    let shift = |part: Range<usize>, by: usize| part.start + by..part.end + by;
    for step in capture_diff_slices(Algorithm::Patience, &keys(0, &old), &keys(1, &new)) {
        let [from, to] = [shift(step.old_range(), old.start), shift(step.new_range(), new.start)];
        match step.tag() {
            DiffTag::Equal => found.extend(from.zip(to)),
            DiffTag::Replace => pair_lines(inputs, [from, to], looser, found),
            DiffTag::Delete | DiffTag::Insert => {}
        }
    }
}
