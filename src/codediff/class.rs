//! The kinds of change, and which one turns a body into another.

use std::cmp::Ordering;

use serde::Serialize;
use strum::{Display, EnumCount, EnumIter};

use super::code::{Body, Digest};

/// The kind of a change, most serious first. `Display` gives the words that follow a number of
/// functions, as in "3 lost coverage". The variants' names appear in JSON, so they never change.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Display, EnumCount, EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Class {
    /// The function is still there, but the RUN line no longer checks it, or is gone.
    #[strum(to_string = "lost coverage")]
    CoverageLost,
    Larger,
    Smaller,
    /// Of the same size or of none, but not the same.
    #[strum(to_string = "different at the same size")]
    Other,
    /// The same instructions in another order, perhaps with other registers.
    #[strum(to_string = "reordered only")]
    Reordered,
    #[strum(to_string = "renamed only")]
    Renamed,
    #[strum(to_string = "in comments only")]
    Comments,
    /// The function was there, but this RUN line had no generated checks for it.
    #[strum(to_string = "newly checked")]
    NewlyChecked,
    Added,
    Removed,
}

impl Class {
    /// Compares two bodies of machine code, which must differ, in linear time.
    pub fn of(old: &Body, new: &Body) -> Self {
        match new.instructions().count().cmp(&old.instructions().count()) {
            Ordering::Less => return Self::Smaller,
            Ordering::Greater => return Self::Larger,
            Ordering::Equal => {}
        }
        let (old, new) = (Digest::of(old), Digest::of(new));
        if old.text == new.text {
            Self::Comments
        } else if old.values == new.values && old.names == new.names {
            // Only flags such as MIR's `killed` are left to differ.
            Self::Other
        } else if old.unordered_text == new.unordered_text {
            Self::Reordered
        } else if old.values == new.values {
            Self::Renamed
        } else if old.unordered_values == new.unordered_values {
            Self::Reordered
        } else {
            Self::Other
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn written_pairs_get_their_class() {
        let pairs = include_str!("../../testdata/report/pairs.txt").split("\n=== ").skip(1);
        let mut wrong = Vec::new();
        let mut seen = std::collections::BTreeSet::new();
        for pair in pairs {
            let (title, bodies) = pair.split_once('\n').unwrap();
            let [expected, architecture, _] = title.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                panic!("bad title: {title}")
            };
            let (old, new) = bodies.split_once("\n---\n").unwrap();
            let (old, new) = (Body::of(architecture, old), Body::of(architecture, new));
            let class = Class::of(&old, &new);
            let reverse = match class {
                Class::Larger => Class::Smaller,
                Class::Smaller => Class::Larger,
                same => same,
            };
            if serde_json::json!(class) != expected || Class::of(&new, &old) != reverse {
                wrong.push(format!("{title}: got {class:?}"));
            }
            seen.insert(class);
        }
        assert_eq!(wrong, [""; 0]);
        assert_eq!(seen.len(), 6, "every class of a pair has a case");
    }

    proptest::proptest! {
        #[test]
        fn any_text_has_a_class(
            old in r"(bb.0\n)?([\[\]{}():=,;#$%@ \né]|v|s|t|gpr|BB|xmm|4294967295|[0-9]){0,40}",
            architecture in "amdgcn|x86_64|arm|ppc|hexagon|mips|riscv|aarch64",
        ) {
            let new = format!("{old}\n; comment");
            let (old, new) = (Body::of(&architecture, &old), Body::of(&architecture, &new));
            super::super::code::Metrics::of(&old);
            proptest::prop_assert_eq!(Class::of(&old, &new), Class::Comments);
        }
    }
}
