//! All that a generator is told.

use std::collections::BTreeSet;

use super::settings::Settings;
use super::{Generator, ScriptInfo};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::release::Release;
use crate::model::{Test, saved_options};
use crate::syntax::options::{Key, Options};

/// What the command line asks of the generators.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The options of LLVM's scripts, as typed. `-u` and `--force-update` are among them.
    pub options: Options,
    /// Use the generator of this name, and skip a test whose NOTE names only others.
    pub generator: Option<&'static str>,
    /// Also check the functions and RUN lines that LLVM's scripts pass over.
    pub complete: bool,
    /// The functions that are checked even if LLVM's scripts pass over them.
    pub adopted: BTreeSet<String>,
    /// Write no list of unused prefixes that FileCheck can do without.
    pub drops_unused: bool,
    /// Hand every test to the checkout's script.
    pub use_scripts: bool,
    /// Whether recheck stands in for a script, to which a NOTE's `--version` is the stronger.
    pub as_script: bool,
    /// Whether several generators give a test its first checks, each with a NOTE of its own.
    pub is_joint: bool,
}

/// What is known of the tools that run the test.
#[derive(Clone, Copy, Debug)]
pub struct Tools<'a> {
    pub release: Release,
    pub default_triple: Option<&'a str>,
}

/// One generator's work on one test.
pub struct Context<'a> {
    pub script: ScriptInfo<'a>,
    pub test: &'a Test<'a>,
    pub request: &'a Request,
    pub release: Release,
    pub default_triple: Option<&'a str>,
    pub settings: Settings,
    /// Whether another built-in generator works on the test too, and takes its own kind of output.
    pub has_other_generator: bool,
}

impl<'a> Context<'a> {
    pub fn new(
        generator: &'a dyn Generator,
        test: &'a Test<'a>,
        request: &'a Request,
        Tools { release, default_triple }: Tools<'a>,
    ) -> Result<Self, Halt> {
        let script = generator.script();
        let is_other = |other: ScriptInfo| other.file != script.file && other.note.is_some();
        let has_other_generator = request.is_joint
            || (!request.options.is_on(Key::ForceUpdate)
                && super::of_test(test).iter().any(|other| is_other(other.script())));
        let saved = test.file.note_of(script.file).and_then(|note| saved_options(note).ok());
        let keeps_version =
            request.as_script && saved.is_some_and(|saved| saved.value(Key::Version).is_some());
        let typed = request.options.only(|key| key != Key::Version || !keeps_version);
        let settings = Settings::new(script, &test.file, &typed, release, request.is_joint)?;
        Ok(Self { script, test, request, release, default_triple, settings, has_other_generator })
    }

    /// For a generator that knows no functions, and would rewrite more than was asked for.
    pub fn skip_if_one_function_is_wanted(&self) -> Result<(), Halt> {
        let why = || format!("--function does not apply to checks of {}", self.script.tool);
        match self.request.options.value(Key::Function) {
            Some(_) => Err(Diagnostic::note(Code::Skipped, why()).skip()),
            None => Ok(()),
        }
    }

    /// Skips a test that lacks the function which the command line names.
    pub fn require_named_function(&self, selects_nothing: bool) -> Result<(), Halt> {
        let (options, functions) = (&self.request.options, &self.test.file.functions);
        let Some(name) = options.value(Key::Function).or(options.value(Key::Functions)) else {
            return Ok(());
        };
        let is_absent =
            || options.value(Key::Function).is_some() && functions.iter().all(|f| f.name != name);
        let lacks_it = if functions.is_empty() { selects_nothing } else { is_absent() };
        if lacks_it {
            let message = format!("it has no function `{name}`");
            return Err(Diagnostic::note(Code::UnknownFunction, message).about(name).skip());
        }
        Ok(())
    }

    /// The value of `--tool`.
    pub fn other_tool(&self) -> Option<&str> {
        self.settings.first().options.value(Key::Tool)
    }
}
