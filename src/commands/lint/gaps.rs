//! What a generated test should check, but one of its RUN lines does not.

use crate::base::diagnostic::{Code, Diagnostic, WayOut};
use crate::base::text::{count, excerpt};
use crate::generators;
use crate::model::{Expected, Test, coverage};

/// How many RUN lines a finding quotes.
const MAX_QUOTED: usize = 4;

/// A hand-written test checks what its author chose, so only generated tests have gaps.
pub fn find(test: &Test) -> Vec<Diagnostic> {
    let ownership = generators::ownership(test);
    let covered = coverage::by_checker(test, &ownership.covered);
    let mut found = Vec::new();
    for &Expected { unit, line, may_vanish } in &ownership.units {
        let (checking, missing): (Vec<usize>, Vec<usize>) = (ownership.checkers.iter())
            .filter(|&&index| test.checkers[index].sees(unit.part))
            .partition(|&&index| covered[index].contains(&unit));
        if missing.is_empty() || (checking.is_empty() && may_vanish) {
            continue;
        }
        let name = unit.name;
        let (message, fix) = match checking.is_empty() {
            true => (format!("no RUN line checks `{name}`"), WayOut::CompleteAndFixPrefixes),
            false => (
                format!("`{name}` is not checked by {}", count(missing.len(), "RUN line")),
                WayOut::FixPrefixes,
            ),
        };
        let quoted = missing.iter().filter(|_| !checking.is_empty());
        let runs: Vec<String> = quoted.map(|&index| test.describe(&test.checkers[index])).collect();
        let finding = Diagnostic::warning(Code::Uncovered, message).at(line);
        found.push(finding.about(name).detail(excerpt(&runs.join("\n"), MAX_QUOTED)).fix(fix));
    }
    found
}
