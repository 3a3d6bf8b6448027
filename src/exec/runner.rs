//! What all tests of a run share: the pool of commands, the cache and the tools' identities.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::Cause;
use super::cache::{Cache, Key};
use super::identity::Identity;
use super::process::{self, Exit, Finished};

/// The variables that can change what LLVM's tools print. lit passes on few others.
const RELEVANT_VARIABLES: &[&str] =
    &["LLVM_", "LLC_", "FILECHECK_", "SOURCE_DATE_EPOCH", "MALLOC_PERTURB_"];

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
    environment: String,
}

impl Runner {
    pub fn new(jobs: usize, timeout: Duration, cache: Option<Cache>) -> Self {
        let mut relevant: Vec<_> = std::env::vars_os()
            .filter(|(name, _)| {
                RELEVANT_VARIABLES.iter().any(|r| name.as_encoded_bytes().starts_with(r.as_bytes()))
            })
            .collect();
        relevant.sort();
        let (pool, identities, own_digest) = Default::default();
        Self {
            jobs,
            timeout,
            cache,
            pool,
            identities,
            own_digest,
            environment: format!("{relevant:?}"),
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
        let mut identities = self.identities.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = identities.entry(program.to_owned()).or_default().clone();
        drop(identities);
        slot.get_or_init(|| Identity::of(program, cache).map(Arc::new)).clone()
    }

    /// The start of the key of anything that a program prints. `None` if it must not be cached.
    pub fn key_for(&self, program: &Path) -> Option<Key> {
        Some(
            Key::new("output")
                .with(self.identity(program)?.digest.as_bytes())
                .with(&self.environment),
        )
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

    pub fn recall(&self, key: &Key) -> Option<Finished> {
        let mut stdout = self.cache.as_ref()?.get(key)?;
        let footer = stdout.split_off(stdout.len().checked_sub(12)?);
        let (code, length) = footer.split_first_chunk()?;
        let length = usize::try_from(u64::from_le_bytes(length.try_into().ok()?)).ok()?;
        let stderr = stdout.split_off(stdout.len().checked_sub(length)?);
        let code = i32::from_le_bytes(*code);
        let exit = if code < 0 { Exit::Crash(code.saturating_neg()) } else { Exit::Code(code) };
        Some(Finished { exit, stdout, stderr })
    }

    /// Stores what a program printed, unless it has been relinked since its key was made.
    pub fn remember(&self, key: &Key, program: &Path, finished: &Finished) -> bool {
        let Some(cache) = &self.cache else { return false };
        let code = match finished.exit {
            Exit::Code(code) => code,
            Exit::Crash(signal) => -signal,
        };
        let unchanged = self.is_unchanged(program);
        if unchanged {
            let length = (finished.stderr.len() as u64).to_le_bytes();
            cache.put(
                key,
                &[&finished.stdout[..], &finished.stderr, &code.to_le_bytes(), &length].concat(),
            );
        }
        unchanged
    }

    /// What `program --version` prints.
    pub fn version_of(&self, program: &Path) -> Result<String, Cause> {
        const PATIENCE: Duration = Duration::from_secs(20);
        let key = self.key_for(program).map(|key| key.with("--version"));
        let finished = match key.as_ref().and_then(|key| self.recall(key)) {
            Some(finished) => finished,
            None => {
                let mut command = Command::new(program);
                command.arg("--version");
                let finished =
                    process::run(command, Arc::default(), true, self.timeout.min(PATIENCE))?;
                if let (Some(key), Exit::Code(0)) = (&key, finished.exit) {
                    self.remember(key, program, &finished);
                }
                finished
            }
        };
        Ok(String::from_utf8_lossy(&finished.stdout).into_owned())
    }
}
