//! All code that differs between operating systems.

#[cfg_attr(unix, path = "platform/unix.rs")]
#[cfg_attr(not(unix), path = "platform/windows.rs")]
mod imp;
#[cfg_attr(unix, path = "platform/pipes_unix.rs")]
#[cfg_attr(not(unix), path = "platform/pipes_windows.rs")]
mod pipes;

use std::ffi::OsString;
use std::fs::Metadata;
use std::path::PathBuf;
use std::time::SystemTime;

pub use imp::*;
pub use pipes::Pipes;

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

/// What a signal asks of this program.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(unix), allow(dead_code))]
pub enum Request {
    /// To end, as Ctrl-C does. Holds the number of the signal.
    End(i32),
    /// To stop until it is continued, as Ctrl-Z does.
    Suspend,
}

/// The file name of a program.
pub fn program_file(name: &str) -> String {
    format!("{name}{}", std::env::consts::EXE_SUFFIX)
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
