//! The files that git says have changed.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Candidate, Selection, kind, relative_to};
use crate::base::git::{self, Change, ObjectId, Repository, State};

/// Where `HEAD` left `revision`. What others have committed there since is no change of ours.
pub fn fork_point(repository: &Repository, revision: &str) -> Result<ObjectId, git::Error> {
    repository.merge_base(&repository.commit(revision)?, &repository.head()?)
}

impl Selection {
    pub(super) fn add_changed_since(
        &mut self,
        revision: &str,
        within: &[PathBuf],
    ) -> Result<(), git::Error> {
        let repository = Repository::discover(Path::new("."))?;
        let fork = fork_point(&repository, revision)?;
        let changes = repository.changes(&fork, &State::WorkTree, within)?;
        self.add_changes(&repository, changes, false);
        Ok(())
    }

    pub(super) fn add_staged(
        &mut self,
        from_index: bool,
        within: &[PathBuf],
    ) -> Result<(), git::Error> {
        let repository = Repository::discover(Path::new("."))?;
        let changes = repository.changes(&repository.head()?, &State::Index, within)?;
        self.add_changes(&repository, changes, from_index);
        if from_index && !self.tests.is_empty() {
            self.index = Some(Mutex::new(repository.blobs()?));
        }
        Ok(())
    }

    fn add_changes(&mut self, repository: &Repository, changes: Vec<Change>, from_index: bool) {
        let here = Path::new(".").canonicalize().unwrap_or_default();
        let entries = changes.into_iter().filter_map(|change| change.new);
        for entry in entries.filter(|entry| !kind::is_out_of_reach(&entry.path)) {
            let real = repository.root().join(&entry.path);
            let bytes = real.metadata().map(|metadata| metadata.len()).ok();
            let blob = entry.blob.filter(|_| from_index);
            if bytes.is_some() || blob.is_some() {
                let (path, bytes) = (relative_to(&here, &real), bytes.unwrap_or(0));
                self.tests.push(Candidate { path, real, is_named: false, bytes, blob });
            }
        }
    }
}
