//! Compares hand-written checks, of which nothing is known but the directives themselves.

use similar::{Algorithm, DiffTag};

use super::class::Class;
use super::comparison::Comparison;
use crate::base::text::count;
use crate::syntax::{Directive, Kind};

/// The indexes of a directive before and after. One that came or went has only one.
pub type Edit = (Option<usize>, Option<usize>);

/// What a directive asks for, whatever its prefix and spacing.
fn meaning(text: &str) -> (&str, Vec<&str>) {
    match Directive::parse_bare(text) {
        Some(d) => (&d.word[d.prefix.len()..], d.pattern.split_whitespace().collect()),
        None => (text, Vec::new()),
    }
}

pub fn edits(old: &[&str], new: &[&str]) -> Vec<Edit> {
    let old: Vec<_> = old.iter().map(|text| meaning(text)).collect();
    let new: Vec<_> = new.iter().map(|text| meaning(text)).collect();
    let mut edits = Vec::new();
    for step in similar::capture_diff_slices(Algorithm::Myers, &old, &new) {
        if step.tag() != DiffTag::Equal {
            let (mut went, mut came) = (step.old_range(), step.new_range());
            edits.extend((0..went.len().max(came.len())).map(|_| (went.next(), came.next())));
        }
    }
    edits
}

/// A `-NOT` that goes is lost coverage, since no new output calls for that.
pub fn compare(old: &[&str], new: &[&str]) -> Option<Comparison> {
    let edits = edits(old, new);
    let bans = |body: &[&str]| {
        body.iter()
            .filter_map(|text| Directive::parse_bare(text))
            .filter(|d| d.kind == Kind::Not)
            .count()
    };
    let drops_ban = bans(new) < bans(old);
    let mut found =
        Comparison::of_class(if drops_ban { Class::CoverageLost } else { Class::Other });
    for (sides, verb) in
        [((true, true), "changed"), ((false, true), "added"), ((true, false), "removed")]
    {
        let number =
            edits.iter().filter(|(old, new)| (old.is_some(), new.is_some()) == sides).count();
        found.notes.extend((number > 0).then(|| format!("{} {verb}", count(number, "directive"))));
    }
    found.notes.extend(drops_ban.then(|| "a -NOT is gone".to_owned()));
    (!edits.is_empty()).then_some(found)
}
