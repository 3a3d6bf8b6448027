//! What a RUN line compiles for.

use std::borrow::Cow;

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
    /// From `-mcpu` or, failing that, from the triple.
    pub processor: Option<Cow<'a, str>>,
    /// The value of each `-mattr`, such as `+a,-b`.
    pub feature_lists: Vec<&'a str>,
}

impl<'a> Target<'a> {
    pub(super) fn read(commands: &'a [Command], in_module: Option<&'a str>) -> Self {
        let values = |names: &'static [&'static str]| {
            let of = move |command: &'a Command| names.iter().flat_map(|name| command.values(name));
            commands.iter().flat_map(of)
        };
        let triple = values(TRIPLE).last().or(in_module);
        Self {
            triple,
            // To clang, `-march` names a processor or a set of extensions.
            march: (commands.iter().filter(|command| !command.program().contains("clang")))
                .flat_map(|command| ARCHITECTURE.iter().flat_map(|name| command.values(name)))
                .last(),
            processor: (values(PROCESSOR).last().map(Cow::Borrowed))
                .or_else(|| Self::processor_in(triple?).map(Cow::Owned)),
            feature_lists: values(FEATURES).collect(),
        }
    }

    /// The processor that a triple names: `amdgpu11.00-amd-amdpal` is for gfx1100.
    pub fn processor_in(triple: &str) -> Option<String> {
        let (major, minor) = triple.split('-').next()?.strip_prefix("amdgpu")?.split_once('.')?;
        Some(format!("gfx{major}{minor}"))
    }

    /// Such a triple, for another processor.
    pub fn triple_for(triple: &str, processor: &str) -> Option<String> {
        Self::processor_in(triple)?;
        let version =
            processor.strip_prefix("gfx").filter(|v| v.chars().all(char::is_alphanumeric))?;
        let (major, minor) =
            version.split_at_checked(if version.starts_with('1') { 2 } else { 1 })?;
        let system = triple.find('-').map_or("", |at| &triple[at..]);
        (minor.len() > 1).then(|| format!("amdgpu{major}.{minor}{system}"))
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

    /// As it is spelt, such as `thumbv7m`, unless that names the processor too.
    pub fn architecture(&self) -> Option<&'a str> {
        let spelt = self.march.or_else(|| self.triple?.split('-').next())?;
        Some(if Self::processor_in(spelt).is_some() { "amdgcn" } else { spelt })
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
    fn a_triple_may_name_the_processor() {
        for (triple, processor) in
            [("amdgpu9.0a", "gfx90a"), ("amdgpu12.50s-amd-amdhsa", "gfx1250s")]
        {
            let text = format!("; RUN: llc -mtriple={triple} < %s | FileCheck %s\n");
            let test = Test::read("t.ll", &text).unwrap();
            let target = test.target(&test.checkers[0]);
            assert_eq!(
                (target.processor.as_deref(), target.architecture()),
                (Some(processor), Some("amdgcn"))
            );
            let other = super::Target::triple_for(triple, "gfx600").unwrap();
            assert_eq!(super::Target::triple_for(&other, processor).unwrap(), triple);
        }
    }

    #[test]
    fn march_overrides_the_triple_and_a_file_leads_to_its_writer() {
        let text = "; RUN: opt -mtriple=i686-linux %s | llc -march=x86-64 -mcpu=k8 -mattr=a,-b -o %t\n\
                    ; RUN: FileCheck %s < %t\n; RUN: llc < %s | FileCheck %s\ntarget triple = \"ve\"\n";
        let test = Test::read("t.ll", text).unwrap();
        let [first, second] = [0, 1].map(|index| test.target(&test.checkers[index]));
        assert_eq!(first.effective_triple().as_deref(), Some("x86_64-linux"));
        assert_eq!(first.processor.as_deref(), Some("k8"));
        assert_eq!(first.features().collect::<Vec<_>>(), [("a", true), ("b", false)]);
        assert_eq!(second.architecture(), Some("ve"));
    }
}
