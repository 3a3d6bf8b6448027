//! Picks the few lines of an output that are worth comparing with a pattern.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use super::words::{TokenKind, mask_numbers, words};
use crate::filecheck::{Input, ResolvedPattern};

/// For each line that is wanted, this many are scored. Lines beyond those are scored only on the
/// first pages that hold the pattern's rarest word.
const SCORED_PER_RESULT: usize = 64;
const MAX_DISTANT_PAGES: usize = 8;
/// The input's index cannot look up a shorter word.
const MIN_INDEXED_WORD: usize = 4;
const FINGERPRINT_BITS: u32 = 512;

/// The fingerprints of one output's lines, made when they are first needed.
#[derive(Default)]
pub struct LineIndex(OnceCell<Vec<Fingerprint>>);

impl LineIndex {
    /// At most `count` of these lines: the most like the pattern first, and of equals the earliest.
    /// `input` must be the same in every call.
    pub fn most_similar(
        &self,
        input: &Input,
        pattern: &ResolvedPattern,
        lines: Range<usize>,
        count: usize,
    ) -> Vec<usize> {
        let fingerprints = self.0.get_or_init(|| {
            (0..input.line_count()).map(|line| Fingerprint::of(words(input.line(line)))).collect()
        });
        let wanted = Fingerprint::of(pattern.texts().flat_map(words));
        let near = lines.start..lines.end.min(lines.start + SCORED_PER_RESULT * count);
        let distant = pages_with_rarest_word(input, pattern, near.end..lines.end);
        let mut scored: Vec<(Reverse<u32>, usize)> = near
            .chain(distant.into_iter().flatten())
            .map(|line| (Reverse(wanted.overlap(&fingerprints[line])), line))
            .filter(|(Reverse(overlap), _)| *overlap > 0)
            .collect();
        if scored.len() > count {
            scored.select_nth_unstable(count);
            scored.truncate(count);
        }
        scored.sort_unstable();
        scored.into_iter().map(|(_, line)| line).collect()
    }
}

/// The first pages of these lines that may hold the pattern's rarest word, as ranges of lines.
fn pages_with_rarest_word(
    input: &Input,
    pattern: &ResolvedPattern,
    lines: Range<usize>,
) -> Vec<Range<usize>> {
    if lines.is_empty() {
        return Vec::new();
    }
    let pages_with = |word| -> Vec<_> {
        input.pages_with([word].into_iter(), lines.clone()).take(MAX_DISTANT_PAGES).collect()
    };
    let indexed = pattern.texts().flat_map(words).filter(|word| word.len() >= MIN_INDEXED_WORD);
    indexed
        .map(pages_with)
        .filter(|pages| !pages.is_empty())
        .min_by_key(Vec::len)
        .unwrap_or_default()
}

/// What is hashed for each word. The values seed the hash.
#[derive(Clone, Copy)]
enum Feature {
    Word = 1,
    WordWithoutNumbers = 2,
    Trigram = 3,
}

/// A Bloom filter of a line's words. Similar lines have many bits in common.
#[derive(Clone, Copy, Default)]
struct Fingerprint {
    bits: [u64; FINGERPRINT_BITS as usize / 64],
    /// How many bits are set.
    ones: u32,
}

impl Fingerprint {
    fn of<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let mut fingerprint = Self::default();
        for word in words {
            fingerprint.add(Feature::Word, word.bytes());
            fingerprint.add(Feature::WordWithoutNumbers, mask_numbers(word));
            if TokenKind::of(word) == TokenKind::Name {
                for trigram in word.as_bytes().windows(3) {
                    fingerprint.add(Feature::Trigram, trigram.iter().copied());
                }
            }
        }
        fingerprint.ones = fingerprint.bits.iter().map(|bits| bits.count_ones()).sum();
        fingerprint
    }

    /// Sets one bit, chosen by a hash that ignores case.
    fn add(&mut self, feature: Feature, bytes: impl Iterator<Item = u8>) {
        const GOLDEN_RATIO: u32 = 0x9E37_79B1;
        let mix = |hash: u32, byte: u8| {
            (hash.rotate_left(5) ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(GOLDEN_RATIO)
        };
        let hash = bytes.fold((feature as u32) << 8, mix);
        let bit = hash >> (u32::BITS - FINGERPRINT_BITS.ilog2());
        self.bits[bit as usize / 64] |= 1 << (bit % 64);
    }

    /// How many bits two fingerprints share, beyond what chance gives a long line.
    fn overlap(&self, other: &Self) -> u32 {
        let shared: u32 = self.bits.iter().zip(other.bits).map(|(a, b)| (a & b).count_ones()).sum();
        let by_chance = self.ones * other.ones / FINGERPRINT_BITS;
        shared.saturating_sub(by_chance)
    }
}
