//! Temporary folders for tests. Most tests leave theirs empty, so the next one gets it: on some file
//! systems, making a folder takes as long as a forked command.

use std::fs;
use std::io;
use std::path::Path;

use parking_lot::Mutex;
use tempfile::TempDir;

/// All that a new one holds: the folder in which commands start.
pub const CWD: &str = "cwd";

#[derive(Default)]
pub struct Scratches(Mutex<Vec<TempDir>>);

impl Scratches {
    pub fn take(&self) -> io::Result<TempDir> {
        let spare = self.0.lock().pop();
        spare.map(Ok).unwrap_or_else(|| {
            let scratch = tempfile::Builder::new().prefix("recheck-").tempdir()?;
            fs::create_dir(scratch.path().join(CWD)).map(|()| scratch)
        })
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// Keeps it if it is as good as new, and else deletes it.
    pub fn give_back(&self, scratch: TempDir) {
        let holds = |folder: &Path, count| {
            fs::read_dir(folder).is_ok_and(|entries| entries.count() == count)
                && folder
                    .symlink_metadata()
                    .is_ok_and(|m| m.is_dir() && !m.permissions().readonly())
        };
        if holds(scratch.path(), 1) && holds(&scratch.path().join(CWD), 0) {
            self.0.lock().push(scratch);
        }
    }
}

#[test]
fn only_an_untouched_folder_is_used_again() {
    let scratches = Scratches::default();
    for (left, is_reused) in [(None, true), (Some("cwd/file"), false), (Some("file"), false)] {
        let first = scratches.take().unwrap();
        let path = first.path().to_owned();
        left.inspect(|name| fs::write(path.join(name), "").unwrap());
        scratches.give_back(first);
        assert_eq!(scratches.take().unwrap().path() == path, is_reused, "{left:?}");
    }
}
