//! Tells a RUN line that was just added from one whose output changed.
//!
//! Before its first update, a new RUN line reads the checks of others through the prefixes that it
//! shares with them. Those say nothing of its own code.

use std::path::Path;

use super::compare::Difference;
use super::language::Language;
use super::run::{self, Pair};
use super::side::Side;
use crate::base::git::{Repository, State};
use crate::base::text::decode_owned;
use crate::model::Test;

/// The indexes of the new RUN lines among those of `old`, the text of `path` before an update.
pub fn find(path: Option<&Path>, old: &Side, differences: &[&Difference]) -> Vec<usize> {
    // Asking git takes longer than all else, so it is asked only if a prefix is shared.
    let reads_shared_checks = |difference: &&Difference| {
        let prefix = difference.old.as_ref().map_or("", |checks| checks.prefix);
        let readers = old.runs.iter().filter(|run| run.checker.has_prefix(prefix)).count();
        readers > difference.runs.len() && difference.language() != Language::Directives
    };
    if !differences.iter().any(reads_shared_checks) {
        return Vec::new();
    }
    let changed: Vec<Pair> = differences.iter().flat_map(|d| &d.runs).copied().collect();
    path.and_then(|path| since_commit(path, old)).unwrap_or_else(|| copies(old, &changed))
}

/// As `report` will see it. `None` if the test is not committed.
fn since_commit(path: &Path, old: &Side) -> Option<Vec<usize>> {
    let path = std::path::absolute(path).ok()?;
    let repository = Repository::discover(path.parent()?).ok()?;
    let changes = repository.changes(&repository.head().ok()?, &State::WorkTree, &[path]).ok()?;
    let Some(change) = changes.first() else { return Some(Vec::new()) };
    let blob = change.old.as_ref()?.blob.as_ref()?;
    let text = decode_owned(repository.blobs().ok()?.read(blob).ok()?);
    let committed = Test::read(old.test.file.name, &text).ok()?;
    let pairs = run::pair(&run::runs(&committed), &old.runs);
    Some(
        pairs
            .into_iter()
            .filter(|(origin, _)| origin.is_none())
            .filter_map(|(_, run)| run)
            .collect(),
    )
}

/// Without a history: the lines that repeat, for another processor, one whose checks all stay.
fn copies(old: &Side, changed: &[Pair]) -> Vec<usize> {
    let is_unchanged = |index: usize| changed.iter().all(|(run, _)| *run != Some(index));
    let is_copy = |&index: &usize| {
        (0..index).any(|model| is_unchanged(model) && old.runs[index].is_copy_of(&old.runs[model]))
    };
    (0..old.runs.len()).filter(is_copy).collect()
}
