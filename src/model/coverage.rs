//! What each RUN line checks, worked out from the test's text alone.

use std::collections::{BTreeSet, HashMap};

use super::Test;
use super::blocks::names_in;
use crate::syntax::Function;

/// The sort of thing that one block checks. A generator that checks another adds it here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnitKind {
    /// IR and MIR of one name are one function.
    Function,
    /// All global variables, all attribute groups or all metadata.
    Global,
    /// A line that llvm-mc reads, by its text.
    Statement,
    /// A block of llvm-mca's report, by its heading.
    Block,
}

/// One thing that a RUN line can check, under a name that outlasts a regeneration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Unit<'a> {
    pub kind: UnitKind,
    /// The `split-file` part, or llvm-mca's code region, that holds it.
    pub part: Option<&'a str>,
    pub name: &'a str,
    /// How many units of the same name stand above it. Only statements repeat.
    pub repeat: usize,
}

/// A [`Unit`] that borrows no text.
pub type UnitKey = (UnitKind, Option<String>, String);

impl<'a> Unit<'a> {
    pub fn function(function: &Function<'a>) -> Self {
        Self { kind: UnitKind::Function, part: function.part, name: function.name, repeat: 0 }
    }

    /// A function that the compiler creates, or that is known by its name alone.
    pub fn function_named(name: &'a str) -> Self {
        Self { kind: UnitKind::Function, part: None, name, repeat: 0 }
    }

    pub fn statement(line: &'a str) -> Self {
        Self { kind: UnitKind::Statement, part: None, name: line.trim(), repeat: 0 }
    }

    pub fn key(&self) -> UnitKey {
        (self.kind, self.part.map(str::to_owned), self.name.to_owned())
    }
}

/// The fact that a prefix has directives for a unit.
#[derive(Clone, Copy, Debug)]
pub struct Covered<'a> {
    pub prefix: &'a str,
    pub unit: Unit<'a>,
    /// The line to point at in a message.
    pub line: usize,
    /// Whether the compiler creates the unit, so that it may well vanish from the output.
    pub is_created: bool,
}

/// The functions that a test's blocks are about. This holds for hand-written tests too.
pub fn covered_functions<'a>(test: &Test<'a>) -> Vec<Covered<'a>> {
    let mut covered = Vec::new();
    for block in test.blocks.iter() {
        let prefix = block.prefix;
        match block.function.map(|index| &test.file.functions[index]) {
            Some(function) => {
                let (unit, line) = (Unit::function(function), function.line());
                covered.push(Covered { prefix, unit, line, is_created: false });
            }
            None => {
                let units = block.label().into_iter().flat_map(names_in).map(Unit::function_named);
                covered.extend(units.map(|unit| Covered {
                    prefix,
                    unit,
                    line: 0,
                    is_created: true,
                }));
            }
        }
    }
    covered
}

/// For each of the test's checkers, the units among these that it checks.
pub fn by_checker<'c, 'a: 'c>(
    test: &Test,
    covered: impl IntoIterator<Item = &'c Covered<'a>>,
) -> Vec<BTreeSet<Unit<'a>>> {
    let mut by_prefix: HashMap<&str, Vec<Unit>> = HashMap::new();
    for Covered { prefix, unit, .. } in covered {
        by_prefix.entry(prefix).or_default().push(*unit);
    }
    (test.checkers.iter())
        .map(|checker| {
            let units = checker.prefixes.iter().filter_map(|prefix| by_prefix.get(prefix.as_str()));
            units.flatten().copied().filter(|unit| checker.sees(unit.part)).collect()
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checks_count_inside_a_function_or_under_its_label() {
        let text = "; RUN: llc | FileCheck %s --check-prefixes=ALL,A\n; RUN: llc | FileCheck %s --check-prefix=B\n\
                    ; ALL-LABEL: {{^}}_f:\n; B: x\ndefine void @f() {\n}\n\
                    define void @g() {\n; A: y\n}\ndefine void @h() {\n}\n; B: {{.*}}\n";
        let test = Test::read("t.ll", text).unwrap();
        let names: Vec<Vec<&str>> = (by_checker(&test, &covered_functions(&test)).iter())
            .map(|functions| functions.iter().map(|unit| unit.name).collect())
            .collect();
        assert_eq!(names, [vec!["f", "g"], vec!["f"]]);
    }
}
