//! What lit's configuration says about the tests of one folder. `exec::suites` asks lit for it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use fancy_regex::{Captures, Regex};
use serde::Deserialize;

use super::condition::Features;
use crate::base::python_regex;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Config {
    pub format: TestFormat,
    /// Whether lit skips every test here.
    pub unsupported: bool,
    /// Whether a pipeline fails with any of its commands, rather than with the last.
    pub pipefail: bool,
    /// Whether commands start in the test's own folder, rather than in one of the build.
    pub runs_beside_tests: bool,
    pub features: Features,
    /// If there are any, lit runs only the tests that require one of them.
    pub limit_to_features: Features,
    pub suffixes: BTreeSet<String>,
    pub excludes: BTreeSet<String>,
    pub environment: BTreeMap<String, String>,
    /// The folder of the build's programs.
    pub tools: Option<PathBuf>,
    /// How often substitutions are repeated on their own result.
    pub recursion_limit: Option<usize>,
    /// Commands that run before each test's own.
    pub preamble: Vec<String>,
    /// In the order in which they are applied. Most folders share their suite's.
    #[serde(skip)]
    pub substitutions: Arc<[Substitution]>,
}

/// How lit runs a test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestFormat {
    /// RUN lines, in lit's own shell.
    #[default]
    InternalShell,
    /// RUN lines, in bash.
    ExternalShell,
    /// By the Python class of this name, which only lit can run.
    Other(String),
}

#[derive(Clone, Debug, Deserialize)]
pub struct Substitution {
    /// A regular expression of Python's.
    pub pattern: String,
    /// Text that every match holds. A suite has some hundred patterns, and a line needs few.
    literal: String,
    /// Whether the pattern matches just that text.
    is_literal: bool,
    pub replacement: String,
    /// Whether `\1` in the replacement stands for a group.
    has_groups: bool,
    #[serde(skip)]
    regex: OnceLock<Result<Regex, String>>,
}

impl Substitution {
    /// The text with each match replaced by `replacement`.
    pub fn apply<'t>(&self, text: &'t str, replacement: &str) -> Result<Cow<'t, str>, String> {
        if !text.contains(&self.literal) {
            return Ok(Cow::Borrowed(text));
        }
        if self.is_literal {
            return Ok(Cow::Owned(text.replace(&self.literal, replacement)));
        }
        let regex = self.regex.get_or_init(|| python_regex::compile(&self.pattern)).as_ref()?;
        let expand = |groups: &Captures<str>| match self.has_groups {
            true => fancy_regex::Expander::python().expansion(replacement, groups),
            false => replacement.to_owned(),
        };
        regex.try_replacen(text, 0, expand).map_err(|error| error.to_string())
    }
}

impl Config {
    /// Whether lit takes a file of this name here for a test.
    pub fn lists(&self, name: &str) -> bool {
        !name.starts_with('.')
            && !self.excludes.contains(name)
            && self.suffixes.iter().any(|suffix| name.ends_with(suffix))
    }

    /// Whether lit searches a folder of this name here.
    pub fn enters(&self, name: &str) -> bool {
        !matches!(name, "Output" | ".svn" | ".git") && !self.excludes.contains(name)
    }
}
