//! `recheck runs`.

use clap::{ArgGroup, Args, Subcommand};
use rayon::prelude::*;

use super::fix::RepairFlags;
use super::flags::{Global, ToolFlags, WriteFlags};
use super::resolve::Run;
use super::selection::SelectFlags;
use super::share::NameFlags;
use crate::base::diagnostic::{Code, Diagnostic, Halt, Severity};
use crate::base::platform::from_os;
use crate::base::text::shell_quote;
use crate::commands::fix::Fix;
use crate::commands::mend::Mend;
use crate::commands::runs::list::{self, Listing};
use crate::commands::runs::{self, Change, Filter, Setting};
use crate::commands::update::Generation;
use crate::generators::Request;
use crate::output::{self, Format, console};
use crate::prefix::rewrite::Policy;
use crate::select::{Candidate, Selection, Wanted};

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
        repairs: RepairFlags,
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
    fn resolve(&self) -> Result<(Change, Vec<String>), Halt> {
        let words = repeated(&[("--set", &self.set), ("--unset", &self.unset)]);
        Ok((Change::new(&self.set, &self.unset)?, words))
    }
}

impl Runs {
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        match &self.verb {
            Verb::List { filter, tests } => list(global, filter, tests),
            Verb::Add { filter, change, repairs, names, work } => {
                let ((filter, chosen), (change, changed)) = (filter.resolve(), change.resolve()?);
                let generation = generation(names, true)?;
                let mend = Mend {
                    new_prefixes: Some(generation.reprefix.families.clone()),
                    ..repairs.resolve()?
                };
                let add = runs::Add { filter, change, generation, mend };
                let own = [chosen, changed, repairs.repeated(), names.repeated()].concat();
                let (run, selection) = work.start(global, Some((&add.filter, &add.change)))?;
                let style = run.style("runs add", own);
                repairs.each(&run, &selection, style, (runs::add, &add), |add| &mut add.mend)
            }
            Verb::Remove { filter, names, work } => {
                let (filter, chosen) = filter.resolve();
                let remove = runs::Remove { filter, generation: generation(names, false)? };
                let own = [chosen, names.repeated()].concat();
                let (run, selection) = work.start(global, None)?;
                run.each(&selection, run.style("runs remove", own), runs::remove, &remove)
            }
            Verb::Edit { filter, change, repairs, names, work } => {
                let ((filter, chosen), (change, changed)) = (filter.resolve(), change.resolve()?);
                let generation = generation(names, true)?;
                let families = generation.reprefix.families.clone();
                let mend = Mend { new_prefixes: Some(families.clone()), ..repairs.resolve()? };
                let fix = Fix { generation: Some(generation), mend };
                let edit = runs::EditLines { filter, change, families, fix };
                let own = [chosen, changed, repairs.repeated(), names.repeated()].concat();
                let (run, selection) = work.start(global, Some((&edit.filter, &edit.change)))?;
                let style = run.style("runs edit", own);
                repairs
                    .each(&run, &selection, style, (runs::edit, &edit), |edit| &mut edit.fix.mend)
            }
            Verb::RenamePrefix { old, new, work } => {
                let own = [old, new].map(|name| shell_quote(name).into_owned()).to_vec();
                let rename = runs::Rename::new(old, new)?;
                let (run, selection) = work.start(global, None)?;
                run.each(&selection, run.style("runs rename-prefix", own), runs::rename, &rename)
            }
        }
    }
}

fn generation(names: &NameFlags, always_reprefixes: bool) -> Result<Generation, Halt> {
    let reprefix = names.reprefix(Policy::Fix)?;
    Ok(Generation { request: Request::default(), reprefix, always_reprefixes })
}

impl WorkFlags {
    /// A change is first put to the compiler, so that a misspelt name is one error.
    fn start<'a>(
        &'a self,
        global: &'a Global,
        change: Option<(&Filter, &Change)>,
    ) -> Result<(Run<'a>, Selection), Halt> {
        let run = Run::new(global, &self.tools, &self.tests, self.write.resolve(), None);
        let selection = run.select(Wanted::All)?;
        if let Some((filter, change)) = change {
            let tests = selection.tests.iter().filter_map(|test| selection.load(test).ok());
            runs::require_known(&run.env, tests, filter, change)?;
        }
        Ok((run, selection))
    }
}

fn list(global: &Global, flags: &FilterFlags, tests: &SelectFlags) -> Result<u8, Halt> {
    if !matches!(global.output_format, Format::Text | Format::Json) {
        let error = Diagnostic::error(Code::BadOption, "`runs list` prints only text and JSON");
        return Err(error.help("use --output-format text or json").fail());
    }
    let (selection, filter) =
        (Selection::of(&tests.query(Wanted::All, true), None)?, flags.resolve().0);
    let read = |test: &Candidate| selection.load(test).and_then(|test| list::read(&test, &filter));
    let results: Vec<_> = selection.tests.par_iter().map(read).collect();
    let missing = selection.missing.iter();
    let mut errors: Vec<_> =
        missing.flat_map(|o| o.diagnostics.iter().map(|d| (&o.path, d.clone()))).collect();
    let mut found = Vec::new();
    for (test, result) in selection.tests.iter().zip(results) {
        match result {
            Ok(lines) => found.push((from_os(&test.path), lines)),
            Err(stop) => errors.push((&test.path, stop.into_diagnostic())),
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
    Ok(if errors.iter().any(|(_, error)| error.severity == Severity::Error) { 2 } else { 0 })
}
