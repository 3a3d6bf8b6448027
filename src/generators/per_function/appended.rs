//! `--include-generated-funcs`: checks at the end of the test, since some have no function in it.

use std::collections::{HashMap, HashSet};

use super::blocks::{Position, RunLines, separate};
use super::body::{Body, Variants};
use super::listing::Printed;
use super::{Drafter, gaps};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::model::{Unit, names_in};

/// A function's index with the prefix of its block. Without a prefix it yields only a separator.
pub type Entry = (usize, Option<usize>);

pub struct Appendix<'a> {
    pub run_lines: RunLines<'a>,
    names: Vec<&'a str>,
    pub variants: Vec<Variants<'a>>,
    /// For each function, whether each prefix can check it.
    usable: Vec<Vec<bool>>,
}

impl<'a> Drafter<'a, '_> {
    /// Moves every check to the end of the test, as the llc script does.
    pub(super) fn write_all_at_end(&mut self) -> Result<(), Halt> {
        self.remove_all_checks(";")?;
        self.append(";", if self.plan.test.file.is_mir() { 2 } else { 0 }, |_| true)
    }

    /// Removes the checks and separators that have this comment marker.
    pub(super) fn remove_all_checks(&mut self, marker: &str) -> Result<(), Halt> {
        let (file, settings) = (&self.plan.test.file, &self.plan.settings);
        if settings.is_for_one_function {
            let message = "--function cannot be used on a test with --include-generated-funcs";
            let help = "its checks stand together at the end; update all of them";
            return Err(Diagnostic::error(Code::BadOption, message).at(0).help(help).fail());
        }
        let is_old = |&index: &usize| {
            let line = &file.lines[index];
            line.text.trim_ascii_start().starts_with(marker)
                && settings.is_enabled(index)
                && (line.is_separator() || line.check(&self.prefixes).is_some())
        };
        let old: Vec<usize> = (0..file.lines.len()).filter(is_old).collect();
        self.edits.remove(old);
        Ok(())
    }

    /// Adds checks for the functions that the test does not define.
    pub(super) fn write_rest_at_end(&mut self) -> Result<(), Halt> {
        let file = &self.plan.test.file;
        let marker = file.comment_marker();
        let is_old = |&index: &usize| {
            let line = &file.lines[index];
            line.text == marker || line.check(&self.prefixes).is_some_and(|d| !d.is_placeholder())
        };
        let below = file.functions.last().map_or(0, |function| function.span.end)..file.lines.len();
        let old: Vec<usize> = below.filter(is_old).collect();
        self.edits.remove(old);
        let defined: HashSet<&str> = file.functions.iter().map(|function| function.name).collect();
        self.append(marker, 0, |function| !defined.contains(function.name))
    }

    /// The functions that get checks at the end. See [`Variants::with`] for `body_of`.
    pub(super) fn appendix(
        &self,
        is_wanted: impl Fn(&Printed) -> bool,
        body_of: impl Fn(&Printed, &str) -> Result<Body, Halt>,
    ) -> Result<Appendix<'a>, Halt> {
        let plan = self.plan;
        let local = plan.settings.last();
        let labelled: HashSet<&str> =
            plan.test.blocks.iter().filter_map(|block| block.label()).flat_map(names_in).collect();
        let adopts_all = (plan.settings.is_new && !plan.rules.checks_ir) || plan.request.complete;
        let run_lines = RunLines::new(plan, self.listings, None);
        let is_taken = |f: &Printed| !f.is_hidden || adopts_all || labelled.contains(f.name);
        let printed = run_lines.runs.iter().flat_map(|run| &run.functions);
        let wanted: HashSet<&str> =
            printed.filter(|f| is_wanted(f) && is_taken(f)).map(|f| f.name).collect();
        let names = merged_order(&run_lines, &wanted);
        let variants =
            names.iter().map(|name| Variants::with(&run_lines.runs, None, name, local, &body_of));
        let variants = variants.collect::<Result<Vec<_>, _>>()?;
        let usable_for = |variants: &Variants| {
            run_lines.table.runs.iter().map(|runs| variants.agree(runs)).collect()
        };
        let usable = variants.iter().map(usable_for).collect();
        Ok(Appendix { run_lines, names, variants, usable })
    }

    fn append(
        &mut self,
        marker: &str,
        indent: usize,
        is_wanted: impl Fn(&Printed) -> bool,
    ) -> Result<(), Halt> {
        let (plan, local) = (self.plan, self.plan.settings.last());
        let appendix =
            self.appendix(is_wanted, |function, output| Body::of(function, output, local))?;
        let entries = appendix.by_prefix().unwrap_or_else(|| appendix.by_function());

        let position = Position { marker, indent: indent..=indent, is_in_block: false, local };
        let mut text = String::new();
        let Appendix { run_lines, variants, .. } = &appendix;
        for &(function, prefix) in &entries {
            if !text.is_empty() {
                separate(&mut text, marker);
            }
            if let Some(prefix) = prefix {
                let runs = &run_lines.table.runs[prefix];
                self.writer.write(
                    &mut text,
                    (run_lines, &variants[function]),
                    (prefix, runs),
                    &position,
                );
                self.trailer.note_block(run_lines.table.names[prefix], true);
            }
        }
        let kept_trailer = self.trailer.start.filter(|_| !plan.rules.lists_unused_prefixes);
        self.edits.insert(kept_trailer.unwrap_or(plan.test.file.lines.len()), text);
        self.report_appended(&appendix, &entries);
        Ok(())
    }

    pub(super) fn report_appended(&mut self, appendix: &Appendix<'a>, entries: &[Entry]) {
        let Appendix { run_lines, names, variants, .. } = appendix;
        let plan = self.plan;
        let written: HashSet<&Entry> = entries.iter().collect();
        let lines: HashMap<&str, usize> =
            plan.test.file.functions.iter().map(|f| (f.name, f.line())).collect();
        for (function, (name, variants)) in names.iter().zip(variants).enumerate() {
            let is_open = |&run: &usize| {
                variants.printed[run].is_some()
                    && !run_lines.table.of_run[run]
                        .iter()
                        .any(|&p| written.contains(&(function, Some(p))))
            };
            let open: Vec<usize> = (0..run_lines.runs.len()).filter(is_open).collect();
            let text =
                open.first().and_then(|&run| gaps::disagreement(plan, run_lines, variants, run));
            self.findings
                .disagreements
                .extend(text.map(|text| (Unit::function_named(name).key(), text)));
            let checkers: Vec<usize> =
                open.iter().map(|&run| run_lines.runs[run].checker).collect();
            self.warn_uncovered(name, lines.get(name).copied().unwrap_or(0), &checkers, true);
            self.record_agreement(run_lines, variants, |_| true);
        }
    }
}

/// The functions of all outputs, each after those that precede it in the first that has it.
fn merged_order<'a>(run_lines: &RunLines<'a>, wanted: &HashSet<&str>) -> Vec<&'a str> {
    let mut order: Vec<&str> = Vec::new();
    for run in &run_lines.runs {
        let places: HashMap<&str, usize> =
            order.iter().enumerate().map(|(at, name)| (*name, at)).collect();
        let mut merged = Vec::new();
        let (mut copied, mut added) = (0, HashSet::new());
        for function in run.functions.iter().filter(|function| wanted.contains(function.name)) {
            match places.get(function.name) {
                Some(&at) if at >= copied => {
                    merged.extend(&order[copied..=at]);
                    copied = at + 1;
                }
                None if added.insert(function.name) => merged.push(function.name),
                _ => {}
            }
        }
        merged.extend(&order[copied..]);
        order = merged;
    }
    order
}

impl Appendix<'_> {
    /// The script's order: all functions under one prefix, then all under the next. `None` if that
    /// would have a RUN line check a function twice, or out of order.
    pub fn by_prefix(&self) -> Option<Vec<Entry>> {
        let table = &self.run_lines.table;
        let indexes: HashMap<&str, usize> =
            self.names.iter().enumerate().map(|(at, n)| (*n, at)).collect();
        let (mut entries, mut written) = (Vec::new(), HashSet::new());
        let mut reached = vec![None; table.of_run.len()];
        for &prefix in table.of_run.iter().flatten() {
            let first = self.run_lines.runs[table.runs[prefix][0]];
            for &function in first.functions.iter().filter_map(|printed| indexes.get(printed.name))
            {
                if !self.usable[function][prefix] {
                    let printed = self.variants[function].printed[table.runs[prefix][0]];
                    entries.extend(printed.filter(|p| !p.is_hidden).map(|_| (function, None)));
                } else if written.insert((function, prefix)) {
                    for &run in &table.runs[prefix] {
                        let line = self.variants[function].printed[run].map(|printed| printed.line);
                        if std::mem::replace(&mut reached[run], line) >= line {
                            return None;
                        }
                    }
                    entries.push((function, Some(prefix)));
                }
            }
        }
        Some(entries)
    }

    pub fn by_function(&self) -> Vec<Entry> {
        let blocks = |(function, usable): (usize, &Vec<bool>)| {
            self.run_lines
                .table
                .choose(usable)
                .into_iter()
                .map(move |prefix| (function, Some(prefix)))
        };
        self.usable.iter().enumerate().flat_map(blocks).collect()
    }
}
