//! The flags that several commands share, and the settings that they resolve to.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use clap::builder::{FalseyValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};

use super::resolve::{Writing, switches};
use super::script_options::ScriptOptions;
use crate::base::platform::{self, from_os};
use crate::base::release::Release;
use crate::base::text::shell_quote;
use crate::commands::update::{Generation, Reprefix};
use crate::exec::cache::{Cache, DEFAULT_CAP};
use crate::exec::{Runner, Suites, ToolChoice, Toolchains};
use crate::generators::{self, Request};
use crate::output::Format;
use crate::pipeline::job::Mode;
use crate::syntax::options::{Setting, Takes};

/// More threads than any machine has cores would only exhaust its memory.
const MAX_JOBS: usize = 4096;
const DEFAULT_TIMEOUT: &str = "600";
const CACHE_DIR_VARIABLE: &str = "RECHECK_CACHE_DIR";
const LLVM_BIN_VARIABLE: &str = "RECHECK_LLVM_BIN";

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// How many commands to run at once (default: all cores)
    #[arg(short, long, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The folder of llc and FileCheck (default: the checkout's newest build, else PATH)
    #[arg(long, global = true, env = LLVM_BIN_VARIABLE, hide_env_values = true)]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath, value_parser = path_or_empty())]
    llvm_bin: Option<PathBuf>,
    /// Write what this release's scripts write: 13 or later, or `main` (default: the checkout's, else llc's)
    #[arg(long, global = true, value_name = "N")]
    release: Option<Release>,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    no_cache: bool,
    /// Where the cache is kept (default: `recheck` in the user's cache folder)
    #[arg(long, global = true, env = CACHE_DIR_VARIABLE, hide_env_values = true)]
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath, value_parser = path_or_empty())]
    cache_dir: Option<PathBuf>,
    /// The cache's size cap, such as 500M (default: 2G)
    #[arg(long, global = true, env = "RECHECK_CACHE_SIZE", hide_env_values = true)]
    #[arg(value_name = "SIZE", value_parser = parse_size)]
    cache_size: Option<u64>,
    /// How to print the results
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub output_format: Format,
    /// Name every test, and show every note
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Say why each decision is taken: tools, configuration, tests, commands and the cache
    #[arg(long, global = true)]
    pub debug: bool,
}

impl Global {
    pub fn jobs(&self) -> usize {
        // Finding out reads several files.
        static CORES: LazyLock<Option<NonZeroUsize>> =
            LazyLock::new(|| std::thread::available_parallelism().ok());
        let jobs = self.jobs.or_else(|| *CORES);
        crate::exec::process::make_room_for(jobs.map_or(1, NonZeroUsize::get).min(MAX_JOBS))
    }

    pub fn tool_choice(&self) -> ToolChoice {
        ToolChoice {
            llvm_bin: given(&self.llvm_bin),
            release: self.release,
            ..ToolChoice::default()
        }
    }

    /// The cache that the flags describe, whether or not this run may use it.
    pub fn cache(&self) -> Option<Cache> {
        let folder =
            given(&self.cache_dir).or_else(|| Some(platform::cache_home()?.join("recheck")));
        Some(Cache::new(folder?, self.cache_size.unwrap_or(DEFAULT_CAP)))
    }
}

/// How RUN lines are run.
#[derive(Args)]
#[command(next_help_heading = "Running the tests' commands")]
pub struct ToolFlags {
    /// The llc to run
    #[arg(long, value_name = "FILE", value_hint = ValueHint::ExecutablePath, value_parser = path_or_empty())]
    llc_binary: Option<PathBuf>,
    #[command(flatten)]
    programs: ProgramFlags,
    /// Do not ask lit for its configuration
    #[arg(long)]
    no_lit_config: bool,
    /// The lit.site.cfg.py of the tests, or its folder (default: that of the newest build)
    #[arg(long, value_name = "FILE", conflicts_with = "no_lit_config", value_parser = existing_path())]
    lit_site_config: Option<PathBuf>,
    /// Do not ask the checkout's update scripts, even if they differ from LLVM's
    #[arg(long, env = "RECHECK_NO_ASK_SCRIPTS", value_parser = FalseyValueParser::new())]
    no_ask_scripts: bool,
    /// Look here for the tools, before the checkout's build and PATH
    #[arg(long, value_name = "DIR", num_args = 1.., value_hint = ValueHint::DirPath)]
    path: Vec<PathBuf>,
    /// Do not run a test to see whether it passes
    #[arg(long)]
    pub no_verify: bool,
    /// Drop -verify-machineinstrs from llc's arguments, for a quick refresh
    #[arg(long)]
    pub skip_verifier: bool,
    /// Give up on a command after this long
    #[arg(long, value_name = "SECONDS", default_value = DEFAULT_TIMEOUT, value_parser = parse_seconds)]
    timeout: Duration,
    /// Define a lit substitution, such as -D %ptxas=ptxas
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = parse_substitution)]
    pub substitutions: Vec<(String, String)>,
    /// Take this lit feature as available, for REQUIRES and %if
    #[arg(long = "feature", value_name = "NAME")]
    features: Vec<String>,
    /// Look here for the scripts of other generators, before the checkout's llvm/utils
    #[arg(long, value_name = "DIR", num_args = 0.., value_hint = ValueHint::DirPath)]
    utc_dir: Vec<PathBuf>,
    /// Start no more tests once one has failed
    #[arg(long)]
    pub fail_fast: bool,
}

impl ToolFlags {
    pub fn runner(&self, global: &Global) -> Runner {
        Runner::new(self.timeout, global.cache().filter(|_| !global.no_cache))
    }

    pub fn suites(&self, global: &Global) -> Suites {
        let choice = ToolChoice {
            llc_binary: given(&self.llc_binary),
            programs: self
                .programs
                .given()
                .map(|(_, tool, file)| (tool.to_owned(), file))
                .collect(),
            features: self.features.clone(),
            script_folders: self.utc_dir.clone(),
            asks_no_script: self.no_ask_scripts,
            site_config: self.lit_site_config.clone(),
            tool_folders: self.path.clone(),
            ..global.tool_choice()
        };
        Suites::new(Toolchains::new(choice), !self.no_lit_config)
    }

    /// The flags without which another command would see other output from the same test. Their
    /// paths hold in any folder.
    pub fn repeated(&self, global: &Global) -> Vec<String> {
        let typed = |path: &Option<PathBuf>, variable: &str| {
            let is_typed = |path: &PathBuf| std::env::var_os(variable).is_none_or(|v| v != *path);
            given(path).filter(is_typed).map(|path| absolute(&path))
        };
        // A bare name is looked for on `PATH`.
        let program = |file: PathBuf| {
            if file.iter().count() == 1 && !file.exists() { from_os(file) } else { absolute(&file) }
        };
        let single = [
            ("--llvm-bin", typed(&global.llvm_bin, LLVM_BIN_VARIABLE)),
            ("--cache-dir", typed(&global.cache_dir, CACHE_DIR_VARIABLE)),
            ("--llc-binary", given(&self.llc_binary).map(program)),
            ("--lit-site-config", self.lit_site_config.as_deref().map(absolute)),
            ("--release", global.release.map(|release| release.to_string())),
            (
                "--timeout",
                Some(self.timeout.as_secs_f64().to_string()).filter(|t| t != DEFAULT_TIMEOUT),
            ),
        ];
        (single.into_iter().filter_map(|(flag, value)| Some((flag, value?))))
            .chain(self.programs.given().map(|(flag, _, file)| (flag, program(file))))
            .chain(self.features.iter().map(|name| ("--feature", name.clone())))
            .chain(self.substitutions.iter().map(|(name, value)| ("-D", format!("{name}={value}"))))
            .map(|(flag, value)| format!("{flag} {}", shell_quote(&value)))
            .chain(switches([
                ("--no-lit-config", self.no_lit_config),
                ("--no-ask-scripts", self.no_ask_scripts),
            ]))
            .chain(self.path.iter().map(|dir| format!("--path={}", shell_quote(&absolute(dir)))))
            .chain(
                self.utc_dir.iter().map(|dir| format!("--utc-dir={}", shell_quote(&absolute(dir)))),
            )
            .collect()
    }
}

/// The flags by which LLVM's other scripts name their tools.
#[derive(Args)]
struct ProgramFlags {
    /// The opt to run
    #[arg(long, visible_aliases = ["opt", "tool-binary"], value_name = "FILE", value_parser = path_or_empty())]
    opt_binary: Option<PathBuf>,
    /// The clang to run
    #[arg(long, value_name = "FILE", value_parser = path_or_empty())]
    clang: Option<PathBuf>,
    /// The llvm-mc to run
    #[arg(long, value_name = "FILE", value_parser = path_or_empty())]
    llvm_mc_binary: Option<PathBuf>,
    /// The llvm-mca to run
    #[arg(long, value_name = "FILE", value_parser = path_or_empty())]
    llvm_mca_binary: Option<PathBuf>,
}

impl ProgramFlags {
    /// Each flag that is given, with its tool and its value.
    fn given(&self) -> impl Iterator<Item = (&'static str, &'static str, PathBuf)> {
        let flags = [
            ("--opt-binary", "opt", &self.opt_binary),
            ("--clang", "clang", &self.clang),
            ("--llvm-mc-binary", "llvm-mc", &self.llvm_mc_binary),
            ("--llvm-mca-binary", "llvm-mca", &self.llvm_mca_binary),
        ];
        flags.into_iter().filter_map(|(flag, tool, file)| Some((flag, tool, given(file)?)))
    }
}

/// What happens to a new text.
#[derive(Args)]
#[command(next_help_heading = None)]
pub struct WriteFlags {
    /// Write nothing; say what would be done, and exit 1 if a test would change
    #[arg(long)]
    check: bool,
    /// Write nothing; print a patch that `git apply` takes, and exit 1 if there is one
    #[arg(long)]
    diff: bool,
    /// Write a test even if it then checks less, loses a hand-written directive or is for another machine
    #[arg(long)]
    allow_loss: bool,
}

impl WriteFlags {
    pub fn resolve(&self) -> Writing {
        let Self { check, diff, allow_loss } = *self;
        Writing {
            mode: if check || diff { Mode::Preview { diff } } else { Mode::Write },
            allow_loss,
        }
    }
}

/// Which checks are generated.
#[derive(Args)]
#[command(next_help_heading = None)]
pub struct GeneratorFlags {
    /// The kind of checks for a test without a NOTE line (default: from its RUN lines)
    #[arg(long, value_name = "NAME", value_parser = generator_names())]
    generator: Option<&'static str>,
    /// Also check the functions and RUN lines that LLVM's scripts pass over
    #[arg(long)]
    complete: bool,
    /// Have the checkout's own update scripts write the checks
    #[arg(long)]
    use_scripts: bool,
    /// Set under a script's name
    #[arg(long, hide = true)]
    as_script: bool,
    #[command(flatten)]
    pub options: ScriptOptions,
}

impl GeneratorFlags {
    pub fn resolve(&self, reprefix: Reprefix, always_reprefixes: bool) -> Generation {
        let Self { generator, complete, use_scripts, as_script, .. } = *self;
        let options = self.options.0.clone();
        let request =
            Request { options, generator, complete, use_scripts, as_script, ..Request::default() };
        Generation { request, reprefix, always_reprefixes }
    }

    /// These flags as words for a shell.
    pub fn repeated(&self) -> Vec<String> {
        let options = self.options.0.0.iter().map(|setting| {
            let flag = format!("--{}", setting.spec.name);
            let values = setting.values.iter().map(|value| shell_quote(value));
            values.fold(flag, |text, value| format!("{text} {value}"))
        });
        let generator = self.generator.map(|generator| format!("--generator {generator}"));
        // The last word must not be one of a list, which would swallow the path.
        let takes_list = |setting: &Setting| matches!(setting.spec.takes, Takes::Many(_));
        let switches =
            switches([("--complete", self.complete), ("--use-scripts", self.use_scripts)]);
        let end = self.options.0.0.iter().any(takes_list).then(|| "--".to_owned());
        generator.into_iter().chain(switches).chain(options).chain(end).collect()
    }
}

fn generator_names() -> impl TypedValueParser<Value = &'static str> {
    PossibleValuesParser::new(generators::all().iter().map(|generator| generator.script().name))
        .try_map(|name| {
            generators::by_name(&name).map(|g| g.script().name).ok_or("no such generator")
        })
}

fn path_or_empty() -> impl TypedValueParser<Value = PathBuf> {
    clap::builder::OsStringValueParser::new().map(PathBuf::from)
}

fn existing_path() -> impl TypedValueParser<Value = PathBuf> {
    path_or_empty().try_map(|path| path.metadata().map(|_| path))
}

pub fn absolute(path: &Path) -> String {
    std::path::absolute(path).map_or_else(|_| from_os(path), from_os)
}

/// An empty variable counts as unset, as CI systems often leave them so.
fn given(path: &Option<PathBuf>) -> Option<PathBuf> {
    path.clone().filter(|path| !path.as_os_str().is_empty())
}

fn parse_seconds(text: &str) -> Result<Duration, &'static str> {
    (text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()))
        .filter(|time| !time.is_zero())
        .ok_or("give a number of seconds above 0")
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    parse_size::Config::new()
        .with_binary()
        .parse_size(text)
        .or(Err("give a size such as 500M or 2G"))
}

fn parse_substitution(text: &str) -> Result<(String, String), &'static str> {
    (text.strip_prefix('%').unwrap_or(text).split_once('='))
        .filter(|(name, _)| !name.is_empty())
        .map(|(name, value)| (format!("%{name}"), value.to_owned()))
        .ok_or("give NAME=VALUE, such as %ptxas=ptxas")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_times_and_substitutions() {
        assert_eq!(["10", "2k", "1.5MiB"].map(parse_size), [Ok(10), Ok(2048), Ok(3 << 19)]);
        assert!(["", "G", "-1", "3X"].iter().all(|text| parse_size(text).is_err()));
        assert!(["0", "-1", "nan", "1e30"].iter().all(|text| parse_seconds(text).is_err()));
        assert_eq!(parse_substitution("%{a}=b=c"), Ok(("%{a}".into(), "b=c".into())));
        assert_eq!(parse_substitution("a="), Ok(("%a".into(), "".into())));
    }
}
