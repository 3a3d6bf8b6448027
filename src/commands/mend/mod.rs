//! Repairs hand-written directives: renamings unasked, and all else only with consent.

mod consent;
mod old_outputs;
mod run_options;
mod split;

use std::collections::HashSet;
use std::sync::Arc;

pub use consent::Consent;
pub use run_options::without_rejected;

use self::old_outputs::OldOutputs;
use super::update::families_for;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::excerpt;
use crate::exec::{Failure, Output};
use crate::filecheck::Checker;
use crate::mend::{self, Call, Plan, Proposal, edits_of, messages};
use crate::model::Test;
use crate::pipeline::guard::Scope;
use crate::pipeline::verdict::{self, Verdict};
use crate::pipeline::{Version, before};
use crate::prefix::families::FamilySource;

/// How many repairs of a test say what else changed. Each takes a run of the simulated FileCheck.
const MAX_WITH_CONTEXT: usize = 50;

/// A call of FileCheck and its input.
type Fed<'a> = (&'a Checker, Output);

#[derive(Clone, Debug)]
pub struct Mend {
    pub consent: Consent,
    /// Write the repairs of a test that still fails.
    pub partial: bool,
    /// Where names come from, if RUN lines may get new prefixes so that a directive can be split.
    pub new_prefixes: Option<Arc<FamilySource>>,
}

/// The test with its failing hand-written directives repaired.
pub fn mend<'j>(version: &Version<'j>, settings: &Mend) -> Result<Version<'j>, Halt> {
    let renamed = renamed(version)?;
    match repaired(&renamed, settings).map_err(|halt| renamed.blame(halt)) {
        Err(Halt::Refused(why)) if settings.partial && renamed.text() != renamed.job.text => {
            renamed.job.say_all([*why]);
            let mut partly = renamed;
            partly.changes.may_fail = true;
            Ok(partly)
        }
        result => result,
    }
}

fn renamed<'j>(version: &Version<'j>) -> Result<Version<'j>, Halt> {
    // What stands in the way is reported by the next step.
    let Ok(Some((fed, _))) = rejected(version) else { return Ok(version.clone()) };
    let test = version.as_lit();
    let edits = mend::rename(test, &calls(&fed));
    let mut new = version.revise(mend::apply(&test.file, &edits)?, Scope::DIRECTIVES)?;
    new.remark(version, (!edits.is_empty()).then(|| messages::renaming(&test.file, &edits)));
    Ok(new)
}

fn repaired<'j>(version: &Version<'j>, settings: &Mend) -> Result<Version<'j>, Halt> {
    let Some((fed, failure)) = rejected(version)? else { return Ok(version.clone()) };
    let (test, calls) = (version.as_lit(), calls(&fed));
    let complaint = complaint(test, failure, &fed)?;
    let old = OldOutputs::of(version, &fed)?;
    let plan = mend::repair(test, &calls, &old.texts());
    if plan.repairs.is_empty() && plan.refusals.is_empty() {
        return Err(complaint.refuse());
    }
    if let Some(source) = settings.new_prefixes.as_ref().filter(|_| plan.lacks_prefixes()) {
        let families = families_for(version.job, source)?;
        let checkers = split::with_own_prefixes(test, &calls, &families);
        let calls = Vec::from_iter(checkers.iter().zip(calls.iter().map(|(_, input)| *input)));
        let apart = mend::repair(test, &calls, &old.texts());
        if apart.refusals.len() < plan.refusals.len() {
            return split::name_prefixes(
                test,
                carry_out(version, apart, &old, settings)?,
                &checkers,
            );
        }
    }
    carry_out(version, plan, &old, settings)
}

/// Makes the repairs that are accepted, if the test then passes or need not.
fn carry_out<'j>(
    version: &Version<'j>,
    plan: Plan,
    old: &OldOutputs,
    settings: &Mend,
) -> Result<Version<'j>, Halt> {
    let test = version.as_lit();
    let mut left = messages::refusals(test, &plan.refusals);
    let (mut made, mut remarks, mut awaited, mut broken_chains) =
        (vec![], vec![], vec![], HashSet::new());
    // A decision would be wasted on a test that stays red whatever it is.
    let repairs = if left.is_empty() || settings.partial { &plan.repairs[..] } else { &[] };
    let lines = Vec::from_iter(repairs.iter().take(MAX_WITH_CONTEXT).map(|repair| repair.line()));
    let contexts = old.contexts(test, &lines);
    for repair in repairs {
        let mut proposals = Proposal::of(test, repair);
        let context = contexts.get(&repair.line()).cloned();
        proposals.iter_mut().for_each(|proposal| proposal.context.clone_from(&context));
        if !settings.consent.covers(version, &proposals) {
            broken_chains.insert(repair.chain);
            awaited.extend(proposals);
        } else if !broken_chains.contains(&repair.chain) {
            made.push(repair);
            remarks.extend(consent::accepted(&proposals));
        }
    }
    left.splice(..0, consent::awaited(&awaited));
    if (made.is_empty() || !settings.partial)
        && let Some(last) = left.pop()
    {
        version.say(left);
        return Err(last.refuse());
    }
    let mut new = version.revise(mend::apply(&test.file, edits_of(made))?, Scope::DIRECTIVES)?;
    new.changes.may_fail = !left.is_empty();
    new.remark(version, remarks.into_iter().chain(left));
    Ok(new)
}

/// If FileCheck rejects a text: what each call reads, and the first failure.
fn rejected<'v>(version: &'v Version) -> Result<Option<(Vec<Fed<'v>>, &'v Failure)>, Halt> {
    let Verdict::Fails(failure) = version.verdict()? else { return Ok(None) };
    let test = version.as_lit();
    let failing = verdict::failing(test, failure)?;
    // Of a line that bash runs, it is not known which command failed.
    if !failure.is_rejection() && !failure.program.is_empty() {
        return Err(failing.refuse());
    }
    Ok(Some((test.checkers.iter().zip(before::inputs(version)?).collect(), failure)))
}

/// `not FileCheck` wants its directives to fail, so it says nothing of what they should be.
fn calls<'a>(fed: &'a [Fed]) -> Vec<Call<'a>> {
    let wanted = fed.iter().filter(|(checker, _)| !checker.command.is_negated());
    wanted.map(|(checker, input)| (*checker, input.as_str())).collect()
}

/// The refusal for a failing test in which no directive turns out to be at fault. The error is for
/// one that must not be mended at all.
fn complaint(test: &Test, failure: &Failure, calls: &[Fed]) -> Result<Diagnostic, Halt> {
    let refusal = |line: Option<usize>, message: &str, quoted: &str| {
        let refusal = Diagnostic::error(Code::CannotMend, message).detail(excerpt(quoted, 8));
        Diagnostic { line, ..refusal }.help("the test is left alone; correct it by hand")
    };
    let found = failure.diagnostic(&test.script);
    let mut fed = calls.iter().filter(|(checker, _)| checker.run == failure.run);
    if let Some((_, input)) = fed.find(|(checker, input)| shows_crash(checker, input)) {
        return Err(refusal(
            found.line,
            "this RUN line crashes, and a crash is never mended",
            input,
        )
        .refuse());
    }
    let message = "this RUN line fails, but not for the text of a directive";
    Ok(refusal(found.line, message, failure.stderr()))
}

/// Behind `not`, a crash can pass for output.
fn shows_crash(checker: &Checker, output: &str) -> bool {
    let mut negated = checker.producer.iter().filter(|command| command.is_negated());
    negated.any(|command| command.expects_crash() || output.contains("Stack dump:"))
}
