//! A `RUN` or `DEFINE` as one text, with the way back to its lines.

use std::ops::Range;

use crate::syntax::{Edits, TestFile};

#[derive(Clone, Debug)]
pub struct Written {
    /// What follows the keyword on each line, joined.
    pub text: String,
    /// For each line: its index, and where its part of the text starts and ends in it.
    pieces: Vec<(usize, Range<usize>)>,
}

impl Written {
    /// `None` if one of these lines lacks the keyword.
    pub fn read(file: &TestFile, lines: &[usize], keyword: &str) -> Option<Self> {
        let (mut pieces, mut text) = (Vec::new(), String::new());
        for &index in lines {
            let line = file.lines[index].text;
            let piece =
                line.find(keyword)? + keyword.len()..line.strip_suffix('\\').unwrap_or(line).len();
            text.push_str(&line[piece.clone()]);
            pieces.push((index, piece));
        }
        Some(Self { text, pieces })
    }

    /// The line that holds all of a span of the text, and the span within that line.
    pub fn locate(&self, span: &Range<usize>) -> Option<(usize, Range<usize>)> {
        let mut start = 0;
        for (line, piece) in &self.pieces {
            if span.end <= start + piece.len() {
                let from = span.start.checked_sub(start)? + piece.start;
                return Some((*line, from..from + span.len()));
            }
            start += piece.len();
        }
        None
    }

    /// Replaces a span, unless it crosses lines. Words that go take the space before them along.
    pub fn replace(&self, file: &TestFile, span: Range<usize>, text: String, edits: &mut Edits) {
        if let Some((line, span)) = self.locate(&span) {
            let before = file.lines[line].text[..span.start].trim_end().len();
            edits.replace(line, if text.is_empty() { before..span.end } else { span }, text);
        }
    }
}
