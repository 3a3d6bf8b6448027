//! Gives each directive of a test to the unit that it is about.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;

use super::ir;
use super::language::Language;
use crate::generators;
use crate::model::coverage::UnitKind;
use crate::model::{Block, Ownership, Test, Unit, names_in};
use crate::syntax::{Directive, Kind};

pub const GLOBALS: Unit = named(UnitKind::Global, "(globals)");
/// Hand-written checks that no function or label claims.
pub const OUTSIDE: Unit = named(UnitKind::Global, "(outside functions)");
/// The report of an llvm-mca test that marks no regions.
const ONLY_REGION: Unit = named(UnitKind::Block, "(whole input)");

const fn named(kind: UnitKind, name: &str) -> Unit<'_> {
    Unit { kind, part: None, name, repeat: 0 }
}

/// A directive with the index of its line.
pub type Placed<'a> = (usize, Directive<'a>);

/// Directives of one prefix that follow each other. It is never empty.
#[derive(Debug)]
pub struct Stretch<'a> {
    pub prefix: &'a str,
    pub directives: Cow<'a, [Placed<'a>]>,
    /// `None` if they are hand-written.
    pub generator: Option<&'static str>,
}

#[derive(Debug, Default)]
pub struct Content<'a> {
    pub stretches: Vec<Stretch<'a>>,
    /// The indexes of the functions that define it: in IR, in MIR, or both.
    pub functions: Vec<usize>,
}

pub type Units<'a> = BTreeMap<Unit<'a>, Content<'a>>;

/// Every function that the test defines, and every other unit that has a check.
pub fn of<'a>(test: &'a Test<'a>, ownership: &Ownership<'a>) -> Units<'a> {
    let mut sorter = Sorter { test, ownership, units: Units::new() };
    for (index, function) in test.file.functions.iter().enumerate() {
        sorter.units.entry(Unit::function(function)).or_default().functions.push(index);
    }
    let names = generators::named_by(&test.file).into_iter().map(|found| found.script().name);
    let languages: Vec<Language> = names.map(Language::of_generator).collect();
    if languages.iter().any(|language| matches!(language, Language::Mca | Language::Mc)) {
        sorter.add_by_line();
    } else {
        sorter.add_blocks(languages.contains(&Language::Ir));
    }
    if languages.is_empty() {
        sorter.add_those_after_code();
    }
    sorter.units
}

struct Sorter<'o, 'a> {
    test: &'a Test<'a>,
    ownership: &'o Ownership<'a>,
    units: Units<'a>,
}

/// What a check in a test of IR is about. A block runs on over all three.
#[derive(PartialEq, Eq)]
enum Subject {
    OwnFunction,
    /// The attributes of a function stand above its label.
    NextFunction,
    Globals,
}

impl<'a> Sorter<'_, 'a> {
    fn add(&mut self, unit: Unit<'a>, directives: &'a [Placed<'a>], owned_like: usize) {
        let generator = self.ownership.generator_of(owned_like);
        let stretch =
            Stretch { prefix: directives[0].1.prefix, directives: directives.into(), generator };
        self.units.entry(unit).or_default().stretches.push(stretch);
    }

    fn add_line(&mut self, unit: Unit<'a>, (line, directive): Placed<'a>) {
        let (prefix, generator) = (directive.prefix, self.ownership.generator_of(line));
        let stretches = &mut self.units.entry(unit).or_default().stretches;
        match stretches
            .last_mut()
            .filter(|last| (last.prefix, last.generator) == (prefix, generator))
        {
            Some(last) => last.directives.to_mut().push((line, directive)),
            None => stretches.push(Stretch {
                prefix,
                directives: vec![(line, directive)].into(),
                generator,
            }),
        }
    }

    fn unit_of(&self, block: &Block<'a>) -> Unit<'a> {
        let defined = block.function.map(|index| Unit::function(&self.test.file.functions[index]));
        // The compiler makes functions of its own, and only a label names those of a C test.
        let labelled = || {
            let is_function =
                self.ownership.is_generated(block.line()) || self.test.file.functions.is_empty();
            let label = block.label().filter(|_| is_function)?;
            // People write `define{{.*}} void @f(`.
            let symbol = label.find(" @").filter(|_| label.starts_with("define{{"));
            let name = names_in(symbol.map_or(label, |at| &label[at..])).next()?;
            Some(Unit::function_named(name))
        };
        defined.or_else(labelled).unwrap_or(OUTSIDE)
    }

    fn add_blocks(&mut self, checks_ir: bool) {
        // By the line of the label that must follow them.
        let mut attributes: HashMap<usize, &[Placed]> = HashMap::default();
        for block in self.test.blocks.iter() {
            let unit = self.unit_of(block);
            if !checks_ir {
                self.add(unit, &block.directives, block.line());
                continue;
            }
            if let Some(above) = attributes.remove(&block.line()) {
                self.add(unit, above, block.line());
            }
            for chunk in block.directives.chunk_by(|one, other| subject(one) == subject(other)) {
                let (first, last) = (chunk[0].0, chunk[chunk.len() - 1].0);
                let precedes_label = || {
                    let next = self.test.file.lines.get(last + 1).and_then(|line| line.directive);
                    next.is_some_and(|next| next.kind == Kind::Label)
                };
                match subject(&chunk[0]) {
                    Subject::NextFunction if precedes_label() => {
                        attributes.insert(last + 1, chunk);
                    }
                    Subject::Globals if self.ownership.is_generated(first) => {
                        self.add(GLOBALS, chunk, first);
                    }
                    _ => self.add(unit, chunk, block.line()),
                }
            }
        }
    }

    /// The checks of llvm-mca follow the heading of their region, and llvm-mc's their statement.
    fn add_by_line(&mut self) {
        let covered = self.ownership.covered.iter().filter(|c| c.unit.kind == UnitKind::Statement);
        let statements: BTreeMap<usize, Unit> = covered.map(|c| (c.line, c.unit)).collect();
        let (file, prefixes) = (&self.test.file, self.test.prefixes());
        let mut region = ONLY_REGION;
        for (line, check) in file.checks(0..file.lines.len(), &prefixes) {
            let unit = match self.ownership.generator_of(line).map(Language::of_generator) {
                _ if check.is_placeholder() => continue,
                Some(Language::Mca) => {
                    let heading = check.pattern.trim_ascii();
                    if let Some((_, name)) = heading.split_once("] Code Region") {
                        region =
                            named(UnitKind::Block, name.strip_prefix(" - ").unwrap_or(heading));
                    }
                    region
                }
                Some(_) => statements.range(..line).next_back().map_or(OUTSIDE, |(_, unit)| *unit),
                None => OUTSIDE,
            };
            self.add_line(unit, (line, check));
        }
    }

    /// People also put a directive behind code, or behind a comment marker that no generator uses.
    fn add_those_after_code(&mut self) {
        let (file, prefixes) = (&self.test.file, self.test.prefixes());
        for (index, line) in file.lines.iter().enumerate() {
            let start = line.directive.is_none().then(|| line.find_check(&prefixes)).flatten();
            let check =
                start.and_then(|at| Directive::parse_bare(&line.text[at..])?.read_by(&prefixes));
            if let Some(check) = check {
                let function =
                    file.function_at(index).map(|at| Unit::function(&file.functions[at]));
                self.add_line(function.unwrap_or(OUTSIDE), (index, check));
            }
        }
    }
}

fn subject((_, directive): &Placed) -> Subject {
    let pattern = directive.pattern.trim_ascii_start();
    match directive.kind {
        Kind::Plain if pattern.starts_with(ir::FUNCTION_ATTRIBUTES) => Subject::NextFunction,
        Kind::Plain if ir::is_global(pattern) => Subject::Globals,
        _ => Subject::OwnFunction,
    }
}
