//! `recheck mend`: the smallest edit that lets a hand-written test pass again.

mod admit;
mod align;
mod audit;
mod board;
mod edit;
mod explain;
mod fit;
mod generated;
mod kinship;
mod moves;
mod nearby;
mod refusal;
pub mod repair;
mod rewrite;
mod script;
mod show;
mod symbols;
mod words;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::text::excerpt;
use crate::exec::{Feed, Output, Session, Verdict};
use crate::filecheck::Checker;
use crate::model::Test;
use crate::pipeline::guard::{self, Change};
use crate::pipeline::job::{Environment, Job, Selected};
use crate::pipeline::outcome::{Outcome, Status};
use repair::Repair;

/// A call of FileCheck and its input.
type Fed<'a> = (&'a Checker, Output);

pub fn run(env: &Environment, selected: &Selected) -> Outcome {
    let mended = Job::open(env, selected).and_then(|job| mend(&job));
    mended.unwrap_or_else(|stop| selected.stopped(Vec::new(), *stop))
}

fn mend(job: &Job) -> Result<Outcome, Stop> {
    let test = job.parse(&job.text)?;
    admit::admit(job, &test)?;
    let session = job.session(&job.text, None);
    let calls = run_commands(job, &session, &test)?;
    let Some(complaint) = complaint(&session, &test, &calls)? else {
        return Ok(job.outcome(Status::Unchanged, Vec::new()));
    };
    // `not FileCheck` wants its directives to fail, so it says nothing of what they should be.
    let wanted = calls.iter().filter(|(checker, _)| !checker.command.is_negated());
    let wanted: Vec<_> = wanted.map(|(checker, input)| (*checker, input.as_str())).collect();
    match repair::repair(&test.file, &wanted) {
        Ok(repair) if repair.edits.is_empty() => Err(complaint.into()),
        Ok(repair) => deliver(job, &test, &repair),
        Err(refusals) => {
            let diagnostics = refusals.iter().map(|each| show::refusal(&test, each)).collect();
            Ok(job.outcome(Status::Refused, diagnostics))
        }
    }
}

/// What each call of FileCheck is given. A command that fails or crashes ends the work.
fn run_commands<'t>(job: &Job, session: &Session, test: &'t Test) -> Result<Vec<Fed<'t>>, Stop> {
    let checkers: Vec<&Checker> = test.checkers.iter().collect();
    let inputs = session.inputs(test, &checkers, Feed::AsWritten);
    let inputs = inputs.into_iter().map(|input| input.map_err(|f| admit::failure(job, test, &f)));
    checkers.into_iter().zip(inputs).map(|(checker, input)| Ok((checker, input?))).collect()
}

/// What the real FileCheck says of the first call that it rejects.
fn complaint(session: &Session, test: &Test, calls: &[Fed]) -> Result<Option<Diagnostic>, Stop> {
    let mut first = None;
    for ((checker, input), verdict) in calls.iter().zip(session.verify(test, calls)) {
        let Verdict::Rejected(why) = verdict.map_err(|f| f.diagnostic(&test.script))? else {
            continue;
        };
        let refusal = |message: &str, quoted: &str| {
            (Diagnostic::error(Code::CannotMend, message).at(checker.line))
                .detail(excerpt(quoted, 8))
                .help("the test is left alone; correct it by hand")
        };
        if shows_crash(checker, input) {
            return Err(refusal("this RUN line crashes, and a crash is never mended", input).into());
        }
        let message = "FileCheck rejects this RUN line, but not for the text of a directive";
        first.get_or_insert_with(|| refusal(message, &why));
    }
    Ok(first)
}

/// Behind `not`, a crash can pass for output.
fn shows_crash(checker: &Checker, output: &str) -> bool {
    let mut negated = checker.producer.iter().filter(|command| command.is_negated());
    negated.any(|command| {
        command.words.iter().any(|w| w == "--crash") || output.contains("Stack dump:")
    })
}

fn deliver(job: &Job, before: &Test, repair: &Repair) -> Result<Outcome, Stop> {
    // A command may print the test's own lines or their numbers, so it must see the new text. It
    // runs here because the guard would only warn of one that cannot run.
    let session = job.session(&repair.text, None);
    run_commands(job, &session, before)?;
    let (edit, feed) = (guard::Edit::Directives, Feed::AsWritten);
    let change = Change { before, after: &repair.text, edit, feed, explain: None };
    let mut outcome = guard::conclude(job, &session, &change, Vec::new());
    if matches!(outcome.status, Status::Updated | Status::Stale) {
        outcome.diagnostics.splice(..0, show::repair(&before.file, repair));
    }
    Ok(outcome)
}
