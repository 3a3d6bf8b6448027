//! The functions in a call's output, and which of them each directive is about.

use std::collections::HashSet;
use std::ops::Range;

use super::call::continues_chain;
use super::trace::Trace;
use crate::filecheck::{Input, has_word};
use crate::syntax::{Kind, TestFile};

/// Each function's name with its lines of output, in order.
pub struct Printed<'a>(Vec<(&'a str, Range<usize>)>);

impl<'a> Printed<'a> {
    pub fn of(file: &TestFile, input: &'a Input) -> Self {
        let (defined, mut printed) = (defined_in(file), Vec::<(&str, Range<usize>)>::new());
        for line in 0..input.line_count() {
            let text = input.line(line);
            let label = label_of(text).filter(|label| defined.contains(bare(label)));
            let open = printed.last_mut().filter(|(_, lines)| lines.end > line);
            match (function_started_by(text).or(label).map(bare), open) {
                (Some(name), Some((current, _))) if name == *current => {}
                (Some(name), open) => {
                    open.into_iter().for_each(|(_, lines)| lines.end = line);
                    printed.push((name, line..input.line_count()));
                }
                (None, Some((_, lines))) if ends_function(text) => lines.end = line + 1,
                (None, _) => {}
            }
        }
        Self(printed)
    }

    /// The index of the function that holds a line.
    pub fn at(&self, line: usize) -> Option<usize> {
        let after = self.0.partition_point(|(_, lines)| lines.end <= line);
        self.0.get(after).filter(|(_, lines)| lines.contains(&line)).map(|_| after)
    }

    /// The index of the first function that starts below a line.
    pub fn next_from(&self, line: usize) -> Option<usize> {
        Some(self.0.partition_point(|(_, lines)| lines.start <= line))
            .filter(|&at| at < self.0.len())
    }

    pub fn lines(&self, function: usize) -> Range<usize> {
        self.0[function].1.clone()
    }
}

fn defined_in<'a>(file: &TestFile<'a>) -> HashSet<&'a str> {
    file.functions.iter().map(|each| bare(each.name)).collect()
}

pub struct Functions<'a> {
    file: &'a TestFile<'a>,
    trace: &'a Trace<'a>,
    /// The names of the test's own functions.
    defined: HashSet<&'a str>,
    printed: Printed<'a>,
    /// For each check, the last one up to it that matches the name of its own function.
    named_by: Vec<Option<usize>>,
}

impl<'a> Functions<'a> {
    pub fn of(file: &'a TestFile<'a>, trace: &'a Trace<'a>) -> Self {
        let (defined, printed) = (defined_in(file), Printed::of(file, &trace.simulation.input));
        let mut functions = Self { file, trace, defined, printed, named_by: Vec::new() };
        let mut last = None;
        for index in 0..trace.checks().len() {
            // A label may match a mention of its function, above the function itself.
            let is_label = trace.checks()[index].kind == Kind::Label;
            let line = trace.line_of(index).filter(|_| is_label);
            let next = line.and_then(|line| functions.printed.next_from(line));
            let next = next.map(|at| functions.printed.0[at].0);
            let mut near = functions.matched_by(index).into_iter().chain(next);
            if near.any(|name| functions.names(index, name)) {
                last = Some(index);
            }
            functions.named_by.push(last);
        }
        functions
    }

    /// The function in which a check matches.
    fn matched_by(&self, index: usize) -> Option<&'a str> {
        Some(self.printed.0[self.printed.at(self.trace.line_of(index)?)?].0)
    }

    fn names(&self, index: usize, function: &str) -> bool {
        let text = self.trace.text_of(index).unwrap_or_default();
        has_word(text, function) || has_word(text, &format!("_{function}"))
    }

    /// Whether a check matches in another function than the one that it is about.
    ///
    /// A directive is about the function that was last named, or about the one that it stands in
    /// or beside if the test has moved on since.
    pub fn borrows(&self, index: usize) -> bool {
        let Some(found) = self.matched_by(index) else { return false };
        let previous = index.checked_sub(1).and_then(|previous| self.matched_by(previous));
        if continues_chain(self.trace.checks()[index].kind) && previous == Some(found) {
            return false;
        }
        let (functions, line_of) = (&self.file.functions, |at: usize| self.trace.checks()[at].line);
        let passed = |at| functions.partition_point(|function| function.span.end <= line_of(at));
        let inside = self.file.function_at(line_of(index));
        let named_by = self.named_by[index];
        let is_still_named = |at: usize| inside.is_none() || passed(at) == passed(index);
        if named_by.is_some_and(|at| self.names(at, found) && is_still_named(at)) {
            return false;
        }
        let beside = match (inside, named_by) {
            (Some(own), _) => own..own + 1,
            (None, Some(at)) if passed(at) == passed(index) => 0..0,
            // Directives that all stand above or below the code may be about any of it.
            (None, None) if [0, functions.len()].contains(&passed(index)) => return false,
            (None, _) => passed(index).saturating_sub(1)..functions.len().min(passed(index) + 1),
        };
        let is_own = functions[beside].iter().any(|function| bare(function.name) == found);
        // The compiler may have renamed the function, or moved its code to a new one.
        let is_known = named_by.is_some() || self.defined.contains(found);
        !is_own && is_known
    }
}

/// A symbol without the quotes and the underscores that some targets add.
fn bare(name: &str) -> &str {
    name.trim_matches('"').trim_start_matches(['_', '.', '#'])
}

/// The function whose assembly, IR, MIR or disassembly starts with this line of output.
fn function_started_by(line: &str) -> Option<&str> {
    if let Some((_, name)) = line.split_once("-- Begin function ") {
        Some(name.trim())
    } else if let Some(header) = line.strip_prefix("define ") {
        Some(header.split_once('@')?.1.split_once('(')?.0)
    } else if let Some(name) = line.strip_prefix("name:") {
        Some(name.trim())
    } else {
        let name = line.strip_suffix(">:")?.split_once(" <")?.1;
        (!name.starts_with(['.', '$'])).then_some(name)
    }
}

/// The label that a line of output defines, if at most a comment follows it.
fn label_of(line: &str) -> Option<&str> {
    let mut words = line.split_whitespace();
    let label = words.next()?.strip_suffix(':')?;
    words.next().is_none_or(|rest| rest.starts_with([';', '#', '/', '@', '!'])).then_some(label)
}

fn ends_function(line: &str) -> bool {
    line == "}" || line == "..." || line.contains("-- End function")
}
