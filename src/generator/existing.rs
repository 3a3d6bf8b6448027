//! The checks that a test has before it is regenerated.

use crate::filecheck::Checker;
use crate::lit::Test;
use crate::prefix::coverage::{Block, blocks};
use crate::testfile::{Kind, Prefixes};

pub struct Existing<'a> {
    /// For each of the file's functions, the blocks inside it or under its label.
    by_function: Vec<Vec<Block<'a>>>,
    /// The blocks that belong to no function of the test.
    pub loose: Vec<Block<'a>>,
}

impl<'a> Existing<'a> {
    pub fn new(test: &Test<'a>) -> Self {
        let mut existing =
            Self { by_function: vec![Vec::new(); test.file.functions.len()], loose: Vec::new() };
        for block in blocks(&test.file, &test.prefixes()) {
            match block.function {
                Some(function) => existing.by_function[function].push(block),
                None => existing.loose.push(block),
            }
        }
        existing
    }

    pub fn of(&self, function: usize) -> &[Block<'a>] {
        &self.by_function[function]
    }

    pub fn all(&self) -> impl Iterator<Item = &Block<'a>> {
        self.by_function.iter().flatten().chain(&self.loose)
    }

    pub fn covers(&self, function: usize, checker: &Checker) -> bool {
        self.of(function).iter().any(|block| checker.has_prefix(block.prefix))
    }

    /// The blocks of these prefixes inside one function, or inside any.
    pub fn inside<'s>(
        &'s self,
        function: Option<usize>,
        prefixes: &'s Prefixes,
    ) -> impl Iterator<Item = &'s Block<'a>> {
        let functions = function.map_or(&self.by_function[..], |f| &self.by_function[f..=f]);
        functions.iter().flatten().filter(|block| block.inside && prefixes.contains(block.prefix))
    }
}

/// Whether there are blocks, and a generator wrote them all.
pub fn are_generated<'a>(blocks: impl Iterator<Item = &'a Block<'a>>) -> bool {
    let mut blocks = blocks.peekable();
    blocks.peek().is_some() && blocks.all(is_generated)
}

/// A generator writes a label, one plain check and a chain of `-NEXT`, or with filters only plain
/// checks. Assembly also has a padding that people do not type.
pub fn is_generated(block: &Block) -> bool {
    let Some(label) = block.label() else { return false };
    let checks = || block.directives[1..].iter().map(|(_, directive)| directive);
    let is_chain = checks().enumerate().all(|(index, check)| match check.kind {
        Kind::Plain => index == 0,
        kind => index > 0 && matches!(kind, Kind::Next | Kind::Empty),
    });
    if label.trim_start_matches("{{^}}").starts_with("name: ") {
        let is_plain_or_next = checks().all(|check| matches!(check.kind, Kind::Plain | Kind::Next));
        let has_chain = checks().any(|check| check.kind == Kind::Next);
        let names_registers = checks().any(|check| check.pattern.contains(":%[0-9]+]]"));
        return is_plain_or_next && if is_chain { has_chain } else { names_registers };
    }
    let is_padded = |width: usize, pattern: &str| crate::text::indent(pattern) >= width;
    match checks().next() {
        Some(first) if is_chain && is_padded(7, first.pattern) => true,
        Some(_) => checks().all(|check| check.kind == Kind::Plain && is_padded(2, check.pattern)),
        None => false,
    }
}
