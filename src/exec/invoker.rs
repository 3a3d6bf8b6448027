//! Answers one command: from what this test has run before, from the cache, or by starting it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, process};

use memchr::memmem;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::cache::Key;
use super::inputs::{Inputs, names_files};
use super::process::Exit;
use super::{Cause, Dependencies, Runner, Tools, Workspace, comments, effects, headers};
use crate::base::platform::{from_os, to_os};
use crate::lit::shell::Command;

pub type Bytes = Arc<Vec<u8>>;

/// One command, ready to start.
pub struct Call<'a> {
    pub command: &'a Command,
    /// The name or absolute path by which its program is found.
    pub program: &'a str,
    /// With the test's real path.
    pub arguments: Vec<String>,
    pub stdin: Bytes,
    /// Whether stderr goes where stdout does.
    pub merged: bool,
    /// Where `cd` has led, if anywhere.
    pub cwd: Option<&'a Path>,
    /// What `env` and `export` have changed. A variable without a value is removed.
    pub variables: Vec<(String, Option<String>)>,
}

#[derive(Clone, Debug)]
pub struct Printed {
    pub exit: Exit,
    pub stdout: Bytes,
    pub stderr: Bytes,
}

/// A result, and when it may be used again.
#[derive(Clone)]
struct Entry {
    header: Header,
    printed: Printed,
    /// What it wrote to the scratch file of `-o`.
    file: Option<Bytes>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Header {
    dependencies: Dependencies,
    /// The digest of the whole input, if the result depends on comments that its key leaves out.
    exact_input: Option<String>,
}

/// What a test's commands have depended on so far.
#[derive(Clone, Debug, Default)]
pub struct Footprint {
    /// As [`Tools::program`] takes them.
    pub programs: BTreeSet<String>,
    pub dependencies: Dependencies,
    /// Why the results may not follow from these and the test's text alone, if they may not.
    pub uncacheable: Option<String>,
    /// Why the test's outcome may not, although each command's result does.
    pub outcome_uncacheable: Option<String>,
}

/// A call's place among the results.
struct Identified {
    key: Key,
    exact_input: String,
    inputs: Inputs,
}

/// Locked while its command runs, so that an equal one waits for the result.
type Slot = Arc<Mutex<Option<Entry>>>;

pub struct Invoker<'a> {
    pub runner: &'a Runner,
    pub tools: &'a Tools,
    /// The name that `--tool` gives to another llc.
    pub other_tool: Option<String>,

    results: Mutex<HashMap<(PathBuf, blake3::Hash), Slot>>,
    pub footprint: Mutex<Footprint>,
}

impl<'a> Invoker<'a> {
    pub fn new(runner: &'a Runner, tools: &'a Tools, other_tool: Option<String>) -> Self {
        Self { runner, tools, other_tool, results: Mutex::default(), footprint: Mutex::default() }
    }

    pub fn is_llc(&self, program: &str) -> bool {
        program == "llc" || self.other_tool.as_deref() == Some(program)
    }

    fn reads_ir(&self, command: &Command) -> bool {
        self.is_llc(command.program()) || command.program() == "opt"
    }

    /// Notes that a result may rest on something that is not recorded.
    pub fn mark_uncacheable(&self, why: impl Into<String>) {
        self.footprint.lock().uncacheable.get_or_insert_with(|| why.into());
    }

    /// Notes that the shell itself has read a file.
    pub fn note_file(&self, file: &Path, content: &[u8], workspace: &Workspace) {
        self.footprint.lock().dependencies.add_file(file, workspace.folder(), self.runner);
        if names_files(content) {
            self.mark_uncacheable("its input names other files");
        }
    }

    pub fn run(&self, call: &Call, workspace: &Workspace) -> Result<Printed, Cause> {
        let (test, name) = (workspace.path().display(), call.command.program());
        let answered = self.answer(call, workspace);
        let how = answered.as_ref().map_or_else(Cause::to_string, |(_, how)| how.clone());
        log::debug!("{test}: {} {}: {how}", call.program, call.arguments.join(" "));
        answered
            .map(|(printed, _)| printed)
            .inspect_err(|cause| self.mark_uncacheable(format!("{name} {cause}")))
    }

    /// The result, and in words where it came from.
    fn answer(&self, call: &Call, workspace: &Workspace) -> Result<(Printed, String), Cause> {
        let program = self.tools.program(call.program)?;
        self.runner.note_use(&program, workspace);
        let identified = match self.identify(call, workspace) {
            Ok(identified) => identified,
            Err(why) => {
                self.mark_uncacheable(&why);
                return Ok((
                    self.start(call, &program, workspace, &[], false)?,
                    format!("ran; not cached, as {why}"),
                ));
            }
        };
        let stored_key =
            self.runner.key_for(&program).map(|key| key.with(identified.key.hash().as_bytes()));
        self.footprint.lock().programs.insert(call.program.to_owned());
        let slot = self
            .results
            .lock()
            .entry((program.clone(), identified.key.hash()))
            .or_default()
            .clone();
        let mut slot = slot.lock();
        let holds = |entry: &Entry| match &entry.header.exact_input {
            Some(digest) if *digest != identified.exact_input => {
                Err("its lines have moved".to_owned())
            }
            _ => entry.header.dependencies.hold(workspace.folder(), self.runner),
        };
        let recalled = match slot.clone().filter(|entry| holds(entry).is_ok()) {
            Some(entry) => Ok((entry, "ran before")),
            None => (stored_key
                .as_ref()
                .ok_or("the program cannot be cached, or the cache is off".to_owned()))
            .and_then(|key| self.recall(key).ok_or("no entry has its key".to_owned()))
            .and_then(|entry| holds(&entry).map(|()| (entry, "cache hit"))),
        };
        let (entry, how) = match recalled {
            Ok((entry, how)) => {
                if let (Some(path), Some(content)) = (&identified.inputs.output, &entry.file) {
                    fs::write(path, &**content)?;
                }
                (entry, how.to_owned())
            }
            Err(why) => {
                let (entry, is_reusable) =
                    self.record(call, &program, workspace, &identified, stored_key.is_some())?;
                if !is_reusable {
                    self.footprint.lock().dependencies.extend(&entry.header.dependencies);
                    return Ok((
                        entry.printed,
                        "ran; its result is of no use to another run".to_owned(),
                    ));
                }
                stored_key.inspect(|key| self.store(key, &program, &entry));
                (entry, format!("ran; {why}"))
            }
        };
        self.footprint.lock().dependencies.extend(&entry.header.dependencies);
        Ok((slot.insert(entry).printed.clone(), how))
    }

    /// Works out all that a call depends on, or says why that cannot be done.
    fn identify(&self, call: &Call, workspace: &Workspace) -> Result<Identified, String> {
        let (command, name) = (call.command, call.command.program());
        if !self.is_llc(name) && !effects::is_self_contained(command) {
            return Err(format!("what {name} reads is not known"));
        }
        if call.cwd.is_some_and(|cwd| !workspace.is_scratch(&from_os(cwd))) {
            return Err("it starts outside the scratch folder".to_owned());
        }
        let inputs = Inputs::of(command, &call.arguments, workspace)?;
        let is_test = |bytes: &Bytes| Arc::ptr_eq(bytes, &workspace.source);
        let reads_more = |path: &PathBuf| {
            name != "FileCheck" && fs::read(path).is_ok_and(|bytes| names_files(&bytes))
        };
        if workspace.names_files() || inputs.others.iter().any(reads_more) {
            // Another run cannot trust the result, but this one can.
            self.mark_uncacheable("its input names other files");
        }
        let scratch = workspace.scratch_path().unwrap_or_else(|| "\0".to_owned());
        let folder = from_os(workspace.folder().join(""));
        let portable =
            |text: &str| text.replace(&scratch, "\0scratch").replace(&folder, "\0folder");
        let mut key = Key::new("call").with(name).with(self.tools.variables.digest.as_bytes());
        key.add(portable(&format!(
            "{:?}",
            (call.merged, call.cwd, &call.variables, workspace.name())
        )));
        call.arguments.iter().for_each(|argument| key.add(portable(argument)));
        for path in &inputs.scratch {
            key.add(self.runner.digest_of(path).unwrap_or_default());
        }
        // Comments mean nothing to a compiler of IR, unless it has a reason to cite their lines.
        let reads_ir = self.reads_ir(command) && !command.is_negated();
        let is_mir = command
            .value("x")
            .map_or(inputs.reads_test && workspace.name().ends_with(".mir"), |x| x == "mir");
        let mut exact = Key::new("input");
        for input in inputs.reads_test.then_some(&workspace.source).into_iter().chain([&call.stdin])
        {
            let whole = if is_test(input) { workspace.digest() } else { blake3::hash(input) };
            let code = || {
                if is_test(input) {
                    workspace.code_digest(is_mir)
                } else {
                    comments::digest(input, is_mir)
                }
            };
            key.add(reads_ir.then(code).flatten().unwrap_or(whole).as_bytes());
            exact.add(whole.as_bytes());
        }
        Ok(Identified { key, exact_input: exact.hash().to_string(), inputs })
    }

    /// Starts a command, and says whether its result may stand for an equal call.
    fn record(
        &self,
        call: &Call,
        program: &Path,
        workspace: &Workspace,
        Identified { inputs, exact_input, .. }: &Identified,
        is_keyed: bool,
    ) -> Result<(Entry, bool), Cause> {
        let (mut header, folder) = (Header::default(), workspace.folder());
        inputs
            .others
            .iter()
            .for_each(|file| header.dependencies.add_file(file, folder, self.runner));
        let scratch_digests =
            || inputs.scratch.iter().map(|path| self.runner.digest_of(path)).collect::<Vec<_>>();
        let (before, had_clean_cwd) =
            (scratch_digests(), call.cwd.is_none() && workspace.cwd_is_empty());
        let is_clang = effects::is_front_end(call.command);
        let list = (is_clang && is_keyed).then(|| workspace.private_path()).transpose()?;
        let listing = list.as_deref().map(headers::listing_arguments);
        let printed = self.start(
            call,
            program,
            workspace,
            listing.as_ref().map_or(&[], |words| words),
            is_keyed,
        )?;
        if let Some(list) = list {
            self.add_headers(&mut header.dependencies, &list, call, workspace);
        }
        // A failure may be the machine's, unless it is how the program gives an answer.
        let is_answer = match printed.exit {
            Exit::Code(0) => true,
            Exit::Code(1) if matches!(call.command.program(), "FileCheck" | "grep" | "diff") => {
                true
            }
            exit => call.command.is_negated() && matches!(exit, Exit::Code(1) | Exit::ABORTED),
        };
        let is_sound = is_answer
            && (!inputs.reads_test || workspace.is_intact())
            && header.dependencies.hold(folder, self.runner).is_ok();
        if !is_sound {
            self.mark_uncacheable(format!(
                "{} failed, or its input changed as it ran",
                call.command.program()
            ));
        }
        let file = inputs.output.as_ref().and_then(|path| fs::read(path).ok()).map(Arc::new);
        let streams = || [&printed.stdout, &printed.stderr].into_iter().chain(&file);
        let mentions =
            |text: &str| streams().any(|stream| memmem::find(stream, text.as_bytes()).is_some());
        if mentions(&from_os(folder)) {
            header.dependencies.add_folder(folder);
        }
        let shows_stderr = printed.exit != Exit::Code(0) || call.command.redirects_stderr();
        let is_shown = |stream: &&Bytes| shows_stderr || !Arc::ptr_eq(stream, &printed.stderr);
        if streams()
            .filter(is_shown)
            .any(|stream| comments::cites_a_line(stream, &workspace.name()))
        {
            header.exact_input = Some(exact_input.clone());
        }
        // A scratch file may lead to others, as a precompiled header does, but IR does not.
        let is_input = |word: &&String| {
            inputs.output.as_ref().is_none_or(|output| !word.ends_with(&from_os(output)))
        };
        let reads_scratch =
            call.arguments.iter().filter(is_input).any(|word| workspace.is_scratch(word));
        let follows_inputs = !self.reads_ir(call.command) || workspace.names_files();
        // What it did to other scratch files would not be done again.
        let is_reusable = is_sound
            && !(reads_scratch && follows_inputs)
            && had_clean_cwd
            && workspace.cwd_is_empty()
            && effects::only_prints(call.command, self.is_llc(call.command.program()))
            && !effects::writes_beside_input(call.command)
            && before.iter().all(Option::is_some)
            && before == scratch_digests()
            && !workspace.scratch_path().is_some_and(|scratch| mentions(&scratch));
        Ok((Entry { header, printed, file }, is_reusable))
    }

    fn add_headers(
        &self,
        dependencies: &mut Dependencies,
        list: &Path,
        call: &Call,
        workspace: &Workspace,
    ) {
        let listed = fs::read(list).ok().map(|list| workspace.with_real_path(list));
        let files =
            listed.and_then(|list| headers::read_list(&list, &call.arguments, workspace.folder()));
        match files.filter(|_| !headers::is_unlisted(&workspace.source)) {
            Some(files) if files.iter().all(|file| file.is_absolute()) => {
                // The text is in the key, and scratch files come from it.
                let is_other = |file: &&PathBuf| {
                    *file != workspace.path() && !workspace.is_scratch(&from_os(file))
                };
                files
                    .iter()
                    .filter(is_other)
                    .for_each(|file| dependencies.add_file(file, workspace.folder(), self.runner));
                if files.iter().any(|file| workspace.is_scratch(&from_os(file))) {
                    self.mark_uncacheable("clang reads a header that another command made");
                }
            }
            _ => self.mark_uncacheable("the files that clang reads are not all known"),
        }
    }

    fn start(
        &self,
        call: &Call,
        program: &Path,
        workspace: &Workspace,
        more: &[String],
        is_keyed: bool,
    ) -> Result<Printed, Cause> {
        let may_litter = effects::writes_beside_input(call.command);
        let mut command = process::Command::new(program);
        for argument in &call.arguments {
            // FileCheck compares such a value with output, which has the real path.
            let is_text = call.command.program() == "FileCheck"
                && argument.trim_start_matches('-').starts_with('D');
            command.arg(to_os(&if is_text {
                argument.clone()
            } else {
                workspace.relocate(argument, may_litter)?
            }));
        }
        command
            .args(more)
            .current_dir(call.cwd.map_or_else(|| workspace.cwd(), |cwd| Ok(cwd.to_owned()))?);
        command.env_clear().envs(self.tools.variables.for_command(is_keyed));
        if !effects::only_prints(call.command, self.is_llc(call.command.program())) {
            self.tools.offer_named_programs(&mut command, self.runner, workspace)?;
        }
        for (name, value) in &call.variables {
            match value {
                Some(value) => command.env(name, to_os(value)),
                None => command.env_remove(name),
            };
        }
        let finished =
            super::process::run(command, call.stdin.clone(), call.merged, self.runner.timeout)?;
        let [stdout, stderr] = [finished.stdout, finished.stderr]
            .map(|bytes| Arc::new(workspace.with_real_path(bytes)));
        Ok(Printed { exit: finished.exit, stdout, stderr })
    }

    fn recall(&self, key: &Key) -> Option<Entry> {
        let (printed, (header, file_length)): (Printed, (Header, Option<usize>)) =
            self.runner.recall(key)?;
        let Some(length) = file_length else { return Some(Entry { header, printed, file: None }) };
        let mut stdout = Arc::unwrap_or_clone(printed.stdout);
        let file = Some(Arc::new(stdout.split_off(stdout.len().checked_sub(length)?)));
        Some(Entry { header, printed: Printed { stdout: Arc::new(stdout), ..printed }, file })
    }

    /// Nothing is stored once the test is uncacheable: a later command may read what
    /// the uncacheable one left.
    fn store(&self, key: &Key, program: &Path, Entry { header, printed, file }: &Entry) {
        if self.footprint.lock().uncacheable.is_none() {
            let joined = |file: &Bytes| Arc::new([&printed.stdout[..], file].concat());
            let printed = Printed {
                stdout: file.as_ref().map_or(printed.stdout.clone(), joined),
                ..printed.clone()
            };
            self.runner.remember(
                key,
                program,
                &printed,
                &(header, file.as_ref().map(|file| file.len())),
            );
        }
    }
}
