//! The generators whose blocks check IR, or what an analysis says about it.
//!
//! They differ from the others in three ways. A block leaves variables for later ones, globals
//! have checks of their own, and the output need not have the functions in the test's order.

mod attributes;
pub mod body;
mod choice;
mod functions;
mod globals;
mod old;
mod order;
mod render;
mod repeats;
mod sections;

use std::borrow::Cow;

use functions::Writer;
pub use old::{is_function_attributes, is_section_separator};

use super::insertion::{InsertionPoint, InsertionPoints, Source, Visibility};
use super::listing::{Listing, Printed};
use super::plan::Plan;
use super::{PerFunction, drafter, ownership};
use crate::base::diagnostic::Halt;
use crate::filecheck::Checker;
use crate::generators::ir_values::Patterns;
use crate::generators::{Context, Draft, Generator, Invocation, ScriptInfo};
use crate::model::{Ownership, Test};
use crate::syntax::TestFile;
use crate::syntax::options::Key;

/// The options that every script takes, but that shape only checks of IR.
pub const OPTIONS: &[Key] = &[
    Key::GeneratedFunctions,
    Key::ResetVariableNames,
    Key::ReplaceValueRegex,
    Key::IrNamePrefix,
    Key::GlobalValueRegex,
    Key::GlobalHexValueRegex,
];

#[derive(Clone, Copy)]
pub struct IrGenerator {
    pub base: PerFunction,
    /// The comment marker of its checks.
    pub marker: &'static str,
    pub checks_globals: bool,
    /// Whether variables keep the names that they have in the old checks.
    pub keeps_names: bool,
    /// What to run: a command for each of the plan's RUN lines, and then any others.
    pub invocations: fn(&Plan) -> Vec<Invocation>,
    /// Whether these new checks may hold a position in the test.
    pub cites_lines: fn(&TestFile, &[&str]) -> bool,
    /// The functions in one output.
    pub read: for<'o> fn(&Plan, &'o str) -> Vec<Printed<'o>>,
    pub lay_out: for<'a> fn(&Evidence<'a>) -> Result<Layout<'a>, Halt>,
}

/// What a layout is worked out from.
pub struct Evidence<'a> {
    pub plan: &'a Plan<'a>,
    pub source: Source<'a>,
    pub listings: &'a [Listing<'a>],
    /// What the invocations printed that belong to no RUN line.
    pub other_outputs: &'a [&'a str],
}

/// Where the checks go, unless all of them go at the end.
#[derive(Default)]
pub struct Layout<'a> {
    /// In file order.
    pub sites: Vec<Site<'a>>,
    /// The lines outside the sites that are dropped.
    pub stray_lines: Vec<usize>,
    /// The line before which global variables are checked.
    pub globals_at: Option<usize>,
    /// The lines that get another indentation, each with its width.
    pub indents: Vec<(usize, usize)>,
}

impl<'a> Layout<'a> {
    pub fn at_points(found: InsertionPoints, source: &Source<'a>) -> Self {
        let is_ir = |point: &InsertionPoint| !source.file.functions[point.function].is_mir();
        let sites = found.points.into_iter().filter(is_ir).map(|point| Site::of(point, source));
        Self { sites: sites.collect(), stray_lines: found.stray_lines, ..Self::default() }
    }
}

/// The place for one function's checks.
pub struct Site<'a> {
    pub name: &'a str,
    pub part: Option<&'a str>,
    /// The line that defines the function.
    pub line: usize,
    /// The line before which the checks go.
    pub at: usize,
    /// The lines that the checks replace.
    pub replaces: Vec<usize>,
    /// Whether LLVM's script would pass over it.
    pub is_hidden: bool,
    pub is_selected: bool,
    /// Whether an empty comment parts it from the site before, which is on the same line.
    pub is_separated: bool,
    /// For a function that the test defines in IR.
    pub point: Option<InsertionPoint>,
}

impl<'a> Site<'a> {
    fn of(point: InsertionPoint, source: &Source<'a>) -> Self {
        let function = &source.file.functions[point.function];
        Self {
            name: function.name,
            part: function.part,
            line: function.line(),
            at: point.at,
            replaces: point.replaces.clone(),
            // The scripts write checks only on their way to the next line.
            is_hidden: point.visibility != Visibility::Found || point.at == source.file.lines.len(),
            is_selected: source.settings.selects(function),
            is_separated: false,
            point: Some(point),
        }
    }

    /// A place that belongs to no function.
    pub fn at_end(file: &TestFile) -> Self {
        let at = file.lines.len();
        let (name, part, replaces, is_hidden, is_separated, point) = Default::default();
        Self {
            name,
            part,
            line: at,
            at,
            replaces,
            is_hidden,
            is_selected: true,
            is_separated,
            point,
        }
    }
}

impl Generator for IrGenerator {
    fn script(&self) -> ScriptInfo<'_> {
        self.base.script
    }

    /// What llc makes of a tool's output is not that tool's to check.
    fn suits(&self, test: &Test, tool: Option<&str>) -> bool {
        let own = test.checkers.iter().filter(|c| test.command_of(c, |p| p == "llc").is_none());
        let commands = (own.filter_map(|checker| self.base.command_of(test, checker, tool)))
            .filter(|command| tool.is_none_or(|tool| command.program() == tool));
        (tool.is_none() || self.base.script.obeys(Key::Tool))
            && (self.base.suits)(&test.file, &commands.collect::<Vec<_>>())
    }

    fn takes(&self, test: &Test, checker: &Checker, tool: Option<&str>) -> bool {
        let command = self.base.command_of(test, checker, tool);
        test.command_of(checker, |program| program == "llc").is_none()
            && command.is_some_and(|command| (self.base.suits)(&test.file, &[command]))
    }

    fn invocations(&self, cx: &Context) -> Result<Vec<Invocation>, Halt> {
        Ok((self.invocations)(&Plan::new(&self.base, cx)))
    }

    fn generate<'a>(&self, cx: &'a Context<'a>, outputs: &[&str]) -> Result<Draft<'a>, Halt> {
        let plan = Plan::new(&self.base, cx);
        let first = (self.invocations)(&plan);
        let (outputs, repeated) = outputs.split_at(first.len().min(outputs.len()));
        let (outputs, other_outputs) = outputs.split_at(plan.runs.len().min(outputs.len()));
        let patterns = Patterns::new(&cx.settings.last().options).map_err(|stop| stop.at(0))?;
        let printed: Vec<_> = outputs.iter().map(|output| (self.read)(&plan, output)).collect();
        // RUN lines agree on a function whose names differ only where a pattern stands for them.
        let rename = |functions: &Vec<Printed>| {
            let names = functions.iter().map(|f| patterns.rename(f.name).map(Cow::into_owned));
            names.collect::<Result<Vec<String>, Halt>>()
        };
        let names = printed.iter().map(rename).collect::<Result<Vec<_>, _>>()?;
        let mut listings = Vec::new();
        for (index, functions) in printed.into_iter().enumerate() {
            let named = functions.into_iter().zip(&names[index]);
            let mut functions: Vec<_> = named.map(|(f, name)| Printed { name, ..f }).collect();
            attributes::adopt(&plan, plan.runs[index].checker, outputs[index], &mut functions);
            listings.push(plan.listing_of(&plan.runs[index], outputs[index], functions));
        }
        listings.retain(|listing| !old::is_hand_written(self, &plan, listing));
        let prefixes = drafter::replaced_prefixes(&plan, &listings);
        let source = Source { file: &cx.test.file, prefixes: &prefixes, settings: &cx.settings };
        let evidence = Evidence { plan: &plan, source, listings: &listings, other_outputs };
        let is_inline =
            !(self.checks_globals && cx.settings.last().options.is_on(Key::GeneratedFunctions));
        let layout = is_inline.then(|| (self.lay_out)(&evidence)).transpose()?;
        drafter::draft_with(&plan, &listings, |drafter| {
            let mut writer = Writer::new(self, drafter, &patterns);
            match &layout {
                Some(layout) => writer.write_inline(layout)?,
                None => writer.write_at_end()?,
            }
            old::settle_hand_written(writer.drafter, &writer.globals);
            let further =
                repeats::require_stable(&plan, (&writer.globals, &patterns), &first, repeated)?;
            writer.drafter.findings.further = further;
            let unchecked = attributes::unchecked(&plan, &writer.renderer.unchecked_attributes);
            writer.drafter.findings.diagnostics.extend(unchecked);
            let is_listed = |prefix: &&str| !writer.drafter.trailer.has_block(prefix);
            let mut listed = prefixes.iter().copied().filter(is_listed).peekable();
            let are_used =
                listed.peek().is_some() && listed.all(|p| writer.globals.written.contains(p));
            writer.drafter.findings.lists_only_used_prefixes = are_used;
            let checks: Vec<&str> = drafter.edits.insertions().collect();
            drafter.findings.cites_lines = (self.cites_lines)(&cx.test.file, &checks);
            let last = drafter.trailer.start.unwrap_or(usize::MAX);
            for &(line, width) in layout.iter().flat_map(|layout| &layout.indents) {
                let text = cx.test.file.lines[line].text;
                if line < last && !drafter.edits.removes(line) {
                    drafter.edits.replace(
                        line,
                        0..text.len() - text.trim_start().len(),
                        " ".repeat(width),
                    );
                }
            }
            Ok(())
        })
    }

    fn ownership<'a>(&self, test: &Test<'a>, ownership: &mut Ownership<'a>) {
        ownership::add(&self.base, test, ownership);
        old::add_globals(self.base.script.name, test, ownership);
    }
}
