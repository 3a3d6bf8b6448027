//! The names that a test itself chooses. A directive that holds one is about that very thing.

use std::collections::HashSet;

use super::words::words;
use crate::syntax::TestFile;

pub struct Symbols<'a> {
    /// Functions and globals.
    defined: HashSet<&'a str>,
    /// What the RUN lines give to `-mcpu`.
    processors: HashSet<&'a str>,
}

impl<'a> Symbols<'a> {
    pub fn of(file: &TestFile<'a>) -> Self {
        let globals =
            file.lines.iter().filter_map(|line| line.text.strip_prefix('@')?.split(' ').next());
        let commands =
            file.lines.iter().filter_map(|line| line.directive.filter(|d| d.word == "RUN"));
        let processors =
            commands.filter_map(|run| words(run.pattern.split_once("-mcpu=")?.1).next());
        Self {
            defined: file.functions.iter().map(|function| function.name).chain(globals).collect(),
            // A short one, such as `v3`, may be a register as well.
            processors: processors.filter(|name| name.len() > 3).collect(),
        }
    }

    pub fn defines(&self, word: &str) -> bool {
        let unmangled = word.strip_prefix('_').unwrap_or(word);
        self.defined.contains(word) || self.defined.contains(unmangled)
    }

    pub fn is_processor(&self, word: &str) -> bool {
        self.processors.contains(word)
    }
}
