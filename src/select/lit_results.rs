//! The tests that lit reported as failed, from its JSON results or from what it printed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::paths::read_list;
use super::{Selection, relative_to};
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::platform::to_os;
use crate::pipeline::outcome::{Outcome, Status};

/// Between a suite's name and a test's path in it.
const SEPARATOR: &str = " :: ";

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
    pub(super) fn add_lit_failures(&mut self, file: &Path, within: &[PathBuf]) -> Result<(), Stop> {
        let names = (read_list(file).map_err(|error| error.to_string()))
            .and_then(|text| failed_names(&text).map_err(|error| error.to_string()))
            .map_err(|why| {
                Diagnostic::error(Code::Io, format!("cannot read {}: {why}", file.display()))
                    .help("give the file that `lit -o` wrote, or what lit printed")
            })?;
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let within: Vec<PathBuf> = within.iter().flat_map(|path| path.canonicalize()).collect();
        for name in names {
            let starts = within.iter().chain([&here]);
            match starts.into_iter().find_map(|start| locate(&name, start)) {
                Some(real) if within.is_empty() || within.iter().any(|w| real.starts_with(w)) => {
                    self.add_file(relative_to(&here, &real), false);
                }
                Some(_) => {}
                // Unit tests have no file, so this cannot be an error.
                None => {
                    let why = Diagnostic::warning(Code::Skipped, "this test's file was not found")
                        .help("if it has one, name its suite's folder as a PATH");
                    self.missing.push(Outcome::new(name.into(), Status::Skipped, vec![why]));
                }
            }
        }
        Ok(())
    }
}

/// Looks for `SUITE :: path` in and above a folder, where LLVM's layout would have that suite.
fn locate(name: &str, start: &Path) -> Option<PathBuf> {
    let (suite, path) = name.split_once(SEPARATOR)?;
    let project_tests = Path::new(&suite.to_lowercase()).join("test");
    let suite_roots = [Path::new(""), &project_tests, Path::new("test")];
    (start.ancestors())
        .flat_map(|folder| suite_roots.map(|root| folder.join(root).join(to_os(path))))
        .find(|path| path.is_file())
        .and_then(|path| path.canonicalize().ok())
}

fn failed_names(text: &str) -> serde_json::Result<BTreeSet<String>> {
    if text.trim_start().starts_with('{') {
        let tests = serde_json::from_str::<Results>(text)?.tests.into_iter();
        return Ok(tests.filter(|test| test.code == "FAIL").map(|test| test.name).collect());
    }
    let mut names = BTreeSet::new();
    // A list pasted without its heading counts as the failed tests.
    let mut in_failed_list = true;
    for line in text.lines().map(str::trim) {
        if let Some(progress) = line.strip_prefix("FAIL: ") {
            let name = progress.rsplit_once(" (").map_or(progress, |(name, _count)| name);
            names.extend(name.contains(SEPARATOR).then(|| name.to_owned()));
        } else if line.split_once(SEPARATOR).is_some_and(|(suite, _)| !suite.contains(':')) {
            names.extend(in_failed_list.then(|| line.to_owned()));
        } else if !line.is_empty() {
            in_failed_list =
                line.starts_with("Failed Tests (") || line.starts_with("Failing Tests (");
        }
    }
    Ok(names)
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
                   Clang :: c.c\n\n\nTesting Time: 1s\n";
        assert_eq!(names(log), ["Clang :: c.c", "LLVM :: b (1).ll"]);
    }

    #[test]
    fn a_bare_list_and_json() {
        assert_eq!(names("  LLVM :: a.ll\r\nLLVM :: b.ll"), ["LLVM :: a.ll", "LLVM :: b.ll"]);
        let json = r#"{"tests": [{"name": "S :: a", "code": "PASS"}, {"name": "S :: b", "code": "FAIL"}]}"#;
        assert_eq!(names(json), ["S :: b"]);
        assert!(failed_names("{\"tests\": [").is_err());
    }
}
