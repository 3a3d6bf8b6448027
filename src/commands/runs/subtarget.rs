//! Whether the compiler knows the processor and the features that a change asks for.

use super::change::Change;
use super::filter::{Filter, compiler};
use super::option::FEATURES;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::shell_quote;
use crate::model::Test;
use crate::pipeline::Version;
use crate::pipeline::job::{Environment, Job, Opened, Selected};
use crate::pipeline::verdict::lacks_target;

/// Asks the tools of the first test with a matching line, about an empty input.
pub fn require_known(
    env: &Environment,
    tests: impl Iterator<Item = Selected>,
    filter: &Filter,
    change: &Change,
) -> Result<(), Halt> {
    let settings = change.settings().iter().filter(|s| ["mcpu", FEATURES].contains(&&*s.name));
    let flags: Vec<_> =
        settings.map(|s| shell_quote(&format!("-{s}")).replace('%', "%%")).collect();
    let ask = |selected: Selected| {
        let opened = Opened::new(env, &selected).ok()?;
        let job = Job::new(env, &selected, &opened);
        let test = job.parse_all_branches(job.text).ok()?;
        let command =
            filter.runs(&test).iter().find_map(|&run| compiler(&test.script.runs[run]))?;
        let asked = change.settings().iter().find(|setting| setting.name == "mtriple");
        let own = || test.target_of(std::slice::from_ref(command), None).effective_triple();
        let triple = asked.and_then(|setting| setting.value.clone()).or_else(own)?;
        let tool = if command.program() == "llvm-mc" { "llvm-mc -triple" } else { "llc -mtriple" };
        let (triple, flags) = (shell_quote(&triple), flags.join(" "));
        let text = format!("; RUN: echo | {tool}={triple} {flags} -filetype=null | FileCheck %s\n");
        let probe = job.parse(&text).ok()?;
        Some(complaint(&job, &probe, &[probe.checkers.first()?.run]).ok().flatten())
    };
    match tests.take_while(|_| !flags.is_empty()).find_map(ask).flatten() {
        Some(unknown) => Err(Diagnostic { code: Code::BadOption, line: None, ..unknown }.fail()),
        None => Ok(()),
    }
}

/// Refuses RUN lines that their compiler cannot run as they are meant.
pub fn require_compiled(test: &Version, runs: &[usize]) -> Result<(), Halt> {
    let unknown =
        complaint(test.job, test.all_branches(), runs).map_err(|halt| test.blame(halt))?;
    unknown.map_or(Ok(()), |unknown| Err(test.blame(unknown.refuse())))
}

/// What the compiler says of a name that it does not know. The error is any other failure.
fn complaint(job: &Job, test: &Test, runs: &[usize]) -> Result<Option<Diagnostic>, Halt> {
    let is_wanted = |run: usize| runs.contains(&run) && !test.script.runs[run].forced;
    let checkers: Vec<_> = test.checkers.iter().filter(|checker| is_wanted(checker.run)).collect();
    let failure = job.session.outputs(test, &checkers, &[]).err();
    let unknown = job.session.unknown_subtarget(|run, _| is_wanted(run));
    // A compiler that does not know the processor may well crash after saying so.
    let before_failing = failure.as_ref().and_then(|failure| {
        let said = failure.stderr().lines().find(|line| line.contains("' is not a recognized "))?;
        Some((failure.run, said.to_owned()))
    });
    if let Some((run, said)) = unknown.or(before_failing) {
        let message = "the compiler does not know a processor or a feature that is asked for";
        let error = Diagnostic::error(Code::UnknownSubtarget, message).detail(&said);
        let help = "correct its name, narrow --where, or name a newer build with --llvm-bin";
        let error = error.at(test.script.runs[run].line()).help(help);
        return Ok(Some(Diagnostic { gist: Some(said.into()), ..error }));
    }
    // The verdict decides on a line whose tools are not at hand.
    let Some(failure) = failure.filter(|failure| !failure.cause.is_unavailable()) else {
        return Ok(None);
    };
    if lacks_target(job, test, &failure) {
        return Err(Halt::skipped(format!(
            "this {} was built without its target",
            failure.program
        )));
    }
    if test.script.expected_failure(job.features()).is_some() {
        return Ok(None);
    }
    let found = failure.diagnostic(&test.script);
    if found.code != Code::CommandFailed || !runs.contains(&failure.run) {
        return Err(found.fail());
    }
    let message = format!("the test is left alone, since with this change {}", found.message);
    let help = "move what it cannot compile to another test, or leave this one out";
    Err(Diagnostic { code: Code::Failing, message, ..found }.help(help).refuse())
}
