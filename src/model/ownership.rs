//! Which parts of a test are generated. Each generator fills in its own.

use super::{Block, Covered, Unit};

#[derive(Debug, Default)]
pub struct Ownership<'a> {
    /// For each line up to the last generated one, the name of its generator.
    lines: Vec<Option<&'static str>>,
    /// The checkers whose checks are generated, and that should therefore cover [`Self::units`].
    pub checkers: Vec<usize>,
    pub units: Vec<Expected<'a>>,
    /// What the test's prefixes check.
    pub covered: Vec<Covered<'a>>,
}

/// A unit that every generated RUN line should check.
#[derive(Clone, Copy, Debug)]
pub struct Expected<'a> {
    pub unit: Unit<'a>,
    pub line: usize,
    /// Whether the compiler may drop it, so that no RUN line has anything to check.
    pub may_vanish: bool,
}

impl Ownership<'_> {
    /// The name of the generator that wrote this line.
    pub fn generator_of(&self, line: usize) -> Option<&'static str> {
        *self.lines.get(line)?
    }

    pub fn is_generated(&self, line: usize) -> bool {
        self.generator_of(line).is_some()
    }

    pub fn add_lines(&mut self, generator: &'static str, lines: impl IntoIterator<Item = usize>) {
        for line in lines {
            self.lines.resize(self.lines.len().max(line + 1), None);
            self.lines[line] = Some(generator);
        }
    }

    /// Adds a block as far as its directives follow its first without a break. A person has put
    /// any others there.
    pub fn add_block(&mut self, generator: &'static str, block: &Block) {
        self.add_lines(generator, block.unbroken().iter().map(|(line, _)| *line));
    }
}
