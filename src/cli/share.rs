//! `recheck share`, and the flag that names new prefixes.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::flags::{GeneratorFlags, Global, ToolFlags, WriteFlags, absolute};
use super::resolve::{Run, switches};
use super::selection::SelectFlags;
use crate::base::diagnostic::Halt;
use crate::base::text::shell_quote;
use crate::commands::update::{HandWritten, Reprefix, Update, update};
use crate::prefix::families::FamilySource;
use crate::prefix::rewrite::Policy;
use crate::select::Wanted;

const MIN_SAVING: usize = 10;

const EXAMPLES: &str = "\
Existing prefixes keep their names and their RUN lines. Blocks whose prefix is on no RUN line are
removed. LLVM's own scripts leave the result as it is.

Examples:
  recheck share llvm/test/CodeGen/AMDGPU/add.ll    check equal output once
  recheck share --check llvm/test/CodeGen/X86      how many lines would that save?
  recheck share --diff --min-saving 50 add.ll      show only the prefixes that save much
  recheck share --drop-unused add.ll               also remove prefixes that have no block";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Share {
    /// The check lines that a new prefix must save; one with a clumsy name must save more
    #[arg(long, value_name = "LINES", default_value_t = MIN_SAVING)]
    min_saving: usize,
    /// Also remove the prefixes that have no block, and so their list at the end of the test
    #[arg(long)]
    drop_unused: bool,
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

impl Share {
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        let policy = Policy::Share { min_saving: self.min_saving, drop_unused: self.drop_unused };
        let run =
            Run::new(global, &self.tools, &self.tests, self.write.resolve(), Some(&self.generator));
        let mut generation = self.generator.resolve(self.names.reprefix(policy)?, true);
        generation.request.drops_unused = self.drop_unused;
        let hand_written = if generation.spares_hand_written() {
            HandWritten::Skipped
        } else {
            HandWritten::SkippedUnlessNew
        };
        let settings = Update { generation, only_failing: false, hand_written };
        let mut own =
            [switches([("--drop-unused", self.drop_unused)]), self.names.repeated()].concat();
        own.extend(
            (self.min_saving != MIN_SAVING).then(|| format!("--min-saving {}", self.min_saving)),
        );
        run.each(&run.select(Wanted::Generated)?, run.style("share", own), update, &settings)
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = None)]
pub struct NameFlags {
    /// Take names for new prefixes from this file (default: the nearest prefixes.toml)
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    prefixes: Option<PathBuf>,
}

impl NameFlags {
    pub fn repeated(&self) -> Vec<String> {
        self.prefixes
            .iter()
            .map(|file| format!("--prefixes {}", shell_quote(&absolute(file))))
            .collect()
    }

    pub fn reprefix(&self, policy: Policy) -> Result<Reprefix, Halt> {
        Ok(Reprefix { policy, families: FamilySource::new(self.prefixes.clone())?.into() })
    }
}
