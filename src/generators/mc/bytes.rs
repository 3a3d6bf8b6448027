//! Traces a disassembler's instructions back to their bytes, by the encodings that it shows.

use super::output::{self, Listed, Printed};
use super::source::{Kind, Source, Statement};

/// The bytes of a statement, as written.
pub fn of_statement<'s>(
    source: &'s Source,
    statement: &Statement,
) -> impl Iterator<Item = &'s str> {
    let code = source.head(statement).text.split('#').next().unwrap_or_default();
    let code = if statement.kind == Kind::Instruction { code } else { "" };
    code.split([',', ' ', '\t']).filter(|byte| !byte.is_empty())
}

/// The bytes after `encoding:`.
pub fn encoded(line: &str) -> Option<Vec<&str>> {
    Some(line.rsplit_once("encoding: [")?.1.trim_end_matches([']', ' ']).split(',').collect())
}

fn value(byte: &str) -> Option<u8> {
    match byte.strip_prefix("0x").or_else(|| byte.strip_prefix("0X")) {
        Some(digits) => u8::from_str_radix(digits, 16).ok(),
        None => byte.parse().ok(),
    }
}

/// Gives each instruction to the statement that holds its last byte. `None` unless one of them
/// spans several statements, and the encodings account for all bytes.
pub fn across_lines(source: &Source, listing: &str) -> Option<Vec<Printed>> {
    let with_owner = |(index, statement)| of_statement(source, statement).map(move |b| (index, b));
    let all: Vec<(usize, &str)> =
        source.statements.iter().enumerate().flat_map(with_owner).collect();
    let (mut rest, mut any_spans) = (&all[..], false);
    let mut printed = vec![Printed::default(); source.statements.len()];
    for lines in output::instructions(listing)? {
        let encoding = lines.iter().find_map(|line| encoded(line))?;
        let own = rest.split_off(..encoding.len())?;
        let (first, last) = (own.first()?.0, own.last()?.0);
        // An encoding is made anew, and need not be as long as what was read.
        if first != last && !own.iter().map(|(_, b)| value(b)).eq(encoding.into_iter().map(value)) {
            return None;
        }
        any_spans |= first != last;
        let listed = |line| Listed { is_hidden: first != last, ..Listed::new(line) };
        printed[last].lines.extend(lines.into_iter().map(listed));
    }
    (any_spans && rest.is_empty()).then_some(printed)
}
