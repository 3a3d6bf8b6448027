//! How hard a name is to read. Its cost is that of its words plus the surcharges here.
//!
//! Only the ratios matter. `GFX9` costs 12, `GFX11-TRUE16` 24, and `GFX9_GFX11-SDAG` 42.

use crate::prefix::vocabulary::{Source, Word};

/// A name up to this cost reads as well as any.
const READABLE: usize = 30;

/// For each `_` between alternatives.
pub const ALTERNATIVE: usize = 6;
/// For each operand of `-OR-`.
pub const OR_OPERAND: usize = 12;
/// For `-COMMON` or `-ONLY`.
pub const SUFFIX: usize = 12;
/// For two words that name processors, as in `BF16-AVX512`.
pub const TWO_PROCESSORS: usize = 12;
/// For two such words that start alike, as in `AVX-AVX2`.
pub const TWO_SIMILAR_PROCESSORS: usize = 30;
/// For a name of all RUN lines that the next RUN line may make false, such as `SDAG`.
pub const MAY_BECOME_FALSE: usize = 30;
/// For a word that lists alternatives itself, such as the test's own `GFX9_GFX11`.
const NESTED_LIST: usize = 30;
/// The whole cost of a name with `-ALT`, which says nothing of its RUN lines.
pub const FALLBACK: usize = 180;

/// Each character of a word past this many costs 1.
const FREE_CHARACTERS: usize = 10;

pub fn of_word(word: &Word) -> usize {
    let base = match word.source {
        Source::Prefix | Source::PartOfPrefix => 10,
        Source::Family => 12,
        Source::Range => 14,
        Source::Cpu => 16,
        Source::Feature => 18,
        Source::Flag => 22,
        Source::Negation => 28,
        Source::Default => 30,
        Source::Operand => 32,
    };
    let is_list = word.text.contains('_') || word.text.contains("-OR-");
    base + word.text.len().saturating_sub(FREE_CHARACTERS) + if is_list { NESTED_LIST } else { 0 }
}

/// The factor on `--min-saving`. It is cubic, so a name of twice the readable cost must save eight
/// times as much.
pub fn penalty(cost: usize) -> usize {
    (cost.pow(3) / READABLE.pow(3)).max(1)
}
