//! Digests a body so that the choice of registers does not count, but the flow of values does.
//!
//! This is value numbering in one pass from top to bottom. An instruction's number comes from its
//! text with each register that it reads replaced by the number of the value in it. So a rename
//! changes nothing, while `sub a0, a1, a2` differs from `sub a0, a2, a1`. The pass knows no
//! branches and few implicit operands, and where that misleads it, it mostly sees a difference.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::operands::mark_written;
use super::registers::Register;
use super::target::starts_with_any;
use super::token::{Token, tokens};
use super::{Body, Line, Role, Syntax};

/// Hashes of a body without its comments. Two bodies agree in a respect if that hash is equal.
///
/// `li a1, 1; neg a0, a1` and `li t0, 1; neg a0, t0` have equal `values`, but differ in `text` and
/// `names`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest {
    pub text: u64,
    /// The text of the lines, in any order.
    pub unordered_text: u64,
    /// The value numbers of the lines.
    pub values: u64,
    pub unordered_values: u64,
    /// The names of the registers and local labels.
    pub names: u64,
}

/// What MIR says of a register's lifetime, which changes with order and allocation.
const LIFETIME_FLAGS: &[&str] = &["killed", "dead", "renamable"];
/// Given one register twice, these yield a constant or depend on flags alone.
const IGNORES_EQUAL_OPERANDS: &[&str] =
    &["xor", "pxor", "vxor", "vpxor", "pcmpeq", "vpcmpeq", "vpternlog", "sbb", "kxnor", "xxlxor"];
/// A prologue saves whichever registers the function uses, and the compiler chooses the pair that
/// points to the arguments of an AMDGPU kernel. So it does not matter which these read.
const READS_ANY_REGISTER: &[&str] = &["push", "vpush", "s_load"];

pub fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// A hash of a line without its comment and the names of its registers and local labels.
pub fn hash_without_names(pattern: &str, syntax: Syntax) -> u64 {
    let line = Line::read(pattern, syntax);
    let text = if line.role == Role::Comment { pattern } else { line.code() };
    let mut hasher = FixedState::default().build_hasher();
    tokens(text, syntax).for_each(|(_, token)| hash_token_without_name(token, &mut hasher));
    hasher.finish()
}

fn hash_token_without_name(token: Token, hasher: &mut impl Hasher) {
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
        let mut numbering = ValueNumbering::default();
        for line in body.lines().filter(|line| line.role != Role::Comment) {
            let text = hash(line.code());
            let value = numbering.number(&line, body.syntax);
            digest.text = hash((digest.text, text));
            digest.values = hash((digest.values, value));
            // A sum is the same in any order.
            digest.unordered_text = digest.unordered_text.wrapping_add(text);
            digest.unordered_values = digest.unordered_values.wrapping_add(value);
        }
        Self { names: numbering.names, ..digest }
    }
}

/// Where a line gets an operand from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The index of a line of the body.
    Line(usize),
    /// A hash of what tells it from the other values that the body does not compute.
    Outside(u64),
}

/// Those of each line.
pub fn sources<'a>(body: &Body<'a>) -> Vec<Vec<Source>> {
    // A register's value is the index of the line that wrote it.
    let mut writers = ValueNumbering::default();
    let of_line = |(index, line): (u64, Line<'a>)| {
        let habits = writers.scan(&line, body.syntax);
        let operands = writers.tokens.iter().zip(&writers.is_written);
        let read = operands.filter(|(_, is_written)| habits.reads(**is_written));
        let source = |(&(_, token), _): (&(usize, Token), _)| {
            let unit = token.register()?.units().next()?;
            let name = Source::Outside(hash(habits.may_be_argument(token).then_some(unit)));
            Some(writers.values.get(&unit).map_or(name, |&line| Source::Line(line as usize)))
        };
        let found = read.filter_map(source).collect();
        if !matches!(line.role, Role::Other | Role::Comment) {
            writers.store(|_| index);
        }
        found
    };
    (0..).zip(body.lines()).map(of_line).collect()
}

/// How a line treats the registers that it names.
#[derive(Clone, Copy)]
struct Habits {
    reads_operands: bool,
    reads_destination: bool,
    reads_any_register: bool,
}

impl Habits {
    fn reads(self, is_written: bool) -> bool {
        self.reads_operands && (self.reads_destination || !is_written)
    }

    fn may_be_argument(self, token: Token) -> bool {
        matches!(token, Token::Register(_)) && !self.reads_any_register
    }
}

#[derive(Default)]
struct ValueNumbering<'a> {
    /// The number of the value in each register unit that was written.
    values: HashMap<(&'a str, u32), u64>,
    /// For [`Digest::names`].
    names: u64,
    // Of the current line, and kept only to save allocations.
    tokens: Vec<(usize, Token<'a>)>,
    is_written: Vec<bool>,
}

impl<'a> ValueNumbering<'a> {
    /// Takes in the body's next line.
    fn scan(&mut self, line: &Line<'a>, syntax: Syntax) -> Habits {
        let is_instruction = line.role != Role::Other;
        let opcode = if is_instruction { line.opcode() } else { "" };
        self.tokens.clear();
        self.tokens.extend(tokens(line.code(), syntax));
        mark_written(line, opcode, &self.tokens, syntax, &mut self.is_written);
        Habits {
            reads_operands: is_instruction && !self.ignores_operands(opcode),
            reads_destination: !syntax.is_mir && starts_with_any(opcode, syntax.target.updates),
            reads_any_register: starts_with_any(opcode, READS_ANY_REGISTER)
                || line.comment().ends_with("Spill"),
        }
    }

    /// The value number of the body's next line. The registers that it writes then hold it.
    fn number(&mut self, line: &Line<'a>, syntax: Syntax) -> u64 {
        let habits = self.scan(line, syntax);
        let mut hasher = FixedState::default().build_hasher();
        for (&(_, token), &is_written) in self.tokens.iter().zip(&self.is_written) {
            hash_token_without_name(token, &mut hasher);
            if let Token::Label { in_module, .. } = token {
                self.names = hash((self.names, in_module));
            }
            let Some(register) = token.register() else { continue };
            self.names = hash((self.names, register.bank, register.first));
            if habits.reads(is_written) {
                self.hash_contents(register, habits.may_be_argument(token), &mut hasher);
            }
        }
        let number = hasher.finish();
        if line.role != Role::Other {
            self.store(|offset| number.wrapping_add(offset));
        }
        number
    }

    fn hash_contents(&self, register: Register, may_be_argument: bool, hasher: &mut impl Hasher) {
        for unit in register.units() {
            match self.values.get(&unit) {
                Some(value) => value.hash(hasher),
                // The compiler does not choose an argument's register, so its name counts.
                None if may_be_argument => unit.hash(hasher),
                None => {}
            }
        }
    }

    /// Gives each unit that the current line writes a value, by its place among them.
    fn store(&mut self, value: impl Fn(u64) -> u64) {
        let written = self.tokens.iter().zip(&self.is_written).filter(|(_, written)| **written);
        let registers = written.filter_map(|((_, token), _)| token.register());
        for (unit, offset) in registers.flat_map(Register::units).zip(0..) {
            self.values.insert(unit, value(offset));
        }
    }

    /// Whether the current line is like `xorl %eax, %eax`.
    fn ignores_operands(&self, opcode: &str) -> bool {
        let mut registers = self.tokens.iter().filter_map(|(_, token)| token.register());
        starts_with_any(opcode, IGNORES_EQUAL_OPERANDS)
            && registers.next().is_some_and(|first| {
                registers.next() == Some(first) && registers.all(|other| other == first)
            })
    }
}
