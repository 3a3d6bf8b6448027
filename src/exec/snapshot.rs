//! A copy of a build's tools, kept as the compiler before a change.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::Executable;
use super::toolchain::in_folder;
use crate::base::platform::{self, from_os};

const RECORD: &str = "snapshot.json";
/// How the names of the tools that tests run start, and how those of other projects' end.
const TOOL_STARTS: &str = "FileCheck clang count ld.lld llc lld lli llvm- not obj2yaml opt \
    split-file yaml2obj";
const TOOL_ENDS: &str = "-llc -opt -translate";
/// These describe the build itself.
const NOT_TOOLS: &[&str] = &["llvm-config", "llvm-lit"];
/// Where clang looks for its own headers, from the folder above its own.
pub const CLANG_HEADERS: &str = "lib/clang";

#[derive(Debug, Serialize, Deserialize)]
pub struct Record {
    pub taken: SystemTime,
    pub bytes: u64,
    /// What the checkout was at, if there is one.
    pub commit: Option<String>,
}

/// The place of the one snapshot of a build. It lies beside the cache, which never evicts it.
pub struct Snapshot {
    /// The build's folder of tools.
    pub source: PathBuf,
    folder: PathBuf,
}

impl Snapshot {
    pub fn of(tools: &Path) -> io::Result<Self> {
        let source = tools.canonicalize()?;
        let home = platform::cache_home().ok_or(io::Error::other("HOME is not set"))?;
        let name = blake3::hash(source.as_os_str().as_encoded_bytes()).to_hex();
        Ok(Self { folder: home.join("recheck-snapshots").join(&name[..16]), source })
    }

    pub fn tools(&self) -> PathBuf {
        self.folder.join("bin")
    }

    /// `None` if none has been taken.
    pub fn record(&self) -> Option<Record> {
        serde_json::from_slice(&fs::read(self.folder.join(RECORD)).ok()?).ok()
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_dir_all(&self.folder)
    }

    /// The earlier one goes only once this one is whole.
    pub fn take(&self, commit: Option<String>) -> io::Result<Record> {
        let home = self.folder.parent().unwrap_or(&self.folder);
        fs::create_dir_all(home)?;
        // What an interrupted attempt left behind may be large.
        let partial = format!("{}-partial-", from_os(self.folder.file_name().unwrap_or_default()));
        for entry in fs::read_dir(home)?.flatten() {
            if from_os(entry.file_name()).starts_with(&partial) {
                fs::remove_dir_all(entry.path())?;
            }
        }
        let work = tempfile::Builder::new().prefix(&partial).tempdir_in(home)?;
        let new = work.path().join("new");
        let record = Record { taken: SystemTime::now(), bytes: self.copy_to(&new)?, commit };
        fs::write(new.join(RECORD), serde_json::to_vec(&record)?)?;
        if self.folder.exists() {
            fs::rename(&self.folder, work.path().join("old"))?;
        }
        fs::rename(new, &self.folder).map(|()| record)
    }

    fn copy_to(&self, target: &Path) -> io::Result<u64> {
        let mut copier = Copier::default();
        let mut names =
            Vec::from_iter(fs::read_dir(&self.source)?.flatten().map(|e| e.file_name()));
        names.sort();
        let names = names.iter().map(from_os).filter(|name| is_tool(name));
        let tools = Vec::from_iter(names.filter_map(|name| in_folder(&self.source, &name)));
        let place = |folder: &str, file: &Path| {
            target.join(folder).join(file.file_name().unwrap_or_default())
        };
        for tool in &tools {
            copier.copy(tool, &place("bin", tool))?;
            for library in self.own_libraries(tool) {
                copier.copy(&library, &place("lib", &library))?;
            }
        }
        let headers = self.source.with_file_name(CLANG_HEADERS);
        // Beside the headers lie the runtimes, which only a linker reads.
        for release in fs::read_dir(&headers).into_iter().flatten() {
            let folder = release?.path().join("include");
            for entry in WalkDir::new(&folder).follow_links(true).into_iter().flatten() {
                let inside = entry.path().strip_prefix(&headers).map_err(io::Error::other)?;
                if entry.file_type().is_file() {
                    copier.copy(entry.path(), &target.join(CLANG_HEADERS).join(inside))?;
                }
            }
        }
        let target = target.canonicalize()?;
        for tool in &tools {
            let copy = place("bin", tool);
            let mut libraries = self.own_libraries(&copy);
            if let Some(shared) = libraries.find(|library| !library.starts_with(&target)) {
                return Err(io::Error::other(format!(
                    "a copy of {} would still load {}, by LD_LIBRARY_PATH or an absolute run path",
                    tool.display(),
                    shared.display()
                )));
            }
        }
        Ok(copier.bytes)
    }

    /// The libraries of a program that a rebuild may replace.
    fn own_libraries(&self, program: &Path) -> impl Iterator<Item = PathBuf> {
        let build = self.source.parent().filter(|top| top.ancestors().count() > 2);
        let is_own = move |library: &PathBuf| {
            let name = from_os(library.file_name().unwrap_or_default());
            name.starts_with("libLLVM")
                || name.starts_with("libclang")
                || build.is_some_and(|build| library.starts_with(build))
        };
        Executable::at(program).libraries().into_iter().flatten().filter(is_own)
    }
}

pub fn is_tool(name: &str) -> bool {
    let name = name.trim_end_matches(".exe");
    !NOT_TOOLS.contains(&name)
        && (TOOL_STARTS.split(' ').any(|start| name.starts_with(start))
            || TOOL_ENDS.split(' ').any(|end| name.ends_with(end)))
}

/// Copies each file once, under however many names it goes.
#[derive(Default)]
struct Copier {
    copies: std::collections::HashMap<PathBuf, PathBuf>,
    bytes: u64,
}

impl Copier {
    fn copy(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        if to.exists() {
            return Ok(());
        }
        fs::create_dir_all(to.parent().unwrap_or(to))?;
        let real = from.canonicalize()?;
        if let Some(first) = self.copies.get(&real) {
            return fs::hard_link(first, to);
        }
        // This clones where the file system can.
        self.bytes += fs::copy(&real, to)?;
        self.copies.insert(real, to.to_owned());
        Ok(())
    }
}
