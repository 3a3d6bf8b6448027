//! Decides whether one function gets checks and under which prefixes, and says what is left out.

use super::Site;
use super::functions::Writer;
use crate::base::diagnostic::Halt;
use crate::generators::per_function::blocks::RunLines;
use crate::generators::per_function::body::Variants;
use crate::generators::per_function::insertion::Visibility;
use crate::generators::per_function::listing::Listing;
use crate::generators::per_function::{gaps, handwritten};
use crate::generators::settings::LocalOptions;
use crate::model::{self, Unit};
use crate::syntax::options::Key;

/// A function with the prefixes of its blocks.
pub struct Chosen<'a> {
    pub site: Option<usize>,
    pub variants: Variants<'a>,
    pub prefixes: Vec<usize>,
    pub local: &'a LocalOptions,
    /// Whether its old blocks stay. They still define variables for the others.
    pub is_kept: bool,
}

impl<'a> Writer<'_, 'a, '_> {
    pub fn old_blocks(&self, site: &Site) -> Vec<&'a model::Block<'a>> {
        let (test, prefixes) = (self.drafter.plan.test, &self.drafter.prefixes);
        match &site.point {
            Some(point) => {
                test.blocks.of(point.function).filter(|b| prefixes.contains(b.prefix)).collect()
            }
            None => self.labelled.get(site.name).cloned().unwrap_or_default(),
        }
    }

    pub fn visit(
        &mut self,
        (index, site): (usize, &Site<'a>),
        run_lines: &RunLines<'a>,
        adopts_all: bool,
    ) -> Result<Option<Chosen<'a>>, Halt> {
        let plan = self.drafter.plan;
        let old = self.old_blocks(site);
        let is_left_alone = site.point.as_ref().is_some_and(|p| p.visibility == Visibility::Missed)
            && !old.iter().all(|block| block.label().is_none() || block.has_ir_form());
        let adopts = plan.request.complete
            || plan.request.adopted.contains(site.name)
            || (!is_left_alone && (adopts_all || !old.is_empty()));
        let is_kept = !site.is_selected || (site.is_hidden && !adopts);
        let local = plan.settings.at(site.line);
        if is_kept && (site.is_hidden || old.is_empty() || !local.options.is_on(Key::Enabled)) {
            let mut unchecked = Vec::new();
            for listing in &run_lines.runs {
                match listing.find(site.part, site.name) {
                    Some(function) if self.reads(listing, &old) => {
                        self.renderer.pass_kept(listing, function)
                    }
                    Some(_) if site.is_selected => unchecked.push(listing.checker),
                    _ => {}
                }
            }
            self.drafter.warn_uncovered(site.name, site.line, &unchecked, false);
            return Ok(None);
        }
        let (variants, prefixes) = self.choose(site, run_lines, adopts)?;
        if !is_kept {
            self.report(site, run_lines, (&variants, &prefixes), &old);
            self.drafter.edits.remove(site.replaces.iter().copied());
            self.replace_hand_written(site, run_lines, &prefixes, &old);
        }
        Ok(Some(Chosen { site: Some(index), variants, prefixes, local, is_kept }))
    }

    fn reads(&self, listing: &Listing, blocks: &[&model::Block]) -> bool {
        let checker = &self.drafter.plan.test.checkers[listing.checker];
        blocks.iter().any(|block| checker.has_prefix(block.prefix))
    }

    pub fn choose(
        &self,
        site: &Site<'a>,
        run_lines: &RunLines<'a>,
        sees_hidden: bool,
    ) -> Result<(Variants<'a>, Vec<usize>), Halt> {
        let preparation = self.preparation(self.drafter.plan.settings.at(site.line));
        let variants = Variants::with(
            &run_lines.runs,
            site.part,
            site.name,
            preparation.local,
            |f, output| preparation.body(f, output),
        )?;
        let is_visible =
            |&run: &usize| variants.printed[run].is_some_and(|f| sees_hidden || !f.is_hidden);
        let is_usable = |runs: &Vec<usize>| runs.iter().all(is_visible) && variants.agree(runs);
        let usable: Vec<bool> = run_lines.table.runs.iter().map(is_usable).collect();
        let prefixes = run_lines.table.choose(&usable);
        Ok((variants, prefixes))
    }

    pub fn report(
        &mut self,
        site: &Site,
        run_lines: &RunLines,
        (variants, prefixes): (&Variants, &[usize]),
        old: &[&model::Block],
    ) {
        let is_open = |&run: &usize| {
            variants.printed[run].is_some()
                && !run_lines.table.of_run[run].iter().any(|prefix| prefixes.contains(prefix))
        };
        let (lost, unchecked): (Vec<usize>, Vec<usize>) = ((0..run_lines.runs.len())
            .filter(is_open))
        .partition(|&run| self.reads(run_lines.runs[run], old));
        let drafter = &mut *self.drafter;
        let text = lost
            .first()
            .and_then(|&run| gaps::disagreement(drafter.plan, run_lines, variants, run));
        let unit = Unit { part: site.part, ..Unit::function_named(site.name) };
        drafter.findings.disagreements.extend(text.map(|text| (unit.key(), text)));
        let is_missed = prefixes.is_empty()
            && old.is_empty()
            && variants.printed.iter().flatten().all(|f| f.is_hidden);
        let checkers: Vec<usize> =
            unchecked.iter().map(|&run| run_lines.runs[run].checker).collect();
        drafter.warn_uncovered(site.name, site.line, &checkers, !is_missed);
        if !prefixes.is_empty() {
            let partial = gaps::partial(variants, site.name, site.line);
            let is_cut =
                self.renderer.cut_functions.contains(site.name) && variants.has_quoted_semicolon();
            let partial =
                partial.or_else(|| is_cut.then(|| gaps::cut_string(site.name, site.line)));
            drafter.findings.diagnostics.extend(partial);
        }
        drafter.record_agreement(run_lines, variants, |_| !is_missed);
    }

    /// Removes the hand-written directives that would repeat a label.
    fn replace_hand_written(
        &mut self,
        site: &Site,
        run_lines: &RunLines<'a>,
        prefixes: &[usize],
        old: &[&model::Block],
    ) {
        let Some(point) = &site.point else { return };
        let drafter = &mut *self.drafter;
        let runs = prefixes.iter().flat_map(|&prefix| &run_lines.table.runs[prefix]);
        let covered: Vec<_> = runs.map(|&run| run_lines.runs[run]).collect();
        let local = drafter.plan.settings.at(site.line);
        let replacement =
            handwritten::Replacement { plan: drafter.plan, point, covered: &covered, local };
        let repeats_label =
            |block: &&model::Block| !block.inside && !drafter.edits.removes(block.line());
        let above = match old.iter().any(repeats_label) {
            true => replacement.replaced_above(&drafter.prefixes),
            false => Vec::new(),
        };
        drafter.edits.remove(above);
    }
}
