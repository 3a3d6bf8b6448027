//! `recheck fix`, and `recheck mend`, which is the same for hand-written tests alone.

use std::fmt::Debug;
use std::io::{IsTerminal, stderr, stdin};
use std::sync::OnceLock;

use clap::Args;

use super::ask::ask;
use super::flags::{GeneratorFlags, Global, ToolFlags, WriteFlags};
use super::resolve::{Run, switches};
use super::selection::SelectFlags;
use super::share::NameFlags;
use super::snapshot::BeforeFlag;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::commands::fix;
use crate::commands::mend::{Consent, Mend};
use crate::driver::Work;
use crate::mend::ID_DIGITS;
use crate::output::Style;
use crate::output::proposals::Proposals;
use crate::pipeline::job::Selected;
use crate::pipeline::{Command, Pipeline};
use crate::prefix::rewrite::Policy;
use crate::select::{Selection, Wanted};

const EXAMPLES: &str = "\
Takes every test that lit would run, and leaves a passing one alone. In a failing one it resolves
conflicts, regenerates checks and adds prefixes. In hand-written directives it follows renumbered
values and labels; any other repair is a proposal, which is made only once you accept it.
Exit status 0 means that lit passes the selection.

Examples:
  recheck fix llvm/test/CodeGen/AMDGPU         after a change to the compiler
  recheck fix --last-failed --interactive      decide on the proposals, one key for each
  recheck fix --last-failed --accept 3f2a9c1   make one proposal, wherever it applies
  recheck fix --conflicts                      during a merge or a rebase
  recheck fix --diff 'LLVM :: MC/X86/a.s'      show the change, and write nothing";

/// Up to this many tests each get all their messages.
const FEW_TESTS: usize = 10;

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
    before: BeforeFlag,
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
        let Self { write, repairs, before, names, generator, tests, tools } = self;
        let run = Run::new(global, tools, tests, write.resolve(), Some(generator));
        let run = run.knowing(before, tests.first_path())?;
        if !run.env.settings.verify || run.env.settings.skip_verifier {
            let message = "this command runs each RUN line as lit does, and goes by its verdict";
            let help = "drop --no-verify and --skip-verifier, or use `recheck update`";
            return Err(Diagnostic::error(Code::BadOption, message).help(help).fail());
        }
        let generation = generator.resolve(names.reprefix(Policy::Fix)?, true);
        let generation = (wanted != Wanted::HandWritten).then_some(generation);
        let settings = fix::Fix { generation, mend: repairs.resolve()? };
        let selection = run.select(wanted)?;
        let style = Style {
            wants_green: true,
            is_brief: selection.tests.len() > FEW_TESTS && !global.verbose,
            ..run.style(
                verb,
                [repairs.repeated(), names.repeated(), Vec::from_iter(before.repeated())].concat(),
            )
        };
        repairs.each(&run, &selection, style, (fix::fix, &settings), |fix| &mut fix.mend)
    }
}

/// Which proposals are accepted.
#[derive(Args)]
#[command(next_help_heading = None)]
pub struct RepairFlags {
    /// Make the proposals with these ids
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = proposal_id)]
    accept: Vec<String>,
    /// Ask once about each proposal
    #[arg(long, conflicts_with = "unsafe_fixes")]
    interactive: bool,
    /// Make every proposal
    #[arg(long)]
    unsafe_fixes: bool,
    /// Write the accepted repairs of a test that still fails, and say what is left
    #[arg(long)]
    partial: bool,
}

pub fn proposal_id(word: &str) -> Result<String, String> {
    let is_id = word.len() == ID_DIGITS && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let error = || format!("an id has {ID_DIGITS} hexadecimal digits, and leads each proposal");
    is_id.then(|| word.to_ascii_lowercase()).ok_or_else(error)
}

impl RepairFlags {
    pub fn repeated(&self) -> Vec<String> {
        let Self { ref accept, unsafe_fixes, interactive, partial } = *self;
        let mut words = switches([
            ("--unsafe-fixes", unsafe_fixes),
            ("--interactive", interactive),
            ("--partial", partial),
        ]);
        words.extend((!accept.is_empty()).then(|| format!("--accept={}", accept.join(","))));
        words
    }

    pub fn resolve(&self) -> Result<Mend, Halt> {
        if self.interactive && !(stdin().is_terminal() && stderr().is_terminal()) {
            return Err(Diagnostic::error(Code::BadOption, "--interactive needs a terminal")
                .help("without it the proposals are listed, and --accept ID makes one")
                .fail());
        }
        let ids = self.accept.iter().cloned().collect();
        let consent = Consent { to_all: self.unsafe_fixes, ids, ..Consent::default() };
        Ok(Mend { consent, partial: self.partial, new_prefixes: None })
    }

    /// Does a command to each test. With `--interactive`, the tests that have proposals get it
    /// again once those are decided.
    pub fn each<S: Clone + Debug + Sync>(
        &self,
        run: &Run,
        selection: &Selection,
        style: Style,
        (command, settings): (Command<S>, &S),
        mend_of: fn(&mut S) -> &mut Mend,
    ) -> Result<u8, Halt> {
        let (env, answered) = (&run.env, OnceLock::new());
        let review = |proposals: &Proposals| {
            let mut settings = settings.clone();
            let mend = mend_of(&mut settings);
            mend.consent = ask(proposals, mend.consent.clone())?;
            let pipeline = Pipeline::new(env, command, answered.get_or_init(|| settings));
            Some(Box::new(move |test: &Selected| pipeline.run(test)) as Work)
        };
        let batch = run.batch(Style { accepted: self.accept.clone(), ..style });
        let pipeline = Pipeline::new(env, command, settings);
        batch.run_reviewed(
            selection,
            &|test| pipeline.run(test),
            None,
            self.interactive.then_some(&review),
        )
    }
}
