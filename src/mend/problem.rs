//! What the search works on: a test's directives, and the outputs that they must match.

use std::collections::BTreeMap;

use super::before::Followed;
use super::call::{Call, SimulatedCall};
use super::refusal::{Reason, Refusal};
use super::symbols::Symbols;
use crate::filecheck::{Check, Flags, Simulation, scan};
use crate::generators::{self, claims};
use crate::model::Test;
use crate::syntax::{Kind, TestFile};

/// The lines that a generator owns, which are never mended.
pub struct Generated(Vec<bool>);

impl Generated {
    pub fn of(test: &Test) -> Self {
        let ownership = generators::ownership(test);
        let mut lines =
            Vec::from_iter((0..test.file.lines.len()).map(|line| ownership.is_generated(line)));
        if lines.contains(&true) {
            claims::surely_typed(test, &ownership).for_each(|line| lines[line] = false);
        }
        Self(lines)
    }

    pub fn contains(&self, line: usize) -> bool {
        self.0.get(line) == Some(&true)
    }
}

/// Which directives are being repaired.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// The labels alone, matched as if they were plain directives.
    Labels,
    /// What stands between the labels.
    Blocks,
}

/// Names a directive as one call reads it: `problem.calls[call].simulation.checks[index]`.
#[derive(Clone, Copy)]
pub struct CheckId {
    pub call: usize,
    pub index: usize,
}

/// A directive other than a label or a `-NOT`. An edit to it must suit every call that reads it.
#[derive(Default)]
pub struct SharedDirective {
    /// One for each call that reads it, so at least one.
    pub checks: Vec<CheckId>,
    /// Whether something fails between the labels around it, in any call.
    pub is_in_failing_block: bool,
    pub is_generated: bool,
}

impl SharedDirective {
    pub fn is_editable(&self) -> bool {
        self.is_in_failing_block && !self.is_generated
    }

    /// Its check in this call, if the call reads it.
    pub fn check_in(&self, call: usize) -> Option<CheckId> {
        self.checks.iter().copied().find(|id| id.call == call)
    }
}

/// All that the search needs to know of a test. The search does not change it.
pub struct Problem<'a> {
    pub file: &'a TestFile<'a>,
    pub phase: Phase,
    /// Without those that repeat an earlier one.
    pub calls: Vec<SimulatedCall<'a>>,
    /// In file order.
    pub directives: Vec<SharedDirective>,
    pub symbols: Symbols<'a>,
}

impl<'a> Problem<'a> {
    /// Fails if a pattern cannot be parsed. The blocks of the labels on the lines `missing_labels`,
    /// which are in order, are left out.
    pub fn new(
        file: &'a TestFile<'a>,
        (calls, followed): (&[Call<'a>], &'a [Followed]),
        generated: &Generated,
        phase: Phase,
        missing_labels: &[usize],
    ) -> Result<Self, Refusal> {
        let mut simulated = Vec::new();
        for (index, &call) in calls.iter().enumerate() {
            if !calls[..index].iter().any(|&earlier| are_equivalent(earlier, call)) {
                simulated.push(simulate(file, call, followed.get(index), phase, missing_labels)?);
            }
        }
        let directives = shared_directives(&simulated, generated);
        Ok(Self { file, phase, calls: simulated, directives, symbols: Symbols::of(file) })
    }

    pub fn simulation(&self, id: CheckId) -> &Simulation<'a> {
        &self.calls[id.call].simulation
    }

    pub fn check(&self, id: CheckId) -> &Check<'a> {
        &self.simulation(id).checks[id.index]
    }

    /// The kind of the check that follows this one in its call.
    pub fn next_kind(&self, id: CheckId) -> Option<Kind> {
        self.simulation(id).checks.get(id.index + 1).map(|check| check.kind)
    }

    /// The first directive on this line or below it.
    pub fn directive_from_line(&self, line: usize) -> Option<&SharedDirective> {
        let index = self.directives.partition_point(|each| self.check(each.checks[0]).line < line);
        self.directives.get(index)
    }
}

/// Whether two calls match the same directives against the same text in the same way.
fn are_equivalent((a, a_input): Call, (b, b_input): Call) -> bool {
    a.prefixes == b.prefixes && a.flags == b.flags && a.part == b.part && a_input == b_input
}

fn simulate<'a>(
    file: &TestFile<'a>,
    (checker, input): Call<'a>,
    followed: Option<&'a Followed>,
    phase: Phase,
    missing_labels: &[usize],
) -> Result<SimulatedCall<'a>, Refusal> {
    let mut flags = Flags::of(checker);
    let mut checks = scan(file, checker, &flags)
        .map_err(|(line, why)| Refusal::new(line, checker, Reason::Invalid(why)))?;
    let mut is_left_out = false;
    checks.retain(|check| {
        if check.kind == Kind::Label {
            is_left_out = missing_labels.binary_search(&check.line).is_ok();
        }
        !is_left_out
    });
    if phase == Phase::Labels {
        checks.retain(|check| check.kind == Kind::Label);
        checks.iter_mut().for_each(|check| check.kind = Kind::Plain);
        flags.implicit_nots.clear();
    }
    Ok(SimulatedCall::new(checker, Simulation::new(checks, input, flags), followed))
}

fn shared_directives(calls: &[SimulatedCall], generated: &Generated) -> Vec<SharedDirective> {
    let mut by_position: BTreeMap<(usize, usize), SharedDirective> = BTreeMap::new();
    for (call, SimulatedCall { simulation, failing_blocks, .. }) in calls.iter().enumerate() {
        let mut block = 0;
        for (index, check) in simulation.checks.iter().enumerate() {
            match check.kind {
                Kind::Label => block += 1,
                Kind::Not => {}
                _ => {
                    let shared = by_position.entry((check.line, check.prefix_column)).or_default();
                    shared.checks.push(CheckId { call, index });
                    shared.is_in_failing_block |= failing_blocks.binary_search(&block).is_ok();
                    shared.is_generated |= generated.contains(check.line);
                }
            }
        }
    }
    by_position.into_values().collect()
}
