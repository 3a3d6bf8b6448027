//! JUnit XML: one suite, with a case for each test.

use std::io;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::{Record, Reporter, Style, Summary};
use crate::base::text::{decode, printable};
use crate::pipeline::outcome::Status;

pub struct Junit<'a> {
    style: &'a Style,
    cases: Vec<TestCase>,
}

impl<'a> Junit<'a> {
    pub fn new(style: &'a Style) -> Self {
        Self { style, cases: Vec::new() }
    }
}

impl Reporter for Junit<'_> {
    fn record(&mut self, record: &Record, _: &mut dyn io::Write) -> io::Result<()> {
        let path = printable(&record.path);
        let messages: String = (record.diagnostics.iter())
            .map(|diagnostic| {
                let line = diagnostic.line.map(|line| format!(":{line}")).unwrap_or_default();
                let (severity, message) = (diagnostic.severity, printable(&diagnostic.message));
                let explanation = record.explanation(diagnostic, self.style);
                format!("{path}{line}: {severity}: {message}{explanation}\n")
            })
            .collect();
        let mut status = match record.status {
            Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
            _ if record.fails => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Status::Skipped => TestCaseStatus::skipped(),
            _ => TestCaseStatus::success(),
        };
        let most_severe =
            record.diagnostics.iter().rev().max_by_key(|diagnostic| diagnostic.severity);
        status.set_type(record.status.to_string()).set_description(messages.as_str());
        if let Some(diagnostic) = most_severe {
            status.set_message(&*printable(&diagnostic.message));
        }
        // A case that passes has no element of its own to hold its messages.
        let passes = matches!(status, TestCaseStatus::Success { .. });
        let mut case = TestCase::new(&*path, status);
        case.set_classname(format!("recheck.{}", self.style.invocation.verb));
        if passes && !messages.is_empty() {
            case.set_system_err(messages);
        }
        if !record.patch.is_empty() {
            case.set_system_out(&*printable(&decode(&record.patch)));
        }
        self.cases.push(case);
        Ok(())
    }

    fn finish(&mut self, _: &Summary, out: &mut dyn io::Write) -> io::Result<()> {
        let mut suite = TestSuite::new(format!("recheck {}", self.style.invocation.verb));
        suite.add_test_cases(self.cases.drain(..));
        Report::new("recheck").add_test_suite(suite).serialize(out).map_err(io::Error::other)
    }
}
