//! From a test and its outputs to its mended text. Nothing here runs a command or reads a file.

use super::align::align;
use super::audit;
use super::board::{Board, Call, Phase};
use super::edit::{Edit, apply};
use super::refusal::{Reason, Refusal};
use crate::generators;
use crate::model::Test;
use crate::syntax::TestFile;

#[derive(Debug)]
pub struct Repair {
    pub text: String,
    /// In file order.
    pub edits: Vec<Edit>,
    /// Each `-NOT` that can no longer fail: the index of its line, and the word that has gone.
    pub idle_nots: Vec<(usize, String)>,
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
    let board =
        |file, phase| Board::new(file, calls, &ownership, phase).map_err(|refusal| vec![refusal]);
    // Labels are only ever rewritten, so both phases count lines alike.
    let mut edits = align(&board(file, Phase::Labels)?)?;
    let labelled = apply(&edits)?;
    let labelled = TestFile::parse(file.name, &labelled);
    let before = board(&labelled, Phase::Blocks)?;
    edits.extend(align(&before)?);
    edits.sort_by_key(|edit| edit.line);

    let text = apply(&edits)?;
    let mended = TestFile::parse(file.name, &text);
    if let Some(moved) = audit::find_moved(&before, &board(&mended, Phase::Blocks)?, &edits) {
        return Err(vec![moved]);
    }
    let idle_nots = audit::idle_nots(file, &before, &edits);
    Ok(Repair { text, edits, idle_nots })
}

#[cfg(test)]
mod tests;
