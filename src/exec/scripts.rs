//! The checkout's own update scripts: whether recheck knows them, and what they write.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::json;

use super::cache::Key;
use super::invoker::Invoker;
use super::process::Exit;
use super::{Cause, Output, Workspace, workers};
use crate::base::platform::from_os;
use crate::base::text::{decode, decode_owned, encode};
use crate::lit::shell::{Command, Redirect};

const WORKER: &str = include_str!("python/script_worker.py");
const SHARED: &str = "UpdateTestChecks";

/// The fingerprints of the scripts that recheck's own generators were measured against. Each is the
/// start of the hash of one script with the modules that all share, as `--debug` prints it.
const VERIFIED: &[&str] = &[
    // LLVM 21.1.8: the modules alone; analyze, cc, known bits, llc, mc, mca, MIR and opt.
    "09fde2c3f782d3bd",
    "42df5f737b814e38",
    "db70114919a05023",
    "b7418cb168267d84",
    "2d14e277e9f27ee1",
    "961bb2fe98ff0b65",
    "2fd6704242e2e1ba",
    "77ec7f62615caae0",
    "7d878904459e99a8",
];

/// The fingerprint of each script in a folder, by its name. That of the shared modules alone is
/// under the empty name.
#[derive(Debug, Default)]
pub struct Fingerprints(BTreeMap<String, String>);

impl Fingerprints {
    pub fn of(folder: &Path) -> Self {
        let python_in = |folder: &Path| {
            let paths =
                fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let mut paths = Vec::from_iter(
                paths.filter(|path| path.extension().is_some_and(|end| end == "py")),
            );
            paths.sort();
            paths
        };
        // git may have given the checkout other line endings.
        let with = |key: Key, file: &PathBuf| {
            key.with(decode(&fs::read(file).unwrap_or_default()).replace("\r\n", "\n"))
        };
        let modules = python_in(&folder.join(SHARED));
        let shared = modules.iter().fold(Key::unversioned(), with);
        let short = |key: Key| key.hash().to_hex()[..16].to_owned();
        let mut all = BTreeMap::from_iter(
            (!modules.is_empty()).then(|| (String::new(), short(shared.clone()))),
        );
        for script in python_in(folder) {
            let name = from_os(script.file_name().unwrap_or_default());
            if name.starts_with("update_") {
                all.insert(name, short(with(shared.clone(), &script)));
            }
        }
        log::debug!("the scripts in {}: {all:?}", folder.display());
        Self(all)
    }

    /// Whether the checkout has this script, or the modules for it, in a form that is not known.
    pub fn differ(&self, script: &str) -> bool {
        self.0.get(script).or(self.0.get("")).is_some_and(|own| !VERIFIED.contains(&own.as_str()))
    }
}

/// One run of a script.
pub struct ScriptCall<'a> {
    pub script: &'a Path,
    pub arguments: &'a [String],
    /// Pipelines that it may start, with what they print.
    pub outputs: &'a [(&'a [Command], Output)],
}

#[derive(Deserialize)]
struct Ran {
    status: i32,
    replayed: usize,
    started: usize,
}

/// What a script makes of a copy of the workspace's text.
pub(super) fn rewrite(
    call: &ScriptCall,
    invoker: &Invoker,
    workspace: &Workspace,
) -> Result<String, Cause> {
    let (toolchain, runner) = (&invoker.tools.toolchain, invoker.runner);
    let copy = workspace.copy_among_neighbours(&workspace.source, true)?;
    let (log, mut outputs) = (workspace.private_path()?, Vec::<(Vec<String>, String)>::new());
    for (index, (pipeline, output)) in call.outputs.iter().enumerate() {
        // Equal outputs share a file, by which the worker tells that they are equal.
        let file = match call.outputs[..index].iter().position(|(_, other)| other == output) {
            Some(same) => outputs[same].1.clone(),
            None => {
                let file = workspace.private_path()?;
                fs::write(&file, encode(output))?;
                from_os(file)
            }
        };
        outputs.push((words(pipeline, workspace)?, file));
    }
    let request = json!({
        "script": from_os(call.script),
        "arguments": call.arguments,
        "test": from_os(&copy),
        "path": from_os(workspace.path()),
        "outputs": outputs,
        "cwd": from_os(workspace.cwd()?),
        "log": from_os(&log),
        "search_path": from_os(toolchain.search_path().unwrap_or_default()),
    });
    let folder = call.script.parent().unwrap_or(call.script);
    let Ran { status, replayed, started } =
        runner.workers.ask((folder, runner.timeout), request, || {
            let folder = workers::install("worker.py", WORKER)?;
            let python = toolchain.tool("python3").or_else(|_| toolchain.tool("python"))?;
            let mut command = workers::python(&python, &folder);
            command.arg(folder.path().join("worker.py"));
            Ok((command, folder))
        })?;
    let (test, script) = (workspace.path().display(), call.script.display());
    log::debug!("{test}: {script} was given {replayed} outputs, and started {started} commands");
    if status == 0 {
        return Ok(decode_owned(fs::read(&copy)?));
    }
    let stderr = decode(&fs::read(log)?).replace(&from_os(workspace.cwd()?), ".");
    Err(Cause::Failed { exit: Exit::Code(status), stderr })
}

/// A pipeline as the words that a shell would see.
fn words(pipeline: &[Command], workspace: &Workspace) -> std::io::Result<Vec<String>> {
    let mut words = Vec::new();
    for command in pipeline {
        words.extend((!words.is_empty()).then(|| "|".to_owned()));
        for word in &command.words {
            words.push(workspace.substitute(word)?);
        }
        let is_join = |redirect: &Redirect| matches!(redirect, Redirect::Join { .. });
        words.extend(command.redirects.iter().any(is_join).then(|| "2>&1".to_owned()));
    }
    Ok(words)
}
