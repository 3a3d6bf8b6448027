//! Replaces a test on disk, wholly or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::platform;
use crate::base::text::encode;
use crate::pipeline::job::Job;

pub fn replace(job: &Job, text: &str) -> Result<(), Stop> {
    match swap(&job.path, &encode(&job.text), &encode(text)) {
        Ok(true) => Ok(()),
        Ok(false) if job.selected.content.is_some() => Err(Diagnostic::error(
            Code::EditedMeanwhile,
            "has changes that are not staged, so it is left alone",
        )
        .help("stage or stash them, or update the file in the work tree")
        .fix("update")
        .into()),
        Ok(false) => Err(Diagnostic::error(
            Code::EditedMeanwhile,
            "was edited while its commands ran, so it is left alone",
        )
        .help("run the command again")
        .into()),
        Err(error) => Err(Diagnostic::error(Code::Io, format!("cannot be written: {error}"))
            .help("the test is unchanged; check the free space and the folder's permissions")
            .into()),
    }
}

/// Makes the file hold `new`, unless it has come to hold something other than `old`.
fn swap(path: &Path, old: &[u8], new: &[u8]) -> io::Result<bool> {
    let target = path.canonicalize()?;
    let metadata = target.metadata()?;
    // lit ignores hidden files, so a draft that a killed run leaves is never taken for a test.
    let mut draft = tempfile::Builder::new()
        .prefix(".recheck-")
        .tempfile_in(target.parent().unwrap_or(&target))?;
    draft.write_all(new)?;
    platform::copy_owner(&metadata, draft.as_file());
    draft.as_file().set_permissions(metadata.permissions())?;
    // Another run may be between its own comparison and its rename.
    let lock = File::open(&target)?;
    platform::lock_if_advisory(&lock);
    let current = fs::read(&target)?;
    if current == old {
        draft.persist(&target)?;
    }
    Ok(current == old || current == new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edited_file_stays_and_no_draft_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("t.ll");
        fs::write(&path, "edited").unwrap();
        assert!(!swap(&path, b"old", b"new").unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"edited");
        assert!(swap(&path, b"edited", b"new").unwrap());
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
