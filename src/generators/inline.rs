//! Checks inside each function of the test, which is the usual layout.

use super::blocks::{Position, Readers, separate};
use super::body::{Format, Variants};
use super::existing::are_generated;
use super::scripts::{Ground, Sight, Site};
use super::{Drafter, gaps, handwritten};
use crate::base::diagnostic::Stop;
use crate::base::release::Behaviour;

/// One function under the RUN lines that read it.
struct Subject<'s, 'a> {
    site: &'s Site,
    readers: &'s Readers<'a>,
    variants: Variants<'s>,
    /// For each RUN line, whether it checked the function before.
    was_checked: Vec<bool>,
    /// Whether the output that LLVM's script would miss counts.
    sees_hidden: bool,
}

impl Subject<'_, '_> {
    fn is_visible(&self, run: usize) -> bool {
        self.variants.printed[run].is_some_and(|function| self.sees_hidden || !function.is_hidden)
    }

    fn visible_runs(&self, prefix: usize) -> Vec<usize> {
        self.readers.table.runs[prefix]
            .iter()
            .copied()
            .filter(|&run| self.is_visible(run))
            .collect()
    }

    fn is_covered(&self, chosen: &[usize], run: usize) -> bool {
        self.readers.table.of_run[run].iter().any(|prefix| chosen.contains(prefix))
    }
}

impl<'a> Drafter<'a> {
    pub(super) fn write_inline(&mut self) -> Result<(), Stop> {
        let (task, settings) = (self.plan.task, &self.plan.settings);
        let file = &task.test.file;
        let survey = (task.generator.survey)(&Ground { file, prefixes: &self.prefixes, settings });
        self.edits.remove(survey.litter);
        let same_part =
            |a: &Site, b: &Site| file.functions[a.function].part == file.functions[b.function].part;
        for sites in survey.sites.chunk_by(same_part) {
            let readers =
                Readers::new(&task, self.listings, file.functions[sites[0].function].part);
            for site in sites {
                self.visit(site, &readers)?;
            }
        }
        Ok(())
    }

    /// Whether a function that LLVM's script does not reach gets checks all the same.
    fn takes_on(&self, site: &Site) -> bool {
        let mut old = self.plan.existing.inside(Some(site.function), &self.prefixes);
        self.takes_on_all(site)
            || if site.sight == Sight::Swallowed {
                old.next().is_some()
            } else {
                are_generated(old, self.plan.settings.at(site.at))
            }
    }

    fn takes_on_all(&self, site: &Site) -> bool {
        let is_below_trailer = self.trailer.start.is_some_and(|start| start < site.at);
        self.plan.settings.is_new
            || self.plan.task.complete
            || (is_below_trailer && self.plan.task.rules().lists_unused_prefixes)
    }

    fn visit(&mut self, site: &Site, readers: &Readers<'a>) -> Result<(), Stop> {
        let plan = self.plan;
        let function = &plan.task.test.file.functions[site.function];
        let checker = |run: usize| &plan.task.test.checkers[readers.runs[run].checker];
        let all_runs = 0..readers.runs.len();
        let was_checked: Vec<bool> =
            all_runs.clone().map(|run| plan.existing.covers(site.function, checker(run))).collect();
        let is_selected = plan.settings.selects(function);
        if !is_selected || (site.sight != Sight::Seen && !self.takes_on(site)) {
            let mut unchecked = Vec::new();
            for (listing, was_checked) in readers.runs.iter().zip(was_checked) {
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
        let variants = Variants::new(&readers.runs, function.part, function.name, local)?;
        let sees_hidden = site.sight != Sight::Seen || self.takes_on_all(site);
        let mut subject = Subject { site, readers, variants, was_checked, sees_hidden };
        let mut chosen = self.choose(&subject);
        let is_dropped = |run: usize| {
            let mut old = plan.existing.of(site.function).iter().filter(|block| block.inside);
            !subject.is_covered(&chosen, run)
                && old.any(|block| checker(run).has_prefix(block.prefix))
        };
        if !sees_hidden && all_runs.clone().any(is_dropped) {
            subject.sees_hidden = true;
            chosen = self.choose(&subject);
        }
        let position = Position {
            marker: ";",
            indent: site.indent.clone(),
            is_in_block: site.is_in_block,
            local,
        };
        self.report(&subject, &chosen);
        self.write(&subject, &chosen, &position);
        Ok(())
    }

    fn choose(&self, subject: &Subject) -> Vec<usize> {
        let table = &subject.readers.table;
        let usable: Vec<bool> =
            (0..table.names.len()).map(|p| self.is_usable(subject, p)).collect();
        table.choose(&usable)
    }

    fn is_usable(&self, subject: &Subject, prefix: usize) -> bool {
        let Subject { readers: Readers { table, runs: listings }, variants, .. } = subject;
        let (runs, task) = (&table.runs[prefix], &self.plan.task);
        let mut visible = runs.iter().filter(|&&run| subject.is_visible(run));
        let Some(&first) = visible.next() else { return false };
        let class = variants.class(first);
        if visible.any(|&run| variants.class(run) != class)
            || (runs.len() > 1 && !task.rules().shares_prefixes)
        {
            return false;
        }
        // The scripts also put a block under a prefix with a RUN line in which they found nothing.
        // That stands wherever the function is in fact there.
        let is_tolerated = |run: usize| {
            let is_known =
                |prefix: &usize| table.runs[*prefix].iter().any(|&r| subject.is_visible(r));
            let is_there = match variants.printed[run] {
                Some(_) => variants.class(run) == class || subject.was_checked[run],
                None => {
                    let label = variants.body(first).map_or("", |body| &body.label);
                    subject.was_checked[run] && listings[run].output.contains(label)
                }
            };
            let is_late = run > first || task.release.has(Behaviour::AcceptsLateFunctions);
            is_there
                && (listings[first].is_mir || (is_late && table.of_run[run].iter().all(is_known)))
        };
        runs.iter().all(|&run| subject.is_visible(run) || is_tolerated(run))
    }

    fn report(&mut self, subject: &Subject, chosen: &[usize]) {
        let Subject { readers, variants, was_checked, .. } = subject;
        let task = self.plan.task;
        let function = &task.test.file.functions[subject.site.function];
        let open = (0..readers.runs.len()).filter(|&run| !subject.is_covered(chosen, run));
        let open: Vec<usize> = open.filter(|&run| variants.printed[run].is_some()).collect();
        if let Some(&run) = open.iter().find(|&&run| was_checked[run]) {
            let text = gaps::disagreement(&task, readers, variants, run);
            let key = (function.part.map(str::to_owned), function.name.to_owned());
            self.draft.disagreements.extend(text.map(|text| (key, text)));
        }
        for is_conflict in [true, false] {
            let runs = open
                .iter()
                .filter(|&&run| !was_checked[run] && subject.is_visible(run) == is_conflict);
            let checkers: Vec<usize> = runs.map(|&run| readers.runs[run].checker).collect();
            self.warn_uncovered(function.name, function.line(), &checkers, is_conflict);
        }
        let is_unprinted = variants.printed.iter().all(Option::is_none);
        if is_unprinted && self.takes_on_all(subject.site) && !was_checked.contains(&true) {
            self.draft.diagnostics.push(gaps::unprinted(function.name, function.line()));
        }
        if !chosen.is_empty() {
            self.draft.diagnostics.extend(gaps::partial(variants, function.name, function.line()));
        }
        let counts = |run: usize| subject.is_visible(run) || was_checked[run];
        self.record_agreement(readers, variants, counts);
    }

    fn write(&mut self, subject: &Subject<'_, 'a>, chosen: &[usize], position: &Position) {
        let Subject { site, readers, variants, .. } = subject;
        let mut text = String::new();
        let mut previous_format = None;
        for &prefix in chosen {
            let runs = subject.visible_runs(prefix);
            let was_checked = runs.iter().any(|&run| subject.was_checked[run]);
            if !was_checked && self.writer.is_hollow(variants, &runs, position) {
                continue;
            }
            let is_mir = variants.body(runs[0]).map(|body| body.format == Format::Mir);
            if previous_format == is_mir && self.plan.task.rules().separates_blocks {
                separate(&mut text, position.marker);
            }
            previous_format = is_mir;
            self.writer.write(&mut text, (readers, variants), (prefix, &runs), position);
            self.trailer.note_block(readers.table.names[prefix], site.sight != Sight::Unseen);
        }
        let covered = (0..readers.runs.len()).filter(|&run| subject.is_covered(chosen, run));
        let covered: Vec<_> = covered.map(|run| readers.runs[run]).collect();
        let review =
            handwritten::Review { plan: self.plan, site, covered: &covered, local: position.local };
        let above = review.replaced_above(&self.prefixes);
        self.draft.diagnostics.extend(review.messages(&above, &self.prefixes));
        self.edits.remove(site.replaces.iter().copied().chain(above));
        self.edits.insert(site.at, text);
    }
}
