//! Sums by generator, target and subtarget.

use std::collections::BTreeMap;

use serde::Serialize;

use super::change::Change;
use super::class::Class;
use super::comparison::Figure;
use super::language::Language;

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

/// The fields' names appear in JSON, so they never change.
#[derive(Debug, Default, Serialize)]
pub struct AllTotals {
    /// Of assembly and MIR.
    pub targets: Targets,
    pub generators: BTreeMap<&'static str, GeneratorTotals>,
}

#[derive(Debug, Default, Serialize)]
pub struct GeneratorTotals {
    #[serde(flatten)]
    pub totals: Totals,
    /// Of IR. Those of machine code are with their target.
    pub opcodes: BTreeMap<String, i64>,
}

impl Sum {
    fn add(&mut self, figure: &Figure) {
        self.before += figure.before as usize;
        self.after += figure.after as usize;
    }
}

impl Totals {
    fn add_function(&mut self, changes: &[&Change]) {
        let most_serious = changes.iter().map(|change| change.class).min();
        self.changed += 1;
        self.regressions += usize::from(changes.iter().any(|change| change.regression));
        self.larger += usize::from(most_serious == Some(Class::Larger));
        self.smaller += usize::from(most_serious == Some(Class::Smaller));
        let from_same_input = changes.iter().filter(|change| !change.ir_changed);
        for figure in from_same_input.flat_map(|change| &change.figures) {
            match figure.name {
                Figure::INSTRUCTIONS => self.instructions.add(figure),
                "spills" | "reloads" => self.spills_and_reloads.add(figure),
                _ => {}
            }
        }
    }
}

impl TargetTotals {
    fn add_function(&mut self, changes: &[&Change]) {
        self.totals.add_function(changes);
        changes.iter().for_each(|change| add_opcodes(&mut self.opcodes, change));
        for (subtarget, changes) in group(changes.iter().copied(), Change::subtargets) {
            self.subtargets.entry(subtarget.to_owned()).or_default().add_function(&changes);
        }
    }
}

impl AllTotals {
    /// Adds all the changes of one function.
    pub fn add_function(&mut self, changes: &[Change]) {
        let of_machine_code = changes.iter().filter(|change| change.language == Language::Machine);
        for (target, changes) in group(of_machine_code, |change| [change.target]) {
            self.targets.entry(target).or_default().add_function(&changes);
        }
        for (generator, changes) in group(changes, |change| [change.generator]) {
            let own = self.generators.entry(generator).or_default();
            own.totals.add_function(&changes);
            let of_ir = changes.iter().filter(|change| change.language == Language::Ir);
            of_ir.for_each(|change| add_opcodes(&mut own.opcodes, change));
        }
    }
}

fn group<'c, K: Ord, Keys: IntoIterator<Item = K>>(
    changes: impl IntoIterator<Item = &'c Change>,
    keys: impl Fn(&'c Change) -> Keys,
) -> BTreeMap<K, Vec<&'c Change>> {
    let mut groups: BTreeMap<K, Vec<&Change>> = BTreeMap::new();
    for change in changes {
        keys(change).into_iter().for_each(|key| groups.entry(key).or_default().push(change));
    }
    groups
}

fn add_opcodes(sums: &mut BTreeMap<String, i64>, change: &Change) {
    for (opcode, growth) in change.opcodes.iter().filter(|_| !change.ir_changed) {
        let sum = sums.entry(opcode.clone()).or_default();
        *sum += growth;
        if *sum == 0 {
            sums.remove(opcode);
        }
    }
}
