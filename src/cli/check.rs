//! `recheck check`.

use clap::{Args, ValueEnum};

use super::audit::BaselineFlags;
use super::flags::{GeneratorFlags, Global, ToolFlags};
use super::hook;
use super::resolve::RunFlags;
use super::selection::SelectFlags;
use crate::base::diagnostic::{Code, Stop};
use crate::commands::update::Update;
use crate::output::{Record, Style};
use crate::pipeline;
use crate::pipeline::job::Mode;
use crate::pipeline::outcome::Status;
use crate::select::Wanted;

const EXAMPLES: &str = "\
A generated test must be fresh. A hand-written one need only pass.

Examples:
  recheck check llvm/test/CodeGen
  recheck check --diff llvm/test/CodeGen > fix.patch
  recheck check --since origin/main --allow-empty --output-format github
  recheck check --fail-on failing,uncovered --shard 2/8 llvm/test";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Finding {
    /// FileCheck rejects the test
    Failing,
    /// An update would change the test, or is refused; a failing test is stale too
    Stale,
    /// A RUN line does not check a function
    Uncovered,
    /// The test could not be judged here
    Skipped,
}

impl Finding {
    /// `is_excused` says that the baseline accepts the record's status.
    fn is_in(self, record: &Record, is_excused: bool) -> bool {
        match self {
            Self::Uncovered => record.diagnostics.iter().any(|d| d.code == Code::Uncovered),
            _ if is_excused => false,
            Self::Failing => record.status == Status::Failing,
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
    /// Also run the hand-written tests of a folder, and fail if one does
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
    pub fn run(&self, global: &Global) -> Result<u8, Stop> {
        let env = self.tools.environment(global, Mode::Preview { diff: self.diff }, false);
        let takes_all = self.hand_written || self.tests.has_source();
        let wanted = if takes_all { Wanted::All } else { Wanted::Generated };
        let selection = self.tests.select_to_judge(global, Some(&env), wanted)?;
        if hook::must_lint_instead(&self.tests, &env, &selection) {
            return super::lint::lint(global, &selection, &self.baseline);
        }
        hook::warn_of_an_old_llc(&self.tests, &env, &selection);
        let request = self.generator.request();
        let update = Update {
            request,
            judges_old_text: env.verify,
            spares_hand_written: true,
            ..Update::default()
        };
        let generator = Some(&self.generator);
        let flags = RunFlags { global, tools: &self.tools, generator, own: Vec::new() };
        let takes_others = Some("--hand-written checks that they pass");
        let style = Style { command: "check", is_audit: true, takes_others, ..Style::default() };
        let batch = flags.batch(&env, style);
        self.baseline.audit(
            batch,
            &selection,
            |test| pipeline::run(&env, &update, test),
            |record, is_excused| self.fail_on.iter().any(|kind| kind.is_in(record, is_excused)),
        )
    }
}
