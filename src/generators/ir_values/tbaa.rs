//! From version 6 on, the variable of a `!tbaa` tag is named after the type that is accessed.

use std::collections::HashMap;

use memchr::memmem;

use crate::base::text::{is_word, lines, take_while};

/// For each tag, such as `!5`, what stands before `TBAA` in its variable's name. Empty unless
/// every tag has the usual form.
pub fn type_names(output: &str) -> HashMap<&str, String> {
    const LEAD: &str = "!tbaa ";
    let mut tags = memmem::find_iter(output.as_bytes(), LEAD).peekable();
    if tags.peek().is_none() {
        return HashMap::new();
    }
    let nodes: HashMap<&str, &str> = (lines(output).filter(|line| line.starts_with('!')))
        .filter_map(|line| line.strip_suffix('}')?.split_once(" = !{"))
        .collect();
    let named = |at: usize| {
        let (tag, _) = take_while(&output[at + LEAD.len()..], |c| c == '!' || c.is_ascii_digit());
        let accessed = nodes.get(nodes.get(tag)?.split(',').nth(1)?.trim())?;
        let name = accessed.split(',').next()?.strip_prefix("!\"")?.strip_suffix('"')?;
        Some((tag, spelt(name)))
    };
    tags.map(named).collect::<Option<_>>().unwrap_or_default()
}

fn spelt(name: &str) -> String {
    let plain = |name| if str::starts_with(name, "omnipotent") { "char" } else { name };
    let name = match name.split_once(' ') {
        Some((depth, pointee)) if depth.starts_with('p') => format!("{}ptr", plain(pointee)),
        _ if name.starts_with("any") => "anyptr".to_owned(),
        _ => plain(name).to_owned(),
    };
    let lead = if name.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    let name = name.replace(|c: char| !c.is_ascii() || !is_word(c), "_");
    format!("{lead}{}_", name.to_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tags_are_named_after_the_accessed_type() {
        let output = "load, !tbaa !0\n!0 = !{!2, !1, i64 0}\n!1 = !{!\"p1 long long\", !3}\n";
        assert_eq!(type_names(output)["!0"], "LONG_LONGPTR_");
        assert!(type_names(&output.replace("!\"p1 long long\"", "!4")).is_empty());
    }
}
