//! The outcomes of whole tests in the cache, so that a test whose text and tools are unchanged is
//! not even parsed.

use serde::{Deserialize, Serialize};

use super::Rewriter;
use super::job::Job;
use super::outcome::{Outcome, Status};
use crate::base::diagnostic::Diagnostic;
use crate::codediff::Tally;
use crate::exec::cache::Key;
use crate::exec::{Dependencies, Footprint};

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Each program that ran, as its RUN line names it, with the digest of its files.
    programs: Vec<(String, String)>,
    dependencies: Dependencies,
    status: Status,
    diagnostics: Vec<Diagnostic>,
    check_lines: Option<(usize, usize)>,
    functions: Tally,
}

/// All that an outcome depends on, apart from what its commands ran and read. `None` if it must
/// not be remembered.
pub fn key(job: &Job, rewriter: &dyn Rewriter) -> Option<Key> {
    let env = job.env;
    let key = env.runner.own_key()?;
    let asked = (rewriter.cache_key()?, rewriter.policy(), job.selected.is_named);
    let run = (&env.substitutions, env.mode, job.verifies(), env.skip_verifier, env.allow_loss);
    let key =
        key.with(format!("{asked:?} {run:?} {:?}", job.facts())).with(job.tools.digest.as_bytes());
    // lit splits a path with a space in it.
    let is_plain =
        job.path.to_str().is_some_and(|path| crate::base::text::shell_quote(path) == path);
    Some(
        key.with(if is_plain {
            job.name.as_bytes()
        } else {
            job.path.as_os_str().as_encoded_bytes()
        })
        .with(&job.text),
    )
}

fn digest(job: &Job, program: &str) -> Option<String> {
    Some(job.env.runner.key_for(&job.tools.program(program).ok()?)?.hash().to_string())
}

pub fn recall(job: &Job, key: &Key) -> Result<Outcome, String> {
    let stored = job.env.runner.cache.as_ref().and_then(|cache| cache.get(key));
    let entry = stored.and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let Entry { programs, dependencies, status, diagnostics, check_lines, functions } =
        entry.ok_or("none is stored for this text, these flags and this configuration")?;
    if let Some((program, _)) =
        programs.iter().find(|(program, old)| digest(job, program).as_ref() != Some(old))
    {
        return Err(format!("{program} has changed"));
    }
    dependencies.hold(job.folder(), &job.env.runner)?;
    Ok(Outcome { check_lines, functions, ..job.outcome(status, diagnostics) })
}

/// The error says why the outcome is not stored.
pub fn store(job: &Job, key: &Key, footprint: Footprint, outcome: &Outcome) -> Result<(), String> {
    let is_final = matches!(
        outcome.status,
        Status::Unchanged | Status::Stale | Status::Failing | Status::Skipped
    );
    if !is_final || outcome.patch.is_some() {
        return Err("it is a write, a patch or an error".to_owned());
    }
    footprint.uncacheable.or(footprint.outcome_uncacheable).map_or(Ok(()), Err)?;
    let describe = |program: String| {
        let is_unchanged =
            job.tools.program(&program).is_ok_and(|path| job.env.runner.is_unchanged(&path));
        let digest = digest(job, &program)
            .filter(|_| is_unchanged)
            .ok_or(format!("{program} cannot be cached"))?;
        Ok((program, digest))
    };
    let entry = Entry {
        programs: footprint.programs.into_iter().map(describe).collect::<Result<_, String>>()?,
        dependencies: footprint.dependencies,
        status: outcome.status,
        diagnostics: outcome.diagnostics.clone(),
        check_lines: outcome.check_lines,
        functions: outcome.functions,
    };
    let bytes = serde_json::to_vec(&entry).map_err(|error| error.to_string())?;
    job.env.runner.cache.iter().for_each(|cache| cache.put(key, &bytes));
    Ok(())
}
