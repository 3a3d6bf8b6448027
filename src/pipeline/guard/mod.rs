//! The one way from a new text to the disk. Every command that writes goes through [`conclude`].

mod addresses;
mod kept_lines;
mod loss;
mod patch;
mod verify;
mod write;

pub use verify::judge;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::codediff::Tally;
use crate::exec::{Feed, Session};
use crate::model::Test;
use crate::model::coverage::FunctionKey;
use crate::pipeline::job::{Job, Mode};
use crate::pipeline::outcome::{Outcome, Status};

/// What a command may touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Lines of checks, their separators, the NOTE and the trailer.
    Checks,
    /// Also the prefixes of RUN lines, and blocks that no RUN line reads.
    Prefixes,
    /// Directives wherever they stand in a line, as hand-written tests have them.
    Directives,
}

/// Says how the RUN lines disagree on a function, if that is why it lost checks.
pub type Explain<'a> = &'a dyn Fn(FunctionKey) -> Option<String>;

pub struct Change<'a> {
    /// The job's text, or that text without its conflict markers.
    pub before: &'a Test<'a>,
    pub after: &'a str,
    pub edit: Edit,
    /// How the session's commands were fed, so that their output is used again.
    pub feed: Feed,
    pub explain: Option<Explain<'a>>,
}

/// Writes or previews a change unless it does harm. `diagnostics` are those gathered so far.
pub fn conclude(
    job: &Job,
    session: &Session,
    change: &Change,
    mut diagnostics: Vec<Diagnostic>,
) -> Outcome {
    if change.after == job.text {
        return job.outcome(Status::Unchanged, diagnostics);
    }
    match inspect_and_deliver(job, session, change, &mut diagnostics) {
        Ok(outcome) => Outcome { diagnostics, ..outcome },
        Err(stop) => job.selected.stopped(diagnostics, *stop),
    }
}

fn inspect_and_deliver(
    job: &Job,
    session: &Session,
    change: &Change,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Outcome, Stop> {
    let before = change.before;
    let dialect =
        crate::lit::Dialect { force_branches: before.script.is_forced(), ..job.dialect() };
    let after = Test::parse(&job.name, change.after, &dialect)?;
    kept_lines::inspect(before, &after, change.edit)?;
    addresses::inspect(before, &after)?;
    let mut losses = loss::find(before, &after, change.explain);
    if job.env.allow_loss {
        diagnostics.extend(losses.into_iter().map(loss::allowed));
    } else if let Some(last) = losses.pop() {
        diagnostics.append(&mut losses);
        return Err(last.into());
    }
    if job.env.verify {
        let mut judgement = judge(job, session, &after, change.feed)?;
        diagnostics.append(&mut judgement.unverified);
        if let Some((checker, message)) = judgement.rejection {
            return Err(rejected(before, checker, &message).into());
        }
    }

    let mut outcome = job.outcome(Status::Stale, Vec::new());
    outcome.check_lines = Some((check_lines(before), check_lines(&after)));
    outcome.functions = Tally::between(before, &after);
    match job.env.mode {
        Mode::Write => {
            write::replace(job, change.after)?;
            outcome.status = Status::Updated;
            if change.edit == Edit::Checks {
                kept_lines::relocate(diagnostics, before, &after);
            }
        }
        Mode::Preview { diff } => outcome.patch = diff.then(|| patch::of(job, change.after)),
    }
    Ok(outcome)
}

fn rejected(before: &Test, checker: usize, message: &str) -> Diagnostic {
    let diagnostic = Diagnostic::error(
        Code::Failing,
        "FileCheck would reject the rewritten test, so it is left alone",
    );
    let located = match before.checkers.get(checker) {
        Some(checker) => diagnostic.at(checker.line).detail(before.describe(checker)),
        None => diagnostic,
    };
    located.detail(crate::base::text::excerpt(message, 16)).help(
        "its line numbers are those of the new text; if a hand-written directive is out of date, \
         update with --no-verify and then run `recheck mend`",
    )
}

fn check_lines(test: &Test) -> usize {
    test.file.checks(0..test.file.lines.len(), &test.prefixes()).count()
}
