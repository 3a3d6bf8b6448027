//! Splits a line of code into registers, local labels and everything else.

use super::Syntax;
use super::registers::Register;
use crate::base::text::take_while;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A physical register.
    Register(Register<'a>),
    /// `%5` in MIR, or a FileCheck variable.
    Virtual(Register<'a>),
    /// A local label: `.LBB7_2` is `BB`, `7` and `_2`. The 7 counts through the module, so other
    /// functions change it.
    Label { stem: &'a str, in_module: &'a str, in_function: &'a str },
    /// Any other word, or one character.
    Text(&'a str),
}

impl<'a> Token<'a> {
    /// Physical or virtual.
    pub fn register(self) -> Option<Register<'a>> {
        match self {
            Self::Register(register) | Self::Virtual(register) => Some(register),
            Self::Label { .. } | Self::Text(_) => None,
        }
    }
}

const LOCAL_LABELS: &[&str] =
    &["BB", "CPI", "JTI", "PC", "tmp", "loh", "pcrel_hi", "func_begin", "func_end", "exception"];

/// Each token with the index of its first byte. White space is left out.
pub fn tokens(code: &str, syntax: Syntax) -> impl Iterator<Item = (usize, Token<'_>)> {
    let mut rest = code;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let start = code.len() - rest.len();
        let (length, token) = first_token(rest, syntax)?;
        rest = &rest[length..];
        Some((start, token))
    })
}

/// The token at the start of `text`, with its length in bytes.
fn first_token(text: &str, syntax: Syntax) -> Option<(usize, Token<'_>)> {
    let first = text.chars().next()?;
    if let Some(token) = filecheck_token(text) {
        return Some(token);
    }
    let (word, rest) = text.split_at(word_length(text, syntax));
    if word.is_empty() {
        return Some((first.len_utf8(), Token::Text(&text[..first.len_utf8()])));
    }
    let known = if syntax.is_mir {
        mir_register(word, syntax)
    } else if rest.starts_with('(') {
        // Before a bracket stands an offset or an operator such as `%hi`, never a register.
        local_label(word)
    } else {
        (syntax.target.register)(word).map(Token::Register).or_else(|| local_label(word))
    };
    Some((word.len(), known.unwrap_or(Token::Text(word))))
}

/// `{{regex}}` or `[[VARIABLE:regex]]`. One that is not closed is text up to the end of the line.
fn filecheck_token(text: &str) -> Option<(usize, Token<'_>)> {
    if text.starts_with("{{") {
        let length = text.find("}}").map_or(text.len(), |end| end + "}}".len());
        return Some((length, Token::Text(&text[..length])));
    }
    // In `[[[BASE]], #8]` the first bracket is the instruction's.
    let rest = text.strip_prefix("[[").filter(|rest| !rest.starts_with('['))?;
    let Some((variable, after)) = rest.split_once("]]") else {
        return Some((text.len(), Token::Text(text)));
    };
    let (name, _) = take_while(variable, |c| c != ':');
    Some((text.len() - after.len(), Token::Virtual(Register::named("%", name))))
}

/// An AMDGPU register range such as `s[4:7]` is one word.
fn word_length(text: &str, syntax: Syntax) -> usize {
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%');
    let length = text.bytes().take_while(in_word).count();
    if length == 1
        && syntax.target.is_amdgpu()
        && let Some(range) = text[1..].strip_prefix('[')
        && let (_, rest) = take_while(range, |c| c.is_ascii_digit() || c == ':')
        && let Some(after) = rest.strip_prefix(']')
    {
        return text.len() - after.len();
    }
    length
}

fn mir_register(word: &str, syntax: Syntax) -> Option<Token<'_>> {
    if word.strip_prefix('%').is_some_and(|name| name.starts_with(|c: char| c.is_ascii_digit())) {
        return Some(Token::Virtual(Register::named("%", word)));
    }
    let name = word.strip_prefix('$')?;
    // MIR has names that assembly lacks, such as `$f10_d`. Those without a number are fixed.
    let other = || name.contains(|c: char| c.is_ascii_digit()).then(|| Register::named("$", name));
    let register = syntax.target.register;
    register(name).or_else(|| register(word)).or_else(other).map(Token::Register)
}

/// `LBB7_2`, `$BB7_2` or `L__BB7_2`, as the targets spell it. A leading `.` is a token of its own.
pub fn local_label(word: &str) -> Option<Token<'_>> {
    let (stem, rest) =
        take_while(word.trim_start_matches(['$', 'L', '_']), |c| !c.is_ascii_digit());
    let (in_module, in_function) = take_while(rest, |c| c.is_ascii_digit());
    (!in_module.is_empty() && LOCAL_LABELS.contains(&stem)).then_some(Token::Label {
        stem,
        in_module,
        in_function,
    })
}
