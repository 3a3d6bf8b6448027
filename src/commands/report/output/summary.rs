//! The sentences with which every form of the report but JSON starts. They hold no text from
//! tests, so they need no escaping.

use crate::base::text::{count, list};
use crate::codediff::change::Change;
use crate::commands::report::Report;

/// The answer to "did anything get worse?".
pub fn headline(report: &Report) -> String {
    let finding = |(functions, tests), what: &str| {
        (functions > 0)
            .then(|| format!("{} in {} {what}", count(functions, "function"), count(tests, "test")))
    };
    let findings: Vec<String> = finding(report.count(Change::is_worse_code), "got worse")
        .into_iter()
        .chain(finding(report.count(Change::lost_coverage), "lost coverage"))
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

/// The sentences below the headline.
pub fn details(report: &Report) -> Vec<String> {
    let mut sentences = Vec::from_iter(kinds_of_regression(report));
    if report.tally.total() > 0 {
        sentences.push(format!("In {}, {}.", count(report.tests.len(), "test"), report.tally));
    }
    let (with_new_ir, _) = report.count(|change| change.ir_changed);
    if with_new_ir > 0 {
        let functions = count(with_new_ir, "function");
        sentences
            .push(format!("The IR of {functions} changed too; growth there is no regression."));
    }
    if !report.not_compared.is_empty() {
        let tests = count(report.not_compared.len(), "changed test");
        sentences.push(format!("Not compared: {tests} without generated assembly or MIR."));
    }
    if !report.errors.is_empty() {
        sentences.push(format!("{} could not be read.", count(report.errors.len(), "test")));
    }
    sentences
}

/// `None` if more instructions are the only kind, which goes without saying.
fn kinds_of_regression(report: &Report) -> Option<String> {
    let (larger, _) = report.count(Change::grew);
    let (more_spills, _) = report.count(Change::spills_more);
    let (more_vgprs, _) = report.count(Change::needs_more_vgprs);
    if more_spills == 0 && more_vgprs == 0 {
        return None;
    }
    let kinds =
        [(larger, "instructions"), (more_spills, "spills and reloads"), (more_vgprs, "VGPRs")];
    let found = kinds.into_iter().filter(|(functions, _)| *functions > 0);
    let parts = found.map(|(functions, what)| format!("{functions} with more {what}"));
    Some(format!("Worse: {}.", list(parts)))
}
