//! Runs what a generator asks for.

use std::path::Path;

use crate::base::diagnostic::{Code, Diagnostic, Halt, Severity};
use crate::base::platform;

use crate::exec::{Cause, Failure, Output, ScriptCall};
use crate::generators::Invocation;
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::pipeline::verdict::lacks_target;

/// The output of each invocation. Commands run side by side where they can.
pub fn run(job: &Job, test: &Test, invocations: &[Invocation]) -> Result<Vec<Output>, Halt> {
    let (mut checkers, mut pipelines) = (Vec::new(), Vec::new());
    for invocation in invocations {
        match invocation {
            Invocation::Input(checker) => checkers.push(&test.checkers[*checker]),
            Invocation::Commands { checker, pipeline, stdin } => {
                pipelines.push((test.checkers[*checker].run, &pipeline[..], stdin.as_str()));
            }
            Invocation::Script { .. } => {}
        }
    }
    let mut inputs = job
        .session
        .outputs(test, &checkers, &pipelines)
        .map_err(|failure| halt_for(job, test, &failure))?;
    let (mut others, mut inputs) =
        (inputs.split_off(checkers.len()).into_iter(), inputs.into_iter());
    let output_of = |invocation: &Invocation| match invocation {
        Invocation::Input(_) => Ok(inputs.next().unwrap_or_default()),
        Invocation::Commands { .. } => Ok(others.next().unwrap_or_default()),
        Invocation::Script { path, text, is_optional } => {
            delegate(job, test, (path, *is_optional), text)
        }
    };
    invocations.iter().map(output_of).collect()
}

fn delegate(
    job: &Job,
    test: &Test,
    (named, is_optional): (&str, bool),
    text: &str,
) -> Result<Output, Halt> {
    job.session.mark_uncacheable("what a script reads is not known");
    let path = job.tools.toolchain.script(named, job.folder()).ok_or_else(|| {
        let message = format!("only {named} can write its checks, and this checkout lacks it");
        let why = Diagnostic::error(Code::ToolMissing, message)
            .help("name its folder with --utc-dir, or run it on the test yourself");
        let why = match test.file.notes.iter().find(|note| note.script == named) {
            Some(note) => why.at(note.line).detail(test.file.lines[note.line].text),
            None => why,
        };
        match is_optional {
            true => Diagnostic { code: Code::Skipped, ..why.severity(Severity::Note) }.skip(),
            false => why.refuse(),
        }
    })?;
    run_script(job, test, (&path, &[]), text, &[]).map(Output::new).map_err(|cause| {
        // The script ran all the RUN lines, so none of them is known to be at fault.
        let file = platform::from_os(path.file_name().unwrap_or_default());
        halt_for(job, test, &Failure::new(usize::MAX, &file, cause))
    })
}

/// What a script with these arguments makes of a text. It is given the outputs that are known.
pub fn run_script(
    job: &Job,
    test: &Test,
    (script, arguments): (&Path, &[String]),
    text: &str,
    known: &[(Invocation, Output)],
) -> Result<String, Cause> {
    let mut outputs = Vec::new();
    for (invocation, output) in known {
        match invocation {
            Invocation::Input(checker) => {
                outputs.push((&test.checkers[*checker].producer[..], output.clone()))
            }
            Invocation::Commands { pipeline, stdin, .. } if stdin.is_empty() => {
                outputs.push((&pipeline[..], output.clone()))
            }
            _ => {}
        }
    }
    job.session.rewritten_by(&ScriptCall { script, arguments, outputs: &outputs }, text)
}

/// A command that fails is an error, unless the test is not meant to work with these tools.
fn halt_for(job: &Job, test: &Test, failure: &Failure) -> Halt {
    let (script, features) = (&test.script, job.features());
    let error = failure.diagnostic(script);
    let is_forced = script.runs.get(failure.run).is_some_and(|run| run.forced);
    let why = match script.unmet(features) {
        _ if failure.program == "llc" && job.tools.executable("llc").is_err() => {
            return error.fail();
        }
        _ if lacks_target(job, test, failure) => {
            format!("this {} was built without its target", failure.program)
        }
        _ if job.tools.config.as_ref().is_some_and(|config| config.unsupported) => {
            "it cannot be regenerated here, where lit skips its folder".to_owned()
        }
        Some(unmet) => format!("it cannot be regenerated here, where `{unmet}` rules it out"),
        None if is_forced => "it cannot be regenerated here, where its `%if` is false".to_owned(),
        None if script.expected_failure(features).is_some() => {
            "it is expected to fail, and does".to_owned()
        }
        None => return error.fail(),
    };
    Diagnostic { line: error.line, detail: error.detail, ..Diagnostic::note(Code::Skipped, why) }
        .skip()
}
