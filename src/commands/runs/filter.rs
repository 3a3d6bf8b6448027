//! Which RUN lines a command is about.

use super::option::{Setting, facts};
use crate::lit::RunLine;
use crate::lit::shell::Command;
use crate::model::Test;

/// The programs that turn a test into code.
const COMPILERS: &[&str] = &["llc", "opt", "llvm-mc", "llvm-mca", "clang"];

#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// All of these must hold for a line.
    wanted: Vec<Setting>,
    /// None of these may.
    unwanted: Vec<Setting>,
    /// A test with a line of which all these hold has no matching line.
    missing: Vec<Setting>,
}

pub fn members(settings: &[Setting]) -> Vec<Setting> {
    settings.iter().flat_map(Setting::members).collect()
}

impl Filter {
    pub fn new(wanted: &[Setting], unwanted: &[Setting], missing: &[Setting]) -> Self {
        Self { wanted: members(wanted), unwanted: members(unwanted), missing: members(missing) }
    }

    /// The indexes of the matching RUN lines. Those of a suite's preamble are not the test's.
    pub fn runs(&self, test: &Test) -> Vec<usize> {
        let own =
            (0..test.script.runs.len()).filter(|&run| !test.script.runs[run].lines.is_empty());
        let all_hold = |settings: &[Setting], run| settings.iter().all(|s| holds(s, test, run));
        if !self.missing.is_empty() && own.clone().any(|run| all_hold(&self.missing, run)) {
            return Vec::new();
        }
        let is_unwanted = |run| self.unwanted.iter().any(|setting| holds(setting, test, run));
        own.filter(|&run| all_hold(&self.wanted, run) && !is_unwanted(run)).collect()
    }

    /// The command of a line that a new option belongs to: the one that the conditions are about.
    pub fn subject<'r>(&self, run: &'r RunLine) -> Option<&'r Command> {
        let is_meant = |command: &&Command| self.wanted.iter().any(|s| holds_for(s, command));
        let named = self.wanted.iter().find(|setting| setting.name == "tool");
        named
            .and_then(|tool| tools(run).find(|command| holds_for(tool, command)))
            .or_else(|| tools(run).find(is_meant))
            .or_else(|| compiler(run))
    }
}

/// The commands of a line, apart from FileCheck.
pub fn tools(run: &RunLine) -> impl Iterator<Item = &Command> {
    run.commands().filter(|command| command.program() != "FileCheck")
}

/// The last compiler of a line.
pub fn compiler(run: &RunLine) -> Option<&Command> {
    tools(run).filter(|command| COMPILERS.contains(&command.program())).last()
}

fn holds(setting: &Setting, test: &Test, run: usize) -> bool {
    let line = &test.script.runs[run];
    let is_implied = match setting.name.as_str() {
        "prefix" => {
            let own = test.checkers.iter().filter(|checker| checker.run == run);
            own.flat_map(|checker| &checker.prefixes).any(|prefix| setting.accepts(prefix))
        }
        // The triple may also come from `-march` or from the module.
        "mtriple" => compiler(line).is_some_and(|command| {
            let triple = test.target_of(std::slice::from_ref(command), None).effective_triple();
            triple.is_some_and(|triple| setting.accepts(&triple))
        }),
        _ => false,
    };
    is_implied || tools(line).any(|command| holds_for(setting, command))
}

fn holds_for(setting: &Setting, command: &Command) -> bool {
    if setting.name == "tool" {
        return setting.accepts(command.program());
    }
    // `global-isel` is not true of `-global-isel=0`.
    let is_off = |value: &str| setting.value.is_none() && setting.name != "O" && value == "0";
    let facts = facts(command);
    facts
        .iter()
        .any(|(name, value)| *name == setting.name && setting.accepts(value) && !is_off(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_match_by_meaning() {
        let text = "; RUN: llc -mcpu=gfx1100 -mattr=a,-b -O2 -global-isel=0 < %s | FileCheck %s\n\
                    ; RUN: llc --mcpu gfx1101 \\\n; RUN:   -global-isel %s | FileCheck %s -check-prefix=G\n\
                    ; RUN: %clang_cc1 -triple r600 -target-cpu gfx1100 -target-feature +a %s\n\
                    ; DEFINE: %{llc} = llc -mcpu=gfx900\n; RUN: %{llc} -global-isel=true\n\
                    target triple = \"amdgcn--\"\n";
        let test = Test::read("t.ll", text).unwrap();
        let settings = |list: &str| -> Vec<Setting> {
            list.split_whitespace().map(|setting| setting.parse().unwrap()).collect()
        };
        for (wanted, unwanted, missing, runs) in [
            ("mcpu=gfx1100", "", "", &[0, 2][..]),
            ("target-cpu=gfx11* tool=llc", "", "", &[0, 1]),
            ("mattr=+a", "", "", &[0, 2]),
            ("mattr=-b,a O2", "", "", &[0]),
            ("mattr=b", "", "", &[]),
            ("global-isel", "", "", &[1, 3]),
            ("--global-isel=false", "", "", &[0]),
            ("mtriple=amdgcn*", "prefix=G", "", &[0, 3]),
            ("mcpu=gfx900", "", "mcpu=gfx1200", &[3]),
            ("mcpu=gfx900", "", "mcpu=gfx1101", &[]),
        ] {
            let filter = Filter::new(&settings(wanted), &settings(unwanted), &settings(missing));
            assert_eq!(filter.runs(&test), runs, "{wanted}");
        }
    }
}
