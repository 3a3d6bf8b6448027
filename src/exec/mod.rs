//! The outside world: finding tools, asking lit, running a test's commands and remembering them.
//!
//! A [`Session`] schedules the RUN lines of one test. The `interpreter` runs the lines that it
//! is sure of, `by_lit` any other test,
//! and `invoker` answers one command from memory, from the cache or through a `launcher`.

mod by_lit;
pub mod cache;
mod call;
mod cancel;
mod comments;
mod dependencies;
mod effects;
mod environment;
mod failure;
#[cfg(forks)]
mod fork;
mod headers;
mod identity;
mod inputs;
mod interpreter;
mod invoker;
mod launcher;
pub mod process;
mod programs;
mod reads;
mod reuse;
mod runner;
mod scratch;
mod scripts;
mod session;
pub mod snapshot;
mod suites;
mod toolchain;
mod tools;
mod workers;
mod workspace;

pub use cancel::CANCEL;
pub use dependencies::Dependencies;
pub use failure::{Cause, Failure};
pub use identity::Executable;
pub use runner::Runner;
pub use scripts::ScriptCall;
pub use session::{Output, Session};
pub use suites::{Suite, Suites};
pub use toolchain::{LlcFacts, ToolChoice, Toolchain, Toolchains};
pub use tools::Tools;
pub use workspace::Workspace;
