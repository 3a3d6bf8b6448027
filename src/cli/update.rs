//! `recheck update`.

use clap::Args;

use super::audit::BaselineFlags;
use super::flags::{GeneratorFlags, Global, ToolFlags, WriteFlags};
use super::hook;
use super::resolve::RunFlags;
use super::selection::SelectFlags;
use super::share::FixFlags;
use crate::base::diagnostic::Stop;
use crate::commands::update;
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
    prefixes: FixFlags,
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
        let env = self.tools.environment(global, self.write.mode(), self.write.allow_loss);
        let selection = self.tests.select(global, &env, Wanted::Generated)?;
        if hook::must_lint_instead(&self.tests, &env, &selection) {
            return super::lint::lint(global, &selection, &BaselineFlags::default());
        }
        hook::warn_of_an_old_llc(&self.tests, &env, &selection);
        let update = update::Update {
            request: self.generator.request(),
            only_failing: self.only_failing,
            judges_old_text: false,
            reprefix,
        };
        let batch = RunFlags {
            command: "update",
            global,
            is_audit: false,
            tools: Some((&self.tools, &env)),
            generator: Some(&self.generator),
        }
        .batch();
        batch.run(&selection, |test| pipeline::run(&env, &update, test), None)
    }
}
