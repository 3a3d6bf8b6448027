//! Turns a command's flags into the settings of its run, once.

use super::flags::{GeneratorFlags, Global, ToolFlags};
use crate::driver::Batch;
use crate::output::{GivenFlags, Style};
use crate::pipeline::job::{Environment, Mode};

/// The batch of a command that runs no tool. `style` holds what is particular to the command.
pub fn batch<'a>(global: &Global, style: Style) -> Batch<'a> {
    Batch {
        env: None,
        jobs: global.jobs(),
        fail_fast: false,
        format: global.output_format,
        style: Style { verbose: global.verbose, ..style },
    }
}

/// The flags of a command that runs tests.
pub struct RunFlags<'a> {
    pub global: &'a Global,
    pub tools: &'a ToolFlags,
    /// `None` for a command that generates no checks.
    pub generator: Option<&'a GeneratorFlags>,
    /// Its other flags, as words for a shell.
    pub own: Vec<String>,
}

impl RunFlags<'_> {
    pub fn batch<'e>(self, env: &'e Environment, style: Style) -> Batch<'e> {
        let Self { global, tools, generator, mut own } = self;
        own.extend(switches([
            ("--allow-loss", env.allow_loss),
            ("--skip-verifier", env.skip_verifier),
        ]));
        let generator = generator.map(GeneratorFlags::repeated).unwrap_or_default();
        let style = Style {
            writes: env.mode == Mode::Write,
            prints_patch: env.mode == Mode::Preview { diff: true },
            remembers_failures: env.runner.cache.is_some(),
            flags: GivenFlags { tools: tools.repeated(global), generator, own },
            ..style
        };
        Batch { env: Some(env), fail_fast: tools.fail_fast, ..batch(global, style) }
    }
}

/// Those of these flags that are on.
pub fn switches<const N: usize>(flags: [(&str, bool); N]) -> Vec<String> {
    flags.into_iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_owned()).collect()
}
