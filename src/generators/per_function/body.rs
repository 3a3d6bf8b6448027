//! What the RUN lines print for one function, and which of them agree.

use std::borrow::Cow;

use super::asm::{self, Scrub};
use super::listing::{Listing, Printed};
use super::{ir, mir};
use crate::base::diagnostic::Halt;
use crate::base::text::lines;
use crate::generators::ir_values::scrub::has_quoted_semicolon;
use crate::generators::settings::LocalOptions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Asm(Scrub),
    Mir,
    Ir,
    /// What an analysis prints.
    Report,
    /// The same, with its spacing as it is.
    AlignedReport,
}

/// A function as it is checked: filtered, scrubbed and escaped.
#[derive(Clone, Debug)]
pub struct Body {
    pub format: Format,
    pub label: String,
    pub heading: ir::body::Heading,
    pub text: String,
    /// All of the text, where only its end is checked.
    pub whole: Option<String>,
    pub fixed_stack: String,
    /// Whether filters may have dropped lines between those of assembly. MIR marks each gap.
    pub has_gaps: bool,
}

impl Body {
    pub fn new(function: &Printed, text: String) -> Self {
        let (heading, whole, fixed_stack, has_gaps) = Default::default();
        let label = function.label.clone();
        Self { format: function.format, label, heading, text, whole, fixed_stack, has_gaps }
    }

    /// The body of assembly or MIR.
    pub fn of(function: &Printed, output: &str, local: &LocalOptions) -> Result<Self, Halt> {
        match function.format {
            Format::Asm(scrub) => asm::body(function, &output[function.body.clone()], scrub, local),
            _ => mir::body(function, output, local),
        }
    }

    fn agrees_with(&self, other: &Self, local: &LocalOptions) -> bool {
        let is_loosely_equal = || match self.format {
            Format::Asm(_) => asm::equal_after_extra_scrub(self, other, local.release),
            Format::Ir => ir::body::are_alike(self, other, local),
            Format::Mir | Format::Report | Format::AlignedReport => false,
        };
        self.label == other.label
            && self.fixed_stack == other.fixed_stack
            && ((self.text == other.text && self.heading == other.heading) || is_loosely_equal())
    }
}

/// One function in each of a list of RUN lines.
#[derive(Debug, Default)]
pub struct Variants<'l> {
    pub printed: Vec<Option<&'l Printed<'l>>>,
    bodies: Vec<Body>,
    /// For each RUN line, an index into `bodies`.
    body_of_run: Vec<Option<usize>>,
    /// For each body, the first that it agrees with.
    class_of_body: Vec<usize>,
}

impl<'l> Variants<'l> {
    pub fn new(
        runs: &[&'l Listing<'l>],
        part: Option<&str>,
        name: &str,
        local: &LocalOptions,
    ) -> Result<Self, Halt> {
        Self::with(runs, part, name, local, |function, output| Body::of(function, output, local))
    }

    /// `body_of` is given a function and the output that holds it.
    pub fn with(
        runs: &[&'l Listing<'l>],
        part: Option<&str>,
        name: &str,
        local: &LocalOptions,
        body_of: impl Fn(&Printed, &str) -> Result<Body, Halt>,
    ) -> Result<Self, Halt> {
        let mut variants = Self::default();
        // Most RUN lines repeat another's output, which is then scrubbed only once.
        let mut seen = Vec::new();
        for run in runs {
            let printed = run.find(part, name);
            variants.printed.push(printed);
            let Some(function) = printed else {
                variants.body_of_run.push(None);
                continue;
            };
            let texts = [&function.heading, &function.body, &function.fixed_stack]
                .map(|r| &run.output[r.clone()]);
            let raw = (function.format, texts, &function.label);
            let index = seen.iter().position(|other| *other == raw).unwrap_or(seen.len());
            if index == seen.len() {
                let body = body_of(function, run.output)?;
                let is_class = |(at, class): &(usize, &usize)| at == *class;
                let mut classes = variants.class_of_body.iter().enumerate().filter(is_class);
                let class = classes.find(|(at, _)| variants.bodies[*at].agrees_with(&body, local));
                variants.class_of_body.push(class.map_or(index, |(at, _)| at));
                variants.bodies.push(body);
                seen.push(raw);
            }
            variants.body_of_run.push(Some(index));
        }
        Ok(variants)
    }

    pub fn body(&self, run: usize) -> Option<&Body> {
        Some(&self.bodies[self.body_of_run[run]?])
    }

    /// RUN lines of one class can share a block. The number is an index into [`Self::sizes`].
    pub fn class(&self, run: usize) -> Option<usize> {
        Some(self.class_of_body[self.body_of_run[run]?])
    }

    /// Whether all these RUN lines print the function, and can share a block.
    pub fn agree(&self, runs: &[usize]) -> bool {
        let class = runs.first().and_then(|&run| self.class(run));
        class.is_some() && runs.iter().all(|&run| self.class(run) == class)
    }

    /// Whether a string in its IR holds what LLVM's scripts take for the start of a comment.
    pub fn has_quoted_semicolon(&self) -> bool {
        let mut ir = self.bodies.iter().filter(|b| b.format == Format::Ir && b.text.contains('"'));
        ir.any(|body| lines(&body.text).any(has_quoted_semicolon))
    }

    /// For each body, the number of check lines in its block.
    pub fn sizes(&self) -> Vec<usize> {
        self.bodies.iter().map(|body| 1 + lines(&body.text).count()).collect()
    }

    /// The body that checks all these RUN lines, which are of one class.
    pub fn shared(&self, runs: &[usize]) -> Option<Cow<'_, Body>> {
        let mut bodies = runs.iter().filter_map(|&run| self.body(run));
        let last = bodies.next_back()?;
        if bodies.all(|body| std::ptr::eq(body, last) || body.text == last.text) {
            return Some(Cow::Borrowed(last));
        }
        Some(Cow::Owned(Body { text: asm::after_extra_scrub(last).into_owned(), ..last.clone() }))
    }
}
