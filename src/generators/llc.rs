//! The generator of `update_llc_test_checks.py`: checks at the top of each IR function.

use std::collections::HashSet;

use super::per_function::insertion::{
    InsertionPoint, InsertionPoints, Source, Visibility, opens_definition,
};
use super::per_function::{PerFunction, Rules};
use super::{NoteRules, ScriptInfo};
use crate::base::release::{Behaviour, Release};
use crate::base::text::indent;
use crate::filecheck::Checker;
use crate::model::{Block, Test};
use crate::prefix::assign::Order;
use crate::syntax::options::Key;
use crate::syntax::{Form, Function, Line, Prefixes, is_name_char};

pub const GENERATOR: PerFunction = PerFunction {
    script: ScriptInfo {
        name: "llc",
        file: "update_llc_test_checks.py",
        tool: "llc",
        checks_machine_code: true,
        note: Some(NoteRules {
            options: &[
                Key::Function,
                Key::ExtraScrub,
                Key::ScrubSp,
                Key::ScrubRip,
                Key::KeepMemShuffle,
                Key::Tool,
                Key::DefaultMarch,
            ],
            also_obeys: &[Key::GeneratedFunctions, Key::PrintFixedStack],
            saves_options: |_| true,
            removes_old_notes: |_| true,
            falls_back_to_script: false,
            marker: |file| file.comment_marker(),
        }),
    },
    suits: |_, commands| !commands.is_empty(),
    accepts,
    rules: |release| Rules {
        order: Order::AsWritten,
        writes_assembly: true,
        shares_prefixes: true,
        separates_blocks: true,
        lists_unused_prefixes: release.has(Behaviour::Trailer),
        checks_ir: false,
    },
    insertion_points,
};

/// Whether RUN lines of llc have checks, and all of those are blocks of assembly in the script's form.
pub fn has_blocks_in(test: &Test) -> bool {
    let of_llc = |c: &&Checker| {
        c.producer.last().is_some_and(|last| last.program() == "llc" && !last.is_negated())
    };
    let prefixes: Prefixes =
        test.checkers.iter().filter(of_llc).flat_map(Checker::prefix_set).collect();
    let mut blocks = test.blocks.iter().filter(|block| prefixes.contains(block.prefix)).peekable();
    let is_assembly = |block: &Block| block.label().is_some_and(|label| label.ends_with(':'));
    blocks.peek().is_some() && blocks.all(|b| b.inside && b.form().is_some() && is_assembly(b))
}

/// The script cuts a line at every `|`, and wants llc and FileCheck last.
fn accepts(line: &str, tool: Option<&str>, _: Release) -> bool {
    let mut stages = line.rsplit('|').map(str::trim);
    let is_llc = |program| program == "llc" || Some(program) == tool;
    stages.next().is_some_and(|last| last.starts_with("FileCheck "))
        && stages.next().and_then(|stage| stage.split(' ').next()).is_some_and(is_llc)
}

/// For each line, the line that opened the function which the script takes it to be in.
/// Only a `}` alone on its line ends a function for the script.
pub fn openers(source: &Source) -> Vec<Option<usize>> {
    let mut open = None;
    let step = |(index, line): (usize, &Line)| {
        if !source.settings.is_enabled(index) {
            return None;
        }
        if open.is_none() && opens_definition(line.text, is_name_char, true) {
            let function = source.file.function_at(index).map(|f| &source.file.functions[f]);
            open = function.filter(|f| source.settings.selects(f)).map(|_| index);
        }
        let opener = open;
        if line.text.trim_ascii_start() == "}" {
            open = None;
        }
        opener
    };
    source.file.lines.iter().enumerate().map(step).collect()
}

pub fn insertion_points(source: &Source) -> InsertionPoints {
    let (file, openers) = (source.file, openers(source));
    let in_ir: HashSet<_> =
        file.functions.iter().filter(|f| !f.is_mir()).map(|f| (f.part, f.name)).collect();
    let mut found = InsertionPoints::default();
    for (index, function) in file.functions.iter().enumerate() {
        let point = match function.form {
            Form::Ir { header_end, .. } => ir_point(source, index, header_end, &openers),
            Form::Mir { .. } if in_ir.contains(&(function.part, function.name)) => None,
            Form::Mir { body_line, .. } => body_line.map(|line| mir_point(source, index, line)),
        };
        found.points.extend(point);
    }
    // The script drops separators wherever it takes itself to be inside a function.
    let mut tops =
        found.points.iter().filter(|point| point.visibility == Visibility::Found).peekable();
    for (index, line) in file.lines.iter().enumerate() {
        while tops.next_if(|point| point.at <= index).is_some() {}
        let is_on_top =
            tops.peek().is_some_and(|point| file.functions[point.function].span.start <= index);
        if openers[index].is_some() && !is_on_top && line.is_ir_separator() {
            found.stray_lines.push(index);
        }
    }
    found
}

fn ir_point(
    source: &Source,
    index: usize,
    header: usize,
    openers: &[Option<usize>],
) -> Option<InsertionPoint> {
    let Source { file, settings, .. } = source;
    let Function { span, .. } = &file.functions[index];
    let visibility =
        Visibility::new(openers[span.start] == Some(span.start), openers[span.start].is_some());
    let is_one_line =
        file.lines[header + 1..span.end].iter().all(|l| l.is_blank() || l.is_comment());
    // Checks go before the first old check or line of code. Other comments stay above them.
    let limit =
        if is_one_line && visibility == Visibility::Found { file.lines.len() } else { span.end };
    let mut replaces = Vec::new();
    let mut ahead = (header + 1..limit).filter(|&line| settings.is_enabled(line));
    let found = ahead.find(|&line| {
        let Line { text, .. } = file.lines[line];
        replaces.extend(text.is_empty().then_some(line));
        let is_comment =
            text.trim_ascii_start().starts_with(';') && !file.lines[line].is_trailer_note();
        !text.is_empty() && (source.is_check(line) || !is_comment)
    });
    let at = found.or(is_one_line.then_some(limit))?;
    let is_reached = |line: usize| visibility != Visibility::Found || openers[line].is_some();
    let is_old = |line: usize| source.is_check(line) || file.lines[line].is_ir_separator();
    replaces
        .extend((at..span.end).filter(|&l| settings.is_enabled(l) && is_reached(l) && is_old(l)));
    let depth = if file.is_mir() { indent(file.lines[span.start].text).max(2) } else { 0 };
    Some(InsertionPoint {
        function: index,
        at,
        visibility,
        replaces,
        indent: depth..=depth,
        is_in_block: false,
    })
}

/// A machine function without IR, which the script never checks.
fn mir_point(source: &Source, index: usize, body_line: usize) -> InsertionPoint {
    let lines = &source.file.lines;
    let body = body_line + 1..source.file.functions[index].span.end;
    let first = lines[body.clone()].iter().find(|line| !line.is_blank());
    let depth = first.map_or(2, |line| indent(line.text)).max(1);
    InsertionPoint {
        function: index,
        at: body.start,
        visibility: Visibility::Missed,
        replaces: body
            .filter(|&line| source.is_check(line) || lines[line].is_ir_separator())
            .collect(),
        indent: depth..=depth,
        is_in_block: false,
    }
}
