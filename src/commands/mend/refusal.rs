//! Why a directive is left for a person to correct.

use crate::filecheck::{Checker, Input};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("no line of output in its place is like it")]
    Unlike,
    #[error("its text is in the output, but not where the directives around it expect it")]
    Moved,
    #[error("the output holds text that it forbids")]
    Forbidden,
    #[error("the RUN lines that share it now need different text")]
    Disagreement,
    #[error("it is part of a generated block")]
    Generated,
    #[error("{0}")]
    Invalid(String),
}

/// A directive that fails and that mend will not edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The index of the directive's line.
    pub line: usize,
    /// The index of the RUN line's first line.
    pub run_line: usize,
    pub reason: Reason,
    /// The line of output that comes closest, and its index.
    pub nearest: Option<(usize, String)>,
}

impl Refusal {
    pub fn new(line: usize, checker: &Checker, reason: Reason) -> Self {
        Self { line, run_line: checker.line, reason, nearest: None }
    }

    pub fn with_nearest(self, input: &Input, line: usize) -> Self {
        Self { nearest: Some((line, input.line(line).trim().to_owned())), ..self }
    }
}
