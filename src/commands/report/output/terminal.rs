//! The report for a terminal, with colours that the caller strips where they cannot be shown.

use anstyle::{AnsiColor, Style};

use super::outline::{self, Column, Table};
use crate::base::text::count;
use crate::commands::report::Report;

const MAX_WIDTH: usize = 132;
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn render(report: &Report, top: usize) -> String {
    let colour = match report.regressions() {
        0 if report.errors.is_empty() => AnsiColor::Green,
        0 => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let (colour, verdict) = (colour.on_default().bold(), outline::verdict(report));
    let mut lines = vec![format!(
        "{colour}{verdict}{colour:#} {DIM}(from {} to {}){DIM:#}",
        report.from, report.to
    )];
    lines.extend(outline::facts(report));
    for table in outline::tables(report, top) {
        lines.push(format!("\n{BOLD}{}{BOLD:#}", table.title));
        lines.extend(aligned(&table));
        if table.left_out > 0 {
            lines.push(format!("  {DIM}and {}{DIM:#}", count(table.left_out, "more row")));
        }
    }
    lines.join("\n") + "\n"
}

fn aligned(table: &Table) -> Vec<String> {
    let header: Vec<String> = table.columns.iter().map(|column| column.0.to_owned()).collect();
    let all = || [&header].into_iter().chain(&table.rows);
    let widths: Vec<usize> = (0..header.len())
        .map(|index| all().map(|row| row[index].chars().count()).max().unwrap_or(0))
        .collect();
    // Remarks that would make the table wrap go below their rows.
    let is_wide = widths.iter().map(|width| width + 2).sum::<usize>() > MAX_WIDTH;
    let has_remarks = table.columns.last().is_some_and(|column| column.1 == Column::Words);
    let beside = header.len() - usize::from(is_wide && has_remarks);
    let line = |row: &[String]| {
        let cells = row[..beside].iter().zip(table.columns).zip(&widths);
        let cells = cells.map(|((cell, column), &width)| match column.1 {
            Column::Number => format!("  {cell:>width$}"),
            Column::Words | Column::Name => format!("  {cell:<width$}"),
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    let mut lines = vec![format!("{DIM}{}{DIM:#}", line(&header))];
    for row in &table.rows {
        lines.push(line(row));
        let below = row[beside..].iter().filter(|remarks| !remarks.is_empty());
        lines.extend(below.map(|remarks| format!("{:1$}{DIM}{remarks}{DIM:#}", "", widths[0] + 6)));
    }
    lines
}
