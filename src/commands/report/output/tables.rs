//! The tables of the report. The terminal and Markdown only lay them out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::base::text::list;
use crate::codediff::change::Change;
use crate::codediff::class::Class;
use crate::codediff::comparison::Figure;
use crate::codediff::language::Language;
use crate::codediff::totals::{Sum, Totals};
use crate::commands::report::Report;

const MAX_IMPROVEMENTS: usize = 3;
/// For each target, of the opcodes that became more frequent, and of those that became less so.
const MAX_OPCODES: usize = 4;
const MAX_CELL_WIDTH: usize = 160;

/// What a column holds, which decides how it is aligned and escaped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Number,
    /// Our own words about a change, which may quote the names of its attributes.
    Remarks,
    /// Text from a test, which Markdown must escape.
    TestText,
}

/// A table in plain text. Every row has a cell for each column.
pub struct Table {
    pub title: &'static str,
    /// Each with its heading.
    pub columns: Vec<(&'static str, Content)>,
    pub rows: Vec<Vec<String>>,
    /// How many rows `--top` has cut off.
    pub omitted_rows: usize,
    /// Whether a reader who asks only "did anything get worse?" can do without it.
    pub is_detail: bool,
}

/// The tables that have a row, each with at most `top`.
pub fn all(report: &Report, top: usize) -> Vec<Table> {
    let changes = report.worst_first();
    let select = |is_wanted: fn(&Change) -> bool| -> Vec<&Change> {
        changes.iter().copied().filter(|change| is_wanted(change)).collect()
    };
    let worse = select(Change::is_worse_code);
    let mut better = select(|c| !c.regression && !c.ir_changed && c.score < 0.0);
    better.reverse();
    let with_new_ir = select(|c| c.ir_changed && c.class == Class::Larger);
    let (mut targets, mut subtargets) = (Vec::new(), Vec::new());
    for (target, totals) in &report.totals.targets {
        targets.push((target.to_string(), &totals.totals));
        subtargets
            .extend(totals.subtargets.iter().map(|(name, t)| (format!("{target} {name}"), t)));
    }
    // Where all is machine code, the targets say as much.
    let has_others = report.changes().any(|change| change.language != Language::Machine);
    let generators = report.totals.generators.iter().filter(|_| has_others);
    let generators = generators.map(|(name, own)| (name.to_string(), &own.totals)).collect();
    let mut tables = vec![
        lost_coverage_table(report, top.div_ceil(2)),
        Table { is_detail: false, ..change_table("Worst first", &worse, top) },
        change_table("Most improved", &better, top.min(MAX_IMPROVEMENTS)),
        change_table("Larger, from other input", &with_new_ir, top.div_ceil(2)),
        directive_table(report, top),
        Table {
            title: "New tests that the change makes no difference to",
            columns: vec![("test", Content::TestText)],
            rows: report.added_in_vain.iter().take(top).map(|path| vec![path.clone()]).collect(),
            omitted_rows: report.added_in_vain.len().saturating_sub(top),
            is_detail: false,
        },
        totals_table("Generators", generators, top),
        totals_table("Targets", targets, top),
        totals_table("Subtargets", subtargets, top),
        opcode_table(report, top),
    ];
    tables.retain(|table| !table.rows.is_empty());
    for cell in tables.iter_mut().flat_map(|table| &mut table.rows).flatten() {
        if let Some((cut, _)) = cell.char_indices().nth(MAX_CELL_WIDTH) {
            cell.replace_range(cut.., "…");
        }
    }
    tables
}

/// One row for each test, since removing one RUN line loses the coverage of many functions.
fn lost_coverage_table(report: &Report, top: usize) -> Table {
    let mut rows: Vec<_> =
        report.tests.iter().filter_map(|test| lost_coverage_row(test.changes())).collect();
    let omitted_rows = rows.len().saturating_sub(top);
    rows.truncate(top);
    let columns = vec![
        ("functions", Content::TestText),
        ("test", Content::TestText),
        ("RUN lines", Content::TestText),
    ];
    Table { title: "Lost coverage", columns, rows, omitted_rows, is_detail: false }
}

/// `None` if none of a test's changes loses coverage.
fn lost_coverage_row<'a>(changes: impl Iterator<Item = &'a Change>) -> Option<Vec<String>> {
    let losses: Vec<&Change> = changes.filter(|change| change.lost_coverage()).collect();
    let first = losses.first()?;
    let names: BTreeSet<&str> = losses.iter().map(|change| change.function.as_str()).collect();
    let functions = match names.len() - 1 {
        0 => first.function.clone(),
        more => format!("{} and {more} more", first.function),
    };
    let runs = losses.iter().flat_map(|change| &change.runs);
    let runs: BTreeSet<_> = runs.map(|run| (run.line, &run.subtarget)).collect();
    let runs = runs.into_iter().map(|(line, subtarget)| match line {
        Some(line) => format!("{subtarget} (line {line})"),
        None => format!("{subtarget} (removed)"),
    });
    Some(vec![functions, location(first, None), list(runs)])
}

fn location(change: &Change, line: Option<usize>) -> String {
    line.or(change.line)
        .map_or_else(|| change.path.clone(), |line| format!("{}:{line}", change.path))
}

fn change_table(title: &'static str, changes: &[&Change], top: usize) -> Table {
    // One test must not fill the table, so the first change of each test has precedence.
    let mut seen = HashSet::new();
    let (mut chosen, others): (Vec<usize>, Vec<usize>) =
        (0..changes.len()).partition(|&rank| seen.insert(&changes[rank].path));
    chosen.extend(others);
    chosen.truncate(top);
    chosen.sort_unstable();
    let counts_instructions =
        |&rank: &usize| changes[rank].size().is_some_and(|size| size.name == Figure::INSTRUCTIONS);
    let names_sizes = !chosen.iter().all(counts_instructions);
    let columns = vec![
        (if names_sizes { "size" } else { Figure::INSTRUCTIONS }, Content::Number),
        (if names_sizes { "name" } else { "function" }, Content::TestText),
        ("prefix", Content::TestText),
        ("test", Content::TestText),
        ("also", Content::Remarks),
    ];
    let rows: Vec<_> = chosen.iter().map(|&rank| change_row(changes[rank], names_sizes)).collect();
    Table { title, columns, omitted_rows: changes.len() - rows.len(), rows, is_detail: true }
}

fn change_row(change: &Change, names_size: bool) -> Vec<String> {
    let size = change.size().map_or_else(String::new, |size| {
        let numbers = before_and_after(size.before, size.after);
        if names_size { format!("{} {numbers}", size.name) } else { numbers }
    });
    vec![
        size,
        change.function.replace('\t', " "),
        change.prefix.clone(),
        location(change, None),
        change.remarks().join(", "),
    ]
}

fn before_and_after(before: f64, after: f64) -> String {
    // No figure has more than two decimals.
    let growth = ((after - before) * 100.0).round() / 100.0;
    if growth == 0.0 { after.to_string() } else { format!("{before} → {after} ({growth:+})") }
}

fn directive_table(report: &Report, top: usize) -> Table {
    let mut rows = Vec::new();
    for test in &report.tests {
        // RUN lines that share a prefix see the same edit.
        let mut seen = HashSet::new();
        for change in test.changes() {
            for edit in
                change.directives.iter().filter(|&edit| seen.insert((&change.function, edit)))
            {
                let [before, after] = [&edit.before, &edit.after]
                    .map(|text| text.as_deref().unwrap_or("").replace('\t', " "));
                rows.push(vec![location(change, edit.line), before, after]);
            }
        }
    }
    let omitted_rows = rows.len().saturating_sub(top);
    rows.truncate(top);
    let columns = ["test", "before", "after"].map(|heading| (heading, Content::TestText)).into();
    Table { title: "Hand-written directives", columns, rows, omitted_rows, is_detail: true }
}

fn most_affected_first(totals: &Totals) -> Reverse<(usize, usize)> {
    Reverse((totals.regressions, totals.changed))
}

fn totals_table(title: &'static str, mut all: Vec<(String, &Totals)>, top: usize) -> Table {
    all.sort_by_key(|(_, totals)| most_affected_first(totals));
    let columns = vec![
        ("name", Content::TestText),
        ("changed", Content::Number),
        ("worse", Content::Number),
        ("larger", Content::Number),
        ("smaller", Content::Number),
        ("instructions", Content::Number),
        ("spills and reloads", Content::Number),
    ];
    let omitted_rows = all.len().saturating_sub(top);
    let of_sum = |sum: Sum| before_and_after(sum.before as f64, sum.after as f64);
    let rows = all.into_iter().take(top).map(|(name, t)| {
        let functions = [t.changed, t.regressions, t.larger, t.smaller].map(|n| n.to_string());
        let sums = [t.instructions, t.spills_and_reloads].map(of_sum);
        [name].into_iter().chain(functions).chain(sums).collect()
    });
    Table { title, columns, rows: rows.collect(), omitted_rows, is_detail: true }
}

fn opcode_table(report: &Report, top: usize) -> Table {
    let of_targets = report.totals.targets.iter().map(|(name, t)| (name, &t.totals, &t.opcodes));
    let of_ir = report.totals.generators.iter().map(|(name, g)| (name, &g.totals, &g.opcodes));
    let mut targets: Vec<_> = of_targets.chain(of_ir).filter(|(.., all)| !all.is_empty()).collect();
    targets.sort_by_key(|(_, totals, _)| most_affected_first(totals));
    let columns = ["name", "came", "went"].map(|heading| (heading, Content::TestText)).into();
    let rows = targets.iter().take(top).map(|(name, _, opcodes)| {
        let added = top_opcodes(opcodes, i64::is_positive);
        let removed = top_opcodes(opcodes, i64::is_negative);
        vec![name.to_string(), added, removed]
    });
    let omitted_rows = targets.len().saturating_sub(top);
    Table { title: "Opcodes", columns, rows: rows.collect(), omitted_rows, is_detail: true }
}

/// The opcodes whose counts changed most in one direction, as in `s_nop +12, v_mov_b32 +3`.
fn top_opcodes(opcodes: &BTreeMap<String, i64>, has_direction: fn(i64) -> bool) -> String {
    let mut changed: Vec<_> =
        opcodes.iter().filter(|(_, growth)| has_direction(**growth)).collect();
    changed.sort_by_key(|(_, growth)| Reverse(growth.abs()));
    list(changed.iter().take(MAX_OPCODES).map(|(name, growth)| format!("{name} {growth:+}")))
}
