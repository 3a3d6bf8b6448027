//! The smallest edit to a pattern's literal text that makes it match one line of output.
//!
//! This is a weighted edit distance between the pattern's elements and the line's bytes, by
//! dynamic programming. It differs from the usual one in two ways: regular expressions and
//! variables must match as they are, and text before and after the pattern is free.

use std::ops::Range;

use super::edit_script::{EditScript, Step};
use super::tokenized::{Element, ElementKind, OutputLine, TokenizedPattern};
use crate::base::text::is_word;
use crate::filecheck::Atom;
use crate::mend::words::{TokenKind, first_token};

/// The cost of matching only a part of a word, at either end of the pattern.
const PARTIAL_WORD_COST: u32 = 3;
/// The cost of letting a variable take the blank beside a word, which its uses would not match.
const PADDED_VARIABLE_COST: u32 = 2;
/// Longer lines and patterns are not compared: the work grows with their product.
const MAX_CELLS: usize = 1 << 20;
/// How many places are tried for the end of a new pattern.
const MAX_ENDS: usize = 64;

/// Which of two equally cheap scripts is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TieBreak {
    First,
    Last,
}

/// The cheapest well-formed script that makes the pattern match and costs at most `budget`. It
/// leaves the word `kept` alone.
pub fn cheapest_script<'a>(
    pattern: &'a TokenizedPattern<'a>,
    line: OutputLine<'a>,
    budget: u32,
    tie_break: TieBreak,
    kept: Option<&str>,
) -> Option<EditScript<'a>> {
    let mut table = Table::new(pattern, line, tie_break)?;
    for row in 0..=pattern.elements.len() {
        let mut is_within_budget = false;
        for at in 0..table.columns {
            if table.cell(row, at).cost <= budget {
                is_within_budget = true;
                table.try_insertion(row, at);
                table.try_element(row, at, kept);
            }
        }
        if !is_within_budget {
            return None;
        }
    }
    let ends = table.ends(budget).into_iter().take(MAX_ENDS);
    ends.map(|(cost, end)| table.trace_back(cost, end)).find(|script| script.is_well_formed(line))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Start,
    Keep,
    Replace,
    Delete,
    Insert,
}

/// The cheapest known way to a row and an offset.
#[derive(Clone, Copy)]
struct Cell {
    cost: u32,
    /// The last operation on that way, and the offset at which it started.
    operation: Operation,
    from: u32,
}

/// The cell at `(row, at)` is for having used the first `row` elements to reach byte `at` of the
/// line. Each cell is final before it is read, and then updates those that it leads to.
struct Table<'a> {
    pattern: &'a TokenizedPattern<'a>,
    line: OutputLine<'a>,
    tie_break: TieBreak,
    /// What the pattern must cover, under `--match-full-lines`.
    required_span: Option<Range<usize>>,
    cells: Vec<Cell>,
    columns: usize,
    /// A buffer for the ends of a regular expression's matches.
    regex_ends: Vec<usize>,
}

impl<'a> Table<'a> {
    /// A table whose first row has the places where the pattern may start.
    fn new(
        pattern: &'a TokenizedPattern<'a>,
        line: OutputLine<'a>,
        tie_break: TieBreak,
    ) -> Option<Self> {
        let (text, flags) = (line.text, pattern.flags);
        let (rows, columns) = (pattern.elements.len() + 1, text.len() + 1);
        if pattern.elements.is_empty() || rows * columns > MAX_CELLS {
            return None;
        }
        let required_span = flags.match_full_lines.then(|| match flags.strict_whitespace {
            true => 0..text.len(),
            false => text.len() - text.trim_start().len()..text.trim_end().len(),
        });
        let unreached = Cell { cost: u32::MAX, operation: Operation::Start, from: 0 };
        let mut cells = vec![unreached; rows * columns];
        for at in (0..columns).filter(|&at| text.is_char_boundary(at)) {
            if required_span.as_ref().is_none_or(|span| at == span.start) {
                cells[at] = Cell { cost: boundary_cost(text, at), from: at as u32, ..unreached };
            }
        }
        Some(Self {
            pattern,
            line,
            tie_break,
            required_span,
            cells,
            columns,
            regex_ends: Vec::new(),
        })
    }

    fn cell(&self, row: usize, at: usize) -> Cell {
        self.cells[row * self.columns + at]
    }

    fn improves(&self, cost: u32, on: Cell) -> bool {
        cost < on.cost || (cost == on.cost && self.tie_break == TieBreak::Last)
    }

    /// Records an operation on these bytes of the line, if it is the best way to their end.
    fn relax(&mut self, row: usize, bytes: Range<usize>, operation: Operation, cost: u32) {
        let next_row = if operation == Operation::Insert { row } else { row + 1 };
        let cost = self.cell(row, bytes.start).cost + cost;
        if self.line.text.is_char_boundary(bytes.end)
            && self.improves(cost, self.cell(next_row, bytes.end))
        {
            self.cells[next_row * self.columns + bytes.end] =
                Cell { cost, operation, from: bytes.start as u32 };
        }
    }

    /// Adds the line's next token to the pattern.
    fn try_insertion(&mut self, row: usize, at: usize) {
        let token = first_token(&self.line.text[at..]);
        if !splits_word(self.line.text, at)
            && let Some(cost) = self.pattern.insertion_cost(row, token)
        {
            self.relax(row, at..at + token.len(), Operation::Insert, cost);
        }
    }

    /// Tries every way to use up the row's element, starting at `at`.
    fn try_element(&mut self, row: usize, at: usize, kept: Option<&str>) {
        let Some(element) = self.pattern.elements.get(row) else { return };
        match element.kind {
            ElementKind::Token(kind) => {
                let is_any_blank =
                    kind == TokenKind::Space && !self.pattern.flags.strict_whitespace;
                self.try_text(row, at, if is_any_blank { " " } else { element.text });
                if kept != Some(element.text) {
                    self.try_edits(row, at, kind);
                }
            }
            ElementKind::NonLiteral { atom: Atom::Text(value), .. } => {
                self.try_text(row, at, value)
            }
            ElementKind::NonLiteral { .. } => self.try_regex(row, at, element),
        }
    }

    /// Keeps the element, if the line has this text here.
    fn try_text(&mut self, row: usize, at: usize, text: &str) {
        let is_same = |found: &str| {
            found == text || (self.pattern.flags.ignore_case && found.eq_ignore_ascii_case(text))
        };
        if self.line.text.get(at..at + text.len()).is_some_and(is_same) {
            self.relax(row, at..at + text.len(), Operation::Keep, 0);
        }
    }

    /// Keeps the element, for each match of its regular expression that starts here.
    fn try_regex(&mut self, row: usize, at: usize, element: &Element) {
        let ElementKind::NonLiteral { atom: Atom::Regex(regex), is_wildcard } = element.kind else {
            return;
        };
        // A wildcard that got this far more cheaply has reached every end that it could from here.
        if is_wildcard && !self.improves(self.cell(row, at).cost, self.cell(row + 1, at)) {
            return;
        }
        let line = self.line.text;
        let is_padded = |text: &str| text.trim_ascii().len() < text.len();
        regex.ends(line.as_bytes(), at, &mut self.regex_ends);
        while let Some(end) = self.regex_ends.pop() {
            let pads_variable = element.is_variable() && line.get(at..end).is_some_and(is_padded);
            let cost = if pads_variable { PADDED_VARIABLE_COST } else { 0 };
            self.relax(row, at..end, Operation::Keep, cost);
        }
    }

    /// Deletes the row's token, or replaces it with what the line has here.
    fn try_edits(&mut self, row: usize, at: usize, kind: TokenKind) {
        let (pattern, line) = (self.pattern, self.line.text);
        // An edit may start inside a word only where a non-literal took the start of it.
        let follows_non_literal = row > 0 && pattern.is_non_literal(row - 1);
        if splits_word(line, at) && (!follows_non_literal || splits_number(line, at)) {
            return;
        }
        if let Some(cost) = pattern.deletion_cost(row, self.line, at) {
            self.relax(row, at..at, Operation::Delete, cost);
        }
        let token = first_token(&line[at..]);
        self.try_replacement(row, at..at + token.len());
        // In `v[[N]]` the variable takes the rest of the word.
        if kind.is_word() && pattern.is_non_literal(row + 1) && token.is_ascii() {
            for end in (at + 1..at + token.len()).filter(|&end| !splits_number(line, end)) {
                self.try_replacement(row, at..end);
            }
        }
    }

    fn try_replacement(&mut self, row: usize, bytes: Range<usize>) {
        let (before, new) = (&self.line.text[..bytes.start], &self.line.text[bytes.clone()]);
        if let Some(cost) = self.pattern.replacement_cost(row, new)
            && !self.pattern.slides_to_operand(row, cost, before)
        {
            self.relax(row, bytes, Operation::Replace, cost);
        }
    }

    /// The total cost and the offset of each place where the pattern may end, the best first.
    fn ends(&self, budget: u32) -> Vec<(u32, usize)> {
        let cost_at = |at| self.cell(self.pattern.elements.len(), at).cost;
        let mut ends: Vec<(u32, usize)> = (0..self.columns)
            .filter(|&at| self.required_span.as_ref().is_none_or(|span| at == span.end))
            .filter(|&at| cost_at(at) <= budget)
            .map(|at| (cost_at(at) + boundary_cost(self.line.text, at), at))
            .collect();
        if self.tie_break == TieBreak::Last {
            ends.reverse();
        }
        ends.sort_by_key(|&(cost, _)| cost);
        ends
    }

    /// The script that leads to this offset in the last row.
    fn trace_back(&self, cost: u32, end: usize) -> EditScript<'a> {
        let elements = &self.pattern.elements;
        let (mut row, mut at, mut steps) = (elements.len(), end, Vec::new());
        loop {
            let Cell { operation, from, .. } = self.cell(row, at);
            let text = &self.line.text[from as usize..at];
            steps.push(match operation {
                Operation::Start => break,
                Operation::Keep => Step::Keep(elements[row - 1]),
                Operation::Replace => Step::Replace(elements[row - 1], text),
                Operation::Delete => Step::Delete(elements[row - 1]),
                Operation::Insert => Step::Insert(text),
            });
            if operation != Operation::Insert {
                row -= 1;
            }
            at = from as usize;
        }
        steps.reverse();
        EditScript { steps, cost, covered: at..end }
    }
}

fn splits_word(line: &str, at: usize) -> bool {
    line[..at].ends_with(is_word) && line[at..].starts_with(is_word)
}

fn splits_number(line: &str, at: usize) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    line[..at].ends_with(is_digit) && line[at..].starts_with(is_digit)
}

/// The cost of starting or ending the pattern here.
fn boundary_cost(line: &str, at: usize) -> u32 {
    if splits_word(line, at) { PARTIAL_WORD_COST } else { 0 }
}
