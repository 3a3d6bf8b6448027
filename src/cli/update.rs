//! `recheck update`.

use clap::Args;

use super::audit::BaselineFlags;
use super::flags::{GeneratorFlags, Global, ToolFlags, WriteFlags};
use super::hook;
use super::resolve::{RunFlags, switches};
use super::selection::SelectFlags;
use super::share::FixPrefixFlags;
use crate::base::diagnostic::Stop;
use crate::commands::update;
use crate::output::Style;
use crate::pipeline;
use crate::select::Wanted;

const EXAMPLES: &str = "\
A named test without a NOTE line is converted, unless -u is given. A folder yields only tests
that have one.

Examples:
  recheck llvm/test/CodeGen/AMDGPU                  every generated test below a folder
  recheck --only-failing llvm/test/CodeGen          only those that FileCheck now rejects
  recheck --from-lit results.json                   only those that failed under `lit -o`
  recheck --diff --llvm-bin build/bin add.ll        show the change, and write nothing
  recheck --filter-out s_waitcnt add.ll             an option of the scripts, saved in the NOTE";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Update {
    /// Leave a test alone unless FileCheck rejects it
    #[arg(long)]
    only_failing: bool,
    #[command(flatten)]
    prefixes: FixPrefixFlags,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    generator: GeneratorFlags,
    #[command(flatten)]
    tests: SelectFlags,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Update {
    pub fn run(&self, global: &Global) -> Result<u8, Stop> {
        let reprefix = self.prefixes.reprefix()?;
        let env = self.tools.environment(global, self.write.mode(false), self.write.allow_loss);
        let spares_hand_written = self.tests.wants_verdicts();
        let wanted = if spares_hand_written { Wanted::All } else { Wanted::Generated };
        let selection = self.tests.select(global, &env, wanted)?;
        if hook::must_lint_instead(&self.tests, &env, &selection) {
            return super::lint::lint(global, &selection, &BaselineFlags::default());
        }
        hook::warn_of_an_old_llc(&self.tests, &env, &selection);
        let update = update::Update {
            request: self.generator.request(),
            only_failing: self.only_failing,
            judges_old_text: false,
            spares_hand_written,
            reprefix,
        };
        let own =
            [switches([("--only-failing", self.only_failing)]), self.prefixes.repeated()].concat();
        let flags = RunFlags { global, tools: &self.tools, generator: Some(&self.generator), own };
        let takes_others = Some("`recheck fix` repairs those that fail");
        let batch =
            flags.batch(&env, Style { command: "update", takes_others, ..Style::default() });
        batch.run(&selection, |test| pipeline::run(&env, &update, test), None)
    }
}
