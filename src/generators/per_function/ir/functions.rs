//! Chooses the blocks of each function and puts them, and the checks of globals, into the test.

use std::collections::{HashMap, HashSet};

use super::body::Preparation;
use super::globals::{AFTER_FUNCTIONS, BEFORE_FUNCTIONS, Globals};
use super::order::{Wish, arrange};
use super::render::{Block, Renderer};
use super::{IrGenerator, Layout, Site, old};
use crate::base::diagnostic::Stop;
use crate::generators::ir_values::Patterns;
use crate::generators::per_function::blocks::RunLines;
use crate::generators::per_function::body::Variants;
use crate::generators::per_function::drafter::Drafter;
use crate::generators::per_function::insertion::Visibility;
use crate::generators::per_function::listing::Listing;
use crate::generators::per_function::{gaps, handwritten};
use crate::generators::settings::LocalOptions;
use crate::model::{self, Unit, ir_function_in};
use crate::syntax::options::Key;

pub struct Writer<'d, 'a, 't> {
    pub drafter: &'d mut Drafter<'a, 't>,
    pub renderer: Renderer<'a>,
    pub globals: Globals<'a>,
    patterns: &'a Patterns,
    /// The old blocks of functions that the test does not define in IR, by the name in their label.
    labelled: HashMap<&'a str, Vec<&'a model::Block<'a>>>,
}

/// A function with the prefixes of its blocks.
struct Chosen<'a> {
    site: Option<usize>,
    variants: Variants<'a>,
    prefixes: Vec<usize>,
    local: &'a LocalOptions,
    /// Whether its old blocks stay. They still define variables for the others.
    is_kept: bool,
}

impl<'d, 'a, 't> Writer<'d, 'a, 't> {
    pub fn new(
        generator: &IrGenerator,
        drafter: &'d mut Drafter<'a, 't>,
        patterns: &'a Patterns,
    ) -> Self {
        let mut labelled: HashMap<_, Vec<_>> = HashMap::new();
        let test = drafter.plan.test;
        for block in test.blocks.iter().filter(|block| drafter.prefixes.contains(block.prefix)) {
            let own = block.function.map(|function| test.file.functions[function].name);
            if let Some(name) = block.label().and_then(ir_function_in).filter(|n| Some(*n) != own) {
                labelled.entry(name).or_default().push(block);
            }
        }
        let renderer = Renderer::new(generator, drafter.plan, drafter.listings);
        Self {
            globals: Globals::read(generator, drafter, patterns),
            drafter,
            renderer,
            patterns,
            labelled,
        }
    }

    fn preparation(&self, local: &'a LocalOptions) -> Preparation<'a> {
        let has_signatures = self.drafter.plan.settings.first().options.checks_signatures();
        Preparation { local, patterns: self.patterns, has_signatures }
    }

    fn write_globals(&mut self, is_before: bool, at: usize) -> Result<(), Stop> {
        let sections = if is_before { BEFORE_FUNCTIONS } else { AFTER_FUNCTIONS };
        let (test, settings) = (self.drafter.plan.test, &self.drafter.plan.settings);
        let mut old = old::generated_globals(test).filter(|old| sections.contains(&old.2));
        if !old.any(|(line, ..)| !settings.is_enabled(line)) {
            let text = self.globals.write(
                (self.drafter, &mut self.renderer),
                sections,
                settings.at(at),
            )?;
            self.drafter.edits.insert(at, text);
        }
        Ok(())
    }

    /// `--include-generated-funcs`: every check stands at the end of the test.
    pub fn write_at_end(&mut self) -> Result<(), Stop> {
        let (plan, marker) = (self.drafter.plan, self.renderer.marker);
        let (end, local) = (plan.test.file.lines.len(), plan.settings.last());
        self.drafter.remove_all_checks(marker)?;
        self.write_globals(true, end)?;
        let preparation = self.preparation(local);
        let appendix = self.drafter.appendix(|_| true, |f, output| preparation.body(f, output))?;
        let by_prefix = appendix.by_prefix();
        let is_appended = by_prefix.is_some();
        let entries = by_prefix.unwrap_or_else(|| appendix.by_function());
        let (run_lines, mut text) = (&appendix.run_lines, String::new());
        for &(function, prefix) in &entries {
            if !text.is_empty() {
                text.extend([marker, "\n"]);
            }
            if let Some(prefix) = prefix {
                let variants = &appendix.variants[function];
                self.renderer
                    .block(&mut text, &Block { run_lines, variants, prefix, local, is_appended });
                self.drafter.trailer.note_block(run_lines.table.names[prefix], true);
            }
        }
        self.drafter.edits.insert(end, text);
        self.drafter.report_appended(&appendix, &entries);
        self.write_globals(false, end)
    }

    pub fn write_inline(&mut self, layout: &Layout<'a>) -> Result<(), Stop> {
        let plan = self.drafter.plan;
        let (file, end) = (&plan.test.file, plan.test.file.lines.len());
        self.drafter.edits.remove(layout.stray_lines.iter().copied());
        // The scripts check global variables only above a function.
        let old_place = || old::generated_globals(plan.test).find(|old| old.2.precedes_functions());
        let other_place = || old_place().map(|old| old.0).or(plan.request.complete.then_some(end));
        if let Some(at) = layout.globals_at.or_else(other_place) {
            self.write_globals(true, at)?;
        }
        let is_found = |site: &Site| {
            let finds = |l: &Listing| l.find(site.part, site.name).is_some_and(|f| !f.is_hidden);
            !site.is_hidden && self.drafter.listings.iter().any(finds)
        };
        // A test that checks nothing is of no use.
        let adopts_all = plan.request.complete || !layout.sites.iter().any(is_found);
        let last_resort = [Site::at_end(file)];
        let sites = if layout.sites.is_empty() { &last_resort } else { &layout.sites[..] };
        for sites in sites.chunk_by(|one, other| one.part == other.part) {
            self.write_part(sites, adopts_all)?;
        }
        self.write_globals(false, end)
    }

    fn write_part(&mut self, sites: &[Site<'a>], adopts_all: bool) -> Result<(), Stop> {
        let plan = self.drafter.plan;
        let run_lines = &RunLines::new(plan, self.drafter.listings, sites[0].part);
        let mut chosen = Vec::new();
        for (index, site) in sites.iter().enumerate() {
            chosen.extend(self.visit((index, site), run_lines, adopts_all)?);
        }
        // A function that the compiler creates keeps its checks, which the scripts would drop.
        let placed: HashSet<&str> = sites.iter().map(|site| site.name).collect();
        let is_dropped = |(name, blocks): &(&&str, &Vec<&model::Block>)| {
            !placed.contains(**name) && blocks.iter().any(|b| self.drafter.edits.removes(b.line()))
        };
        let mut created: Vec<_> =
            self.labelled.iter().filter(is_dropped).map(|(n, b)| (b[0].line(), *n)).collect();
        created.sort_unstable();
        for (line, name) in created {
            let site = Site { name, part: sites[0].part, line, ..Site::at_end(&plan.test.file) };
            let (local, old) = (plan.settings.at(line), self.old_blocks(&site));
            let (variants, prefixes) = self.choose(&site, run_lines, true)?;
            self.report(&site, run_lines, (&variants, &prefixes), &old);
            chosen.push(Chosen { site: None, variants, prefixes, local, is_kept: false });
        }

        let blocks: Vec<(&Chosen, usize)> =
            chosen.iter().flat_map(|c| c.prefixes.iter().map(move |&prefix| (c, prefix))).collect();
        let wish = |&(chosen, prefix): &(&Chosen, usize)| {
            let place = |&run: &usize| Some((run, chosen.variants.printed[run]?.line));
            Wish {
                site: chosen.site,
                places: run_lines.table.runs[prefix].iter().filter_map(place).collect(),
            }
        };
        let wishes: Vec<Wish> = blocks.iter().map(wish).collect();
        let separator = format!("{}\n", self.renderer.marker);
        let mut text = String::new();
        for (index, here) in arrange(&wishes, sites.len(), run_lines.runs.len()).iter().enumerate()
        {
            if sites[index].is_separated && !text.ends_with(&separator) {
                text.push_str(&separator);
            }
            for &(Chosen { variants, local, is_kept, .. }, prefix) in
                here.iter().map(|&b| &blocks[b])
            {
                let block = Block { run_lines, variants, prefix, local, is_appended: false };
                if *is_kept {
                    self.renderer.block(&mut String::new(), &block);
                } else {
                    self.renderer.block(&mut text, &block);
                    self.drafter.trailer.note_block(run_lines.table.names[prefix], true);
                }
            }
            if sites.get(index + 1).is_none_or(|next| next.at != sites[index].at) {
                self.drafter.edits.insert(sites[index].at, std::mem::take(&mut text));
            }
        }
        Ok(())
    }

    fn old_blocks(&self, site: &Site) -> Vec<&'a model::Block<'a>> {
        let (test, prefixes) = (self.drafter.plan.test, &self.drafter.prefixes);
        match &site.point {
            Some(point) => {
                test.blocks.of(point.function).filter(|b| prefixes.contains(b.prefix)).collect()
            }
            None => self.labelled.get(site.name).cloned().unwrap_or_default(),
        }
    }

    fn visit(
        &mut self,
        (index, site): (usize, &Site<'a>),
        run_lines: &RunLines<'a>,
        adopts_all: bool,
    ) -> Result<Option<Chosen<'a>>, Stop> {
        let plan = self.drafter.plan;
        let old = self.old_blocks(site);
        let is_left_alone = site.point.as_ref().is_some_and(|p| p.visibility == Visibility::Missed)
            && !old.iter().all(|block| block.label().is_none() || block.has_ir_form());
        let adopts = plan.request.complete || (!is_left_alone && (adopts_all || !old.is_empty()));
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

    fn choose(
        &self,
        site: &Site<'a>,
        run_lines: &RunLines<'a>,
        sees_hidden: bool,
    ) -> Result<(Variants<'a>, Vec<usize>), Stop> {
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

    fn report(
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
            let is_cut = !self.renderer.keeps_strings && variants.has_quoted_semicolon();
            let partial =
                partial.or_else(|| is_cut.then(|| gaps::cut_string(site.name, site.line)));
            drafter.findings.diagnostics.extend(partial);
        }
        drafter.record_agreement(run_lines, variants, |_| !is_missed);
    }

    /// Says what hand-written directives asserted, and removes those that would repeat a label.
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
        drafter.findings.diagnostics.extend(replacement.note(&above));
        drafter.edits.remove(above);
    }
}
