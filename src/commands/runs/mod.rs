//! `recheck runs`: lists, adds, removes and changes RUN lines by what they mean.

mod add;
mod change;
mod edit;
mod filter;
pub mod list;
mod option;
mod placement;
mod remove;
mod rename;
mod scratch;
mod subtarget;

pub use add::Add;
pub use change::Change;
pub use edit::EditLines;
pub use filter::Filter;
pub use option::Setting;
pub use remove::Remove;
pub use rename::Rename;
pub use subtarget::require_known;

use super::fix::old_line;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::exec::Session;
use crate::lit::Dialect;
use crate::model::Test;
use crate::pipeline::guard::{Edit, RunChanges};
use crate::pipeline::job::Job;
use crate::pipeline::{Proposal, Rewriter};
use crate::syntax::TestFile;

/// A line behind a `%if` is a RUN line of the test, whether or not it runs here.
fn dialect<'j>(job: &'j Job) -> Dialect<'j> {
    Dialect { force_branches: true, ..job.dialect() }
}

fn parse<'t>(job: &'t Job, text: &'t str) -> Result<Test<'t>, Stop> {
    Test::parse(&job.name, text, &dialect(job))
}

fn skip(why: &str) -> Stop {
    Diagnostic::note(Code::Skipped, why).into()
}

/// Has another command work on `text`, which is `original` with other RUN lines.
fn follow_with(
    next: &dyn Rewriter,
    (job, session): (&Job, &Session),
    (original, text): (&Test, String),
    runs: RunChanges,
    diagnostics: &mut Vec<Diagnostic>,
) -> Result<Proposal, Stop> {
    let edited = next.parse(job, &text)?;
    let mut found = Vec::new();
    let mut result = next.propose(job, session, &edited, &mut found);
    let stop = result.as_mut().err().map(|stop| &mut **stop);
    point_into(&original.file, &edited.file, found.iter_mut().chain(stop));
    diagnostics.append(&mut found);
    drop(edited);
    let proposal = result?;
    Ok(Proposal { text: proposal.text.or(Some(text)), edit: Edit::RunLines, runs, ..proposal })
}

/// Makes messages about an edited text point into the one on disk.
fn point_into<'d>(
    original: &TestFile,
    edited: &TestFile,
    diagnostics: impl IntoIterator<Item = &'d mut Diagnostic>,
) {
    for line in diagnostics.into_iter().filter_map(|diagnostic| diagnostic.line.as_mut()) {
        *line = old_line(original, edited, *line - 1) + 1;
    }
}

fn proposal(text: String, runs: RunChanges) -> Proposal {
    Proposal { text: Some(text), edit: Edit::RunLines, runs, ..Proposal::default() }
}
