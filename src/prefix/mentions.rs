//! Where a test uses a word as a prefix, and the blocks that no RUN line reads.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::Blocks;
use crate::model::Test;
use crate::syntax::directive::is_prefix_char;
use crate::syntax::{Directive, Kind, Line, Prefixes, TestFile};

/// Words with which people label a comment or switch a check off.
const DISABLING_WORDS: &[&str] = &[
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

/// Each word of a line that FileCheck would take for a directive, were it a prefix.
pub fn in_directives(line: &str) -> impl Iterator<Item = &str> {
    let directives = line.match_indices(':').filter_map(|(colon, _)| {
        let head = &line[..colon];
        let word = head.strip_suffix("{LITERAL}").unwrap_or(head);
        Directive::parse_bare(&line[word.trim_end_matches(is_prefix_char).len()..])
    });
    directives.flat_map(|directive| [directive.prefix, directive.word])
}

/// Every word that could name a prefix to something that this reading of the RUN lines misses:
/// a `%else` branch, a wrapper around FileCheck, or a RUN line that is switched off for now.
pub fn in_commands<'a>(test: &Test<'a>) -> Prefixes<'a> {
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
        let text = run.command.to_lowercase();
        let is_opaque = text.contains("filecheck") || text.starts_with('%') || text.contains("| %");
        is_opaque && test.checkers.iter().all(|checker| checker.run != index)
    });
    words.extend(hides_a_call.then_some("CHECK"));
    words
}

/// Whether the author switched it off, as in `FIXME-GCN-NEXT:` or `XGCN:`.
pub fn is_disabled(prefix: &str, active: &Prefixes) -> bool {
    const MARKS: [char; 4] = ['X', 'x', '_', '-'];
    let is_disabling = |part: &str| {
        part.contains("FIXME") || DISABLING_WORDS.iter().any(|word| word.eq_ignore_ascii_case(part))
    };
    let bare = [
        prefix.trim_start_matches(MARKS),
        prefix.trim_end_matches(MARKS),
        prefix.strip_prefix(MARKS).unwrap_or(prefix),
    ];
    prefix.split(['-', '_']).any(is_disabling)
        || bare.iter().any(|bare| *bare != prefix && (active.contains(bare) || *bare == "CHECK"))
}

/// For each prefix that no RUN line names, the lines of its blocks for the test's functions.
pub fn dead_blocks<'a>(test: &Test<'a>) -> BTreeMap<&'a str, Vec<usize>> {
    let (file, active) = (&test.file, test.prefixes());
    // A plain `; Word: text` is as likely to be prose.
    let suffixed = (file.lines.iter().filter_map(|line| line.directive))
        .filter(|d| matches!(d.kind, Kind::Label | Kind::Next) && d.read_by(&active).is_none());
    let mut dead: Prefixes = suffixed
        .filter(|d| !is_disabled(d.prefix, &active))
        .map(|directive| directive.prefix)
        .collect();
    let named = if dead.is_empty() { Prefixes::new() } else { in_commands(test) };
    dead.retain(|p| !named.contains(p));
    let mut lines: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for block in Blocks::new(file, &dead).iter() {
        if block.function.is_some() && block.directives.iter().any(|(_, d)| d.kind != Kind::Plain) {
            lines.entry(block.prefix).or_default().extend(block.directives.iter().map(|d| d.0));
        }
    }
    lines
}

/// The separators that would be left over once these lines are gone.
pub fn stray_separators(file: &TestFile, removed: &BTreeSet<usize>) -> Vec<usize> {
    let is_directive = |index: usize| file.lines.get(index).is_some_and(|l| l.directive.is_some());
    let mut stray = Vec::new();
    let mut follows_kept_block = false;
    for (index, line) in file.lines.iter().enumerate() {
        let is_between = |line: &Line| {
            line.is_separator() && index > 0 && is_directive(index - 1) && is_directive(index + 1)
        };
        if !is_between(line) {
            follows_kept_block = match removed.contains(&index) {
                true => follows_kept_block,
                false => line.directive.is_some(),
            };
        } else if removed.contains(&(index + 1))
            || (removed.contains(&(index - 1)) && !follows_kept_block)
        {
            stray.push(index);
        }
    }
    stray
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_directive_may_stand_anywhere_in_a_line() {
        let words: Prefixes = in_directives("é A-NOT: x ; B{LITERAL}: C D :").collect();
        assert_eq!(words, ["A", "A-NOT", "B"].into());
    }

    #[test]
    fn a_block_is_dead_unless_some_command_or_its_author_has_a_use_for_it() {
        let text = "; RUN: llc | FileCheck %s --check-prefix=LIVE\n\
                    ; XUN: llc | FileCheck %s --check-prefixes \\\n; XUN: LIVE,OFF\n\
                    define void @f() {\n; LIVE-LABEL: f:\n; OFF-LABEL: f:\n; FIXME-A-LABEL: f:\n\
                    ; OLD-LABEL: f:\n; OLD: x\n; Note: prose\n; CHECK-LABEL: f:\n}\n";
        let dead = |text| dead_blocks(&Test::read("t.ll", text).unwrap());
        assert_eq!(dead(text), [("CHECK", vec![10]), ("OLD", vec![7, 8])].into());
        let with_bare_call = format!("{text}; FIXME: llc | FileCheck %s");
        assert_eq!(dead(&with_bare_call), [("OLD", vec![7, 8])].into());
    }
}
