//! What loading one layer of lit's configuration looked at, and whether that is still the same.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::cache::Key;
use super::environment::{guides_loader, inherited};
use super::{Executable, Runner};
use crate::base::platform::{self, Stamp, from_os};

#[derive(Serialize, Deserialize)]
pub struct Reads {
    files: Vec<PathBuf>,
    /// Paths whose content was not read.
    probed: Vec<PathBuf>,
    /// `None` if it went through all of them.
    variables: Option<Vec<String>>,
    /// The words of each program that it started.
    commands: Vec<Vec<String>>,
    /// What else it did whose result cannot be foreseen.
    unforeseeable: Option<String>,
}

impl Reads {
    /// Adds the files of the programs that it started. The error says why the layer, which began
    /// to load at this time, must be loaded again in every run.
    pub fn complete(&mut self, started: SystemTime, runner: &Runner) -> Result<(), String> {
        self.unforeseeable.take().map_or(Ok(()), |what| Err(format!("it uses {what}")))?;
        for words in std::mem::take(&mut self.commands) {
            let unknown = || format!("what `{}` reads is not known", words.join(" "));
            self.files.extend(files_of(&words, runner).ok_or_else(unknown)?);
        }
        let is_newer = |file: &&PathBuf| {
            file.metadata().and_then(|m| m.modified()).is_ok_and(|at| at > started)
        };
        let changed = self.files.iter().find(is_newer);
        changed.map_or(Ok(()), |file| Err(format!("{} changed meanwhile", file.display())))
    }

    pub fn state(&self) -> String {
        let mut key = Key::new("reads");
        for file in &self.files {
            key.add(format!("{:?}", file.metadata().ok().as_ref().map(Stamp::of)));
        }
        for metadata in self.probed.iter().map(|path| path.metadata().ok()) {
            let seen =
                metadata.map(|m| m.is_file().then(|| (m.len(), platform::is_executable(&m))));
            key.add(format!("{seen:?}"));
        }
        let is_read =
            |name: &str| self.variables.as_ref().is_none_or(|v| v.iter().any(|n| n == name));
        let read = inherited().filter(|(name, _)| guides_loader(name) || is_read(&from_os(name)));
        key.with(format!("{:?}", std::collections::BTreeMap::from_iter(read))).hash().to_string()
    }
}

/// All the files on which a command's answer rests, if it only asks a program about itself or
/// one of LLVM's tools about a file.
fn files_of(words: &[String], runner: &Runner) -> Option<Vec<PathBuf>> {
    let (program, arguments) = words.split_first()?;
    let program = Executable::at(Path::new(program));
    let name = from_os(program.path.file_name()?);
    let is_llvm = name.starts_with("llvm-") || ["llc", "opt"].contains(&&*name);
    let is_plain = |word: &String| match word.as_str() {
        "--version" | "--help" | "-v" => true,
        _ if word.starts_with('-') => (is_llvm || name.starts_with("clang")) && word != "-",
        _ => is_llvm && word.starts_with('/'),
    };
    runner.key_for(&program).filter(|_| !arguments.is_empty() && arguments.iter().all(is_plain))?;
    let operands = arguments.iter().filter(|word| word.starts_with('/')).map(PathBuf::from);
    Some(program.libraries()?.into_iter().chain([program.path]).chain(operands).collect())
}
