//! `recheck lint`.

use clap::Args;

use super::audit::BaselineFlags;
use super::flags::Global;
use super::resolve::batch;
use super::selection::SelectFlags;
use crate::base::diagnostic::Stop;
use crate::output::Style;
use crate::pipeline::outcome::Status;
use crate::select::{Selection, Wanted};

const EXAMPLES: &str = "\
Finds dead, misspelt and unused prefixes, functions that a RUN line does not check, a saved
--function, and merge conflicts. A folder yields every test that calls FileCheck.

Examples:
  recheck lint llvm/test/CodeGen
  recheck lint --baseline known.json --write-baseline llvm/test    accept today's findings
  recheck lint --baseline known.json --since main                  fail only on new ones";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Lint {
    #[command(flatten)]
    baseline: BaselineFlags,
    #[command(flatten)]
    tests: SelectFlags,
}

impl Lint {
    pub fn run(&self, global: &Global) -> Result<u8, Stop> {
        lint(global, &self.tests.select_to_judge(global, None, Wanted::Checked)?, &self.baseline)
    }
}

pub fn lint(global: &Global, selection: &Selection, baseline: &BaselineFlags) -> Result<u8, Stop> {
    let style = Style { command: "lint", is_audit: true, ..Style::default() };
    baseline.audit(batch(global, style), selection, crate::commands::lint::run, |record, _| {
        record.status == Status::Flagged
    })
}
