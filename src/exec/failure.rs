//! Why a RUN line gave no output.

use std::time::Duration;

use super::process::Exit;
use crate::base::arch::Architecture;
use crate::base::diagnostic::{Code, Diagnostic, FailureKind};
use crate::base::limits;
use crate::base::text::excerpt;
use crate::lit::Script;
use crate::lit::options;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Cause {
    #[error("cannot be read: {0}")]
    Syntax(String),
    #[error("uses `{0}`, which is not defined")]
    UnknownSubstitution(String),
    #[error("is not judged, since lit runs this folder's tests by its class {0}")]
    OtherFormat(String),
    #[error("fails under lit, whose shell takes this test's path apart")]
    PathNeedsQuotes,
    /// It ended in a way that releases of lit judge differently.
    #[error("can be judged only by lit")]
    Unsure,
    #[error("was not found")]
    ToolMissing { searched: Vec<String> },
    #[error("{}", describe(*exit))]
    Failed { exit: Exit, stderr: String },
    #[error("succeeded, but `not` expects it to fail")]
    DidNotFail,
    #[error("did not finish in {} s", .0.as_secs_f64())]
    Timeout(Duration),
    #[error("printed more than {} MiB", limits::OUTPUT_BYTES >> 20)]
    Flood,
    #[error("left a process behind that holds its output open")]
    Straggler,
    #[error("was interrupted")]
    Interrupted,
    #[error("could not run: {0}")]
    Io(String),
}

fn describe(exit: Exit) -> String {
    match exit {
        Exit::Code(code) => format!("failed with exit status {code}"),
        Exit::Crash(signal) => format!("crashed with signal {signal}"),
    }
}

impl From<std::io::Error> for Cause {
    fn from(error: std::io::Error) -> Self {
        Self::Io(error.to_string())
    }
}

impl Cause {
    /// Whether the command could not even be tried here.
    pub fn is_unavailable(&self) -> bool {
        matches!(self, Self::Syntax(_) | Self::UnknownSubstitution(_) | Self::ToolMissing { .. })
    }
}

/// The line in which a tool says what is wrong, from where its place in a file ends.
fn complaint(stderr: &str) -> Option<&str> {
    const LEADS: &[&str] = &[
        "LLVM ERROR: ",
        "Assertion ",
        "UNREACHABLE ",
        "*** Bad machine code",
        "Unknown command line argument",
        "for the --",
        "unknown pass",
        "error: ",
    ];
    let start = |line: &str| LEADS.iter().find_map(|lead| line.find(lead));
    stderr.lines().find_map(|line| line[start(line)?..].split("  Try: ").next().map(str::trim_end))
}

/// Whether what a tool finds wrong is one of its options.
pub fn rejects_option(stderr: &str) -> bool {
    const WORDS: &[&str] =
        &["command line argument", "for the --", "unknown pass", "unknown argument"];
    complaint(stderr).is_some_and(|said| WORDS.iter().any(|words| said.contains(words)))
}

#[derive(Clone, Debug)]
pub struct Failure {
    /// The RUN line's index in the script.
    pub run: usize,
    /// The program at fault. Empty if it is the line as a whole.
    pub program: String,
    pub cause: Cause,
    /// A word of the command that may be a substitution which nothing defines.
    pub suspect: Option<String>,
}

impl Failure {
    pub fn new(run: usize, program: &str, cause: Cause) -> Self {
        Self { run, program: program.to_owned(), cause, suspect: None }
    }

    /// Whether it is FileCheck's verdict on its input.
    pub fn is_rejection(&self) -> bool {
        self.program == "FileCheck" && self.is_answer()
    }

    /// Whether the command ran to its end, and only its exit status is not the one expected.
    pub fn is_answer(&self) -> bool {
        matches!(self.cause, Cause::DidNotFail | Cause::Failed { exit: Exit::Code(_), .. })
    }

    pub fn stderr(&self) -> &str {
        match &self.cause {
            Cause::Failed { stderr, .. } => stderr,
            _ => "",
        }
    }

    /// Whether the tool was built without the target that the command asks for.
    pub fn lacks_target(&self) -> bool {
        const LEADS: &[&str] =
            &["unable to get target for ", "invalid target ", "compatible with triple "];
        let asked = LEADS.iter().find_map(|lead| self.stderr().split_once(lead));
        // A misspelt triple is the test's fault.
        asked.and_then(|(_, rest)| Architecture::of(rest.trim_start_matches(['\'', '"']))).is_some()
    }

    /// The name of an option that the tool does not know, and the one that it suggests.
    pub fn rejected_option(&self) -> Option<(&str, Option<&str>)> {
        let after = |leads: &[&str]| {
            let (_, rest) = leads.iter().find_map(|lead| self.stderr().split_once(lead))?;
            Some(options::split(rest.split('\'').next()?)?.0)
        };
        let leads =
            ["Unknown command line argument '", "unknown argument '", "unknown argument: '"];
        Some((
            after(&leads).filter(|_| !self.is_rejection())?,
            after(&["Did you mean '", "did you mean '"]),
        ))
    }

    fn kind(&self) -> Option<FailureKind> {
        Some(match (&self.cause, complaint(self.stderr())) {
            (Cause::Timeout(_) | Cause::Flood, _) => FailureKind::Timeout,
            (Cause::Failed { exit: Exit::Crash(_), .. }, _) => FailureKind::Crash,
            _ if !self.is_answer() => return None,
            (_, said) if self.is_rejection() => match said {
                Some(said) if said.contains("excluded string found") => FailureKind::Forbidden,
                _ => FailureKind::Decision,
            },
            // clang reports the crash of its own child with an exit status.
            _ if self.stderr().contains("Stack dump:") => FailureKind::Crash,
            _ if rejects_option(self.stderr()) => FailureKind::RejectedOption,
            (_, Some(said)) if !said.contains("diagnostics") => FailureKind::RejectedInput,
            // `diff`, `not` and `clang -verify` are checks too.
            _ => FailureKind::Decision,
        })
    }

    pub fn diagnostic(&self, script: &Script) -> Diagnostic {
        let (code, help) = match &self.cause {
            Cause::Syntax(_) => {
                (Code::BadRunLine, "lit rejects this line too; correct it".to_owned())
            }
            Cause::UnknownSubstitution(name) => {
                (Code::BadRunLine, format!("supply it with -D '{name}=VALUE'"))
            }
            Cause::ToolMissing { searched } => {
                let places = searched.join(", ");
                (
                    Code::ToolMissing,
                    format!("looked in {places}; name the folder of LLVM's tools with --llvm-bin"),
                )
            }
            Cause::OtherFormat(_) => (Code::Unverified, "run it with lit".to_owned()),
            Cause::PathNeedsQuotes => {
                (Code::BadRunLine, "put `%s`, `%S` and `%t` in quotes, or move the test".to_owned())
            }
            Cause::Failed { .. } if self.suspect.is_some() => {
                let name = self.suspect.as_deref().unwrap_or_default();
                (
                    Code::CommandFailed,
                    format!("if `{name}` is a substitution, supply it with -D '{name}=VALUE'"),
                )
            }
            Cause::Timeout(_) => {
                (Code::CommandFailed, "if it is only slow, raise --timeout".to_owned())
            }
            Cause::Flood => {
                (Code::Limit, "split the test, or fix the command if it loops".to_owned())
            }
            _ => (
                Code::CommandFailed,
                "the test is unchanged; fix the command or its input and run again".to_owned(),
            ),
        };
        let message = match (self.program.as_str(), &self.cause) {
            ("", cause) | (_, cause @ Cause::UnknownSubstitution(_)) => {
                format!("this RUN line {cause}")
            }
            (program, cause) => format!("{program} {cause}"),
        };
        let mut diagnostic = Diagnostic::error(code, message).help(help);
        diagnostic.kind = self.kind();
        if diagnostic.kind.is_some_and(|kind| kind < FailureKind::Setup) {
            diagnostic.gist =
                complaint(self.stderr()).map(|said| format!("{}: {said}", self.program).into());
        }
        if let Some(run) = script.runs.get(self.run) {
            diagnostic = diagnostic.at(run.line()).detail(excerpt(&run.to_string(), 1));
            if run.written.contains('\r') {
                diagnostic =
                    diagnostic.help("lit ends no line at a lone CR; save the test with LF");
            }
        }
        diagnostic.detail(excerpt(self.stderr(), 24))
    }
}
