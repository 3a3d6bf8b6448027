//! `recheck check`.

use clap::{Args, ValueEnum};

use super::audit::BaselineFlags;
use super::flags::{GeneratorFlags, Global, ToolFlags};
use super::hook;
use super::resolve::{Run, Writing};
use super::selection::SelectFlags;
use super::share::NameFlags;
use crate::base::diagnostic::{Code, FailureKind, Halt};
use crate::commands::update::{HandWritten, Update, update};
use crate::output::{Record, Style};
use crate::pipeline::Pipeline;
use crate::pipeline::job::Mode;
use crate::pipeline::outcome::Status;
use crate::prefix::rewrite::Policy;
use crate::select::Wanted;

const EXAMPLES: &str = "\
A generated test must be fresh. A hand-written one need only pass, and -u leaves those out.

Examples:
  recheck check llvm/test/CodeGen
  recheck check --diff llvm/test/CodeGen > fix.patch
  recheck check --since origin/main --allow-empty --output-format github
  recheck check --fail-on failing,uncovered --shard 2/8 llvm/test";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Finding {
    /// lit fails the test, or that cannot be told here
    Failing,
    /// An update would change the test, or is refused; a failing test is stale too
    Stale,
    /// A RUN line does not check a function
    Uncovered,
    /// The test is not run or not judged here
    Skipped,
}

impl Finding {
    /// `is_excused` says that the baseline accepts the record's status.
    fn is_in(self, record: &Record, is_excused: bool) -> bool {
        match self {
            Self::Uncovered => record.diagnostics.iter().any(|d| d.code == Code::Uncovered),
            _ if is_excused => false,
            Self::Failing => {
                record.status == Status::Failing || record.cause == Some(FailureKind::Unjudged)
            }
            Self::Stale => {
                matches!(record.status, Status::Stale | Status::Failing | Status::Refused)
            }
            Self::Skipped => record.status == Status::Skipped,
        }
    }
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// The findings that make the exit status 1
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "failing,stale")]
    fail_on: Vec<Finding>,
    /// Run the hand-written tests too, as without -u
    #[arg(long)]
    hand_written: bool,
    /// Print a patch that `git apply` takes
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    baseline: BaselineFlags,
    #[command(flatten)]
    generator: GeneratorFlags,
    #[command(flatten)]
    tests: SelectFlags,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Check {
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        let writing = Writing { mode: Mode::Preview { diff: self.diff }, allow_loss: false };
        let run = Run::new(global, &self.tools, &self.tests, writing, Some(&self.generator));
        let generation = self.generator.resolve(NameFlags::default().reprefix(Policy::Fix)?, false);
        let (wanted, hand_written) = match generation.spares_hand_written() && !self.hand_written {
            true => (Wanted::Generated, HandWritten::Skipped),
            false => (Wanted::All, HandWritten::Judged),
        };
        let selection = run.select_to_judge(wanted)?;
        if hook::must_lint_instead(&run, &selection) {
            return super::lint::lint(&run, &selection, &self.baseline);
        }
        let settings = Update { generation, only_failing: false, hand_written };
        let pipeline = Pipeline::new(&run.env, update, &settings);
        let takes_others = Some("without -u they must pass");
        self.baseline.audit(
            run.batch(Style { is_audit: true, takes_others, ..run.style("check", Vec::new()) }),
            &selection,
            |test| pipeline.run(test),
            |record, is_excused| self.fail_on.iter().any(|kind| kind.is_in(record, is_excused)),
        )
    }
}
