//! Compares what two compilers print for one RUN line, function by function.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::class::Class;
use super::code::{Body, Syntax};
use super::compare::Difference;
use super::comparison::{Comparison, Figure, Reason};
use super::language::{Language, class_of_text};
use super::printed::Printed;
use super::run::Run;
use super::side::Checks;
use super::units::GLOBALS;
use crate::model::Unit;
use crate::syntax::TestFile;

/// What llc states of an AMDGPU function: the label, our name, and what more of it counts as.
const STATED: &[(&[&str], &str, Option<Reason>)] = &[
    (&["; NumVgprs:"], "VGPRs", None),
    (&["; TotalNumSgprs:", "; NumSgprs:"], "SGPRs", None),
    (&["; ScratchSize:"], "scratch bytes", Some(Reason::Scratch)),
];
const OCCUPANCY: &[&str] = &["; Occupancy:"];

/// An output without what tells one build or one run from another. It keeps its lines.
pub fn comparable(output: &str, builds: &[String]) -> String {
    static INCIDENTAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let version = r#"((?:LLVM|clang) version )[^"\n]*"#;
        let scratch = r"(/recheck-)[[:alnum:]]{6}\b";
        // Neither an operand nor data, which may be constants of the same size.
        let address = r"(?m)([<(]|^[^\t.\n]*[[:alpha:]:] )0x[567][0-9a-f]{11}\b";
        Regex::new(&[version, scratch, address].join("|")).ok()
    });
    let text =
        builds.iter().fold(output.replace('\t', " \t"), |text, build| text.replace(build, "BUILD"));
    let text = INCIDENTAL.as_ref().map_or(Cow::from(&text), |all| all.replace_all(&text, "$1$2$3"));
    text.replace(" \t", " ")
}

/// An output, cut into functions.
pub struct Pieces<'a> {
    lines: Vec<&'a str>,
    /// The lines of each function, and where what is said of it ends. Passes may print one often.
    functions: BTreeMap<&'a str, Vec<(Range<usize>, usize)>>,
}

impl<'a> Pieces<'a> {
    pub fn of(file: &TestFile, output: &'a str) -> Self {
        let lines: Vec<&str> = output.lines().collect();
        let printed = Printed::in_lines(file, lines.iter().copied()).0;
        let mut functions: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, (name, own)) in printed.iter().enumerate() {
            let next = printed.get(index + 1).map_or(lines.len(), |(_, next)| next.start);
            // Any new field changes the header of each function in MIR, so that is no part of it.
            let is_mir = lines[own.start].starts_with("name:");
            let body = own.clone().find(|&at| is_mir && lines[at].starts_with("body:"));
            functions.entry(*name).or_default().push((body.unwrap_or(own.start)..own.end, next));
        }
        Self { lines, functions }
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + use<'a, '_> {
        self.functions.keys().copied()
    }

    pub fn body(&self, name: &str) -> Option<Vec<&'a str>> {
        let places = self.functions.get(name)?.iter();
        Some(places.flat_map(|(own, _)| &self.lines[own.clone()]).map(|line| line.trim()).collect())
    }

    /// The function that a line belongs to or follows.
    pub fn function_at(&self, line: usize) -> Option<&'a str> {
        let holds = |(own, end): &(Range<usize>, usize)| (own.start..*end).contains(&line);
        self.functions.iter().find(|(_, places)| places.iter().any(holds)).map(|(name, _)| *name)
    }

    /// Whether one of these lines, which are sorted, is about a function, or else about none.
    pub fn holds_any(&self, unit: Unit, lines: &[usize]) -> bool {
        let within = |range: Range<usize>| {
            lines.partition_point(|&at| at < range.end)
                - lines.partition_point(|&at| at < range.start)
        };
        match self.functions.get(unit.name) {
            Some(places) => places.iter().any(|(own, end)| within(own.start..*end) > 0),
            None if unit == GLOBALS => {
                let inside = self.functions.values().flatten().map(|(own, _)| within(own.clone()));
                inside.sum::<usize>() < lines.len()
            }
            None => false,
        }
    }

    fn rest(&self) -> Vec<&'a str> {
        let mut is_taken = vec![false; self.lines.len()];
        self.functions.values().flatten().for_each(|(own, _)| is_taken[own.clone()].fill(true));
        let outside = self.lines.iter().zip(is_taken).filter(|(_, is_taken)| !is_taken);
        outside.map(|(line, _)| line.trim()).collect()
    }

    fn stated(&self, name: &str, labels: &[&str]) -> Option<usize> {
        let (own, end) = self.functions.get(name)?.first()?;
        let value = |line: &&'a str| labels.iter().find_map(|label| line.strip_prefix(label));
        self.lines[own.end..*end].iter().find_map(value)?.trim().parse().ok()
    }
}

/// The units that differ in the outputs of the RUN line with this index. `line_of` gives the line
/// of the test to point at for a function.
pub fn differences<'a>(
    [old, new]: &[Pieces<'a>; 2],
    (index, run): (usize, &Run<'a>),
    line_of: impl Fn(&str) -> Option<usize>,
) -> Vec<(Unit<'a>, Difference<'a>)> {
    let mut names =
        Vec::from_iter(old.names().chain(new.names().filter(|n| !old.functions.contains_key(n))));
    names.sort_unstable();
    let checks = |unit: Unit, patterns: Vec<&'a str>| {
        let (language, generator, is_mir) = kind_of(unit, &patterns, run);
        let patterns = patterns[usize::from(is_mir)..].to_vec();
        let prefix = run.checker.prefixes.last().map_or("", String::as_str);
        let line = line_of(unit.name).unwrap_or(run.checker.line);
        let body = Body { patterns, syntax: Syntax { target: run.target, is_mir } };
        Checks { body, language, generator, prefix, line, last_line: line, lines: Vec::new() }
    };
    let functions =
        names.into_iter().map(|name| (Unit::function_named(name), old.body(name), new.body(name)));
    let mut found = Vec::new();
    for (unit, before, after) in functions.chain([(GLOBALS, Some(old.rest()), Some(new.rest()))]) {
        let is_restated = || {
            let labels = STATED.iter().map(|row| row.0).chain([OCCUPANCY]);
            labels
                .into_iter()
                .any(|label| old.stated(unit.name, label) != new.stated(unit.name, label))
        };
        // What is left when nothing else differs is a change of spaces, or of the functions' order.
        let is_last_chance = unit == GLOBALS && found.is_empty() && old.lines != new.lines;
        if before == after && !is_restated() && !is_last_chance {
            continue;
        }
        let [before, after] = [before, after].map(|body| Some(checks(unit, body?)));
        let mut comparison = match (&before, &after) {
            (Some(before), Some(after)) => compare(before, after),
            (None, _) => Comparison::of_class(Class::Added),
            (_, None) => Comparison::of_class(Class::Removed),
        };
        add_stated(&mut comparison, |labels| {
            old.stated(unit.name, labels).zip(new.stated(unit.name, labels))
        });
        let runs = vec![(Some(index), Some(index))];
        found.push((
            unit,
            Difference { comparison, old: before, new: after, runs, input_changed: false },
        ));
    }
    found
}

/// How a unit is read, the generator that would check it, and whether it is MIR.
fn kind_of(unit: Unit, lines: &[&str], run: &Run) -> (Language, &'static str, bool) {
    let uses = |tool| run.checker.producer.iter().any(|command| command.program() == tool);
    let starts = |word| lines.first().is_some_and(|first| first.starts_with(word));
    match unit == GLOBALS {
        true if uses("llvm-mca") => (Language::Mca, "mca", false),
        true if lines.iter().any(|line| line.starts_with("Cost Model:")) => {
            (Language::Analysis, "analyze", false)
        }
        true => (Language::Globals, "other", false),
        false if starts("define ") => (Language::Ir, "opt", false),
        false if starts("body:") => (Language::Machine, "mir", true),
        false => (Language::Machine, "llc", false),
    }
}

fn compare(old: &Checks, new: &Checks) -> Comparison {
    let (before, after) = (&old.body.patterns, &new.body.patterns);
    let is_measured =
        old.language == new.language && new.language != Language::Globals && before != after;
    let measured = is_measured.then(|| new.language.compare(&old.body, &new.body)).flatten();
    let class = || if before == after { Class::Other } else { class_of_text(before, after) };
    measured.unwrap_or_else(|| Comparison::of_class(class()))
}

fn add_stated(comparison: &mut Comparison, both: impl Fn(&[&str]) -> Option<(usize, usize)>) {
    for &(labels, name, reason) in STATED {
        let Some((before, after)) = both(labels).filter(|(before, after)| before != after) else {
            continue;
        };
        comparison.notes.push(Figure::of_counts(name, before, after).to_string());
        comparison.reasons.extend(reason.filter(|_| after > before));
    }
    if let Some((before, after)) = both(OCCUPANCY).filter(|(before, after)| before != after) {
        comparison.notes.push(Figure::of_counts("occupancy", before, after).to_string());
        comparison.worse_if(after < before, Reason::Occupancy);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_versions_and_addresses_do_not_count_but_constants_do() {
        let text = |build: &str, version: u8, address: u8| {
            let text = format!(
                "\t.file \"{build}/a.h\"\n\t.ident \"clang version {version}.1.0 (git)\"\n\
                 |-VarDecl 0x55d0c8a413{address} <0x7fd0c8a413{address}> /tmp/recheck-aBcD{address}/x\n"
            );
            comparable(&text, &[build.to_owned()])
        };
        assert_eq!(text("/old", 21, 10), text("/new", 22, 20));
        for line in ["\tmov rax, 0x7fffffffffff", "\t.quad 0x7fffffffffff", "\tcall 0x7fffffffffff"]
        {
            assert!(comparable(line, &[]).ends_with("0x7fffffffffff"), "{line}");
        }
    }
}
