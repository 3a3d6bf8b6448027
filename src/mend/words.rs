//! The tokens of a line, and how alike two words are.

use std::collections::HashSet;

use crate::base::text::{is_word, take_while};

/// The cost of replacing a number with one near it, which is the likeliest change.
pub const RENUMBER_COST: u32 = 4;
/// The cost of replacing a word with one that has nothing in common with it.
pub const REWORD_COST: u32 = 14;
/// The most that similar spelling takes off [`REWORD_COST`].
const MAX_SPELLING_DISCOUNT: u32 = 8;
/// Registers and offsets drift by a little, and a distant number is more likely another line's. So
/// each bit of distance beyond the free ones has a cost, up to a limit.
const FREE_DISTANCE_BITS: u32 = 4;
const MAX_CHARGED_BITS: u32 = 4;
const COST_PER_BIT: u32 = 2;
/// What it costs more if the number is part of a name, as in `LBB0_1` or `v_add_f32`.
const NUMBER_IN_NAME_COST: u32 = 1;
/// A register has at most this many letters before its number, as `xmm0` has.
const MAX_REGISTER_LETTERS: usize = 3;
/// With fewer letters at each end, `fadd` would have grown into `fmadd`.
const MIN_KEPT_END: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Space,
    Punctuation,
    /// A number, or a register such as `r12`.
    Number,
    Name,
}

impl TokenKind {
    pub fn of(token: &str) -> Self {
        let (letters, rest) = take_while(token, |c| c.is_ascii_alphabetic());
        match token.chars().next() {
            Some(' ' | '\t') => Self::Space,
            Some('0'..='9') => Self::Number,
            Some(c) if !is_word(c) => Self::Punctuation,
            _ if letters.len() <= MAX_REGISTER_LETTERS && rest.parse::<u32>().is_ok() => {
                Self::Number
            }
            _ => Self::Name,
        }
    }

    pub fn is_word(self) -> bool {
        matches!(self, Self::Number | Self::Name)
    }
}

/// A leading word, run of blanks, or single other character.
pub fn first_token(text: &str) -> &str {
    match text.chars().next() {
        Some(' ' | '\t') => take_while(text, |c| matches!(c, ' ' | '\t')).0,
        Some(c) if !is_word(c) => &text[..c.len_utf8()],
        _ => take_while(text, is_word).0,
    }
}

pub fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let token;
        (token, text) = text.split_at(first_token(text).len());
        (!token.is_empty()).then_some(token)
    })
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word(c)).filter(|word| !word.is_empty())
}

/// A word with `0` for each run of digits: `LBB10_3` gives `LBB0_0`. Hexadecimal gives `0x`.
pub fn mask_numbers(word: &str) -> impl Iterator<Item = u8> {
    let word = if word.starts_with("0x") { "0x" } else { word };
    let runs = word.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
    runs.map(|run| if run[0].is_ascii_digit() { b'0' } else { run[0] })
}

pub fn differ_only_in_numbers(old: &str, new: &str) -> bool {
    mask_numbers(old).eq(mask_numbers(new))
}

/// Whether `other` has at least half the words of `line`, whatever their numbers.
pub fn shares_most_words(line: &str, other: &str) -> bool {
    let masked = |word| Vec::from_iter(mask_numbers(word));
    let others: HashSet<_> = words(other).map(masked).collect();
    let shared = words(line).filter(|word| others.contains(&masked(word))).count();
    shared > 0 && 2 * shared >= words(line).count()
}

/// The number of binary digits of a value, as a rough logarithm.
pub fn bit_length(value: u128) -> u32 {
    u128::BITS - value.leading_zeros()
}

/// How far apart the numbers of two words are, in bits.
pub fn numeric_distance(old: &str, new: &str) -> u32 {
    fn numbers(word: &str) -> Vec<u128> {
        match word.strip_prefix("0x") {
            Some(hex) => u128::from_str_radix(hex, 16).into_iter().collect(),
            None => word.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect(),
        }
    }
    let pairs = numbers(old).into_iter().zip(numbers(new));
    pairs.map(|(old, new)| bit_length(old.abs_diff(new))).sum()
}

/// The percentage of two words that they have in common, at their ends or in the same places.
/// Unlike an edit distance, it gives nothing for letters that merely occur in both.
pub fn word_similarity(old: &str, new: &str) -> u32 {
    let same = |(a, b): &(u8, u8)| a == b;
    let prefix = old.bytes().zip(new.bytes()).take_while(same).count();
    let suffix = old.bytes().rev().zip(new.bytes().rev()).take_while(same).count();
    let in_place = old.bytes().zip(new.bytes()).filter(same).count();
    let common = (prefix + suffix).max(in_place).min(old.len()).min(new.len());
    (100 * 2 * common / (old.len() + new.len()).max(1)) as u32
}

/// Whether a word has only grown at one end, as from `LI` to `LI8`.
pub fn is_extension(old: &str, new: &str) -> bool {
    old.len() > 1 && (new.starts_with(old) || new.ends_with(old))
}

/// Whether a word has only grown in the middle, as from `LDSSize` to `LDSByteSize`.
pub fn has_grown_inside(old: &str, new: &str) -> bool {
    let holds_both = |(start, end)| new.starts_with(start) && new.ends_with(end);
    let mut halves = (MIN_KEPT_END..=old.len().saturating_sub(MIN_KEPT_END))
        .flat_map(|at| old.split_at_checked(at));
    new.len() > old.len() && halves.any(holds_both)
}

/// The cost of replacing one word with another, from [`RENUMBER_COST`] to [`REWORD_COST`].
pub fn word_replacement_cost(old: &str, new: &str) -> u32 {
    let old_kind = TokenKind::of(old);
    if differ_only_in_numbers(old, new) {
        let charged_bits = numeric_distance(old, new).saturating_sub(FREE_DISTANCE_BITS);
        let in_name = if old_kind == TokenKind::Name { NUMBER_IN_NAME_COST } else { 0 };
        RENUMBER_COST + COST_PER_BIT * charged_bits.min(MAX_CHARGED_BITS) + in_name
    } else if is_extension(old, new) {
        RENUMBER_COST
    } else if old_kind == TokenKind::Number && TokenKind::of(new) == TokenKind::Number {
        // Another class of register, as from `x1` to `w2`.
        2 * RENUMBER_COST
    } else {
        REWORD_COST - MAX_SPELLING_DISCOUNT * word_similarity(old, new) / 100
    }
}

#[cfg(test)]
mod tests {
    use super::TokenKind::{Name, Number, Punctuation};
    use super::*;

    #[test]
    fn a_line_splits_into_words_blanks_and_punctuation() {
        let found: Vec<_> = tokens("ld.é \t%r1,-8").collect();
        assert_eq!(found, ["ld", ".", "é", " \t", "%", "r1", ",", "-", "8"]);
        let kinds = ["xmm12", "0x1f", "v_add_f32", "@"].map(TokenKind::of);
        assert_eq!(kinds, [Number, Number, Name, Punctuation]);
    }

    #[test]
    fn words_that_differ_in_numbers_only() {
        assert!(differ_only_in_numbers("LBB0_12", "LBB10_3"));
        assert!(differ_only_in_numbers("0xff", "0x10"));
        assert!(!differ_only_in_numbers("x1", "w1"));
        assert_eq!((numeric_distance("r8", "r9"), numeric_distance("0x10", "0x110")), (1, 9));
        assert_eq!((word_similarity("sub", "subs"), word_similarity("add", "mul")), (85, 0));
    }
}
