//! The selection DAGs that `-debug-only=isel` prints.

use std::ops::Range;

use super::headers::Opening;
use crate::base::text::Cursor;

/// The selected DAG of each function's first block.
pub fn scan(output: &str) -> Vec<(Opening<'_>, Range<usize>)> {
    let mut found = Vec::new();
    let mut open = None;
    let mut cursor = Cursor::new(output, 0);
    while let (offset, Some(line)) = (cursor.offset(), cursor.next()) {
        let title = line.strip_prefix("Selected selection DAG: %bb.0 '");
        if let Some((name, _)) = title.and_then(|title| title.split_once(':')) {
            open = open.or(Some((Opening { name, line: offset, separator: ':' }, cursor.offset())));
        } else if line.starts_with("Total amount of phi nodes to update:")
            && let Some((opening, start)) = open.take()
        {
            found.push((opening, start..start.max(offset - 1)));
        }
    }
    found
}
