//! Resolves a merge conflict in checks, if both of its sides are rewritten to one text.

use super::{Pipeline, Proposal};
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::text::lines;
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::pipeline::outcome::{Outcome, Status};
use crate::syntax::TestFile;
use crate::syntax::conflict::{self, Hunk, Side};

/// The texts that a test with conflicts stands for.
pub struct Sides {
    pub ours: String,
    theirs: String,
    /// All that either side checks, none of which may be lost.
    both: String,
}

impl Sides {
    /// `None` if there is no conflict, and a refusal if one holds more than checks.
    pub fn of(job: &Job) -> Result<Option<Self>, Stop> {
        if memchr::memmem::find(job.text.as_bytes(), b"<<<<<<<").is_none() {
            return Ok(None);
        }
        let file = TestFile::parse(&job.name, &job.text);
        let hunks = conflict::hunks(&file);
        for hunk in &hunks {
            if let Some(culprit) = hunk.first_of_its_own(&file) {
                return Err(unresolved(&file, hunk, culprit));
            }
        }
        let [ours, theirs, both] = [Side::Ours, Side::Theirs, Side::Both]
            .map(|side| conflict::text_of(&file, &hunks, side));
        Ok((!hunks.is_empty()).then_some(Self { ours: ours?, theirs: theirs?, both: both? }))
    }

    /// The conflict is immaterial if both sides regenerate to one text.
    pub fn resolve(&self, pipeline: &Pipeline, ours: &Test) -> Result<Outcome, Stop> {
        let Pipeline { job, rewriter, session } = *pipeline;
        let mut diagnostics = Vec::new();
        // A side that cannot be mended leaves the conflict to the user.
        let propose = |side, diagnostics| match rewriter.propose(job, session, side, diagnostics) {
            Err(stop) if matches!(stop.code, Code::CannotMend | Code::UnsafeRepair) => {
                Ok(Proposal::default())
            }
            proposal => proposal,
        };
        let (theirs, mut unreported) = (rewriter.parse(job, &self.theirs)?, Vec::new());
        let regenerated = propose(ours, &mut diagnostics)?;
        let other = propose(&theirs, &mut unreported)?.text;
        let file = TestFile::parse(&job.name, &job.text);
        let hunks = conflict::hunks(&file);
        // In an llvm-mc test, only a side that is stale gains blank lines.
        let filled = |text| lines(text).filter(|line| !line.trim().is_empty());
        let texts = [&regenerated.text, &other].map(|text| text.as_deref().unwrap_or_default());
        if regenerated.text.is_none() || !filled(texts[0]).eq(filled(texts[1])) {
            let differing =
                filled(texts[0]).zip(filled(texts[1])).find(|(one, other)| one != other);
            let is_culprit = |&line: &usize| {
                differing.is_some_and(|(a, b)| [a, b].contains(&file.lines[line].text))
            };
            let found =
                hunks.iter().find_map(|hunk| Some((hunk, hunk.span.clone().find(is_culprit)?)));
            let first = hunks.first().map(|hunk| (hunk, hunk.span.start + 1));
            if let Some((hunk, culprit)) = found.or(first) {
                return Err(unresolved(&file, hunk, culprit));
            }
        }
        let mut outcome =
            pipeline.conclude(&rewriter.parse(job, &self.both)?, regenerated, diagnostics);
        if outcome.status == Status::Stale && rewriter.policy().judges_old_text {
            let conflict =
                Diagnostic::error(Code::ConflictMarker, "generated checks are in conflict");
            outcome.diagnostics.retain(|diagnostic| diagnostic.code != Code::Stale);
            outcome
                .diagnostics
                .extend(hunks.first().map(|h| conflict.at(h.span.start).fix("update")));
            outcome.status = Status::Failing;
        }
        Ok(outcome)
    }
}

/// The refusal for a hunk that regeneration cannot resolve because of the given line.
fn unresolved(file: &TestFile, hunk: &Hunk, culprit: usize) -> Stop {
    let refusal = match file.lines.get(culprit).filter(|_| hunk.closed) {
        Some(line) => Diagnostic::error(
            Code::ConflictMarker,
            "this merge conflict holds more than generated checks",
        )
        .detail(format!("line {}: {}", culprit + 1, line.text)),
        None => {
            Diagnostic::error(Code::ConflictMarker, "this merge conflict has no closing marker")
        }
    };
    refusal
        .at(hunk.span.start)
        .help("resolve this hunk by hand; hunks of generated checks can stay")
        .into()
}
