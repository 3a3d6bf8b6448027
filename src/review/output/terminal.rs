//! The report for a terminal, with colours that the caller strips where they cannot be shown.

use anstyle::{AnsiColor, Style};

use super::outline::{self, Column, Table};
use crate::review::Report;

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
            lines.push(format!("  {DIM}and {} more{DIM:#}", table.left_out));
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
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().zip(table.columns).zip(&widths).map(
                |((cell, column), &width)| match column.1 {
                    Column::Number => format!("  {cell:>width$}"),
                    Column::Words | Column::Name => format!("  {cell:<width$}"),
                },
            );
        cells.collect::<String>().trim_end().to_owned()
    };
    [format!("{DIM}{}{DIM:#}", line(&header))]
        .into_iter()
        .chain(table.rows.iter().map(line))
        .collect()
}
