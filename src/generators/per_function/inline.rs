//! Checks inside each function of the test, which is the usual layout.

use super::blocks::{Position, RunLines, separate};
use super::body::{Format, Variants};
use super::insertion::{InsertionPoint, Source, Visibility};
use super::plan::have_generated_form;
use super::{Drafter, gaps, handwritten};
use crate::base::diagnostic::Halt;
use crate::base::release::Behaviour;
use crate::model::Unit;

/// One function under the RUN lines that read it.
struct Candidate<'s, 'a> {
    point: &'s InsertionPoint,
    run_lines: &'s RunLines<'a>,
    variants: Variants<'s>,
    /// For each RUN line, whether it checked the function before.
    was_checked: Vec<bool>,
    /// Whether the output that LLVM's script would miss counts.
    sees_hidden: bool,
}

impl Candidate<'_, '_> {
    fn is_visible(&self, run: usize) -> bool {
        self.variants.printed[run].is_some_and(|function| self.sees_hidden || !function.is_hidden)
    }

    fn visible_runs(&self, prefix: usize) -> Vec<usize> {
        self.run_lines.table.runs[prefix]
            .iter()
            .copied()
            .filter(|&run| self.is_visible(run))
            .collect()
    }

    fn is_covered(&self, chosen: &[usize], run: usize) -> bool {
        self.run_lines.table.of_run[run].iter().any(|prefix| chosen.contains(prefix))
    }
}

impl<'a> Drafter<'a, '_> {
    pub(super) fn write_inline(&mut self) -> Result<(), Halt> {
        let (plan, settings) = (self.plan, &self.plan.settings);
        let file = &plan.test.file;
        let found =
            (plan.generator.insertion_points)(&Source { file, prefixes: &self.prefixes, settings });
        self.edits.remove(found.stray_lines);
        let same_part = |a: &InsertionPoint, b: &InsertionPoint| {
            file.functions[a.function].part == file.functions[b.function].part
        };
        for points in found.points.chunk_by(same_part) {
            let run_lines =
                RunLines::new(plan, self.listings, file.functions[points[0].function].part);
            for point in points {
                self.visit(point, &run_lines)?;
            }
        }
        Ok(())
    }

    /// Whether a function that LLVM's script does not reach gets checks all the same.
    fn adopts(&self, point: &InsertionPoint) -> bool {
        let mut old =
            self.plan.test.blocks.of(point.function).filter(|b| b.is_inside_with(&self.prefixes));
        self.adopts_all(point)
            || if point.visibility == Visibility::InsideAnother {
                old.next().is_some()
            } else {
                have_generated_form(old, self.plan.settings.at(point.at))
            }
    }

    fn adopts_all(&self, point: &InsertionPoint) -> bool {
        let is_below_trailer = self.trailer.start.is_some_and(|start| start < point.at);
        self.plan.settings.is_new
            || self.plan.request.complete
            || self
                .plan
                .request
                .adopted
                .contains(self.plan.test.file.functions[point.function].name)
            || (is_below_trailer && self.plan.rules.lists_unused_prefixes)
    }

    fn visit(&mut self, point: &InsertionPoint, run_lines: &RunLines<'a>) -> Result<(), Halt> {
        let plan = self.plan;
        let function = &plan.test.file.functions[point.function];
        let checker = |run: usize| &plan.test.checkers[run_lines.runs[run].checker];
        let all_runs = 0..run_lines.runs.len();
        let was_checked: Vec<bool> = all_runs
            .clone()
            .map(|run| {
                plan.test
                    .blocks
                    .of(point.function)
                    .any(|block| checker(run).has_prefix(block.prefix))
            })
            .collect();
        let is_selected = plan.settings.selects(function);
        if !is_selected || (point.visibility != Visibility::Found && !self.adopts(point)) {
            let mut unchecked = Vec::new();
            for (listing, was_checked) in run_lines.runs.iter().zip(was_checked) {
                if was_checked {
                    self.writer.pass(listing, function.part, function.name);
                } else if is_selected && listing.find(function.part, function.name).is_some() {
                    unchecked.push(listing.checker);
                }
            }
            self.warn_uncovered(function.name, function.line(), &unchecked, false);
            return Ok(());
        }

        let local = plan.settings.at(function.line());
        let variants = Variants::new(&run_lines.runs, function.part, function.name, local)?;
        let sees_hidden = point.visibility != Visibility::Found || self.adopts_all(point);
        let mut candidate = Candidate { point, run_lines, variants, was_checked, sees_hidden };
        let mut chosen = self.choose(&candidate);
        let is_dropped = |run: usize| {
            let mut old = plan.test.blocks.of(point.function).filter(|block| block.inside);
            !candidate.is_covered(&chosen, run)
                && old.any(|block| checker(run).has_prefix(block.prefix))
        };
        if !sees_hidden && all_runs.clone().any(is_dropped) {
            candidate.sees_hidden = true;
            chosen = self.choose(&candidate);
        }
        let position = Position {
            marker: ";",
            indent: point.indent.clone(),
            is_in_block: point.is_in_block,
            local,
        };
        self.report(&candidate, &chosen);
        self.write(&candidate, &chosen, &position);
        Ok(())
    }

    fn choose(&self, candidate: &Candidate) -> Vec<usize> {
        let table = &candidate.run_lines.table;
        let usable: Vec<bool> =
            (0..table.names.len()).map(|p| self.is_usable(candidate, p)).collect();
        table.choose(&usable)
    }

    fn is_usable(&self, candidate: &Candidate, prefix: usize) -> bool {
        let Candidate { run_lines: RunLines { table, runs: listings }, variants, .. } = candidate;
        let (runs, plan) = (&table.runs[prefix], self.plan);
        let mut visible = runs.iter().filter(|&&run| candidate.is_visible(run));
        let Some(&first) = visible.next() else { return false };
        let class = variants.class(first);
        if visible.any(|&run| variants.class(run) != class)
            || (runs.len() > 1 && !plan.rules.shares_prefixes)
        {
            return false;
        }
        // The scripts also put a block under a prefix with a RUN line in which they found nothing.
        // That stands wherever the function is in fact there.
        let is_tolerated = |run: usize| {
            let is_known =
                |prefix: &usize| table.runs[*prefix].iter().any(|&r| candidate.is_visible(r));
            let is_there = match variants.printed[run] {
                Some(_) => variants.class(run) == class || candidate.was_checked[run],
                None => {
                    let label = variants.body(first).map_or("", |body| &body.label);
                    candidate.was_checked[run] && listings[run].output.contains(label)
                }
            };
            let is_late = run > first || plan.release.has(Behaviour::AcceptsLateFunctions);
            is_there
                && (listings[first].is_mir || (is_late && table.of_run[run].iter().all(is_known)))
        };
        runs.iter().all(|&run| candidate.is_visible(run) || is_tolerated(run))
    }

    fn report(&mut self, candidate: &Candidate, chosen: &[usize]) {
        let Candidate { run_lines, variants, was_checked, .. } = candidate;
        let plan = self.plan;
        let function = &plan.test.file.functions[candidate.point.function];
        let open = (0..run_lines.runs.len()).filter(|&run| !candidate.is_covered(chosen, run));
        let open: Vec<usize> = open.filter(|&run| variants.printed[run].is_some()).collect();
        if let Some(&run) = open.iter().find(|&&run| was_checked[run]) {
            let text = gaps::disagreement(plan, run_lines, variants, run);
            let key = Unit::function(function).key();
            self.findings.disagreements.extend(text.map(|text| (key, text)));
        }
        for is_conflict in [true, false] {
            let runs = open
                .iter()
                .filter(|&&run| !was_checked[run] && candidate.is_visible(run) == is_conflict);
            let checkers: Vec<usize> = runs.map(|&run| run_lines.runs[run].checker).collect();
            self.warn_uncovered(function.name, function.line(), &checkers, is_conflict);
        }
        let is_unprinted = variants.printed.iter().all(Option::is_none);
        if is_unprinted && self.adopts_all(candidate.point) && !was_checked.contains(&true) {
            self.findings.diagnostics.push(gaps::unprinted(function.name, function.line()));
        }
        if !chosen.is_empty() {
            self.findings.diagnostics.extend(gaps::partial(
                variants,
                function.name,
                function.line(),
            ));
        }
        let counts = |run: usize| candidate.is_visible(run) || was_checked[run];
        self.record_agreement(run_lines, variants, counts);
    }

    fn write(&mut self, candidate: &Candidate<'_, 'a>, chosen: &[usize], position: &Position) {
        let Candidate { point, run_lines, variants, .. } = candidate;
        let mut text = String::new();
        let mut previous_format = None;
        for &prefix in chosen {
            let runs = candidate.visible_runs(prefix);
            let was_checked = runs.iter().any(|&run| candidate.was_checked[run]);
            if !was_checked && self.writer.is_label_only(variants, &runs, position) {
                continue;
            }
            let is_mir = variants.body(runs[0]).map(|body| body.format == Format::Mir);
            if previous_format == is_mir && self.plan.rules.separates_blocks {
                separate(&mut text, position.marker);
            }
            previous_format = is_mir;
            self.writer.write(&mut text, (run_lines, variants), (prefix, &runs), position);
            self.trailer
                .note_block(run_lines.table.names[prefix], point.visibility != Visibility::Missed);
        }
        let covered = (0..run_lines.runs.len()).filter(|&run| candidate.is_covered(chosen, run));
        let covered: Vec<_> = covered.map(|run| run_lines.runs[run]).collect();
        let replacement = handwritten::Replacement {
            plan: self.plan,
            point,
            covered: &covered,
            local: position.local,
        };
        let above = replacement.replaced_above(&self.prefixes);
        self.edits.remove(point.replaces.iter().copied().chain(above));
        self.edits.insert(point.at, text);
    }
}
