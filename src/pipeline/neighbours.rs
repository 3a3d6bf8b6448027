//! The files that a test's RUN lines name, and the tests that name a file.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use memchr::memmem;
use parking_lot::Mutex;

use crate::base::files::read_file;
use crate::base::platform::{from_os, to_os};
use crate::base::text::decode;
use crate::lit::paths::{self, Place};
use crate::lit::shell::Command;
use crate::model::Test;

/// For each real path, the absolute paths of the tests that name it.
type Readers = HashMap<PathBuf, BTreeSet<PathBuf>>;

/// Nothing is read until a test is about to change, or to be called dead in part.
#[derive(Default)]
pub struct Neighbours {
    selection: OnceLock<Vec<PathBuf>>,
    in_selection: OnceLock<Readers>,
    by_folder: Mutex<HashMap<PathBuf, Arc<OnceLock<Readers>>>>,
}

impl Neighbours {
    /// Gives it the absolute paths of the selected tests.
    pub fn select(&self, tests: impl Iterator<Item = PathBuf>) {
        self.selection.get_or_init(|| tests.collect());
    }

    /// The other tests of this one's folder, or of the selection, whose RUN lines name it.
    pub fn readers_of(&self, test: &Path) -> BTreeSet<PathBuf> {
        let (Ok(real), Some(folder)) = (test.canonicalize(), test.parent()) else {
            return BTreeSet::new();
        };
        let selection = self.selection.get().map_or(&[][..], Vec::as_slice);
        let selected = self.in_selection.get_or_init(|| index(selection.iter().cloned()));
        let slot = self.by_folder.lock().entry(folder.to_owned()).or_default().clone();
        let beside = slot.get_or_init(|| {
            let seen: BTreeSet<_> =
                selection.iter().filter(|t| t.parent() == Some(folder)).collect();
            let files = folder.read_dir().into_iter().flatten().flatten().map(|e| e.path());
            index(files.filter(|file| !seen.contains(file)))
        });
        let all = [selected, beside].into_iter().filter_map(|readers| readers.get(&real)).flatten();
        all.filter(|reader| reader.canonicalize().is_ok_and(|own| own != real)).cloned().collect()
    }
}

fn index(tests: impl Iterator<Item = PathBuf>) -> Readers {
    let mut readers = Readers::new();
    for path in tests {
        let Ok(bytes) = read_file(&path) else { continue };
        if ["%S/", "%p/", "%/S/", "%/p/"]
            .iter()
            .all(|s| memmem::find(&bytes, s.as_bytes()).is_none())
        {
            continue;
        }
        let (name, text) = (from_os(path.file_name().unwrap_or_default()), decode(&bytes));
        for (_, file) in Test::read(&name, &text).iter().flat_map(|test| named_files(test, &path)) {
            readers.entry(file).or_default().insert(path.clone());
        }
    }
    readers
}

/// Each existing file or folder that the RUN lines name from the test's folder: as they spell it,
/// and by its real path.
pub fn named_files(test: &Test, path: &Path) -> BTreeSet<(String, PathBuf)> {
    let folder = from_os(path.parent().unwrap_or(path));
    let words = test.script.runs.iter().flat_map(|run| run.commands()).flat_map(Command::texts);
    let pieces = words.flat_map(|word| word.split([',', '=', ':', ';', '<', '>']));
    let resolve = |piece: &str| {
        let spelt = &piece[piece.find('%')?..];
        let in_folder =
            |place| if place == Place::TestFolder { Ok(folder.clone()) } else { Err(()) };
        let filled = paths::substitute(spelt, in_folder).ok()?;
        let is_below = filled.strip_prefix(&folder).is_some_and(|rest| rest.len() > 1);
        Some((
            spelt.to_owned(),
            Path::new(&to_os(&filled)).canonicalize().ok().filter(|_| is_below)?,
        ))
    };
    pieces.filter_map(resolve).collect()
}
