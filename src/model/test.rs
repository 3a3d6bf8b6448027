//! A test with its RUN lines read: what every command starts from.

use crate::base::diagnostic::Stop;
use crate::filecheck::{Checker, checkers};
use crate::lit::{Dialect, Script};
use crate::syntax::{Prefixes, TestFile};

#[derive(Debug)]
pub struct Test<'a> {
    pub file: TestFile<'a>,
    pub script: Script,
    pub checkers: Vec<Checker>,
}

impl<'a> Test<'a> {
    pub fn parse(name: &'a str, text: &'a str, dialect: &Dialect) -> Result<Self, Stop> {
        let file = TestFile::parse(name, text);
        let script = Script::parse(&file, dialect)?;
        let checkers = checkers(&script, &file);
        Ok(Self { file, script, checkers })
    }

    /// Parses a test that will not be run: every `%if` takes its first branch.
    pub fn read(name: &'a str, text: &'a str) -> Result<Self, Stop> {
        Self::parse(name, text, &Dialect::default())
    }

    /// The prefixes of all its RUN lines.
    pub fn prefixes(&self) -> Prefixes<'_> {
        self.checkers.iter().flat_map(|checker| &checker.prefixes).map(String::as_str).collect()
    }

    /// A checker's RUN line, for a message.
    pub fn describe(&self, checker: &Checker) -> String {
        let run = self.script.runs.get(checker.run).map(ToString::to_string);
        format!("line {}: {}", checker.line + 1, run.unwrap_or_default())
    }
}
