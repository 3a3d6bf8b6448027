//! Directives that no RUN line reads, and prefixes that have no directive.

use std::collections::{BTreeMap, BTreeSet};

use super::spelling::{SUFFIXES, intended};
use crate::diagnostic::{Code, Diagnostic};
use crate::lit::Test;
use crate::testfile::directive::{comment_text, is_prefix_char};
use crate::testfile::{Directive, Kind, Prefixes};
use crate::text::{count, take_while};

/// Words with which people label a comment or switch a check off.
const PARKING_WORDS: &[&str] = &[
    "FIXME",
    "TODO",
    "NOTE",
    "COM",
    "XXX",
    "XFAIL",
    "DISABLE",
    "DISABLED",
    "RUN",
    "REQUIRES",
    "UNSUPPORTED",
    "DEFINE",
    "REDEFINE",
    "UTC",
    "SKIP",
    "BUG",
    "FAIL",
    "IGNORE",
];

/// The lines that look like checks of one prefix that nothing reads.
struct Orphans {
    first: usize,
    lines: usize,
    /// Whether one has a suffix, which prose never has.
    is_certain: bool,
}

/// One warning for each prefix that no RUN line names, and for each misspelt directive.
pub fn dead_prefixes(test: &Test) -> Vec<Diagnostic> {
    if test.script.runs.is_empty() {
        return Vec::new();
    }
    let active = test.prefixes();
    let mut mentioned = None;
    let mut orphans: BTreeMap<&str, Orphans> = BTreeMap::new();
    let mut verdicts: BTreeMap<&str, Option<String>> = BTreeMap::new();
    let mut found = Vec::new();
    for (index, line) in test.file.lines.iter().enumerate() {
        let Some(directive) = line.directive else {
            found.extend(lacks_colon(line.text, &active).map(|finding| finding.at(index)));
            continue;
        };
        if directive.read_by(&active).is_some()
            || directive.is_placeholder()
            || is_parked(&directive, &active)
        {
            continue;
        }
        let mentioned = mentioned.get_or_insert_with(|| mentioned_prefixes(test));
        if directive.read_by(mentioned).is_some() {
            continue;
        }
        let is_new = !verdicts.contains_key(directive.word);
        match verdicts.entry(directive.word).or_insert_with(|| intended(&directive, &active)) {
            Some(meant) if is_new => {
                let message = format!("no RUN line reads `{}:`", directive.word);
                let finding = Diagnostic::warning(Code::MisspeltPrefix, message).at(index);
                found.push(finding.about(directive.word).help(format!("did you mean `{meant}:`?")));
            }
            Some(_) => {}
            None => {
                let new = Orphans { first: index, lines: 0, is_certain: false };
                let orphans = orphans.entry(directive.prefix).or_insert(new);
                orphans.lines += 1;
                orphans.is_certain |= directive.kind != Kind::Plain;
            }
        }
    }
    for (prefix, orphans) in orphans {
        if orphans.is_certain || looks_like_a_sibling(prefix, &active) {
            let lines = count(orphans.lines, "line");
            let message =
                format!("no RUN line names the prefix `{prefix}`, so nothing checks its {lines}");
            let finding = Diagnostic::warning(Code::DeadPrefix, message).at(orphans.first);
            found.push(
                finding.about(prefix).help("add the prefix to a RUN line, or delete its lines"),
            );
        }
    }
    found.sort_by_key(|finding| finding.line);
    found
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
                    true => finding.help("remove it from the RUN line"),
                    false => finding.fix("update"),
                });
            }
        }
    }
    found
}

/// Every word that could name a prefix to something that this reading of the RUN lines misses:
/// a `%else` branch, a wrapper around FileCheck, or a RUN line that is switched off for now.
fn mentioned_prefixes<'a>(test: &Test<'a>) -> Prefixes<'a> {
    let mut words = BTreeSet::new();
    let mut is_continued = false;
    for line in test.file.lines.iter().map(|line| line.text) {
        let is_command = ["FileCheck", "-prefix", "DEFINE:"].iter().any(|mark| line.contains(mark));
        if is_command || is_continued {
            words.extend(line.split(|c| !is_prefix_char(c)));
        }
        is_continued = (is_command || is_continued) && line.ends_with('\\');
        let is_switched_off = line.contains("| FileCheck") && !line.contains("RUN:");
        words.extend((is_switched_off && !line.contains("-prefix")).then_some("CHECK"));
    }
    let hides_a_call = test.script.runs.iter().enumerate().any(|(index, run)| {
        let text = run.expanded.to_lowercase();
        let is_opaque = text.contains("filecheck") || text.starts_with('%') || text.contains("| %");
        is_opaque && test.checkers.iter().all(|checker| checker.run != index)
    });
    words.extend(hides_a_call.then_some("CHECK"));
    words
}

/// Whether the author switched it off, as in `FIXME-GCN-NEXT:` or `XGCN:`.
fn is_parked(directive: &Directive, active: &Prefixes) -> bool {
    let is_parking = |part: &str| PARKING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(part));
    let bare = [
        directive.prefix.trim_start_matches(['X', 'x', '_', '-']),
        directive.prefix.strip_prefix(['X', 'x']).unwrap_or_default(),
        directive.prefix.trim_end_matches(['X', 'x', '_', '-']),
    ];
    directive.word.split(['-', '_']).any(is_parking)
        || bare
            .iter()
            .any(|bare| active.contains(bare) || (*bare == "CHECK" && *bare != directive.prefix))
}

/// Whether a word without a suffix is a prefix all the same: `GFX8` beside `GFX9`, or `CHECK`.
fn looks_like_a_sibling(prefix: &str, active: &Prefixes) -> bool {
    let stem = |word| take_while(word, |c| c.is_ascii_alphabetic()).0;
    let is_shouted = !prefix.contains(|c: char| c.is_ascii_lowercase());
    let own = stem(prefix);
    is_shouted
        && (own == "CHECK" || (own.len() > 1 && active.iter().any(|other| stem(other) == own)))
}

/// A comment that starts with a prefix and a suffix, but has no colon right after them.
fn lacks_colon(line: &str, active: &Prefixes) -> Option<Diagnostic> {
    let (word, rest) = take_while(comment_text(line)?, is_prefix_char);
    let has_suffix = word
        .rsplit_once('-')
        .is_some_and(|(prefix, suffix)| SUFFIXES.contains(&suffix) && active.contains(prefix));
    let is_meant = has_suffix || (active.contains(word) && rest.trim_start().starts_with(':'));
    (is_meant && !rest.starts_with('{')).then(|| {
        let message = format!("FileCheck does not read `{word}` without a colon right after it");
        Diagnostic::warning(Code::MisspeltPrefix, message)
            .about(word)
            .help(format!("write `{word}:`"))
    })
}
