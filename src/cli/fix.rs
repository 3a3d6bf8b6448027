//! `recheck fix`.

use clap::Args;
use parking_lot::Mutex;

use super::flags::{GeneratorFlags, Global, ToolFlags, WriteFlags};
use super::hook;
use super::mend::RepairFlags;
use super::resolve::RunFlags;
use super::selection::SelectFlags;
use super::share::NameFlags;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::commands::fix;
use crate::commands::update::Update;
use crate::output::{Record, Style};
use crate::pipeline;
use crate::prefix::rewrite::Policy;
use crate::select::{Candidate, Wanted, remember_verdicts};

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
    /// Write nothing; say what would be done, and exit 1 if a test fails
    #[arg(long)]
    check: bool,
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
    pub fn run(&self, global: &Global) -> Result<u8, Stop> {
        let mode = self.write.mode(self.check);
        let env = self.tools.verifying_environment(global, mode, self.write.allow_loss)?;
        if env.skip_verifier {
            let message = "fix runs each RUN line as lit does, with its verifier";
            let help = "drop --skip-verifier, or use `recheck update`";
            return Err(Diagnostic::error(Code::BadOption, message).help(help).into());
        }
        let reprefix = Some(self.names.reprefix(Policy::Fix)?);
        let update = Update { request: self.generator.request(), reprefix, ..Update::default() };
        let fix = fix::Fix { update, mend: self.repairs.resolve()? };
        let selection = self.tests.select(global, &env, Wanted::All)?;
        hook::warn_of_an_old_llc(&self.tests, &env, &selection);
        let own = [self.repairs.repeated(), self.names.repeated()].concat();
        let flags = RunFlags { global, tools: &self.tools, generator: Some(&self.generator), own };
        let batch =
            flags.batch(&env, Style { command: "fix", wants_green: true, ..Style::default() });
        let verdicts = Mutex::new(Vec::new());
        let judge = |test: &Candidate, record: &mut Record| {
            // What cannot be judged is no pass.
            record.fails |= record.diagnostics.iter().any(|d| d.failure_kind().is_some());
            verdicts.lock().push((test.real.clone(), record.fails));
        };
        let status = batch.run(&selection, |test| pipeline::run(&env, &fix, test), Some(&judge));
        remember_verdicts(&env, &verdicts.into_inner());
        status
    }
}
