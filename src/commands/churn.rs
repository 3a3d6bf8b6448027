//! Under `--before`, keeps what the change did not cause out of a patch.

use std::collections::HashSet;

use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Halt};
use crate::codediff::outputs::Pieces;
use crate::pipeline::guard::Scope;
use crate::pipeline::verdict::Verdict;
use crate::pipeline::{Version, before};
use crate::syntax::Edits;

/// Refuses a failing test that the old compiler fails too. A new or conflicted one fails under any.
pub fn require_green_before(test: &Version, verdict: &Verdict) -> Result<(), Halt> {
    if test.is_new() || matches!(verdict, Verdict::Conflicted(_)) {
        return Ok(());
    }
    let failing_line = |old: &Version| match old.judge()? {
        Verdict::Fails(failure) => Ok(old.as_lit().script.runs.get(failure.run).map(|r| r.line())),
        _ => Ok(None),
    };
    let Some(line) = before::inspect(test.job, failing_line)?.flatten() else { return Ok(()) };
    let why =
        Diagnostic::error(Code::Failing, "the old compiler fails it too, so it is left alone");
    Err(why.at(line).kind(FailureKind::FailedBefore).help("fix it without --before").refuse())
}

/// A regenerated test, with the old checks of each function for which both compilers print the same.
pub fn without_unchanged_functions<'j>(
    test: &Version<'j>,
    fresh: Version<'j>,
) -> Result<Version<'j>, Halt> {
    if test.is_new() || test.text() != test.job.text {
        return Ok(fresh);
    }
    let Some(old) = before::inspect(test.job, before::inputs)? else { return Ok(fresh) };
    let (file, new) = (&test.as_lit().file, before::inputs(test)?);
    let (mut printed, mut changed) = (HashSet::new(), HashSet::new());
    for (old, new) in old.iter().zip(&new) {
        let [old, new] = [old, new].map(|output| Pieces::of(file, output));
        for name in old.names().chain(new.names()) {
            printed.insert(name);
            changed.extend((old.body(name) != new.body(name)).then_some(name));
        }
    }
    let after = &fresh.as_lit().file;
    let mut edits = Edits::new(after);
    for (old, new) in file.functions.iter().zip(&after.functions) {
        let name = crate::codediff::printed::bare(old.name);
        if old.name == new.name && printed.contains(name) && !changed.contains(name) {
            let lines = file.lines[old.span.clone()].iter().flat_map(|line| [line.content(), "\n"]);
            edits.remove(new.span.clone());
            edits.insert(new.span.start, lines.collect());
        }
    }
    let narrow = fresh.revise(edits.apply()?, Scope::GENERATED)?;
    // Old checks may rest on a variable or a prefix that the new ones no longer have.
    let passes = |version: &Version| version.verdict().is_ok_and(|verdict| !verdict.fails());
    Ok(if passes(&narrow) || !passes(&fresh) { narrow } else { fresh })
}
