//! No line that a person wrote is removed or changed, apart from checks.

use std::collections::{HashMap, HashSet};

use super::{RunChanges, Scope};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::generators::{self, Liberties};
use crate::model::Test;
use crate::syntax::directive::{comment_text, without_marker};
use crate::syntax::{Directive, Kind, Line, Prefixes};

pub fn inspect(before: &Test, after: &Test, scope: Scope, runs: &RunChanges) -> Result<(), Halt> {
    let mut prefixes = before.prefixes();
    prefixes.extend(after.prefixes());
    prefixes.extend(runs.unread.iter().map(String::as_str));
    if scope.prefixes {
        let directives = before.file.lines.iter().filter_map(|line| line.directive);
        prefixes.extend(directives.filter(|d| d.kind != Kind::Plain).map(|d| d.prefix));
    }
    let liberties =
        if scope.generated { generators::liberties(&after.file) } else { Liberties::default() };
    let [old, new] = [before, after].map(|test| own_lines(test, &prefixes, scope));
    let lost = first_lost(old, new.map(|(_, text)| text), liberties);
    match lost.or_else(|| changed_command(before, after, runs)) {
        None => Ok(()),
        Some(index) => Err(Diagnostic::error(
            Code::LostLine,
            "rewriting would remove or change this line, which is not a check",
        )
        .at(index)
        .detail(before.file.lines[index].text)
        .help("the test is left alone; move the line away from the generated checks")
        .refuse()),
    }
}

/// The index of the first old line that the new ones lack.
fn first_lost<'a>(
    old: impl Iterator<Item = (usize, &'a str)>,
    new: impl Iterator<Item = &'a str>,
    liberties: Liberties,
) -> Option<usize> {
    let Liberties { reindents, reorders, drops_repeats, replaces_code } = liberties;
    let plain = |text: &'a str| if reindents { text.trim_start() } else { text };
    let new: Vec<&str> = new.map(plain).collect();
    let mut copies: HashMap<&str, usize> = HashMap::new();
    if reorders {
        new.iter().for_each(|text| *copies.entry(text).or_default() += 1);
    }
    let (mut rest, mut seen) = (new.iter(), HashSet::new());
    let is_lost = |&(_, text): &(usize, &'a str)| {
        let text = plain(text);
        if (replaces_code && comment_text(text).is_none()) || (drops_repeats && !seen.insert(text))
        {
            return false;
        }
        if !reorders {
            return !rest.any(|other| *other == text);
        }
        let left = copies.entry(text).or_default();
        std::mem::replace(left, left.saturating_sub(1)) == 0
    };
    old.into_iter().find(is_lost).map(|(index, _)| index)
}

/// The lines that must survive, each with its index.
fn own_lines<'a>(
    test: &'a Test,
    prefixes: &'a Prefixes,
    scope: Scope,
) -> impl Iterator<Item = (usize, &'a str)> {
    let statements: HashSet<usize> = test.script.statement_lines().collect();
    test.file.lines.iter().enumerate().filter_map(move |(index, line)| {
        let is_lit_line = |d: Directive| matches!(d.word, "RUN" | "DEFINE" | "REDEFINE");
        let is_generated = line.check(prefixes).is_some()
            || line.is_blank()
            || line.is_separator()
            || line.is_trailer_note()
            || generators::is_commented_check(&test.file, line, prefixes)
            || line.directive.is_some_and(|d| d.is_placeholder())
            || test.file.notes.iter().any(|note| note.line == index);
        match scope {
            _ if is_generated => None,
            _ if scope.prefixes && line.directive.is_some_and(is_lit_line) => None,
            _ if scope.run_lines && statements.contains(&index) => None,
            Scope { directives: true, .. } => {
                before_directive(line, prefixes).map(|code| (index, code))
            }
            _ => Some((index, line.text)),
        }
    })
}

/// The line up to its directive, if that is more than a comment marker.
fn before_directive<'a>(line: &Line<'a>, prefixes: &Prefixes) -> Option<&'a str> {
    let Some(start) = line.find_check(prefixes) else { return Some(line.text) };
    let code = without_marker(&line.text[..start]);
    (!code.is_empty()).then_some(code)
}

/// The line of the first RUN line that differs in more than its prefixes, and is not meant to.
fn changed_command(before: &Test, after: &Test, runs: &RunChanges) -> Option<usize> {
    let (old, new) = (&before.script.runs, &after.script.runs);
    let differs = |run: usize| match runs.successor(run).map(|next| (next, new.get(next))) {
        None => false,
        Some((_, None)) => true,
        Some((_, Some(line)))
            if line.command == old[run].command || runs.changed.contains(&run) =>
        {
            false
        }
        Some((successor, _)) => {
            let calls = |test: &Test, run: usize| {
                let own = test.checkers.iter().filter(|checker| checker.run == run);
                own.map(|c| (c.producer.clone(), c.flags.clone())).collect::<Vec<_>>()
            };
            let is_kept = |flag: &String| !flag.contains("allow-unused-prefixes");
            let [mut old_calls, mut new_calls] = [calls(before, run), calls(after, successor)];
            old_calls.iter_mut().chain(&mut new_calls).for_each(|call| call.1.retain(is_kept));
            old_calls.is_empty() || old_calls != new_calls
        }
    };
    // Output that holds `RUN:` would make a command of a check.
    let added =
        || old.last().filter(|_| new.len() + runs.removed.len() != old.len() + runs.added.len());
    (0..old.len()).find(|&run| differs(run)).map(|run| &old[run]).or_else(added).map(|r| r.line())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lost_line(before: &str, after: &str, scope: Scope) -> Option<usize> {
        let [before, after] = [before, after].map(|text| Test::read("t.ll", text).unwrap());
        inspect(&before, &after, scope, &RunChanges::default()).err().and_then(|stop| stop.line)
    }

    const RUN: &str = "; RUN: llc < %s | FileCheck %s\n";

    #[test]
    fn checks_and_separators_may_go_but_comments_and_code_may_not() {
        let before = format!("{RUN}; CHECK: a\n;\n\n; why\n; OTHER: b\nret\n");
        assert_eq!(
            lost_line(&before, &format!("{RUN}; why\n; OTHER: b\nret"), Scope::GENERATED),
            None
        );
        assert_eq!(lost_line(&before, &format!("{RUN}; OTHER: b\nret"), Scope::GENERATED), Some(5));
        assert_eq!(lost_line(&before, &format!("{RUN}; why\nret"), Scope::GENERATED), Some(6));
    }

    #[test]
    fn indentation_may_change_only_for_a_generator_that_indents() {
        let opt = "; NOTE: Assertions have been autogenerated by update_test_checks.py\n";
        for (note, lost) in [("", Some(2)), (opt, None)] {
            let [before, after] = ["\tret", "  ret"].map(|code| format!("{note}{RUN}{code}\n"));
            assert_eq!(lost_line(&before, &after, Scope::GENERATED), lost);
        }
    }

    #[test]
    fn a_directive_after_code_may_change_but_the_code_may_not() {
        let before = format!("{RUN}add ; CHECK: a\n");
        assert_eq!(lost_line(&before, &format!("{RUN}add ; CHECK: b\n"), Scope::DIRECTIVES), None);
        assert_eq!(
            lost_line(&before, &format!("{RUN}sub ; CHECK: a\n"), Scope::DIRECTIVES),
            Some(2)
        );
    }

    #[test]
    fn sorting_and_dropping_repeats_excuse_no_other_loss() {
        let is_refused = |options: &str, after: &str| {
            let note = "// NOTE: Assertions have been autogenerated by update_mc_test_checks.py";
            let head = format!("{note} UTC_ARGS: {options}\n{RUN}");
            let before = format!("{head}b\n// why\na\nb\n");
            lost_line(&before, &format!("{head}{after}"), Scope::GENERATED).is_some()
        };
        let [sorted, unique, both] = ["// why\na\nb\nb\n", "b\n// why\na\n", "// why\na\nb\n"];
        assert!(is_refused("", sorted) && is_refused("", unique));
        assert!(!is_refused("--sort", sorted) && is_refused("--sort", both));
        assert!(!is_refused("--unique", unique) && is_refused("--unique", both));
        assert!(!is_refused("--sort --unique", both) && is_refused("--sort --unique", "a\nb\n"));
    }

    #[test]
    fn a_run_line_comes_goes_or_changes_only_as_declared() {
        let is_refused = |before: &str, after: &str, runs: &RunChanges| {
            let script = |cpus: &str| -> String {
                cpus.chars().map(|cpu| RUN.replace("llc", &format!("llc -mcpu={cpu}"))).collect()
            };
            let texts = [script(before), script(after)];
            let [before, after] = [0, 1].map(|side| Test::read("t.ll", &texts[side]).unwrap());
            inspect(&before, &after, Scope::RUN_LINES, runs).is_err()
        };
        let added = RunChanges { added: vec![1], ..RunChanges::default() };
        let removed = RunChanges { removed: vec![1], ..RunChanges::default() };
        let changed = RunChanges { changed: vec![1], ..RunChanges::default() };
        assert!(!is_refused("ab", "axb", &added) && is_refused("ab", "axc", &added));
        assert!(!is_refused("abc", "ac", &removed) && is_refused("abc", "ab", &removed));
        assert!(!is_refused("ab", "ax", &changed) && is_refused("ab", "xx", &changed));
        assert!(is_refused("ab", "axby", &added) && is_refused("ab", "ab", &removed));
    }

    #[test]
    fn only_the_prefixes_of_a_run_line_may_change() {
        let renamed = "; RUN: llc < %s | FileCheck %s --check-prefix=A\n";
        assert_eq!(lost_line(RUN, renamed, Scope::PREFIXES), None);
        assert_eq!(lost_line(RUN, renamed, Scope::GENERATED), Some(1));
        assert_eq!(lost_line(RUN, &renamed.replace("llc", "llc -O0"), Scope::PREFIXES), Some(1));
    }
}
