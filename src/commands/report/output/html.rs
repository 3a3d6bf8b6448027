//! The report as one page that needs nothing else.
//!
//! Text from tests reaches the page only as JSON or base64, and the script only ever makes text
//! nodes of it.

use serde::Serialize;
use strum::IntoEnumIterator;

use super::summary;
use crate::base::text::printable;
use crate::codediff::change::Change;
use crate::codediff::class::Class;
use crate::codediff::comparison::Reason;
use crate::codediff::language::Language;
use crate::codediff::noun::Noun;
use crate::commands::report::Report;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/changes.js"),
    include_str!("page/search.js"),
    include_str!("page/filters.js"),
    include_str!("page/view.js"),
    include_str!("page/keyboard.js"),
    include_str!("page/diff.js"),
    include_str!("page/overview.js"),
    include_str!("page/table.js"),
    include_str!("page/reading.js"),
    include_str!("page/main.js")
);

/// The page only sorts by a change's score, so a short whole number will do.
const SCORE_SCALE: f64 = 1e3;

/// What the page's script is given, as JSON.
#[derive(Serialize)]
struct Data<'a> {
    /// Shown only if there is no change. The page words any other itself, to follow the filters.
    verdict: String,
    from: &'a str,
    to: &'a str,
    remarks: Vec<String>,
    errors: Vec<String>,
    classes: Vec<(Class, String)>,
    nouns: Vec<(Noun, String)>,
    reasons: Vec<(Reason, String)>,
    tests: Vec<Test<'a>>,
}

#[derive(Serialize)]
struct Test<'a> {
    path: &'a str,
    diffs: &'a str,
    /// Each with its name, its noun and its changes.
    units: Vec<(&'a str, Noun, Vec<Row<'a>>)>,
}

/// One change, as an array: the names of its fields would be most of the page. [`row`] shows what
/// each is, and `readChange` in `changes.js` must read them in the same order.
#[derive(Serialize)]
struct Row<'a>(
    (Option<usize>, Option<usize>),
    &'a str,
    &'a str,
    Option<&'a str>,
    Vec<&'a str>,
    Class,
    &'a [Reason],
    i32,
    bool,
    Option<(&'a str, f64, f64)>,
    Vec<String>,
    Vec<(&'a String, &'a i64)>,
    Vec<Edit<'a>>,
);

/// A hand-written directive: its old and new line, and its old and new text.
type Edit<'a> = ([Option<usize>; 2], [&'a Option<String>; 2]);

fn row(change: &Change) -> Row<'_> {
    Row(
        (change.line, change.last_line),
        &change.prefix,
        change.generator,
        (change.language == Language::Machine).then_some(change.target),
        change.subtargets(),
        change.class,
        &change.reasons,
        (change.score * SCORE_SCALE).round() as i32,
        change.ir_changed,
        change.size().map(|size| (size.name, size.before, size.after)),
        change.remarks(),
        change.opcodes.iter().collect(),
        change.directives.iter().map(|d| ([d.old_line, d.line], [&d.before, &d.after])).collect(),
    )
}

fn unit(changes: &[Change]) -> Option<(&str, Noun, Vec<Row<'_>>)> {
    let first = changes.first()?;
    Some((&first.function, first.unit, changes.iter().map(row).collect()))
}

fn with_words<T: IntoEnumIterator + ToString + Copy>() -> Vec<(T, String)> {
    T::iter().map(|item| (item, item.to_string())).collect()
}

/// The report must have been gathered with its diffs.
pub fn render(report: &Report) -> String {
    let tests = report.tests.iter().map(|test| Test {
        path: test.changes().next().map_or("", |change| &change.path),
        diffs: &test.diffs,
        units: test.functions.iter().filter_map(|changes| unit(changes)).collect(),
    });
    let errors = report.errors.iter();
    let data = Data {
        verdict: summary::headline(report),
        from: &report.from,
        to: &report.to,
        remarks: summary::left_out(report),
        errors: errors.map(|(path, e)| format!("{path}: {}", printable(&e.message))).collect(),
        classes: with_words(),
        nouns: with_words(),
        reasons: with_words(),
        tests: tests.collect(),
    };
    // Nothing but `<` can end a script element early.
    let data = serde_json::to_string(&data).unwrap_or_default().replace('<', "\\u003c");
    let page = PAGE.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", SCRIPT, 1);
    page.replacen("/*DATA*/", &data, 1)
}
