//! The tests that failed when they last ran, under lit or under `fix`.
//!
//! lit keeps a time for each test, which is negative for a failure. `fix` keeps its own verdicts in
//! the cache, each with lit's time of that moment. A verdict is the later of the two for as long as
//! that time stays the same.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Selection, common_start, from_here, here};
use crate::base::checkout;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::platform::{from_os, to_os};
use crate::base::text::decode;
use crate::exec::cache::Key;
use crate::pipeline::job::Environment;

const LIT_FILE: &str = ".lit_test_times.txt";

#[derive(Serialize, Deserialize)]
struct Verdict {
    fails: bool,
    lit_time: Option<String>,
}

/// By real path.
type Verdicts = BTreeMap<String, Verdict>;

fn verdicts_key() -> Key {
    Key::new("last verdicts")
}

fn stored_verdicts(env: &Environment) -> Option<Verdicts> {
    serde_json::from_slice(&env.runner.cache.as_ref()?.get(&verdicts_key())?).ok()
}

/// lit's time for each test of the suites that hold these folders, by real path.
fn lit_times<'f>(
    folders: impl IntoIterator<Item = &'f Path>,
    env: &Environment,
) -> HashMap<PathBuf, String> {
    let suites = folders.into_iter().filter_map(|f| env.suites.suite_of(f, &env.runner).ok()?);
    let roots: BTreeSet<_> = suites.map(|suite| suite.roots.clone()).collect();
    let mut times = HashMap::new();
    for roots in roots {
        let (Ok(root), Ok(bytes)) =
            (roots.source.canonicalize(), fs::read(roots.results.join(LIT_FILE)))
        else {
            continue;
        };
        for (time, name) in decode(&bytes).lines().filter_map(|line| line.split_once(' ')) {
            times.insert(root.join(to_os(name)), time.to_owned());
        }
    }
    times
}

fn is_failure(lit_time: &str) -> bool {
    lit_time.starts_with('-')
}

/// Records whether each test, by its real path, fails. Gives the folder that holds all which do,
/// unless nothing can be recorded.
pub fn remember_verdicts(env: &Environment, tests: &[(PathBuf, bool)]) -> Option<PathBuf> {
    let cache = env.runner.cache.as_ref()?;
    let folders: BTreeSet<&Path> = tests.iter().filter_map(|(path, _)| path.parent()).collect();
    let mut times = lit_times(folders, env);
    let mut verdicts = stored_verdicts(env).unwrap_or_default();
    verdicts.retain(|path, _| Path::new(&to_os(path)).exists());
    for (path, fails) in tests {
        let lit_time = times.remove(path);
        if *fails || lit_time.as_deref().is_some_and(is_failure) {
            verdicts.insert(from_os(path), Verdict { fails: *fails, lit_time });
        } else {
            verdicts.remove(&from_os(path));
        }
    }
    cache.put(&verdicts_key(), &serde_json::to_vec(&verdicts).ok()?).then_some(())?;
    let red = tests.iter().filter(|(_, fails)| *fails).map(|(path, _)| path.as_path());
    common_start(red).map(Path::to_owned)
}

impl Selection {
    pub(super) fn add_last_failed(
        &mut self,
        within: &[PathBuf],
        env: Option<&Environment>,
    ) -> Result<(), Halt> {
        let Some(env) = env else {
            let message =
                "--last-failed asks lit where its results are, and this command runs nothing";
            return Err(Diagnostic::error(Code::BadOption, message).help("use --from-lit").fail());
        };
        let here = here();
        let mut tops: Vec<PathBuf> = within.iter().flat_map(|path| path.canonicalize()).collect();
        if within.is_empty() {
            tops.push(checkout::root_of(&here).unwrap_or(&here).to_owned());
        }
        let is_within = |path: &Path| tops.iter().any(|top| path.starts_with(top));
        let mut folders: Vec<PathBuf> = tops.iter().flat_map(|top| suite_folders(top)).collect();
        folders.push(here.clone());
        let Some(failed) = last_failed(env, folders.iter().map(PathBuf::as_path), is_within) else {
            let message = "neither lit nor `recheck fix` has left results here";
            let help = "run one of them first, or name the suite's folder as a PATH";
            return Err(Diagnostic::error(Code::BadOption, message).help(help).fail());
        };
        for path in failed.iter().filter(|path| path.is_file()) {
            self.add_file(from_here(path), false);
        }
        Ok(())
    }
}

/// The real paths of the tests that failed, with lit's results for the suites of these folders.
/// `None` if there are no results at all.
pub(super) fn last_failed<'f>(
    env: &Environment,
    folders: impl IntoIterator<Item = &'f Path>,
    is_wanted: impl Fn(&Path) -> bool,
) -> Option<BTreeSet<PathBuf>> {
    let stored = stored_verdicts(env);
    let has_stored = stored.is_some();
    let verdicts: HashMap<PathBuf, Verdict> = (stored.into_iter().flatten())
        .map(|(path, verdict)| (PathBuf::from(to_os(&path)), verdict))
        .filter(|(path, _)| is_wanted(path))
        .collect();
    let mut folders =
        BTreeSet::<&Path>::from_iter(folders.into_iter().map(|folder| -> &Path { folder }));
    folders.extend(verdicts.keys().filter_map(|path| path.parent()));
    let times = lit_times(folders, env);
    let fails = |path: &&PathBuf| match (verdicts.get(*path), times.get(*path)) {
        (Some(verdict), time) if verdict.lit_time.as_ref() == time => verdict.fails,
        (_, time) => time.is_some_and(|time| is_failure(time)),
    };
    let failed = verdicts.keys().chain(times.keys()).filter(fails).filter(|path| is_wanted(path));
    (has_stored || !times.is_empty()).then(|| failed.cloned().collect())
}

/// The folders at and below a path where LLVM's layout could have a suite.
fn suite_folders(top: &Path) -> Vec<PathBuf> {
    let own = if top.is_dir() { top } else { top.parent().unwrap_or(top) };
    let projects = fs::read_dir(top).into_iter().flatten().flatten().map(|entry| entry.path());
    let below = projects.chain([top.to_owned()]).map(|project| project.join("test"));
    below.filter(|folder| folder.is_dir()).chain([own.to_owned()]).collect()
}
