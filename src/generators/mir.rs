//! The generator of `update_mir_test_checks.py`: checks in the body of each function.

use std::collections::HashSet;

use super::per_function::insertion::{
    InsertionPoint, InsertionPoints, Source, Visibility, opens_definition,
};
use super::per_function::{PerFunction, Rules};
use super::{NoteRules, ScriptInfo};
use crate::base::release::{Behaviour, Release};
use crate::base::text::{indent, take_while};
use crate::generators::per_function::mir::{is_block_label, is_plain_name};
use crate::lit::shell::Command;
use crate::prefix::assign::Order;
use crate::syntax::options::Key;
use crate::syntax::{Form, Line, TestFile};

pub const GENERATOR: PerFunction = PerFunction {
    script: ScriptInfo {
        name: "mir",
        file: "update_mir_test_checks.py",
        tool: "llc",
        checks_machine_code: true,
        note: Some(NoteRules {
            options: &[Key::RemoveCommonPrefixes, Key::PrintFixedStack],
            also_obeys: &[Key::GeneratedFunctions, Key::Tool, Key::DefaultMarch],
            saves_options: |release| release.has(Behaviour::MirNoteArguments),
            removes_old_notes: |release| release.has(Behaviour::MirRemovesStaleNotes),
            falls_back_to_script: false,
            marker: |file| file.comment_marker(),
        }),
    },
    suits,
    accepts,
    rules: |release| Rules {
        order: Order::MostUsedFirst,
        writes_assembly: false,
        shares_prefixes: release.has(Behaviour::MirSharedPrefixes),
        separates_blocks: release.has(Behaviour::MirSeparators),
        lists_unused_prefixes: false,
        checks_ir: false,
    },
    insertion_points,
};

fn suits(file: &TestFile, commands: &[&Command]) -> bool {
    let prints_mir = |llc: &&Command| {
        ["run-pass", "passes", "stop-after", "stop-before"].iter().any(|o| llc.value(o).is_some())
    };
    !commands.is_empty()
        && if file.is_mir() {
            commands.iter().any(prints_mir)
        } else {
            commands.iter().all(prints_mir)
        }
}

/// The script cuts a line at its first `|`, and wants llc before it and FileCheck after.
fn accepts(line: &str, _tool: Option<&str>, _: Release) -> bool {
    line.split_once('|').is_some_and(|(first, rest)| {
        first.trim_start().starts_with("llc ") && rest.trim_start().starts_with("FileCheck ")
    })
}

/// Where the script takes itself to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Outside,
    Document,
    /// Below the `name:` on this line.
    Function(usize),
    /// Below the `define` on this line.
    Definition(usize),
}

fn names_a_function(line: &Line) -> bool {
    let value = line.text.trim_start_matches(' ').strip_prefix("name:");
    value.and_then(|value| value.trim_start().get(..1)).is_some_and(is_plain_name)
}

/// The place at which the script reads each line.
fn places(file: &TestFile) -> Vec<Place> {
    let mut place = Place::Outside;
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '.');
    let step = |(index, line): (usize, &Line)| {
        let (before, text) = (place, line.text.trim_ascii_start());
        place = match place {
            Place::Outside if line.text.trim_end_matches(['|', ' ']) == "---" => Place::Document,
            Place::Outside if opens_definition(text, in_name, false) => Place::Definition(index),
            Place::Document if names_a_function(line) => Place::Function(index),
            Place::Document | Place::Function(_) if text == "..." => Place::Outside,
            Place::Definition(_) if text == "}" => Place::Outside,
            same => same,
        };
        before
    };
    file.lines.iter().enumerate().map(step).collect()
}

struct Finder<'a> {
    source: &'a Source<'a>,
    places: Vec<Place>,
    drops_separators: bool,
}

fn insertion_points(source: &Source) -> InsertionPoints {
    let file = source.file;
    let drops_separators = source.settings.release().has(Behaviour::MirSeparators);
    let finder = Finder { source, places: places(file), drops_separators };
    let in_mir: HashSet<_> =
        file.functions.iter().filter(|f| f.is_mir()).map(|f| (f.part, f.name)).collect();
    let mut found = InsertionPoints::default();
    let mut has_point = vec![false; file.functions.len()];
    for (index, function) in file.functions.iter().enumerate() {
        let point = match function.form {
            Form::Mir { name_line, body_line } => {
                body_line.map(|body_line| finder.mir_point(index, name_line, body_line))
            }
            Form::Ir { .. } if in_mir.contains(&(function.part, function.name)) => None,
            Form::Ir { header_end, .. } => Some(finder.ir_point(index, header_end)),
        };
        has_point[index] = point.is_some();
        found.points.extend(point);
    }
    let is_stray = |&line: &usize| {
        finder.places[line] != Place::Outside
            && !source.settings.names_a_function(line)
            && finder.is_old(line)
            && match (file.function_at(line), finder.places[line]) {
                (Some(function), _) => !has_point[function] || !source.is_check(line),
                // Checks between two functions are no part of either, whatever the script thinks.
                (None, place) => place == Place::Document || !source.is_check(line),
            }
    };
    found.stray_lines = (0..file.lines.len()).filter(is_stray).collect();
    found
}

impl Finder<'_> {
    fn is_old(&self, line: usize) -> bool {
        let is_separator = || self.source.file.lines[line].text.trim_ascii_start() == ";";
        self.source.settings.is_enabled(line)
            && (self.source.is_check(line) || (self.drops_separators && is_separator()))
    }

    fn point(&self, function: usize, at: usize, opener: usize, expected: Place) -> InsertionPoint {
        let is_recognised = self.places.get(opener + 1) == Some(&expected);
        let visibility = Visibility::new(is_recognised, self.places[opener] != Place::Outside);
        let span = self.source.file.functions[function].span.clone();
        let is_reached =
            |line: usize| visibility != Visibility::Found || self.places[line] != Place::Outside;
        let replaces = span.filter(|&line| self.is_old(line) && is_reached(line)).collect();
        InsertionPoint {
            function,
            at,
            visibility,
            replaces,
            indent: 0..=usize::MAX,
            is_in_block: false,
        }
    }

    /// Checks go before the first line of code, below any comments.
    fn ir_point(&self, function: usize, header: usize) -> InsertionPoint {
        let lines = &self.source.file.lines;
        let span = &self.source.file.functions[function].span;
        let at = (header + 1..span.end).find(|&line| !is_blank_or_comment(&lines[line]));
        let mut point =
            self.point(function, at.unwrap_or(span.end), span.start, Place::Definition(span.start));
        if self.source.file.is_mir() {
            point.indent = indent(lines[span.start].text).max(1)..=usize::MAX;
        }
        point
    }

    /// Checks go at the top of the body or, if that has one block, below the block's properties.
    fn mir_point(&self, function: usize, name_line: usize, body_line: usize) -> InsertionPoint {
        let lines = &self.source.file.lines;
        let end = self.source.file.functions[function].span.end;
        let mut point = self.point(function, body_line + 1, name_line, Place::Function(name_line));
        let counted = lines[name_line + 1..end].iter().take_while(|line| !names_a_function(line));
        point.is_in_block = counted.filter(|line| is_block_label(line.text)).count() == 1;
        let is_kept = |&line: &usize| !lines[line].is_blank() && !self.is_old(line);
        let first = (body_line + 1..end).find(is_kept).map(|line| indent(lines[line].text));
        let depth = first.filter(|&depth| depth > 0).unwrap_or(2);
        if point.is_in_block {
            point.at = (body_line + 1..end).find(|&l| !opens_block(&lines[l])).unwrap_or(end);
            point.indent = depth..=usize::MAX;
        } else {
            point.indent = 1..=depth;
        }
        point
    }
}

fn is_blank_or_comment(line: &Line) -> bool {
    line.is_blank() || line.text.trim_start_matches(' ').starts_with(';')
}

/// Whether a line may stand above the first instruction: a label, `liveins:` and the like.
fn opens_block(line: &Line) -> bool {
    let (key, rest) = take_while(line.text.trim_start_matches(' '), |c| c.is_ascii_lowercase());
    let is_property = !key.is_empty() && (rest == ":" || rest.starts_with(": "));
    is_property || is_blank_or_comment(line) || is_block_label(line.text)
}
