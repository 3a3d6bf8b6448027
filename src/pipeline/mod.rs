//! From a selected test to its outcome.

pub mod guard;
pub mod job;
pub mod outcome;
