//! The text that FileCheck searches, with an index so that a search can skip most of a long one.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Flags, Match, ResolvedPattern};
use crate::base::text::is_word;

/// A stretch of this many bytes is read faster than it is looked up.
const MAX_UNINDEXED_BYTES: usize = 16 << 10;

/// The output that a call of FileCheck is given. Offsets are into `text`, and lines count from 0.
#[derive(Debug)]
pub struct Input {
    /// As [`Flags::canonical`] gives it.
    pub text: String,
    /// Where each line starts. What follows the last line break counts as a line.
    line_starts: Vec<usize>,
    /// Built when a search first needs it.
    index: OnceCell<NgramIndex>,
}

impl Input {
    pub fn new(text: &str, flags: &Flags) -> Self {
        let text = flags.canonical(text).into_owned();
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { text, line_starts, index: OnceCell::new() }
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// The index of the line that holds this offset.
    pub fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// The bytes of these lines, without the last line break. Lines past the end are empty.
    pub fn span(&self, lines: Range<usize>) -> Range<usize> {
        let start = self.line_starts.get(lines.start).copied().unwrap_or(self.text.len());
        start..self.line_starts.get(lines.end).map_or(self.text.len(), |next| next - 1)
    }

    pub fn line(&self, index: usize) -> &str {
        &self.text[self.span(index..index + 1)]
    }

    pub fn contains(&self, text: &str) -> bool {
        if self.text.len() <= MAX_UNINDEXED_BYTES {
            return self.text.contains(text);
        }
        let mut pages = self.pages_with([text].into_iter(), 0..self.line_count());
        pages.any(|page| self.text[self.span(page)].contains(text))
    }

    /// The first match within a range, with offsets into the whole text.
    pub fn find(&self, pattern: &ResolvedPattern, within: Range<usize>) -> Option<Match> {
        let find_in = |part: Range<usize>| {
            let start = part.start.max(within.start);
            let found = pattern.find(self.text.as_bytes().get(start..part.end.min(within.end))?)?;
            Some(found.shifted(start))
        };
        let is_indexable = || !pattern.spans_lines() && pattern.required_texts().next().is_some();
        if within.len() <= MAX_UNINDEXED_BYTES || !is_indexable() {
            return find_in(within.clone());
        }
        let lines = self.line_at(within.start)..self.line_at(within.end) + 1;
        self.pages_with(pattern.required_texts(), lines).find_map(|page| find_in(self.span(page)))
    }

    /// The parts of this range of lines in which all the texts may occur, in order. Each part is
    /// at most a page long.
    pub fn pages_with<'t, T: Iterator<Item = &'t str>>(
        &self,
        texts: T,
        lines: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + use<'_, T> {
        let index = self.index.get_or_init(|| NgramIndex::new(self));
        let pages = lines.start / PAGE_LINES..lines.end.div_ceil(PAGE_LINES);
        index.pages_with(texts.flat_map(buckets).collect(), pages).map(move |page| {
            let page = lines_of(page);
            page.start.max(lines.start)..page.end.min(lines.end)
        })
    }
}

/// Whether the text holds this word, and not only as a part of a longer one.
pub fn has_word(text: &str, word: &str) -> bool {
    let is_whole =
        |(at, _)| !text[..at].ends_with(is_word) && !text[at + word.len()..].starts_with(is_word);
    text.match_indices(word).any(is_whole)
}

const PAGE_LINES: usize = 64;
const NGRAM_BYTES: usize = 4;
const BUCKET_BITS: u32 = 15;
const WORD_BITS: usize = u64::BITS as usize;

/// Tells which pages of [`PAGE_LINES`] lines may hold a text. Every n-gram of a page is hashed to a
/// bucket, so the index can name too many pages but never too few.
#[derive(Debug)]
struct NgramIndex {
    /// A row for each bucket, with a bit for each page.
    bits: Vec<u64>,
    words_per_row: usize,
}

impl NgramIndex {
    fn new(input: &Input) -> Self {
        let page_count = input.line_count().div_ceil(PAGE_LINES);
        let words_per_row = page_count.div_ceil(WORD_BITS);
        let mut bits = vec![0; words_per_row << BUCKET_BITS];
        for page in 0..page_count {
            for bucket in buckets(&input.text[input.span(lines_of(page))]) {
                bits[bucket * words_per_row + page / WORD_BITS] |= 1 << (page % WORD_BITS);
            }
        }
        Self { bits, words_per_row }
    }

    /// Those of `pages` that have an n-gram in every one of the buckets.
    fn pages_with(&self, buckets: Vec<usize>, pages: Range<usize>) -> impl Iterator<Item = usize> {
        let pages_in_word = move |word: usize| {
            let rows = buckets.iter().map(|bucket| self.bits[bucket * self.words_per_row + word]);
            let common = rows.fold(u64::MAX, |common, row| common & row);
            let set_bits = (0..WORD_BITS).filter(move |bit| common >> bit & 1 == 1);
            set_bits.map(move |bit| word * WORD_BITS + bit)
        };
        let words = pages.start / WORD_BITS..pages.end.div_ceil(WORD_BITS).min(self.words_per_row);
        words.flat_map(pages_in_word).filter(move |page| pages.contains(page))
    }
}

fn lines_of(page: usize) -> Range<usize> {
    page * PAGE_LINES..(page + 1) * PAGE_LINES
}

/// The bucket of each n-gram of a text, by Fibonacci hashing.
fn buckets(text: &str) -> impl Iterator<Item = usize> {
    const GOLDEN_RATIO: u32 = 0x9E37_79B1;
    text.as_bytes().windows(NGRAM_BYTES).map(|ngram| {
        let packed = ngram.iter().fold(0u32, |packed, &byte| packed << 8 | u32::from(byte));
        (packed.wrapping_mul(GOLDEN_RATIO) >> (u32::BITS - BUCKET_BITS)) as usize
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filecheck::{Matcher, Pattern, Undefined, Variables};

    #[test]
    fn the_index_finds_what_reading_finds() {
        let text: String = (0..9000).map(|n| format!("\tload r{}, {n}\n", n % 7)).collect();
        let input = Input::new(&text, &Flags::default());
        for pattern in ["r1, 8191{{$}}", "{{^}} load r0, 4095", ", 64", "d r{{.}}, 8999", "store"] {
            let pattern = Pattern::parse(pattern, false).unwrap();
            let search = Matcher::default()
                .resolve(&pattern, &Variables::default(), None, Undefined::Fails)
                .unwrap();
            for start in [0, 701, 60_000] {
                let read = search.find(&input.text.as_bytes()[start..]).map(|m| m.shifted(start));
                assert_eq!(input.find(&search, start..input.text.len()), read);
            }
        }
    }
}
