//! All that a generator is told.

use super::settings::Settings;
use super::{Generator, ScriptInfo};
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::release::Release;
use crate::model::Test;
use crate::syntax::options::{Key, Options};

/// What the command line asks of the generators.
#[derive(Debug, Default)]
pub struct Request {
    /// The options of LLVM's scripts, as typed. `-u` and `--force-update` are among them.
    pub options: Options,
    /// Use the generator of this name, and skip a test whose NOTE names only others.
    pub generator: Option<&'static str>,
    /// Also check the functions and RUN lines that LLVM's scripts pass over.
    pub complete: bool,
    /// Write no list of unused prefixes that FileCheck can do without.
    pub drops_unused: bool,
    /// Hand every test to the checkout's script.
    pub use_scripts: bool,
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
    ) -> Result<Self, Stop> {
        let script = generator.script();
        let is_other = |other: ScriptInfo| other.file != script.file && other.note.is_some();
        let has_other_generator = !request.options.is_on(Key::ForceUpdate)
            && super::of_test(test).iter().any(|other| is_other(other.script()));
        let settings = Settings::new(script, &test.file, &request.options, release)?;
        Ok(Self { script, test, request, release, default_triple, settings, has_other_generator })
    }

    /// For a generator that knows no functions, and would rewrite more than was asked for.
    pub fn skip_if_one_function_is_wanted(&self) -> Result<(), Stop> {
        let why = || format!("--function does not apply to checks of {}", self.script.tool);
        match self.request.options.value(Key::Function) {
            Some(_) => Err(Diagnostic::note(Code::Skipped, why()).into()),
            None => Ok(()),
        }
    }

    /// The value of `--tool`.
    pub fn other_tool(&self) -> Option<&str> {
        self.settings.first().options.value(Key::Tool)
    }
}
