//! Judges whether a fitted pattern still says what the old one said.

use super::fit::{Template, Tie};
use super::script::{Element, Part, Script, Step, Target};
use super::symbols::Symbols;
use super::words::{Class, RENUMBER, differ_in_numbers, numeric_distance, similarity, words};
use crate::filecheck::{Atom, Check, Input, Pattern, Piece};
use crate::testfile::Kind;

/// The cost of touching a directive at all, so that one larger edit beats two small ones.
pub const TOUCH: u32 = 10;
/// The least that any edit costs.
pub const CHEAPEST: u32 = TOUCH + RENUMBER;
/// Two words this alike, in percent, count as spellings of one.
const SIMILAR: u32 = 50;
/// The same for a word that is all the evidence there is.
const NEARLY_EQUAL: u32 = 80;
/// The percentage of a pattern that must be left: if its line is sought, if its line is given by
/// a chain, and if the word that it starts with is not the only one to go.
const LIKENESS: u32 = 50;
const LIKENESS_IN_CHAIN: u32 = 35;
const LIKENESS_WITHOUT_HEAD: u32 = 65;

/// A new pattern for a directive.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub text: String,
    pub cost: u32,
    /// How far its numbers moved. It only settles ties.
    pub distance: u32,
    /// Whether it is like the old pattern enough to be taken for it wherever it stands.
    pub is_evident: bool,
}

/// The pattern of `check` edited to match `target`, if the two are related.
pub fn rewrite(
    check: &Check,
    template: &Template,
    target: Target,
    budget: u32,
    symbols: &Symbols,
    output: &Input,
) -> Option<Rewrite> {
    let script = template.fit(target, budget, Tie::First)?;
    let text = script.text();
    let likeness = likeness(&script);
    let is_bare_operand = script.content().count() <= 2
        && script.content().next().is_some_and(|first| kept(first) == 0);
    if text == check.pattern.text
        || is_bare_operand
        || likeness < LIKENESS_IN_CHAIN
        || !is_anchored(&script, output)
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
    let is_renumbering = !script.steps.iter().any(Step::rewords);
    // The rest of a line that another directive has matched is seldom what was meant.
    if !target.starts_line && !is_renumbering && check.kind != Kind::Same {
        return None;
    }
    let distances = script.steps.iter().map(|step| match step {
        Step::Replace(old, new) if !step.rewords() => numeric_distance(old.text, new),
        _ => 0,
    });
    let least = if keeps_subject(&script) { LIKENESS } else { LIKENESS_WITHOUT_HEAD };
    Some(Rewrite {
        text,
        cost: TOUCH + script.cost + if is_renumbering { 0 } else { RENUMBER },
        distance: distances.sum(),
        is_evident: likeness >= least,
    })
}

/// The percentage of an element that a step keeps.
fn kept(step: &Step) -> u32 {
    match step {
        Step::Keep(_) => 100,
        Step::Replace(..) if !step.rewords() => 70,
        Step::Replace(old, new) => {
            Some(similarity(old.text, new)).filter(|&percent| percent >= SIMILAR).unwrap_or(0)
        }
        Step::Delete(_) | Step::Insert(_) => 0,
    }
}

/// Whether the pattern keeps its first word, which is mostly the opcode, or else all the others.
fn keeps_subject(script: &Script) -> bool {
    let is_name =
        |step: &&Step| step.old().is_some_and(|e| matches!(e.part, Part::Token(Class::Name)));
    let adds_word = |step: &Step| matches!(step, Step::Insert(new) if Class::of(new).is_word());
    let changed = script.content().filter(|step| !matches!(step, Step::Keep(_))).count();
    script.content().find(is_name).is_none_or(|head| kept(head) > 0)
        || (changed == 1 && script.content().count() > 2 && !script.steps.iter().any(adds_word))
}

/// Whether more than bare numbers and punctuation tie the new pattern to the old.
fn is_anchored(script: &Script, output: &Input) -> bool {
    let names_something = |old: &Element| match old.part {
        Part::Token(_) => !old.text.starts_with(|c: char| c.is_ascii_digit()),
        Part::Hole { is_wildcard, .. } => !is_wildcard,
    };
    let keeps_some =
        script.content().any(|step| matches!(step, Step::Keep(old) if !old.is_wildcard()));
    script.content().any(|step| {
        step.old().filter(|old| names_something(old)).is_some_and(|old| {
            // A word that the output still has elsewhere has not just changed its spelling.
            let is_respelled = || kept(step) >= NEARLY_EQUAL && !output.contains(old.text);
            !step.rewords() || (keeps_some && kept(step) > 0) || is_respelled()
        })
    })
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

/// The percentage of the old pattern that is left in the new. New text counts half against it.
fn likeness(script: &Script) -> u32 {
    let (mut left, mut total) = (0, 0);
    for step in &script.steps {
        let new = step.new_text();
        left += kept(step) * step.old().map_or(0, weight);
        total +=
            step.old().map_or_else(|| token_weight(Class::of(new), new), |old| 2 * weight(old));
    }
    2 * left / total.max(1)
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
        Step::Replace(old, _) | Step::Delete(old) if symbols.is_processor(old.text) => true,
        // `f1` may be a register as well as a function.
        Step::Replace(old, new) if !is_heading && differ_in_numbers(old.text, new) => {
            Class::of(old.text) == Class::Name && symbols.defines(old.text)
        }
        Step::Replace(old, _) | Step::Delete(old) => symbols.defines(old.text),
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
