//! `recheck show`: the output of each failing function, with its directives beside it.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::printable;
use crate::mend::listing::{Mark, Row, list};
use crate::model::Test;
use crate::pipeline::verdict::{self, Verdict};
use crate::pipeline::{Version, before};

const BOLD: Style = Style::new().bold();

/// With `line`, the index of a directive or of a RUN line, only what that is about.
pub fn show(version: &Version, line: Option<usize>) -> Result<String, Halt> {
    let (job, test) = (version.job, version.as_lit());
    let (path, verdict) = (job.selected.path.display(), version.judge()?);
    if let Some(line) = line.filter(|&line| line >= test.file.lines.len()) {
        let message =
            format!("there is no line {}: the test has {}", line + 1, test.file.lines.len());
        return Err(Diagnostic::error(Code::BadOption, message).fail());
    }
    let run =
        line.and_then(|line| test.script.runs.iter().position(|run| run.lines.contains(&line)));
    let checkers = test.checkers.iter().filter(|checker| !checker.command.is_negated());
    let checkers =
        Vec::from_iter(checkers.filter(|checker| run.is_none_or(|run| checker.run == run)));
    let inputs = (job.session.outputs(test, &checkers, &[]))
        .map_err(|failure| failure.diagnostic(&test.script).fail())?;
    let old = before::inspect(job, before::inputs)?.unwrap_or_default();
    let line = line.filter(|_| run.is_none());
    let (mut text, mut shown) = (String::new(), Vec::new());
    for (checker, input) in checkers.into_iter().zip(&inputs) {
        let owner =
            line.and_then(|line| test.file.lines[line].find_check(&test.prefixes()).map(|_| line));
        if owner
            .is_some_and(|line| test.file.lines[line].find_check(&checker.prefix_set()).is_none())
        {
            continue;
        }
        let invalid = |(line, why)| Diagnostic::error(Code::CannotMend, why).at(line).fail();
        let index = test.checkers.iter().position(|own| std::ptr::eq(own, checker));
        let old = index.and_then(|index| old.get(index)).unwrap_or(input);
        let changes = Changes::between(old, input);
        for rows in list(test, (checker, input), line).map_err(invalid)? {
            let listing = render(test, &rows, &changes);
            let run = printable(&test.script.runs[checker.run].written).into_owned();
            let _ =
                writeln!(text, "{BOLD}{path}:{}: RUN: {}{BOLD:#}", checker.line + 1, run.trim());
            match shown.iter().find(|(_, other)| *other == listing) {
                Some((first, _)) => drop(writeln!(text, "  the same as for line {first}\n")),
                None => drop(writeln!(text, "{listing}")),
            }
            shown.push((checker.line + 1, listing));
        }
    }
    match verdict {
        _ if !text.is_empty() => Ok(text),
        Verdict::Fails(failure) => Err(verdict::failing(test, failure)?.refuse()),
        _ if line.is_some() => Ok(format!("{path}: no directive stands at or above that line\n")),
        _ => Ok(format!("{path}: no directive fails; add :LINE to see the output for one\n")),
    }
}

/// How an output differs from the old compiler's.
#[derive(Default)]
struct Changes<'a> {
    added: HashSet<usize>,
    /// The old lines that are gone, by the new line above which they stood.
    removed: HashMap<usize, Vec<&'a str>>,
}

impl<'a> Changes<'a> {
    fn between(old: &'a str, new: &'a str) -> Self {
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.lines()));
        let mut changes = Self::default();
        for step in capture_diff_slices(Algorithm::Patience, &old, &new) {
            if step.tag() != DiffTag::Equal {
                changes.added.extend(step.new_range());
                changes.removed.insert(step.new_range().start, old[step.old_range()].to_vec());
            }
        }
        changes
    }
}

/// Output is numbered by its own lines and directives by the test's, each below what it matches.
fn render(test: &Test, rows: &[Row], changes: &Changes) -> String {
    let colour = |colour: AnsiColor| colour.on_default();
    let mut text = String::new();
    for row in rows {
        let _ = match *row {
            Row::Output(line, ref output) => {
                let dim = Style::new().dimmed();
                for old in changes.removed.get(&line).into_iter().flatten() {
                    let old = printable(old).replace('\t', " ");
                    let _ = writeln!(text, "{dim}{:>6} - {}{dim:#}", "was", old.trim_end());
                }
                let sign = if changes.added.contains(&line) { '+' } else { '|' };
                writeln!(text, "{:6} {sign} {}", line + 1, printable(output).trim_end())
            }
            Row::Directive(line, mark) => {
                let (style, sign, remark) = match mark {
                    Mark::Holds => (colour(AnsiColor::Green), "ok", ""),
                    Mark::Fires => {
                        (colour(AnsiColor::Red).bold(), "FAILS", "the line above is forbidden")
                    }
                    Mark::Stops => (colour(AnsiColor::Red).bold(), "FAILS", "matching stops here"),
                    Mark::NotReached => (Style::new().dimmed(), "...", ""),
                };
                let directive = match test.file.lines.get(line) {
                    Some(own) => {
                        format!("line {}: {}", line + 1, own.text.trim().replace('\t', " "))
                    }
                    None => "--implicit-check-not".to_owned(),
                };
                let remark = if remark.is_empty() {
                    String::new()
                } else {
                    format!("\n{:6} > {remark}", "")
                };
                writeln!(text, "{style}{sign:>6} > {}{remark}{style:#}", printable(&directive))
            }
        };
    }
    text
}
