//! Compares what llvm-mc makes of one statement.

use super::class::Class;
use super::comparison::{Comparison, Figure, Reason};

/// Whether llvm-mc rejects the statement. The disassembler says so with a warning.
pub fn is_error(lines: &[&str]) -> bool {
    lines.iter().any(|line| line.contains("error: ") || line.contains("warning: invalid"))
}

/// The bytes of all its encodings, as they are spelt.
fn bytes<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let encoding = |line: &&'a str| line.split_once("encoding: [")?.1.split(']').next();
    lines.iter().filter_map(encoding).flat_map(|bytes| bytes.split(',')).collect()
}

/// A check without the line number of its message, which follows from where the check stands.
fn without_line(check: &str) -> &str {
    let rest = check.strip_prefix(":[[").and_then(|rest| rest.split_once("]]"));
    rest.map_or(check, |(_, rest)| rest)
}

pub fn compare(old: &[&str], new: &[&str]) -> Option<Comparison> {
    if old.iter().copied().map(without_line).eq(new.iter().copied().map(without_line)) {
        return None;
    }
    let (before, after) = (bytes(old), bytes(new));
    let has_both = !before.is_empty() && !after.is_empty();
    let size = has_both.then(|| Figure::of_counts("bytes", before.len(), after.len()));
    let class = size.and_then(|size| size.class()).unwrap_or(Class::Other);
    let mut found = Comparison::new(class, Vec::from_iter(size));
    let (reason, note) = match (is_error(old), is_error(new)) {
        (false, true) => (Some(Reason::Rejected), "now an error"),
        (true, false) => (Some(Reason::Accepted), "no longer an error"),
        (true, true) => (None, "error reported differently"),
        _ if has_both && before != after => (Some(Reason::Encoding), "encoding changed"),
        _ => (None, "printed differently"),
    };
    found.reasons.extend(reason);
    found.notes.push(note.to_owned());
    Some(found)
}
