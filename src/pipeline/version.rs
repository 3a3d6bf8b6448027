//! One version of a test: its text, lit's verdict on it, and how it came from the file on disk.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::guard::{RunChanges, Scope};
use super::job::Job;
use super::merge;
use super::verdict::{self, Verdict};
use crate::base::diagnostic::{Diagnostic, Halt};
use crate::base::release::Behaviour;
use crate::model::{Test, UnitKey};
use crate::syntax::LineMap;

struct Source<'j> {
    job: &'j Job<'j>,
    text: Cow<'j, str>,
}

struct Readings<'t> {
    as_lit: Test<'t>,
    /// Only if the text has a `%if`.
    all_branches: Option<Test<'t>>,
}

self_cell::self_cell!(
    struct Parsed<'j> {
        owner: Source<'j>,
        #[covariant]
        dependent: Readings,
    }
);

struct Text<'j> {
    parsed: Parsed<'j>,
    verdict: OnceCell<Result<Verdict, Halt>>,
    to_disk: OnceCell<LineMap>,
}

/// What the steps that led to a version have declared, for the guard.
#[derive(Clone, Default)]
pub struct Changes<'j> {
    pub scope: Scope,
    pub runs: RunChanges,
    /// For each unit that loses a block, how its RUN lines differ.
    pub disagreements: HashMap<UnitKey, String>,
    /// What is said only if the version is approved.
    pub(super) remarks: Vec<Diagnostic>,
    /// Whether it is to be written even if FileCheck still rejects it.
    pub may_fail: bool,
    /// If it resolves a merge conflict, texts that together hold all that both sides have.
    pub(super) merged: Vec<Version<'j>>,
    /// The last regenerated text, if directives have been changed since.
    regenerated: Option<Rc<Text<'j>>>,
}

/// A clone shares the text and its verdict.
#[derive(Clone)]
pub struct Version<'j> {
    pub job: &'j Job<'j>,
    text: Rc<Text<'j>>,
    pub changes: Changes<'j>,
}

impl<'j> Version<'j> {
    /// The job's own text, unless lit would not run it here.
    pub(super) fn open(job: &'j Job<'j>) -> Result<Self, Halt> {
        let read = Self::new(job, Cow::Borrowed(job.text), Changes::default());
        verdict::require_supported(job, read.as_ref().ok().map(Self::as_lit))?;
        read.map_err(|halt| merge::refusal(job).unwrap_or(halt))
    }

    fn new(job: &'j Job<'j>, text: Cow<'j, str>, changes: Changes<'j>) -> Result<Self, Halt> {
        let parsed = Parsed::try_new(Source { job, text }, |Source { job, text }| {
            let as_lit = job.parse(text)?;
            let has_branches = as_lit.script.runs.iter().any(|run| run.written.contains("%if"))
                || as_lit.script.definitions.iter().any(|d| d.value.contains("%if"));
            let all_branches = has_branches.then(|| job.parse_all_branches(text).ok()).flatten();
            Ok::<_, Halt>(Readings { as_lit, all_branches })
        })?;
        let text = Text { parsed, verdict: OnceCell::new(), to_disk: OnceCell::new() };
        Ok(Self { job, text: Rc::new(text), changes })
    }

    /// The next version, in which a step has touched what `scope` allows.
    pub fn revise(&self, text: String, scope: Scope) -> Result<Self, Halt> {
        let mut changes = self.changes.clone();
        if text == self.text() {
            return Ok(Self { changes, ..self.clone() });
        }
        if scope.generated {
            changes.regenerated = None;
        } else if changes.scope.generated {
            changes.regenerated.get_or_insert_with(|| self.text.clone());
        }
        changes.scope |= scope;
        Self::new(self.job, Cow::Owned(text), changes)
    }

    /// This version as the generators left it, if they have been at work.
    pub(super) fn last_regenerated(&self) -> Option<Self> {
        let text = self.changes.regenerated.as_ref().unwrap_or(&self.text);
        self.changes.scope.generated.then(|| Self { text: text.clone(), ..self.clone() })
    }

    pub fn text(&self) -> &str {
        &self.text.parsed.borrow_owner().text
    }

    /// With the RUN lines that lit would run here.
    pub fn as_lit(&self) -> &Test<'_> {
        &self.text.parsed.borrow_dependent().as_lit
    }

    /// With the first branch of each `%if`, whether or not it runs here.
    pub fn all_branches(&self) -> &Test<'_> {
        self.text.parsed.borrow_dependent().all_branches.as_ref().unwrap_or(self.as_lit())
    }

    /// As generators read it: like lit, unless that leaves nothing to check or the release's
    /// script ignores conditions.
    pub fn test(&self) -> &Test<'_> {
        let ignores_conditions = self.job.facts().release.has(Behaviour::UnwrapsIf);
        match self.as_lit() {
            test if ignores_conditions || test.checkers.is_empty() => self.all_branches(),
            test => test,
        }
    }

    /// Whether it has a NOTE line.
    pub fn is_generated(&self) -> bool {
        !self.as_lit().file.notes.is_empty()
    }

    /// Whether it calls FileCheck, and has no checks yet.
    pub fn is_new(&self) -> bool {
        !self.test().checkers.is_empty() && !self.test().has_checks()
    }

    /// What lit would say of it, unless `--no-verify` is given.
    pub fn verdict(&self) -> Result<&Verdict, Halt> {
        if self.job.settings().verify { self.judge() } else { Ok(&Verdict::Unasked) }
    }

    /// What lit would say of it. The RUN lines are run the first time.
    pub fn judge(&self) -> Result<&Verdict, Halt> {
        let judge = || verdict::judge(self.job, self.as_lit()).map_err(|halt| self.blame(halt));
        self.text.verdict.get_or_init(judge).as_ref().map_err(Halt::clone)
    }

    pub(super) fn known_verdict(&self) -> Option<&Verdict> {
        self.text.verdict.get()?.as_ref().ok()
    }

    /// The index of the line on disk that best stands for one of this text.
    pub fn line_on_disk(&self, line: usize) -> usize {
        let (own, disk) = (self.text(), self.job.text);
        let end: usize = self.as_lit().file.lines.iter().take(line + 1).map(|l| l.raw.len()).sum();
        // Most messages are about RUN lines, above which nothing has changed.
        if own.as_bytes().get(..end) == disk.as_bytes().get(..end) {
            return line;
        }
        self.text.to_disk.get_or_init(|| LineMap::between(own, disk)).nearest(line)
    }

    fn on_disk(&self, diagnostic: Diagnostic) -> Diagnostic {
        let line = diagnostic.line.map(|line| self.line_on_disk(line - 1) + 1);
        Diagnostic { line, ..diagnostic }
    }

    /// Reports messages about this text, whatever becomes of it.
    pub fn say(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.job.say_all(Vec::from_iter(diagnostics.into_iter().map(|d| self.on_disk(d))));
    }

    /// Keeps messages about `subject`, to be reported if this version or a later one is approved.
    pub fn remark(&mut self, subject: &Self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.changes.remarks.extend(diagnostics.into_iter().map(|d| subject.on_disk(d)));
    }

    /// Makes an ending that is about this text point into the file on disk.
    pub fn blame(&self, halt: Halt) -> Halt {
        halt.map(|diagnostic| self.on_disk(diagnostic))
    }
}
