//! Which lines of an llvm-mca test are generated, and which blocks of the report they check.

use std::collections::HashSet;

use super::{SCRIPT, can_generate, hand_written};
use crate::generators::runs;
use crate::lit::options;
use crate::model::coverage::UnitKind;
use crate::model::{ByLine, Covered, Expected, Ownership, Target, Test, Unit};
use crate::syntax::{Kind, Prefixes, TestFile};

/// The blocks that a view has whatever the processor.
const REGULAR_BLOCKS: &[&str] =
    &["Iterations", "Instruction Info", "Resources", "Resource pressure", "Timeline view"];

/// Names blocks by their first lines, which must be given in order.
#[derive(Default)]
pub struct Headings<'a> {
    region: Option<&'a str>,
}

impl<'a> Headings<'a> {
    /// The name leaves out the figures that follow the heading.
    pub fn unit(&mut self, first_line: &'a str) -> Unit<'a> {
        let line = first_line.trim();
        if line.starts_with('[') && line.contains("] Code Region") {
            self.region = Some(line);
        }
        let name = line.split(':').next().and_then(|name| name.split(" [ ").next());
        Unit { kind: UnitKind::Block, part: self.region, name: name.unwrap_or(line), repeat: 0 }
    }
}

/// A block starts at each plain directive. Which blocks there are is up to llvm-mca.
pub fn covered<'a>(file: &TestFile<'a>, prefixes: &Prefixes) -> Vec<Covered<'a>> {
    let mut headings = Headings::default();
    (file.checks(0..file.lines.len(), prefixes))
        .filter(|(_, check)| check.kind == Kind::Plain && !check.is_placeholder())
        .map(|(line, check)| {
            let unit = headings.unit(check.pattern);
            Covered { prefix: check.prefix, unit, line, is_created: true }
        })
        .collect()
}

pub fn add<'a>(test: &Test<'a>, ownership: &mut Ownership<'a>) {
    let file = &test.file;
    let mut checkers = runs::select(test, false, can_generate);
    let prefixes = runs::prefixes_of(test, &checkers);
    let kept = hand_written(file, &prefixes);
    let generated = &prefixes - &kept;
    let options = ByLine::saved_for(file, SCRIPT.file);
    let lines = file.checks(0..file.lines.len(), &generated).map(|(line, _)| line);
    ownership.add_lines(SCRIPT.name, lines.filter(|&line| options.is_enabled(line)));
    let covered = covered(file, &generated);

    checkers.retain(|&index| test.checkers[index].prefix_set().is_disjoint(&kept));
    let mut views = checkers.iter().map(|&index| {
        let words = test.checkers[index].producer.iter().flat_map(|mca| mca.arguments());
        let chooses_views = |word: &&String| {
            options::split(word).is_some_and(|(name, _)| !Target::reads_option(name))
        };
        words.filter(chooses_views).collect::<Vec<_>>()
    });
    // RUN lines that ask for other views rightly check other blocks.
    if views.next().is_some_and(|first| views.all(|other| other == first)) {
        let mut seen = HashSet::new();
        for &Covered { unit, line, .. } in &covered {
            if REGULAR_BLOCKS.iter().any(|name| unit.name.starts_with(name)) && seen.insert(unit) {
                ownership.units.push(Expected { unit, line, may_vanish: true });
            }
        }
    }
    ownership.checkers.extend(checkers);
    ownership.covered.extend(covered);
}
