//! `recheck lint`.

use clap::Args;

use super::audit::BaselineFlags;
use super::flags::{Global, ToolFlags};
use super::resolve::{Run, Writing};
use super::selection::SelectFlags;
use crate::base::diagnostic::{Halt, Severity};
use crate::commands::lint::{self, fix};
use crate::driver::Batch;
use crate::output::{Record, Style};
use crate::pipeline::Pipeline;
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
    /// Remove dead blocks and unused prefixes, where the test then passes; a typo is only reported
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
    #[command(flatten)]
    tools: ToolFlags,
}

impl Lint {
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        let writes = self.fix && !self.check && !self.diff;
        let mode = if writes { Mode::Write } else { Mode::Preview { diff: self.diff } };
        let run =
            Run::new(global, &self.tools, &self.tests, Writing { mode, allow_loss: false }, None);
        let selection = run.select_to_judge(Wanted::Checked)?;
        if !self.fix {
            return lint(&run, &selection, &self.baseline);
        }
        let style = Style { is_audit: true, ..run.style("lint", vec!["--fix".to_owned()]) };
        let judge = |_: Option<&Candidate>, record: &mut Record| {
            record.fails |= record.diagnostics.iter().any(|left| left.severity > Severity::Note);
        };
        let pipeline = Pipeline::new(&run.env, fix::tidy, &fix::Tidy);
        let batch = Batch { warns_of_old_build: true, ..run.batch(style) };
        batch.run(&selection, |test| fix::run(&run.env, &pipeline, test), Some(&judge))
    }
}

pub fn lint(run: &Run, selection: &Selection, baseline: &BaselineFlags) -> Result<u8, Halt> {
    let mut style = Style { is_audit: true, ..run.style("lint", Vec::new()) };
    style.invocation.writes = false;
    let batch = Batch { runs_tests: false, ..run.batch(style) };
    let fails = |record: &Record, _| record.fails && record.status != Status::Unchanged;
    baseline.audit(batch, selection, |test| lint::run(&run.env, test), fails)
}
