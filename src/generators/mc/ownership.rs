//! Which lines of an llvm-mc test are generated, and which statements they check.

use std::borrow::Cow;
use std::collections::HashMap;

use super::mapping::{disassembles, piped_streams};
use super::source::{Kind, Source};
use super::{SCRIPT, can_generate, template};
use crate::filecheck::Checker;
use crate::generators::runs;
use crate::model::{ByLine, Covered, Expected, Ownership, Test, Unit};
use crate::syntax::options::Key;

/// Whether a RUN line prints something for every instruction. Others may reject some in silence.
fn prints_every_instruction(checker: &Checker) -> bool {
    let [command] = &checker.producer[..] else { return false };
    !command.is_negated() && !disassembles(command) && piped_streams(command) == (true, false)
}

pub fn add<'a>(test: &Test<'a>, ownership: &mut Ownership<'a>) {
    let file = &test.file;
    let options = ByLine::saved_for(file, SCRIPT.file);
    let tool = options.first.value(Key::Tool);
    let checkers = runs::select(test, false, |checker| can_generate(checker, tool));
    let prefixes = runs::prefixes_of(test, &checkers);
    let lines = file.checks(0..file.lines.len(), &prefixes).map(|(line, _)| line);
    ownership.add_lines(SCRIPT.name, lines.filter(|&line| options.is_enabled(line)));

    let mut thorough: Vec<&Checker> = checkers.iter().map(|&index| &test.checkers[index]).collect();
    thorough.retain(|checker| prints_every_instruction(checker));
    // A line goes when its template no longer makes it.
    let is_created = template::start(file).is_some();
    let source = Source::read(file, &prefixes, |line| options.is_enabled(line));
    let mut repeats = HashMap::new();
    for statement in &source.statements {
        let head = source.head(statement);
        let (Some(line), &Cow::Borrowed(text)) = (head.line, &head.text) else { continue };
        let repeat = *repeats.entry(text.trim()).and_modify(|count| *count += 1).or_insert(0);
        let (unit, checked_by) = (Unit { repeat, ..Unit::statement(text) }, &statement.checked_by);
        let covered = checked_by.iter().map(|&prefix| Covered { prefix, unit, line, is_created });
        ownership.covered.extend(covered);
        let misses_it = |checker: &&Checker| !checked_by.iter().any(|p| checker.has_prefix(p));
        let local = options.at(line);
        if statement.kind == Kind::Instruction
            && local.is_on(Key::Enabled)
            && local.filters().next().is_none()
            && (checked_by.is_empty() || thorough.iter().any(misses_it))
        {
            ownership.units.push(Expected { unit, line, may_vanish: false });
        }
    }
    ownership.checkers.extend(checkers);
}
