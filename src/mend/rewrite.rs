//! Judges whether a fitted pattern still says what the old one said.

use std::collections::HashSet;

use super::fit::{Element, Part, RENUMBER, Script, Step, Target, Template, Tie};
use super::words::{Class, differ_in_numbers, numeric_distance, similarity, words};
use crate::filecheck::{Atom, Check, Pattern, Piece};
use crate::testfile::{Kind, TestFile};

/// The cost of touching a directive at all, so that one larger edit beats two small ones.
pub const TOUCH: u32 = 10;
/// The least that any edit costs.
pub const CHEAPEST: u32 = TOUCH + RENUMBER;
/// Two words this alike, in percent, count as spellings of one.
const SIMILAR: u32 = 60;

/// A new pattern for a directive.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub text: String,
    pub cost: u32,
    /// How far its numbers moved. It only settles ties.
    pub distance: u32,
    /// The percentage of the old pattern that is left in it.
    pub likeness: u32,
}

/// The names of the functions and globals of a test.
pub struct Symbols<'a>(HashSet<&'a str>);

impl<'a> Symbols<'a> {
    pub fn of(file: &TestFile<'a>) -> Self {
        let code = file.lines.iter().filter(|line| !line.is_comment());
        let globals = code.filter_map(|line| line.text.strip_prefix('@')?.split(' ').next());
        Self(file.functions.iter().map(|function| function.name).chain(globals).collect())
    }

    fn contains(&self, word: &str) -> bool {
        self.0.contains(word) || word.strip_prefix('_').is_some_and(|bare| self.0.contains(bare))
    }
}

/// The pattern of `check` edited to match `target`, if the two are related.
pub fn rewrite(
    check: &Check,
    template: &Template,
    target: Target,
    budget: u32,
    symbols: &Symbols,
) -> Option<Rewrite> {
    let script = template.fit(target, budget, Tie::First)?;
    let text = script.text();
    let likeness = likeness(&script)?;
    if text == check.pattern.text
        || !has_same_holes(check, &text)
        || renames_symbol(check, &script, symbols)
        || copies_path(&script, target.text)
    {
        return None;
    }
    // Beside a wildcard, any of several words may do. To take one would be a guess.
    if template.has_wildcard() {
        let other = template.fit(target, script.cost, Tie::Last)?.text();
        if !words(&other).eq(words(&text)) {
            return None;
        }
    }
    let (mut distance, mut is_renumbering) = (0, true);
    for step in &script.steps {
        match step {
            Step::Keep(_) => {}
            Step::Replace(old, new) if differ_in_numbers(old.text, new) => {
                distance += numeric_distance(old.text, new);
            }
            _ => is_renumbering = false,
        }
    }
    let cost = TOUCH + script.cost + if is_renumbering { 0 } else { RENUMBER };
    Some(Rewrite { text, cost, distance, likeness })
}

/// How much an element says about which line is meant.
fn weight(element: &Element) -> u32 {
    match element.part {
        Part::Token(class) => token_weight(class, element.text),
        Part::Hole { is_wildcard: true, .. } => 0,
        Part::Hole { atom: Atom::Text(_), .. } => 4,
        Part::Hole { .. } => 2,
    }
}

fn token_weight(class: Class, text: &str) -> u32 {
    match class {
        Class::Space => 0,
        Class::Punctuation => 1,
        Class::Number => 3,
        Class::Name => 4 + text.len().min(16) as u32 / 2,
    }
}

/// `None` if no word or variable of the old pattern is left, even in another spelling.
fn likeness(script: &Script) -> Option<u32> {
    let (mut kept, mut total, mut is_anchored) = (0, 0, false);
    for step in &script.steps {
        let (element, percent) = match step {
            Step::Keep(element) => (element, 100),
            Step::Replace(old, new) if differ_in_numbers(old.text, new) => (old, 70),
            Step::Replace(old, new) => {
                (old, Some(similarity(old.text, new)).filter(|&s| s >= SIMILAR).unwrap_or(0))
            }
            Step::Delete(element) => (element, 0),
            Step::Insert(text) => {
                total += 50 * token_weight(Class::of(text), text);
                continue;
            }
        };
        kept += percent * weight(element);
        total += 100 * weight(element);
        is_anchored |= match element.part {
            Part::Token(Class::Name) => percent > 0,
            Part::Token(Class::Number) => {
                percent > 0 && element.text.starts_with(char::is_alphabetic)
            }
            Part::Token(_) => false,
            Part::Hole { is_wildcard, .. } => !is_wildcard,
        };
    }
    is_anchored.then(|| (100 * u64::from(kept) / u64::from(total.max(1))) as u32)
}

/// Whether the new text has the same patterns and variables. Output can hold `[[` or `{{`.
fn has_same_holes(check: &Check, text: &str) -> bool {
    fn holes<'a>(pattern: &Pattern<'a>) -> Vec<Piece<'a>> {
        let pieces = pattern.pieces.iter().map(|(_, piece)| piece.clone());
        pieces.filter(|piece| !matches!(piece, Piece::Literal(_))).collect()
    }
    Pattern::parse(text, check.literal).is_ok_and(|new| holes(&new) == holes(&check.pattern))
}

/// A directive that names a function or a global is about that one and no other.
fn renames_symbol(check: &Check, script: &Script, symbols: &Symbols) -> bool {
    let is_heading = check.kind == Kind::Label || check.pattern.text.ends_with(':');
    script.steps.iter().any(|step| match step {
        // `f1` may be a register as well as a function.
        Step::Replace(old, new) if !is_heading && differ_in_numbers(old.text, new) => {
            Class::of(old.text) == Class::Name && symbols.contains(old.text)
        }
        Step::Replace(old, _) | Step::Delete(old) => symbols.contains(old.text),
        _ => false,
    })
}

/// Whether new text comes from an absolute path, which the next run or machine will not share.
fn copies_path(script: &Script, line: &str) -> bool {
    let paths: Vec<&str> = absolute_paths(line).collect();
    script.steps.iter().any(|step| match step {
        Step::Replace(_, new) | Step::Insert(new) if Class::of(new).is_word() => {
            paths.iter().any(|path| path.as_bytes().as_ptr_range().contains(&new.as_ptr()))
        }
        _ => false,
    })
}

pub fn absolute_paths(line: &str) -> impl Iterator<Item = &str> {
    let is_path = |chunk: &&str| {
        chunk
            .strip_prefix('/')
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic) && rest.contains('/'))
    };
    line.split([' ', '\t', '"', '\'', '=', ',']).filter(is_path)
}
