//! `lint --fix`: removes what nothing reads. A misspelling stays, since the check that its
//! correction wakes may fail.

use super::findings;
use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::base::text::list;
use crate::pipeline::guard::Scope;
use crate::pipeline::job::{Environment, Selected};
use crate::pipeline::outcome::Outcome;
use crate::pipeline::{Action, Pipeline, Version, guard, write};
use crate::prefix::removal::without_directives;
use crate::prefix::run_line::{Site, drop_empty_continuations};
use crate::syntax::Prefixes;

#[derive(Debug)]
pub struct Tidy;

/// Fixes a test if it has anything to fix, and reports what is left.
pub fn run(env: &Environment, pipeline: &Pipeline<Tidy>, selected: &Selected) -> Outcome {
    let mut found = super::run(env, selected);
    if !found.diagnostics.iter().any(is_fixable) {
        return found;
    }
    let mut fixed = pipeline.run(selected);
    if fixed.action.change().is_some() {
        return fixed;
    }
    found.diagnostics.append(&mut fixed.diagnostics);
    let is_halted = matches!(fixed.action, Action::Refused | Action::Failed);
    if is_halted { Outcome { diagnostics: found.diagnostics, ..fixed } } else { found }
}

fn is_fixable(finding: &Diagnostic) -> bool {
    finding.fix == Some(WayOut::LintFix)
}

pub fn tidy(version: &Version, _: &Tidy) -> Result<Action, Halt> {
    version.job.session.mark_outcome_uncacheable("it depends on other tests");
    let test = version.all_branches();
    let found = findings(test, Some(version.job));
    let subjects = |code: Code| -> Prefixes {
        let own = found.iter().filter(|finding| finding.code == code && is_fixable(finding));
        own.filter_map(|finding| finding.subject.as_deref()).collect()
    };
    let (dead, unused) = (subjects(Code::DeadPrefix), subjects(Code::UnusedPrefix));
    let mut edits = without_directives(test, &dead);
    for (index, checker) in test.checkers.iter().enumerate() {
        let kept: Vec<String> =
            checker.prefixes.iter().filter(|p| !unused.contains(p.as_str())).cloned().collect();
        if let Some(site) = Site::find(test, index).filter(|_| kept != checker.prefixes) {
            site.rewrite(test, &kept, None, &mut edits);
            drop_empty_continuations(&test.script.runs[checker.run].lines, &mut edits)?;
        }
    }
    let tidied = version.revise(edits.apply()?, Scope::RUN_LINES)?;
    let removed = [("the dead blocks of", &dead), ("the unused", &unused)];
    let removed = removed.into_iter().filter(|(_, names)| !names.is_empty());
    let note = |(what, names): (&str, &Prefixes)| {
        Diagnostic::note(Code::Prefixes, format!("removing {what} {}", list(names)))
    };
    let mut new = tidied.clone();
    new.remark(
        &tidied,
        removed.map(note).chain(findings(tidied.all_branches(), Some(version.job))),
    );
    new.changes.runs.unread = dead.into_iter().map(str::to_owned).collect();
    write(guard(version, new)?)
}
