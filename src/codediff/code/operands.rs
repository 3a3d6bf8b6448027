//! Which operands an instruction writes.

use super::line::mir_definitions_end;
use super::target::starts_with_any;
use super::token::Token;
use super::{Line, Syntax};

/// Fills `is_written` with one answer for each token of the line. Only those for registers mean
/// anything.
pub fn mark_written(
    line: &Line,
    opcode: &str,
    tokens: &[(usize, Token)],
    syntax: Syntax,
    is_written: &mut Vec<bool>,
) {
    is_written.clear();
    if syntax.is_mir {
        mark_mir(tokens, line.code(), is_written);
    } else {
        mark_assembly(tokens, opcode, syntax, is_written);
    }
}

/// MIR writes what stands before `=`, and what is flagged `def` or `implicit-def`. An `undef`
/// operand is marked too, since it is not read.
fn mark_mir(tokens: &[(usize, Token)], code: &str, is_written: &mut Vec<bool>) {
    let definitions_end = mir_definitions_end(code).unwrap_or(0);
    let mut is_flagged = false;
    for &(start, token) in tokens {
        match token {
            Token::Text("def" | "undef") => is_flagged = true,
            Token::Text(",") => is_flagged = false,
            _ => {}
        }
        is_written.push(is_flagged || start < definitions_end);
    }
}

/// Assembly does not say what it writes, so this goes by the target's conventions.
fn mark_assembly(tokens: &[(usize, Token)], opcode: &str, syntax: Syntax, marks: &mut Vec<bool>) {
    let target = syntax.target;
    let operands = operand_numbers(tokens);
    // An assignment, as Hexagon and the decoded shuffles of x86 have it.
    let equals_sign = tokens.iter().position(|(_, token)| *token == Token::Text("="));
    if let Some(end) = equals_sign.filter(|_| !opcode.contains("cmp")) {
        marks
            .extend(operands.enumerate().map(|(index, operand)| index < end && operand == Some(0)));
        return;
    }
    let count = if starts_with_any(opcode, target.writes_two) {
        2
    } else if starts_with_any(opcode, target.writes_none) || target.is_algebraic {
        0
    } else {
        1
    };
    // The written operands are the `count` that are nearest to this one.
    let destination =
        if target.writes_last { operands.clone().flatten().last().unwrap_or(0) } else { 0 };
    marks.extend(operands.map(|operand| operand.is_some_and(|n| n.abs_diff(destination) < count)));
}

/// For each token the operand that it is part of, counted from 0, or `None` inside an address.
/// In `ldp x0, x1, [sp, #8]`, `x0` is in operand 0, `x1` in operand 1, and `sp` in none.
fn operand_numbers(tokens: &[(usize, Token)]) -> impl Iterator<Item = Option<usize>> + Clone {
    let mut operand = 0;
    let mut open_brackets = 0_usize;
    let mut in_register_list = false;
    let mut after_colon = false;
    tokens.iter().map(move |&(_, token)| {
        let in_address = open_brackets > 0;
        match token {
            Token::Text("(" | "[") => open_brackets += 1,
            Token::Text(")" | "]") => open_brackets = open_brackets.saturating_sub(1),
            Token::Text("{") => in_register_list = true,
            Token::Text("}") => in_register_list = false,
            Token::Text(",") if !in_address && !in_register_list => operand += 1,
            // `::` starts the second half of an AMDGPU pair.
            Token::Text(":") if after_colon => operand = 0,
            _ => {}
        }
        after_colon = token == Token::Text(":");
        (!in_address).then_some(operand)
    })
}
