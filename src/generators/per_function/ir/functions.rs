//! Puts the blocks of all functions, and the checks of globals, into the test.

use std::collections::{HashMap, HashSet};

use super::body::Preparation;
use super::choice::Chosen;
use super::globals::{AFTER_FUNCTIONS, BEFORE_FUNCTIONS, Globals};
use super::order::{Wish, arrange};
use super::render::{Block, Renderer};
use super::{IrGenerator, Layout, Site, old};
use crate::base::diagnostic::Halt;
use crate::generators::ir_values::Patterns;
use crate::generators::per_function::blocks::RunLines;
use crate::generators::per_function::drafter::Drafter;
use crate::generators::per_function::listing::Listing;
use crate::generators::settings::LocalOptions;
use crate::model::{self, ir_function_in};

pub struct Writer<'d, 'a, 't> {
    pub drafter: &'d mut Drafter<'a, 't>,
    pub renderer: Renderer<'a>,
    pub globals: Globals<'a>,
    patterns: &'a Patterns,
    /// The old blocks of functions that the test does not define in IR, by the name in their label.
    pub labelled: HashMap<&'a str, Vec<&'a model::Block<'a>>>,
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

    pub fn preparation(&self, local: &'a LocalOptions) -> Preparation<'a> {
        let has_signatures = self.drafter.plan.settings.first().options.checks_signatures();
        Preparation { local, patterns: self.patterns, has_signatures }
    }

    fn write_globals(&mut self, is_before: bool, at: usize) -> Result<(), Halt> {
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
    pub fn write_at_end(&mut self) -> Result<(), Halt> {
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

    pub fn write_inline(&mut self, layout: &Layout<'a>) -> Result<(), Halt> {
        let plan = self.drafter.plan;
        let (file, end) = (&plan.test.file, plan.test.file.lines.len());
        self.drafter.edits.remove(layout.stray_lines.iter().copied());
        self.drafter.findings.selects_nothing = !layout.sites.iter().any(|site| site.is_selected);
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
        let is_new_ir = plan.settings.is_new && !file.functions.is_empty();
        let adopts_all = plan.request.complete || is_new_ir || !layout.sites.iter().any(is_found);
        let last_resort = [Site::at_end(file)];
        let sites = if layout.sites.is_empty() { &last_resort } else { &layout.sites[..] };
        for sites in sites.chunk_by(|one, other| one.part == other.part) {
            self.write_part(sites, adopts_all)?;
        }
        self.write_globals(false, end)
    }

    fn write_part(&mut self, sites: &[Site<'a>], adopts_all: bool) -> Result<(), Halt> {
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
}
