//! The RUN lines of the mca, mc and known-bits generators, and the prefixes that they can share.

use super::per_function::gaps;
use super::per_function::trailer::Trailer;
use super::{Context, Findings, escape, mca};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::text::excerpt;
use crate::filecheck::Checker;
use crate::lit::paths;
use crate::lit::shell::Command;
use crate::model::{Test, Unit};
use crate::prefix::assign::{Order, PrefixTable};
use crate::prefix::{FunctionAgreement, Placement};
use crate::syntax::options::Key;
use crate::syntax::{Edits, Prefixes};

/// The first command of a checker's pipeline, if that is one of these tools and reads the test.
pub fn first_command<'c>(
    checker: &'c Checker,
    tool: &str,
    other_tool: Option<&str>,
) -> Option<&'c Command> {
    let is_piped = checker.input_file.is_none() && checker.part.is_none();
    checker.producer.first().filter(|command| {
        (command.program() == tool || Some(command.program()) == other_tool)
            && is_piped
            && command.texts().any(paths::is_test)
    })
}

/// The checkers whose checks are generated, of those that `can_generate`. The scripts take only a
/// line that spells out the tool. Others are taken on request, or if there is no such line.
pub fn select(test: &Test, complete: bool, can_generate: impl Fn(&Checker) -> bool) -> Vec<usize> {
    let is_spelt_out = |&index: &usize| {
        let checker = &test.checkers[index];
        let program = checker.producer.first().map(Command::program);
        // The llvm-mca script takes no tab for a space.
        let is_space = |c: char| c == ' ' || (c == '\t' && program != Some(mca::SCRIPT.tool));
        let mut words = test.script.runs[checker.run].written.trim_start().split(is_space);
        checker.step == 0 && words.find(|word| !["", "not"].contains(word)) == program
    };
    let mut indexes: Vec<usize> =
        (0..test.checkers.len()).filter(|&index| can_generate(&test.checkers[index])).collect();
    if !complete && indexes.iter().any(is_spelt_out) {
        indexes.retain(is_spelt_out);
    }
    indexes
}

/// The prefixes of these checkers.
pub fn prefixes_of<'t>(test: &'t Test, checkers: &[usize]) -> Prefixes<'t> {
    checkers.iter().flat_map(|&index| test.checkers[index].prefix_set()).collect()
}

/// What each RUN line prints for one unit, as lines. RUN lines that print nothing have no class.
pub struct Variants<'v, T> {
    pub class_of_run: Vec<Option<usize>>,
    /// The distinct outputs, in the order of their first RUN lines.
    pub classes: Vec<&'v [T]>,
}

impl<'v, T: PartialEq> Variants<'v, T> {
    pub fn new(printed: impl IntoIterator<Item = &'v [T]>) -> Self {
        let mut classes: Vec<&[T]> = Vec::new();
        let classify = |lines: &'v [T]| {
            (!lines.is_empty()).then(|| {
                classes.iter().position(|class| *class == lines).unwrap_or_else(|| {
                    classes.push(lines);
                    classes.len() - 1
                })
            })
        };
        Self { class_of_run: printed.into_iter().map(classify).collect(), classes }
    }

    pub fn of(&self, run: usize) -> &'v [T] {
        self.class_of_run[run].map_or(&[], |class| self.classes[class])
    }

    /// For `--fix-prefixes` and `share`, given how many lines a block has besides its output.
    pub fn agreement(&self, extra_lines: usize) -> FunctionAgreement {
        let lines = self.classes.iter().map(|class| class.len() + extra_lines).collect();
        FunctionAgreement { bodies: self.class_of_run.clone(), lines }
    }
}

pub struct Runs<'a> {
    cx: &'a Context<'a>,
    /// For each RUN line, the index of its checker.
    pub checkers: Vec<usize>,
    /// With each RUN line's prefixes as written.
    pub table: PrefixTable<'a>,
    pub prefixes: Prefixes<'a>,
    /// For each prefix, those of the RUN lines that lack it.
    foreign: Vec<Prefixes<'a>>,
}

impl<'a> Runs<'a> {
    pub fn new(cx: &'a Context<'a>, checkers: Vec<usize>) -> Self {
        let all = &cx.test.checkers;
        let lists = checkers.iter().map(|&index| all[index].prefixes.iter().map(String::as_str));
        let table = PrefixTable::new(lists, Order::AsWritten);
        let foreign = |name: &&str| {
            all.iter().filter(|c| !c.has_prefix(name)).flat_map(Checker::prefix_set).collect()
        };
        let foreign = table.names.iter().map(foreign).collect();
        Self { cx, prefixes: prefixes_of(cx.test, &checkers), checkers, table, foreign }
    }

    pub fn checker(&self, run: usize) -> &'a Checker {
        &self.cx.test.checkers[self.checkers[run]]
    }

    /// For each prefix, whether all its RUN lines print the same, be it nothing.
    pub fn agreeing<T>(&self, variants: &Variants<T>) -> Vec<bool> {
        let class = |run: usize| variants.class_of_run[run];
        let agree = |runs: &Vec<usize>| runs.iter().all(|&run| class(run) == class(runs[0]));
        self.table.runs.iter().map(agree).collect()
    }

    /// The RUN lines that print something, but have none of the chosen prefixes.
    pub fn left_out<T>(&self, variants: &Variants<T>, chosen: &[usize]) -> Vec<usize> {
        let is_left_out = |&run: &usize| {
            variants.class_of_run[run].is_some()
                && !self.table.of_run[run].iter().any(|prefix| chosen.contains(prefix))
        };
        (0..self.checkers.len()).filter(is_left_out).collect()
    }

    /// A line of output as a pattern under this prefix.
    pub fn pattern(&self, prefix: usize, text: &str) -> String {
        escape::directives(&escape::brackets(text), &self.foreign[prefix]).into_owned()
    }

    /// Notes that these RUN lines get no check of a unit. The guard refuses that for one that
    /// `was_checked`, and the others get a warning.
    pub fn report<T: PartialEq + AsRef<str>>(
        &self,
        findings: &mut Findings,
        (unit, line): (Unit, usize),
        variants: &Variants<T>,
        left_out: &[usize],
        was_checked: impl Fn(usize) -> bool,
    ) {
        let (lost, unchecked): (Vec<usize>, Vec<usize>) =
            left_out.iter().partition(|&&run| was_checked(run));
        if let Some(text) = lost.first().and_then(|&run| self.disagreement(variants, run)) {
            findings.disagreements.insert(unit.key(), text);
        }
        if let Some(&run) = unchecked.first() {
            let agreeing = self.agreeing(variants);
            let is_conflict = self.table.of_run[run].iter().all(|&prefix| !agreeing[prefix]);
            let places: Vec<usize> = unchecked.iter().map(|&run| self.checkers[run]).collect();
            let warning = gaps::uncovered(self.cx, unit.name, line, &places, is_conflict);
            findings.diagnostics.push(warning);
        }
    }

    /// Who shares the narrowest of a RUN line's prefixes but prints something else, and what.
    fn disagreement<T: PartialEq + AsRef<str>>(
        &self,
        variants: &Variants<T>,
        run: usize,
    ) -> Option<String> {
        let differs = |other: &&usize| variants.class_of_run[**other] != variants.class_of_run[run];
        let rivals = (self.table.of_run[run].iter())
            .filter_map(|&prefix| Some((prefix, *self.table.runs[prefix].iter().find(differs)?)));
        let (prefix, other) = rivals.min_by_key(|(prefix, _)| self.table.runs[*prefix].len())?;
        let pair = [run.min(other), run.max(other)];
        let same = variants.of(run).iter().zip(variants.of(other)).take_while(|(a, b)| a == b);
        let first = same.count();
        let commands = pair.map(|run| excerpt(&self.cx.test.describe(self.checker(run)), 1));
        let outputs = pair.map(|run| {
            let shown = variants.of(run).get(first).map_or("(nothing)", |line| line.as_ref());
            format!("line {}: {}", self.checker(run).line + 1, excerpt(shown.trim(), 1))
        });
        Some(format!(
            "these share the prefix {} but disagree:\n  {}\nfirst at:\n  {}\n",
            self.table.names[prefix],
            commands.join("\n  "),
            outputs.join("\n  ")
        ))
    }

    /// The findings before any unit is looked at: a notice for each RUN line that is skipped.
    pub fn findings(&self, order: Order) -> Findings {
        let mut findings = Findings::default();
        (findings.agreement.checkers, findings.agreement.order) = (self.checkers.clone(), order);
        for (index, checker) in self.cx.test.checkers.iter().enumerate() {
            if !self.checkers.contains(&index) && self.cx.test.file.notes.len() < 2 {
                let message = format!(
                    "this RUN line is skipped: {} takes no line of this form",
                    self.cx.script.file
                );
                let notice = Diagnostic::note(Code::SkippedRunLine, message);
                findings.diagnostics.push(notice.at(checker.line));
            }
        }
        findings
    }

    /// The prefixes that FileCheck would reject as unused, once only `written` have new checks.
    pub fn missed_by_filecheck(&self, written: &Prefixes, edits: &Edits) -> Prefixes<'a> {
        let is_required = |prefix: usize| {
            self.table.runs[prefix].iter().any(|&run| !self.checker(run).allows_unused_prefixes())
        };
        let names = self.table.names.iter().enumerate();
        let mut missed: Prefixes = names
            .filter(|&(prefix, name)| !written.contains(name) && is_required(prefix))
            .map(|(_, name)| *name)
            .collect();
        for (index, line) in self.cx.test.file.lines.iter().enumerate() {
            if !edits.removes(index) && line.find_check(&missed).is_some() {
                missed.retain(|name| line.find_check(&[*name].into()).is_none());
            }
        }
        missed
    }

    /// The new list of unused prefixes. Entries of other generators' RUN lines stay.
    pub fn trailer(&self, old: &Trailer<'a>, mut entries: Prefixes<'a>, marker: &str) -> String {
        if !self.cx.settings.last().options.is_on(Key::Trailer) {
            entries.clear();
        }
        entries.extend(old.listed.intersection(&(&self.cx.test.prefixes() - &self.prefixes)));
        Trailer::text(marker, &entries)
    }

    /// Where the generator writes, given edits that remove the old checks.
    pub fn placement(&self, edits: &Edits, has_trailer: bool) -> Placement {
        let lines = 0..self.cx.test.file.lines.len();
        let replaced = lines.filter(|&line| edits.removes(line)).collect();
        Placement { replaced, has_trailer, ..Placement::default() }
    }
}
