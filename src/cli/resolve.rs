//! Turns a command's flags into the settings of its run, once.

use std::fmt::Debug;
use std::path::Path;

use super::flags::{GeneratorFlags, Global, ToolFlags};
use super::selection::SelectFlags;
use super::snapshot::BeforeFlag;
use crate::base::diagnostic::Halt;
use crate::driver::Batch;
use crate::output::{Invocation, Style};
use crate::pipeline::job::{Environment, Mode, Settings};
use crate::pipeline::{Command, Pipeline};
use crate::select::{Selection, Wanted};
use crate::syntax::options::Key;

/// What is asked of the guard and of the writing.
#[derive(Clone, Copy)]
pub struct Writing {
    pub mode: Mode,
    pub allow_loss: bool,
}

/// The part of a run that all commands which work through tests share.
pub struct Run<'a> {
    pub env: Environment,
    global: &'a Global,
    tools: &'a ToolFlags,
    pub tests: &'a SelectFlags,
    /// `None` for a command that takes no options for generators.
    generator: Option<&'a GeneratorFlags>,
}

impl<'a> Run<'a> {
    pub fn new(
        global: &'a Global,
        tools: &'a ToolFlags,
        tests: &'a SelectFlags,
        Writing { mode, allow_loss }: Writing,
        generator: Option<&'a GeneratorFlags>,
    ) -> Self {
        let settings = Settings {
            mode,
            substitutions: tools.substitutions.clone(),
            other_tool: generator
                .and_then(|flags| flags.options.0.value(Key::Tool))
                .map(Into::into),
            verify: !tools.no_verify,
            skip_verifier: tools.skip_verifier,
            allow_loss,
            is_for_commit: tests.is_for_commit(),
        };
        let env = Environment::new(settings, tools.runner(global), tools.suites(global));
        Self { env, global, tools, tests, generator }
    }

    /// With the old compiler at hand, if that is asked for. `near` is a path of the tests.
    pub fn knowing(mut self, before: &BeforeFlag, near: &Path) -> Result<Self, Halt> {
        let suites = &self.env.suites;
        let folder = before.resolve(&suites.toolchains, near)?;
        self.env.before = folder.map(|folder| suites.with_tools_in(&folder));
        Ok(self)
    }

    /// The tests as the work tree has them.
    pub fn select(&self, wanted: Wanted) -> Result<Selection, Halt> {
        Selection::of(&self.tests.query(wanted, false), Some(&self.env))
    }

    /// The tests for a command that only judges. Under `--staged` it takes their text from the index.
    pub fn select_to_judge(&self, wanted: Wanted) -> Result<Selection, Halt> {
        Selection::of(&self.tests.query(wanted, true), Some(&self.env))
    }

    /// `own` are the command's other flags, as words for a shell.
    pub fn style(&self, verb: &'static str, mut own: Vec<String>) -> Style {
        let Settings { mode, allow_loss, skip_verifier, .. } = self.env.settings;
        own.extend(switches([("--allow-loss", allow_loss), ("--skip-verifier", skip_verifier)]));
        let invocation = Invocation {
            verb,
            writes: mode == Mode::Write,
            tools: self.tools.repeated(self.global),
            generator: self.generator.map(GeneratorFlags::repeated).unwrap_or_default(),
            own,
        };
        Style {
            invocation,
            prints_patch: mode == Mode::Preview { diff: true },
            verbose: self.global.verbose,
            is_of_last_failed: self.tests.last_failed,
            ..Style::default()
        }
    }

    pub fn batch(&self, style: Style) -> Batch<'_> {
        Batch {
            env: &self.env,
            runs_tests: true,
            warns_of_old_build: (!style.is_audit || self.tests.is_about_a_change())
                && !self.env.suites.has_other_tools(),
            fail_fast: self.tools.fail_fast,
            format: self.global.output_format,
            style,
        }
    }

    /// Does a command to each test, and gives the exit status.
    pub fn each<S: Debug + Sync>(
        &self,
        selection: &Selection,
        style: Style,
        command: Command<S>,
        settings: &S,
    ) -> Result<u8, Halt> {
        let pipeline = Pipeline::new(&self.env, command, settings);
        self.batch(style).run(selection, |test| pipeline.run(test), None)
    }
}

/// Those of these flags that are on.
pub fn switches<const N: usize>(flags: [(&str, bool); N]) -> Vec<String> {
    flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()).collect()
}
