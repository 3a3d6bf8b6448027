//! What the commands of one RUN line ask of the compiler: the facts that a name can be true of.

use crate::filecheck::Checker;
use crate::lit::options::{self, Given};
use crate::model::{Target, Test};

/// Options whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "o",
    "x",
    "target-abi",
    "run-pass",
    "passes",
    "start-before",
    "start-after",
    "stop-before",
    "stop-after",
    "code-model",
    "relocation-model",
];
/// Options that say nothing about the code.
const IMMATERIAL: &[&str] = &["o", "x", "S", "verify-machineinstrs", "global-isel-abort"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    pub triple: String,
    pub cpu: Option<String>,
    /// The items of `-mattr` in order, each with whether it turns its feature on.
    pub features: Vec<(String, bool)>,
    /// The other options, as `name` or `name=value`. `=1` is dropped and `=false` becomes `=0`.
    pub flags: Vec<String>,
    /// The words that are not options, such as the script of a `sed` before llc.
    pub operands: Vec<String>,
}

impl Profile {
    pub fn of(test: &Test, checker: &Checker) -> Self {
        let target = test.target(checker);
        let mut profile = Self {
            triple: target.effective_triple().unwrap_or_default(),
            cpu: target.processor.as_deref().map(str::to_owned),
            features: target
                .features()
                .map(|(name, is_on)| (name.to_ascii_lowercase(), is_on))
                .collect(),
            ..Self::default()
        };
        for command in test.producer(checker) {
            profile.operands.push(command.program().to_owned());
            let takes =
                |name: &str, _: &str| TAKE_A_VALUE.contains(&name) || Target::reads_option(name);
            for Given { name, value, .. } in options::read(command.arguments(), takes) {
                match (name, value) {
                    ("", _) => profile.operands.extend(value.map(str::to_owned)),
                    _ if IMMATERIAL.contains(&name) || Target::reads_option(name) => {}
                    // Only llc's own `-passes` says which pass manager generates the code.
                    ("passes", Some(list)) if command.program() == "opt" => {
                        profile.flags.push(format!("opt-passes={list}"));
                    }
                    ("O", Some(level)) => profile.flags.push(format!("O{level}")),
                    _ if options::plain(value) == "1" => profile.flags.push(name.to_owned()),
                    _ => profile.flags.push(format!("{name}={}", options::plain(value))),
                }
            }
        }
        profile.operands.extend(checker.part.iter().chain(&checker.input_file).cloned());
        profile
    }

    /// Whether it is `other` with more options.
    pub fn extends(&self, other: &Self) -> bool {
        let size = |p: &Self| p.features.len() + p.flags.len() + p.cpu.iter().len();
        self.triple == other.triple
            && (other.cpu.is_none() || self.cpu == other.cpu)
            && size(self) > size(other)
            && other.features.iter().all(|feature| self.features.contains(feature))
            && other.flags.iter().all(|flag| self.flags.contains(flag))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_option_are_one_fact() {
        let text = "; RUN: llc --mcpu fiji -mattr=a,-B -global-isel=1 -x86-y=false -O=2 -o - %s \
                    | FileCheck %s\ntarget triple = \"amdgcn\"\n";
        let test = Test::read("t.ll", text).unwrap();
        let profile = Profile::of(&test, &test.checkers[0]);
        assert_eq!((profile.triple.as_str(), profile.cpu.as_deref()), ("amdgcn", Some("fiji")));
        assert_eq!(profile.features, [("a".to_owned(), true), ("b".to_owned(), false)]);
        assert_eq!(profile.flags, ["global-isel", "x86-y=0", "O2"]);
    }
}
