//! One test at hand: its text, its tools, and the settings of the run that it is part of.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::arch::Architecture;
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::files::{absolute, read_file};
use crate::base::platform::from_os;
use crate::base::text;
use crate::exec::{Failure, LlcFacts, Runner, Session, Suites, Tools};
use crate::lit::condition::Features;
use crate::lit::{Dialect, RunLine};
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

impl Mode {
    /// For the values of `--check` and `--diff`.
    pub fn of(check: bool, diff: bool) -> Self {
        if check || diff { Self::Preview { diff } } else { Self::Write }
    }
}

/// What all tests of a run share.
pub struct Environment {
    pub runner: Runner,
    pub suites: Suites,
    /// `-D NAME=VALUE`, with the name's `%`.
    pub substitutions: Vec<(String, String)>,
    pub mode: Mode,
    /// Whether a text must pass before it is written.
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
    pub tools: Arc<Tools>,
}

impl<'a> Job<'a> {
    pub fn open(env: &'a Environment, selected: &'a Selected) -> Result<Self, Stop> {
        let text = text::decode_owned(selected.read()?);
        let path = absolute(&selected.path)
            .map_err(|error| Diagnostic::error(Code::Io, format!("cannot be located: {error}")))?;
        let name = from_os(path.file_name().unwrap_or_default());
        let tools = env.suites.tools_for(path.parent().unwrap_or(&path), &env.runner)?;
        Ok(Self { env, selected, path, name, text, tools })
    }

    /// What llc says of itself. The first call of a run may start llc.
    pub fn facts(&self) -> &LlcFacts {
        self.tools.toolchain.facts(&self.env.runner)
    }

    pub fn features(&self) -> &Features {
        self.tools.features(&self.env.runner)
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Whether texts are judged. Without FileCheck none can be, which the run as a whole says once.
    pub fn verifies(&self) -> bool {
        self.env.verify && self.has_filecheck()
    }

    pub fn has_filecheck(&self) -> bool {
        self.tools.config.is_some() || self.tools.program("FileCheck").is_ok()
    }

    /// Why lit's configuration has lit skip a test, if there is one and it does.
    pub fn skipped_by_lit(&self, test: &Test) -> Option<String> {
        let config = self.tools.config.as_ref()?;
        // A test without a RUN line fails, whatever it requires.
        self.skipped_folder()
            .or_else(|| test.script.skipped_by(config).filter(|_| !test.script.runs.is_empty()))
    }

    pub fn skipped_folder(&self) -> Option<String> {
        let is_skipped = self.tools.config.as_ref()?.unsupported;
        is_skipped.then(|| "lit's configuration marks its folder as unsupported".to_owned())
    }

    /// Why lit would not run the test here, where its configuration cannot be asked. A feature that only lit's configuration knows, such as
    /// `clang-driver`, gets the benefit of the doubt.
    pub fn ruled_out_by_llc(&self, test: &Test) -> Option<String> {
        let facts = self.facts();
        test.script.unmet(&facts.features).filter(|_| self.tools.config.is_none())?;
        let is_known = |name: &&str| {
            let is_about_llvm = *name == "asserts"
                || name.starts_with("target=")
                || name.ends_with("-registered-target");
            name.starts_with("system-") || (is_about_llvm && facts.version.is_some())
        };
        let names = test
            .script
            .requires
            .iter()
            .flat_map(|(_, text)| text.split([' ', '(', ')', '!', '&', '|']));
        let mut features = facts.features.clone();
        features.extend(names.filter(|name| !is_known(name)).map(str::to_owned));
        test.script.unmet(&features)
    }

    /// Whether a command failed for a target that the tools were built without. It may have
    /// complained of one of that target's flags first.
    pub fn lacks_target(&self, test: &Test, failure: &Failure) -> bool {
        let is_unbuilt = |line: &RunLine| {
            let commands: Vec<_> = line.commands().cloned().collect();
            let target = test.target_of(&commands, None);
            let architecture = target.architecture().and_then(Architecture::of);
            let built = &self.facts().features;
            built.iter().any(|feature| feature.ends_with("-registered-target"))
                && architecture.is_some_and(|known| {
                    !built.contains(&format!("{}-registered-target", known.feature))
                })
        };
        let needs_target =
            matches!(failure.program.as_str(), "llc" | "opt" | "llvm-mc" | "llvm-mca");
        failure.lacks_target()
            || (needs_target
                && failure.is_answer()
                && test.script.runs.get(failure.run).is_some_and(is_unbuilt))
    }

    pub fn dialect(&self) -> Dialect<'_> {
        let needs_headers = self.tools.config.is_none() && self.text.contains("%clang_cc1");
        let headers = needs_headers.then(|| self.tools.toolchain.clang_headers(&self.env.runner));
        Dialect {
            clang_headers: headers.flatten(),
            substitutions: &self.env.substitutions,
            features: Some(self.features()),
            config: self.tools.config.as_ref(),
            force_branches: false,
        }
    }

    /// Reads a version of this test as lit would here.
    pub fn parse<'t>(&'t self, text: &'t str) -> Result<Test<'t>, Stop> {
        Test::parse(&self.name, text, &self.dialect())
    }

    /// `other_tool` is the value of `--tool`.
    pub fn session(&self, other_tool: Option<String>) -> Session<'_> {
        let on_disk = self.selected.content.is_none().then_some(self.text.as_str());
        Session::new(
            &self.env.runner,
            &self.tools,
            (&self.path, on_disk),
            other_tool,
            self.env.skip_verifier,
        )
    }

    pub fn outcome(&self, status: Status, diagnostics: Vec<Diagnostic>) -> Outcome {
        Outcome::new(self.selected.path.clone(), status, diagnostics)
    }
}
