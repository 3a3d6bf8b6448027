//! What `check` and `lint` share: a batch that only judges, against a baseline.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use crate::base::diagnostic::Halt;
use crate::driver::Batch;
use crate::output::Record;
use crate::output::baseline::Baseline;
use crate::pipeline::job::Selected;
use crate::pipeline::outcome::{Outcome, Status};
use crate::select::{Candidate, Selection, portable_name};

#[derive(Args, Default)]
#[command(next_help_heading = None)]
pub struct BaselineFlags {
    /// Ignore the findings listed in this file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    baseline: Option<PathBuf>,
    /// Make the baseline list today's findings for the selected tests
    #[arg(long, requires = "baseline")]
    write_baseline: bool,
}

impl BaselineFlags {
    /// Runs a batch in which `fails` decides which tests count. It is given a test without its
    /// accepted findings, and told whether the test's status is accepted too.
    pub fn audit(
        &self,
        batch: Batch,
        selection: &Selection,
        work: impl Fn(&Selected) -> Outcome + Sync,
        fails: impl Fn(&Record, bool) -> bool + Sync,
    ) -> Result<u8, Halt> {
        let open =
            |file: &PathBuf| Baseline::open(file, batch.style.invocation.verb, self.write_baseline);
        let baseline = self.baseline.as_ref().map(open).transpose()?;
        let judge = |test: Option<&Candidate>, record: &mut Record| {
            let is_excused = baseline
                .as_ref()
                .zip(test)
                .is_some_and(|(b, test)| b.apply(&portable_name(&test.real), record));
            if record.status == Status::Flagged && record.diagnostics.is_empty() {
                record.status = Status::Unchanged;
            }
            record.fails = record.status == Status::Error || fails(record, is_excused);
        };
        let status = batch.run(selection, work, Some(&judge))?;
        baseline.map(Baseline::save).transpose()?;
        Ok(status)
    }
}
