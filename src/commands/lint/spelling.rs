//! What a directive that nothing reads was probably meant to be.

use crate::syntax::directive::SUFFIXES;
use crate::syntax::{Directive, Prefixes};

/// Shorter words are too often one edit apart by chance.
const MIN_LENGTH: usize = 4;

/// The directive of an active prefix that this one is a typo for, such as `CHECK-NEXT` for
/// `CHECK-NXET` or `CHEKC-NEXT`.
///
/// `is_prefix` says that the directive's prefix has a proper suffix somewhere in the test. It is
/// then meant as a prefix: it is not prose, and does not end in a misspelt suffix.
pub fn intended(directive: &Directive, is_prefix: bool, active: &Prefixes) -> Option<String> {
    let Directive { word, prefix, .. } = *directive;
    for known in active {
        let Some(rest) = prefix.strip_prefix(known) else { continue };
        let typed = rest.trim_start_matches(['-', '_']).to_uppercase();
        let is_typo_of = |suffix: &str| !is_prefix && is_one_edit_from(&typed, suffix);
        if let Some(suffix) = SUFFIXES.iter().find(|&&s| typed == s || is_typo_of(s)) {
            return Some(format!("{known}-{suffix}"));
        }
    }
    let is_prose = !is_prefix && prefix.chars().filter(char::is_ascii_lowercase).count() > 1;
    if is_prose {
        return None;
    }
    let known = active.iter().find(|known| is_misspelt_prefix(prefix, known))?;
    Some(format!("{known}{}", &word[prefix.len()..]))
}

/// Tests are full of prefixes one letter apart, such as `GFX8` and `GFX9` or `CHECK-A` and
/// `CHECK-B`, so only the edits count that nobody makes on purpose.
fn is_misspelt_prefix(typed: &str, known: &str) -> bool {
    let normalized = |word: &str| word.to_uppercase().replace('_', "-");
    if normalized(typed) == normalized(known) {
        return true;
    }
    if !is_one_edit_from(typed, known) {
        return false;
    }
    let digits = |word: &str| word.replace(|c: char| !c.is_ascii_digit(), "");
    // Of single edits, only a swap changes two places. `GFX1012` and `GFX1102` both exist.
    let swaps_letters = strsim::hamming(typed, known) == Ok(2) && digits(typed) == digits(known);
    let misspells_check = known.starts_with("CHECK") && !typed.starts_with("CHECK");
    swaps_letters || misspells_check
}

/// Whether one character was added, dropped or replaced, or two neighbours were swapped.
fn is_one_edit_from(typed: &str, known: &str) -> bool {
    // The lengths are compared first because the distance takes quadratic time.
    known.len() >= MIN_LENGTH
        && typed.len().abs_diff(known.len()) <= 1
        && strsim::osa_distance(typed, known) == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_edit_and_no_more() {
        assert!(
            ["CHEK", "CHECKK", "CHEKC", "CHACK", "HECK"]
                .iter()
                .all(|w| is_one_edit_from(w, "CHECK"))
        );
        assert!(["CHECK", "CHK", "HCEKC", "CHAFK"].iter().all(|w| !is_one_edit_from(w, "CHECK")));
    }
}
