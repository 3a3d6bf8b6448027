//! What recheck asks of git. It never changes a repository.
//!
//! A revision is turned into an object id before any other command sees it, and paths follow `--`
//! with pathspec magic off, so neither can be taken for an option or a pattern.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use xshell::{Cmd, Shell};

use crate::base::text::{decode, excerpt};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot run git: {0}; install it, or put it on PATH")]
    Start(String),
    #[error("git finds no work tree at {}; run this inside a checkout\n{message}", folder.display())]
    NoRepository { folder: PathBuf, message: String },
    #[error("`{0}` is not a revision of this repository; `git log --oneline` lists some")]
    UnknownRevision(String),
    #[error("git {command} failed: {message}")]
    Failed { command: String, message: String },
    #[error("cannot read from git cat-file: {0}")]
    Read(#[from] io::Error),
}

/// The hexadecimal name of a commit, a tree or a blob.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ObjectId(String);

/// The later side of a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Commit(ObjectId),
    Index,
    /// With the files that are neither tracked nor ignored.
    WorkTree,
}

/// A regular file on one side of a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Relative to the root.
    pub path: PathBuf,
    /// `None` if its content is only in the work tree.
    pub blob: Option<ObjectId>,
}

/// A file that was added, deleted, changed or renamed. At least one side is there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

#[derive(Debug)]
pub struct Repository {
    /// Where git runs. A hook's `GIT_INDEX_FILE` and the user's paths are relative to it.
    folder: PathBuf,
    root: PathBuf,
}

impl Repository {
    /// The repository whose work tree holds this folder.
    pub fn discover(folder: &Path) -> Result<Self, Error> {
        let mut repository = Self { folder: folder.to_owned(), root: PathBuf::new() };
        match repository.run(["rev-parse", "--show-toplevel"]) {
            Ok(root) => repository.root = path_from(root.strip_suffix(b"\n").unwrap_or(&root)),
            Err(Error::Failed { message, .. }) => {
                return Err(Error::NoRepository { folder: folder.to_owned(), message });
            }
            Err(error) => return Err(error),
        }
        Ok(repository)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The commit that a revision names.
    pub fn commit(&self, revision: &str) -> Result<ObjectId, Error> {
        let unknown = || Error::UnknownRevision(revision.to_owned());
        if revision.starts_with(['-', '^']) {
            return Err(unknown());
        }
        // Two steps, because a suffix would become part of a search such as `:/fix`.
        let verify = |name: &str| self.id(["rev-parse", "--verify", "--quiet", name]);
        match verify(revision).and_then(|id| verify(&format!("{}^{{commit}}", id.0))) {
            Err(Error::Failed { .. }) => Err(unknown()),
            result => result,
        }
    }

    /// `HEAD`, or the empty tree before the first commit.
    pub fn head(&self) -> Result<ObjectId, Error> {
        self.commit("HEAD").or_else(|_| self.id(["hash-object", "-t", "tree", "--stdin"]))
    }

    pub fn merge_base(&self, one: &ObjectId, other: &ObjectId) -> Result<ObjectId, Error> {
        self.id(["merge-base", &one.0, &other.0]).map_err(|error| match error {
            Error::Failed { command, message } if message.is_empty() => {
                let message = "no common ancestor; if the clone is shallow, fetch more history";
                Error::Failed { command, message: message.to_owned() }
            }
            error => error,
        })
    }

    /// The regular files that differ, under these paths or, given none, in the whole repository.
    pub fn changes(
        &self,
        old: &ObjectId,
        new: &State,
        paths: &[PathBuf],
    ) -> Result<Vec<Change>, Error> {
        let mut words = vec!["diff", "--raw", "-z", "--no-abbrev", "--find-renames"];
        match new {
            State::Commit(new) => words.extend([old.0.as_str(), &new.0]),
            State::Index => words.extend(["--cached", &old.0]),
            State::WorkTree => words.push(&old.0),
        }
        words.push("--");
        let mut changes = parse_raw_diff(&self.run_on(&words, paths)?);
        if *new == State::WorkTree {
            let words = ["ls-files", "-z", "--others", "--exclude-standard", "--full-name", "--"];
            let everywhere = [self.root.clone()];
            let listed = self.run_on(&words, if paths.is_empty() { &everywhere } else { paths })?;
            let untracked = listed.split(|&byte| byte == 0).map(path_from);
            changes.extend(
                untracked
                    .filter(|path| {
                        self.root.join(path).symlink_metadata().is_ok_and(|m| m.is_file())
                    })
                    .map(|path| Change { old: None, new: Some(Entry { path, blob: None }) }),
            );
        }
        Ok(changes)
    }

    /// Starts the one process that reads any number of blobs.
    pub fn blobs(&self) -> Result<Blobs, Error> {
        let shell = self.shell()?;
        let mut process = Command::from(git(&shell).args(["cat-file", "--batch"]))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(|error| Error::Start(error.to_string()))?;
        let answers = process.stdout.take().ok_or_else(|| io::Error::other("it has no output"))?;
        Ok(Blobs { process, answers: BufReader::new(answers) })
    }

    fn shell(&self) -> Result<Shell, Error> {
        let shell = Shell::new().map_err(|error| Error::Start(error.to_string()))?;
        shell.change_dir(&self.folder);
        Ok(shell)
    }

    fn id<const N: usize>(&self, words: [&str; N]) -> Result<ObjectId, Error> {
        Ok(ObjectId(decode(&self.run(words)?).trim().to_owned()))
    }

    fn run<const N: usize>(&self, words: [&str; N]) -> Result<Vec<u8>, Error> {
        self.run_on(&words, &[])
    }

    fn run_on(&self, words: &[&str], paths: &[PathBuf]) -> Result<Vec<u8>, Error> {
        let shell = self.shell()?;
        let output = (git(&shell).args(words).args(paths).ignore_status().secret().output())
            .map_err(|error| Error::Start(error.to_string()))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let command = words.first().copied().unwrap_or_default().to_owned();
        Err(Error::Failed { command, message: excerpt(&decode(&output.stderr), 5) })
    }
}

fn git(shell: &Shell) -> Cmd<'_> {
    shell.cmd("git").args(["--literal-pathspecs", "-c", "diff.relative=false"]).quiet()
}

#[cfg(unix)]
fn path_from(bytes: &[u8]) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::new(&*String::from_utf8_lossy(bytes)).into()
}

/// Reads records of `:MODE MODE ID ID STATUS`, a path and, for a rename or a copy, another.
fn parse_raw_diff(output: &[u8]) -> Vec<Change> {
    let entry = |mode: &str, id: &str, path: &[u8]| {
        let blob = id.contains(|digit| digit != '0').then(|| ObjectId(id.to_owned()));
        mode.starts_with("100").then(|| Entry { path: path_from(path), blob })
    };
    let mut changes = Vec::new();
    let mut fields = output.split(|&byte| byte == 0);
    while let (Some(header), Some(old_path)) = (fields.next(), fields.next()) {
        let header = decode(header);
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, status] = words[..] else { break };
        let new_path = if status.starts_with(['R', 'C']) { fields.next() } else { None };
        let old = entry(old_mode, old_id, old_path);
        let new = entry(new_mode, new_id, new_path.unwrap_or(old_path));
        if old.is_some() || new.is_some() {
            changes.push(Change { old, new });
        }
    }
    changes
}

/// A running `git cat-file --batch`. It answers one request at a time, so memory stays small.
#[derive(Debug)]
pub struct Blobs {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    pub fn read(&mut self, blob: &ObjectId) -> io::Result<Vec<u8>> {
        let requests = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        requests.write_all(format!("{}\n", blob.0).as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size: u64 = (header.split_whitespace().nth(2).and_then(|size| size.parse().ok()))
            .ok_or_else(|| io::Error::other(format!("git does not have the object {}", blob.0)))?;
        // An answer ends with a newline of git's, and must be consumed even if it is refused.
        let mut answer = self.answers.by_ref().take(size + 1);
        if size > crate::base::limits::FILE_BYTES {
            io::copy(&mut answer, &mut io::sink())?;
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut content = vec![0; size as usize + 1];
        answer.read_exact(&mut content)?;
        content.pop();
        Ok(content)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. It has nothing more to tell.
        let _ = self.process.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scratch(files: &[(&str, &str)]) -> (tempfile::TempDir, Repository) {
        let folder = tempfile::tempdir().unwrap();
        let outside = Repository { folder: folder.path().into(), root: PathBuf::new() };
        outside.run(["init"]).unwrap();
        for (name, text) in files {
            std::fs::write(folder.path().join(name), text).unwrap();
        }
        outside.run(["add", "--all"]).unwrap();
        let repository = Repository::discover(folder.path()).unwrap();
        (folder, repository)
    }

    fn commit(repository: &Repository) -> ObjectId {
        let identity = ["-c", "user.name=T", "-c", "user.email=t@example.invalid"];
        let words = [&identity[..], &["commit", "--no-gpg-sign", "--no-verify", "-m", "t"]];
        repository.run_on(&words.concat(), &[]).unwrap();
        repository.commit("HEAD").unwrap()
    }

    fn new_paths(changes: &[Change]) -> Vec<&str> {
        changes.iter().flat_map(|c| &c.new).map(|entry| entry.path.to_str().unwrap()).collect()
    }

    #[test]
    fn the_index_and_the_work_tree_are_told_apart() {
        let (folder, repository) = scratch(&[("a.ll", "committed")]);
        let head = commit(&repository);
        std::fs::write(folder.path().join("a.ll"), "staged").unwrap();
        repository.run(["add", "a.ll"]).unwrap();
        std::fs::write(folder.path().join("a.ll"), "only saved").unwrap();
        std::fs::write(folder.path().join("new.ll"), "").unwrap();

        let staged = repository.changes(&head, &State::Index, &[]).unwrap();
        let mut blobs = repository.blobs().unwrap();
        let mut read = |side: &Option<Entry>| blobs.read(&side.clone().unwrap().blob.unwrap());
        assert_eq!(read(&staged[0].old).unwrap(), b"committed");
        assert_eq!(read(&staged[0].new).unwrap(), b"staged");

        let saved = repository.changes(&head, &State::WorkTree, &[]).unwrap();
        assert_eq!(new_paths(&saved), ["a.ll", "new.ll"]);
        assert_eq!(saved[0].new.as_ref().unwrap().blob, None);
    }

    #[test]
    fn a_rename_has_both_paths() {
        let (_folder, repository) = scratch(&[("old.ll", "text\n")]);
        let before = commit(&repository);
        repository.run(["mv", "old.ll", "new é.ll"]).unwrap();
        let changes =
            repository.changes(&before, &State::Commit(commit(&repository)), &[]).unwrap();
        assert_eq!(new_paths(&changes), ["new é.ll"]);
        assert_eq!(changes[0].old.as_ref().unwrap().path, Path::new("old.ll"));
    }

    #[cfg(unix)]
    #[test]
    fn paths_and_revisions_are_never_options_or_patterns() {
        let (_folder, repository) = scratch(&[("--cached", ""), ("*.ll", ""), ("a\nb.ll", "")]);
        let empty = repository.head().unwrap();
        for name in ["--cached", "*.ll", "a\nb.ll"] {
            let changes = repository.changes(&empty, &State::Index, &[name.into()]).unwrap();
            assert_eq!(new_paths(&changes), [name]);
        }
        commit(&repository);
        for revision in ["--all", "^HEAD", "HEAD:*.ll", "nonesuch"] {
            assert!(matches!(repository.commit(revision), Err(Error::UnknownRevision(_))));
        }
    }
}
