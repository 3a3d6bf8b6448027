//! From a test and its outputs to its repairs.
//!
//! 1. A [`Problem`] pairs each call of FileCheck with its input, and marks the directives of the
//!    blocks that fail. Only those may be edited.
//! 2. `reorder` puts directives in the order that their lines now have.
//! 3. `search` walks through the directives in file order, for all calls together. It keeps the
//!    few cheapest candidates, each a list of edits under which everything so far matches.
//! 4. To get a candidate past a directive, it keeps the directive, adds or removes lines of its
//!    `-NEXT` chain, splits it by prefix, or rewrites it. For a rewrite, `line_index` picks likely
//!    lines of output, and `rewrite` finds the smallest edit that matches each, if that is still
//!    the same line.
//! 5. `links` refuses the edits that part a use from its definition, and `changes` says what each of
//!    the others changes.
//!
//! Labels divide the output, so the search runs twice: for the labels alone, then for the rest.
//!
//! A cost says how unlikely an edit is. All costs are on one scale, on which changing a number
//! costs 4, replacing a word 14, and touching a directive at all 10 more.

use std::collections::HashSet;

use super::before::{Followed, follow};
use super::call::Call;
use super::edit::{Edit, apply, shifted_lines};
use super::group::group;
use super::plan::Plan;
use super::problem::{Generated, Phase, Problem};
use super::refusal::{Reason, Refusal};
use super::reorder::{self, Reorder};
use super::search::{Found, cheapest_edits};
use super::trace::Trace;
use super::{changes, links};
use crate::codediff::printed::Printed;
use crate::model::Test;
use crate::syntax::TestFile;

/// The plan is empty if every call accepts the test as it is. `old` has what each call read before
/// the change, or is empty.
pub fn repair(test: &Test, calls: &[Call], old: &[&str]) -> Plan {
    let followed =
        Vec::from_iter(calls.iter().zip(old).map(|(&call, old)| follow(&test.file, call, old)));
    let planner = Planner {
        test,
        calls,
        followed,
        generated: Generated::of(test),
        missing_labels: Vec::new(),
    };
    planner.plan().unwrap_or_else(|refusal| Plan { repairs: Vec::new(), refusals: vec![refusal] })
}

struct Planner<'a> {
    test: &'a Test<'a>,
    calls: &'a [Call<'a>],
    followed: Vec<Followed>,
    generated: Generated,
    /// The lines of the labels that match nothing. Their blocks are left out.
    missing_labels: Vec<usize>,
}

impl Planner<'_> {
    fn problem<'p>(&'p self, file: &'p TestFile<'p>, phase: Phase) -> Result<Problem<'p>, Refusal> {
        Problem::new(
            file,
            (self.calls, &self.followed),
            &self.generated,
            phase,
            &self.missing_labels,
        )
    }

    fn apply<'e>(
        &self,
        file: &TestFile,
        edits: impl IntoIterator<Item = &'e Edit>,
    ) -> Result<String, Refusal> {
        apply(file, edits).map_err(|overlap| Refusal {
            line: overlap.line.map_or(0, |line| line - 1),
            run_line: self.calls.first().map_or(0, |call| call.0.line),
            reason: Reason::Invalid(overlap.into_diagnostic().message),
            nearest: None,
        })
    }

    fn plan(mut self) -> Result<Plan, Refusal> {
        // Labels are only ever rewritten, so both phases count lines alike.
        let file = &self.test.file;
        let Found { edits: labels, refusals, .. } =
            cheapest_edits(&self.problem(file, Phase::Labels)?);
        self.missing_labels = refusals.iter().map(|refusal| refusal.line).collect();
        let labelled = self.apply(file, &labels)?;
        let labelled = TestFile::parse(file.name, &labelled);
        let problem = self.problem(&labelled, Phase::Blocks)?;

        let mut tried = Vec::new();
        for reorders in self.choices_of_reorders(&problem)? {
            let moves = || reorders.iter().flat_map(|each| &each.edits);
            let mut found = if reorders.is_empty() {
                cheapest_edits(&problem)
            } else {
                let text = self.apply(&labelled, moves())?;
                cheapest_edits(&self.problem(&TestFile::parse(file.name, &text), Phase::Blocks)?)
            };
            found.cost += reorders.iter().map(|each| each.cost).sum::<u32>();
            tried.push((reorders, found));
        }
        let best = tried.into_iter().min_by_key(|(_, found)| (found.refusals.len(), found.cost));
        let (reorders, mut found) = best.unwrap_or_default();
        found.edits.extend(labels);
        found.edits.sort_by_key(|edit| edit.line);
        found.refusals.extend(refusals);
        self.finish(&reorders, found)
    }

    /// The sets of reorders to try: those that alone let their block pass, none, and all.
    fn choices_of_reorders(&self, problem: &Problem) -> Result<Vec<Vec<Reorder>>, Refusal> {
        let all = reorder::find(problem, &self.generated);
        if all.is_empty() {
            return Ok(vec![all]);
        }
        let text = self.apply(problem.file, all.iter().flat_map(|each| &each.edits))?;
        let file = TestFile::parse(problem.file.name, &text);
        let after = self.problem(&file, Phase::Blocks)?;
        let suffices = |reorder: &&Reorder| {
            let mut directives =
                reorder.edits.iter().filter_map(|e| after.directive_from_line(e.line));
            directives.all(|directive| !directive.is_in_failing_block)
        };
        let sufficient: Vec<Reorder> = all.iter().filter(suffices).cloned().collect();
        let mut choices = vec![Vec::new(), sufficient, all];
        choices.dedup_by_key(|choice| choice.len());
        Ok(choices)
    }

    /// The edits were found for the text after `reorders`.
    fn finish(&self, reorders: &[Reorder], found: Found) -> Result<Plan, Refusal> {
        let (Found { mut edits, mut refusals, .. }, name) = (found, self.test.file.name);
        let reordered =
            self.apply(&self.test.file, reorders.iter().flat_map(|each| &each.edits))?;
        let reordered = TestFile::parse(name, &reordered);
        let before = self.problem(&reordered, Phase::Blocks)?;
        let text = self.apply(&reordered, &edits)?;
        let file = TestFile::parse(name, &text);
        let shifted = shifted_lines(&self.missing_labels, &edits);
        let after = Problem::new(
            &file,
            (self.calls, &self.followed),
            &self.generated,
            Phase::Blocks,
            &shifted,
        )?;
        let traces: Vec<_> = after.calls.iter().map(|call| Trace::of(&call.simulation)).collect();

        let changes = changes::by_line(self.test, &before, (&file, &traces), &edits);
        let mut parted = HashSet::new();
        for (call, trace) in before.calls.iter().zip(&traces).filter(|_| !edits.is_empty()) {
            let printed = Printed::of(&file, &trace.simulation.input);
            for (line, all) in links::broken(&call.simulation, trace, &printed, &edits) {
                refusals.push(Refusal::new(line, call.checker, Reason::Parted));
                parted.extend(all);
            }
        }
        edits.retain(|edit| !parted.contains(&edit.line));
        refusals.sort_by_key(|refusal| refusal.line);
        refusals.dedup_by_key(|refusal| refusal.line);
        Ok(Plan { repairs: group(&before, reorders, &edits, &changes), refusals })
    }
}

#[cfg(test)]
mod tests;
