//! Finds llc and its sibling tools for a test, and asks llc what it is.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::scripts::Fingerprints;
use super::{Cause, Runner};
use crate::base::arch::Architecture;
use crate::base::checkout;
use crate::base::platform;
use crate::base::release::Release;
use crate::base::text::take_while;
use crate::lit::condition::Features;

/// What the user said about the tools.
#[derive(Clone, Debug, Default)]
pub struct ToolChoice {
    pub llc_binary: Option<PathBuf>,
    /// The file to run for each other tool that was named, as by `--opt-binary`.
    pub programs: Vec<(String, PathBuf)>,
    pub llvm_bin: Option<PathBuf>,
    pub release: Option<Release>,
    pub features: Vec<String>,
    /// Where other generators' scripts are looked for, before the checkout.
    pub script_folders: Vec<PathBuf>,
    /// Whether recheck's own generators are trusted, whatever scripts the checkout has.
    pub asks_no_script: bool,
    pub site_config: Option<PathBuf>,
    /// Where tools are looked for, after `llvm_bin`.
    pub tool_folders: Vec<PathBuf>,
}

/// The toolchain of each checkout met so far.
#[derive(Debug, Default)]
pub struct Toolchains {
    pub(super) choice: ToolChoice,
    by_folder: Mutex<HashMap<PathBuf, Arc<Toolchain>>>,
}

impl Toolchains {
    pub fn new(choice: ToolChoice) -> Self {
        Self { choice, by_folder: Mutex::default() }
    }

    /// The same choices, but with the tools of this folder and no others.
    pub fn with_tools_in(&self, folder: &Path) -> Self {
        let (llvm_bin, programs) = (Some(folder.to_owned()), Vec::new());
        Self::new(ToolChoice { llvm_bin, llc_binary: None, programs, ..self.choice.clone() })
    }

    /// The toolchain for the tests in an absolute folder.
    pub fn for_folder(&self, folder: &Path) -> Arc<Toolchain> {
        let mut known = self.by_folder.lock();
        if let Some(toolchain) = known.get(folder) {
            return toolchain.clone();
        }
        let root = checkout::root_of(folder);
        let find = || Arc::new(Toolchain::find(&self.choice, root));
        let sibling = known.values().find(|toolchain| toolchain.root.as_deref() == root).cloned();
        let toolchain = sibling.unwrap_or_else(find);
        known.insert(folder.to_owned(), toolchain.clone());
        toolchain
    }
}

#[derive(Debug)]
pub struct Toolchain {
    pub root: Option<PathBuf>,
    /// That of the checkout's sources.
    major_version: Option<u32>,
    pub llc: Option<PathBuf>,
    /// Why this llc was taken.
    pub origin: &'static str,
    /// The places in which llc was looked for.
    pub searched: Vec<String>,
    /// Where other tools are looked for, before `PATH`.
    folders: Vec<PathBuf>,
    pub choice: ToolChoice,
    tools: Mutex<HashMap<String, Option<PathBuf>>>,
    facts: OnceLock<LlcFacts>,
    clang_headers: OnceLock<Option<String>>,
    fingerprints: OnceLock<Fingerprints>,
}

#[derive(Debug)]
pub struct LlcFacts {
    /// As llc gives it, such as `21.1.8`.
    pub version: Option<String>,
    pub release: Release,
    pub default_triple: Option<String>,
    pub features: Features,
}

fn executable(path: PathBuf) -> Option<PathBuf> {
    fs::metadata(&path)
        .is_ok_and(|m| platform::is_executable(&m))
        .then(|| std::path::absolute(path).ok())?
}

pub(super) fn in_folder(folder: &Path, name: &str) -> Option<PathBuf> {
    executable(folder.join(platform::program_file(name)))
}

fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).find_map(|folder| in_folder(&folder, name))
}

/// A program that the user named: on `PATH` if that is a bare name, or else as a file.
fn named(given: &Path) -> Option<PathBuf> {
    let is_bare = given.components().count() == 1;
    is_bare
        .then(|| on_path(&platform::from_os(given)))
        .flatten()
        .or_else(|| executable(given.to_owned()))
}

const FROM_PATH: &str = "PATH";

impl Toolchain {
    fn find(choice: &ToolChoice, root: Option<&Path>) -> Self {
        let (llc, origin, searched) = Self::find_llc(choice, root);
        // Distributions link `llc-19` into /usr/bin, and keep FileCheck beside the real file.
        let real = llc.as_ref().and_then(|llc| llc.canonicalize().ok());
        let beside = [&llc, &real].into_iter().flatten().filter_map(|llc| llc.parent());
        let mut folders: Vec<PathBuf> = choice
            .llvm_bin
            .iter()
            .chain(&choice.tool_folders)
            .map(PathBuf::as_path)
            .chain(beside)
            .map(Path::to_owned)
            .collect();
        folders.dedup();
        log::debug!("llc for {root:?}: {llc:?}, from {origin}");
        let (tools, facts, clang_headers, fingerprints) = Default::default();
        Self {
            root: root.map(Path::to_owned),
            major_version: root.and_then(checkout::major_version_of),
            llc,
            origin,
            searched,
            folders,
            choice: choice.clone(),
            tools,
            facts,
            clang_headers,
            fingerprints,
        }
    }

    fn find_llc(
        choice: &ToolChoice,
        root: Option<&Path>,
    ) -> (Option<PathBuf>, &'static str, Vec<String>) {
        if let Some(given) = &choice.llc_binary {
            let llc = named(given);
            return (llc, "--llc-binary", vec![format!("{} (--llc-binary)", given.display())]);
        }
        if let Some(folder) = &choice.llvm_bin {
            let origin = "--llvm-bin or RECHECK_LLVM_BIN";
            return (
                in_folder(folder, "llc"),
                origin,
                vec![format!("{} ({origin})", folder.display())],
            );
        }
        if let Some(llc) = choice.tool_folders.iter().find_map(|folder| in_folder(folder, "llc")) {
            return (Some(llc), "--path", Vec::new());
        }
        let patterns = root.iter().flat_map(|root| ["build*", "llvm/build*"].map(|p| root.join(p)));
        let searched = patterns
            .map(|pattern| pattern.display().to_string())
            .chain(["PATH".to_owned()])
            .collect();
        let builds = root.map(checkout::build_folders).unwrap_or_default();
        let built = builds.iter().filter_map(|folder| in_folder(folder, "llc"));
        match built.max_by_key(|llc| fs::metadata(llc).and_then(|m| m.modified()).ok()) {
            Some(newest) => (Some(newest), "the checkout's newest build", searched),
            None => (on_path("llc"), FROM_PATH, searched),
        }
    }

    /// The folder of the tools. That of an llc on `PATH` is where its link leads.
    pub fn build_folder(&self) -> Option<PathBuf> {
        let llc = self.llc.clone()?;
        let llc = if self.origin == FROM_PATH { llc.canonicalize().ok()? } else { llc };
        llc.parent().map(Path::to_owned)
    }

    /// Whether the user named the llc, so that its absence is their mistake.
    pub fn is_explicit(&self) -> bool {
        self.choice.llc_binary.is_some() || self.choice.llvm_bin.is_some()
    }

    /// Whether the user has named programs that take the place of those of lit's configuration.
    pub fn replaces_programs(&self) -> bool {
        self.is_explicit() || !self.choice.programs.is_empty()
    }

    /// The major versions of a compiler and of the checkout, if they differ although the compiler
    /// was neither named nor built there.
    pub fn other_release(&self, name: &str, path: &Path, runner: &Runner) -> Option<[u32; 2]> {
        let (root, wanted) = self.root.as_ref().zip(self.major_version)?;
        let is_chosen = self.named_program(name).is_some()
            || path.starts_with(root)
            || self.preferred_folders().any(|folder| path.starts_with(folder));
        let printed = (!is_chosen).then(|| runner.version_of(path).ok())??;
        let version =
            ["LLVM version ", "clang version "].iter().find_map(|l| printed.split_once(l))?.1;
        let found = take_while(version, |c| c.is_ascii_digit()).0.parse().ok()?;
        (found != wanted).then_some([found, wanted])
    }

    /// Whether `--llc-binary` stands in for every llc-like tool.
    pub fn replaces_llc_likes(&self) -> bool {
        self.choice.llc_binary.is_some()
    }

    /// The program that a flag gives for this tool, if one does.
    pub fn named_program(&self, name: &str) -> Option<Result<PathBuf, Cause>> {
        let others =
            self.choice.programs.iter().rfind(|(tool, _)| tool == name).map(|(_, file)| file);
        let given = self.choice.llc_binary.as_ref().filter(|_| name == "llc").or(others)?;
        Some(
            named(given)
                .ok_or_else(|| Cause::ToolMissing { searched: vec![given.display().to_string()] }),
        )
    }

    /// The folders whose programs go before those that lit's configuration would find.
    pub fn preferred_folders(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.folders.iter().filter(|_| self.origin != FROM_PATH);
        folders.filter_map(|folder| std::path::absolute(folder).ok())
    }

    /// The lit that loads the tests' configuration: the build's own, or else any.
    pub fn lit(&self) -> Option<PathBuf> {
        let builds = self.root.as_deref().map(checkout::build_folders).unwrap_or_default();
        let mut folders = self.preferred_folders().chain(builds);
        folders
            .find_map(|folder| in_folder(&folder, "llvm-lit"))
            .or_else(|| on_path("lit"))
            .or_else(|| on_path("llvm-lit"))
    }

    /// The program that a RUN line means by `name`, where there is no configuration to say.
    pub fn tool(&self, name: &str) -> Result<PathBuf, Cause> {
        if let Some(given) = self.named_program(name).filter(|_| name != "llc") {
            return given;
        }
        if name == "llc" {
            return self
                .llc
                .clone()
                .ok_or_else(|| Cause::ToolMissing { searched: self.searched.clone() });
        }
        let search = || {
            self.folders.iter().find_map(|folder| in_folder(folder, name)).or_else(|| on_path(name))
        };
        let mut tools = self.tools.lock();
        tools.entry(name.to_owned()).or_insert_with(search).clone().ok_or_else(|| {
            let folders = self.folders.iter().map(|folder| folder.display().to_string());
            Cause::ToolMissing { searched: folders.chain(["PATH".to_owned()]).collect() }
        })
    }

    fn script_folders(&self) -> impl Iterator<Item = PathBuf> {
        let given =
            self.choice.script_folders.iter().flat_map(|top| [top.join("utils"), top.clone()]);
        given.chain(self.root.iter().flat_map(|root| [root.join("llvm/utils"), root.join("utils")]))
    }

    /// The script that a NOTE calls so, for a test in an absolute folder. Its path may start at the
    /// checkout or at any project in it.
    pub fn script(&self, named: &str, folder: &Path) -> Option<PathBuf> {
        let name = Path::new(named).file_name()?;
        let is_inside =
            |above: &&Path| self.root.as_ref().is_some_and(|root| above.starts_with(root));
        let has_folder = Path::new(named)
            .parent()
            .is_some_and(|own| own != Path::new("utils") && own != Path::new(""));
        let by_path = || folder.ancestors().take_while(is_inside).map(|above| above.join(named));
        let by_name = self.script_folders().map(|folder| folder.join(name));
        let mut places = by_path().filter(|_| has_folder).chain(by_name).chain(by_path());
        std::path::absolute(places.find(|path| path.is_file())?).ok()
    }

    pub(super) fn fingerprints(&self) -> &Fingerprints {
        self.fingerprints.get_or_init(|| {
            let folder =
                self.script_folders().find(|folder| folder.join("UpdateTestChecks").is_dir());
            folder.map(|folder| Fingerprints::of(&folder)).unwrap_or_default()
        })
    }

    /// Whether a built-in generator's script may write other bytes in this checkout. `--release`
    /// asks for those of a release.
    pub fn must_ask(&self, script: &str) -> bool {
        !self.choice.asks_no_script
            && self.choice.release.is_none()
            && self.fingerprints().differ(script)
    }

    /// The site configurations that may belong to the suite in an absolute folder, newest first.
    pub fn site_configs(&self, suite: &Path) -> Vec<PathBuf> {
        if let Some(named) = &self.choice.site_config {
            let file = if named.is_dir() { named.join("lit.site.cfg.py") } else { named.clone() };
            return Vec::from_iter(std::path::absolute(file));
        }
        let root = self.root.as_deref().unwrap_or(suite.parent().unwrap_or(suite));
        let inside = Vec::from_iter(suite.strip_prefix(root).into_iter().flatten());
        let places = (0..inside.len()).map(|start| PathBuf::from_iter(&inside[start..]));
        let places =
            Vec::from_iter(places.flat_map(|place| [Path::new("tools").join(&place), place]));
        let mut builds = checkout::builds(root);
        builds.extend(self.preferred_folders().filter_map(|bin| Some(bin.parent()?.to_owned())));
        let folders =
            builds.iter().flat_map(|build| places.iter().map(move |place| build.join(place)));
        let files = folders
            .flat_map(|folder| ["lit.site.cfg.py", "lit.site.cfg"].map(|name| folder.join(name)));
        let mut found = Vec::from_iter(
            files.filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file))),
        );
        found.sort_by(|a, b| b.cmp(a));
        found.dedup();
        found.into_iter().map(|(_, file)| file).collect()
    }

    /// `PATH` for a script that starts LLVM's tools itself.
    pub fn search_path(&self) -> Option<std::ffi::OsString> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let folders = self.folders.iter().filter_map(|folder| std::path::absolute(folder).ok());
        std::env::join_paths(folders.chain(std::env::split_paths(&inherited))).ok()
    }

    /// The folder of the headers that come with clang.
    pub fn clang_headers(&self, runner: &Runner) -> Option<&str> {
        let ask = || runner.ask(&self.tool("clang").ok()?, "-print-file-name=include").ok();
        self.clang_headers.get_or_init(ask).as_deref().map(str::trim).filter(|f| f.contains('/'))
    }

    pub fn facts(&self, runner: &Runner) -> &LlcFacts {
        self.facts.get_or_init(|| {
            let printed = self.llc.as_ref().and_then(|llc| runner.version_of(llc).ok());
            let known = self.choice.release.or(self.major_version.map(Release::nearest));
            let mut facts = LlcFacts::read(&printed.unwrap_or_default(), known);
            let source = match (self.choice.release, known) {
                (Some(_), _) => "--release",
                (None, Some(_)) => "the checkout's version file",
                (None, None) => "llc --version, or else the default",
            };
            log::debug!("release {}, from {source}", facts.release);
            facts.features.extend(self.choice.features.iter().cloned());
            facts
        })
    }
}

impl LlcFacts {
    /// From what `llc --version` prints.
    fn read(printed: &str, known: Option<Release>) -> Self {
        let word_after = |key| {
            Some(printed.split_once(key)?.1.lines().next()?.split_whitespace().next()?.to_owned())
        };
        let (version, default_triple) =
            (word_after("LLVM version "), word_after("Default target:"));
        let major =
            version.as_ref().and_then(|v| take_while(v, |c| c.is_ascii_digit()).0.parse().ok());
        let release = known.or(major.map(Release::nearest)).unwrap_or(Release::DEFAULT);

        let mut features = Features::from([platform::system_feature(), "shell".to_owned()]);
        features.extend(printed.contains("with assertions").then(|| "asserts".to_owned()));
        if let Some(triple) = &default_triple {
            features.extend([
                format!("target={triple}"),
                "default_triple".to_owned(),
                "object-emission".to_owned(),
            ]);
        }
        let targets = printed.split_once("Registered Targets:").map_or("", |(_, list)| list);
        for target in targets.lines().filter_map(|line| line.split_whitespace().next()) {
            let backend = Architecture::of(target).map_or(target, |known| known.feature);
            features.insert(format!("{backend}-registered-target"));
        }
        Self { version, release, default_triple, features }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn facts_from_a_development_build() {
        let printed = "LLVM (http://llvm.org/):\n  LLVM version 22.0.0git\n  Optimized build with assertions.\n  \
                       Default target: aarch64-linux\n\n  Registered Targets:\n    amdgcn - AMD GCN\n    ve - VE\n";
        let facts = LlcFacts::read(printed, None);
        assert_eq!(facts.release, Release::nearest(22));
        for feature in
            ["asserts", "amdgpu-registered-target", "ve-registered-target", "target=aarch64-linux"]
        {
            assert!(facts.features.contains(feature), "{feature}");
        }
        assert_eq!(LlcFacts::read(printed, "19".parse().ok()).release, Release::nearest(19));
    }
}
