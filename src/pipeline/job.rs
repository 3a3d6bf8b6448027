//! One test at hand: its text, its tools, and the settings of the run that it is part of.

use std::path::PathBuf;
use std::sync::Arc;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::files::{absolute, read_file};
use crate::base::platform::from_os;
use crate::base::text;
use crate::exec::{LlcFacts, Runner, Session, Toolchain, Toolchains, Workspace};
use crate::lit::Dialect;
use crate::model::Test;
use crate::pipeline::outcome::{Outcome, Status};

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
    pub fn read(&self) -> Result<Vec<u8>, Stop> {
        self.content.clone().map_or_else(|| read_file(&self.path), Ok)
    }

    /// The outcome of work that ended early.
    pub fn stopped(&self, mut diagnostics: Vec<Diagnostic>, stop: Diagnostic) -> Outcome {
        let status = match stop.code {
            code if code.is_fault() => Status::Error,
            Code::Skipped => Status::Skipped,
            _ => Status::Refused,
        };
        diagnostics.push(stop);
        Outcome::new(self.path.clone(), status, diagnostics)
    }
}

/// What becomes of a new text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Write,
    /// Write nothing. A test that would change is stale, and with `diff` has a patch.
    Preview {
        diff: bool,
    },
}

/// What all tests of a run share.
pub struct Environment {
    pub runner: Runner,
    pub toolchains: Toolchains,
    /// `-D NAME=VALUE`, with the name's `%`.
    pub substitutions: Vec<(String, String)>,
    pub mode: Mode,
    /// Whether the real FileCheck judges a text before it is written.
    pub verify: bool,
    pub skip_verifier: bool,
    pub allow_loss: bool,
}

pub struct Job<'a> {
    pub env: &'a Environment,
    pub selected: &'a Selected,
    /// Absolute, but with links unresolved, as lit would give it to a command.
    pub path: PathBuf,
    pub name: String,
    pub text: String,
    pub toolchain: Arc<Toolchain>,
}

impl<'a> Job<'a> {
    pub fn open(env: &'a Environment, selected: &'a Selected) -> Result<Self, Stop> {
        let text = text::decode_owned(selected.read()?);
        let path = absolute(&selected.path)
            .map_err(|error| Diagnostic::error(Code::Io, format!("cannot be located: {error}")))?;
        let name = from_os(path.file_name().unwrap_or_default());
        let toolchain = env.toolchains.for_folder(path.parent().unwrap_or(&path));
        Ok(Self { env, selected, path, name, text, toolchain })
    }

    /// What llc says of itself. The first call of a run may start llc.
    pub fn facts(&self) -> &LlcFacts {
        self.toolchain.facts(&self.env.runner)
    }

    pub fn dialect(&self) -> Dialect<'_> {
        Dialect {
            substitutions: &self.env.substitutions,
            features: Some(&self.facts().features),
            force_branches: false,
        }
    }

    /// Reads a version of this test as lit would here.
    pub fn parse<'t>(&'t self, text: &'t str) -> Result<Test<'t>, Stop> {
        Test::parse(&self.name, text, &self.dialect())
    }

    /// A session whose commands see `text` as the test. `llc_like` is the value of `--tool`.
    pub fn session(&self, text: &str, llc_like: Option<&str>) -> Session<'_> {
        let on_disk = self.selected.content.is_none() && text == self.text;
        let source = Arc::new(text::encode(text).into_owned());
        let workspace = Workspace::new(self.path.clone(), source, on_disk);
        let llc_like = llc_like.map(str::to_owned);
        Session::new(&self.env.runner, &self.toolchain, workspace, llc_like, self.env.skip_verifier)
    }

    pub fn outcome(&self, status: Status, diagnostics: Vec<Diagnostic>) -> Outcome {
        Outcome::new(self.selected.path.clone(), status, diagnostics)
    }
}
