//! Which function of a call's output each directive is about.

use std::collections::HashSet;

use super::call::continues_chain;
use super::trace::Trace;
use crate::codediff::printed::{Printed, bare, defined_in};
use crate::filecheck::has_word;
use crate::syntax::{Kind, TestFile};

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
