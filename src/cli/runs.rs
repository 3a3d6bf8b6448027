//! `recheck runs`.

use clap::{ArgGroup, Args, Subcommand};
use rayon::prelude::*;

use super::flags::{Global, ToolFlags, WriteFlags};
use super::mend::RepairFlags;
use super::resolve::RunFlags;
use super::selection::SelectFlags;
use super::share::NameFlags;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::platform::from_os;
use crate::base::text::shell_quote;
use crate::commands::fix::Fix;
use crate::commands::runs::list::{self, Listing};
use crate::commands::runs::{self, Change, Filter, Setting};
use crate::commands::update::Update;
use crate::output::{self, Format, Style, console};
use crate::pipeline::{self, Rewriter};
use crate::prefix::rewrite::Policy;
use crate::select::{Candidate, Wanted};

const EXAMPLES: &str = "\
A condition is an option's NAME or NAME=GLOB, however a line spells it, or tool=GLOB or prefix=GLOB.

Examples:
  recheck runs list llvm/test/CodeGen/AMDGPU
  recheck runs list --where mcpu=gfx1100 --missing mcpu=gfx1200 llvm/test
  recheck runs add --where mcpu=gfx1100 --set mcpu=gfx1200 llvm/test/CodeGen/AMDGPU
  recheck runs remove --where mcpu=tahiti llvm/test/CodeGen/AMDGPU
  recheck runs edit --unset verify-machineinstrs llvm/test/CodeGen/AMDGPU
  recheck runs rename-prefix SI GFX6 llvm/test/CodeGen/AMDGPU";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Runs {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(Subcommand)]
enum Verb {
    /// Count tests and RUN lines by tool, target, processor and features; runs no command
    List {
        #[command(flatten)]
        filter: FilterFlags,
        #[command(flatten)]
        tests: SelectFlags,
    },
    /// Copy the matching RUN lines with other options, and give the copies prefixes and checks
    #[command(mut_arg("wanted", |flag| flag.required(true)))]
    Add {
        #[command(flatten)]
        filter: FilterFlags,
        #[command(flatten)]
        change: ChangeFlags,
        #[command(flatten)]
        names: NameFlags,
        #[command(flatten)]
        work: WorkFlags,
    },
    /// Delete the matching RUN lines, and the checks and DEFINEs that only they use
    #[command(mut_arg("wanted", |flag| flag.required(true)))]
    Remove {
        #[command(flatten)]
        filter: FilterFlags,
        #[command(flatten)]
        names: NameFlags,
        #[command(flatten)]
        work: WorkFlags,
    },
    /// Change the options of the matching RUN lines, and regenerate or mend their checks
    Edit {
        #[command(flatten)]
        filter: FilterFlags,
        #[command(flatten)]
        change: ChangeFlags,
        #[command(flatten)]
        repairs: RepairFlags,
        #[command(flatten)]
        names: NameFlags,
        #[command(flatten)]
        work: WorkFlags,
    },
    /// Rename a prefix in RUN lines and directives
    RenamePrefix {
        /// The prefix as it is
        old: String,
        /// Its new name, which the test must not use yet
        new: String,
        #[command(flatten)]
        work: WorkFlags,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Choosing RUN lines")]
struct FilterFlags {
    /// Only lines of which this holds, such as mcpu=gfx11*; all that are given must hold
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    wanted: Vec<Setting>,
    /// No line of which this holds
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    unless: Vec<Setting>,
    /// Only tests that have no line of which this holds; `list` prints their paths
    #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
    missing: Vec<Setting>,
}

#[derive(Args)]
#[command(next_help_heading = "Changing them")]
#[command(group = ArgGroup::new("change").required(true).multiple(true))]
struct ChangeFlags {
    /// Give an option this value; mattr=+NAME joins the list of features
    #[arg(long, value_name = "NAME[=VALUE]", group = "change", allow_hyphen_values = true)]
    set: Vec<Setting>,
    /// Take an option off, or only one with this value; mattr=+NAME leaves the list
    #[arg(long, value_name = "NAME[=GLOB]", group = "change", allow_hyphen_values = true)]
    unset: Vec<Setting>,
}

#[derive(Args)]
#[command(next_help_heading = None)]
struct WorkFlags {
    /// Write nothing; say what would be done, and exit 1 if a test would change
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    write: WriteFlags,
    #[command(flatten)]
    tests: SelectFlags,
    #[command(flatten)]
    tools: ToolFlags,
}

fn repeated(flags: &[(&str, &[Setting])]) -> Vec<String> {
    let each = flags.iter().flat_map(|(flag, all)| all.iter().map(move |one| (flag, one)));
    each.map(|(flag, setting)| format!("{flag} {}", shell_quote(&setting.to_string()))).collect()
}

impl FilterFlags {
    fn resolve(&self) -> (Filter, Vec<String>) {
        let Self { wanted, unless, missing } = self;
        let words = repeated(&[("--where", wanted), ("--unless", unless), ("--missing", missing)]);
        (Filter::new(wanted, unless, missing), words)
    }
}

impl ChangeFlags {
    fn resolve(&self) -> Result<(Change, Vec<String>), Stop> {
        let words = repeated(&[("--set", &self.set), ("--unset", &self.unset)]);
        Ok((Change::new(&self.set, &self.unset)?, words))
    }
}

impl Runs {
    pub fn run(&self, global: &Global) -> Result<u8, Stop> {
        match &self.verb {
            Verb::List { filter, tests } => list(global, filter, tests),
            Verb::Add { filter, change, names, work } => {
                let ((filter, chosen), (change, changed)) = (filter.resolve(), change.resolve()?);
                let add =
                    runs::Add { filter, change, families: names.reprefix(Policy::Fix)?.families };
                let own = [chosen, changed, names.repeated()].concat();
                work.run(global, ("runs add", own), &add, Some((&add.filter, &add.change)))
            }
            Verb::Remove { filter, names, work } => {
                let (filter, chosen) = filter.resolve();
                let remove =
                    runs::Remove { filter, families: names.reprefix(Policy::Fix)?.families };
                work.run(
                    global,
                    ("runs remove", [chosen, names.repeated()].concat()),
                    &remove,
                    None,
                )
            }
            Verb::Edit { filter, change, repairs, names, work } => {
                let ((filter, chosen), (change, changed)) = (filter.resolve(), change.resolve()?);
                let reprefix = names.reprefix(Policy::Fix)?;
                let families = reprefix.families.clone();
                let update = Update { reprefix: Some(reprefix), ..Update::default() };
                let fix = Fix { update, mend: repairs.resolve()? };
                let edit = runs::EditLines { filter, change, families, fix };
                let own = [chosen, changed, repairs.repeated(), names.repeated()].concat();
                work.run(global, ("runs edit", own), &edit, Some((&edit.filter, &edit.change)))
            }
            Verb::RenamePrefix { old, new, work } => {
                let own = [old, new].map(|name| shell_quote(name).into_owned()).to_vec();
                work.run(global, ("runs rename-prefix", own), &runs::Rename::new(old, new)?, None)
            }
        }
    }
}

impl WorkFlags {
    /// `own` are the verb's flags, for the commands that messages suggest.
    fn run(
        &self,
        global: &Global,
        (command, own): (&'static str, Vec<String>),
        rewriter: &dyn Rewriter,
        change: Option<(&Filter, &Change)>,
    ) -> Result<u8, Stop> {
        let mode = self.write.mode(self.check);
        let env = self.tools.verifying_environment(global, mode, self.write.allow_loss)?;
        let selection = self.tests.select(global, &env, Wanted::All)?;
        if let Some((filter, change)) = change {
            let tests = selection.tests.iter().filter_map(|test| selection.load(test).ok());
            runs::require_known(&env, tests, filter, change)?;
        }
        let flags = RunFlags { global, tools: &self.tools, generator: None, own };
        let batch = flags.batch(&env, Style { command, ..Style::default() });
        batch.run(&selection, |test| pipeline::run(&env, rewriter, test), None)
    }
}

fn list(global: &Global, flags: &FilterFlags, tests: &SelectFlags) -> Result<u8, Stop> {
    if !matches!(global.output_format, Format::Text | Format::Json) {
        let error = Diagnostic::error(Code::BadOption, "`runs list` prints only text and JSON");
        return Err(error.help("use --output-format text or json").into());
    }
    let (selection, filter) =
        (tests.select_to_judge(global, None, Wanted::All)?, flags.resolve().0);
    let read = |test: &Candidate| selection.load(test).and_then(|test| list::read(&test, &filter));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(global.jobs()).build();
    let results: Vec<_> = match pool {
        Ok(pool) => pool.install(|| selection.tests.par_iter().map(read).collect()),
        Err(_) => selection.tests.iter().map(read).collect(),
    };
    let missing = selection.missing.iter();
    let mut errors: Vec<_> =
        missing.flat_map(|o| o.diagnostics.iter().map(|d| (&o.path, d.clone()))).collect();
    let mut found = Vec::new();
    for (test, result) in selection.tests.iter().zip(results) {
        match result {
            Ok(lines) => found.push((from_os(&test.path), lines)),
            Err(stop) => errors.push((&test.path, *stop)),
        }
    }
    let listing = Listing::new(found);
    console::print(|out| match global.output_format {
        Format::Json => writeln!(out, "{}", serde_json::to_string_pretty(&listing)?),
        _ if !flags.missing.is_empty() => listing.write_paths(out),
        _ if global.verbose => listing.write_table(out).and_then(|()| listing.write_paths(out)),
        _ => listing.write_table(out),
    })?;
    for (path, error) in &errors {
        let message = format!("{}: {}", from_os(path), error.message);
        output::announce(&Diagnostic { message, ..error.clone() });
    }
    console::say(&listing.summary());
    Ok(if errors.iter().any(|(_, error)| error.code.is_fault()) { 2 } else { 0 })
}
