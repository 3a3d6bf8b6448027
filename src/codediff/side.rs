//! One version of a test, and what each of its RUN lines checks for a unit.

use std::cell::OnceCell;

use foldhash::HashMap;

use super::code::{Body, Syntax};
use super::input::Inputs;
use super::ir;
use super::language::Language;
use super::run::{self, Run};
use super::units::{self, GLOBALS, Placed, Stretch, Units};
use crate::generators;
use crate::model::coverage::UnitKind;
use crate::model::{Ownership, Test, Unit};
use crate::syntax::{Directive, Kind};

/// Stands for the generator of checks that have none.
pub const HAND_WRITTEN: &str = "hand-written";

pub struct Side<'a> {
    pub test: &'a Test<'a>,
    pub runs: Vec<Run<'a>>,
    pub(super) units: Units<'a>,
    inputs: Inputs<'a>,
    /// The checks of IR's attribute groups, by prefix and group.
    attribute_groups: HashMap<(&'a str, &'a str), &'a str>,
    /// How often each line's text occurs.
    statements: OnceCell<HashMap<&'a str, usize>>,
}

/// What one or more RUN lines check for a unit.
#[derive(Clone, Debug)]
pub struct Checks<'a> {
    pub body: Body<'a>,
    pub language: Language,
    pub generator: &'static str,
    pub prefix: &'a str,
    /// The index of the line to point at.
    pub line: usize,
    /// The index of the last directive's line.
    pub last_line: usize,
    /// For [`Language::Directives`], the index of each one's line.
    pub lines: Vec<usize>,
}

/// The stretches of a unit that one RUN line reads.
pub(super) struct Reading<'s, 'a> {
    side: &'s Side<'a>,
    unit: Unit<'a>,
    run: &'s Run<'a>,
    stretches: Vec<&'s Stretch<'a>>,
}

impl<'a> Side<'a> {
    pub fn new(test: &'a Test<'a>) -> Self {
        Self::with_ownership(test, &generators::ownership(test))
    }

    pub fn with_ownership(test: &'a Test<'a>, ownership: &Ownership<'a>) -> Self {
        let units = units::of(test, ownership);
        let globals = units.get(&GLOBALS).into_iter().flat_map(|content| &content.stretches);
        let attribute_groups = (globals.flat_map(|stretch| stretch.directives.iter()))
            .map(|(_, check)| (check.prefix, check.pattern.trim_ascii()))
            .filter(|(_, text)| text.starts_with("attributes "))
            .filter_map(|(prefix, text)| Some(((prefix, ir::attribute_group(text)?), text)))
            .collect();
        let (runs, inputs) = (run::runs(test), Inputs::new(&test.file));
        Self { test, runs, units, inputs, attribute_groups, statements: OnceCell::new() }
    }

    pub fn has_checks(&self) -> bool {
        self.units.values().any(|content| !content.stretches.is_empty())
    }

    /// Whether the unit is there, with or without checks.
    pub(super) fn has(&self, unit: Unit) -> bool {
        let count = || {
            let mut counts = HashMap::default();
            for line in self.test.file.lines.iter().filter(|line| line.directive.is_none()) {
                *counts.entry(line.text.trim()).or_default() += 1;
            }
            counts
        };
        let occurrences = || self.statements.get_or_init(count).get(unit.name).copied();
        self.units.contains_key(&unit)
            || (unit.kind == UnitKind::Statement && occurrences() > Some(unit.repeat))
    }

    /// A hash of the input from which the unit is compiled.
    pub(super) fn input(&self, unit: Unit) -> Option<u64> {
        self.inputs.digest(unit, self.units.get(&unit)?)
    }

    /// The index of the line that defines a function.
    pub(super) fn definition(&self, unit: Unit) -> Option<usize> {
        Some(self.test.file.functions[*self.units.get(&unit)?.functions.last()?].line())
    }

    /// `None` if the RUN line has no check for the unit.
    pub(super) fn read(&self, unit: Unit<'a>, run: Option<usize>) -> Option<Reading<'_, 'a>> {
        let run = &self.runs[run?];
        let all = &self.units.get(&unit).filter(|_| run.checker.sees(unit.part))?.stretches;
        let stretches: Vec<_> = all.iter().filter(|s| run.checker.has_prefix(s.prefix)).collect();
        (!stretches.is_empty()).then_some(Reading { side: self, unit, run, stretches })
    }
}

impl<'a> Reading<'_, 'a> {
    pub fn generator(&self) -> Option<&'static str> {
        self.stretches.iter().find_map(|stretch| stretch.generator)
    }

    fn placed(&self) -> impl Iterator<Item = &Placed<'a>> {
        self.stretches.iter().flat_map(|stretch| stretch.directives.iter())
    }

    fn directives(&self) -> impl Iterator<Item = &Directive<'a>> {
        self.placed().map(|(_, directive)| directive)
    }

    /// Those that stand for a line of the output.
    fn of_output(&self) -> impl Iterator<Item = &Directive<'a>> {
        self.directives().filter(|directive| !matches!(directive.kind, Kind::Label | Kind::Not))
    }

    /// Whether both check the same. It is far cheaper than [`Self::checks`], and usually true.
    pub fn equals(&self, other: &Self) -> bool {
        let key = |directive: &Directive<'a>| (directive.kind, directive.pattern);
        self.directives().map(key).eq(other.directives().map(key))
            && self.attribute_group() == other.attribute_group()
    }

    /// The check of the group that the header of a function in IR names.
    fn attribute_group(&self) -> Option<&'a str> {
        let groups = Some(&self.side.attribute_groups).filter(|groups| !groups.is_empty())?;
        let mut header =
            self.directives().take(3).filter(|d| matches!(d.kind, Kind::Label | Kind::Same));
        let group = header.find_map(|directive| ir::attribute_group(directive.pattern))?;
        self.run.checker.prefixes.iter().find_map(|prefix| groups.get(&(prefix, group)).copied())
    }

    /// Read as the output of `generator` if they can be taken for all of that, or else as
    /// directives. A generated test may hold hand-written checks too, and the reverse.
    pub fn checks(&self, generator: Option<&'static str>) -> Checks<'a> {
        let label =
            self.directives().find(|d| d.kind == Kind::Label).map(|d| d.pattern.trim_ascii());
        let is_mir = label.is_some_and(|l| l.trim_start_matches("{{^}}").starts_with("name:"));
        let language = match generator.map(Language::of_generator) {
            Some(Language::Ir) if self.unit == GLOBALS => Language::Globals,
            Some(language) if self.is_whole(language, is_mir) => language,
            _ => Language::Directives,
        };
        let last = self.stretches[self.stretches.len() - 1];
        let (mut patterns, mut lines) = (Vec::with_capacity(last.directives.len()), Vec::new());
        if language == Language::Directives {
            let mut placed: Vec<_> = self.placed().collect();
            placed.sort_by_key(|(line, _)| *line);
            patterns.extend(placed.iter().map(|placed| self.spelling(placed)));
            lines.extend(placed.iter().map(|(line, _)| *line));
        } else if language == Language::Ir {
            // A label that spells the header holds the attributes of the result.
            let says_more = |label: &str| label.starts_with("define ") && !label.contains("{{[^@]");
            let all =
                self.directives().map(|directive| (directive.kind, directive.pattern.trim_ascii()));
            let kept = all.filter(|&(kind, text)| {
                kind != Kind::Not && (kind != Kind::Label || says_more(text))
            });
            patterns.extend(kept.map(|(_, text)| text).chain(self.attribute_group()));
        } else {
            patterns.extend(self.of_output().map(|directive| directive.pattern.trim_ascii()));
        }
        let start = if language == Language::Machine { last } else { self.stretches[0] };
        Checks {
            body: Body { patterns, syntax: Syntax { target: self.run.target, is_mir } },
            language,
            generator: generator
                .filter(|_| language != Language::Directives)
                .unwrap_or(HAND_WRITTEN),
            prefix: last.prefix,
            line: start.directives[0].0,
            last_line: last.directives[last.directives.len() - 1].0,
            lines,
        }
    }

    /// A directive from its prefix on.
    fn spelling(&self, (line, directive): &Placed<'a>) -> &'a str {
        let text = self.side.test.file.lines[*line].text;
        let before_pattern = &text[..text.len() - directive.pattern.len()];
        &text[before_pattern.rfind(directive.word).unwrap_or(0)..]
    }

    fn is_whole(&self, language: Language, is_mir: bool) -> bool {
        let is_generated = self.stretches.last().is_some_and(|last| last.generator.is_some());
        let has_several = self.of_output().nth(1).is_some();
        let follows = |d: &Directive| matches!(d.kind, Kind::Next | Kind::Empty);
        // Generators keep the output's indentation. Filters and old formats lack `-NEXT`.
        let is_indented = |d: &Directive| d.kind == Kind::Plain && d.pattern.starts_with("  ");
        match language {
            Language::Machine => {
                let is_plausible =
                    is_mir || has_several || self.of_output().all(|d| d.pattern.starts_with("  "));
                (has_several && self.of_output().skip(1).all(follows))
                    || (is_generated
                        && is_plausible
                        && self.of_output().all(|d| follows(d) || d.kind == Kind::Plain))
            }
            Language::Ir | Language::Analysis => {
                let is_header = |d: &Directive| {
                    d.kind == Kind::Same
                        || d.pattern.trim_ascii().starts_with(ir::FUNCTION_ATTRIBUTES)
                };
                let has_output =
                    language == Language::Analysis || self.of_output().next().is_some();
                ((is_generated && has_output) || has_several)
                    && self.of_output().all(|d| follows(d) || is_indented(d) || is_header(d))
            }
            _ => is_generated,
        }
    }
}
