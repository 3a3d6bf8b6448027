//! The functions in the output of one RUN line.

use std::collections::HashMap;
use std::ops::Range;

use super::body::Format;

#[derive(Clone, Debug)]
pub struct Printed<'a> {
    pub name: &'a str,
    /// The text that its `-LABEL` looks for.
    pub label: String,
    /// The offset of the line that holds that text.
    pub line: usize,
    /// In IR, from the function's attributes to the start of its body.
    pub heading: Range<usize>,
    pub body: Range<usize>,
    pub fixed_stack: Range<usize>,
    pub format: Format,
    /// Whether LLVM's script would miss it.
    pub is_hidden: bool,
    /// Whether filters pass it by, as they do MIR in a test whose filters are written for assembly.
    pub is_unfiltered: bool,
    pub extent: Extent,
}

/// How much of a function is checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    Whole,
    /// All of it, although LLVM's script would check less.
    WholeUnlikeScript,
    UpToSection,
    LastLine,
}

impl<'a> Printed<'a> {
    pub fn new(
        name: &'a str,
        label: String,
        line: usize,
        body: Range<usize>,
        format: Format,
    ) -> Self {
        let (fixed_stack, is_hidden, is_unfiltered, extent) = Default::default();
        Self {
            name,
            label,
            line,
            heading: line..line,
            body,
            fixed_stack,
            format,
            is_hidden,
            is_unfiltered,
            extent,
        }
    }
}

#[derive(Debug)]
pub struct Listing<'a> {
    /// The index of the RUN line's checker.
    pub checker: usize,
    /// The `split-file` part that it compiles, if that is known.
    pub part: Option<&'a str>,
    pub output: &'a str,
    pub is_mir: bool,
    /// In the order printed.
    pub functions: Vec<Printed<'a>>,
    by_name: HashMap<&'a str, usize>,
}

impl<'a> Listing<'a> {
    pub fn new(
        checker: usize,
        part: Option<&'a str>,
        output: &'a str,
        functions: Vec<Printed<'a>>,
    ) -> Self {
        let by_name =
            functions.iter().enumerate().rev().map(|(index, f)| (f.name, index)).collect();
        let is_mir = functions.first().is_some_and(|function| function.format == Format::Mir);
        Self { checker, part, output, is_mir, functions, by_name }
    }

    /// The function with this name, if this RUN line compiles its part of the test.
    pub fn find(&self, part: Option<&str>, name: &str) -> Option<&Printed<'a>> {
        let index = self.by_name.get(name).filter(|_| self.part.is_none() || self.part == part)?;
        Some(&self.functions[*index])
    }
}
