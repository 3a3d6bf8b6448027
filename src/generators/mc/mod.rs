//! The generator of `update_mc_test_checks.py`: checks below each line that llvm-mc reads.
//!
//! The script starts llvm-mc for each line. Here it reads the whole test, as it does under lit,
//! and a `Mapper` traces its output back to the statements.

mod arrange;
mod bytes;
mod checks;
mod mapping;
pub(super) mod output;
mod ownership;
mod source;
mod template;

use std::collections::HashSet;

use arrange::Arrangement;
use checks::{Checks, Writer};
use mapping::{Mapper, disassembles};
pub use source::is_commented_check;
use source::{Row, Source, is_input};

use super::per_function::trailer::Trailer;
use super::runs::{self, Runs};
use super::{Context, Draft, Generator, Invocation, NoteRules, ScriptInfo};
use crate::base::diagnostic::Halt;
use crate::base::release::Behaviour;
use crate::filecheck::Checker;
use crate::model::{ByLine, Ownership, Test};
use crate::prefix::assign::Order;
use crate::syntax::options::Key;
use crate::syntax::{Edits, TestFile};

const SCRIPT: ScriptInfo = ScriptInfo {
    name: "mc",
    file: "update_mc_test_checks.py",
    tool: "llvm-mc",
    checks_machine_code: false,
    note: Some(NoteRules {
        options: &[Key::Tool, Key::DefaultMarch, Key::Unique, Key::Sort],
        also_obeys: &[],
        saves_options: |_| true,
        removes_old_notes: |_| true,
        marker: source::marker,
        falls_back_to_script: true,
    }),
};

pub struct Mc;

/// An object file has no part for each line, though its messages have.
fn can_generate(checker: &Checker, tool: Option<&str>) -> bool {
    runs::first_command(checker, SCRIPT.tool, tool).is_some_and(|mc| {
        let (has_listing, has_messages) = mapping::piped_streams(mc);
        has_listing || has_messages
    })
}

/// What the NOTE of an llvm-mc test lets an update do to the lines that are not checks.
pub fn liberties(file: &TestFile) -> super::Liberties {
    if file.note_of(SCRIPT.file).is_none() {
        return super::Liberties::default();
    }
    let options = ByLine::saved_for(file, SCRIPT.file);
    super::Liberties {
        reorders: options.last().is_on(Key::Sort),
        drops_repeats: options.last().is_on(Key::Unique),
        replaces_code: template::start(file).is_some(),
        ..super::Liberties::default()
    }
}

/// The RUN lines, and the statements that they are asked about.
struct Plan<'a> {
    cx: &'a Context<'a>,
    runs: Runs<'a>,
    source: Source<'a>,
    marker: &'static str,
    has_templates: bool,
}

impl<'a> Plan<'a> {
    fn new(cx: &'a Context<'a>) -> Result<Self, Halt> {
        let file = &cx.test.file;
        let can_generate = |checker: &Checker| can_generate(checker, cx.other_tool());
        let runs = Runs::new(cx, runs::select(cx.test, cx.request.complete, can_generate));
        let marker = source::marker(file);
        let mut source = Source::read(file, &runs.prefixes, |line| cx.settings.is_enabled(line));
        let templates = template::start(file).filter(|_| cx.release.has(Behaviour::McTemplates));
        if let Some(start) = templates {
            // The comments at the top stay as they are, with the bare `//` between templates.
            let is_kept: HashSet<_> = source.rows.iter().filter_map(|row| row.line).collect();
            let lines = file.lines.iter().enumerate();
            let mut rows: Vec<Row> = (lines.take_while(|(_, line)| !is_input(line.text, marker)))
                .filter(|(index, line)| is_kept.contains(index) || line.is_separator())
                .map(|(index, line)| Row { line: Some(index), text: line.text.into() })
                .collect();
            while rows.pop_if(|row| row.text.is_empty()).is_some() {}
            for text in template::expand(file, start)? {
                rows.extend(
                    [String::new(), text].map(|text| Row { line: None, text: text.into() }),
                );
            }
            source = source.with_rows(rows, marker);
        }
        Ok(Self { cx, runs, source, marker, has_templates: templates.is_some() })
    }

    fn is_on(&self, key: Key) -> bool {
        self.cx.settings.last().options.is_on(key)
    }

    fn mappers(&self) -> Vec<Mapper<'_>> {
        let heads = || self.source.statements.iter().map(|s| &self.source.head(s).text);
        let has_repeats = || heads().collect::<HashSet<_>>().len() < self.source.statements.len();
        let is_in_order = !self.has_templates
            && !(self.is_on(Key::Sort) && (self.sorts_by_output() || !heads().is_sorted()))
            && !(self.is_on(Key::Unique) && has_repeats());
        let mapper = |&index: &usize| {
            Mapper::new(&self.source, index, &self.cx.test.checkers[index].producer, is_in_order)
        };
        self.runs.checkers.iter().map(mapper).collect()
    }

    fn sorts_by_output(&self) -> bool {
        (0..self.runs.checkers.len()).any(|run| disassembles(&self.runs.checker(run).producer[0]))
    }

    /// The lines of the new test, each with its index in the old one. With `pads`, a blank line
    /// stands for a statement's checks if it has none.
    fn lines<'s>(&'s self, checks: &'s [Checks], pads: bool) -> Vec<(Option<usize>, &'s str)> {
        let mut lines = Vec::new();
        let mut statements = self.source.statements.iter().zip(checks).peekable();
        for (index, row) in self.source.rows.iter().enumerate() {
            lines.push((row.line, &*row.text));
            if let Some((_, checks)) = statements.next_if(|(s, _)| s.rows.end == index + 1) {
                lines.extend(checks.lines.iter().map(|check| (None, check.as_str())));
                let is_enabled = row.line.is_none_or(|line| self.cx.settings.is_enabled(line));
                lines.extend((pads && is_enabled && checks.lines.is_empty()).then_some((None, "")));
            }
        }
        lines
    }

    /// The new text below the NOTE lines, up to the list of unused prefixes.
    fn text(&self, checks: &[Checks], pads: bool) -> String {
        let text: String =
            self.lines(checks, pads).iter().flat_map(|line| ["\n", line.1]).collect();
        let sorts_by_output = self.is_on(Key::Sort) && self.sorts_by_output();
        let pairs = self.source.statements.iter().zip(checks).filter(|_| sorts_by_output);
        let arrangement = Arrangement {
            marker: self.marker,
            drops_repeats: self.is_on(Key::Unique),
            sorts: self.is_on(Key::Sort),
            sort_keys: pairs
                .filter_map(|(s, c)| Some((&*self.source.head(s).text, c.instruction.as_deref()?)))
                .collect(),
        };
        (arrangement.apply(&text) + "\n").split_off(1)
    }

    /// Puts the new lines into edits that remove all but the rows and the NOTE lines.
    fn write(&self, checks: &[Checks], trailer: String, edits: &mut Edits) {
        let file = &self.cx.test.file;
        let is_note = |index: &usize| file.notes.iter().any(|note| note.line == *index);
        let below_notes = || (0..file.lines.len()).filter(|index| !is_note(index));
        // The script pads anew on every run. That alone is no reason to change a test.
        let pads = checks.iter().any(|checks| checks.lines.is_empty()) && {
            let unpadded = self.text(checks, false) + &trailer;
            !unpadded.lines().eq(below_notes().map(|index| file.lines[index].text))
        };
        if self.is_on(Key::Sort) || self.is_on(Key::Unique) {
            edits.remove(below_notes());
            edits.insert(file.lines.len(), self.text(checks, pads));
        } else {
            let mut next = 0;
            for (line, text) in self.lines(checks, pads) {
                match line {
                    Some(line) => next = line + 1,
                    None => edits.insert(next, format!("{text}\n")),
                }
            }
        }
        edits.insert(file.lines.len(), trailer);
    }
}

impl Generator for Mc {
    fn script(&self) -> ScriptInfo<'_> {
        SCRIPT
    }

    fn suits(&self, test: &Test, tool: Option<&str>) -> bool {
        // In a test of IR, `--tool` names another llc.
        let tool = tool.filter(|_| [".s", ".txt"].iter().any(|end| test.file.name.ends_with(end)));
        test.checkers.iter().any(|checker| can_generate(checker, tool))
    }

    fn invocations(&self, cx: &Context) -> Result<Vec<Invocation>, Halt> {
        cx.skip_if_one_function_is_wanted()?;
        Ok(Plan::new(cx)?.mappers().iter().flat_map(Mapper::invocations).collect())
    }

    fn generate<'a>(&self, cx: &'a Context<'a>, mut outputs: &[&str]) -> Result<Draft<'a>, Halt> {
        let (plan, file) = (Plan::new(cx)?, &cx.test.file);
        let Plan { runs, source, .. } = &plan;
        let mut findings = runs.findings(Order::MostUsedFirst);
        let mut mappers = plan.mappers();
        // Each round takes the outputs of the invocations that the round before asked for.
        while mappers.iter().any(|mapper| mapper.printed.is_none()) {
            let counts: Vec<usize> = mappers.iter().map(Mapper::invocation_count).collect();
            if outputs.len() < counts.iter().sum() {
                findings.further = mappers.iter().flat_map(Mapper::invocations).collect();
                return Ok(Draft { edits: None, findings });
            }
            for (mapper, count) in mappers.iter_mut().zip(counts) {
                mapper.accept(outputs.split_off(..count).unwrap_or_default());
            }
        }
        if mappers.is_empty() || source.statements.is_empty() {
            return Ok(Draft { edits: None, findings });
        }
        let printed: Vec<_> = mappers.into_iter().filter_map(|mapper| mapper.printed).collect();
        let mut writer = Writer::new(cx, runs, source, &printed);
        findings.diagnostics.extend(writer.mixed_runs());
        let checks = (0..source.statements.len()).map(|index| writer.checks(index, &mut findings));
        let checks: Vec<Checks> = checks.collect::<Result<_, _>>()?;

        let mut edits = Edits::trimming(file);
        edits.remove(0..file.lines.len());
        let notes = file.notes.iter().map(|note| note.line);
        edits.restore(&source.rows.iter().filter_map(|r| r.line).chain(notes).collect::<Vec<_>>());
        let unused =
            &runs.missed_by_filecheck(&writer.written, &edits) | &(&runs.prefixes - &writer.chosen);
        let trailer = runs.trailer(&Trailer::read(file, &runs.prefixes), unused, plan.marker);
        findings.placement = Some(runs.placement(&edits, plan.is_on(Key::Trailer)));
        plan.write(&checks, trailer, &mut edits);
        Ok(Draft { edits: Some(edits), findings })
    }

    fn ownership<'a>(&self, test: &Test<'a>, ownership: &mut Ownership<'a>) {
        ownership::add(test, ownership);
    }
}
