//! What a repair asks a person to accept.

use serde::{Deserialize, Serialize};

use super::messages;
use super::plan::Repair;
use crate::base::text::is_word;
use crate::codediff::edit::Delta;
use crate::model::Test;
use crate::syntax::directive::{anywhere_in, comment_text};
use crate::syntax::{Directive, Kind, TestFile};

/// The length of an id, in hexadecimal digits.
pub const ID_DIGITS: usize = 7;
/// How many lines of a comment are quoted.
const MAX_COMMENT_LINES: usize = 3;

/// One change at one place. All places with an equal change make up one decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    pub delta: Delta,
    /// The index of the first line that changes.
    pub line: usize,
    /// The old and the new lines.
    pub diff: String,
    /// What the test says of the directive, or else of its function.
    pub comment: Vec<String>,
    /// Under `--before`, what else changed in its function.
    pub context: Option<String>,
    pub is_accepted: bool,
}

impl Proposal {
    /// A repair is made only if all of these are accepted.
    pub fn of(test: &Test, repair: &Repair) -> Vec<Self> {
        let (line, diff) = (repair.line(), messages::diff(&test.file, repair));
        let comment = comment_on(&test.file, line);
        let propose = |delta: &Delta| {
            let (delta, diff, comment) = (delta.clone(), diff.clone(), comment.clone());
            Self { delta, line, diff, comment, context: None, is_accepted: false }
        };
        repair.deltas.iter().map(propose).collect()
    }

    /// The diff without the marks under what has changed.
    pub fn diff_lines(&self) -> impl Iterator<Item = &str> {
        self.diff.lines().filter(|line| line.starts_with(['-', '+']))
    }

    /// It depends on the change alone, so it is the same in every run and every test.
    pub fn id(&self) -> String {
        let name = format!("{:?} {}", self.delta.nature, self.delta.change);
        blake3::hash(name.as_bytes()).to_hex()[..ID_DIGITS].to_owned()
    }
}

/// The nearest prose above a line, within its function and the comments that lead up to that.
fn comment_on(file: &TestFile, line: usize) -> Vec<String> {
    /// No comment further up than this is taken to be about the line.
    const REACH: usize = 200;
    let prose = |at: usize| {
        let is_directive = |(_, found): (usize, Directive)| {
            let is_remark = ["COM", "FIXME", "TODO", "NOTE", "XXX"].contains(&found.word);
            found.kind != Kind::Plain || (!is_remark && !found.word.contains(char::is_lowercase))
        };
        let is_note = file.notes.iter().any(|note| note.line == at);
        let text =
            comment_text(file.lines[at].text).filter(|text| text.contains(is_word) && !is_note)?;
        let starts_line = anywhere_in(text).next().filter(|(start, _)| *start == 0);
        (!starts_line.is_some_and(is_directive)).then(|| file.lines[at].text.trim().to_owned())
    };
    let above = file.functions.partition_point(|function| function.span.end <= line);
    let start = file.functions[..above].last().map_or(0, |function| function.span.end);
    let mut lines = (start.max(line.saturating_sub(REACH))..line).rev().map(prose);
    let mut found = Vec::from_iter(lines.find_map(|text| text));
    found.extend(lines.map_while(|text| text));
    found.into_iter().rev().take(MAX_COMMENT_LINES).collect()
}
