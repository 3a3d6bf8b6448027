//! `update`, `check` and `share`: has each of a test's generators rewrite it, one after the other.

mod choose;
mod invoke;
mod reprefix;

pub use reprefix::Reprefix;

use super::lint;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::release::Behaviour;
use crate::exec::{Cause, Failure, Session};
use crate::generators::{self, Context, Findings, Generator, Request, Tools};
use crate::lit::{Dialect, paths};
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
    pub spares_hand_written: bool,
    /// Rewrite the prefixes of the RUN lines before the checks.
    pub reprefix: Option<Reprefix>,
}

impl Rewriter for Update {
    fn policy(&self) -> Policy {
        let Self { only_failing, judges_old_text, .. } = *self;
        // `-u` asks that they are skipped.
        let spares_hand_written =
            self.spares_hand_written && !self.request.options.is_on(Key::UpdateOnly);
        Policy { only_failing, judges_old_text, spares_hand_written, resolves_conflicts: true }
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
        let tool = self.other_tool(test);
        let chosen = choose::generators(test, &self.request, tool.as_deref(), job.facts().release)?;
        let mut proposal = Proposal::default();
        let mut found = Vec::from_iter(chosen.is_empty().then(choose::none_suits));
        for generator in &chosen {
            let rewritten =
                proposal.text.as_deref().map(|text| self.parse(job, text)).transpose()?;
            log::debug!("{}: generator {}", job.path.display(), generator.script().file);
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

            if edit == Edit::Prefixes {
                proposal.edit = edit;
            }
        }
        if proposal.text.is_none() {
            require_known_tools(test)?;
        }
        generators::settle_warnings(&chosen, &self.request, &mut found)?;
        diagnostics.append(&mut found);
        diagnostics.extend(session.take_unknown_subtargets().into_iter().filter_map(
            |(run, said)| {
                let message =
                    "the compiler does not know a processor or a feature of this RUN line";
                let warning = Diagnostic::warning(Code::UnknownSubtarget, message).at(test
                    .script
                    .runs
                    .get(run)?
                    .line());
                Some(
                    warning.detail(said).help(
                        "correct its name: until then the checks are those of another machine",
                    ),
                )
            },
        ));
        diagnostics.extend(lint::saved_functions(&test.file));
        if proposal.edit == Edit::Checks {
            diagnostics.extend(lint::dead_prefixes(test));
        }
        Ok(proposal)
    }
}

/// A RUN line that no generator takes may have its compiler behind a name that nothing defines.
fn require_known_tools(test: &Test) -> Result<(), Stop> {
    for checker in &test.checkers {
        if let Some(name) = checker
            .producer
            .iter()
            .filter(|c| c.program().starts_with('%'))
            .find_map(paths::unknown_substitution)
        {
            let failure =
                Failure::new(checker.run, "", Cause::UnknownSubstitution(name.to_owned()));
            return Err(failure.diagnostic(&test.script).into());
        }
    }
    Ok(())
}

/// New checks can move lines whose numbers are themselves checked. They settle within a round or two.
const MAX_ROUNDS: usize = 4;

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

    /// Drafts until the lines that the output cites stay where they are.
    fn draft(&self, test: &Test) -> Result<(Option<String>, Findings), Stop> {
        let (mut text, findings) = self.draft_once(test)?;
        let mut places = code_lines(test);
        for _ in (1..MAX_ROUNDS).take_while(|_| findings.cites_lines) {
            let Some(last) = text.as_deref().filter(|last| *last != test.file.text) else { break };
            let moved = self.update.parse(self.job, last)?;
            if std::mem::replace(&mut places, code_lines(&moved)) == places {
                break;
            }
            let again = self.draft_once(&moved)?.0;
            drop(moved);
            text = again.or(text);
        }
        Ok((text, findings))
    }

    /// A compiler runs once in a session, so another draft of the same code costs none of its time.
    fn draft_once(&self, test: &Test) -> Result<(Option<String>, Findings), Stop> {
        let facts = self.job.facts();
        let tools =
            Tools { release: facts.release, default_triple: facts.default_triple.as_deref() };
        let cx = Context::new(self.generator, test, &self.update.request, tools)?;
        let (mut invocations, mut outputs) = (self.generator.invocations(&cx)?, Vec::new());
        loop {
            outputs.extend(invoke::run(self.job, self.session, test, &invocations)?);
            let outputs: Vec<&str> = outputs.iter().map(|output| output.as_str()).collect();
            let (text, findings) = generators::draft(self.generator, &cx, &outputs)?;
            if findings.further.is_empty() {
                return Ok((text, findings));
            }
            invocations = findings.further;
        }
    }
}

/// The index and the offset of each line that is neither a comment nor blank.
fn code_lines(test: &Test) -> Vec<(usize, usize)> {
    let lines = &test.file.lines;
    let offsets =
        lines.iter().scan(0, |end, line| Some(std::mem::replace(end, *end + line.raw.len())));
    let is_code =
        |&(index, _): &(usize, usize)| !lines[index].is_blank() && !lines[index].is_comment();
    offsets.enumerate().filter(is_code).collect()
}
