//! The tests that lit reported as failed, from its JSON results or from what it printed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use super::paths::read_list;
use super::{Selection, from_here, here};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::platform::to_os;

/// Between a suite's name and a test's path in it.
const SEPARATOR: &str = " :: ";
/// The results that lit counts as failures, and the headings under which it lists those tests.
const FAILURES: &[&str] = &["FAIL", "XPASS", "UNRESOLVED", "TIMEOUT"];
const HEADINGS: &[&str] = &["Failed", "Failing", "Unexpectedly Passed", "Unresolved", "Timed Out"];

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// What a CI system puts before each line: a time and, from `gh run view`, the job and the step.
static STAMP: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^(?:[^\t]*\t[^\t]*\t)?\u{feff}?\[?\d{4}-\d\d-\d\dT[\d:.]+Z\]?"));
/// A result, which may follow a progress bar or ninja's status on its line.
static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"\b([A-Z]{4,}): ([^:]+ :: .+?)(?: \(\d+ of \d+(?:, \d+ of \d+ attempts)?\))?$")
});
static BANNER: LazyLock<Regex> = LazyLock::new(|| regex(r"\*+ TEST '(.+ :: .+)' FAILED \*+$"));

#[derive(Deserialize)]
struct Results {
    tests: Vec<TestResult>,
}

#[derive(Deserialize)]
struct TestResult {
    name: String,
    code: String,
}

impl Selection {
    pub(super) fn add_lit_failures(&mut self, file: &Path, within: &[PathBuf]) -> Result<(), Halt> {
        let names = (read_list(file).map_err(|error| error.to_string()))
            .and_then(|bytes| failed_names(&encoding_rs::UTF_8.decode(&bytes).0))
            .map_err(|why| {
                Diagnostic::error(Code::Io, format!("cannot read {}: {why}", file.display()))
                    .help("give the file that `lit -o` wrote, or what lit printed")
                    .fail()
            })?;
        let here = here();
        let within: Vec<PathBuf> = within.iter().flat_map(|path| path.canonicalize()).collect();
        for name in names {
            let starts = within.iter().chain([&here]);
            match starts.into_iter().find_map(|start| locate(&name, start)) {
                Some(real) if within.is_empty() || within.iter().any(|w| real.starts_with(w)) => {
                    self.add_file(from_here(&real), false);
                }
                Some(_) => {}
                // A unit test has no file, so this is no fault of the input.
                None => {
                    let why = Diagnostic::warning(Code::Skipped, "this test's file was not found")
                        .help("if it has one, name its suite's folder as a PATH");
                    self.leave_unjudged(name.as_ref(), why);
                }
            }
        }
        Ok(())
    }
}

/// The `SUITE :: path` in a line that was pasted from lit's output.
pub(super) fn name_in(line: &str) -> Option<String> {
    let line = line.trim();
    let name = RESULT.captures(line).and_then(|found| found.get(2)).map_or(line, |m| m.as_str());
    is_name(name).then(|| name.to_owned())
}

fn is_name(text: &str) -> bool {
    text.split_once(SEPARATOR).is_some_and(|(suite, _)| !suite.contains([':', '%', '$']))
}

/// Looks for `SUITE :: path` in and above a folder, where LLVM's layout would have that suite.
pub(super) fn locate(name: &str, start: &Path) -> Option<PathBuf> {
    let (suite, path) = name.split_once(SEPARATOR)?;
    // The suite's own project comes first, since `llvm/test` and `clang/test` share some paths.
    let project_tests = Path::new(&suite.to_lowercase()).join("test");
    let in_project = start.ancestors().map(|folder| folder.join(&project_tests));
    let nearby = start.ancestors().flat_map(|folder| [folder.to_owned(), folder.join("test")]);
    let mut places = in_project.chain(nearby).map(|root| root.join(to_os(path)));
    places.find(|path| path.exists())?.canonicalize().ok()
}

fn failed_names(text: &str) -> Result<BTreeSet<String>, String> {
    if text.trim_start().starts_with('{') {
        let results: Results = serde_json::from_str(text).map_err(|error| error.to_string())?;
        let failed = results.tests.into_iter().filter(|test| FAILURES.contains(&&*test.code));
        return Ok(failed.map(|test| test.name).collect());
    }
    let mut names = BTreeSet::new();
    // A list pasted without its heading counts as the failed tests.
    let mut in_failed_list = true;
    let mut is_from_lit = text.trim().is_empty();
    // A progress bar ends its lines with a carriage return alone.
    for line in text.split(['\n', '\r']) {
        let line = anstream::adapter::strip_str(line).to_string();
        let line = STAMP.replace(&line, "");
        let line = line.trim();
        is_from_lit |= [SEPARATOR, "Testing", "Passed"].iter().any(|word| line.contains(word));
        if let Some((_, [code, name])) = RESULT.captures(line).map(|found| found.extract()) {
            names.extend(FAILURES.contains(&code).then(|| name.to_owned()));
        } else if let Some(found) = BANNER.captures(line) {
            names.insert(found[1].to_owned());
        } else if is_name(line) {
            names.extend(in_failed_list.then(|| line.to_owned()));
        } else if !line.is_empty() {
            in_failed_list =
                line.split_once(" Tests (").is_some_and(|(h, _)| HEADINGS.contains(&h));
        }
    }
    if is_from_lit { Ok(names) } else { Err("it holds nothing that lit prints".to_owned()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        failed_names(text).unwrap().into_iter().collect()
    }

    #[test]
    fn only_failures_are_taken_from_a_log() {
        let log = "-- Testing: 4 tests --\nPASS: LLVM :: a.ll (1 of 4)\nXFAIL: LLVM :: x.ll (2 of 4)\n\
                   FAIL: LLVM :: b (1).ll (3 of 4)\n  LOAD %0 :: (load (s32))\n****\n\
                   Unsupported Tests (1):\n  LLVM :: u.ll\n\n****\nFailed Tests (2):\n  LLVM :: b (1).ll\n  \
                   Clang :: c.c\n\n****\nUnexpectedly Passed Tests (1):\n  LLVM :: p.ll\n\nTesting Time: 1s\n";
        assert_eq!(names(log), ["Clang :: c.c", "LLVM :: b (1).ll", "LLVM :: p.ll"]);
    }

    #[test]
    fn a_bare_list_and_json() {
        assert_eq!(names("  LLVM :: a.ll\r\nLLVM :: b.ll"), ["LLVM :: a.ll", "LLVM :: b.ll"]);
        let json = r#"{"tests": [{"name": "S :: a", "code": "PASS"}, {"name": "S :: b", "code": "FAIL"}]}"#;
        assert_eq!(names(json), ["S :: b"]);
        assert!(failed_names("{\"tests\": [").is_err());
    }

    #[test]
    fn logs_as_other_programs_pass_them_on() {
        for log in [
            "[1/2] Running the tests\rTesting:  0.. 10..FAIL: LLVM :: a.ll (1 of 9)\nninja: stopped\n",
            "\u{1b}[1;31mFAIL: LLVM :: a.ll (1 of 1)\u{1b}[0m\r\n",
            "2026-01-02T03:04:05.1234567Z Failed Tests (1):\n2026-01-02T03:04:05.2Z   LLVM :: a.ll\n",
            "build\tRun tests\t2026-01-02T03:04:05.1Z   LLVM :: a.ll\n",
            "python : ******** TEST 'LLVM :: a.ll' FAILED ********\r\n",
            "TIMEOUT: LLVM :: a.ll (1 of 1, 2 of 2 attempts)\n",
        ] {
            assert_eq!(names(log), ["LLVM :: a.ll"], "{log:?}");
        }
    }

    #[test]
    fn a_log_in_which_lit_never_ran_is_no_pass() {
        assert!(failed_names("FAILED: lib/a.o\nninja: build stopped\n").is_err());
        assert_eq!(names("Testing Time: 1s\n  Passed: 3\n"), [""; 0]);
    }
}
