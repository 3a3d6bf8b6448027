//! Text for people, in the `path:line: severity: message` shape that editors can follow.

use std::collections::BTreeMap;
use std::io;

use anstyle::AnsiColor;

use super::closing::{one_line, without_numbers};
use super::{Record, Reporter, Style, Summary, console};
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::text::{count, list, printable};
use crate::pipeline::outcome::Status;

pub const BOLD: anstyle::Style = anstyle::Style::new().bold();
/// How many messages of a kind one test gets, since one cause can leave hundreds.
const MAX_ALIKE: usize = 3;

pub struct Text<'a> {
    style: &'a Style,
    /// A cause that tests share is explained for the first of them only.
    shared: BTreeMap<String, SharedCause>,
}

struct SharedCause {
    first: String,
    others: Vec<String>,
}

impl<'a> Text<'a> {
    pub fn new(style: &'a Style) -> Self {
        Self { style, shared: BTreeMap::new() }
    }

    /// An audit's findings are its results, unless a patch has taken their place.
    fn show(&self, is_fault: bool, message: &str, out: &mut dyn io::Write) -> io::Result<()> {
        if !self.style.is_audit || self.style.prints_patch || is_fault {
            out.flush().map(|()| console::say(message))
        } else {
            writeln!(out, "{}", console::for_stdout(message))
        }
    }

    /// Whether only the first few messages with this code are shown for a test.
    fn is_cut_short(&self, code: Code) -> bool {
        !self.style.verbose && code == Code::Uncovered
    }

    /// Whether the lines that the run ends with say enough of a message.
    fn is_summed_up(&self, diagnostic: &Diagnostic) -> bool {
        match (diagnostic.code, diagnostic.severity) {
            (Code::ScriptDiffers | Code::ScriptOverruled, _)
            | (Code::UnsafeRepair, Severity::Error) => !self.style.verbose,
            (Code::UnsafeRepair | Code::Uncovered, _) => self.style.is_brief,
            (_, severity) => self.style.is_brief && severity != Severity::Warning,
        }
    }

    fn is_repeat(&mut self, diagnostic: &Diagnostic, path: &str) -> bool {
        let key = match (&diagnostic.gist, diagnostic.code) {
            _ if self.style.verbose => return false,
            (_, Code::CannotMend) => return false,
            (Some(gist), _) => without_numbers(gist),
            (_, Code::ToolMissing | Code::LitConfig | Code::ScriptUnasked) => {
                format!("{} {:?}", diagnostic.message, diagnostic.help)
            }
            _ => return false,
        };
        let known = self.shared.get_mut(&key).map(|cause| cause.others.push(path.to_owned()));
        let first = || SharedCause { first: path.to_owned(), others: Vec::new() };
        self.shared.entry(key).or_insert_with(first);
        known.is_some()
    }
}

impl Reporter for Text<'_> {
    fn record(&mut self, record: &Record, out: &mut dyn io::Write) -> io::Result<()> {
        let style = self.style;
        let path = one_line(&record.path);
        let mut seen: BTreeMap<Code, usize> = BTreeMap::new();
        for diagnostic in record.noteworthy(style) {
            if self.is_summed_up(diagnostic) {
                continue;
            }
            let seen = seen.entry(diagnostic.code).or_default();
            *seen += 1;
            if *seen > MAX_ALIKE && self.is_cut_short(diagnostic.code) {
                continue;
            }
            if self.is_repeat(diagnostic, &path) {
                continue;
            }
            let line = diagnostic.line.map(|line| format!(":{line}")).unwrap_or_default();
            // The code is the name by which --fail-on and a baseline know a finding.
            let code = style.is_audit.then(|| format!(" [{}]", diagnostic.code));
            let explanation = (!style.is_brief).then(|| record.explanation(diagnostic, style));
            let explanation = code.unwrap_or_default() + &explanation.unwrap_or_default();
            let message =
                format!("{BOLD}{path}{line}:{BOLD:#} {}", render(diagnostic, &explanation));
            self.show(
                record.status == Status::Error && diagnostic.severity == Severity::Error,
                &message,
                out,
            )?;
        }
        for (code, all) in seen {
            if all <= MAX_ALIKE || !self.is_cut_short(code) {
                continue;
            }

            let more = count(all - MAX_ALIKE, "more warning");
            let note = Diagnostic::note(code, format!("and {more} of this kind; -v lists them"));
            self.show(false, &format!("{BOLD}{path}:{BOLD:#} {}", render(&note, "")), out)?;
        }
        if style.prints_patch {
            out.write_all(&record.patch)
        } else if style.is_brief && console::is_watched() {
            // The names are for a program, and would push the proposals off the screen.
            Ok(())
        } else if style.verbose || record.status == Status::Updated {
            writeln!(out, "{} {path}", record.status)
        } else {
            Ok(())
        }
    }

    fn shows(&self, record: &Record) -> bool {
        self.style.verbose || record.status != Status::Unchanged || !record.diagnostics.is_empty()
    }

    fn finish(&mut self, _: &Summary, _: &mut dyn io::Write) -> io::Result<()> {
        // `fix` ends with its own list of causes.
        let repeated = self.shared.values().filter(|cause| !cause.others.is_empty());
        for SharedCause { first, others } in repeated.filter(|_| !self.style.wants_green) {
            let message = format!(
                "the cause that stops {first} also stops {}",
                count(others.len(), "other test")
            );
            announce(
                &Diagnostic::note(Code::CommandFailed, message)
                    .detail(list(others))
                    .help("-v shows each"),
            );
        }
        Ok(())
    }
}

fn render(diagnostic: &Diagnostic, explanation: &str) -> String {
    let colour = match diagnostic.severity {
        Severity::Note => AnsiColor::Cyan,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Error => AnsiColor::Red,
    };
    let (colour, severity) = (colour.on_default().bold(), diagnostic.severity);
    let text = format!("{}{explanation}", printable(&diagnostic.message)).replace('\n', "\n    ");
    format!("{colour}{severity}:{colour:#} {text}")
}

/// Shows a message that is about the run rather than one test.
pub fn announce(diagnostic: &Diagnostic) {
    let help = diagnostic.help.iter().map(|help| format!("help: {help}"));
    let lines = diagnostic.detail.iter().cloned().chain(help);
    let explanation: String = lines.map(|line| format!("\n{}", printable(&line))).collect();
    console::say(&render(diagnostic, &explanation));
}
