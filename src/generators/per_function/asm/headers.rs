//! The ways in which a function opens in assembly.

use crate::base::text::{Cursor, take_while};

#[derive(Clone, Copy, Debug)]
pub enum Header {
    Label(Label),
    /// `-- Begin function f` in a comment, and later a label with one of these leads.
    Announced {
        leads: &'static [&'static str],
        names: fn(&str) -> bool,
        /// The directive that must carry the comment.
        on: &'static str,
    },
    /// PTX: `.visible .func (.param .b32 r) f(`, the parameters and a comment.
    Signature,
    /// The script looks for text that llc does not print.
    Never,
}

/// A label such as `_f:  ## @f`.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub marker: &'static str,
    pub comment: Comment,
    /// What may stand before the function's name, in the order tried.
    pub leads: &'static [&'static str],
    pub names: fn(&str) -> bool,
    /// What may follow the name in the comment.
    pub tails: &'static [&'static str],
    pub follows: Follows,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comment {
    Required,
    Optional,
    Forbidden,
}

/// What must stand above a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follows {
    Anything,
    /// `.type f,@function`
    Type,
    /// That, with or without `.amdgpu_hsa_kernel f` after it.
    TypeOrKernel,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opening<'a> {
    pub name: &'a str,
    /// The offset of the line with the name.
    pub line: usize,
    /// The character after the name.
    pub separator: char,
}

impl Header {
    /// The next header. The cursor moves past it.
    pub fn next<'a>(&self, cursor: &mut Cursor<'a>) -> Option<Opening<'a>> {
        let mut announced = None;
        let mut above = ["", ""];
        loop {
            let offset = cursor.offset();
            let line = cursor.next()?;
            let name = match *self {
                Self::Never => return None,
                Self::Label(label) => label.name_in(line, above),
                Self::Announced { leads, names, on } => {
                    if let Some(name) = announcement(line) {
                        let is_carried = line.trim_ascii_start().starts_with(on);
                        announced = Some(name).filter(|name| is_carried && names(name));
                    }
                    announced.filter(|name| labels(line, leads, name))
                }
                Self::Signature => signature(line, cursor),
            };
            if let Some(name) = name {
                let separator = if matches!(self, Self::Signature) { '(' } else { ':' };
                return Some(Opening { name, line: offset, separator });
            }
            above = [line, above[0]];
        }
    }
}

/// The name after `-- Begin function`.
pub fn announcement(line: &str) -> Option<&str> {
    let dashes = memchr::memchr(b'-', line.as_bytes())?;
    line[dashes..].split_once("-- Begin function ").map(|(_, name)| name)
}

fn labels(line: &str, leads: &[&str], name: &str) -> bool {
    leads.iter().any(|lead| {
        let rest = line.strip_prefix(lead).and_then(|rest| rest.strip_prefix(name));
        rest.is_some_and(|rest| rest.starts_with(':'))
    })
}

impl Label {
    /// `above` holds the two lines before this one, the nearer first.
    fn name_in<'a>(&self, line: &'a str, above: [&str; 2]) -> Option<&'a str> {
        if line.starts_with(['\t', ' ']) {
            return None;
        }
        let (symbol, rest) = line.split_once(':')?;
        let comment = match rest.trim_ascii_start() {
            "" if self.comment != Comment::Required => None,
            rest if self.comment != Comment::Forbidden && rest.starts_with(self.marker) => {
                // ARM's marker is also the sign before the name, with a space between the two.
                Some(rest.trim_start_matches(self.marker).trim_ascii_start())
            }
            _ => return None,
        };
        let is_named_in = |comment: &str, name: &str| {
            let unquoted = |text: &str| {
                let rest = text.strip_prefix(name);
                rest.is_some_and(|rest| {
                    self.tails.contains(&rest.strip_prefix('"').unwrap_or(rest))
                })
            };
            let after_sign = comment.strip_prefix('@');
            after_sign
                .is_some_and(|text| unquoted(text) || text.strip_prefix('"').is_some_and(unquoted))
                || comment.strip_prefix("-- Begin function ") == Some(name)
        };
        let is_typed = |line: &str| {
            let operands = line.trim_ascii_start().strip_prefix(".type").map(str::trim_ascii_start);
            operands.and_then(|text| text.strip_suffix(",@function")) == Some(symbol)
        };
        let is_kernel = || above[0].trim_ascii_start().starts_with(".amdgpu_hsa_kernel ");
        let is_placed = match self.follows {
            Follows::Anything => true,
            Follows::Type => is_typed(above[0]),
            Follows::TypeOrKernel => is_typed(above[0]) || (is_kernel() && is_typed(above[1])),
        };
        let mut names = self.leads.iter().filter_map(|lead| symbol.strip_prefix(lead));
        names.find(|name| {
            is_placed
                && !name.is_empty()
                && (self.names)(name)
                && comment.is_none_or(|comment| is_named_in(comment, name))
        })
    }
}

/// The name in a PTX signature that starts on this line. The cursor moves past the signature.
fn signature<'a>(line: &'a str, cursor: &mut Cursor<'a>) -> Option<&'a str> {
    const KEYWORDS: &[&str] = &[".func", ".visible", ".weak", ".entry", ".noreturn", ".extern"];
    let mut rest = line;
    while let (word, after) = take_while(rest, |c| !c.is_whitespace())
        && KEYWORDS.contains(&word)
    {
        rest = after.trim_ascii_start();
    }
    if rest.len() == line.len() {
        return None;
    }
    if rest.starts_with('(') {
        rest = rest.split_once(')')?.1.trim_ascii_start();
    }
    let (name, mut parameters) = rest.split_once('(')?;
    let mut ahead = *cursor;
    let after = loop {
        match parameters.split_once(')') {
            Some((_, after)) => break after.trim_ascii_start(),
            None => parameters = ahead.next()?,
        }
    };
    if after.is_empty() {
        let mut further = ahead;
        if further.next_filled().is_some_and(|line| line.starts_with("//")) {
            ahead = further;
        }
    } else if !after.starts_with("//") {
        return None;
    }
    *cursor = ahead;
    Some(name)
}
