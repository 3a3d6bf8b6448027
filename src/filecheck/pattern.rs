//! The syntax of a directive's pattern.

use std::ops::Range;

use super::numeric::NumericBlock;
use crate::base::text::take_while;

/// A stretch of literal text, a regular expression or a substitution block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    /// `{{regex}}`
    Regex(&'a str),
    /// `[[NAME:regex]]`
    Define {
        name: &'a str,
        regex: &'a str,
    },
    /// `[[NAME]]`
    Use(&'a str),
    /// `[[#...]]`, or `[[@LINE+1]]`.
    Numeric(NumericBlock<'a>),
}

/// What follows a directive's colon. Its pieces cover `text` without a gap: `ld [[R:r.]], 8` is a
/// `Literal`, a `Define` and a `Literal`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pattern<'a> {
    pub text: &'a str,
    /// Each with the bytes of `text` that spell it.
    pub pieces: Vec<(Range<usize>, Piece<'a>)>,
}

impl<'a> Pattern<'a> {
    /// Reads a pattern that is already trimmed. `literal` is the `{LITERAL}` modifier.
    pub fn parse(text: &'a str, literal: bool) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut start = 0;
        while start < text.len() {
            let rest = &text[start..];
            let (length, piece) =
                if literal { (rest.len(), Piece::Literal(rest)) } else { first_piece(rest)? };
            pieces.push((start..start + length, piece));
            start += length;
        }
        Ok(Self { text, pieces })
    }

    /// The text that it matches as written, piece by piece.
    pub fn literals(&self) -> impl Iterator<Item = &'a str> {
        self.pieces.iter().filter_map(|(_, piece)| match piece {
            Piece::Literal(text) => Some(*text),
            _ => None,
        })
    }

    /// The variables that it defines, string and numeric.
    pub fn definitions(&self) -> impl Iterator<Item = &'a str> {
        self.pieces.iter().filter_map(|(_, piece)| piece.defines())
    }

    /// The variables that it reads, string and numeric.
    pub fn uses(&self) -> impl Iterator<Item = &'a str> {
        self.pieces.iter().flat_map(|(_, piece)| match piece {
            Piece::Use(name) => vec![*name],
            Piece::Numeric(numeric) => numeric.uses(),
            _ => Vec::new(),
        })
    }
}

impl<'a> Piece<'a> {
    pub fn defines(&self) -> Option<&'a str> {
        match self {
            Piece::Define { name, .. } => Some(name),
            Piece::Numeric(numeric) => numeric.defines,
            _ => None,
        }
    }
}

/// What the brackets around a block add to its length.
const DELIMITER_BYTES: usize = "[[]]".len();

/// In `[[[X]]` the first bracket is text.
fn opens_block(bytes: &[u8]) -> bool {
    bytes.starts_with(b"{{") || (bytes.starts_with(b"[[") && !bytes.starts_with(b"[[["))
}

/// The piece that `text` starts with, and its length in bytes.
fn first_piece(text: &str) -> Result<(usize, Piece<'_>), String> {
    let bytes = text.as_bytes();
    if !opens_block(bytes) {
        let length = (1..bytes.len()).find(|&at| opens_block(&bytes[at..])).unwrap_or(bytes.len());
        return Ok((length, Piece::Literal(&text[..length])));
    }
    let inside = &text[2..];
    if text.starts_with('{') {
        let length = inside.find("}}").ok_or("a `{{` is never closed")?;
        return Ok((length + DELIMITER_BYTES, Piece::Regex(&inside[..length])));
    }
    let length = block_length(inside).ok_or("a `[[` is never closed")?;
    Ok((length + DELIMITER_BYTES, variable_block(&inside[..length])?))
}

/// Where the `]]` stands that is outside the brackets of a regular expression.
fn block_length(inside: &str) -> Option<usize> {
    let bytes = inside.as_bytes();
    let (mut at, mut depth) = (0, 0usize);
    loop {
        match bytes.get(at..)? {
            [b']', b']', ..] if depth == 0 => return Some(at),
            [b'\\', ..] => at += 1,
            [b'[', ..] => depth += 1,
            [b']', ..] => depth = depth.checked_sub(1)?,
            _ => {}
        }
        at += 1;
    }
}

fn variable_block(block: &str) -> Result<Piece<'_>, String> {
    if block.starts_with(['#', '@']) {
        return NumericBlock::parse(block.strip_prefix('#').unwrap_or(block)).map(Piece::Numeric);
    }
    match split_name(block) {
        Some((name, "")) => Ok(Piece::Use(name)),
        Some((name, rest)) if rest.starts_with(':') => {
            Ok(Piece::Define { name, regex: &rest[1..] })
        }
        _ => Err(format!("`[[{block}]]` does not name a variable")),
    }
}

/// Splits off a leading variable name, with its `$` or `@`.
pub(super) fn split_name(text: &str) -> Option<(&str, &str)> {
    let bare = text.strip_prefix(['$', '@']).unwrap_or(text);
    let (name, rest) = take_while(bare, |c| c.is_ascii_alphanumeric() || c == '_');
    name.starts_with(|c: char| !c.is_ascii_digit()).then(|| text.split_at(text.len() - rest.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces(text: &str) -> Vec<Piece<'_>> {
        Pattern::parse(text, false).unwrap().pieces.into_iter().map(|(_, piece)| piece).collect()
    }

    #[test]
    fn brackets_around_and_inside_a_block() {
        assert_eq!(
            pieces("s[[[LO:[0-9]+]]:[[$HI]]]{{$}}"),
            [
                Piece::Literal("s["),
                Piece::Define { name: "LO", regex: "[0-9]+" },
                Piece::Literal(":"),
                Piece::Use("$HI"),
                Piece::Literal("]"),
                Piece::Regex("$"),
            ]
        );
    }

    #[test]
    fn broken_blocks_are_errors_unless_the_pattern_is_literal() {
        for text in ["{{a", "[[A", "[[1]]", "[[A B]]", "[[A:]x]]", "[[#A+]]", "[[A:\\"] {
            assert!(Pattern::parse(text, false).is_err(), "{text}");
            assert_eq!(Pattern::parse(text, true).unwrap().pieces[0].1, Piece::Literal(text));
        }
    }

    #[test]
    fn variables_of_both_kinds_are_listed() {
        let pattern = Pattern::parse("[[A:.]] [[B]] [[#%x,C:add(D,1)-E]]", false).unwrap();
        assert_eq!(pattern.definitions().collect::<Vec<_>>(), ["A", "C"]);
        assert_eq!(pattern.uses().collect::<Vec<_>>(), ["B", "D", "E"]);
    }
}
