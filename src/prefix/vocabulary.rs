//! The words that are true of some of a test's RUN lines, from which names are built.

use std::collections::{BTreeMap, BTreeSet};

use super::assign::Order;
use super::families::{Axis, Families, Family};
use super::problem::{Lists, numbered};
use super::profile::Profile;
use super::runset::RunSet;
use crate::base::arch::Architecture;

/// Where a word comes from. A reader takes in the earlier ones more easily.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Prefix,
    PartOfPrefix,
    Family,
    Range,
    Cpu,
    Feature,
    Flag,
    Negation,
    Default,
    Operand,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    /// All RUN lines that it is true of.
    pub runs: RunSet,
    pub axis: Axis,
    pub source: Source,
}

#[derive(Clone, Debug)]
struct Meaning {
    axis: Axis,
    false_of: RunSet,
    /// Whether it is defined as the opposite of others.
    is_negative: bool,
}

#[derive(Debug)]
pub struct Vocabulary {
    pub all: RunSet,
    /// Names that would wake a directive, or that a RUN line has a claim on.
    pub reserved: BTreeSet<String>,
    /// From `prefixes.toml` and from the commands, preferred ones first.
    words: Vec<Word>,
    meanings: BTreeMap<String, Meaning>,
}

impl Vocabulary {
    pub fn new(families: &Families, profiles: &[Profile], reserved: BTreeSet<String>) -> Self {
        let all = (0..profiles.len()).collect();
        let mut words = Words::default();
        let mut meanings = BTreeMap::new();
        let judged: Vec<_> = profiles.iter().map(|profile| families.judge(profile)).collect();
        let present: BTreeSet<&String> =
            judged.iter().flatten().filter(|(_, is_true)| *is_true).map(|(f, _)| &f.name).collect();
        for (run, verdicts) in judged.iter().enumerate() {
            for &(family, is_true) in verdicts {
                let is_negative = family.opposites().next().is_some();
                let new = Meaning { axis: family.axis(), false_of: RunSet::EMPTY, is_negative };
                let meaning = meanings.entry(family.name.clone()).or_insert(new);
                let own = RunSet::one(run);
                if !is_true {
                    meaning.false_of |= own;
                }
                // Nobody says `W32` of a test that has no `W64`.
                let is_telling = !is_negative || family.opposites().any(|o| present.contains(o));
                if is_telling && !family.is_legacy() {
                    let runs = if is_true { own } else { RunSet::EMPTY };
                    words.add(&family.name, runs, family.axis(), source_of(family));
                }
            }
        }
        // `GFX9PLUS` is no name for GFX9 alone.
        let is_single =
            |word: &&Word| word.source == Source::Family && word.axis == Axis::Processor;
        let single: BTreeSet<RunSet> = words.0.iter().filter(is_single).map(|w| w.runs).collect();
        words.0.retain(|word| word.source != Source::Range || !single.contains(&word.runs));
        let mut vocabulary = Self { all, reserved, words: Vec::new(), meanings };
        let mut spelt = Words::default();
        for (run, profile) in profiles.iter().enumerate() {
            for (text, axis, source) in words_of(profile) {
                spelt.add(&text, RunSet::one(run), axis, source);
            }
        }
        spelt.0.retain(|word| {
            let is_family = vocabulary.meanings.contains_key(&word.text);
            let has_synonym =
                word.source > Source::Cpu && words.0.iter().any(|w| w.runs == word.runs);
            word.runs != all && !is_family && !has_synonym && vocabulary.is_true(word)
        });
        spelt.add("DEFAULT", plainest(profiles), Axis::Mode, Source::Default);
        words.0.extend(spelt.0);
        words.0.retain(|word| !word.runs.is_empty());
        vocabulary.words = words.0;
        vocabulary
    }

    /// Whether no part of a word is the name of a family that one of its RUN lines is not in.
    fn is_true(&self, word: &Word) -> bool {
        let denied = |part| self.meanings.get(part).is_some_and(|m| m.false_of.meets(word.runs));
        let parts: Vec<&str> = word.text.split('-').collect();
        (0..parts.len()).all(|at| !denied(parts[at]) || (at > 0 && is_negation(parts[at - 1])))
    }

    /// All words, with those that the test's own prefixes teach first.
    pub fn words_with(&self, lists: &Lists) -> Vec<Word> {
        let (table, sets) = numbered(lists, Order::AsWritten);
        let mut own = Words::default();
        let axis_of = |text: &str, otherwise| self.meanings.get(text).map_or(otherwise, |m| m.axis);
        for (name, runs) in table.names.into_iter().zip(sets) {
            let name = name.strip_prefix(HOUSE_STYLE).unwrap_or(name);
            let head = name.split('-').next().unwrap_or(name);
            own.add(name, runs, axis_of(head, Axis::Processor), Source::Prefix);
            // `GFX11-TRUE16` and `GFX12-TRUE16` teach `GFX11`, `GFX12` and `TRUE16`.
            for (at, _) in name.match_indices('-') {
                let (stem, tail) = (&name[..at], &name[at + 1..]);
                if !stem.rsplit('-').next().is_some_and(is_negation) {
                    own.add(stem, runs, axis_of(head, Axis::Processor), Source::PartOfPrefix);
                    own.add(tail, runs, axis_of(tail, Axis::Mode), Source::PartOfPrefix);
                }
            }
        }
        // `SKIP` is no word if it occurs only in `SKIP-CACHE-INV`.
        let is_fragment = |word: &Word| {
            let holds_it =
                |other: &Word| other.runs == word.runs && other.text.contains(&word.text);
            word.source == Source::PartOfPrefix
                && !self.meanings.contains_key(&word.text)
                && own.0.iter().filter(|other| holds_it(other)).count() > 1
        };
        let taught = own.0.iter().filter(|word| !is_fragment(word) && self.is_true(word));
        let mut words: Vec<Word> = taught.chain(&self.words).cloned().collect();
        words.retain(|word| !word.text.is_empty());
        let negations: Vec<Word> = words.iter().filter_map(|word| self.negation(word)).collect();
        words.extend(negations);
        words.sort_by_key(|word| word.source);
        words
    }

    fn negation(&self, word: &Word) -> Option<Word> {
        let is_simple = !word.text.contains('_')
            && !word.text.starts_with("NO")
            && !self.meanings.get(&word.text).is_some_and(|meaning| meaning.is_negative);
        let is_fit = matches!(word.source, Source::Family | Source::Feature | Source::Flag)
            || (word.source == Source::Cpu && word.axis == Axis::Processor);
        let text = format!("NO{}", word.text);
        let runs = self.all - word.runs;
        let negation = Word { text, runs, axis: Axis::Mode, source: Source::Negation };
        (is_simple && is_fit && !runs.is_empty() && self.is_true(&negation)).then_some(negation)
    }
}

/// Some tests start every specific prefix with this.
pub const HOUSE_STYLE: &str = "CHECK-";

fn is_negation(part: &str) -> bool {
    matches!(part, "NO" | "NON" | "NOT" | "WITHOUT")
}

fn source_of(family: &Family) -> Source {
    if family.is_range() { Source::Range } else { Source::Family }
}

/// Words in the order of their first mention. Mentions of one word add up.
#[derive(Default)]
struct Words(Vec<Word>);

impl Words {
    fn add(&mut self, text: &str, runs: RunSet, axis: Axis, source: Source) {
        match self.0.iter_mut().find(|word| word.text == text) {
            Some(word) => (word.runs, word.source) = (word.runs | runs, word.source.min(source)),
            None => self.0.push(Word { text: text.to_owned(), runs, axis, source }),
        }
    }
}

/// The RUN lines that others repeat with more options, and that repeat none themselves.
fn plainest(profiles: &[Profile]) -> RunSet {
    RunSet::matching(profiles, |own| {
        profiles.iter().any(|other| other.extends(own))
            && !profiles.iter().any(|other| own.extends(other))
    })
}

/// What a RUN line's own commands say of it.
fn words_of(profile: &Profile) -> Vec<(String, Axis, Source)> {
    /// A RUN line with more options than this has enough words.
    const MAX_WORDS: usize = 64;
    let mut triple = profile.triple.split('-');
    let arch = triple.next().unwrap_or_default();
    let mut words = vec![(spell(arch), Axis::Platform, Source::Cpu)];
    words.extend(profile.cpu.iter().map(|cpu| (spell(cpu), Axis::Processor, Source::Cpu)));
    let system = triple.filter(|part| !matches!(*part, "unknown" | "none" | "pc"));
    words.extend(system.map(|part| (spell(part), Axis::Mode, Source::Flag)));
    for (feature, is_on) in &profile.features {
        let name = spell(feature.trim_start_matches("experimental-").trim_start_matches("enable-"));
        words.push((if *is_on { name } else { format!("NO{name}") }, Axis::Mode, Source::Feature));
    }
    words.extend(profile.flags.iter().map(|flag| (spell_flag(flag), Axis::Mode, Source::Flag)));
    let operands = profile.operands.iter().map(|operand| {
        // The last piece is the replacement of `s/iXLen/i32/g`, and the stem of `%t/first.ll`.
        let mut pieces = operand.split(|c: char| !c.is_ascii_alphanumeric());
        pieces.rfind(|piece| !matches!(*piece, "" | "g" | "s" | "t" | "ll" | "mir"))
    });
    words.extend(operands.flatten().map(|piece| (spell(piece), Axis::Mode, Source::Operand)));
    words.retain(|word| !word.0.is_empty());
    words.truncate(MAX_WORDS);
    words
}

/// `-amdgpu-enable-vopd=0` is `NOVOPD`, and `-code-model=large` is `LARGE`.
fn spell_flag(flag: &str) -> String {
    let is_filler = |part: &str| {
        matches!(part, "enable" | "use" | "disable") || Architecture::is_flag_word(part)
    };
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let parts: Vec<&str> = name.split('-').filter(|part| !is_filler(part)).collect();
    let last = |count: usize| spell(&parts[parts.len().saturating_sub(count)..].join("-"));
    let is_disabling = name.split('-').any(|part| part == "disable");
    match value {
        "" | "0" if is_disabling == value.is_empty() => format!("NO{}", last(3)),
        "" | "0" => last(3),
        _ if value.starts_with(|c: char| c.is_ascii_alphabetic()) && value.len() > 3 => {
            spell(value)
        }
        _ => last(1) + &spell(value),
    }
}

/// In capitals, and with only the characters of a prefix.
fn spell(text: &str) -> String {
    let text = text.replace('.', "").to_ascii_uppercase();
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    pieces.filter(|piece| !piece.is_empty()).take(4).collect::<Vec<_>>().join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_spelt_as_people_shorten_them() {
        for (flag, word) in [
            ("amdgpu-enable-vopd=0", "NOVOPD"),
            ("disable-peephole", "NOPEEPHOLE"),
            ("disable-peephole=0", "PEEPHOLE"),
            ("code-model=large", "LARGE"),
            ("aarch64-sve-vector-bits-min=256", "MIN256"),
            ("O3", "O3"),
        ] {
            assert_eq!(spell_flag(flag), word);
        }
    }
}
