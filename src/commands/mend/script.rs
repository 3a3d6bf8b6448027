//! The steps from an old pattern to a new one, and the shapes that a new one must not have.

use std::ops::Range;

use super::words::{Class, differ_in_numbers};
use crate::base::text::is_word;
use crate::filecheck::Atom;

#[derive(Clone, Copy, Debug)]
pub enum Part<'a> {
    Token(Class),
    /// A regular expression or a variable, and what it matches.
    Hole {
        atom: &'a Atom,
        is_wildcard: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    /// As the author spelled it.
    pub text: &'a str,
    pub part: Part<'a>,
}

impl Element<'_> {
    /// Whether it is a word or a hole, rather than what stands between them.
    pub fn is_content(&self) -> bool {
        !matches!(self.part, Part::Token(Class::Space | Class::Punctuation))
    }

    pub fn is_variable(&self) -> bool {
        matches!(self.part, Part::Hole { .. }) && self.text.starts_with("[[")
    }

    pub fn is_wildcard(&self) -> bool {
        matches!(self.part, Part::Hole { is_wildcard: true, .. })
    }
}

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
    pub fn rewords(&self) -> bool {
        match self {
            Step::Keep(_) => false,
            Step::Replace(old, new) => !differ_in_numbers(old.text, new),
            Step::Delete(_) | Step::Insert(_) => true,
        }
    }
}

/// A line of output, or what earlier matches have left of it.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub text: &'a str,
    pub starts_line: bool,
}

#[derive(Debug)]
pub struct Script<'a> {
    pub steps: Vec<Step<'a>>,
    pub cost: u32,
    /// The bytes of the target that the new pattern covers.
    pub covered: Range<usize>,
}

impl<'a> Script<'a> {
    pub fn text(&self) -> String {
        self.steps.iter().map(Step::new_text).collect()
    }

    /// The steps for the old pattern's words and holes.
    pub fn content(&self) -> impl DoubleEndedIterator<Item = &Step<'a>> {
        self.steps.iter().filter(|step| step.old().is_some_and(Element::is_content))
    }

    /// The step for what is most likely the opcode: the first name, or in MIR that after `=`.
    pub fn subject(&self) -> Option<&Step<'a>> {
        let name = |step: &Step<'a>| {
            step.old()
                .filter(|old| matches!(old.part, Part::Token(Class::Name)))
                .map(|old| old.text)
        };
        let is_capital =
            |step: &&Step<'a>| name(step).is_some_and(|name| name.starts_with(char::is_uppercase));
        let mut assigned =
            self.steps.iter().skip_while(|step| step.old().is_none_or(|old| old.text != "="));
        assigned.find(is_capital).or_else(|| self.steps.iter().find(|step| name(step).is_some()))
    }

    /// The number of separate places that change.
    pub fn places(&self) -> u32 {
        let is_kept = |step: &Step| matches!(step, Step::Keep(old) if old.is_content());
        let is_change = |step: &Step| !matches!(step, Step::Keep(_));
        let stretches = self.steps.split(is_kept);
        let changed_words = |steps: &[Step]| {
            steps
                .iter()
                .filter(|step| matches!(step, Step::Replace(old, _) if old.is_content()))
                .count()
        };
        stretches
            .filter(|steps| steps.iter().any(is_change))
            .map(|steps| changed_words(steps).max(1) as u32)
            .sum()
    }

    /// Whether the new pattern starts and ends where a person would let it. Any pattern can be
    /// made to match by cutting it short.
    pub fn is_whole(&self, target: Target) -> bool {
        let (before, after) =
            (&target.text[..self.covered.start], &target.text[self.covered.end..]);
        let cuts_start = matches!(self.content().next(), Some(Step::Delete(_)));
        let is_closed = matches!(self.steps.last(), Some(Step::Keep(last)) if is_closer(last.text));
        let cuts_end = matches!(self.content().next_back(), Some(Step::Delete(_))) && !is_closed;
        // A new last word may be only the start of an operand, as in `max(1, 2)`.
        let ends_in_new_word =
            matches!(self.steps.last(), Some(Step::Replace(..) | Step::Insert(_)))
                && self.content().next_back().is_some_and(Step::rewords);
        let splits_operand = after.starts_with(['(', '[', '+', '-', '*', '.']);
        let starts_in_operand = before.ends_with(is_word) && self.steps.iter().any(Step::rewords);
        !starts_in_operand
            && (!cuts_start || (target.starts_line && before.trim().is_empty()))
            && (!cuts_end || ends_line(after))
            && !(ends_in_new_word && splits_operand)
            && self.keeps_pairs()
    }

    /// Whether it leaves no more brackets and quotes unpaired than the old pattern did.
    fn keeps_pairs(&self) -> bool {
        let old = |mark| self.steps.iter().filter_map(Step::old).filter(|e| e.text == mark).count();
        let new = |mark| self.steps.iter().filter(|step| step.new_text() == mark).count();
        let holds =
            |(open, close)| new(open).abs_diff(new(close)) <= old(open).abs_diff(old(close));
        [("(", ")"), ("[", "]"), ("{", "}")].into_iter().all(holds)
            && new("\"") % 2 <= old("\"") % 2
    }
}

/// Whether nothing is left of a line but a comment.
pub fn ends_line(rest: &str) -> bool {
    rest.trim().is_empty()
        || [" # ", " ## ", " ; ", " // ", " @ "].iter().any(|m| rest.starts_with(m))
}

fn is_closer(token: &str) -> bool {
    matches!(token, ")" | "]" | "}" | "\"")
}

pub fn is_bracket(token: &str) -> bool {
    matches!(token, "(" | "[" | "{") || is_closer(token)
}
