//! recheck keeps the FileCheck expectations of LLVM's tests up to date.

mod baseline;
mod batch;
mod cli;
mod diagnostic;
mod exec;
mod filecheck;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;
mod generator;
mod git;
mod guard;
mod job;
mod limits;
mod lint;
mod lit;
mod mend;
mod outcome;
mod prefix;
mod release;
mod report;
mod review;
mod select;
mod testfile;
mod text;
mod update;

pub use cli::run;
