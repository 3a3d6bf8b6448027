//! `recheck lint`.

use clap::Args;

use super::audit::BaselineFlags;
use super::flags::Global;
use super::resolve::batch;
use super::selection::SelectFlags;
use crate::base::diagnostic::{Severity, Stop};
use crate::commands::lint::fix;
use crate::output::{Record, Style};
use crate::pipeline::job::Mode;
use crate::pipeline::outcome::Status;
use crate::select::{Candidate, Selection, Wanted};

const EXAMPLES: &str = "\
Finds dead, misspelt and unused prefixes, functions that a RUN line does not check, a saved
--function, and merge conflicts. A folder yields every test that calls FileCheck.

Examples:
  recheck lint llvm/test/CodeGen
  recheck lint --fix llvm/test/CodeGen                             remove dead blocks
  recheck lint --baseline known.json --write-baseline llvm/test    accept today's findings
  recheck lint --baseline known.json --since main                  fail only on new ones";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Lint {
    /// Remove dead blocks and unused prefixes; a misspelling is only reported
    #[arg(long, conflicts_with = "baseline")]
    fix: bool,
    /// With --fix: write nothing, and exit 1 if a test would change
    #[arg(long, requires = "fix")]
    check: bool,
    /// The same, and print a patch that `git apply` takes
    #[arg(long, requires = "fix")]
    diff: bool,
    #[command(flatten)]
    baseline: BaselineFlags,
    #[command(flatten)]
    tests: SelectFlags,
}

impl Lint {
    pub fn run(&self, global: &Global) -> Result<u8, Stop> {
        let selection = self.tests.select_to_judge(global, None, Wanted::Checked)?;
        if !self.fix {
            return lint(global, &selection, &self.baseline);
        }
        let env = global.text_environment(Mode::of(self.check, self.diff));
        let (writes, prints_patch) = (env.mode == Mode::Write, self.diff);
        let style =
            Style { command: "lint", is_audit: true, writes, prints_patch, ..Style::default() };
        let judge = |_: &Candidate, record: &mut Record| {
            record.fails |= record.diagnostics.iter().any(|left| left.severity > Severity::Note);
        };
        batch(global, style).run(&selection, |test| fix::run(&env, test), Some(&judge))
    }
}

pub fn lint(global: &Global, selection: &Selection, baseline: &BaselineFlags) -> Result<u8, Stop> {
    let style = Style { command: "lint", is_audit: true, ..Style::default() };
    baseline.audit(batch(global, style), selection, crate::commands::lint::run, |record, _| {
        record.status == Status::Flagged
    })
}
