//! Picks the few lines of an output that are worth comparing with a pattern.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use super::words::{Class, shape, words};
use crate::filecheck::{Atom, Input, Search};

/// For each line that is wanted, this many are looked at. Later ones are if they hold the
/// pattern's rarest word.
const WINDOW: usize = 64;
const FAR_PAGES: usize = 8;

const SKETCH_BITS: u32 = 512;

/// A set of hashed words, of their shapes, and of their runs of three letters.
#[derive(Clone, Copy, Default)]
struct Sketch {
    bits: [u64; SKETCH_BITS as usize / 64],
    size: u32,
}

impl Sketch {
    fn of<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let mut sketch = Self::default();
        for word in words {
            sketch.add(1, word.bytes());
            sketch.add(2, shape(word));
            if Class::of(word) == Class::Name {
                word.as_bytes().windows(3).for_each(|run| sketch.add(3, run.iter().copied()));
            }
        }
        sketch.size = sketch.bits.iter().map(|bits| bits.count_ones()).sum();
        sketch
    }

    fn add(&mut self, seed: u32, bytes: impl Iterator<Item = u8>) {
        let mix = |hash: u32, byte: u8| {
            (hash.rotate_left(5) ^ u32::from(byte.to_ascii_lowercase())).wrapping_mul(0x9E37_79B1)
        };
        let bit = bytes.fold(seed << 8, mix) >> (u32::BITS - SKETCH_BITS.ilog2());
        self.bits[bit as usize / 64] |= 1 << (bit % 64);
    }

    /// How much two sketches share, beyond what chance gives a long line.
    fn shared(&self, other: &Self) -> u32 {
        let shared: u32 = self.bits.iter().zip(other.bits).map(|(a, b)| (a & b).count_ones()).sum();
        shared.saturating_sub(self.size * other.size / SKETCH_BITS)
    }
}

/// The sketches of one output's lines, made when they are first needed.
#[derive(Default)]
pub struct Nearby(OnceCell<Vec<Sketch>>);

impl Nearby {
    /// At most `most` of these lines: those most like the search, and of equals the earliest.
    pub fn lines(
        &self,
        input: &Input,
        search: &Search,
        lines: Range<usize>,
        most: usize,
    ) -> Vec<usize> {
        let sketch_line = |line| Sketch::of(words(input.line(line)));
        let sketches = self.0.get_or_init(|| (0..input.line_count()).map(sketch_line).collect());
        let texts = search.atoms.iter().filter_map(|atom| match atom {
            Atom::Text(text) => Some(text.as_str()),
            _ => None,
        });
        let wanted = Sketch::of(texts.clone().flat_map(words));
        let near = lines.start..lines.end.min(lines.start + WINDOW * most);
        let far = (texts.flat_map(words))
            .filter(|word| word.len() > 3 && near.end < lines.end)
            .map(|word| input.pages_with([word].into_iter(), near.end..lines.end))
            .map(|pages| pages.take(FAR_PAGES).collect::<Vec<_>>())
            .filter(|pages| !pages.is_empty())
            .min_by_key(Vec::len);
        let mut scored: Vec<(Reverse<u32>, usize)> = (near
            .chain(far.into_iter().flatten().flatten()))
        .map(|line| (Reverse(wanted.shared(&sketches[line])), line))
        .filter(|(shared, _)| shared.0 > 0)
        .collect();
        if scored.len() > most {
            scored.select_nth_unstable(most);
            scored.truncate(most);
        }
        scored.sort_unstable();
        scored.into_iter().map(|(_, line)| line).collect()
    }
}
