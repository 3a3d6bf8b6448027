//! `runs list`: counts RUN lines by what they compile for. Nothing here runs a command.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use memchr::memmem;
use serde::Serialize;

use super::filter::{Filter, compiler, tools};
use super::option::signed;
use crate::base::diagnostic::{Diagnostic, Halt};
use crate::base::platform::from_os;
use crate::base::text::{count, decode, printable};
use crate::model::Test;
use crate::pipeline::job::Selected;

/// Raised when a field of the JSON is removed or changes its meaning.
const VERSION: u32 = 1;

/// What a RUN line compiles with, and for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Configuration {
    tool: String,
    target: Option<String>,
    processor: Option<String>,
    features: Vec<String>,
}

/// The configuration of each matching RUN line of a test.
pub fn read(selected: &Selected, filter: &Filter) -> Result<Vec<Configuration>, Halt> {
    let name = from_os(selected.path.file_name().unwrap_or_default());
    let text = header(&selected.read()?);
    let test = Test::read(&name, &text)
        .map_err(|halt| halt.map(|why| Diagnostic { line: None, ..why }))?;
    let describe = |run: usize| {
        let line = &test.script.runs[run];
        let command =
            compiler(line).or_else(|| tools(line).next()).or_else(|| line.commands().next())?;
        let target = test.target_of(std::slice::from_ref(command), None);
        let is_compiled = compiler(line).is_some();
        let features = target.feature_lists.iter().flat_map(|list| super::option::features(list));
        Some(Configuration {
            tool: command.program().to_owned(),
            target: target.architecture().filter(|_| is_compiled).map(str::to_owned),
            processor: target.processor.as_deref().map(str::to_owned),
            features: features.map(signed).collect::<BTreeSet<_>>().into_iter().collect(),
        })
    };
    Ok(filter.runs(&test).into_iter().filter_map(describe).collect())
}

/// The lines that say what a test runs. The others are nearly all of it, and slow to parse.
fn header(bytes: &[u8]) -> String {
    let mut lines = BTreeSet::new();
    for mark in ["RUN:", "DEFINE:", "END.", "target triple"] {
        for at in memmem::find_iter(bytes, mark) {
            let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
            lines.insert((
                start,
                memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |n| at + n),
            ));
        }
    }
    lines.into_iter().map(|(start, end)| decode(&bytes[start..end]).into_owned() + "\n").collect()
}

#[derive(Debug, Serialize)]
pub struct Listing {
    version: u32,
    run_lines: usize,
    groups: Vec<Group>,
    /// The tests that have a matching line.
    tests: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Group {
    #[serde(flatten)]
    configuration: Configuration,
    tests: usize,
    run_lines: usize,
}

impl Listing {
    /// From each test's path and configurations.
    pub fn new(mut tests: Vec<(String, Vec<Configuration>)>) -> Self {
        tests.retain(|(_, lines)| !lines.is_empty());
        let mut counts: BTreeMap<&Configuration, (usize, usize)> = BTreeMap::new();
        for (_, lines) in &tests {
            lines.iter().for_each(|line| counts.entry(line).or_default().1 += 1);
            BTreeSet::from_iter(lines)
                .into_iter()
                .for_each(|line| counts.entry(line).or_default().0 += 1);
        }
        let group = |(configuration, (tests, run_lines)): (&Configuration, _)| Group {
            configuration: configuration.clone(),
            tests,
            run_lines,
        };
        let groups: Vec<Group> = counts.into_iter().map(group).collect();
        let run_lines = groups.iter().map(|group| group.run_lines).sum();
        let tests = tests.iter().map(|(path, _)| printable(path).into_owned()).collect();
        Self { version: VERSION, run_lines, groups, tests }
    }

    pub fn write_paths(&self, out: &mut dyn Write) -> io::Result<()> {
        self.tests.iter().try_for_each(|path| writeln!(out, "{path}"))
    }

    pub fn write_table(&self, out: &mut dyn Write) -> io::Result<()> {
        let cell = |text: Option<&str>| {
            printable(text.filter(|t| !t.is_empty()).unwrap_or("-")).into_owned()
        };
        let row = |Group { configuration: own, tests, run_lines }: &Group| {
            let (tool, features) = (cell(Some(&own.tool)), cell(Some(&own.features.join(","))));
            let [target, processor] =
                [&own.target, &own.processor].map(|text| cell(text.as_deref()));
            [tests.to_string(), run_lines.to_string(), tool, target, processor, features]
        };
        let head = ["tests", "lines", "tool", "target", "processor", "features"].map(str::to_owned);
        let rows: Vec<_> = [head].into_iter().chain(self.groups.iter().map(row)).collect();
        let [a, b, c, d, e] = std::array::from_fn(|at| {
            rows.iter().map(|row| row[at].len()).max().unwrap_or(0).min(64)
        });
        for [tests, lines, tool, target, processor, features] in
            rows.iter().filter(|_| rows.len() > 1)
        {
            writeln!(
                out,
                "{tests:>a$}  {lines:>b$}  {tool:c$}  {target:d$}  {processor:e$}  {features}"
            )?;
        }
        Ok(())
    }

    pub fn summary(&self) -> String {
        format!("{} in {}", count(self.run_lines, "RUN line"), count(self.tests.len(), "test"))
    }
}
