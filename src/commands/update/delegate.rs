//! Hands a test to one of the checkout's own update scripts, on a copy.

use std::fs;
use std::path::Path;

use super::regenerate::stop_for;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::platform;
use crate::base::text::{decode_owned, encode};
use crate::exec::{Cause, Failure, Session};
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::syntax::{Note, TestFile, Writer};

/// The text that a script makes of a test, with the test's other NOTE lines and its line endings.
pub fn run(job: &Job, session: &Session, test: &Test, script: &str) -> Result<String, Stop> {
    // What a script reads is not known, and it may appear by the next run.
    session.distrust();
    let path = job.toolchain.script(script).ok_or_else(|| {
        let message =
            format!("its checks come from {script}, which is not in this checkout's llvm/utils");
        Diagnostic::note(Code::Skipped, message)
            .help("name its folder with --utc-dir, or run it on the test yourself")
    })?;
    let result =
        rewrite_a_copy(job, session, &path, &input_for(&test.file, script)).map_err(|cause| {
            // The script ran all the RUN lines, so none of them is known to be at fault.
            stop_for(job, test, &Failure { run: usize::MAX, program: script.to_owned(), cause })
        })?;
    Ok(restore(&test.file, script, &TestFile::parse(&job.name, &result)))
}

/// A script wants its own NOTE on the first line, and deletes any other.
fn input_for(file: &TestFile, script: &str) -> String {
    let own = file.notes.iter().find(|note| note.script_name() == script).map(|note| note.line);
    let is_note = |index: &usize| file.notes.iter().any(|note| note.line == *index);
    let order = own.into_iter().chain((0..file.lines.len()).filter(|index| !is_note(index)));
    order.flat_map(|index| [file.lines[index].raw.trim_end_matches(['\r', '\n']), "\n"]).collect()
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

fn restore(old: &TestFile, script: &str, new: &TestFile) -> String {
    let mut writer = Writer::like(old);
    let is_own = |note: &&Note| note.script_name() == script;
    let own = new.notes.iter().find(is_own).map(|note| note.line);
    let is_alone = old.notes.iter().all(|note| is_own(&note));
    if !is_alone {
        let first_own = old.notes.iter().find(is_own).map(|note| note.line);
        for note in old.notes.iter().filter(|note| !is_own(note) || Some(note.line) == first_own) {
            let renewed = own.filter(|_| is_own(&note)).map(|line| new.lines[line].text);
            writer.add(&[renewed.unwrap_or(old.lines[note.line].text)]);
        }
    }
    for (index, line) in new.lines.iter().enumerate() {
        if is_alone || Some(index) != own {
            writer.add(&[line.raw.trim_end_matches(['\r', '\n'])]);
        }
    }
    writer.finish()
}
