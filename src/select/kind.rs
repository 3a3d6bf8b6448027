//! Which of the files in a folder a command is for.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path};

use memchr::memmem;

use crate::base::{checkout, limits};
use crate::syntax::note;

/// Enough for the NOTE and RUN lines of nearly every test.
const HEAD_BYTES: u64 = 2048;
/// What editors, git and patch leave beside a test.
const LEFTOVER_ENDINGS: &[&str] = &["~", ".orig", ".rej", ".bak", ".swp", ".tmp"];
/// Files that quote tests without being run as one.
const QUOTING_ENDINGS: &[&str] = &[".md", ".rst", ".patch", ".diff", ".expected"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// Tests with a NOTE line.
    Generated,
    /// Tests that call FileCheck and have no NOTE line.
    HandWritten,
    /// Both.
    Checked,
    /// Whatever lit would run or, without its configuration, whatever has a RUN line.
    All,
}

impl Wanted {
    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Generated => "test with generated checks (a NOTE line)",
            Self::HandWritten => "test with hand-written checks",
            Self::Checked => "test that calls FileCheck",
            Self::All => "test",
        }
    }

    pub(super) fn accepts(self, bytes: &[u8]) -> bool {
        let has = |word: &str| memmem::find(bytes, word.as_bytes()).is_some();
        let is_generated = note::is_in(bytes);
        // One that has checks but no FileCheck is for `lint` to report.
        let is_checked = || has("RUN:") && ["FileCheck", "filecheck", "CHECK"].into_iter().any(has);
        match self {
            Self::Generated => is_generated,
            Self::HandWritten => !is_generated && is_checked(),
            Self::Checked => is_generated || is_checked(),
            Self::All => is_generated || has("RUN:"),
        }
    }
}

/// As much of a file as it takes to tell its kind.
pub(super) fn read_enough(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::with_capacity(HEAD_BYTES as usize);
    file.by_ref().take(HEAD_BYTES).read_to_end(&mut bytes)?;
    if !note::is_in(&bytes) {
        let is_binary = bytes.contains(&0);
        if is_binary {
            return Ok(Vec::new());
        }
        file.take(limits::FILE_BYTES).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Whether a file is among LLVM's sources, whose comments quote RUN lines, rather than its tests.
pub(super) fn is_llvm_source(real: &Path) -> bool {
    let is_ir = real.extension().is_some_and(|extension| extension == "ll" || extension == "mir");
    let root = real.parent().and_then(checkout::root_of).filter(|root| checkout::holds_llvm(root));
    let inside = root.and_then(|root| real.strip_prefix(root).ok());
    !is_ir && inside.is_some_and(|path| !path.iter().any(|name| name == "test" || name == "tests"))
}

/// Whether the RUN lines of a file, whose path starts at `root`, would not make it a test.
pub fn only_quotes_tests(root: &Path, path: &Path) -> bool {
    is_out_of_reach(path) || is_llvm_source(&root.join(path))
}

/// Whether a file or folder of this name is no test, unless lit's configuration says so.
pub(super) fn is_ignored(name: &[u8], is_folder: bool) -> bool {
    let mut endings = LEFTOVER_ENDINGS.iter().chain(QUOTING_ENDINGS);
    name.starts_with(b".")
        || if is_folder {
            matches!(name, b"Inputs" | b"Output")
        } else {
            endings.any(|ending| name.ends_with(ending.as_bytes()))
        }
}

/// Whether a search from the top of this relative path would not reach its file.
pub(super) fn is_out_of_reach(path: &Path) -> bool {
    path.components().rev().enumerate().any(|(height, component)| match component {
        Component::Normal(name) => is_ignored(name.as_encoded_bytes(), height > 0),
        _ => false,
    })
}
