//! One JSON document, written a test at a time. `docs/ci.md` describes its fields.

use std::borrow::Cow;
use std::io;

use serde::Serialize;

use super::proposals::{self, Decision};
use super::{Record, Reporter, Style, Summary};
use crate::base::diagnostic::{Code, FailureKind, Severity};
use crate::base::text::encode;
use crate::codediff::edit::Nature;
use crate::pipeline::outcome::Status;

/// Raised when a field is removed or changes its meaning. New fields do not raise it.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Test {
    path: String,
    status: Status,
    fails: bool,
    cause: Option<FailureKind>,
    diagnostics: Vec<Message>,
    baselined: usize,
    check_lines: Option<CheckLines>,
    patch: Option<String>,
}

#[derive(Serialize)]
struct CheckLines {
    before: usize,
    after: usize,
}

#[derive(Serialize)]
struct Message {
    severity: Severity,
    code: Code,
    line: Option<usize>,
    message: String,
    subject: Option<String>,
    detail: Vec<String>,
    help: Option<String>,
    fix: Option<String>,
}

#[derive(Serialize)]
struct Proposal {
    id: String,
    kind: Nature,
    change: String,
    regression: bool,
    places: Vec<Place>,
}

#[derive(Serialize)]
struct Place {
    path: String,
    line: usize,
    diff: Vec<String>,
    comment: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<String>,
}

impl Proposal {
    fn of(Decision { id, delta, places }: Decision) -> Self {
        let place = |place: &&proposals::Place| Place {
            path: unicode(&place.path),
            line: place.proposal.line + 1,
            diff: place.proposal.diff_lines().map(unicode).collect(),
            context: place.proposal.context.clone(),
            comment: place.proposal.comment.iter().map(|line| unicode(line)).collect(),
        };
        let (kind, change) = (delta.nature, unicode(&delta.change));
        Self {
            id,
            kind,
            change,
            regression: kind.is_regression(),
            places: places.iter().map(place).collect(),
        }
    }
}

#[derive(Serialize)]
struct Totals {
    unchanged: usize,
    updated: usize,
    skipped: usize,
    stale: usize,
    failing: usize,
    flagged: usize,
    refused: usize,
    error: usize,
    uncovered: usize,
    baselined: usize,
    not_run: usize,
    hand_written_left_out: usize,
}

pub struct Json<'a> {
    style: &'a Style,
    has_begun: bool,
}

impl<'a> Json<'a> {
    pub fn new(style: &'a Style) -> Self {
        Self { style, has_begun: false }
    }

    fn begin(&mut self, out: &mut dyn io::Write) -> io::Result<()> {
        self.has_begun = true;
        writeln!(
            out,
            r#"{{"version":{VERSION},"command":"{}","tests":["#,
            self.style.invocation.verb
        )
    }
}

/// JSON can escape any character, but has no way to write a byte that is not UTF-8.
fn unicode(text: &str) -> String {
    String::from_utf8_lossy(&encode(text)).into_owned()
}

impl Reporter for Json<'_> {
    fn record(&mut self, record: &Record, out: &mut dyn io::Write) -> io::Result<()> {
        if self.has_begun { writeln!(out, ",") } else { self.begin(out) }?;
        let diagnostics = record.diagnostics.iter().map(|diagnostic| Message {
            severity: diagnostic.severity,
            code: diagnostic.code,
            line: diagnostic.line,
            message: unicode(&diagnostic.message),
            subject: diagnostic.subject.as_deref().map(unicode),
            detail: diagnostic.detail.iter().map(|line| unicode(line)).collect(),
            help: diagnostic.help.as_deref().map(unicode),
            fix: record.fix(diagnostic, self.style).as_deref().map(unicode),
        });
        let patch = (!record.patch.is_empty()).then(|| String::from_utf8_lossy(&record.patch));
        let test = Test {
            path: unicode(&record.path),
            status: record.status,
            fails: record.fails,
            cause: record.cause().map(|(kind, _)| kind),
            diagnostics: diagnostics.collect(),
            baselined: record.baselined,
            check_lines: record.check_lines.map(|(before, after)| CheckLines { before, after }),
            patch: patch.map(Cow::into_owned),
        };
        Ok(serde_json::to_writer(out, &test)?)
    }

    fn finish(&mut self, summary: &Summary, out: &mut dyn io::Write) -> io::Result<()> {
        if self.has_begun { writeln!(out) } else { self.begin(out) }?;
        let totals = serde_json::to_string(&Totals {
            unchanged: summary.count(Status::Unchanged),
            updated: summary.count(Status::Updated),
            skipped: summary.count(Status::Skipped),
            stale: summary.count(Status::Stale),
            failing: summary.count(Status::Failing),
            flagged: summary.count(Status::Flagged),
            refused: summary.count(Status::Refused),
            error: summary.count(Status::Error),
            uncovered: summary.uncovered,
            baselined: summary.baselined,
            not_run: summary.not_run,
            hand_written_left_out: summary.hand_written,
        })?;
        let open = summary.proposals.decisions(false).into_iter().map(Proposal::of);
        let (proposals, status) =
            (serde_json::to_string(&Vec::from_iter(open))?, summary.exit_status());
        writeln!(out, r#"],"proposals":{proposals},"summary":{totals},"exit_status":{status}}}"#)
    }
}
