//! A directive's new pattern for one line of output, if the rules allow one.

use super::fit::{Template, Tie};
use super::kinship::{Kinship, kept, kinship};
use super::script::{Script, Step, Target};
use super::symbols::Symbols;
use super::words::{Class, RENUMBER, differ_in_numbers, extends, numeric_distance, words};
use crate::filecheck::{Check, Input, Pattern, Piece};
use crate::syntax::Kind;

/// The cost of touching a directive at all, so that one larger edit beats two small ones.
const TOUCH: u32 = 10;
/// The cost of each further place in a directive that changes.
const SCATTER: u32 = 3;
/// The least that any edit costs.
pub const CHEAPEST: u32 = TOUCH + RENUMBER;

/// A new pattern for a directive.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub text: String,
    pub cost: u32,
    /// How far its numbers moved. It only settles ties.
    pub distance: u32,
    pub kinship: Kinship,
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
    let is_heading = check.kind == Kind::Label || check.pattern.text.ends_with(':');
    let kinship = kinship(&script, is_heading, output);
    if text == check.pattern.text
        || kinship == Kinship::Unrelated
        || !has_same_holes(check, &text)
        || renames_symbol(&script, is_heading, symbols)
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
    Some(Rewrite { text, cost: cost(&script, output), distance: distances.sum(), kinship })
}

/// Beyond the words themselves, an edit is less likely if it is scattered, if it changes more than
/// numbers, and above all if it changes the opcode, or one that the output still has.
fn cost(script: &Script, output: &Input) -> u32 {
    let reshapes = |step: &Step| match step {
        Step::Replace(old, new) if extends(old.text, new) => false,
        step => step.rewords(),
    };
    let loses_subject =
        script.subject().is_some_and(|step| matches!(step, Step::Replace(..)) && kept(step) == 0);
    let leaves_subject = script.subject().is_some_and(
        |step| matches!(step, Step::Replace(old, _) if reshapes(step) && output.contains(old.text)),
    );
    let surcharges = [
        (script.steps.iter().any(Step::rewords), 1),
        (script.steps.iter().any(reshapes), 3),
        (loses_subject, 6),
        (leaves_subject, 6),
    ];
    let surcharge: u32 = surcharges.iter().map(|&(applies, cost)| u32::from(applies) * cost).sum();
    TOUCH + script.cost + SCATTER * script.places().saturating_sub(1) + surcharge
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
fn renames_symbol(script: &Script, is_heading: bool, symbols: &Symbols) -> bool {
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
