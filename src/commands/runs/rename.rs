//! `runs rename-prefix`: one prefix under another name, in RUN lines and directives.

use super::with_runs;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::model::Test;
use crate::pipeline::guard::RunChanges;
use crate::pipeline::{Action, Version, guard, write};
use crate::prefix::families::is_valid_name;
use crate::prefix::mentions::{in_commands, in_directives};
use crate::prefix::run_line::Site;
use crate::syntax::directive::is_prefix_char;
use crate::syntax::{Directive, Edits, Line, TestFile};

#[derive(Debug)]
pub struct Rename {
    old: String,
    new: String,
}

impl Rename {
    pub fn new(old: &str, new: &str) -> Result<Self, Halt> {
        let help = "start with a letter, go on with letters, digits, `-` and `_`, and do not end \
                    like a directive of FileCheck or lit";
        let (message, help) = match new {
            _ if old == new => {
                ("the two names are the same".to_owned(), "give the old and the new name")
            }
            _ if is_valid_name(new) => {
                return Ok(Self { old: old.to_owned(), new: new.to_owned() });
            }
            _ => (format!("`{new}` cannot be a prefix"), help),
        };
        Err(Diagnostic::error(Code::BadOption, message).help(help).fail())
    }

    fn require_free(&self, test: &Test) -> Result<(), Halt> {
        let Self { old, new } = self;
        if !test.prefixes().contains(old.as_str()) {
            return Err(Halt::skipped("no RUN line names this prefix"));
        }
        let uses = |line: &Line| in_directives(line.text).any(|word| word == new);
        let reader = test.checkers.iter().find(|checker| checker.has_prefix(new)).map(|c| c.line);
        let place = reader.or_else(|| test.file.lines.iter().position(uses));
        if place.is_none() && !in_commands(test).contains(new.as_str()) {
            return Ok(());
        }
        let message = format!("`{old}` is not renamed, since the test uses `{new}` already");
        let clash = Diagnostic::error(Code::Prefixes, message).about(new);
        let help = "choose another name, or rename that one first; `recheck lint --fix` removes dead blocks";
        Err(Diagnostic { line: place.map(|index| index + 1), ..clash }.help(help).refuse())
    }
}

pub fn rename(version: &Version, settings: &Rename) -> Result<Action, Halt> {
    let (Rename { old, new }, test) = (settings, version.all_branches());
    settings.require_free(test)?;
    let renamed = |names: &[String]| -> Vec<String> {
        names.iter().map(|name| if name == old { new } else { name }).cloned().collect()
    };
    let mut edits = Edits::new(&test.file);
    let model =
        (0..test.checkers.len()).filter_map(|c| Site::find(test, c)).find(|s| !s.is_implicit());
    let mut by_word = Vec::new();
    for (index, checker) in test.checkers.iter().enumerate().filter(|(_, c)| c.has_prefix(old)) {
        let run = &test.script.runs[checker.run];
        match Site::find(test, index) {
            Some(site) => {
                site.rewrite(test, &renamed(&checker.prefixes), model.as_ref(), &mut edits)
            }
            None => by_word.extend(
                run.lines.iter().chain(test.script.definitions.iter().flat_map(|d| &d.lines)),
            ),
        }
    }
    for line in by_word {
        if !edits.changes(line) {
            let words = test.file.lines[line].content().split_inclusive(|c| !is_prefix_char(c));
            let rename = |word: &str| match word.strip_prefix(old.as_str()) {
                Some(rest) if !rest.starts_with(is_prefix_char) => format!("{new}{rest}"),
                _ => word.to_owned(),
            };
            edits.replace_line(line, words.map(rename).collect());
        }
    }
    rename_directives(test, &[(old, new)], &mut edits);
    let text = sort_unused_prefixes(&TestFile::parse(version.job.name, &edits.apply()?))?;
    let mut done = with_runs(version, text, RunChanges::default())?;
    let result = done.all_branches();
    let mut pairs = test.checkers.iter().zip(&result.checkers);
    if let Some((missed, _)) =
        pairs.find(|(before, after)| renamed(&before.prefixes) != after.prefixes)
    {
        let refusal = Diagnostic::error(
            Code::Prefixes,
            format!("`{old}` cannot be renamed on this RUN line"),
        );
        return Err(refusal.at(missed.line).help("spell it out in `--check-prefixes`").refuse());
    }
    let remark = in_commands(result).contains(old.as_str()).then(|| {
        let message = format!("`{old}` still stands in a command that does not run here");
        Diagnostic::warning(Code::Prefixes, message)
            .help("rename it there by hand, if it is this prefix")
    });
    done.remark(version, remark);
    write(guard(version, done)?)
}

/// Gives the directives of the first prefix of each pair the second.
pub fn rename_directives(test: &Test, pairs: &[(&str, &str)], edits: &mut Edits) {
    let (active, statements) = (test.prefixes(), Vec::from_iter(test.script.statement_lines()));
    for (index, line) in test.file.lines.iter().enumerate() {
        if pairs.iter().any(|(old, _)| line.text.contains(old))
            && !statements.contains(&index)
            && let Some(start) = line.find_check(&active)
            && let Some(read) =
                Directive::parse_bare(&line.text[start..]).and_then(|d| d.read_by(&active))
            && let Some((old, new)) = pairs.iter().find(|(old, _)| *old == read.prefix)
        {
            edits.replace(index, start..start + old.len(), (*new).to_owned());
        }
    }
}

/// The generators keep the list of unused prefixes in order.
fn sort_unused_prefixes(file: &TestFile) -> Result<String, Halt> {
    let start =
        file.lines.iter().position(Line::is_trailer_note).map_or(file.lines.len(), |note| note + 1);
    let is_entry =
        |line: &&Line| line.directive.is_some_and(|directive| directive.is_placeholder());
    let mut entries: Vec<&Line> = file.lines[start..].iter().take_while(is_entry).collect();
    entries.sort_by_key(|line| line.directive.map(|directive| directive.word));
    let mut edits = Edits::new(file);
    for (offset, entry) in entries.into_iter().enumerate() {
        edits.replace_line(start + offset, entry.content().to_owned());
    }
    edits.apply()
}
