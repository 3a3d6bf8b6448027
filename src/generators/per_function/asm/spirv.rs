//! SPIR-V, which names its functions in a table at the top of the module.

use std::collections::HashMap;

use super::Scrub;
use super::headers::announcement;
use crate::base::text::Cursor;
use crate::generators::per_function::body::Format;
use crate::generators::per_function::listing::Printed;

const LAST: &str = "OpFunctionEnd";

/// LLVM's script labels a function by its entry in the table, so it can check only one: that of
/// the first entry, unless a parameter or a call comes first. The others are labelled by their
/// `Begin function` comment.
pub fn read(output: &str) -> Vec<Printed<'_>> {
    let mut entries: HashMap<&str, (&str, usize)> = HashMap::new();
    let mut first_entry = usize::MAX;
    // Each function as the script would check it, and as its comment allows.
    let mut found: Vec<(Printed, Option<Printed>)> = Vec::new();
    let mut open = None;
    let mut cursor = Cursor::new(output, 0);
    while let (offset, Some(line)) = (cursor.offset(), cursor.next()) {
        let text = line.trim_ascii_start();
        let start = offset + line.len() - text.len();
        if let Some((id, quoted)) = text.strip_prefix("OpName ").and_then(|r| r.split_once(' ')) {
            entries.entry(id).or_insert((quoted.trim_matches('"'), offset));
        } else if let Some((id, rest)) = text.split_once(" = OpFunction")
            && let Some(&(name, entry)) = entries.get(id)
        {
            first_entry = first_entry.min(entry);
            if rest.starts_with(' ') {
                open = Some((name, entry, start..cursor.offset(), announcement(line)));
            }
        } else if text.starts_with(LAST)
            && let Some((name, entry, header, comment)) = open.take()
        {
            let printed = |label, line, from| {
                Printed::new(name, label, line, from..start + LAST.len(), Format::Asm(Scrub::Space))
            };
            let by_comment = comment.map(|named| Printed {
                is_hidden: true,
                ..printed(format!("-- Begin function {named}"), header.start, header.end)
            });
            found.push((printed(name.to_owned(), entry, header.start), by_comment));
        }
    }
    (found.into_iter())
        .filter_map(
            |(by_entry, other)| if by_entry.line == first_entry { Some(by_entry) } else { other },
        )
        .collect()
}
