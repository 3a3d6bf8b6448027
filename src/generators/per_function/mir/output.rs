//! Finds the functions in the MIR that llc prints.

use crate::base::text::Cursor;
use crate::generators::per_function::body::Format;
use crate::generators::per_function::listing::Printed;
use crate::syntax::mir::scalar;

pub fn is_mir(output: &str) -> bool {
    output.starts_with("---\nname:") || output.contains("\n---\nname:")
}

/// Whether LLVM's script can read this name.
pub fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
}

pub fn read(output: &str) -> Vec<Printed<'_>> {
    let mut functions = Vec::new();
    let mut cursor = Cursor::new(output, 0);
    while let Some(line) = cursor.next() {
        if line == "---" {
            functions.extend(document(&mut cursor));
        }
    }
    functions
}

fn document<'a>(cursor: &mut Cursor<'a>) -> Option<Printed<'a>> {
    let name_line = cursor.offset();
    let written = cursor.next()?.strip_prefix("name:")?.trim_ascii();
    let (mut fixed_stack, mut in_fixed_stack) = (0..0, false);
    let start = loop {
        let line = cursor.next().filter(|line| *line != "...")?;
        if line.starts_with("body:") {
            break cursor.offset();
        } else if line.starts_with("fixedStack:") {
            (fixed_stack, in_fixed_stack) = (cursor.offset()..cursor.offset(), true);
        } else if in_fixed_stack && line.starts_with(' ') {
            fixed_stack.end = cursor.offset();
        } else {
            in_fixed_stack = false;
        }
    };
    let end = loop {
        let offset = cursor.offset();
        if cursor.next()? == "..." {
            break start.max(offset - 1);
        }
    };
    let label = format!("name: {written}");
    Some(Printed {
        is_hidden: !is_plain_name(written),
        fixed_stack,
        ..Printed::new(scalar(written), label, name_line, start..end, Format::Mir)
    })
}
