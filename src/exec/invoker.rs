//! Answers one command: from what this test has run before, from the cache, or by launching it.
//!
//! `programs` says what is known of it, `call` makes its key, `launcher` starts it, and `reuse`
//! decides whether its result is kept.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Instant, SystemTime};

use memchr::memmem;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::cache::Key;
use super::call::{Call, Identified};
use super::failure::rejects_option;
use super::identity::Executable;
use super::inputs::names_files;
use super::launcher::Launch;
use super::process::Exit;
use super::programs::Program;
use super::reuse::{self, Observed, Reuse};
use super::{Cause, Dependencies, Runner, Tools, Workspace, comments, effects, headers};
use crate::base::platform::{from_os, to_os};
use crate::base::text::decode;
use crate::lit::shell::Command;

pub type Bytes = Arc<Vec<u8>>;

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
    /// As [`Tools::executable`] takes them.
    pub programs: BTreeSet<String>,
    pub dependencies: Dependencies,
    /// Why the results may not follow from these and the test's text alone, if they may not.
    pub uncacheable: Option<String>,
    /// Why the test's outcome may not, although each command's result does.
    pub outcome_uncacheable: Option<String>,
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

    pub fn kind_of(&self, command: &Command) -> Program {
        Program::of(command, self.other_tool.as_deref())
    }

    /// Notes that a result may rest on something that is not recorded.
    pub fn mark_uncacheable(&self, why: impl Into<String>) {
        self.footprint.lock().uncacheable.get_or_insert_with(|| why.into());
    }

    /// Notes that the shell itself has read a file.
    pub fn note_file(&self, file: &Path, content: &[u8], workspace: &Workspace) {
        self.footprint.lock().dependencies.add_content(file, workspace.folder(), content);
        if names_files(content) {
            self.mark_uncacheable("its input names other files");
        }
    }

    pub fn run(&self, call: &Call, workspace: &Workspace) -> Result<Printed, Cause> {
        let (test, name) = (workspace.path().display(), call.command.program());
        let (start, answered) = (Instant::now(), self.answer(call, workspace));
        let how = answered.as_ref().map_or_else(Cause::to_string, |(_, how)| how.clone());
        let (words, time) = (&call.arguments, start.elapsed().as_millis());
        log::debug!("{test}: {} {}: {how} ({time} ms)", call.program, words.join(" "));
        answered
            .map(|(printed, _)| printed)
            .inspect_err(|cause| self.mark_uncacheable(format!("{name} {cause}")))
    }

    /// The result, and in words where it came from.
    fn answer(&self, call: &Call, workspace: &Workspace) -> Result<(Printed, String), Cause> {
        let program = self.tools.executable(call.program)?;
        if !workspace.is_scratch(&from_os(&program.path)) {
            self.runner.note_use(&program);
        }
        let identified = match call.identify(workspace, self.tools, self.runner) {
            Ok(identified) => identified,
            Err(why) => {
                self.mark_uncacheable(&why);
                let printed = self.launch(call, &program.path, workspace, &[], false)?;
                return Ok((printed, format!("ran; not cached, as {why}")));
            }
        };
        if identified.reads_more {
            // Another run cannot trust the result, but this one can.
            self.mark_uncacheable("its input names other files");
        }
        self.footprint.lock().programs.insert(call.program.to_owned());
        let call_key = identified.key.hash();
        let stored_key = self.runner.key_for(&program).map(|key| key.with(call_key.as_bytes()));
        let slot = self.results.lock().entry((program.path.clone(), call_key)).or_default().clone();
        let mut slot = slot.lock();
        let holds = |entry: &Entry| match &entry.header.exact_input {
            Some(digest) if *digest != identified.exact_input => {
                Err("its lines have moved".to_owned())
            }
            _ => entry.header.dependencies.hold(workspace.folder(), self.runner),
        };
        let recalled = match (slot.clone().filter(|entry| holds(entry).is_ok()), &stored_key) {
            (Some(entry), _) => Ok((entry, "ran before")),
            (None, None) => Err("the program cannot be cached, or the cache is off".to_owned()),
            (None, Some(key)) => (self.recall(key).ok_or("no entry has its key".to_owned()))
                .and_then(|entry| holds(&entry).map(|()| (entry, "cache hit"))),
        };
        let (entry, reuse, how) = match recalled {
            Ok((entry, how)) => {
                if let (Some(path), Some(content)) = (&identified.inputs.output, &entry.file) {
                    fs::write(path, &**content)?;
                }
                (entry, Reuse::Yes, how.to_owned())
            }
            Err(why) => {
                let is_keyed = stored_key.is_some();
                let (entry, seen) =
                    self.observe(call, &program.path, workspace, &identified, is_keyed)?;
                let reuse = reuse::decide(call.command, call.kind, seen);
                // Once the test is uncacheable, a command may read what nothing has recorded.
                // A judge reads only what it is given.
                let is_certain =
                    call.kind == Program::Judge || self.footprint.lock().uncacheable.is_none();
                if let (Reuse::Yes, Some(key), true) = (reuse, &stored_key, is_certain) {
                    self.store(key, &program, &entry);
                }
                (entry, reuse, format!("ran; {why}"))
            }
        };
        self.footprint.lock().dependencies.extend(&entry.header.dependencies);
        match reuse {
            Reuse::Yes => Ok((slot.insert(entry).printed.clone(), how)),
            Reuse::No(why) => Ok((entry.printed, format!("ran; not cached, as {why}"))),
            Reuse::Unsound(why) => {
                self.mark_uncacheable(format!("{} is not cached, as {why}", call.program));
                Ok((entry.printed, format!("ran; not cached, as {why}")))
            }
        }
    }

    /// Launches a command, and watches what it reads and leaves.
    fn observe(
        &self,
        call: &Call,
        program: &Path,
        workspace: &Workspace,
        Identified { inputs, exact_input, .. }: &Identified,
        is_keyed: bool,
    ) -> Result<(Entry, Observed), Cause> {
        let (started, folder) = (SystemTime::now(), workspace.folder());
        let mut dependencies = Dependencies::default();
        inputs.others.iter().for_each(|file| dependencies.add_file(file, folder, self.runner));
        // Other RUN lines may be at work there, but only while this one has no part in it.
        let uses_scratch = call.arguments.iter().any(|word| workspace.is_scratch(word));
        let side_files = || uses_scratch.then(|| workspace.scratch_files(inputs.output.as_deref()));
        let (old_files, had_clean_cwd) = (side_files(), workspace.cwd_is_empty());
        let lacks_input = !inputs.scratch.iter().all(|path| path.is_file());
        let lists_headers = call.kind == Program::FrontEnd && is_keyed;
        let list = lists_headers.then(|| workspace.private_path()).transpose()?;
        let more = list.iter().flat_map(|list| headers::listing_arguments(list));
        let printed = self.launch(call, program, workspace, &Vec::from_iter(more), is_keyed)?;
        if let Some(list) = list {
            self.add_headers(&mut dependencies, &list, call, workspace);
        }

        let file = inputs.output.as_ref().and_then(|path| fs::read(path).ok()).map(Arc::new);
        let streams = || [&printed.stdout, &printed.stderr].into_iter().chain(&file);
        let mentions =
            |text: &str| streams().any(|stream| memmem::find(stream, text.as_bytes()).is_some());
        let is_input = |word: &&String| {
            inputs.output.as_ref().is_none_or(|output| !word.ends_with(&from_os(output)))
        };
        let reads_scratch = call.arguments.iter().filter(is_input).any(|w| workspace.is_scratch(w));
        let seen = Observed {
            exit: printed.exit,
            rejects_option: printed.exit == Exit::Code(1)
                && rejects_option(&decode(if call.merged {
                    &printed.stdout
                } else {
                    &printed.stderr
                })),
            input_changed: (inputs.reads_test && !workspace.is_intact())
                || dependencies.were_touched_since(started, folder)
                || dependencies.hold(folder, self.runner).is_err(),
            follows_scratch: reads_scratch
                && (call.kind != Program::IrCompiler || workspace.names_files()),
            starts_among_files: call.cwd.is_some() || !had_clean_cwd,
            has_side_files: lacks_input || side_files() != old_files || !workspace.cwd_is_empty(),
            depends_on_place: workspace.scratch_path().is_some_and(|scratch| mentions(&scratch))
                || streams().any(|stream| workspace.is_path_in_data(stream)),
        };
        if mentions(&from_os(folder)) {
            dependencies.add_folder(folder);
        }
        let shows_stderr = printed.exit != Exit::Code(0) || call.command.redirects_stderr();
        let is_shown = |stream: &&Bytes| shows_stderr || !Arc::ptr_eq(stream, &printed.stderr);
        let cites_lines = streams()
            .filter(is_shown)
            .any(|stream| comments::cites_a_line(stream, &workspace.name()));
        let header = Header { dependencies, exact_input: cites_lines.then(|| exact_input.clone()) };
        Ok((Entry { header, printed, file }, seen))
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
                for file in files.iter().filter(|file| *file != workspace.path()) {
                    match workspace.is_scratch(&from_os(file)) {
                        true => self.mark_uncacheable("clang reads a header that the test made"),
                        false => dependencies.add_file(file, workspace.folder(), self.runner),
                    }
                }
            }
            _ => self.mark_uncacheable("the files that clang reads are not all known"),
        }
    }

    fn launch(
        &self,
        call: &Call,
        program: &Path,
        workspace: &Workspace,
        more: &[String],
        is_keyed: bool,
    ) -> Result<Printed, Cause> {
        let may_litter = effects::writes_beside_input(call.command);
        let relocate = |argument: &String| {
            // FileCheck compares such a value with output, which has the real path.
            let is_text = call.command.program() == "FileCheck"
                && argument.trim_start_matches('-').starts_with('D');
            if is_text { Ok(argument.clone()) } else { workspace.relocate(argument, may_litter) }
        };
        let arguments = call.arguments.iter().map(relocate).collect::<Result<Vec<_>, _>>()?;
        let mut variables = self.tools.variables.for_command(is_keyed).clone();
        if !call.kind.only_prints() {
            self.tools.offer_named_programs(&mut variables, self.runner, workspace)?;
        }
        for (name, value) in &call.variables {
            let variables = Arc::make_mut(&mut variables);
            match value {
                Some(value) => variables.insert(to_os(name), to_os(value)),
                None => variables.remove(&to_os(name)),
            };
        }
        let finished = self.runner.launcher.launch(&Launch {
            program: program.to_owned(),
            arguments: arguments.iter().chain(more).map(|word| to_os(word)).collect(),
            cwd: call.cwd.map_or_else(|| workspace.cwd(), |cwd| Ok(cwd.to_owned()))?,
            variables,
            stdin: call.stdin.clone(),
            merged: call.merged,
            timeout: self.runner.timeout,
            may_fork: call.may_fork(),
        })?;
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

    fn store(&self, key: &Key, program: &Executable, Entry { header, printed, file }: &Entry) {
        let joined = |file: &Bytes| Arc::new([&printed.stdout[..], file].concat());
        let stdout = file.as_ref().map_or(printed.stdout.clone(), joined);
        let notes = (header, file.as_ref().map(|file| file.len()));
        self.runner.remember(key, program, &Printed { stdout, ..printed.clone() }, &notes);
    }
}
