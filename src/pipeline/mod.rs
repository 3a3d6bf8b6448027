//! The one way from a selected test to its outcome.
//!
//! read, recall from the cache, split merge conflicts, have a [`Rewriter`] propose a text, pass it
//! through the guard, and write or preview it.

pub mod guard;
pub mod job;
mod merge;
pub mod outcome;
mod remembered;

use std::collections::HashMap;

use guard::{Change, Edit};
use job::{Environment, Job, Selected};
use merge::Sides;
use outcome::{Outcome, Status};

use crate::base::diagnostic::{Code, Diagnostic, Severity, Stop};
use crate::base::text::{excerpt, lines_with_endings};
use crate::exec::{Feed, Session};
use crate::model::{Test, UnitKey};

/// What one command does to a test's text.
pub trait Rewriter: Sync {
    fn policy(&self) -> Policy;

    /// All that decides its proposals, besides the test and the tools. `None` if its outcomes must
    /// not be remembered.
    fn cache_key(&self) -> Option<String>;

    /// Reads a version of the test.
    fn parse<'t>(&self, job: &'t Job, text: &'t str) -> Result<Test<'t>, Stop> {
        job.parse(text)
    }

    /// The program that stands in for llc in this test, if one does.
    fn other_tool(&self, _test: &Test) -> Option<String> {
        None
    }

    /// A new text. `diagnostics` are reported whatever becomes of it.
    fn propose(
        &self,
        job: &Job,
        session: &Session,
        test: &Test,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Proposal, Stop>;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Policy {
    /// Leave a test alone unless it fails.
    pub only_failing: bool,
    /// Judge the test as it stands, to tell a failing one from a stale one.
    pub judges_old_text: bool,
    /// Resolve a merge conflict if both sides give one text.
    pub resolves_conflicts: bool,
}

#[derive(Debug, Default)]
pub struct Proposal {
    /// `None` if the command has nothing to say about this test.
    pub text: Option<String>,
    pub edit: Edit,
    /// What is reported only if the guard accepts the text.
    pub description: Vec<Diagnostic>,
    /// For each unit that loses a block, how its RUN lines differ.
    pub disagreements: HashMap<UnitKey, String>,
    /// Whether the test may fail even if the text is the old one.
    pub may_fail: bool,
}

pub fn run(env: &Environment, rewriter: &dyn Rewriter, selected: &Selected) -> Outcome {
    let outcome = Job::open(env, selected).and_then(|job| recall_or_process(&job, rewriter));
    outcome.unwrap_or_else(|stop| selected.stopped(Vec::new(), *stop))
}

fn recall_or_process(job: &Job, rewriter: &dyn Rewriter) -> Result<Outcome, Stop> {
    let key = remembered::key(job, rewriter);
    if let Some(outcome) = key.as_ref().and_then(|key| remembered::recall(job, key)) {
        return Ok(outcome);
    }
    let sides = if rewriter.policy().resolves_conflicts { Sides::of(job)? } else { None };
    let text = sides.as_ref().map_or(&job.text, |sides| &sides.ours);
    let test = rewriter.parse(job, text)?;
    let session = job.session(text, rewriter.other_tool(&test).as_deref());
    let pipeline = Pipeline { job, rewriter, session: &session };
    let outcome = match &sides {
        Some(sides) => sides.resolve(&pipeline, &test),
        None => pipeline.process(&test),
    };
    let outcome = outcome.unwrap_or_else(|stop| job.selected.stopped(Vec::new(), *stop));
    key.and_then(|key| remembered::store(job, &key, &session.footprint(), &outcome));
    Ok(outcome)
}

struct Pipeline<'a> {
    job: &'a Job<'a>,
    rewriter: &'a dyn Rewriter,
    session: &'a Session<'a>,
}

impl Pipeline<'_> {
    fn process(&self, test: &Test) -> Result<Outcome, Stop> {
        let Self { job, rewriter, session } = *self;
        let policy = rewriter.policy();
        if policy.only_failing
            && let Some(outcome) = unless_failing(job, session, test)?
        {
            return Ok(outcome);
        }
        let mut diagnostics = Vec::new();
        let proposal = match rewriter.propose(job, session, test, &mut diagnostics) {
            Ok(proposal) => proposal,
            Err(stop) => return Ok(job.selected.stopped(diagnostics, *stop)),
        };
        let (has_text, may_fail) = (proposal.text.is_some(), proposal.may_fail);
        let mut outcome = self.conclude(test, proposal, diagnostics);
        let is_in_doubt = job.env.verify && outcome.status == Status::Unchanged && may_fail;
        if (policy.judges_old_text || is_in_doubt) && outcome.status != Status::Error {
            let judgement = guard::judge(job, session, test, Feed::Stdin)?;
            if outcome.status == Status::Unchanged {
                outcome.diagnostics.extend(judgement.unverified);
            }
            if let Some(rejection) = judgement.rejection {
                mark_failing(&mut outcome, test, rejection);
            }
        }
        if !has_text && outcome.status == Status::Unchanged {
            outcome.status = Status::Skipped;
            if outcome.diagnostics.iter().all(|diagnostic| diagnostic.code != Code::Skipped) {
                outcome
                    .diagnostics
                    .push(Diagnostic::note(Code::Skipped, "no RUN line yields checks"));
            }
        }
        Ok(outcome)
    }

    /// Takes a proposal through the guard.
    fn conclude(&self, before: &Test, proposal: Proposal, diagnostics: Vec<Diagnostic>) -> Outcome {
        let Proposal { text, edit, description, disagreements, .. } = proposal;
        let after = text.as_deref().unwrap_or(&self.job.text);
        let change = Change { before, after, edit, disagreements: &disagreements };
        let mut outcome = guard::conclude(self.job, self.session, &change, diagnostics);
        if matches!(outcome.status, Status::Updated | Status::Stale) {
            outcome.diagnostics.splice(..0, description);
        } else if outcome.status != Status::Unchanged && edit == Edit::Prefixes {
            // No prefix has changed after all.
            outcome
                .diagnostics
                .retain(|d| d.code != Code::Prefixes || d.severity != Severity::Note);
        }
        if outcome.status == Status::Stale && edit == Edit::Checks {
            outcome.diagnostics.push(stale(before, after));
        }
        outcome
    }
}

/// The outcome of a test that `--only-failing` leaves alone.
fn unless_failing(job: &Job, session: &Session, test: &Test) -> Result<Option<Outcome>, Stop> {
    if job.toolchain.tool("FileCheck").is_err() {
        let message = "FileCheck was not found, so failing tests cannot be told from others";
        let help = "name the folder that holds it with --llvm-bin, or drop --only-failing";
        return Err(Diagnostic::error(Code::ToolMissing, message).help(help).into());
    }
    let judgement = guard::judge(job, session, test, Feed::Stdin)?;
    let status = if judgement.unverified.is_empty() { Status::Unchanged } else { Status::Skipped };
    Ok(judgement.rejection.is_none().then(|| job.outcome(status, judgement.unverified)))
}

fn stale(before: &Test, after: &str) -> Diagnostic {
    let pairs = lines_with_endings(before.file.text).zip(lines_with_endings(after));
    let same = pairs.take_while(|(old, new)| old == new).count();
    let line = same.min(before.file.lines.len().saturating_sub(1));
    let message = match before.file.function_at(line).map(|f| before.file.functions[f].name) {
        Some(name) => format!("an update would change this test, first in `{name}`"),
        None => "an update would change this test".to_owned(),
    };
    Diagnostic::error(Code::Stale, message).at(line).fix("update")
}

fn mark_failing(outcome: &mut Outcome, test: &Test, (checker, message): (usize, String)) {
    let checker = &test.checkers[checker];
    let failing = Diagnostic::error(Code::Failing, "FileCheck rejects this RUN line")
        .at(checker.line)
        .detail(excerpt(&message, 10));
    let failing = match outcome.status {
        Status::Stale => failing.fix("update"),
        Status::Refused => failing,
        _ => failing.help("the directives that fail are not generated ones").fix("mend"),
    };
    outcome.diagnostics.retain(|diagnostic| diagnostic.code != Code::Stale);
    outcome.diagnostics.push(failing);
    outcome.status = Status::Failing;
}
