//! What a short report says. The terminal and Markdown only lay it out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::base::text::{count, list};
use crate::codediff::change::Change;
use crate::codediff::class::Class;
use crate::codediff::totals::{Sum, Totals};
use crate::commands::report::Report;

const IMPROVEMENTS: usize = 3;
const OPCODES_EACH_WAY: usize = 4;
const MAX_CELL_WIDTH: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Column {
    Number,
    Words,
    /// Text from a test.
    Name,
}

pub struct Table {
    pub title: &'static str,
    pub columns: &'static [(&'static str, Column)],
    pub rows: Vec<Vec<String>>,
    /// How many more rows there could be.
    pub left_out: usize,
    /// Whether a reader who asks only "did anything get worse?" can do without it.
    pub is_detail: bool,
}

/// The answer to "did anything get worse?".
pub fn verdict(report: &Report) -> String {
    let findings = [
        (report.count(Change::is_worse_code), "got worse"),
        (report.count(Change::is_loss), "lost coverage"),
    ];
    let findings: Vec<String> = (findings.into_iter().filter(|((functions, _), _)| *functions > 0))
        .map(|((functions, tests), what)| {
            format!("{} in {} {what}", count(functions, "function"), count(tests, "test"))
        })
        .collect();
    if !findings.is_empty() {
        findings.join(", and ")
    } else if !report.errors.is_empty() {
        "Nothing got worse in the tests that could be read".to_owned()
    } else if report.tally.total() == 0 {
        "No generated code changed".to_owned()
    } else {
        "Nothing got worse".to_owned()
    }
}

/// The sentences below the verdict. They hold no text from tests.
pub fn facts(report: &Report) -> Vec<String> {
    let mut facts = Vec::new();
    let ways = [
        (report.count(Change::grew).0, "more instructions"),
        (report.count(Change::spills_more).0, "more spills and reloads"),
        (report.count(Change::needs_more_vgprs).0, "more VGPRs"),
    ];
    if ways[1..].iter().any(|(functions, _)| *functions > 0) {
        let ways = ways.iter().filter(|way| way.0 > 0).map(|(n, what)| format!("{n} with {what}"));
        facts.push(format!("Worse: {}.", list(ways)));
    }
    if report.tally.total() > 0 {
        facts.push(format!("In {}, {}.", count(report.tests.len(), "test"), report.tally));
    }
    let (with_new_ir, _) = report.count(|change| change.ir_changed);
    if with_new_ir > 0 {
        let functions = count(with_new_ir, "function");
        facts.push(format!("The IR of {functions} changed too; growth there is no regression."));
    }
    if !report.not_compared.is_empty() {
        let tests = count(report.not_compared.len(), "changed test");
        facts.push(format!("Not compared: {tests} without generated assembly or MIR."));
    }
    if !report.errors.is_empty() {
        facts.push(format!("{} could not be read.", count(report.errors.len(), "test")));
    }
    facts
}

/// The tables that have a row, each with at most `top`.
pub fn tables(report: &Report, top: usize) -> Vec<Table> {
    let changes = report.worst_first();
    let those = |is_wanted: fn(&Change) -> bool| -> Vec<&Change> {
        changes.iter().copied().filter(|change| is_wanted(change)).collect()
    };
    let mut better = those(|c| !c.regression && !c.ir_changed && c.harm() < 0.0);
    better.reverse();
    let with_new_ir = those(|c| c.ir_changed && c.class == Class::Larger);
    let mut tables = vec![
        loss_table(report, top.div_ceil(2)),
        change_table("Worst first", &those(Change::is_worse_code), top, false),
        change_table("Most improved", &better, top.min(IMPROVEMENTS), true),
        change_table("Larger, from other IR", &with_new_ir, top.div_ceil(2), true),
    ];
    let targets = report.targets.iter().map(|(name, target)| (name.to_string(), &target.totals));
    tables.push(totals_table("Targets", targets.collect(), top));
    let subtargets = report.targets.iter().flat_map(|(target, totals)| {
        totals.subtargets.iter().map(move |(name, totals)| (format!("{target} {name}"), totals))
    });
    tables.push(totals_table("Subtargets", subtargets.collect(), top));
    tables.push(opcode_table(report, top));
    tables.retain(|table| !table.rows.is_empty());
    for cell in tables.iter_mut().flat_map(|table| &mut table.rows).flatten() {
        if let Some((cut, _)) = cell.char_indices().nth(MAX_CELL_WIDTH) {
            cell.replace_range(cut.., "…");
        }
    }
    tables
}

/// A RUN line that goes takes the coverage of many functions with it, so a test is one row.
fn loss_table(report: &Report, top: usize) -> Table {
    let rows = report.tests.iter().filter_map(|test| {
        let losses: Vec<&Change> = test.changes().filter(|change| change.is_loss()).collect();
        let first = losses.first()?;
        let functions: BTreeSet<&str> = losses.iter().map(|c| c.function.as_str()).collect();
        let runs = losses.iter().flat_map(|change| &change.runs);
        let runs: BTreeSet<_> = runs.map(|run| (run.line, &run.subtarget)).collect();
        let runs = runs.into_iter().map(|(line, subtarget)| match line {
            Some(line) => format!("{subtarget} (line {line})"),
            None => format!("{subtarget} (removed)"),
        });
        let more = Some(functions.len() - 1).filter(|more| *more > 0);
        let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
        Some(vec![format!("{}{more}", first.function), place(first), list(runs)])
    });
    let mut rows: Vec<_> = rows.collect();
    let left_out = rows.drain(top.min(rows.len())..).count();
    let columns =
        &[("functions", Column::Name), ("test", Column::Name), ("RUN lines", Column::Name)];
    Table { title: "Lost coverage", columns, rows, left_out, is_detail: false }
}

fn place(change: &Change) -> String {
    change.line.map_or_else(|| change.path.clone(), |line| format!("{}:{line}", change.path))
}

fn change_table(title: &'static str, changes: &[&Change], top: usize, is_detail: bool) -> Table {
    // One test must not fill the table, so the first of each test has precedence.
    let mut seen = HashSet::new();
    let mut chosen: Vec<(bool, usize)> =
        changes.iter().map(|change| !seen.insert(&change.path)).zip(0..).collect();
    chosen.sort_unstable();
    chosen.truncate(top);
    chosen.sort_unstable_by_key(|(_, rank)| *rank);
    let columns = &[
        ("instructions", Column::Number),
        ("function", Column::Name),
        ("prefix", Column::Name),
        ("test", Column::Name),
        ("also", Column::Words),
    ];
    let rows: Vec<_> = chosen.iter().map(|&(_, rank)| change_row(changes[rank])).collect();
    Table { title, columns, left_out: changes.len() - rows.len(), rows, is_detail }
}

fn change_row(change: &Change) -> Vec<String> {
    let size = change.measured().map_or(change.class.to_string(), |(old, new)| {
        before_and_after(Sum { before: old.instructions, after: new.instructions })
    });
    vec![
        size,
        change.function.clone(),
        change.prefix.clone(),
        place(change),
        change.remarks().join(", "),
    ]
}

fn before_and_after(sum: Sum) -> String {
    match sum.growth() {
        0 => sum.after.to_string(),
        growth => format!("{} → {} ({growth:+})", sum.before, sum.after),
    }
}

fn totals_table(title: &'static str, mut all: Vec<(String, &Totals)>, top: usize) -> Table {
    all.sort_by_key(|(_, totals)| Reverse((totals.regressions, totals.changed)));
    let columns = &[
        ("name", Column::Name),
        ("changed", Column::Number),
        ("worse", Column::Number),
        ("larger", Column::Number),
        ("smaller", Column::Number),
        ("instructions", Column::Number),
        ("spills and reloads", Column::Number),
    ];
    let left_out = all.len().saturating_sub(top);
    let rows = all.into_iter().take(top).map(|(name, t)| {
        let functions = [t.changed, t.regressions, t.larger, t.smaller].map(|n| n.to_string());
        let sums = [t.instructions, t.spills_and_reloads].map(before_and_after);
        [name].into_iter().chain(functions).chain(sums).collect()
    });
    Table { title, columns, rows: rows.collect(), left_out, is_detail: true }
}

fn opcode_table(report: &Report, top: usize) -> Table {
    let mut targets: Vec<_> = report.targets.iter().filter(|t| !t.1.opcodes.is_empty()).collect();
    targets.sort_by_key(|(_, t)| Reverse((t.totals.regressions, t.totals.changed)));
    let columns = &[("target", Column::Name), ("came", Column::Name), ("went", Column::Name)];
    let rows = targets.iter().take(top).map(|(name, target)| {
        let [came, went] = [1, -1].map(|sign| most_moved(&target.opcodes, sign));
        vec![name.to_string(), came, went]
    });
    let left_out = targets.len().saturating_sub(top);
    Table { title: "Opcodes", columns, rows: rows.collect(), left_out, is_detail: true }
}

fn most_moved(opcodes: &BTreeMap<String, i64>, sign: i64) -> String {
    let mut moved: Vec<_> = opcodes.iter().filter(|(_, growth)| growth.signum() == sign).collect();
    moved.sort_by_key(|(_, growth)| Reverse(growth.abs()));
    let shown = moved.iter().take(OPCODES_EACH_WAY).map(|(name, n)| format!("{name} {n:+}"));
    shown.collect::<Vec<_>>().join(", ")
}
