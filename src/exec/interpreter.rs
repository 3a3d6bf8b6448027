//! Runs RUN lines as lit's shell would, one command after the other.
//!
//! Each command's input is in memory before it starts, so it can be part of the cache key, and
//! the stages before a compiler (`sed`, say) need not be understood.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::call::Call;
use super::invoker::{Bytes, Invoker, Printed};
use super::process::Exit;
use super::{Cause, Failure, Workspace};
use crate::base::platform::{from_os, to_os};
use crate::base::text::decode;
use crate::lit::options;
use crate::lit::shell::{Command, Redirect, Step, Stream, When, Wrapper};
use crate::lit::{RunLine, TestFormat, paths};

/// One shell, with what `cd` and `export` leave for later commands.
pub struct Interpreter<'a> {
    invoker: &'a Invoker<'a>,
    workspace: &'a Workspace,
    skip_verifier: bool,
    cwd: Option<PathBuf>,
    /// A variable without a value is removed.
    variables: Vec<(String, Option<String>)>,
    /// What the commands have said on stderr, where that was not redirected.
    pub messages: Vec<Bytes>,
    /// Whether a command has ended in a way that only the lit at hand can judge.
    pub is_unsure: bool,
}

/// Where a stream goes.
#[derive(Clone, PartialEq)]
enum Sink {
    Pipe,
    Log,
    File(String),
}

impl<'a> Interpreter<'a> {
    pub fn new(invoker: &'a Invoker<'a>, workspace: &'a Workspace, skip_verifier: bool) -> Self {
        let (cwd, variables, messages, is_unsure) = Default::default();
        Self { invoker, workspace, skip_verifier, cwd, variables, messages, is_unsure }
    }

    /// Runs the steps of a line that `&&` and `||` lead to, each by `run_step`.
    pub fn line(
        &mut self,
        (run, line): (usize, &RunLine),
        mut run_step: impl FnMut(&mut Self, usize, &Step) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let steps =
            line.steps.as_ref().map_err(|why| Failure::new(run, "", Cause::Syntax(why.clone())))?;
        let mut status = Ok(());
        for (index, step) in steps.iter().enumerate() {
            if step.when != if status.is_ok() { When::AfterFailure } else { When::AfterSuccess } {
                status = run_step(self, index, step);
            }
            // `||` answers an exit status, not what recheck could not do.
            if status.as_ref().is_err_and(|failure| !self.is_exit_status(&failure.cause)) {
                break;
            }
        }
        status
    }

    fn is_exit_status(&self, cause: &Cause) -> bool {
        match cause {
            Cause::Failed { .. } | Cause::DidNotFail => true,
            Cause::ToolMissing { .. } | Cause::Io(_) => {
                matches!(&self.invoker.tools.config, Some(config) if config.format != TestFormat::InternalShell)
            }
            _ => false,
        }
    }

    /// The output of the last command. `run` is the index of the RUN line.
    pub fn pipeline(
        &mut self,
        run: usize,
        commands: &[Command],
        mut stream: Bytes,
    ) -> Result<Bytes, Failure> {
        let pipefail = self.invoker.tools.config.as_ref().is_none_or(|config| config.pipefail);
        // A stage that fails does not keep the later ones from running.
        let mut first_failure = None;
        for (index, command) in commands.iter().enumerate() {
            let failure = |cause| Failure {
                suspect: paths::suspected_substitution(command),
                ..Failure::new(run, command.program(), cause)
            };
            let status;
            (stream, status) = (self.command(command, stream))
                .map_err(|cause| first_failure.take().unwrap_or_else(|| failure(cause)))?;
            if first_failure.is_none() && (pipefail || index + 1 == commands.len()) {
                first_failure = status.err().map(failure);
            }
        }
        first_failure.map_or(Ok(stream), Err)
    }

    /// The content of the file that a word names.
    pub fn read(&self, word: &str) -> Result<Bytes, Cause> {
        let path = match word {
            "/dev/null" => return Ok(Bytes::default()),
            _ if paths::is_test(word) => return Ok(self.workspace.source.clone()),
            _ => self.path(word)?,
        };
        if path == self.workspace.path() {
            return Ok(self.workspace.source.clone());
        }
        // Reading a pipe or a device could block for ever.
        let bytes = path.metadata().and_then(|metadata| match metadata.is_file() {
            true => fs::read(&path),
            false => Err(std::io::Error::other("it is not a regular file")),
        });
        if let (Ok(bytes), false) = (&bytes, self.workspace.is_scratch(&from_os(&path))) {
            self.invoker.note_file(&path, bytes, self.workspace);
        }
        bytes.map(Arc::new).map_err(|error| {
            self.invoker.mark_uncacheable(format!("{word} cannot be read"));
            Cause::Io(format!("{word}: {error}"))
        })
    }

    fn path(&self, word: &str) -> std::io::Result<PathBuf> {
        let path = PathBuf::from(to_os(&self.workspace.substitute(word)?));
        if path.is_absolute() {
            return Ok(path);
        }
        Ok(self.cwd.clone().map_or_else(|| self.workspace.cwd(), Ok)?.join(path))
    }

    /// What a command gives to the next, and whether it ended as its RUN line expects.
    fn command(
        &mut self,
        command: &Command,
        piped: Bytes,
    ) -> Result<(Bytes, Result<(), Cause>), Cause> {
        // lit leaves an unknown name in place. Without its configuration, it may well know this one.
        let has_config = self.invoker.tools.config.is_some();
        let unknown = paths::unknown_substitution(command);
        if let Some(name) =
            unknown.filter(|name| !has_config || command.program().starts_with(name))
        {
            return Err(Cause::UnknownSubstitution(name.to_owned()));
        }
        // A shell makes or empties each file before the command starts.
        for redirect in &command.redirects {
            if let Redirect::File { path, append, .. } = redirect
                && !path.starts_with("/dev/")
            {
                self.write(&self.path(path)?, &[], *append)?;
            }
        }
        let (mut stdin, mut out, mut err) = (piped, Sink::Pipe, Sink::Log);
        for redirect in &command.redirects {
            let (stream, sink) = match redirect.clone() {
                Redirect::Stdin(word) => {
                    stdin = if word == "/dev/stdin" { stdin } else { self.read(&word)? };
                    continue;
                }
                Redirect::File { stream, path, .. } if path == "/dev/stdout" => {
                    (stream, out.clone())
                }
                Redirect::File { stream, path, .. } if path == "/dev/stderr" => {
                    (stream, err.clone())
                }
                Redirect::File { stream, path, .. } => (stream, Sink::File(path)),
                Redirect::Join { stream: Stream::Out } => (Stream::Out, err.clone()),
                Redirect::Join { stream: Stream::Err } => (Stream::Err, out.clone()),
            };
            *(if stream == Stream::Out { &mut out } else { &mut err }) = sink;
        }
        let merged = out == err;
        let mut printed = match self.builtin(command)? {
            Some(exit) => Printed { exit, stdout: Bytes::default(), stderr: Bytes::default() },
            None => self.invoke(command, stdin, merged)?,
        };
        let status = self.status(command, &mut printed, merged);
        let mut output = Bytes::default();
        for (sink, bytes) in
            [(out, printed.stdout), (err, printed.stderr)].into_iter().take(2 - usize::from(merged))
        {
            match sink {
                Sink::Pipe => output = bytes,
                Sink::Log => self.messages.push(bytes),
                Sink::File(path) if path == "/dev/null" => {}
                Sink::File(path) => self.write(&self.path(&path)?, &bytes, true)?,
            }
        }
        Ok((output, status))
    }

    fn write(&self, path: &Path, bytes: &[u8], append: bool) -> Result<(), Cause> {
        if !self.workspace.is_scratch(&from_os(path)) {
            self.invoker.mark_uncacheable("it writes outside the scratch folder");
        }
        let mut options = OpenOptions::new();
        options.create(true).write(true).append(append).truncate(!append);
        Ok(options
            .open(to_os(&self.workspace.relocate(&from_os(path), true)?))?
            .write_all(bytes)?)
    }

    /// Carries out a command that acts on the shell itself, if it is one.
    fn builtin(&mut self, command: &Command) -> Result<Option<Exit>, Cause> {
        let mut is_done = true;
        match (command.invocation()[0].as_str(), command.arguments()) {
            (":", _) => {}
            ("cd", [folder]) => {
                let folder = self.path(folder)?;
                is_done = folder.is_dir();
                self.cwd = is_done.then_some(folder).or(self.cwd.take());
            }
            ("export", words) => {
                for word in words.iter().filter(|word| word.contains('=')) {
                    self.variables.push(assignment(&self.workspace.substitute(word)?));
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(Exit::Code(i32::from(!is_done))))
    }

    fn arguments(&self, command: &Command) -> Result<Vec<String>, Cause> {
        let drops_verifier =
            self.skip_verifier && self.invoker.is_llc(command.program()) && !command.is_negated();
        let mut arguments = Vec::new();
        for word in command.arguments() {
            if drops_verifier
                && options::split(word).is_some_and(|(name, _)| name == "verify-machineinstrs")
            {
                continue;
            }
            let filled = self.workspace.substitute(word)?;
            let mut matches = Vec::new();
            if command.globs.contains(word) && !word.starts_with('-') {
                let pattern = from_os(self.path(word)?);
                if !self.workspace.is_scratch(&pattern) {
                    self.invoker
                        .mark_uncacheable(format!("`{word}` may come to match other files"));
                }
                let found = glob::glob(&pattern.replace('[', "[[]"))
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(from_os);
                let folder = pattern.strip_suffix(&filled).unwrap_or_default();
                matches.extend(
                    found.map(|path| path.strip_prefix(folder).unwrap_or(&path).to_owned()),
                );
            }
            arguments.extend(matches.is_empty().then_some(filled).into_iter().chain(matches));
        }
        Ok(arguments)
    }

    fn invoke(&self, command: &Command, stdin: Bytes, merged: bool) -> Result<Printed, Cause> {
        let (wrappers, words) = command.wrappers();
        let mut variables = self.variables.clone();
        for wrapper in wrappers {
            match wrapper {
                Wrapper::Variable(word) => {
                    variables.push(assignment(&self.workspace.substitute(word)?))
                }
                // As `not` does, since a report of the crash takes seconds.
                Wrapper::Not { crash: true, .. } => {
                    variables.extend(
                        ["LLVM_DISABLE_CRASH_REPORT=1", "LLVM_DISABLE_SYMBOLIZATION=1"]
                            .map(assignment),
                    );
                }
                Wrapper::Not { .. } => {}
            }
        }
        let own_path = variables
            .iter()
            .rfind(|(name, _)| name == "PATH")
            .and_then(|(_, value)| value.as_ref());
        let on_own_path = |path: &String| {
            std::env::split_paths(path)
                .find_map(|folder| super::toolchain::in_folder(&folder, &words[0]))
        };
        let toolchain = &self.invoker.tools.toolchain;
        let program = match words[0].as_str() {
            _ if toolchain.replaces_llc_likes() && self.invoker.is_llc(command.program()) => {
                "llc".to_owned()
            }
            path if path.contains(['/', '%']) => from_os(self.path(path)?),
            name => own_path.and_then(on_own_path).map_or(name.to_owned(), from_os),
        };
        let kind = self.invoker.kind_of(command);
        let (arguments, cwd) = (self.arguments(command)?, self.cwd.as_deref());
        self.invoker.run(
            &Call { command, kind, program: &program, arguments, stdin, merged, cwd, variables },
            self.workspace,
        )
    }

    /// Whether a command ended as its RUN line expects: `not` wants an error, `not --crash` a crash.
    fn status(
        &mut self,
        command: &Command,
        printed: &mut Printed,
        merged: bool,
    ) -> Result<(), Cause> {
        let is_internal = (self.invoker.tools.config.as_ref())
            .is_some_and(|c| c.format == TestFormat::InternalShell);
        let log = if merged { &mut printed.stdout } else { &mut printed.stderr };
        let mut exit = printed.exit;
        // lit has a `diff` of its own, which agrees with any other only on equal files.
        self.is_unsure |= is_internal && command.program() == "diff" && exit != Exit::Code(0);
        for wrapper in command.wrappers().0.into_iter().rev() {
            let Wrapper::Not { word, crash } = wrapper else { continue };
            // Whether lit's own `not` takes a crash for a failure depends on its release.
            let is_lits_own = is_internal && !word.contains('/') && !command.expects_crash();
            self.is_unsure |= is_lits_own && matches!(exit, Exit::Crash(_));
            if let (Exit::Crash(signal), false) = (exit, is_lits_own) {
                Arc::make_mut(log)
                    .extend(format!("error: {}\n", signal_description(signal)).bytes());
            }
            let is_expected = match exit {
                Exit::Crash(_) => crash || is_lits_own,
                Exit::Code(code) => code != 0 && !crash,
            };
            exit = Exit::Code(i32::from(!is_expected));
        }
        match (exit, printed.exit) {
            (Exit::Code(0), _) => Ok(()),
            (_, Exit::Code(0)) => Err(Cause::DidNotFail),
            (_, exit) => Err(Cause::Failed {
                exit,
                stderr: telling_part(command.program(), log, self.workspace),
            }),
        }
    }
}

/// FileCheck starts with its verdict, and goes on to quote all its input. Others end with theirs.
pub fn telling_part(program: &str, log: &[u8], workspace: &Workspace) -> String {
    const MAX_BYTES: usize = 16 << 10;
    let part = match program {
        "FileCheck" => {
            &log[..memchr::memmem::find(log, b"\nInput file: ").unwrap_or(log.len()).min(MAX_BYTES)]
        }
        _ => &log[log.len().saturating_sub(MAX_BYTES)..],
    };
    decode(part).replace(&from_os(workspace.path()), &workspace.name())
}

/// As `not` words it.
fn signal_description(signal: i32) -> &'static str {
    match signal {
        4 => "Illegal instruction",
        5 => "Trace/breakpoint trap",
        6 => "Aborted",
        8 => "Floating point exception",
        11 => "Segmentation fault",
        _ => "Killed",
    }
}

fn assignment(word: &str) -> (String, Option<String>) {
    word.split_once('=')
        .map_or((word.to_owned(), None), |(name, value)| (name.to_owned(), Some(value.to_owned())))
}
