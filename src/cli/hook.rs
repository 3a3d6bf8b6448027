//! The care that a run on a commit or a branch takes over its llc.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::selection::SelectFlags;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::git::{Repository, State};
use crate::base::platform;
use crate::base::text::list;
use crate::driver::toolchains_of;
use crate::output::announce;
use crate::pipeline::job::Environment;
use crate::select::{Selection, fork_point, portable_name};

/// Where the sources of llc are, in LLVM's repository and in one that holds only its `llvm` folder.
const PROJECT_FOLDERS: &[&str] = &["llvm", ""];
const SOURCE_FOLDERS: &[&str] = &["lib", "include", "tools/llc", "utils/TableGen"];
const SOURCE_EXTENSIONS: &[&str] = &["cpp", "cc", "c", "h", "td", "def", "inc"];

/// Whether this is a hook with no llc at hand. If so, tells the user. An llc that was named but is
/// not there stays an error.
pub fn must_lint_instead(flags: &SelectFlags, env: &Environment, selection: &Selection) -> bool {
    let toolchains = if flags.hook { toolchains_of(env, selection) } else { Vec::new() };
    let lacking = toolchains.iter().find(|tools| tools.llc.is_none() && !tools.is_explicit());
    lacking
        .inspect(|tools| {
            let message = "no llc was found, so the tests are only linted";
            let help = format!(
                "looked in {}; build llc, or set RECHECK_LLVM_BIN",
                tools.searched.join(", ")
            );
            announce(&Diagnostic::warning(Code::ToolMissing, message).help(help));
        })
        .is_some()
}

/// A verdict from an llc that lacks the change under review is worthless.
pub fn warn_of_an_old_llc(flags: &SelectFlags, env: &Environment, selection: &Selection) {
    let Some(revision) = flags.base_revision() else { return };
    for toolchain in toolchains_of(env, selection) {
        let (Some(llc), Some(root)) = (&toolchain.llc, &toolchain.root) else { continue };
        let mut sources = changed_sources(root, revision).unwrap_or_default();
        let mut keep_newer_than = |program: &Path| {
            let built = modified(program);
            sources.retain(|source| modified(source) > built);
            !sources.is_empty()
        };
        // A build may relink only a library.
        let libraries =
            || llc.canonicalize().ok().and_then(|real| platform::loaded_libraries(&real));
        if keep_newer_than(llc)
            && libraries().iter().flatten().all(|library| keep_newer_than(library))
        {
            let message = format!("{} is older than changed compiler sources", llc.display());
            let warning = Diagnostic::warning(Code::OldCompiler, message)
                .detail(list(sources.iter().map(|source| portable_name(source))))
                .help("build llc again, and repeat this run");
            announce(&warning);
        }
    }
}

/// `None` outside a repository.
fn changed_sources(root: &Path, revision: &str) -> Option<Vec<PathBuf>> {
    let folders: Vec<PathBuf> = (PROJECT_FOLDERS.iter())
        .flat_map(|project| {
            SOURCE_FOLDERS.iter().map(move |folder| Path::new(project).join(folder))
        })
        .filter(|folder| root.join(folder).is_dir())
        .collect();
    folders.first()?;
    let repository = Repository::discover(root).ok()?;
    let base = fork_point(&repository, revision).or_else(|_| repository.head()).ok()?;
    let changes = repository.changes(&base, &State::WorkTree, &folders).ok()?;
    let is_source = |path: &PathBuf| {
        path.extension().is_some_and(|e| SOURCE_EXTENSIONS.iter().any(|s| e == *s))
    };
    let paths =
        changes.into_iter().filter_map(|change| Some(repository.root().join(change.new?.path)));
    Some(paths.filter(is_source).collect())
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}
