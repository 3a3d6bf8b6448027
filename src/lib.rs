//! recheck keeps the FileCheck expectations of LLVM's tests up to date.

// A module imports only from those above it. `tests/layers.rs` reads this order.
mod base;

mod syntax;

mod lit;

mod filecheck;

mod model;

mod prefix;

mod generators;

mod codediff;

mod mend;

mod exec;

mod pipeline;

mod select;

mod output;

mod driver;

mod commands;

mod cli;

#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;

pub use cli::run;
