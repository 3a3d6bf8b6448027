//! Has the tree's own lit run a test whose RUN lines recheck is not sure of. Nothing is cached.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::json;

use super::interpreter::telling_part;
use super::invoker::{Bytes, Invoker};
use super::process::Exit;
use super::suites::Source;
use super::{Cause, Failure, Workspace, effects, workers};
use crate::base::platform::from_os;
use crate::base::text::{encode, shell_quote};
use crate::filecheck::Checker;
use crate::lit::{Config, TestFormat};
use crate::model::Test;

const WORKER: &str = include_str!("python/lit_worker.py");

/// Stands in for FileCheck, and keeps the input of each call in a numbered file of its RUN line.
const RECORDER: &str = r#"kept=$0.$1 input=- count=0
while [ $# -gt 0 ]; do
  case $1 in -input-file=* | --input-file=*) input=${1#*=} ;; -input-file | --input-file) input=$2 ;; esac
  shift
done
while [ -e "$kept.$count" ]; do count=$((count + 1)); done
cat "$input" >"$kept.$count"
"#;

pub struct ByLit<'a> {
    pub source: &'a Source,
    pub config: &'a Config,
    pub invoker: &'a Invoker<'a>,
    pub workspace: &'a Workspace,
    pub test: &'a Test<'a>,
}

#[derive(Deserialize)]
struct Ran {
    passes: bool,
    /// Whether the suite's format took its RUN lines from the text at hand.
    has_read_it: bool,
    /// The line of the last RUN line that started, counted from 1.
    line: Option<usize>,
    culprit: Option<Culprit>,
    output: String,
}

#[derive(Deserialize)]
struct Culprit {
    program: String,
    /// Negative for a signal.
    status: i32,
    said: String,
}

impl ByLit<'_> {
    pub fn judge(&self) -> Result<(), Failure> {
        self.run(None)
    }

    /// What each of these checkers reads.
    pub fn inputs(&self, checkers: &[&Checker]) -> Result<Vec<Bytes>, Failure> {
        let recorder = self
            .workspace
            .private_path()
            .and_then(|path| fs::write(&path, RECORDER).map(|()| path));
        let recorder = recorder.map_err(|error| Failure::new(0, "lit", error.into()))?;
        self.run(Some((
            &recorder,
            checkers.iter().map(|checker| checker.run + 1).max().unwrap_or(0),
        )))?;
        let input = |checker: &&Checker| {
            let steps =
                self.test.script.runs[checker.run].steps.iter().flatten().take(checker.step);
            let earlier =
                steps.flat_map(|step| &step.pipeline).filter(|c| c.program() == "FileCheck");
            let kept =
                fs::read(recorder.with_extension(format!("{}.{}", checker.run, earlier.count())));
            Arc::new(self.workspace.with_real_path(kept.unwrap_or_default()))
        };
        Ok(checkers.iter().map(input).collect())
    }

    /// With a recorder, only that many RUN lines are run.
    fn run(&self, recorder: Option<(&Path, usize)>) -> Result<(), Failure> {
        self.invoker.mark_uncacheable("lit runs it");
        log::debug!("{}: lit runs it", self.workspace.path().display());
        let ran = self.ask(recorder).map_err(|cause| Failure::new(0, "lit", cause))?;
        if let (TestFormat::Other(class), false) = (&self.config.format, ran.has_read_it) {
            return Err(Failure::new(0, "", Cause::OtherFormat(class.clone())));
        }
        if ran.passes {
            return Ok(());
        }
        let runs = &self.test.script.runs;
        let run = runs
            .iter()
            .position(|run| ran.line.is_some_and(|line| run.lines.contains(&(line - 1))));
        let run = run.or_else(|| runs.iter().position(|run| !run.is_sure)).unwrap_or(0);
        let Culprit { program, status, said } =
            ran.culprit.unwrap_or(Culprit { program: String::new(), status: 1, said: ran.output });
        let exit = if status < 0 { Exit::Crash(-status) } else { Exit::Code(status) };
        let said = self.workspace.with_real_path(encode(&said).into_owned());
        let stderr = telling_part(&program, &said, self.workspace);
        Err(Failure::new(run, &program, Cause::Failed { exit, stderr }))
    }

    fn ask(&self, recorder: Option<(&Path, usize)>) -> Result<Ran, Cause> {
        let Self { source, config, invoker: Invoker { tools, runner, .. }, workspace, test } =
            *self;
        let commands = || test.script.runs.iter().flat_map(|line| line.commands());
        let programs = commands().filter_map(|c| tools.executable(c.invocation().first()?).ok());
        programs.for_each(|program| runner.note_use(&program));
        let mut variables = tools.variables.for_command(false).clone();
        tools.offer_named_programs(&mut variables, runner, workspace)?;
        let path = from_os(workspace.path());
        let stand_in = workspace.relocate(&path, commands().any(effects::writes_beside_input))?;
        let replacements =
            config.substitutions.iter().map(|each| (&each.pattern, &each.replacement));
        let request = json!({
            "root": from_os(&source.root),
            "sites": Vec::from_iter(source.sites.iter().map(from_os)),
            "is_site_named": tools.toolchain.choice.site_config.is_some(),
            "stand_in": Some(&stand_in).filter(|copy| **copy != path),
            "path": path,
            "cwd": from_os(workspace.cwd()?),
            "variables": BTreeMap::from_iter(variables.iter().map(|(name, value)| (from_os(name), from_os(value)))),
            "features": config.features,
            "overrides": test.script.overrides,
            "replacements": Vec::from_iter(replacements.filter(|_| tools.toolchain.replaces_programs())),
            "recorder": recorder.map(|(path, _)| shell_quote(&from_os(path)).into_owned()),
            "run_lines": recorder.map(|(_, count)| count),
        });
        runner.workers.ask((&source.lit, runner.timeout), request, || {
            let folder = workers::install("lit.cfg", WORKER)?;
            let mut command = workers::python(&source.lit, &folder);
            command.arg("--show-suites").arg(folder.path());
            Ok((command, folder))
        })
    }
}
