//! Why a directive is left for a person to correct.

use crate::filecheck::{Checker, Input};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Reason {
    #[error("no line of output in its place is like it")]
    Unlike,
    #[error("the line that is like it differs where it has a regular expression or a variable")]
    Open,
    #[error("the line that is like it has changed too much to be sure of")]
    Changed,
    #[error("the line that is like it {0}")]
    Vetoed(Veto),
    #[error("what it uses and what the checks define no longer have the same number")]
    Parted,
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

/// Why a pattern is not rewritten for a line, although it could be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Veto {
    #[error("names another function, global or processor than the test's own")]
    OtherSymbol,
    #[error("has other text where a regular expression stood for it")]
    PinsOpenText,
    #[error("holds a path of this machine")]
    Path,
    #[error("could be matched in several ways, because of a wildcard")]
    Guess,
    #[error("has other operands, of which only some would be checked")]
    CutShort,
}

/// A directive that fails and that mend will not edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// The index of the directive's line.
    pub line: usize,
    /// The index of the RUN line's first line.
    pub run_line: usize,
    pub reason: Reason,
    /// The line of output that the reason is about.
    pub nearest: Option<String>,
}

impl Refusal {
    pub fn new(line: usize, checker: &Checker, reason: Reason) -> Self {
        Self { line, run_line: checker.line, reason, nearest: None }
    }

    pub fn with_nearest(self, input: &Input, line: usize) -> Self {
        Self { nearest: Some(input.line(line).trim().to_owned()), ..self }
    }
}
