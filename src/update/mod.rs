//! The road of `update`, `check` and `share`: from one test to its outcome.

mod reprefix;

pub use reprefix::Reprefix;

use crate::diagnostic::{Code, Diagnostic};
use crate::generator::Generator;
use crate::job::{Environment, Selected};
use crate::outcome::Outcome;
use crate::testfile::options::Options;

/// What the command line asks of each test.
#[derive(Debug, Default)]
pub struct Request {
    /// The options of LLVM's scripts, as typed. `-u` and `--force-update` are among them.
    pub options: Options,
    /// Use this generator, and skip a test whose NOTE names only others.
    pub generator: Option<&'static Generator>,
    /// Also check the functions and RUN lines that LLVM's scripts pass over.
    pub complete: bool,
    /// Leave a test alone unless FileCheck rejects it.
    pub only_failing: bool,
    /// Have FileCheck judge the test as it stands, to tell a failing one from a stale one.
    pub judges_old_text: bool,
    /// Rewrite the prefixes of the RUN lines before the checks.
    pub reprefix: Option<Reprefix>,
}

pub fn run(_env: &Environment, _request: &Request, selected: &Selected) -> Outcome {
    selected.stopped(Vec::new(), Diagnostic::error(Code::Internal, "no generator is built in"))
}
