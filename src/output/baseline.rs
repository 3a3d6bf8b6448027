//! The findings that a tree has agreed to live with, so that only new ones fail `lint` and `check`.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::files;
use crate::base::text::printable;
use crate::output::Record;
use crate::pipeline::outcome::Status;

const VERSION: u32 = 1;
/// What can be accepted, besides a test's status. An error or a merge conflict never can.
const ACCEPTABLE: &[Code] = &[
    Code::Uncovered,
    Code::DeadPrefix,
    Code::MisspeltPrefix,
    Code::UnusedPrefix,
    Code::SavedFunction,
    Code::PartialBody,
];

/// By the portable name of a test. A finding is a status, or a code and its subject: no line
/// number, so that it outlasts edits.
type Findings = BTreeMap<String, Vec<String>>;

#[derive(Serialize, Deserialize)]
struct Document {
    version: u32,
    /// By command.
    #[serde(default)]
    findings: BTreeMap<String, Findings>,
}

pub struct Baseline {
    file: PathBuf,
    command: &'static str,
    document: Document,
    /// The findings of this run, if they are to replace the old ones.
    recorded: Option<Mutex<Findings>>,
}

impl Baseline {
    pub fn open(file: &Path, command: &'static str, is_recording: bool) -> Result<Self, Halt> {
        let unusable = |why: String, help: &str| {
            let message = format!("cannot use the baseline {}: {why}", file.display());
            Diagnostic::error(Code::Io, message).help(help).fail()
        };
        let is_sink = is_recording && files::is_stream(file);
        let old = if is_sink { Err(io::ErrorKind::NotFound.into()) } else { fs::read(file) };
        let document = match old {
            Ok(bytes) => parse(&encoding_rs::UTF_8.decode(&bytes).0).map_err(|why| {
                unusable(why, "correct it, or delete it and pass --write-baseline")
            })?,
            Err(error) if is_recording && error.kind() == io::ErrorKind::NotFound => {
                Document { version: VERSION, findings: BTreeMap::new() }
            }
            Err(error) => {
                return Err(unusable(error.to_string(), "--write-baseline creates it"));
            }
        };
        Ok(Self {
            file: file.to_owned(),
            command,
            document,
            recorded: is_recording.then(Mutex::default),
        })
    }

    /// Takes the accepted findings out of a record. Says whether its status is among them.
    pub fn apply(&self, name: &str, record: &mut Record) -> bool {
        let name = printable(name).into_owned();
        let has_conflict = record.diagnostics.iter().any(|d| d.code == Code::ConflictMarker);
        let is_verdict = matches!(
            record.status,
            Status::Skipped | Status::Stale | Status::Failing | Status::Refused
        );
        let status = (is_verdict && !has_conflict).then(|| record.status.to_string());
        let mut accepted = match &self.recorded {
            Some(recorded) if record.status != Status::Error => {
                let mut all: Vec<String> =
                    record.diagnostics.iter().filter_map(key).chain(status.clone()).collect();
                all.sort();
                recorded.lock().insert(name, all.clone());
                all
            }
            _ => self
                .document
                .findings
                .get(self.command)
                .and_then(|f| f.get(&name))
                .cloned()
                .unwrap_or_default(),
        };
        // Each entry excuses one finding, so a second one of the same kind is new.
        let before = accepted.len();
        let mut spend = |finding: Option<String>| {
            let place =
                finding.and_then(|finding| accepted.iter().position(|known| *known == finding));
            place.map(|place| accepted.swap_remove(place)).is_some()
        };
        let is_excused = spend(status);
        record.diagnostics.retain(|diagnostic| match key(diagnostic) {
            None => !is_excused,
            finding => !spend(finding),
        });
        record.baselined = before - accepted.len();
        if is_excused {
            record.patch.clear();
        }
        is_excused
    }

    /// Writes what was recorded. Tests that this run did not see keep their entries.
    pub fn save(mut self) -> Result<(), Halt> {
        let Some(recorded) = self.recorded.take() else { return Ok(()) };
        let findings = self.document.findings.entry(self.command.to_owned()).or_default();
        findings.append(&mut recorded.into_inner());
        findings.retain(|_, list| !list.is_empty());
        self.write().map_err(|error| {
            Diagnostic::error(Code::Io, format!("cannot write {}: {error}", self.file.display()))
                .fail()
        })
    }

    fn write(&self) -> io::Result<()> {
        let text = serde_json::to_string_pretty(&self.document)? + "\n";
        files::replace(&self.file, text.as_bytes(), None).map(drop)
    }
}

fn parse(text: &str) -> Result<Document, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_str::<Versioned>(text).map_err(|error| error.to_string())?.version {
        VERSION => serde_json::from_str(text).map_err(|error| error.to_string()),
        other => Err(format!("it has format {other}, and this recheck reads only {VERSION}")),
    }
}

fn key(diagnostic: &Diagnostic) -> Option<String> {
    let subject = printable(diagnostic.subject.as_deref().unwrap_or_default());
    (ACCEPTABLE.contains(&diagnostic.code))
        .then(|| format!("{} {subject}", diagnostic.code).trim_end().to_owned())
}
