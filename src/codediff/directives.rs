//! Compares hand-written checks, of which nothing is known but the directives themselves.

use std::collections::HashSet;
use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::class::Class;
use super::code::Target;
use super::comparison::Comparison;
use super::edit::{Patterns, deltas};
use crate::base::text::count;
use crate::syntax::{Directive, Kind};

/// The indexes of a directive before and after. One that came or went has only one.
pub type Edit = (Option<usize>, Option<usize>);

/// Changes with at most this many equal directives between them are aligned together.
const MAX_GAP: usize = 8;
/// The work grows with the product of the two lengths. A larger change is paired in order.
const MAX_CELLS: usize = 1 << 20;

/// What a directive asks for, whatever its prefix and spacing.
type Meaning<'a> = (&'a str, Vec<&'a str>);

fn meaning(text: &str) -> Meaning<'_> {
    match Directive::parse_bare(text) {
        Some(d) => (&d.word[d.prefix.len()..], d.pattern.split_whitespace().collect()),
        None => (text, Vec::new()),
    }
}

/// Directives are paired by their place: a new number may well be the old one of a neighbour.
pub fn edits(old: &[&str], new: &[&str]) -> Vec<Edit> {
    let old: Vec<_> = old.iter().map(|text| meaning(text)).collect();
    let new: Vec<_> = new.iter().map(|text| meaning(text)).collect();
    let mut hunks: Vec<(Range<usize>, Range<usize>)> = Vec::new();
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for (_, went, came) in steps.iter().map(|s| s.as_tag_tuple()).filter(|s| s.0 != DiffTag::Equal)
    {
        match hunks.last_mut() {
            Some(last)
                if went.start <= last.0.end + MAX_GAP
                    && (went.end - last.0.start) * (came.end - last.1.start) <= MAX_CELLS =>
            {
                (last.0.end, last.1.end) = (went.end, came.end);
            }
            _ => hunks.push((went, came)),
        }
    }
    let align = |(went, came): (Range<usize>, Range<usize>)| {
        let found = cheapest(&old[went.clone()], &new[came.clone()]).into_iter();
        found.map(move |(a, b)| (a.map(|a| went.start + a), b.map(|b| came.start + b)))
    };
    hunks.into_iter().flat_map(align).collect()
}

/// The fewest edits, of which one that keeps the suffix and the first word is the cheapest.
fn cheapest(old: &[Meaning], new: &[Meaning]) -> Vec<Edit> {
    const UNPAIRED: u32 = 2;
    let change = |a: usize, b: usize| match (&old[a], &new[b]) {
        (old, new) if old == new => 0,
        (old, new) if old.0 == new.0 && old.1.first() == new.1.first() => 2,
        _ => 3,
    };
    let (mut went, mut came) = (0..old.len(), 0..new.len());
    if old.len() * new.len() > MAX_CELLS {
        return (0..old.len().max(new.len())).map(|_| (went.next(), came.next())).collect();
    }
    // The cost of the rest, from each pair of places on.
    let mut rest = vec![vec![0; new.len() + 1]; old.len() + 1];
    let steps = |rest: &[Vec<u32>], a: usize, b: usize| {
        let (has_old, has_new) = (a < old.len(), b < new.len());
        let both = (has_old && has_new).then(|| (change(a, b) + rest[a + 1][b + 1], (true, true)));
        let goes = has_old.then(|| (UNPAIRED + rest[a + 1][b], (true, false)));
        let comes = has_new.then(|| (UNPAIRED + rest[a][b + 1], (false, true)));
        [both, goes, comes].into_iter().flatten().min_by_key(|(cost, _)| *cost)
    };
    for (a, b) in (0..=old.len()).rev().flat_map(|a| (0..=new.len()).rev().map(move |b| (a, b))) {
        rest[a][b] = steps(&rest, a, b).map_or(0, |(cost, _)| cost);
    }
    let next = || {
        let (_, (takes_old, takes_new)) = steps(&rest, went.start, came.start)?;
        Some((takes_old.then(|| went.next()).flatten(), takes_new.then(|| came.next()).flatten()))
    };
    let is_edit = |&(a, b): &Edit| a.zip(b).is_none_or(|(a, b)| change(a, b) > 0);
    std::iter::from_fn(next).filter(is_edit).collect()
}

/// A `-NOT` that goes is lost coverage, since no new output calls for that.
pub fn compare(old: &[&str], new: &[&str], target: &'static Target) -> Option<Comparison> {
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
    if !edits.is_empty() && !new.is_empty() {
        judge(&patterns(old, new, &edits), target, &mut found);
    }
    (!edits.is_empty()).then_some(found)
}

fn judge(patterns: &[Patterns], target: &'static Target, found: &mut Comparison) {
    let mut all = deltas(patterns, target).concat();
    all.sort();
    all.dedup();
    for delta in all {
        let Some(reason) = delta.nature.reason() else { continue };
        found.worse_if(!found.reasons.contains(&reason), reason);
        found.notes.push(format!("{}: {}", delta.nature, delta.change));
        found.score += 1.0;
    }
}

/// What each directive asks for before and after, apart from bans and from those that only move.
fn patterns<'a>(old: &[&'a str], new: &[&'a str], edits: &[Edit]) -> Vec<Patterns<'a>> {
    let pattern = |text: &&'a str| {
        Directive::parse_bare(text).filter(|d| d.kind != Kind::Not).map(|d| d.pattern.trim())
    };
    let sides =
        |&(a, b): &Edit| (a.and_then(|a| pattern(&old[a])), b.and_then(|b| pattern(&new[b])));
    let (went, came): (HashSet<_>, HashSet<_>) = edits.iter().map(sides).unzip();
    let (mut all, mut next) = (Vec::new(), 0);
    for edit in edits {
        if let Some(at) = edit.0 {
            all.extend(old[next..at].iter().map(|same| (pattern(same), pattern(same))));
            next = at + 1;
        }
        match sides(edit) {
            (None, new) if went.contains(&new) => {}
            (old, None) if came.contains(&old) => {}
            changed => all.push(changed),
        }
    }
    all.extend(old[next..].iter().map(|same| (pattern(same), pattern(same))));
    all
}
