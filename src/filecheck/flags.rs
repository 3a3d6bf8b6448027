//! The options of FileCheck that change what matches.

use std::borrow::Cow;

use super::Checker;
use crate::lit::options;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub strict_whitespace: bool,
    pub match_full_lines: bool,
    pub ignore_case: bool,
    pub scoped_variables: bool,
    pub overlapping_dags: bool,
    pub allow_empty: bool,
    pub implicit_nots: Vec<String>,
    pub comment_prefixes: Vec<String>,
    /// The values of `-D`: `NAME=text` or `#FORMAT,NAME=expression`.
    pub definitions: Vec<String>,
}

impl Flags {
    pub fn of(checker: &Checker) -> Self {
        let command = &checker.command;
        let comments = command.values("comment-prefixes").flat_map(|list| list.split(','));
        let mut comment_prefixes: Vec<String> = comments.map(str::to_owned).collect();
        if comment_prefixes.is_empty() {
            comment_prefixes = vec!["COM".to_owned(), "RUN".to_owned()];
        }
        let attached = (checker.flags.iter())
            .filter(|word| options::split(word).is_some_and(|(name, _)| name != "D"))
            .filter_map(|word| word.trim_start_matches('-').strip_prefix('D'));
        Self {
            strict_whitespace: command.has("strict-whitespace"),
            match_full_lines: command.has("match-full-lines"),
            ignore_case: command.has("ignore-case"),
            scoped_variables: command.has("enable-var-scope"),
            overlapping_dags: command.has("allow-deprecated-dag-overlap"),
            allow_empty: command.has("allow-empty"),
            implicit_nots: command.values("implicit-check-not").map(str::to_owned).collect(),
            comment_prefixes,
            definitions: attached.chain(command.values("D")).map(str::to_owned).collect(),
        }
    }

    /// Text as FileCheck sees it: no `\r` before `\n`, and one space for a run of spaces and tabs.
    pub fn canonical<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let squeeze = !self.strict_whitespace && (text.contains('\t') || text.contains("  "));
        if !squeeze && !text.contains('\r') {
            return Cow::Borrowed(text);
        }
        let mut canonical = String::with_capacity(text.len());
        let mut after_blank = false;
        for c in text.chars() {
            let blank = squeeze && matches!(c, ' ' | '\t');
            if c == '\n' && canonical.ends_with('\r') {
                canonical.pop();
            }
            if !(blank && after_blank) {
                canonical.push(if blank { ' ' } else { c });
            }
            after_blank = blank;
        }
        Cow::Owned(canonical)
    }

    /// The part of what follows a directive's colon that is its pattern.
    pub fn trim<'a>(&self, text: &'a str) -> &'a str {
        let verbatim = self.strict_whitespace && self.match_full_lines;
        if verbatim { text } else { text.trim_matches([' ', '\t']) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filecheck::sample;

    #[test]
    fn flags_in_every_spelling() {
        let text = "; RUN: FileCheck %s -DA=1 -D B=2 -D#%x,C=3 -implicit-check-not x \
                    --implicit-check-not='y z' --strict-whitespace --ignore-case=false";
        let flags = Flags::of(&sample(text).checkers[0]);
        assert_eq!(flags.definitions, ["A=1", "#%x,C=3", "B=2"]);
        assert_eq!(flags.implicit_nots, ["x", "y z"]);
        assert!(flags.strict_whitespace && !flags.ignore_case);
        assert_eq!(flags.canonical("a \t b\r\n"), "a \t b\n");
        assert_eq!(Flags::default().canonical("a \t b\r\n"), "a b\n");
    }
}
