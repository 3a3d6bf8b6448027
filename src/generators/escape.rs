//! Keeps a compiler's output from being read as the syntax of FileCheck or lit.

use std::borrow::Cow;
use std::ops::Range;

use crate::base::text::take_while;
use crate::syntax::directive::LIT_KEYWORDS;
use crate::syntax::directive::is_prefix_char;
use crate::syntax::{Directive, Prefixes};

/// Each run of two or more `[` or `{` becomes a pattern that matches it.
pub fn brackets(text: &str) -> Cow<'_, str> {
    runs_of(text, b'[')
}

/// Runs of `}` do too.
pub fn brackets_and_braces(text: &str) -> Cow<'_, str> {
    runs_of(text, b'}')
}

fn runs_of(text: &str, third: u8) -> Cow<'_, str> {
    let bytes = text.as_bytes();
    let mut escaped = String::new();
    let mut copied = 0;
    for at in memchr::memchr3_iter(b'[', b'{', third, bytes) {
        if at >= copied && bytes.get(at + 1) == Some(&bytes[at]) {
            let length = bytes[at..].iter().take_while(|&&byte| byte == bytes[at]).count();
            let one = format!("\\{}", char::from(bytes[at]));
            escaped.extend([&text[copied..at], "{{", &one.repeat(length), "}}"]);
            copied = at + length;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(escaped + &text[copied..]) }
}

/// The digits of each address from the compiler's memory, such as `<0x55d0c8a41308>`.
pub fn find_addresses(text: &str) -> impl Iterator<Item = Range<usize>> {
    const LEAD: &str = "<0x";
    const MIN_DIGITS: usize = 6;
    memchr::memmem::find_iter(text.as_bytes(), LEAD).filter_map(|at| {
        let start = at + LEAD.len();
        let (digits, rest) = take_while(&text[start..], |c| c.is_ascii_hexdigit());
        (digits.len() >= MIN_DIGITS && rest.starts_with('>')).then(|| start..start + digits.len())
    })
}

/// Each address becomes a pattern, since the next run prints another.
pub fn addresses(text: &str) -> Cow<'_, str> {
    let mut escaped = String::new();
    let mut copied = 0;
    for digits in find_addresses(text) {
        escaped.extend([&text[copied..digits.start], "{{[0-9a-f]+}}"]);
        copied = digits.end;
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(escaped + &text[copied..]) }
}

/// Hides the colon of each word that lit, or FileCheck with one of these prefixes, would obey.
pub fn directives<'a>(text: &'a str, prefixes: &Prefixes) -> Cow<'a, str> {
    let bytes = text.as_bytes();
    let mut escaped = String::new();
    let mut copied = 0;
    for colon in memchr::memchr_iter(b':', bytes) {
        let length = bytes[..colon].iter().rev().take_while(|&&b| is_prefix_char(b.into())).count();
        let word = &text[colon - length..colon];
        if !word.starts_with(|c: char| c.is_ascii_alphabetic()) {
            continue;
        }
        let is_check = |directive: Directive| directive.read_by(prefixes).is_some();
        // lit takes its keywords even at the end of a longer word.
        let is_obeyed = LIT_KEYWORDS.iter().any(|keyword| word.ends_with(keyword))
            || (prefixes.iter().any(|prefix| word.starts_with(prefix))
                && Directive::parse_bare(&text[colon - length..=colon]).is_some_and(is_check));
        // The colon of `[[NAME:regex]]` must stay.
        if is_obeyed && !text[..colon - length].ends_with("[[") {
            escaped.extend([&text[copied..colon], "{{:}}"]);
            copied = colon + 1;
        }
    }
    if copied == 0 { Cow::Borrowed(text) } else { Cow::Owned(escaped + &text[copied..]) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_of_opening_brackets() {
        assert_eq!(brackets("a[0] [[[x]]] {{y}}"), r"a[0] {{\[\[\[}}x]]] {{\{\{}}y}}");
    }

    #[test]
    fn words_that_lit_or_another_run_line_would_obey() {
        assert_eq!(
            directives("DRY_RUN: B: B-NOT: AB: B2: [[B:x]]", &["B"].into()),
            "DRY_RUN{{:}} B{{:}} B-NOT{{:}} AB: B2: [[B:x]]"
        );
    }
}
