//! Where the bodies of a target start and end if LLVM's script does not know it. Each fork's script
//! has its own rule, so the test's old blocks tell.

use std::ops::Range;

use super::layout::Shape;
use super::markers::{self, Marked};
use crate::base::text::Cursor;
use crate::filecheck::Checker;
use crate::model::{Form, Test};

/// The starts of the triples whose forks check all that follows the label.
const CHECK_FROM_LABEL: &[&str] = &["aie", "mos", "z80", "ez80"];

/// The offset at which a body starts or ends by one rule.
type Rule = fn(&str, &Marked) -> Option<usize>;

const FIRST_BLOCK: Rule = |_, function| Some(function.body.start);
const AFTER_LABEL: Rule = |_, function| Some(function.region.start);
const AFTER_PREAMBLE: Rule = |output, function| {
    Some(markers::after_preamble(region(output, function), function.name).offset())
};
const ENDS: &[Rule] = &[
    |_, function| Some(function.body.end),
    |output, function| end_at(output, function, |at| Shape::EndLabel.fits(at, function.name)),
    |output, function| {
        let is_end = |line: &str| {
            line.contains("-- End function")
                || first_word(line).trim_start_matches('.') == "section"
        };
        end_at(output, function, |mut at| at.next().is_some_and(is_end))
    },
];

/// Gives all functions the form of the old blocks that a checker reads. Says whether it has any.
pub fn reshape(
    functions: &mut [Marked],
    output: &str,
    triple: &str,
    (test, checker): (&Test, &Checker),
) -> bool {
    let by_name: std::collections::HashMap<_, _> = functions.iter().map(|f| (f.name, f)).collect();
    let old: Vec<(&Marked, &str, &str)> = (test.blocks.iter())
        .filter(|block| checker.has_prefix(block.prefix) && block.form() == Some(Form::Chain))
        .filter_map(|block| {
            let function = by_name.get(test.file.functions[block.function?].name)?;
            Some((
                *function,
                block.directives.get(1)?.1.pattern,
                block.directives.last()?.1.pattern,
            ))
        })
        .collect();
    // The rule that explains most blocks, and of equals the first.
    let best = |rules: &[Rule], explains: &dyn Fn(usize, &str, &str) -> bool| {
        let score = |rule: &Rule| {
            let fits = |(function, first, last): &&(&Marked, &str, &str)| {
                rule(output, function).is_some_and(|offset| explains(offset, first, last))
            };
            old.iter().filter(fits).count()
        };
        rules.iter().copied().rev().max_by_key(score).unwrap_or(rules[0])
    };
    let starts = match CHECK_FROM_LABEL.iter().any(|start| triple.starts_with(start)) {
        true => [AFTER_LABEL, AFTER_PREAMBLE, FIRST_BLOCK],
        false => [FIRST_BLOCK, AFTER_LABEL, AFTER_PREAMBLE],
    };
    let start =
        best(&starts, &|offset, first, _| first_word(&output[offset..]) == first_word(first));
    let end = best(ENDS, &|offset, _, last| {
        let line = output[..offset].trim_ascii_end().rsplit('\n').next().unwrap_or_default();
        first_word(line) == first_word(last)
    });
    let has_blocks = !old.is_empty();
    for function in functions {
        let Range { start: usual_start, end: usual_end } = function.body;
        let start = start(output, function).unwrap_or(usual_start);
        function.body = start..end(output, function).unwrap_or(usual_end).max(start);
    }
    has_blocks
}

fn region<'a>(output: &'a str, function: &Marked) -> Cursor<'a> {
    Cursor::new(&output[..function.region.end], function.region.start)
}

fn end_at(output: &str, function: &Marked, is_end: impl Fn(Cursor) -> bool) -> Option<usize> {
    let mut cursor = Cursor::new(&output[..function.region.end], function.body.start);
    while !is_end(cursor) {
        cursor.next()?;
    }
    Some(output[..cursor.offset()].trim_ascii_end().len())
}

/// What stays of a line when the test is stale: `.p2align` of `.p2align 4`, and `.Lfunc_end` of
/// `.Lfunc_end3:`.
fn first_word(text: &str) -> &str {
    let word = text.split_ascii_whitespace().next().unwrap_or_default();
    word.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':')
}
