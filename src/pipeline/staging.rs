//! What a hook must add to a test's outcome: the commit holds the index, not the work tree.

use std::path::Path;

use super::Version;
use super::job::Selected;
use super::neighbours::named_files;
use super::outcome::{Outcome, Standing};
use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Severity};
use crate::base::git::Repository;
use crate::base::platform::from_os;
use crate::base::text::{list, shell_quote};

/// A test that passes here is not known to in the commit if it read a file that is not staged.
pub fn standing_in_commit(test: &Version) -> Standing {
    let job = test.job;
    let named = named_files(test.as_lit(), job.path).into_iter().map(|(_, real)| real);
    let read = job.session.footprint().dependencies;
    let mut inputs: Vec<_> = named.chain(read.neighbours(job.folder())).collect();
    if inputs.is_empty() {
        return Standing::Passes;
    }
    job.session.mark_outcome_uncacheable("it depends on git's index");
    let Ok(repository) = Repository::discover(Path::new(".")) else { return Standing::Passes };
    // A folder of headers may well hold other people's unfinished files.
    inputs = inputs.iter().flat_map(|input| input.canonicalize()).collect();
    inputs.retain(|input| input.starts_with(repository.root()) && input.is_file());
    let unstaged = if inputs.is_empty() { Ok(Vec::new()) } else { repository.unstaged(&inputs) };
    let paths = Vec::from_iter(unstaged.iter().flatten().map(from_os));
    if paths.is_empty() {
        return Standing::Passes;
    }
    let message = format!("it reads {}, which is not staged as it stands", list(&paths));
    let quoted = Vec::from_iter(paths.iter().map(|path| shell_quote(path)));
    let help = format!("git add {}", quoted.join(" "));
    test.say([Diagnostic::error(Code::Unstaged, message).help(help).kind(FailureKind::Unjudged)]);
    Standing::Unjudged
}

/// If only the staged text is at fault, the way out is to stage the work tree's.
pub fn explain(outcome: &mut Outcome, staged: &Selected, process: impl Fn(&Selected) -> Outcome) {
    let on_disk = Selected { content: None, ..staged.clone() };
    let differs = || on_disk.read().is_ok_and(|bytes| Some(bytes) != staged.content);
    if staged.content.is_some() && outcome.fails() && differs() && !process(&on_disk).fails() {
        let path = from_os(&staged.path);
        for error in outcome.diagnostics.iter_mut().filter(|d| d.severity == Severity::Error) {
            error.help =
                Some(format!("the work tree has the repair: git add {}", shell_quote(&path)));
            error.fix = None;
        }
    }
}
