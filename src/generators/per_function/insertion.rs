//! Where each function's checks go, as a script that reads a test line by line would have it.

use std::ops::RangeInclusive;

use crate::generators::settings::Settings;
use crate::syntax::{Prefixes, TestFile};

/// The test in which insertion points are looked for.
pub struct Source<'a> {
    pub file: &'a TestFile<'a>,
    /// The prefixes whose checks are generated.
    pub prefixes: &'a Prefixes<'a>,
    pub settings: &'a Settings,
}

impl Source<'_> {
    pub fn is_check(&self, line: usize) -> bool {
        self.file.lines[line].check(self.prefixes).is_some()
    }
}

#[derive(Debug, Default)]
pub struct InsertionPoints {
    /// In file order.
    pub points: Vec<InsertionPoint>,
    /// Lines outside all points that the script drops.
    pub stray_lines: Vec<usize>,
}

/// The place for one function's checks.
#[derive(Debug)]
pub struct InsertionPoint {
    /// An index into the file's functions.
    pub function: usize,
    /// The line before which the checks go.
    pub at: usize,
    pub visibility: Visibility,
    /// The lines that the checks replace.
    pub replaces: Vec<usize>,
    /// The indentation that checks may have without breaking a YAML block.
    pub indent: RangeInclusive<usize>,
    /// Whether they stand inside the function's only basic block.
    pub is_in_block: bool,
}

/// How LLVM's script, reading line by line, meets a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Found,
    /// It takes the function for part of another, and deletes its checks.
    InsideAnother,
    /// It passes over the function.
    Missed,
}

impl Visibility {
    pub fn new(is_recognised: bool, is_inside_another: bool) -> Self {
        match (is_recognised, is_inside_another) {
            (true, _) => Self::Found,
            (false, true) => Self::InsideAnother,
            (false, false) => Self::Missed,
        }
    }
}

/// Whether a line opens a definition by a name that the scripts can read: one of these characters,
/// with `(` after it, and in quotes only if `may_be_quoted`.
pub fn opens_definition(line: &str, in_name: fn(char) -> bool, may_be_quoted: bool) -> bool {
    let after_name = || {
        let header = line.trim_ascii_start().strip_prefix("define")?.strip_prefix([' ', '\t'])?;
        let (_, global) = header.split_once('@')?;
        let unquoted =
            |text| str::strip_prefix(text, '"').filter(|_| may_be_quoted).unwrap_or(text);
        let (name, rest) = crate::base::text::take_while(unquoted(global), in_name);
        (!name.is_empty()).then(|| unquoted(rest).trim_ascii_start())
    };
    after_name().is_some_and(|rest| rest.starts_with('('))
}
