//! The words of a line, and how alike two of them are.

use crate::base::text::{is_word, take_while};

/// The cost of replacing a number with one near it, which is the likeliest change.
pub const RENUMBER: u32 = 4;
/// The cost of replacing a word with one that has nothing in common with it.
pub const REWORD: u32 = 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Space,
    Punctuation,
    /// A number, or a register such as `r12`.
    Number,
    Name,
}

impl Class {
    pub fn of(token: &str) -> Self {
        let letters = take_while(token, |c| c.is_ascii_alphabetic()).0.len();
        let digits = &token[letters..];
        match token.chars().next() {
            Some(' ' | '\t') => Self::Space,
            Some('0'..='9') => Self::Number,
            Some(c) if !is_word(c) => Self::Punctuation,
            _ if letters <= 3 && digits.parse::<u32>().is_ok() => Self::Number,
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

/// A word without its numbers. All literals of one base have one shape.
pub fn shape(word: &str) -> impl Iterator<Item = u8> {
    let kept = if word.starts_with("0x") { "0x" } else { word }.as_bytes();
    let repeats = move |at: usize| at > 0 && kept[at - 1..=at].iter().all(u8::is_ascii_digit);
    (0..kept.len())
        .filter(move |&at| !repeats(at))
        .map(move |at| if kept[at].is_ascii_digit() { b'0' } else { kept[at] })
}

pub fn differ_in_numbers(old: &str, new: &str) -> bool {
    shape(old).eq(shape(new))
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
    pairs.map(|(old, new)| u128::BITS - old.abs_diff(new).leading_zeros()).sum()
}

/// The percentage of two words that they have in common, at their ends or in the same places.
pub fn similarity(old: &str, new: &str) -> u32 {
    let same = |(a, b): &(u8, u8)| a == b;
    let start = old.bytes().zip(new.bytes()).take_while(same).count();
    let end = old.bytes().rev().zip(new.bytes().rev()).take_while(same).count();
    let in_place = old.bytes().zip(new.bytes()).filter(same).count();
    let common = (start + end).max(in_place).min(old.len()).min(new.len());
    (200 * common / (old.len() + new.len()).max(1)) as u32
}

/// Whether a word has only grown at one end, as from `LI` to `LI8`.
pub fn extends(old: &str, new: &str) -> bool {
    old.len() > 1 && (new.starts_with(old) || new.ends_with(old))
}

pub fn replacement_cost(old: &str, new: &str) -> u32 {
    if differ_in_numbers(old, new) {
        // Registers and offsets drift by a little. A distant number is more likely another's.
        let leap = numeric_distance(old, new).saturating_sub(4).min(4);
        RENUMBER + 2 * leap + u32::from(Class::of(old) == Class::Name)
    } else if extends(old, new) {
        RENUMBER
    } else if Class::of(old) == Class::Number && Class::of(new) == Class::Number {
        2 * RENUMBER
    } else {
        REWORD - 8 * similarity(old, new) / 100
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_falls_into_words_blanks_and_marks() {
        let found: Vec<_> = tokens("ld.é \t%r1,-8").collect();
        assert_eq!(found, ["ld", ".", "é", " \t", "%", "r1", ",", "-", "8"]);
        let classes = ["xmm12", "0x1f", "v_add_f32", "@"].map(Class::of);
        assert_eq!(classes, [Class::Number, Class::Number, Class::Name, Class::Punctuation]);
    }

    #[test]
    fn words_that_differ_in_numbers_only() {
        assert!(differ_in_numbers("LBB0_12", "LBB10_3") && differ_in_numbers("0xff", "0x10"));
        assert!(!differ_in_numbers("x1", "w1"));
        assert_eq!((numeric_distance("r8", "r9"), numeric_distance("0x10", "0x110")), (1, 9));
        assert_eq!((similarity("sub", "subs"), similarity("add", "mul")), (85, 0));
    }
}
