//! What all tests of a run share: the launcher, the cache and the tools' identities.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Cause;
use super::cache::{Cache, Key};
use super::identity::{Executable, Identity, has_settled, link_stamp};
use super::invoker::Printed;
use super::launcher::{Launcher, launcher};
use super::process::{self, Exit};
use super::scratch::Scratches;
use super::workers::Workers;
use crate::base::platform::Stamp;

type SharedIdentity = Arc<OnceLock<Option<Arc<Identity>>>>;

pub struct Runner {
    pub timeout: Duration,
    pub cache: Option<Cache>,
    pub(super) launcher: Box<dyn Launcher>,
    pub(super) workers: Workers,
    pub(super) scratches: Arc<Scratches>,
    identities: Mutex<HashMap<Executable, SharedIdentity>>,
    own_digest: OnceLock<Option<blake3::Hash>>,
    /// The digest of each file that a command has read, under the stamp that it had then.
    digests: Mutex<HashMap<PathBuf, (Stamp, String)>>,
    started: SystemTime,
    /// Each program that has been asked for, with the stamp that it had the first time.
    used: Mutex<HashMap<Executable, Option<Stamp>>>,
}

impl Runner {
    pub fn new(timeout: Duration, cache: Option<Cache>) -> Self {
        let (workers, scratches, identities, own_digest, digests, used) = Default::default();
        let (launcher, started) = (launcher(), SystemTime::now());
        Self {
            timeout,
            cache,
            launcher,
            workers,
            scratches,
            identities,
            own_digest,
            digests,
            started,
            used,
        }
    }

    /// Deletes what a signal would leave behind, once no test is running.
    pub fn tidy(&self) {
        self.scratches.clear();
    }

    fn identity(&self, program: &Executable) -> Option<Arc<Identity>> {
        let cache = self.cache.as_ref()?;
        let mut identities = self.identities.lock();
        let slot = identities.entry(program.to_owned()).or_default().clone();
        drop(identities);
        slot.get_or_init(|| Identity::of(program, cache).map(Arc::new)).clone()
    }

    /// The start of the key of anything that a program prints. `None` if it must not be cached.
    pub fn key_for(&self, program: &Executable) -> Option<Key> {
        Some(Key::new("output").with(self.identity(program)?.digest.as_bytes()))
    }

    /// The start of the key of anything that recheck itself works out.
    pub fn own_key(&self) -> Option<Key> {
        let digest = || Identity::of_file(std::env::current_exe().ok()?, self.cache.as_ref()?);
        Some(Key::new("outcome").with(self.own_digest.get_or_init(digest).as_ref()?.as_bytes()))
    }

    /// Whether a program is still the one that its keys describe.
    pub fn is_unchanged(&self, program: &Executable) -> bool {
        self.identity(program).is_some_and(|identity| identity.is_current())
    }

    /// The time since it was made, which is before lit is asked anything.
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed().unwrap_or_default()
    }

    /// The digest of a regular file's content.
    pub fn digest_of(&self, file: &Path) -> Option<String> {
        let stamp = Stamp::of(&file.metadata().ok().filter(|metadata| metadata.is_file())?);
        if let Some((_, digest)) =
            self.digests.lock().get(file).filter(|(known, _)| *known == stamp)
        {
            return Some(digest.clone());
        }
        let digest = blake3::Hasher::new()
            .update_reader(std::fs::File::open(file).ok()?)
            .ok()?
            .finalize()
            .to_string();
        if has_settled(&stamp) {
            self.digests.lock().insert(file.to_owned(), (stamp, digest.clone()));
        }
        Some(digest)
    }

    /// Notes that a program's results are about to be used.
    pub fn note_use(&self, program: &Executable) {
        let mut used = self.used.lock();
        if !used.contains_key(program) {
            used.insert(program.clone(), link_stamp(&program.path));
        }
    }

    /// The programs whose results the run has used, in order.
    pub fn used(&self) -> Vec<Executable> {
        let mut used: Vec<Executable> = self.used.lock().keys().cloned().collect();
        used.sort_by(|a, b| a.path.cmp(&b.path));
        used.dedup_by(|a, b| a.path == b.path);
        used
    }

    /// Whether a program that was used, or a library of it, has been built again since.
    pub fn is_relinked(&self, program: &Executable) -> bool {
        let is_newer = |file: &PathBuf| {
            file.metadata().and_then(|m| m.modified()).is_ok_and(|at| at > self.started)
        };
        let known = self.identities.lock().get(program).and_then(|slot| slot.get()?.clone());
        match known {
            Some(identity) => !identity.is_current(),
            None => {
                self.used.lock().get(program) != Some(&link_stamp(&program.path))
                    || program.libraries().is_some_and(|libraries| libraries.iter().any(is_newer))
            }
        }
    }

    /// What a program printed, with the notes that it was stored with.
    pub fn recall<N: DeserializeOwned>(&self, key: &Key) -> Option<(Printed, N)> {
        let mut stdout = self.cache.as_ref()?.get(key)?;
        let footer = stdout.split_off(memchr::memrchr(b'\n', &stdout)?);
        let (code, length, notes): (i32, usize, N) = serde_json::from_slice(&footer).ok()?;
        let stderr = Arc::new(stdout.split_off(stdout.len().checked_sub(length)?));
        let exit = if code < 0 { Exit::Crash(code.saturating_neg()) } else { Exit::Code(code) };
        Some((Printed { exit, stdout: Arc::new(stdout), stderr }, notes))
    }

    /// Stores what a program printed, unless it has been relinked since its key was made.
    pub fn remember(
        &self,
        key: &Key,
        program: &Executable,
        printed: &Printed,
        notes: &impl Serialize,
    ) {
        let code = match printed.exit {
            Exit::Code(code) => code,
            Exit::Crash(signal) => -signal,
        };
        if let (Some(cache), Ok(footer)) =
            (&self.cache, serde_json::to_vec(&(code, printed.stderr.len(), notes)))
            && self.is_unchanged(program)
        {
            cache.put(key, &[&printed.stdout[..], &printed.stderr, b"\n", &footer].concat());
        }
    }

    /// What `program --version` prints.
    pub fn version_of(&self, program: &Path) -> Result<String, Cause> {
        self.ask(program, "--version")
    }

    /// What a program prints about itself when it is given one flag.
    pub fn ask(&self, program: &Path, flag: &str) -> Result<String, Cause> {
        const PATIENCE: Duration = Duration::from_secs(20);
        let executable = Executable::at(program);
        let key = self
            .key_for(&executable)
            .map(|key| key.with(flag).with(program.as_os_str().as_encoded_bytes()));
        let printed = match key.as_ref().and_then(|key| self.recall(key)) {
            Some((printed, ())) => printed,
            None => {
                let mut command = Command::new(program);
                command.arg(flag);
                let finished =
                    process::run(command, Arc::default(), true, self.timeout.min(PATIENCE))?;
                let printed = Printed {
                    exit: finished.exit,
                    stdout: Arc::new(finished.stdout),
                    stderr: Arc::default(),
                };
                if let (Some(key), Exit::Code(0)) = (&key, printed.exit) {
                    self.remember(key, &executable, &printed, &());
                }
                printed
            }
        };
        Ok(String::from_utf8_lossy(&printed.stdout).into_owned())
    }
}
