//! From paths, revisions and lit's results to the tests that a command works on.

mod changed;
mod kind;
mod last_failed;
mod lit_results;
mod paths;
mod shard;
mod sift;
mod urgency;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

pub use kind::{Wanted, only_quotes_tests};
pub use last_failed::remember_verdicts;
pub use shard::Shard;
pub use urgency::Urgency;

use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Halt, WayOut};
use crate::base::git::{Blobs, ObjectId};
use crate::base::platform::from_os;
use crate::base::text::{count, list};
use crate::base::{checkout, files};
use crate::pipeline::job::{Environment, Selected};
use crate::pipeline::outcome::{Action, Outcome, Standing};

/// Where the candidates come from. With any source but `Paths`, paths only narrow them down.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Paths,
    Since(String),
    /// With `from_index`, tests are read from the index rather than from the work tree.
    Staged {
        from_index: bool,
    },
    LitResults(PathBuf),
    LastFailed,
    Conflicts,
}

impl Source {
    pub fn is_of_failures(&self) -> bool {
        matches!(self, Self::LitResults(_) | Self::LastFailed)
    }
}

#[derive(Clone, Debug)]
pub struct Query {
    pub source: Source,
    pub paths: Vec<PathBuf>,
    pub wanted: Wanted,
    /// Treat named files like those found in a folder, as a hook must.
    pub sift_named: bool,
    pub allow_empty: bool,
    pub shard: Option<Shard>,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    /// As the user would write it.
    pub path: PathBuf,
    /// Absolute, with symbolic links resolved.
    pub real: PathBuf,
    pub is_named: bool,
    pub bytes: u64,
    blob: Option<ObjectId>,
}

#[derive(Debug, Default)]
pub struct Selection {
    /// Sorted by path, each file once.
    pub tests: Vec<Candidate>,
    /// What was asked for but cannot be found.
    pub missing: Vec<Outcome>,
    /// The tests that were found, but are hand-written where generated ones are wanted, or the reverse.
    pub of_other_kind: Vec<PathBuf>,
    /// Whether the tests are known to have failed, so that none may be left in silence.
    pub is_of_failures: bool,
    /// What a search did not take, for its name alone.
    passed_over: Vec<PathBuf>,
    /// Staged texts are read when their turn comes, so that they are never all in memory.
    index: Option<Mutex<Blobs>>,
}

impl Selection {
    /// With `env`, lit's configuration has a say in which of the files in a folder are tests.
    pub fn of(query: &Query, env: Option<&Environment>) -> Result<Self, Halt> {
        let mut selection =
            Self { is_of_failures: query.source.is_of_failures(), ..Self::default() };
        let paths = selection.expand(&query.paths);
        match &query.source {
            Source::Paths => paths.iter().for_each(|path| selection.add_tree(path)),
            // Only missing paths were given, which must not widen the search to everything.
            _ if paths.is_empty() && !query.paths.is_empty() => {}
            Source::Since(revision) => {
                selection.add_changed_since(revision, &paths, query.wanted)?
            }
            Source::Staged { from_index } => selection.add_staged(*from_index, &paths)?,
            Source::LitResults(file) => selection.add_lit_failures(file, &paths)?,
            Source::LastFailed => selection.add_last_failed(&paths, env)?,
            Source::Conflicts => selection.add_unmerged(&paths)?,
        }
        if let Some(env) = env.filter(|_| query.wanted == Wanted::All) {
            selection.add_what_lit_lists(env);
        }
        if query.sift_named {
            selection.tests.retain_mut(|test| {
                let was_named = std::mem::take(&mut test.is_named);
                !(was_named && kind::is_out_of_reach(portable_name(&test.real).as_ref()))
            });
        }
        selection.drop_duplicates();
        selection.sift(query, env);
        let has_error = selection.missing.iter().any(|outcome| outcome.action == Action::Failed);
        if selection.tests.is_empty() && !has_error && !query.allow_empty {
            return Err(selection.nothing_selected(query.wanted).fail());
        }
        if selection.is_of_failures {
            selection.name_other_kind();
        }
        if let Some(env) = env {
            env.neighbours
                .select(selection.tests.iter().flat_map(|test| files::absolute(&test.path)));
        }
        if let Some(shard) = query.shard {
            selection.tests.retain(|test| shard.holds(&portable_name(&test.real)));
        }
        Ok(selection)
    }

    fn nothing_selected(&self, wanted: Wanted) -> Diagnostic {
        let message = format!("no {} was selected", wanted.description());
        let mut error = Diagnostic::error(Code::BadOption, message)
            .help("check the paths, or pass --allow-empty if that can be right");
        if !self.missing.is_empty() {
            let unfound = self.missing.iter().map(|outcome| outcome.path.display());
            error = error.detail(format!("not found: {}", list(unfound)));
        }
        if !self.of_other_kind.is_empty() {
            let tests = count(self.of_other_kind.len(), "test");
            error = error.detail(format!("`recheck fix` would take {tests} of another kind"));
        }
        error
    }

    fn name_other_kind(&mut self) {
        for path in std::mem::take(&mut self.of_other_kind) {
            let message = "this test failed, but is not of the kind that this command is for";
            self.leave_unjudged(
                &path,
                Diagnostic::warning(Code::Skipped, message).fix(WayOut::Fix),
            );
        }
    }

    /// A test, ready to be worked on.
    pub fn load(&self, test: &Candidate) -> Result<Selected, Halt> {
        let content = self.staged_text(test).transpose().map_err(|error| {
            Diagnostic::error(Code::Io, format!("cannot read it from git's index: {error}")).fail()
        })?;
        Ok(Selected { path: test.path.clone(), is_named: test.is_named, content })
    }

    fn staged_text(&self, test: &Candidate) -> Option<std::io::Result<Vec<u8>>> {
        let (index, blob) = self.index.as_ref().zip(test.blob.as_ref())?;
        Some(index.lock().read(blob))
    }

    fn fail(&mut self, path: &Path, diagnostic: Diagnostic) {
        self.missing.push(Outcome::halted(path, diagnostic.fail()));
    }

    /// Records a test that was asked for and cannot be looked at, which is no pass.
    fn leave_unjudged(&mut self, path: &Path, why: Diagnostic) {
        let skipped = Outcome::halted(path, why.kind(FailureKind::Unjudged).skip());
        self.missing.push(Outcome { standing: Standing::Unjudged, ..skipped });
    }

    /// Of two names for one file, keeps the one that the user typed.
    fn drop_duplicates(&mut self) {
        self.tests.sort_by(|a, b| (!a.is_named, &a.path).cmp(&(!b.is_named, &b.path)));
        let mut seen = HashSet::new();
        self.tests.retain(|test| seen.insert(test.real.clone()));
        self.tests.sort_by(|a, b| a.path.cmp(&b.path));
        self.missing.sort_by(|a, b| a.path.cmp(&b.path));
        self.missing.dedup_by(|a, b| a.path == b.path);
    }
}

/// The existing paths that the arguments stand for, and the paths that are missing.
pub fn expand(arguments: &[PathBuf]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let mut selection = Selection::default();
    let paths = selection.expand(arguments);
    (paths, selection.missing.into_iter().map(|outcome| outcome.path).collect())
}

/// A name for a real path that is the same on every machine: its path within its checkout or,
/// outside any, from the working folder.
pub fn portable_name(real: &Path) -> String {
    name_from(real.parent().and_then(checkout::root_of), real)
}

/// The same from the top of its repository, in which LLVM may be a subfolder.
pub fn name_in_repository(real: &Path) -> String {
    let root = |folder| checkout::repository_of(folder).or_else(|| checkout::root_of(folder));
    name_from(real.parent().and_then(root), real)
}

fn name_from(root: Option<&Path>, real: &Path) -> String {
    let path = root.map_or_else(|| from_here(real), |root| relative_to(root, real));
    from_os(path).replace(std::path::MAIN_SEPARATOR, "/")
}

/// The longest path that all of these start with.
fn common_start<'p>(paths: impl IntoIterator<Item = &'p Path>) -> Option<&'p Path> {
    let shared = |one: &'p Path, other: &Path| one.ancestors().find(|top| other.starts_with(top));
    let mut paths = paths.into_iter();
    let first = paths.next()?;
    paths.try_fold(first, shared)
}

fn here() -> PathBuf {
    Path::new(".").canonicalize().unwrap_or_default()
}

/// A real path as the user would write it.
fn from_here(real: &Path) -> PathBuf {
    relative_to(&here(), real)
}

/// The way from one real path to another.
fn relative_to(base: &Path, real: &Path) -> PathBuf {
    (base.ancestors().enumerate())
        .find_map(|(ups, shared)| {
            let rest = real.strip_prefix(shared).ok()?;
            Some(std::iter::repeat_n(Path::new(".."), ups).chain([rest]).collect())
        })
        .unwrap_or_else(|| real.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_between_two_folders() {
        let way = |base, real| relative_to(Path::new(base), Path::new(real));
        assert_eq!(way("/a/b", "/a/b/c/t.ll"), Path::new("c/t.ll"));
        assert_eq!(way("/a/build/x", "/a/b/t.ll"), Path::new("../../b/t.ll"));
    }
}
