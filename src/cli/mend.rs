//! `recheck mend`.

use std::io::{IsTerminal, stderr, stdin};

use clap::Args;

use super::flags::{Global, ToolFlags};
use super::resolve::{RunFlags, switches};
use super::selection::SelectFlags;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::commands::mend::{self, UnsafeRepairs};
use crate::output::Style;
use crate::pipeline;
use crate::pipeline::job::Mode;
use crate::select::Wanted;

const EXAMPLES: &str = "\
A safe repair keeps a directive on the same line of the same function, and as strong as it was.
A folder yields the tests without a NOTE line. A test that safe repairs cannot mend is left alone.

Examples:
  recheck mend llvm/test/CodeGen/AMDGPU             every failing hand-written test below a folder
  recheck mend --from-lit results.json              only those that failed under `lit -o`
  recheck mend --check hsa-fp-mode.ll               show the edits, and write nothing
  recheck mend --interactive hsa-fp-mode.ll         decide on each unsafe repair
  recheck mend --diff clang/test/Driver > fix.diff  the same, as a patch";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("no_verify", |flag| flag.hide(true)))]
pub struct Mend {
    /// Write nothing; show the edits, and exit 1 if there are any
    #[arg(long)]
    check: bool,
    /// Write nothing; print a patch that `git apply` takes, and exit 1 if there is one
    #[arg(long)]
    diff: bool,
    #[command(flatten)]
    repairs: RepairFlags,
    #[command(flatten)]
    tests: SelectFlags,
    #[command(flatten)]
    tools: ToolFlags,
}

/// Which repairs of hand-written directives are made.
#[derive(Args)]
pub struct RepairFlags {
    /// Also apply the likely repairs that need a reader, and mark each
    #[arg(long)]
    unsafe_fixes: bool,
    /// Show each unsafe repair with the output around it, and ask: accept, skip or edit
    #[arg(long, conflicts_with = "unsafe_fixes")]
    interactive: bool,
    /// Write the repairs of a test that still fails, and say what is left
    #[arg(long)]
    partial: bool,
}

impl RepairFlags {
    pub fn repeated(&self) -> Vec<String> {
        let Self { unsafe_fixes, interactive, partial } = *self;
        switches([
            ("--unsafe-fixes", unsafe_fixes),
            ("--interactive", interactive),
            ("--partial", partial),
        ])
    }

    pub fn resolve(&self) -> Result<mend::Mend, Stop> {
        if self.interactive && !(stdin().is_terminal() && stderr().is_terminal()) {
            return Err(Diagnostic::error(Code::BadOption, "--interactive needs a terminal")
                .help("--unsafe-fixes --check shows the same repairs without asking")
                .into());
        }
        let unsafe_repairs = match (self.interactive, self.unsafe_fixes) {
            (true, _) => UnsafeRepairs::Ask,
            (_, true) => UnsafeRepairs::Apply,
            _ => UnsafeRepairs::Count,
        };
        Ok(mend::Mend { unsafe_repairs, partial: self.partial })
    }
}

impl Mend {
    pub fn run(&self, global: &Global) -> Result<u8, Stop> {
        let env =
            self.tools.verifying_environment(global, Mode::of(self.check, self.diff), false)?;
        let mend = self.repairs.resolve()?;
        let selection = self.tests.select(global, &env, Wanted::HandWritten)?;
        let flags =
            RunFlags { global, tools: &self.tools, generator: None, own: self.repairs.repeated() };
        let batch = flags.batch(&env, Style { command: "mend", ..Style::default() });
        batch.run(&selection, |test| pipeline::run(&env, &mend, test), None)
    }
}
