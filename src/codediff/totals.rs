//! Sums by target and subtarget.

use std::collections::BTreeMap;

use serde::Serialize;

use super::change::Change;
use super::class::Class;

/// The names appear in JSON, so they never change.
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
    pub opcodes: BTreeMap<String, i64>,
}

pub type Targets = BTreeMap<&'static str, TargetTotals>;

impl Sum {
    fn add(&mut self, before: usize, after: usize) {
        *self = Self { before: self.before + before, after: self.after + after };
    }

    pub fn growth(self) -> i64 {
        self.after as i64 - self.before as i64
    }
}

impl Totals {
    fn add_function(&mut self, changes: &[&Change]) {
        let gravest = changes.iter().map(|change| change.class).min();
        self.changed += 1;
        self.regressions += usize::from(changes.iter().any(|change| change.regression));
        self.larger += usize::from(gravest == Some(Class::Larger));
        self.smaller += usize::from(gravest == Some(Class::Smaller));
        for (old, new) in changes.iter().filter_map(|change| change.like_for_like()) {
            self.instructions.add(old.instructions, new.instructions);
            self.spills_and_reloads.add(old.spills_and_reloads(), new.spills_and_reloads());
        }
    }
}

/// Adds all the changes of one function.
pub fn add_function(targets: &mut Targets, changes: &[Change]) {
    let mut by_place: BTreeMap<(&'static str, Option<&str>), Vec<&Change>> = BTreeMap::new();
    for change in changes {
        for subtarget in change.subtargets().into_iter().map(Some).chain([None]) {
            by_place.entry((change.target, subtarget)).or_default().push(change);
        }
        let sums = &mut targets.entry(change.target).or_default().opcodes;
        for (opcode, growth) in change.opcodes.iter().filter(|_| !change.ir_changed) {
            let sum = sums.entry(opcode.clone()).or_default();
            *sum += growth;
            if *sum == 0 {
                sums.remove(opcode);
            }
        }
    }
    for ((target, subtarget), changes) in by_place {
        let target = targets.entry(target).or_default();
        let totals = match subtarget {
            Some(name) => target.subtargets.entry(name.to_owned()).or_default(),
            None => &mut target.totals,
        };
        totals.add_function(&changes);
    }
}
