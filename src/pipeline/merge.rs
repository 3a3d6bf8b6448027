//! Resolves a merge conflict, if both of its sides are rewritten to one text.

use super::Version;
use super::guard::Scope;
use super::job::Job;
use super::sides;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::lines;
use crate::syntax::TestFile;
use crate::syntax::conflict::{self, Hunk, Side};

/// Has `rewrite` work on a test or, if that has a conflict, on each of its sides.
pub fn through_conflict<'j>(
    test: &Version<'j>,
    rewrite: impl Fn(&Version<'j>) -> Result<Version<'j>, Halt>,
) -> Result<Version<'j>, Halt> {
    let file = &test.as_lit().file;
    let hunks = hunks(file);
    let Some(first) = hunks.first() else { return rewrite(test) };
    let side = |side| test.revise(conflict::text_of(file, &hunks, side)?, Scope::default());
    let (sides, merged) = match require_only_checks(file, &hunks) {
        Ok(()) => ([side(Side::Ours)?, side(Side::Theirs)?], vec![side(Side::Both)?]),
        Err(refusal) => {
            let settle = || settled([side(Side::Ours).ok()?, side(Side::Theirs).ok()?]);
            let sides =
                hunks.iter().all(|hunk| hunk.closed).then(settle).flatten().ok_or(refusal)?;
            (sides.clone(), sides.to_vec())
        }
    };
    let said = test.job.said.borrow().len();
    let theirs = rewrite(&sides[1]);
    test.job.said.borrow_mut().truncate(said);
    let (mut ours, theirs) = match (rewrite(&sides[0]), theirs) {
        (Ok(ours), Ok(theirs)) => (ours, theirs),
        (Err(halt @ Halt::Failed(_)), _) | (_, Err(halt @ Halt::Failed(_))) => return Err(halt),
        // A side that cannot be repaired leaves the conflict to the user.
        _ => return Err(unresolved(file, first, first.span.start + 1)),
    };
    // In an llvm-mc test, only a side that is stale gains blank lines.
    let filled = |text| lines(text).filter(|line| !line.trim().is_empty());
    if !filled(ours.text()).eq(filled(theirs.text())) {
        let differing = filled(ours.text()).zip(filled(theirs.text())).find(|(a, b)| a != b);
        let is_culprit =
            |&line: &usize| differing.is_some_and(|(a, b)| [a, b].contains(&file.lines[line].text));
        let found = hunks.iter().find_map(|hunk| Some((hunk, hunk.span.clone().find(is_culprit)?)));
        let (hunk, culprit) = found.unwrap_or((first, first.span.start + 1));
        return Err(unresolved(file, hunk, culprit));
    }
    ours.changes.merged = merged;
    let resolved =
        Diagnostic::note(Code::ConflictMarker, "both sides of this conflict lead to one text");
    ours.remark(test, [resolved.at(first.span.start)]);
    Ok(ours)
}

/// Each side with the functions and prefixes of the other, if they then differ only in checks.
fn settled<'j>(sides: [Version<'j>; 2]) -> Option<[Version<'j>; 2]> {
    let job = sides[0].job;
    job.session.mark_outcome_uncacheable("it depends on git's index");
    let revise = |[ours, theirs]: [String; 2]| {
        let revise = |text| sides[0].revise(text, Scope::default()).ok();
        Some([revise(ours)?, revise(theirs)?])
    };
    let mut sides = sides.clone();
    if sides.iter().all(Version::is_generated) {
        sides = revise(sides::with_all_prefixes(sides.each_ref().map(Version::as_lit)).ok()?)?;
    }
    if let Some(base) = job.env.history.base_of_conflict(job.path).text() {
        let (files, base) =
            (sides.each_ref().map(|side| &side.as_lit().file), TestFile::parse(job.name, base));
        sides = revise(sides::with_all_functions(files, &base).ok()?)?;
    }
    let [ours, theirs] = sides.each_ref().map(|side| {
        let file = &side.as_lit().file;
        file.lines.iter().filter(|line| !conflict::could_be_generated(line)).map(|line| line.text)
    });
    ours.eq(theirs).then(|| sides.clone())
}

/// The index of the line at which the first conflict starts.
pub fn first_conflict(file: &TestFile) -> Option<usize> {
    Some(hunks(file).first()?.span.start)
}

/// The refusal for a text that cannot even be read, if a conflict is to blame.
pub(super) fn refusal(job: &Job) -> Option<Halt> {
    let file = TestFile::parse(job.name, job.text);
    require_only_checks(&file, &hunks(&file)).err()
}

fn hunks(file: &TestFile) -> Vec<Hunk> {
    let has_marker = memchr::memmem::find(file.text.as_bytes(), b"<<<<<<<").is_some();
    if has_marker { conflict::hunks(file) } else { Vec::new() }
}

fn require_only_checks(file: &TestFile, hunks: &[Hunk]) -> Result<(), Halt> {
    let culprit = hunks.iter().find_map(|hunk| Some((hunk, hunk.first_of_its_own(file)?)));
    culprit.map_or(Ok(()), |(hunk, line)| Err(unresolved(file, hunk, line)))
}

/// The refusal for a hunk that regeneration cannot resolve because of the given line.
fn unresolved(file: &TestFile, hunk: &Hunk, culprit: usize) -> Halt {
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
        .refuse()
}
