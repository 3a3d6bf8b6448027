//! The smallest edit to a pattern's literal text that makes it match one line of output.
//!
//! This is an edit distance over words. Regular expressions and variables must match as they
//! are, and whatever the line has before and after the pattern is free.

use std::ops::Range;

use super::script::{Element, Part, Script, Step, Target, ends_line, is_bracket};
use super::words::{Class, REWORD, first_token, replacement_cost, tokens};
use crate::base::text::is_word;
use crate::filecheck::{Atom, Flags, Pattern, Piece, Search};

/// The cost of matching only a part of a word, at either end of the pattern.
const PARTIAL_WORD: u32 = 3;
/// Longer lines and patterns are not compared: the work grows with their product.
const MAX_CELLS: usize = 1 << 20;
/// How many places are tried for the end of a new pattern.
const MAX_ENDS: usize = 64;

/// A pattern in the form that is compared with lines.
pub struct Template<'a> {
    elements: Vec<Element<'a>>,
    flags: &'a Flags,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Move {
    Start,
    Keep,
    Replace,
    Delete,
    Insert,
}

/// The cheapest way to have used some elements and reached some offset.
#[derive(Clone, Copy)]
struct Cell {
    cost: u32,
    from: u32,
    by: Move,
}

/// Which of two equally cheap scripts is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tie {
    First,
    Last,
}

struct Table {
    cells: Vec<Cell>,
    width: usize,
    tie: Tie,
}

impl Table {
    fn cell(&self, element: usize, at: usize) -> Cell {
        self.cells[element * self.width + at]
    }

    fn offer(&mut self, element: usize, at: usize, cost: u32, from: usize, by: Move) {
        let cell = &mut self.cells[element * self.width + at];
        if cost < cell.cost || (cost == cell.cost && self.tie == Tie::Last) {
            *cell = Cell { cost, from: from as u32, by };
        }
    }
}

impl<'a> Template<'a> {
    pub fn new(pattern: &Pattern<'a>, search: &'a Search, flags: &'a Flags) -> Self {
        let mut elements = Vec::new();
        for ((span, piece), atom) in pattern.pieces.iter().zip(&search.atoms) {
            if let Piece::Literal(text) = piece {
                let element = |text| Element { text, part: Part::Token(Class::of(text)) };
                elements.extend(tokens(text).map(element));
                continue;
            }
            // A variable of this same line could be whatever its definition allows.
            let atom = if let Atom::Again(first) = atom { &search.atoms[*first] } else { atom };
            let is_wildcard = matches!(atom, Atom::Regex(regex) if regex.is_wildcard());
            let text = &pattern.text[span.clone()];
            elements.push(Element { text, part: Part::Hole { atom, is_wildcard } });
        }
        Self { elements, flags }
    }

    pub fn has_wildcard(&self) -> bool {
        self.elements.iter().any(Element::is_wildcard)
    }

    /// The cheapest script that costs at most `budget`.
    pub fn fit(&self, target: Target<'a>, budget: u32, tie: Tie) -> Option<Script<'a>> {
        let (line, count) = (target.text, self.elements.len());
        let width = line.len() + 1;
        if width * (count + 1) > MAX_CELLS || count == 0 {
            return None;
        }
        let unreached = Cell { cost: u32::MAX, from: 0, by: Move::Start };
        let mut table = Table { cells: vec![unreached; width * (count + 1)], width, tie };
        let whole = self.whole_line(line);
        for at in (0..width).filter(|&at| line.is_char_boundary(at)) {
            if whole.as_ref().is_none_or(|whole| at == whole.start) {
                table.offer(0, at, partial_word(line, at), at, Move::Start);
            }
        }
        let mut ends = Vec::new();
        for index in 0..=count {
            let mut is_alive = false;
            for at in 0..width {
                if table.cell(index, at).cost <= budget {
                    is_alive = true;
                    self.insert(&mut table, index, at, line);
                    self.consume(&mut table, index, at, target, &mut ends);
                }
            }
            if !is_alive {
                return None;
            }
        }
        let mut ends: Vec<(u32, usize)> = (0..width)
            .filter(|&at| whole.as_ref().is_none_or(|whole| at == whole.end))
            .filter(|&at| table.cell(count, at).cost <= budget)
            .map(|at| (table.cell(count, at).cost + partial_word(line, at), at))
            .collect();
        ends.sort_by_key(|&(cost, at)| (cost, if tie == Tie::First { at } else { width - at }));
        let scripts = ends.into_iter().map(|(cost, end)| self.trace(&table, line, cost, end));
        scripts.take(MAX_ENDS).find(|script| script.is_whole(target))
    }

    /// What a pattern must cover under `--match-full-lines`.
    fn whole_line(&self, line: &str) -> Option<Range<usize>> {
        self.flags.match_full_lines.then(|| match self.flags.strict_whitespace {
            true => 0..line.len(),
            false => line.len() - line.trim_start().len()..line.trim_end().len(),
        })
    }

    fn insert(&self, table: &mut Table, index: usize, at: usize, line: &str) {
        let token = first_token(&line[at..]);
        let is_allowed = (index > 0 || self.flags.match_full_lines) && !splits_word(line, at);
        if is_allowed && !token.is_empty() && token != "\n" {
            let cost = match Class::of(token) {
                Class::Space => 1,
                Class::Punctuation => 3,
                Class::Number | Class::Name => 6,
            };
            let cost = table.cell(index, at).cost + cost;
            table.offer(index, at + token.len(), cost, at, Move::Insert);
        }
    }

    /// Offers every way to use up one element, starting at `at`.
    fn consume(
        &self,
        table: &mut Table,
        index: usize,
        at: usize,
        target: Target,
        ends: &mut Vec<usize>,
    ) {
        let Some(element) = self.elements.get(index) else { return };
        let (line, so_far) = (target.text, table.cell(index, at).cost);
        // A wildcard that got this far more cheaply has offered every end that it could from here.
        let passing = table.cell(index + 1, at);
        if element.is_wildcard() && passing.cost < so_far + u32::from(table.tie == Tie::First) {
            return;
        }
        let mut offer = |end: usize, cost: u32, by: Move| {
            if line.is_char_boundary(end) {
                table.offer(index + 1, end, so_far + cost, at, by);
            }
        };
        let (kept, class) = match element.part {
            Part::Token(Class::Space) if !self.flags.strict_whitespace => (" ", Some(Class::Space)),
            Part::Token(class) => (element.text, Some(class)),
            Part::Hole { atom: Atom::Text(text), .. } => (text.as_str(), None),
            Part::Hole { atom, .. } => {
                if let Atom::Regex(regex) = atom {
                    regex.ends(line.as_bytes(), at, ends);
                }
                // A variable that took the blank beside a word would not match where it is used.
                let has_blank_edge = |end: usize| {
                    line.get(at..end).is_some_and(|text| text.trim_ascii().len() < text.len())
                };
                let cost = |end| 2 * u32::from(element.is_variable() && has_blank_edge(end));
                return ends.drain(..).for_each(|end| offer(end, cost(end), Move::Keep));
            }
        };
        let is_same = |found: &str| {
            found == kept || (self.flags.ignore_case && found.eq_ignore_ascii_case(kept))
        };
        if line.get(at..at + kept.len()).is_some_and(is_same) {
            offer(at + kept.len(), 0, Move::Keep);
        }
        let Some(class) = class else { return };
        let follows_hole = index > 0 && self.is_hole(index - 1);
        if splits_word(line, at) && (!follows_hole || splits_number(line, at)) {
            return;
        }
        if let Some(cost) = self.deletion(index, class, at, target) {
            offer(at, cost, Move::Delete);
        }
        let token = first_token(&line[at..]);
        if let Some(cost) = self.replacement(index, class, token) {
            offer(at + token.len(), cost, Move::Replace);
        }
        // In `v[[N]]` the hole takes the rest of the word.
        if class.is_word() && self.is_hole(index + 1) && token.is_ascii() {
            for length in (1..token.len()).filter(|length| !splits_number(line, at + length)) {
                if let Some(cost) = self.replacement(index, class, &token[..length]) {
                    offer(at + length, cost, Move::Replace);
                }
            }
        }
    }

    fn is_hole(&self, index: usize) -> bool {
        self.elements.get(index).is_some_and(|e| matches!(e.part, Part::Hole { .. }))
    }

    fn deletion(&self, index: usize, class: Class, at: usize, target: Target) -> Option<u32> {
        let (before, after) = target.text.split_at(at);
        let is_cut = match self.elements[index].text {
            // Brackets may go in pairs.
            "(" | ")" => false,
            _ if index == 0 => !(target.starts_line && before.trim().is_empty()),
            // `name:` defines what `name` only mentions.
            text => index + 1 == self.elements.len() && (text == ":" || !ends_line(after)),
        };
        // What a variable takes is checked where it is used. A wildcard would just take it over.
        let opens_line = self.elements[..index].iter().all(|element| !element.is_content());
        let is_taken_over = self.borders_wildcard(index, Element::is_content)
            && !(opens_line && self.elements[index..].iter().any(Element::is_variable));
        match class {
            _ if is_cut => None,
            Class::Space => Some(1),
            _ if is_taken_over => None,
            Class::Punctuation if matches!(self.elements[index].text, "[" | "{") => Some(10),
            Class::Punctuation => Some(3),
            Class::Number => Some(8),
            Class::Name => Some(11),
        }
    }

    /// Whether the nearest element of some kind, on either side, is a wildcard.
    fn borders_wildcard(&self, index: usize, counts: impl Fn(&Element<'a>) -> bool) -> bool {
        let before = self.elements[..index].iter().rev().find(|element| counts(element));
        let after = self.elements[index + 1..].iter().find(|element| counts(element));
        before.into_iter().chain(after).any(Element::is_wildcard)
    }

    fn replacement(&self, index: usize, class: Class, new: &str) -> Option<u32> {
        let old = self.elements[index].text;
        let is_edge = index == 0 || index + 1 == self.elements.len();
        match (class, Class::of(new)) {
            _ if new.is_empty() || new == old || new == "\n" => None,
            (Class::Space, Class::Space) => Some(1),
            (Class::Punctuation, Class::Punctuation) => {
                (!is_edge && !is_bracket(old) && !is_bracket(new)).then_some(5)
            }
            (_, other) if !class.is_word() || !other.is_word() => None,
            _ => {
                // With only a wildcard to hold it in place, any word of the line would do.
                let cost = replacement_cost(old, new);
                let is_mark =
                    |element: &Element| !matches!(element.part, Part::Token(Class::Space));
                (cost + 2 < REWORD
                    || class == Class::Number
                    || !self.borders_wildcard(index, is_mark))
                .then_some(cost)
            }
        }
    }

    fn trace(&self, table: &Table, line: &'a str, cost: u32, end: usize) -> Script<'a> {
        let (mut index, mut at, mut steps) = (self.elements.len(), end, Vec::new());
        loop {
            let cell = table.cell(index, at);
            let text = &line[cell.from as usize..at];
            index -= usize::from(!matches!(cell.by, Move::Insert | Move::Start));
            steps.push(match cell.by {
                Move::Start => break,
                Move::Keep => Step::Keep(self.elements[index]),
                Move::Replace => Step::Replace(self.elements[index], text),
                Move::Delete => Step::Delete(self.elements[index]),
                Move::Insert => Step::Insert(text),
            });
            at = cell.from as usize;
        }
        steps.reverse();
        Script { steps, cost, covered: at..end }
    }
}

fn splits_word(line: &str, at: usize) -> bool {
    line[..at].ends_with(is_word) && line[at..].starts_with(is_word)
}

fn splits_number(line: &str, at: usize) -> bool {
    at > 0
        && line.as_bytes().get(at - 1..=at).is_some_and(|pair| pair.iter().all(u8::is_ascii_digit))
}

fn partial_word(line: &str, at: usize) -> u32 {
    if splits_word(line, at) { PARTIAL_WORD } else { 0 }
}
