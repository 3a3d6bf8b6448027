//! A store of bytes under content hashes, which several runs may share.
//!
//! An entry appears by rename and carries a checksum, so a reader sees a whole entry or a miss.
//! Nothing here ever fails a run: a cache that cannot be written is only a slow one.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use blake3::{Hash, Hasher};
use parking_lot::Mutex;

use crate::base::platform;

/// Entries of another format are misses. Change it with the layout or the meaning of any entry.
const FORMAT: &str = "recheck cache 2";
const SHARDS: u64 = 256;
/// How stale an entry's time of last use may get before a hit renews it.
const RENEW_AFTER: Duration = Duration::from_secs(3600);
pub const DEFAULT_CAP: u64 = 2 << 30;
/// Tells backup programs to skip the folder.
const TAG_FILE: &str = "CACHEDIR.TAG";
const TAG: &str =
    "Signature: 8a477f597d28d172789f06886806bc55\n# recheck's cache. It is safe to delete.\n";

/// Hashes a sequence of fields, so that no two sequences give the same key.
#[derive(Clone)]
pub struct Key(Hasher);

impl Key {
    pub fn new(kind: &str) -> Self {
        Self::unversioned().with(FORMAT).with(kind)
    }

    /// For a digest that stays the same from release to release.
    pub fn unversioned() -> Self {
        Self(Hasher::new())
    }

    pub fn add(&mut self, field: impl AsRef<[u8]>) {
        let field = field.as_ref();
        self.0.update(&(field.len() as u64).to_le_bytes()).update(field);
    }

    pub fn with(mut self, field: impl AsRef<[u8]>) -> Self {
        self.add(field);
        self
    }

    pub fn hash(&self) -> Hash {
        self.0.finalize()
    }
}

#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    cap: u64,
    written: Mutex<Written>,
}

/// What this run has added.
#[derive(Debug, Default)]
struct Written {
    shards: BTreeSet<PathBuf>,
    bytes_since_trim: u64,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: usize,
    /// The space on disk of the entries and of their folders.
    pub bytes: u64,
}

struct Entry {
    path: PathBuf,
    /// On disk. The last used entry of a shard also stands for the folder, which goes with it.
    bytes: u64,
    used: SystemTime,
}

impl Cache {
    pub fn new(folder: PathBuf, cap: u64) -> Self {
        Self { folder, cap, written: Mutex::default() }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn cap(&self) -> u64 {
        self.cap
    }

    fn path(&self, key: &Hash) -> PathBuf {
        let hex = key.to_hex();
        self.folder.join(&hex[..2]).join(hex.as_str())
    }

    pub fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let key = key.hash();
        let mut file = File::open(self.path(&key)).ok()?;
        let mut stored = Vec::new();
        file.read_to_end(&mut stored).ok()?;
        let (sum, packed) = stored.split_first_chunk()?;
        if checksum(&key, packed) != *sum {
            return None;
        }
        if file.metadata().ok()?.modified().ok()?.elapsed().is_ok_and(|age| age > RENEW_AFTER) {
            let _ = file.set_modified(SystemTime::now());
        }
        lz4_flex::decompress_size_prepended(packed).ok()
    }

    /// Says whether it could.
    pub fn put(&self, key: &Key, value: &[u8]) -> bool {
        self.try_put(&key.hash(), value).is_ok()
    }

    fn try_put(&self, key: &Hash, value: &[u8]) -> io::Result<()> {
        let path = self.path(key);
        let shard = path.parent().unwrap_or(&self.folder);
        if !shard.is_dir() {
            fs::create_dir_all(shard)?;
        }
        let packed = lz4_flex::compress_prepend_size(value);
        let prefix = key.to_hex();
        // Its mode is private: lit's configuration holds the values of variables.
        let mut draft = tempfile::Builder::new().prefix(prefix.as_str()).tempfile_in(shard)?;
        draft.write_all(&[checksum(key, &packed).as_bytes(), &packed[..]].concat())?;
        let bytes = platform::size_on_disk(&draft.persist(&path)?.metadata()?);

        let mut written = self.written.lock();
        if written.shards.is_empty() {
            let _ = self.claim();
        }
        written.shards.insert(shard.to_owned());
        written.bytes_since_trim += bytes;
        // A long run must not outgrow the cap by much before it ends.
        if written.bytes_since_trim > self.cap / 10 {
            written.bytes_since_trim = 0;
            drop(written);
            self.trim();
        }
        Ok(())
    }

    /// Closes the folder to others and tags it, unless it holds files that are not the cache's.
    fn claim(&self) -> io::Result<()> {
        let (tag, shards) = (self.folder.join(TAG_FILE), BTreeSet::from_iter(self.shards()));
        let mut paths = fs::read_dir(&self.folder)?.flatten().map(|entry| entry.path());
        if !paths.all(|path| path == tag || shards.contains(&path)) {
            shards.iter().for_each(|shard| drop(platform::make_private(shard)));
            return Ok(());
        }
        platform::make_private(&self.folder)?;
        if tag.exists() { Ok(()) } else { fs::write(tag, TAG) }
    }

    fn shards(&self) -> impl Iterator<Item = PathBuf> {
        (0..SHARDS).map(|shard| self.folder.join(format!("{shard:02x}")))
    }

    fn entries(&self) -> Vec<Entry> {
        self.shards().flat_map(|shard| entries_in(&shard)).collect()
    }

    pub fn usage(&self) -> Usage {
        usage_of(&self.entries())
    }

    /// Removes every entry, and nothing else that the folder holds.
    pub fn clean(&self) -> io::Result<Usage> {
        let entries = self.entries();
        for entry in &entries {
            match fs::remove_file(&entry.path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => entry.path.parent().map(fs::remove_dir),
            };
        }
        Ok(usage_of(&entries))
    }

    /// Evicts the entries used longest ago until the cache fits its cap. Keys spread evenly, so
    /// the shards that this run wrote tell whether the whole cache needs a look.
    pub fn trim(&self) {
        let written = self.written.lock().shards.clone();
        if written.iter().all(|shard| usage_of(&entries_in(shard)).bytes <= self.cap / SHARDS) {
            return;
        }
        let mut entries = self.entries();
        let mut total = usage_of(&entries).bytes;
        if total > self.cap {
            entries.sort_by_key(|entry| entry.used);
            // The margin keeps the next run from having to do this again.
            for entry in entries {
                if total > self.cap / 10 * 9 && fs::remove_file(&entry.path).is_ok() {
                    total -= entry.bytes;
                    // Only an empty folder goes.
                    let _ = entry.path.parent().map(fs::remove_dir);
                }
            }
        }
    }
}

fn checksum(key: &Hash, packed: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), packed)
}

/// The entries of a shard, with the drafts that a killed run left.
fn entries_in(shard: &Path) -> Vec<Entry> {
    let is_ours =
        |name: &[u8]| name.get(..64).is_some_and(|hex| hex.iter().all(u8::is_ascii_hexdigit));
    let mut entries: Vec<Entry> = (fs::read_dir(shard).into_iter().flatten().flatten())
        .filter(|entry| is_ours(entry.file_name().as_encoded_bytes()))
        .filter_map(|entry| {
            let metadata = entry.metadata().ok()?;
            Some(Entry {
                path: entry.path(),
                bytes: platform::size_on_disk(&metadata),
                used: metadata.modified().ok()?,
            })
        })
        .collect();
    entries.sort_by_key(|entry| entry.used);
    if let (Some(last), Ok(folder)) = (entries.last_mut(), shard.metadata()) {
        last.bytes += platform::size_on_disk(&folder);
    }
    entries
}

fn usage_of(entries: &[Entry]) -> Usage {
    Usage { entries: entries.len(), bytes: entries.iter().map(|entry| entry.bytes).sum() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_or_misplaced_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().to_owned(), DEFAULT_CAP);
        let (a, b) = (Key::new("a"), Key::new("b"));
        cache.put(&a, b"first");
        cache.put(&b, b"second");
        assert_eq!(cache.get(&a).unwrap(), b"first");
        let whole = fs::read(cache.path(&a.hash())).unwrap();
        fs::write(cache.path(&b.hash()), &whole).unwrap();
        assert_eq!(cache.get(&b), None);
        for length in 0..whole.len() {
            fs::write(cache.path(&a.hash()), &whole[..length]).unwrap();
            assert_eq!(cache.get(&a), None);
        }
    }

    #[test]
    fn trimming_evicts_the_oldest_and_cleaning_spares_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().to_owned(), DEFAULT_CAP);
        let keys: Vec<Key> = (0..30).map(|n| Key::new("k").with([n])).collect();
        for (age, key) in keys.iter().enumerate() {
            cache.put(key, b"value");
            let file = File::open(cache.path(&key.hash())).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age as u64)).unwrap();
        }
        let cache = Cache { cap: cache.usage().bytes / 2, ..cache };
        cache.trim();
        assert!(cache.usage().bytes <= cache.cap);
        assert!(cache.get(&keys[0]).is_some() && cache.get(&keys[29]).is_none());
        let stranger = cache.path(&keys[0].hash()).with_file_name("notes.txt");
        fs::write(&stranger, "mine").unwrap();
        cache.clean().unwrap();
        assert_eq!(cache.usage(), Usage::default());
        assert!(stranger.exists());
    }
}
