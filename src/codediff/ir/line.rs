//! What one check of IR is: part of the function's header, a label or an instruction.

use super::token::{Token, name, tokens};
use crate::base::text::{is_word, take_while};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The `define` line, or its rest.
    Header,
    /// `Function Attrs: ...` or an attribute group.
    Attributes,
    Label,
    Instruction,
    /// The rest of an instruction, a debug record or a global.
    Other,
}

/// The first words of the instructions that need no result.
#[rustfmt::skip]
const WITHOUT_RESULT: &[&str] = &[
    "br", "call", "callbr", "catchret", "cleanupret", "fence", "indirectbr", "invoke", "resume",
    "ret", "store", "switch", "unreachable",
];
const BEFORE_CALL: &[&str] = &["tail ", "musttail ", "notail "];
pub const FUNCTION_ATTRIBUTES: &str = "Function Attrs:";

#[derive(Debug)]
pub struct Line<'a> {
    pub role: Role,
    pub text: &'a str,
    /// That of an instruction, and otherwise empty.
    pub opcode: &'a str,
    /// The value or the block that it defines.
    pub defines: Option<u64>,
    /// Without what it defines.
    pub tokens: Vec<Token<'a>>,
}

impl<'a> Line<'a> {
    pub fn read(text: &'a str) -> Self {
        let mut tokens: Vec<Token> = tokens(text).collect();
        let opcode = opcode(text);
        let (role, defines, skipped) = match tokens[..] {
            _ if text.starts_with(FUNCTION_ATTRIBUTES) => (Role::Attributes, None, 3),
            [Token::Text("attributes"), Token::Numbered, ..] => (Role::Attributes, None, 2),
            [Token::Name(block), Token::Text(":")] => (Role::Label, Some(block), 2),
            [Token::Name(block)] if text.ends_with(":]]") => (Role::Label, Some(block), 1),
            [Token::Text(block), Token::Text(":")] => (Role::Label, Some(name(block)), 2),
            [Token::Name(value), Token::Text("="), ..] if opcode.is_some() => {
                (Role::Instruction, Some(value), 2)
            }
            _ if opcode.is_some() => (Role::Instruction, None, 0),
            _ if text.starts_with("define ") || text.ends_with('{') => (Role::Header, None, 0),
            _ => (Role::Other, None, 0),
        };
        tokens.drain(..skipped.min(tokens.len()));
        let opcode = opcode.filter(|_| role == Role::Instruction).unwrap_or_default();
        Self { role, text, opcode, defines, tokens }
    }

    /// The values and blocks that it names, apart from what it defines.
    pub fn names(&self) -> impl Iterator<Item = u64> {
        self.tokens.iter().filter_map(|token| match token {
            Token::Name(name) => Some(*name),
            _ => None,
        })
    }

    /// Whether it calls a function. Intrinsics and inline assembly are instructions like any other.
    pub fn is_call(&self) -> bool {
        matches!(self.opcode, "call" | "invoke") && !self.tokens.contains(&Token::Text("asm"))
    }
}

/// That of an instruction. For a call of an intrinsic, it is the start of that name.
pub fn opcode(text: &str) -> Option<&str> {
    let result = text.starts_with(['[', '%']).then(|| text.split_once(" = ")).flatten();
    let rest = result.map_or(text, |(_, rest)| rest);
    let rest = BEFORE_CALL.iter().find_map(|word| rest.strip_prefix(word)).unwrap_or(rest);
    let (word, operands) = take_while(rest, |c| is_word(c) || c == '.');
    if word.is_empty() || operands.starts_with(':') {
        return None;
    }
    if word == "call"
        && let Some(at) = operands.find('@')
        && operands[at..].starts_with("@llvm.")
    {
        return Some(without_types(&operands[at + 1..])).filter(|n| !n.starts_with("llvm.dbg."));
    }
    (result.is_some() || WITHOUT_RESULT.contains(&word)).then_some(word)
}

/// `llvm.umax` of `llvm.umax.v4i32(`.
fn without_types(callee: &str) -> &str {
    let is_type = |part: &str| {
        let (letters, digits) = take_while(part, |c| c.is_ascii_lowercase());
        ["i", "f", "bf", "p", "v", "nxv"].contains(&letters) && !digits.is_empty()
    };
    let (mut name, _) = take_while(callee, |c| is_word(c) || c == '.');
    while let Some((start, _)) = name.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        name = start;
    }
    name
}

/// Whether a check is of a global variable, an attribute group or metadata.
pub fn is_global(pattern: &str) -> bool {
    let is_node = || {
        let value = pattern.split_once("]] = ").map_or("", |(_, value)| value);
        value.starts_with('!') || value.starts_with("distinct !")
    };
    pattern.starts_with(['@', '!', '$']) || pattern.starts_with("attributes #") || is_node()
}

/// The first attribute group that a header or a group's own line names: `ATTR0` or `0`.
pub fn attribute_group(text: &str) -> Option<&str> {
    let (_, group) = text.split_once(" #")?;
    Some(take_while(group.trim_start_matches('['), is_word).0)
}
