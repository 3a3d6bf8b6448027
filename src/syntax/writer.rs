//! Builds a new version of a test with the old one's byte order mark and line endings.

use super::{BOM, Line, TestFile};

pub struct Writer {
    text: String,
    /// The ending that most lines have, for new lines.
    ending: &'static str,
}

impl Writer {
    pub fn like(file: &TestFile) -> Self {
        let crlf = file.lines.iter().filter(|line| line.raw.ends_with("\r\n")).count();
        let lf = file.lines.iter().filter(|line| line.raw.ends_with('\n')).count() - crlf;
        let mut text = String::with_capacity(file.text.len() + 256);
        if file.text.starts_with(BOM) {
            text.push_str(BOM);
        }
        Self { text, ending: if crlf > lf { "\r\n" } else { "\n" } }
    }

    /// Copies a line without its trailing spaces.
    pub fn keep(&mut self, line: &Line) {
        self.replace(line, line.text);
    }

    /// Copies a line byte for byte.
    pub fn copy(&mut self, line: &Line) {
        self.text.push_str(line.raw);
    }

    /// Writes other text in the place of a line.
    pub fn replace(&mut self, line: &Line, text: &str) {
        let ending = match line.raw.as_bytes() {
            [.., b'\r', b'\n'] => "\r\n",
            [.., b'\n'] => "\n",
            _ => self.ending,
        };
        self.push(&[text], ending);
    }

    /// Adds a line made of these pieces.
    pub fn add(&mut self, pieces: &[&str]) {
        self.push(pieces, self.ending);
    }

    fn push(&mut self, pieces: &[&str], ending: &str) {
        self.text.extend(pieces.iter().copied());
        self.text.push_str(ending);
    }

    pub fn finish(self) -> String {
        self.text
    }
}
