//! `recheck mend`: the smallest edit that lets a hand-written test pass again.

mod ask;
mod call;
mod choose;
mod doubt;
mod edit;
mod group;
mod line_index;
mod plan;
mod problem;
mod refusal;
mod reorder;
pub mod repair;
mod review;
mod rewrite;
mod search;
mod show;
mod symbols;
mod trace;
mod words;

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::excerpt;
use crate::exec::{Failure, Output};
use crate::filecheck::Checker;
use crate::model::Test;
use crate::pipeline::Version;
use crate::pipeline::verdict::{self, Verdict};

/// A call of FileCheck and its input.
type Fed<'a> = (&'a Checker, Output);

#[derive(Debug, Default)]
pub struct Mend {
    pub unsafe_repairs: UnsafeRepairs,
    /// Write the repairs of a test that still fails.
    pub partial: bool,
}

/// What becomes of the likely repairs that need a reader.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum UnsafeRepairs {
    #[default]
    Count,
    Apply,
    Ask,
}

/// The test with its failing hand-written directives repaired.
pub fn mend<'j>(version: &Version<'j>, settings: &Mend) -> Result<Version<'j>, Halt> {
    let Verdict::Fails(failure) = version.verdict()? else { return Ok(version.clone()) };
    match repaired(version, failure, settings).map_err(|halt| version.blame(halt)) {
        Err(Halt::Refused(why)) if settings.partial && version.text() != version.job.text => {
            version.job.say_all([*why]);
            let mut partly = version.clone();
            partly.changes.may_fail = true;
            Ok(partly)
        }
        result => result,
    }
}

fn repaired<'j>(
    version: &Version<'j>,
    failure: &Failure,
    settings: &Mend,
) -> Result<Version<'j>, Halt> {
    let test = version.as_lit();
    let failing = verdict::failing(test, failure)?;
    // Of a line that bash runs, it is not known which command failed.
    if !failure.is_rejection() && !failure.program.is_empty() {
        return Err(failing.refuse());
    }
    let checkers: Vec<&Checker> = test.checkers.iter().collect();
    let inputs = (version.job.session.outputs(test, &checkers, &[]))
        .map_err(|failure| failure.diagnostic(&test.script).fail())?;
    let calls: Vec<_> = checkers.into_iter().zip(inputs).collect();
    let complaint = complaint(test, failure, &calls)?;
    // `not FileCheck` wants its directives to fail, so it says nothing of what they should be.
    let wanted = calls.iter().filter(|(checker, _)| !checker.command.is_negated());
    let wanted: Vec<_> = wanted.map(|(checker, input)| (*checker, input.as_str())).collect();
    let plan = repair::repair(test, &wanted);
    if plan.repairs.is_empty() && plan.refusals.is_empty() {
        return Err(complaint.refuse());
    }
    settings.choose(version, &wanted, plan)
}

/// The refusal for a failing test in which no directive turns out to be at fault. The error is for
/// one that must not be mended at all.
fn complaint(test: &Test, failure: &Failure, calls: &[Fed]) -> Result<Diagnostic, Halt> {
    let refusal = |line: Option<usize>, message: &str, quoted: &str| {
        let refusal = Diagnostic::error(Code::CannotMend, message).detail(excerpt(quoted, 8));
        Diagnostic { line, ..refusal }.help("the test is left alone; correct it by hand")
    };
    let found = failure.diagnostic(&test.script);
    let mut fed = calls.iter().filter(|(checker, _)| checker.run == failure.run);
    if let Some((_, input)) = fed.find(|(checker, input)| shows_crash(checker, input)) {
        return Err(refusal(
            found.line,
            "this RUN line crashes, and a crash is never mended",
            input,
        )
        .refuse());
    }
    let message = "this RUN line fails, but not for the text of a directive";
    Ok(refusal(found.line, message, failure.stderr()))
}

/// Behind `not`, a crash can pass for output.
fn shows_crash(checker: &Checker, output: &str) -> bool {
    let mut negated = checker.producer.iter().filter(|command| command.is_negated());
    negated.any(|command| command.expects_crash() || output.contains("Stack dump:"))
}
