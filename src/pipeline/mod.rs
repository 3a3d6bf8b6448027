//! The one way from a selected test to its outcome.
//!
//! read, recall from the cache, split merge conflicts, have a [`Rewriter`] propose a text, pass it
//! through the guard, and write or preview it.

pub mod guard;
pub mod job;
mod merge;
pub mod outcome;
mod remembered;
pub mod verdict;

use std::collections::HashMap;

use guard::{Change, Edit, RunChanges};
use job::{Environment, Job, Mode, Selected};
use merge::Sides;
use outcome::{Outcome, Status};
use verdict::Verdict;

use crate::base::diagnostic::{Code, Diagnostic, Severity, Stop};
use crate::base::text::lines_with_endings;
use crate::exec::Session;
use crate::lit::Script;
use crate::model::{Test, UnitKey};
use crate::syntax::{TestFile, note};

/// What one command does to a test's text.
pub trait Rewriter: Sync {
    fn policy(&self) -> Policy {
        Policy::default()
    }

    /// All that decides its proposals, besides the test and the tools. `None` if its outcomes must
    /// not be remembered.
    fn cache_key(&self) -> Option<String> {
        None
    }

    /// Reads a version of the test.
    fn parse<'t>(&self, job: &'t Job, text: &'t str) -> Result<Test<'t>, Stop> {
        job.parse(text)
    }

    /// The program that stands in for llc in this test, if one does.
    fn other_tool(&self, _test: &Test) -> Option<String> {
        None
    }

    /// Turns away a test that the command is not for, before anything runs.
    fn admit(&self, _job: &Job, _test: &Test) -> Result<(), Stop> {
        Ok(())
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
    /// Only judge a test without a NOTE line. Checks are proposed if it has none, and never written.
    pub spares_hand_written: bool,
    /// Resolve a merge conflict if both sides give one text.
    pub resolves_conflicts: bool,
}

#[derive(Debug, Default)]
pub struct Proposal {
    /// `None` if the command has nothing to say about this test.
    pub text: Option<String>,
    pub edit: Edit,
    pub runs: RunChanges,
    /// What is reported only if the guard accepts the text.
    pub description: Vec<Diagnostic>,
    /// For each unit that loses a block, how its RUN lines differ.
    pub disagreements: HashMap<UnitKey, String>,
    /// The errors for which the text still fails. If there are any, it is written all the same.
    pub left: Vec<Diagnostic>,
}

pub fn run(env: &Environment, rewriter: &dyn Rewriter, selected: &Selected) -> Outcome {
    let outcome = Job::open(env, selected).and_then(|job| recall_or_process(&job, rewriter));
    let outcome = outcome.unwrap_or_else(|stop| selected.stopped(Vec::new(), *stop));
    let why = outcome.diagnostics.last().map_or("", |last| &last.message);
    log::debug!("{}: {} {why}", selected.path.display(), outcome.status);
    outcome
}

fn recall_or_process(job: &Job, rewriter: &dyn Rewriter) -> Result<Outcome, Stop> {
    let (path, key) = (job.path.display(), remembered::key(job, rewriter));
    match key.as_ref().map(|key| remembered::recall(job, key)) {
        Some(Ok(outcome)) => {
            log::debug!("{path}: its outcome comes from the cache");
            return Ok(outcome);
        }
        Some(Err(why)) => log::debug!("{path}: its outcome is not in the cache: {why}"),
        None => {}
    }
    let skip = |why: Option<String>| match why.filter(|_| job.verifies()) {
        Some(why) => Err(Stop::from(verdict::unsupported(&why))),
        None => Ok(()),
    };
    skip(job.skipped_folder())?;
    let sides = conflict_sides(job, rewriter.policy())?;
    let text = sides.as_ref().map_or(&job.text, |sides| &sides.ours);
    let test = rewriter.parse(job, text).or_else(|stop| {
        let conditions = Script::conditions_of(&TestFile::parse(&job.name, text));
        skip(conditions.and_then(|script| script.skipped_by(job.tools.config.as_ref()?)))
            .and(Err(stop))
    })?;
    let session = job.session(rewriter.other_tool(&test));
    let pipeline = Pipeline { job, rewriter, session: &session };
    let outcome = skip(job.skipped_by_lit(&test))
        .and_then(|()| rewriter.admit(job, &test))
        .and_then(|()| match &sides {
            Some(sides) => sides.resolve(&pipeline, &test),
            None => pipeline.process(&test),
        });
    let outcome = outcome.unwrap_or_else(|stop| job.selected.stopped(Vec::new(), *stop));
    if let Some(Err(why)) =
        key.map(|key| remembered::store(job, &key, session.footprint(), &outcome))
    {
        log::debug!("{path}: its outcome is not stored: {why}");
    }
    Ok(outcome)
}

/// A test of how a tool reads conflict markers holds them on purpose, and passes with them.
fn conflict_sides(job: &Job, policy: Policy) -> Result<Option<Sides>, Stop> {
    if !policy.resolves_conflicts {
        return Ok(None);
    }
    let sides = Sides::of(job);
    let may_stay = || {
        let is_spared = policy.spares_hand_written && !note::is_in(job.text.as_bytes());
        let verdict = || verdict::judge(job, &job.session(None), &job.text);
        (policy.only_failing || is_spared)
            && job.verifies()
            && matches!(verdict(), Ok(Verdict::Passes | Verdict::Unsupported(_)))
    };
    if matches!(sides, Ok(None)) || may_stay() { Ok(None) } else { sides }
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
        let mut old_verdict = None;
        let is_spared = policy.spares_hand_written && test.file.notes.is_empty();
        if policy.only_failing || (is_spared && job.verifies()) {
            require_filecheck(job)?;
            match verdict::judge_test(job, session, test)? {
                failing @ Verdict::Fails(_) => old_verdict = Some(failing),
                other => {
                    return with_verdict(job.outcome(Status::Unchanged, Vec::new()), test, other);
                }
            }
        }
        if is_spared && (job.env.mode == Mode::Write || test.has_checks()) {
            let why = "it is hand-written, and tests are not run here to see whether they pass";
            let verdict = old_verdict.ok_or_else(|| Diagnostic::note(Code::Skipped, why))?;
            return with_verdict(job.outcome(Status::Unchanged, Vec::new()), test, verdict);
        }
        let mut diagnostics = Vec::new();
        let proposal = match rewriter.propose(job, session, test, &mut diagnostics) {
            Ok(proposal) => proposal,
            Err(stop) => return Ok(job.selected.stopped(diagnostics, *stop)),
        };
        let has_text = proposal.text.is_some();
        let mut outcome = self.conclude(test, proposal, diagnostics);
        let needs_verdict = policy.judges_old_text || outcome.status == Status::Unchanged;
        if needs_verdict
            && outcome.status != Status::Error
            && (job.verifies() || old_verdict.is_some())
        {
            let verdict =
                old_verdict.map_or_else(|| verdict::judge_test(job, session, test), Ok)?;
            outcome = with_verdict(outcome, test, verdict)?;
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
        let Proposal { text, edit, runs, description, disagreements, left } = proposal;
        let after = text.as_deref().unwrap_or(&self.job.text);
        let still_fails = !left.is_empty();
        let change =
            Change { before, after, edit, runs: &runs, disagreements: &disagreements, still_fails };
        let mut outcome = guard::conclude(self.job, self.session, &change, diagnostics);
        if matches!(outcome.status, Status::Updated | Status::Stale) {
            outcome.diagnostics.splice(..0, description);
            outcome.diagnostics.extend(left);
        } else if outcome.status != Status::Unchanged && edit.changes_prefixes() {
            // No prefix has changed after all.
            outcome
                .diagnostics
                .retain(|d| d.code != Code::Prefixes || d.severity != Severity::Note);
        }
        if outcome.status == Status::Stale && matches!(edit, Edit::Checks | Edit::All) {
            outcome.diagnostics.push(stale(before, after));
        }
        outcome
    }
}

fn require_filecheck(job: &Job) -> Result<(), Stop> {
    if !job.has_filecheck() {
        let message = "FileCheck was not found, so failing tests cannot be told from others";
        let help = "name the folder that holds it with --llvm-bin";
        return Err(Diagnostic::error(Code::ToolMissing, message).help(help).into());
    }
    Ok(())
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

/// Adds to an outcome what lit says of the test as it stands. Only a pass leaves it `Unchanged`.
fn with_verdict(mut outcome: Outcome, test: &Test, verdict: Verdict) -> Result<Outcome, Stop> {
    let skip = |why: &str| vec![Diagnostic::note(Code::Skipped, why)];
    let (status, mut findings) = match verdict {
        Verdict::Fails(failure) => {
            let failing = verdict::failing(test, &failure);
            let failing = match outcome.status {
                _ if failing.code.is_fault() => return Err(failing.into()),
                _ if !failure.is_rejection() => failing,
                _ if test.file.notes.is_empty() => failing.fix("fix"),
                Status::Stale => failing.fix("update"),
                Status::Refused => failing,

                _ => failing.help("the directives that fail are not generated ones").fix("mend"),
            };
            (Status::Failing, vec![failing])
        }
        Verdict::UnexpectedPass(line) => (Status::Failing, vec![verdict::unexpected_pass(line)]),
        // Its checks are those that are wanted one day, so they are not stale.
        Verdict::ExpectedFailure => {
            outcome = Outcome::new(outcome.path, Status::Skipped, Vec::new());
            (Status::Skipped, skip("it is expected to fail, and does"))
        }
        _ if outcome.status != Status::Unchanged => return Ok(outcome),
        Verdict::Passes => return Ok(outcome),
        Verdict::Unsupported(why) => (Status::Skipped, vec![verdict::unsupported(&why)]),
        Verdict::Unknown(warnings) => (Status::Skipped, warnings),
    };
    outcome.diagnostics.retain(|diagnostic| diagnostic.code != Code::Stale);
    outcome.diagnostics.append(&mut findings);
    Ok(Outcome { status, ..outcome })
}
