//! The steps from an old pattern to a new one, and the forms that a new one must not have.

use std::ops::Range;

use super::tokenized::{Element, ElementKind, OutputLine, is_closing_bracket};
use crate::base::text::is_word;
use crate::filecheck::{Atom, has_word};
use crate::mend::words::{TokenKind, differ_only_in_numbers};

/// What happens to one element of the old pattern, or between two. New text is a slice of the line.
#[derive(Clone, Copy, Debug)]
pub enum Step<'a> {
    Keep(Element<'a>),
    Replace(Element<'a>, &'a str),
    Delete(Element<'a>),
    Insert(&'a str),
}

impl<'a> Step<'a> {
    pub fn old(&self) -> Option<&Element<'a>> {
        match self {
            Step::Keep(old) | Step::Replace(old, _) | Step::Delete(old) => Some(old),
            Step::Insert(_) => None,
        }
    }

    pub fn new_text(&self) -> &'a str {
        match self {
            Step::Keep(element) => element.text,
            Step::Replace(_, text) | Step::Insert(text) => text,
            Step::Delete(_) => "",
        }
    }

    /// Whether it changes more than a number.
    pub fn changes_word(&self) -> bool {
        match self {
            Step::Keep(_) => false,
            Step::Replace(old, new) => !differ_only_in_numbers(old.text, new),
            Step::Delete(_) | Step::Insert(_) => true,
        }
    }

    pub fn replaces_content(&self) -> bool {
        matches!(self, Step::Replace(old, _) if old.is_content())
    }
}

/// An edit to a pattern, with one step for each old element and each new token, in order. From
/// `ret 1` to `ret 2, x`, it keeps `ret` and the blank, replaces `1`, and inserts three tokens.
#[derive(Debug)]
pub struct EditScript<'a> {
    pub steps: Vec<Step<'a>>,
    pub cost: u32,
    /// The bytes of the line that the new pattern matches.
    pub covered: Range<usize>,
}

impl<'a> EditScript<'a> {
    pub fn new_text(&self) -> String {
        self.steps.iter().map(Step::new_text).collect()
    }

    /// Whether it changes more than numbers.
    pub fn changes_words(&self) -> bool {
        self.steps.iter().any(Step::changes_word)
    }

    /// The steps for the old pattern's words and non-literals.
    pub fn content(&self) -> impl DoubleEndedIterator<Item = &Step<'a>> {
        self.steps.iter().filter(|step| step.old().is_some_and(Element::is_content))
    }

    /// The step for what is most likely the opcode: in MIR the first capitalized name after `=`,
    /// and otherwise the first name.
    pub fn opcode(&self) -> Option<&Step<'a>> {
        let is_name = |step: &&Step| step.old().is_some_and(|old| old.is_token(TokenKind::Name));
        let old_text = |step: &Step<'a>| step.old().map_or("", |old| old.text);
        let after_equals = self.steps.iter().skip_while(|step| old_text(step) != "=");
        let in_mir = after_equals
            .filter(is_name)
            .find(|step| old_text(step).starts_with(char::is_uppercase));
        in_mir.or_else(|| self.steps.iter().find(is_name))
    }

    /// The number of separate places that change. Between two words that are kept, each replaced
    /// word is a place, and other changes are one if no word is replaced.
    pub fn changed_places(&self) -> u32 {
        let keeps_content = |step: &Step| matches!(step, Step::Keep(old) if old.is_content());
        let places = |between: &[Step]| {
            let replaced = between.iter().filter(|step| step.replaces_content()).count() as u32;
            let has_change = between.iter().any(|step| !matches!(step, Step::Keep(_)));
            replaced.max(u32::from(has_change))
        };
        self.steps.split(keeps_content).map(places).sum()
    }

    /// Whether new text takes over part of what a regular expression beside it stood for, as in
    /// `0x1C{{[0-9a-f]*}}` for `0x{{[0-9a-f]*}}`.
    pub fn pins_open_text(&self) -> bool {
        let pins = |edited: &Step, open: &Step, is_before: bool| {
            let Some(ElementKind::NonLiteral { atom: Atom::Regex(regex), .. }) =
                open.old().map(|old| old.kind)
            else {
                return false;
            };
            let added = match *edited {
                Step::Insert(new) => Some(new),
                Step::Replace(old, new) if is_before => new.strip_prefix(old.text),
                Step::Replace(old, new) => new.strip_suffix(old.text),
                _ => None,
            };
            let is_anchor = matches!(open.new_text(), "{{^}}" | "{{$}}");
            let Some(added) = added.filter(|added| added.starts_with(is_word) && !is_anchor) else {
                return false;
            };
            let mut empty_matches = Vec::new();
            regex.ends(b"", 0, &mut empty_matches);
            added.contains(|c: char| c.is_ascii_digit()) || !empty_matches.is_empty()
        };
        self.steps
            .windows(2)
            .any(|two| pins(&two[0], &two[1], true) || pins(&two[1], &two[0], false))
    }

    /// Whether the last two words are both replaced, and the line has more operands after them.
    /// `save_pair 8` would become `save 30`, where the line is `save 30, 16`.
    pub fn stops_among_new_operands(&self, line: OutputLine) -> bool {
        let is_new = |step: &Step| matches!(step, Step::Replace(..)) && step.changes_word();
        matches!(self.steps.last(), Some(Step::Replace(..)))
            && self.content().rev().nth(1).is_some_and(is_new)
            && line.text[self.covered.end..].starts_with(',')
    }

    pub fn deletes_no_word(&self) -> bool {
        !self.content().any(|step| matches!(step, Step::Delete(_)))
    }

    /// A name that the new pattern lacks, although the line has it after the match.
    pub fn name_left_behind(&self, line: OutputLine) -> Option<&'a str> {
        let (new, rest) = (self.new_text(), &line.text[self.covered.end..]);
        let names =
            self.steps.iter().filter_map(Step::old).filter(|old| old.is_token(TokenKind::Name));
        names.map(|old| old.text).find(|name| has_word(rest, name) && !has_word(&new, name))
    }

    /// Whether a non-literal becomes part of another word, as from `add32 v{{.+}}` to `add{{.+}}`.
    pub fn moves_non_literal(&self) -> bool {
        let drops_blank =
            |step: &Step| matches!(step, Step::Delete(old) if old.is_token(TokenKind::Space));
        self.steps.iter().enumerate().any(|(at, step)| {
            let before = || self.steps[..at].iter().rev();
            step.old().is_some_and(Element::is_non_literal)
                && before().take_while(|step| step.new_text().is_empty()).any(drops_blank)
                && before()
                    .map(Step::new_text)
                    .find(|text| !text.is_empty())
                    .is_some_and(|text| text.ends_with(is_word))
        })
    }

    /// Whether the new pattern starts and ends where a person would let it. Any pattern can be
    /// made to match by cutting it short.
    pub fn is_well_formed(&self, line: OutputLine) -> bool {
        self.starts_well(line) && self.ends_well(line) && self.keeps_brackets_paired()
    }

    fn starts_well(&self, line: OutputLine) -> bool {
        let start = self.covered.start;
        let rewords_inside_word = line.text[..start].ends_with(is_word) && self.changes_words();
        let drops_first_word = matches!(self.content().next(), Some(Step::Delete(_)));
        let is_cut_short = drops_first_word && !line.is_start(start);
        !rewords_inside_word && !is_cut_short
    }

    fn ends_well(&self, line: OutputLine) -> bool {
        let (end, last, last_word) =
            (self.covered.end, self.steps.last(), self.content().next_back());
        let drops_last_word = matches!(last_word, Some(Step::Delete(_)));
        let ends_in_bracket = matches!(last, Some(Step::Keep(old)) if is_closing_bracket(old.text));
        let is_cut_short = drops_last_word && !ends_in_bracket && !line.is_end(end);
        // A new last word may be only the start of an operand, as in `max(1, 2)`.
        let splits_operand = matches!(last, Some(Step::Replace(..) | Step::Insert(_)))
            && last_word.is_some_and(Step::changes_word)
            && line.text[end..].starts_with(['(', '[', '+', '-', '*', '.']);
        !is_cut_short && !splits_operand && !self.drops_operand(line)
    }

    /// Whether the pattern gets fewer operands although the line has more than it then covers.
    fn drops_operand(&self, line: OutputLine) -> bool {
        let operands = |text: &str| text.split(',').filter(|part| part.contains(is_word)).count();
        let old = String::from_iter(self.steps.iter().filter_map(Step::old).map(|old| old.text));
        let new = self.new_text();
        let (before, rest) = (&line.text[..self.covered.start], &line.text[self.covered.end..]);
        let last_operand = new.rsplit(',').next().filter(|_| new.contains(','));
        let goes_on = rest.starts_with(',')
            || before.trim_end().ends_with(',')
            || last_operand.is_some_and(|last| !last.contains(is_word) && !last.contains("{{"));
        goes_on && !self.deletes_no_word() && operands(&new) < operands(&old)
    }

    /// Whether it leaves no more brackets and quotes unpaired than the old pattern did.
    fn keeps_brackets_paired(&self) -> bool {
        let old = |mark| self.steps.iter().filter_map(Step::old).filter(|e| e.text == mark).count();
        let new = |mark| self.steps.iter().filter(|step| step.new_text() == mark).count();
        let is_no_worse =
            |(open, close)| new(open).abs_diff(new(close)) <= old(open).abs_diff(old(close));
        [("(", ")"), ("[", "]"), ("{", "}")].into_iter().all(is_no_worse)
            && new("\"") % 2 <= old("\"") % 2
    }
}
