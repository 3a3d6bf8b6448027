//! Names a group of RUN lines with the plainest phrase that is true of them and of no others.
//!
//! `-` joins words that all hold, as in `GFX11-TRUE16`. `_` joins words of which one holds, as in
//! `GFX9_GFX11-SDAG`. Alternatives that are compounds themselves are joined by `-OR-`.

use std::collections::{BTreeMap, BTreeSet};

use super::families::{Axis, is_valid_name};
use super::problem::Lists;
use super::runset::RunSet;
use super::vocabulary::{HOUSE_STYLE, Source, Vocabulary, Word};
use crate::base::text::take_while;

/// How many of the best words are combined, and how many one compound may hold.
const COMBINED_WORDS: usize = 20;
const COMPOUND_WORDS: usize = 4;
/// A name up to this cost reads as well as any.
const PLAIN_COST: usize = 30;
/// What it costs to list an alternative, and to set a name apart from one that is in use.
const OR_COST: usize = 6;
const SUFFIX_COST: usize = 12;

/// A candidate for a name. The lowest cost wins.
#[derive(Clone, Debug)]
struct Phrase {
    text: String,
    runs: RunSet,
    cost: usize,
}

pub struct Namer<'a> {
    vocabulary: &'a Vocabulary,
    words: Vec<Word>,
    /// The best compound for each set of RUN lines that two words describe, and for single lines.
    compounds: Vec<Phrase>,
    in_use: BTreeSet<String>,
    /// What the test puts before its specific prefixes.
    lead: &'static str,
}

impl<'a> Namer<'a> {
    pub fn new(vocabulary: &'a Vocabulary, lists: &Lists) -> Self {
        let in_use: BTreeSet<String> = lists.iter().flatten().cloned().collect();
        let styled = in_use.iter().filter(|name| name.starts_with(HOUSE_STYLE)).count();
        let specific = in_use.iter().filter(|name| *name != "CHECK").count();
        let lead = if 2 * styled > specific { HOUSE_STYLE } else { "" };
        let words = vocabulary.words_with(lists);
        let mut namer = Self { vocabulary, words, compounds: Vec::new(), in_use, lead };
        namer.compounds = namer.find_compounds();
        namer
    }

    /// A name for these RUN lines, which no later group will get.
    pub fn claim(&mut self, runs: RunSet) -> String {
        let name = self.best(runs).text;
        self.in_use.insert(name.clone());
        name
    }

    /// 1 for a name that a person would think of, and more the harder it is to read.
    pub fn clumsiness(&self, runs: RunSet) -> usize {
        (self.best(runs).cost.pow(3) / PLAIN_COST.pow(3)).max(1)
    }

    fn best(&self, runs: RunSet) -> Phrase {
        let mut phrases = self.conjunctions(runs);
        if runs != self.vocabulary.all {
            phrases.extend(self.alternatives(runs));
        }
        let lead = if runs == self.vocabulary.all { "" } else { self.lead };
        let available = phrases.into_iter().filter_map(|phrase| {
            let lead = if phrase.text.starts_with("CHECK") { "" } else { lead };
            let plain = format!("{lead}{}", phrase.text);
            if self.is_free(&plain) {
                return Some(Phrase { text: plain, ..phrase });
            }
            let text = format!("{plain}-{}", if runs.len() > 1 { "COMMON" } else { "ONLY" });
            self.is_free(&text).then(|| Phrase { text, runs, cost: phrase.cost + SUFFIX_COST })
        });
        available.min_by_key(|phrase| phrase.cost).unwrap_or_else(|| self.last_resort(runs))
    }

    fn is_free(&self, name: &str) -> bool {
        is_valid_name(name)
            && !self.in_use.contains(name)
            && !self.vocabulary.reserved.contains(name)
    }

    /// For RUN lines that nothing sets apart: the narrowest true word, marked as a variant.
    fn last_resort(&self, runs: RunSet) -> Phrase {
        let is_fit = |word: &&Word| runs.is_within(word.runs) && is_valid_name(&word.text);
        let narrowest = self.words.iter().filter(is_fit).min_by_key(|word| word.runs.len());
        let stem = narrowest.map_or("CHECK", |word| &word.text);
        let variant = |n| if n == 1 { format!("{stem}-ALT") } else { format!("{stem}-ALT{n}") };
        let text = (1..).map(variant).find(|name| self.is_free(name)).unwrap_or_default();
        Phrase { text, runs, cost: 6 * PLAIN_COST }
    }

    /// The best word for each set of RUN lines, among the words that are `wanted`.
    fn distinct(&self, wanted: impl Fn(&Word) -> bool) -> Vec<&Word> {
        let mut seen = BTreeSet::new();
        let all = self.vocabulary.all;
        (self.words.iter())
            .filter(|word| word.runs != all && wanted(word) && seen.insert((word.runs, word.axis)))
            .collect()
    }

    /// Phrases of words that all hold, and that together hold of exactly these RUN lines.
    fn conjunctions(&self, runs: RunSet) -> Vec<Phrase> {
        let exact = self.words.iter().filter(|word| word.runs == runs);
        let mut found: Vec<Vec<&Word>> = exact.map(|word| vec![word]).collect();
        let mut wider = self.distinct(|word| runs.is_within(word.runs) && word.runs != runs);
        wider.truncate(COMBINED_WORDS);
        let mut open = vec![(Vec::new(), self.vocabulary.all, 0)];
        for length in 1..=COMPOUND_WORDS {
            for (chosen, so_far, next) in std::mem::take(&mut open) {
                for (index, &word) in wider.iter().enumerate().skip(next) {
                    let narrowed = so_far & word.runs;
                    let longer = || chosen.iter().copied().chain([word]).collect();
                    if narrowed == runs {
                        found.push(longer());
                    } else if narrowed != so_far {
                        open.push((longer(), narrowed, index + 1));
                    }
                }
            }
            if length > 1 && !found.is_empty() {
                break;
            }
        }
        found.into_iter().map(|words| self.compound(&words, runs)).collect()
    }

    fn compound(&self, words: &[&Word], runs: RunSet) -> Phrase {
        let mut words = words.to_vec();
        let mut cost: usize = words.iter().map(|word| cost_of(word)).sum();
        let subjects: Vec<_> = words.iter().filter(|word| word.axis == Axis::Processor).collect();
        if let [first, second, ..] = subjects[..] {
            // `BF16-AVX512` reads well enough, and `AVX-AVX2` does not.
            cost +=
                if first.text.get(..3) == second.text.get(..3) { PLAIN_COST } else { SUFFIX_COST };
        } else if runs == self.vocabulary.all {
            // `GCN` and `CHECK` stay true when a RUN line is added, and `GFX9PLUS` or `SDAG` may not.
            let is_lasting = subjects.first().is_some_and(|word| word.source <= Source::Family);
            cost += if is_lasting { 0 } else { PLAIN_COST };
        } else if words.iter().all(|word| word.axis > Axis::Processor) {
            words.extend(self.subject(runs));
        }
        words.sort_by_key(|word| word.axis);
        Phrase { text: join(words.iter().map(|word| word.text.as_str())), runs, cost }
    }

    /// People write `GFX11-TRUE16` even where `TRUE16` would do.
    fn subject(&self, runs: RunSet) -> Option<&Word> {
        let is_fit = |word: &&Word| {
            word.axis <= Axis::Processor
                && word.source <= Source::Family
                && word.runs != self.vocabulary.all
                && word.runs != runs
                && runs.is_within(word.runs)
        };
        self.words.iter().filter(is_fit).min_by_key(|word| word.runs.len())
    }

    fn find_compounds(&self) -> Vec<Phrase> {
        let mut words = self.distinct(|_| true);
        words.truncate(4 * COMBINED_WORDS);
        let mut phrases = Vec::new();
        for (index, &first) in words.iter().enumerate() {
            phrases.push(self.compound(&[first], first.runs));
            let crosses = |word: &&&Word| {
                let both = first.runs & word.runs;
                both.len() > 1 && both != first.runs && both != word.runs
            };
            let pairs = words[..index].iter().filter(crosses);
            phrases
                .extend(pairs.map(|&word| self.compound(&[word, first], first.runs & word.runs)));
        }
        phrases
            .extend(self.vocabulary.all.iter().flat_map(|run| self.conjunctions(RunSet::one(run))));
        phrases.sort_by_key(|phrase| phrase.cost);
        let mut seen = BTreeSet::new();
        phrases.retain(|phrase| seen.insert(phrase.runs));
        phrases
    }

    /// Phrases that list the members of a group.
    fn alternatives(&self, runs: RunSet) -> Vec<Phrase> {
        let mut phrases = Vec::new();
        let members = self.compounds.iter().filter(|phrase| phrase.runs.is_within(runs));
        if let Some(chosen) = cover(runs, &members.collect::<Vec<_>>(), |p| (p.runs, p.cost)) {
            let texts: Vec<&str> = chosen.iter().map(|phrase| phrase.text.as_str()).collect();
            let cost = chosen.iter().map(|phrase| phrase.cost + 2 * OR_COST).sum();
            phrases.push(Phrase { text: texts.join("-OR-"), runs, cost });
        }
        let mut shared = self.distinct(|word| runs.is_within(word.runs) && word.runs != runs);
        shared.truncate(COMBINED_WORDS / 2);
        for shared in [None].into_iter().chain(shared.into_iter().map(Some)) {
            let scope = shared.map_or(self.vocabulary.all, |word| word.runs);
            let mut by_axis: BTreeMap<Axis, Vec<&Word>> = BTreeMap::new();
            for word in &self.words {
                let is_member = word.runs.meets(runs) && (word.runs & scope).is_within(runs);
                if is_member && !word.text.contains('-') && word.source != Source::Negation {
                    by_axis.entry(word.axis).or_default().push(word);
                }
            }
            for (axis, members) in by_axis {
                let chosen = cover(runs, &members, |word| (word.runs, cost_of(word)));
                let Some(chosen) = chosen.filter(|chosen| chosen.len() > 1) else { continue };
                let listed = either(&chosen.iter().map(|w| w.text.as_str()).collect::<Vec<_>>());
                let cost = chosen.iter().copied().chain(shared).map(cost_of).sum::<usize>()
                    + (chosen.len() - 1) * OR_COST;
                let text = match shared {
                    Some(word) if word.axis <= axis => format!("{}-{listed}", word.text),
                    Some(word) => format!("{listed}-{}", word.text),
                    None => listed,
                };
                phrases.push(Phrase { text, runs, cost });
            }
        }
        phrases
    }
}

fn cost_of(word: &Word) -> usize {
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
    base + word.text.len().saturating_sub(10) + if is_list { PLAIN_COST } else { 0 }
}

/// Few and cheap `members` that cover `runs`, in the order of their RUN lines.
fn cover<'m, T>(
    runs: RunSet,
    members: &[&'m T],
    describe: impl Fn(&T) -> (RunSet, usize),
) -> Option<Vec<&'m T>> {
    let (mut open, mut chosen) = (runs, Vec::new());
    while !open.is_empty() {
        let next = members.iter().filter(|m| describe(m).0.meets(open)).min_by_key(|member| {
            let (own, cost) = describe(member);
            (cost + OR_COST) * 1000 / (own & open).len()
        })?;
        open = open - describe(next).0;
        chosen.push(*next);
    }
    chosen.sort_by_key(|member| (describe(member).0 & runs).iter().next());
    Some(chosen)
}

/// Joins words with `-`, without repeating a part that two of them hold.
fn join<'w>(words: impl Iterator<Item = &'w str>) -> String {
    let mut seen = BTreeSet::new();
    let parts = words.flat_map(|word| word.split('-')).filter(|p| *p == "NO" || seen.insert(*p));
    parts.collect::<Vec<_>>().join("-")
}

/// `GFX9_GFX11`, but `GFX6_8_10` for a longer list with one stem.
fn either(words: &[&str]) -> String {
    let split: Vec<_> = words.iter().map(|w| take_while(w, |c| c.is_ascii_alphabetic())).collect();
    let stem = split.first().map_or("", |(stem, _)| stem);
    if words.len() > 2 && split.iter().all(|(own, rest)| *own == stem && !rest.is_empty()) {
        stem.to_owned() + &split.iter().map(|(_, rest)| *rest).collect::<Vec<_>>().join("_")
    } else {
        words.join("_")
    }
}
