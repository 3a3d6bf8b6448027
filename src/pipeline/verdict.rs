//! What lit would say of a text.

use super::job::Job;
use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Severity, Stop};
use crate::base::text::excerpt;
use crate::exec::{Cause, Failure, Session};
use crate::model::Test;

#[derive(Debug)]
pub enum Verdict {
    Passes,
    /// With the first RUN line that fails.
    Fails(Failure),
    /// It fails, as its `XFAIL` says.
    ExpectedFailure,
    /// It passes despite the `XFAIL` on the line with this index, which lit counts as a failure.
    UnexpectedPass(usize),
    /// lit skips it, for this reason.
    Unsupported(String),
    /// No line fails that could be tried here. There is a warning for each that could not.
    Unknown(Vec<Diagnostic>),
}

/// Runs every RUN line of a text as it is written.
pub fn judge(job: &Job, session: &Session, text: &str) -> Result<Verdict, Stop> {
    let test = job.parse(text)?;
    judge_parsed(job, session, &test)
}

/// The same for a text that has been read already. It is read again if it was not as lit does.
pub fn judge_test(job: &Job, session: &Session, test: &Test) -> Result<Verdict, Stop> {
    if test.script.is_forced() {
        judge(job, session, test.file.text)
    } else {
        judge_parsed(job, session, test)
    }
}

fn judge_parsed(job: &Job, session: &Session, test: &Test) -> Result<Verdict, Stop> {
    if let Some(why) = job.skipped_by_lit(test) {
        return Ok(Verdict::Unsupported(why));
    }
    require_run_line(test)?;
    let (unknown, failures): (Vec<Failure>, Vec<Failure>) = session
        .failures(test)
        .into_iter()
        .partition(|failure| cannot_be_judged(job, test, failure));
    let xfail = test.script.expected_failure(job.features());
    let verdict = match (failures.into_iter().next(), test.script.unmet(job.features())) {
        (Some(failure), _) if !is_lits_verdict(&failure.cause) => {
            return Err(failure.diagnostic(&test.script).into());
        }
        // Without lit's configuration, a test is tried whatever it requires.
        (Some(failure), Some(unmet))
            if !failure.is_rejection() || job.ruled_out_by_llc(test).is_some() =>
        {
            Verdict::Unsupported(unmet)
        }
        (Some(_), _) if xfail.is_some() => Verdict::ExpectedFailure,
        (Some(failure), _) => Verdict::Fails(failure),
        (None, _) if !unknown.is_empty() => {
            Verdict::Unknown(unknown.iter().map(|f| unverified(job, test, f)).collect())
        }
        (None, _) => xfail.map_or(Verdict::Passes, Verdict::UnexpectedPass),
    };
    log::debug!("{}: verdict: {verdict:?}", job.path.display());
    Ok(verdict)
}

pub fn require_run_line(test: &Test) -> Result<(), Stop> {
    if test.script.runs.is_empty() {
        let help = "add one such as `; RUN: llc -mtriple=x86_64 < %s | FileCheck %s`";
        return Err(Diagnostic::error(Code::NoRunLine, "the test has no RUN line")
            .at(0)
            .help(help)
            .into());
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
        || (!is_lits_build && job.lacks_target(test, failure))
        || (job.tools.config.is_none()
            && (failure.cause.is_unavailable() || (may_need_bash() && !failure.is_rejection())))
}

fn unverified(job: &Job, test: &Test, failure: &Failure) -> Diagnostic {
    let cause = failure.diagnostic(&test.script);
    Diagnostic {
        severity: Severity::Warning,
        code: Code::Unverified,
        message: format!("this RUN line is not verified: {}", cause.message),
        help: cause.help.filter(|_| !failure.is_answer()),
        // lit would skip a test whose target is not built.
        kind: (!job.lacks_target(test, failure)).then_some(FailureKind::Unjudged),
        gist: None,
        ..cause
    }
}

/// Whether a failure says that the test is wrong, rather than that a tool is.
pub fn is_tests_fault(test: &Test, failure: &Failure) -> bool {
    let feeds_filecheck = test.checkers.iter().any(|checker| checker.run == failure.run);
    failure.is_rejection()
        || (failure.is_answer() && (!feeds_filecheck || failure.program.is_empty()))
}

/// The message for a test that fails. It is a fault if a tool is to blame.
pub fn failing(test: &Test, failure: &Failure) -> Diagnostic {
    let found = failure.diagnostic(&test.script);
    match &failure.cause {
        _ if !is_tests_fault(test, failure) => found,
        Cause::Failed { stderr, .. } if failure.is_rejection() => Diagnostic {
            line: found.line,
            kind: found.kind,
            ..Diagnostic::error(Code::Failing, "FileCheck rejects this RUN line")
                .detail(excerpt(stderr, 10))
        },
        _ => Diagnostic { code: Code::Failing, ..found },
    }
}

pub fn unexpected_pass(line: usize) -> Diagnostic {
    Diagnostic::error(
        Code::Failing,
        "the test passes despite this XFAIL, which lit counts as a failure",
    )
    .at(line)
    .kind(FailureKind::UnexpectedPass)
    .help("if its bug is fixed, delete the XFAIL line")
}

/// The note for a test that is left alone because lit would not run it here.
pub fn unsupported(why: &str) -> Diagnostic {
    Diagnostic::note(Code::Skipped, format!("it does not run here ({why})")).help(
        "--feature NAME declares a feature, and update --no-verify tries the test all the same",
    )
}
