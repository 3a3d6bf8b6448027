//! Runs a pipeline as lit's shell would, one command after the other, through the cache.
//!
//! Each command's input is in memory before it starts, so it can be part of the cache key, and
//! the stages before a compiler (`sed`, say) need not be understood.

use std::fs::{self, OpenOptions};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process;
use std::sync::{Arc, Mutex, PoisonError};

use super::process::{Exit, Finished};
use super::session::Footprint;
use super::{Cause, Runner, Toolchain, Workspace, compiler_input, key};
use crate::base::platform::{from_os, to_os};
use crate::base::text::decode;
use crate::lit::paths;
use crate::lit::shell::{Command, Redirect, Stream, split_option};

pub type Bytes = Arc<Vec<u8>>;

/// What `cd` and `export` leave for later commands.
#[derive(Clone, Debug, Default)]
pub struct State {
    cwd: Option<PathBuf>,
    /// A variable without a value is removed.
    variables: Vec<(String, Option<String>)>,
}

pub struct Interpreter<'a> {
    pub runner: &'a Runner,
    pub toolchain: &'a Toolchain,
    pub workspace: Workspace,
    /// The name that `--tool` gives to another llc.
    pub llc_like: Option<String>,
    pub skip_verifier: bool,
    pub footprint: Mutex<Footprint>,
}

/// Where a stream goes.
#[derive(Clone, PartialEq)]
enum Sink {
    Pipe,
    Log,
    File { path: String, append: bool },
}

impl Interpreter<'_> {
    pub fn is_llc(&self, program: &str) -> bool {
        program == "llc" || self.llc_like.as_deref() == Some(program)
    }

    pub fn footprint(&self) -> std::sync::MutexGuard<'_, Footprint> {
        self.footprint.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The output of the last command, or the first program that fails and why.
    pub fn pipeline(
        &self,
        commands: &[Command],
        state: &mut State,
    ) -> Result<Bytes, (String, Cause)> {
        self.pipeline_on(Bytes::default(), commands, state)
    }

    pub fn pipeline_on(
        &self,
        stdin: Bytes,
        commands: &[Command],
        state: &mut State,
    ) -> Result<Bytes, (String, Cause)> {
        commands.iter().try_fold(stdin, |stdin, command| {
            self.command(command, stdin, state)
                .map_err(|cause| (command.program().to_owned(), cause))
        })
    }

    pub fn read(&self, word: &str, state: &State) -> Result<Bytes, Cause> {
        match word {
            _ if paths::is_test(word) => Ok(self.workspace.source.clone()),
            "/dev/null" => Ok(Bytes::default()),
            _ => {
                self.footprint().is_repeatable = false;
                let bytes = fs::read(self.path(word, state)?);
                bytes.map(Arc::new).map_err(|error| Cause::Io(format!("{word}: {error}")))
            }
        }
    }

    fn cwd(&self, state: &State) -> std::io::Result<PathBuf> {
        state.cwd.clone().map_or_else(|| self.workspace.cwd(), Ok)
    }

    fn path(&self, word: &str, state: &State) -> std::io::Result<PathBuf> {
        Ok(self.cwd(state)?.join(to_os(&self.workspace.substitute(word)?)))
    }

    fn command(&self, command: &Command, piped: Bytes, state: &mut State) -> Result<Bytes, Cause> {
        if let Some(name) = paths::unknown_substitution(command) {
            return Err(Cause::UnknownSubstitution(name.to_owned()));
        }
        if self.builtin(command, state)? {
            return Ok(Bytes::default());
        }
        let (mut stdin, mut out, mut err) = (piped, Sink::Pipe, Sink::Log);
        for redirect in &command.redirects {
            match redirect.clone() {
                Redirect::Stdin(word) => stdin = self.read(&word, state)?,
                Redirect::File { stream: Stream::Out, path, append } => {
                    out = Sink::File { path, append }
                }
                Redirect::File { stream: Stream::Err, path, append } => {
                    err = Sink::File { path, append }
                }
                Redirect::Join { stream: Stream::Out } => out = err.clone(),
                Redirect::Join { stream: Stream::Err } => err = out.clone(),
            }
        }
        let merged = out == err;
        let finished = self.invoke(command, stdin, merged, state)?;
        judge(command, &finished, merged)?;
        let mut output = Vec::new();
        for (sink, bytes) in [(out, finished.stdout), (err, finished.stderr)]
            .into_iter()
            .take(2 - usize::from(merged))
        {
            match sink {
                Sink::Pipe => output = bytes,
                Sink::File { path, append } if path != "/dev/null" => {
                    let mut options = OpenOptions::new();
                    options.create(true).write(true).append(append).truncate(!append);
                    options.open(self.path(&path, state)?)?.write_all(&bytes)?;
                }
                _ => {}
            }
        }
        Ok(Arc::new(output))
    }

    /// Carries out a command that acts on the shell itself, and says whether it was one.
    fn builtin(&self, command: &Command, state: &mut State) -> Result<bool, Cause> {
        match (command.program(), command.arguments()) {
            ("" | ":", _) => {}
            ("cd", [folder]) => state.cwd = Some(self.path(folder, state)?),
            ("export" | "unset", words) => {
                for word in words {
                    state.variables.push(assignment(&self.workspace.substitute(word)?));
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn arguments(&self, command: &Command, state: &State) -> Result<Vec<String>, Cause> {
        let drops_verifier =
            self.skip_verifier && self.is_llc(command.program()) && !command.is_negated();
        let mut arguments = Vec::new();
        for word in command.arguments() {
            if drops_verifier
                && split_option(word).is_some_and(|(name, _)| name == "verify-machineinstrs")
            {
                continue;
            }
            let mut matches = Vec::new();
            if command.globs.contains(word) && !word.starts_with('-') {
                let pattern = from_os(self.path(word, state)?).replace('[', "[[]");
                matches.extend(glob::glob(&pattern).into_iter().flatten().flatten().map(from_os));
            }
            if matches.is_empty() {
                matches.push(self.workspace.substitute(word)?);
            }
            arguments.append(&mut matches);
        }
        Ok(arguments)
    }

    fn invoke(
        &self,
        command: &Command,
        stdin: Bytes,
        merged: bool,
        state: &State,
    ) -> Result<Finished, Cause> {
        let name = command.program();
        let is_llc = self.is_llc(name);
        let program = match name {
            _ if is_llc && self.toolchain.replaces_llc_likes() => self.toolchain.tool("llc")?,
            _ if name.contains(['/', '%']) => self.path(name, state)?,
            _ => {
                self.toolchain.tool(name).inspect_err(|_| self.footprint().is_repeatable = false)?
            }
        };
        let mut state = state.clone();
        let mut wrappers = command.words[..command.words.len() - command.invocation().len()].iter();
        while let Some(word) = wrappers.next() {
            let variable =
                if word == "-u" { wrappers.next() } else { Some(word).filter(|w| w.contains('=')) };
            state.variables.extend(
                variable
                    .map(|v| self.workspace.substitute(v))
                    .transpose()?
                    .as_deref()
                    .map(assignment),
            );
        }
        let is_plain = state.cwd.is_none() && state.variables.is_empty();
        let call = Call {
            arguments: self.arguments(command, &state)?,
            cacheable: is_plain && (is_llc || key::is_self_contained(command)),
            command,
            program: &program,
            merged,
            state: &state,
        };
        let is_mir = command.value("x") == Some("mir");
        // A wrapper or another llc-like tool may read comments.
        let reads_ir = matches!(name, "llc" | "opt")
            && !command.is_negated()
            && !stdin.is_empty()
            && !is_script(&program);
        if let Some(lean) =
            reads_ir.then(|| compiler_input::without_comments(&stdin, is_mir)).flatten()
        {
            // Whatever quotes a line number is asked for again, with the real lines.
            let finished = self.call(&call, Arc::new(lean))?;
            let cites_a_line = [&finished.stdout, &finished.stderr]
                .into_iter()
                .any(|s| compiler_input::cites_a_line(s));
            if !cites_a_line || (finished.exit == Exit::Code(0) && !command.redirects_stderr()) {
                return Ok(finished);
            }
        }
        self.call(&call, stdin)
    }

    fn call(&self, call: &Call, stdin: Bytes) -> Result<Finished, Cause> {
        let make_keys = || {
            let start = call.cacheable.then(|| self.runner.key_for(call.program))??;
            let (start, prints) =
                (start.with([u8::from(call.merged)]), call.command.program() == "sed");
            key::keys(start, &call.arguments, &stdin, prints, &self.workspace)
        };
        let keys = make_keys();
        self.footprint().record(call.program, keys.as_ref().is_some_and(|k| !k.reads_other_files));
        if let Some(keys) = &keys {
            if let Some(finished) = self.runner.recall(&keys.portable) {
                return Ok(finished);
            }
            if let Some(finished) = self.runner.recall(&keys.local) {
                self.footprint().is_repeatable = false;
                return Ok(finished);
            }
        }
        let mut command = process::Command::new(call.program);
        command
            .args(call.arguments.iter().map(|argument| to_os(argument)))
            .current_dir(self.cwd(call.state)?);
        for (name, value) in &call.state.variables {
            match value {
                Some(value) => command.env(name, to_os(value)),
                None => command.env_remove(name),
            };
        }
        let finished = self.spawn(command, stdin.clone(), call.merged)?;
        // A key that has changed means that a file was written while the command ran.
        let still_holds = |keys: &key::Keys| match keys.reads_files {
            true => make_keys().is_some_and(|now| now.local.hash() == keys.local.hash()),
            false => self.workspace.cwd_is_empty(),
        };
        // A failure may be the machine's, unless it is one that the RUN line expects.
        let is_its_answer = match finished.exit {
            Exit::Code(0) => true,
            exit => call.command.is_negated() && matches!(exit, Exit::Code(1) | Exit::ABORTED),
        };
        let folder = self.workspace.folder().as_os_str().as_encoded_bytes();
        let names_folder = |stream: &[u8]| memchr::memmem::find(stream, folder).is_some();
        let is_local = names_folder(&finished.stdout) || names_folder(&finished.stderr);
        let stored = keys.filter(|keys| is_its_answer && still_holds(keys)).is_some_and(|keys| {
            let key = if is_local { &keys.local } else { &keys.portable };
            self.runner.remember(key, call.program, &finished)
        });
        self.footprint().is_repeatable &= stored && !is_local;
        Ok(finished)
    }

    pub fn spawn(
        &self,
        command: process::Command,
        stdin: Bytes,
        merged: bool,
    ) -> Result<Finished, Cause> {
        let finished = super::process::run(command, stdin, merged, self.runner.timeout);
        self.footprint().is_repeatable &= finished.is_ok();
        finished
    }
}

struct Call<'a> {
    command: &'a Command,
    program: &'a Path,
    arguments: Vec<String>,
    merged: bool,
    cacheable: bool,
    state: &'a State,
}

fn is_script(program: &Path) -> bool {
    let mut start = [0; 2];
    fs::File::open(program).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"#!"
}

fn assignment(word: &str) -> (String, Option<String>) {
    word.split_once('=')
        .map_or((word.to_owned(), None), |(name, value)| (name.to_owned(), Some(value.to_owned())))
}

/// Whether a command ended as its RUN line expects: `not` wants an error, `not --crash` a crash.
fn judge(command: &Command, finished: &Finished, merged: bool) -> Result<(), Cause> {
    let wants_crash = command.words.windows(2).any(|pair| pair == ["not", "--crash"]);
    match (finished.exit, command.is_negated()) {
        (Exit::Code(0), false) => Ok(()),
        (Exit::Code(0), true) => Err(Cause::DidNotFail),
        (Exit::Code(_), true) if !wants_crash => Ok(()),
        (Exit::Crash(_), true) if wants_crash => Ok(()),
        (exit, _) => {
            let log = if merged { &finished.stdout } else { &finished.stderr };
            let tail = &log[log.len().saturating_sub(16 << 10)..];
            Err(Cause::Failed { exit, stderr: decode(tail).into_owned() })
        }
    }
}
