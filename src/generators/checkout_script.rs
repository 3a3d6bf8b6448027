//! Hands a test to one of the checkout's own update scripts.

use std::collections::HashSet;

use super::{Context, Draft, Findings, Generator, Invocation, ScriptInfo};
use crate::base::diagnostic::Halt;
use crate::model::{Block, Ownership, Test};
use crate::syntax::{Edits, Note, TestFile};

const NAME: &str = "script";

pub struct CheckoutScript {
    /// As a NOTE names it.
    path: String,
    /// Whether a test that needs it is merely skipped if it is not there.
    is_optional: bool,
}

impl CheckoutScript {
    pub fn new(path: &str, is_optional: bool) -> Self {
        Self { path: path.to_owned(), is_optional }
    }
}

/// The text for a script, which wants its own NOTE on the first line, and deletes any other.
pub fn for_script(file: &TestFile, script: &str) -> String {
    let own = file.note_of(script).map(|note| note.line);
    let is_note = |index: &usize| file.notes.iter().any(|note| note.line == *index);
    let order = own.into_iter().chain((0..file.lines.len()).filter(|index| !is_note(index)));
    order.flat_map(|index| [file.lines[index].content(), "\n"]).collect()
}

/// A script's result as a text of the test, with its line endings. `ours` is what recheck wrote.
pub fn from_script(
    old: &TestFile,
    script: &str,
    written: &str,
    ours: Option<&TestFile>,
) -> Result<String, Halt> {
    let saves_function = |file: &TestFile| {
        file.note_of(script).is_some_and(|note| note.arguments.contains("--function"))
    };
    let new = TestFile::parse(old.name, written);
    // The script would save `--function`, and never update another.
    let note = ours.filter(|ours| saves_function(&new) && !saves_function(ours));
    edits_for(
        old,
        script,
        &new,
        note.and_then(|ours| Some(ours.lines[ours.note_of(script)?.line].text)),
    )
    .apply()
}

/// Puts back the NOTE lines of the test's other generators. `note` takes the place of the script's.
fn edits_for<'a>(
    old: &'a TestFile<'a>,
    script: &str,
    new: &TestFile,
    note: Option<&str>,
) -> Edits<'a> {
    let is_own = |note: &Note| note.script_name() == script;
    let renewed = new.note_of(script).map(|note| note.line);
    let own = note.or(renewed.map(|line| new.lines[line].text));
    let first_own = old.note_of(script);
    let kept = old.notes.iter().filter(|&note| !is_own(note) || Some(note) == first_own);
    let notes =
        kept.filter_map(|note| if is_own(note) { own } else { Some(old.lines[note.line].text) });
    let rest = (0..new.lines.len()).filter(|&line| Some(line) != renewed);
    let lines = own
        .filter(|_| old.notes.is_empty())
        .into_iter()
        .chain(notes)
        .chain(rest.map(|line| new.lines[line].content()));
    let mut edits = Edits::new(old);
    edits.remove(0..old.lines.len());
    edits.insert(0, String::from_iter(lines.flat_map(|line| [line, "\n"])));
    edits
}

impl Generator for CheckoutScript {
    fn script(&self) -> ScriptInfo<'_> {
        ScriptInfo {
            name: NAME,
            file: self.path.rsplit(['/', '\\']).next().unwrap_or(&self.path),
            tool: "",
            checks_machine_code: false,
            note: None,
        }
    }

    fn suits(&self, _: &Test, _: Option<&str>) -> bool {
        false
    }

    fn invocations(&self, cx: &Context) -> Result<Vec<Invocation>, Halt> {
        let (path, text) = (self.path.clone(), for_script(&cx.test.file, cx.script.file));
        Ok(vec![Invocation::Script { path, text, is_optional: self.is_optional }])
    }

    fn generate<'a>(&self, cx: &'a Context<'a>, outputs: &[&str]) -> Result<Draft<'a>, Halt> {
        let (old, written) = (&cx.test.file, outputs.concat());
        let edits = edits_for(old, cx.script.file, &TestFile::parse(old.name, &written), None);
        Ok(Draft { edits: Some(edits), findings: Findings::default() })
    }

    /// Its labelled blocks. Under a prefix without labels it owns every directive, since nothing
    /// sets its own apart.
    fn ownership<'a>(&self, test: &Test<'a>, ownership: &mut Ownership<'a>) {
        let succeeds = |block: &&Block| {
            let mut readers = test.checkers.iter().filter(|c| c.has_prefix(block.prefix));
            readers.any(|checker| !checker.producer.iter().any(|command| command.is_negated()))
        };
        let labelled: HashSet<&str> = test
            .blocks
            .iter()
            .filter(|block| block.label().is_some())
            .map(|block| block.prefix)
            .collect();
        for block in test.blocks.iter().filter(succeeds) {
            if !labelled.contains(block.prefix) {
                ownership.add_lines(NAME, block.directives.iter().map(|(line, _)| *line));
            } else if block.label().is_some() {
                ownership.add_block(NAME, block);
            }
        }
    }
}
