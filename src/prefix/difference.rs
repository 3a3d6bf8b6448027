//! Whether a name that suits one RUN line suits a changed copy of it, and what it becomes there.

use std::collections::{BTreeMap, BTreeSet};

use super::families::{Axis, Families};
use super::profile::Profile;
use super::vocabulary::{Source, is_negation, words_of};
use crate::base::text::take_while;
use crate::filecheck::Checker;
use crate::model::Test;

/// Words for the RUN lines that lack an option which others have.
const PLAIN: &[&str] = &["DEFAULT", "BASE", "BASELINE", "DEF"];

/// A word that is true of a RUN line.
type Fact = (String, Axis, Source);

/// What sets a copy apart from its source.
#[derive(Clone, Debug)]
pub struct Difference {
    /// What is true of the source alone, and of the copy alone.
    lost: Vec<Fact>,
    gained: Vec<Fact>,
    /// For each family of the copy's target, whether it is true of the copy.
    families: BTreeMap<String, bool>,
    /// The families that are not true of the source. A test that uses one there means something
    /// else by it, as many mean "or later" by `GFX10`.
    loose: BTreeSet<String>,
    /// The letters that the source's processor starts with, if the copy has another.
    old_stem: Option<String>,
    adds_options: bool,
}

impl Difference {
    pub fn between(
        families: &Families,
        source: (&Test, &Checker),
        copy: (&Test, &Checker),
    ) -> Self {
        Self::of(families, &Profile::of(source.0, source.1), &Profile::of(copy.0, copy.1))
    }

    pub(super) fn of(families: &Families, source: &Profile, copy: &Profile) -> Self {
        let facts = |profile: &Profile| {
            let mut facts = Vec::new();
            for (family, _) in families.evaluate(profile).into_iter().filter(|(_, holds)| *holds) {
                let is_wide = family.is_range() || family.is_legacy();
                let source = if is_wide { Source::Range } else { Source::Family };
                facts.push((family.name.clone(), family.axis(), source));
            }
            facts.extend(words_of(profile));
            facts
        };
        let only = |own: &[Fact], other: &[Fact]| -> Vec<Fact> {
            own.iter().filter(|fact| other.iter().all(|o| o.0 != fact.0)).cloned().collect()
        };
        let (old, new) = (facts(source), facts(copy));
        let memberships = families.evaluate(copy).into_iter();
        let old_cpu = source.cpu.as_ref().filter(|_| source.cpu != copy.cpu);
        Self {
            lost: only(&old, &new),
            gained: only(&new, &old),
            families: memberships.map(|(family, holds)| (family.name.clone(), holds)).collect(),
            loose: families
                .evaluate(source)
                .into_iter()
                .filter(|(_, holds)| !holds)
                .map(|(family, _)| family.name.clone())
                .collect(),
            old_stem: old_cpu.map(|cpu| take_while(cpu, char::is_alphabetic).0.to_uppercase()),
            adds_options: copy.extends(source),
        }
    }

    /// Whether a prefix of the source may stand on the copy. One that only may refer to what has
    /// changed, as `HSW` to haswell, may not.
    pub fn keeps_true(&self, name: &str) -> bool {
        let (name, mut is_negated) = (name.to_uppercase(), false);
        name.split('-').all(|part| {
            let names_copy =
                |word: &str| self.gained.iter().any(|f| f.1.names_machine() && f.0 == word);
            match std::mem::replace(&mut is_negated, is_negation(part)) {
                true => !refers_to(part, &self.gained),
                false if self.families.contains_key(part) => {
                    self.families[part] || self.loose.contains(part)
                }
                // Of the words of a list, one is enough.
                false => {
                    part.split('_').any(names_copy) || part.split('_').all(|w| self.keeps_word(w))
                }
            }
        })
    }

    fn keeps_word(&self, word: &str) -> bool {
        if let Some(&holds) = self.families.get(word) {
            return holds;
        }
        let is_other_processor = self.old_stem.as_ref().is_some_and(|stem| {
            let number = word.split_once(stem.as_str()).filter(|_| stem.len() > 1);
            number.is_some_and(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))
        });
        let denied = word.split_once("NO").map(|(_, rest)| rest);
        !(is_other_processor
            || refers_to(word, &self.lost)
            || denied.is_some_and(|denied| refers_to(denied, &self.gained))
            || (self.adds_options && PLAIN.contains(&word)))
    }

    /// Whether each word of a name is a family of the copy, so that none is taken on trust.
    pub(super) fn proves(&self, name: &str) -> bool {
        name.split('-').all(|part| self.families.get(part) == Some(&true))
    }

    /// The name with the copy's word in the place of the source's: `GFX12-W32` for `GFX11-W32`.
    pub fn translate(&self, name: &str) -> Option<String> {
        let is_exact = |fact: &&Fact| fact.2 != Source::Range && fact.0.len() > 1;
        let held = self.lost.iter().filter(is_exact).filter(|fact| name.contains(&fact.0));
        let (old, axis, source) = held.max_by_key(|fact| fact.0.len())?;
        let on_axis = || self.gained.iter().filter(is_exact).filter(|fact| fact.1 == *axis);
        let (new, ..) = on_axis().find(|fact| fact.2 == *source).or_else(|| on_axis().next())?;
        // `GFX11PLUS` would become a range of other processors, and `GFX1150` another processor.
        let whole = name.split(['-', '_']).find(|part| part.contains(old))?;
        let rest = whole.split_once(old.as_str())?.1;
        let is_longer_name = whole != old
            && (self.families.contains_key(whole)
                || (rest.starts_with(|c: char| c.is_ascii_digit())
                    && !matches!(rest, "32" | "64")));
        let others = name.replacen(whole, "", 1);
        (!is_longer_name && self.keeps_true(&others)).then(|| name.replacen(old, new, 1))
    }
}

/// Whether a word holds one of these, or could be short for it.
fn refers_to(word: &str, facts: &[Fact]) -> bool {
    let abbreviates = |whole: &str| {
        let mut letters = whole.chars();
        word.len() > 1
            && word.get(..1) == whole.get(..1)
            && word.chars().all(|c| letters.any(|l| l == c))
    };
    facts.iter().any(|(fact, _, source)| {
        word == fact
            || (fact.len() > 1 && word.contains(fact.as_str()))
            || (*source != Source::Range && abbreviates(fact))
            || (word.len() > 2 && fact.split('-').any(|part| part == word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prefix::families::source::load;

    fn difference(triple: &str, flags: [&str; 2]) -> Difference {
        let text =
            flags.map(|f| format!("; RUN: llc -mtriple={triple} {f} | FileCheck %s\n")).concat();
        let test = Test::read("t.ll", &text).unwrap();
        let [source, copy] = [0, 1].map(|index| (&test, &test.checkers[index]));
        Difference::between(&load(None).unwrap(), source, copy)
    }

    #[test]
    fn a_name_is_false_if_it_may_speak_of_what_changed() {
        for (triple, flags, kept, lost) in [
            (
                "amdgcn",
                ["-mcpu=gfx1100", "-mcpu=gfx1200"],
                "CHECK GCN GFX10PLUS-SDAG FUNC PACKED GFX11_GFX12 NOT-GFX9 GFX10",
                "GFX11 GFX1100 GFX1164 G_GFX11 GFX9_11 GFX1011 PREGFX12 NOGFX12 NOT-GFX12 gfx11",
            ),
            ("x86_64", ["-mcpu=haswell", "-mcpu=skx"], "AVX X64", "HSW HASWELL AVX2 NOAVX512"),
            ("riscv32", ["", "-mattr=+zbb"], "RV32 ILP32", "RV32I NOZBB CHECK-NO-ZBB DEFAULT"),
        ] {
            let difference = difference(triple, flags);
            kept.split(' ').for_each(|name| assert!(difference.keeps_true(name), "{name}"));
            lost.split(' ').for_each(|name| assert!(!difference.keeps_true(name), "{name}"));
        }
    }

    #[test]
    fn a_name_is_carried_over_in_its_own_style() {
        let difference = difference("amdgcn", ["-mcpu=gfx1100", "-mcpu=gfx1200"]);
        for (old, new) in [
            ("GFX11-PACKED", Some("GFX12-PACKED")),
            ("G_GFX1100", Some("G_GFX1200")),
            ("GFX1164", Some("GFX1264")),
            ("GFX11PLUS", None),
            ("GFX10_GFX11", None),
            ("GCN", None),
        ] {
            assert_eq!(difference.translate(old).as_deref(), new, "{old}");
        }
    }
}
