//! One test at hand: its text, its tools, and the settings of the run that it is part of.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Code, Diagnostic, Stop};
use crate::exec::platform::from_os;
use crate::exec::{Facts, Runner, Session, Toolchain, Toolchains, Workspace};
use crate::lit::{Dialect, Test};
use crate::outcome::{Outcome, Status};
use crate::{limits, text};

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

pub fn read_file(path: &Path) -> Result<Vec<u8>, Stop> {
    let unreadable = |why: String| {
        Diagnostic::error(Code::Io, format!("cannot be read: {why}"))
            .help("check the path and its permissions")
    };
    // Opening a pipe or a device could block for ever.
    let metadata = path.metadata().map_err(|error| unreadable(error.to_string()))?;
    if !metadata.is_file() {
        return Err(unreadable("it is not a regular file".to_owned()).into());
    }
    if metadata.len() > limits::FILE_BYTES {
        let message = format!("is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(Diagnostic::error(Code::Limit, message).help("split the test").into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = File::open(path).and_then(|mut file| file.read_to_end(&mut bytes));
    read.map_err(|error| unreadable(error.to_string()))?;
    Ok(bytes)
}

/// The last step of the road.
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
    pub fn facts(&self) -> &Facts {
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

/// `..` is resolved, since the checkout that holds a test is found among its ancestors.
pub fn absolute(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let goes_up = path.components().any(|part| part == std::path::Component::ParentDir);
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if goes_up => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(path),
    }
}
