//! Reading and locating files.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::diagnostic::{Code, Diagnostic, Stop};
use super::limits;

pub fn read_file(path: &Path) -> Result<Vec<u8>, Stop> {
    let unreadable = |why: String| {
        Diagnostic::error(Code::Io, format!("cannot be read: {why}"))
            .help("check the path and its permissions")
    };
    // Opening a pipe or a device could block for ever.
    let metadata = path.metadata().map_err(|error| unreadable(error.to_string()))?;
    if !metadata.is_file() {
        return Err(unreadable("it is not a regular file".to_owned()).into());
    }
    if metadata.len() > limits::FILE_BYTES {
        let message = format!("is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(Diagnostic::error(Code::Limit, message).help("split the test").into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = File::open(path).and_then(|mut file| file.read_to_end(&mut bytes));
    read.map_err(|error| unreadable(error.to_string()))?;
    Ok(bytes)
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
