//! The names that a test itself chooses. A directive that holds one is about that very thing.

use std::collections::HashSet;

use super::words::words;
use crate::base::text::{is_word, take_while};
use crate::syntax::{TestFile, is_name_char};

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
        let declared = file.lines.iter().filter_map(|line| {
            let name = line.text.strip_prefix("declare ")?.split_once('@')?.1;
            // An intrinsic is LLVM's to rename.
            Some(take_while(name, is_name_char).0).filter(|name| !name.starts_with("llvm."))
        });
        let in_source = file.lines.iter().filter(|line| is_source(file) && !line.is_comment());
        let in_source = in_source.flat_map(|line| called_names(line.text));
        let functions = file.functions.iter().map(|function| function.name);
        let commands =
            file.lines.iter().filter_map(|line| line.directive.filter(|d| d.word == "RUN"));
        let processors =
            commands.filter_map(|run| words(run.pattern.split_once("-mcpu=")?.1).next());
        Self {
            defined: functions.chain(globals).chain(declared).chain(in_source).collect(),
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

    /// Whether the new pattern lacks a name that is not one word of the old: a mangled one, or
    /// one such as `f.cold`.
    pub fn loses_name(&self, old: &str, new: &str) -> bool {
        let compound = |text| {
            let names = str::split(text, |c| !is_name_char(c));
            let dotted = names.filter(|name| !name.chars().all(is_word));
            dotted.chain(words(text).flat_map(mangled_names))
        };
        compound(old).any(|name| self.defined.contains(name) && !new.contains(name))
    }
}

/// Whether the test is in C or a language like it.
fn is_source(file: &TestFile) -> bool {
    const EXTENSIONS: &[&str] =
        &["c", "cc", "cl", "clcpp", "cpp", "cppm", "cu", "h", "hip", "hlsl", "m", "mm"];
    file.name.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// The words of a line of source that a parenthesis follows: what it defines, declares or calls.
fn called_names(line: &str) -> impl Iterator<Item = &str> {
    let code = line.split("//").next().unwrap_or_default();
    let name_before = move |(at, _): (usize, &str)| {
        let before = code[..at].trim_end();
        &before[before.trim_end_matches(is_word).len()..]
    };
    code.match_indices('(').map(name_before).filter(|name| !name.is_empty())
}

/// The identifiers in a C++ symbol: `_ZN2ns1fEv` has `ns` and `f`.
fn mangled_names(word: &str) -> Vec<&str> {
    let mut rest = word.trim_start_matches('_').strip_prefix('Z').unwrap_or_default();
    std::iter::from_fn(|| {
        let from_digit = rest.trim_start_matches(|c: char| !c.is_ascii_digit());
        let (length, after) = take_while(from_digit, |c| c.is_ascii_digit());
        let name;
        (name, rest) = after.split_at_checked(length.parse().ok()?)?;
        Some(name)
    })
    .collect()
}
