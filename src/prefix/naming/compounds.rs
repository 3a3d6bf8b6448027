//! Names made of words that all hold: `GFX11`, `GFX11-TRUE16`.

use std::collections::BTreeSet;

use super::{Candidate, Namer, cost};
use crate::prefix::families::Axis;
use crate::prefix::runset::RunSet;
use crate::prefix::vocabulary::Word;

/// How many of the preferred words are tried in compounds.
const MAX_WORDS_TRIED: usize = 20;
const MAX_WORDS_PER_COMPOUND: usize = 4;
/// Two words are similar if this many characters at their starts are equal.
const SIMILAR_START: usize = 3;

/// Words that are together still true of too many RUN lines.
struct Partial<'w> {
    words: Vec<&'w Word>,
    runs: RunSet,
    /// The index of the first word that may be added, so that no combination is tried twice.
    next: usize,
}

impl Namer<'_> {
    /// The single words and the pairs that are true of exactly these RUN lines. If there are none,
    /// the shortest longer compounds.
    pub(super) fn compounds(&self, runs: RunSet) -> Vec<Candidate> {
        let exact = self.words.iter().filter(|word| word.runs == runs);
        let mut found: Vec<_> = exact.map(|word| self.compound(vec![word], runs)).collect();
        let wider: Vec<&Word> = self.wider_words(runs).take(MAX_WORDS_TRIED).collect();
        let mut partials = vec![Partial { words: Vec::new(), runs: self.vocabulary.all, next: 0 }];
        for length in 1..=MAX_WORDS_PER_COMPOUND {
            for partial in std::mem::take(&mut partials) {
                for (index, &word) in wider.iter().enumerate().skip(partial.next) {
                    let narrowed = partial.runs & word.runs;
                    let words = || [&partial.words[..], &[word]].concat();
                    if narrowed == runs {
                        found.push(self.compound(words(), runs));
                    } else if narrowed != partial.runs {
                        partials.push(Partial { words: words(), runs: narrowed, next: index + 1 });
                    }
                }
            }
            if length >= 2 && !found.is_empty() {
                break;
            }
        }
        found
    }

    /// The name made of these words, which are together true of exactly `runs`.
    pub(super) fn compound<'w>(&'w self, mut words: Vec<&'w Word>, runs: RunSet) -> Candidate {
        let is_for_all = runs == self.vocabulary.all;
        let cost =
            words.iter().copied().map(cost::of_word).sum::<usize>() + surcharge(&words, is_for_all);
        // People write `GFX11-TRUE16` even where `TRUE16` would do, so that word is free.
        if !is_for_all && !words.iter().any(|word| word.axis.names_machine()) {
            words.extend(self.narrowest_machine(runs));
        }
        words.sort_by_key(|word| word.axis);
        Candidate { text: join(&words), runs, cost }
    }

    /// The platform or processor of these RUN lines, if some but not all others have it too.
    fn narrowest_machine(&self, runs: RunSet) -> Option<&Word> {
        let fits = |word: &&Word| {
            word.axis.names_machine()
                && word.source.is_established()
                && word.runs != self.vocabulary.all
                && runs.is_proper_subset(word.runs)
        };
        self.words.iter().filter(fits).min_by_key(|word| word.runs.len())
    }
}

/// What a compound costs beyond its words.
fn surcharge(words: &[&Word], is_for_all: bool) -> usize {
    let mut processors = words.iter().filter(|word| word.axis == Axis::Processor);
    match (processors.next(), processors.next()) {
        (Some(a), Some(b)) if a.text.get(..SIMILAR_START) == b.text.get(..SIMILAR_START) => {
            cost::TWO_SIMILAR_PROCESSORS
        }
        (Some(_), Some(_)) => cost::TWO_PROCESSORS,
        // `GCN` and `CHECK` stay true when a RUN line is added, and `GFX9PLUS` or `SDAG` may not.
        (Some(only), None) if only.source.is_established() => 0,
        _ if is_for_all => cost::MAY_BECOME_FALSE,
        _ => 0,
    }
}

/// Joins words with `-`, without repeating a part that two of them hold.
fn join(words: &[&Word]) -> String {
    let mut seen = BTreeSet::new();
    let parts = words.iter().flat_map(|word| word.text.split('-'));
    parts.filter(|part| *part == "NO" || seen.insert(*part)).collect::<Vec<_>>().join("-")
}
