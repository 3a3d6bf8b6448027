//! Faults that a test's text shows by itself. Nothing here runs a command.

pub mod fix;
mod gaps;
mod prefixes;
mod spelling;

pub use prefixes::dead_prefixes;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::platform::from_os;
use crate::base::text::decode_owned;
use crate::model::Test;
use crate::pipeline::job::Selected;
use crate::pipeline::outcome::{Outcome, Status};
use crate::syntax::options::{Key, Options};
use crate::syntax::{TestFile, conflict};

pub fn run(selected: &Selected) -> Outcome {
    let name = from_os(selected.path.file_name().unwrap_or_default());
    match selected.read().and_then(|bytes| findings(&name, &decode_owned(bytes))) {
        Ok(found) if found.is_empty() => {
            Outcome::new(selected.path.clone(), Status::Unchanged, found)
        }
        Ok(found) => Outcome::new(selected.path.clone(), Status::Flagged, found),
        Err(stop) => selected.stopped(Vec::new(), *stop),
    }
}

pub fn findings(name: &str, text: &str) -> Result<Vec<Diagnostic>, Stop> {
    let test = Test::read(name, text);
    let conflicts = match &test {
        Ok(test) => conflicts(&test.file),
        Err(_) => conflicts(&TestFile::parse(name, text)),
    };
    // With both sides of a merge in the text, any other finding would be a guess.
    if !conflicts.is_empty() {
        return Ok(conflicts);
    }
    let test = test?;
    let mut found = saved_functions(&test.file);
    // The saved option explains every gap.
    if found.is_empty() {
        found = gaps::find(&test);
    }
    found.extend(dead_prefixes(&test));
    found.extend(prefixes::unused(&test));
    found.sort_by_key(|finding| finding.line);
    Ok(found)
}

fn conflicts(file: &TestFile) -> Vec<Diagnostic> {
    let describe = |hunk: &conflict::Hunk| {
        let found = Diagnostic::error(Code::ConflictMarker, "this merge conflict is not resolved");
        let is_generated = !file.notes.is_empty() && hunk.first_of_its_own(file).is_none();
        let found = found.at(hunk.span.start);
        if is_generated { found.fix("update") } else { found.help("resolve it by hand") }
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
