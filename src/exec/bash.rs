//! Hands a whole test to the suite's shell, for RUN lines that only it can read. Nothing is cached.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::invoker::{Bytes, Invoker};
use super::launcher::Launch;
use super::process::{self, Exit};
use super::{Cause, Failure, Workspace, effects};
use crate::base::platform::from_os;
use crate::base::text::{decode, encode, shell_quote};
use crate::filecheck::Checker;
use crate::model::Test;

/// Stands in for FileCheck, and keeps the input of each call in a numbered file of its RUN line.
const KEEP_INPUT: &str = r#"{
  local input=/dev/stdin count=0
  while [ $# -gt 0 ]; do
    case $1 in -input-file=* | --input-file=*) input=${1#*=} ;; -input-file | --input-file) input=$2 ;; esac
    shift
  done
  while [ -e "$recheck_notes/$recheck_line.$count" ]; do count=$((count + 1)); done
  cat "$input" >"$recheck_notes/$recheck_line.$count"
}"#;

pub struct Bash<'a> {
    pub program: &'a Path,
    pub invoker: &'a Invoker<'a>,
    pub workspace: &'a Workspace,
    pub test: &'a Test<'a>,
}

impl Bash<'_> {
    /// Runs every RUN line, up to the first that fails.
    pub fn judge(&self) -> Result<(), Failure> {
        self.run(self.test.script.runs.len(), "").map(drop)
    }

    /// What each of these checkers reads.
    pub fn inputs(&self, checkers: &[&Checker]) -> Result<Vec<Bytes>, Failure> {
        let mut stand_ins = String::new();
        let programs = self.test.checkers.iter().map(|checker| &checker.command.invocation()[0]);
        for program in programs.collect::<std::collections::BTreeSet<_>>() {
            let _ = writeln!(stand_ins, "function {} {KEEP_INPUT}", shell_quote(program));
        }
        let notes = self
            .run(checkers.iter().map(|checker| checker.run + 1).max().unwrap_or(0), &stand_ins)?;
        let input = |checker: &&Checker| {
            let steps =
                self.test.script.runs[checker.run].steps.iter().flatten().take(checker.step);
            let earlier =
                steps.flat_map(|step| &step.pipeline).filter(|c| c.program() == "FileCheck");
            let kept = fs::read(notes.join(format!("{}.{}", checker.run, earlier.count())));
            Arc::new(self.workspace.with_real_path(kept.unwrap_or_default()))
        };
        Ok(checkers.iter().map(input).collect())
    }

    /// Runs this many RUN lines after `prologue`, and gives the folder of what they noted.
    fn run(&self, count: usize, prologue: &str) -> Result<std::path::PathBuf, Failure> {
        self.invoker.mark_uncacheable("it needs bash");
        let (notes, finished) =
            self.start(count, prologue).map_err(|cause| Failure::new(0, "bash", cause))?;
        if finished.exit == Exit::Code(0) {
            return Ok(notes);
        }
        // A mistake in the syntax stops bash before its first line.
        let reached =
            fs::read_to_string(notes.join("line")).ok().and_then(|line| line.trim().parse().ok());
        let run = reached.or_else(|| self.test.script.runs.iter().position(|run| run.needs_bash));
        let stderr = decode(&self.workspace.with_real_path(finished.stderr)).into_owned();
        Err(Failure::new(run.unwrap_or(0), "", Cause::Failed { exit: finished.exit, stderr }))
    }

    fn start(
        &self,
        count: usize,
        prologue: &str,
    ) -> Result<(std::path::PathBuf, process::Finished), Cause> {
        let (tools, notes) = (self.invoker.tools, self.workspace.private_path()?);
        fs::create_dir(&notes)?;
        let mut script = format!("recheck_notes={}\n{prologue}", shell_quote(&from_os(&notes)));
        if tools.config.as_ref().is_some_and(|config| config.pipefail) {
            script.push_str("set -o pipefail\n");
        }
        for (index, line) in self.test.script.runs.iter().enumerate().take(count) {
            let may_litter = line.commands().any(effects::writes_beside_input);
            let command =
                self.workspace.relocate(&self.workspace.substitute(&line.command)?, may_litter)?;
            let programs =
                line.commands().filter_map(|c| tools.executable(c.invocation().first()?).ok());
            programs.for_each(|program| self.invoker.runner.note_use(&program));
            log::debug!("{}: bash: {command}", self.workspace.path().display());
            if !command.is_empty() {
                let mark = format!("recheck_line={index} && echo {index} >\"$recheck_notes/line\"");
                let _ = writeln!(script, "{mark} && {{ {command}; }} &&");
            }
        }
        fs::write(notes.join("script"), encode(&(script + ":\n")))?;
        let (runner, mut variables) =
            (self.invoker.runner, tools.variables.for_command(false).clone());
        tools.offer_named_programs(&mut variables, runner, self.workspace)?;
        let launch = Launch {
            program: self.program.to_owned(),
            arguments: vec![notes.join("script").into()],
            cwd: self.workspace.cwd()?,
            variables,
            stdin: Bytes::default(),
            merged: false,
            timeout: runner.timeout,
        };
        Ok((notes, runner.launcher.launch(launch)?))
    }
}
