//! Messages about one test, as plain data. `output` decides how they look.

use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// What a message is about. The names appear in JSON and in baselines, so they never change.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    // Faults of the input or the tools.
    Io,
    Limit,
    BadOption,
    BadRunLine,
    NoRunLine,
    ToolMissing,
    CommandFailed,
    LitConfig,
    ToolChanged,
    Internal,
    // Left for the user to decide.
    LostChecks,
    LostLine,
    Failing,
    Stale,
    ConflictMarker,
    EditedMeanwhile,
    CannotMend,
    UnsafeRepair,
    UnclearGenerator,
    OtherRelease,
    Unstaged,
    UnknownFunction,
    // Warnings and findings.
    Uncovered,
    DeadPrefix,
    MisspeltPrefix,
    UnusedPrefix,
    SavedFunction,
    PartialBody,
    DroppedAssertion,
    Unverified,
    OldCompiler,
    UnknownSubtarget,
    IgnoredOption,
    ScriptUnasked,
    // Notes.
    Skipped,
    SkippedRunLine,
    Prefixes,
    Mended,
    Converted,
    Departure,
    ScriptDiffers,
    ScriptOverruled,
}

/// Why lit fails a test. Of several, the first must be dealt with first. The names appear in JSON,
/// so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Crash,
    Timeout,
    RejectedOption,
    RejectedInput,
    /// A fault of the test's lit syntax, of a file or of the tools.
    Setup,
    Conflict,
    /// A `-NOT` fires.
    Forbidden,
    UnexpectedPass,
    UnsafeRepair,
    /// Regenerating would leave something unchecked.
    Loss,
    Decision,
    /// The compiler before the change fails it too.
    FailedBefore,
    Unjudged,
}

/// What to run next on a test. `output::commands` spells it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum WayOut {
    Fix,
    Update,
    /// The command that is running, but writing. So are the next four, each with one more flag.
    Same,
    AllowLoss,
    NoVerify,
    Accept(Vec<String>),
    Interactive,
    Show,
    FixPrefixes,
    Complete,
    CompleteAndFixPrefixes,
    FilterAddresses,
    SmartGlobals,
    Generator(String),
    DropUnused,
    LintFix,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    /// Counted from 1.
    pub line: Option<usize>,
    pub message: String,
    /// Text quoted from a test or a tool.
    pub detail: Vec<String>,
    /// The way out, in words.
    pub help: Option<String>,
    /// The way out as a command.
    pub fix: Option<WayOut>,
    /// The function or prefix concerned. Unlike the line, it identifies a finding across edits.
    pub subject: Option<Box<str>>,
    /// Set where the code does not tell.
    pub kind: Option<FailureKind>,
    /// A tool's complaint without what is particular to this test, so that tests can share it.
    pub gist: Option<Box<str>>,
}

impl Diagnostic {
    fn new(severity: Severity, code: Code, message: String) -> Self {
        let (line, detail, help, fix, subject, kind, gist) = Default::default();
        Self { severity, code, line, message, detail, help, fix, subject, kind, gist }
    }

    pub fn error(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message.into())
    }

    pub fn warning(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message.into())
    }

    pub fn note(code: Code, message: impl Into<String>) -> Self {
        Self::new(Severity::Note, code, message.into())
    }

    /// Points at the line with this zero-based index.
    pub fn at(mut self, index: usize) -> Self {
        self.line = Some(index + 1);
        self
    }

    pub fn detail(mut self, text: impl AsRef<str>) -> Self {
        self.detail.extend(text.as_ref().lines().map(str::to_owned));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    pub fn fix(mut self, way_out: WayOut) -> Self {
        self.fix = Some(way_out);
        self
    }

    pub fn about(mut self, subject: &str) -> Self {
        self.subject = Some(subject.into());
        self
    }

    pub fn kind(mut self, kind: FailureKind) -> Self {
        self.kind = Some(kind);
        self
    }

    /// What this message says of why its test is not known to pass, if anything.
    pub fn failure_kind(&self) -> Option<FailureKind> {
        if self.severity != Severity::Error {
            return self.kind.filter(|kind| *kind == FailureKind::Unjudged);
        }
        self.kind.or(match self.code {
            Code::Stale => None,
            Code::ConflictMarker => Some(FailureKind::Conflict),
            Code::UnsafeRepair => Some(FailureKind::UnsafeRepair),
            Code::LostChecks | Code::DroppedAssertion => Some(FailureKind::Loss),
            Code::EditedMeanwhile | Code::OtherRelease | Code::Unstaged => Some(FailureKind::Setup),
            code if code <= Code::Internal => Some(FailureKind::Setup),
            _ => Some(FailureKind::Decision),
        })
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn skip(self) -> Halt {
        Halt::Skipped(self.into())
    }

    pub fn refuse(self) -> Halt {
        Halt::Refused(self.into())
    }

    pub fn fail(self) -> Halt {
        Halt::Failed(self.into())
    }
}

/// Why work ended early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The command is not for this test.
    Skipped(Box<Diagnostic>),
    /// Going on would do harm, so the user must decide.
    Refused(Box<Diagnostic>),
    /// The input or a tool is at fault.
    Failed(Box<Diagnostic>),
}

impl Halt {
    pub fn skipped(why: impl Into<String>) -> Self {
        Diagnostic::note(Code::Skipped, why).skip()
    }

    /// The same ending with another message.
    pub fn map(self, change: impl FnOnce(Diagnostic) -> Diagnostic) -> Self {
        match self {
            Self::Skipped(why) => change(*why).skip(),
            Self::Refused(why) => change(*why).refuse(),
            Self::Failed(why) => change(*why).fail(),
        }
    }

    /// Points at the line with this zero-based index.
    pub fn at(self, index: usize) -> Self {
        self.map(|why| why.at(index))
    }

    pub fn into_diagnostic(self) -> Diagnostic {
        let (Self::Skipped(why) | Self::Refused(why) | Self::Failed(why)) = self;
        *why
    }
}

impl std::ops::Deref for Halt {
    type Target = Diagnostic;

    fn deref(&self) -> &Diagnostic {
        let (Self::Skipped(why) | Self::Refused(why) | Self::Failed(why)) = self;
        why
    }
}
