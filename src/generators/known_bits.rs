//! The generator of `update_givaluetracking_test_checks.py`: what GlobalISel knows of each value.
//!
//! The checks stand where the MIR generator puts its own.

use std::collections::HashMap;

use super::per_function::PerFunction;
use super::per_function::insertion::{InsertionPoint, Source};
use super::per_function::trailer::Trailer;
use super::runs::{self, Runs, Variants};
use super::{Context, Draft, Generator, Invocation, NoteRules, ScriptInfo, mir};
use crate::base::diagnostic::Halt;
use crate::base::release::Behaviour;
use crate::base::text::lines;
use crate::filecheck::Checker;
use crate::model::{Ownership, Test, Unit};
use crate::prefix::assign::Order;
use crate::syntax::{Edits, Prefixes};

const SCRIPT: ScriptInfo = ScriptInfo {
    name: "known-bits",
    file: "update_givaluetracking_test_checks.py",
    tool: "llc",
    checks_machine_code: false,
    note: Some(NoteRules {
        options: &[],
        also_obeys: &[],
        saves_options: |_| true,
        removes_old_notes: |release| release.has(Behaviour::MirRemovesStaleNotes),
        marker: |file| file.comment_marker(),
        falls_back_to_script: true,
    }),
};

/// How far llc indents a value's line.
const INDENT: usize = 2;

pub struct KnownBits;

fn can_generate(checker: &Checker) -> bool {
    runs::first_command(checker, SCRIPT.tool, None).is_some_and(|llc| {
        !llc.is_negated() && llc.values("passes").any(|p| p.contains("print<gisel-value-tracking"))
    })
}

/// For each function, the lines about its values.
pub(super) fn read(output: &str) -> HashMap<&str, Vec<&str>> {
    let mut functions = HashMap::new();
    let mut lines = lines(output).map(str::trim).peekable();
    while let Some(line) = lines.next() {
        if let Some(name) = line.strip_prefix("name: @") {
            let values = std::iter::from_fn(|| lines.next_if(|line| line.starts_with('%')));
            functions.entry(name.trim_matches('"')).or_insert(values.collect());
        }
    }
    functions
}

impl Generator for KnownBits {
    fn script(&self) -> ScriptInfo<'_> {
        SCRIPT
    }

    fn suits(&self, test: &Test, _: Option<&str>) -> bool {
        !test.checkers.is_empty() && test.checkers.iter().all(can_generate)
    }

    fn invocations(&self, cx: &Context) -> Result<Vec<Invocation>, Halt> {
        let checkers = runs::select(cx.test, cx.request.complete, can_generate);
        Ok(checkers.into_iter().map(Invocation::Input).collect())
    }

    fn generate<'a>(&self, cx: &'a Context<'a>, outputs: &[&str]) -> Result<Draft<'a>, Halt> {
        let (file, settings) = (&cx.test.file, &cx.settings);
        let runs = Runs::new(cx, runs::select(cx.test, cx.request.complete, can_generate));
        let mut findings = runs.findings(Order::AsWritten);
        let listings: Vec<_> = outputs.iter().map(|output| read(output)).collect();
        if listings.iter().all(HashMap::is_empty) {
            return Ok(Draft { edits: None, findings });
        }
        let source = Source { file, prefixes: &runs.prefixes, settings };
        let found = (mir::GENERATOR.insertion_points)(&source);
        let mut edits = Edits::trimming(file);
        edits.remove(found.stray_lines);
        let mut written = Prefixes::new();
        for point in found.points.iter().filter(|p| settings.selects(&file.functions[p.function])) {
            let function = &file.functions[point.function];
            let filters = &settings.at(function.line()).filters;
            let values = |listing: &HashMap<&str, Vec<&str>>| {
                let text = listing.get(function.name).map(|v| v.join("\n")).unwrap_or_default();
                Ok(lines(&filters.apply(&text)?).map(str::to_owned).collect())
            };
            let printed: Vec<Vec<_>> = listings.iter().map(values).collect::<Result<_, Halt>>()?;
            let variants = Variants::new(printed.iter().map(Vec::as_slice));
            let values_of = |prefix: usize| variants.of(runs.table.runs[prefix][0]);
            let mut usable = runs.agreeing(&variants);
            (0..usable.len()).for_each(|prefix| usable[prefix] &= !values_of(prefix).is_empty());
            let chosen = runs.table.choose(&usable);

            let was_checked = |run: usize| {
                cx.test.blocks.of(point.function).any(|b| runs.checker(run).has_prefix(b.prefix))
            };
            let (unit, left_out) = (Unit::function(function), runs.left_out(&variants, &chosen));
            runs.report(&mut findings, (unit, function.line()), &variants, &left_out, was_checked);
            findings.agreement.functions.push(variants.agreement(1));

            let margin = margin(point);
            let suffix = if filters.leave_gaps() { "" } else { "-NEXT" };
            let block = |&prefix: &usize| {
                let lead = format!("{margin} {}", runs.table.names[prefix]);
                let label = runs.pattern(prefix, function.name);
                let mut block = format!("{lead}-LABEL: name: @{label}\n");
                for value in values_of(prefix) {
                    block.extend([&lead, suffix, ": ", &runs.pattern(prefix, value), "\n"]);
                }
                block
            };
            let blocks: Vec<String> = chosen.iter().map(block).collect();
            written.extend(chosen.iter().map(|&prefix| runs.table.names[prefix]));
            edits.remove(point.replaces.iter().copied());
            edits.insert(point.at, blocks.join(&format!("{margin}\n")));
        }
        let trailer = Trailer::read(file, &runs.prefixes);
        edits.remove(trailer.lines.iter().copied());
        let unused = runs.missed_by_filecheck(&written, &edits);
        edits.insert(file.lines.len(), runs.trailer(&trailer, unused, file.comment_marker()));
        findings.placement = Some(runs.placement(&edits, false));
        Ok(Draft { edits: Some(edits), findings })
    }

    fn ownership<'a>(&self, test: &Test<'a>, ownership: &mut Ownership<'a>) {
        PerFunction { script: SCRIPT, ..mir::GENERATOR }.ownership(test, ownership);
    }
}

/// What stands before the prefix: the indentation that YAML allows here, and the comment marker.
fn margin(point: &InsertionPoint) -> String {
    format!("{};", " ".repeat(INDENT.min(*point.indent.end()).max(*point.indent.start())))
}
