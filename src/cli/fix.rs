//! `recheck fix`, and `recheck mend`, which is the same for hand-written tests alone.

use std::io::{IsTerminal, stderr, stdin};

use clap::Args;

use super::flags::{GeneratorFlags, Global, ToolFlags, WriteFlags};
use super::resolve::{Run, switches};
use super::selection::SelectFlags;
use super::share::NameFlags;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::commands::fix;
use crate::commands::mend::{Mend, UnsafeRepairs};
use crate::output::Style;
use crate::prefix::rewrite::Policy;
use crate::select::Wanted;

const EXAMPLES: &str = "\
Takes every test that lit would run, and leaves a passing one alone. In a failing one it resolves
conflicts, regenerates checks, adds prefixes and mends hand-written directives, in one write.
Exit status 0 means that lit passes the selection.

Examples:
  recheck fix llvm/test/CodeGen/AMDGPU         after a change to the compiler
  recheck fix --last-failed                    only what lit or fix last found red
  recheck fix --conflicts                      during a merge or a rebase
  recheck fix --last-failed --interactive      decide on the repairs that need a reader
  recheck fix --diff 'LLVM :: MC/X86/a.s'      show the change, and write nothing";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("no_verify", |flag| flag.hide(true)))]
#[command(mut_arg("skip_verifier", |flag| flag.hide(true)))]
pub struct Fix {
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    repairs: RepairFlags,
    #[command(flatten)]
    names: NameFlags,
    #[command(flatten)]
    generator: GeneratorFlags,
    #[command(flatten)]
    tests: SelectFlags,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Fix {
    pub fn run(&self, global: &Global, verb: &'static str, wanted: Wanted) -> Result<u8, Halt> {
        let Self { write, repairs, names, generator, tests, tools } = self;
        let run = Run::new(global, tools, tests, write.resolve(), Some(generator));
        if !run.env.settings.verify || run.env.settings.skip_verifier {
            let message = "this command runs each RUN line as lit does, and goes by its verdict";
            let help = "drop --no-verify and --skip-verifier, or use `recheck update`";
            return Err(Diagnostic::error(Code::BadOption, message).help(help).fail());
        }
        let generation = generator.resolve(names.reprefix(Policy::Fix)?, true);
        let generation = (wanted != Wanted::HandWritten).then_some(generation);
        let settings = fix::Fix { generation, mend: repairs.resolve()? };
        let style = Style {
            wants_green: true,
            ..run.style(verb, [repairs.repeated(), names.repeated()].concat())
        };
        run.each(&run.select(wanted)?, style, fix::fix, &settings)
    }
}

/// Which repairs of hand-written directives are made.
#[derive(Args)]
#[command(next_help_heading = None)]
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

    pub fn resolve(&self) -> Result<Mend, Halt> {
        if self.interactive && !(stdin().is_terminal() && stderr().is_terminal()) {
            return Err(Diagnostic::error(Code::BadOption, "--interactive needs a terminal")
                .help("--unsafe-fixes --check shows the same repairs without asking")
                .fail());
        }
        let unsafe_repairs = match (self.interactive, self.unsafe_fixes) {
            (true, _) => UnsafeRepairs::Ask,
            (_, true) => UnsafeRepairs::Apply,
            _ => UnsafeRepairs::Count,
        };
        Ok(Mend { unsafe_repairs, partial: self.partial })
    }
}
