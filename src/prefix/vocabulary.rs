//! The words that are true of some of a test's RUN lines, from which names are built.

mod word;

use std::collections::{BTreeMap, BTreeSet};

use super::assign::Order;
use super::families::{Axis, Families, Family};
use super::problem::{Lists, index_prefixes};
use super::profile::Profile;
use super::runset::RunSet;
use crate::base::arch::Architecture;
use word::add_word;
pub use word::{Source, Word};

/// Some tests start every specific prefix with this.
pub const CHECK_DASH: &str = "CHECK-";

/// What is known of a family's name, wherever in a word it turns up.
#[derive(Clone, Debug)]
struct FamilyFacts {
    axis: Axis,
    false_of: RunSet,
    /// Whether it is defined as the opposite of others.
    is_negative: bool,
}

/// The words for one test. A prefix or an option gives no word if it names a family that is false
/// of one of its RUN lines, so a test's own `GFX9` on a gfx1010 line is not built on.
///
/// `-mtriple=amdgcn -mcpu=gfx1100 -amdgpu-enable-vopd=0` gives words such as `GCN`, `GFX11`,
/// `GFX1100` and `NOVOPD`.
#[derive(Debug)]
pub struct Vocabulary {
    /// Every RUN line.
    pub all: RunSet,
    /// Names that a new prefix must not take: a RUN line mentions them, or FileCheck would start
    /// to read a line of the test as a directive.
    pub reserved: BTreeSet<String>,
    /// From `prefixes.toml` and from the commands, preferred ones first.
    words: Vec<Word>,
    families: BTreeMap<String, FamilyFacts>,
}

/// For each RUN line, the families of its target and whether each is true of it.
type Memberships<'f> = [Vec<(&'f Family, bool)>];

impl Vocabulary {
    pub fn new(families: &Families, profiles: &[Profile], reserved: BTreeSet<String>) -> Self {
        let memberships: Vec<_> = profiles.iter().map(|run| families.evaluate(run)).collect();
        let mut vocabulary = Self {
            all: (0..profiles.len()).collect(),
            reserved,
            words: family_words(&memberships),
            families: family_facts(&memberships),
        };
        vocabulary.words.extend(vocabulary.command_words(profiles));
        vocabulary.words.retain(|word| !word.runs.is_empty());
        vocabulary
    }

    /// All words, with those from these lists of prefixes, preferred ones first.
    pub fn words_with(&self, lists: &Lists) -> Vec<Word> {
        let mut words = self.prefix_words(lists);
        words.extend(self.words.iter().cloned());
        words.retain(|word| !word.text.is_empty());
        let negations: Vec<Word> = words.iter().filter_map(|word| self.negation(word)).collect();
        words.extend(negations);
        words.sort_by_key(|word| word.source);
        words
    }

    /// The RUN lines whose platform or processor is not the one that a name speaks of.
    pub fn wrong_machines(&self, name: &str) -> RunSet {
        let (mut wrong, mut is_negated) = (RunSet::EMPTY, false);
        for part in name.split('-') {
            let family = self.families.get(part).filter(|family| family.axis.names_machine());
            let cpu = self.words.iter().find(|w| w.source == Source::Cpu && w.text == part);
            if !std::mem::replace(&mut is_negated, is_negation(part)) {
                let false_of = family.map(|f| f.false_of).or(cpu.map(|cpu| self.all - cpu.runs));
                wrong |= false_of.unwrap_or_default();
            }
        }
        wrong
    }

    /// The words from the RUN lines' commands that say something which the families do not.
    fn command_words(&self, profiles: &[Profile]) -> Vec<Word> {
        let mut words = Vec::new();
        for (run, profile) in profiles.iter().enumerate() {
            for (text, axis, source) in words_of(profile) {
                add_word(&mut words, &text, RunSet::single(run), axis, source);
            }
        }
        words.retain(|word| {
            let is_family = self.families.contains_key(&word.text);
            let has_synonym = word.source != Source::Cpu
                && self.words.iter().any(|family| family.runs == word.runs);
            word.runs != self.all && !is_family && !has_synonym && self.is_true(word)
        });
        add_word(&mut words, "DEFAULT", default_runs(profiles), Axis::Mode, Source::Default);
        words
    }

    /// The test's own prefixes and their parts: `GFX11-TRUE16` and `GFX12-TRUE16` also give
    /// `GFX11`, `GFX12` and `TRUE16`.
    fn prefix_words(&self, lists: &Lists) -> Vec<Word> {
        let (table, runs_of) = index_prefixes(lists, Order::AsWritten);
        let axis_of = |text: &str| self.families.get(text).map(|family| family.axis);
        let mut words = Vec::new();
        for (name, runs) in table.names.into_iter().zip(runs_of) {
            let name = name.strip_prefix(CHECK_DASH).unwrap_or(name);
            let axis = name.split('-').next().and_then(axis_of).unwrap_or(Axis::Processor);
            add_word(&mut words, name, runs, axis, Source::Prefix);
            for (dash, _) in name.match_indices('-') {
                let (head, tail) = (&name[..dash], &name[dash + 1..]);
                if !head.rsplit('-').next().is_some_and(is_negation) {
                    let tail_axis = axis_of(tail).unwrap_or(Axis::Mode);
                    add_word(&mut words, head, runs, axis, Source::PartOfPrefix);
                    add_word(&mut words, tail, runs, tail_axis, Source::PartOfPrefix);
                }
            }
        }
        // `SKIP` is no word if it occurs only in `SKIP-CACHE-INV`.
        let is_fragment = |word: &Word| {
            let is_longer_synonym = |other: &Word| {
                other.runs == word.runs
                    && other.text != word.text
                    && other.text.contains(&word.text)
            };
            word.source == Source::PartOfPrefix
                && !self.families.contains_key(&word.text)
                && words.iter().any(is_longer_synonym)
        };
        words.iter().filter(|word| !is_fragment(word) && self.is_true(word)).cloned().collect()
    }

    /// `NOAVX` for the RUN lines that `AVX` is false of, if that reads well.
    fn negation(&self, word: &Word) -> Option<Word> {
        let is_list = word.text.contains('_');
        let is_negative = word.text.starts_with("NO")
            || self.families.get(&word.text).is_some_and(|family| family.is_negative);
        let can_be_negated = matches!(word.source, Source::Family | Source::Feature | Source::Flag)
            || (word.source == Source::Cpu && word.axis == Axis::Processor);
        let runs = self.all - word.runs;
        if is_list || is_negative || !can_be_negated || runs.is_empty() {
            return None;
        }
        let text = format!("NO{}", word.text);
        let negation = Word { text, runs, axis: Axis::Mode, source: Source::Negation };
        self.is_true(&negation).then_some(negation)
    }

    /// Whether no part of a word names a family that is false of one of the word's RUN lines.
    /// The `AVX` of `NO-AVX` does not count.
    fn is_true(&self, word: &Word) -> bool {
        let mut is_negated = false;
        for part in word.text.split('-') {
            let family = self.families.get(part);
            if !is_negated && family.is_some_and(|family| family.false_of.intersects(word.runs)) {
                return false;
            }
            is_negated = is_negation(part);
        }
        true
    }
}

pub fn is_negation(part: &str) -> bool {
    matches!(part, "NO" | "NON" | "NOT" | "WITHOUT")
}

fn family_facts(memberships: &Memberships) -> BTreeMap<String, FamilyFacts> {
    let mut all = BTreeMap::new();
    for (run, families) in memberships.iter().enumerate() {
        for &(family, is_true) in families {
            let facts = all.entry(family.name.clone()).or_insert(FamilyFacts {
                axis: family.axis(),
                false_of: RunSet::EMPTY,
                is_negative: family.is_negative(),
            });
            if !is_true {
                facts.false_of |= RunSet::single(run);
            }
        }
    }
    all
}

/// The families that may be used in this test's names, in the order of `prefixes.toml`.
fn family_words(memberships: &Memberships) -> Vec<Word> {
    let true_of_some = memberships.iter().flatten().filter(|(_, is_true)| *is_true);
    let present: BTreeSet<&String> = true_of_some.map(|(family, _)| &family.name).collect();
    let mut words = Vec::new();
    for (run, families) in memberships.iter().enumerate() {
        for &(family, is_true) in families {
            // Nobody says `W32` of a test that has no `W64`.
            let lacks_opposite =
                family.is_negative() && !family.opposites().any(|name| present.contains(name));
            if lacks_opposite || family.is_legacy() {
                continue;
            }
            // A family that is false here is added too, so that it keeps its place in the order.
            let runs = if is_true { RunSet::single(run) } else { RunSet::EMPTY };
            let source = if family.is_range() { Source::Range } else { Source::Family };
            add_word(&mut words, &family.name, runs, family.axis(), source);
        }
    }
    // `GFX9PLUS` is no name for GFX9 alone.
    let is_universal = |word: &Word| {
        memberships.iter().flatten().any(|(f, _)| f.name == word.text && f.is_universal())
    };
    let is_processor = |word: &&Word| {
        word.source == Source::Family && word.axis == Axis::Processor && !is_universal(word)
    };
    let processors: BTreeSet<RunSet> = words.iter().filter(is_processor).map(|w| w.runs).collect();
    words.retain(|word| word.source != Source::Range || !processors.contains(&word.runs));
    words
}

/// The RUN lines that others repeat with more options, and that repeat none themselves.
fn default_runs(profiles: &[Profile]) -> RunSet {
    RunSet::matching(profiles, |own| {
        profiles.iter().any(|other| other.extends(own))
            && !profiles.iter().any(|other| own.extends(other))
    })
}

/// What a RUN line's own commands say of it.
pub fn words_of(profile: &Profile) -> Vec<(String, Axis, Source)> {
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
    const MAX_NAME_PARTS: usize = 3;
    /// A shorter value, such as `all`, says nothing without the option's name.
    const MIN_VALUE_LENGTH: usize = 4;
    let is_filler = |part: &str| {
        matches!(part, "enable" | "use" | "disable") || Architecture::is_flag_word(part)
    };
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let parts: Vec<&str> = name.split('-').filter(|part| !is_filler(part)).collect();
    let last = |count: usize| spell(&parts[parts.len().saturating_sub(count)..].join("-"));
    let is_disabling = name.split('-').any(|part| part == "disable");
    let is_descriptive =
        value.starts_with(|c: char| c.is_ascii_alphabetic()) && value.len() >= MIN_VALUE_LENGTH;
    match (value, is_disabling) {
        ("", false) | ("0", true) => last(MAX_NAME_PARTS),
        ("", true) | ("0", false) => format!("NO{}", last(MAX_NAME_PARTS)),
        // A path or a data layout is no word.
        _ if value.contains([':', '/']) => last(MAX_NAME_PARTS),
        _ if is_descriptive => spell(value),
        _ => last(1) + &spell(value),
    }
}

/// In capitals, and with only the characters of a prefix.
fn spell(text: &str) -> String {
    const MAX_PARTS: usize = 4;
    let text = text.replace('.', "").to_ascii_uppercase();
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    pieces.filter(|piece| !piece.is_empty()).take(MAX_PARTS).collect::<Vec<_>>().join("-")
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
            ("data-layout=E-p:32:32", "DATA-LAYOUT"),
            ("O3", "O3"),
        ] {
            assert_eq!(spell_flag(flag), word);
        }
    }
}
