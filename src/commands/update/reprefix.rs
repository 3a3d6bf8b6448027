//! Chooses prefixes, for `--fix-prefixes` and `share`.

use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::generators::Findings;
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::prefix::families::{Families, FamilySource};
use crate::prefix::rewrite::{Policy, Rewrite, rewrite};

#[derive(Clone, Debug)]
pub struct Reprefix {
    pub policy: Policy,
    pub families: Arc<FamilySource>,
}

impl Reprefix {
    /// The test with other prefixes, and not yet regenerated.
    pub fn apply(&self, job: &Job, test: &Test, findings: &Findings) -> Result<Rewrite, Halt> {
        let Some(placement) = &findings.placement else {
            let message = "this release's script cannot share blocks, so the prefixes stay";
            return Ok(Rewrite {
                text: None,
                diagnostics: vec![Diagnostic::note(Code::Prefixes, message)],
            });
        };
        let families = families_for(job, &self.families)?;
        rewrite(test, &findings.agreement, placement, &families, &self.policy)
    }
}

/// The names for a test's prefixes.
pub fn families_for(job: &Job, source: &FamilySource) -> Result<Arc<Families>, Halt> {
    job.session.mark_outcome_uncacheable("it depends on prefixes.toml");
    source.for_test(job.path)
}
