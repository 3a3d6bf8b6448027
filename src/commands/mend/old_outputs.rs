//! Under `--before`, what the calls of FileCheck read before the change.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Fed;
use crate::base::diagnostic::Halt;
use crate::base::text::{count, printable};
use crate::codediff::outputs::{self, Pieces};
use crate::codediff::run;
use crate::exec::Output;
use crate::mend::before::matched_line;
use crate::model::Test;
use crate::pipeline::{Version, before};

/// The index of each checker that is not negated, with its old and its new input.
pub struct OldOutputs(Vec<(usize, [Output; 2])>);

impl OldOutputs {
    pub fn of(version: &Version, fed: &[Fed]) -> Result<Self, Halt> {
        // A conflicted text gives the old compiler nothing to read.
        let old = before::inspect(version.job, |old| Ok(before::inputs(old).ok()))?.flatten();
        let both = old.filter(|old| old.len() == fed.len()).into_iter().flatten().zip(fed);
        let wanted =
            both.enumerate().filter(|(_, (_, (checker, _)))| !checker.command.is_negated());
        Ok(Self(wanted.map(|(index, (old, (_, new)))| (index, [old, new.clone()])).collect()))
    }

    pub fn texts(&self) -> Vec<&str> {
        self.0.iter().map(|(_, [old, _])| old.as_str()).collect()
    }

    /// What changed in the function that the directive on a line matched.
    pub fn context(&self, test: &Test, line: usize) -> Option<String> {
        self.0.iter().find_map(|(index, both)| {
            let matched = matched_line(&test.file, &test.checkers[*index], &both[0], line)?;
            let pieces = both.each_ref().map(|output| Pieces::of(&test.file, output));
            let name = pieces[0].function_at(matched)?;
            let (old, new) = (pieces[0].body(name)?, pieces[1].body(name)?);
            let steps = capture_diff_slices(Algorithm::Patience, &old, &new);
            let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
            let lines =
                changed.map(|step| step.old_range().len().max(step.new_range().len())).sum();
            let runs = run::runs(test);
            let found = outputs::differences(&pieces, (*index, &runs[*index]), |_| None);
            let class = found.iter().find(|(unit, _)| unit.name == name)?.1.class();
            Some(format!("{} of `{}` changed: {class}", count(lines, "line"), printable(name)))
        })
    }
}
