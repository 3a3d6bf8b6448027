//! One test's files while its commands run: the test itself, and a scratch folder.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use tempfile::TempDir;

use crate::base::platform::{self, from_os, to_os};
use crate::lit::paths::{self, Place};

pub struct Workspace {
    /// The test's absolute path.
    path: PathBuf,
    /// The text that commands must see as `%s`.
    pub source: Arc<Vec<u8>>,
    /// Whether the file on disk holds that text. If not, `%s` is a copy.
    on_disk: bool,
    /// Made on first use, since cached commands need none.
    scratch: OnceLock<Result<TempDir, String>>,
    stand_in: OnceLock<Result<PathBuf, String>>,
    copies: AtomicUsize,
}

impl Workspace {
    pub fn new(path: PathBuf, source: Arc<Vec<u8>>, on_disk: bool) -> Self {
        let (scratch, stand_in, copies) = Default::default();
        Self { path, source, on_disk, scratch, stand_in, copies }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn name(&self) -> String {
        from_os(self.path.file_name().unwrap_or_default())
    }

    fn scratch(&self) -> io::Result<&Path> {
        let make = || {
            let scratch = tempfile::Builder::new().prefix("recheck-").tempdir()?;
            fs::create_dir(scratch.path().join("cwd")).map(|()| scratch)
        };
        let made = self
            .scratch
            .get_or_init(|| make().map_err(|e| format!("cannot make a temporary folder: {e}")));
        made.as_ref().map(TempDir::path).map_err(|message| io::Error::other(message.clone()))
    }

    /// The folder in which commands start.
    pub fn cwd(&self) -> io::Result<PathBuf> {
        Ok(self.scratch()?.join("cwd"))
    }

    /// Whether no command has put a file there, for another to read.
    pub fn cwd_is_empty(&self) -> bool {
        let has_entries = |scratch: &TempDir| {
            fs::read_dir(scratch.path().join("cwd")).map_or(true, |mut d| d.next().is_some())
        };
        !self.scratch.get().is_some_and(|made| made.as_ref().is_ok_and(has_entries))
    }

    pub fn mentions_scratch(&self, word: &str) -> bool {
        self.scratch
            .get()
            .is_some_and(|made| made.as_ref().is_ok_and(|dir| word.contains(&from_os(dir.path()))))
    }

    /// Writes a version of the test, under the test's name, to a folder of its own.
    pub fn copy(&self, bytes: &[u8]) -> io::Result<PathBuf> {
        let folder = self.scratch()?.join(self.copies.fetch_add(1, Ordering::Relaxed).to_string());
        fs::create_dir(&folder)?;
        let path = folder.join(to_os(&self.name()));
        fs::write(&path, bytes).map(|()| path)
    }

    /// Like [`Self::copy`], but with links to what the text may name beside or above the test.
    pub fn copy_among_neighbours(&self, bytes: &[u8]) -> io::Result<PathBuf> {
        let alone = self.copy(bytes)?;
        let mentions = |word: &[u8]| memchr::memmem::find(bytes, word).is_some();
        if !["%S", "%p", "include"].iter().any(|word| mentions(word.as_bytes())) {
            return Ok(alone);
        }
        let levels = (1..).take_while(|&level| mentions("../".repeat(level).as_bytes())).count();
        let mut real: Vec<&Path> = self.path.ancestors().take(levels + 2).collect();
        let mut mirror = alone.with_file_name("tree");
        while let (Some(folder), Some(next)) =
            (real.pop(), real.last().and_then(|next| next.file_name()))
        {
            fs::create_dir(&mirror)?;
            for name in fs::read_dir(folder)?.flatten().map(|entry| entry.file_name()) {
                if name != next && mentions(name.as_encoded_bytes()) {
                    platform::link(&folder.join(&name), &mirror.join(&name))?;
                }
            }
            mirror.push(next);
        }
        fs::rename(alone, &mirror).map(|()| mirror)
    }

    /// A word of a RUN line with its paths filled in.
    pub fn substitute(&self, word: &str) -> io::Result<String> {
        let temp_folder = || {
            let folder = self.scratch()?.join("Output");
            fs::create_dir_all(&folder).map(|()| folder)
        };
        paths::substitute(word, |place| {
            Ok(from_os(match place {
                Place::Test if self.on_disk => self.path.clone(),
                Place::Test => {
                    let copy = self
                        .stand_in
                        .get_or_init(|| self.copy(&self.source).map_err(|e| e.to_string()));
                    copy.clone().map_err(io::Error::other)?
                }
                Place::TestFolder => self.folder().to_owned(),
                Place::Temp => temp_folder()?.join(to_os(&format!("{}.tmp", self.name()))),
                Place::TempFolder => temp_folder()?,
            }))
        })
    }
}
