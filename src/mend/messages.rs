//! Renamings, repairs and refusals as messages.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::edit::Edit;
use super::plan::Repair;
use super::refusal::{Reason, Refusal};
use super::words::tokens;
use crate::base::diagnostic::{Code, Diagnostic, FailureKind, WayOut};
use crate::base::text::{count, excerpt};
use crate::model::Test;
use crate::syntax::TestFile;

/// How many refusals of one test are shown.
const MAX_SHOWN: usize = 8;

/// `edits` must not be empty.
pub fn renaming(file: &TestFile, edits: &[Edit]) -> Diagnostic {
    let message = format!("renumbered values or labels in {}", count(edits.len(), "directive"));
    let example = lines_diff(edits[0].old_line(file).into_iter(), edits[0].new_lines(file));
    Diagnostic::note(Code::Mended, message).at(edits[0].line).detail(example)
}

/// The lines that a repair takes away, and those that it adds.
pub fn diff(file: &TestFile, repair: &Repair) -> String {
    let old = repair.edits.iter().filter_map(|edit| edit.old_line(file));
    lines_diff(old, repair.edits.iter().flat_map(|edit| edit.new_lines(file)).collect())
}

pub fn lines_diff<'a>(old: impl Iterator<Item = &'a str>, new: Vec<String>) -> String {
    let tidy = |line: &str| line.trim().replace('\t', " ");
    let old: Vec<String> = old.map(tidy).collect();
    let new: Vec<String> = new.iter().map(|line| tidy(line)).collect();
    if let ([old], [new]) = (&old[..], &new[..]) {
        return with_carets(old, new);
    }
    let old = old.iter().map(|line| format!("- {line}"));
    old.chain(new.iter().map(|line| format!("+ {line}"))).collect::<Vec<_>>().join("\n")
}

pub fn refusals(test: &Test, refusals: &[Refusal]) -> Vec<Diagnostic> {
    let mut shown: Vec<_> =
        refusals.iter().take(MAX_SHOWN).map(|one| refusal(test, one).at(one.line)).collect();
    if let Some(next) = refusals.get(MAX_SHOWN) {
        let message =
            format!("cannot mend {}", count(refusals.len() - MAX_SHOWN, "more directive"));
        shown.push(Diagnostic::error(Code::CannotMend, message).at(next.line));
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
    let gist = Some(refusal.reason.to_string().into());
    let mut diagnostic = Diagnostic { gist, ..Diagnostic::error(Code::CannotMend, message) }
        .detail(excerpt(test.file.lines[refusal.line].text.trim(), 1));
    if let Some(text) = &refusal.nearest {
        let shown = format!("output: {text}");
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
            .help("the test may have caught a bug; a -NOT is never edited")
            .fix(WayOut::Show)
            .kind(FailureKind::Forbidden),
        Reason::Disagreement => diagnostic
            .help("write it once for each, under prefixes that only that RUN line has")
            .fix(WayOut::Show),
        Reason::Moved => diagnostic
            .help("if the new order is right, reorder the directives or use -DAG")
            .fix(WayOut::Show),
        _ => diagnostic.help("if the new output is right, edit it by hand").fix(WayOut::Show),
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
