//! A pattern split into the elements that an edit works on, and what it costs to edit each.

use crate::filecheck::{Atom, Flags, Pattern, Piece, ResolvedPattern};
use crate::mend::words::{REWORD_COST, TokenKind, tokens, word_replacement_cost};

/// The cost of adding, removing or changing a run of blanks.
const SPACE_COST: u32 = 1;
/// The cost of adding or removing a punctuation mark.
const PUNCTUATION_COST: u32 = 3;
const REPLACE_PUNCTUATION_COST: u32 = 5;
const INSERT_WORD_COST: u32 = 6;
const DELETE_NUMBER_COST: u32 = 8;
/// The cost of removing a `[` or a `{`.
const DELETE_BRACKET_COST: u32 = 10;
const DELETE_NAME_COST: u32 = 11;
/// A replacement that costs this much keeps too little of the old word to be recognized by.
const UNRELATED_WORD_COST: u32 = REWORD_COST - 2;

/// A line of output, or what earlier matches have left of it.
#[derive(Clone, Copy)]
pub struct OutputLine<'a> {
    pub text: &'a str,
    /// False if an earlier match took the start of the line.
    pub starts_line: bool,
}

impl OutputLine<'_> {
    /// Whether only blanks stand before this offset, in the whole line.
    pub fn is_start(&self, at: usize) -> bool {
        self.starts_line && self.text[..at].trim().is_empty()
    }

    /// Whether only blanks or a comment stand after this offset.
    pub fn is_end(&self, at: usize) -> bool {
        const COMMENTS: [&str; 5] = [" # ", " ## ", " ; ", " // ", " @ "];
        let rest = &self.text[at..];
        rest.trim().is_empty() || COMMENTS.iter().any(|marker| rest.starts_with(marker))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum ElementKind<'a> {
    /// Literal text, which may be edited.
    Token(TokenKind),
    /// A regular expression or a variable, which is never edited.
    NonLiteral {
        /// What it matches.
        atom: &'a Atom,
        /// Whether it matches several words, whatever they are, as `{{.*}}` does.
        is_wildcard: bool,
    },
}

/// A token of a pattern's literal text, or a whole `{{...}}` or `[[...]]`.
#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    /// As the author spelled it.
    pub text: &'a str,
    pub kind: ElementKind<'a>,
}

impl Element<'_> {
    pub fn is_token(&self, kind: TokenKind) -> bool {
        matches!(self.kind, ElementKind::Token(own) if own == kind)
    }

    /// Whether it is a word or a non-literal, rather than what stands between them.
    pub fn is_content(&self) -> bool {
        !self.is_token(TokenKind::Space) && !self.is_token(TokenKind::Punctuation)
    }

    pub fn is_non_literal(&self) -> bool {
        matches!(self.kind, ElementKind::NonLiteral { .. })
    }

    pub fn is_variable(&self) -> bool {
        self.is_non_literal() && self.text.starts_with("[[")
    }

    pub fn is_wildcard(&self) -> bool {
        matches!(self.kind, ElementKind::NonLiteral { is_wildcard: true, .. })
    }
}

/// A pattern in the form that is compared with lines. The elements of `ld [[R]], 8` are `ld`, a
/// blank, `[[R]]`, `,`, a blank and `8`.
///
/// Each method that gives a cost gives `None` for an edit that is not allowed.
pub struct TokenizedPattern<'a> {
    pub elements: Vec<Element<'a>>,
    pub flags: &'a Flags,
}

impl<'a> TokenizedPattern<'a> {
    pub fn new(pattern: &Pattern<'a>, resolved: &'a ResolvedPattern, flags: &'a Flags) -> Self {
        let mut elements = Vec::new();
        for ((span, piece), atom) in pattern.pieces.iter().zip(&resolved.atoms) {
            if let Piece::Literal(text) = piece {
                let element =
                    |text| Element { text, kind: ElementKind::Token(TokenKind::of(text)) };
                elements.extend(tokens(text).map(element));
                continue;
            }
            let atom = match atom {
                // A variable of this same line could be whatever its definition allows.
                Atom::BackReference(definition) => &resolved.atoms[*definition],
                _ => atom,
            };
            let is_wildcard = matches!(atom, Atom::Regex(regex) if regex.is_wildcard());
            let text = &pattern.text[span.clone()];
            elements.push(Element { text, kind: ElementKind::NonLiteral { atom, is_wildcard } });
        }
        Self { elements, flags }
    }

    pub fn has_wildcard(&self) -> bool {
        self.elements.iter().any(Element::is_wildcard)
    }

    pub fn is_non_literal(&self, index: usize) -> bool {
        self.elements.get(index).is_some_and(Element::is_non_literal)
    }

    /// The cost of adding a token before element `index`.
    pub fn insertion_cost(&self, index: usize, token: &str) -> Option<u32> {
        // What the line has before the pattern is free, so it need not be added.
        let is_needless = index == 0 && !self.flags.match_full_lines;
        if is_needless || token.is_empty() || token == "\n" {
            return None;
        }
        Some(match TokenKind::of(token) {
            TokenKind::Space => SPACE_COST,
            TokenKind::Punctuation => PUNCTUATION_COST,
            TokenKind::Number | TokenKind::Name => INSERT_WORD_COST,
        })
    }

    /// The cost of removing element `index`, when those before it have matched up to `at`.
    pub fn deletion_cost(&self, index: usize, line: OutputLine, at: usize) -> Option<u32> {
        let Element { text, kind: ElementKind::Token(kind) } = self.elements[index] else {
            return None;
        };
        match kind {
            _ if self.deletion_truncates(index, line, at) => None,
            TokenKind::Space => Some(SPACE_COST),
            _ if self.wildcard_would_absorb(index) && !self.is_set_keyword(index, line) => None,
            TokenKind::Punctuation if matches!(text, "[" | "{") => Some(DELETE_BRACKET_COST),
            TokenKind::Punctuation => Some(PUNCTUATION_COST),
            TokenKind::Number => Some(DELETE_NUMBER_COST),
            TokenKind::Name => Some(DELETE_NAME_COST),
        }
    }

    /// Whether this is part of a leading `.set`, and the line assigns with `=` instead.
    fn is_set_keyword(&self, index: usize, line: OutputLine) -> bool {
        let keyword = self.elements.iter().take(2).map(|element| element.text);
        index < 2 && keyword.eq([".", "set"]) && line.text.split_whitespace().nth(1) == Some("=")
    }

    /// Whether removing this element would only cut the pattern short, where the line goes on.
    fn deletion_truncates(&self, index: usize, line: OutputLine, at: usize) -> bool {
        let is_last = index + 1 == self.elements.len();
        match self.elements[index].text {
            // Parentheses may go in pairs.
            "(" | ")" => false,
            _ if index == 0 => !line.is_start(at),
            // `name:` defines what `name` only mentions.
            ":" => is_last,
            _ => is_last && !line.is_end(at),
        }
    }

    /// Whether a wildcard would match this element's text once it is removed, so that the
    /// directive only got weaker.
    fn wildcard_would_absorb(&self, index: usize) -> bool {
        // What a variable takes is checked where it is used, so `.set [[S:.*]]` may lose its start.
        let (before, rest) = self.elements.split_at(index);
        let leads_to_variable =
            !before.iter().any(Element::is_content) && rest.iter().any(Element::is_variable);
        self.borders_wildcard(index, Element::is_content) && !leads_to_variable
    }

    /// Whether the nearest element that `counts`, on either side, is a wildcard.
    fn borders_wildcard(&self, index: usize, counts: impl Fn(&Element<'a>) -> bool) -> bool {
        let before = self.elements[..index].iter().rev().find(|element| counts(element));
        let after = self.elements[index + 1..].iter().find(|element| counts(element));
        before.into_iter().chain(after).any(Element::is_wildcard)
    }

    /// Whether a replacement of this cost gives up the pattern's first word for an operand, which
    /// has `before` in front of it.
    pub fn slides_to_operand(&self, index: usize, cost: u32, before: &str) -> bool {
        index == 0
            && self.elements[0].is_token(TokenKind::Name)
            && cost >= UNRELATED_WORD_COST
            && before.contains(',')
    }

    /// The cost of putting `new` in the place of element `index`.
    pub fn replacement_cost(&self, index: usize, new: &str) -> Option<u32> {
        let Element { text: old, kind: ElementKind::Token(kind) } = self.elements[index] else {
            return None;
        };
        match (kind, TokenKind::of(new)) {
            _ if new.is_empty() || new == old || new == "\n" => None,
            (TokenKind::Space, TokenKind::Space) => Some(SPACE_COST),
            (TokenKind::Punctuation, TokenKind::Punctuation) => {
                let is_inside = index > 0 && index + 1 < self.elements.len();
                let is_allowed = is_inside && !is_bracket(old) && !is_bracket(new);
                is_allowed.then_some(REPLACE_PUNCTUATION_COST)
            }
            (_, new_kind) if kind.is_word() && new_kind.is_word() => {
                let cost = word_replacement_cost(old, new);
                // With only a wildcard to hold it in place, any word of the line would do.
                let is_arbitrary = kind == TokenKind::Name
                    && cost >= UNRELATED_WORD_COST
                    && self.borders_wildcard(index, |element| !element.is_token(TokenKind::Space));
                (!is_arbitrary).then_some(cost)
            }
            _ => None,
        }
    }
}

pub fn is_closing_bracket(token: &str) -> bool {
    matches!(token, ")" | "]" | "}" | "\"")
}

/// A quote counts as one.
fn is_bracket(token: &str) -> bool {
    matches!(token, "(" | "[" | "{") || is_closing_bracket(token)
}
