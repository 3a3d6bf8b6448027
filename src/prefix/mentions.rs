//! Where a test uses a word as a prefix, and the blocks that no RUN line reads.

use std::collections::{BTreeMap, BTreeSet};

use crate::filecheck::{Checker, check_file, part_named};
use crate::lit::RunLine;
use crate::lit::paths::{self, Place};
use crate::lit::shell::Command;
use crate::model::{Blocks, Test};
use crate::syntax::directive::{anywhere_in, is_prefix_char};
use crate::syntax::{Kind, Line, Prefixes, TestFile};

/// Words with which people label a comment or switch a check off.
const DISABLING_WORDS: &[&str] = &[
    "FIXME",
    "TODO",
    "NOTE",
    "COM",
    "XXX",
    "DONT",
    "SHOULDBE",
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
    anywhere_in(line).flat_map(|(_, directive)| [directive.prefix, directive.word])
}

/// Every word that could name a prefix to something that this reading of the RUN lines misses:
/// a `%else` branch, a wrapper around FileCheck, or a RUN line that is switched off for now.
pub fn in_commands<'a>(test: &Test<'a>) -> Prefixes<'a> {
    let mut words = BTreeSet::new();
    let mut is_continued = false;
    for line in test.file.lines.iter().map(|line| line.text) {
        let is_command =
            ["FileCheck", "-prefix", "DEFINE:", "RUN:"].iter().any(|mark| line.contains(mark));
        if is_command || is_continued {
            words.extend(line.split(|c| !is_prefix_char(c)));
        }
        is_continued = (is_command || is_continued) && line.ends_with('\\');
        let is_switched_off = line.contains("| FileCheck") && !line.contains("RUN:");
        words.extend((is_switched_off && !line.contains("-prefix")).then_some("CHECK"));
    }
    let hides_a_call = |run: &RunLine| {
        run.written.to_lowercase().contains("filecheck")
            && run.commands().all(|c| c.program() != "FileCheck")
    };
    words.extend(test.script.runs.iter().any(hides_a_call).then_some("CHECK"));
    words
}

/// Whether the RUN lines do something that keeps any prefix from being shown to be dead: they
/// cannot be read or expanded in full, compute a prefix, or hand the test to a script or FileCheck
/// a copy of it.
pub fn may_read_any_prefix(test: &Test) -> bool {
    const INTERPRETERS: &[&str] = &["python", "perl", "bash", "sh", "env", "xargs"];
    let named = in_commands(test);
    let is_computed = |checker: &Checker| {
        checker.prefixes.iter().any(|prefix| prefix != "CHECK" && !named.contains(prefix.as_str()))
    };
    let is_opaque = |command: &Command| match command.program() {
        "FileCheck" => {
            let is_open = |word: &String| word.contains(['$', '`']) && word.contains("prefix");
            let file = check_file(command).unwrap_or("-");
            let is_neighbour = paths::places(file).any(|place| place == Place::TestFolder);
            !(paths::is_test(file) || part_named(&test.file, file).is_some() || is_neighbour)
                || command.arguments().iter().any(|w| {
                    is_open(w)
                        || (w.starts_with('%') && w != file && paths::places(w).next().is_none())
                })
        }
        name => {
            let bare = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
            let is_script =
                INTERPRETERS.contains(&bare) || name.ends_with(".py") || name.ends_with(".sh");
            is_script && command.texts().any(paths::is_test)
        }
    };
    let is_unexpanded =
        |c: &Command| paths::unknown_substitution(c).is_some() || c.program().starts_with('%');
    test.checkers.iter().any(is_computed)
        || (test.script.runs.iter()).any(|run| {
            run.steps.is_err() || run.commands().any(|c| is_unexpanded(c) || is_opaque(c))
        })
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
    if !dead.is_empty() && may_read_any_prefix(test) {
        dead.clear();
    }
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
