//! Asks the real FileCheck about a whole test.

use crate::base::diagnostic::{Code, Diagnostic, Severity, Stop};
use crate::exec::{Failure, Feed, Session, Verdict};
use crate::filecheck::Checker;
use crate::model::Test;
use crate::pipeline::job::Job;

#[derive(Debug, Default)]
pub struct Judgement {
    /// The first checker that fails, and FileCheck's message.
    pub rejection: Option<(usize, String)>,
    /// Warnings about what could not be tried here.
    pub unverified: Vec<Diagnostic>,
}

/// Runs each of the test's FileCheck calls, on output that the session has or now gets.
pub fn judge(job: &Job, session: &Session, test: &Test, feed: Feed) -> Result<Judgement, Stop> {
    let features = &job.facts().features;
    let mut judgement = Judgement::default();
    // The run as a whole says once that FileCheck is missing.
    if test.script.is_expected_to_fail(features) || job.toolchain.tool("FileCheck").is_err() {
        session.mark_unrepeatable();
        return Ok(judgement);
    }
    let unmet = test.script.unmet(features);
    let checkers: Vec<&Checker> = test.checkers.iter().collect();
    for (index, mut verdict) in verdicts(session, test, &checkers, feed).into_iter().enumerate() {
        let checker = checkers[index];
        // Output can name its input file, which llc does not learn from stdin.
        if feed == Feed::Stdin && !matches!(verdict, Ok(Verdict::Accepted)) {
            verdict = verdicts(session, test, &[checker], Feed::AsWritten).pop().unwrap_or(verdict);
        }
        let may_not_run_here = unmet.is_some() || test.script.runs[checker.run].forced;
        match verdict {
            Ok(Verdict::Accepted) => {}
            // lit would not run this branch here.
            Ok(Verdict::Rejected(_)) if test.script.runs[checker.run].forced => {}
            Ok(Verdict::Rejected(message)) => {
                judgement.rejection = Some((index, message));
                break;
            }
            Err(failure)
                if may_not_run_here || failure.cause.is_unavailable() || failure.lacks_target() =>
            {
                let cause = failure.diagnostic(&test.script);
                judgement.unverified.push(Diagnostic {
                    severity: Severity::Warning,
                    code: Code::Unverified,
                    message: format!("this RUN line is not verified: {}", cause.message),
                    help: cause.help.filter(|_| failure.cause.is_unavailable()),
                    ..cause
                });
            }
            Err(failure) => return Err(failure.diagnostic(&test.script).into()),
        }
    }
    Ok(judgement)
}

fn verdicts(
    session: &Session,
    test: &Test,
    checkers: &[&Checker],
    feed: Feed,
) -> Vec<Result<Verdict, Failure>> {
    let inputs = session.inputs(test, checkers, feed);
    let calls: Vec<_> = (checkers.iter().zip(&inputs))
        .filter_map(|(checker, input)| Some((*checker, input.clone().ok()?)))
        .collect();
    let mut verdicts = session.verify(test, &calls).into_iter();
    (inputs.into_iter())
        .filter_map(|input| input.map_or_else(|failure| Some(Err(failure)), |_| verdicts.next()))
        .collect()
}
