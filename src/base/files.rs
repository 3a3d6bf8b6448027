//! Reading, replacing and locating files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use super::diagnostic::{Code, Diagnostic, Halt};
use super::{limits, platform};

pub fn read_file(path: &Path) -> Result<Vec<u8>, Halt> {
    let unreadable = |why: String| {
        Diagnostic::error(Code::Io, format!("cannot be read: {why}"))
            .help("check the path and its permissions")
            .fail()
    };
    // Opening a pipe or a device could block for ever.
    let metadata = path.metadata().map_err(|error| unreadable(error.to_string()))?;
    if !metadata.is_file() {
        return Err(unreadable("it is not a regular file".to_owned()));
    }
    if metadata.len() > limits::FILE_BYTES {
        let message = format!("is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(Diagnostic::error(Code::Limit, message).help("split the test").fail());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = File::open(path).and_then(|mut file| file.read_to_end(&mut bytes));
    read.map_err(|error| unreadable(error.to_string()))?;
    Ok(bytes)
}

/// Whether a path is a device, a pipe or one of the program's own streams, which has no old content
/// to read or to replace.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
        || platform::names_descriptor(path)
        || is_stdout(path)
        || platform::is_behind(path, io::stderr())
}

pub fn is_stdout(path: &Path) -> bool {
    platform::is_behind(path, io::stdout())
}

/// Makes a file hold `new`, wholly or not at all. Its mode and group stay, and a symbolic link is
/// followed. A [stream](is_stream) is written to instead.
///
/// With `expected`, a file that has come to hold anything else is left alone, and the result is
/// `false`.
pub fn replace(path: &Path, new: &[u8], expected: Option<&[u8]>) -> io::Result<bool> {
    platform::survive_file_size_limit();
    if expected.is_none() && is_stream(path) {
        return write_to_stream(path, new).map(|()| true);
    }
    let target = follow_links(path)?;
    let old = target.metadata().ok();
    let folder = target.parent().unwrap_or(&target);
    // lit ignores hidden files, so a draft that a killed run leaves is never taken for a test.
    // Not `tempfile_in`, whose private mode is wrong for a new file.
    let mut draft = tempfile::Builder::new()
        .prefix(".recheck-")
        .make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = &old {
        platform::copy_owner(old, draft.as_file())?;
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.as_file_mut().write_all(new)?;
    // Otherwise a power cut could leave the new name on an empty file.
    draft.as_file().sync_data()?;
    // Another run may be between its own comparison and its rename.
    let lock = expected.map(|_| File::open(&target)).transpose()?;
    if let Some(lock) = &lock {
        platform::lock_if_advisory(lock);
        let current = fs::read(&target)?;
        if Some(&current[..]) != expected {
            return Ok(current == new);
        }
    }
    draft.persist(&target)?;
    Ok(true)
}

/// The program's own streams keep their position. A reader that has gone away is no error.
fn write_to_stream(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut stream: Box<dyn Write> = if is_stdout(path) {
        Box::new(io::stdout())
    } else if platform::is_behind(path, io::stderr()) {
        Box::new(io::stderr())
    } else {
        Box::new(File::options().append(true).open(path)?)
    };
    match stream.write_all(bytes).and_then(|()| stream.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// The file that a path leads to, which need not exist yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => match path.read_link() {
            Ok(next) => follow_links(&path.parent().unwrap_or(path).join(next)),
            Err(_) => std::path::absolute(path),
        },
        result => result,
    }
}

/// `..` is resolved, since the checkout that holds a test is found among its ancestors.
pub fn absolute(path: &Path) -> std::io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let goes_up = path.components().any(|part| part == std::path::Component::ParentDir);
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if goes_up => Ok(folder.canonicalize()?.join(name)),
        _ => Ok(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_file_stays_and_no_draft_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.ll");
        assert!(replace(&path, b"edited", None).unwrap());
        assert!(!replace(&path, b"new", Some(b"old")).unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"edited");
        assert!(replace(&path, b"new", Some(b"edited")).unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
