//! Side-by-side diffs for the page.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use similar::{Algorithm, DiffTag};

use crate::base::text::printable;
use crate::codediff::class::Class;
use crate::codediff::code::Source;
use crate::codediff::compare::{Difference, patterns};
use crate::codediff::side::Checks;

/// Deflate's quick levels already shrink assembly about tenfold.
const COMPRESSION_LEVEL: u8 = 3;

/// Both bodies, aligned, with a mark before each line:
///
/// - `=` for a line of both, `-` for a removed line and `+` for an added one;
/// - `<` and then `>` for an old and a new line that differ only in names and comments;
/// - `@OLD,NEW` for the numbers of the next line, which only hand-written directives have.
pub fn rows(difference: &Difference) -> String {
    let sides = [&difference.old, &difference.new];
    let [old, new] = sides.map(|checks| patterns(checks).unwrap_or_default());
    let mut text = String::new();
    let mut put = |mark: char, line: &str, places: [Option<usize>; 2]| {
        let number = |side: usize| Some(sides[side].as_ref()?.lines.get(places[side]?)? + 1);
        let numbers = [0, 1].map(|side| number(side).map(|n| n.to_string()).unwrap_or_default());
        if numbers.iter().any(|number| !number.is_empty()) {
            let _ = writeln!(text, "@{}", numbers.join(","));
        }
        let _ = writeln!(text, "{mark}{}", printable(line));
    };
    let (mut next_old, mut next_new) = (0, 0);
    for (a, b) in pairs(difference).into_iter().chain([(old.len(), new.len())]) {
        (next_old..a).for_each(|at| put('-', old[at], [Some(at), None]));
        (next_new..b).for_each(|at| put('+', new[at], [None, Some(at)]));
        match old.get(a).zip(new.get(b)) {
            Some((before, after)) if before == after => put('=', before, [Some(a), Some(b)]),
            Some((before, after)) => {
                put('<', before, [None; 2]);
                put('>', after, [None; 2]);
            }
            None => {}
        }
        (next_old, next_new) = (a + 1, b + 1);
    }
    text
}

/// The indexes of the old and new lines that are the same, or only renamed.
fn pairs(difference: &Difference) -> Vec<(usize, usize)> {
    let [old, new] = [&difference.old, &difference.new].map(|c| patterns(c).unwrap_or_default());
    // Equal lines at both ends are paired first, or the diff might pair one with a renamed line.
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let backwards = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = backwards.take_while(|(a, b)| a == b).count();
    let old_keys = diff_keys(&difference.old, &old[head..old.len() - tail]);
    let new_keys = diff_keys(&difference.new, &new[head..new.len() - tail]);
    let steps = similar::capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys);
    let equal = steps.iter().filter(|step| step.tag() == DiffTag::Equal);
    let middle = equal.flat_map(|step| step.old_range().zip(step.new_range()));
    let mut pairs =
        Vec::from_iter((0..head).zip(0..).chain(middle.map(|(a, b)| (a + head, b + head))));
    pairs.extend((old.len() - tail..old.len()).zip(new.len() - tail..));

    let may_hide_more = !matches!(difference.class(), Class::Renamed | Class::Comments)
        && pairs.iter().any(|&(a, b)| old[a] != new[b]);
    if let Some((before, after)) = difference.bodies().filter(|_| may_hide_more) {
        let sources = [before, after].map(|body| difference.language().sources(body));
        let keeps_flow = flow_test(&pairs, &sources);
        pairs.retain(|&(a, b)| old[a] == new[b] || keeps_flow(a, b));
    }
    pairs
}

/// Tells whether two paired lines read the same values. `sub a0, a0, a1` and `sub a0, a1, a0` do not.
fn flow_test<'s>(
    pairs: &[(usize, usize)],
    [old, new]: &'s [Vec<Vec<Source>>; 2],
) -> impl Fn(usize, usize) -> bool + use<'s> {
    // A line without a partner counts by its place after the last that has one.
    let places = |paired: Vec<usize>| {
        move |source: &Source| match *source {
            Source::Line(line) => {
                let rank = paired.partition_point(|&own| own <= line);
                Ok((rank, line - rank.checked_sub(1).map_or(0, |last| paired[last])))
            }
            Source::Outside(name) => Err(name),
        }
    };
    let (old_lines, new_lines) = pairs.iter().copied().unzip();
    let (in_old, in_new) = (places(old_lines), places(new_lines));
    move |a, b| {
        let [before, after] = [old.get(a), new.get(b)].map(|sources| sources.into_iter().flatten());
        before.map(&in_old).eq(after.map(&in_new))
    }
}

/// What the diff compares in place of these lines of `checks`.
fn diff_keys(checks: &Option<Checks>, lines: &[&str]) -> Vec<u64> {
    let Some(checks) = checks else { return Vec::new() };
    lines.iter().map(|line| checks.language.hash_without_names(line, checks.body.syntax)).collect()
}

/// The diffs of one test with a form feed between them, deflated and in base64. The page unpacks
/// only those that are opened, so it loads quickly however large the change is.
pub fn pack(diffs: &[String]) -> String {
    let joined = diffs.join("\u{c}");
    BASE64_STANDARD
        .encode(miniz_oxide::deflate::compress_to_vec_zlib(joined.as_bytes(), COMPRESSION_LEVEL))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codediff::compare::differences;
    use crate::codediff::side::Side;
    use crate::model::Test;

    fn diff(script: &str, run: &str, old: &str, new: &str) -> String {
        let test = |code: &str| {
            let checks: String =
                code.split('|').map(|line| format!("; CHECK-NEXT: {line}\n")).collect();
            format!(
                "; NOTE: Assertions have been autogenerated by {script}\n\
                 ; RUN: {run} | FileCheck %s\ndefine void @f() {{\n{checks}}}\n"
            )
            .replacen("; CHECK-NEXT:", "; CHECK-LABEL:", 1)
        };
        let (old, new) = (test(old), test(new));
        let (old, new) = (Test::read("t.ll", &old).unwrap(), Test::read("t.ll", &new).unwrap());
        let (old, new) = (Side::new(&old), Side::new(&new));
        let (_, found) = differences(&old, &new, &[(Some(0), Some(0))]).next().unwrap();
        rows(&found[0]).replace('\n', "|")
    }

    fn assembly(old: &str, new: &str) -> String {
        let [old, new] = [old, new].map(|code| format!("f:|{code}"));
        diff("update_llc_test_checks.py", "llc -mtriple=riscv64", &old, &new)
    }

    #[test]
    fn renamed_lines_are_paired_and_the_rest_is_not() {
        assert_eq!(
            assembly("nop|li a1, 1|li a2, 2|ret", "nop|li t0, 2|neg a0, t0|ret"),
            "=nop|-li a1, 1|<li a2, 2|>li t0, 2|+neg a0, t0|=ret|"
        );
    }

    #[test]
    fn a_line_that_reads_other_values_is_no_rename() {
        assert_eq!(
            assembly("li a2, 1|neg a3, a2|sub a0, a0, a1", "li t0, 1|neg a3, t0|sub a0, a1, a0"),
            "<li a2, 1|>li t0, 1|<neg a3, a2|>neg a3, t0|-sub a0, a0, a1|+sub a0, a1, a0|"
        );
        assert_eq!(
            assembly("li a0, 1|li a1, 2|sub a0, a0, a1", "li a0, 3|li a1, 4|sub a0, a1, a0"),
            "-li a0, 1|-li a1, 2|-sub a0, a0, a1|+li a0, 3|+li a1, 4|+sub a0, a1, a0|"
        );
        let ir = |one, operands| {
            format!(
                "@f(|[[{one}:%.*]] = load i8, ptr @x|[[B:%.*]] = load i8, ptr @y|[[C:%.*]] = sub i8 {operands}"
            )
        };
        let (old, new) = (ir("A", "[[A]], [[B]]"), ir("D", "[[B]], [[D]]"));
        let rows = diff("update_test_checks.py", "opt -S", &old, &new);
        assert_eq!(String::from_iter(rows.split('|').flat_map(|row| row.chars().next())), "<>=-+");
    }
}
