//! How outcomes look: as text, JSON, JUnit XML or GitHub annotations.

pub mod baseline;
mod closing;
mod commands;
pub mod console;
mod github;
mod json;
mod junit;
pub mod proposals;
mod text;

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Severity};
use crate::base::platform::from_os;
use crate::base::text::printable;
use crate::codediff::Tally;
use crate::mend::Proposal;
use crate::pipeline::outcome::{Outcome, Status};
use closing::Leftovers;
pub use closing::{closing_lines, one_line};
pub use commands::Invocation;
use proposals::Proposals;
pub use text::announce;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Github,
    // Only `report` has it.
    Markdown,
}

/// What every format needs to know of the run.
#[derive(Clone, Debug, Default)]
pub struct Style {
    pub invocation: Invocation,
    /// Whether the command only judges tests, so that its findings are its results.
    pub is_audit: bool,
    /// Whether its aim is that lit passes every test, so that it ends with those that are still red.
    pub wants_green: bool,
    /// Whether stdout is reserved for a patch.
    pub prints_patch: bool,
    pub verbose: bool,
    /// Whether its tests were chosen by `--last-failed`.
    pub is_of_last_failed: bool,
    /// How to include the hand-written tests that the command passes over, if it does.
    pub takes_others: Option<&'static str>,
    /// The ids after `--accept`.
    pub accepted: Vec<String>,
    /// Whether it has so many tests that only what it ends with is of use.
    pub is_brief: bool,
}

/// An outcome as it is reported.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub path: String,
    /// Whether the user named it or lit failed it, so that even its notes matter.
    pub is_singled_out: bool,
    pub status: Status,
    /// Whether it makes the run's exit status other than 0.
    pub fails: bool,
    pub cause: Option<FailureKind>,
    pub diagnostics: Vec<Diagnostic>,
    pub proposals: Vec<Proposal>,
    /// How many findings the baseline hid.
    pub baselined: usize,
    pub check_lines: Option<(usize, usize)>,
    pub functions: Tally,
    #[serde(skip)]
    pub patch: Vec<u8>,
}

impl Record {
    pub fn new(outcome: Outcome, is_singled_out: bool) -> Self {
        let (status, fails, cause) = (outcome.status(), outcome.fails(), outcome.cause());
        let change = outcome.action.change();
        Self {
            path: from_os(&outcome.path),
            is_singled_out,
            status,
            fails,
            cause,
            baselined: 0,
            check_lines: change.map(|change| change.check_lines),
            functions: change.map(|change| change.functions).unwrap_or_default(),
            patch: change.map(|change| change.patch.clone()).unwrap_or_default(),
            diagnostics: outcome.diagnostics,
            proposals: outcome.proposals,
        }
    }

    /// The messages worth a reader's time. Notes on a test that nobody named and nothing happened
    /// to would bury the rest.
    fn noteworthy(&self, style: &Style) -> impl Iterator<Item = &Diagnostic> {
        let is_quiet = matches!(self.status, Status::Unchanged | Status::Skipped);
        let with_notes = style.verbose || self.is_singled_out || self.fails || !is_quiet;
        self.diagnostics.iter().filter(move |d| with_notes || d.severity > Severity::Note)
    }

    /// The message that best says why it fails, unless it needs only to be written.
    fn cause(&self) -> Option<(FailureKind, &Diagnostic)> {
        let kind = self.cause.filter(|_| self.fails)?;
        Some((kind, self.diagnostics.iter().find(|found| found.failure_kind() == Some(kind))?))
    }

    /// The whole command that fixes a finding, ready for a shell.
    fn fix(&self, diagnostic: &Diagnostic, style: &Style) -> Option<String> {
        style.invocation.way_out(diagnostic.fix.as_ref()?, &[commands::path_word(&self.path)])
    }

    /// All that a message says below its headline, as plain text.
    fn explanation(&self, diagnostic: &Diagnostic, style: &Style) -> String {
        let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
        let fix = self.fix(diagnostic, style).map(|fix| format!("fix: {fix}"));
        let lines = diagnostic.detail.iter().cloned().chain(help).chain(fix);
        lines.map(|line| format!("\n{}", printable(&line))).collect()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    statuses: BTreeMap<Status, usize>,
    /// Tests with a function that a RUN line does not check.
    uncovered: usize,
    baselined: usize,
    check_lines: (usize, usize),
    functions: Tally,
    /// The tests that do not count against the run, by status, and the number of those that do.
    green: BTreeMap<Status, usize>,
    failing: usize,
    leftovers: Leftovers,
    proposals: Proposals,
    /// Hand-written tests that a search passed over.
    pub hand_written: usize,
    /// Tests that were left out after Ctrl-C or `--fail-fast`.
    pub not_run: usize,
    pub interrupted_by: Option<i32>,
    pub has_relinked_tool: bool,
    /// The absolute folder in which `--last-failed` finds the red tests again, if it will.
    pub red_folder: Option<String>,
    /// The tests that lack the function which `--function` names.
    without_function: usize,
    /// The tests in which the checkout's script had its way, and those in which it did not.
    by_script: [usize; 2],
}

impl Summary {
    pub fn add(&mut self, record: &Record) {
        *self.statuses.entry(record.status).or_default() += 1;
        self.uncovered += usize::from(record.diagnostics.iter().any(|d| d.code == Code::Uncovered));
        self.without_function +=
            usize::from(record.diagnostics.iter().any(|d| d.code == Code::UnknownFunction));
        for (tests, code) in
            self.by_script.iter_mut().zip([Code::ScriptDiffers, Code::ScriptOverruled])
        {
            *tests += usize::from(record.diagnostics.iter().any(|d| d.code == code));
        }
        self.baselined += record.baselined;
        self.failing += usize::from(record.fails);
        *self.green.entry(record.status).or_default() += usize::from(!record.fails);
        self.leftovers.add(record);
        self.proposals.add(record);
        if let Some((before, after)) = record.check_lines {
            self.check_lines = (self.check_lines.0 + before, self.check_lines.1 + after);
            self.functions += record.functions;
        }
    }

    fn count(&self, status: Status) -> usize {
        self.statuses.get(&status).copied().unwrap_or(0)
    }

    /// Whether `--function` names nothing in any test.
    fn lacks_function(&self) -> bool {
        self.without_function > 0 && self.statuses.keys().eq(&[Status::Skipped])
    }

    pub fn exit_status(&self) -> u8 {
        match self.interrupted_by {
            Some(signal) => 128u8.saturating_add(signal as u8),
            None if self.count(Status::Error) > 0 || self.has_relinked_tool => 2,
            None => u8::from(self.failing > 0 || self.lacks_function()),
        }
    }
}

/// One output format. Except on a terminal, it gets the records in the order of their paths.
pub trait Reporter: Send {
    fn record(&mut self, record: &Record, out: &mut dyn io::Write) -> io::Result<()>;

    /// Whether it may write anything for this record.
    fn shows(&self, _record: &Record) -> bool {
        true
    }

    fn finish(&mut self, _summary: &Summary, _out: &mut dyn io::Write) -> io::Result<()> {
        Ok(())
    }
}

impl Format {
    pub fn reporter(self, style: &Style) -> Box<dyn Reporter + '_> {
        match self {
            Self::Text | Self::Markdown => Box::new(text::Text::new(style)),
            Self::Json => Box::new(json::Json::new(style)),
            Self::Junit => Box::new(junit::Junit::new(style)),
            Self::Github => Box::new(github::Github(style)),
        }
    }
}
