//! What each command does with a test.

mod churn;
pub mod fix;
pub mod lint;
pub mod mend;
pub mod report;
pub mod runs;
pub mod show;
pub mod update;
