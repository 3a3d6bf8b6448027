//! What all tests of a run share: the pool of commands, the cache and the tools' identities.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::{Cache, Key};
use super::identity::{Identity, has_settled};
use super::invoker::Printed;
use super::process::{self, Exit};
use super::{Cause, Workspace};
use crate::base::platform::{self, Stamp, from_os};

type SharedIdentity = Arc<OnceLock<Option<Arc<Identity>>>>;

thread_local! {
    static TIME_SPENT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

pub struct Runner {
    jobs: usize,
    pub timeout: Duration,
    pub cache: Option<Cache>,
    /// Started on first use, since a warm cache needs no threads.
    pool: OnceLock<Option<rayon::ThreadPool>>,
    identities: Mutex<HashMap<PathBuf, SharedIdentity>>,
    own_digest: OnceLock<Option<blake3::Hash>>,
    /// The digest of each file that a command has read, under the stamp that it had then.
    digests: Mutex<HashMap<PathBuf, (Stamp, String)>>,
    started: SystemTime,
    /// Each program that has been asked for, with the stamp that it had the first time.
    used: Mutex<HashMap<PathBuf, Option<Stamp>>>,
}

impl Runner {
    pub fn new(jobs: usize, timeout: Duration, cache: Option<Cache>) -> Self {
        let (pool, identities, own_digest, digests, used) = Default::default();
        Self {
            jobs,
            timeout,
            cache,
            pool,
            identities,
            own_digest,
            digests,
            started: SystemTime::now(),
            used,
        }
    }

    /// Does `work` on each item in the pool, first come first served, and returns the results in
    /// order. Work must not call this again: it would wait for the pool while holding a thread.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let start = || rayon::ThreadPoolBuilder::new().num_threads(self.jobs).build().ok();
        let Some(pool) =
            (!items.is_empty()).then(|| self.pool.get_or_init(start).as_ref()).flatten()
        else {
            return items.iter().map(work).collect();
        };
        let timed = |item| {
            let start = Instant::now();
            (work(item), start.elapsed())
        };
        let mut results: Vec<Option<(R, Duration)>> = items.iter().map(|_| None).collect();
        pool.in_place_scope_fifo(|scope| {
            for (item, result) in items.iter().zip(&mut results) {
                scope.spawn_fifo(|_| *result = Some(timed(item)));
            }
        });
        let (results, times): (Vec<R>, Vec<Duration>) = results.into_iter().flatten().unzip();
        TIME_SPENT.set(TIME_SPENT.get() + times.iter().sum());
        results
    }

    /// How long the pool has worked for this thread since the last call, waiting left out.
    pub fn take_time_spent() -> Duration {
        TIME_SPENT.take()
    }

    fn identity(&self, program: &Path) -> Option<Arc<Identity>> {
        let cache = self.cache.as_ref()?;
        let mut identities = self.identities.lock();
        let slot = identities.entry(program.to_owned()).or_default().clone();
        drop(identities);
        slot.get_or_init(|| Identity::of(program, cache).map(Arc::new)).clone()
    }

    /// The start of the key of anything that a program prints. `None` if it must not be cached.
    pub fn key_for(&self, program: &Path) -> Option<Key> {
        Some(Key::new("output").with(self.identity(program)?.digest.as_bytes()))
    }

    /// The start of the key of anything that recheck itself works out.
    pub fn own_key(&self) -> Option<Key> {
        let digest = || Identity::of_file(std::env::current_exe().ok()?, self.cache.as_ref()?);
        Some(Key::new("outcome").with(self.own_digest.get_or_init(digest).as_ref()?.as_bytes()))
    }

    /// Whether a program is still the one that its keys describe.
    pub fn is_unchanged(&self, program: &Path) -> bool {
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

    /// Notes that a program's results are about to be used, unless the test itself built it.
    pub fn note_use(&self, program: &Path, workspace: &Workspace) {
        if !workspace.is_scratch(&from_os(program)) {
            self.used.lock().entry(program.to_owned()).or_insert_with(|| stamp_of(program));
        }
    }

    /// The programs that were used and have been built again since, or whose libraries have.
    pub fn relinked(&self) -> Vec<PathBuf> {
        let is_newer = |file: &PathBuf| {
            file.metadata().and_then(|m| m.modified()).is_ok_and(|at| at > self.started)
        };
        let known = |program: &Path| self.identities.lock().get(program)?.get()?.clone();
        let has_changed = |program: &Path, stamp: &Option<Stamp>| match known(program) {
            Some(identity) => !identity.is_current(),
            None => {
                let libraries = || platform::loaded_libraries(&program.canonicalize().ok()?);
                stamp_of(program) != *stamp
                    || libraries().is_some_and(|libraries| libraries.iter().any(is_newer))
            }
        };
        let used = self.used.lock();
        let mut changed: Vec<_> = used
            .iter()
            .filter(|(p, stamp)| has_changed(p, stamp))
            .map(|(p, _)| p.clone())
            .collect();
        changed.sort();
        changed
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
    pub fn remember(&self, key: &Key, program: &Path, printed: &Printed, notes: &impl Serialize) {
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
        let key = self
            .key_for(program)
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
                    self.remember(key, program, &printed, &());
                }
                printed
            }
        };
        Ok(String::from_utf8_lossy(&printed.stdout).into_owned())
    }
}

/// A new link to a file moves its change time, so that is left out.
fn stamp_of(program: &Path) -> Option<Stamp> {
    Some(Stamp { changed: None, ..Stamp::of(&program.metadata().ok()?) })
}
