//! Directives that no RUN line reads, and prefixes that have no directive.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::fix;
use super::spelling::intended;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::text::{count, take_while};
use crate::model::Test;
use crate::prefix::mentions::{in_commands, is_disabled};
use crate::prefix::run_line::Site;
use crate::syntax::directive::{SUFFIXES, comment_text, is_prefix_char};
use crate::syntax::{Directive, Kind, Prefixes};

/// The lines that look like checks of one prefix that nothing reads.
struct DeadDirectives<'a> {
    /// The first line of each distinct word, by its index.
    firsts: Vec<(usize, Directive<'a>)>,
    lines: usize,
}

/// One warning for each prefix that no RUN line names, and for each misspelt directive.
pub fn dead_prefixes(test: &Test) -> Vec<Diagnostic> {
    if test.script.runs.is_empty() {
        return Vec::new();
    }
    let active = test.prefixes();
    let mut dead: BTreeMap<&str, DeadDirectives> = BTreeMap::new();
    let mut words = BTreeSet::new();
    let mut found = Vec::new();
    for (index, line) in test.file.lines.iter().enumerate() {
        match line.directive {
            Some(directive)
                if directive.read_by(&active).is_some() || directive.is_placeholder() => {}
            Some(directive) => {
                let new = DeadDirectives { firsts: Vec::new(), lines: 0 };
                let dead = dead.entry(directive.prefix).or_insert(new);
                dead.lines += 1;
                dead.firsts.extend(words.insert(directive.word).then_some((index, directive)));
            }
            None => {
                let word = without_colon(line.text, &active).filter(|word| words.insert(word));
                found.extend(word.map(|word| {
                    let message =
                        format!("FileCheck does not read `{word}` without a colon right after it");
                    let finding = Diagnostic::warning(Code::MisspeltPrefix, message).at(index);
                    finding
                        .about(word)
                        .help(format!("write `{word}:`, here and wherever else it lacks one"))
                }));
            }
        }
    }
    let mentioned = LazyCell::new(|| in_commands(test));
    let counts_lines = LazyCell::new(|| fix::counts_lines(&test.file));
    for (prefix, dead) in dead.into_iter().filter(|(prefix, _)| !is_disabled(prefix, &active)) {
        let finding = dead.explain(prefix, &active);
        let is_read_elsewhere = || dead.firsts.iter().any(|(_, d)| d.read_by(&mentioned).is_some());
        found.extend(finding.filter(|_| !is_read_elsewhere()).map(|finding| {
            let is_fixable = finding.code == Code::DeadPrefix && !*counts_lines;
            if is_fixable { finding.fix(fix::COMMAND) } else { finding }
        }));
    }
    found.sort_by_key(|finding| finding.line);
    found
}

impl DeadDirectives<'_> {
    /// `None` if the lines may well be prose.
    fn explain(&self, prefix: &str, active: &Prefixes) -> Option<Diagnostic> {
        let &(index, first) = self.firsts.first()?;
        let has_suffix = self.firsts.iter().any(|(_, directive)| directive.kind != Kind::Plain);
        let lines = count(self.lines, "line");
        let finding = if let Some(meant) = intended(&first, has_suffix, active) {
            let message =
                format!("`{}:` looks misspelt, so nothing checks its {lines}", first.word);
            Diagnostic::warning(Code::MisspeltPrefix, message)
                .help(format!("did you mean `{meant}:`?"))
        } else if has_suffix || looks_like_a_sibling(prefix, active) {
            let message =
                format!("no RUN line names the prefix `{prefix}`, so nothing checks its {lines}");
            Diagnostic::warning(Code::DeadPrefix, message)
                .help("add the prefix to a RUN line, or delete its lines")
        } else {
            return None;
        };
        Some(finding.at(index).about(prefix))
    }
}

/// FileCheck refuses to run with a prefix that has no directive.
pub fn unused(test: &Test) -> Vec<Diagnostic> {
    let (file, prefixes) = (&test.file, test.prefixes());
    let mut settled: Prefixes =
        file.checks(0..file.lines.len(), &prefixes).map(|(_, d)| d.prefix).collect();
    // A directive may also follow code on its line.
    let is_anywhere = |prefix: &str| {
        let mut places = file.text.match_indices(prefix);
        places.any(|(at, _)| Directive::parse_bare(&file.text[at..]).is_some())
    };
    // Its directives may be misspelt, and a RUN line without any prefix would read `CHECK`.
    let can_go = |prefix: &str| {
        let is_meant = |d: Directive| intended(&d, true, &[prefix].into()).is_some();
        let mut carriers = test.checkers.iter().enumerate().filter(|(_, c)| c.has_prefix(prefix));
        !file.lines.iter().filter_map(|line| line.directive).any(is_meant)
            && carriers.all(|(index, checker)| {
                checker.prefixes.iter().any(|other| other != prefix && is_anywhere(other))
                    && Site::find(test, index).is_some()
            })
    };
    let mut found = Vec::new();
    for checker in test.checkers.iter().filter(|checker| !checker.allows_unused_prefixes()) {
        for prefix in checker.prefixes.iter().filter(|prefix| prefix.chars().all(is_prefix_char)) {
            let is_implicit =
                prefix == "CHECK" && checker.command.value("implicit-check-not").is_some();
            if !is_implicit
                && !checker.command.is_negated()
                && settled.insert(prefix)
                && !is_anywhere(prefix)
            {
                let message =
                    format!("the prefix `{prefix}` has no directive, which FileCheck refuses");
                let finding =
                    Diagnostic::warning(Code::UnusedPrefix, message).at(checker.line).about(prefix);
                found.push(match file.notes.is_empty() {
                    true if can_go(prefix) => finding.fix(fix::COMMAND),
                    true => finding.help("remove it from the RUN line"),
                    false => finding.fix("update"),
                });
            }
        }
    }
    found
}

/// Whether a word without a suffix is a prefix all the same: `GFX8` beside `GFX9`, or `CHECK`.
fn looks_like_a_sibling(prefix: &str, active: &Prefixes) -> bool {
    let stem = |word| take_while(word, |c| c.is_ascii_alphabetic()).0;
    let is_shouted = !prefix.contains(|c: char| c.is_ascii_lowercase());
    let own = stem(prefix);
    is_shouted
        && (own == "CHECK" || (own.len() > 1 && active.iter().any(|other| stem(other) == own)))
}

/// The word that starts a comment, if it would be a check with a colon right after it.
fn without_colon<'a>(line: &'a str, active: &Prefixes) -> Option<&'a str> {
    let (word, rest) = take_while(comment_text(line)?, is_prefix_char);
    let has_suffix = word
        .rsplit_once('-')
        .is_some_and(|(prefix, suffix)| SUFFIXES.contains(&suffix) && active.contains(prefix));
    let is_meant = has_suffix || (active.contains(word) && rest.trim_start().starts_with(':'));
    (is_meant && !rest.starts_with('{')).then_some(word)
}
