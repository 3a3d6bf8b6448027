//! Sums by target and subtarget.

use std::collections::BTreeMap;

use serde::Serialize;

use super::change::Change;
use super::class::Class;

/// The changes of one target or subtarget. The fields' names appear in JSON, so they never change.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Totals {
    /// Functions, each counted once.
    pub changed: usize,
    pub regressions: usize,
    pub larger: usize,
    pub smaller: usize,
    /// Over the changes whose IR stayed the same.
    pub instructions: Sum,
    pub spills_and_reloads: Sum,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Sum {
    pub before: usize,
    pub after: usize,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct TargetTotals {
    #[serde(flatten)]
    pub totals: Totals,
    pub subtargets: BTreeMap<String, Totals>,
    /// How many more of each there are now, over the changes whose IR stayed the same.
    pub opcodes: BTreeMap<String, i64>,
}

pub type Targets = BTreeMap<&'static str, TargetTotals>;

impl Sum {
    fn add(&mut self, before: usize, after: usize) {
        self.before += before;
        self.after += after;
    }

    pub fn growth(self) -> i64 {
        self.after as i64 - self.before as i64
    }
}

impl Totals {
    fn add_function(&mut self, changes: &[&Change]) {
        let most_serious = changes.iter().map(|change| change.class).min();
        self.changed += 1;
        self.regressions += usize::from(changes.iter().any(|change| change.regression));
        self.larger += usize::from(most_serious == Some(Class::Larger));
        self.smaller += usize::from(most_serious == Some(Class::Smaller));
        for (old, new) in changes.iter().filter_map(|change| change.measured_from_same_ir()) {
            self.instructions.add(old.instructions, new.instructions);
            self.spills_and_reloads.add(old.spills_and_reloads(), new.spills_and_reloads());
        }
    }
}

impl TargetTotals {
    fn add_function(&mut self, changes: &[&Change]) {
        self.totals.add_function(changes);
        let mut by_subtarget: BTreeMap<&str, Vec<&Change>> = BTreeMap::new();
        for &change in changes {
            for subtarget in change.subtargets() {
                by_subtarget.entry(subtarget).or_default().push(change);
            }
            if !change.ir_changed {
                self.add_opcodes(change);
            }
        }
        for (subtarget, changes) in by_subtarget {
            self.subtargets.entry(subtarget.to_owned()).or_default().add_function(&changes);
        }
    }

    fn add_opcodes(&mut self, change: &Change) {
        for (opcode, growth) in &change.opcodes {
            let sum = self.opcodes.entry(opcode.clone()).or_default();
            *sum += growth;
            if *sum == 0 {
                self.opcodes.remove(opcode);
            }
        }
    }
}

/// Adds all the changes of one function.
pub fn add_function(targets: &mut Targets, changes: &[Change]) {
    let mut by_target: BTreeMap<&'static str, Vec<&Change>> = BTreeMap::new();
    for change in changes {
        by_target.entry(change.target).or_default().push(change);
    }
    for (target, changes) in by_target {
        targets.entry(target).or_default().add_function(&changes);
    }
}
