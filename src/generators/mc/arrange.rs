//! `--unique` and `--sort`, which work on paragraphs: the stretches between blank lines.

use std::collections::{HashMap, HashSet};

use super::source::is_input;
use crate::syntax::Directive;

const PARAGRAPH_BREAK: &str = "\n\n";

pub struct Arrangement<'a> {
    pub marker: &'a str,

    pub drops_repeats: bool,
    pub sorts: bool,
    /// What an input line is sorted by, if not by itself.
    pub sort_keys: HashMap<&'a str, &'a str>,
}

fn is_run_line(line: &str) -> bool {
    Directive::parse(line).is_some_and(|directive| directive.word == "RUN")
}

impl Arrangement<'_> {
    /// A paragraph goes by its first input line or RUN line.
    fn key<'p>(&self, paragraph: &'p str) -> Option<&'p str> {
        paragraph.lines().find(|line| is_input(line, self.marker) || is_run_line(line))
    }

    /// `text` is all that follows the NOTE, from the end of that line on and without the last
    /// line's ending. So its first paragraph is the NOTE's, and stays first.
    pub fn apply(&self, text: &str) -> String {
        let mut paragraphs: Vec<&str> = text.split(PARAGRAPH_BREAK).collect();
        if self.drops_repeats {
            // A repeat stays if it has a comment, a check or a further line that would be lost with it.
            let mut kept: HashMap<&str, HashSet<&str>> = HashMap::new();
            paragraphs.retain(|paragraph| {
                let Some(key) = self.key(paragraph).filter(|key| !is_run_line(key)) else {
                    return true;
                };
                let lines = paragraph.lines().filter(|line| !line.is_empty());
                let known = kept.entry(key).or_default();
                let before = known.len();
                known.extend(lines);
                known.len() > before
            });
        }
        if let Some(rest) = paragraphs.get_mut(1..).filter(|_| self.sorts) {
            // RUN lines come first and keep their order, since one may need what another leaves.
            rest.sort_by_cached_key(|paragraph| {
                let line = self.key(paragraph).or(paragraph.lines().next()).unwrap_or_default();
                let key = self.sort_keys.get(line).copied().unwrap_or(line);
                (!paragraph.lines().any(is_run_line)).then_some(key)
            });
        }
        paragraphs.join(PARAGRAPH_BREAK)
    }
}
