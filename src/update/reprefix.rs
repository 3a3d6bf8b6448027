//! The step of the road that chooses prefixes, for `--fix-prefixes` and `share`.

use crate::diagnostic::{Diagnostic, Stop};
use crate::job::Job;
use crate::lit::Test;
use crate::prefix::Agreement;
use crate::prefix::families::FamilySource;
use crate::prefix::rewrite::{Placement, Policy, rewrite};

#[derive(Debug)]
pub struct Reprefix {
    pub policy: Policy,
    pub families: FamilySource,
}

impl Reprefix {
    /// The test with other prefixes and not yet regenerated, or `None` if it keeps its own.
    pub fn apply(
        &self,
        job: &Job,
        test: &Test,
        agreement: &Agreement,
        placement: Placement,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Option<String>, Stop> {
        let families = self.families.for_test(&job.path)?;
        let rewrite = rewrite(test, agreement, placement, &families, self.policy);
        diagnostics.extend(rewrite.diagnostics);
        Ok(rewrite.text)
    }
}
