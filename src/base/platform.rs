//! All code that differs between operating systems.

use std::ffi::OsString;
use std::fs::Metadata;
use std::path::PathBuf;
use std::time::SystemTime;

pub use imp::*;

pub const PATH_LIST_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

/// What tells one state of a file from another without reading it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub size: u64,
    pub modified: Option<SystemTime>,
    /// When the file last changed in any way. Unlike `modified`, no program can set it back.
    pub changed: Option<SystemTime>,
    pub inode: (u64, u64),
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        let (changed, inode) = change_time_and_inode(metadata);
        Self { size: metadata.len(), modified: metadata.modified().ok(), changed, inode }
    }
}

/// The file name of a program.
pub fn program_file(name: &str) -> String {
    format!("{name}{}", std::env::consts::EXE_SUFFIX)
}

/// Whether a script can be started without naming its interpreter.
pub fn runs_scripts_by_itself(script: &Metadata) -> bool {
    cfg!(unix) && is_executable(script)
}

/// Keeps other runs from the file until it is closed. A lock on Windows would keep out this one too.
pub fn lock_if_advisory(file: &std::fs::File) {
    if cfg!(unix) {
        let _ = file.lock();
    }
}

/// The lit feature that names this system.
pub fn system_feature() -> String {
    format!("system-{}", if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS })
}

/// Where this system keeps the caches of a user's programs.
pub fn cache_home() -> Option<PathBuf> {
    let variable =
        |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let in_home = if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" };
    variable(if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_CACHE_HOME" })
        .or_else(|| Some(variable("HOME")?.join(in_home)))
}

/// An argument or a path from text that [`crate::base::text::decode`] made.
pub fn to_os(text: &str) -> OsString {
    os_from_bytes(&crate::base::text::encode(text))
}

/// The inverse of [`to_os`].
pub fn from_os(os: impl AsRef<std::ffi::OsStr>) -> String {
    crate::base::text::decode(os.as_ref().as_encoded_bytes()).into_owned()
}

#[cfg(unix)]
mod imp {
    use std::ffi::{OsStr, OsString};
    use std::fs::{File, Metadata};
    use std::os::unix::prelude::*;
    use std::path::{Path, PathBuf};
    use std::process::{Command, ExitStatus};
    use std::time::{Duration, SystemTime};

    use object::read::elf::{FileHeader, ProgramHeader};
    use rustix::process::{Pid, Signal};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

    pub fn os_from_bytes(bytes: &[u8]) -> OsString {
        OsStr::from_bytes(bytes).to_owned()
    }

    pub(super) fn change_time_and_inode(metadata: &Metadata) -> (Option<SystemTime>, (u64, u64)) {
        let since_epoch =
            Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        (SystemTime::UNIX_EPOCH.checked_add(since_epoch), (metadata.dev(), metadata.ino()))
    }

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.is_file() && metadata.mode() & 0o111 != 0
    }

    /// Gives a new file the owner of the one that it replaces, where that is allowed.
    pub fn copy_owner(from: &Metadata, to: &File) {
        let _ = std::os::unix::fs::fchown(to, Some(from.uid()), Some(from.gid()));
    }

    pub fn link(original: &Path, link: &Path) -> std::io::Result<()> {
        std::os::unix::fs::symlink(original, link)
    }

    /// Makes the command lead a process group, so that its children can be ended with it.
    pub fn lead_group(command: &mut Command) {
        command.process_group(0);
    }

    pub fn kill_group(leader: u32) {
        if let Some(group) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
            let _ = rustix::process::kill_process_group(group, Signal::KILL);
        }
    }

    /// Ends what a command left running.
    pub fn kill_orphans(leader: u32) {
        kill_group(leader);
    }

    pub fn crash_signal(status: ExitStatus) -> Option<i32> {
        status.signal()
    }

    /// Calls `handler` with the number of each signal that asks this program to stop.
    pub fn on_interrupt(handler: fn(i32)) -> std::io::Result<()> {
        // Catching SIGXFSZ turns a write past the file size limit into an ordinary error.
        let mut signals =
            signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ])?;
        let watch = move || signals.forever().filter(|&signal| signal != SIGXFSZ).for_each(handler);
        std::thread::Builder::new().spawn(watch).map(drop)
    }

    pub fn die_of(signal: i32) {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }

    /// The shared libraries that a program loads, as its own loader resolves them. `None` if that
    /// cannot be told: a script, a missing library, or a format other than ELF.
    pub fn loaded_libraries(program: &Path) -> Option<Vec<PathBuf>> {
        let data = object::ReadCache::new(File::open(program).ok()?);
        let elf = object::elf::FileHeader64::<object::Endianness>::parse(&data).ok()?;
        let endian = elf.endian().ok()?;
        let mut headers = elf.program_headers(endian, &data).ok()?.iter();
        let Some(loader) = headers.find_map(|header| header.interpreter(endian, &data).ok()?)
        else {
            return Some(Vec::new());
        };
        let shell = xshell::Shell::new().ok()?;
        let list = shell.cmd(OsStr::from_bytes(loader)).arg("--list").arg(program);
        let text = list.quiet().ignore_stderr().read().ok()?;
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
}

#[cfg(not(unix))]
mod imp {
    use std::ffi::OsString;
    use std::fs::{File, Metadata};
    use std::path::{Path, PathBuf};
    use std::process::{Command, ExitStatus};
    use std::time::SystemTime;

    pub fn os_from_bytes(bytes: &[u8]) -> OsString {
        String::from_utf8_lossy(bytes).into_owned().into()
    }

    pub(super) fn change_time_and_inode(_: &Metadata) -> (Option<SystemTime>, (u64, u64)) {
        (None, (0, 0))
    }

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.is_file()
    }

    pub fn copy_owner(_: &Metadata, _: &File) {}

    /// Links need a privilege that most users lack, so this copies.
    pub fn link(original: &Path, link: &Path) -> std::io::Result<()> {
        if !original.is_dir() {
            return std::fs::copy(original, link).map(drop);
        }
        std::fs::create_dir(link)?;
        let copy =
            |entry: std::fs::DirEntry| self::link(&entry.path(), &link.join(entry.file_name()));
        original.read_dir()?.try_for_each(|entry| copy(entry?))
    }

    /// Children stay in the console's group, which hands Ctrl-C to all of them.
    pub fn lead_group(_: &mut Command) {}

    pub fn kill_group(leader: u32) {
        let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &leader.to_string()]).output();
    }

    /// Once a process has ended, its children cannot be found from it.
    pub fn kill_orphans(_: u32) {}

    /// An unhandled exception ends a process with a status whose top bit is set.
    pub fn crash_signal(status: ExitStatus) -> Option<i32> {
        status.code().filter(|code| *code < 0)
    }

    pub fn on_interrupt(_: fn(i32)) -> std::io::Result<()> {
        Ok(())
    }

    pub fn die_of(_: i32) {}

    pub fn loaded_libraries(_: &Path) -> Option<Vec<PathBuf>> {
        None
    }
}
