//! `recheck snapshot`, and the `--before` that other commands use it by.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use indicatif::{BinaryBytes, HumanDuration};

use super::flags::{Global, absolute};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::git::Repository;
use crate::base::text::shell_quote;
use crate::exec::snapshot::{self, Record};
use crate::exec::{Toolchain, Toolchains};
use crate::output::console;

const EXAMPLES: &str = "\
Examples:
  recheck snapshot                             before you change the compiler
  recheck report --before llvm/test/CodeGen    afterwards: what does the change do to the code?
  recheck snapshot --drop                      free the space";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Snapshot {
    /// Delete this build's snapshot
    #[arg(long)]
    drop: bool,
}

impl Snapshot {
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        let toolchain = toolchain_near(&Toolchains::new(global.tool_choice()), Path::new("."));
        let place = snapshot_of(&toolchain)?;
        let failed = |what: &str, error| {
            let message =
                format!("cannot {what} the snapshot of {}: {error}", place.source.display());
            Diagnostic::error(Code::Io, message)
        };
        let text = match (self.drop, place.record()) {
            (true, None) => format!("{} has no snapshot", place.source.display()),
            (true, Some(record)) => {
                place.remove().map_err(|error| failed("drop", error).fail())?;
                format!("dropped {}", describe(&place, &record))
            }
            (false, _) => {
                let head = |root| Repository::rooted_at(root).commit("HEAD").ok();
                let commit = toolchain.root.as_deref().and_then(head).map(|id| id.short());
                let help = "any earlier one is as it was; --before=DIR takes a build of your own";
                let record = place.take(commit).map_err(|e| failed("take", e).help(help).fail())?;
                format!(
                    "took {}\nits tools are in {}",
                    describe(&place, &record),
                    place.tools().display()
                )
            }
        };
        console::print(|out| writeln!(out, "{text}")).map(|()| 0)
    }
}

#[derive(Args)]
#[command(next_help_heading = None)]
pub struct BeforeFlag {
    /// Use the compiler before the change: the snapshot, or the tools in DIR
    #[arg(long, value_name = "DIR", num_args = 0..=1, require_equals = true)]
    #[arg(value_hint = ValueHint::DirPath)]
    before: Option<Option<PathBuf>>,
}

impl BeforeFlag {
    pub fn is_given(&self) -> bool {
        self.before.is_some()
    }

    /// The folder of the old tools for the tests at a path. It says which snapshot that is.
    pub fn resolve(&self, toolchains: &Toolchains, near: &Path) -> Result<Option<PathBuf>, Halt> {
        let bad = |message, help| Diagnostic::error(Code::BadOption, message).help(help).fail();
        match &self.before {
            None => Ok(None),
            Some(Some(given)) => {
                let found = [given.join("bin"), given.clone()].into_iter().find(|dir| dir.is_dir());
                let message = format!("--before: {} is not a folder", given.display());
                let found = found.ok_or_else(|| bad(message, "name the old build, or its bin"))?;
                Ok(Some(std::path::absolute(&found).unwrap_or(found)))
            }
            Some(None) => {
                let place = snapshot_of(&toolchain_near(toolchains, near))?;
                let message = format!("{} has no snapshot", place.source.display());
                let help = "run `recheck snapshot` before a change, or name a build: --before=DIR";
                let record = place.record().ok_or_else(|| bad(message, help))?;
                console::say(&format!("before: {}", describe(&place, &record)));
                Ok(Some(place.tools()))
            }
        }
    }

    pub fn repeated(&self) -> Option<String> {
        Some(match self.before.as_ref()? {
            Some(folder) => format!("--before={}", shell_quote(&absolute(folder))),
            None => "--before".to_owned(),
        })
    }
}

fn toolchain_near(toolchains: &Toolchains, path: &Path) -> std::sync::Arc<Toolchain> {
    let path = if path.exists() { path } else { Path::new(".") };
    toolchains.for_folder(&crate::base::files::absolute(path).unwrap_or_else(|_| path.into()))
}

fn snapshot_of(toolchain: &Toolchain) -> Result<snapshot::Snapshot, Halt> {
    let Some(tools) = toolchain.build_folder() else {
        let message = format!("no llc is in {}", toolchain.searched.join(", "));
        let help = "name the build's folder of tools with --llvm-bin";
        return Err(Diagnostic::error(Code::ToolMissing, message).help(help).fail());
    };
    snapshot::Snapshot::of(&tools).map_err(|error| {
        Diagnostic::error(Code::Io, format!("{} can have no snapshot: {error}", tools.display()))
            .fail()
    })
}

fn describe(place: &snapshot::Snapshot, Record { taken, bytes, commit }: &Record) -> String {
    let commit = commit.as_ref().map(|id| format!(", at commit {id}")).unwrap_or_default();
    let (size, age) = (BinaryBytes(*bytes), HumanDuration(taken.elapsed().unwrap_or_default()));
    format!("the snapshot of {} ({size}{commit}, {age} old)", place.source.display())
}
