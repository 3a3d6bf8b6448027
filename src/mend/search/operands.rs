//! The repair that swaps two neighbouring operands, of which one at least is a variable.

use super::candidate::Candidate;
use super::expand::Expander;
use crate::filecheck::{Check, Pattern, Piece};
use crate::mend::edit::Action;
use crate::mend::problem::CheckId;
use crate::mend::rewrite::MIN_REWRITE_COST;

const SWAP_COST: u32 = MIN_REWRITE_COST + 8;

impl Expander<'_> {
    pub fn swap_operands(&mut self, candidate: &Candidate, id: CheckId) -> Vec<Candidate> {
        let (old, mut successors) = (self.check(), Vec::new());
        let text = old.pattern.text;
        for pieces in old.pattern.pieces.windows(3) {
            let [(first, a), (comma, Piece::Literal(between)), (second, b)] = pieces else {
                continue;
            };
            let is_use = |piece: &Piece| matches!(piece, Piece::Use(_));
            let defines = a.defines().or(b.defines()).is_some();
            if between.trim() != "," || !(is_use(a) || is_use(b)) || defines {
                continue;
            }
            let spans = [0..first.start, second.clone(), comma.clone(), first.clone()];
            let new = spans.map(|span| &text[span]).concat() + &text[second.end..];
            let Ok(pattern) = Pattern::parse(&new, old.literal) else { continue };
            let check = Check { pattern, ..old.clone() };
            if let Some(next) = self.try_check(candidate, &check, id.call, SWAP_COST) {
                let action = Action::Rewrite(old.pattern_span(), new.clone());
                successors.push(next.with_edit(old.line, action, SWAP_COST));
            }
        }
        successors
    }
}
