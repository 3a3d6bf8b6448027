//! No RUN line checks less than before.

use std::collections::{BTreeMap, HashMap};

use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::text::{count, list};
use crate::generators;
use crate::model::{Covered, Ownership, Test, Unit, UnitKey, coverage};

/// How many groups of units are explained in full.
const MAX_GROUPS: usize = 4;

/// One message for each group of units that the same RUN lines would stop checking.
pub fn find(
    before: &Test,
    after: &Test,
    ownership: &[Ownership; 2],
    pairs: &[(usize, Option<usize>)],
    disagreements: &HashMap<UnitKey, String>,
) -> Vec<Diagnostic> {
    let [old, new] = ownership.each_ref().map(|ownership| &ownership.covered);
    // What the compiler creates may well vanish, but not be dropped over a conflict.
    let drops_repeats = generators::liberties(&after.file).drops_repeats;
    let counts = |covered: &&Covered| {
        (!covered.is_created || disagreements.contains_key(&covered.unit.key()))
            && !(drops_repeats && covered.unit.repeat > 0)
    };
    let kept = coverage::by_checker(after, new);
    let mut losers: BTreeMap<Unit, Vec<usize>> = BTreeMap::new();
    let checked = coverage::by_checker(before, old.iter().filter(counts));
    for &(checker, successor) in pairs {
        let is_lost = |unit: &Unit| !successor.is_some_and(|new| kept[new].contains(unit));
        for unit in checked[checker].iter().copied().filter(is_lost) {
            losers.entry(unit).or_default().push(checker);
        }
    }
    let mut lost: Vec<&Covered> = old.iter().filter(|c| losers.contains_key(&c.unit)).collect();
    lost.sort_by_key(|covered| (covered.is_created, covered.line, covered.unit));
    let mut groups: Vec<(Vec<usize>, usize, Vec<Unit>)> = Vec::new();
    for &Covered { unit, line, .. } in lost {
        let Some(checkers) = losers.remove(&unit) else { continue };
        let last = MAX_GROUPS - 1;
        match groups
            .iter()
            .position(|group| group.0 == checkers)
            .or(groups.get(last).and(Some(last)))
        {
            Some(group) => groups[group].2.push(unit),
            None => groups.push((checkers, line, vec![unit])),
        }
    }
    let describe = |(checkers, line, units): (Vec<usize>, usize, Vec<Unit>)| {
        let message = format!(
            "{} would no longer check {}",
            count(checkers.len(), "RUN line"),
            list(units.iter().map(|unit| format!("`{}`", unit.name)))
        );
        let lost = Diagnostic::error(Code::LostChecks, message).at(line).about(units[0].name);
        match disagreements.get(&units[0].key()) {
            Some(disagreement) => (lost.detail(disagreement).fix("update --fix-prefixes"))
                .help("they need prefixes of their own; --allow-loss drops the checks instead"),
            None => (checkers.iter())
                .fold(lost, |lost, &checker| lost.detail(before.describe(&before.checkers[checker])))
                .help("no checks came of their output; if that is right, --allow-loss drops the old ones")
                .fix("update --allow-loss"),
        }
    };
    groups.into_iter().map(describe).collect()
}

/// The same message once `--allow-loss` has overridden it.
pub fn allowed(loss: Diagnostic) -> Diagnostic {
    let message = loss.message.replacen("would", "will", 1);
    Diagnostic { message, help: None, fix: None, ..loss.severity(Severity::Warning) }
}
