//! One test at hand: its text, its tools, and the settings of the run that it is part of.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::history::{Committed, History};
use super::neighbours::Neighbours;
use super::outcome::{Action, Outcome, Standing};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::files::{absolute, read_file};
use crate::base::platform::from_os;
use crate::base::text;
use crate::exec::{LlcFacts, Runner, Session, Suites, Tools};
use crate::lit::Dialect;
use crate::lit::condition::Features;
use crate::mend::Proposal;
use crate::model::{Test, saved_options};
use crate::syntax::TestFile;
use crate::syntax::options::Key;

/// A test that the command line selects.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selected {
    /// As the user named it.
    pub path: PathBuf,
    /// Whether it was named itself, rather than found. Only then may it be converted.
    pub is_named: bool,
    /// The bytes to work on, if not those on disk.
    pub content: Option<Vec<u8>>,
}

impl Selected {
    pub fn read(&self) -> Result<Vec<u8>, Halt> {
        self.content.clone().map_or_else(|| read_file(&self.path), Ok)
    }
}

/// What becomes of a new text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Write,
    /// Write nothing. With `diff`, a test that would change has a patch.
    Preview {
        diff: bool,
    },
}

/// The flags that hold for every command which runs tests, resolved.
#[derive(Debug)]
pub struct Settings {
    pub mode: Mode,
    /// `-D NAME=VALUE`, with the name's `%`.
    pub substitutions: Vec<(String, String)>,
    /// `--tool`.
    pub other_tool: Option<String>,
    /// Whether lit's verdict is asked for at all.
    pub verify: bool,
    pub skip_verifier: bool,
    pub allow_loss: bool,
    /// Whether a test must pass with only what is staged.
    pub is_for_commit: bool,
}

/// What all tests of a run share.
pub struct Environment {
    pub settings: Settings,
    pub runner: Runner,
    pub suites: Suites,
    /// With the tools of the compiler before the change, under `--before`.
    pub before: Option<Suites>,
    pub neighbours: Neighbours,
    pub(super) history: History,
}

impl Environment {
    pub fn new(settings: Settings, runner: Runner, suites: Suites) -> Self {
        let (neighbours, history) = Default::default();
        Self { settings, runner, suites, before: None, neighbours, history }
    }
}

/// What a [`Job`] borrows.
pub struct Opened {
    path: PathBuf,
    name: String,
    text: String,
    tools: Arc<Tools>,
}

impl Opened {
    pub fn new(env: &Environment, selected: &Selected) -> Result<Self, Halt> {
        let text = text::decode_owned(selected.read()?);
        let path = absolute(&selected.path).map_err(|error| {
            Diagnostic::error(Code::Io, format!("cannot be located: {error}")).fail()
        })?;
        let name = from_os(path.file_name().unwrap_or_default());
        let tools = env.suites.tools_for(path.parent().unwrap_or(&path), &env.runner)?;
        Ok(Self { path, name, text, tools })
    }

    /// The test of a job, with the tools of other suites.
    pub(super) fn like(job: &Job, suites: &Suites) -> Result<Self, Halt> {
        let tools = suites.tools_for(job.folder(), &job.env.runner)?;
        Ok(Self { path: job.path.into(), name: job.name.into(), text: job.text.into(), tools })
    }
}

pub struct Job<'a> {
    pub env: &'a Environment,
    pub selected: &'a Selected,
    /// Absolute, but with links unresolved, as lit would give it to a command.
    pub path: &'a Path,
    pub name: &'a str,
    pub text: &'a str,
    pub tools: &'a Tools,
    pub session: Session<'a>,
    pub(super) committed: OnceCell<Committed>,
    /// The messages so far. Their lines are those of `text`.
    pub(super) said: RefCell<Vec<Diagnostic>>,
    proposals: RefCell<Vec<Proposal>>,
}

impl<'a> Job<'a> {
    pub fn new(env: &'a Environment, selected: &'a Selected, opened: &'a Opened) -> Self {
        let Opened { path, name, text, tools } = opened;
        let on_disk = selected.content.is_none().then_some(text.as_str());
        let other_tool = env.settings.other_tool.clone().or_else(|| saved_tool(name, text));
        let skip_verifier = env.settings.skip_verifier;
        let session = Session::new(&env.runner, tools, (path, on_disk), other_tool, skip_verifier);
        let (committed, said, proposals) = Default::default();
        Self { env, selected, path, name, text, tools, session, committed, said, proposals }
    }

    pub fn settings(&self) -> &'a Settings {
        &self.env.settings
    }

    /// What llc says of itself. The first call of a run may start llc.
    pub fn facts(&self) -> &'a LlcFacts {
        self.tools.toolchain.facts(&self.env.runner)
    }

    pub fn features(&self) -> &'a Features {
        self.tools.features(&self.env.runner)
    }

    pub fn folder(&self) -> &'a Path {
        self.path.parent().unwrap_or(self.path)
    }

    /// What `HEAD` has of this test.
    pub fn committed(&self) -> &Committed {
        self.committed.get_or_init(|| self.env.history.of(self.path))
    }

    /// Reads a text of this test as lit would here.
    pub fn parse<'t>(&'t self, text: &'t str) -> Result<Test<'t>, Halt> {
        Test::parse(self.name, text, &self.dialect(false))
    }

    /// The same, but each `%if` takes its first branch.
    pub fn parse_all_branches<'t>(&'t self, text: &'t str) -> Result<Test<'t>, Halt> {
        Test::parse(self.name, text, &self.dialect(true))
    }

    fn dialect(&self, force_branches: bool) -> Dialect<'a> {
        let needs_headers = self.tools.config.is_none() && self.text.contains("%clang_cc1");
        let headers = needs_headers.then(|| self.tools.toolchain.clang_headers(&self.env.runner));
        Dialect {
            clang_headers: headers.flatten(),
            substitutions: &self.settings().substitutions,
            features: Some(self.features()),
            config: self.tools.config.as_ref(),
            force_branches,
        }
    }

    pub fn say_all(&self, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        self.said.borrow_mut().extend(diagnostics);
    }

    /// Its line is one of `text`.
    pub fn propose(&self, proposal: Proposal) {
        self.proposals.borrow_mut().push(proposal);
    }

    pub(super) fn retract(&self, code: Code) {
        self.said.borrow_mut().retain(|diagnostic| diagnostic.code != code);
    }

    pub(super) fn note_halt(&self, halt: Halt) -> Action {
        let action = Action::of(&halt);
        self.say_all([halt.into_diagnostic()]);
        action
    }

    pub(super) fn halted(&self, halt: Halt) -> Outcome {
        self.outcome(Standing::Unasked, self.note_halt(halt))
    }

    pub(super) fn outcome(&self, standing: Standing, action: Action) -> Outcome {
        Outcome {
            standing,
            proposals: self.proposals.take(),
            ..Outcome::new(&self.selected.path, action, self.said.take())
        }
    }
}

/// The `--tool` that a NOTE saves. A mistake there is reported when its generator reads it.
fn saved_tool(name: &str, text: &str) -> Option<String> {
    memchr::memmem::find(text.as_bytes(), b"--tool")?;
    let file = TestFile::parse(name, text);
    let mut saved = file.notes.iter().filter_map(|note| saved_options(note).ok());
    saved.find_map(|options| options.value(Key::Tool).map(str::to_owned))
}
