//! Runs one program to its end, within limits, and leaves none of its children behind.

use std::collections::BTreeSet;
use std::io;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{CANCEL, Cause};
use crate::base::limits;
use crate::base::platform::{self, Pipes, Request};

/// How long a stream may stay open after its process group has ended.
const STRAGGLER_GRACE: Duration = Duration::from_secs(5);
/// The most that one wait counts against a timeout. So time in which the program is stopped does
/// not count, even after SIGSTOP, which it cannot notice.
const LONGEST_WAIT: Duration = Duration::from_millis(250);
/// The first wait for a child that has closed its streams. It is nearly always about to end.
const FIRST_NAP: Duration = Duration::from_micros(20);
/// What one job has open at worst: the pipes of a command as it starts, and a test being replaced.
const FILES_PER_JOB: u64 = 14;
const OTHER_FILES: u64 = 32;

static TIME_SUSPENDED: Mutex<Duration> = Mutex::new(Duration::ZERO);
static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
static IS_CLEAN: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    Crash(i32),
}

impl Exit {
    /// How a fatal error ends one of LLVM's tools.
    pub const ABORTED: Self = Self::Crash(6);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    pub exit: Exit,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// From now on, Ctrl-C ends the running commands and makes later ones fail, so that the program
/// can clean up and stop. Ctrl-Z, which does not reach their process groups, is passed on.
pub fn stop_on_interrupt() -> io::Result<()> {
    platform::on_signal(|request| match request {
        Request::End(signal) => {
            if IS_CLEAN.load(Ordering::SeqCst) {
                platform::die_of(signal);
            }
            CANCEL.interrupt(signal);
            RUNNING.lock().iter().for_each(|&leader| platform::kill_group(leader));
        }
        Request::Suspend => {
            let (running, mut total) = (RUNNING.lock(), TIME_SUSPENDED.lock());
            let start = Instant::now();
            platform::suspend_with(&Vec::from_iter(running.iter().copied()));
            *total += start.elapsed();
        }
    })
}

/// How long Ctrl-Z has kept the program stopped so far.
pub fn time_suspended() -> Duration {
    *TIME_SUSPENDED.lock()
}

/// How many of these jobs can run at once without running out of open files.
pub fn make_room_for(jobs: usize) -> usize {
    let limit = platform::allow_open_files(OTHER_FILES + FILES_PER_JOB * jobs as u64);
    let room = limit.saturating_sub(OTHER_FILES) / FILES_PER_JOB;
    room.min(jobs as u64).max(1) as usize
}

/// Says that nothing is left to clean up, so that a signal ends the program at once again, even
/// if it is waiting for the reader of its output.
pub fn die_on_interrupt() {
    IS_CLEAN.store(true, Ordering::SeqCst);
}

/// A running process group, which ends when this is dropped.
pub struct Group {
    leader: Child,
    exited: bool,
}

impl Group {
    fn start(mut command: Command) -> Result<Self, Cause> {
        platform::lead_group(&mut command);
        let group = Self { leader: command.spawn()?, exited: false };
        RUNNING.lock().insert(group.leader.id());
        CANCEL.signal().map_or(Ok(group), |_| Err(Cause::Interrupted))
    }

    /// Starts a program that takes requests and gives answers.
    pub fn converse(mut command: Command) -> Result<(Self, ChildStdin, ChildStdout), Cause> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut group = Self::start(command)?;
        let pipes = group.leader.stdin.take().zip(group.leader.stdout.take());
        let (requests, answers) = pipes.ok_or_else(|| io::Error::other("it has no pipes"))?;
        Ok((group, requests, answers))
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.exited {
            platform::kill_group(self.leader.id());
            let _ = self.leader.wait();
        }
        RUNNING.lock().remove(&self.leader.id());
    }
}

/// With `merged`, stderr shares stdout's pipe, as `2>&1` has it.
pub fn run(
    mut command: Command,
    stdin: Arc<Vec<u8>>,
    merged: bool,
    timeout: Duration,
) -> Result<Finished, Cause> {
    let (stdout, stdout_end) = io::pipe()?;
    let (stderr, stderr_end) = io::pipe()?;
    command.stdin(if stdin.is_empty() { Stdio::null() } else { Stdio::piped() });
    command
        .stderr(if merged { stdout_end.try_clone()? } else { stderr_end.try_clone()? })
        .stdout(stdout_end);
    let mut group = Group::start(command)?;
    // The pipes end only once every copy of their writing ends is closed.
    drop(stderr_end);
    let mut pipes = Pipes::new(group.leader.stdin.take(), stdin, [stdout, stderr])?;
    let (mut patience, mut nap) = (timeout, FIRST_NAP);
    let mut streams = [Vec::new(), Vec::new()];
    let status = loop {
        let (start, was_open) = (Instant::now(), pipes.are_open());
        let wait = patience.min(if was_open { LONGEST_WAIT } else { nap });
        pipes.pump(wait, &mut streams)?;
        patience -= start.elapsed().min(wait);
        if !was_open {
            nap = LONGEST_WAIT.min(nap * 2);
        }
        if streams.iter().any(|stream| stream.len() > limits::OUTPUT_BYTES) {
            return Err(Cause::Flood);
        }
        let status = group.leader.try_wait()?;
        if status.is_some() && !std::mem::replace(&mut group.exited, true) {
            platform::kill_orphans(group.leader.id());
            patience = STRAGGLER_GRACE;
        }
        match status {
            Some(status) if !pipes.are_open() => break status,
            Some(_) if patience.is_zero() => return Err(Cause::Straggler),
            None if patience.is_zero() => return Err(Cause::Timeout(timeout)),
            _ => {}
        }
    };
    if CANCEL.signal().is_some() {
        return Err(Cause::Interrupted);
    }
    let exit =
        platform::crash_signal(status).map_or(Exit::Code(status.code().unwrap_or(-1)), Exit::Crash);
    let [stdout, stderr] = streams;
    Ok(Finished { exit, stdout, stderr })
}
