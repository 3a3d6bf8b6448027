//! Runs what a generator asks for.

use std::fs;
use std::path::Path;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::platform;
use crate::base::text::{decode_owned, encode};
use crate::exec::{Cause, Failure, Feed, Output, Session};
use crate::generators::Invocation;
use crate::model::Test;
use crate::pipeline::job::Job;

/// The output of each invocation. Commands run side by side where they can.
pub fn run(
    job: &Job,
    session: &Session,
    test: &Test,
    invocations: &[Invocation],
) -> Result<Vec<Output>, Stop> {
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
    let mut inputs = session.inputs(test, &checkers, Feed::Stdin).into_iter();
    let mut others = session.outputs(&pipelines).into_iter();
    let output_of = |invocation: &Invocation| {
        let result = match invocation {
            Invocation::Input(_) => inputs.next(),
            Invocation::Commands { .. } => others.next(),
            Invocation::Script { file, text } => return run_script(job, session, test, file, text),
        };
        result.unwrap_or(Ok(Output::default())).map_err(|failure| stop_for(job, test, &failure))
    };
    invocations.iter().map(output_of).collect()
}

fn run_script(
    job: &Job,
    session: &Session,
    test: &Test,
    file: &str,
    text: &str,
) -> Result<Output, Stop> {
    // What a script reads is not known, and it may appear by the next run.
    session.mark_unrepeatable();
    let path = job.toolchain.script(file).ok_or_else(|| {
        let message =
            format!("its checks come from {file}, which is not in this checkout's llvm/utils");
        Diagnostic::note(Code::Skipped, message)
            .help("name its folder with --utc-dir, or run it on the test yourself")
    })?;
    rewrite_a_copy(job, session, &path, text).map(Output::new).map_err(|cause| {
        // The script ran all the RUN lines, so none of them is known to be at fault.
        stop_for(job, test, &Failure { run: usize::MAX, program: file.to_owned(), cause })
    })
}

fn rewrite_a_copy(
    job: &Job,
    session: &Session,
    script: &Path,
    input: &str,
) -> Result<String, Cause> {
    let copy = session.workspace().copy_among_neighbours(&encode(input))?;
    if script.metadata().is_ok_and(|metadata| platform::runs_scripts_by_itself(&metadata)) {
        session.run_script(script, std::slice::from_ref(&copy))?;
    } else {
        let python = job.toolchain.tool("python3").or_else(|_| job.toolchain.tool("python"))?;
        session.run_script(&python, &[script.to_owned(), copy.clone()])?;
    }
    Ok(decode_owned(fs::read(copy)?))
}

/// A command that fails is an error, unless the test is not meant to work with these tools.
fn stop_for(job: &Job, test: &Test, failure: &Failure) -> Stop {
    let (script, features) = (&test.script, &job.facts().features);
    let error = failure.diagnostic(script);
    let is_forced = script.runs.get(failure.run).is_some_and(|run| run.forced);
    let why = match script.unmet(features) {
        _ if failure.program == "llc" && job.toolchain.llc.is_none() => return error.into(),
        _ if failure.lacks_target() => {
            format!("this {} was built without its target", failure.program)
        }
        Some(unmet) => format!("it cannot be regenerated here, where `{unmet}` rules it out"),
        None if is_forced => "it cannot be regenerated here, where its `%if` is false".to_owned(),
        None if script.is_expected_to_fail(features) => {
            "it is expected to fail, and does".to_owned()
        }
        None => return error.into(),
    };
    Diagnostic { line: error.line, detail: error.detail, ..Diagnostic::note(Code::Skipped, why) }
        .into()
}
