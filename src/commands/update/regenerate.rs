//! Has each of a test's generators rewrite it, one after the other.

use std::cmp::Reverse;

use super::second_opinion::{self, Drafted};
use super::{Reprefix, choose, invoke};
use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::base::text::count;
use crate::commands::lint;
use crate::exec::{Cause, Failure, Output};
use crate::generators::claims::{self, Fate};
use crate::generators::{self, Context, Findings, Generator, Invocation, Request, Tools};
use crate::lit::paths;
use crate::model::Test;
use crate::pipeline::Version;
use crate::pipeline::guard::Scope;
use crate::prefix::rewrite::Policy;

/// New checks can move lines whose numbers are themselves checked. They settle within a round or two.
const MAX_ROUNDS: usize = 4;

/// A regenerated test, and what there is to say about the one that it was made from.
pub struct Fresh<'j> {
    pub version: Version<'j>,
    pub found: Vec<Diagnostic>,
}

/// With `reprefix`, the RUN lines first get other prefixes. A test for which no generator has
/// anything is skipped.
pub fn generate<'j>(
    test: &Version<'j>,
    request: &Request,
    reprefix: Option<&Reprefix>,
) -> Result<Fresh<'j>, Halt> {
    let job = test.job;
    let tool = job.session.other_tool();
    let chosen = choose::generators(test.test(), request, tool, job.facts().release)?;
    let request =
        &Request { is_joint: chosen.len() > 1 && !test.is_generated(), ..request.clone() };
    let (mut fresh, mut found) = (None, Vec::new());
    for generator in &chosen {
        log::debug!("{}: generator {}", job.path.display(), generator.script().file);
        let turn = Turn { generator: &**generator, request };
        match turn.take(fresh.as_ref().unwrap_or(test), reprefix) {
            Ok((version, mut diagnostics)) => {
                fresh = version.or(fresh);
                found.append(&mut diagnostics);
            }
            // The other generators can do their part without this one.
            Err(Halt::Skipped(why)) if why.line.is_none() && chosen.len() > 1 => found.push(*why),
            Err(halt) => return Err(halt),
        }
    }
    generators::settle_warnings(&chosen, request, &mut found)?;
    found.extend(lint::saved_functions(&test.test().file));
    let Some(version) = fresh else {
        require_known_tools(test.test())?;
        test.say(found);
        let none = Halt::skipped("no RUN line yields checks");
        return Err(if chosen.is_empty() { choose::none_suits().skip() } else { none });
    };
    if let Some((run, said)) = job.session.unknown_subtarget(|_, _| true) {
        let message = "the compiler does not know a processor or a feature of this RUN line";
        let warning = Diagnostic::warning(Code::UnknownSubtarget, message).detail(said);
        found.extend(test.test().script.runs.get(run).map(|run| warning.at(run.line())));
    }
    Ok(Fresh { version, found })
}

/// A RUN line that no generator takes may have its compiler behind a name that nothing defines.
fn require_known_tools(test: &Test) -> Result<(), Halt> {
    for checker in &test.checkers {
        if let Some(name) = checker
            .producer
            .iter()
            .filter(|c| c.program().starts_with('%'))
            .find_map(paths::unknown_substitution)
        {
            let failure =
                Failure::new(checker.run, "", Cause::UnknownSubstitution(name.to_owned()));
            return Err(failure.diagnostic(&test.script).fail());
        }
    }
    Ok(())
}

type Outputs = Vec<(Invocation, Output)>;

/// One generator's turn.
struct Turn<'a> {
    generator: &'a dyn Generator,
    request: &'a Request,
}

impl Turn<'_> {
    fn take<'j>(
        &self,
        test: &Version<'j>,
        reprefix: Option<&Reprefix>,
    ) -> Result<(Option<Version<'j>>, Vec<Diagnostic>), Halt> {
        let (mut fresh, mut findings) = self.draft(test)?;
        // A fork's script may hide what the RUN lines disagree on.
        let is_settled = reprefix.is_some_and(|how| how.policy == Policy::Fix)
            && findings.diagnostics.iter().any(|found| found.code == Code::ScriptDiffers)
            && !findings.diagnostics.iter().any(|found| found.code == Code::Uncovered);
        if let Some(reprefix) = reprefix.filter(|_| fresh.is_some() && !is_settled) {
            let rewrite = reprefix.apply(test.job, test.test(), &findings)?;
            match rewrite.text {
                Some(text) => {
                    let mut reprefixed = test.revise(text, Scope::PREFIXES)?;
                    reprefixed.remark(test, rewrite.diagnostics);
                    (fresh, findings) = self.draft(&reprefixed)?;
                }
                None => drop(findings.diagnostics.splice(..0, rewrite.diagnostics)),
            }
        }
        if let Some(fresh) = &mut fresh {
            fresh.changes.disagreements.extend(findings.disagreements);
        }
        Ok((fresh, findings.diagnostics))
    }

    /// Drafts until the lines that the output cites stay where they are.
    fn draft<'j>(&self, test: &Version<'j>) -> Result<(Option<Version<'j>>, Findings), Halt> {
        let (mut fresh, mut findings, outputs) = self.draft_once(test)?;
        let mut last = test.clone();
        for _ in (1..MAX_ROUNDS).take_while(|_| findings.cites_lines) {
            let has_moved = |new: &Version| code_lines(new.test()) != code_lines(last.test());
            let Some(moved) = fresh.clone().filter(has_moved) else { break };
            fresh = self.draft_once(&moved)?.0.or(fresh);
            last = moved;
        }
        // What only recheck can write has no second opinion.
        let Request { complete, adopted, drops_unused, .. } = self.request;
        if !complete && adopted.is_empty() && !drops_unused {
            let drafted = Drafted { base: test, outputs: &outputs, own: fresh.as_ref() };
            let finish = |theirs| keep_claims(test, theirs, &mut Findings::default()).ok();
            fresh = second_opinion::ask(
                self.generator,
                self.request,
                drafted,
                finish,
                &mut findings.diagnostics,
            )
            .or(fresh);
        }
        Ok((fresh, findings))
    }

    /// A compiler runs once in a session, so another draft of the same code costs none of its time.
    fn draft_once<'j>(
        &self,
        test: &Version<'j>,
    ) -> Result<(Option<Version<'j>>, Findings, Outputs), Halt> {
        let facts = test.job.facts();
        let tools =
            Tools { release: facts.release, default_triple: facts.default_triple.as_deref() };
        let cx = Context::new(self.generator, test.test(), self.request, tools)?;
        let (mut invocations, mut outputs) = (self.generator.invocations(&cx)?, Outputs::new());
        let (text, mut findings) = loop {
            let printed = invoke::run(test.job, test.test(), &invocations)?;
            outputs.extend(invocations.into_iter().zip(printed));
            let outputs: Vec<&str> = outputs.iter().map(|(_, output)| output.as_str()).collect();
            match generators::draft(self.generator, &cx, &outputs)? {
                (_, findings) if !findings.further.is_empty() => invocations = findings.further,
                draft => break draft,
            }
        };
        let Some(text) = text else { return Ok((None, findings, outputs)) };
        let fresh = test.revise(text, Scope::GENERATED)?;
        Ok((Some(keep_claims(test, fresh, &mut findings)?), findings, outputs))
    }
}

/// Puts back the hand-written directives that a generator has removed, as its script would.
fn keep_claims<'j>(
    test: &Version<'j>,
    fresh: Version<'j>,
    findings: &mut Findings,
) -> Result<Version<'j>, Halt> {
    if !test.is_generated() || test.job.settings().allow_loss || fresh.text() == test.text() {
        return Ok(fresh);
    }
    let (before, after) = (test.test(), fresh.test());
    let pairs = (0..before.checkers.len().min(after.checkers.len())).map(|checker| [checker; 2]);
    let input_of = |[old, _]: [usize; 2]| {
        test.job.session.outputs(before, &[&before.checkers[old]], &[]).ok()?.pop()
    };
    let mut claims = claims::find((before, &generators::ownership(before)), after, pairs, input_of);
    // The guard refuses such a text, with or without them.
    claims.retain(|claim| claim.fate != Fate::Fires);
    let Some(first) = claims.iter().max_by_key(|claim| (claim.fate, Reverse(claim.line))) else {
        return Ok(fresh);
    };
    let kept = test.revise(claims::restore(before, after, &claims)?, Scope::GENERATED)?;
    let lines = Vec::from_iter(claims.iter().filter(|c| c.fate == first.fate).map(|c| c.line));
    let directives = count(lines.len(), "hand-written directive");
    let note = match first.fate {
        Fate::Holds if kept.text() == test.text() => return Ok(kept),
        Fate::Holds => Diagnostic::note(
            Code::Departure,
            format!("keeping {directives} that LLVM's script would delete"),
        ),
        _ => Diagnostic::note(
            Code::DroppedAssertion,
            format!("the output does not match {directives} among the generated checks"),
        )
        .help("--allow-loss drops what is hand-written there")
        .fix(WayOut::AllowLoss),
    };
    findings.diagnostics.push(note.at(first.line).detail(claims::quote(before, &lines)));
    Ok(kept)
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
