//! Reads and compares the tests of a report: two versions of each, or two of its RUN lines.

use std::io;
use std::path::Path;

use rayon::prelude::*;

use super::{Range, Report, TestChanges};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::files::read_file;
use crate::base::git::{self, Blobs, Entry, Repository};
use crate::base::platform::from_os;
use crate::base::text::decode_owned;
use crate::codediff::change::Change;
use crate::codediff::compare::{Difference, differences};
use crate::codediff::language::Language;
use crate::codediff::run::{self, Pair};
use crate::codediff::side::Side;
use crate::model::Test;
use crate::output::one_line;
use crate::select::{self, Candidate};
use crate::syntax::{conflict, note};

/// The path of a test, and its text before and after. A missing side is empty.
type Versions = (String, Result<[String; 2], Halt>);

pub enum Compared {
    Skipped,
    /// Two compilers print the same for it.
    Same,
    FailsWithBoth,
    WithoutChecks,
    Changes(Box<TestChanges>),
}

/// Both work on rayon's current pool, and hold only as many tests in memory as that has threads.
impl Report {
    pub fn of_range(
        repository: &Repository,
        range: Range,
        files: &[git::Change],
        with_diffs: bool,
    ) -> Result<Self, git::Error> {
        let mut blobs = repository.blobs()?;
        let compared = (files.iter())
            .filter_map(|file| read(repository.root(), &mut blobs, file))
            .par_bridge()
            .map(|(path, texts)| {
                let result = texts.and_then(|[old, new]| versions(&path, &old, &new, with_diffs));
                (path, result)
            });
        Ok(Self::collect([&range.from, &range.to], compared.collect()))
    }

    /// Compares the RUN lines that two prefixes or processors name. `None` if no test has both.
    pub fn of_run_lines(tests: &[Candidate], names: [&str; 2], with_diffs: bool) -> Option<Self> {
        let compare = |test: &Candidate| {
            let path = one_line(&select::name_in_repository(&test.real));
            let text = read_file(&test.real).map(decode_owned);
            let result = text.and_then(|text| run_lines(&path, &text, names, with_diffs));
            (path, result)
        };
        let compared: Vec<_> = tests.par_iter().map(compare).collect();
        let has_both = compared.iter().any(|(_, result)| !matches!(result, Ok(Compared::Skipped)));
        has_both.then(|| Self { compares_run_lines: true, ..Self::collect(names, compared) })
    }

    pub fn collect(ends: [&str; 2], mut compared: Vec<(String, Result<Compared, Halt>)>) -> Self {
        compared.sort_by(|one, other| one.0.cmp(&other.0));
        let [from, to] = ends.map(one_line);
        let mut report = Self { from, to, ..Self::default() };
        for (path, result) in compared {
            match result {
                Ok(Compared::Skipped | Compared::Same) => {}
                Ok(Compared::FailsWithBoth) => report.failing_with_both.push(path),
                Ok(Compared::WithoutChecks) => report.not_compared.push(path),
                Ok(Compared::Changes(test)) => report.add(*test),
                Err(error) => report.errors.push((path, error)),
            }
        }
        report
    }
}

/// Other files are tests only if they have a RUN line.
pub fn is_test_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "ll" || extension == "mir")
}

fn read(root: &Path, blobs: &mut Blobs, file: &git::Change) -> Option<Versions> {
    let path = &file.new.as_ref().or(file.old.as_ref())?.path;
    if !is_test_name(path) && select::only_quotes_tests(root, path) {
        return None;
    }
    let unreadable = |error: io::Error| {
        let help = "if this is a partial clone, fetch the revision's files";
        Diagnostic::error(Code::Io, format!("cannot be read from git: {error}")).help(help).fail()
    };
    let mut bytes = |entry: &Option<Entry>| match entry {
        None => Ok(Vec::new()),
        Some(Entry { blob: Some(blob), .. }) => blobs.read(blob).map_err(unreadable),
        Some(Entry { path, .. }) => read_file(&root.join(path)),
    };
    let (old, new) = (bytes(&file.old), bytes(&file.new));
    let has_run_line = |side: &Result<Vec<u8>, Halt>| {
        side.as_ref().is_ok_and(|bytes| memchr::memmem::find(bytes, b"RUN:").is_some())
    };
    let is_test = has_run_line(&old) || has_run_line(&new);
    let texts = || Ok([decode_owned(old?), decode_owned(new?)]);
    (is_test || is_test_name(path)).then(|| (one_line(&from_os(path)), texts()))
}

fn versions(path: &str, old: &str, new: &str, with_diffs: bool) -> Result<Compared, Halt> {
    let is_generated = [old, new].iter().any(|text| note::is_in(text.as_bytes()));
    let in_old = |error: Halt| {
        error.map(|why| Diagnostic {
            message: format!("in its earlier version, {}", why.message),
            ..why
        })
    };
    let (old, new) = match (parse(path, old).map_err(in_old), parse(path, new)) {
        (Ok(old), Ok(new)) => (old, new),
        // It may be no test at all, but a program that writes some.
        _ if !is_generated && !is_test_name(Path::new(path)) => return Ok(Compared::WithoutChecks),
        (Err(error), _) | (_, Err(error)) => return Err(error),
    };
    let (old, new) = (Side::new(&old), Side::new(&new));
    if !is_generated && !old.has_checks() && !new.has_checks() {
        let is_test = [old, new].iter().any(|side| !side.test.script.runs.is_empty());
        return Ok(if is_test { Compared::WithoutChecks } else { Compared::Skipped });
    }
    let pairs = run::pair(&old.runs, &new.runs);
    Ok(changes(path, (&old, &new), &pairs, with_diffs))
}

fn run_lines(path: &str, text: &str, names: [&str; 2], with_diffs: bool) -> Result<Compared, Halt> {
    let test = parse(path, text)?;
    let pairs = run::pair_by_name(&run::runs(&test), names[0], names[1]);
    if pairs.is_empty() {
        return Ok(Compared::Skipped);
    }
    let side = Side::new(&test);
    Ok(changes(path, (&side, &side), &pairs, with_diffs))
}

fn changes<'a>(
    path: &str,
    (old, new): (&Side<'a>, &Side<'a>),
    pairs: &[Pair],
    with_diffs: bool,
) -> Compared {
    let units = differences(old, new, pairs).map(|(unit, mut differences)| {
        // What people wrote for two RUN lines is no edit, and says little about the code.
        if std::ptr::eq(old, new) {
            differences.retain(|difference| difference.language() != Language::Directives);
        }
        (unit, differences)
    });
    let describe = |unit, _, found: &Difference| Change::new(path, unit, found, (old, new));
    Compared::Changes(Box::new(TestChanges::of(units, describe, with_diffs)))
}

fn parse<'a>(path: &'a str, text: &'a str) -> Result<Test<'a>, Halt> {
    let test = Test::read(path, text)?;
    match conflict::hunks(&test.file).first() {
        None => Ok(test),
        Some(hunk) => {
            Err(Diagnostic::error(Code::ConflictMarker, "a merge conflict is unresolved")
                .at(hunk.span.start)
                .help("`recheck fix` resolves conflicts between generated checks")
                .refuse())
        }
    }
}
