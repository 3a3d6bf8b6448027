//! What git's `HEAD` has of the tests. One process for each repository answers for all of them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::base::checkout;
use crate::base::git::{Blobs, Repository};
use crate::base::text::decode_owned;

#[derive(Debug)]
pub enum Committed {
    /// The test is outside git, or git cannot be asked.
    Unknown,
    Absent,
    Text(String),
}

impl Committed {
    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub(super) fn digest(&self) -> String {
        self.text().map_or_else(|| format!("{self:?}"), |t| blake3::hash(t.as_bytes()).to_string())
    }
}

#[derive(Default)]
pub struct History {
    /// By the repository's root.
    readers: Mutex<HashMap<PathBuf, Option<Blobs>>>,
}

impl History {
    pub fn of(&self, test: &Path) -> Committed {
        self.at("HEAD", test)
    }

    /// What both sides of a test's merge conflict started from.
    pub fn base_of_conflict(&self, test: &Path) -> Committed {
        self.at(":1", test)
    }

    fn at(&self, state: &str, test: &Path) -> Committed {
        let ask = || {
            let real = test.canonicalize().ok()?;
            let root = checkout::repository_of(&real)?;
            let mut readers = self.readers.lock();
            let start = || Repository::rooted_at(root).blobs().ok();
            let reader = readers.entry(root.to_owned()).or_insert_with(start).as_mut()?;
            reader.at(state, real.strip_prefix(root).ok()?).ok()
        };
        match ask() {
            Some(Some(bytes)) => Committed::Text(decode_owned(bytes)),
            Some(None) => Committed::Absent,
            None => Committed::Unknown,
        }
    }
}
