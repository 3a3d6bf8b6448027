//! `recheck mend`: the smallest edit that lets a hand-written test pass again.

mod align;
mod audit;
mod board;
mod edit;
mod explain;
mod fit;
mod generated;
mod moves;
mod nearby;
mod refusal;
mod repair;
mod rewrite;
mod script;
mod show;
mod symbols;
mod words;

use crate::diagnostic::{Code, Diagnostic, Stop};
use crate::exec::{Failure, Feed, Output, Session, Verdict};
use crate::filecheck::Checker;
use crate::guard::{self, Change};
use crate::job::{Environment, Job, Selected};
use crate::lit::Test;
use crate::outcome::{Outcome, Status};
use crate::text::excerpt;

pub fn run(env: &Environment, selected: &Selected) -> Outcome {
    let mended = Job::open(env, selected).and_then(|job| mend(&job));
    mended.unwrap_or_else(|stop| selected.stopped(Vec::new(), *stop))
}

fn mend(job: &Job) -> Result<Outcome, Stop> {
    let test = job.parse(&job.text)?;
    admit(job, &test)?;
    let session = job.session(&job.text, None);
    let calls = run_commands(&session, &test)?;
    let Some((rejecter, complaint)) = first_rejection(&session, &test, &calls)? else {
        return Ok(job.outcome(Status::Unchanged, Vec::new()));
    };
    // `not FileCheck` wants its directives to fail, so it says nothing of what they should be.
    let wanted = calls.iter().filter(|(checker, _)| !checker.command.is_negated());
    let wanted: Vec<_> = wanted.map(|(checker, input)| (*checker, input.as_str())).collect();
    let repair = match repair::repair(&test.file, &wanted) {
        Ok(repair) if repair.edits.is_empty() => {
            let message = "FileCheck rejects this RUN line, but not for the text of a directive";
            let diagnostic = Diagnostic::error(Code::CannotMend, message).at(rejecter.line);
            return Err(diagnostic
                .detail(excerpt(&complaint, 8))
                .help("correct it by hand")
                .into());
        }
        Ok(repair) => repair,
        Err(refusals) => {
            let diagnostics = refusals.iter().map(|each| show::refusal(&test, each)).collect();
            return Ok(job.outcome(Status::Refused, diagnostics));
        }
    };
    let change = Change {
        before: &test,
        after: &repair.text,
        edit: guard::Edit::Directives,
        feed: Feed::AsWritten,
        explain: None,
    };
    // A command may print the test's own lines or their numbers, so it must see the new text.
    let session = job.session(&repair.text, None);
    let mut outcome = guard::conclude(job, &session, &change, Vec::new());
    if matches!(outcome.status, Status::Updated | Status::Stale) {
        outcome.diagnostics.splice(..0, show::repair(&test.file, &repair));
    }
    Ok(outcome)
}

/// Turns away the tests that mend has no business with, before any command runs.
fn admit(job: &Job, test: &Test) -> Result<(), Stop> {
    let skip = |why: &str| Err(Diagnostic::note(Code::Skipped, why).into());
    let features = &job.facts().features;
    if !job.selected.is_named && !test.file.notes.is_empty() {
        return skip("its checks are generated");
    }
    if test.checkers.is_empty() {
        return skip("no RUN line gives its directives to FileCheck");
    }
    if test.script.is_expected_to_fail(features) {
        return skip("it is expected to fail");
    }
    Ok(())
}

/// What each call of FileCheck is given. A command that fails or crashes ends the work.
fn run_commands<'t>(session: &Session, test: &'t Test) -> Result<Vec<(&'t Checker, Output)>, Stop> {
    let checkers: Vec<&Checker> = test.checkers.iter().collect();
    let inputs = session.inputs(test, &checkers, Feed::AsWritten);
    let stop = |failure: Failure| Box::new(failure.diagnostic(&test.script));
    checkers
        .into_iter()
        .zip(inputs)
        .map(|(checker, input)| Ok((checker, input.map_err(stop)?)))
        .collect()
}

fn first_rejection<'t>(
    session: &Session,
    test: &Test,
    calls: &[(&'t Checker, Output)],
) -> Result<Option<(&'t Checker, String)>, Stop> {
    for ((checker, _), verdict) in calls.iter().zip(session.verify(test, calls)) {
        if let Verdict::Rejected(why) =
            verdict.map_err(|failure| failure.diagnostic(&test.script))?
        {
            return Ok(Some((checker, why)));
        }
    }
    Ok(None)
}
