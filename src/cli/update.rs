//! `recheck update`.

use clap::Args;

use super::audit::BaselineFlags;
use super::flags::{GeneratorFlags, Global, ToolFlags, WriteFlags};
use super::hook;
use super::resolve::{Run, switches};
use super::selection::SelectFlags;
use super::share::NameFlags;
use super::snapshot::BeforeFlag;
use crate::base::diagnostic::Halt;
use crate::commands::update::{self, HandWritten};
use crate::output::Style;
use crate::prefix::rewrite::Policy;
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
    /// Where RUN lines disagree, give them the prefixes they need to check every function
    #[arg(long)]
    fix_prefixes: bool,
    #[command(flatten)]
    before: BeforeFlag,
    #[command(flatten)]
    names: NameFlags,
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
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        let Self { only_failing, fix_prefixes, ref names, ref tests, .. } = *self;
        let run = Run::new(global, &self.tools, tests, self.write.resolve(), Some(&self.generator));
        let mut run = run.knowing(&self.before, tests.first_path())?;
        if let Some(old) = run.env.before.take() {
            run.env.suites = old;
        }
        let generation = self.generator.resolve(names.reprefix(Policy::Fix)?, fix_prefixes);
        let hand_written = match tests.wants_verdicts() {
            _ if generation.spares_hand_written() => HandWritten::Skipped,
            true => HandWritten::Judged,
            false => HandWritten::Converted,
        };
        let selection =
            run.select(if tests.wants_verdicts() { Wanted::All } else { Wanted::Generated })?;
        if hook::must_lint_instead(&run, &selection) {
            return super::lint::lint(&run, &selection, &BaselineFlags::default());
        }
        let mut own =
            switches([("--only-failing", only_failing), ("--fix-prefixes", fix_prefixes)]);
        own.extend(self.before.repeated());
        let takes_others = Some("`recheck fix` repairs those that fail");
        let style = Style { takes_others, ..run.style("update", [own, names.repeated()].concat()) };
        let settings = update::Update { generation, only_failing, hand_written };
        run.each(&selection, style, update::update, &settings)
    }
}
