//! What recheck asks of git. It never changes a repository.
//!
//! A revision is turned into an object id before any other command sees it, and paths follow `--`
//! with pathspec magic off, so neither can be taken for an option or a pattern.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use xshell::{Cmd, Shell};

use crate::base::checkout;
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

impl ObjectId {
    pub fn short(&self) -> String {
        self.0.chars().take(12).collect()
    }
}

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
    /// A hook's variables describe only the repository in which it runs.
    ignores_hook: bool,
}

impl Repository {
    /// The repository whose work tree holds this folder.
    pub fn discover(folder: &Path) -> Result<Self, Error> {
        let mut repository = Self::at(folder, false);
        match repository.run(["rev-parse", "--show-toplevel"]) {
            Ok(root) => repository.root = path_from(root.strip_suffix(b"\n").unwrap_or(&root)),
            Err(Error::Failed { message, .. }) => {
                return Err(Error::NoRepository { folder: folder.to_owned(), message });
            }
            Err(error) => return Err(error),
        }
        Ok(repository)
    }

    /// The repository with this root, whichever one a hook's variables describe.
    pub fn rooted_at(root: &Path) -> Self {
        Self::at(root, true)
    }

    fn at(root: &Path, ignores_hook: bool) -> Self {
        Self { folder: root.to_owned(), root: root.to_owned(), ignores_hook }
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
        self.commit("HEAD").or_else(|_| self.empty_tree())
    }

    fn empty_tree(&self) -> Result<ObjectId, Error> {
        self.id(["hash-object", "-t", "tree", "--stdin"])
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
            let untracked = fields(&listed).map(path_from);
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

    /// The files with unresolved conflicts under these paths, relative to the root.
    pub fn unmerged(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let listed = self.run_on(&["diff", "--name-only", "-z", "--diff-filter=U", "--"], paths)?;
        Ok(fields(&listed).map(path_from).collect())
    }

    /// The files at or below these paths that the index lacks, or has in another version.
    pub fn unstaged(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let words = ["ls-files", "-z", "--modified", "--others", "--full-name", "--"];
        Ok(fields(&self.run_on(&words, paths)?).map(path_from).collect())
    }

    /// The files below these paths that `git status` shows, relative to the root.
    pub fn touched(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>, Error> {
        let words =
            "--no-optional-locks status --porcelain -z --no-renames -uall --ignore-submodules --";
        let listed = self.run_on(&Vec::from_iter(words.split(' ')), paths)?;
        Ok(fields(&listed).filter_map(|entry| entry.get(3..)).map(path_from).collect())
    }

    /// The submodules that are checked out, each with what `commit` has it at.
    pub fn submodules(&self, commit: &ObjectId) -> Result<Vec<(Self, ObjectId)>, Error> {
        if !self.root.join(".gitmodules").is_file() {
            return Ok(Vec::new());
        }
        let top = Self::at(&self.root, self.ignores_hook);
        let settings = top.run(["config", "-z", "--file", ".gitmodules", "--list"])?;
        let path_in = |setting: &[u8]| {
            let (key, value) = setting.split_at(memchr::memchr(b'\n', setting)?);
            key.ends_with(b".path").then(|| path_from(&value[1..]))
        };
        let mut found = Vec::new();
        for path in fields(&settings).filter_map(path_in) {
            let submodule = Self::at(&self.root.join(&path), true);
            if checkout::is_repository(&submodule.root) {
                let words = ["ls-tree", "-z", &commit.0, "--"];
                let entry = top.run_on(&words, &[path])?;
                let old = match decode(&entry).split_whitespace().collect::<Vec<_>>()[..] {
                    [_, "commit", id, ..] => ObjectId(id.to_owned()),
                    _ => submodule.empty_tree()?,
                };
                found.push((submodule, old));
            }
        }
        Ok(found)
    }

    /// Starts the one process that reads any number of blobs.
    pub fn blobs(&self) -> Result<Blobs, Error> {
        let shell = self.shell()?;
        let mut process = Command::from(self.git(&shell).args(["cat-file", "--batch"]))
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
        let output = (self.git(&shell).args(words).args(paths).ignore_status().secret().output())
            .map_err(|error| Error::Start(error.to_string()))?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let command = words.first().copied().unwrap_or_default().to_owned();
        Err(Error::Failed { command, message: excerpt(&decode(&output.stderr), 5) })
    }

    fn git<'s>(&self, shell: &'s Shell) -> Cmd<'s> {
        let git = shell.cmd("git").args(["--literal-pathspecs", "-c", "diff.relative=false"]);
        let foreign = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"];
        foreign.iter().filter(|_| self.ignores_hook).fold(git.quiet(), Cmd::env_remove)
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|field| !field.is_empty())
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
    let mut fields = fields(output);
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
        let missing = || io::Error::other(format!("git does not have the object {}", blob.0));
        self.find(blob.0.as_bytes())?.ok_or_else(missing)
    }

    /// What a commit, or a stage of the index such as `:1`, has at a path from the root.
    pub fn at(&mut self, state: &str, path: &Path) -> io::Result<Option<Vec<u8>>> {
        match path.as_os_str().as_encoded_bytes() {
            path if path.contains(&b'\n') => Err(io::ErrorKind::InvalidFilename.into()),
            path => self.find(&[state.as_bytes(), b":", path].concat()),
        }
    }

    fn find(&mut self, name: &[u8]) -> io::Result<Option<Vec<u8>>> {
        let requests = self.process.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
        requests.write_all(&[name, b"\n"].concat())?;
        let mut header = Vec::new();
        self.answers.read_until(b'\n', &mut header)?;
        let header = decode(&header);
        let size: u64 = match header.trim_end().rsplit(' ').next() {
            Some("missing") => return Ok(None),
            size => size.and_then(|size| size.parse().ok()).ok_or(io::ErrorKind::InvalidData)?,
        };
        // An answer ends with a newline of git's, and must be consumed even if it is refused.
        let mut answer = self.answers.by_ref().take(size + 1);
        if size > crate::base::limits::FILE_BYTES {
            io::copy(&mut answer, &mut io::sink())?;
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut content = vec![0; size as usize + 1];
        answer.read_exact(&mut content)?;
        content.pop();
        Ok(Some(content))
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it. It has nothing more to tell.
        let _ = self.process.wait();
    }
}

#[cfg(test)]
mod tests;
