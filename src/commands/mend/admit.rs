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
    job.ruled_out_by_llc(test).map_or(Ok(()), |why| Err(verdict::unsupported(&why).into()))
}

/// For a test that fails. One that passes may hold conflict markers as its input.
pub fn require_no_conflict(test: &Test) -> Result<(), Stop> {
    if let Some(hunk) = conflict::hunks(&test.file).iter().find(|hunk| hunk.closed) {
        let conflict = Diagnostic::error(Code::ConflictMarker, "this merge conflict is unresolved");
        return Err(conflict.at(hunk.span.start).help("keep one side, then mend that").into());
    }
    Ok(())
}

fn skipped(why: &str) -> Stop {
    Diagnostic::note(Code::Skipped, why).into()
}
