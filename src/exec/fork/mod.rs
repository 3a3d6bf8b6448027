//! The launcher that starts a tool once, and forks it for each command.
//!
//! Loading LLVM and registering its options takes longer than most tests. A server is the unchanged
//! tool, stopped before it has seen a command, so a fork holds nothing of an earlier one. Whatever is
//! unusual goes to the [`Spawner`].

mod protocol;
#[cfg(test)]
mod tests;
mod tool;

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Cause;
use super::environment::VariableMap;
use super::launcher::{Launch, Launcher, Spawner};
use super::process::{Exit, Finished, SERVERS_PER_JOB};
use protocol::Server;
use tool::Tool;

/// How many commands of a program start afresh. A server would not pay for so few.
const FEW: usize = 4;

type FamilyKey = (PathBuf, Arc<VariableMap>);

#[derive(Default)]
pub struct Forker {
    families: Mutex<HashMap<FamilyKey, Arc<Family>>>,
    /// The servers that have no command, the longest idle first.
    idle: Mutex<VecDeque<(Arc<Family>, Server)>>,
}

/// The commands of one program with the same variables, which its constructors may have read.
#[derive(Default)]
struct Family {
    commands: AtomicUsize,
    tool: OnceLock<Result<Tool, &'static str>>,
    /// Why it is forked no more.
    trouble: OnceLock<String>,
}

impl Launcher for Forker {
    fn launch(&self, launch: &Launch) -> Result<Finished, Cause> {
        let program = launch.program.display();
        let forked = self.fork(launch).inspect(|_| log::debug!("{program}: forked"));
        forked.unwrap_or_else(|why| {
            log::debug!("{program}: started afresh, as {why}");
            Spawner.launch(launch)
        })
    }
}

impl Forker {
    /// The outer error says why the command must start afresh.
    fn fork(&self, launch: &Launch) -> Result<Result<Finished, Cause>, String> {
        launch.may_fork?;
        let key = (launch.program.clone(), launch.variables.clone());
        let family = self.families.lock().entry(key).or_default().clone();
        if family.commands.fetch_add(1, Ordering::Relaxed) < FEW {
            return Err("it has had too few commands".into());
        }
        family.trouble.get().map_or(Ok(()), Err)?;
        let tool = family.tool.get_or_init(|| Tool::of(launch)).as_ref().map_err(|why| *why)?;
        let give_up = |why: String| family.trouble.get_or_init(|| why).clone();
        if tool.is_relinked() {
            return Err(give_up("it has been relinked".into()));
        }
        let request = protocol::request(launch).ok_or("the command is too long")?;
        let start = || Server::start(launch, tool.stops_at_parser);
        let lost = |cause| give_up(format!("its server {cause}"));
        let server = self.take(&family).map_or_else(start, Ok).map_err(lost)?;
        match server.run(&request, launch) {
            Err(cause @ Cause::Io(_)) => Err(lost(cause)),
            Err(cause) => Ok(Err(cause)),
            Ok(finished) => {
                self.keep(family.clone(), server);
                // A report of a crash lists the stack and the libraries, with the server's.
                let is_ordinary = matches!(finished.exit, Exit::Code(0..=2));
                is_ordinary.then_some(Ok(finished)).ok_or("its fork crashed".into())
            }
        }
    }

    fn take(&self, family: &Arc<Family>) -> Option<Server> {
        let mut idle = self.idle.lock();
        let at = idle.iter().rposition(|(own, _)| Arc::ptr_eq(own, family))?;
        idle.remove(at).map(|(_, server)| server)
    }

    fn keep(&self, family: Arc<Family>, server: Server) {
        let mut idle = self.idle.lock();
        idle.push_back((family, server));
        let is_full = idle.len() > SERVERS_PER_JOB * rayon::current_num_threads();
        // Waiting for it to end must not hold up the others.
        let _oldest = is_full.then(|| idle.pop_front());
        drop(idle);
    }
}
