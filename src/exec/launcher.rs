//! How a RUN line's command becomes a process.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use super::Cause;
use super::environment::VariableMap;
use super::invoker::Bytes;
use super::process::{self, Finished};

/// All that a process is given.
#[derive(Debug)]
pub struct Launch {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    pub cwd: PathBuf,
    /// The whole environment.
    pub variables: Arc<VariableMap>,
    pub stdin: Bytes,
    /// Whether stderr goes where stdout does.
    pub merged: bool,
    pub timeout: Duration,
    /// The error says why it needs a process that is new.
    #[cfg_attr(not(forks), allow(dead_code))]
    pub may_fork: Result<(), &'static str>,
}

impl Launch {
    /// Its program with its variables.
    pub fn program_alone(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.env_clear().envs(&*self.variables);
        command
    }
}

pub trait Launcher: Send + Sync {
    /// Runs it to its end, within the limits on time and output, unless the run is cancelled.
    fn launch(&self, launch: &Launch) -> Result<Finished, Cause>;
}

/// The fastest one for this system, unless the user wants no forks.
pub fn launcher() -> Box<dyn Launcher> {
    const SWITCH: &str = "RECHECK_NO_FORK";
    if std::env::var_os(SWITCH).is_some_and(|value| !value.is_empty() && value != "0") {
        log::debug!("every command is started afresh, as {SWITCH} is set");
    } else {
        #[cfg(forks)]
        return Box::new(super::fork::Forker::default());
        #[cfg(not(forks))]
        log::debug!("every command is started afresh, as forking needs Linux and glibc");
    }
    Box::new(Spawner)
}

/// Starts the program afresh for each command.
pub struct Spawner;

impl Launcher for Spawner {
    fn launch(&self, launch: &Launch) -> Result<Finished, Cause> {
        let mut command = launch.program_alone();
        command.args(&launch.arguments).current_dir(&launch.cwd);
        process::run(command, launch.stdin.clone(), launch.merged, launch.timeout)
    }
}
