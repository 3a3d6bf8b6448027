//! One test's commands: what each FileCheck call is given, and what it makes of a text.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::{Arc, Mutex, PoisonError};

use super::interpreter::{Bytes, Interpreter, State};
use super::process::Exit;
use super::{Cause, Failure, Runner, Toolchain, Workspace};
use crate::base::platform::{from_os, to_os};
use crate::base::text::{decode, encode};
use crate::filecheck::Checker;
use crate::lit::paths::{self, Place};
use crate::lit::shell::{Command, Redirect, When};
use crate::model::Test;

/// What FileCheck reads, with `\n` line endings.
pub type Output = Arc<String>;

/// How llc gets a test that its RUN line names as an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Feed {
    /// On stdin, as LLVM's scripts give it.
    Stdin,
    AsWritten,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    /// With FileCheck's message, in which the test goes by its bare name.
    Rejected(String),
}

/// What a session has run so far.
#[derive(Clone, Debug)]
pub struct Footprint {
    pub programs: BTreeSet<PathBuf>,
    /// Whether every result follows from the test's text and those programs alone.
    pub is_repeatable: bool,
}

impl Footprint {
    pub(super) fn record(&mut self, program: &Path, is_repeatable: bool) {
        self.programs.insert(program.to_owned());
        self.is_repeatable &= is_repeatable;
    }
}

/// What decides a checker's input. Equal sources run once.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Source {
    /// A pipeline that needs no other.
    Alone(Vec<Command>),
    /// A step that may read what earlier steps left, by its RUN line and its place in that.
    Chained(Feed, usize, usize),
}

type Results = HashMap<Source, Result<Output, Failure>>;

pub struct Session<'a> {
    shell: Interpreter<'a>,
    results: Mutex<Results>,
}

impl<'a> Session<'a> {
    pub fn new(
        runner: &'a Runner,
        toolchain: &'a Toolchain,
        workspace: Workspace,
        llc_like: Option<String>,
        skip_verifier: bool,
    ) -> Self {
        let footprint = Mutex::new(Footprint { programs: BTreeSet::new(), is_repeatable: true });
        let shell =
            Interpreter { runner, toolchain, workspace, llc_like, skip_verifier, footprint };
        Self { shell, results: Mutex::default() }
    }

    pub fn workspace(&self) -> &Workspace {
        &self.shell.workspace
    }

    pub fn footprint(&self) -> Footprint {
        self.shell.footprint().clone()
    }

    /// Notes that a result rests on more than the test's text and the programs that ran.
    pub fn mark_unrepeatable(&self) {
        self.shell.footprint().is_repeatable = false;
    }

    /// The input of each of these checkers. Their commands run side by side where they can, and
    /// once in a session, so `test` may be a rewritten version with other checks or prefixes.
    pub fn inputs(
        &self,
        test: &Test,
        checkers: &[&Checker],
        feed: Feed,
    ) -> Vec<Result<Output, Failure>> {
        let sources: Vec<Source> =
            checkers.iter().map(|checker| self.source(test, checker, feed)).collect();
        let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
        let mut jobs: Vec<&Source> = Vec::new();
        for source in sources.iter().filter(|source| !results.contains_key(source)) {
            let is_chained = |source: &Source| matches!(source, Source::Chained(..));
            if !jobs.iter().any(|job| *job == source || (is_chained(job) && is_chained(source))) {
                jobs.push(source);
            }
        }
        let done = self.shell.runner.map(&jobs, |source| match source {
            Source::Alone(commands) => {
                let output = self.shell.pipeline(commands, &mut State::default()).map(to_output);
                let result = output.map_err(|(program, cause)| Failure { run: 0, program, cause });
                Results::from([((*source).clone(), result)])
            }
            Source::Chained(..) => self.chain(test, feed),
        });
        results.extend(done.into_iter().flatten());
        (sources.iter().zip(checkers))
            .map(|(source, checker)| match (source, results.get(source).cloned()) {
                (Source::Alone(_), Some(Err(failure))) => {
                    Err(Failure { run: checker.run, ..failure })
                }
                (_, result) => result.unwrap_or_else(|| Ok(Output::default())),
            })
            .collect()
    }

    /// The output of pipelines that no RUN line has. Each comes with the index of the RUN line that
    /// it stands for, and with its input.
    pub fn outputs(&self, pipelines: &[(usize, &[Command], &str)]) -> Vec<Result<Output, Failure>> {
        self.shell.runner.map(pipelines, |&(run, commands, stdin)| {
            let stdin = Arc::new(encode(stdin).into_owned());
            let output = self.shell.pipeline_on(stdin, commands, &mut State::default());
            output.map(to_output).map_err(|(program, cause)| Failure { run, program, cause })
        })
    }

    fn source(&self, test: &Test, checker: &Checker, feed: Feed) -> Source {
        let earlier = test
            .script
            .runs
            .iter()
            .take(checker.run + 1)
            .flat_map(|run| run.steps.iter().flatten());
        let mut programs = earlier.flat_map(|step| &step.pipeline).map(Command::program);
        let is_first_step = checker.step == 0 && checker.input_file.is_none();
        if is_first_step
            && stands_alone(&checker.producer)
            && !programs.any(|p| matches!(p, "cd" | "export" | "unset"))
        {
            Source::Alone(self.fed(&checker.producer, feed))
        } else {
            Source::Chained(feed, checker.run, checker.step)
        }
    }

    /// The commands before a checker, with the test moved to llc's stdin if `feed` says so.
    fn fed(&self, producer: &[Command], feed: Feed) -> Vec<Command> {
        let mut commands = producer.to_vec();
        let is_only_stage = commands.len() == 1;
        let last = commands
            .last_mut()
            .filter(|c| feed == Feed::Stdin && self.shell.is_llc(c.program()) && !c.is_negated());
        if let Some(llc) = last {
            if is_only_stage && llc.words.iter().any(|word| paths::is_test(word)) {
                llc.words.retain(|word| !paths::is_test(word));
                llc.redirects.insert(0, Redirect::Stdin("%s".to_owned()));
            }
            let reads_test = !is_only_stage || llc.stdin().is_some_and(paths::is_test);
            let follows_llc =
                producer.iter().rev().skip(1).any(|c| matches!(c.program(), "llc" | "opt"));
            if reads_test
                && !follows_llc
                && self.workspace().name().ends_with(".mir")
                && llc.value("x").is_none()
            {
                llc.words.extend(["-x", "mir"].map(str::to_owned));
            }
        }
        commands
    }

    /// Runs, in order, every step that a chained checker may depend on.
    fn chain(&self, test: &Test, feed: Feed) -> Results {
        let chained: Vec<&Checker> = (test.checkers.iter())
            .filter(|checker| matches!(self.source(test, checker, feed), Source::Chained(..)))
            .collect();
        let (mut results, mut state) = (Results::new(), State::default());
        // A step that fails spoils all later ones. One that cannot be tried here may not matter.
        let (mut failed, mut untried): (Option<Failure>, Option<Failure>) = (None, None);
        for (run, line) in
            test.script.runs.iter().enumerate().take(chained.last().map_or(0, |last| last.run + 1))
        {
            let mut status: Result<(), Failure> = Ok(());
            if let Err(why) = &line.steps {
                status =
                    Err(Failure { run, program: String::new(), cause: Cause::Syntax(why.clone()) });
            }
            for (index, step) in line.steps.iter().flatten().enumerate() {
                let checker = test.checkers.iter().find(|c| (c.run, c.step) == (run, index));
                let is_needed =
                    checker.map_or(!stands_alone(&step.pipeline), |c| chained.contains(&c));
                let is_reached = step.when
                    != if status.is_ok() { When::AfterFailure } else { When::AfterSuccess };
                let result = match (&failed, &status) {
                    _ if !is_needed => continue,
                    (Some(failure), _) => Err(failure.clone()),
                    (None, status) if !is_reached => status.clone().map(|()| Output::default()),
                    _ => (self.step(&step.pipeline, checker, feed, &mut state)).map_err(
                        |(program, cause)| {
                            untried.clone().unwrap_or(Failure { run, program, cause })
                        },
                    ),
                };
                status = result.clone().map(drop);
                results.insert(Source::Chained(feed, run, index), result);
            }
            match status {
                Err(failure) if failure.cause.is_unavailable() => {
                    untried = untried.or(Some(failure))
                }
                other => failed = failed.or(other.err()),
            }
        }
        results
    }

    /// Runs a whole pipeline or, if it has a checker, gets that checker's input.
    fn step(
        &self,
        pipeline: &[Command],
        checker: Option<&Checker>,
        feed: Feed,
        state: &mut State,
    ) -> Result<Output, (String, Cause)> {
        let Some(checker) = checker else {
            return self.shell.pipeline(pipeline, state).map(|_| Output::default());
        };
        let piped = self.shell.pipeline(&self.fed(&checker.producer, feed), state)?;
        let read = checker.input_file.as_ref().map(|word| self.shell.read(word, state));
        read.unwrap_or(Ok(piped)).map(to_output).map_err(|cause| ("FileCheck".to_owned(), cause))
    }

    /// Asks the real FileCheck whether each input satisfies the directives of `test`.
    pub fn verify(
        &self,
        test: &Test,
        calls: &[(&Checker, Output)],
    ) -> Vec<Result<Verdict, Failure>> {
        let whole = encode(test.file.text);
        let (hash, copy) = (blake3::hash(&whole), Mutex::new(None));
        self.shell.runner.map(calls, |(checker, input)| {
            let write_directives = || match &checker.part {
                Some(part) => self.workspace().copy(&encode(&part_alone(test, part))),
                None => {
                    let mut copy = copy.lock().unwrap_or_else(PoisonError::into_inner);
                    let path = copy.take().map_or_else(|| self.workspace().copy(&whole), Ok)?;
                    Ok(copy.insert(path).clone())
                }
            };
            let verdict = self.filecheck(checker, input, hash, write_directives);
            verdict.map_err(|cause| Failure {
                run: checker.run,
                program: "FileCheck".to_owned(),
                cause,
            })
        })
    }

    fn filecheck(
        &self,
        checker: &Checker,
        input: &str,
        directives: blake3::Hash,
        write_directives: impl Fn() -> std::io::Result<PathBuf>,
    ) -> Result<Verdict, Cause> {
        let program = self
            .shell
            .toolchain
            .tool("FileCheck")
            .inspect_err(|_| self.shell.footprint().is_repeatable = false)?;
        if let Some(name) = paths::unknown_substitution(&checker.command) {
            return Err(Cause::UnknownSubstitution(name.to_owned()));
        }
        let mut arguments = vec![format!("--check-prefixes={}", checker.prefixes.join(","))];
        for flag in &checker.flags {
            arguments.push(self.workspace().substitute(flag)?);
        }
        if checker.command.value("dump-input").is_none() {
            arguments.push("--dump-input=never".to_owned());
        }
        let name = self.workspace().name();
        let key = self.shell.runner.key_for(&program).map(|key| {
            key.with(format!("{name:?} {:?} {arguments:?}", checker.part))
                .with(directives.as_bytes())
                .with(input)
        });
        self.shell.footprint().record(&program, key.is_some());
        let finished = match key.as_ref().and_then(|key| self.shell.runner.recall(key)) {
            Some(finished) => finished,
            None => {
                let path = write_directives()?;
                let mut command = process::Command::new(&program);
                command.args(arguments.iter().map(|a| to_os(a))).arg("--").arg(to_os(&name));
                command.current_dir(path.parent().unwrap_or(&path));
                let finished =
                    self.shell.spawn(command, Arc::new(encode(input).into_owned()), true)?;
                let is_verdict = matches!(finished.exit, Exit::Code(0 | 1));
                let stored = key.is_some_and(|key| {
                    is_verdict && self.shell.runner.remember(&key, &program, &finished)
                });
                self.shell.footprint().is_repeatable &= stored;
                finished
            }
        };
        let message = decode(&finished.stdout).into_owned();
        match finished.exit {
            Exit::Code(code) if (code == 0) != checker.command.is_negated() => {
                Ok(Verdict::Accepted)
            }
            Exit::Code(0) => {
                Ok(Verdict::Rejected("FileCheck passes, but `not` expects it to fail".to_owned()))
            }
            Exit::Code(_) => Ok(Verdict::Rejected(message)),
            exit => Err(Cause::Failed { exit, stderr: message }),
        }
    }

    /// Runs a script in the pool, with the toolchain's folders first on its `PATH`.
    pub fn run_script(&self, program: &Path, arguments: &[PathBuf]) -> Result<(), Cause> {
        self.mark_unrepeatable();
        let run = |_: &()| {
            let mut command = process::Command::new(program);
            command
                .args(arguments)
                .current_dir(self.workspace().cwd()?)
                .env("PYTHONDONTWRITEBYTECODE", "1");
            command.envs(self.shell.toolchain.search_path().map(|path| ("PATH", path)));
            self.shell.spawn(command, Arc::default(), true)
        };
        match self.shell.runner.map(&[()], run).pop().ok_or(Cause::Interrupted)?? {
            finished if finished.exit == Exit::Code(0) => Ok(()),
            finished => {
                let stderr =
                    decode(&finished.stdout).replace(&from_os(self.workspace().cwd()?), ".");
                Err(Cause::Failed { exit: finished.exit, stderr })
            }
        }
    }
}

/// Whether a pipeline reads only the test and its folder, and leaves no file behind.
fn stands_alone(pipeline: &[Command]) -> bool {
    let is_file = |path: &str| !matches!(path, "-" | "/dev/null" | "/dev/stdout");
    let is_scratch = |place| matches!(place, Place::Temp | Place::TempFolder);
    let leaves_a_file = |command: &Command| {
        command.texts().flat_map(paths::places).any(is_scratch)
            || command.values("o").any(is_file)
            || command
                .redirects
                .iter()
                .any(|r| matches!(r, Redirect::File { path, .. } if is_file(path)))
    };
    let starts_from_test = |first: &Command| first.texts().flat_map(paths::places).next().is_some();
    let writes_beside =
        |command: &Command| matches!(command.program(), "split-file" | "cp" | "cd" | "tee");
    pipeline.first().is_some_and(starts_from_test)
        && !pipeline.iter().any(|c| leaves_a_file(c) || writes_beside(c))
}

/// The text of one `split-file` part, at its own line numbers.
fn part_alone(test: &Test, part: &str) -> String {
    let span = test.file.span_of(Some(part));
    "\n".repeat(span.start) + &test.file.lines[span].iter().map(|line| line.raw).collect::<String>()
}

fn to_output(bytes: Bytes) -> Output {
    let text = crate::base::text::decode_owned(Arc::unwrap_or_clone(bytes));
    Arc::new(if text.contains('\r') { text.replace("\r\n", "\n") } else { text })
}
