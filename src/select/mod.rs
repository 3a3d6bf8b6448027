//! From paths, revisions and lit's results to the tests that a command works on.

mod changed;
mod kind;
mod lit_results;
mod paths;
mod shard;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rayon::prelude::*;

pub use changed::fork_point;
pub use kind::Wanted;
pub use shard::Shard;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::git::{Blobs, ObjectId};
use crate::base::platform::from_os;
use crate::base::text::list;
use crate::base::{checkout, files};
use crate::pipeline::job::{Environment, Selected};
use crate::pipeline::outcome::{Outcome, Status};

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
    pub jobs: usize,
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
    /// Staged texts are read when their turn comes, so that they are never all in memory.
    index: Option<Mutex<Blobs>>,
}

impl Selection {
    /// With `env`, lit's configuration has a say in which of the files in a folder are tests.
    pub fn of(query: &Query, env: Option<&Environment>) -> Result<Self, Stop> {
        let mut selection = Self::default();
        let paths = selection.expand(&query.paths);
        match &query.source {
            Source::Paths => paths.iter().for_each(|path| selection.add_tree(path)),
            // Only missing paths were given, which must not widen the search to everything.
            _ if paths.is_empty() && !query.paths.is_empty() => {}
            Source::Since(revision) => selection.add_changed_since(revision, &paths)?,
            Source::Staged { from_index } => selection.add_staged(*from_index, &paths)?,
            Source::LitResults(file) => selection.add_lit_failures(file, &paths)?,
        }
        if query.sift_named {
            selection.tests.retain_mut(|test| {
                let was_named = std::mem::take(&mut test.is_named);
                !(was_named && kind::is_out_of_reach(portable_name(&test.real).as_ref()))
            });
        }
        selection.drop_duplicates();
        selection.sift(query);
        env.inspect(|env| selection.keep_lits_tests(env));
        let has_error = selection.missing.iter().any(|outcome| outcome.status == Status::Error);
        if selection.tests.is_empty() && !has_error && !query.allow_empty {
            let message = format!("no {} was selected", query.wanted.description());
            let help = "check the paths, or pass --allow-empty if that can be right";
            let unfound = selection.missing.iter().map(|outcome| outcome.path.display());
            let detail =
                (!selection.missing.is_empty()).then(|| format!("not found: {}", list(unfound)));
            let error = Diagnostic::error(Code::BadOption, message).help(help);
            return Err(error.detail(detail.unwrap_or_default()).into());
        }
        if let Some(shard) = query.shard {
            selection.tests.retain(|test| shard.holds(&portable_name(&test.real)));
        }
        Ok(selection)
    }

    /// A test, ready to be worked on.
    pub fn load(&self, test: &Candidate) -> Result<Selected, Stop> {
        let content = self.staged_text(test).transpose().map_err(|error| {
            Diagnostic::error(Code::Io, format!("cannot read it from git's index: {error}"))
        })?;
        Ok(Selected { path: test.path.clone(), is_named: test.is_named, content })
    }

    fn staged_text(&self, test: &Candidate) -> Option<std::io::Result<Vec<u8>>> {
        let (index, blob) = self.index.as_ref().zip(test.blob.as_ref())?;
        Some(index.lock().read(blob))
    }

    fn fail(&mut self, path: &Path, diagnostic: Diagnostic) {
        self.missing.push(Outcome::new(path.to_owned(), Status::Error, vec![diagnostic]));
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

    /// Drops the files that were not named and that lit would not find, by their suffix or an exclude.
    fn keep_lits_tests(&mut self, env: &Environment) {
        let paths: Vec<PathBuf> = self
            .tests
            .iter()
            .map(|test| files::absolute(&test.path).unwrap_or_else(|_| test.real.clone()))
            .collect();
        env.suites.load(
            paths.iter().filter_map(|path| path.parent()).collect::<HashSet<_>>(),
            &env.runner,
        );
        let mut paths = paths.iter();
        self.tests.retain(|test| {
            let is_kept = paths
                .next()
                .is_some_and(|path| test.is_named || env.suites.lists(path, &env.runner));
            let why = match (test.is_named, is_kept) {
                (true, _) => "chosen, as it is named",
                (_, true) => "chosen, as it is of the kind that the command is for",
                (_, false) => "left out, as lit's suffixes or excludes pass over it",
            };
            log::debug!("{}: {why}", test.path.display());
            is_kept
        });
    }

    /// Drops the files that were not named and are not what the command is for.
    fn sift(&mut self, query: &Query) {
        const WORTH_THREADS: usize = 2000;
        let mut tests = std::mem::take(&mut self.tests);
        // A file that cannot be read stays in, and becomes an error when its turn comes.
        let keeps = |test: &Candidate| {
            test.is_named
                || (self.staged_text(test))
                    .map(|text| text.map(|text| query.wanted.accepts(&text)))
                    .unwrap_or_else(|| query.wanted.accepts_file(&test.path))
                    .unwrap_or(true)
        };
        let keeps = |test: &Candidate| {
            let is_kept = keeps(test);
            if !is_kept {
                log::debug!(
                    "{}: left out, as it is no {}",
                    test.path.display(),
                    query.wanted.description()
                );
            }
            is_kept
        };
        let pool = (tests.len() > WORTH_THREADS)
            .then(|| rayon::ThreadPoolBuilder::new().num_threads(query.jobs).build().ok());
        match pool.flatten() {
            Some(pool) => tests = pool.install(|| tests.into_par_iter().filter(keeps).collect()),
            None => tests.retain(keeps),
        }
        self.tests = tests;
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
    let root = real.parent().and_then(checkout::root_of).map(Path::to_owned);
    let base = root.or_else(|| Path::new(".").canonicalize().ok()).unwrap_or_default();
    from_os(relative_to(&base, real)).replace(std::path::MAIN_SEPARATOR, "/")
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
