//! Runs one program to its end, within limits, and leaves none of its children behind.

use std::collections::BTreeSet;
use std::io::{self, PipeReader, PipeWriter};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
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
/// How many idle servers of the forking launcher are kept for each job.
pub const SERVERS_PER_JOB: usize = 8;
/// What one job has open at worst: the pipes of a command as it starts, a test being replaced, and
/// the servers' sockets.
const FILES_PER_JOB: u64 = 14 + SERVERS_PER_JOB as u64;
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

/// The first process of a group.
pub trait Leader {
    fn id(&self) -> u32;
    /// Its status, if it has ended. If not, this returns within that time.
    fn wait_for(&mut self, time: Duration) -> io::Result<Option<ExitStatus>>;
    fn wait(&mut self) -> io::Result<ExitStatus>;
}

impl Leader for Child {
    fn id(&self) -> u32 {
        self.id()
    }

    fn wait_for(&mut self, time: Duration) -> io::Result<Option<ExitStatus>> {
        let status = self.try_wait()?;
        if status.is_none() {
            std::thread::sleep(time);
        }
        Ok(status)
    }

    fn wait(&mut self) -> io::Result<ExitStatus> {
        self.wait()
    }
}

/// A running process group, which ends when this is dropped.
pub struct Group<L: Leader = Child> {
    leader: L,
    status: Option<ExitStatus>,
}

impl<L: Leader> Group<L> {
    pub fn of(leader: L) -> Result<Self, Cause> {
        RUNNING.lock().insert(leader.id());
        let group = Self { leader, status: None };
        CANCEL.signal().map_or(Ok(group), |_| Err(Cause::Interrupted))
    }
}

impl Group {
    pub fn spawn(mut command: Command) -> Result<Self, Cause> {
        platform::lead_group(&mut command);
        Self::of(command.spawn()?)
    }

    /// Starts a program that takes requests and gives answers.
    pub fn converse(mut command: Command) -> Result<(Self, ChildStdin, ChildStdout), Cause> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut group = Self::spawn(command)?;
        let pipes = group.leader.stdin.take().zip(group.leader.stdout.take());
        let (requests, answers) = pipes.ok_or_else(|| io::Error::other("it has no pipes"))?;
        Ok((group, requests, answers))
    }
}

impl<L: Leader> Drop for Group<L> {
    fn drop(&mut self) {
        if self.status.is_none() {
            platform::kill_group(self.leader.id());
            let _ = self.leader.wait();
        }
        RUNNING.lock().remove(&self.leader.id());
    }
}

/// A command's ends of its pipes. The pipes end only once these are closed here too.
pub struct Ends {
    /// `None` if there is no input.
    pub stdin: Option<PipeReader>,
    pub stdout: PipeWriter,
    pub stderr: PipeWriter,
}

/// With `merged`, stderr shares stdout's pipe, as `2>&1` has it.
pub fn run(
    mut command: Command,
    stdin: Arc<Vec<u8>>,
    merged: bool,
    timeout: Duration,
) -> Result<Finished, Cause> {
    let start = move |Ends { stdin, stdout, stderr }| {
        command.stdin(stdin.map_or_else(Stdio::null, Stdio::from)).stdout(stdout).stderr(stderr);
        Group::spawn(command)
    };
    watch(start, stdin, merged, timeout)
}

/// The same for a command that `start` starts.
pub fn watch<L: Leader>(
    start: impl FnOnce(Ends) -> Result<Group<L>, Cause>,
    stdin: Arc<Vec<u8>>,
    merged: bool,
    timeout: Duration,
) -> Result<Finished, Cause> {
    let (input_end, input) = (!stdin.is_empty()).then(io::pipe).transpose()?.unzip();
    let ((stdout, stdout_end), (stderr, mut stderr_end)) = (io::pipe()?, io::pipe()?);
    if merged {
        stderr_end = stdout_end.try_clone()?;
    }
    let mut group = start(Ends { stdin: input_end, stdout: stdout_end, stderr: stderr_end })?;
    let mut pipes = Pipes::new(input, stdin, [stdout, stderr])?;
    let (mut patience, mut nap) = (timeout, FIRST_NAP);
    let mut streams = [Vec::new(), Vec::new()];
    let status = loop {
        let (start, was_open) = (Instant::now(), pipes.are_open());
        let wait = patience.min(if was_open { LONGEST_WAIT } else { nap });
        let mut ended = None;
        if was_open {
            pipes.pump(wait, &mut streams)?;
        } else {
            nap = LONGEST_WAIT.min(nap * 2);
        }
        if group.status.is_none() {
            ended = group.leader.wait_for(if was_open { Duration::ZERO } else { wait })?;
        }
        patience -= start.elapsed().min(wait);
        if ended.is_some() {
            platform::kill_orphans(group.leader.id());
            (group.status, patience) = (ended, STRAGGLER_GRACE);
        }
        if streams.iter().any(|stream| stream.len() > limits::OUTPUT_BYTES) {
            return Err(Cause::Flood);
        }
        match group.status {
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
