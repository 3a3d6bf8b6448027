//! What lit would say of a text.

use super::job::Job;
use super::merge;
use super::outcome::Standing;
use crate::base::arch::Architecture;
use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Halt, Severity, WayOut};
use crate::base::text::excerpt;
use crate::exec::{Cause, Failure};
use crate::lit::{RunLine, Script};
use crate::model::Test;
use crate::syntax::TestFile;

#[derive(Debug)]
pub enum Verdict {
    /// `--no-verify` is given.
    Unasked,
    Passes,
    /// With the first RUN line that fails.
    Fails(Failure),
    /// It fails, and has a merge conflict that starts at the line with this index.
    Conflicted(usize),
    /// It fails, as its `XFAIL` says.
    ExpectedFailure,
    /// It passes despite the `XFAIL` on the line with this index, which lit counts as a failure.
    UnexpectedPass(usize),
    /// No line fails that could be tried here. There is a warning for each that could not.
    Unknown(Vec<Diagnostic>),
}

impl Verdict {
    pub fn standing(&self) -> Standing {
        match self {
            Self::Unasked => Standing::Unasked,
            Self::Passes => Standing::Passes,
            Self::Fails(_) | Self::Conflicted(_) | Self::UnexpectedPass(_) => Standing::Fails,
            Self::Unknown(lines) if lines.iter().any(|line| line.kind.is_some()) => {
                Standing::Unjudged
            }
            // lit would skip a test whose target is not built.
            Self::ExpectedFailure | Self::Unknown(_) => Standing::NotRun,
        }
    }

    /// Whether a RUN line fails, and is not expected to.
    pub fn fails(&self) -> bool {
        matches!(self, Self::Fails(_) | Self::Conflicted(_))
    }

    /// What is said of the test that it is about. The error is for one that a tool is to blame for.
    pub fn explain(&self, test: &Test, way_out: Option<WayOut>) -> Result<Vec<Diagnostic>, Halt> {
        Ok(match self {
            Self::Unasked | Self::Passes => Vec::new(),
            Self::Fails(failure) => vec![Diagnostic { fix: way_out, ..failing(test, failure)? }],
            Self::Conflicted(line) => {
                let conflict =
                    Diagnostic::error(Code::ConflictMarker, "this merge conflict is not resolved");
                vec![Diagnostic { fix: way_out, ..conflict.at(*line) }]
            }
            Self::UnexpectedPass(line) => vec![unexpected_pass(*line)],
            Self::ExpectedFailure => {
                vec![Diagnostic::note(Code::Skipped, "it is expected to fail, and does")]
            }
            Self::Unknown(warnings) => warnings.clone(),
        })
    }
}

/// Turns away a test that lit would not run here. `test` is `None` if its RUN lines cannot be read,
/// which lit does not mind in a test that it skips.
pub(super) fn require_supported(job: &Job, test: Option<&Test>) -> Result<(), Halt> {
    let conditions = || Script::conditions_of(&TestFile::parse(job.name, job.text));
    let unmet = |script: &Script| match &job.tools.config {
        Some(config) => script.skipped_by(config),
        None => script.unmet(job.features()),
    };
    let why = match test {
        _ if !job.settings().verify => None,
        _ if job.tools.config.as_ref().is_some_and(|config| config.unsupported) => {
            Some("lit's configuration marks its folder as unsupported".to_owned())
        }
        // A test without a RUN line fails, whatever it requires.
        Some(test) => unmet(&test.script).filter(|_| !test.script.runs.is_empty()),
        None => conditions().as_ref().and_then(unmet),
    };
    let help =
        "--feature NAME declares a feature, and update --no-verify tries the test all the same";
    why.map_or(Ok(()), |why| {
        Err(Diagnostic::note(Code::Skipped, format!("it does not run here ({why})"))
            .help(help)
            .skip())
    })
}

/// Runs every RUN line of a text as it is written.
pub(super) fn judge(job: &Job, test: &Test) -> Result<Verdict, Halt> {
    require_run_line(test)?;
    let (unknown, failures): (Vec<Failure>, Vec<Failure>) =
        (job.session.failures(test).into_iter())
            .partition(|failure| cannot_be_judged(job, test, failure));
    let conflict = merge::first_conflict(&test.file);
    let xfail = test.script.expected_failure(job.features());
    let verdict = match failures.into_iter().next() {
        Some(failure) if !is_lits_verdict(&failure.cause) => {
            return Err(failure.diagnostic(&test.script).fail());
        }
        // A test of how a tool reads conflict markers holds them on purpose, and passes with them.
        Some(_) if conflict.is_some() => Verdict::Conflicted(conflict.unwrap_or_default()),
        Some(_) if xfail.is_some() => Verdict::ExpectedFailure,
        Some(failure) => Verdict::Fails(failure),
        None if !unknown.is_empty() => {
            Verdict::Unknown(unknown.iter().map(|f| unverified(job, test, f)).collect())
        }
        None => xfail.map_or(Verdict::Passes, Verdict::UnexpectedPass),
    };
    log::debug!("{}: verdict: {verdict:?}", job.path.display());
    Ok(verdict)
}

pub fn require_run_line(test: &Test) -> Result<(), Halt> {
    if test.script.runs.is_empty() {
        let help = "add one such as `; RUN: llc -mtriple=x86_64 < %s | FileCheck %s`";
        let error = Diagnostic::error(Code::NoRunLine, "the test has no RUN line");
        return Err(error.at(0).help(help).fail());
    }
    Ok(())
}

/// Whether lit's run would have ended the same way. recheck's limits are its own.
fn is_lits_verdict(cause: &Cause) -> bool {
    !matches!(cause, Cause::Timeout(_) | Cause::Flood | Cause::Straggler | Cause::Interrupted)
}

/// Whether a line may have failed only for want of what lit would have given it.
fn cannot_be_judged(job: &Job, test: &Test, failure: &Failure) -> bool {
    let is_lits_build = job.tools.config.is_some() && !job.tools.toolchain.is_explicit();
    let may_need_bash = || test.script.runs.get(failure.run).is_some_and(|run| run.needs_bash);
    matches!(failure.cause, Cause::OtherFormat(_))
        || (!is_lits_build && lacks_target(job, test, failure))
        || (job.tools.config.is_none()
            && (failure.cause.is_unavailable() || (may_need_bash() && !failure.is_rejection())))
}

/// Whether a command failed for a target that the tools were built without. It may have complained
/// of one of that target's flags first.
pub fn lacks_target(job: &Job, test: &Test, failure: &Failure) -> bool {
    let is_unbuilt = |line: &RunLine| {
        let commands: Vec<_> = line.commands().cloned().collect();
        let target = test.target_of(&commands, None);
        let architecture = target.architecture().and_then(Architecture::of);
        let built = &job.facts().features;
        built.iter().any(|feature| feature.ends_with("-registered-target"))
            && architecture.is_some_and(|known| {
                !built.contains(&format!("{}-registered-target", known.feature))
            })
    };
    let needs_target = matches!(failure.program.as_str(), "llc" | "opt" | "llvm-mc" | "llvm-mca");
    failure.lacks_target()
        || (needs_target
            && failure.is_answer()
            && test.script.runs.get(failure.run).is_some_and(is_unbuilt))
}

fn unverified(job: &Job, test: &Test, failure: &Failure) -> Diagnostic {
    let cause = failure.diagnostic(&test.script);
    Diagnostic {
        severity: Severity::Warning,
        code: Code::Unverified,
        message: format!("this RUN line is not verified: {}", cause.message),
        help: cause.help.filter(|_| !failure.is_answer()),
        kind: (!lacks_target(job, test, failure)).then_some(FailureKind::Unjudged),
        gist: None,
        ..cause
    }
}

/// The message for a test that fails. The error is for one that a tool is to blame for.
pub fn failing(test: &Test, failure: &Failure) -> Result<Diagnostic, Halt> {
    let found = failure.diagnostic(&test.script);
    let feeds_filecheck = test.checkers.iter().any(|checker| checker.run == failure.run);
    if failure.is_rejection() {
        let rejection = Diagnostic::error(Code::Failing, "FileCheck rejects this RUN line");
        Ok(Diagnostic { line: found.line, kind: found.kind, ..rejection }
            .detail(excerpt(failure.stderr(), 10)))
    } else if failure.is_answer() && (!feeds_filecheck || failure.program.is_empty()) {
        Ok(Diagnostic { code: Code::Failing, ..found })
    } else {
        Err(found.fail())
    }
}

fn unexpected_pass(line: usize) -> Diagnostic {
    let message = "the test passes despite this XFAIL, which lit counts as a failure";
    (Diagnostic::error(Code::Failing, message).at(line).kind(FailureKind::UnexpectedPass))
        .help("if its bug is fixed, delete the XFAIL line")
}
