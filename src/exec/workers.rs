//! Python programs that stay alive between tests: the tree's lit, and its update scripts.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStdin, ChildStdout, Command};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

use super::process::{Exit, Group};
use super::{CANCEL, Cause, environment};
use crate::base::text::{decode, encode};

/// The modules that every such program may import.
const MODULES: &[(&str, &str)] = &[
    ("recheck_serve.py", include_str!("python/recheck_serve.py")),
    ("recheck_sites.py", include_str!("python/recheck_sites.py")),
];

/// A folder that holds a program under this name, and the modules.
pub fn install(name: &str, source: &str) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("recheck-").tempdir()?;
    let mut files = MODULES.iter().copied().chain([(name, source)]);
    files.try_for_each(|(name, text)| std::fs::write(folder.path().join(name), text))?;
    Ok(folder)
}

/// A command for Python, or for a program in it, that leaves no files in the tree. It starts in
/// the folder of [`install`], since one of clang's configurations empties a file wherever lit does.
pub fn python(program: &Path, folder: &TempDir) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder);
    command.env_clear().envs(environment::inherited()).env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

/// Those that are idle, each under the file that it serves. There is at most one of each for a job.
#[derive(Default)]
pub struct Workers(Mutex<Vec<(PathBuf, Worker)>>);

struct Worker {
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
    _group: Group,
    _folder: TempDir,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Answer<T> {
    Done(T),
    /// Python's traceback.
    Error(String),
    Timeout,
}

impl Workers {
    /// `start` gives the command for a new worker, and its folder.
    pub fn ask<T: DeserializeOwned>(
        &self,
        (key, timeout): (&Path, Duration),
        mut request: serde_json::Value,
        start: impl FnOnce() -> Result<(Command, TempDir), Cause>,
    ) -> Result<T, Cause> {
        let mut idle = self.0.lock();
        let known = idle.iter().position(|(own, _)| own == key).map(|at| idle.swap_remove(at).1);
        drop(idle);
        let mut worker = match known {
            Some(worker) => worker,
            None => {
                let (command, _folder) = start()?;
                log::debug!("starting a worker for {}", key.display());
                let (_group, requests, answers) = Group::converse(command)?;
                Worker { requests, answers: BufReader::new(answers), _group, _folder }
            }
        };
        request["timeout"] = timeout.as_secs_f64().into();
        let mut line = Vec::new();
        let sent = worker.requests.write_all(&encode(&format!("{request}\n")));
        let heard = sent.and_then(|()| worker.answers.read_until(b'\n', &mut line));
        if CANCEL.signal().is_some() {
            return Err(Cause::Interrupted);
        }
        let answer = heard.ok().and_then(|_| serde_json::from_str(&decode(&line)).ok());
        let result = match answer.ok_or_else(|| Cause::Io("its worker has ended".to_owned()))? {
            // The command is still running, and ends with its worker.
            Answer::Timeout => return Err(Cause::Timeout(timeout)),
            Answer::Error(stderr) => Err(Cause::Failed { exit: Exit::Code(1), stderr }),
            Answer::Done(answer) => Ok(answer),
        };
        self.0.lock().push((key.to_owned(), worker));
        result
    }
}
