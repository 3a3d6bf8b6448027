//! Under `--before`, what the calls of FileCheck read before the change.

use std::cell::LazyCell;
use std::collections::HashMap;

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

    /// What changed in the function that the directive on each of these lines matched.
    pub fn contexts(&self, test: &Test, lines: &[usize]) -> HashMap<usize, String> {
        let (mut found, runs) = (HashMap::new(), LazyCell::new(|| run::runs(test)));
        for (index, both) in &self.0 {
            let pieces = LazyCell::new(|| both.each_ref().map(|text| Pieces::of(&test.file, text)));
            let differences =
                LazyCell::new(|| outputs::differences(&pieces, (*index, &runs[*index]), |_| None));
            let context = |line| {
                let matched = matched_line(&test.file, &test.checkers[*index], &both[0], line)?;
                let name = pieces[0].function_at(matched)?;
                let (old, new) = (pieces[0].body(name)?, pieces[1].body(name)?);
                let steps = capture_diff_slices(Algorithm::Patience, &old, &new);
                let changed = steps.iter().filter(|step| step.tag() != DiffTag::Equal);
                let size = changed.map(|step| step.old_range().len().max(step.new_range().len()));
                let class = differences.iter().find(|(unit, _)| unit.name == name)?.1.class();
                let (size, name) = (count(size.sum(), "line"), printable(name));
                Some((line, format!("{size} of `{name}` changed: {class}")))
            };
            let open = Vec::from_iter(lines.iter().copied().filter(|l| !found.contains_key(l)));
            found.extend(open.into_iter().filter_map(context));
        }
        found
    }
}
