//! The step of the road that chooses prefixes, for `--fix-prefixes` and `share`.

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::generators::Draft;
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::prefix::families::FamilySource;
use crate::prefix::rewrite::{Policy, rewrite};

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
        draft: &Draft,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Option<String>, Stop> {
        if draft.text.is_none() {
            return Ok(None);
        }
        let Some(placement) = &draft.placement else {
            let message = "this release's script cannot share blocks, so the prefixes stay";
            diagnostics.push(Diagnostic::note(Code::Prefixes, message));
            return Ok(None);
        };
        let families = self.families.for_test(&job.path)?;
        let rewrite = rewrite(test, &draft.agreement, placement, &families, self.policy);
        diagnostics.extend(rewrite.diagnostics);
        Ok(rewrite.text)
    }
}
