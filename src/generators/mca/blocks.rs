//! Cuts llvm-mca's reports into blocks, and lines up those that several reports have.

use std::collections::HashMap;

use crate::base::text::lines;

/// The lines of each block. One blank line ends a block, and each further pair is an empty block.
pub fn split(report: &str) -> Vec<Vec<&str>> {
    let (mut blocks, mut block) = (Vec::new(), Vec::new());
    // Whether the line break before this line already belongs to the end of a block.
    let mut is_break_taken = true;
    for line in lines(report) {
        if !line.trim().is_empty() {
            block.push(line);
            is_break_taken = false;
        } else if std::mem::replace(&mut is_break_taken, false) {
            continue;
        } else {
            blocks.push(std::mem::take(&mut block));
            is_break_taken = true;
        }
    }
    blocks.push(block);
    for last in blocks.iter_mut().filter_map(|block| block.last_mut()) {
        *last = last.trim_end();
    }
    blocks
}

/// The number of the empty block.
const EMPTY: usize = 0;

/// Each report's blocks, with empty ones added so that equal blocks tend to have equal positions.
///
/// A block moves down to the lowest position at which any report first has it, unless it is the
/// first or follows an empty one. Reports join one by one, and a move can call for further moves.
pub fn align<'r, 't>(reports: &'r [Vec<Vec<&'t str>>]) -> Vec<Vec<&'r [&'t str]>> {
    let mut blocks: Vec<&[&str]> = vec![&[]];
    let mut numbers = HashMap::from([(blocks[EMPTY], EMPTY)]);
    let mut columns: Vec<Vec<usize>> = Vec::new();
    let mut lowest = Vec::new();
    for report in reports {
        let number = |block: &'r Vec<&'t str>| {
            *numbers.entry(block).or_insert_with(|| {
                blocks.push(block);
                blocks.len() - 1
            })
        };
        columns.push(report.iter().map(number).collect());
        lowest.resize(blocks.len(), 0);
        let mut changed = Some(columns.len() - 1);
        while let Some(column) = changed {
            note_positions(&columns[column], &mut lowest);
            changed = columns.iter_mut().position(|column| move_one_block(column, &lowest));
        }
    }
    columns.iter().map(|column| column.iter().map(|&number| blocks[number]).collect()).collect()
}

fn note_positions(column: &[usize], lowest: &mut [usize]) {
    let mut is_seen = vec![false; lowest.len()];
    for (position, &block) in column.iter().enumerate() {
        if block != EMPTY && !std::mem::replace(&mut is_seen[block], true) {
            lowest[block] = lowest[block].max(position);
        }
    }
}

fn move_one_block(column: &mut Vec<usize>, lowest: &[usize]) -> bool {
    let is_too_high = |&at: &usize| column[at - 1] != EMPTY && at < lowest[column[at]];
    let Some(at) = (1..column.len()).find(is_too_high) else { return false };
    column.splice(at..at, vec![EMPTY; lowest[column[at]] - at]);
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blank_lines_end_blocks_in_pairs() {
        let blocks = split("\n a \nb \n  \n\nc\n\n\n\nd\n");
        assert_eq!(blocks, [vec![" a ", "b"], vec!["c"], vec![], vec!["d"]]);
    }

    #[test]
    fn a_block_that_one_report_lacks_leaves_a_gap_in_it() {
        let reports = ["top\n\nextra\n\nend", "top\n\nend\n\nmore"].map(split);
        let shown = |column: &Vec<&[&str]>| {
            column.iter().map(|block| block.concat()).collect::<Vec<_>>().join(",")
        };
        let aligned: Vec<String> = align(&reports).iter().map(shown).collect();
        assert_eq!(aligned, ["top,extra,end", "top,,end,more"]);
    }
}
