//! Replaces a test on disk, wholly or not at all.

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::files;
use crate::base::text::encode;
use crate::pipeline::job::Job;

pub fn replace(job: &Job, text: &str) -> Result<(), Stop> {
    match files::replace(&job.path, &encode(text), Some(&encode(&job.text))) {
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
