//! Tells the user which tools a run takes and, at its end, what was wrong with them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;
use walkdir::WalkDir;

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::files;
use crate::base::text::{list, printable};
use crate::exec::{Executable, Toolchain};
use crate::output::{self, console};
use crate::pipeline::job::Environment;
use crate::select::{Selection, portable_name};

/// For each compiler, the projects that it is built from. `""` is for a repository that holds only
/// LLVM's `llvm` folder.
const PROJECTS: &[(&str, &[&str])] =
    &[("llc", &["llvm", ""]), ("opt", &["llvm", ""]), ("clang", &["llvm", "clang"])];
const SOURCE_FOLDERS: &[&str] = &["lib", "include", "utils/TableGen"];
const SOURCE_EXTENSIONS: &[&str] = &["cpp", "cc", "c", "h", "td", "def", "inc"];

/// One toolchain for each checkout that holds a selected test.
pub fn toolchains_of(env: &Environment, selection: &Selection) -> Vec<Arc<Toolchain>> {
    let mut folders = BTreeSet::new();
    let mut found: Vec<Arc<Toolchain>> = Vec::new();
    for test in selection.tests.iter().filter(|test| folders.insert(test.path.parent())) {
        let Ok(path) = files::absolute(&test.path) else { continue };
        let toolchain = env.suites.toolchains.for_folder(path.parent().unwrap_or(&path));
        if !found.iter().any(|known| Arc::ptr_eq(known, &toolchain)) {
            found.push(toolchain);
        }
    }
    found
}

/// Says nothing of a missing tool: each test that needs it reports that.
pub fn announce(env: &Environment, selection: &Selection) {
    let mut said = BTreeSet::new();
    for toolchain in toolchains_of(env, selection) {
        let Some(llc) = &toolchain.llc else { continue };
        // Finding out what the two programs are is most of a short run, so it is done side by side.
        let facts = rayon::in_place_scope(|scope| {
            if let Some(program) = toolchain.tool("FileCheck").ok().filter(|_| env.settings.verify)
            {
                scope.spawn(move |_| drop(env.runner.key_for(&Executable::at(&program))));
            }
            toolchain.facts(&env.runner)
        });
        let line = format!(
            "using {} (LLVM {}, from {}), in the format of release {}",
            llc.display(),
            facts.version.as_deref().unwrap_or("of unknown version"),
            toolchain.origin,
            facts.release,
        );
        if said.insert(line.clone()) {
            console::say(&printable(&line));
        }
    }
}

/// Says which tools were built again while the run used them, and whether any was.
pub fn report_relinked(env: &Environment) -> bool {
    let mut relinked = env.runner.used();
    relinked.retain(|program| env.runner.is_relinked(program));
    for program in &relinked {
        let message = format!(
            "{} changed during the run, so the results come from two versions of it",
            program.path.display()
        );
        output::announce(
            &Diagnostic::error(Code::ToolChanged, message)
                .help("wait for the build to end, and run again"),
        );
    }
    !relinked.is_empty()
}

/// Checks and verdicts from a compiler that lacks the latest change are worthless.
pub fn warn_of_old_builds(env: &Environment, selection: &Selection) {
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let roots =
        Vec::from_iter(toolchains_of(env, selection).into_iter().filter_map(|t| t.root.clone()));
    for program in env.runner.used() {
        let Some((name, projects)) = PROJECTS.iter().find(|(name, _)| program.path.ends_with(name))
        else {
            continue;
        };
        let projects =
            roots.iter().flat_map(|root| projects.iter().map(|project| root.join(project)));
        let mut sources = sources_newer_than(modified(&program.path), projects, name);
        // A build may relink only a library.
        if !sources.is_empty() {
            let built =
                program.libraries().into_iter().flatten().filter_map(|l| modified(&l)).max();
            sources.retain(|source| modified(source) > built);
        }
        if !sources.is_empty() {
            let message =
                format!("{} is older than the compiler's sources", program.path.display());
            let warning = Diagnostic::warning(Code::OldCompiler, message)
                .detail(list(sources.iter().map(|source| portable_name(source))))
                .help(format!("build {name} again, and repeat this run"));
            output::announce(&warning);
        }
    }
}

fn sources_newer_than(
    time: Option<SystemTime>,
    projects: impl Iterator<Item = PathBuf>,
    tool: &str,
) -> Vec<PathBuf> {
    let own = format!("tools/{tool}");
    let folders = projects.flat_map(|project| {
        Vec::from_iter(
            SOURCE_FOLDERS.iter().chain([&own.as_str()]).map(|folder| project.join(folder)),
        )
    });
    let is_source = |path: &PathBuf| {
        path.extension().is_some_and(|e| SOURCE_EXTENSIONS.iter().any(|s| e == *s))
    };
    let files = folders.flat_map(WalkDir::new).flatten().map(walkdir::DirEntry::into_path);
    let is_newer = |file: &PathBuf| file.metadata().and_then(|m| m.modified()).ok() > time;
    Vec::from_iter(files.filter(is_source)).into_par_iter().filter(is_newer).collect()
}
