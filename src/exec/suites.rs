//! Asks lit for the configuration of each folder, and remembers the answer.
//!
//! A folder's configuration is made of layers: the suite's own file, then each `lit.local.cfg` on
//! the way down. Each layer is cached with all that loading it looked at, so a warm run starts no
//! Python. Which files those are is known by name alone; only lit reads them.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::cache::Key;
use super::reads::Reads;
use super::{Cause, Runner, Toolchain, Toolchains, Tools, process, workers};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::platform::{Stamp, from_os};
use crate::base::text::{decode, encode, excerpt};
use crate::lit::{Config, Substitution};

const SCRIPT: &str = include_str!("python/suites.py");
const SUITE_FILES: &[&str] = &["lit.site.cfg.py", "lit.site.cfg", "lit.cfg.py", "lit.cfg"];
const LOCAL_FILES: &[&str] = &["lit.local.cfg.py", "lit.local.cfg"];

/// A folder's configuration.
#[derive(Debug)]
pub struct Suite {
    pub config: Config,
    pub roots: Roots,
    pub source: Arc<Source>,
    /// Of its content, which outlasts a rebuild or a fresh checkout.
    pub digest: blake3::Hash,
    /// Of the state of all that it and the layers above it were loaded from.
    state: blake3::Hash,
}

/// What a suite's configuration is loaded from.
#[derive(Debug)]
pub struct Source {
    pub lit: PathBuf,
    /// The folder of its own file.
    pub root: PathBuf,
    /// The site configurations that may be its own, the likeliest first.
    pub sites: Vec<PathBuf>,
}

/// Where a suite is. Its digest leaves this out.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Roots {
    /// The top of its tests.
    pub source: PathBuf,
    /// Where lit keeps what it knows of them.
    pub results: PathBuf,
}

/// The folders that hold a configuration file, from the root of a suite down.
type Layers = Arc<[PathBuf]>;
/// `None` where the suite needs a build that is not there.
type Loaded = Result<Option<Arc<Suite>>, Halt>;

/// What lit says of one layer.
#[derive(Serialize, Deserialize)]
struct Answer {
    config: Option<Box<RawValue>>,
    #[serde(default)]
    roots: Roots,
    /// `None` if they are those of the layer above.
    substitutions: Option<Box<RawValue>>,
    error: Option<String>,
    reads: Reads,
    /// The digest of [`Reads::state`] at the time.
    #[serde(default)]
    state: String,
}

#[derive(Default)]
struct Known {
    layers: HashMap<PathBuf, Layers>,
    /// By the folder of the last layer.
    loaded: HashMap<PathBuf, Loaded>,
    tools: HashMap<(Option<PathBuf>, Option<PathBuf>), Arc<Tools>>,
}

/// The tools and configurations of all folders met so far.
pub struct Suites {
    pub toolchains: Toolchains,
    /// Those whose lit loads the configuration, if other tools run the tests.
    configured_by: Option<Toolchains>,
    asks_lit: bool,
    known: Mutex<Known>,
}

impl Suites {
    pub fn new(toolchains: Toolchains, asks_lit: bool) -> Self {
        Self { toolchains, configured_by: None, asks_lit, known: Mutex::default() }
    }

    /// The same suites, with the tools of another build in place of their own.
    pub fn with_tools_in(&self, folder: &Path) -> Self {
        let configured_by = Some(Toolchains::new(self.toolchains.choice.clone()));
        Self { configured_by, ..Self::new(self.toolchains.with_tools_in(folder), self.asks_lit) }
    }

    pub fn has_other_tools(&self) -> bool {
        self.configured_by.is_some()
    }

    /// Loads what these absolute folders need, starting each lit once at most.
    pub fn load<'f>(&self, folders: impl IntoIterator<Item = &'f Path>, runner: &Runner) {
        let mut known = self.known.lock();
        let mut wanted: BTreeSet<Layers> = BTreeSet::new();
        for folder in folders.into_iter().filter(|_| self.asks_lit) {
            let layers = known.layers_of(folder);
            if layers.last().is_some_and(|last| !known.loaded.contains_key(last)) {
                wanted.extend((1..=layers.len()).map(|depth| Layers::from(&layers[..depth])));
            }
        }
        // In this order each layer follows those above it, and a suite's layers are adjacent.
        let wanted: Vec<Layers> = wanted.into_iter().collect();
        for suite in wanted.chunk_by(|a, b| a[0] == b[0]) {
            let toolchains = self.configured_by.as_ref().unwrap_or(&self.toolchains);
            known.load_suite(suite, &toolchains.for_folder(&suite[0][0]), runner);
        }
    }

    /// The configuration of an absolute folder, if it has one.
    pub fn suite_of(&self, folder: &Path, runner: &Runner) -> Loaded {
        self.load([folder], runner);
        let known = self.known.lock();
        let last = known.layers.get(folder).and_then(|layers| layers.last());
        last.and_then(|last| known.loaded.get(last).cloned()).unwrap_or(Ok(None))
    }

    /// What the tests in an absolute folder run with.
    pub fn tools_for(&self, folder: &Path, runner: &Runner) -> Result<Arc<Tools>, Halt> {
        let (suite, toolchain) =
            (self.suite_of(folder, runner)?, self.toolchains.for_folder(folder));
        let mut known = self.known.lock();
        let last = known.layers.get(folder).and_then(|layers| layers.last().cloned());
        let slot = known.tools.entry((toolchain.root.clone(), last));
        Ok(slot.or_insert_with(|| Arc::new(Tools::new(toolchain, suite.as_deref()))).clone())
    }

    /// Whether the files of a folder's configuration hold a word. That is all that can be known of
    /// one that cannot be loaded.
    pub fn mention(&self, folder: &Path, word: &str) -> bool {
        let layers = self.known.lock().layers_of(folder);
        let names = || SUITE_FILES.iter().chain(LOCAL_FILES);
        let mut files = layers.iter().flat_map(|layer| names().map(|name| layer.join(name)));
        files.any(|file| fs::read(file).is_ok_and(|bytes| decode(&bytes).contains(word)))
    }

    /// Whether lit, searching its suite, would come to this file or folder. `None` if there is no
    /// configuration to ask.
    pub fn lists(&self, path: &Path, is_folder: bool, runner: &Runner) -> Option<bool> {
        let steps = path.ancestors().zip(path.ancestors().skip(1)).map_while(|(entry, folder)| {
            let suite = self.suite_of(folder, runner).ok()??;
            let name = from_os(entry.file_name()?);
            Some(match entry == path && !is_folder {
                true => suite.config.lists(&name),
                false => suite.config.enters(&name),
            })
        });
        steps.reduce(|inner, outer| inner && outer)
    }
}

impl Known {
    fn layers_of(&mut self, folder: &Path) -> Layers {
        if let Some(layers) = self.layers.get(folder) {
            return layers.clone();
        }
        let holds = |names: &[&str]| names.iter().any(|name| folder.join(name).exists());
        let layers = if holds(SUITE_FILES) {
            Layers::from([folder.to_owned()])
        } else {
            match folder.parent().map(|parent| self.layers_of(parent)).unwrap_or_default() {
                above if above.is_empty() || !holds(LOCAL_FILES) => above,
                above => above.iter().cloned().chain([folder.to_owned()]).collect(),
            }
        };
        self.layers.insert(folder.to_owned(), layers.clone());
        layers
    }

    fn load_suite(&mut self, wanted: &[Layers], toolchain: &Toolchain, runner: &Runner) {
        let Some(lit) = toolchain.lit() else {
            log::debug!(
                "{}: no lit was found, so its configuration is not read",
                wanted[0][0].display()
            );
            return self
                .loaded
                .extend(wanted.iter().flat_map(|l| l.last()).map(|last| (last.clone(), Ok(None))));
        };
        let root = wanted[0][0].clone();
        let source =
            &Arc::new(Source { lit: lit.clone(), sites: toolchain.site_configs(&root), root });
        let start = runner.cache.as_ref().map(|_| {
            let stamp = lit.metadata().ok().as_ref().map(Stamp::of);
            let options = std::env::var_os("LIT_OPTS");
            Key::new("lit")
                .with(SCRIPT)
                .with(format!("{source:?} {stamp:?} {options:?} {:?}", toolchain.facts(runner)))
        });
        // A layer's key holds the state of the one above, so it is stale whenever that is.
        let key = |layers: &Layers, above: &str| {
            Some(start.clone()?.with(format!("{layers:?}")).with(above))
        };
        let recall = |layers: &Layers, above: &str| {
            let answer: Answer =
                serde_json::from_slice(&runner.cache.as_ref()?.get(&key(layers, above)?)?).ok()?;
            (answer.reads.state() == answer.state).then_some(answer)
        };
        if wanted.iter().all(|layers| self.add(layers, source, |above| recall(layers, above))) {
            return log::debug!(
                "{}: lit's configuration comes from the cache",
                wanted[0][0].display()
            );
        }
        log::debug!("{}: asking {} for the configuration", wanted[0][0].display(), lit.display());
        let started = SystemTime::now();
        match ask(source, toolchain.choice.site_config.is_some(), wanted, runner) {
            Ok(answers) => {
                for (layers, mut answer) in wanted.iter().zip(answers) {
                    self.add(layers, source, |above| {
                        let known = answer.reads.complete(started, runner);
                        answer.state = answer.reads.state();
                        match (known, runner.cache.as_ref().zip(key(layers, above))) {
                            (Ok(()), Some((cache, key))) if answer.error.is_none() => {
                                cache.put(&key, &serde_json::to_vec(&answer).unwrap_or_default());
                            }
                            (Err(why), Some(_)) => log::debug!("{layers:?}: not cached, as {why}"),
                            _ => {}
                        }
                        Some(answer)
                    });
                }
            }
            Err(why) => {
                let failure = unloadable(&wanted[0][0], &format!("{}: {why}", lit.display()));
                self.loaded.extend(
                    wanted
                        .iter()
                        .flat_map(|l| l.last())
                        .map(|last| (last.clone(), Err(failure.clone()))),
                );
            }
        }
    }

    /// Records a layer, if it is new. `answer` is given the state of the layer above. Says
    /// whether the layer is known now.
    fn add(
        &mut self,
        layers: &Layers,
        source: &Arc<Source>,
        answer: impl FnOnce(&str) -> Option<Answer>,
    ) -> bool {
        let Some((folder, above)) = layers.split_last() else { return true };
        if self.loaded.contains_key(folder) {
            return true;
        }
        let loaded = match above.last().and_then(|above| self.loaded.get(above).cloned()) {
            Some(without @ (Ok(None) | Err(_))) => without,
            above => {
                let above = above.and_then(Result::ok).flatten();
                let digest =
                    above.as_ref().map(|suite| suite.state.to_string()).unwrap_or_default();
                let Some(answer) = answer(&digest) else { return false };
                compose(&answer, source, above.as_deref()).map_err(|why| unloadable(folder, &why))
            }
        };
        if matches!(loaded, Ok(None)) && above.is_empty() {
            log::debug!("{}: its configuration needs a build, and there is none", folder.display());
        }
        self.loaded.insert(folder.clone(), loaded);
        true
    }
}

fn compose(
    answer: &Answer,
    source: &Arc<Source>,
    above: Option<&Suite>,
) -> Result<Option<Arc<Suite>>, String> {
    if let Some(error) = &answer.error {
        return Err(error.clone());
    }
    let Some(text) = answer.config.as_ref().map(|config| config.get()) else { return Ok(None) };
    let mut config: Config = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let own = answer.substitutions.as_ref().map(|list| list.get());
    config.substitutions = match (own, above) {
        (Some(list), _) => serde_json::from_str::<Vec<Substitution>>(list)
            .map_err(|error| error.to_string())?
            .into(),
        (None, above) => above.map(|suite| suite.config.substitutions.clone()).unwrap_or_default(),
    };
    let digest = Key::new("suite")
        .with(above.map_or(&[][..], |suite| suite.digest.as_bytes()))
        .with(text)
        .with(own.unwrap_or_default())
        .hash();
    let state = Key::new("state").with(digest.as_bytes()).with(&answer.state);
    let state = state.with(above.map_or(&[][..], |suite| suite.state.as_bytes())).hash();
    Ok(Some(Arc::new(Suite {
        config,
        roots: answer.roots.clone(),
        source: source.clone(),
        digest,
        state,
    })))
}

fn ask(
    source: &Source,
    is_site_named: bool,
    wanted: &[Layers],
    runner: &Runner,
) -> Result<Vec<Answer>, String> {
    let run = || -> Result<_, Cause> {
        let folder = workers::install("lit.cfg", SCRIPT)?;
        let request = serde_json::json!({
            "root": from_os(&source.root),
            "sites": Vec::from_iter(source.sites.iter().map(from_os)),
            "is_site_named": is_site_named,
            "folders": Vec::from_iter(wanted.iter().filter_map(|layers| layers.last()).map(from_os)),
        });
        fs::write(folder.path().join("request.json"), encode(&request.to_string()))?;
        let mut command = workers::python(&source.lit, &folder);
        command.arg("--show-suites").arg(folder.path());
        let finished = process::run(command, Arc::default(), true, runner.timeout)?;
        Ok((fs::read(folder.path().join("answer.json")), finished.stdout))
    };
    match run().map_err(|cause| cause.to_string())? {
        (Ok(answer), _) => serde_json::from_slice(&answer).map_err(|error| error.to_string()),
        (Err(_), printed) => Err(decode(&printed).into_owned()),
    }
}

fn unloadable(folder: &Path, why: &str) -> Halt {
    const MAX_LINES: usize = 20;
    // Python names the exception last.
    let lines = Vec::from_iter(why.trim_end().lines());
    let why = &lines[lines.len().saturating_sub(MAX_LINES)..].join("\n");
    Diagnostic::error(
        Code::LitConfig,
        format!("lit cannot load the configuration in {}", folder.display()),
    )
    .detail(excerpt(why, MAX_LINES))
    .help("correct it, or pass --no-lit-config to go without")
    .fail()
}
