//! Splits what opt's analyses print into one report for each function.

use std::ops::Range;

use memchr::memmem;

use crate::base::release::{Behaviour, Release};
use crate::base::text::{is_word, lines_with_endings};
use crate::syntax::is_name_char;

pub const PLAN_HEADING: &str = "VPlan for loop in ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report<'a> {
    pub name: &'a str,
    /// The offset of its heading.
    pub line: usize,
    pub body: Range<usize>,
    /// Whether it is a vectorization plan.
    pub is_plan: bool,
    /// Whether LLVM's script would give it no checks.
    pub is_hidden: bool,
}

/// The first kind of heading that the output holds decides how all of it is read.
pub fn reports(output: &str, release: Release) -> Vec<Report<'_>> {
    let mut passes = vec!["LV", "LDist"];
    passes.extend(release.has(Behaviour::AnalyzesHashRecognize).then_some("HashRecognize"));
    let loops: Vec<String> = passes.iter().map(|p| format!("{p}: Checking a loop in ")).collect();
    let mut found = sections(output, &["Printing analysis "], analysed_function);
    if found.is_empty() {
        found = sections(output, &loops, quoted_name);
    }
    if found.is_empty() {
        found = sections(output, &[PLAN_HEADING], quoted_name);
        for plan in &mut found {
            // An empty line closes a plan.
            plan.body.end -= usize::from(output[plan.body.clone()].ends_with("\n\n"));
            plan.is_plan = true;
            plan.is_hidden |= !release.has(Behaviour::AnalyzesPlans);
        }
    }
    if found.is_empty() {
        found = under_other_headings(output);
    }
    merged(output, found)
}

fn quoted_name(text: &str) -> Option<(&str, bool)> {
    let (name, _) = text.strip_prefix('\'')?.split_once('\'')?;
    Some((name, name.chars().all(is_name_char))).filter(|_| !name.is_empty())
}

/// The function of `'Analysis' for function 'name':`, and whether the script reads that.
fn analysed_function(heading: &str) -> Option<(&str, bool)> {
    let (analysis, function) = heading.split_once(" for function ")?;
    let (name, is_plain) = quoted_name(function)?;
    let is_title = |title: &str| title.chars().all(|c| is_word(c) || matches!(c, ' ' | '-'));
    let is_read = quoted_name(analysis).is_some_and(|(title, _)| is_title(title))
        && function[name.len() + 2..].trim_end() == ":";
    Some((name, is_plain && is_read))
}

/// From each of the `openings` to the next. `named` reads the rest of its line.
fn sections<'a>(
    output: &'a str,
    openings: &[impl AsRef<str>],
    named: fn(&'a str) -> Option<(&'a str, bool)>,
) -> Vec<Report<'a>> {
    let mut starts: Vec<(usize, usize)> = Vec::new();
    for opening in openings.iter().map(AsRef::as_ref) {
        starts.extend(memmem::find_iter(output.as_bytes(), opening).map(|at| (at, opening.len())));
    }
    starts.sort_unstable();
    let ends = starts.iter().skip(1).map(|start| start.0).chain([output.len()]);
    let report = |(&(line, length), end): (&(usize, usize), usize)| {
        let (heading, _) = output.get(line + length..end)?.split_once('\n')?;
        let (name, is_read) = named(heading)?;
        let body = line + length + heading.len() + 1..end;
        Some(Report { name, line, body, is_plan: false, is_hidden: !is_read })
    };
    starts.iter().zip(ends).filter_map(report).collect()
}

/// Other printers start a report with an unindented line such as `Loop info for function 'f':`.
fn under_other_headings(output: &str) -> Vec<Report<'_>> {
    let (mut found, mut offset) = (Vec::<Report>::new(), 0);
    for line in lines_with_endings(output) {
        let heading =
            line.split_once("function ").filter(|_| line.starts_with(char::is_alphabetic));
        if let Some((name, _)) = heading.and_then(|(_, rest)| quoted_name(rest)) {
            found.last_mut().into_iter().for_each(|previous| previous.body.end = offset);
            let body = offset + line.len()..output.len();
            found.push(Report { name, line: offset, body, is_plan: false, is_hidden: true });
        }
        offset += line.len();
    }
    found
}

/// Joins reports on one function that follow each other and differ. The script drops them all.
fn merged<'a>(output: &str, reports: Vec<Report<'a>>) -> Vec<Report<'a>> {
    let join = |group: &[Report<'a>]| {
        let (first, last) = (group.first()?, group.last()?);
        let is_repeated =
            group.iter().all(|r| output[r.body.clone()] == output[first.body.clone()]);
        let body = first.body.start..if is_repeated { first.body.end } else { last.body.end };
        Some(Report { body, is_hidden: first.is_hidden || !is_repeated, ..first.clone() })
    };
    reports.chunk_by(|one, other| one.name == other.name).filter_map(join).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(output: &str) -> Vec<(&str, &str, bool)> {
        let found = reports(output, Release::DEFAULT).into_iter();
        found.map(|report| (report.name, &output[report.body], report.is_hidden)).collect()
    }

    #[test]
    fn each_kind_of_heading() {
        let analysis = "Printing analysis 'A b' for function 'f':\n x\n\
                        Printing analysis 'A b' for function 'g h':\n";
        assert_eq!(read(analysis), [("f", " x\n", false), ("g h", "", true)]);
        assert_eq!(read("LV: Checking a loop in 'f' from a.c\ny\n"), [("f", "y\n", false)]);
        assert_eq!(read("Loop info for function 'f':\nz\n"), [("f", "z\n", true)]);
    }

    #[test]
    fn two_reports_on_one_function_become_one() {
        let heading = "Printing analysis 'A' for function 'f':\n";
        let body = format!("x\n{heading}y\n");
        assert_eq!(read(&format!("{heading}{body}")), [("f", body.as_str(), true)]);
    }
}
