//! Names a group of RUN lines with the plainest name that is true of them and of no others.
//!
//! `-` joins words that all hold, as in `GFX11-TRUE16`. `_` joins words of which one holds, as in
//! `GFX9_GFX11-SDAG`. Alternatives that are compounds themselves are joined by `-OR-`.

mod alternatives;
mod compounds;
mod cost;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::families::is_valid_name;
use super::problem::Lists;
use super::runset::RunSet;
use super::vocabulary::{CHECK_DASH, Vocabulary, Word};

/// A name that is true of exactly these RUN lines. The lowest [`cost`] wins.
#[derive(Clone, Debug)]
struct Candidate {
    text: String,
    runs: RunSet,
    cost: usize,
}

/// Gives out names for the new prefixes of one test. Each is a valid prefix, and is neither
/// reserved, nor in the lists, nor given out before.
pub struct Namer<'a> {
    vocabulary: &'a Vocabulary,
    /// Preferred ones first.
    words: Vec<Word>,
    /// What `-OR-` can join: see [`Self::find_or_operands`].
    or_operands: Vec<Candidate>,
    in_use: BTreeSet<String>,
    /// Whether most of the test's prefixes start with `CHECK-`, so that new ones should too.
    uses_check_dash: bool,
}

impl<'a> Namer<'a> {
    pub fn new(vocabulary: &'a Vocabulary, lists: &Lists) -> Self {
        let in_use: BTreeSet<String> = lists.iter().flatten().cloned().collect();
        let with_check_dash = in_use.iter().filter(|name| name.starts_with(CHECK_DASH)).count();
        let specific = in_use.iter().filter(|name| *name != "CHECK").count();
        let mut namer = Self {
            vocabulary,
            words: vocabulary.words_with(lists),
            or_operands: Vec::new(),
            in_use,
            uses_check_dash: 2 * with_check_dash > specific,
        };
        namer.or_operands = namer.find_or_operands();
        namer
    }

    /// A name for these RUN lines, which no later group will get.
    pub fn allocate(&mut self, runs: RunSet) -> String {
        let name = self.best(runs).text;
        self.in_use.insert(name.clone());
        name
    }

    /// Takes a name that was made elsewhere, if it is free.
    pub fn claim(&mut self, name: &str) -> bool {
        self.is_available(name) && self.in_use.insert(name.to_owned())
    }

    /// These RUN lines as groups whose names say what they have in common: `GFX11` and
    /// `GFX89-GISEL` rather than one `GFX11-OR-GFX89-GISEL`.
    pub fn split(&self, runs: RunSet) -> Vec<RunSet> {
        let whole = self.best(runs).cost;
        if cost::penalty(whole) == 1 {
            return vec![runs];
        }
        let (mut parts, mut rest) = (Vec::new(), runs);
        while !rest.is_empty() {
            let fits = |part: &&Candidate| part.runs.is_subset(rest) && part.cost < whole;
            let largest =
                self.or_operands.iter().filter(fits).min_by_key(|part| Reverse(part.runs.len()));
            let Some(part) = largest else { return vec![runs] };
            parts.push(part.runs);
            rest = rest - part.runs;
        }
        parts
    }

    /// How many times the minimum a prefix for these RUN lines must save: 1 if its name is one
    /// that a person would think of, and more the harder it is to read.
    pub fn penalty(&self, runs: RunSet) -> usize {
        cost::penalty(self.best(runs).cost)
    }

    fn best(&self, runs: RunSet) -> Candidate {
        let mut candidates = self.compounds(runs);
        if runs != self.vocabulary.all {
            candidates.extend(self.alternatives(runs));
        }
        let available = candidates.into_iter().filter_map(|name| self.make_available(name));
        available.min_by_key(|name| name.cost).unwrap_or_else(|| self.fallback(runs))
    }

    /// The name in the test's style, with a suffix if it is taken. `None` if that is taken too.
    fn make_available(&self, mut name: Candidate) -> Option<Candidate> {
        let is_specific = name.runs != self.vocabulary.all;
        if self.uses_check_dash && is_specific && !name.text.starts_with("CHECK") {
            name.text.insert_str(0, CHECK_DASH);
        }
        if self.is_available(&name.text) {
            return Some(name);
        }
        name.text += if name.runs.len() > 1 { "-COMMON" } else { "-ONLY" };
        name.cost += cost::SUFFIX;
        self.is_available(&name.text).then_some(name)
    }

    fn is_available(&self, name: &str) -> bool {
        is_valid_name(name)
            && !self.in_use.contains(name)
            && !self.vocabulary.reserved.contains(name)
    }

    /// For RUN lines that no words set apart: the narrowest true word, as in `GFX9-ALT2`.
    fn fallback(&self, runs: RunSet) -> Candidate {
        let fits = |word: &&Word| runs.is_subset(word.runs) && is_valid_name(&word.text);
        let narrowest = self.words.iter().filter(fits).min_by_key(|word| word.runs.len());
        let stem = narrowest.map_or("CHECK", |word| &word.text);
        let variant = |n| if n == 1 { format!("{stem}-ALT") } else { format!("{stem}-ALT{n}") };
        let text = (1..).map(variant).find(|name| self.is_available(name)).unwrap_or_default();
        Candidate { text, runs, cost: cost::FALLBACK }
    }

    /// The `wanted` words that are false of some RUN line. Of synonyms on one axis, only the first.
    fn distinct_words(&self, wanted: impl Fn(&Word) -> bool) -> impl Iterator<Item = &Word> {
        let mut seen = BTreeSet::new();
        self.words.iter().filter(move |word| {
            word.runs != self.vocabulary.all && wanted(word) && seen.insert((word.runs, word.axis))
        })
    }

    /// The distinct words that are true of these RUN lines and of more.
    fn wider_words(&self, runs: RunSet) -> impl Iterator<Item = &Word> {
        self.distinct_words(move |word| runs.is_proper_subset(word.runs))
    }
}
