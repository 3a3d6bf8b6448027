//! The repair that swaps two neighbouring operands, of which one at least is a variable.

use std::ops::Range;

use super::candidate::Candidate;
use super::expand::Expander;
use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::edit::Action;
use crate::commands::mend::problem::CheckId;
use crate::commands::mend::rewrite::MIN_REWRITE_COST;
use crate::filecheck::{Check, Pattern, Piece};

const SWAP_COST: u32 = MIN_REWRITE_COST + 8;
/// Parts of the names of operations whose two sources may change places.
const COMMUTATIVE: &[&str] = &["add", "and", "fadd", "fmul", "max", "min", "mul", "or", "xor"];
/// The same for those that may have no other operand.
const EQUALITIES: &[&str] = &["eq", "ne"];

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
            let doubt = (!commutes(text, first.start..second.end)).then_some(Doubt::Operands);
            if doubt.is_some() && !self.is_lenient {
                continue;
            }
            let spans = [0..first.start, second.clone(), comma.clone(), first.clone()];
            let new = spans.map(|span| &text[span]).concat() + &text[second.end..];
            let Ok(pattern) = Pattern::parse(&new, old.literal) else { continue };
            let check = Check { pattern, ..old.clone() };
            if let Some(next) = self.try_check(candidate, &check, id.call, SWAP_COST) {
                let action = Action::Rewrite(old.pattern_span(), new.clone());
                successors.push(next.with_edit(old.line, action, SWAP_COST).doubting(doubt));
            }
        }
        successors
    }
}

/// Whether the two operands in these bytes of a pattern mean the same in either order.
fn commutes(pattern: &str, operands: Range<usize>) -> bool {
    let (before, after) = (&pattern[..operands.start], &pattern[operands.end..]);
    // The base and the index of an address such as `8(r1,r2)`.
    let offset = before.strip_suffix('(').and_then(|text| text.rsplit([' ', '\t', ',']).next());
    if offset.is_some_and(|offset| offset.parse::<i64>().is_ok()) {
        return after.starts_with(')');
    }
    let opcode = before.rsplit("= ").next().and_then(|text| text.split_whitespace().next());
    let is_one_of = |names: &[&str]| {
        let mut parts = opcode.unwrap_or_default().split(['_', '.', '(']);
        parts.any(|part| names.contains(&part.to_ascii_lowercase().as_str()))
    };
    // Where the first operand is a source, the destination is one of the two.
    let follows_destination = before.matches(',').count() == 1 || before.contains("= ");
    let ends_operands = after.is_empty() || after.starts_with([')', ';']) || after == "{{$}}";
    ends_operands && (is_one_of(EQUALITIES) || (is_one_of(COMMUTATIVE) && follows_destination))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_sources_of_commutative_operations_commute() {
        let commutes = |text: &str| {
            let start = text.find("A, B").unwrap();
            super::commutes(text, start..start + "A, B".len())
        };
        for text in ["add r0, A, B", "%x = mul i32 A, B", "s_cmp_eq_u32 A, B", "lg r1, 0(A, B)"] {
            assert!(commutes(text), "{text}");
        }
        for text in ["sub r0, A, B", "add A, B", "add r0, A, B, lsl #2", "lea 8(A, B, 4)"] {
            assert!(!commutes(text), "{text}");
        }
    }
}
