//! Tells the blocks that a generator wrote from directives that a person added to its test.

use crate::syntax::{Kind, TestFile};

/// For each line, whether it belongs to a generated block.
pub fn lines(file: &TestFile) -> Vec<bool> {
    // Generators for llvm-mca and llvm-mc write no labels, so nothing sets their lines apart.
    if file.notes.iter().any(|note| note.script_name().starts_with("update_mc")) {
        return vec![true; file.lines.len()];
    }
    let mut generated = vec![false; file.lines.len()];
    if file.notes.is_empty() {
        return generated;
    }
    // A block is a label and the directives of its prefix that follow without a break.
    let mut block = None;
    for (index, line) in file.lines.iter().enumerate() {
        block = match line.directive {
            Some(directive) if directive.kind == Kind::Label => Some(directive.prefix),
            Some(directive) => block.filter(|prefix| *prefix == directive.prefix),
            None => None,
        };
        generated[index] = block.is_some();
    }
    generated
}
