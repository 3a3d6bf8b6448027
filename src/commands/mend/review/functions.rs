//! An edit is unsafe if it points a directive at a line of another function.

use std::collections::HashSet;
use std::ops::Range;

use crate::commands::mend::call::continues_chain;
use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::trace::Trace;
use crate::filecheck::has_word;
use crate::syntax::{Kind, TestFile};

/// The functions in one call's output, and which of them each directive is about.
pub struct Functions<'a> {
    file: &'a TestFile<'a>,
    trace: &'a Trace<'a>,
    /// The names of the test's own functions.
    defined: HashSet<&'a str>,
    /// Each name with its lines of output, in order.
    printed: Vec<(&'a str, Range<usize>)>,
    /// For each check, the last one up to it that matches the name of its own function.
    named_by: Vec<Option<usize>>,
}

impl<'a> Functions<'a> {
    pub fn of(file: &'a TestFile<'a>, trace: &'a Trace<'a>) -> Self {
        let input = &trace.simulation.input;
        let defined: HashSet<&str> = file.functions.iter().map(|each| bare(each.name)).collect();
        let mut printed: Vec<(&str, Range<usize>)> = Vec::new();
        for line in 0..input.line_count() {
            let text = input.line(line);
            let label = label_of(text);
            let label = label.filter(|label| defined.contains(bare(label)));
            let open = printed.last_mut().filter(|(_, lines)| lines.end > line);
            match (function_started_by(text).or(label).map(bare), open) {
                (Some(name), Some((current, _))) if name == *current => {}
                (Some(name), open) => {
                    open.into_iter().for_each(|(_, lines)| lines.end = line);
                    printed.push((name, line..usize::MAX));
                }
                (None, Some((_, lines))) if ends_function(text) => lines.end = line + 1,
                (None, _) => {}
            }
        }
        let mut functions = Self { file, trace, defined, printed, named_by: Vec::new() };
        let mut last = None;
        for index in 0..trace.checks().len() {
            // A label may match a mention of its function, above the function itself.
            let is_label = trace.checks()[index].kind == Kind::Label;
            let next = trace.line_of(index).filter(|_| is_label).and_then(|line| {
                functions
                    .printed
                    .get(functions.printed.partition_point(|(_, lines)| lines.start <= line))
            });
            let mut near =
                functions.matched_by(index).into_iter().chain(next.map(|(name, _)| *name));
            if near.any(|name| functions.names(index, name)) {
                last = Some(index);
            }
            functions.named_by.push(last);
        }
        functions
    }

    /// The function in which a check matches.
    fn matched_by(&self, index: usize) -> Option<&'a str> {
        let line = self.trace.line_of(index)?;
        let after = self.printed.partition_point(|(_, lines)| lines.end <= line);
        self.printed.get(after).filter(|(_, lines)| lines.contains(&line)).map(|(name, _)| *name)
    }

    fn names(&self, index: usize, function: &str) -> bool {
        let text = self.trace.text_of(index).unwrap_or_default();
        has_word(text, function) || has_word(text, &format!("_{function}"))
    }

    /// A directive is about the function that was last named, or about the one that it stands in
    /// or beside if the test has moved on since.
    pub fn borrows(&self, index: usize) -> Option<Doubt> {
        let found = self.matched_by(index)?;
        let previous = index.checked_sub(1).and_then(|previous| self.matched_by(previous));
        if continues_chain(self.trace.checks()[index].kind) && previous == Some(found) {
            return None;
        }
        let (functions, line_of) = (&self.file.functions, |at: usize| self.trace.checks()[at].line);
        let passed = |at| functions.partition_point(|function| function.span.end <= line_of(at));
        let inside = self.file.function_at(line_of(index));
        let named_by = self.named_by[index];
        let is_still_named = |at: usize| inside.is_none() || passed(at) == passed(index);
        if named_by.is_some_and(|at| self.names(at, found) && is_still_named(at)) {
            return None;
        }
        let beside = match (inside, named_by) {
            (Some(own), _) => own..own + 1,
            (None, Some(at)) if passed(at) == passed(index) => 0..0,
            // Directives that all stand above or below the code may be about any of it.
            (None, None) if [0, functions.len()].contains(&passed(index)) => return None,
            (None, _) => passed(index).saturating_sub(1)..functions.len().min(passed(index) + 1),
        };
        let is_own = functions[beside].iter().any(|function| bare(function.name) == found);
        // The compiler may have renamed the function, or moved its code to a new one.
        let is_known = named_by.is_some() || self.defined.contains(found);
        (!is_own && is_known).then(|| Doubt::OtherFunction(found.to_owned()))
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

/// Whether a line of output starts a function or a basic block.
pub fn starts_block(line: &str) -> bool {
    label_of(line).is_some_and(|label| !label.contains("tmp"))
        || (line.contains(" %bb.") && line.contains(':'))
        || function_started_by(line).is_some()
}

fn ends_function(line: &str) -> bool {
    line == "}" || line == "..." || line.contains("-- End function")
}
