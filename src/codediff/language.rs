//! The sorts of text that checks hold, and the module that reads each.

use foldhash::HashMap;

use super::class::Class;
use super::code::{self, Body, Metrics, Source, Syntax};
use super::comparison::Comparison;
use super::{costs, directives, ir, machine, mc, mca};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// Assembly or MIR.
    Machine,
    Ir,
    /// IR's global variables, attribute groups and metadata.
    Globals,
    /// What an analysis prints.
    Analysis,
    Mca,
    Mc,
    /// Checks that cannot be taken for all of the output. Their bodies hold whole directives.
    Directives,
}

impl Language {
    /// That of the checks which a generator writes.
    pub fn of_generator(name: &str) -> Self {
        match name {
            "llc" | "mir" => Self::Machine,
            "opt" | "cc" => Self::Ir,
            "analyze" | "known-bits" => Self::Analysis,
            "mca" => Self::Mca,
            "mc" => Self::Mc,
            _ => Self::Directives,
        }
    }

    /// `None` if the bodies, whose text differs, check the same.
    pub fn compare(self, old: &Body, new: &Body) -> Option<Comparison> {
        let (before, after) = (&old.patterns[..], &new.patterns[..]);
        match self {
            Self::Machine => Some(machine::compare(old, new)),
            Self::Ir => Some(ir::compare(before, after)),
            Self::Globals => Some(ir::compare_globals(before, after)),
            _ if same_words(before, after) => None,
            Self::Analysis => Some(costs::compare(before, after)),
            Self::Mca => Some(mca::compare(before, after)),
            Self::Mc => mc::compare(before, after),
            Self::Directives => directives::compare(before, after, new.syntax.target),
        }
    }

    pub fn metrics(self, body: &Body) -> Metrics {
        match self {
            Self::Machine => Metrics::of(body),
            _ => Metrics { instructions: self.opcodes(body).len(), ..Metrics::default() },
        }
    }

    fn opcodes<'a>(self, body: &Body<'a>) -> Vec<&'a str> {
        match self {
            Self::Machine => body.instructions().flat_map(|line| line.opcodes()).collect(),
            Self::Ir => body.patterns.iter().filter_map(|line| ir::opcode(line)).collect(),
            _ => Vec::new(),
        }
    }

    /// How many more of each opcode there are now. Those with the same count are left out.
    pub fn opcode_growth<'a>(self, old: &Body<'a>, new: &Body<'a>) -> HashMap<&'a str, i64> {
        let mut growth: HashMap<&str, i64> = HashMap::default();
        for (body, step) in [(old, -1), (new, 1)] {
            for opcode in self.opcodes(body) {
                *growth.entry(opcode).or_default() += step;
            }
        }
        growth.retain(|_, growth| *growth != 0);
        growth
    }

    /// Where each line gets its operands from. Empty if lines have none.
    pub fn sources(self, body: &Body) -> Vec<Vec<Source>> {
        match self {
            Self::Machine => code::sources(body),
            Self::Ir => ir::sources(&body.patterns),
            _ => Vec::new(),
        }
    }

    /// A hash that lines share if they differ only in names.
    pub fn hash_without_names(self, line: &str, syntax: Syntax) -> u64 {
        match self {
            Self::Machine => code::hash_without_names(line, syntax),
            Self::Ir | Self::Globals => ir::hash_without_names(line),
            _ => code::hash(line),
        }
    }
}

/// FileCheck does not see how wide a gap is.
fn same_words(old: &[&str], new: &[&str]) -> bool {
    let is_same = |(old, new): (&&str, &&str)| {
        old == new || old.split_ascii_whitespace().eq(new.split_ascii_whitespace())
    };
    old.len() == new.len() && old.iter().zip(new).all(is_same)
}

/// The class of different texts of which nothing is known but their lines.
pub fn class_of_text(old: &[&str], new: &[&str]) -> Class {
    let sum = |lines: &[&str]| lines.iter().map(code::hash).fold(0, u64::wrapping_add);
    if sum(old) == sum(new) { Class::Reordered } else { Class::Other }
}

/// Each entry of `old` with the entry of `new` that has the same key, in order where keys repeat.
/// If both have as many left over, those are only printed differently, and are paired in order.
pub fn pair_by_key<'k, T: Copy>(old: &[T], new: &[T], key: impl Fn(&T) -> &'k str) -> Vec<(T, T)> {
    let mut free: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, entry) in new.iter().enumerate().rev() {
        free.entry(key(entry)).or_default().push(index);
    }
    let (mut pairs, mut old_rest) = (Vec::new(), Vec::new());
    for entry in old {
        match free.get_mut(key(entry)).and_then(Vec::pop) {
            Some(index) => pairs.push((*entry, new[index])),
            None => old_rest.push(*entry),
        }
    }
    if old.len() == new.len() {
        let mut new_rest: Vec<usize> = free.into_values().flatten().collect();
        new_rest.sort_unstable();
        pairs.extend(old_rest.into_iter().zip(new_rest.into_iter().map(|index| new[index])));
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generators;

    #[test]
    fn every_generator_has_a_language() {
        for generator in generators::all() {
            let name = generator.script().name;
            assert_ne!(Language::of_generator(name), Language::Directives, "{name}");
        }
    }

    #[test]
    fn written_pairs_get_their_class_reasons_and_notes() {
        let pairs = include_str!("../../testdata/report/verdicts.txt").split("\n=== ").skip(1);
        let mut wrong = Vec::new();
        for pair in pairs {
            let (title, rest) = pair.split_once('\n').unwrap();
            let (expected, bodies) = rest.split_once('\n').unwrap();
            let (old, new) = bodies.split_once("\n---\n").unwrap();
            let (kind, _) = title.split_once(':').unwrap();
            let (generator, architecture) = kind.split_once(' ').unwrap_or((kind, ""));
            let [old, new] = [old, new].map(|text| Body::of(architecture, text.trim_end()));
            let found = Language::of_generator(generator).compare(&old, &new);
            let found = found.map_or("no change".to_owned(), |found| {
                let moved = found.figures.iter().filter(|f| f.moved()).map(ToString::to_string);
                let said: Vec<String> = moved.chain(found.notes).collect();
                format!("{:?} {:?} {}", found.class, found.reasons, said.join(", "))
            });
            if found.trim_end() != expected {
                wrong.push(format!("{title}\n{found}"));
            }
        }
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }

    proptest::proptest! {
        #[test]
        fn no_text_is_worse_than_itself(
            text in r#"([\[\]{}():=,;#%@!" \né]|\[\[|\]\]|define |call |align |memory|nofpclass|phi |cost of | for|Invalid|error: |encoding: |Total Cycles:|D|-NOT|[0-9]{1,21}){0,40}"#,
            generator in "opt|analyze|mca|mc|hand-written",
        ) {
            let longer = format!("{text}\n; more");
            let (old, new) = (Body::of("", &text), Body::of("", &longer));
            let found = Language::of_generator(&generator).compare(&old, &new);
            proptest::prop_assert_eq!(found.map_or(Vec::new(), |found| found.reasons), []);
        }
    }
}
