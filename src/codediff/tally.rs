//! How many functions changed, and how: what `update` and `fix` end with.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use strum::EnumCount;

use super::class::Class;
use super::compare::{Difference, differences};
use super::language::Language;
use super::noun::{Counts, Noun};
use super::side::Side;
use super::{new_runs, run};
use crate::model::Unit;

/// The number of changed functions, and other units, in each [`Class`].
/// Each counts once, in the most serious class that any of its RUN lines gives it.
///
/// It prints as `3 functions changed: 1 smaller, 2 larger`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    classes: [usize; Class::COUNT],
    nouns: Counts,
    regressions: usize,
    /// Those whose only changes are to hand-written checks, and how many of them are `Other`.
    hand_written: usize,
    edited: usize,
}

impl Tally {
    /// What an update does to a test. `committed` gives its last committed text, if it has one.
    pub fn between<'a, 't>(
        committed: impl FnOnce() -> Option<&'t str>,
        old: &Side<'a>,
        new: &Side<'a>,
    ) -> Self {
        let mut pairs = run::pair(&old.runs, &new.runs);
        let mut found: Vec<_> = differences(old, new, &pairs).collect();
        let all: Vec<&Difference> = found.iter().flat_map(|(_, differences)| differences).collect();
        let added = new_runs::find(committed, old, &all);
        if !added.is_empty() {
            for (origin, _) in &mut pairs {
                origin.take_if(|origin| added.contains(origin));
            }
            found = differences(old, new, &pairs).collect();
        }
        let mut tally = Self::default();
        found.iter().for_each(|(unit, differences)| tally.add(*unit, differences));
        tally
    }

    pub fn add(&mut self, unit: Unit, differences: &[Difference]) {
        let Some(class) = differences.iter().map(Difference::class).min() else { return };
        let is_hand_written = differences.iter().all(|d| d.language() == Language::Directives);
        self.classes[class as usize] += 1;
        self.nouns.add(Noun::of(unit));
        self.regressions += usize::from(differences.iter().any(Difference::is_regression));
        self.hand_written += usize::from(is_hand_written);
        self.edited += usize::from(is_hand_written && class == Class::Other);
    }

    pub fn of(&self, class: Class) -> usize {
        self.classes[class as usize]
    }

    pub fn total(&self) -> usize {
        self.nouns.total()
    }

    /// How many got worse or lost coverage.
    pub fn regressions(&self) -> usize {
        self.regressions
    }

    /// Whether generated checks changed, and not only hand-written ones.
    pub fn has_generated(&self) -> bool {
        self.total() > self.hand_written
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.classes.iter_mut().zip(other.classes).for_each(|(own, other)| *own += other);
        self.nouns += other.nouns;
        self.regressions += other.regressions;
        self.hand_written += other.hand_written;
        self.edited += other.edited;
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Class::*;
        let part = |class: Class| (self.of(class), class.to_string());
        let parts = [
            part(CoverageLost),
            part(Smaller),
            part(Larger),
            (self.of(Renamed) + self.of(Reordered), "renamed or reordered only".to_owned()),
            (self.of(Other) - self.edited, Other.to_string()),
            (self.edited, "with edited directives".to_owned()),
            part(Comments),
            part(NewlyChecked),
            part(Added),
            part(Removed),
        ];
        write!(f, "{} changed", self.nouns)?;
        let mut separator = ':';
        for (functions, words) in parts.into_iter().filter(|(functions, _)| *functions > 0) {
            write!(f, "{separator} {functions} {words}")?;
            separator = ',';
        }
        Ok(())
    }
}
