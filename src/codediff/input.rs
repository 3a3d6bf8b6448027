//! Whether the compiler was given the same function on both sides.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::model::Unit;
use crate::syntax::TestFile;

/// A hash of each function's IR or MIR, without comments and layout.
pub fn digests<'a>(file: &TestFile<'a>) -> HashMap<Unit<'a>, u64> {
    let groups = attribute_groups(file);
    let mut hashers: HashMap<Unit, DefaultHasher> = HashMap::new();
    for function in &file.functions {
        let hasher = hashers.entry(Unit::function(function)).or_default();
        for line in file.lines[function.span.clone()].iter().filter(|line| !line.is_comment()) {
            for word in without_comment(line.text).split_ascii_whitespace() {
                // An attribute group counts by what it holds, since the numbers shift.
                groups.get(word).unwrap_or(&word).hash(hasher);
            }
        }
    }
    hashers.into_iter().map(|(function, hasher)| (function, hasher.finish())).collect()
}

/// `#0` with `{ optsize }`, for the line `attributes #0 = { optsize }`.
fn attribute_groups<'a>(file: &TestFile<'a>) -> HashMap<&'a str, &'a str> {
    let lines = file.lines.iter().map(|line| line.text.trim_ascii_start());
    let groups = lines.filter_map(|text| text.strip_prefix("attributes ")?.split_once('='));
    groups.map(|(number, attributes)| (number.trim(), attributes.trim())).collect()
}

/// A line whose first `;` is in a string is left whole.
fn without_comment(text: &str) -> &str {
    match text.split_once(';') {
        Some((code, _)) if code.matches('"').count() % 2 == 0 => code,
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_attributes_count_but_comments_and_numbering_do_not() {
        let text =
            "define void @f() #0 {\n; CHECK: a\n  ret void ; b\n}\nattributes #0 = { optsize }\n";
        let digest =
            |text: &str| digests(&TestFile::parse("t.ll", text))[&Unit::function_named("f")];
        for (from, to, is_same) in [
            ("CHECK: a", "CHECK: c", true),
            ("  ret void ; b", "ret  void", true),
            ("#0", "#7", true),
            ("ret void", "unreachable", false),
            ("optsize", "minsize", false),
        ] {
            assert_eq!(digest(text) == digest(&text.replace(from, to)), is_same, "{to}");
        }
    }
}
