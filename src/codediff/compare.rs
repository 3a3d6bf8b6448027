//! Finds the functions whose checks differ between two versions of a test, RUN line by RUN line.

use std::collections::{BTreeMap, BTreeSet};

use super::class::Class;
use super::code::{Body, Syntax};
use super::run::{self, Run};
use crate::generators;
use crate::model::Test;
use crate::model::{Block, Ownership, Unit, names_in};
use crate::syntax::Kind;

/// One version of a test.
pub struct Side<'a> {
    pub test: &'a Test<'a>,
    pub runs: Vec<Run<'a>>,
    pub is_generated: bool,
    ownership: Ownership<'a>,
    /// Each function that the test defines or has a label for, with its blocks.
    functions: BTreeMap<Unit<'a>, Vec<&'a Block<'a>>>,
}

/// What one or more RUN lines check for a function.
#[derive(Clone, Debug)]
pub struct Checks<'a> {
    pub body: Body<'a>,
    /// The prefix and the index of the first line of the last block.
    pub prefix: &'a str,
    pub line: usize,
    /// Whether it can be taken for all of the function's code.
    is_whole: bool,
}

/// One change to one function, and the RUN lines that see it.
#[derive(Debug)]
pub struct Difference<'a> {
    pub class: Class,
    pub old: Option<Checks<'a>>,
    pub new: Option<Checks<'a>>,
    /// Indexes into the runs of the old and the new side.
    pub runs: Vec<(Option<usize>, Option<usize>)>,
}

impl<'a> Side<'a> {
    pub fn new(test: &'a Test<'a>) -> Self {
        let file = &test.file;
        let ownership = generators::ownership(test);
        let mut functions: BTreeMap<_, Vec<&Block>> =
            file.functions.iter().map(|f| (Unit::function(f), Vec::new())).collect();
        for block in test.blocks.iter() {
            // The compiler makes functions of its own, as when it outlines.
            let created = || {
                let name = names_in(block.label()?).next()?;
                ownership.is_generated(block.line()).then(|| Unit::function_named(name))
            };
            let defined = block.function.map(|index| Unit::function(&file.functions[index]));
            if let Some(unit) = defined.or_else(created) {
                functions.entry(unit).or_default().push(block);
            }
        }
        let is_generated = generators::of_test(test).iter().any(|g| g.script().checks_machine_code);
        Self { test, runs: run::runs(test), is_generated, ownership, functions }
    }

    /// Which of a function's blocks a RUN line reads.
    fn read_by(&self, function: Unit<'a>, run: Option<usize>) -> Vec<&Block<'a>> {
        let checker = run.map(|run| self.runs[run].checker).filter(|c| c.sees(function.part));
        let blocks = self.functions.get(&function).into_iter().flatten().copied();
        blocks.filter(|block| checker.is_some_and(|c| c.has_prefix(block.prefix))).collect()
    }

    fn checks(&self, blocks: &[&Block<'a>], run: Option<usize>) -> Option<Checks<'a>> {
        let (last, run) = (blocks.last()?, &self.runs[run?]);
        let directives = || {
            let all = blocks.iter().flat_map(|block| &block.directives).map(|(_, d)| d);
            all.filter(|directive| !matches!(directive.kind, Kind::Label | Kind::Not))
        };
        let is_mir = blocks
            .iter()
            .filter_map(|b| b.label())
            .any(|l| l.trim_start_matches("{{^}}").starts_with("name:"));
        let mut patterns = Vec::with_capacity(last.directives.len());
        patterns.extend(directives().map(|directive| directive.pattern.trim_ascii()));
        // A generated test may hold hand-written checks too. Filters and old formats lack `-NEXT`.
        let is_unbroken = patterns.len() > 1
            && directives().skip(1).all(|d| matches!(d.kind, Kind::Next | Kind::Empty));
        // Generated assembly keeps its indentation.
        let is_single_unindented =
            !is_mir && patterns.len() == 1 && directives().all(|d| !d.pattern.starts_with("  "));
        let is_whole = is_unbroken
            || (self.is_generated
                && self.ownership.is_generated(last.line())
                && !is_single_unindented
                && directives().all(|d| matches!(d.kind, Kind::Plain | Kind::Next | Kind::Empty)));
        let body = Body { patterns, syntax: Syntax { target: run.target, is_mir } };
        Some(Checks { body, prefix: last.prefix, line: last.line(), is_whole })
    }
}

/// The functions that differ, in the order of their names, each with its distinct changes.
pub fn differences<'a, 's>(
    old: &'s Side<'a>,
    new: &'s Side<'a>,
) -> impl Iterator<Item = (Unit<'a>, Vec<Difference<'a>>)> + 's {
    let runs = run::pair(&old.runs, &new.runs);
    let mut functions = BTreeSet::new();
    if old.is_generated || new.is_generated {
        functions.extend(old.functions.keys().chain(new.functions.keys()).copied());
    }
    (functions.into_iter())
        .map(move |function| (function, differences_in(function, old, new, &runs)))
        .filter(|(_, differences)| !differences.is_empty())
}

fn differences_in<'a>(
    function: Unit<'a>,
    old_side: &Side<'a>,
    new_side: &Side<'a>,
    runs: &[(Option<usize>, Option<usize>)],
) -> Vec<Difference<'a>> {
    let mut found: Vec<Difference> = Vec::new();
    for &(old_run, new_run) in runs {
        let old = old_side.checks(&old_side.read_by(function, old_run), old_run);
        let new = new_side.checks(&new_side.read_by(function, new_run), new_run);
        if patterns(&old) == patterns(&new) {
            continue;
        }
        let is_same = |known: &&mut Difference| {
            patterns(&known.old) == patterns(&old)
                && patterns(&known.new) == patterns(&new)
                && target(&known.old, &known.new) == target(&old, &new)
        };
        if let Some(known) = found.iter_mut().find(is_same) {
            known.runs.push((old_run, new_run));
            continue;
        }
        let class = match (&old, &new) {
            (_, None) if !new_side.functions.contains_key(&function) => Class::Removed,
            (None, _) if !old_side.functions.contains_key(&function) => Class::Added,
            (_, None) => Class::CoverageLost,
            (None, _) => Class::NewlyChecked,
            (Some(old), Some(new)) if !old.is_whole && !new.is_whole => continue,
            (Some(old), Some(_)) if !old.is_whole => Class::NewlyChecked,
            (Some(_), Some(new)) if !new.is_whole => Class::CoverageLost,
            (Some(old), Some(new)) if old.body.syntax.is_mir != new.body.syntax.is_mir => {
                Class::NewlyChecked
            }
            (Some(old), Some(new)) => Class::of(&old.body, &new.body),
        };
        found.push(Difference { class, old, new, runs: vec![(old_run, new_run)] });
    }
    found
}

fn patterns<'s, 'a>(checks: &'s Option<Checks<'a>>) -> Option<&'s [&'a str]> {
    checks.as_ref().map(|checks| &checks.body.patterns[..])
}

fn target(old: &Option<Checks>, new: &Option<Checks>) -> &'static str {
    new.as_ref().or(old.as_ref()).map_or("", |checks| checks.body.syntax.target.name)
}

impl Difference<'_> {
    pub fn target(&self) -> &'static str {
        target(&self.old, &self.new)
    }
}
