//! What a directive that nothing reads was probably meant to be.

use std::collections::HashMap;

use crate::syntax::directive::SUFFIXES;
use crate::syntax::{Directive, Prefixes};

/// Shorter words are too often one edit apart by chance.
const MIN_LENGTH: usize = 4;
/// No word that anybody types is longer, and the search takes quadratic time in the length.
const MAX_LENGTH: usize = 200;

/// The prefixes that a typo may be for. The time of a look-up does not depend on their number.
pub struct Speller<'a>(HashMap<String, &'a str>);

fn normalized(word: &str) -> String {
    word.to_uppercase().replace('_', "-")
}

impl<'a> Speller<'a> {
    pub fn new(prefixes: &Prefixes<'a>) -> Self {
        Self(prefixes.iter().map(|prefix| (normalized(prefix), *prefix)).collect())
    }

    /// The prefix and the whole word that a directive is a typo for, such as `CHECK-NEXT` for
    /// `CHECK-NXET`, `NEXT-CHECK` or `CHEKC-NEXT`.
    ///
    /// `is_prefix` says that the directive's prefix has a proper suffix somewhere in the test. It is
    /// then meant as a prefix: it is not prose, and does not end in a misspelt suffix.
    pub fn intended(&self, directive: &Directive, is_prefix: bool) -> Option<(&'a str, String)> {
        let Directive { word, prefix, .. } = *directive;
        let typed = normalized(Some(prefix).filter(|prefix| prefix.len() <= MAX_LENGTH)?);
        if let Some((known, suffix)) = self.with_bad_suffix(&typed, is_prefix) {
            return Some((known, format!("{known}-{suffix}")));
        }
        let is_prose = !is_prefix && prefix.chars().filter(char::is_ascii_lowercase).count() > 1;
        let known =
            *near_misses(&typed).find_map(|near| self.0.get(&near)).filter(|_| !is_prose)?;
        Some((known, format!("{known}{}", &word[prefix.len()..])))
    }

    /// A known prefix with something like a suffix before, inside or after it.
    fn with_bad_suffix(&self, typed: &str, is_prefix: bool) -> Option<(&'a str, &'static str)> {
        let typed = typed.trim_end_matches(|c: char| c.is_ascii_digit() && typed.contains("COUNT"));
        let parts: Vec<&str> = typed.split('-').filter(|part| !part.is_empty()).collect();
        let apart = (0..parts.len())
            .map(|at| ([&parts[..at], &parts[at + 1..]].concat().join("-"), parts[at]));
        let joined = (1..typed.len()).filter_map(|at| typed.split_at_checked(at));
        let mut splits = apart.chain(joined.map(|(head, rest)| (head.to_owned(), rest)));
        splits.find_map(|(head, rest)| {
            let is_meant = |suffix: &&&str| {
                rest == **suffix
                    || (!is_prefix && rest.len() > 1 && strsim::osa_distance(rest, suffix) == 1)
            };
            let known = *self.0.get(&head)?;
            Some((
                known,
                SUFFIXES
                    .iter()
                    .chain(&["COUNT"])
                    .find(is_meant)
                    .map(|s| if *s == "COUNT" { "COUNT-N" } else { *s })?,
            ))
        })
    }
}

/// Tests are full of prefixes one letter apart, such as `GFX8` and `GFX9` or `CHECK-A` and
/// `CHECK-B`, so only the edits count that nobody makes on purpose.
fn near_misses(typed: &str) -> impl Iterator<Item = String> {
    let letters: Vec<char> = typed.chars().collect();
    let swaps = (1..letters.len()).filter_map(move |at| {
        // `GFX1012` and `GFX1102` both exist.
        let is_slip =
            letters.len() >= MIN_LENGTH && !letters[at - 1..=at].iter().all(char::is_ascii_digit);
        let mut swapped = letters.clone();
        swapped.swap(at - 1, at);
        is_slip.then(|| String::from_iter(swapped))
    });
    let of_check = (4..=6).filter_map(|length| typed.split_at_checked(length));
    let of_check = of_check.filter(|(head, _)| {
        !typed.starts_with("CHECK") && strsim::osa_distance(head, "CHECK") == 1
    });
    [typed.to_owned()]
        .into_iter()
        .chain(swaps)
        .chain(of_check.map(|(_, rest)| format!("CHECK{rest}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn meant(word: &str) -> Option<String> {
        let speller = Speller::new(&["CHECK", "CHECK-IR", "GFX1012", "GFX9"].into());
        let line = format!("{word}: x");
        Some(speller.intended(&Directive::parse_bare(&line).unwrap(), false)?.1)
    }

    #[test]
    fn a_suffix_may_be_misspelt_or_misplaced_and_a_prefix_mistyped() {
        for word in
            ["CHECK-NXET", "CHECK_NEXT", "CHECKNEXT", "NEXT-CHECK", "CHEKC-NEXT", "CHCK-NEXT"]
        {
            assert_eq!(meant(word).as_deref(), Some("CHECK-NEXT"), "{word}");
        }
        assert_eq!(meant("CHECK-NEXT-IR").as_deref(), Some("CHECK-IR-NEXT"));
        assert_eq!(meant("CHECK-IR-NO").as_deref(), Some("CHECK-IR-NOT"));
        assert_eq!(meant("CHECK-IR-COUNT").as_deref(), Some("CHECK-IR-COUNT-N"));
    }

    #[test]
    fn a_sibling_is_no_typo() {
        for word in ["GFX8", "GFX1102", "CHECK-ASM", "Check"] {
            assert_eq!(meant(word), None, "{word}");
        }
    }
}
