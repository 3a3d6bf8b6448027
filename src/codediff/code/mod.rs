//! Reads the machine code in check lines: assembly of any target, and MIR.

mod calls;
mod flow;
mod line;
mod metrics;
mod operands;
mod registers;
mod target;
mod token;

pub use flow::{Digest, Source, hash, hash_without_names, sources};
pub use line::{Line, Role};
pub use metrics::Metrics;
pub use target::Target;
pub use token::{Token, local_label, tokens};

/// The patterns that one RUN line checks for one function, trimmed and without the label.
#[derive(Clone, Debug)]
pub struct Body<'a> {
    pub patterns: Vec<&'a str>,
    pub syntax: Syntax,
}

/// How to read the lines of a body.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    pub target: &'static Target,
    pub is_mir: bool,
}

impl<'a> Body<'a> {
    pub fn lines(&self) -> impl Iterator<Item = Line<'a>> {
        self.patterns.iter().map(|pattern| Line::read(pattern, self.syntax))
    }

    pub fn instructions(&self) -> impl Iterator<Item = Line<'a>> {
        self.lines().filter(|line| line.role == Role::Instruction)
    }

    /// One pattern a line. It is MIR if it starts with a block.
    #[cfg(test)]
    pub fn of(architecture: &str, text: &'a str) -> Self {
        let syntax = Syntax { target: Target::of(architecture), is_mir: text.starts_with("bb.0") };
        Self { patterns: text.lines().map(str::trim).collect(), syntax }
    }
}
