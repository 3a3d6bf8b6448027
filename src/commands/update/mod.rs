//! `update`, `check` and `share`: has each of a test's generators rewrite it, one after the other.

mod choose;
mod invoke;
mod reprefix;

pub use reprefix::Reprefix;

use super::lint;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::release::Behaviour;
use crate::exec::Session;
use crate::generators::{self, Context, Findings, Generator, Request, Tools};
use crate::lit::Dialect;
use crate::model::{Test, saved_options};
use crate::pipeline::guard::Edit;
use crate::pipeline::job::Job;
use crate::pipeline::{Policy, Proposal, Rewriter};
use crate::syntax::options::Key;

#[derive(Debug, Default)]
pub struct Update {
    pub request: Request,
    pub only_failing: bool,
    pub judges_old_text: bool,
    /// Rewrite the prefixes of the RUN lines before the checks.
    pub reprefix: Option<Reprefix>,
}

impl Rewriter for Update {
    fn policy(&self) -> Policy {
        let Self { only_failing, judges_old_text, .. } = *self;
        Policy { only_failing, judges_old_text, resolves_conflicts: true }
    }

    fn cache_key(&self) -> Option<String> {
        self.reprefix.is_none().then(|| format!("{:?}", self.request))
    }

    /// Where lit's reading leaves nothing to check, or the release's script ignores conditions,
    /// the first branch of each `%if` is tried all the same.
    fn parse<'t>(&self, job: &'t Job, text: &'t str) -> Result<Test<'t>, Stop> {
        let forced =
            || Test::parse(&job.name, text, &Dialect { force_branches: true, ..job.dialect() });
        if job.facts().release.has(Behaviour::UnwrapsIf) {
            return forced();
        }
        job.parse(text).and_then(|test| if test.checkers.is_empty() { forced() } else { Ok(test) })
    }

    /// A mistake in the NOTE is reported when its generator reads it.
    fn other_tool(&self, test: &Test) -> Option<String> {
        let saved = test.file.notes.iter().filter_map(|note| saved_options(note).ok());
        let mut all = std::iter::once(self.request.options.clone()).chain(saved);
        all.find_map(|options| options.value(Key::Tool).map(str::to_owned))
    }

    fn propose(
        &self,
        job: &Job,
        session: &Session,
        test: &Test,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Result<Proposal, Stop> {
        let chosen = choose::generators(test, &self.request, self.other_tool(test).as_deref())?;
        let mut proposal = Proposal { may_fail: chosen.len() != 1, ..Proposal::default() };
        let mut found = Vec::new();
        for generator in &chosen {
            let rewritten =
                proposal.text.as_deref().map(|text| self.parse(job, text)).transpose()?;
            let step = Step { update: self, job, session, generator: &**generator };
            let (text, mut findings, edit) = match step.run(rewritten.as_ref().unwrap_or(test)) {
                // The other generators can do their part without this one.
                Err(stop)
                    if stop.code == Code::Skipped && stop.line.is_none() && chosen.len() > 1 =>
                {
                    found.push(*stop);
                    continue;
                }
                result => result?,
            };
            drop(rewritten);
            found.append(&mut findings.diagnostics);
            proposal.text = text.or(proposal.text);
            proposal.disagreements.extend(findings.disagreements);
            proposal.may_fail |= findings.has_other_checks;
            if edit == Edit::Prefixes {
                proposal.edit = edit;
            }
        }
        diagnostics.append(&mut found);
        diagnostics.extend(lint::saved_functions(&test.file));
        if proposal.edit == Edit::Checks {
            diagnostics.extend(lint::dead_prefixes(test));
        }
        Ok(proposal)
    }
}

/// One generator's turn.
struct Step<'a> {
    update: &'a Update,
    job: &'a Job<'a>,
    session: &'a Session<'a>,
    generator: &'a dyn Generator,
}

impl Step<'_> {
    fn run(&self, test: &Test) -> Result<(Option<String>, Findings, Edit), Stop> {
        let (text, mut findings) = self.draft(test)?;
        let Some(reprefix) = self.update.reprefix.as_ref().filter(|_| text.is_some()) else {
            return Ok((text, findings, Edit::Checks));
        };
        let mut rewrite = reprefix.apply(self.job, test, &findings)?;
        let Some(reprefixed) = &rewrite.text else {
            findings.diagnostics.splice(..0, rewrite.diagnostics);
            return Ok((text, findings, Edit::Checks));
        };
        let (text, mut findings) = self.draft(&self.update.parse(self.job, reprefixed)?)?;
        findings.diagnostics.splice(..0, rewrite.diagnostics.drain(..));
        Ok((text, findings, Edit::Prefixes))
    }

    /// Commands run once in a session, so another draft of the same test costs no compiler time.
    fn draft(&self, test: &Test) -> Result<(Option<String>, Findings), Stop> {
        let facts = self.job.facts();
        let tools =
            Tools { release: facts.release, default_triple: facts.default_triple.as_deref() };
        let cx = Context::new(self.generator, test, &self.update.request, tools)?;
        let invocations = self.generator.invocations(&cx)?;
        let outputs = invoke::run(self.job, self.session, test, &invocations)?;
        let outputs: Vec<&str> = outputs.iter().map(|output| output.as_str()).collect();
        generators::draft(self.generator, &cx, &outputs)
    }
}
