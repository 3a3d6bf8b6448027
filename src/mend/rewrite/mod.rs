//! A directive's new pattern for one line of output, if the rules allow one.
//!
//! `edit_distance` finds the cheapest [`EditScript`] that makes the pattern match the line, at the
//! costs in `tokenized`. `similarity` judges whether the result still means the same line. This
//! file refuses the edits that mend never makes, and gives the others their final cost.

mod edit_distance;
mod edit_script;
mod similarity;
mod tokenized;

use super::refusal::Veto;
use super::symbols::Symbols;
use super::words::{
    RENUMBER_COST, TokenKind, differ_only_in_numbers, is_extension, numeric_distance, words,
};
use crate::filecheck::{Check, Input, Pattern, Piece};
use crate::syntax::Kind;
use edit_distance::{TieBreak, cheapest_script};
use edit_script::{EditScript, Step};
pub use similarity::Similarity;
use similarity::{keeps_subject, percent_kept, similarity};
pub use tokenized::{OutputLine, TokenizedPattern};

/// The cost of touching a directive at all, so that one larger edit beats two small ones.
const BASE_COST: u32 = 10;
/// The cost of each further place in a directive that changes.
const EXTRA_PLACE_COST: u32 = 3;
/// What it costs more to change anything but numbers.
const WORD_CHANGE_COST: u32 = 1;
/// And more again, unless words have only grown at one end.
const NEW_WORD_COST: u32 = 3;
/// What it costs more to replace the opcode with one that is not like it.
const UNRELATED_OPCODE_COST: u32 = 6;
/// What it costs more to replace an opcode that the output still has.
const OPCODE_STILL_IN_OUTPUT_COST: u32 = 6;
/// What it costs less to let a word grow, if a number of this many digits stays to tell the line.
const LONG_NUMBER_DISCOUNT: u32 = 4;
const LONG_NUMBER_DIGITS: usize = 3;
/// The cost of changing one number by a little.
pub const MIN_REWRITE_COST: u32 = BASE_COST + RENUMBER_COST;

/// A new pattern for a directive. It has the regular expressions and variables of the old one.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub text: String,
    pub cost: u32,
    /// How far its numbers moved. It only settles ties.
    pub numeric_distance: u32,
    /// Never `Unrelated`.
    pub similarity: Similarity,
    /// Whether it keeps enough to be a last resort outside a chain.
    pub keeps_subject: bool,
    pub changes_opcode: bool,
}

/// Rewrites one directive for lines of one output.
pub struct PatternRewriter<'a> {
    pub check: &'a Check<'a>,
    /// The kind that the directive has in the test.
    pub kind: Kind,
    pub pattern: TokenizedPattern<'a>,
    pub symbols: &'a Symbols<'a>,
    pub output: &'a Input,
}

impl PatternRewriter<'_> {
    /// The pattern edited to match `line`, by a script that costs at most `budget`. The error is
    /// `None` if the line is not like the pattern.
    pub fn rewrite(&self, line: OutputLine, budget: u32) -> Result<Rewrite, Option<Veto>> {
        let keeping = |name| cheapest_script(&self.pattern, line, budget, TieBreak::First, name);
        let cheapest = keeping(None).ok_or(None)?;
        let similarity = similarity(&cheapest, self.is_label(), self.output);
        // If that stops short of one of the pattern's names, a script that reaches it is better.
        let name = cheapest.name_left_behind(line);
        let longer = name.and_then(|name| keeping(Some(name))).filter(EditScript::deletes_no_word);
        let (script, kept) = longer.map_or((cheapest, None), |longer| (longer, name));
        let text = script.new_text();
        // The rest of a line that another directive has matched is seldom what was meant.
        let rewords_for_rest_of_line =
            !line.starts_line && script.changes_words() && self.kind != Kind::Same;
        if text == self.check.pattern.text
            || similarity == Similarity::Unrelated
            || rewords_for_rest_of_line
        {
            return Err(None);
        }
        let veto = if script.stops_among_new_operands(line) {
            Veto::CutShort
        } else if self.renames_symbol(&script)
            || self.symbols.loses_name(self.check.pattern.text, &text)
        {
            Veto::OtherSymbol
        } else if !self.keeps_non_literals(&text)
            || script.pins_open_text()
            || script.moves_non_literal()
        {
            Veto::PinsOpenText
        } else if copies_path(&script, line.text) {
            Veto::Path
        } else if self.is_guess(&script, line, kept) {
            Veto::Guess
        } else {
            return Ok(Rewrite {
                text,
                cost: self.cost(&script),
                numeric_distance: total_numeric_distance(&script),
                similarity,
                keeps_subject: similarity >= Similarity::Weak && keeps_subject(&script),
                changes_opcode: script.opcode().is_some_and(does_more_than_extend),
            });
        };
        Err((similarity > Similarity::Weak).then_some(veto))
    }

    /// Whether the directive is a `-LABEL`, or matches a label of the assembly.
    fn is_label(&self) -> bool {
        self.kind == Kind::Label || self.check.pattern.text.ends_with(':')
    }

    /// Beside a wildcard, any of several words may do. To take one of them would be a guess.
    fn is_guess(&self, script: &EditScript, line: OutputLine, kept: Option<&str>) -> bool {
        self.pattern.has_wildcard()
            && cheapest_script(&self.pattern, line, script.cost, TieBreak::Last, kept)
                .is_none_or(|other| !words(&other.new_text()).eq(words(&script.new_text())))
    }

    /// Whether the new text has the same regular expressions and variables. Output can hold `[[`
    /// or `{{`.
    fn keeps_non_literals(&self, text: &str) -> bool {
        fn non_literals<'p, 'a>(pattern: &'p Pattern<'a>) -> impl Iterator<Item = &'p Piece<'a>> {
            let pieces = pattern.pieces.iter().map(|(_, piece)| piece);
            pieces.filter(|piece| !matches!(piece, Piece::Literal(_)))
        }
        Pattern::parse(text, self.check.literal)
            .is_ok_and(|new| non_literals(&new).eq(non_literals(&self.check.pattern)))
    }

    /// A directive that names a function or a global is about that one and no other.
    fn renames_symbol(&self, script: &EditScript) -> bool {
        script.steps.iter().any(|step| {
            let (Step::Replace(old, _) | Step::Delete(old)) = step else { return false };
            // `f1` may be a register as well as a function.
            let is_other_register = !self.is_label()
                && TokenKind::of(old.text) != TokenKind::Name
                && !step.changes_word();
            // A symbol that becomes private, or stops being so, is still the same one.
            let [before, after] = [old.text, step.new_text()];
            let is_same = [(before, after), (after, before)]
                .iter()
                .any(|(a, b)| a.strip_prefix('L') == Some(b));
            self.symbols.is_processor(old.text)
                || (self.symbols.defines(old.text) && !is_other_register && !is_same)
        })
    }

    /// Beyond the words themselves, an edit is less likely if it is scattered, if it changes more
    /// than numbers, and above all if it changes the opcode.
    fn cost(&self, script: &EditScript) -> u32 {
        let extra_places = script.changed_places().saturating_sub(1);
        let mut cost = BASE_COST + script.cost + EXTRA_PLACE_COST * extra_places;
        if script.changes_words() {
            cost += WORD_CHANGE_COST;
        }
        if script.steps.iter().any(does_more_than_extend) {
            cost += NEW_WORD_COST;
        } else if script.changes_words() && script.steps.iter().any(keeps_long_number) {
            cost -= LONG_NUMBER_DISCOUNT;
        }
        if let Some(step @ Step::Replace(opcode, _)) = script.opcode() {
            if percent_kept(step) == 0 {
                cost += UNRELATED_OPCODE_COST;
            }
            if does_more_than_extend(step) && self.output.contains(opcode.text) {
                cost += OPCODE_STILL_IN_OUTPUT_COST;
            }
        }
        cost
    }
}

/// Whether a step does more than change a number or let a word grow at one end.
fn does_more_than_extend(step: &Step) -> bool {
    step.changes_word() && !matches!(step, Step::Replace(old, new) if is_extension(old.text, new))
}

fn keeps_long_number(step: &Step) -> bool {
    let is_long = |text: &str| text.len() >= LONG_NUMBER_DIGITS && text.parse::<u64>().is_ok();
    matches!(step, Step::Keep(old) if is_long(old.text))
}

fn total_numeric_distance(script: &EditScript) -> u32 {
    let distance = |step: &Step| match step {
        Step::Replace(old, new) if differ_only_in_numbers(old.text, new) => {
            numeric_distance(old.text, new)
        }
        _ => 0,
    };
    script.steps.iter().map(distance).sum()
}

/// Whether new text comes from an absolute path, which the next run or machine will not share.
fn copies_path(script: &EditScript, line: &str) -> bool {
    // New text is a slice of the line, so its address tells where in the line it is.
    let paths: Vec<_> = absolute_paths(line).map(|path| path.as_bytes().as_ptr_range()).collect();
    script.steps.iter().any(|step| match step {
        Step::Replace(_, new) | Step::Insert(new) if TokenKind::of(new).is_word() => {
            paths.iter().any(|path| path.contains(&new.as_ptr()))
        }
        _ => false,
    })
}

/// The parts of a line that look like `/dir/file`.
pub fn absolute_paths(line: &str) -> impl Iterator<Item = &str> {
    let is_path = |chunk: &&str| {
        chunk
            .strip_prefix('/')
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic) && rest.contains('/'))
    };
    line.split([' ', '\t', '"', '\'', '=', ',']).filter(is_path)
}
