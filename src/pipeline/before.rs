//! What the compiler before the change makes of a test.

use super::Version;
use super::job::{Job, Opened};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::exec::Output;
use crate::filecheck::Checker;

/// Programs that do the same in every build.
const HELPERS: &[&str] = &["FileCheck", "count", "not", "split-file"];

/// Hands `look` the test on disk, as run with the old tools. `None` without `--before`.
pub fn inspect<T>(
    job: &Job,
    look: impl FnOnce(&Version) -> Result<T, Halt>,
) -> Result<Option<T>, Halt> {
    let Some(suites) = &job.env.before else { return Ok(None) };
    job.session.mark_outcome_uncacheable("it depends on the old compiler");
    let opened = Opened::like(job, suites)?;
    let old_job = Job::new(job.env, job.selected, &opened);
    let old = Version::open(&old_job)?;
    require_own_tools(job, &old)?;
    look(&old).map(Some)
}

/// What each call of FileCheck reads, in the order of the test's checkers.
pub fn inputs(version: &Version) -> Result<Vec<Output>, Halt> {
    let test = version.as_lit();
    let checkers: Vec<&Checker> = test.checkers.iter().collect();
    let inputs = version.job.session.outputs(test, &checkers, &[]);
    inputs.map_err(|failure| failure.diagnostic(&test.script).fail())
}

/// A tool that the old build lacks would be taken from elsewhere, and hide a change.
fn require_own_tools(new: &Job, old: &Version) -> Result<(), Halt> {
    let builds =
        new.tools.toolchain.build_folder().zip(old.job.tools.toolchain.choice.llvm_bin.as_ref());
    let Some((new_build, old_build)) = builds else { return Ok(()) };
    for run in &old.as_lit().script.runs {
        for command in run.commands().filter(|command| !HELPERS.contains(&command.program())) {
            let name = command.program();
            let is_tool = crate::exec::snapshot::is_tool(name) && new_build.join(name).is_file();
            if is_tool && !old_build.join(name).is_file() {
                let message = format!("the old build, {}, has no {name}", old_build.display());
                let help = "build it there, or take the snapshot again";
                return Err(Diagnostic::error(Code::ToolMissing, message)
                    .at(run.line())
                    .help(help)
                    .fail());
            }
        }
    }
    Ok(())
}
