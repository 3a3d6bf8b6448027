//! Writes blocks of checks, one after the other, with all that one block leaves for the next.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::body::{Format, Variants};
use super::labels::{self, Progress};
use super::listing::Listing;
use super::{Plan, asm, mir};
use crate::base::release::Behaviour;
use crate::generators::escape;
use crate::generators::settings::LocalOptions;
use crate::prefix::assign::PrefixTable;
use crate::syntax::Prefixes;
use crate::syntax::options::Key;

/// The RUN lines that read one part of the test, with their prefixes numbered.
pub struct RunLines<'a> {
    pub runs: Vec<&'a Listing<'a>>,
    pub table: PrefixTable<'a>,
}

impl<'a> RunLines<'a> {
    pub fn new(plan: &Plan<'a>, listings: &'a [Listing<'a>], part: Option<&str>) -> Self {
        let checker = |listing: &Listing| &plan.test.checkers[listing.checker];
        let runs: Vec<_> = listings.iter().filter(|listing| checker(listing).sees(part)).collect();
        let lists = runs.iter().map(|run| checker(run).prefixes.iter().map(String::as_str));
        Self { table: PrefixTable::new(lists, plan.rules.order), runs }
    }
}

/// Where and how a block stands in the test.
pub struct Position<'a> {
    pub marker: &'a str,
    pub indent: RangeInclusive<usize>,
    /// Whether it stands inside a MIR function's only basic block.
    pub is_in_block: bool,
    pub local: &'a LocalOptions,
}

pub struct BlockWriter<'a> {
    plan: &'a Plan<'a>,
    variables: asm::render::Variables,
    /// For each of the test's checkers.
    progress: Vec<Progress>,
}

impl<'a> BlockWriter<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Self {
        let progress = vec![Progress::default(); plan.test.checkers.len()];
        Self { plan, variables: Default::default(), progress }
    }

    fn mir_style(&self, position: &Position) -> mir::render::Style {
        mir::render::Style {
            skips_block_label: position.is_in_block,
            uses_next: self.plan.rules.writes_assembly || self.plan.release.has(Behaviour::MirNext),
            has_fixed_stack: position.local.options.is_on(Key::PrintFixedStack),
        }
    }

    /// Whether the block of these RUN lines would be a label with nothing below it, in MIR.
    pub fn is_label_only(&self, variants: &Variants, runs: &[usize], position: &Position) -> bool {
        let mut bodies = runs.iter().filter_map(|&run| variants.body(run));
        bodies.next().is_some_and(|body| {
            body.format == Format::Mir
                && mir::render::depth(body, &self.mir_style(position)).is_none()
        })
    }

    /// Notes that a function keeps checks which are not written here.
    pub fn pass(&mut self, listing: &Listing, part: Option<&str>, name: &str) {
        if let Some(function) = listing.find(part, name) {
            self.progress[listing.checker].pass_label(function);
        }
    }

    /// Appends the block that checks one function under one prefix. `runs` give its body.
    pub fn write(
        &mut self,
        out: &mut String,
        (run_lines, variants): (&RunLines, &Variants),
        (prefix, runs): (usize, &[usize]),
        position: &Position,
    ) {
        let Some(mut body) = variants.shared(runs) else { return };
        let name = run_lines.table.names[prefix];
        let others = self.plan.test.checkers.iter().filter(|checker| !checker.has_prefix(name));
        let others: Prefixes = others.flat_map(|c| &c.prefixes).map(String::as_str).collect();
        if let Cow::Owned(escaped) = escape::directives(&body.text, &others) {
            body.to_mut().text = escaped;
        }
        let label = escape::brackets(&body.label);
        let label = escape::directives(&label, &others);
        let label =
            self.anchor(&label, run_lines, variants, runs, position).unwrap_or(label.into_owned());

        let style = self.mir_style(position);
        let is_mir = body.format == Format::Mir;
        let natural = is_mir.then(|| mir::render::depth(&body, &style).unwrap_or(4));
        let indent = natural.unwrap_or(0).min(*position.indent.end()).max(*position.indent.start());
        let lead = format!("{:indent$}{} {name}", "", position.marker);
        if is_mir {
            return mir::render::block(out, &lead, &label, &body, &style);
        }
        // A block may use the variables of the prefixes before its own on its first RUN line.
        let first = runs.first().map_or(&[][..], |&run| &run_lines.table.of_run[run]);
        let earlier = first.iter().take_while(|&&other| other != prefix);
        let visible: Vec<&str> =
            earlier.chain([&prefix]).map(|&p| run_lines.table.names[p]).collect();
        let has_variables =
            self.plan.release.has(Behaviour::McInstVariables) && body.text.contains("<MC");
        let variables = has_variables.then_some((&mut self.variables, &visible[..]));
        asm::render::block(out, &lead, &label, &body, variables);
    }

    /// The label with an anchor, if it needs one.
    fn anchor(
        &mut self,
        label: &str,
        run_lines: &RunLines,
        variants: &Variants,
        runs: &[usize],
        position: &Position,
    ) -> Option<String> {
        let found =
            || runs.iter().filter_map(|&run| Some((run_lines.runs[run], variants.printed[run]?)));
        let filters = &position.local.filters;
        let matches_too_early = found().any(|(listing, function)| {
            self.progress[listing.checker].matches_too_early(
                listing.output,
                function,
                filters.leave_gaps(),
            )
        });
        let places = || found().map(|(listing, f)| (listing.output, f)).collect::<Vec<_>>();
        let anchored = matches_too_early.then(|| labels::anchored(label, &places())).flatten();
        for (listing, function) in found() {
            self.progress[listing.checker].pass(
                listing.output,
                function,
                filters,
                anchored.is_some(),
            );
        }
        anchored
    }
}

/// Appends the empty comment that parts two blocks, indented like the line above.
pub fn separate(out: &mut String, marker: &str) {
    let last_line = out.trim_end_matches('\n').rsplit('\n').next().unwrap_or_default();
    let indent = crate::base::text::indent(last_line);
    out.push_str(&format!("{:indent$}{marker}\n", ""));
}
