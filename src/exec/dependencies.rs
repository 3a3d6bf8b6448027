//! What a stored result rests on, besides what its key holds.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Runner;
use crate::base::platform::{from_os, to_os};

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
        let name = from_os(file.strip_prefix(folder).unwrap_or(file));
        self.files.insert(name, runner.digest_of(file));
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
