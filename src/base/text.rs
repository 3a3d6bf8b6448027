//! Lossless conversion between bytes and `str`, and small helpers for text.
//!
//! Tests are nearly always UTF-8, but a Latin-1 comment must survive a rewrite. Each byte that is
//! not UTF-8 is escaped in a private-use character, so that the rest of the program can use `str`.

use std::borrow::Cow;
use std::fmt::Display;

const ESCAPED: u32 = 0x10_FF00;
/// The first byte of every escaped character.
const ESCAPED_LEAD: u8 = 0xF4;

fn escaped(byte: u8) -> char {
    char::from_u32(ESCAPED + u32::from(byte)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Turns any bytes into a string that [`encode`] turns back into the same bytes.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    if memchr::memchr(ESCAPED_LEAD, bytes).is_none()
        && let Ok(text) = str::from_utf8(bytes)
    {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if u32::from(c) >= ESCAPED {
                text.extend(c.encode_utf8(&mut [0; 4]).bytes().map(escaped));
            } else {
                text.push(c);
            }
        }
        text.extend(chunk.invalid().iter().copied().map(escaped));
    }
    Cow::Owned(text)
}

/// [`decode`] without a copy.
pub fn decode_owned(bytes: Vec<u8>) -> String {
    match String::from_utf8(bytes) {
        Ok(text) if memchr::memchr(ESCAPED_LEAD, text.as_bytes()).is_none() => text,
        Ok(text) => decode(text.as_bytes()).into_owned(),
        Err(error) => decode(error.as_bytes()).into_owned(),
    }
}

/// The inverse of [`decode`].
pub fn encode(text: &str) -> Cow<'_, [u8]> {
    if memchr::memchr(ESCAPED_LEAD, text.as_bytes()).is_none() {
        return Cow::Borrowed(text.as_bytes());
    }
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match u32::from(c).checked_sub(ESCAPED) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    Cow::Owned(bytes)
}

/// Text fit for a terminal, JSON or XML: escaped bytes and control characters are replaced.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unfit = |c: char| {
        u32::from(c) >= ESCAPED
            || (c.is_control() && c != '\n' && c != '\t')
            || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    if text.contains(unfit) {
        Cow::Owned(text.replace("\r\n", "\n").replace(unfit, "\u{fffd}"))
    } else {
        Cow::Borrowed(text)
    }
}

/// The lines of `text`, each with its line ending.
pub fn lines_with_endings(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', rest.as_bytes()).map_or(rest.len(), |at| at + 1);
        let line;
        (line, rest) = rest.split_at(end);
        (!line.is_empty()).then_some(line)
    })
}

/// The lines of `text` without their `\n`.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    lines_with_endings(text).map(|line| line.strip_suffix('\n').unwrap_or(line))
}

/// A place in a text, from which lines are read without their `\n`. Copy it to look ahead.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a> {
    text: &'a str,
    offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, offset: usize) -> Self {
        Self { text, offset }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Moves past white space, line breaks included.
    pub fn skip_space(&mut self) {
        self.offset = self.text.len() - self.text[self.offset..].trim_ascii_start().len();
    }

    /// The next line that is not blank, without its indentation.
    pub fn next_filled(&mut self) -> Option<&'a str> {
        self.skip_space();
        self.next()
    }

    pub fn next(&mut self) -> Option<&'a str> {
        let line = lines_with_endings(self.text.get(self.offset..)?).next()?;
        self.offset += line.len();
        Some(line.strip_suffix('\n').unwrap_or(line))
    }
}

/// Splits off the longest prefix whose characters all satisfy `wanted`.
pub fn take_while(text: &str, wanted: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|c| !wanted(c)).unwrap_or(text.len()))
}

/// What follows one or more leading digits.
pub fn after_digits(text: &str) -> Option<&str> {
    let (digits, rest) = take_while(text, |c| c.is_ascii_digit());
    (!digits.is_empty()).then_some(rest)
}

/// Whether `c` can be part of an identifier.
pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The number of leading spaces.
pub fn indent(line: &str) -> usize {
    line.bytes().take_while(|&b| b == b' ').count()
}

/// At most `max_lines` lines of `text`, each cut to a readable width.
pub fn excerpt(text: &str, max_lines: usize) -> String {
    const MAX_WIDTH: usize = 400;
    let mut all = text.trim_end().lines();
    let mut shown: Vec<String> = (all.by_ref().take(max_lines))
        .map(|line| match line.char_indices().nth(MAX_WIDTH) {
            Some((cut, _)) => format!("{}...", &line[..cut]),
            None => line.to_owned(),
        })
        .collect();
    let left = all.count();
    if left > 0 {
        shown.push(format!("... and {}", count(left, "more line")));
    }
    shown.join("\n")
}

/// `1 file`, `2 files`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `a, b, c`, cut short after a screenful.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    const MAX_ITEMS: usize = 8;
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(MAX_ITEMS).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// `word` as one word of a shell command.
pub fn shell_quote(word: &str) -> Cow<'_, str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-+=.,:/@%".contains(c);
    if !word.is_empty() && word.chars().all(plain) {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_round_trip() {
        for bytes in [&b"caf\xe9\n"[..], "\u{10FFE9} é".as_bytes(), b"\xf4\x8f", b""] {
            assert_eq!(encode(&decode(bytes)), bytes);
        }
    }

    #[test]
    fn printable_hides_escapes_and_stray_bytes() {
        assert_eq!(printable(&decode(b"a\x1b[2J\xe9\r\n")), "a\u{fffd}[2J\u{fffd}\n");
    }

    #[test]
    fn shell_words_stay_text() {
        assert_eq!(shell_quote("a/b.ll"), "a/b.ll");
        assert_eq!(shell_quote("it's $(x).ll"), r"'it'\''s $(x).ll'");
    }
}
