//! What a directive that nothing reads was probably meant to be.

use crate::testfile::{Directive, Kind, Prefixes};

pub const SUFFIXES: &[&str] = &["NEXT", "SAME", "EMPTY", "DAG", "NOT", "LABEL"];
/// Shorter words are too often one slip away from each other by chance.
const MIN_LENGTH: usize = 4;

/// The directive of an active prefix that this one is a slip of the hand away from.
pub fn intended(directive: &Directive, active: &Prefixes) -> Option<String> {
    let Directive { word, prefix, kind, .. } = *directive;
    let suffix = &word[prefix.len()..];
    let with_right_suffix = active.iter().find_map(|known| {
        let typed = word.strip_prefix(known)?.trim_start_matches(['-', '_']).to_uppercase();
        let meant = SUFFIXES
            .iter()
            .find(|s| typed == **s || (s.len() >= MIN_LENGTH && is_one_slip(&typed, s)))?;
        Some(format!("{known}-{meant}"))
    });
    with_right_suffix.or_else(|| {
        // Without a suffix, a word in lower case is more likely prose.
        let is_prose =
            kind == Kind::Plain && prefix.chars().filter(char::is_ascii_lowercase).count() > 1;
        let is_near = |known: &&&str| {
            // `GFX8` beside `GFX9`, or `SSE2` beside `SSE`, is another prefix and no slip.
            let letters = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "");
            let is_anagram =
                prefix.len() == known.len() && prefix.chars().all(|c| known.contains(c));
            let is_like_check = known.starts_with("CHECK") && !prefix.starts_with("CHECK");
            known.eq_ignore_ascii_case(prefix)
                || (known.len() >= MIN_LENGTH
                    && is_one_slip(prefix, known)
                    && letters(prefix) != letters(known)
                    && (is_anagram
                        || is_like_check
                        || prefix.replace('_', "-") == known.replace('_', "-")))
        };
        active.iter().filter(|_| !is_prose).find(is_near).map(|known| format!("{known}{suffix}"))
    })
}

/// Whether one character was added, dropped or replaced, or two neighbours were swapped.
fn is_one_slip(one: &str, other: &str) -> bool {
    let (mut one, mut other) = (one.as_bytes(), other.as_bytes());
    while let ([a, rest @ ..], [b, others @ ..]) = (one, other)
        && a == b
    {
        (one, other) = (rest, others);
    }
    while let ([rest @ .., a], [others @ .., b]) = (one, other)
        && a == b
    {
        (one, other) = (rest, others);
    }
    match (one, other) {
        ([_], [] | [_]) | ([], [_]) => true,
        ([a, b], [c, d]) => (a, b) == (d, c),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_slip_and_no_more() {
        assert!(
            ["CHEK", "CHECKK", "CHEKC", "CHACK", "HECK"].iter().all(|w| is_one_slip(w, "CHECK"))
        );
        assert!(["CHECK", "CHK", "HCEKC", "CHAFK"].iter().all(|w| !is_one_slip(w, "CHECK")));
    }
}
