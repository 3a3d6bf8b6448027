//! What a RUN line compiles for.

use crate::lit::shell::Command;

// Each fact as LLVM's tools and clang spell it.
const TRIPLE: &[&str] = &["mtriple", "triple", "target"];
const ARCHITECTURE: &[&str] = &["march"];
const PROCESSOR: &[&str] = &["mcpu", "target-cpu"];
const FEATURES: &[&str] = &["mattr", "target-feature"];

/// Of the commands of a pipeline, the last to name a fact decides it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target<'a> {
    /// From a command or, failing that, from the test's `target triple`.
    pub triple: Option<&'a str>,
    /// `-march`, which overrides the first part of the triple.
    pub march: Option<&'a str>,
    pub processor: Option<&'a str>,
    /// The value of each `-mattr`, such as `+a,-b`.
    pub feature_lists: Vec<&'a str>,
}

impl<'a> Target<'a> {
    pub(super) fn read(commands: &'a [Command], in_module: Option<&'a str>) -> Self {
        let values = |names: &'static [&'static str]| {
            let of = move |command: &'a Command| names.iter().flat_map(|name| command.values(name));
            commands.iter().flat_map(of)
        };
        Self {
            triple: values(TRIPLE).last().or(in_module),
            // To clang, `-march` names a processor or a set of extensions.
            march: (commands.iter().filter(|command| !command.program().contains("clang")))
                .flat_map(|command| ARCHITECTURE.iter().flat_map(|name| command.values(name)))
                .last(),
            processor: values(PROCESSOR).last(),
            feature_lists: values(FEATURES).collect(),
        }
    }

    /// Whether an option of this name is one of those that make a target.
    pub fn reads_option(name: &str) -> bool {
        Self::llc_spelling(name).is_some()
    }

    /// What llc calls an option that makes a target: `mcpu` for clang's `target-cpu`.
    pub fn llc_spelling(name: &str) -> Option<&'static str> {
        let facts = [TRIPLE, ARCHITECTURE, PROCESSOR, FEATURES];
        facts.iter().find(|names| names.contains(&name)).map(|names| names[0])
    }

    /// As it is spelt, such as `thumbv7m`.
    pub fn architecture(&self) -> Option<&'a str> {
        self.march.or_else(|| self.triple?.split('-').next())
    }

    /// The triple once `-march` has been applied to it.
    pub fn effective_triple(&self) -> Option<String> {
        let system = self.triple.and_then(|triple| Some(&triple[triple.find('-')?..]));
        Some(format!("{}{}", self.architecture()?.replace('-', "_"), system.unwrap_or_default()))
    }

    /// The features in order, each with whether it is turned on.
    pub fn features(&self) -> impl Iterator<Item = (&'a str, bool)> {
        let items = self.feature_lists.iter().flat_map(|list| list.split(','));
        (items.filter(|item| !item.is_empty()))
            .map(|item| (item.trim_start_matches(['+', '-']), !item.starts_with('-')))
    }
}

#[cfg(test)]
mod tests {
    use crate::model::Test;

    #[test]
    fn clangs_march_is_no_architecture() {
        let test =
            Test::read("t.c", "// RUN: %clang -target riscv32 -march=rv32i %s | FileCheck %s\n")
                .unwrap();
        assert_eq!(test.target(&test.checkers[0]).architecture(), Some("riscv32"));
    }

    #[test]
    fn march_overrides_the_triple_and_a_file_leads_to_its_writer() {
        let text = "; RUN: opt -mtriple=i686-linux %s | llc -march=x86-64 -mcpu=k8 -mattr=a,-b -o %t\n\
                    ; RUN: FileCheck %s < %t\n; RUN: llc < %s | FileCheck %s\ntarget triple = \"ve\"\n";
        let test = Test::read("t.ll", text).unwrap();
        let [first, second] = [0, 1].map(|index| test.target(&test.checkers[index]));
        assert_eq!(first.effective_triple().as_deref(), Some("x86_64-linux"));
        assert_eq!(first.processor, Some("k8"));
        assert_eq!(first.features().collect::<Vec<_>>(), [("a", true), ("b", false)]);
        assert_eq!(second.architecture(), Some("ve"));
    }
}
