//! The outcomes of whole tests in the cache, so that a test whose text and tools are unchanged is
//! not even parsed.

use serde::{Deserialize, Serialize};

use super::Rewriter;
use crate::base::diagnostic::Diagnostic;
use crate::base::platform::from_os;
use crate::codediff::Tally;
use crate::exec::Footprint;
use crate::exec::cache::Key;
use crate::pipeline::job::Job;
use crate::pipeline::outcome::{Outcome, Status};

#[derive(Serialize, Deserialize)]
struct Entry {
    /// Each tool that ran, by name, with the digest of its files.
    tools: Vec<(String, String)>,
    status: Status,
    diagnostics: Vec<Diagnostic>,
    check_lines: Option<(usize, usize)>,
    functions: Tally,
}

/// All that an outcome depends on, apart from the tools. `None` if it must not be remembered.
pub fn key(job: &Job, rewriter: &dyn Rewriter) -> Option<Key> {
    let env = job.env;
    let asked = (rewriter.cache_key()?, rewriter.policy());
    let run = (&env.substitutions, env.mode, env.verify, env.skip_verifier, env.allow_loss);
    let tools = (job.facts(), job.toolchain.replaces_llc_likes());
    let key = env.runner.own_key()?.with(format!("{asked:?} {run:?} {tools:?}"));
    Some(key.with(&job.name).with(&job.text))
}

fn digest(job: &Job, tool: &str) -> Option<String> {
    let key = job.env.runner.key_for(&job.toolchain.tool(tool).ok()?)?;
    Some(key.hash().to_string())
}

pub fn recall(job: &Job, key: &Key) -> Option<Outcome> {
    let entry: Entry = serde_json::from_slice(&job.env.runner.cache.as_ref()?.get(key)?).ok()?;
    let Entry { tools, status, diagnostics, check_lines, functions } = entry;
    let is_same = |(tool, old): &(String, String)| digest(job, tool).as_ref() == Some(old);
    tools.iter().all(is_same).then(|| Outcome {
        check_lines,
        functions,
        ..job.outcome(status, diagnostics)
    })
}

pub fn store(job: &Job, key: &Key, footprint: &Footprint, outcome: &Outcome) -> Option<()> {
    let is_final = matches!(
        outcome.status,
        Status::Unchanged | Status::Stale | Status::Failing | Status::Skipped
    );
    if !(is_final && footprint.is_repeatable && outcome.patch.is_none()) {
        return None;
    }
    let describe = |program: &std::path::PathBuf| {
        let is_llc = job.toolchain.llc.as_ref() == Some(program);
        let tool = if is_llc { "llc".to_owned() } else { from_os(program.file_stem()?) };
        let is_found_again = job.toolchain.tool(&tool).is_ok_and(|found| found == *program);
        let digest = digest(job, &tool)
            .filter(|_| is_found_again && job.env.runner.is_unchanged(program))?;
        Some((tool, digest))
    };
    let entry = Entry {
        tools: footprint.programs.iter().map(describe).collect::<Option<_>>()?,
        status: outcome.status,
        diagnostics: outcome.diagnostics.clone(),
        check_lines: outcome.check_lines,
        functions: outcome.functions,
    };
    job.env.runner.cache.as_ref()?.put(key, &serde_json::to_vec(&entry).ok()?);
    Some(())
}
