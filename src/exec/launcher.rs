//! How a RUN line's command becomes a process.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::Cause;
use super::invoker::Bytes;
use super::process::{self, Finished};

/// All that a process is given.
#[derive(Debug)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub cwd: PathBuf,
    /// The whole environment.
    pub variables: BTreeMap<OsString, OsString>,
    pub stdin: Bytes,
    /// Whether stderr goes where stdout does.
    pub merged: bool,
    pub timeout: Duration,
}

pub trait Launcher: Send + Sync {
    /// Runs it to its end, within the limits on time and output, unless the run is cancelled.
    fn launch(&self, launch: Launch) -> Result<Finished, Cause>;
}

/// Starts the program afresh for each command.
pub struct Spawner;

impl Launcher for Spawner {
    fn launch(&self, launch: Launch) -> Result<Finished, Cause> {
        let Launch { program, arguments, cwd, variables, stdin, merged, timeout } = launch;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(cwd).env_clear().envs(variables);
        process::run(command, stdin, merged, timeout)
    }
}
