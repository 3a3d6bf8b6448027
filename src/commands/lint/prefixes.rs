//! Directives that no RUN line reads, and prefixes that have no directive.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::spelling::Speller;
use crate::base::diagnostic::{Code, Diagnostic, WayOut};
use crate::base::text::{count, take_while};
use crate::filecheck::Checker;
use crate::lit::RunLine;
use crate::lit::shell::{Command, Redirect, Stream};
use crate::model::Test;
use crate::prefix::mentions::{in_commands, in_directives, is_disabled, may_read_any_prefix};
use crate::prefix::run_line::Site;
use crate::syntax::directive::{SUFFIXES, comment_text, is_prefix_char};
use crate::syntax::{Directive, Kind, Prefixes};

/// The lines that look like checks of one prefix that nothing reads.
struct DeadDirectives<'a> {
    /// The first line of each distinct word, by its index.
    firsts: Vec<(usize, Directive<'a>)>,
    lines: usize,
}

/// One warning for each prefix that nothing can read, and for each misspelt directive.
/// `of_readers` gives the words with which other tests may name prefixes of this one.
pub fn dead(test: &Test, of_readers: impl FnOnce() -> BTreeSet<String>) -> Vec<Diagnostic> {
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
    let (mentioned, of_readers) = (LazyCell::new(|| in_commands(test)), LazyCell::new(of_readers));
    let (is_opaque, doubt) =
        (LazyCell::new(|| may_read_any_prefix(test)), LazyCell::new(|| doubt(test)));
    // Without FileCheck on any RUN line, `CHECK` is what a typo would be for.
    let meant = if active.is_empty() { ["CHECK"].into() } else { active.clone() };
    let (speller, stems) =
        (Speller::new(&meant), HashSet::from_iter(active.iter().map(|p| stem(p))));
    for (prefix, dead) in dead.into_iter().filter(|(prefix, _)| !is_disabled(prefix, &active)) {
        let Some(finding) = dead.explain(prefix, &speller, &stems) else { continue };
        let is_read = |(_, d): &(usize, Directive)| {
            d.read_by(&mentioned).is_some()
                || [d.prefix, d.word].iter().any(|w| of_readers.contains(*w))
        };
        found.push(match (finding.code, &*doubt) {
            (Code::DeadPrefix, _) if *is_opaque => continue,
            _ if dead.firsts.iter().any(is_read) => continue,
            (Code::DeadPrefix, Some(help)) => finding.help(help),
            (Code::DeadPrefix, None) => finding.fix(WayOut::LintFix),
            _ => finding,
        });
    }
    found.sort_by_key(|finding| finding.line);
    found
}

/// Why directives that nothing reads must stay all the same, as advice.
fn doubt(test: &Test) -> Option<String> {
    let prints_unread = |run: &&RunLine| {
        let is_silent = |command: &Command| {
            command.values("o").any(|path| path != "-")
                || ["disable-output", "verify", "fsyntax-only"].iter().any(|name| command.has(name))
                || command
                    .redirects
                    .iter()
                    .any(|r| matches!(r, Redirect::File { stream: Stream::Out, .. }))
        };
        let is_tool =
            |name: &str| ["ll", "opt", "clang"].iter().any(|start| name.starts_with(start));
        run.commands().last().is_some_and(|last| is_tool(last.program()) && !is_silent(last))
    };
    let lacks_filecheck = || test.script.runs.first().filter(|_| test.checkers.is_empty());
    if let Some(run) = test.script.runs.iter().find(prints_unread).or_else(lacks_filecheck) {
        return Some(format!(
            "does the RUN line at line {} lack `| FileCheck %s`?",
            run.line() + 1
        ));
    }
    let counts_lines =
        ["@LINE", "%(line", "@+", "@-"].iter().any(|mark| test.file.text.contains(mark));
    counts_lines.then(|| "the test counts its own lines, so delete these by hand".to_owned())
}

impl DeadDirectives<'_> {
    /// `None` if the lines may well be prose.
    fn explain(
        &self,
        prefix: &str,
        speller: &Speller,
        stems: &HashSet<&str>,
    ) -> Option<Diagnostic> {
        let &(index, first) = self.firsts.first()?;
        let has_suffix = self.firsts.iter().any(|(_, directive)| directive.kind != Kind::Plain);
        let lines = count(self.lines, "line");
        let meant = speller.intended(&first, has_suffix).filter(|(_, meant)| meant != first.word);
        let finding = if let Some((_, meant)) = meant {
            let message =
                format!("`{}:` looks misspelt, so nothing checks its {lines}", first.word);
            Diagnostic::warning(Code::MisspeltPrefix, message)
                .help(format!("did you mean `{meant}:`?"))
        } else if has_suffix || looks_like_a_sibling(prefix, stems) {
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
    let file = &test.file;
    // A directive may also follow code on its line.
    let used: HashSet<&str> = file.lines.iter().flat_map(|line| in_directives(line.text)).collect();
    let mut unused = test.prefixes();
    unused.retain(|prefix| !used.contains(prefix) && prefix.chars().all(is_prefix_char));
    if unused.is_empty() {
        return Vec::new();
    }
    // Its directives may be misspelt, and a RUN line without any prefix would read `CHECK`.
    let (speller, named) = (Speller::new(&unused), in_commands(test));
    let directives = file.lines.iter().filter_map(|line| line.directive);
    let mut needed: HashSet<&str> =
        directives.filter_map(|d| Some(speller.intended(&d, false)?.0)).collect();
    for (index, checker) in test.checkers.iter().enumerate() {
        if !checker.prefixes.iter().any(|p| used.contains(p.as_str()))
            || Site::find(test, index).is_none()
        {
            needed.extend(checker.prefixes.iter().map(String::as_str));
        }
    }
    let mut found = Vec::new();
    let is_strict = |c: &&Checker| !c.allows_unused_prefixes() && !c.command.is_negated();
    for checker in test.checkers.iter().filter(is_strict) {
        for prefix in checker.prefixes.iter().map(String::as_str) {
            let is_implicit =
                prefix == "CHECK" && checker.command.value("implicit-check-not").is_some();
            let is_spelt_out = prefix == "CHECK" || named.contains(prefix);
            if is_implicit || !is_spelt_out || !unused.remove(prefix) {
                continue;
            }
            let message =
                format!("the prefix `{prefix}` has no directive, which FileCheck refuses");
            let finding =
                Diagnostic::warning(Code::UnusedPrefix, message).at(checker.line).about(prefix);
            found.push(match file.notes.is_empty() {
                true if !needed.contains(prefix) => finding.fix(WayOut::LintFix),
                true => finding.help("write its directives, or remove it from the RUN line"),
                false => finding.fix(WayOut::Update),
            });
        }
    }
    found
}

fn stem(word: &str) -> &str {
    take_while(word, |c| c.is_ascii_alphabetic()).0
}

/// Whether a word without a suffix is a prefix all the same: `GFX8` beside `GFX9`, or `CHECK`.
fn looks_like_a_sibling(prefix: &str, stems: &HashSet<&str>) -> bool {
    let is_shouted = !prefix.contains(|c: char| c.is_ascii_lowercase());
    let own = stem(prefix);
    is_shouted && (own == "CHECK" || (own.len() > 1 && stems.contains(own)))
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
