//! The generator of `update_mca_test_checks.py`: all of llvm-mca's report, at the end of the test.

pub(super) mod blocks;
mod ownership;
mod writer;

use std::borrow::Cow;
use std::collections::HashSet;

use writer::Writer;

use super::per_function::trailer::Trailer;
use super::runs::{self, Runs, Variants};
use super::{Context, Draft, Generator, Invocation, NoteRules, ScriptInfo};
use crate::base::diagnostic::Halt;
use crate::filecheck::Checker;
use crate::model::{Ownership, Test};
use crate::prefix::assign::Order;
use crate::syntax::{Edits, Kind, Prefixes, TestFile};

const MARKER: &str = "#";

pub const SCRIPT: ScriptInfo = ScriptInfo {
    name: "mca",
    file: "update_mca_test_checks.py",
    tool: "llvm-mca",
    checks_machine_code: false,
    note: Some(NoteRules {
        options: &[],
        also_obeys: &[],
        saves_options: |_| false,
        removes_old_notes: |_| true,
        marker: |_| MARKER,
        falls_back_to_script: true,
    }),
};

pub struct Mca;

fn can_generate(checker: &Checker) -> bool {
    // Its input may be a file that several tests share.
    let is_piped = checker.input_file.is_none() && checker.part.is_none();
    is_piped
        && matches!(&checker.producer[..], [mca] if mca.program() == SCRIPT.tool && !mca.is_negated())
}

/// Of these prefixes, those with a `-NOT` directive. That marks all their checks as hand-written.
fn hand_written<'a>(file: &TestFile<'a>, prefixes: &Prefixes) -> Prefixes<'a> {
    let checks = file.checks(0..file.lines.len(), prefixes);
    checks.filter(|(_, check)| check.kind == Kind::Not).map(|(_, check)| check.prefix).collect()
}

impl Generator for Mca {
    fn script(&self) -> ScriptInfo<'_> {
        SCRIPT
    }

    fn suits(&self, test: &Test, _: Option<&str>) -> bool {
        test.checkers.iter().any(can_generate)
    }

    fn invocations(&self, cx: &Context) -> Result<Vec<Invocation>, Halt> {
        cx.skip_if_one_function_is_wanted()?;
        let checkers = runs::select(cx.test, cx.request.complete, can_generate);
        Ok(checkers.into_iter().map(Invocation::Input).collect())
    }

    fn generate<'a>(&self, cx: &'a Context<'a>, outputs: &[&str]) -> Result<Draft<'a>, Halt> {
        let file = &cx.test.file;
        let runs = Runs::new(cx, runs::select(cx.test, cx.request.complete, can_generate));
        let mut findings = runs.findings(Order::MostUsedFirst);
        // A warning cites its line.
        findings.cites_lines = outputs.iter().any(|output| output.contains(": warning: "));
        let filters = &cx.settings.last().filters;
        let reports: Vec<Cow<str>> =
            outputs.iter().map(|output| filters.apply(output)).collect::<Result<_, _>>()?;
        let is_enabled = (0..file.lines.len()).any(|line| cx.settings.is_enabled(line));
        if !is_enabled || reports.iter().all(|report| report.trim().is_empty()) {
            return Ok(Draft { edits: None, findings });
        }

        let kept = hand_written(file, &runs.prefixes);
        let replaced = &runs.prefixes - &kept;
        let old: HashSet<_> = (ownership::covered(file, &replaced).into_iter())
            .map(|covered| (covered.prefix, covered.unit))
            .collect();
        let reports: Vec<_> = reports.iter().map(|report| blocks::split(report)).collect();
        let aligned = blocks::align(&reports);
        let mut writer = Writer::new(&runs, &kept, filters.leave_gaps(), file.name);
        let mut headings = ownership::Headings::default();
        for position in 0..aligned.iter().map(Vec::len).max().unwrap_or(0) {
            let printed = aligned.iter().map(|blocks| blocks.get(position).copied());
            let variants = Variants::new(printed.map(Option::unwrap_or_default));
            let left_out = writer.write(&variants, &mut findings.agreement);
            for (class, lines) in variants.classes.iter().enumerate() {
                let unit = headings.unit(lines[0]);
                let mut left_out = left_out.clone();
                left_out.retain(|&run| {
                    variants.class_of_run[run] == Some(class)
                        && runs.checker(run).prefix_set().is_disjoint(&kept)
                });
                let was_checked = |run: usize| {
                    runs.checker(run).prefixes.iter().any(|p| old.contains(&(p.as_str(), unit)))
                };
                let line = left_out.first().map_or(0, |&run| runs.checker(run).line);
                runs.report(&mut findings, (unit, line), &variants, &left_out, was_checked);
            }
        }

        let trailer = Trailer::read(file, &replaced);
        let mut edits = Edits::trimming(file);
        edits.remove(trailer.lines.iter().copied());
        let last_blank = tidy(cx, &replaced, &mut edits);
        let unused = runs.missed_by_filecheck(&writer.written, &edits);
        let text = writer.text.trim_matches('\n');
        let text = format!("{text}\n{}", runs.trailer(&trailer, unused, MARKER));
        findings.placement = Some(runs.placement(&edits, false));
        edits.remove(last_blank);
        if !text.trim().is_empty() {
            edits.insert(file.lines.len(), format!("\n{}{text}", writer.leading_blanks()));
        }
        Ok(Draft { edits: Some(edits), findings })
    }

    fn ownership<'a>(&self, test: &Test<'a>, ownership: &mut Ownership<'a>) {
        ownership::add(test, ownership);
    }
}

/// Removes the old checks and repeated blank lines, and indents by two spaces whatever is indented.
/// Returns the last line that stays, if that is blank.
fn tidy(cx: &Context, replaced: &Prefixes, edits: &mut Edits) -> Option<usize> {
    let file = &cx.test.file;
    let own_note = file.note_of(SCRIPT.file).map(|note| note.line);
    let mut last: Option<usize> = None;
    for (index, line) in file.lines.iter().enumerate() {
        if edits.removes(index) || Some(index) == own_note {
            continue;
        }
        if cx.settings.is_enabled(index) {
            let is_repeated_blank =
                line.is_blank() && last.is_none_or(|last| file.lines[last].is_blank());
            if is_repeated_blank || line.is_ir_separator() || line.check(replaced).is_some() {
                edits.remove([index]);
                continue;
            }
            let indent = line.text.len() - line.text.trim_start().len();
            if indent > 0 {
                edits.replace(index, 0..indent, "  ".to_owned());
            }
        }
        last = Some(index);
    }
    last.filter(|&last| file.lines[last].is_blank())
}
