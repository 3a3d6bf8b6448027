//! Files, folders, globs and `@FILE` lists.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{Candidate, Selection, from_here, here, kind, lit_results};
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
                    Ok(bytes) => (text_of_list(bytes).lines().map(str::trim_end))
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
        if let Some(name) = lit_results::name_in(&from_os(pattern)) {
            return match lit_results::locate(&name, &here()) {
                Some(real) => paths.push(from_here(&real)),
                None => self.fail(
                    pattern,
                    Diagnostic::error(Code::Io, "the file of this test of lit's was not found")
                        .help("run recheck inside its checkout, or give its path"),
                ),
            };
        }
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
        let mut passed_over = Vec::new();
        let entries = WalkDir::new(top).min_depth(1).into_iter().filter_entry(|entry| {
            let name = entry.file_name().as_encoded_bytes();
            let is_ignored = kind::is_ignored(name, entry.file_type().is_dir());
            passed_over.extend(is_ignored.then(|| without_dot(entry.path())));
            !is_ignored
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
            let path = without_dot(entry.path());
            if entry.file_type().is_file() {
                let real = real_top.join(entry.path().strip_prefix(top).unwrap_or(&path));
                let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                self.tests.push(Candidate { path, real, is_named: false, bytes, blob: None });
            } else if entry.file_type().is_symlink() && path.is_file() {
                self.add_file(path, false);
            }
        }
        self.passed_over.append(&mut passed_over);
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

fn without_dot(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}

/// A list without a byte order mark keeps its bytes, since a path need not be UTF-8.
fn text_of_list(bytes: Vec<u8>) -> String {
    match encoding_rs::Encoding::for_bom(&bytes) {
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned(),
        None => decode_owned(bytes),
    }
}

/// The content of a file or, for `-`, of stdin.
pub(super) fn read_list(file: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if file == Path::new("-") {
        Box::new(io::stdin())
    } else {
        Box::new(fs::File::open(file)?)
    };
    let mut bytes = Vec::new();
    if source.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > limits::FILE_BYTES {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

fn unreadable(error: &io::Error) -> Diagnostic {
    match error.kind() {
        io::ErrorKind::NotFound => Diagnostic::error(Code::Io, "no such file or folder"),
        _ => Diagnostic::error(Code::Io, format!("cannot read it: {error}")),
    }
}
