//! How outcomes look: as text, JSON, JUnit XML or GitHub annotations.

pub mod baseline;
pub mod console;
mod github;
mod json;
mod junit;
mod text;

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::platform::from_os;
use crate::base::text::{printable, shell_quote};
use crate::codediff::Tally;
use crate::pipeline::outcome::{Outcome, Status};
pub use text::{announce, summary_line};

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
    pub command: &'static str,
    /// Whether the command only judges tests, so that its findings are its results.
    pub is_audit: bool,
    /// Whether stdout is reserved for a patch.
    pub prints_patch: bool,
    pub verbose: bool,
    /// The flags of this run that a `fix` command needs to act on the same terms, quoted.
    pub repeated_flags: Vec<String>,
    /// Those that only a `fix` which generates checks takes.
    pub generator_flags: Vec<String>,
}

/// An outcome as it is reported.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub path: String,
    pub is_named: bool,
    pub status: Status,
    /// Whether it makes the run's exit status other than 0.
    pub fails: bool,
    pub diagnostics: Vec<Diagnostic>,
    /// How many findings the baseline hid.
    pub baselined: usize,
    pub check_lines: Option<(usize, usize)>,
    pub functions: Tally,
    #[serde(skip)]
    pub patch: Vec<u8>,
}

impl Record {
    pub fn new(outcome: Outcome, is_named: bool) -> Self {
        let Outcome { path, status, diagnostics, patch, check_lines, functions } = outcome;
        let is_mended_in_part =
            status == Status::Updated && diagnostics.iter().any(|d| d.severity == Severity::Error);
        Self {
            path: from_os(path),
            is_named,
            status,
            fails: status >= Status::Stale || is_mended_in_part,
            diagnostics,
            baselined: 0,
            check_lines,
            functions,
            patch: patch.unwrap_or_default(),
        }
    }

    /// The messages worth a reader's time. Notes on a test that nobody named and nothing happened
    /// to would bury the rest.
    fn noteworthy(&self, style: &Style) -> impl Iterator<Item = &Diagnostic> {
        let is_quiet = matches!(self.status, Status::Unchanged | Status::Skipped);
        let with_notes = style.verbose || self.is_named || self.fails || !is_quiet;
        self.diagnostics.iter().filter(move |d| with_notes || d.severity > Severity::Note)
    }

    /// The whole command that fixes a finding, ready for a shell.
    fn fix(&self, diagnostic: &Diagnostic, style: &Style) -> Option<String> {
        let words = diagnostic.fix.as_deref()?;
        let lead = if self.path.starts_with(['-', '@']) { "./" } else { "" };
        let path = format!("{lead}{}", self.path);
        let generates = !words.starts_with("mend");
        let flags =
            style.repeated_flags.iter().chain(style.generator_flags.iter().filter(|_| generates));
        let flags: String = flags.map(|flag| format!("{flag} ")).collect();
        Some(format!("recheck {words} {flags}{}", shell_quote(&path)))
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
    pub functions: Tally,
    any_fails: bool,
    /// Tests that were left out after Ctrl-C or `--fail-fast`.
    pub not_run: usize,
    pub interrupted_by: Option<i32>,
    pub has_relinked_tool: bool,
}

impl Summary {
    pub fn add(&mut self, record: &Record) {
        *self.statuses.entry(record.status).or_default() += 1;
        self.uncovered += usize::from(record.diagnostics.iter().any(|d| d.code == Code::Uncovered));
        self.baselined += record.baselined;
        self.any_fails |= record.fails;
        if let (Some((before, after)), Status::Updated | Status::Stale) =
            (record.check_lines, record.status)
        {
            self.check_lines = (self.check_lines.0 + before, self.check_lines.1 + after);
            self.functions += record.functions;
        }
    }

    fn count(&self, status: Status) -> usize {
        self.statuses.get(&status).copied().unwrap_or(0)
    }

    pub fn exit_status(&self) -> u8 {
        match self.interrupted_by {
            Some(signal) => 128u8.saturating_add(signal as u8),
            None if self.count(Status::Error) > 0 || self.has_relinked_tool => 2,
            None => u8::from(self.any_fails),
        }
    }
}

/// One output format. It gets the records in the order of their paths.
pub trait Reporter {
    fn record(&mut self, record: &Record, out: &mut dyn io::Write) -> io::Result<()>;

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
