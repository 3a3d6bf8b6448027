//! The tests whose results a user is waiting for.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::last_failed::last_failed;
use super::{Candidate, Selection, common_start};
use crate::base::checkout;
use crate::base::git::Repository;
use crate::pipeline::job::Environment;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    FailedLastTime,
    Changed,
    None,
}

impl Selection {
    /// That of each test.
    pub fn urgencies(&self, env: &Environment) -> Vec<Urgency> {
        let folders: BTreeSet<&Path> = self.tests.iter().filter_map(|t| t.real.parent()).collect();
        let is_wanted = |path: &Path| path.parent().is_some_and(|own| folders.contains(own));
        let (failed, changed) = rayon::join(
            || last_failed(env, folders.iter().copied(), is_wanted).unwrap_or_default(),
            || changed_in(&folders),
        );
        let urgency = |test: &Candidate| match &test.real {
            path if failed.contains(path) => Urgency::FailedLastTime,
            path if changed.contains(path) => Urgency::Changed,
            _ => Urgency::None,
        };
        self.tests.iter().map(urgency).collect()
    }
}

/// Only the order of work rests on this, so what git cannot say is left out.
fn changed_in(folders: &BTreeSet<&Path>) -> HashSet<PathBuf> {
    let mut by_root: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for folder in folders {
        if let Some(root) = checkout::repository_of(folder) {
            by_root.entry(root).or_default().push(folder);
        }
    }
    let mut changed = HashSet::new();
    for (root, folders) in by_root {
        let top = Vec::from_iter(common_start(folders).map(Path::to_owned));
        let touched = Repository::rooted_at(root).touched(&top).unwrap_or_default();
        changed.extend(touched.iter().map(|path| root.join(path)));
    }
    changed
}
