//! From a test and its outputs to its repairs. Nothing here runs a command or reads a file.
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
//! 5. `review` looks at the finished edits for what makes them unsafe.
//!
//! Labels divide the output, so the search runs twice: for the labels alone, then for the rest.
//!
//! A cost says how unlikely an edit is. All costs are on one scale, on which changing a number
//! costs 4, replacing a word 14, and touching a directive at all 10 more.

use super::call::{Call, SimulatedCall};
use super::edit::{Edit, apply, shifted_lines};
use super::group::{add_excerpts, group};
use super::plan::{Plan, Repair, edits_of};
use super::problem::{Phase, Problem};
use super::refusal::{Reason, Refusal};
use super::reorder::{self, Reorder};
use super::review;
use super::search::cheapest_edits;
use super::trace::Trace;
use crate::generators;
use crate::model::{Ownership, Test};
use crate::syntax::TestFile;

/// The plan is empty if every call accepts the test as it is.
pub fn repair(test: &Test, calls: &[Call]) -> Plan {
    let plan = Planner::new(test, calls).plan(&test.file);
    plan.unwrap_or_else(|refusal| Plan { repairs: Vec::new(), refusals: vec![refusal] })
}

/// How many directives fail after these repairs. `None` if one cannot even be read.
pub fn failure_count(test: &Test, calls: &[Call], repairs: &[Repair]) -> Option<usize> {
    let text = apply(&test.file, edits_of(repairs)).ok()?;
    let (file, planner) = (TestFile::parse(test.file.name, &text), Planner::new(test, calls));
    let problem = planner.problem(&file, Phase::Blocks).ok()?;
    let count = |call: &SimulatedCall| {
        Trace::of(&call.simulation).failure_count() + call.failing_blocks.len()
    };
    Some(problem.calls.iter().map(count).sum())
}

struct Planner<'a> {
    calls: &'a [Call<'a>],
    ownership: Ownership<'a>,
    /// The lines of the labels that match nothing. Their blocks are left out.
    missing_labels: Vec<usize>,
}

impl<'a> Planner<'a> {
    fn new(test: &Test<'a>, calls: &'a [Call<'a>]) -> Self {
        Self { calls, ownership: generators::ownership(test), missing_labels: Vec::new() }
    }

    fn problem<'p>(&'p self, file: &'p TestFile<'p>, phase: Phase) -> Result<Problem<'p>, Refusal> {
        Problem::new(file, self.calls, &self.ownership, phase, &self.missing_labels)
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

    fn plan(mut self, file: &TestFile) -> Result<Plan, Refusal> {
        // Labels are only ever rewritten, so both phases count lines alike.
        let (mut labels, refusals) = cheapest_edits(&self.problem(file, Phase::Labels)?);
        self.missing_labels = refusals.iter().map(|refusal| refusal.line).collect();
        let labelled = self.apply(file, &labels)?;
        let labelled = TestFile::parse(file.name, &labelled);
        let problem = self.problem(&labelled, Phase::Blocks)?;
        review::mark_vacuous(file, &problem, &mut labels);

        let mut best: Option<Plan> = None;
        for reorders in self.choices_of_reorders(&problem)? {
            let plan = if reorders.is_empty() {
                self.plan_blocks(&problem, &[], &labels)?
            } else {
                let text = self.apply(&labelled, reorders.iter().flat_map(|each| &each.edits))?;
                let reordered = TestFile::parse(file.name, &text);
                self.plan_blocks(&self.problem(&reordered, Phase::Blocks)?, &reorders, &labels)?
            };
            best = [best, Some(plan)].into_iter().flatten().min_by_key(Plan::rank);
            if best.as_ref().is_some_and(|best| best.rank() == (0, 0)) {
                break;
            }
        }
        let mut plan = best.unwrap_or_default();
        plan.refusals.extend(refusals);
        plan.refusals.sort_by_key(|refusal| refusal.line);
        Ok(plan)
    }

    /// The sets of reorders to try, the likeliest first: the safe ones that alone let their block
    /// pass, then those and the unsafe ones, then all.
    fn choices_of_reorders(&self, problem: &Problem) -> Result<Vec<Vec<Reorder>>, Refusal> {
        let all = reorder::find(problem, &self.ownership);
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
        let safe = sufficient.iter().filter(|each| each.doubt.is_none()).cloned().collect();
        let mut choices: Vec<Vec<Reorder>> = vec![safe, sufficient, all];
        choices.dedup_by_key(|choice| choice.len());
        Ok(choices)
    }

    /// `before` holds the text after `reorders` and `labels`.
    fn plan_blocks(
        &self,
        before: &Problem,
        reorders: &[Reorder],
        labels: &[Edit],
    ) -> Result<Plan, Refusal> {
        let (mut edits, refusals) = cheapest_edits(before);
        review::mark_vacuous(before.file, before, &mut edits);
        edits.extend_from_slice(labels);
        edits.sort_by_key(|edit| edit.line);
        // The labels' edits are in the text already, and are only reviewed.
        let is_label = |edit: &Edit| labels.binary_search_by_key(&edit.line, |e| e.line).is_ok();
        let text = self.apply(before.file, edits.iter().filter(|edit| !is_label(edit)))?;
        let file = TestFile::parse(before.file.name, &text);
        let shifted = shifted_lines(&self.missing_labels, &edits);
        let after = Problem::new(&file, self.calls, &self.ownership, Phase::Blocks, &shifted)?;
        let traces: Vec<_> = after.calls.iter().map(|call| Trace::of(&call.simulation)).collect();
        review::review(before, &file, &traces, &mut edits);

        let mut repairs = group(before, reorders, &edits);
        add_excerpts(&mut repairs, &after, &traces);
        Ok(Plan { repairs, refusals })
    }
}

#[cfg(test)]
mod tests;
