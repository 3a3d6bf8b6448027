//! Digests a body so that the choice of registers does not count, but the flow of values does.
//!
//! This is value numbering in one pass from top to bottom. An instruction's number comes from its
//! text with each register that it reads replaced by the number of the value in it. So a rename
//! changes nothing, while `sub a0, a1, a2` differs from `sub a0, a2, a1`. The pass knows no
//! branches and few implicit operands, and where that misleads it, it mostly sees a difference.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::line::mir_definitions_end;
use super::registers::Register;
use super::target::starts_with_any;
use super::token::{Token, tokens};
use super::{Body, Line, Role, Syntax};

/// Hashes of a body without its comments. Two bodies agree in a respect if that hash is equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest {
    /// The text, in order and in any order.
    pub text: u64,
    pub sorted_text: u64,
    /// The values computed, in order and in any order.
    pub flow: u64,
    pub sorted_flow: u64,
    /// The names of the registers and local labels.
    pub names: u64,
}

/// What MIR says of a register's lifetime, which changes with order and allocation.
const LIFETIME_FLAGS: &[&str] = &["killed", "dead", "renamable"];
/// Given one register twice, these yield a constant or depend on flags alone.
const IGNORES_EQUAL_OPERANDS: &[&str] =
    &["xor", "pxor", "vxor", "vpxor", "pcmpeq", "vpcmpeq", "vpternlog", "sbb", "kxnor", "xxlxor"];

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A hash of a line without its comment and the names of its registers and local labels.
pub fn shape(pattern: &str, syntax: Syntax) -> u64 {
    let line = Line::read(pattern, syntax);
    let text = if line.role == Role::Comment { pattern } else { line.code() };
    let mut hasher = DefaultHasher::new();
    tokens(text, syntax).for_each(|(_, token)| hash_shape(token, &mut hasher));
    hasher.finish()
}

fn hash_shape(token: Token, hasher: &mut impl Hasher) {
    match token {
        Token::Register(r) | Token::Virtual(r) => (r.class, r.width).hash(hasher),
        Token::Label { stem, in_function, .. } => (stem, in_function).hash(hasher),
        Token::Text(text) if LIFETIME_FLAGS.contains(&text) => {}
        Token::Text(text) => text.hash(hasher),
    }
}

impl Digest {
    pub fn of(body: &Body) -> Self {
        let mut digest = Self::default();
        let mut machine = Machine::default();
        for line in body.lines().filter(|line| line.role != Role::Comment) {
            let code = line.code();
            machine.tokens.clear();
            machine.tokens.extend(tokens(code, body.syntax));
            let text = hash(code);
            let flow = machine.step(&line, body.syntax);
            digest.text = hash((digest.text, text));
            digest.sorted_text = digest.sorted_text.wrapping_add(text);
            digest.flow = hash((digest.flow, flow));
            digest.sorted_flow = digest.sorted_flow.wrapping_add(flow);
        }
        Self { names: machine.names.finish(), ..digest }
    }
}

#[derive(Default)]
struct Machine<'a> {
    /// The number of the value in each unit of a register that was written.
    values: HashMap<(&'a str, u32), u64>,
    names: DefaultHasher,
    // Of the current line, and kept only to save allocations.
    tokens: Vec<(usize, Token<'a>)>,
    is_written: Vec<bool>,
}

impl<'a> Machine<'a> {
    /// Numbers the line in `tokens`, and notes what it writes.
    fn step(&mut self, line: &Line<'a>, syntax: Syntax) -> u64 {
        let opcode = if line.role == Role::Other { "" } else { line.opcode() };
        self.is_written.clear();
        match syntax.is_mir {
            true => mark_mir(&self.tokens, line.code(), &mut self.is_written),
            false => mark_assembly(&self.tokens, opcode, syntax, &mut self.is_written),
        }
        let reads = line.role != Role::Other && !self.ignores_operands(opcode);
        let updates = !syntax.is_mir && starts_with_any(opcode, syntax.target.updates);
        // A prologue saves whichever registers the function uses, and the compiler chooses the
        // pair that points to the arguments of an AMDGPU kernel.
        let takes_any = starts_with_any(opcode, &["push", "vpush", "s_load"])
            || line.comment().ends_with("Spill");

        let mut hasher = DefaultHasher::new();
        for (&(_, token), &is_written) in self.tokens.iter().zip(&self.is_written) {
            hash_shape(token, &mut hasher);
            let (register, is_argument) = match token {
                Token::Register(register) => (register, !takes_any),
                Token::Virtual(register) => (register, false),
                Token::Label { in_module, .. } => {
                    in_module.hash(&mut self.names);
                    continue;
                }
                Token::Text(_) => continue,
            };
            (register.bank, register.first).hash(&mut self.names);
            if reads && (updates || !is_written) {
                for unit in register.units() {
                    match self.values.get(&unit) {
                        Some(value) => value.hash(&mut hasher),
                        // Which register holds an argument is not the compiler's choice.
                        None if is_argument => unit.hash(&mut hasher),
                        None => {}
                    }
                }
            }
        }
        let number = hasher.finish();
        if line.role != Role::Other {
            let written = self.tokens.iter().zip(&self.is_written).filter(|(_, is)| **is);
            let units = written.filter_map(|((_, token), _)| register_of(*token));
            for (unit, nth) in units.flat_map(Register::units).zip(0..) {
                self.values.insert(unit, number.wrapping_add(nth));
            }
        }
        number
    }

    fn ignores_operands(&self, opcode: &str) -> bool {
        let mut registers = self.tokens.iter().filter_map(|(_, token)| register_of(*token));
        starts_with_any(opcode, IGNORES_EQUAL_OPERANDS)
            && registers.next().is_some_and(|first| {
                registers.next() == Some(first) && registers.all(|other| other == first)
            })
    }
}

fn register_of(token: Token<'_>) -> Option<Register<'_>> {
    match token {
        Token::Register(register) | Token::Virtual(register) => Some(register),
        Token::Label { .. } | Token::Text(_) => None,
    }
}

/// Says for each token whether, if it is a register, it is written. An `undef` one is not read.
fn mark_mir(tokens: &[(usize, Token)], code: &str, is_written: &mut Vec<bool>) {
    let definitions_end = mir_definitions_end(code).unwrap_or(0);
    let mut flagged = false;
    is_written.extend(tokens.iter().map(|&(at, token)| {
        match token {
            Token::Text("def" | "undef") => flagged = true,
            Token::Text(",") => flagged = false,
            _ => {}
        }
        flagged || at < definitions_end
    }));
}

fn mark_assembly(tokens: &[(usize, Token)], opcode: &str, syntax: Syntax, marks: &mut Vec<bool>) {
    let target = syntax.target;
    let is = |text| move |(_, token): &(usize, Token)| *token == Token::Text(text);
    // An assignment, as Hexagon and the decoded shuffles of x86 have it.
    let assignment = tokens.iter().position(is("=")).filter(|_| !opcode.contains("cmp"));
    let written = match assignment {
        Some(_) => 1,
        None if starts_with_any(opcode, target.writes_two) => 2,
        None if starts_with_any(opcode, target.writes_none) || target.is_algebraic => 0,
        None => 1,
    };
    let mut operands = operand_numbers(tokens);
    let last = match target.writes_last && assignment.is_none() {
        true => operands.clone().flatten().last(),
        false => None,
    };
    marks.extend((0..tokens.len()).map(|index| {
        let operand = operands.next().flatten();
        let place = operand.map(|operand| last.map_or(operand, |last| last.abs_diff(operand)));
        place.is_some_and(|place| place < written) && assignment.is_none_or(|end| index < end)
    }));
}

/// For each token the operand that it is part of, counted from 0, or `None` inside an address.
fn operand_numbers(tokens: &[(usize, Token)]) -> impl Iterator<Item = Option<usize>> + Clone {
    let (mut operand, mut in_address, mut in_list, mut after_colon) = (0, 0_usize, false, false);
    tokens.iter().map(move |&(_, token)| {
        let before = in_address;
        match token {
            Token::Text("(" | "[") => in_address += 1,
            Token::Text(")" | "]") => in_address = in_address.saturating_sub(1),
            Token::Text(brace @ ("{" | "}")) => in_list = brace == "{",
            Token::Text(",") if in_address == 0 && !in_list => operand += 1,
            // `::` starts the second half of an AMDGPU pair.
            Token::Text(":") if after_colon => operand = 0,
            _ => {}
        }
        after_colon = token == Token::Text(":");
        (before == 0).then_some(operand)
    })
}
