//! The variables that a test's commands get.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::Arc;

use super::cache::Key;
use crate::base::platform::to_os;
use crate::lit::Config;

/// lit passes on no locale.
const LOCALE: &str = "LANG LANGUAGE LC_*";
/// What differs from one shell, hook or CI job to the next, and means nothing to a compiler.
const VOLATILE: &str = "_ OLDPWD PWD SHLVL COLUMNS LINES DISPLAY WINDOWID STY TMUX* TERM_* SSH_* \
    XDG_* DBUS_* VSCODE_* GIT_* PRE_COMMIT* RECHECK_* HOSTNAME INVOCATION_ID JOURNAL_STREAM \
    CI_* GITHUB_* ACTIONS_* RUNNER_* BUILDKITE* BUILD_* JOB_*";

/// What git gives a hook. With these, a test's own git commands would act on the user's repository.
const OF_A_HOOK: &str = "GIT_*";

/// The variables of this process that a child may have.
pub fn inherited() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os().filter(|(name, _)| !is_among(OF_A_HOOK, name))
}

/// Whether a variable has a say in which libraries a program gets.
pub fn guides_loader(name: &OsStr) -> bool {
    is_among("LD_* GLIBC_TUNABLES", name)
}

fn is_among(patterns: &str, name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    patterns.split_whitespace().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start.as_bytes()),
        None => name == pattern.as_bytes(),
    })
}

pub type VariableMap = BTreeMap<OsString, OsString>;

#[derive(Debug)]
pub struct Variables {
    all: Arc<VariableMap>,
    /// Those that a command gets whose result may be stored.
    steady: Arc<VariableMap>,
    pub digest: blake3::Hash,
}

impl Variables {
    /// Those that lit would give, or without a configuration those of this process.
    pub fn new(config: Option<&Config>) -> Self {
        let all: BTreeMap<_, _> = match config {
            Some(config) => {
                config.environment.iter().map(|(name, value)| (to_os(name), to_os(value))).collect()
            }
            None => inherited().filter(|(name, _)| !is_among(LOCALE, name)).collect(),
        };
        let mut steady = all.clone();
        steady.retain(|name, _| !is_among(VOLATILE, name));
        let fields = steady.iter().flat_map(|(name, value)| [name, value]);
        let digest = fields
            .fold(Key::new("variables"), |key, field| key.with(field.as_encoded_bytes()))
            .hash();
        Self { all: all.into(), steady: steady.into(), digest }
    }

    /// A command whose result is keyed by [`Self::digest`] must get no variable that is not in it.
    pub fn for_command(&self, is_keyed: bool) -> &Arc<VariableMap> {
        if is_keyed { &self.steady } else { &self.all }
    }
}
