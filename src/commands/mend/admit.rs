//! Turns away the tests whose failure says nothing about their directives.

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::pipeline::verdict;
use crate::syntax::conflict;

pub fn admit(job: &Job, test: &Test) -> Result<(), Stop> {
    if !job.selected.is_named && !test.file.notes.is_empty() {
        return Err(skipped("its checks are generated"));
    }
    if let Some(hunk) = conflict::hunks(&test.file).iter().find(|hunk| hunk.closed) {
        let conflict = Diagnostic::error(Code::ConflictMarker, "this merge conflict is unresolved");
        return Err(conflict.at(hunk.span.start).help("keep one side, then mend that").into());
    }

    unsupported(job, test).map_or(Ok(()), |why| Err(verdict::unsupported(&why).into()))
}

/// Why lit would not run the test here, where its configuration cannot be asked. A feature that only lit's configuration knows, such as
/// `clang-driver`, gets the benefit of the doubt.
fn unsupported(job: &Job, test: &Test) -> Option<String> {
    let facts = job.facts();
    test.script.unmet(&facts.features).filter(|_| job.tools.config.is_none())?;
    let is_known = |name: &&str| {
        let is_about_llvm = *name == "asserts"
            || name.starts_with("target=")
            || name.ends_with("-registered-target");
        name.starts_with("system-") || (is_about_llvm && facts.version.is_some())
    };
    let names = test
        .script
        .requires
        .iter()
        .flat_map(|(_, text)| text.split([' ', '(', ')', '!', '&', '|']));
    let mut features = facts.features.clone();
    features.extend(names.filter(|name| !is_known(name)).map(str::to_owned));
    test.script.unmet(&features)
}

fn skipped(why: &str) -> Stop {
    Diagnostic::note(Code::Skipped, why).into()
}
