//! Finds the units whose checks differ between two sides, RUN line by RUN line.

use std::collections::BTreeSet;

use super::class::Class;
use super::code::Body;
use super::comparison::{Comparison, Reason};
use super::language::Language;
use super::run::Pair;
use super::side::{Checks, Reading, Side};
use super::units::OUTSIDE;
use super::{directives, mc};
use crate::model::Unit;

/// One change to one unit, and the RUN lines that see it.
#[derive(Debug)]
pub struct Difference<'a> {
    pub comparison: Comparison,
    pub old: Option<Checks<'a>>,
    pub new: Option<Checks<'a>>,
    pub runs: Vec<Pair>,
    pub input_changed: bool,
}

/// The units that differ for these pairs of RUN lines, each with its distinct changes.
pub fn differences<'a, 's>(
    old: &'s Side<'a>,
    new: &'s Side<'a>,
    runs: &'s [Pair],
) -> impl Iterator<Item = (Unit<'a>, Vec<Difference<'a>>)> + 's {
    let units: BTreeSet<Unit> = old.units.keys().chain(new.units.keys()).copied().collect();
    (units.into_iter())
        .map(move |unit| (unit, differences_in(unit, (old, new), runs)))
        .filter(|(_, differences)| !differences.is_empty())
}

type Sides<'s, 'a> = (&'s Side<'a>, &'s Side<'a>);

fn differences_in<'a>(unit: Unit<'a>, sides: Sides<'_, 'a>, runs: &[Pair]) -> Vec<Difference<'a>> {
    let mut found: Vec<Difference> = Vec::new();
    for &pair in runs {
        let (old, new) = (sides.0.read(unit, pair.0), sides.1.read(unit, pair.1));
        if old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.equals(new)) {
            continue;
        }
        let generators = [&old, &new].map(|side| side.as_ref().and_then(Reading::generator));
        let old = old.map(|old| old.checks(generators[0].or(generators[1])));
        let new = new.map(|new| new.checks(generators[1].or(generators[0])));
        if patterns(&old) == patterns(&new) {
            continue;
        }
        if let Some(known) = found.iter_mut().find(|known| known.is_between(&old, &new)) {
            known.runs.push(pair);
        } else if let Some(comparison) = compare(unit, sides, pair, (old.as_ref(), new.as_ref())) {
            found.push(Difference { comparison, old, new, runs: vec![pair], input_changed: false });
        }
    }
    let inputs = || sides.0.input(unit).zip(sides.1.input(unit));
    if !found.is_empty() && inputs().is_some_and(|(old, new)| old != new) {
        found.iter_mut().for_each(|difference| difference.input_changed = true);
    }
    found
}

fn compare(
    unit: Unit,
    (old_side, new_side): Sides,
    pair: Pair,
    checks: (Option<&Checks>, Option<&Checks>),
) -> Option<Comparison> {
    // A RUN line that checks llvm-mc's errors has nothing for a statement that assembles.
    let is_lone_error = |checks: &Checks| {
        checks.language == Language::Mc
            && mc::is_error(&checks.body.patterns)
            && matches!(pair, (Some(_), Some(_)))
            && [old_side, new_side].iter().all(|side| side.units.contains_key(&unit))
    };
    let class = match checks {
        (Some(old), None) if is_lone_error(old) => return mc::compare(&old.body.patterns, &[]),
        (None, Some(new)) if is_lone_error(new) => return mc::compare(&[], &new.body.patterns),
        // They come and go as the checks around them are generated.
        (Some(old), None) if unit == OUTSIDE && pair.1.is_some() => {
            return directives::compare(&old.body.patterns, &[], old.body.syntax.target);
        }
        (_, None) if !new_side.has(unit) => Class::Removed,
        (None, _) if !old_side.has(unit) => Class::Added,
        (_, None) => Class::CoverageLost,
        (Some(old), Some(new)) if old.is_comparable_with(new) => {
            return new.language.compare(&old.body, &new.body);
        }
        (Some(_), Some(new)) if new.language == Language::Directives => Class::CoverageLost,
        _ => Class::NewlyChecked,
    };
    Some(Comparison::of_class(class))
}

impl Checks<'_> {
    fn is_comparable_with(&self, other: &Self) -> bool {
        self.language == other.language
            && (self.language != Language::Machine
                || self.body.syntax.is_mir == other.body.syntax.is_mir)
    }
}

pub fn patterns<'s, 'a>(checks: &'s Option<Checks<'a>>) -> Option<&'s [&'a str]> {
    checks.as_ref().map(|checks| &checks.body.patterns[..])
}

fn target(checks: Option<&Checks>) -> &'static str {
    checks.map_or("", |checks| checks.body.syntax.target.name)
}

impl<'a> Difference<'a> {
    /// Whether another RUN line's checks change in the same way.
    pub fn is_between(&self, old: &Option<Checks>, new: &Option<Checks>) -> bool {
        patterns(&self.old) == patterns(old)
            && patterns(&self.new) == patterns(new)
            && self.target() == target(new.as_ref().or(old.as_ref()))
    }

    pub fn class(&self) -> Class {
        self.comparison.class
    }

    /// The checks that say what the change is about: the new ones, unless only the old ones are
    /// there or are generated.
    pub fn checks(&self) -> Option<&Checks<'a>> {
        let both = || self.new.iter().chain(&self.old);
        both().find(|checks| checks.language != Language::Directives).or(both().next())
    }

    pub fn target(&self) -> &'static str {
        target(self.new.as_ref().or(self.old.as_ref()))
    }

    pub fn language(&self) -> Language {
        self.checks().map_or(Language::Directives, |checks| checks.language)
    }

    /// Both bodies, if they were compared.
    pub fn bodies(&self) -> Option<(&Body<'a>, &Body<'a>)> {
        let (old, new) = self.old.as_ref().zip(self.new.as_ref())?;
        old.is_comparable_with(new).then_some((&old.body, &new.body))
    }

    /// What got worse, although the input stayed the same.
    pub fn reasons(&self) -> &[Reason] {
        if self.input_changed { &[] } else { &self.comparison.reasons }
    }

    pub fn is_regression(&self) -> bool {
        self.class() == Class::CoverageLost || !self.reasons().is_empty()
    }
}
