//! The report as a comment on a pull request.

use super::summary;
use super::tables::{self, Content, Table};
use crate::base::text::count;
use crate::commands::report::Report;

/// GitHub takes 65,536 characters. The rest is left for the words of whoever posts it.
const MAX_BYTES: usize = 60_000;

/// Shows fewer than `top` rows in each table if that is what it takes to fit.
pub fn render(report: &Report, mut top: usize) -> String {
    loop {
        let tables = tables::all(report, top);
        let mut text = format!("### {}\n\n", summary::headline(report));
        text += &format!("From {} to {}.", code_span(&report.from), code_span(&report.to));
        text.extend(summary::details(report).iter().map(|sentence| format!(" {sentence}")));
        text.push('\n');
        text.extend(tables.iter().map(section));
        if text.len() <= MAX_BYTES || top == 0 {
            return text;
        }
        top = tables.iter().map(|table| table.rows.len()).max().unwrap_or(0) / 2;
    }
}

fn section(table: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let alignment = |content| if content == Content::Number { "--:" } else { ":--" }.to_owned();
    let mut text = row(table.columns.iter().map(|(heading, _)| heading.to_string()).collect());
    text += &row(table.columns.iter().map(|&(_, content)| alignment(content)).collect());
    for cells in &table.rows {
        let cells = cells.iter().zip(&table.columns).map(|(cell, (_, content))| match content {
            Content::TestText => code_span(cell),
            Content::Remarks if cell.contains(|c| !is_inert(c)) => code_span(cell),
            Content::Number | Content::Remarks => cell.clone(),
        });
        text += &row(cells.collect());
    }
    if table.omitted_rows > 0 {
        text += &format!("\nand {}\n", count(table.omitted_rows, "more row"));
    }
    match table.is_detail {
        true => format!("\n<details><summary>{}</summary>\n\n{text}\n</details>\n", table.title),
        false => format!("\n**{}**\n\n{text}", table.title),
    }
}

fn is_inert(c: char) -> bool {
    c.is_alphanumeric() || " ,-→".contains(c)
}

/// `text` as code, where it can end no cell, link nowhere and mention nobody.
fn code_span(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    // Backticks cannot quote these two inside a table, but numeric character references can.
    if !text.contains(['`', '|']) {
        return format!("`{text}`");
    }
    let escaped = text.chars().map(|c| match c.is_ascii_punctuation() {
        true => format!("&#{};", u32::from(c)),
        false => c.to_string(),
    });
    format!("<code>{}</code>", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_text() {
        assert_eq!(code_span("<b>@someone"), "`<b>@someone`");
        assert_eq!(code_span("a|`<b>"), "<code>a&#124;&#96;&#60;b&#62;</code>");
    }
}
