//! `runs edit`: changes RUN lines where they stand, and then repairs the checks.

use std::sync::Arc;

use super::change::Change;
use super::filter::Filter;
use super::{subtarget, with_runs};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::{lines, list};
use crate::commands::fix::{Fix, repair};
use crate::commands::update::families_for;
use crate::filecheck::Checker;
use crate::lit::RunLine;
use crate::model::Test;
use crate::pipeline::job::Job;
use crate::pipeline::{Action, Version, guard, write};
use crate::prefix::difference::Difference;
use crate::prefix::families::{Families, FamilySource};
use crate::prefix::run_line::Site;
use crate::syntax::Edits;

#[derive(Clone, Debug)]
pub struct EditLines {
    pub filter: Filter,
    pub change: Change,
    pub families: Arc<FamilySource>,
    pub fix: Fix,
}

pub fn edit(test: &Version, settings: &EditLines) -> Result<Action, Halt> {
    let mut edited = edited(test, &settings.filter, &settings.change)?;
    let changed = edited.changes.runs.changed.clone();
    subtarget::require_compiled(&edited, &changed)?;
    let families = families_for(test.job, &settings.families)?;
    let remarks = remarks(&families, test.all_branches(), edited.all_branches(), &changed);
    edited.remark(test, remarks);
    write(guard(test, repair(&edited, &settings.fix)?)?)
}

/// The test with the change made to its matching RUN lines.
pub fn edited<'j>(
    test: &Version<'j>,
    filter: &Filter,
    change: &Change,
) -> Result<Version<'j>, Halt> {
    let (job, old, editor) = (test.job, test.all_branches(), Editor { filter, change });
    let changed = editor.runs(old);
    if changed.is_empty() {
        return Err(Halt::skipped("no matching RUN line would change"));
    }
    let text = match editor.through_definitions(job, old, &changed) {
        Some(text) => text,
        None => {
            let mut edits = Edits::new(&old.file);
            for &run in &changed {
                let (text, _) = changed_alone(job, old, run, filter, change, false)?;
                replace_statement(&old.script.runs[run].lines, &text, &mut edits);
            }
            edits.apply()?
        }
    };
    let mut runs = test.changes.runs.clone();
    runs.changed.extend(changed);
    with_runs(test, text, runs)
}

struct Editor<'a> {
    filter: &'a Filter,
    change: &'a Change,
}

impl Editor<'_> {
    /// The matching lines that are not yet as they should be. A line that only moves files about
    /// takes no option.
    fn runs(&self, test: &Test) -> Vec<usize> {
        let mut runs = self.filter.runs(test);
        runs.retain(|&run| {
            let line = &test.script.runs[run];
            let can_change =
                self.change.settings().is_empty() || self.filter.subject(line).is_some();
            can_change && !self.change.is_made(line)
        });
        runs
    }

    /// The text with the options changed in DEFINEs too, if that reaches these lines and no other.
    fn through_definitions(&self, job: &Job, test: &Test, runs: &[usize]) -> Option<String> {
        if test.script.definitions.is_empty() {
            return None;
        }
        let mut edits = Edits::new(&test.file);
        let definitions = test.script.definitions.iter().map(|d| (&d.lines, "DEFINE:"));
        for (lines, keyword) in
            definitions.chain(runs.iter().map(|&r| (&test.script.runs[r].lines, "RUN:")))
        {
            let text = self.change.apply(&text_of(test, lines), keyword, None)?;
            replace_statement(lines, &text, &mut edits);
        }
        let text = edits.apply().ok()?;
        let new = job.parse_all_branches(&text).ok()?.script.runs;
        let is_right = |(run, (old, new)): (usize, (&RunLine, &RunLine))| match runs.contains(&run)
        {
            true => self.change.is_made(new),
            false => old.command == new.command,
        };
        test.script.runs.iter().zip(&new).enumerate().all(is_right).then_some(text)
    }
}

/// Warnings of names that have become false, and of lines that have become the same.
fn remarks(families: &Families, old: &Test, new: &Test, runs: &[usize]) -> Vec<Diagnostic> {
    let mut remarks = Vec::new();
    for (before, after) in
        old.checkers.iter().zip(&new.checkers).filter(|(c, _)| runs.contains(&c.run))
    {
        let difference = Difference::between(families, (old, before), (new, after));
        let same = Difference::between(families, (old, before), (old, before));
        let wrong =
            after.prefixes.iter().filter(|p| same.keeps_true(p) && !difference.keeps_true(p));
        let wrong: Vec<&String> = wrong.collect();
        if !wrong.is_empty() {
            let message = format!("{} may no longer be true of this RUN line", list(wrong));
            let warning = Diagnostic::warning(Code::Prefixes, message).at(before.line);
            remarks.push(warning.help("`recheck runs rename-prefix` renames a prefix"));
        }
        let is_twin = |other: &Checker| {
            other.run != after.run && !after.producer.is_empty() && other.producer == after.producer
        };
        let was_apart = |twin: usize| old.checkers[twin].producer != before.producer;
        let twin = new.checkers.iter().position(is_twin).filter(|&t| was_apart(t));
        remarks.extend(twin.map(|twin| {
            let message = format!(
                "this RUN line now has the command of line {}",
                old.checkers[twin].line + 1
            );
            Diagnostic::warning(Code::Prefixes, message).at(before.line).help("remove one of them")
        }));
    }
    remarks
}

/// These lines, each with a `\n`.
pub fn text_of(test: &Test, lines: &[usize]) -> String {
    lines.iter().flat_map(|&line| [test.file.lines[line].content(), "\n"]).collect()
}

/// Puts the lines of `text`, of which there are no more than before, in the place of a statement's.
fn replace_statement(old: &[usize], text: &str, edits: &mut Edits) {
    let mut new = lines(text);
    for &line in old {
        match new.next() {
            Some(text) => edits.replace_line(line, text.to_owned()),
            None => edits.remove([line]),
        }
    }
}

/// The lines of a RUN line with the change made, and how lit reads them. What a DEFINE hides is
/// spelt out if the change needs it, or if `needs_prefixes` and it hides those.
pub fn changed_alone(
    job: &Job,
    test: &Test,
    run: usize,
    filter: &Filter,
    change: &Change,
    needs_prefixes: bool,
) -> Result<(String, RunLine), Halt> {
    let line = &test.script.runs[run];
    let above = test.script.definitions.iter().filter(|d| d.lines[0] < line.line());
    let above: String = above.map(|definition| text_of(test, &definition.lines)).collect();
    let attempt = |text: &str| {
        let tool = filter.subject(line).map(|command| command.program());
        let text = change.apply(text, "RUN:", tool)?;
        let whole = format!("{above}{text}");
        let mut alone = job.parse_all_branches(&whole).ok()?;
        let has_sites =
            (0..alone.checkers.len()).all(|checker| Site::find(&alone, checker).is_some());
        let line = alone.script.runs.pop().filter(|line| change.is_made(line))?;
        Some((has_sites || !needs_prefixes, text, line))
    };
    let written = text_of(test, &line.lines);
    let lead = written.find("RUN:").map_or("", |start| &written[..start]);
    let spelt_out =
        (!line.written.contains("%if")).then(|| format!("{lead}RUN: {}\n", line.expanded));
    let attempts =
        [Some(written.as_str()), spelt_out.as_deref()].into_iter().flatten().filter_map(attempt);
    let best = attempts.min_by_key(|(is_complete, ..)| !is_complete);
    best.map(|(_, text, line)| (text, line)).ok_or_else(|| {
        Diagnostic::error(Code::LostLine, "the options of this RUN line cannot be changed")
            .at(line.line())
            .help("a substitution of the suite or a `%if` holds them; change it by hand")
            .refuse()
    })
}
