//! `recheck mend`: the smallest edit that lets a hand-written test pass again.

mod admit;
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

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::text::excerpt;
use crate::exec::{Output, Session};
use crate::filecheck::Checker;
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::pipeline::verdict::{self, Verdict};
use crate::pipeline::{Policy, Proposal, Rewriter};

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

impl Rewriter for Mend {
    fn policy(&self) -> Policy {
        Policy { only_failing: true, ..Policy::default() }
    }

    fn cache_key(&self) -> Option<String> {
        (self.unsafe_repairs != UnsafeRepairs::Ask).then(|| format!("{self:?}"))
    }

    fn admit(&self, job: &Job, test: &Test) -> Result<(), Stop> {
        admit::admit(job, test)
    }

    fn propose(
        &self,
        job: &Job,
        session: &Session,
        test: &Test,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Proposal, Stop> {
        admit::require_no_conflict(test)?;
        let checkers: Vec<&Checker> = test.checkers.iter().collect();
        let inputs = session
            .outputs(test, &checkers, &[])
            .map_err(|failure| failure.diagnostic(&test.script))?;
        let calls: Vec<_> = checkers.into_iter().zip(inputs).collect();
        let complaint = complaint(job, session, test, &calls)?;
        // `not FileCheck` wants its directives to fail, so it says nothing of what they should be.
        let wanted = calls.iter().filter(|(checker, _)| !checker.command.is_negated());
        let wanted: Vec<_> = wanted.map(|(checker, input)| (*checker, input.as_str())).collect();
        let plan = repair::repair(test, &wanted);
        if plan.repairs.is_empty() && plan.refusals.is_empty() {
            return Err(complaint.into());
        }
        self.choose(job, test, &wanted, plan, diagnostics)
    }
}

/// The refusal for a failing test in which no directive turns out to be at fault. The error is for
/// one that must not be mended at all.
fn complaint(job: &Job, session: &Session, test: &Test, calls: &[Fed]) -> Result<Diagnostic, Stop> {
    let refusal = |line: Option<usize>, message: &str, quoted: &str| {
        let refusal = Diagnostic::error(Code::CannotMend, message).detail(excerpt(quoted, 8));
        Diagnostic { line, ..refusal }.help("the test is left alone; correct it by hand")
    };
    let Verdict::Fails(failure) = verdict::judge_test(job, session, test)? else {
        return Ok(refusal(None, "the test fails in some runs only", ""));
    };
    let found = failure.diagnostic(&test.script);
    if !verdict::is_tests_fault(test, &failure) {
        return Err(found.into());
    }
    let mut fed = calls.iter().filter(|(checker, _)| checker.run == failure.run);
    if let Some((_, input)) = fed.find(|(checker, input)| shows_crash(checker, input)) {
        return Err(refusal(
            found.line,
            "this RUN line crashes, and a crash is never mended",
            input,
        )
        .into());
    }
    let message = match failure.is_rejection() {
        true => "FileCheck rejects this RUN line, but not for the text of a directive",
        false => &format!("{}, which no directive can mend", found.message),
    };
    Ok(refusal(found.line, message, failure.stderr()))
}

/// Behind `not`, a crash can pass for output.
fn shows_crash(checker: &Checker, output: &str) -> bool {
    let mut negated = checker.producer.iter().filter(|command| command.is_negated());
    negated.any(|command| command.expects_crash() || output.contains("Stack dump:"))
}
