//! The one way to change a test's text. The byte order mark and the line endings stay.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use super::{BOM, TestFile};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::lines;

/// Changes to one text. Every position is one of that text, so their order does not matter,
/// except that insertions at one place keep theirs. Changes that overlap are refused.
#[derive(Debug)]
pub struct Edits<'a> {
    file: &'a TestFile<'a>,
    removed: Vec<bool>,
    /// Whole lines, each text before the line with its index.
    inserted: Vec<(usize, String)>,
    /// For a line, the bytes to replace and their new text.
    replaced: BTreeMap<usize, Vec<(Range<usize>, String)>>,
    trims_lines: bool,
}

impl<'a> Edits<'a> {
    pub fn new(file: &'a TestFile<'a>) -> Self {
        let (inserted, replaced, trims_lines) = Default::default();
        Self { file, removed: vec![false; file.lines.len()], inserted, replaced, trims_lines }
    }

    /// Edits that also drop trailing spaces and end the last line, as LLVM's scripts do.
    pub fn trimming(file: &'a TestFile<'a>) -> Self {
        Self { trims_lines: true, ..Self::new(file) }
    }

    pub fn remove(&mut self, lines: impl IntoIterator<Item = usize>) {
        lines.into_iter().for_each(|line| self.removed[line] = true);
    }

    /// Takes back the removal of these lines.
    pub fn restore(&mut self, lines: &[usize]) {
        lines.iter().for_each(|&line| self.removed[line] = false);
    }

    pub fn removes(&self, line: usize) -> bool {
        self.removed[line]
    }

    /// Adds the lines of `text`, below any that were added at this place before.
    pub fn insert(&mut self, before: usize, text: String) {
        self.inserted.push((before, text));
    }

    /// Adds the lines of `text`, above any others that are added at this place.
    pub fn insert_first(&mut self, before: usize, text: String) {
        self.inserted.insert(0, (before, text));
    }

    /// The texts that are added.
    pub fn insertions(&self) -> impl Iterator<Item = &str> {
        self.inserted.iter().map(|(_, text)| text.as_str())
    }

    /// Replaces some bytes of a line.
    pub fn replace(&mut self, line: usize, span: Range<usize>, text: String) {
        self.replaced.entry(line).or_default().push((span, text));
    }

    /// Replaces all of a line, and so any earlier change to it.
    pub fn replace_line(&mut self, line: usize, text: String) {
        self.replaced.insert(line, vec![(0..self.file.lines[line].content().len(), text)]);
    }

    /// Removes a line, and with it any earlier change to it.
    pub fn discard_line(&mut self, line: usize) {
        self.replaced.remove(&line);
        self.removed[line] = true;
    }

    /// Whether some bytes of this line are replaced.
    pub fn changes(&self, line: usize) -> bool {
        self.replaced.contains_key(&line)
    }

    pub fn is_empty(&self) -> bool {
        self.inserted.is_empty() && self.replaced.is_empty() && !self.removed.contains(&true)
    }

    /// A line with its replacements made, and without its ending.
    pub fn line(&self, index: usize) -> Result<Cow<'a, str>, Halt> {
        let old = self.file.lines[index].content();
        let Some(spans) = self.replaced.get(&index) else { return Ok(Cow::Borrowed(old)) };
        let mut spans: Vec<_> = spans.iter().collect();
        spans.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut new, mut copied) = (String::new(), 0);
        for (span, text) in spans {
            new.extend([old.get(copied..span.start).ok_or_else(|| overlap(index))?, text]);
            copied = span.end;
        }
        Ok(Cow::Owned(new + old.get(copied..).ok_or_else(|| overlap(index))?))
    }

    pub fn apply(mut self) -> Result<String, Halt> {
        if let Some(&line) = self.replaced.keys().find(|&&line| self.removed[line]) {
            return Err(overlap(line));
        }
        let (file, usual_ending) = (self.file, self.file.usual_ending());
        let mut text = String::with_capacity(file.text.len() + 256);
        text.extend(file.text.starts_with(BOM).then_some(BOM));
        self.inserted.sort_by_key(|(before, _)| *before);
        let mut inserted = self.inserted.iter().peekable();
        for index in 0..=file.lines.len() {
            while let Some((_, new)) = inserted.next_if(|(before, _)| *before == index) {
                text.extend(lines(new).flat_map(|line| [line, usual_ending]));
            }
            let Some(line) = file.lines.get(index).filter(|_| !self.removed[index]) else {
                continue;
            };
            let content = self.line(index)?;
            text.push_str(if self.trims_lines { content.trim_end() } else { &content });
            text.push_str(match &line.raw[line.content().len()..] {
                "" if self.trims_lines || inserted.peek().is_some() => usual_ending,
                own => own,
            });
        }
        Ok(text)
    }
}

fn overlap(line: usize) -> Halt {
    Diagnostic::error(Code::LostLine, "two changes to this line overlap")
        .at(line)
        .help("the test is left alone; put each directive on a line of its own")
        .refuse()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_are_those_of_the_old_text_and_its_endings_stay() {
        let file = TestFile::parse("t.ll", "\u{feff}one two \r\ngone\r\nlast");
        let mut edits = Edits::new(&file);
        edits.insert(3, "end\n".to_owned());
        edits.replace(0, 4..7, "2".to_owned());
        edits.replace(0, 0..3, "eleven".to_owned());
        edits.remove([1]);
        assert_eq!(edits.apply().unwrap(), "\u{feff}eleven 2 \r\nlast\r\nend\r\n");
        assert_eq!(Edits::trimming(&file).apply().unwrap(), "\u{feff}one two\r\ngone\r\nlast\r\n");
    }

    #[test]
    fn changes_that_overlap_are_refused() {
        let file = TestFile::parse("t.ll", "first\nsecond\n");
        let replacing = || {
            let mut edits = Edits::new(&file);
            edits.replace(1, 0..3, String::new());
            edits
        };
        let (mut twice, mut removed) = (replacing(), replacing());
        twice.replace(1, 2..4, String::new());
        removed.remove([1]);
        assert_eq!([twice, removed].map(|edits| edits.apply().unwrap_err().line), [Some(2); 2]);
    }
}
