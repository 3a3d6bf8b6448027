//! Text for people, in the `path:line: severity: message` shape that editors can follow.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::time::Duration;

use anstyle::AnsiColor;

use super::{Record, Reporter, Style, Summary, console};
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::text::{count, printable};
use crate::pipeline::outcome::Status;

const BOLD: anstyle::Style = anstyle::Style::new().bold();
/// How many uncovered functions of one test are named, since one cause can leave hundreds.
const MAX_ALIKE: usize = 3;

pub struct Text<'a> {
    style: &'a Style,
    has_colour: bool,
    /// A missing tool or a broken configuration fails every test alike, so it is explained once.
    missing_tools: HashSet<(String, Option<String>)>,
    folded: usize,
}

impl<'a> Text<'a> {
    pub fn new(style: &'a Style) -> Self {
        let has_colour = console::stdout_has_colour();
        Self { style, has_colour, missing_tools: HashSet::new(), folded: 0 }
    }

    /// An audit's findings are its results, unless a patch has taken their place.
    fn show(&self, code: Code, message: &str, out: &mut dyn io::Write) -> io::Result<()> {
        if !self.style.is_audit || self.style.prints_patch || code.is_fault() {
            out.flush().map(|()| console::say(message))
        } else if self.has_colour {
            writeln!(out, "{message}")
        } else {
            writeln!(out, "{}", anstream::adapter::strip_str(message))
        }
    }

    fn is_repeat(&mut self, diagnostic: &Diagnostic) -> bool {
        matches!(diagnostic.code, Code::ToolMissing | Code::LitConfig)
            && !self.style.verbose
            && !self.missing_tools.insert((diagnostic.message.clone(), diagnostic.help.clone()))
    }
}

impl Reporter for Text<'_> {
    fn record(&mut self, record: &Record, out: &mut dyn io::Write) -> io::Result<()> {
        let style = self.style;
        let path = printable(&record.path).replace('\n', "\u{fffd}");
        let mut seen: BTreeMap<Code, usize> = BTreeMap::new();
        for diagnostic in record.noteworthy(style) {
            let seen = seen.entry(diagnostic.code).or_default();
            *seen += 1;
            if *seen > MAX_ALIKE && diagnostic.code == Code::Uncovered && !style.verbose {
                continue;
            }
            if self.is_repeat(diagnostic) {
                self.folded += 1;
                continue;
            }
            let line = diagnostic.line.map(|line| format!(":{line}")).unwrap_or_default();
            // The code is the name by which --fail-on and a baseline know a finding.
            let code = style.is_audit.then(|| format!(" [{}]", diagnostic.code));
            let explanation = code.unwrap_or_default() + &record.explanation(diagnostic, style);
            let message =
                format!("{BOLD}{path}{line}:{BOLD:#} {}", render(diagnostic, &explanation));
            self.show(diagnostic.code, &message, out)?;
        }
        if let Some(&gaps) =
            seen.get(&Code::Uncovered).filter(|&&n| n > MAX_ALIKE && !style.verbose)
        {
            let more = count(gaps - MAX_ALIKE, "more function");
            let note = Diagnostic::note(Code::Uncovered, format!("and {more}; -v lists them"));
            self.show(note.code, &format!("{BOLD}{path}:{BOLD:#} {}", render(&note, "")), out)?;
        }
        if style.prints_patch {
            out.write_all(&record.patch)
        } else if style.verbose || record.status == Status::Updated {
            writeln!(out, "{} {path}", record.status)
        } else {
            Ok(())
        }
    }

    fn finish(&mut self, _: &Summary, _: &mut dyn io::Write) -> io::Result<()> {
        if self.folded > 0 {
            let message = format!(
                "missing tools or lit's configuration caused {}",
                count(self.folded, "more message")
            );
            announce(&Diagnostic::note(Code::ToolMissing, message));
        }
        Ok(())
    }
}

fn render(diagnostic: &Diagnostic, explanation: &str) -> String {
    let colour = match diagnostic.severity {
        Severity::Note => AnsiColor::Cyan,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Error => AnsiColor::Red,
    };
    let (colour, severity) = (colour.on_default().bold(), diagnostic.severity);
    let text = format!("{}{explanation}", printable(&diagnostic.message)).replace('\n', "\n    ");
    format!("{colour}{severity}:{colour:#} {text}")
}

/// Shows a message that is about the run rather than one test.
pub fn announce(diagnostic: &Diagnostic) {
    let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
    let lines = diagnostic.detail.iter().cloned().chain(help);
    let explanation: String = lines.map(|line| format!("\n{}", printable(&line))).collect();
    console::say(&render(diagnostic, &explanation));
}

/// The closing line of a run.
pub fn summary_line(summary: &Summary, style: &Style, elapsed: Duration) -> String {
    let of = |status| summary.count(status);
    // Each with whether it is shown when it is zero.
    let counts = [
        (of(Status::Updated), "updated", !style.is_audit && !style.prints_patch),
        (of(Status::Failing), "failing", false),
        (of(Status::Stale), if style.is_audit { "stale" } else { "to update" }, false),
        (of(Status::Flagged), "with findings", false),
        (of(Status::Unchanged), if style.is_audit { "ok" } else { "unchanged" }, true),
        (of(Status::Skipped), "skipped", !style.is_audit),
        (of(Status::Refused), "refused", false),
        (of(Status::Error), if style.is_audit { "with errors" } else { "failed" }, !style.is_audit),
        (summary.not_run, "not run", false),
    ];
    let shown = counts.iter().filter(|(n, _, always)| *n > 0 || *always);
    let mut line = shown.map(|(n, word, _)| format!("{n} {word}")).collect::<Vec<_>>().join(", ");
    let (before, after) = summary.check_lines;
    let remarks = [
        (summary.uncovered > 0).then(|| format!("{} uncovered", summary.uncovered)),
        (summary.baselined > 0)
            .then(|| format!("{} in the baseline", count(summary.baselined, "finding"))),
        (before != after && !style.is_audit).then(|| format!("check lines {before} -> {after}")),
        summary.interrupted_by.map(|_| "interrupted".to_owned()),
    ];
    line.extend(remarks.into_iter().flatten().map(|remark| format!("; {remark}")));
    format!("{BOLD}{line}{BOLD:#} ({:.2} s)", elapsed.as_secs_f64())
}
