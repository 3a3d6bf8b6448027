//! The one way from a new text to the disk. Every command that writes goes through [`conclude`].

mod addresses;
mod assertions;
mod kept_lines;
mod loss;
mod patch;
mod run_lines;

mod write;

use std::collections::HashMap;

pub use run_lines::RunChanges;

use super::verdict::{self, Verdict};
use crate::base::diagnostic::{Code, Diagnostic, Severity, Stop};
use crate::codediff::Tally;
use crate::codediff::side::Side;
use crate::exec::{Failure, Session};
use crate::generators;
use crate::model::{Test, UnitKey};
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
    /// What any of the others may.
    All,
    /// The same, for a command whose subject is the RUN lines, as [`RunChanges`] says.
    RunLines,
}

impl Edit {
    pub fn changes_prefixes(self) -> bool {
        matches!(self, Self::Prefixes | Self::All | Self::RunLines)
    }
}

pub struct Change<'a> {
    /// The job's text, or that text without its conflict markers.
    pub before: &'a Test<'a>,
    pub after: &'a str,
    pub edit: Edit,
    pub runs: &'a RunChanges,
    /// For each unit that loses a block, how its RUN lines differ.
    pub disagreements: &'a HashMap<UnitKey, String>,
    /// Whether FileCheck is known to reject the new text too.
    pub still_fails: bool,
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
    kept_lines::inspect(before, &after, change.edit, change.runs)?;
    let pairs = change.runs.pair_checkers(before, &after);
    addresses::inspect(before, &after)?;
    let ownership = [before, &after].map(generators::ownership);
    let mut losses = loss::find(before, &after, &ownership, &pairs, change.disagreements);
    if losses.is_empty() {
        losses.extend(assertions::checks_nothing(before, &after));
    }
    if change.edit != Edit::Directives {
        let input_of =
            |checker: usize| session.outputs(before, &[&before.checkers[checker]], &[]).ok()?.pop();
        for message in assertions::dropped((before, &ownership[0]), &after, &pairs, input_of) {
            match message.severity {
                Severity::Error => losses.push(message),
                _ => diagnostics.push(message),
            }
        }
    }
    if job.env.allow_loss {
        diagnostics.extend(losses.into_iter().map(loss::allowed));
    } else if let Some(last) = losses.pop() {
        diagnostics.append(&mut losses);
        return Err(last.into());
    }
    if job.verifies() {
        diagnostics.extend(require_pass(job, session, change, &after)?);
    }
    let mut outcome = job.outcome(Status::Stale, Vec::new());
    outcome.check_lines = Some((check_lines(before), check_lines(&after)));
    // What a removed RUN line checked is not lost by accident.
    if change.runs.removed.is_empty() {
        let old = Side::with_ownership(before, &ownership[0]);
        let new = Side::with_ownership(&after, &ownership[1]);
        outcome.functions = Tally::between(Some(&job.path), &old, &new);
    }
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

/// Refuses a text that lit would fail. Gives the warnings for one that it may not pass.
fn require_pass(
    job: &Job,
    session: &Session,
    &Change { before, runs, still_fails, .. }: &Change,
    after: &Test,
) -> Result<Vec<Diagnostic>, Stop> {
    let in_old_text = |mut diagnostic: Diagnostic| {
        kept_lines::relocate(std::slice::from_mut(&mut diagnostic), after, before);
        diagnostic
    };
    // A failure names its RUN line by its place among the new ones.
    let quoted = if runs.is_empty() { before } else { after };
    match verdict::judge_test(job, session, after)? {
        Verdict::Passes | Verdict::ExpectedFailure => Ok(Vec::new()),
        Verdict::Unknown(warnings) => Ok(warnings.into_iter().map(in_old_text).collect()),
        Verdict::Unsupported(why) => Err(verdict::unsupported(&why).into()),
        Verdict::Fails(failure) if still_fails && failure.is_rejection() => Ok(Vec::new()),
        Verdict::Fails(failure) if verdict::is_tests_fault(after, &failure) => {
            Err(rejected(quoted, &failure).into())
        }
        Verdict::Fails(failure) => Err(failure.diagnostic(&quoted.script).into()),
        Verdict::UnexpectedPass(line) => {
            let message = "with these checks the test passes despite this XFAIL, which lit counts as a failure";
            let found = in_old_text(Diagnostic::warning(Code::Failing, message).at(line));
            if job.selected.is_named {
                return Ok(vec![found.help("delete the XFAIL line, or take the update back")]);
            }
            let help = "it is left alone; if its bug is fixed, delete the XFAIL line, or name the test to update it";
            Err(found.severity(Severity::Error).help(help).into())
        }
    }
}

fn rejected(before: &Test, failure: &Failure) -> Diagnostic {
    let found = failure.diagnostic(&before.script);
    if !failure.is_rejection() {
        let message =
            format!("the rewritten test would fail, so it is left alone: {}", found.message);
        return Diagnostic { code: Code::Failing, message, ..found };
    }
    let run =
        before.script.runs.get(failure.run).map(|run| format!("line {}: {run}", run.line() + 1));
    let refusal = Diagnostic::error(
        Code::Failing,
        "FileCheck would reject the rewritten test, so it is left alone",
    );
    Diagnostic { line: found.line, ..refusal }
        .detail(run.unwrap_or_default())
        .detail(crate::base::text::excerpt(failure.stderr(), 16))
        .help(
            "its line numbers are those of the new text; if a hand-written directive is out of date, \
             update with --no-verify and then run `recheck mend`",
        )
}

fn check_lines(test: &Test) -> usize {
    test.file.checks(0..test.file.lines.len(), &test.prefixes()).count()
}
