//! Whether an edited pattern is still about the line that the old one was about.

use super::edit_script::{EditScript, Step};
use super::tokenized::{Element, ElementKind};
use crate::filecheck::{Atom, Input};
use crate::mend::words::{TokenKind, has_grown_inside, is_extension, word_similarity};

/// Two words this alike, in percent, count as spellings of one.
const SIMILAR_WORD_PERCENT: u32 = 50;
/// The same for a word that is all the evidence there is.
const NEARLY_EQUAL_PERCENT: u32 = 80;
/// How much of a word counts as kept when only its numbers change.
const RENUMBERED_PERCENT: u32 = 70;
/// The percentage of a pattern that must be kept for each level of [`Similarity`].
const WEAK_PERCENT: u32 = 35;
const STRONG_PERCENT: u32 = 50;
/// The same for `Strong`, if the opcode is replaced by an unlike one and other words change too.
const STRONG_WITHOUT_OPCODE_PERCENT: u32 = 65;
/// An opcode this long is recognized by its spelling alone.
const LONG_OPCODE: usize = 9;

/// How much each kind of element says about which line is meant.
const PUNCTUATION_WEIGHT: u32 = 1;
const REGEX_WEIGHT: u32 = 2;
const NUMBER_WEIGHT: u32 = 3;
const VARIABLE_WEIGHT: u32 = 4;
/// A name weighs one more for every two letters, up to a limit.
const NAME_WEIGHT: u32 = 4;
const MAX_WEIGHED_LETTERS: usize = 16;

/// How sure it is that the old and the new pattern mean the same line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Similarity {
    Unrelated,
    /// Its only word has changed, so nothing but its place in a chain ties it to the line.
    Faint,
    /// Enough if a chain leaves no doubt about which line is meant.
    Weak,
    /// As `Weak`, and all but one word is kept.
    OneWordApart,
    /// Enough to pick the line out of a whole block.
    Strong,
}

pub fn similarity(script: &EditScript, is_label: bool, output: &Input) -> Similarity {
    if renames_field(script, output) {
        return Similarity::Strong;
    }
    let by_share = similarity_by_share(script, is_label, output);
    let changed: Vec<_> = script.steps.iter().filter(|s| !matches!(s, Step::Keep(_))).collect();
    if !matches!(changed[..], [only] if only.replaces_content()) {
        return by_share;
    }
    by_share.max(match script.content().filter(|step| keeps_word(step)).count() {
        0 => Similarity::Faint,
        _ => Similarity::OneWordApart,
    })
}

fn keeps_word(step: &Step) -> bool {
    matches!(step, Step::Keep(old) if !old.is_wildcard())
}

/// Judges by how much of the pattern is kept, and by which parts.
fn similarity_by_share(script: &EditScript, is_label: bool, output: &Input) -> Similarity {
    let percent = percent_of_pattern_kept(script);
    if percent < WEAK_PERCENT || loses_main_word(script, is_label) || !keeps_a_name(script, output)
    {
        Similarity::Unrelated
    } else if percent >= STRONG_PERCENT && (is_label || is_same_operation(script, percent)) {
        Similarity::Strong
    } else {
        Similarity::Weak
    }
}

/// In `Key: 240`, a value of several digits can tell the line although the key is new.
fn renames_field(script: &EditScript, output: &Input) -> bool {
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

/// One word alone is all that its directive asserts, so it must stay, unless it is a label. Of two
/// words, something of the first must stay.
fn loses_main_word(script: &EditScript, is_label: bool) -> bool {
    let words = script.content().filter(|step| !step.old().is_some_and(Element::is_wildcard));
    match words.collect::<Vec<_>>()[..] {
        [only] => !is_label && !matches!(only, Step::Keep(_)),
        [first, _] => percent_kept(first) == 0 && !drops_set(script),
        _ => false,
    }
}

/// Whether `.set a, b` becomes `a = b`, which says the same.
fn drops_set(script: &EditScript) -> bool {
    matches!(script.content().next(), Some(Step::Delete(old)) if old.text == "set")
        && script.steps.iter().any(|step| step.new_text() == "=")
}

/// An opcode may change only if the operands show that this is the same operation under another
/// name: `fadd` is no repair for `fmadd`.
fn is_same_operation(script: &EditScript, pattern_percent: u32) -> bool {
    let opcode = match script.opcode() {
        None | Some(Step::Keep(_)) => return true,
        Some(Step::Replace(old, new))
            if is_extension(old.text, new) || has_grown_inside(old.text, new) =>
        {
            return true;
        }
        Some(changed) => changed,
    };
    let operands = || script.steps.iter().filter(|step| !std::ptr::eq(*step, opcode));
    let is_respelled =
        percent_kept(opcode) >= NEARLY_EQUAL_PERCENT && opcode.new_text().len() >= LONG_OPCODE;
    let changes_operand_count = operands().any(|step| match step {
        Step::Insert(new) => TokenKind::of(new).is_word(),
        Step::Delete(old) => old.is_content(),
        _ => false,
    });
    let is_identified = is_respelled
        || matches!(opcode, Step::Delete(_))
        || operands().any(|step| matches!(step, Step::Keep(old) if is_specific(old)));
    let keeps_enough = !operands().any(Step::replaces_content)
        || percent_kept(opcode) > 0
        || pattern_percent >= STRONG_WITHOUT_OPCODE_PERCENT;
    !changes_operand_count && is_identified && keeps_enough
}

/// Whether most of the opcode is kept, or a variable that says which value is meant.
pub fn keeps_subject(script: &EditScript) -> bool {
    let is_use = |old: &Element| old.is_variable() && is_specific(old);
    script.opcode().is_none_or(|opcode| percent_kept(opcode) >= STRONG_WITHOUT_OPCODE_PERCENT)
        || script.steps.iter().filter_map(Step::old).any(is_use)
}

/// Whether an element tells one operand from another. Neither part of `v{{[0-9]+}}` does.
fn is_specific(element: &Element) -> bool {
    match element.kind {
        ElementKind::Token(TokenKind::Name) => element.text.len() > 1,
        ElementKind::Token(kind) => kind == TokenKind::Number,
        ElementKind::NonLiteral { atom, .. } => matches!(atom, Atom::Text(_)),
    }
}

/// Whether more than bare numbers, punctuation and wildcards tie the new pattern to the old.
fn keeps_a_name(script: &EditScript, output: &Input) -> bool {
    let keeps_any_word = script.content().any(keeps_word);
    script.content().any(|step| {
        let Some(old) = step.old() else { return false };
        if old.is_wildcard() || old.text.starts_with(|c: char| c.is_ascii_digit()) {
            return false;
        }
        // A word that the output still has elsewhere has not just changed its spelling.
        let is_respelled =
            || percent_kept(step) >= NEARLY_EQUAL_PERCENT && !output.contains(old.text);
        !step.changes_word() || (keeps_any_word && percent_kept(step) > 0) || is_respelled()
    })
}

/// The percentage of its old element that a step keeps.
pub fn percent_kept(step: &Step) -> u32 {
    match step {
        Step::Keep(_) => 100,
        Step::Replace(..) if !step.changes_word() => RENUMBERED_PERCENT,
        Step::Replace(old, new) => match word_similarity(old.text, new) {
            percent @ SIMILAR_WORD_PERCENT.. => percent,
            _ => 0,
        },
        Step::Delete(_) | Step::Insert(_) => 0,
    }
}

/// The percentage of the old pattern, by weight, that is left in the new. Inserted text counts
/// half as much against it as lost text.
fn percent_of_pattern_kept(script: &EditScript) -> u32 {
    let (mut kept, mut old_weight, mut inserted_weight) = (0, 0, 0);
    for step in &script.steps {
        if let Some(old) = step.old() {
            kept += percent_kept(step) * weight(old);
            old_weight += weight(old);
        } else {
            inserted_weight += token_weight(step.new_text());
        }
    }
    2 * kept / (2 * old_weight + inserted_weight).max(1)
}

fn weight(element: &Element) -> u32 {
    match element.kind {
        ElementKind::Token(_) => token_weight(element.text),
        ElementKind::NonLiteral { is_wildcard: true, .. } => 0,
        ElementKind::NonLiteral { atom: Atom::Text(_), .. } => VARIABLE_WEIGHT,
        ElementKind::NonLiteral { .. } => REGEX_WEIGHT,
    }
}

fn token_weight(token: &str) -> u32 {
    match TokenKind::of(token) {
        TokenKind::Space => 0,
        TokenKind::Punctuation => PUNCTUATION_WEIGHT,
        TokenKind::Number => NUMBER_WEIGHT,
        TokenKind::Name => NAME_WEIGHT + token.len().min(MAX_WEIGHED_LETTERS) as u32 / 2,
    }
}
