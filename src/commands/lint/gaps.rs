//! Functions of a generated test that one of its RUN lines does not check.

use std::collections::{BTreeSet, HashSet};

use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::text::{count, excerpt};
use crate::filecheck::Checker;
use crate::generators;
use crate::model::Test;
use crate::model::coverage::{blocks, coverage};
use crate::syntax::options::{Key, Options};
use crate::syntax::{Function, TestFile, note};

/// How many RUN lines a finding quotes.
const MAX_QUOTED: usize = 4;

/// A hand-written test checks what its author chose, and other generators' passes may delete
/// functions, so only llc and MIR tests have gaps.
pub fn find(test: &Test) -> Vec<Diagnostic> {
    let file = &test.file;
    let is_ours =
        |note: &&note::Note| generators::ALL.iter().any(|g| g.script == note.script_name());
    let Some(note) = file.notes.iter().find(is_ours) else { return Vec::new() };
    let switches = switches(file, note.arguments);
    let covered = coverage(test);
    let generated = generated_checkers(test);
    let has_mir = file.functions.iter().any(Function::is_mir);
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for function in file.functions.iter().filter(|function| function.is_mir() == has_mir) {
        let key = (function.part, function.name);
        let switch =
            switches[..switches.partition_point(|(line, _)| *line <= function.line())].last();
        if !seen.insert(key) || switch.is_some_and(|(_, is_enabled)| !is_enabled) {
            continue;
        }
        let (checking, missing): (Vec<usize>, Vec<usize>) = (generated.iter())
            .filter(|&&index| test.checkers[index].sees(function.part))
            .partition(|&&index| covered[index].contains(&key));
        if missing.is_empty() || (checking.is_empty() && may_emit_no_code(file, function)) {
            continue;
        }
        let name = function.name;
        let (message, fix) = match checking.is_empty() {
            true => (format!("no RUN line checks `{name}`"), "update --complete --fix-prefixes"),
            false => (
                format!("`{name}` is not checked by {}", count(missing.len(), "RUN line")),
                "update --fix-prefixes",
            ),
        };
        let quoted = missing.iter().filter(|_| !checking.is_empty());
        let runs: Vec<String> = quoted.map(|&index| test.describe(&test.checkers[index])).collect();
        let finding = Diagnostic::warning(Code::Uncovered, message).at(function.line());
        found.push(finding.about(name).detail(excerpt(&runs.join("\n"), MAX_QUOTED)).fix(fix));
    }
    found
}

/// The checkers that are meant to check every function: those with a labelled block in one, and
/// those with no directive at all, which is what RUN lines that always disagree are left with.
fn generated_checkers(test: &Test) -> Vec<usize> {
    let blocks = blocks(&test.file, &test.prefixes());
    let used: BTreeSet<&str> = blocks.iter().map(|block| block.prefix).collect();
    let labelled: BTreeSet<&str> = (blocks.iter())
        .filter(|block| block.function.is_some() && block.label().is_some())
        .filter(|block| block.inside || block.directives.len() > 1)
        .map(|block| block.prefix)
        .collect();
    let is_generated = |checker: &Checker| {
        let own = checker.prefix_set();
        let is_from_llc = checker
            .producer
            .last()
            .is_some_and(|last| last.program() == "llc" && !last.is_negated());
        is_from_llc && (!own.is_disjoint(&labelled) || own.is_disjoint(&used))
    };
    (0..test.checkers.len()).filter(|&index| is_generated(&test.checkers[index])).collect()
}

/// Each line at which `--enable` or `--disable` takes effect, with which of the two it is.
fn switches(file: &TestFile, saved: &str) -> Vec<(usize, bool)> {
    let later = (file.lines.iter().enumerate())
        .filter(|(_, line)| line.directive.is_some_and(|d| d.word == "UTC_ARGS"))
        .filter_map(|(index, line)| Some((index, note::arguments_in(line.text)?)));
    (std::iter::once((0, saved)).chain(later))
        .filter_map(|(index, text)| {
            let options = Options::parse(text).ok()?.only(|key| key == Key::Enabled);
            (!options.0.is_empty()).then(|| (index, options.is_on(Key::Enabled)))
        })
        .collect()
}

/// Whether the compiler may inline or drop it, so that there is nothing to check.
fn may_emit_no_code(file: &TestFile, function: &Function) -> bool {
    const LINKAGES: &[&str] = &["available_externally", "internal", "private", "linkonce_odr"];
    let header = file.lines[function.span.start].text.split('@').next().unwrap_or_default();
    header.split_whitespace().any(|word| LINKAGES.contains(&word))
}
