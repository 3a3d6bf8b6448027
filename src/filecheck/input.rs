//! The text that FileCheck searches, with an index that spares a search most of a long text.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Flags, Match, Search};

/// The index tells which pages hold which sequences of `GRAM` bytes.
const PAGE_LINES: usize = 64;
const GRAM: usize = 4;
const BUCKET_BITS: u32 = 15;
/// A stretch of this many bytes is read faster than it is looked up.
const SHORT: usize = 16 << 10;

#[derive(Debug)]
pub struct Input {
    /// In canonical form.
    pub text: String,
    /// Where each line starts. What follows the last line break counts as a line.
    starts: Vec<usize>,
    /// For each bucket of grams, a bit for each page.
    pages: OnceCell<Vec<u64>>,
}

impl Input {
    pub fn new(text: &str, flags: &Flags) -> Self {
        let text = flags.canonical(text).into_owned();
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let starts = std::iter::once(0).chain(breaks).collect();
        Self { text, starts, pages: OnceCell::new() }
    }

    pub fn line_count(&self) -> usize {
        self.starts.len()
    }

    /// The index of the line that holds this offset.
    pub fn line_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|&start| start <= offset) - 1
    }

    /// The bytes of these lines, without the last line break. Lines past the end are empty.
    pub fn span(&self, lines: Range<usize>) -> Range<usize> {
        let start = self.starts.get(lines.start).copied().unwrap_or(self.text.len());
        start..self.starts.get(lines.end).map_or(self.text.len(), |next| next - 1)
    }

    pub fn line(&self, index: usize) -> &str {
        &self.text[self.span(index..index + 1)]
    }

    pub fn contains(&self, text: &str) -> bool {
        if self.text.len() <= SHORT {
            return self.text.contains(text);
        }
        let mut pages = self.pages_with([text].into_iter(), 0..self.line_count());
        pages.any(|page| self.text[self.span(page)].contains(text))
    }

    /// The first match within a range, with offsets into the whole text.
    pub fn find(&self, search: &Search, within: Range<usize>) -> Option<Match> {
        let find_in = |part: Range<usize>| {
            let start = part.start.max(within.start);
            let found = search.find(self.text.as_bytes().get(start..part.end.min(within.end))?)?;
            Some(found.shifted(start))
        };
        if within.len() <= SHORT || search.spans_lines() || search.texts().next().is_none() {
            return find_in(within.clone());
        }
        let lines = self.line_at(within.start)..self.line_at(within.end) + 1;
        self.pages_with(search.texts(), lines).find_map(|page| find_in(self.span(page)))
    }

    /// The stretches of these lines in which all the texts may occur, in order.
    pub fn pages_with<'t, T: Iterator<Item = &'t str>>(
        &self,
        texts: T,
        lines: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + use<'_, T> {
        let (pages, row) = (self.pages.get_or_init(|| self.index()), self.row_length());
        let buckets: Vec<usize> = texts.flat_map(buckets).collect();
        let wanted = lines.start / PAGE_LINES..lines.end.div_ceil(PAGE_LINES);
        (wanted.start / 64..wanted.end.div_ceil(64).min(row))
            .flat_map(move |word| {
                let bits =
                    buckets.iter().fold(!0, |bits, bucket| bits & pages[bucket * row + word]);
                (0..64).filter(move |bit| bits >> bit & 1 == 1).map(move |bit| word * 64 + bit)
            })
            .filter(move |page| wanted.contains(page))
            .map(move |page| {
                (page * PAGE_LINES).max(lines.start)..((page + 1) * PAGE_LINES).min(lines.end)
            })
    }

    fn row_length(&self) -> usize {
        self.line_count().div_ceil(PAGE_LINES * 64)
    }

    fn index(&self) -> Vec<u64> {
        let row = self.row_length();
        let mut pages = vec![0; row << BUCKET_BITS];
        for page in 0..self.line_count().div_ceil(PAGE_LINES) {
            let span = self.span(page * PAGE_LINES..(page + 1) * PAGE_LINES);
            for bucket in buckets(&self.text[span]) {
                pages[bucket * row + page / 64] |= 1 << (page % 64);
            }
        }
        pages
    }
}

fn buckets(text: &str) -> impl Iterator<Item = usize> {
    text.as_bytes().windows(GRAM).map(|gram| {
        let packed = gram.iter().fold(0u32, |packed, &byte| packed << 8 | u32::from(byte));
        (packed.wrapping_mul(0x9E37_79B1) >> (32 - BUCKET_BITS)) as usize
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
                .prepare(&pattern, &Variables::new(), None, Undefined::Fails)
                .unwrap();
            for start in [0, 701, 60_000] {
                let read = search.find(&input.text.as_bytes()[start..]).map(|m| m.shifted(start));
                assert_eq!(input.find(&search, start..input.text.len()), read);
            }
        }
    }
}
