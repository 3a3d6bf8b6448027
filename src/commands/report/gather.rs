//! From the files that git says have changed to the whole report.

use std::io;
use std::path::Path;

use rayon::iter::{ParallelBridge, ParallelIterator};

use super::Range;
use super::output::diff;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::files::read_file;
use crate::base::git::{self, Blobs, Entry, Repository};
use crate::base::platform::from_os;
use crate::base::text::{decode_owned, printable};
use crate::codediff::change::Change;
use crate::codediff::compare::{Side, differences};
use crate::codediff::totals::{self, Targets};
use crate::codediff::{Tally, input};
use crate::model::Test;
use crate::syntax::conflict;

#[derive(Debug, Default)]
pub struct Report {
    pub from: String,
    pub to: String,
    pub tally: Tally,
    pub targets: Targets,
    /// Those with a changed function, in the order of their paths.
    pub tests: Vec<TestChanges>,
    /// Changed tests whose checks are not generated from machine code.
    pub not_compared: Vec<String>,
    /// Tests that could not be compared, each with the reason.
    pub errors: Vec<(String, Diagnostic)>,
}

#[derive(Debug, Default)]
pub struct TestChanges {
    /// For each changed function, its changes.
    pub functions: Vec<Vec<Change>>,
    /// The diffs of all the changes in that order, packed for the page. Empty unless asked for.
    pub diffs: String,
    tally: Tally,
}

/// The path of a test, and its text before and after. A missing side is empty.
type Versions = (String, Result<[String; 2], Stop>);

impl Report {
    /// Works on rayon's current pool, and holds only as many tests in memory as that has threads.
    pub fn gather(
        repository: &Repository,
        range: Range,
        files: &[git::Change],
        with_diffs: bool,
    ) -> Result<Self, git::Error> {
        let mut blobs = repository.blobs()?;
        let mut compared: Vec<_> = (files.iter())
            .filter_map(|file| read(repository.root(), &mut blobs, file))
            .par_bridge()
            .map(|(path, texts)| {
                let result = texts.and_then(|[old, new]| compare(&path, &old, &new, with_diffs));
                (path, result)
            })
            .collect();
        compared.sort_by(|one, other| one.0.cmp(&other.0));

        let [from, to] = [range.from, range.to].map(|name| one_line(&name));
        let mut report = Self { from, to, ..Self::default() };
        for (path, result) in compared {
            match result {
                Ok(Compared::NoTest) => {}
                Ok(Compared::NotGenerated) => report.not_compared.push(path),
                Ok(Compared::Changes(test)) => report.add(test),
                Err(error) => report.errors.push((path, *error)),
            }
        }
        Ok(report)
    }

    fn add(&mut self, test: TestChanges) {
        self.tally += test.tally;
        test.functions.iter().for_each(|changes| totals::add_function(&mut self.targets, changes));
        if !test.functions.is_empty() {
            self.tests.push(test);
        }
    }

    /// Regressions first, and the worst of them first. The best improvement is last.
    pub fn worst_first(&self) -> Vec<&Change> {
        let mut changes: Vec<&Change> = self.tests.iter().flat_map(TestChanges::changes).collect();
        changes.sort_by(|a, b| {
            let by_score = || b.regression_score().total_cmp(&a.regression_score());
            b.regression.cmp(&a.regression).then_with(by_score).then(a.class.cmp(&b.class))
        });
        changes
    }

    /// The number of functions with such a change, and of the tests that hold them.
    pub fn count(&self, is_such: fn(&Change) -> bool) -> (usize, usize) {
        let has_one = |changes: &&Vec<Change>| changes.iter().any(is_such);
        let counts = self.tests.iter().map(|test| test.functions.iter().filter(has_one).count());
        (counts.clone().sum(), counts.filter(|&count| count > 0).count())
    }

    /// The number of functions whose code got worse or that lost coverage.
    pub fn regressions(&self) -> usize {
        self.count(|change| change.regression).0
    }
}

impl TestChanges {
    pub fn changes(&self) -> impl Iterator<Item = &Change> {
        self.functions.iter().flatten()
    }
}

pub fn is_test_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ll" || extension == "mir")
}

fn one_line(text: &str) -> String {
    printable(text).replace('\n', "\u{fffd}")
}

fn read(root: &Path, blobs: &mut Blobs, file: &git::Change) -> Option<Versions> {
    let path = &file.new.as_ref().or(file.old.as_ref())?.path;
    if !is_test_name(path) {
        return None;
    }
    let unreadable = |error: io::Error| {
        let help = "if this is a partial clone, fetch the revision's files";
        Diagnostic::error(Code::Io, format!("cannot be read from git: {error}")).help(help).into()
    };
    let mut text = |entry: &Option<Entry>| match entry {
        None => Ok(String::new()),
        Some(Entry { blob: Some(blob), .. }) => {
            blobs.read(blob).map(decode_owned).map_err(unreadable)
        }
        Some(Entry { path, .. }) => read_file(&root.join(path)).map(decode_owned),
    };
    let texts = text(&file.old).and_then(|old| Ok([old, text(&file.new)?]));
    Some((one_line(&from_os(path)), texts))
}

enum Compared {
    NoTest,
    NotGenerated,
    Changes(TestChanges),
}

fn compare(path: &str, old: &str, new: &str, with_diffs: bool) -> Result<Compared, Stop> {
    if ![old, new].iter().any(|text| crate::syntax::note::is_in(text.as_bytes())) {
        let is_test = old.contains("RUN:") || new.contains("RUN:");
        return Ok(if is_test { Compared::NotGenerated } else { Compared::NoTest });
    }
    let in_old = |mut error: Stop| {
        error.message = format!("in its earlier version, {}", error.message);
        error
    };
    let (old, new) = (parse(path, old).map_err(in_old)?, parse(path, new)?);
    let (old, new) = (Side::new(&old), Side::new(&new));
    if !old.is_generated && !new.is_generated {
        return Ok(Compared::NotGenerated);
    }
    let [old_inputs, new_inputs] = [&old, &new].map(|side| input::digests(&side.test.file));
    let mut test = TestChanges::default();
    let mut diffs = Vec::new();
    for (function, differences) in differences(&old, &new) {
        let inputs = old_inputs.get(&function).zip(new_inputs.get(&function));
        let ir_changed = inputs.is_some_and(|(old, new)| old != new);
        let measure =
            |difference| Change::new(path, function, difference, (&old, &new), ir_changed);
        test.functions.push(differences.iter().map(measure).collect());
        test.tally.add_function(&differences);
        diffs.extend(differences.iter().filter(|_| with_diffs).map(diff::rows));
    }
    if with_diffs {
        test.diffs = diff::pack(&diffs);
    }
    Ok(Compared::Changes(test))
}

fn parse<'a>(path: &'a str, text: &'a str) -> Result<Test<'a>, Stop> {
    let test = Test::read(path, text)?;
    match conflict::hunks(&test.file).first() {
        None => Ok(test),
        Some(hunk) => {
            Err(Diagnostic::error(Code::ConflictMarker, "a merge conflict is unresolved")
                .at(hunk.span.start)
                .help("`recheck update` resolves conflicts between generated checks")
                .into())
        }
    }
}
