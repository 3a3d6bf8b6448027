//! A pattern as the terms that an edit can change, and which term became which.

use std::ops::Range;

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::base::text::is_word;
use crate::codediff::code::{Syntax, Target, Token, tokens};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Word,
    Number,
    Register,
    /// `%5` or `%x`.
    Value,
    Label,
    /// A regular expression or a variable.
    Open,
    Mark,
}

#[derive(Debug)]
pub struct Term<'a> {
    pub sort: Sort,
    pub text: &'a str,
    pub start: usize,
}

pub struct Terms<'a> {
    pub text: &'a str,
    pub all: Vec<Term<'a>>,
}

impl<'a> Terms<'a> {
    pub fn of(text: &'a str, target: &'static Target) -> Self {
        let names_register =
            |(at, _): (usize, &str)| text[at + 1..].starts_with(char::is_alphabetic);
        let is_mir = text.match_indices('$').any(names_register)
            || (text.contains(" = ") && !target.is_algebraic);
        let found = Vec::from_iter(tokens(text, Syntax { target, is_mir }));
        let mut all: Vec<Term> = Vec::new();
        for (index, &(mut start, token)) in found.iter().enumerate() {
            let end = found.get(index + 1).map_or(text.len(), |next| next.0);
            let own = text[start..end].trim_end();
            let is_digit = |c: char| c.is_ascii_digit();
            let sort = match token {
                _ if own.starts_with("{{") || own.starts_with("[[") => Sort::Open,
                // PowerPC's registers cannot be told from constants.
                _ if own.starts_with(is_digit) => Sort::Number,
                _ if target.name == "X86"
                    && own.starts_with('$')
                    && own[1..].starts_with(is_digit) =>
                {
                    Sort::Number
                }
                Token::Label { .. } => Sort::Label,
                Token::Register(_) if target.name != "unknown" => Sort::Register,
                _ if own.starts_with('%') => Sort::Value,
                Token::Register(_) => Sort::Register,
                _ if own.contains(is_word) => Sort::Word,
                _ => Sort::Mark,
            };
            let end = start + own.len();
            let is_sign = |last: &mut Term| last.text == "-" && last.start + 1 == start;
            if let Some(sign) = all.pop_if(|last| sort == Sort::Number && is_sign(last)) {
                start = sign.start;
            }
            all.push(Term { sort, text: &text[start..end], start });
        }
        Self { text, all }
    }

    /// The index of what is most likely the operation: the first word, or that after ` = `.
    pub fn opcode(&self) -> Option<usize> {
        let assigns = self
            .all
            .iter()
            .any(|term| matches!(term.sort, Sort::Value | Sort::Register | Sort::Open));
        let from = self.text.find(" = ").filter(|_| assigns).unwrap_or(0);
        let words = || {
            let is_word =
                |&at: &usize| self.all[at].sort == Sort::Word && self.all[at].start >= from;
            (0..self.all.len()).filter(is_word)
        };
        // In MIR, flags in lower case stand before it.
        let in_mir = words().find(|&at| self.all[at].text.starts_with(char::is_uppercase));
        in_mir.filter(|_| from > 0).or_else(|| words().next())
    }

    /// Whether a comment starts between the code and this term.
    pub fn is_in_comment(&self, term: &Term) -> bool {
        [" # ", " ; ", " // ", " @ "]
            .iter()
            .any(|marker| self.text[..term.start].replace('\t', " ").contains(marker))
    }

    pub fn slice(&self, terms: &Range<usize>) -> &'a str {
        match &self.all[terms.clone()] {
            [] => "",
            [only] => only.text,
            [first, .., last] => &self.text[first.start..last.start + last.text.len()],
        }
    }
}

/// Some old terms and the new ones in their place.
pub struct Pair {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub struct Alignment<'a> {
    pub old: Terms<'a>,
    pub new: Terms<'a>,
    /// They cover both patterns, in order.
    pub pairs: Vec<Pair>,
}

impl<'a> Alignment<'a> {
    pub fn of(old: Terms<'a>, new: Terms<'a>) -> Self {
        // Operands are paired by their place, since their text is what changes.
        let shape = |term: &Term<'a>| match term.sort {
            Sort::Word | Sort::Mark => (term.sort, term.text),
            sort => (sort, ""),
        };
        let [before, after] = [&old, &new].map(|side| Vec::from_iter(side.all.iter().map(shape)));
        let one_by_one = |(old, new): (usize, usize)| Pair { old: old..old + 1, new: new..new + 1 };
        let is_in_step = before.len() == after.len()
            && before
                .iter()
                .zip(&after)
                .all(|(a, b)| a == b || (a.0 != Sort::Mark && b.0 != Sort::Mark));
        let mut pairs = Vec::new();
        if is_in_step {
            pairs.extend((0..before.len()).map(|at| one_by_one((at, at))));
        } else {
            for step in capture_diff_slices(Algorithm::Myers, &before, &after) {
                match step.as_tag_tuple() {
                    (DiffTag::Equal, old, new) => pairs.extend(old.zip(new).map(one_by_one)),
                    (_, old, new) => pairs.push(Pair { old, new }),
                }
            }
        }
        Self { old, new, pairs }
    }
}
