//! The outside world: finding tools, running them and remembering what they printed.

pub mod platform;
