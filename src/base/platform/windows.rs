//! Windows.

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

/// NTFS has clusters of 4 KiB.
pub fn size_on_disk(metadata: &Metadata) -> u64 {
    metadata.len().next_multiple_of(4096)
}

pub fn is_behind<S>(_: &Path, _: S) -> bool {
    false
}

/// `NUL`, `CON` and named pipes.
pub fn names_descriptor(path: &Path) -> bool {
    let is_device = |path: PathBuf| path.as_os_str().as_encoded_bytes().starts_with(br"\\.\");
    std::path::absolute(path).is_ok_and(is_device)
}

pub fn allow_open_files(wanted: u64) -> u64 {
    wanted
}

pub fn copy_owner(_: &Metadata, _: &File) -> std::io::Result<()> {
    Ok(())
}

/// A user's local folders are private already.
pub fn make_private(_: &Path) -> std::io::Result<()> {
    Ok(())
}

/// Links need a privilege that most users lack, so this copies.
pub fn link(original: &Path, link: &Path) -> std::io::Result<()> {
    if !original.is_dir() {
        return std::fs::copy(original, link).map(drop);
    }
    std::fs::create_dir(link)?;
    let copy = |entry: std::fs::DirEntry| self::link(&entry.path(), &link.join(entry.file_name()));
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

pub fn suspend_with(_: &[u32]) {}

pub fn on_signal(_: fn(super::Request)) -> std::io::Result<()> {
    Ok(())
}

pub fn survive_file_size_limit() {}

pub fn die_of(_: i32) {}

pub fn loaded_libraries(_: &Path, _: &[(OsString, OsString)]) -> Option<Vec<PathBuf>> {
    None
}
