//! What the old checks of a test of IR are about, and which of them a person wrote.

use std::collections::HashSet;

use super::IrGenerator;
use super::globals::Globals;
use crate::base::text::after_digits;
use crate::generators::ir_values::module::Section;
use crate::generators::ir_values::scrub::has_quoted_semicolon;
use crate::generators::per_function::drafter::Drafter;
use crate::generators::per_function::listing::Listing;
use crate::generators::per_function::plan::Plan;
use crate::model::coverage::UnitKind;
use crate::model::{Block, Covered, Ownership, Test, Unit};
use crate::syntax::{Directive, Kind, Line};

/// The section of the definition that a pattern checks.
fn global_checked(pattern: &str) -> Option<Section> {
    let (name, value) = pattern.trim_start().split_once(" = ")?;
    let is_variable = |text: &str| text.starts_with("[[") && text.ends_with("]]");
    Some(match name.strip_prefix('@') {
        Some(rest) if rest.starts_with("[[GLOB") || after_digits(rest) == Some("") => {
            Section::Numbered
        }
        Some(_) => Section::Named,
        None if name.starts_with("attributes #") => Section::Attributes,
        None if is_variable(name) || name.starts_with('!') => (value.starts_with('!')
            || value.starts_with("distinct !"))
        .then_some(Section::Metadata)?,
        None => return None,
    })
}

/// Single globals come and go with the compiler, so a whole section is what must stay checked.
pub fn unit_of(section: Section) -> Unit<'static> {
    let name = match section {
        Section::Numbered | Section::Named => "global variables",
        Section::Attributes => "attribute groups",
        Section::Metadata => "metadata",
    };
    Unit { kind: UnitKind::Global, part: None, name, repeat: 0 }
}

/// Whether it is the `;.` or `//.` around generated checks of globals.
pub fn is_section_separator(line: &Line) -> bool {
    line.is_separator() && line.text.ends_with('.')
}

/// Whether it is the line that `--check-attributes` puts above a label.
pub fn is_function_attributes(check: &Directive) -> bool {
    check.kind == Kind::Plain && check.pattern.starts_with(" Function Attrs: ")
}

/// The checks of globals that follow their separator, each with its line and prefix.
pub fn generated_globals<'s, 'a>(
    test: &'s Test<'a>,
) -> impl Iterator<Item = (usize, &'a str, Section)> + 's {
    let lines = &test.file.lines;
    let separators = (0..lines.len()).filter(|&index| is_section_separator(&lines[index]));
    let paragraphs = separators.flat_map(|separator| {
        (separator + 1..lines.len()).map_while(|index| Some((index, lines[index].directive?)))
    });
    paragraphs
        .filter_map(|(index, check)| Some((index, check.word, global_checked(check.pattern)?)))
}

pub fn add_globals<'a>(generator: &'static str, test: &Test<'a>, ownership: &mut Ownership<'a>) {
    let prefixes = test.prefixes();
    let mut last = None;
    for (line, prefix, section) in generated_globals(test).filter(|g| prefixes.contains(g.1)) {
        ownership.add_lines(generator, [line]);
        let unit = unit_of(section);
        if last.replace((prefix, unit)) != Some((prefix, unit)) {
            ownership.covered.push(Covered { prefix, unit, line, is_created: true });
        }
    }
    // A line of attributes stands above its label, and so outside its block.
    let is_above_label = |(line, check): &(usize, Directive)| {
        is_function_attributes(check) && ownership.is_generated(line + 1)
    };
    let checks = test.blocks.iter().filter_map(|block| block.directives.last().copied());
    let above: Vec<usize> = checks.filter(is_above_label).map(|(line, _)| line).collect();
    ownership.add_lines(generator, above);
}

/// Whether the strings of globals are checked only up to a `;`, as the scripts do. First checks are whole.
pub fn cuts_global_strings(test: &Test) -> bool {
    let patterns =
        || generated_globals(test).filter_map(|(line, ..)| test.file.lines[line].directive);
    patterns().next().is_some() && !patterns().any(|check| has_quoted_semicolon(check.pattern))
}

/// Whether a RUN line prints no function, and has checks of something else that an update would
/// remove. It is then left to its author.
pub fn is_hand_written(generator: &IrGenerator, plan: &Plan, listing: &Listing) -> bool {
    if !listing.functions.is_empty() {
        return false;
    }
    let is_accepted = plan.runs.iter().any(|run| run.checker == listing.checker && run.is_accepted);
    let prefixes = plan.test.checkers[listing.checker].prefix_set();
    let is_lost = |block: &Block| {
        let is_taken_for_global = |(_, check): &(usize, Directive)| {
            global_checked(check.pattern).is_none()
                && (plan.test.file.functions.is_empty()
                    || check.pattern.contains('@')
                    || check.pattern.contains("[["))
        };
        block.inside
            || (generator.checks_globals && block.directives.iter().any(is_taken_for_global))
    };
    let mut own = plan.test.blocks.iter().filter(|block| prefixes.contains(block.prefix));
    !is_accepted || own.any(|block| !block.has_ir_form() && is_lost(block))
}

/// The scripts remove many directives that a person wrote outside functions. Those of a RUN line
/// that would be left with no check stay.
pub fn settle_hand_written(drafter: &mut Drafter, globals: &Globals) {
    let test = drafter.plan.test;
    let generated: HashSet<usize> = generated_globals(test).map(|(line, ..)| line).collect();
    let is_written =
        |prefix: &&str| drafter.trailer.has_block(prefix) || globals.written.contains(prefix);
    let runs = drafter.listings.iter().map(|listing| test.checkers[listing.checker].prefix_set());
    let only_checks: HashSet<&str> =
        runs.filter(|own| !own.iter().any(is_written)).flatten().collect();
    let mut kept = Vec::new();
    for block in test.blocks.iter().filter(|block| !block.inside) {
        let regenerated = if block.label().is_some() { block.unbroken().len() } else { 0 };
        for (line, check) in &block.directives[regenerated..] {
            if !drafter.edits.removes(*line)
                || generated.contains(line)
                || is_function_attributes(check)
            {
                continue;
            }
            if block.label().is_none() && only_checks.contains(check.prefix) {
                kept.push(*line);
            }
        }
    }
    drafter.edits.restore(&kept);
}
