//! Linux, macOS and other Unix systems.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Metadata};
use std::os::unix::prelude::*;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, SystemTime};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, getpgrp, getsid};
use object::read::elf::{FileHeader, ProgramHeader};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGXFSZ};

use super::Request;

pub fn os_from_bytes(bytes: &[u8]) -> OsString {
    OsStr::from_bytes(bytes).to_owned()
}

pub(super) fn change_time_and_inode(metadata: &Metadata) -> (Option<SystemTime>, (u64, u64)) {
    let since_epoch = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    (SystemTime::UNIX_EPOCH.checked_add(since_epoch), (metadata.dev(), metadata.ino()))
}

pub fn is_executable(metadata: &Metadata) -> bool {
    metadata.is_file() && metadata.mode() & 0o111 != 0
}

/// The space that a file or a folder takes, which is whole blocks.
pub fn size_on_disk(metadata: &Metadata) -> u64 {
    // Some file systems count no blocks until the data is flushed.
    metadata.len().max(metadata.blocks() * 512)
}

/// Whether a path, by whatever name, is the file that one of this program's streams writes.
pub fn is_behind(path: &Path, stream: impl AsFd) -> bool {
    let id = |metadata: Metadata| (metadata.dev(), metadata.ino());
    let open = stream.as_fd().try_clone_to_owned().and_then(|fd| File::from(fd).metadata());
    open.is_ok_and(|open| path.metadata().is_ok_and(|named| id(named) == id(open)))
}

/// Whether a path stands for an open descriptor rather than for an entry of a folder.
pub fn names_descriptor(path: &Path) -> bool {
    ["/dev/fd", "/proc/self/fd"].iter().any(|folder| path.starts_with(folder))
}

/// Raises the limit on open files to `wanted` as far as that is allowed, and gives the limit.
pub fn allow_open_files(wanted: u64) -> u64 {
    // macOS may refuse more than this, even where its hard limit is infinite.
    const MACOS_MAX: u64 = 10_240;
    let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) else { return wanted };
    let wanted = wanted.min(hard);
    let raise = |&to: &u64| to > soft && setrlimit(Resource::RLIMIT_NOFILE, to, hard).is_ok();
    [wanted, wanted.min(MACOS_MAX)].into_iter().find(raise).unwrap_or(soft)
}

/// Gives a new file the owner of the one that it replaces, where that is allowed, and its group.
/// Losing the group is an error if it has rights of its own.
pub fn copy_owner(from: &Metadata, to: &File) -> std::io::Result<()> {
    let give = |owner| std::os::unix::fs::fchown(to, owner, Some(from.gid()));
    let is_like_others = (from.mode() >> 3) & 0o7 == from.mode() & 0o7;
    match give(Some(from.uid())).or_else(|_| give(None)) {
        Err(_) if !is_like_others && to.metadata()?.gid() != from.gid() => {
            Err(std::io::Error::other("it would lose its group, of which you are no member"))
        }
        _ => Ok(()),
    }
}

/// Closes a folder to all but its owner.
pub fn make_private(folder: &Path) -> std::io::Result<()> {
    std::fs::set_permissions(folder, std::fs::Permissions::from_mode(0o700))
}

pub fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

/// Makes the command lead a process group, so that its children can be ended with it.
pub fn lead_group(command: &mut Command) {
    command.process_group(0);
}

fn signal_group(leader: u32, signal: Signal) {
    // Group 0 would be this program's own.
    if let Ok(group @ 1..) = i32::try_from(leader) {
        let _ = killpg(Pid::from_raw(group), signal);
    }
}

pub fn kill_group(leader: u32) {
    signal_group(leader, Signal::SIGKILL);
}

/// Stops these process groups and this program, and returns once all have been continued.
pub fn suspend_with(leaders: &[u32]) {
    leaders.iter().for_each(|&leader| signal_group(leader, Signal::SIGTSTP));
    let _ = signal_hook::low_level::raise(SIGSTOP);
    leaders.iter().for_each(|&leader| signal_group(leader, Signal::SIGCONT));
}

/// Ends what a command left running.
pub fn kill_orphans(leader: u32) {
    kill_group(leader);
}

pub fn crash_signal(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// Calls `handler` for each signal that asks this program to end or to stop. One that was
/// ignored at the start, as under `nohup`, stays ignored, here and in the children.
pub fn on_signal(handler: fn(Request)) -> std::io::Result<()> {
    survive_file_size_limit();
    let mut wanted = vec![SIGINT, SIGTERM, SIGHUP, SIGQUIT];
    // In the session leader's group, as under `ssh -t`, no shell could continue the program.
    // Both are 0 in a container that was started from outside.
    if getsid(None) != Ok(getpgrp()) {
        wanted.push(SIGTSTP);
    }
    let heeded = heeded_by_proc(&wanted).or_else(|| heeded_by_shell(&wanted));
    let mut signals = signal_hook::iterator::Signals::new(heeded.unwrap_or(wanted))?;
    let request = |signal| if signal == SIGTSTP { Request::Suspend } else { Request::End(signal) };
    let watch = move || signals.forever().map(request).for_each(handler);
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Those of the signals that are not ignored. Asking `sigaction` would take unsafe code.
fn heeded_by_proc(signals: &[i32]) -> Option<Vec<i32>> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    let ignored = u128::from_str_radix(mask.trim(), 16).ok()?;
    Some(signals.iter().copied().filter(|signal| ignored & (1 << (signal - 1)) == 0).collect())
}

/// The same without `/proc`: a shell cannot trap a signal that it inherits as ignored.
fn heeded_by_shell(signals: &[i32]) -> Option<Vec<i32>> {
    let probe = |signal| format!("trap 'echo {signal}' {signal}; kill -{signal} $$; ");
    let script: String = signals.iter().map(probe).collect();
    let shell = xshell::Shell::new().ok()?;
    let trapped = shell.cmd("/bin/sh").args(["-c", &script]).quiet().ignore_stderr().read();
    trapped.ok()?.lines().map(|signal| signal.parse().ok()).collect()
}

/// Turns a write past the file size limit into an ordinary error.
pub fn survive_file_size_limit() {
    static CATCH: std::sync::Once = std::sync::Once::new();
    CATCH.call_once(|| drop(signal_hook::flag::register(SIGXFSZ, std::sync::Arc::default())));
}

pub fn die_of(signal: i32) {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

/// The shared libraries that a program loads, as its own loader resolves them under these
/// variables. `None` if that cannot be told: a script, a missing library, or a format other than ELF.
pub fn loaded_libraries(
    program: &Path,
    variables: &[(OsString, OsString)],
) -> Option<Vec<PathBuf>> {
    let data = object::ReadCache::new(File::open(program).ok()?);
    let elf = object::elf::FileHeader64::<object::Endianness>::parse(&data).ok()?;
    let endian = elf.endian().ok()?;
    let mut headers = elf.program_headers(endian, &data).ok()?.iter();
    let Some(loader) = headers.find_map(|header| header.interpreter(endian, &data).ok()?) else {
        return Some(Vec::new());
    };
    let shell = xshell::Shell::new().ok()?;
    let list = shell.cmd(OsStr::from_bytes(loader)).arg("--list").arg(program);
    let text = list.env_clear().envs(variables.to_vec()).quiet().ignore_stderr().read().ok()?;
    let mut libraries = Vec::new();
    for line in text.lines() {
        let resolved = line.split_once(" => ").map(|(_, resolved)| resolved);
        let (path, _address) = resolved.unwrap_or(line.trim_start()).rsplit_once(" (")?;
        match (path.starts_with('/'), resolved) {
            (true, _) => libraries.push(PathBuf::from(path)),
            (false, Some(_)) => return None,
            // The kernel's own library has no file.
            (false, None) => {}
        }
    }
    Some(libraries)
}

#[test]
fn a_shell_tells_which_signals_are_ignored() {
    // Unless this test runs with one of them ignored.
    let signals = [SIGTERM, signal_hook::consts::SIGUSR1];
    assert_eq!(heeded_by_shell(&signals), heeded_by_proc(&signals).or(Some(signals.to_vec())));
}
