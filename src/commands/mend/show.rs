//! Repairs and refusals as messages.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::doubt::Doubt;
use super::edit::{Action, Edit};
use super::plan::Repair;
use super::refusal::{Reason, Refusal};
use super::words::tokens;
use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Severity, WayOut};
use crate::base::text::{count, excerpt};
use crate::model::Test;
use crate::syntax::TestFile;

/// How many refusals and unsafe repairs of one test are shown.
const MAX_SHOWN: usize = 8;

/// The messages for a repair that is made.
pub fn repair(file: &TestFile, repair: &Repair) -> Vec<Diagnostic> {
    let whole = |message: Diagnostic| vec![message.at(repair.line()).detail(diff(file, repair))];
    match &repair.doubt {
        Some(doubt) => whole(Diagnostic::warning(Code::UnsafeRepair, unsafe_because(doubt))),
        None if repair.is_reorder => {
            whole(Diagnostic::note(Code::Mended, "reordered to match the output"))
        }
        None => repair.edits.iter().map(|each| edit(file, each)).collect(),
    }
}

pub fn unsafe_because(doubt: &Doubt) -> String {
    format!("unsafe repair: {doubt}")
}

fn edit(file: &TestFile, edit: &Edit) -> Diagnostic {
    let message = match &edit.action {
        Action::Replace(lines) if lines.len() > 1 => "split by prefix",
        Action::Rewrite(..) | Action::Replace(_) => "changed to match the output",
        Action::Delete => "removed from its chain",
        Action::Insert(_) => "added to the chain",
    };
    let detail = lines_diff(edit.old_line(file).into_iter(), edit.new_lines(file));
    Diagnostic::note(Code::Mended, message).at(edit.line).detail(detail)
}

/// The lines that a repair takes away, and those that it adds.
pub fn diff(file: &TestFile, repair: &Repair) -> String {
    let old = repair.edits.iter().filter_map(|edit| edit.old_line(file));
    lines_diff(old, repair.edits.iter().flat_map(|edit| edit.new_lines(file)).collect())
}

fn lines_diff<'a>(old: impl Iterator<Item = &'a str>, new: Vec<String>) -> String {
    let tidy = |line: &str| line.trim().replace('\t', " ");
    let old: Vec<String> = old.map(tidy).collect();
    let new: Vec<String> = new.iter().map(|line| tidy(line)).collect();
    if let ([old], [new]) = (&old[..], &new[..]) {
        return with_carets(old, new);
    }
    let old = old.iter().map(|line| format!("- {line}"));
    old.chain(new.iter().map(|line| format!("+ {line}"))).collect::<Vec<_>>().join("\n")
}

/// The message for the unsafe repairs that are not made. `suffice` if the test would pass with them.
/// `place` gives the line at which to report a line of `file`.
pub fn unsafe_left(
    file: &TestFile,
    repairs: &[Repair],
    suffice: bool,
    place: impl Fn(usize) -> usize,
) -> Option<Diagnostic> {
    let first = repairs.first()?;
    let effect = if suffice { "would let the test pass" } else { "would help" };
    let message = format!("{} {effect}", count(repairs.len(), "unsafe repair"));
    let severity = if suffice { Severity::Error } else { Severity::Note };
    let mut left =
        Diagnostic::note(Code::UnsafeRepair, message).severity(severity).at(place(first.line()));
    for repair in repairs.iter().take(MAX_SHOWN) {
        let Some(doubt) = &repair.doubt else { continue };
        left = left.detail(format!("line {}: {doubt}", place(repair.line()) + 1));
        left = left.detail(excerpt(&diff(file, repair), MAX_SHOWN));
    }
    let fix = WayOut::UnsafeFixes;
    Some(left.help("such repairs need a reader; --interactive asks about each").fix(fix))
}

/// The note for safe repairs that are not made, because the test would still fail.
pub fn safe_left(number: usize) -> Diagnostic {
    let message = format!("--partial would write {}", count(number, "safe repair"));
    Diagnostic::note(Code::CannotMend, message).fix(WayOut::Partial)
}

pub fn refusals(
    test: &Test,
    refusals: &[Refusal],
    place: impl Fn(usize) -> usize,
) -> Vec<Diagnostic> {
    let mut shown: Vec<_> =
        refusals.iter().take(MAX_SHOWN).map(|one| refusal(test, one).at(place(one.line))).collect();
    if let Some(next) = refusals.get(MAX_SHOWN) {
        let message =
            format!("cannot mend {}", count(refusals.len() - MAX_SHOWN, "more directive"));
        shown.push(Diagnostic::error(Code::CannotMend, message).at(place(next.line)));
    }
    shown
}

/// Both lines, with carets under the words that differ.
fn with_carets(old: &str, new: &str) -> String {
    let sides = [old, new].map(|line| tokens(line).collect::<Vec<_>>());
    let mut marks = [String::new(), String::new()];
    for change in capture_diff_slices(Algorithm::Myers, &sides[0], &sides[1]) {
        let (tag, old_span, new_span) = change.as_tag_tuple();
        let mark = if tag == DiffTag::Equal { " " } else { "^" };
        for (side, span) in [old_span, new_span].into_iter().enumerate() {
            marks[side] += &mark.repeat(sides[side][span].concat().chars().count());
        }
    }
    let [old_marks, new_marks] = marks.map(|marks| format!("  {marks}").trim_end().to_owned());
    let lines = [format!("- {old}"), old_marks, format!("+ {new}"), new_marks];
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn refusal(test: &Test, refusal: &Refusal) -> Diagnostic {
    let message = format!("cannot mend this directive: {}", refusal.reason);
    let mut diagnostic = Diagnostic::error(Code::CannotMend, message)
        .detail(excerpt(test.file.lines[refusal.line].text.trim(), 1));
    if let Some((index, text)) = &refusal.nearest {
        let shown = format!("nearest output, line {}: {text}", index + 1);
        diagnostic = diagnostic.detail(excerpt(&shown, 1));
    }
    if let Some(checker) = test.checkers.iter().find(|checker| checker.line == refusal.run_line) {
        diagnostic = diagnostic.detail(excerpt(&test.describe(checker), 1));
    }
    match refusal.reason {
        Reason::Generated => {
            diagnostic.help("generated checks are regenerated").fix(WayOut::Update)
        }
        Reason::Forbidden => diagnostic
            .help("the test may have caught a bug; mend never edits a -NOT")
            .kind(FailureKind::Forbidden),
        Reason::Disagreement => {
            diagnostic.help("give those RUN lines prefixes of their own; mend can then split it")
        }
        Reason::Moved => {
            diagnostic.help("if the new order is right, reorder the directives or use -DAG")
        }
        _ => diagnostic.help("if the new output is right, edit it by hand"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn carets_stand_under_the_changed_words() {
        assert_eq!(
            super::with_carets("é r1, 8", "é r10, 8"),
            "- é r1, 8\n    ^^\n+ é r10, 8\n    ^^^"
        );
        assert_eq!(super::with_carets("a b", "a, b"), "- a b\n+ a, b\n   ^");
    }
}
