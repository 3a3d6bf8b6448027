//! `recheck share`, and the flags with which `update` chooses prefixes too.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::flags::{GeneratorFlags, Global, ToolFlags, WriteFlags};
use super::resolve::{RunFlags, switches};
use super::selection::SelectFlags;
use crate::base::diagnostic::Stop;
use crate::base::platform::from_os;
use crate::base::text::shell_quote;
use crate::commands::update::{Reprefix, Update};
use crate::generators::Request;
use crate::output::Style;
use crate::pipeline;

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
    /// Write nothing; count the lines saved, and exit 1 if a test would change
    #[arg(long)]
    check: bool,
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
    pub fn run(&self, global: &Global) -> Result<u8, Stop> {
        let policy = Policy::Share { min_saving: self.min_saving, drop_unused: self.drop_unused };
        let reprefix = Some(self.names.reprefix(policy)?);
        let env =
            self.tools.environment(global, self.write.mode(self.check), self.write.allow_loss);
        let selection = self.tests.select(global, &env, Wanted::Generated)?;
        let request = Request { drops_unused: self.drop_unused, ..self.generator.request() };
        let update = Update { request, reprefix, ..Update::default() };
        let mut own =
            [switches([("--drop-unused", self.drop_unused)]), self.names.repeated()].concat();
        own.extend(
            (self.min_saving != MIN_SAVING).then(|| format!("--min-saving {}", self.min_saving)),
        );
        let flags = RunFlags { global, tools: &self.tools, generator: Some(&self.generator), own };
        let batch = flags.batch(&env, Style { command: "share", ..Style::default() });
        batch.run(&selection, |test| pipeline::run(&env, &update, test), None)
    }
}

/// Whether `update` may add prefixes.
#[derive(Args)]
#[command(next_help_heading = None)]
pub struct FixPrefixFlags {
    /// Where RUN lines disagree, give them the prefixes they need to check every function
    #[arg(long)]
    fix_prefixes: bool,
    #[command(flatten)]
    names: NameFlags,
}

impl FixPrefixFlags {
    pub fn reprefix(&self) -> Result<Option<Reprefix>, Stop> {
        let reprefix = self.names.reprefix(Policy::Fix)?;
        Ok(self.fix_prefixes.then_some(reprefix))
    }

    pub fn repeated(&self) -> Vec<String> {
        [switches([("--fix-prefixes", self.fix_prefixes)]), self.names.repeated()].concat()
    }
}

#[derive(Args)]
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
            .map(|file| format!("--prefixes {}", shell_quote(&from_os(file))))
            .collect()
    }

    pub fn reprefix(&self, policy: Policy) -> Result<Reprefix, Stop> {
        Ok(Reprefix { policy, families: FamilySource::new(self.prefixes.clone())?.into() })
    }
}
