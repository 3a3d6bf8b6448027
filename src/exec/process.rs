//! Runs one program to its end, within limits, and leaves none of its children behind.

use std::collections::BTreeSet;
use std::io::{self, PipeReader, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Cause;
use crate::base::limits;
use crate::base::platform::{self, Request};

/// How long a stream may stay open after its process group has ended.
const STRAGGLER_GRACE: Duration = Duration::from_secs(5);
/// The most that one wait counts against a timeout. So time in which the program is stopped does
/// not count, even after SIGSTOP, which it cannot notice.
const LONGEST_WAIT: Duration = Duration::from_millis(250);
/// What one job has open at worst: the pipes of a command as it starts, and a test being replaced.
const FILES_PER_JOB: u64 = 14;
const OTHER_FILES: u64 = 32;

static TIME_SUSPENDED: Mutex<Duration> = Mutex::new(Duration::ZERO);
static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());
static INTERRUPTED_BY: AtomicI32 = AtomicI32::new(0);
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
            INTERRUPTED_BY.store(signal, Ordering::SeqCst);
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

/// The signal that asked the program to stop, if one has.
pub fn interruption() -> Option<i32> {
    Some(INTERRUPTED_BY.load(Ordering::SeqCst)).filter(|&signal| signal != 0)
}

/// A running process group, which ends when this is dropped.
struct Group {
    leader: u32,
    exited: bool,
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.exited {
            platform::kill_group(self.leader);
        }
        RUNNING.lock().remove(&self.leader);
    }
}

enum Event {
    Exited(io::Result<ExitStatus>),
    Read(usize, io::Result<Vec<u8>>),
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
    platform::lead_group(&mut command);
    let mut child = command.spawn()?;
    // The pipes end only once every copy of their writing ends is closed.
    drop((command, stderr_end));
    let mut group = Group { leader: child.id(), exited: false };
    RUNNING.lock().insert(group.leader);
    if interruption().is_some() {
        platform::kill_group(group.leader);
    }

    // The threads are detached, since a process that left its group could block them for ever.
    let (events, inbox) = mpsc::channel();
    if let Some(mut pipe) = child.stdin.take() {
        detach(move || drop(pipe.write_all(&stdin)))?;
    }
    for (stream, pipe) in [stdout, stderr].into_iter().enumerate() {
        let events = events.clone();
        detach(move || drop(events.send(Event::Read(stream, read_capped(pipe)))))?;
    }
    detach(move || drop(events.send(Event::Exited(child.wait()))))?;

    let mut patience = timeout;
    let (mut status, mut streams) = (None, [Vec::new(), Vec::new()]);
    loop {
        let (start, wait) = (Instant::now(), patience.min(LONGEST_WAIT));
        let event = inbox.recv_timeout(wait);
        patience -= start.elapsed().min(wait);
        match event {
            Ok(Event::Exited(result)) => {
                status = Some(result?);
                platform::kill_orphans(group.leader);
                group.exited = true;
                // Among hundreds of commands, a reader may wait that long for its turn.
                patience = STRAGGLER_GRACE * (1 + RUNNING.lock().len() as u32 / 32);
            }
            Ok(Event::Read(stream, bytes)) => {
                streams[stream] = bytes?;
                if streams[stream].len() > limits::OUTPUT_BYTES {
                    return Err(Cause::Flood);
                }
            }
            Err(RecvTimeoutError::Timeout) if !patience.is_zero() => {}
            Err(RecvTimeoutError::Timeout) if group.exited => return Err(Cause::Straggler),
            Err(RecvTimeoutError::Timeout) => return Err(Cause::Timeout(timeout)),
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    let (Some(status), None) = (status, interruption()) else { return Err(Cause::Interrupted) };
    let exit =
        platform::crash_signal(status).map_or(Exit::Code(status.code().unwrap_or(-1)), Exit::Crash);
    let [stdout, stderr] = streams;
    Ok(Finished { exit, stdout, stderr })
}

fn detach(work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    std::thread::Builder::new().stack_size(128 << 10).spawn(work).map(drop)
}

fn read_capped(pipe: PipeReader) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.take(limits::OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
