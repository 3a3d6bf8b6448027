//! From a test and its outputs to its mended text. Nothing here runs a command or reads a file.
//!
//! 1. A [`Problem`] pairs each call of FileCheck with its input, and marks the directives of the
//!    blocks that fail. Only those may be edited.
//! 2. `search` walks through the directives in file order, for all calls together. It keeps the
//!    few cheapest candidates, each a list of edits under which everything so far matches.
//! 3. To get a candidate past a directive, it keeps the directive, adds or removes lines of its
//!    `-NEXT` chain, or rewrites it. For a rewrite, `line_index` picks likely lines of output, and
//!    `rewrite` finds the smallest edit that matches each, if that is still the same line.
//! 4. `validate` looks at the finished repair for what no single step can see.
//!
//! Labels divide the output, so steps 1 to 3 run twice: for the labels alone, then for the rest.
//!
//! A cost says how unlikely an edit is. All costs are on one scale, on which changing a number
//! costs 4, replacing a word 14, and touching a directive at all 10 more.

use super::call::Call;
use super::edit::{Edit, apply};
use super::problem::{Phase, Problem};
use super::refusal::{Reason, Refusal};
use super::search::cheapest_edits;
use super::validate;
use crate::generators;
use crate::model::Test;
use crate::syntax::TestFile;

/// A test's new text, which every call of FileCheck should accept. It has no edits if the old
/// text was accepted.
#[derive(Debug)]
pub struct Repair {
    pub text: String,
    /// In file order.
    pub edits: Vec<Edit>,
    /// Each `-NOT` that can no longer fail: the index of its line, and the word that has gone.
    pub vacuous_nots: Vec<(usize, String)>,
}

pub fn repair(test: &Test, calls: &[Call]) -> Result<Repair, Vec<Refusal>> {
    let (file, ownership) = (&test.file, generators::ownership(test));
    let apply = |edits: &[Edit]| {
        apply(file, edits).map_err(|overlap| {
            let line = overlap.line.map_or(0, |line| line - 1);
            let refuse =
                |call: &Call| Refusal::new(line, call.0, Reason::Invalid(overlap.message.clone()));
            calls.first().map(refuse).into_iter().collect::<Vec<_>>()
        })
    };
    let problem =
        |file, phase| Problem::new(file, calls, &ownership, phase).map_err(|refusal| vec![refusal]);
    // Labels are only ever rewritten, so both phases count lines alike.
    let mut edits = cheapest_edits(&problem(file, Phase::Labels)?)?;
    let labelled = apply(&edits)?;
    let labelled = TestFile::parse(file.name, &labelled);
    let before = problem(&labelled, Phase::Blocks)?;
    edits.extend(cheapest_edits(&before)?);
    edits.sort_by_key(|edit| edit.line);

    let text = apply(&edits)?;
    let mended = TestFile::parse(file.name, &text);
    if let Some(moved) = validate::find_moved(&before, &problem(&mended, Phase::Blocks)?, &edits) {
        return Err(vec![moved]);
    }
    let vacuous_nots = validate::vacuous_nots(file, &before, &edits);
    Ok(Repair { text, edits, vacuous_nots })
}

#[cfg(test)]
mod tests;
