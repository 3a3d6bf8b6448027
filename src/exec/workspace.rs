//! One version of a test while its commands run: its text, and a scratch folder.
//!
//! Commands are spelt with the test's real path. If the disk holds another text there, they get a
//! copy, whose path is turned back into the real one in what they print.

use std::borrow::Cow;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use memchr::memmem;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::inputs;
use super::scratch::{CWD, Scratches};
use crate::base::platform::{self, Stamp, from_os, to_os};
use crate::base::text::{decode, encode, is_word};
use crate::lit::paths::{self, Place};

/// The folder of `%t`, which lit puts in the one where commands start.
const OUTPUT: &str = "Output";

pub struct Workspace {
    /// The test's absolute path.
    path: PathBuf,
    /// The text that commands must see as `%s`.
    pub source: Arc<Vec<u8>>,
    /// Whether the file on disk holds that text.
    on_disk: bool,
    /// How many workspaces of this test came before it.
    serial: usize,
    scratches: Arc<Scratches>,
    /// Taken on first use, since cached commands need none.
    scratch: OnceLock<Result<TempDir, String>>,
    stand_in: OnceLock<Result<PathBuf, String>>,
    copies: AtomicUsize,
    digest: OnceLock<blake3::Hash>,
    /// Of the text as IR and as MIR.
    code_digests: [OnceLock<Option<blake3::Hash>>; 2],
    names_files: OnceLock<bool>,
}

impl Drop for Workspace {
    fn drop(&mut self) {
        if let Some(Ok(scratch)) = self.scratch.take() {
            self.scratches.give_back(scratch);
        }
    }
}

impl Workspace {
    pub fn new(
        path: PathBuf,
        source: Arc<Vec<u8>>,
        on_disk: bool,
        serial: usize,
        scratches: Arc<Scratches>,
    ) -> Self {
        let (scratch, stand_in, copies, digest, code_digests, names_files) = Default::default();
        Self {
            path,
            source,
            on_disk,
            serial,
            scratches,
            scratch,
            stand_in,
            copies,
            digest,
            code_digests,
            names_files,
        }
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

    pub fn digest(&self) -> blake3::Hash {
        *self.digest.get_or_init(|| blake3::hash(&self.source))
    }

    /// The digest of the text without its comments, where those are certain.
    pub fn code_digest(&self, is_mir: bool) -> Option<blake3::Hash> {
        *self.code_digests[usize::from(is_mir)]
            .get_or_init(|| super::comments::digest(&self.source, is_mir))
    }

    /// Whether the text can make a tool read other files.
    pub fn names_files(&self) -> bool {
        *self.names_files.get_or_init(|| inputs::names_files(&self.source))
    }

    /// Whether a command that read the test's path has seen the text.
    pub fn is_intact(&self) -> bool {
        !self.on_disk || fs::read(&self.path).is_ok_and(|bytes| bytes == *self.source)
    }

    fn scratch(&self) -> io::Result<&Path> {
        let take =
            || self.scratches.take().map_err(|e| format!("cannot make a temporary folder: {e}"));
        let made = self.scratch.get_or_init(take);
        made.as_ref().map(TempDir::path).map_err(|message| io::Error::other(message.clone()))
    }

    /// The path of the scratch folder, if one has been made.
    pub fn scratch_path(&self) -> Option<String> {
        Some(from_os(self.scratch.get()?.as_ref().ok()?.path()))
    }

    pub fn is_scratch(&self, word: &str) -> bool {
        self.scratch_path().is_some_and(|scratch| word.contains(&scratch))
    }

    /// A path in the scratch folder that no command knows.
    pub fn private_path(&self) -> io::Result<PathBuf> {
        Ok(self.scratch()?.join(self.copies.fetch_add(1, Ordering::Relaxed).to_string()))
    }

    /// The folder in which commands start.
    pub fn cwd(&self) -> io::Result<PathBuf> {
        Ok(self.scratch()?.join(CWD))
    }

    /// Whether no command has put a file there, for another to read.
    pub fn cwd_is_empty(&self) -> bool {
        let Some(Ok(scratch)) = self.scratch.get() else { return true };
        let entries = fs::read_dir(scratch.path().join(CWD));
        entries.is_ok_and(|entries| entries.flatten().all(|entry| entry.file_name() == OUTPUT))
    }

    /// The state of all that commands have made, apart from one file.
    pub fn scratch_files(&self, except: Option<&Path>) -> Vec<(PathBuf, Option<Stamp>)> {
        let entries = self.cwd().into_iter().flat_map(|cwd| WalkDir::new(cwd).sort_by_file_name());
        let state = |entry: walkdir::DirEntry| {
            let stamp =
                entry.path().symlink_metadata().ok().filter(|m| !m.is_dir()).map(|m| Stamp::of(&m));
            (entry.into_path(), stamp)
        };
        entries.flatten().filter(|entry| Some(entry.path()) != except).map(state).collect()
    }

    /// Whether output has the test's path in a string of IR or assembly. The string's length is
    /// then in the output too, and cannot be turned back into that of the real path.
    pub fn is_path_in_data(&self, output: &[u8]) -> bool {
        memmem::find_iter(output, from_os(self.folder()).as_bytes()).any(|at| {
            let line = &output[memchr::memrchr(b'\n', &output[..at]).unwrap_or(0)..at];
            [" c\"", ".asci"].iter().any(|mark| memmem::find(line, mark.as_bytes()).is_some())
        })
    }

    /// Lets commands find what these words name beside the test, as if they had started there.
    /// Says whether there is any.
    pub fn link_neighbours<'w>(&self, words: impl Iterator<Item = &'w str>) -> io::Result<bool> {
        let mut has_any = false;
        for name in
            words.filter_map(|word| word.trim_start_matches(['@', '.', '/']).split('/').next())
        {
            let (real, is_plain) = (self.folder().join(to_os(name)), !matches!(name, "" | OUTPUT));
            if is_plain && real.exists() && !self.cwd()?.join(to_os(name)).exists() {
                let original = PathBuf::from(to_os(&self.relocate(&from_os(real), false)?));
                let here = self.cwd()?.join(to_os(name));
                // A command may write to the name, which through a link would change the tree.
                match original.is_file() {
                    true => drop(fs::copy(original, here)?),
                    false => platform::link(&original, &here)?,
                }
                has_any = true;
            }
        }
        Ok(has_any)
    }

    /// Writes a version of the test, under the test's name, to a folder of its own. Each workspace's
    /// has a path of another length, so that a check which holds that length fails here too.
    fn copy(&self, bytes: &[u8]) -> io::Result<PathBuf> {
        let mut folder = self.private_path()?.into_os_string();
        folder.push("__".repeat(self.serial % 32));
        folder.push(if folder.len() == self.folder().as_os_str().len() { "_" } else { "" });
        let folder = PathBuf::from(folder);
        fs::create_dir(&folder)?;
        let path = folder.join(to_os(&self.name()));
        fs::write(&path, bytes).map(|()| path)
    }

    /// Like [`Self::copy`], but with links to what the text may name beside or above the test.
    /// A script finds `%S` by the copy's path, where a RUN line is given the real one.
    pub fn copy_among_neighbours(&self, bytes: &[u8], for_script: bool) -> io::Result<PathBuf> {
        let alone = self.copy(bytes)?;
        let mentions = |word: &[u8]| memmem::find(bytes, word).is_some();
        // A header that is included may name any other.
        let includes = ["include \"", "include\"", "import \"", "embed \"", "incbin \""]
            .iter()
            .any(|word| mentions(word.as_bytes()));
        if !includes && !(for_script && (mentions(b"%S") || mentions(b"%p"))) {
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
                if name != next
                    && ((includes && real.len() == 1) || mentions(name.as_encoded_bytes()))
                {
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
            let folder = self.cwd()?.join(OUTPUT);
            fs::create_dir_all(&folder).map(|()| folder)
        };
        paths::substitute(word, |place| {
            Ok(from_os(match place {
                Place::Test => self.path.clone(),
                Place::TestFolder => self.folder().to_owned(),
                Place::Temp => temp_folder()?.join(to_os(&format!("{}.tmp", self.name()))),
                Place::TempFolder => temp_folder()?,
            }))
        })
    }

    /// A text with the test's path turned into that of a copy, if the disk holds another version
    /// or the command `may_litter` the test's folder.
    pub fn relocate(&self, text: &str, may_litter: bool) -> io::Result<String> {
        let real = from_os(&self.path);
        if (self.on_disk && !may_litter) || !text.contains(&real) {
            return Ok(text.to_owned());
        }
        let make =
            || self.copy_among_neighbours(&self.source, false).map_err(|error| error.to_string());
        let copy = from_os(
            self.stand_in.get_or_init(make).as_ref().map_err(|e| io::Error::other(e.clone()))?,
        );
        let mut pieces = text.split(&real);
        let mut moved = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            // `%s.expected` is another file.
            let is_longer = piece.starts_with(|c| is_word(c) || matches!(c, '.' | '-'));
            moved.extend([if is_longer { &real } else { &copy }, piece]);
        }
        Ok(moved)
    }

    /// What a command printed, as if it had been given the real path. An object file, in which
    /// lengths matter, stays as it is.
    pub fn with_real_path(&self, printed: Vec<u8>) -> Vec<u8> {
        let copy = self.stand_in.get().and_then(|copy| copy.as_ref().ok()?.parent());
        let Some(copy) = copy.map(|folder| from_os(folder.join(""))) else { return printed };
        if memmem::find(&printed, copy.as_bytes()).is_none() || printed.contains(&0) {
            return printed;
        }
        Cow::into_owned(encode(&decode(&printed).replace(&copy, &from_os(self.folder().join("")))))
    }
}
