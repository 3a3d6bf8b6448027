//! The one kind of edit that needs no consent: other numbers for the [names](super::names) that the
//! checks define, one for one, in every directive that mentions them.

mod bindings;
mod search;

use std::collections::BTreeMap;

use super::call::{Call, SimulatedCall};
use super::edit::{Action, Edit, apply};
use super::functions::Functions;
use super::problem::{Generated, Phase, Problem};
use super::trace::Trace;
use crate::model::Test;
use crate::syntax::TestFile;

/// The renamings after which some functions pass again. Other functions may still fail.
pub fn rename(test: &Test, calls: &[Call]) -> Vec<Edit> {
    find(test, calls).unwrap_or_default()
}

fn find(test: &Test, calls: &[Call]) -> Option<Vec<Edit>> {
    let generated = Generated::of(test);
    let before = Problem::new(&test.file, (calls, &[]), &generated, Phase::Blocks, &[]).ok()?;
    let mut texts = BTreeMap::new();
    for call in &before.calls {
        for (check, new) in call.simulation.checks.iter().zip(search::patterns(&test.file, call)) {
            let Some(new) = new else { continue };
            // RUN lines that share a directive must agree on it.
            let (_, known) = texts.entry(check.line).or_insert((check, new.clone()));
            (*known == new).then_some(())?;
        }
    }
    texts.retain(|_, (check, new)| check.pattern.text != new);
    (!texts.is_empty() && !texts.keys().any(|&line| generated.contains(line))).then_some(())?;
    let edits = Vec::from_iter(texts.into_iter().map(|(line, (check, new))| Edit {
        line,
        action: Action::Rewrite(check.pattern_span(), new),
    }));

    let text = apply(&test.file, &edits).ok()?;
    let file = TestFile::parse(test.file.name, &text);
    let after = Problem::new(&file, (calls, &[]), &generated, Phase::Blocks, &[]).ok()?;
    let is_sound = |(old, new): (&SimulatedCall, &SimulatedCall)| {
        let trace = Trace::of(&new.simulation);
        let functions = Functions::of(&file, &trace);
        let mut edited = edits.iter().filter_map(|edit| new.simulation.index_on_line(edit.line));
        new.failing_blocks.iter().all(|block| old.failing_blocks.binary_search(block).is_ok())
            && !edited.any(|index| functions.borrows(index))
    };
    before.calls.iter().zip(&after.calls).all(is_sound).then_some(edits)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The directives after renaming, each without its prefix. `|` separates lines.
    fn renamed(checks: &str, output: &str) -> String {
        let head = "; RUN: FileCheck %s\n";
        let lines = checks.split('|').map(|check| format!("; CHECK{check}\n"));
        let (text, output) =
            (head.to_owned() + &lines.collect::<String>(), output.replace('|', "\n"));
        let test = Test::read("t.ll", &text).unwrap();
        let new = apply(&test.file, &rename(&test, &[(&test.checkers[0], &output)])).unwrap();
        Vec::from_iter(new[head.len()..].lines().map(|line| &line["; CHECK".len()..])).join("|")
    }

    #[test]
    fn a_name_is_renamed_in_every_directive_that_mentions_it() {
        for (checks, output, wanted) in [
            (
                ": %1 = load a|-NOT: store %1|: %2 = load b|: sub %1, %2",
                "%2 = load a|%3 = load b|sub %2, %3",
                ": %2 = load a|-NOT: store %2|: %3 = load b|: sub %2, %3",
            ),
            // The first line that fits is not the one that the use goes with.
            (": %1 = load|: ret %1", "%4 = load|%5 = load|ret %5", ": %5 = load|: ret %5"),
            (
                ": br .LBB0_2|-LABEL: .LBB0_2:|-NEXT: ret",
                "br .LBB0_3|.LBB0_2:|nop|.LBB0_3:|ret",
                ": br .LBB0_3|-LABEL: .LBB0_3:|-NEXT: ret",
            ),
            (
                ": call @g() #0|: attributes #0 = { cold }",
                "call @g() #1|attributes #0 = { hot }|attributes #1 = { cold }",
                ": call @g() #1|: attributes #1 = { cold }",
            ),
            (
                "-LABEL: @f(|: %1 = add|-LABEL: @g(|: %1 = mul|: br label %2|: 2:",
                "define @f(|%2 = add|}|define @g(|%3 = mul|br label %7|7:|}",
                "-LABEL: @f(|: %2 = add|-LABEL: @g(|: %3 = mul|: br label %7|: 7:",
            ),
            (": 10 /* regdef:GPR */", "14 /* regdef:GPR */", ": 14 /* regdef:GPR */"),
        ] {
            assert_eq!(renamed(checks, output), wanted);
        }
    }

    #[test]
    fn nothing_else_is_taken_for_a_renaming() {
        for (checks, output) in [
            // The checks do not define it.
            (": ret %1", "ret %2"),
            (": mov r0, #1", "mov r0, #2"),
            (": 10: call", "14: call"),
            // It is not one for one.
            (": %1 = a|: %2 = b|: sub %1, %2", "%1 = a|%2 = b|sub %2, %1"),
            (": %1 = a|: sub %1, %2", "%2 = a|sub %2, %2"),
            (": %1 = a|: ret %1", "%2 = a|ret %3"),
            (": %1 = a|: ret %1", "%2 = a|ret %21"),
            // The definition is another.
            (
                ": call @g() #0|: attributes #0 = { cold }",
                "call @g() #1|attributes #1 = { hot }|attributes #2 = { cold }",
            ),
            (": 10 /* regdef:GPR */", "14 /* regdef:FPR */"),
            // Its own line is still there, and has changed.
            (": %1 = add i32 %x, 4", "%1 = add i32 %x, 1|%2 = add i32 %x, 4"),
            // The line that fits is another function's.
            (
                ": define @f(|: %1 = load volatile",
                "define @f(|%9 = nop|}|define @g(|%2 = load volatile|}",
            ),
        ] {
            assert_eq!(renamed(checks, output), checks);
        }
    }
}
