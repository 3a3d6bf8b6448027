//! Where each directive of a call matches, in a text that may still fail.

use std::collections::HashSet;
use std::ops::Range;

use crate::filecheck::{Check, Cursor, Simulation};

pub struct Trace<'a> {
    pub simulation: &'a Simulation<'a>,
    /// One for each check.
    pub steps: Vec<Step>,
    /// The lines of output in which a match starts.
    pub checked_lines: HashSet<usize>,
}

pub struct Step {
    /// The cursor before the check, without the matches of its `-DAG` group.
    pub cursor: Cursor,
    /// `None` for a `-NOT`, and for a check that fails.
    pub found: Option<Range<usize>>,
}

impl<'a> Trace<'a> {
    pub fn of(simulation: &'a Simulation<'a>) -> Self {
        let (mut cursor, mut steps) = (simulation.start(), Vec::new());
        for index in 0..simulation.checks.len() {
            // To keep them for each check would take quadratic memory.
            let dag_matches = std::mem::take(&mut cursor.dag_matches);
            let before = cursor.clone();
            cursor.dag_matches = dag_matches;
            let found = simulation.advance_anyway(&mut cursor, index);
            steps.push(Step { cursor: before, found });
        }
        let starts = steps.iter().filter_map(|step| Some(step.found.as_ref()?.start));
        let checked_lines = starts.map(|start| simulation.input.line_at(start)).collect();
        Self { simulation, steps, checked_lines }
    }

    pub fn checks(&self) -> &'a [Check<'a>] {
        &self.simulation.checks
    }

    /// The indices of the checks on these lines of the test.
    pub fn checks_on(&self, lines: &Range<usize>) -> Range<usize> {
        let first_from = |line| self.checks().partition_point(|check| check.line < line);
        first_from(lines.start)..first_from(lines.end)
    }

    /// The line of output that a check matches.
    pub fn line_of(&self, index: usize) -> Option<usize> {
        Some(self.simulation.input.line_at(self.steps.get(index)?.found.as_ref()?.start))
    }

    /// The text that a check matches.
    pub fn text_of(&self, index: usize) -> Option<&'a str> {
        self.simulation.input.text.get(self.steps[index].found.clone()?)
    }
}
