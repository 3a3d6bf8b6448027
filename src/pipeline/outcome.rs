//! What became of one test. Its status, its cause and its part in the exit status follow from that
//! here, alike for every command.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::diagnostic::{Diagnostic, FailureKind, Halt};
use crate::codediff::Tally;
use crate::mend::Proposal;

/// What lit says of the test as it stands once the command is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Standing {
    Unasked,
    Passes,
    Fails,
    /// lit skips it, or expects it to fail.
    NotRun,
    /// That cannot be told here, which is no pass.
    Unjudged,
}

/// What the command did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Action {
    None,
    /// `lint` found something.
    Flagged,
    Written(Box<Change>),
    /// It would have written, but was told not to.
    Previewed(Box<Change>),
    Skipped,
    Refused,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// What lit says of the new text.
    pub standing: Standing,
    /// The number of check lines before and after.
    pub check_lines: (usize, usize),
    /// What it does to the code in generated checks.
    pub functions: Tally,
    /// For `git apply`. Empty unless `--diff` asked for it.
    pub patch: Vec<u8>,
}

/// The names appear in JSON, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    Unchanged,
    Updated,
    Skipped,
    Stale,
    Failing,
    Flagged,
    Refused,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// As the user named it.
    pub path: PathBuf,
    pub standing: Standing,
    pub action: Action,
    /// Their lines are those of the file as it stands.
    pub diagnostics: Vec<Diagnostic>,
    pub proposals: Vec<Proposal>,
}

impl Action {
    pub fn of(halt: &Halt) -> Self {
        match halt {
            Halt::Skipped(_) => Self::Skipped,
            Halt::Refused(_) => Self::Refused,
            Halt::Failed(_) => Self::Failed,
        }
    }

    pub fn change(&self) -> Option<&Change> {
        match self {
            Self::Written(change) | Self::Previewed(change) => Some(change),
            _ => None,
        }
    }
}

impl Outcome {
    /// For a test that is not run.
    pub fn new(path: &Path, action: Action, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            path: path.to_owned(),
            standing: Standing::Unasked,
            action,
            diagnostics,
            proposals: Vec::new(),
        }
    }

    pub fn halted(path: &Path, halt: Halt) -> Self {
        Self::new(path, Action::of(&halt), vec![halt.into_diagnostic()])
    }

    pub fn status(&self) -> Status {
        match (&self.action, self.standing) {
            (Action::Failed, _) => Status::Error,
            (Action::Written(_), _) => Status::Updated,
            (Action::Flagged, _) => Status::Flagged,
            (Action::Refused, _) => Status::Refused,
            (_, Standing::Fails) => Status::Failing,
            (Action::Previewed(_), _) => Status::Stale,
            (Action::Skipped, _) | (_, Standing::NotRun | Standing::Unjudged) => Status::Skipped,
            (Action::None, Standing::Passes | Standing::Unasked) => Status::Unchanged,
        }
    }

    /// Whether it makes the exit status other than 0.
    pub fn fails(&self) -> bool {
        matches!(self.standing, Standing::Fails | Standing::Unjudged)
            || !matches!(self.action, Action::None | Action::Written(_) | Action::Skipped)
    }

    /// Why it fails, unless it needs only to be written.
    pub fn cause(&self) -> Option<FailureKind> {
        match &self.action {
            Action::Previewed(change) if change.standing != Standing::Fails => None,
            _ if !self.fails() => None,
            _ => self.diagnostics.iter().filter_map(Diagnostic::failure_kind).min(),
        }
    }
}
