//! One call of FileCheck on the test's own directives.

use crate::lit::options::{self, Given};
use crate::lit::shell::Command;
use crate::lit::{Script, paths};
use crate::syntax::{Prefixes, TestFile};

/// FileCheck's options whose value may be the next word.
const TAKE_A_VALUE: &[&str] = &[
    "check-prefix",
    "check-prefixes",
    "comment-prefixes",
    "implicit-check-not",
    "input-file",
    "dump-input",
    "dump-input-context",
    "dump-input-filter",
    "D",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checker {
    /// Its RUN line's index in the script, and its pipeline's index in that line.
    pub run: usize,
    pub step: usize,
    /// The index of the RUN line's first line in the file.
    pub line: usize,
    /// In the order written, without repeats. `CHECK` if it names none.
    pub prefixes: Vec<String>,
    /// The `split-file` part that it takes its directives from, if not the whole test.
    pub part: Option<String>,
    /// The file that it checks, if that does not come through the pipe.
    pub input_file: Option<String>,
    /// Its arguments, apart from the two files and the prefixes.
    pub flags: Vec<String>,
    pub command: Command,
    /// The commands before it in the pipeline.
    pub producer: Vec<Command>,
}

impl Checker {
    pub fn prefix_set(&self) -> Prefixes<'_> {
        self.prefixes.iter().map(String::as_str).collect()
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        self.prefixes.iter().any(|own| own == prefix)
    }

    /// Whether it reads the directives of this `split-file` part.
    pub fn sees(&self, part: Option<&str>) -> bool {
        self.part.is_none() || self.part.as_deref() == part
    }

    pub fn allows_unused_prefixes(&self) -> bool {
        self.command.has("allow-unused-prefixes")
    }
}

/// Every FileCheck call of the script that reads its directives from the test, in order.
pub fn checkers(script: &Script, file: &TestFile) -> Vec<Checker> {
    let mut found = Vec::new();
    for (run, line) in script.runs.iter().enumerate() {
        for (step, pipeline) in line.steps.iter().flatten().map(|step| &step.pipeline).enumerate() {
            let Some(stage) = pipeline.iter().position(is_filecheck) else { continue };
            let command = &pipeline[stage];
            let mut checker = Checker {
                run,
                step,
                line: line.line(),
                prefixes: Vec::new(),
                part: None,
                input_file: command.stdin().map(str::to_owned),
                flags: Vec::new(),
                command: command.clone(),
                producer: pipeline[..stage].to_vec(),
            };
            let Some(check_file) = check_file(command) else { continue };
            read_arguments(command, &mut checker);
            checker.part = part_named(file, check_file).map(str::to_owned);
            if paths::is_test(check_file) || checker.part.is_some() {
                found.push(checker);
            }
        }
    }
    found
}

/// The `split-file` part that a path such as `%t/first.ll` names.
pub fn part_named<'a>(file: &TestFile<'a>, path: &str) -> Option<&'a str> {
    let ends_with =
        |name: &&str| path.strip_suffix(name).is_some_and(|d| d.is_empty() || d.ends_with('/'));
    file.parts.iter().map(|part| part.name).filter(ends_with).max_by_key(|name| name.len())
}

fn is_filecheck(command: &Command) -> bool {
    command.program() == "FileCheck"
}

/// The file from which a call of FileCheck takes its directives.
pub fn check_file(command: &Command) -> Option<&str> {
    arguments(command).find(|given| given.name.is_empty())?.value
}

fn arguments(command: &Command) -> impl Iterator<Item = Given<'_>> {
    options::read(command.arguments(), |name, _| TAKE_A_VALUE.contains(&name))
}

/// Fills in the prefixes, the input and the flags.
fn read_arguments(command: &Command, checker: &mut Checker) {
    for Given { name, value, words } in arguments(command) {
        let value = value.unwrap_or("");
        match name {
            "" => {}
            "check-prefix" | "check-prefixes" => {
                for prefix in value.split(',').filter(|prefix| !prefix.is_empty()) {
                    if !checker.has_prefix(prefix) {
                        checker.prefixes.push(prefix.to_owned());
                    }
                }
            }
            "input-file" => checker.input_file = Some(value.to_owned()).filter(|path| path != "-"),
            _ => checker.flags.extend_from_slice(&command.arguments()[words]),
        }
    }
    if checker.prefixes.is_empty() {
        checker.prefixes.push("CHECK".to_owned());
    }
}

#[cfg(test)]
mod tests {
    use crate::filecheck::sample;

    #[test]
    fn every_spelling_of_the_arguments() {
        let text = "; RUN: llc | FileCheck -check-prefix A --check-prefixes=\"B,A\" %s --check-prefixes C,D -D X=1\n\
                    ; RUN: FileCheck --input-file %t.s %s && FileCheck %S/other.txt\n";
        let test = sample(text);
        let [piped, from_file] = &test.checkers[..] else { panic!("{:?}", test.checkers) };
        assert_eq!(piped.prefixes, ["A", "B", "C", "D"]);
        assert_eq!(piped.flags, ["-D", "X=1"]);
        assert_eq!(
            (from_file.input_file.as_deref(), from_file.prefixes[0].as_str()),
            (Some("%t.s"), "CHECK")
        );
    }
}
