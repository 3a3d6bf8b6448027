//! The outcomes of whole tests in the cache, so that a test whose text and tools are unchanged is
//! not even parsed.

use serde::{Deserialize, Serialize};

use super::job::Job;
use super::outcome::{Action, Outcome, Standing};
use crate::base::diagnostic::Diagnostic;
use crate::base::platform::from_os;
use crate::base::text::shell_quote;
use crate::exec::Dependencies;
use crate::exec::cache::Key;
use crate::mend::Proposal;

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Each program that ran, as its RUN line names it, with the digest of its files.
    programs: Vec<(String, String)>,
    dependencies: Dependencies,
    /// The digest of what `HEAD` had of the test, if that was asked.
    committed: Option<String>,
    standing: Standing,
    action: Action,
    diagnostics: Vec<Diagnostic>,
    proposals: Vec<Proposal>,
}

/// `settings` stands for the command and all its flags. It is `None` if the cache is off.
pub fn recall_or(job: &Job, settings: Option<&Key>, process: impl FnOnce() -> Outcome) -> Outcome {
    let Some(key) = settings.map(|settings| key(job, settings)) else { return process() };
    let path = job.path.display();
    let recalled =
        recall(job, &key).inspect(|_| log::debug!("{path}: its outcome comes from the cache"));
    recalled.unwrap_or_else(|why| {
        log::debug!("{path}: its outcome is not in the cache: {why}");
        let outcome = process();
        if let Err(why) = store(job, &key, &outcome) {
            log::debug!("{path}: its outcome is not stored: {why}");
        }
        outcome
    })
}

/// All that an outcome depends on, apart from what its commands ran and read.
fn key(job: &Job, settings: &Key) -> Key {
    // lit splits a path with a space in it.
    let path = from_os(job.path);
    (settings.clone().with(job.tools.digest.as_bytes()))
        .with(format!("{} {:?}", job.selected.is_named, job.facts()))
        .with(if shell_quote(&path) == path { job.name } else { &path })
        .with(job.text)
}

fn digest(job: &Job, program: &str) -> Option<String> {
    let (program, runner) = (job.tools.executable(program).ok()?, &job.env.runner);
    runner.note_use(&program);
    Some(runner.key_for(&program)?.hash().to_string())
}

fn recall(job: &Job, key: &Key) -> Result<Outcome, String> {
    let stored = job.env.runner.cache.as_ref().and_then(|cache| cache.get(key));
    let entry = stored.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let Entry { programs, dependencies, committed, standing, action, diagnostics, proposals } =
        entry.ok_or("none is stored for this text, these flags and this configuration")?;
    if let Some((program, _)) =
        programs.iter().find(|(program, old)| digest(job, program).as_ref() != Some(old))
    {
        return Err(format!("{program} has changed"));
    }
    dependencies.hold(job.folder(), &job.env.runner)?;
    if committed.is_some_and(|old| old != job.committed().digest()) {
        return Err("what is committed of it has changed".to_owned());
    }
    Ok(Outcome { standing, proposals, ..Outcome::new(&job.selected.path, action, diagnostics) })
}

/// The error says why the outcome is not stored.
fn store(job: &Job, key: &Key, outcome: &Outcome) -> Result<(), String> {
    let has_patch = outcome.action.change().is_some_and(|change| !change.patch.is_empty());
    if has_patch || matches!(outcome.action, Action::Written(_) | Action::Failed) {
        return Err("it is a write, a patch or an error".to_owned());
    }
    let footprint = job.session.footprint();
    footprint.uncacheable.or(footprint.outcome_uncacheable).map_or(Ok(()), Err)?;
    let describe = |program: String| {
        let is_unchanged =
            job.tools.executable(&program).is_ok_and(|own| job.env.runner.is_unchanged(&own));
        let digest = digest(job, &program).filter(|_| is_unchanged);
        Ok((program.clone(), digest.ok_or(format!("{program} cannot be cached"))?))
    };
    let entry = Entry {
        programs: footprint.programs.into_iter().map(describe).collect::<Result<_, String>>()?,
        dependencies: footprint.dependencies,
        committed: job.committed.get().map(|committed| committed.digest()),
        standing: outcome.standing,
        action: outcome.action.clone(),
        diagnostics: outcome.diagnostics.clone(),
        proposals: outcome.proposals.clone(),
    };
    let bytes = serde_json::to_vec(&entry).map_err(|error| error.to_string())?;
    let is_stored = job.env.runner.cache.as_ref().is_some_and(|cache| cache.put(key, &bytes));
    is_stored.then_some(()).ok_or_else(|| "the cache cannot be written".to_owned())
}
