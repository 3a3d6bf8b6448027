//! `recheck fix`: regenerates what is generated, mends what is left, and writes once.

use super::mend::Mend;
use super::update::Update;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::exec::Session;
use crate::model::Test;
use crate::pipeline::guard::Edit;
use crate::pipeline::job::Job;
use crate::pipeline::verdict::{self, Verdict};
use crate::pipeline::{Policy, Proposal, Rewriter};
use crate::syntax::{Line, TestFile};

pub struct Fix {
    pub update: Update,
    pub mend: Mend,
}

impl Rewriter for Fix {
    fn policy(&self) -> Policy {
        Policy { only_failing: true, resolves_conflicts: true, ..Policy::default() }
    }

    /// Only what is said of a test that needs no repair is remembered, and no flag changes that.
    fn cache_key(&self) -> Option<String> {
        Some("fix".to_owned())
    }

    fn other_tool(&self, test: &Test) -> Option<String> {
        self.update.other_tool(test)
    }

    fn admit(&self, job: &Job, test: &Test) -> Result<(), Stop> {
        job.ruled_out_by_llc(test).map_or(Ok(()), |why| Err(verdict::unsupported(&why).into()))
    }

    fn propose(
        &self,
        job: &Job,
        session: &Session,
        test: &Test,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Proposal, Stop> {
        session.mark_outcome_uncacheable("it needs a repair");
        let mut proposal = self.regenerate(job, session, test, diagnostics)?;
        let text = proposal.text.take().unwrap_or_else(|| test.file.text.to_owned());
        let is_regenerated = text != test.file.text;
        let current = job.parse(&text)?;
        let mut found = Vec::new();
        let mended = match verdict::judge_test(job, session, &current)? {
            Verdict::Fails(failure) if failure.is_rejection() => {
                self.mend.propose(job, session, &current, &mut found).map(Some)
            }
            Verdict::Fails(failure) => Err(verdict::failing(&current, &failure).into()),
            _ => Ok(None),
        };
        let mended = match mended {
            Ok(mended) => mended,
            Err(stop) if self.mend.partial && is_regenerated && !stop.code.is_fault() => {
                proposal.left = found.drain(..).chain([*stop]).collect();
                None
            }
            Err(mut stop) => {
                // Nothing is written, so messages must point into the text on disk.
                diagnostics.retain(|diagnostic| diagnostic.code != Code::Prefixes);
                for line in found.iter_mut().chain([&mut *stop]).filter_map(|d| d.line.as_mut()) {
                    *line = old_line(&test.file, &current.file, *line - 1) + 1;
                }
                diagnostics.append(&mut found);
                return Err(stop);
            }
        };
        drop(current);
        diagnostics.append(&mut found);
        Ok(match mended {
            None => Proposal { text: Some(text), ..proposal },
            Some(mended) if is_regenerated => {
                Proposal { edit: Edit::All, disagreements: proposal.disagreements, ..mended }
            }
            Some(mended) => mended,
        })
    }
}

impl Fix {
    /// A hand-written test is never converted. One that has no checks yet gets its first.
    fn regenerate(
        &self,
        job: &Job,
        session: &Session,
        test: &Test,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Proposal, Stop> {
        if test.file.notes.is_empty() && (test.checkers.is_empty() || test.has_checks()) {
            return Ok(Proposal::default());
        }
        let test = self.update.parse(job, test.file.text)?;
        match self.update.propose(job, session, &test, diagnostics) {
            // The test is red, so it cannot end as a skip.
            Err(stop) if stop.code == Code::Skipped => {
                diagnostics.push(*stop);
                Ok(Proposal::default())
            }
            proposal => proposal,
        }
    }
}

/// Where a line of the new text is in the old one or, if it is new, the nearest above it that is not.
pub(super) fn old_line(old: &TestFile, new: &TestFile, index: usize) -> usize {
    /// A generated block can be huge, and its start is then no better than this.
    const MAX_STEPS: usize = 1000;
    let copies = |lines: &[Line], text: &str| -> Vec<usize> {
        (0..lines.len()).filter(|&at| lines[at].text == text).collect()
    };
    let counterpart = |index: usize| {
        let text = new.lines.get(index)?.text;
        let [old, new] = [old, new].map(|file| copies(&file.lines, text));
        let rank = new.binary_search(&index).ok().filter(|_| old.len() == new.len())?;
        Some(old[rank])
    };
    (0..=index).rev().take(MAX_STEPS).find_map(counterpart).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_found_among_its_copies() {
        let [old, new] =
            ["a\nx\nb\nx\n", "a\nnew\nnew\nx\nb\nx\n"].map(|t| TestFile::parse("t", t));
        assert_eq!([2, 3, 5].map(|index| old_line(&old, &new, index)), [0, 1, 3]);
    }
}
