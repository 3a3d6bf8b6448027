//! Splits a check of IR into the names that may change and everything else.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::FixedState;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Token<'a> {
    /// A value, a block or a type, by [`name`]: `%x` or a FileCheck variable.
    Name(u64),
    /// A metadata node or an attribute group. Their numbers count through the module.
    Numbered,
    /// A word, a string, a regular expression, or one character.
    Text(&'a str),
}

/// A hash that a value shares with the variable that generators name after it, as `%a.b` does
/// with `A_B`, and `%5` with `TMP5`.
pub fn name(spelling: &str) -> u64 {
    let spelling = spelling.trim_matches('"');
    let number = spelling.strip_prefix("TMP").filter(|n| n.bytes().all(|b| b.is_ascii_digit()));
    let mut hasher = FixedState::default().build_hasher();
    for byte in number.unwrap_or(spelling).bytes() {
        hasher.write_u8(if byte.is_ascii_alphanumeric() {
            byte.to_ascii_uppercase()
        } else {
            b'_'
        });
    }
    hasher.finish()
}

/// The tokens up to the line's comment.
pub fn tokens(line: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut rest, mut follows_kind) = (line, false);
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let (length, token) = first_token(rest, follows_kind)?;
        rest = &rest[length..];
        // The kind of an attachment, as in `!tbaa`.
        follows_kind =
            matches!(token, Token::Text(text) if text.len() > 1 && text.starts_with('!'));
        Some(token)
    })
}

fn first_token(text: &str, follows_kind: bool) -> Option<(usize, Token<'_>)> {
    let up_to = |end: &str, from: usize| {
        text[from..].find(end).map_or(text.len(), |at| from + at + end.len())
    };
    let length = match text.as_bytes() {
        [] | [b';', ..] => return None,
        [b'[', b'[', next, ..] if next.is_ascii_alphabetic() || *next == b'_' => {
            return Some(variable(text, follows_kind));
        }
        [sigil @ (b'%' | b'#' | b'!'), b'[', b'[', ..] => {
            let (length, token) = variable(&text[1..], *sigil != b'%');
            return Some((1 + length, token));
        }
        [b'#' | b'!', b'0'..=b'9', ..] => return Some((word_end(text), Token::Numbered)),
        [b'%', rest @ ..] => {
            let length = if rest.starts_with(b"\"") { up_to("\"", 2) } else { word_end(text) };
            return Some((length, Token::Name(name(&text[1..length]))));
        }
        [b'{', b'{', ..] => up_to("}}", 2),
        [b'"', ..] => up_to("\"", 1),
        [first, ..] if is_in_word(*first) || matches!(first, b'@' | b'!' | b'#') => word_end(text),
        _ => text.chars().next()?.len_utf8(),
    };
    Some((length, Token::Text(&text[..length])))
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'$')
}

/// The first byte belongs to the word in any case.
fn word_end(text: &str) -> usize {
    1 + text.bytes().skip(1).take_while(|&byte| is_in_word(byte)).count()
}

/// `[[NAME]]` or `[[NAME:regex]]`.
fn variable(text: &str, is_numbered: bool) -> (usize, Token<'_>) {
    let end = text.as_bytes().windows(2).position(|pair| pair == b"]]");
    let Some(end) = end else { return (text.len(), Token::Text(text)) };
    let inside = &text[2..end];
    let (spelling, regex) = inside.split_once(':').unwrap_or((inside, ""));
    let is_numbered = is_numbered
        || regex.starts_with(['!', '#'])
        || ["META", "DBG"].iter().any(|stem| spelling.starts_with(stem));
    (end + 2, if is_numbered { Token::Numbered } else { Token::Name(name(spelling)) })
}
