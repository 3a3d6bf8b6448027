//! The outside world: finding tools, running them and remembering what they printed.

pub mod cache;
mod compiler_input;
mod failure;
mod identity;
mod interpreter;
mod key;
pub mod process;
mod runner;
mod session;
mod toolchain;
mod workspace;

pub use failure::{Cause, Failure};
pub use runner::Runner;
pub use session::{Feed, Footprint, Output, Session, Verdict};
pub use toolchain::{LlcFacts, ToolChoice, Toolchain, Toolchains};
pub use workspace::Workspace;
