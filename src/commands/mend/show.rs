//! Repairs and refusals as messages.

use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::edit::Edit;
use super::refusal::{Reason, Refusal};
use super::repair::Repair;
use super::words::tokens;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::text::excerpt;
use crate::model::Test;
use crate::syntax::TestFile;

pub fn repair(file: &TestFile, repair: &Repair) -> Vec<Diagnostic> {
    let warnings = repair.vacuous_nots.iter().map(|(line, word)| {
        let message = format!("this directive can no longer fail: no output holds `{word}`");
        (Diagnostic::warning(Code::DroppedAssertion, message).at(*line))
            .detail(file.lines[*line].text)
            .help("mend never edits a -NOT; give it the new spelling by hand")
    });
    repair.edits.iter().map(|each| edit(file, each)).chain(warnings).collect()
}

fn edit(file: &TestFile, edit: &Edit) -> Diagnostic {
    let (old, new) = edit.sides(file);
    let tidy = |line: &str| line.trim().replace('\t', " ");
    let (message, detail) = match (old.map(tidy), new.as_deref().map(tidy)) {
        (Some(old), Some(new)) => ("changed to match the output", with_carets(&old, &new)),
        (Some(old), None) => ("removed from its chain", format!("- {old}")),
        (None, new) => ("added to the chain", format!("+ {}", new.unwrap_or_default())),
    };
    Diagnostic::note(Code::Mended, message).at(edit.line).detail(detail)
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

pub fn refusal(test: &Test, refusal: &Refusal) -> Diagnostic {
    let message = format!("cannot mend this directive: {}", refusal.reason);
    let mut diagnostic = Diagnostic::error(Code::CannotMend, message)
        .at(refusal.line)
        .detail(excerpt(test.file.lines[refusal.line].text.trim(), 1));
    if let Some((index, text)) = &refusal.nearest {
        let shown = format!("nearest output, line {}: {text}", index + 1);
        diagnostic = diagnostic.detail(excerpt(&shown, 1));
    }
    if let Some(checker) = test.checkers.iter().find(|checker| checker.line == refusal.run_line) {
        diagnostic = diagnostic.detail(excerpt(&test.describe(checker), 1));
    }
    match refusal.reason {
        Reason::Generated => diagnostic.help("generated checks are regenerated").fix("update"),
        Reason::Forbidden => {
            diagnostic.help("the test may have caught a bug; mend never edits a -NOT")
        }
        Reason::Disagreement => diagnostic.help("split it into one directive for each prefix"),
        Reason::Moved => {
            diagnostic.help("if the new order is right, reorder the directives or use -DAG")
        }
        _ => diagnostic.help("the test is left alone; if the new output is right, edit it by hand"),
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
