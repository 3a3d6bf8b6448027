//! Chooses prefixes, for `--fix-prefixes` and `share`.

use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::generators::Findings;
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::prefix::families::FamilySource;
use crate::prefix::rewrite::{Policy, Rewrite, rewrite};

#[derive(Debug)]
pub struct Reprefix {
    pub policy: Policy,
    pub families: Arc<FamilySource>,
}

impl Reprefix {
    /// The test with other prefixes, and not yet regenerated.
    pub fn apply(&self, job: &Job, test: &Test, findings: &Findings) -> Result<Rewrite, Stop> {
        let Some(placement) = &findings.placement else {
            let message = "this release's script cannot share blocks, so the prefixes stay";
            return Ok(Rewrite {
                text: None,
                diagnostics: vec![Diagnostic::note(Code::Prefixes, message)],
            });
        };
        let families = self.families.for_test(&job.path)?;
        rewrite(test, &findings.agreement, placement, &families, &self.policy)
    }
}
