//! To remove a line of a chain is unsafe if it says more than the lines that take its place.

use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::edit::{Action, Edit};
use crate::commands::mend::words::is_barrier;
use crate::filecheck::{Pattern, Piece, Simulation};
use crate::syntax::Directive;

/// The doubt about each edit in one call.
pub fn find(old: &Simulation, edits: &[Edit]) -> Vec<Option<Doubt>> {
    let in_place = |place: &[Edit]| {
        let added = || {
            place.iter().filter_map(|edit| match &edit.action {
                Action::Insert(line) => Some(Directive::parse(line).map_or("", |new| new.pattern)),
                _ => None,
            })
        };
        let (adds_line, adds_barrier) = (added().next().is_some(), added().any(is_barrier));
        let doubt = |edit: &Edit| {
            let index = old.index_on_line(edit.line).filter(|_| edit.action == Action::Delete)?;
            let pattern = &old.checks[index].pattern;
            (adds_line && leaves_text_open(pattern)).then_some(Doubt::DropsRegex).or((is_barrier(
                pattern.text,
            )
                && !adds_barrier)
                .then_some(Doubt::Barrier))
        };
        place.iter().map(doubt).collect::<Vec<_>>()
    };
    edits.chunk_by(|a, b| b.line <= a.line + 1).flat_map(in_place).collect()
}

/// Whether it has a regular expression that is more than an anchor.
pub fn leaves_text_open(pattern: &Pattern) -> bool {
    pattern.pieces.iter().any(|(_, piece)| {
        matches!(piece, Piece::Regex(regex) if regex.contains(['[', '*', '+', '|', '?']))
    })
}
