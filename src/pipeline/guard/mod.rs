//! The one way from a new text to the disk. Every command that writes goes through [`conclude`].

mod addresses;
mod assertions;
mod kept_lines;
mod loss;
mod patch;
mod verify;
mod write;

use std::collections::HashMap;

pub use verify::judge;

use crate::base::diagnostic::{Code, Diagnostic, Severity, Stop};
use crate::codediff::Tally;
use crate::exec::{Feed, Session};
use crate::model::Test;
use crate::model::UnitKey;
use crate::pipeline::job::{Job, Mode};
use crate::pipeline::outcome::{Outcome, Status};

/// What a command may touch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Edit {
    /// Lines of checks, their separators, the NOTE and the trailer.
    #[default]
    Checks,
    /// Also the prefixes of RUN lines, and blocks that no RUN line reads.
    Prefixes,
    /// Directives wherever they stand in a line, as hand-written tests have them.
    Directives,
}

pub struct Change<'a> {
    /// The job's text, or that text without its conflict markers.
    pub before: &'a Test<'a>,
    pub after: &'a str,
    pub edit: Edit,
    /// For each unit that loses a block, how its RUN lines differ.
    pub disagreements: &'a HashMap<UnitKey, String>,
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
    let mut losses = loss::find(before, &after, change.disagreements);
    if losses.is_empty() {
        losses.extend(assertions::checks_nothing(before, &after));
    }
    if change.edit != Edit::Directives {
        let input_of = |checker: usize| {
            session.inputs(before, &[&before.checkers[checker]], Feed::Stdin).pop()?.ok()
        };
        for message in assertions::dropped(before, &after, input_of) {
            if message.severity == Severity::Error { &mut losses } else { &mut *diagnostics }
                .push(message);
        }
    }
    if job.env.allow_loss {
        diagnostics.extend(losses.into_iter().map(loss::allowed));
    } else if let Some(last) = losses.pop() {
        diagnostics.append(&mut losses);
        return Err(last.into());
    }
    if job.env.verify {
        let mut judgement = match change.edit {
            // A hand-written test may print its own lines or their numbers, so it must see the new text.
            Edit::Directives => {
                judge(job, &job.session(change.after, None), &after, Feed::AsWritten)?
            }
            _ => judge(job, session, &after, Feed::Stdin)?,
        };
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
