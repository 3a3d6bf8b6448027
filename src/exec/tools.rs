//! The programs and variables of one folder's tests: the user's choice, over lit's configuration.

use std::collections::{BTreeSet, HashMap};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::environment::{VariableMap, Variables};
use super::snapshot::CLANG_HEADERS;
use super::suites::Source;
use super::toolchain::in_folder;
use super::{Cause, Executable, Runner, Suite, Toolchain, Workspace};
use crate::base::platform::{self, from_os, to_os};
use crate::base::text::shell_quote;
use crate::lit::Config;
use crate::lit::condition::Features;

#[derive(Debug)]
pub struct Tools {
    pub toolchain: Arc<Toolchain>,
    /// With the user's features and programs in it.
    pub config: Option<Config>,
    pub(super) source: Option<Arc<Source>>,
    pub variables: Variables,
    /// Stands for all of the above in a key.
    pub digest: blake3::Hash,
    found: Mutex<HashMap<String, Result<Executable, Cause>>>,
}

impl Tools {
    pub fn new(toolchain: Arc<Toolchain>, suite: Option<&Suite>) -> Self {
        let config = suite.map(|suite| with_choice(suite.config.clone(), &toolchain));
        let variables = Variables::new(config.as_ref());
        let digest = super::cache::Key::new("tools")
            .with(variables.digest.as_bytes())
            .with(suite.map_or(&[][..], |suite| suite.digest.as_bytes()))
            .with(format!("{:?} {:?}", toolchain.choice, toolchain.fingerprints()))
            .hash();
        Self {
            source: suite.map(|suite| suite.source.clone()),
            toolchain,
            config,
            variables,
            digest,
            found: Mutex::default(),
        }
    }

    /// What `REQUIRES` and `%if` test. Without a configuration, llc is asked.
    pub fn features(&self, runner: &Runner) -> &Features {
        self.config
            .as_ref()
            .map_or_else(|| &self.toolchain.facts(runner).features, |config| &config.features)
    }

    /// The program that a RUN line means by a name or an absolute path.
    pub fn executable(&self, word: &str) -> Result<Executable, Cause> {
        let find = || Ok(Executable::new(self.find(word)?, self.variables.for_command(false)));
        self.found.lock().entry(word.to_owned()).or_insert_with(find).clone()
    }

    /// Makes a command that starts others, such as bash or `timeout`, find the programs that flags
    /// name, whatever their files are called.
    pub fn offer_named_programs(
        &self,
        variables: &mut Arc<VariableMap>,
        runner: &Runner,
        workspace: &Workspace,
    ) -> Result<(), Cause> {
        let names: BTreeSet<&str> = self
            .toolchain
            .choice
            .programs
            .iter()
            .map(|(name, _)| name.as_str())
            .chain(self.toolchain.choice.llc_binary.as_ref().map(|_| "llc"))
            .collect();
        if names.is_empty() {
            return Ok(());
        }
        let folder = workspace.private_path()?;
        std::fs::create_dir(&folder)?;
        for name in names {
            let program = self.executable(name)?;
            runner.note_use(&program);
            platform::link(&std::path::absolute(program.path)?, &folder.join(name))?;
        }
        let variables = Arc::make_mut(variables);
        let inherited = variables.remove(OsStr::new("PATH")).unwrap_or_default();
        let folders = std::iter::once(folder).chain(std::env::split_paths(&inherited));
        variables
            .insert("PATH".into(), std::env::join_paths(folders).map_err(std::io::Error::other)?);
        Ok(())
    }

    fn find(&self, word: &str) -> Result<PathBuf, Cause> {
        let path = PathBuf::from(to_os(word));
        if let (true, Some(folder)) = (path.is_absolute(), path.parent()) {
            let name = from_os(path.file_name().unwrap_or_default());
            let missing = || Cause::ToolMissing { searched: vec![folder.display().to_string()] };
            return in_folder(folder, name.trim_end_matches(".exe")).ok_or_else(missing);
        }
        let is_chosen = self.toolchain.named_program(word).is_some()
            || (word == "llc" && self.toolchain.is_explicit());
        let search_path = self.config.as_ref().and_then(|config| config.environment.get("PATH"));
        let Some(search_path) = search_path.filter(|_| !is_chosen) else {
            return self.toolchain.tool(word);
        };
        (std::env::split_paths(&to_os(search_path)).find_map(|folder| in_folder(&folder, word)))
            .ok_or_else(|| Cause::ToolMissing {
                searched: vec!["the PATH of lit's configuration".to_owned()],
            })
    }
}

/// Puts the user's features and programs into a configuration.
fn with_choice(mut config: Config, toolchain: &Toolchain) -> Config {
    config.features.extend(toolchain.choice.features.iter().cloned());
    if let Some(path) = config.environment.get_mut("PATH") {
        let inherited: OsString = to_os(path);
        let folders = toolchain.preferred_folders().chain(std::env::split_paths(&inherited));
        *path = std::env::join_paths(folders).map_or_else(|_| path.clone(), from_os);
    }
    let chosen_for = |word: &str| {
        let path = Path::new(word);
        let name =
            path.file_stem()?.to_str().filter(|_| path.parent() == config.tools.as_deref())?;
        let in_given_folder = || in_folder(toolchain.choice.llvm_bin.as_ref()?, name);
        // A bare name keeps the line readable as a call of that tool, whatever its file is called.
        toolchain.named_program(name).map_or_else(in_given_folder, |_| Some(name.into()))
    };
    // Another clang has headers of its own.
    let headers_for = |word: &str| {
        let own = config.tools.as_ref()?.with_file_name(CLANG_HEADERS);
        Path::new(word).starts_with(own).then_some(())?;
        let other = std::path::absolute(toolchain.choice.llvm_bin.as_ref()?).ok()?;
        let releases = std::fs::read_dir(other.with_file_name(CLANG_HEADERS)).ok()?.flatten();
        let found = releases.map(|release| release.path().join("include")).filter(|f| f.is_dir());
        found.max().filter(|_| word.ends_with("include") && in_folder(&other, "clang").is_some())
    };
    if toolchain.replaces_programs() {
        let mut substitutions = config.substitutions.to_vec();
        for substitution in &mut substitutions {
            let choose = |word: &str| {
                chosen_for(word)
                    .or_else(|| headers_for(word))
                    .map_or(word.to_owned(), |path| shell_quote(&from_os(path)).into_owned())
            };
            substitution.replacement =
                substitution.replacement.split(' ').map(choose).collect::<Vec<_>>().join(" ");
        }
        config.substitutions = substitutions.into();
    }
    config
}
