//! How many functions changed, and how: the line with which `update` ends.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use strum::EnumCount;

use super::class::Class;
use super::compare::{Difference, Side, differences};
use crate::base::text::count;
use crate::model::Test;

/// The number of changed functions in each [`Class`].
/// A function counts once, in the most serious class that any of its RUN lines gives it.
///
/// It prints as `3 functions changed: 1 smaller, 2 larger`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally([usize; Class::COUNT]);

impl Tally {
    pub fn between(old: &Test, new: &Test) -> Self {
        let mut tally = Self::default();
        for (_, differences) in differences(&Side::new(old), &Side::new(new)) {
            tally.add_function(&differences);
        }
        tally
    }

    pub fn add_function(&mut self, differences: &[Difference]) {
        if let Some(most_serious) = differences.iter().map(|difference| difference.class).min() {
            self.0[most_serious as usize] += 1;
        }
    }

    pub fn of(&self, class: Class) -> usize {
        self.0[class as usize]
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        for (own, other) in self.0.iter_mut().zip(other.0) {
            *own += other;
        }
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
            part(Other),
            part(Comments),
            part(NewlyChecked),
            part(Added),
            part(Removed),
        ];
        write!(f, "{} changed", count(self.total(), "function"))?;
        let mut separator = ':';
        for (functions, words) in parts.into_iter().filter(|(functions, _)| *functions > 0) {
            write!(f, "{separator} {functions} {words}")?;
            separator = ',';
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `report` does not compare such tests at all, so no fixture can show this.
    #[test]
    fn checks_without_a_note_are_not_counted_as_code() {
        let run = "; RUN: llc -mtriple=amdgcn | FileCheck %s --check-prefix=GCN\n";
        let old =
            format!("{run}; GCN-LABEL: {{{{^}}}}f:\n; GCN: s_endpgm\ndefine void @f() {{\n}}\n");
        let block = "; GCN-LABEL: f:\n; GCN: ; %bb.0:\n; GCN-NEXT: s_nop 0\n; GCN-NEXT: s_endpgm\n";
        let new = format!("{run}define void @f() {{\n{block}  ret void\n}}\n");
        let [old, new] = [&old, &new].map(|text| Test::read("t.ll", text).unwrap());
        assert_eq!(Tally::between(&old, &new).to_string(), "0 functions changed");
    }
}
