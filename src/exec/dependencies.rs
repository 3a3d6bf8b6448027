//! What a stored result rests on, besides what its key holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::Runner;
use crate::base::platform::{Stamp, from_os, to_os};

/// How far the clock that stamps files may lag behind the precise one.
const CLOCK_TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dependencies {
    /// The test's folder, if the result mentions it. Any other result holds in every checkout.
    folder: Option<String>,
    /// The digest of each file that was read, or `None` for one that was not there. A path that
    /// starts in the test's folder is relative to that.
    files: BTreeMap<String, Option<String>>,
}

impl Dependencies {
    pub fn add_folder(&mut self, folder: &Path) {
        self.folder = Some(from_os(folder));
    }

    pub fn add_file(&mut self, file: &Path, folder: &Path, runner: &Runner) {
        self.add(file, folder, runner.digest_of(file));
    }

    /// The same for a file that has been read already.
    pub fn add_content(&mut self, file: &Path, folder: &Path, content: &[u8]) {
        self.add(file, folder, Some(blake3::hash(content).to_string()));
    }

    fn add(&mut self, file: &Path, folder: &Path, digest: Option<String>) {
        self.files.insert(from_os(file.strip_prefix(folder).unwrap_or(file)), digest);
    }

    /// The files that were read in or below the test's folder, or by a way that starts there.
    pub fn neighbours(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let read = self.files.iter().filter(|(_, digest)| digest.is_some());
        let names = read.map(|(name, _)| PathBuf::from(to_os(name)));
        names.filter(|name| name.is_relative()).map(|name| folder.join(name))
    }

    /// Whether a command that started then may have read other bytes than the digests describe.
    pub fn were_touched_since(&self, start: SystemTime, folder: &Path) -> bool {
        let changed = |name: &String| Stamp::of(&folder.join(to_os(name)).metadata().ok()?).changed;
        self.files.keys().filter_map(changed).any(|time| time + CLOCK_TICK >= start)
    }

    pub fn extend(&mut self, other: &Self) {
        self.folder = self.folder.take().or_else(|| other.folder.clone());
        self.files.extend(other.files.clone());
    }

    /// Whether the result holds for a test in this folder, now.
    pub fn hold(&self, folder: &Path, runner: &Runner) -> Result<(), String> {
        if self.folder.as_ref().is_some_and(|own| *own != from_os(folder)) {
            return Err("it names another folder".to_owned());
        }
        let mut files =
            self.files.iter().map(|(name, digest)| (PathBuf::from(to_os(name)), digest));
        match files.find(|(name, digest)| runner.digest_of(&folder.join(name)) != **digest) {
            Some((name, _)) => Err(format!("{} has changed", name.display())),
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_that_is_saved_while_a_command_runs_is_noticed() {
        let folder = tempfile::tempdir().unwrap();
        let (header, start) = (folder.path().join("v.h"), SystemTime::now());
        std::fs::write(&header, "new").unwrap();
        let mut dependencies = Dependencies::default();
        dependencies.add_content(&header, folder.path(), b"new");
        assert!(dependencies.were_touched_since(start, folder.path()));
        assert!(!dependencies.were_touched_since(start + Duration::from_secs(60), folder.path()));
    }
}
