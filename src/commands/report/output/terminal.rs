//! The report for a terminal, with colours that the caller strips where they cannot be shown.

use anstyle::{AnsiColor, Style};

use super::summary;
use super::tables::{self, Content, Table};
use crate::base::text::count;
use crate::commands::report::Report;

const MAX_WIDTH: usize = 132;
/// The spaces before each column.
const GAP: &str = "  ";
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn render(report: &Report, top: usize) -> String {
    let colour = match report.tally.regressions() {
        0 if report.errors.is_empty() => AnsiColor::Green,
        0 => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    let (colour, headline) = (colour.on_default().bold(), summary::headline(report));
    let mut lines = vec![format!(
        "{colour}{headline}{colour:#} {DIM}(from {} to {}){DIM:#}",
        report.from, report.to
    )];
    lines.extend(summary::details(report));
    for table in tables::all(report, top) {
        lines.push(format!("\n{BOLD}{}{BOLD:#}", table.title));
        lines.extend(aligned(&table));
        if table.omitted_rows > 0 {
            lines.push(format!("  {DIM}and {}{DIM:#}", count(table.omitted_rows, "more row")));
        }
    }
    lines.join("\n") + "\n"
}

fn aligned(table: &Table) -> Vec<String> {
    let header: Vec<String> =
        table.columns.iter().map(|(heading, _)| heading.to_string()).collect();
    let width_of = |column: usize| {
        let cells = table.rows.iter().chain([&header]).map(|row| &row[column]);
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let mut widths: Vec<usize> = (0..header.len()).map(width_of).collect();
    // Remarks that would make the table wrap go below their rows, indented under the second column.
    let is_too_wide = widths.iter().map(|width| GAP.len() + width).sum::<usize>() > MAX_WIDTH;
    let ends_with_remarks = matches!(table.columns.last(), Some((_, Content::Remarks)));
    if is_too_wide && ends_with_remarks {
        widths.pop();
    }
    let indent = format!("{GAP}{}{GAP}{GAP}", " ".repeat(widths[0]));
    let line = |row: &[String]| {
        let cells = row.iter().zip(&table.columns).zip(&widths);
        let cells = cells.map(|((cell, (_, content)), &width)| match content {
            Content::Number => format!("{GAP}{cell:>width$}"),
            Content::Remarks | Content::TestText => format!("{GAP}{cell:<width$}"),
        });
        cells.collect::<String>().trim_end().to_owned()
    };
    let mut lines = vec![format!("{DIM}{}{DIM:#}", line(&header))];
    for row in &table.rows {
        lines.push(line(row));
        if let Some(remarks) = row.get(widths.len()).filter(|remarks| !remarks.is_empty()) {
            lines.push(format!("{indent}{DIM}{remarks}{DIM:#}"));
        }
    }
    lines
}
