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
use crate::codediff::totals::Targets;
use crate::commands::report::Report;

const PAGE: &str = include_str!("page/page.html");
const STYLE: &str = include_str!("page/page.css");
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/diff.js"),
    include_str!("page/main.js")
);

/// The page only sorts by a change's score, so a short whole number will do.
const SCORE_SCALE: f64 = 1e3;
/// The score of lost coverage would overflow when it is scaled.
const MAX_SCORE: f64 = 1e9;

/// What the page's script is given, as JSON.
#[derive(Serialize)]
struct Data<'a> {
    verdict: String,
    from: &'a str,
    to: &'a str,
    facts: Vec<String>,
    errors: Vec<String>,
    classes: Vec<(Class, String)>,
    targets: &'a Targets,
    tests: Vec<Test<'a>>,
}

#[derive(Serialize)]
struct Test<'a> {
    path: &'a str,
    diffs: &'a str,
    rows: Vec<Row<'a>>,
}

/// One change, as an array: the names of its fields would be most of the page. [`row`] shows what
/// each is, and `readRows` in `main.js` must read them in the same order.
#[derive(Serialize)]
struct Row<'a>(
    &'a str,
    Option<usize>,
    &'a str,
    &'a str,
    Vec<&'a str>,
    Class,
    bool,
    f64,
    Option<(usize, usize)>,
    Vec<String>,
    Vec<(&'a String, &'a i64)>,
);

fn row(change: &Change) -> Row<'_> {
    Row(
        &change.function,
        change.line,
        &change.prefix,
        change.target,
        change.subtargets(),
        change.class,
        change.regression,
        (change.regression_score().min(MAX_SCORE) * SCORE_SCALE).round(),
        change.measured().map(|(old, new)| (old.instructions, new.instructions)),
        change.remarks(),
        change.opcodes.iter().collect(),
    )
}

/// The report must have been gathered with its diffs.
pub fn render(report: &Report) -> String {
    let tests = report.tests.iter().map(|test| Test {
        path: test.changes().next().map_or("", |change| &change.path),
        diffs: &test.diffs,
        rows: test.changes().map(row).collect(),
    });
    let errors = report.errors.iter();
    let data = Data {
        verdict: summary::headline(report),
        from: &report.from,
        to: &report.to,
        facts: summary::details(report),
        errors: errors.map(|(path, e)| format!("{path}: {}", printable(&e.message))).collect(),
        classes: Class::iter().map(|class| (class, class.to_string())).collect(),
        targets: &report.targets,
        tests: tests.collect(),
    };
    // Nothing but `<` can end a script element early.
    let data = serde_json::to_string(&data).unwrap_or_default().replace('<', "\\u003c");
    let page = PAGE.replacen("/*STYLE*/", STYLE, 1).replacen("/*SCRIPT*/", SCRIPT, 1);
    page.replacen("/*DATA*/", &data, 1)
}
