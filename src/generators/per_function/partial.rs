//! The forms in which LLVM's scripts check only part of a function. A function that has one keeps
//! it, so that the bytes stay the script's. Any other is checked in full.

use std::collections::{HashMap, HashSet};

use crate::base::text::lines;
use crate::filecheck::Checker;
use crate::generators::ir_values::scrub::has_quoted_semicolon;
use crate::model::{Block, Test, ir_function_in, names_in};
use crate::syntax::{Directive, Kind};

/// The patterns with which a RUN line checked a function below its label. `None` if it did not.
fn old_body<'a>((test, checker): (&Test<'a>, &Checker), name: &str) -> Option<Vec<&'a str>> {
    let is_for_it = |block: &&Block| match block.function {
        Some(index) => test.file.functions[index].name == name,
        None => block.label().is_some_and(|label| names_in(label).any(|own| own == name)),
    };
    // A new RUN line follows the others.
    let blocks = || test.blocks.iter().filter(is_for_it);
    let block = blocks().find(|block| checker.has_prefix(block.prefix)).or(blocks().next())?;
    let is_body = |check: &&Directive| !matches!(check.kind, Kind::Label | Kind::Same);
    Some(
        block
            .directives
            .iter()
            .map(|(_, check)| check)
            .filter(is_body)
            .map(|c| c.pattern)
            .collect(),
    )
}

/// Of a function whose name starts with `stress`, the scripts check only the last line.
pub fn has_one_line(reader: (&Test, &Checker), name: &str) -> bool {
    old_body(reader, name).is_some_and(|body| body.len() <= 1)
}

/// Whether the old checks end with `head`, where the scripts stop at a change of section.
pub fn stops_before(reader: (&Test, &Checker), name: &str, head: &str, tail: &str) -> bool {
    let first_words = |text| HashSet::<&str>::from_iter(lines(text).filter_map(first_word));
    let only_in_tail = &first_words(tail) - &first_words(head);
    old_body(reader, name).is_some_and(|old| {
        old.len() <= lines(head).count() + lines(tail).count() / 2
            && !old.iter().filter_map(|line| first_word(line)).any(|w| only_in_tail.contains(w))
    })
}

fn first_word(line: &str) -> Option<&str> {
    line.split_ascii_whitespace().next()
}

/// Whether a check ends inside a string, at what the scripts take for the start of a comment.
fn is_cut_in_string(pattern: &str) -> bool {
    pattern.matches('"').count() % 2 == 1
}

/// The functions of IR whose strings are checked only up to a `;`.
pub fn with_cut_strings<'a>(test: &Test<'a>) -> HashSet<&'a str> {
    let mut is_whole: HashMap<&str, bool> = HashMap::new();
    let mut has_cut = false;
    for block in test.blocks.iter() {
        let Some(name) = block.label().and_then(ir_function_in) else { continue };
        let quoting =
            || block.directives.iter().map(|(_, c)| c.pattern).filter(|p| p.contains('"'));
        has_cut |= quoting().any(is_cut_in_string);
        *is_whole.entry(name).or_default() |= quoting().any(has_quoted_semicolon);
    }
    is_whole
        .into_iter()
        .filter(|(_, is_whole)| has_cut && !is_whole)
        .map(|(name, _)| name)
        .collect()
}
