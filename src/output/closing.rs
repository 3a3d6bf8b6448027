//! What a run ends with: its counts and, for `fix`, what is still red and what got worse.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::commands::path_word;
use super::text::BOLD;
use super::{Record, Style, Summary};
use crate::base::diagnostic::{FailureKind, WayOut};
use crate::base::platform::{from_os, to_os};
use crate::base::text::{count, printable};
use crate::codediff::class::Class;
use crate::pipeline::outcome::Status;

/// How many tests one list names, unless all are asked for.
const MAX_NAMED: usize = 5;
/// The same for red tests with one reason.
const MAX_ALIKE: usize = 20;
/// How much of a reason is shown.
const GIST_WIDTH: usize = 120;

/// The tests that the closing lines name.
#[derive(Clone, Debug, Default)]
pub struct Leftovers {
    /// The tests that fail, by cause.
    red: BTreeMap<FailureKind, Vec<Red>>,
    /// Each test with its functions that got worse, and those that lost their checks.
    worse: Vec<(String, usize, usize)>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Red {
    path: String,
    line: Option<usize>,
    /// What a tool said of it, or else the message.
    reason: String,
}

/// Two complaints that differ only in numbers have one cause.
pub fn without_numbers(gist: &str) -> String {
    gist.replace(|c: char| c.is_ascii_digit(), "")
}

impl Leftovers {
    pub fn add(&mut self, record: &Record) {
        let (all, lost) =
            (record.functions.regressions(), record.functions.of(Class::CoverageLost));
        if all > 0 {
            self.worse.push((record.path.clone(), all - lost, lost));
        }
        let Some((kind, cause)) = record.cause() else { return };
        // An option that a tool rejects may be all that its test waits for.
        let awaits = record.proposals.iter().any(|proposal| !proposal.is_accepted);
        let kind = if awaits && kind == FailureKind::RejectedOption {
            FailureKind::UnsafeRepair
        } else {
            kind
        };
        let reason = cause.gist.as_deref().unwrap_or(&cause.message).to_owned();
        self.red.entry(kind).or_default().push(Red {
            path: record.path.clone(),
            line: cause.line,
            reason,
        });
    }

    fn red_count(&self) -> usize {
        self.red.values().map(Vec::len).sum()
    }

    /// One line for each test, under its reason. Those that wait for proposals are named there.
    fn red_lines(&self, summary: &Summary, style: &Style) -> Vec<String> {
        let mut lines = Vec::new();
        for (&kind, tests) in
            self.red.iter().filter(|(kind, _)| **kind != FailureKind::UnsafeRepair)
        {
            let (title, advice, way_out) = describe(kind);
            lines.push(format!("\n{BOLD}{title}{BOLD:#} ({})", count(tests.len(), "test")));
            let mut alike: BTreeMap<String, Vec<&Red>> = BTreeMap::new();
            tests.iter().for_each(|test| {
                alike.entry(without_numbers(&test.reason)).or_default().push(test)
            });
            let mut groups = Vec::from_iter(alike.into_values());
            groups.iter_mut().for_each(|group| group.sort());
            groups.sort_by_key(|group| (Reverse(group.len()), group[0]));
            for group in groups {
                let place = |test: &Red| match test.line {
                    Some(line) => format!("{}:{line}", one_line(&test.path)),
                    None => one_line(&test.path),
                };
                let reason = shorten(&group[0].reason);
                if let [only] = group[..] {
                    lines.push(format!("  {}: {reason}", place(only)));
                    continue;
                }
                lines.push(format!("  {reason} ({})", group.len()));
                let shown = if style.verbose { usize::MAX } else { MAX_ALIKE };
                lines.extend(group.iter().take(shown).map(|test| format!("    {}", place(test))));
                lines.extend(and_more(group.len().saturating_sub(shown)));
            }
            lines.push(next_step(advice, way_out, tests, summary, style));
        }
        lines
    }

    fn worse_lines(&self, style: &Style) -> Vec<String> {
        let mut worse: Vec<_> = self.worse.iter().collect();
        worse.sort_by_key(|(path, worse, lost)| (Reverse((lost, worse)), path));
        let describe = |(path, worse, lost): &&(String, usize, usize)| {
            let parts = [(*worse, "worse"), (*lost, "no longer checked")];
            let parts = parts.iter().filter(|(functions, _)| *functions > 0);
            let parts: Vec<_> = parts.map(|(n, words)| format!("{n} {words}")).collect();
            format!("  {}: {}", one_line(path), parts.join(", "))
        };
        let title = format!("\n{BOLD}Functions got worse{BOLD:#} ({})", count(worse.len(), "test"));
        let next = "  next: read the changes\n        recheck report".to_owned();
        let named = worse.iter().take(limit(style)).map(describe);
        let more = and_more(worse.len().saturating_sub(limit(style)));
        let lines = [title]
            .into_iter()
            .chain(named)
            .chain(more)
            .chain(style.invocation.writes.then_some(next));
        lines.filter(|_| !worse.is_empty()).collect()
    }
}

/// What to do about these tests, with a command that chooses them from any folder.
fn next_step(
    advice: &str,
    way_out: Option<WayOut>,
    tests: &[Red],
    summary: &Summary,
    style: &Style,
) -> String {
    let absolute = |test: &Red| {
        path_word(
            &std::path::absolute(to_os(&test.path)).map_or_else(|_| test.path.clone(), from_os),
        )
    };
    let (mut choice, is_same_choice) = match &summary.red_folder {
        Some(folder) => {
            (vec!["--last-failed".to_owned(), path_word(folder)], style.is_of_last_failed)
        }
        None => (
            tests.iter().map(absolute).collect(),
            tests.len() == summary.statuses.values().sum::<usize>(),
        ),
    };
    choice.sort();
    let again = || (!is_same_choice).then(|| style.invocation.again(&choice));
    match way_out.and_then(|way| style.invocation.way_out(&way, &choice)).or_else(again) {
        Some(command) => format!("  next: {advice}\n        {}", printable(&command)),
        None => format!("  next: {advice} run this again"),
    }
}

/// The proposals, and how to accept them.
fn proposal_lines(summary: &Summary, style: &Style) -> Vec<String> {
    let mut lines = summary.proposals.lines(style);
    let open = summary.proposals.decisions(false);
    let mut paths =
        Vec::from_iter(open.iter().flat_map(|one| &one.places).map(|place| &place.path));
    paths.sort();
    paths.dedup();
    let red = |path: &String| Red { path: path.clone(), line: None, reason: String::new() };
    let tests = Vec::from_iter(paths.into_iter().map(red));
    let (_, advice, way_out) = describe(FailureKind::UnsafeRepair);
    lines.extend((!open.is_empty()).then(|| next_step(advice, way_out, &tests, summary, style)));
    let unknown =
        style.accepted.iter().filter(|id| summary.failing > 0 && !summary.proposals.has(id));
    lines.extend(unknown.map(|id| format!("\nNo test here has the proposal {id}")));
    lines
}

/// A group's title, its next step, and the way out if that is more than to try again.
fn describe(kind: FailureKind) -> (&'static str, &'static str, Option<WayOut>) {
    use FailureKind::*;
    match kind {
        Crash => ("The compiler crashes", "correct the compiler, and then", None),
        Timeout => {
            ("A command does not end", "correct the compiler or raise --timeout, and then", None)
        }
        RejectedOption => ("A tool rejects an option", "correct the RUN line, and then", None),
        RejectedInput => {
            ("A tool rejects the input", "correct the input or the tool, and then", None)
        }
        Setup => ("The test cannot be run", "follow the help that -v gives, and then", None),
        Conflict => {
            ("A merge conflict needs a decision", "keep one side of the hunk, and then", None)
        }
        Forbidden => {
            ("A -NOT directive fires", "correct the compiler or that directive, and then", None)
        }
        UnexpectedPass => ("The test passes despite its XFAIL", "delete that line, and then", None),
        UnsafeRepair => (
            "Proposals",
            "add --accept ID for some or --unsafe-fixes for all, or else",
            Some(WayOut::Interactive),
        ),
        Loss => ("New checks would cover less", "if that is right,", Some(WayOut::AllowLoss)),
        Decision => (
            "A check needs a decision",
            "look with `recheck show TEST:LINE`, edit it, and then",
            None,
        ),
        FailedBefore => (
            "The old compiler fails the test too",
            "fix it in a patch of its own, without --before, and then",
            None,
        ),
        Unjudged => {
            ("The test cannot be judged here", "supply what its warning names, and then", None)
        }
    }
}

fn limit(style: &Style) -> usize {
    if style.verbose { usize::MAX } else { MAX_NAMED }
}

fn and_more(tests: usize) -> Option<String> {
    (tests > 0).then(|| format!("  and {tests} more; -v lists them"))
}

pub fn one_line(path: &str) -> String {
    printable(path).replace('\n', "\u{fffd}")
}

fn shorten(gist: &str) -> String {
    let end = gist.char_indices().nth(GIST_WIDTH).map(|(end, _)| end);
    printable(&end.map_or_else(|| gist.to_owned(), |end| format!("{}...", &gist[..end]))).into()
}

/// All that is said after the last test.
pub fn closing_lines(summary: &Summary, style: &Style, elapsed: Duration) -> Vec<String> {
    let mut lines = Vec::new();
    let changed = summary.functions.has_generated() && !style.is_audit;
    let changed = changed.then(|| summary.functions.to_string());
    if style.wants_green {
        lines.extend(summary.leftovers.red_lines(summary, style));
        lines.extend(summary.leftovers.worse_lines(style));
    }
    lines.extend(proposal_lines(summary, style));
    lines.extend((!lines.is_empty()).then(String::new));
    lines.push(counts_line(summary, style, elapsed));
    lines.extend(changed);
    let [followed, overruled] = summary.by_script;
    lines.extend((followed + overruled > 0).then(|| {
        let tests = count(followed + overruled, "test");
        format!("the checkout's scripts differ from recheck on {tests}: theirs is the text of {followed}, and would do harm in {overruled}; --debug shows how")
    }));
    lines.extend(
        summary.lacks_function().then(|| "no test has the function that is named".to_owned()),
    );
    let is_idle = style.is_of_last_failed && summary.statuses.is_empty() && summary.not_run == 0;
    lines.extend(is_idle.then(|| "no test here failed when lit or `fix` last ran it".to_owned()));
    let left_out = style.takes_others.filter(|_| summary.hand_written > 0);
    lines.extend(left_out.map(|way| {
        format!("{} not looked at; {way}", count(summary.hand_written, "hand-written test"))
    }));
    lines
}

fn counts_line(summary: &Summary, style: &Style, elapsed: Duration) -> String {
    let of = |status| summary.count(status);
    // Each with whether it is shown when it is zero.
    let mut counts = if style.wants_green {
        let green = |status| summary.green.get(&status).copied().unwrap_or(0);
        let red = summary.leftovers.red_count();
        let previewed = summary.failing - red;
        vec![
            (green(Status::Updated), "fixed", style.invocation.writes),
            (previewed, "to fix", !style.invocation.writes),
            (red, "still red", true),
            (green(Status::Unchanged), "passing", true),
            (green(Status::Skipped), "skipped", false),
        ]
    } else {
        vec![
            (of(Status::Updated), "updated", !style.is_audit && !style.prints_patch),
            (of(Status::Failing), "failing", false),
            (of(Status::Stale), if style.is_audit { "stale" } else { "to update" }, false),
            (of(Status::Flagged), "with findings", false),
            (of(Status::Unchanged), if style.is_audit { "ok" } else { "unchanged" }, true),
            (of(Status::Skipped), "skipped", !style.is_audit),
            (of(Status::Refused), "refused", false),
            (
                of(Status::Error),
                if style.is_audit { "with errors" } else { "failed" },
                !style.is_audit,
            ),
        ]
    };
    counts.push((summary.not_run, "not run", false));
    let shown = counts.iter().filter(|(n, _, always)| *n > 0 || *always);
    let mut line = shown.map(|(n, word, _)| format!("{n} {word}")).collect::<Vec<_>>().join(", ");
    let (before, after) = summary.check_lines;
    let remarks = [
        (summary.uncovered > 0).then(|| format!("{} uncovered", summary.uncovered)),
        (summary.baselined > 0)
            .then(|| format!("{} in the baseline", count(summary.baselined, "finding"))),
        (before != after && !style.is_audit && !style.wants_green)
            .then(|| format!("check lines {before} -> {after}")),
        summary.interrupted_by.map(|_| "interrupted".to_owned()),
    ];
    line.extend(remarks.into_iter().flatten().map(|remark| format!("; {remark}")));
    format!("{BOLD}{line}{BOLD:#} ({:.2} s)", elapsed.as_secs_f64())
}
