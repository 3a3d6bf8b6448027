//! The whole report as one JSON document. `docs/report.md` describes its fields.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::IntoEnumIterator;

use crate::base::diagnostic::Code;
use crate::base::text::printable;
use crate::codediff::change::Change;
use crate::codediff::class::Class;
use crate::codediff::totals::AllTotals;
use crate::commands::report::Report;

/// Raised when a field is removed or changes its meaning. New fields do not raise it.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    command: &'static str,
    from: &'a str,
    to: &'a str,
    summary: Summary,
    #[serde(flatten)]
    totals: &'a AllTotals,
    changes: Vec<&'a Change>,
    not_compared: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    failing_with_both: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    added_in_vain: &'a [String],
    errors: Vec<Error<'a>>,
}

#[derive(Serialize)]
struct Summary {
    tests: usize,
    changed: usize,
    regressions: usize,
    classes: BTreeMap<Class, usize>,
}

#[derive(Serialize)]
struct Error<'a> {
    path: &'a str,
    line: Option<usize>,
    code: Code,
    message: String,
}

pub fn render(report: &Report) -> String {
    let errors = report.errors.iter().map(|(path, error)| Error {
        path,
        line: error.line,
        code: error.code,
        message: printable(&error.message).into_owned(),
    });
    let document = Document {
        version: VERSION,
        command: "report",
        from: &report.from,
        to: &report.to,
        summary: Summary {
            tests: report.tests.len(),
            changed: report.tally.total(),
            regressions: report.tally.regressions(),
            classes: Class::iter().map(|class| (class, report.tally.of(class))).collect(),
        },
        totals: &report.totals,
        changes: report.worst_first(),
        not_compared: &report.not_compared,
        failing_with_both: &report.failing_with_both,
        added_in_vain: &report.added_in_vain,
        errors: errors.collect(),
    };
    serde_json::to_string(&document).unwrap_or_default() + "\n"
}
