//! `recheck mend`: the smallest edit that lets a hand-written test pass again.

mod admit;
mod call;
mod edit;
mod line_index;
mod problem;
mod refusal;
pub mod repair;
mod rewrite;
mod search;
mod show;
mod symbols;
mod validate;
mod words;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::text::excerpt;
use crate::exec::{Feed, Output, Session, Verdict};
use crate::filecheck::Checker;
use crate::model::Test;
use crate::pipeline::guard::Edit;
use crate::pipeline::job::Job;
use crate::pipeline::{Policy, Proposal, Rewriter};

/// A call of FileCheck and its input.
type Fed<'a> = (&'a Checker, Output);

pub struct Mend;

impl Rewriter for Mend {
    fn policy(&self) -> Policy {
        Policy::default()
    }

    fn cache_key(&self) -> Option<String> {
        None
    }

    fn propose(
        &self,
        job: &Job,
        session: &Session,
        test: &Test,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Proposal, Stop> {
        admit::admit(job, test)?;
        let calls = run_commands(job, session, test)?;
        let Some(complaint) = complaint(session, test, &calls)? else {
            return Ok(Proposal { text: Some(job.text.clone()), ..Proposal::default() });
        };
        // `not FileCheck` wants its directives to fail, so it says nothing of what they should be.
        let wanted = calls.iter().filter(|(checker, _)| !checker.command.is_negated());
        let wanted: Vec<_> = wanted.map(|(checker, input)| (*checker, input.as_str())).collect();
        match repair::repair(test, &wanted) {
            Ok(repair) if repair.edits.is_empty() => Err(complaint.into()),
            Ok(repair) => Ok(Proposal {
                description: show::repair(&test.file, &repair),
                text: Some(repair.text),
                edit: Edit::Directives,
                ..Proposal::default()
            }),
            Err(refusals) => {
                diagnostics.extend(refusals.iter().map(|each| show::refusal(test, each)));
                Err(diagnostics.pop().unwrap_or(complaint).into())
            }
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
