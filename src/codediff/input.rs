//! Whether the compiler was given the same input for a unit on both sides.

use std::cell::OnceCell;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::units::Content;
use crate::model::Unit;
use crate::model::coverage::UnitKind;
use crate::syntax::{Kind, Line, TestFile};

/// Works out only what it is asked, since most units do not change.
pub struct Inputs<'a> {
    file: &'a TestFile<'a>,
    attribute_groups: OnceCell<HashMap<&'a str, &'a str>>,
    whole_file: OnceCell<u64>,
}

impl<'a> Inputs<'a> {
    pub fn new(file: &'a TestFile<'a>) -> Self {
        Self { file, attribute_groups: OnceCell::new(), whole_file: OnceCell::new() }
    }

    /// A hash of the input without comments and layout. `None` for a statement, which is its own.
    pub fn digest(&self, unit: Unit, content: &Content) -> Option<u64> {
        if unit.kind == UnitKind::Statement {
            return None;
        }
        if !content.functions.is_empty() {
            return Some(self.of_functions(&content.functions));
        }
        // In C, a function follows its checks and ends before the next ones.
        let below = &self.file.lines[content.stretches.first()?.directives[0].0..];
        let is_label = |line: &Line| line.directive.is_some_and(|d| d.kind == Kind::Label);
        let start = (unit.kind == UnitKind::Function && self.file.functions.is_empty())
            .then(|| below.iter().position(is_source))
            .flatten();
        Some(match start {
            Some(start) => of_source(below[start..].iter().take_while(|line| !is_label(line))),
            None => *self.whole_file.get_or_init(|| of_source(&self.file.lines)),
        })
    }

    fn of_functions(&self, functions: &[usize]) -> u64 {
        let groups = self.attribute_groups.get_or_init(|| attribute_groups(self.file));
        let mut hasher = FixedState::default().build_hasher();
        let lines =
            functions.iter().flat_map(|&f| &self.file.lines[self.file.functions[f].span.clone()]);
        for line in lines.filter(|line| !line.is_comment()) {
            for word in without_comment(line.text).split_ascii_whitespace() {
                // An attribute group counts by what it holds, since the numbers shift.
                let group = word.starts_with('#').then(|| groups.get(word)).flatten();
                group.unwrap_or(&word).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

/// C's `#pragma` is no comment.
fn is_source(line: &Line) -> bool {
    let is_for_preprocessor =
        || matches!(line.text.trim_ascii_start().as_bytes(), [b'#', b'a'..=b'z', ..]);
    !line.is_blank() && line.directive.is_none() && (!line.is_comment() || is_for_preprocessor())
}

fn of_source<'l>(lines: impl IntoIterator<Item = &'l Line<'l>>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    let source = lines.into_iter().filter(|line| is_source(line));
    source
        .flat_map(|line| line.text.split_ascii_whitespace())
        .for_each(|word| word.hash(&mut hasher));
    hasher.finish()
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
    use crate::codediff::side::Side;
    use crate::model::{Test, Unit};

    fn assert_sameness(name: &str, text: &str, edits: &[(&str, &str, bool)]) {
        let digest = |text: &str| {
            Side::new(&Test::read(name, text).unwrap()).input(Unit::function_named("f")).unwrap()
        };
        for (from, to, is_same) in edits {
            assert_eq!(digest(text) == digest(&text.replace(from, to)), *is_same, "{to}");
        }
    }

    #[test]
    fn code_and_attributes_count_but_comments_and_numbering_do_not() {
        let text =
            "define void @f() #0 {\n; CHECK: a\n  ret void ; b\n}\nattributes #0 = { optsize }\n";
        let edits = [
            ("CHECK: a", "CHECK: c", true),
            ("  ret void ; b", "ret  void", true),
            ("#0", "#7", true),
            ("ret void", "unreachable", false),
            ("optsize", "minsize", false),
        ];
        assert_sameness("t.ll", text, &edits);
    }

    #[test]
    fn a_function_in_c_is_the_code_below_its_checks() {
        let text = "// RUN: %clang_cc1 %s | FileCheck %s\n// CHECK-LABEL: @f(\n// why\nvoid f() {\n\
                    #pragma one\n  a(); b();\n}\n// CHECK-LABEL: @g(\nvoid g() { c(); }\n";
        let edits = [
            ("why", "how", true),
            ("c()", "d()", true),
            ("b()", "d()", false),
            ("one", "two", false),
        ];
        assert_sameness("t.c", text, &edits);
    }
}
