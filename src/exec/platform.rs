//! All code that differs between operating systems.

pub const PATH_LIST_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };
