//! SPIR-V, which names its functions in a table at the top of the module.

use std::collections::HashMap;
use std::ops::Range;

use super::headers::announcement;
use crate::text::Cursor;

pub struct Function<'a> {
    pub name: &'a str,
    pub label: String,
    /// The offset of the line that the label matches.
    pub line: usize,
    pub body: Range<usize>,
    pub is_first: bool,
}

/// LLVM's script checks only the function that the table names first, since its label is that
/// entry of the table. The others are labelled by their `Begin function` comment.
pub fn scan(output: &str) -> Vec<Function<'_>> {
    let mut names: HashMap<&str, (&str, usize)> = HashMap::new();
    let mut functions: Vec<Function> = Vec::new();
    let mut entries = Vec::new();
    let mut open = None;
    let mut cursor = Cursor::new(output, 0);
    while let (offset, Some(line)) = (cursor.offset(), cursor.next()) {
        let text = line.trim_ascii_start();
        if let Some((id, quoted)) = text.strip_prefix("OpName ").and_then(|r| r.split_once(' ')) {
            names.entry(id).or_insert((quoted.trim_matches('"'), offset));
        } else if let Some((id, _)) = text.split_once(" = OpFunction ") {
            let start = offset + line.len() - text.len();
            open = names.get(id).map(|&entry| (entry, start, announcement(line), cursor.offset()));
        } else if text.starts_with("OpFunctionEnd")
            && let Some(((name, entry), start, comment, second_line)) = open.take()
        {
            let end = offset + line.len() - text.len() + "OpFunctionEnd".len();
            let label = format!("-- Begin function {}", comment.unwrap_or(name));
            functions.push(Function {
                name,
                label,
                line: start,
                body: second_line..end,
                is_first: false,
            });
            entries.push((entry, start, comment.is_some()));
        }
    }
    let first = entries.iter().map(|entry| entry.0).min();
    let mut entries = entries.into_iter();
    functions.retain_mut(|function| {
        let Some((entry, start, is_announced)) = entries.next() else { return false };
        if Some(entry) == first {
            function.is_first = true;
            (function.label, function.line) = (format!("{}\"", function.name), entry);
            function.body.start = start;
        }
        function.is_first || is_announced
    });
    functions
}
