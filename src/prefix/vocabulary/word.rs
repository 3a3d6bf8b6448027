//! One word of a name, and where it comes from.

use crate::prefix::families::Axis;
use crate::prefix::runset::RunSet;

/// Where a word comes from. The earlier ones are easier to read, and so are preferred.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// A prefix of the test.
    Prefix,
    /// `VI` or `SDAG` in a test that has `VI-SDAG`.
    PartOfPrefix,
    /// A family of `prefixes.toml`, such as `GFX9`.
    Family,
    /// A family that is a union of others, such as `GFX10PLUS`.
    Range,
    /// `-mcpu`, or the architecture of the triple.
    Cpu,
    /// An item of `-mattr`.
    Feature,
    /// Any other option, or the rest of the triple.
    Flag,
    /// `NO` before another word.
    Negation,
    /// `DEFAULT`, for the RUN lines that others repeat with more options.
    Default,
    /// An argument that is no option, such as the script of a `sed`.
    Operand,
}

impl Source {
    /// Whether people already use the word as a name of its own.
    pub fn is_established(self) -> bool {
        matches!(self, Self::Prefix | Self::PartOfPrefix | Self::Family)
    }
}

/// A word such as `GFX9` or `NOVOPD`, which is true of some of a test's RUN lines.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    /// All RUN lines that it is true of.
    pub runs: RunSet,
    pub axis: Axis,
    pub source: Source,
}

/// Appends a word. If the list has it already, that one gains the RUN lines, and keeps its place,
/// its axis and the better source.
pub fn add_word(words: &mut Vec<Word>, text: &str, runs: RunSet, axis: Axis, source: Source) {
    match words.iter_mut().find(|word| word.text == text) {
        Some(word) => {
            word.runs |= runs;
            word.source = word.source.min(source);
        }
        None => words.push(Word { text: text.to_owned(), runs, axis, source }),
    }
}
