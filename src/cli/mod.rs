//! The command line. Each command has a file that holds its flags and what it does with them.

mod arguments;
mod ask;
mod audit;
mod cache;
mod check;
mod details;
mod fix;
mod flags;
mod help;
mod hook;
mod lint;
mod manual;
#[cfg(test)]
mod reference;
mod report;
mod resolve;
mod runs;
mod script_options;
mod selection;
mod share;
mod show;
mod snapshot;
mod update;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::git;
use crate::select::Wanted;
use flags::Global;

const EXAMPLES: &str = "\
Examples:
  recheck fix llvm/test/CodeGen               repair the tests that your patch broke
  recheck llvm/test/CodeGen/AMDGPU/add.ll     regenerate one test (`update` is the default)
  recheck check --since main                  are the tests of this branch fresh?
  recheck report                              what do the changed checks say about the code?

Exit status: 0 done or fresh, 1 stale or left for you to decide, 2 an error.
`recheck help COMMAND` describes a command.";

/// Keeps the FileCheck expectations of LLVM's tests up to date
#[derive(Parser)]
#[command(name = "recheck", bin_name = "recheck", version, after_help = EXAMPLES)]
#[command(infer_long_args = true, args_override_self = true, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Make failing tests pass, of whatever kind, and touch no other
    Fix(Box<fix::Fix>),
    /// Regenerate checks in place (the default command)
    Update(Box<update::Update>),
    /// Write nothing; exit 1 if a test is stale or fails
    Check(Box<check::Check>),
    /// Say what the changed checks reveal about the generated code
    Report(Box<report::Report>),
    /// Print the output of each failing function beside its directives
    Show(Box<show::Show>),
    /// Keep this build as the compiler before a change, for --before
    Snapshot(snapshot::Snapshot),
    /// `fix`, for hand-written tests alone
    Mend(Box<fix::Fix>),
    /// Find gaps, typos and dead checks, without running a test
    Lint(Box<lint::Lint>),
    /// Choose prefixes so that equal output is checked once
    Share(Box<share::Share>),
    /// List, add, remove and change RUN lines across many tests
    Runs(Box<runs::Runs>),
    /// Show or empty the cache of compiler output
    Cache(cache::Cache),
    /// Print completions for a shell
    Completions(manual::Completions),
    /// Print the man page
    Man,
}

impl Cli {
    fn run(&self) -> Result<u8, Halt> {
        if self.global.debug {
            crate::output::console::explain_decisions();
        }
        crate::driver::start_threads(self.global.jobs())?;
        match &self.command {
            Command::Fix(command) => command.run(&self.global, "fix", Wanted::All),
            Command::Update(command) => command.run(&self.global),
            Command::Mend(command) => command.run(&self.global, "mend", Wanted::HandWritten),
            Command::Report(command) => command.run(&self.global),
            Command::Show(command) => command.run(&self.global),
            Command::Snapshot(command) => command.run(&self.global),
            Command::Check(command) => command.run(&self.global),
            Command::Lint(command) => command.run(&self.global),
            Command::Share(command) => command.run(&self.global),
            Command::Runs(command) => command.run(&self.global),
            Command::Cache(command) => command.run(&self.global),
            Command::Completions(command) => command.run(),
            Command::Man => manual::man(),
        }
    }
}

/// Runs recheck with these arguments, of which the first is the name it was started under.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let definition = help::shorten(Cli::command());
    let words = arguments::normalize(arguments.into_iter().collect(), &definition);
    let verbs = words.iter().skip(1).take(2);
    let chosen =
        verbs.fold(&definition, |outer, verb| outer.find_subcommand(verb).unwrap_or(outer)).clone();
    let parsed =
        definition.try_get_matches_from(words).map_err(|error| help::mend_tip(error, &chosen));
    ExitCode::from(match parsed.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli.run().unwrap_or_else(|stop| {
            crate::output::announce(&stop);
            2
        }),
        Err(usage) => {
            // There is nowhere left to report a failure.
            let _ = usage.print();
            if usage.use_stderr() { 2 } else { 0 }
        }
    })
}

impl From<git::Error> for Halt {
    fn from(error: git::Error) -> Self {
        Diagnostic::error(Code::Io, error.to_string()).fail()
    }
}
