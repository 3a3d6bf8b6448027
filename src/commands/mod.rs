//! What each command does with a test.

pub mod fix;
pub mod lint;
pub mod mend;
pub mod report;
pub mod runs;
pub mod show;
pub mod update;
