//! What a program is, for a cache key: its bytes and those of the libraries that it loads.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::Duration;

use aho_corasick::AhoCorasick;
use blake3::Hash;
use parking_lot::Mutex;
use rayon::prelude::*;
use xxhash_rust::xxh3::Xxh3Default;

use super::cache::{Cache, Key};
use super::environment::{VariableMap, guides_loader, inherited};
use crate::base::platform::{self, Stamp};

/// Longer than a tick of any file system's clock. A file changed more recently than this could
/// change again and keep its stamp.
const SETTLING_TIME: Duration = Duration::from_secs(2);
const PIECE_BYTES: u64 = 12 << 20;

/// A program's file, with the variables that lead it to its libraries.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Executable {
    pub path: PathBuf,
    loader: Vec<(OsString, OsString)>,
}

impl Executable {
    pub fn new(path: PathBuf, variables: &VariableMap) -> Self {
        let loader = variables.iter().filter(|(name, _)| guides_loader(name));
        Self { path, loader: loader.map(|(name, value)| (name.clone(), value.clone())).collect() }
    }

    /// As recheck itself would start it.
    pub fn at(path: &Path) -> Self {
        Self::new(path.to_owned(), &inherited().collect())
    }

    /// `None` if they cannot be told.
    pub fn libraries(&self) -> Option<Vec<PathBuf>> {
        platform::loaded_libraries(&self.path.canonicalize().ok()?, &self.loader)
    }
}

#[derive(Debug)]
pub struct Identity {
    pub digest: Hash,
    files: Vec<Member>,
}

#[derive(Debug)]
struct Member {
    /// As it is opened, so that a symbolic link that is pointed elsewhere is noticed.
    path: PathBuf,
    stamp: Stamp,
    content: Hash,
    /// A stamp that vouches for the content by itself.
    trusted: Mutex<Option<Stamp>>,
}

impl Identity {
    /// `None` when in doubt.
    pub fn of(executable: &Executable, cache: &Cache) -> Option<Self> {
        let program = &executable.path;
        let paths = std::iter::once(program.to_owned()).chain(executable.libraries()?);
        let files: Vec<Member> =
            paths.map(|path| Member::of(path, cache)).collect::<Option<_>>()?;
        let memo = Key::new("does the work").with(files[0].content.as_bytes());
        let verdict = cache.get(&memo).or_else(|| {
            let verdict = vec![u8::from(does_its_own_work(program, files.len() > 1)?)];
            cache.put(&memo, &verdict);
            Some(verdict)
        });
        if verdict? != [1] {
            log::debug!(
                "{} may only start another program, so it is not cached",
                program.display()
            );
            return None;
        }
        // One binary may act as several tools, by the name it is started under.
        let mut key = Key::new("program").with(program.file_name()?.as_encoded_bytes());
        files.iter().for_each(|file| key.add(file.content.as_bytes()));
        Some(Self { digest: key.hash(), files })
    }

    /// The digest of one file, without the libraries that it loads.
    pub fn of_file(path: PathBuf, cache: &Cache) -> Option<Hash> {
        Member::of(path, cache).map(|file| file.content)
    }

    /// Whether the program is still what it was, or has been relinked since.
    pub fn is_current(&self) -> bool {
        self.files.iter().all(Member::is_current)
    }
}

impl Member {
    fn of(path: PathBuf, cache: &Cache) -> Option<Self> {
        let before = stamp(&path)?;
        let settled = has_settled(&before);
        let memo =
            Key::new("file").with(path.as_os_str().as_encoded_bytes()).with(format!("{before:?}"));
        let remembered = cache.get(&memo).and_then(|bytes| Hash::from_slice(&bytes).ok());
        let content = remembered
            .or_else(|| content(&path).filter(|_| stamp(&path).as_ref() == Some(&before)))?;
        if settled && remembered.is_none() {
            cache.put(&memo, content.as_bytes());
        }
        let trusted = Mutex::new(settled.then(|| before.clone()));
        Some(Self { path, stamp: before, content, trusted })
    }

    fn is_current(&self) -> bool {
        let Some(now) = stamp(&self.path) else { return false };
        // A new hard link or mode moves the change time alone. The content then decides.
        if (Stamp { changed: self.stamp.changed, ..now.clone() }) != self.stamp {
            return false;
        }
        let mut trusted = self.trusted.lock();
        if trusted.as_ref() == Some(&now) {
            return true;
        }
        let settled = has_settled(&now);
        let same = content(&self.path) == Some(self.content);
        *trusted = (settled && same).then_some(now);
        same
    }
}

/// Whether a program is the tool itself, rather than a compiled shim that starts one which its
/// bytes say nothing of. It is if it holds code of LLVM or GNU, or has no way to start a program.
pub fn does_its_own_work(program: &Path, is_dynamic: bool) -> Option<bool> {
    const MAKERS: [&str; 3] = ["_ZN4llvm", "LLVM ERROR", "gnu.org/"];
    const STARTERS: [&str; 7] =
        ["execv", "execl", "posix_spawn", "popen", "system\0", "syscall\0", "dlopen"];
    let search = AhoCorasick::new(MAKERS.iter().chain(&STARTERS)).ok()?;
    let mut may_start = !is_dynamic;
    for found in search.stream_find_iter(File::open(program).ok()?) {
        if found.ok()?.pattern().as_usize() < MAKERS.len() {
            return Some(true);
        }
        may_start = true;
    }
    Some(!may_start)
}

pub fn has_settled(stamp: &Stamp) -> bool {
    stamp.changed.is_some_and(|time| time.elapsed().is_ok_and(|age| age > SETTLING_TIME))
}

/// What changes when a file is built again. A new link to it moves its change time alone.
pub fn link_stamp(path: &Path) -> Option<Stamp> {
    Some(Stamp { changed: None, ..stamp(path)? })
}

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().as_ref().map(Stamp::of)
}

/// Every command waits for this, and libLLVM is large, so its pieces are hashed side by side.
/// A compiler is trusted, so the hash need only be safe from accidents.
fn content(path: &Path) -> Option<Hash> {
    let piece = |index: u64| {
        let mut file = File::open(path).ok()?;
        file.seek(SeekFrom::Start(index * PIECE_BYTES)).ok()?;
        let mut reader = BufReader::with_capacity(128 << 10, file.take(PIECE_BYTES));
        let mut hasher = Xxh3Default::new();
        while let bytes @ [_, ..] = reader.fill_buf().ok()? {
            let length = bytes.len();
            hasher.update(bytes);
            reader.consume(length);
        }
        Some(hasher.digest128())
    };
    let count = fs::metadata(path).ok()?.len().div_ceil(PIECE_BYTES).max(1);
    // A thread of the pool that waited for others could take up work that needs this very result.
    let pieces: Vec<Option<u128>> = match rayon::current_thread_index() {
        None => (0..count).into_par_iter().map(piece).collect(),
        Some(_) => (0..count).map(piece).collect(),
    };
    let whole = pieces
        .into_iter()
        .try_fold(Key::new("pieces"), |key, hash| Some(key.with(hash?.to_le_bytes())));
    whole.map(|key| key.hash())
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_new_link_is_no_relink_but_new_content_is() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("library");
        fs::write(&path, "old").unwrap();
        let member =
            Member::of(path.clone(), &Cache::new(folder.path().join("cache"), 1 << 20)).unwrap();
        std::thread::sleep(Duration::from_millis(20));
        fs::hard_link(&path, folder.path().join("link")).unwrap();
        assert!(member.is_current());
        fs::write(&path, "new").unwrap();
        let file = File::options().write(true).open(&path).unwrap();
        file.set_modified(member.stamp.modified.unwrap()).unwrap();
        assert!(!member.is_current());
    }

    #[test]
    fn a_byte_in_the_last_piece_counts() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut ending_in = |byte: &[u8]| {
            file.seek(SeekFrom::Start(2 * PIECE_BYTES)).unwrap();
            file.write_all(byte).unwrap();
            content(file.path()).unwrap()
        };
        let [first, other, again] = [b"a", b"b", b"a"].map(|byte| ending_in(byte));
        assert!(first == again && first != other);
    }
}
