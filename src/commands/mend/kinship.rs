//! Whether a fitted pattern still speaks of the line that the old one spoke of.

use super::script::{Element, Part, Script, Step};
use super::words::{Class, extends, similarity};
use crate::filecheck::{Atom, Input};

/// Two words this alike, in percent, count as spellings of one.
const SIMILAR: u32 = 50;
/// The same for a word that is all the evidence there is.
const NEARLY_EQUAL: u32 = 80;
/// The percentage of a pattern that must be left: if its line is sought, if its line is given by
/// a chain, and if its subject is not the only word to go.
const LIKENESS: u32 = 50;
const LIKENESS_IN_CHAIN: u32 = 35;
const LIKENESS_WITHOUT_SUBJECT: u32 = 65;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kinship {
    Unrelated,
    /// Enough if a chain leaves no doubt about which line is meant.
    Plausible,
    Evident,
}

/// A heading, such as a label, may be one word. Any other word alone is all that its directive
/// asserts, so it stays.
pub fn kinship(script: &Script, is_heading: bool, output: &Input) -> Kinship {
    if renames_field(script, output) {
        return Kinship::Evident;
    }
    let words = script.content().filter(|step| !step.old().is_some_and(Element::is_wildcard));
    let is_bare = match words.collect::<Vec<_>>()[..] {
        [only] => !is_heading && !matches!(only, Step::Keep(_)),
        [first, _] => kept(first) == 0,
        _ => false,
    };
    let likeness = likeness(script);
    if is_bare || likeness < LIKENESS_IN_CHAIN || !is_anchored(script, output) {
        Kinship::Unrelated
    } else if likeness >= LIKENESS && (is_heading || keeps_subject(script, likeness)) {
        Kinship::Evident
    } else {
        Kinship::Plausible
    }
}

/// In `Key: 240`, a value of several digits can tell the line although the key is new.
fn renames_field(script: &Script, output: &Input) -> bool {
    match &script.steps[..] {
        [Step::Replace(key, _), Step::Keep(colon), Step::Keep(_), Step::Keep(value)] => {
            colon.text == ":"
                && value.text.len() > 1
                && value.text.bytes().all(|byte| byte.is_ascii_digit())
                && !output.contains(&format!("{}:", key.text))
        }
        _ => false,
    }
}

/// An opcode may change only if the operands show that this
/// is the same operation under another name: `fadd` is no repair for `fmadd`.
fn keeps_subject(script: &Script, likeness: u32) -> bool {
    let Some(subject) = script.subject() else { return true };
    match subject {
        Step::Keep(_) => return true,
        Step::Replace(old, new) if extends(old.text, new) => {
            return true;
        }
        _ => {}
    }
    let others = || script.steps.iter().filter(|step| !std::ptr::eq(*step, subject));
    let changes_arity = others().any(|step| match step {
        Step::Insert(new) => Class::of(new).is_word(),
        Step::Delete(old) => old.is_content(),
        _ => false,
    });
    // The `v` of `v{{[0-9]+}}` fits any operand.
    let is_specific = |step: &Step| match step {
        Step::Keep(Element { part: Part::Token(Class::Name), text }) => text.len() > 1,
        Step::Keep(Element { part: Part::Token(class), .. }) => class.is_word(),
        Step::Keep(Element { part: Part::Hole { atom, .. }, .. }) => matches!(atom, Atom::Text(_)),
        _ => false,
    };
    let is_only_change =
        others().all(|step| !matches!(step, Step::Replace(old, _) if old.is_content()));
    let is_same_word = kept(subject) >= NEARLY_EQUAL && subject.new_text().len() > 8;
    !changes_arity
        && (is_same_word || others().any(is_specific) || matches!(subject, Step::Delete(_)))
        && (is_only_change || kept(subject) > 0 || likeness >= LIKENESS_WITHOUT_SUBJECT)
}

/// The percentage of an element that a step keeps.
pub fn kept(step: &Step) -> u32 {
    match step {
        Step::Keep(_) => 100,
        Step::Replace(..) if !step.rewords() => 70,
        Step::Replace(old, new) => {
            Some(similarity(old.text, new)).filter(|&percent| percent >= SIMILAR).unwrap_or(0)
        }
        Step::Delete(_) | Step::Insert(_) => 0,
    }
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
