//! The road of `update`, `check` and `share`: from one test to its outcome.

mod delegate;
mod merge;
mod regenerate;
mod remembered;
mod reprefix;

pub use reprefix::Reprefix;

use crate::base::diagnostic::{Code, Diagnostic, Severity, Stop};
use crate::base::text::{excerpt, lines_with_endings};
use crate::exec::{Feed, Session};
use crate::generators::Generator;
use crate::model::Test;
use crate::model::coverage::FunctionKey;
use crate::pipeline::guard::{self, Change, Edit};
use crate::pipeline::job::{Environment, Job, Selected};
use crate::pipeline::outcome::{Outcome, Status};
use crate::syntax::options::Options;
use merge::Sides;
use regenerate::{Regenerated, Road};

/// What the command line asks of each test.
#[derive(Debug, Default)]
pub struct Request {
    /// The options of LLVM's scripts, as typed. `-u` and `--force-update` are among them.
    pub options: Options,
    /// Use this generator, and skip a test whose NOTE names only others.
    pub generator: Option<&'static Generator>,
    /// Also check the functions and RUN lines that LLVM's scripts pass over.
    pub complete: bool,
    /// Leave a test alone unless FileCheck rejects it.
    pub only_failing: bool,
    /// Have FileCheck judge the test as it stands, to tell a failing one from a stale one.
    pub judges_old_text: bool,
    /// Rewrite the prefixes of the RUN lines before the checks.
    pub reprefix: Option<Reprefix>,
}

pub fn run(env: &Environment, request: &Request, selected: &Selected) -> Outcome {
    let outcome = Job::open(env, selected).and_then(|job| travel(&job, request));
    outcome.unwrap_or_else(|stop| selected.stopped(Vec::new(), *stop))
}

fn travel(job: &Job, request: &Request) -> Result<Outcome, Stop> {
    let key = remembered::key(job, request);
    if let Some(outcome) = key.as_ref().and_then(|key| remembered::recall(job, key)) {
        return Ok(outcome);
    }
    let sides = Sides::of(job)?;
    let text = sides.as_ref().map_or(&job.text, |sides| &sides.ours);
    let test = regenerate::parse(job, text)?;
    let steps = regenerate::steps(&test, request)?;
    let session = job.session(text, regenerate::llc_like(&test, request).as_deref());
    let road = Road { job, request, session: &session, steps };
    let outcome = match &sides {
        Some(sides) => sides.resolve(&road, &test),
        None => update(&road, &test),
    };
    let outcome = outcome.unwrap_or_else(|stop| job.selected.stopped(Vec::new(), *stop));
    key.and_then(|key| remembered::store(job, &key, &session.footprint(), &outcome));
    Ok(outcome)
}

fn update(road: &Road, test: &Test) -> Result<Outcome, Stop> {
    let Road { job, request, session, .. } = *road;
    if request.only_failing
        && let Some(outcome) = unless_failing(job, session, test)?
    {
        return Ok(outcome);
    }
    let regenerated = road.regenerate(test)?;
    let (is_generated, has_other_checks) =
        (regenerated.text.is_some(), regenerated.has_other_checks);
    let mut outcome = conclude(road, test, regenerated);
    // Unchanged checks that were all generated from this very output need no judge.
    let is_in_doubt = job.env.verify && outcome.status == Status::Unchanged && has_other_checks;
    if (request.judges_old_text || is_in_doubt) && outcome.status != Status::Error {
        let judgement = guard::judge(job, session, test, Feed::Stdin)?;
        if outcome.status == Status::Unchanged {
            outcome.diagnostics.extend(judgement.unverified);
        }
        if let Some(rejection) = judgement.rejection {
            mark_failing(&mut outcome, test, rejection);
        }
    }
    if !is_generated && outcome.status == Status::Unchanged {
        outcome.status = Status::Skipped;
        if outcome.diagnostics.iter().all(|diagnostic| diagnostic.code != Code::Skipped) {
            outcome.diagnostics.push(Diagnostic::note(Code::Skipped, "no RUN line yields checks"));
        }
    }
    Ok(outcome)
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

/// Takes a new text through the guard.
fn conclude(road: &Road, before: &Test, regenerated: Regenerated) -> Outcome {
    let Regenerated { text, mut diagnostics, disagreements, edit, .. } = regenerated;
    let job = road.job;
    let after = text.as_deref().unwrap_or(&job.text);
    diagnostics.extend(crate::commands::lint::saved_functions(&before.file));
    if edit == Edit::Checks {
        diagnostics.extend(crate::commands::lint::dead_prefixes(before));
    }
    let explain = |(part, name): FunctionKey| {
        disagreements.get(&(part.map(str::to_owned), name.to_owned())).cloned()
    };
    let change = Change { before, after, edit, feed: Feed::Stdin, explain: Some(&explain) };
    let mut outcome = guard::conclude(job, road.session, &change, diagnostics);
    if matches!(outcome.status, Status::Refused | Status::Error) && edit == Edit::Prefixes {
        // No prefix has changed after all.
        outcome.diagnostics.retain(|d| d.code != Code::Prefixes || d.severity != Severity::Note);
    }
    if outcome.status == Status::Stale && edit == Edit::Checks {
        outcome.diagnostics.push(stale(before, after));
    }
    outcome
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
