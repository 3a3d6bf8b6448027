//! The checks of what stands outside functions: variables before them, the rest after them.

use std::borrow::Cow;
use std::collections::HashSet;

use super::IrGenerator;
use super::old::{self, unit_of};
use super::render::Renderer;
use super::sections::{Chooser, Group, Paragraph};
use crate::base::diagnostic::Halt;
use crate::base::release::Behaviour;
use crate::generators::escape;
use crate::generators::ir_values::module::{self, Global, Section};
use crate::generators::ir_values::{Grammar, Patterns, Text, scrub};
use crate::generators::per_function::blocks::RunLines;
use crate::generators::per_function::drafter::Drafter;
use crate::generators::per_function::gaps;
use crate::generators::settings::LocalOptions;
use crate::prefix::FunctionAgreement;
use crate::syntax::options::Key;

pub const BEFORE_FUNCTIONS: &[Section] = &[Section::Numbered, Section::Named];
pub const AFTER_FUNCTIONS: &[Section] = &[Section::Attributes, Section::Metadata];

pub struct Globals<'a> {
    run_lines: RunLines<'a>,
    patterns: &'a Patterns,
    printed: Vec<[Vec<Global<'a>>; 4]>,
    /// The prefixes that checked each unit before.
    was_checked: HashSet<(&'a str, &'static str)>,
    /// The prefixes that check any now.
    pub written: HashSet<&'a str>,
    /// The checkers that check global variables now, and did not before.
    pub first_checked_by: HashSet<usize>,
}

impl<'a> Globals<'a> {
    pub fn read(
        generator: &IrGenerator,
        drafter: &Drafter<'a, '_>,
        patterns: &'a Patterns,
    ) -> Self {
        let run_lines = RunLines::new(drafter.plan, drafter.listings, None);
        let printed = run_lines.runs.iter().map(|listing| {
            let output = if generator.checks_globals { listing.output } else { "" };
            module::globals(output, listing.functions.iter().map(|f| f.body.clone()))
        });
        let old = old::generated_globals(drafter.plan.test);
        Self {
            printed: printed.collect(),
            run_lines,
            patterns,
            was_checked: old.map(|(_, prefix, section)| (prefix, unit_of(section).name)).collect(),
            written: HashSet::new(),
            first_checked_by: HashSet::new(),
        }
    }

    /// The checks of these sections, with their separators.
    pub fn write(
        &mut self,
        (drafter, renderer): (&mut Drafter<'a, '_>, &mut Renderer<'a>),
        sections: &[Section],
        local: &LocalOptions,
    ) -> Result<String, Halt> {
        let setting = local.options.checked_globals();
        if setting == "none" {
            return Ok(String::new());
        }
        let mut unwanted = HashSet::new();
        let all =
            self.printed.iter().flat_map(|all| sections.iter().flat_map(|&s| &all[s as usize]));
        for (_, line) in all {
            unwanted.extend((!self.patterns.wants(line)?).then_some(*line));
        }
        let chooser = Chooser {
            table: &self.run_lines.table,
            printed: &self.printed,
            is_wanted: &|line| !unwanted.contains(line),
            reached_from: (setting == "smart").then_some(&renderer.known),
            release: local.release,
        };
        let paragraphs = self.choose(&chooser, sections, drafter.plan.request.complete);
        for together in sections.chunk_by(|_, next| next.precedes_functions()) {
            self.report(drafter, &chooser, together, &paragraphs);
        }
        for (run, listing) in self.run_lines.runs.iter().enumerate() {
            if self.is_checked(run, Section::Named, &paragraphs)
                && !self.was_checked(run, Section::Named)
            {
                self.first_checked_by.insert(listing.checker);
            }
        }
        // Variables are defined section by section, however the paragraphs then stand.
        let mut checks = vec![Vec::new(); paragraphs.len()];
        for section in sections {
            for (paragraph, checks) in paragraphs.iter().zip(&mut checks) {
                for group in paragraph.iter().filter(|group| group.section == *section) {
                    checks.extend(self.render(renderer, group, local)?);
                }
            }
        }
        let separator = format!("{}.\n", renderer.marker);
        let mut text = String::new();
        for mut checks in checks {
            checks.sort();
            text.push_str(&separator);
            text.extend(checks.into_iter().map(|(_, check)| check));
        }
        Ok(if text.is_empty() { text } else { text + &separator })
    }

    fn was_checked(&self, run: usize, section: Section) -> bool {
        let (table, unit) = (&self.run_lines.table, unit_of(section).name);
        table.of_run[run]
            .iter()
            .any(|&prefix| self.was_checked.contains(&(table.names[prefix], unit)))
    }

    fn is_checked(&self, run: usize, section: Section, paragraphs: &[Paragraph]) -> bool {
        paragraphs.iter().flatten().any(|group| {
            unit_of(group.section) == unit_of(section)
                && self.run_lines.table.of_run[run].contains(&group.prefix)
        })
    }

    /// The scripts' choice, unless it fails or checks less than before.
    fn choose(
        &self,
        chooser: &Chooser<'_, 'a>,
        sections: &[Section],
        is_complete: bool,
    ) -> Vec<Paragraph<'a>> {
        let paragraphs = chooser.as_scripts(sections);
        let runs = 0..self.printed.len();
        if runs.len() > 1 && !runs.clone().all(|run| chooser.holds(run, &paragraphs)) {
            return chooser.soundly(sections);
        }
        let pairs = runs.flat_map(|run| sections.iter().map(move |&section| (run, section)));
        let is_missed = |&(run, section): &(usize, Section)| {
            (is_complete || self.was_checked(run, section))
                && !self.is_checked(run, section, &paragraphs)
        };
        let missed: Vec<_> = pairs.filter(is_missed).collect();
        let sound = if missed.is_empty() { Vec::new() } else { chooser.soundly(sections) };
        let is_better = missed.iter().any(|&(run, section)| self.is_checked(run, section, &sound));
        if is_better { sound } else { paragraphs }
    }

    /// Records which RUN lines agree on one unit, and why any of them no longer checks it.
    fn report(
        &self,
        drafter: &mut Drafter<'a, '_>,
        chooser: &Chooser<'_, 'a>,
        sections: &[Section],
        paragraphs: &[Paragraph],
    ) {
        let (table, section) = (&self.run_lines.table, sections[0]);
        let lines_of = |run: usize| {
            let lines = sections.iter().flat_map(|&s| chooser.lines(s, run, &table.of_run[run]));
            lines.map(|(_, line)| line).collect::<Vec<_>>()
        };
        let lines: Vec<Vec<&str>> = (0..self.printed.len()).map(lines_of).collect();
        let are_alike = |one: &[&str], other: &[&str]| {
            let is_alike = |(a, b): (&&str, &&str)| a == b || chooser.shape(a) == chooser.shape(b);
            one.len() == other.len() && one.iter().zip(other).all(is_alike)
        };
        let class_of = |own: &Vec<&str>| {
            lines.iter().position(|other| are_alike(own, other)).filter(|_| !own.is_empty())
        };
        let classes: Vec<Option<usize>> = lines.iter().map(class_of).collect();
        let open = (0..lines.len())
            .filter(|&run| classes[run].is_some() && !self.is_checked(run, section, paragraphs));
        for run in open.filter(|&run| self.was_checked(run, section)) {
            let shown = |run: usize| lines[run].clone();
            let text = gaps::difference(drafter.plan, &self.run_lines, run, |r| classes[r], shown);
            drafter.findings.disagreements.extend(text.map(|text| (unit_of(section).key(), text)));
        }
        if self.printed.len() == drafter.listings.len() && classes.iter().any(Option::is_some) {
            let lines = lines.iter().map(Vec::len).collect();
            drafter.findings.agreement.functions.push(FunctionAgreement { bodies: classes, lines });
        }
    }

    /// The checks of one group, each with the offset of its definition.
    fn render(
        &mut self,
        renderer: &mut Renderer<'a>,
        group: &Group<'a>,
        local: &LocalOptions,
    ) -> Result<Vec<(usize, String)>, Halt> {
        let audience = renderer.audience(&self.run_lines, group.prefix, Some(group.seen_from));
        self.written.insert(audience.prefix());
        let mut texts = Vec::new();
        for (_, line) in &group.lines {
            let text = escape::brackets(scrub::without_comment(line, renderer.global_comments));
            let is_hexadecimal = self.patterns.wants_hexadecimal(line)?;
            texts.push(if is_hexadecimal { Cow::Owned(scrub::hexadecimal(&text)) } else { text });
        }
        let texts = if local.options.is_on(Key::PreserveNames) {
            texts.into_iter().map(Cow::into_owned).collect()
        } else {
            let ends_at_bracket = local.release.has(Behaviour::IrValuesEndAtBrackets);
            let lines: Vec<&str> = texts.iter().map(|text| &**text).collect();
            let reader = (self.run_lines.runs[group.source].checker, &audience);
            renderer.name(reader, Grammar::Definition { ends_at_bracket }, Text::plain(&lines), &[])
        };
        let check = |(text, (offset, _)): (&String, &Global)| {
            let mut check = String::new();
            renderer.check(
                &mut check,
                &audience,
                ": ",
                &scrub::unstable_metadata(text, local.release),
            );
            (*offset, check)
        };
        Ok(texts.iter().zip(&group.lines).map(check).collect())
    }
}
