//! `recheck report`: `gather` compares both sides of each test, and `output` shows the result.

pub mod compilers;
mod gather;
pub mod output;
mod range;

pub use gather::{Compared, is_test_name};
pub use range::Range;

use crate::base::diagnostic::Halt;
use crate::codediff::Tally;
use crate::codediff::change::Change;
use crate::codediff::compare::Difference;
use crate::codediff::noun::Counts;
use crate::codediff::totals::AllTotals;
use crate::model::Unit;
use output::diff;

#[derive(Debug, Default)]
pub struct Report {
    pub from: String,
    pub to: String,
    /// Whether `from` and `to` name RUN lines of today's tests, rather than states of them.
    pub compares_run_lines: bool,
    pub tally: Tally,
    pub totals: AllTotals,
    /// Those with a change, in the order of their paths.
    pub tests: Vec<TestChanges>,
    /// Changed tests in which no FileCheck directive was found.
    pub not_compared: Vec<String>,
    /// Under `--before`, the tests in which a command fails with both compilers.
    pub failing_with_both: Vec<String>,
    /// Under `--before`, the tests that the branch added, and for which both compilers print the same.
    pub added_in_vain: Vec<String>,
    /// Tests that could not be compared, each with the reason.
    pub errors: Vec<(String, Halt)>,
}

#[derive(Debug, Default)]
pub struct TestChanges {
    /// For each changed function or other unit, its changes.
    pub functions: Vec<Vec<Change>>,
    /// The diffs of all the changes in that order, packed for the page. Empty unless asked for.
    pub diffs: String,
    tally: Tally,
}

impl Report {
    fn add(&mut self, test: TestChanges) {
        self.tally += test.tally;
        test.functions.iter().for_each(|changes| self.totals.add_function(changes));
        if !test.functions.is_empty() {
            self.tests.push(test);
        }
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.tests.iter().flat_map(TestChanges::changes)
    }

    /// Regressions first, and the worst of them first. The best improvement is last.
    pub fn worst_first(&self) -> Vec<&Change> {
        let mut changes: Vec<&Change> = self.changes().collect();
        changes.sort_by(|a, b| {
            let by_score = || b.score.total_cmp(&a.score);
            b.regression.cmp(&a.regression).then_with(by_score).then(a.class.cmp(&b.class))
        });
        changes
    }

    /// The units with such a change, and the number of tests that hold them.
    pub fn count(&self, is_such: impl Fn(&Change) -> bool) -> (Counts, usize) {
        let (mut units, mut tests) = (Counts::default(), 0);
        for test in &self.tests {
            let before = units.total();
            let found = test.functions.iter().filter_map(|all| all.iter().find(|c| is_such(c)));
            found.for_each(|change| units.add(change.unit));
            tests += usize::from(units.total() > before);
        }
        (units, tests)
    }
}

impl TestChanges {
    /// `describe` is given each difference of each unit, with its index there.
    fn of<'a>(
        units: impl IntoIterator<Item = (Unit<'a>, Vec<Difference<'a>>)>,
        describe: impl Fn(Unit<'a>, usize, &Difference) -> Change,
        with_diffs: bool,
    ) -> Self {
        let (mut test, mut diffs) = (Self::default(), Vec::new());
        for (unit, differences) in units.into_iter().filter(|(_, all)| !all.is_empty()) {
            test.tally.add(unit, &differences);
            diffs.extend(differences.iter().filter(|_| with_diffs).map(diff::rows));
            let changes = differences.iter().enumerate().map(|(at, own)| describe(unit, at, own));
            test.functions.push(changes.collect());
        }
        Self { diffs: if with_diffs { diff::pack(&diffs) } else { String::new() }, ..test }
    }

    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.functions.iter().flatten()
    }
}
