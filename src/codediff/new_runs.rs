//! Tells a RUN line that was just added from one whose output changed.
//!
//! Before its first update, a new RUN line reads the checks of others through the prefixes that it
//! shares with them. Those say nothing of its own code.

use super::compare::Difference;
use super::language::Language;
use super::run::{self, Pair};
use super::side::Side;
use crate::model::Test;

/// The indexes of the new RUN lines among those of `old`, the text before an update. `committed`
/// gives the test's last committed text, and is asked only if a prefix is shared.
pub fn find<'t>(
    committed: impl FnOnce() -> Option<&'t str>,
    old: &Side,
    differences: &[&Difference],
) -> Vec<usize> {
    let reads_shared_checks = |difference: &&Difference| {
        let prefix = difference.old.as_ref().map_or("", |checks| checks.prefix);
        let readers = old.runs.iter().filter(|run| run.checker.has_prefix(prefix)).count();
        readers > difference.runs.len() && difference.language() != Language::Directives
    };
    if !differences.iter().any(reads_shared_checks) {
        return Vec::new();
    }
    let changed: Vec<Pair> = differences.iter().flat_map(|d| &d.runs).copied().collect();
    committed().and_then(|text| since_commit(text, old)).unwrap_or_else(|| copies(old, &changed))
}

/// As `report` will see it.
fn since_commit(committed: &str, old: &Side) -> Option<Vec<usize>> {
    let committed = Test::read(old.test.file.name, committed).ok()?;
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
