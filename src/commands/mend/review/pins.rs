//! An added line is unsafe if it spells out what the lines around it leave open.

use std::collections::HashSet;

use crate::base::text::is_word;
use crate::commands::mend::call::continues_chain;
use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::trace::Trace;
use crate::commands::mend::words::{TokenKind, mask_numbers};

/// How many directives on each side show a chain's style.
const REACH: usize = 40;

/// A register in an added check, of a class that its chain matches only by regular expressions or
/// variables.
pub fn in_added_line(trace: &Trace, index: usize) -> Option<Doubt> {
    let checks = trace.checks();
    let in_chain = |at: &usize| continues_chain(checks[*at].kind);
    let first = index.saturating_sub((0..=index).rev().take(REACH).take_while(in_chain).count());
    let end = index + (index..checks.len()).take(REACH).take_while(in_chain).count();
    let class = |register: &str| mask_numbers(register).collect::<Vec<u8>>();
    let (mut open, mut spelt) = (HashSet::new(), HashSet::new());
    // Other added lines are literal, and say nothing of the author's style.
    for at in (first..end).filter(|&at| checks[at].pattern.pieces.len() > 1) {
        let literals: Vec<&str> = checks[at].pattern.literals().flat_map(registers).collect();
        for register in registers(trace.text_of(at).unwrap_or_default()) {
            let classes = if literals.contains(&register) { &mut spelt } else { &mut open };
            classes.insert(class(register));
        }
    }
    let is_open = |name: &&str| open.contains(&class(name)) && !spelt.contains(&class(name));
    registers(checks[index].pattern.text).find(is_open).map(|name| Doubt::Pins(name.to_owned()))
}

/// Words such as `r12` and `%7`.
fn registers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word(c) && c != '%' && c != '$').filter(|word| {
        TokenKind::of(word.trim_start_matches(['%', '$'])) == TokenKind::Number
            && !word.starts_with(|c: char| c.is_ascii_digit())
    })
}
