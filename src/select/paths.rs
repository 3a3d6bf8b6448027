//! Files, folders, globs and `@FILE` lists.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Candidate, Selection, kind};
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::limits;
use crate::base::platform::{from_os, to_os};
use crate::base::text::decode_owned;

impl Selection {
    /// The existing paths that the arguments stand for. Any other is recorded as missing.
    pub(super) fn expand(&mut self, arguments: &[PathBuf]) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for argument in arguments {
            let word = from_os(argument);
            match word.strip_prefix('@').filter(|_| !argument.exists()).map(to_os) {
                None => self.expand_pattern(argument, &mut paths),
                Some(list) => match read_list(list.as_ref()) {
                    Ok(text) => (text.lines().map(str::trim_end))
                        .filter(|line| !line.is_empty())
                        .for_each(|line| self.expand_pattern(to_os(line).as_ref(), &mut paths)),
                    Err(error) => self.fail(list.as_ref(), unreadable(&error)),
                },
            }
        }
        paths
    }

    /// A name that exists is never a pattern, so brackets in one are safe.
    fn expand_pattern(&mut self, pattern: &Path, paths: &mut Vec<PathBuf>) {
        let Err(error) = fs::metadata(pattern) else { return paths.push(pattern.to_owned()) };
        let Some(text) = pattern.to_str().filter(|text| text.contains(['*', '?', '['])) else {
            return self.fail(pattern, unreadable(&error));
        };
        let options =
            glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let before = paths.len();
        for found in glob::glob_with(text, options).into_iter().flatten() {
            match found {
                Ok(path) => paths.push(path),
                Err(error) => self.fail(error.path(), unreadable(error.error())),
            }
        }
        if paths.len() == before {
            let message = "no file has this name or matches it as a pattern";
            self.fail(pattern, Diagnostic::error(Code::Io, message));
        }
    }

    /// Adds a named file, or the files below a folder.
    pub(super) fn add_tree(&mut self, top: &Path) {
        if !top.is_dir() {
            return self.add_file(top.to_owned(), true);
        }
        let real_top = match top.canonicalize() {
            Ok(real) => real,
            Err(error) => return self.fail(top, unreadable(&error)),
        };
        let entries = WalkDir::new(top).min_depth(1).into_iter().filter_entry(|entry| {
            !kind::is_ignored(entry.file_name().as_encoded_bytes(), entry.file_type().is_dir())
        });
        for entry in entries {
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(top).to_owned();
                    self.fail(&path, unreadable(&error.into()));
                    continue;
                }
            };
            let path = entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned();
            if entry.file_type().is_file() {
                let real = real_top.join(entry.path().strip_prefix(top).unwrap_or(&path));
                let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                self.tests.push(Candidate { path, real, is_named: false, bytes, blob: None });
            } else if entry.file_type().is_symlink() && path.is_file() {
                self.add_file(path, false);
            }
        }
    }

    pub(super) fn add_file(&mut self, path: PathBuf, is_named: bool) {
        match fs::metadata(&path).and_then(|metadata| Ok((metadata, path.canonicalize()?))) {
            Ok((metadata, real)) if metadata.is_file() => {
                let bytes = metadata.len();
                self.tests.push(Candidate { path, real, is_named, bytes, blob: None });
            }
            Ok(_) => self.fail(&path, Diagnostic::error(Code::Io, "this is not a regular file")),
            Err(error) => self.fail(&path, unreadable(&error)),
        }
    }
}

/// The text of a file or, for `-`, of stdin.
pub(super) fn read_list(file: &Path) -> io::Result<String> {
    let source: Box<dyn Read> = if file == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(fs::File::open(file)?)
    };
    let mut bytes = Vec::new();
    if source.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(decode_owned(bytes).trim_start_matches('\u{feff}').to_owned())
}

fn unreadable(error: &io::Error) -> Diagnostic {
    match error.kind() {
        io::ErrorKind::NotFound => Diagnostic::error(Code::Io, "no such file or folder"),
        _ => Diagnostic::error(Code::Io, format!("cannot read it: {error}")),
    }
}
