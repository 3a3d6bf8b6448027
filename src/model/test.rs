//! A test with its RUN lines read: what every command starts from.

use super::{Blocks, Target};
use crate::base::diagnostic::Halt;
use crate::filecheck::{Checker, checkers};
use crate::lit::shell::Command;
use crate::lit::{Dialect, Script, paths};
use crate::syntax::{Prefixes, TestFile};

#[derive(Debug)]
pub struct Test<'a> {
    pub file: TestFile<'a>,
    pub script: Script,
    pub checkers: Vec<Checker>,
    /// Those of all its RUN lines.
    pub blocks: Blocks<'a>,
}

impl<'a> Test<'a> {
    pub fn parse(name: &'a str, text: &'a str, dialect: &Dialect) -> Result<Self, Halt> {
        let file = TestFile::parse(name, text);
        let script = Script::parse(&file, dialect)?;
        let checkers = checkers(&script, &file);
        let blocks = Blocks::new(&file, &prefixes_of(&checkers));
        Ok(Self { file, script, checkers, blocks })
    }

    /// Parses a test that will not be run: every `%if` takes its first branch.
    pub fn read(name: &'a str, text: &'a str) -> Result<Self, Halt> {
        Self::parse(name, text, &Dialect::default())
    }

    /// The prefixes of all its RUN lines.
    pub fn prefixes(&self) -> Prefixes<'_> {
        prefixes_of(&self.checkers)
    }

    /// Whether any of its prefixes has a directive. A new test has none yet.
    pub fn has_checks(&self) -> bool {
        let prefixes = self.prefixes();
        self.file.lines.iter().any(|line| line.find_check(&prefixes).is_some())
    }

    /// The pipeline that last wrote a scratch file which a checker or its own pipeline reads.
    pub fn file_writer<'s>(&'s self, checker: &Checker) -> Option<&'s [Command]> {
        let read =
            checker.producer.iter().flat_map(Command::texts).chain(checker.input_file.as_deref());
        let files: Vec<&str> = read.filter(|word| paths::is_scratch(word)).collect();
        let writes_one = |command: &Command| {
            command.program() != "FileCheck"
                && command.texts().any(|word| files.iter().any(|file| word.ends_with(file)))
        };
        let earlier_runs =
            self.script.runs[..checker.run].iter().flat_map(|run| run.steps.iter().flatten());
        let earlier_steps = self.script.runs[checker.run].steps.iter().flatten().take(checker.step);
        let pipelines = earlier_runs.chain(earlier_steps).map(|step| &step.pipeline[..]);
        // A pipeline that ends in FileCheck only reads the file.
        let is_checked = |pipeline: &[Command]| {
            pipeline.last().is_some_and(|last| last.program() == "FileCheck")
        };
        pipelines.filter(|pipeline| !is_checked(pipeline) && pipeline.iter().any(writes_one)).last()
    }

    /// The commands that make a checker's input, be it through the pipe or through a file.
    pub fn producer<'s>(&'s self, checker: &'s Checker) -> &'s [Command] {
        let writer = checker.input_file.as_ref().and_then(|_| self.file_writer(checker));
        writer.unwrap_or(&checker.producer)
    }

    /// The last command of one of these tools that a checker's input comes from.
    pub fn command_of<'s>(
        &'s self,
        checker: &'s Checker,
        is_tool: impl Fn(&str) -> bool,
    ) -> Option<&'s Command> {
        let find = |commands: &'s [Command]| commands.iter().rfind(|c| is_tool(c.program()));
        find(&checker.producer).or_else(|| find(self.file_writer(checker)?))
    }

    pub fn target<'s>(&'s self, checker: &'s Checker) -> Target<'s> {
        self.target_of(self.producer(checker), checker.part.as_deref())
    }

    /// What these commands compile the test, or a part of it, for.
    pub fn target_of<'s>(&'s self, commands: &'s [Command], part: Option<&str>) -> Target<'s> {
        Target::read(commands, self.file.triple(part))
    }

    /// A checker's RUN line, for a message.
    pub fn describe(&self, checker: &Checker) -> String {
        let run = self.script.runs.get(checker.run).map(ToString::to_string);
        format!("line {}: {}", checker.line + 1, run.unwrap_or_default())
    }
}

fn prefixes_of(checkers: &[Checker]) -> Prefixes<'_> {
    checkers.iter().flat_map(|checker| &checker.prefixes).map(String::as_str).collect()
}
