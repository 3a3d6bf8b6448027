//! What became of one test.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::Display;

use crate::base::diagnostic::Diagnostic;
use crate::codediff::Tally;

/// The names appear in JSON, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// Nothing to do, or nothing found.
    Unchanged,
    /// Rewritten on disk.
    Updated,
    Skipped,
    /// The command would change it, but was told to write nothing.
    Stale,
    /// FileCheck rejects it as it is.
    Failing,
    /// `lint` found something in it.
    Flagged,
    /// The change would do harm, so it is left for the user to decide.
    Refused,
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// As the user named it.
    pub path: PathBuf,
    pub status: Status,
    pub diagnostics: Vec<Diagnostic>,
    /// The change as a patch for `git apply`, if `--diff` asked for it.
    pub patch: Option<Vec<u8>>,
    /// The number of check lines before and after, if the text changed.
    pub check_lines: Option<(usize, usize)>,
    /// What the change does to the code in generated checks.
    pub functions: Tally,
}

impl Outcome {
    pub fn new(path: PathBuf, status: Status, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            path,
            status,
            diagnostics,
            patch: None,
            check_lines: None,
            functions: Tally::default(),
        }
    }
}
