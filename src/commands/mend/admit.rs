//! Turns away the tests whose failure says nothing about their directives.

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::exec::process::Exit;
use crate::exec::{Cause, Failure};
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::syntax::conflict;

pub fn admit(job: &Job, test: &Test) -> Result<(), Stop> {
    if !job.selected.is_named && !test.file.notes.is_empty() {
        return Err(skipped("its checks are generated"));
    }
    if let Some(hunk) = conflict::hunks(&test.file).iter().find(|hunk| hunk.closed) {
        let conflict = Diagnostic::error(Code::ConflictMarker, "this merge conflict is unresolved");
        return Err(conflict.at(hunk.span.start).help("keep one side, then mend that").into());
    }
    if test.checkers.is_empty() {
        return Err(skipped("no RUN line gives its directives to FileCheck"));
    }
    if test.script.is_expected_to_fail(&job.facts().features) {
        return Err(skipped("it is expected to fail"));
    }
    unsupported(job, test).map_or(Ok(()), |why| Err(not_for_here(&why)))
}

/// Why lit would not run the test here. A feature that only lit's configuration knows, such as
/// `clang-driver`, gets the benefit of the doubt.
fn unsupported(job: &Job, test: &Test) -> Option<String> {
    let facts = job.facts();
    test.script.unmet(&facts.features)?;
    let is_known = |name: &&str| {
        let is_about_llvm = *name == "asserts"
            || name.starts_with("target=")
            || name.ends_with("-registered-target");
        name.starts_with("system-") || (is_about_llvm && facts.version.is_some())
    };
    let names =
        test.script.requires.iter().flat_map(|text| text.split([' ', '(', ')', '!', '&', '|']));
    let mut features = facts.features.clone();
    features.extend(names.filter(|name| !is_known(name)).map(str::to_owned));
    test.script.unmet(&features)
}

/// A command's failure is an error, unless the test says that it needs what may be missing.
pub fn failure(job: &Job, test: &Test, failure: &Failure) -> Stop {
    match test.script.unmet(&job.facts().features) {
        Some(why) if matches!(failure.cause, Cause::Failed { exit: Exit::Code(_), .. }) => {
            not_for_here(&why)
        }
        _ => failure.diagnostic(&test.script).into(),
    }
}

fn not_for_here(why: &str) -> Stop {
    Box::new(
        skipped(&format!("it does not run here ({why})")).help("--feature NAME declares a feature"),
    )
}

fn skipped(why: &str) -> Stop {
    Diagnostic::note(Code::Skipped, why).into()
}
