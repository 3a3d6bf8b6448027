//! Finds the `prefixes.toml` that applies to a test.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::Families;
use super::format::FormatError;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::{checkout, files, text};

const FILE_NAME: &str = "prefixes.toml";
const BUILT_IN: &str = include_str!("../../../prefixes.toml");

type Loaded = Result<Arc<Families>, Halt>;

/// Reads each file once for all tests of a run.
#[derive(Debug, Default)]
pub struct FamilySource {
    /// `--prefixes FILE`, which takes the place of any file in the tree.
    named: Option<PathBuf>,
    loaded: Mutex<HashMap<Option<PathBuf>, Loaded>>,
}

impl FamilySource {
    /// A named file is read at once, so that a mistake in it stops the run before it starts.
    pub fn new(named: Option<PathBuf>) -> Result<Self, Halt> {
        let source = Self { named, ..Self::default() };
        if source.named.is_some() {
            source.read(source.named.clone())?;
        }
        Ok(source)
    }

    /// The built-in families, extended by the nearest file up to the root of the repository.
    pub fn for_test(&self, test: &Path) -> Result<Arc<Families>, Halt> {
        self.read(self.named.clone().or_else(|| nearest_file(test)))
    }

    fn read(&self, path: Option<PathBuf>) -> Result<Arc<Families>, Halt> {
        let mut loaded = self.loaded.lock();
        let families = loaded.entry(path).or_insert_with_key(|path| {
            let Some(path) = path else { return load(None).map(Arc::new) };
            let name = path.display().to_string();
            let bytes = files::read_file(path).map_err(|halt| {
                halt.map(|why| Diagnostic { message: format!("{name} {}", why.message), ..why })
            })?;
            load(Some((&name, &encoding_rs::UTF_8.decode(&bytes).0))).map(Arc::new)
        });
        families.clone()
    }
}

fn nearest_file(test: &Path) -> Option<PathBuf> {
    for folder in test.ancestors().skip(1) {
        let file = folder.join(FILE_NAME);
        if file.exists() {
            return Some(file);
        }
        if checkout::is_repository(folder) {
            break;
        }
    }
    None
}

/// The built-in families, extended by a file that is given as its name and its text.
pub fn load(own: Option<(&str, &str)>) -> Result<Families, Halt> {
    let mut files = [(FILE_NAME, BUILT_IN)].into_iter().chain(own);
    files.try_fold(Families::default(), |families, (name, text)| {
        families.extended(text).map_err(|error| locate(&error, name, text).fail())
    })
}

fn locate(error: &FormatError, name: &str, text: &str) -> Diagnostic {
    let before = text.get(..error.span.start).unwrap_or_default();
    let start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let (line, column) = (before.matches('\n').count() + 1, before[start..].chars().count() + 1);
    let shown = text::excerpt(text::lines(&text[start..]).next().unwrap_or_default(), 1);
    Diagnostic::error(Code::BadOption, format!("{name}:{line}:{column}: {}", error.message))
        .detail(shown)
        .help("correct that line; the header of recheck's own prefixes.toml describes the format")
}
