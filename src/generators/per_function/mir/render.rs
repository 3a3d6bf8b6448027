//! Turns a body of MIR into check lines.

use super::GAP;
use crate::base::text::{indent, lines};
use crate::generators::per_function::body::Body;

pub struct Style {
    /// Whether the first line, a lone block's label, goes unchecked.
    pub skips_block_label: bool,
    pub uses_next: bool,
    pub has_fixed_stack: bool,
}

fn checked<'a>(body: &'a Body, style: &Style) -> impl Iterator<Item = &'a str> {
    lines(&body.text).skip(usize::from(style.skips_block_label))
}

/// How far the first checked line is indented. `None` if there is nothing to check.
pub fn depth(body: &Body, style: &Style) -> Option<usize> {
    checked(body, style).find(|line| *line != GAP).map(indent)
}

/// Appends one block. `lead` is the comment marker with the prefix, such as `  ; GCN`.
pub fn block(out: &mut String, lead: &str, label: &str, body: &Body, style: &Style) {
    out.extend([lead, "-LABEL: ", label, "\n"]);
    if style.has_fixed_stack {
        out.extend([lead, ": fixedStack:\n"]);
        for line in lines(&body.fixed_stack) {
            out.extend([lead, "-NEXT: ", line, "\n"]);
        }
    }
    let depth = depth(body, style).unwrap_or(0);
    let mut follows_check = false;
    for line in checked(body, style) {
        if line == GAP {
            follows_check = false;
        } else if line.trim_ascii().is_empty() {
            // The line holds indentation, so `-EMPTY` would not match it. After a gap it is not next.
            if style.uses_next && follows_check {
                out.extend([lead, "-NEXT: {{", line, "$}}\n"]);
            }
        } else {
            let suffix = if follows_check && style.uses_next { "-NEXT: " } else { ": " };
            out.extend([lead, suffix, line.get(depth..).unwrap_or(line).trim_ascii_end(), "\n"]);
            follows_check = true;
        }
    }
}
