//! What a directive that nothing reads was probably meant to be.

use crate::syntax::{Directive, Prefixes};

pub const SUFFIXES: &[&str] = &["NEXT", "SAME", "EMPTY", "DAG", "NOT", "LABEL"];
/// Shorter words are too often one slip away from each other by chance.
const MIN_LENGTH: usize = 4;

/// The directive of an active prefix that this one is a slip of the hand away from.
/// `is_prefix` says that its prefix has a proper suffix somewhere, so it holds no misspelt one.
pub fn intended(directive: &Directive, is_prefix: bool, active: &Prefixes) -> Option<String> {
    let Directive { word, prefix, .. } = *directive;
    let with_right_suffix = |known: &&str| {
        let typed = prefix.strip_prefix(known)?.trim_start_matches(['-', '_']).to_uppercase();
        let is_slip =
            |suffix: &str| !is_prefix && suffix.len() >= MIN_LENGTH && is_one_slip(&typed, suffix);
        let meant = SUFFIXES.iter().find(|suffix| typed == **suffix || is_slip(suffix))?;
        Some(format!("{known}-{meant}"))
    };
    let is_prose = !is_prefix && prefix.chars().filter(char::is_ascii_lowercase).count() > 1;
    active.iter().find_map(with_right_suffix).or_else(|| {
        let known = active.iter().find(|known| !is_prose && is_misspelling(prefix, known))?;
        Some(format!("{known}{}", &word[prefix.len()..]))
    })
}

/// Tests are full of prefixes one letter apart, such as `GFX8` and `GFX9` or `CHECK-A` and
/// `CHECK-B`, so only the slips count that nobody makes on purpose.
fn is_misspelling(typed: &str, known: &str) -> bool {
    let plain = |word: &str| word.to_uppercase().replace('_', "-");
    let sum = |word: &str| word.bytes().map(u32::from).sum::<u32>();
    let digits = |word: &str| word.replace(|c: char| !c.is_ascii_digit(), "");
    let is_swap = sum(typed) == sum(known) && digits(typed) == digits(known);
    let spoils_check = known.starts_with("CHECK") && !typed.starts_with("CHECK");
    plain(typed) == plain(known)
        || (known.len() >= MIN_LENGTH && is_one_slip(typed, known) && (is_swap || spoils_check))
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
