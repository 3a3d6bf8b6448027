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
    /// A local label. In `.LBB7_2`, the 7 counts through the module, so other functions change it.
    Label { stem: &'a str, in_module: &'a str, in_function: &'a str },
    /// Any other word, or one character.
    Text(&'a str),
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

fn first_token(text: &str, syntax: Syntax) -> Option<(usize, Token<'_>)> {
    let first = text.chars().next()?;
    if text.starts_with("{{") {
        let length = text.find("}}").map_or(text.len(), |end| end + 2);
        return Some((length, Token::Text(&text[..length])));
    }
    if let Some(rest) = text.strip_prefix("[[").filter(|rest| !rest.starts_with('[')) {
        return Some(match rest.split_once("]]") {
            Some((variable, _)) => {
                let name = take_while(variable, |c| c != ':').0;
                (variable.len() + 4, Token::Virtual(Register::named("%", name)))
            }
            None => (text.len(), Token::Text(text)),
        });
    }
    let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%');
    let mut length = text.bytes().take_while(in_word).count();
    if length == 0 {
        return Some((first.len_utf8(), Token::Text(&text[..first.len_utf8()])));
    }
    if length == 1 && syntax.target.is_amdgpu() && text[1..].starts_with('[') {
        let range = text[2..].bytes().take_while(|b| b.is_ascii_digit() || *b == b':').count();
        length += if text[2 + range..].starts_with(']') { range + 2 } else { 0 };
    }
    let word = &text[..length];
    let known = match syntax.is_mir {
        true => mir_register(word, syntax),
        // Before a bracket stands an offset or an operator such as `%hi`.
        false if text[length..].starts_with('(') => local_label(word),
        false => (syntax.target.register)(word).map(Token::Register).or_else(|| local_label(word)),
    };
    Some((length, known.unwrap_or(Token::Text(word))))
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

fn local_label(word: &str) -> Option<Token<'_>> {
    let (stem, rest) =
        take_while(word.trim_start_matches(['$', 'L', '_']), |c| !c.is_ascii_digit());
    let (in_module, in_function) = take_while(rest, |c| c.is_ascii_digit());
    (!in_module.is_empty() && LOCAL_LABELS.contains(&stem)).then_some(Token::Label {
        stem,
        in_module,
        in_function,
    })
}
