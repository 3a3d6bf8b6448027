//! Turns a command's flags into the settings of its run, once.

use super::flags::{GeneratorFlags, Global, ToolFlags};
use crate::driver::Batch;
use crate::output::Style;
use crate::pipeline::job::{Environment, Mode};

pub struct RunFlags<'a> {
    pub command: &'static str,
    pub global: &'a Global,
    /// Whether the command only judges tests, so that its findings are its results.
    pub is_audit: bool,
    /// `None` for a command that runs no tool.
    pub tools: Option<(&'a ToolFlags, &'a Environment)>,
    /// `None` for a command that generates no checks.
    pub generator: Option<&'a GeneratorFlags>,
}

impl<'a> RunFlags<'a> {
    pub fn batch(self) -> Batch<'a> {
        let Self { command, global, is_audit, tools, generator } = self;
        let (flags, env) = tools.unzip();
        Batch {
            env,
            jobs: global.jobs(),
            fail_fast: flags.is_some_and(|flags| flags.fail_fast),
            format: global.output_format,
            style: Style {
                command,
                is_audit,
                prints_patch: env.is_some_and(|env| env.mode == Mode::Preview { diff: true }),
                verbose: global.verbose,
                repeated_flags: flags.map(|flags| flags.repeated(global)).unwrap_or_default(),
                generator_flags: generator.map(GeneratorFlags::repeated).unwrap_or_default(),
            },
        }
    }
}
