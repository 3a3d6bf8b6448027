//! The sentences with which the text and the Markdown of a report start. They hold no text from
//! tests, so they need no escaping.

use strum::IntoEnumIterator;

use crate::base::text::count;
use crate::codediff::change::Change;
use crate::codediff::comparison::Reason;
use crate::codediff::noun::Counts;
use crate::commands::report::Report;

/// The answer to "did anything get worse?".
pub fn headline(report: &Report) -> String {
    let finding = |(units, tests): (Counts, usize), what: &str| {
        (tests > 0).then(|| format!("{units} in {} {what}", count(tests, "test")))
    };
    let findings: Vec<String> = finding(report.count(Change::is_worse_code), "got worse")
        .into_iter()
        .chain(finding(report.count(Change::lost_coverage), "lost coverage"))
        .collect();
    if !findings.is_empty() {
        findings.join(", and ")
    } else if !report.errors.is_empty() {
        "Nothing got worse in the tests that could be read".to_owned()
    } else if report.tally.total() > 0 {
        "Nothing got worse".to_owned()
    } else if report.compares_run_lines {
        "Both have the same generated code".to_owned()
    } else {
        "No generated code changed".to_owned()
    }
}

/// The sentences below the headline.
pub fn details(report: &Report) -> Vec<String> {
    let mut sentences = Vec::from_iter(kinds_of_regression(report));
    if report.tally.total() > 0 {
        sentences.push(format!("In {}, {}.", count(report.tests.len(), "test"), report.tally));
    }
    let (units, tests) = report.count(|change| change.ir_changed && change.size().is_some());
    if tests > 0 {
        sentences.push(format!("The input of {units} changed too; growth there is no regression."));
    }
    let (units, tests) = report.count(|change| change.noticed == Some(false));
    if tests > 0 {
        sentences
            .push(format!("No check notices a change to {units} in {}.", count(tests, "test")));
    }
    sentences.extend(left_out(report));
    sentences
}

/// The sentences about the tests that are not in the report.
pub fn left_out(report: &Report) -> Vec<String> {
    let mut sentences = Vec::new();
    if !report.not_compared.is_empty() {
        let tests = count(report.not_compared.len(), "changed test");
        sentences.push(format!("Not compared: {tests} without FileCheck directives."));
    }
    if !report.failing_with_both.is_empty() {
        let tests = count(report.failing_with_both.len(), "test");
        sentences
            .push(format!("Not compared: {tests} in which a command fails with both compilers."));
    }
    if !report.errors.is_empty() {
        sentences.push(format!("{} could not be compared.", count(report.errors.len(), "test")));
    }
    sentences
}

/// `None` if more instructions are the only kind, which goes without saying.
fn kinds_of_regression(report: &Report) -> Option<String> {
    let number = |reason| report.count(|change| change.reasons.contains(&reason)).0.total();
    let found: Vec<_> = Reason::iter().map(|r| (number(r), r)).filter(|(n, _)| *n > 0).collect();
    let parts: Vec<_> = found.iter().map(|(number, reason)| format!("{number} {reason}")).collect();
    (found.iter().any(|(_, reason)| *reason != Reason::Instructions))
        .then(|| format!("Worse: {}.", parts.join(", ")))
}
