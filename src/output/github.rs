//! Workflow commands, which GitHub Actions shows as annotations on a pull request.

use std::io;
use std::path::Path;

use super::{Record, Reporter, Style};
use crate::base::diagnostic::Severity;
use crate::base::platform::to_os;
use crate::base::text::printable;
use crate::select::name_in_repository;

pub struct Github<'a>(pub &'a Style);

fn escape_message(text: &str) -> String {
    printable(text).replace('%', "%25").replace('\n', "%0A")
}

fn escape_property(text: &str) -> String {
    escape_message(text).replace(':', "%3A").replace(',', "%2C")
}

impl Reporter for Github<'_> {
    fn record(&mut self, record: &Record, out: &mut dyn io::Write) -> io::Result<()> {
        for diagnostic in record.noteworthy(self.0) {
            // GitHub places an annotation only by its path from the repository's root.
            let real = Path::new(&to_os(&record.path)).canonicalize();
            let file = real.map_or_else(|_| record.path.clone(), |real| name_in_repository(&real));
            let level = match diagnostic.severity {
                Severity::Error if record.fails => "error",
                Severity::Error | Severity::Warning => "warning",
                Severity::Note => "notice",
            };
            let title = format!("recheck {}: {}", self.0.invocation.verb, diagnostic.code);
            let text = diagnostic.message.clone() + &record.explanation(diagnostic, self.0);
            writeln!(
                out,
                "::{level} file={},line={},title={}::{}",
                escape_property(&file),
                diagnostic.line.unwrap_or(1),
                escape_property(&title),
                escape_message(&text),
            )?;
        }
        if !record.patch.is_empty() {
            // No line of the patch may be read as a command, and none can hold its own hash.
            let token = blake3::hash(&record.patch);
            writeln!(out, "::stop-commands::{token}")?;
            out.write_all(&record.patch)?;
            writeln!(out, "::{token}::")?;
        }
        Ok(())
    }
}
