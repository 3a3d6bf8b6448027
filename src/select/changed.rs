//! The files that git says have changed.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::{Candidate, Selection, Wanted, from_here, kind};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::git::{self, Change, Entry, ObjectId, Repository, State};
use crate::base::platform::from_os;
use crate::base::text::shell_quote;

/// Where `HEAD` left `revision`. What others have committed there since is no change of ours.
fn fork_point(repository: &Repository, revision: &str) -> Result<ObjectId, git::Error> {
    repository.merge_base(&repository.commit(revision)?, &repository.head()?)
}

impl Selection {
    pub(super) fn add_changed_since(
        &mut self,
        revision: &str,
        within: &[PathBuf],
        wanted: Wanted,
    ) -> Result<(), git::Error> {
        let repository = Repository::discover(Path::new("."))?;
        let within: Vec<PathBuf> = within.iter().flat_map(|path| path.canonicalize()).collect();
        self.add_work_tree(&repository, &fork_point(&repository, revision)?, &within, wanted)
    }

    /// `within` holds real paths. git shows a submodule as one entry, so each is asked itself.
    fn add_work_tree(
        &mut self,
        repository: &Repository,
        old: &ObjectId,
        within: &[PathBuf],
        wanted: Wanted,
    ) -> Result<(), git::Error> {
        let entries = new_entries(repository.changes(old, &State::WorkTree, within)?);
        let (present, absent): (Vec<_>, Vec<_>) =
            entries.partition(|entry| repository.root().join(&entry.path).exists());
        for entry in present {
            self.add_entry(repository, Entry { blob: None, ..entry });
        }
        self.name_absent(repository, &absent, wanted)?;
        for (submodule, old) in repository.submodules(old)? {
            let root = submodule.root();
            let is_whole = within.is_empty() || within.iter().any(|path| root.starts_with(path));
            let parts = within.iter().filter(|path| !is_whole && path.starts_with(root));
            let parts: Vec<PathBuf> = parts.cloned().collect();
            if is_whole || !parts.is_empty() {
                self.add_work_tree(&submodule, &old, &parts, wanted)?;
            }
        }
        Ok(())
    }

    /// Warns of the changed tests that a sparse checkout leaves out.
    fn name_absent(
        &mut self,
        repository: &Repository,
        absent: &[Entry],
        wanted: Wanted,
    ) -> Result<(), git::Error> {
        if absent.is_empty() {
            return Ok(());
        }
        let mut blobs = repository.blobs()?;
        for Entry { path, blob } in absent {
            let mut is_wanted = |blob| blobs.read(blob).is_ok_and(|text| wanted.accepts(&text));
            if blob.as_ref().is_some_and(&mut is_wanted) {
                let folder = from_os(path.parent().unwrap_or(path));
                let message = "this test has changed, but the sparse checkout leaves it out";
                let why = Diagnostic::warning(Code::Skipped, message)
                    .help(format!("git sparse-checkout add {}", shell_quote(&folder)));
                let path = from_here(&repository.root().join(path));
                self.leave_unjudged(&path, why);
            }
        }
        Ok(())
    }

    pub(super) fn add_staged(
        &mut self,
        from_index: bool,
        within: &[PathBuf],
    ) -> Result<(), git::Error> {
        let repository = Repository::discover(Path::new("."))?;
        for entry in new_entries(repository.changes(&repository.head()?, &State::Index, within)?) {
            self.add_entry(&repository, Entry { blob: entry.blob.filter(|_| from_index), ..entry });
        }
        if from_index && !self.tests.is_empty() {
            self.index = Some(Mutex::new(repository.blobs()?));
        }
        Ok(())
    }

    pub(super) fn add_unmerged(&mut self, within: &[PathBuf]) -> Result<(), git::Error> {
        let repository = Repository::discover(Path::new("."))?;
        for path in repository.unmerged(within)? {
            if !kind::is_out_of_reach(&path) {
                self.add_entry(&repository, Entry { path, blob: None });
            }
        }
        Ok(())
    }

    /// With a blob, the test is read from that.
    fn add_entry(&mut self, repository: &Repository, Entry { path, blob }: Entry) {
        let real = repository.root().join(path);
        let bytes = real.metadata().map(|metadata| metadata.len()).ok();
        if bytes.is_some() || blob.is_some() {
            let (path, bytes) = (from_here(&real), bytes.unwrap_or(0));
            self.tests.push(Candidate { path, real, is_named: false, bytes, blob });
        }
    }
}

fn new_entries(changes: Vec<Change>) -> impl Iterator<Item = Entry> {
    let entries = changes.into_iter().filter_map(|change| change.new);
    entries.filter(|entry| !kind::is_out_of_reach(&entry.path))
}
