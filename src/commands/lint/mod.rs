//! Faults that a test's text shows by itself. Only `--fix` runs the test.

pub mod fix;
mod gaps;
mod prefixes;
mod spelling;

use std::collections::BTreeSet;

pub use gaps::find as gaps;

use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::model::Test;
use crate::pipeline::guard::words_of_readers;
use crate::pipeline::job::{Environment, Job, Opened, Selected};
use crate::pipeline::outcome::{Action, Outcome};
use crate::syntax::options::{Key, Options};
use crate::syntax::{TestFile, conflict};

pub fn run(env: &Environment, selected: &Selected) -> Outcome {
    let lint = |opened: Opened| {
        let job = Job::new(env, selected, &opened);
        // With both sides of a merge in the text, any other finding would be a guess.
        let has_marker = job.text.contains("<<<<<<<");
        let conflicts = has_marker.then(|| conflicts(&TestFile::parse(job.name, job.text)));
        match conflicts.filter(|found| !found.is_empty()) {
            Some(conflicts) => Ok(conflicts),
            None => Ok::<_, Halt>(findings(&job.parse_all_branches(job.text)?, Some(&job))),
        }
    };
    match Opened::new(env, selected).and_then(lint) {
        Ok(found) if found.is_empty() => Outcome::new(&selected.path, Action::None, found),
        Ok(found) => Outcome::new(&selected.path, Action::Flagged, found),
        Err(halt) => Outcome::halted(&selected.path, halt),
    }
}

/// Without a job, nothing is known but the text.
pub fn findings(test: &Test, job: Option<&Job>) -> Vec<Diagnostic> {
    let mut found = saved_functions(&test.file);
    // The saved option explains every gap.
    if found.is_empty() {
        found = gaps(test);
    }
    found.extend(dead_prefixes(test, job));
    let mut unused = prefixes::unused(test);
    // A configuration that cannot be loaded may well allow them.
    let may_allow = |job: &Job| {
        job.tools.config.is_none() && job.env.suites.mention(job.folder(), "allow-unused-prefixes")
    };
    if !unused.is_empty() && !job.is_some_and(may_allow) {
        found.append(&mut unused);
    }
    found.sort_by_key(|finding| finding.line);
    found
}

pub fn dead_prefixes(test: &Test, job: Option<&Job>) -> Vec<Diagnostic> {
    prefixes::dead(test, || job.map_or_else(BTreeSet::new, words_of_readers))
}

fn conflicts(file: &TestFile) -> Vec<Diagnostic> {
    let describe = |hunk: &conflict::Hunk| {
        let found = Diagnostic::error(Code::ConflictMarker, "this merge conflict is not resolved");
        let is_generated = !file.notes.is_empty() && hunk.first_of_its_own(file).is_none();
        let found = found.at(hunk.span.start);
        if is_generated { found.fix(WayOut::Update) } else { found.help("resolve it by hand") }
    };
    conflict::hunks(file).iter().map(describe).collect()
}

pub fn saved_functions(file: &TestFile) -> Vec<Diagnostic> {
    let saved = file.notes.iter().filter_map(|note| {
        // Other generators have options that this table lacks, so only this one is read.
        let start = note.arguments.find("--function ").or(note.arguments.find("--function="))?;
        let option = note.arguments[start..].split(" --").next()?;
        Some((note.line, Options::parse(option).ok()?.value(Key::Function)?.to_owned()))
    });
    let describe = |(line, name): (usize, String)| {
        let message =
            format!("the NOTE saves `--function {name}`, so no other function is updated");
        Diagnostic::warning(Code::SavedFunction, message)
            .at(line)
            .about(&name)
            .help("delete that option from the NOTE line, and update the test")
    };
    saved.map(describe).collect()
}
