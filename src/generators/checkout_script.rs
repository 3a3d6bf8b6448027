//! Hands a test to one of the checkout's own update scripts.

use std::collections::HashSet;

use super::{Context, Draft, Findings, Generator, Invocation, ScriptInfo};
use crate::base::diagnostic::Halt;
use crate::model::{Block, Ownership, Test};
use crate::syntax::{Edits, Note, TestFile};

const NAME: &str = "script";

pub struct CheckoutScript {
    file: String,
}

impl CheckoutScript {
    pub fn new(file: &str) -> Self {
        Self { file: file.to_owned() }
    }

    fn is_own(&self, note: &Note) -> bool {
        note.script_name() == self.file
    }

    /// The script's result, with the NOTE lines of the test's other generators put back.
    fn with_all_notes(&self, old: &TestFile, new: &TestFile) -> String {
        let is_alone = old.notes.iter().all(|note| self.is_own(note));
        let renewed = new.note_of(&self.file).map(|note| note.line).filter(|_| !is_alone);
        let first_own = old.note_of(&self.file);
        let notes = old
            .notes
            .iter()
            .filter(|&note| !is_alone && (!self.is_own(note) || Some(note) == first_own));
        let notes = notes.map(|note| match renewed {
            Some(line) if self.is_own(note) => new.lines[line].text,
            _ => old.lines[note.line].text,
        });
        let rest = (0..new.lines.len()).filter(|&line| Some(line) != renewed);
        notes
            .chain(rest.map(|line| new.lines[line].content()))
            .flat_map(|line| [line, "\n"])
            .collect()
    }
}

impl Generator for CheckoutScript {
    fn script(&self) -> ScriptInfo<'_> {
        ScriptInfo {
            name: NAME,
            file: &self.file,
            tool: "",
            checks_machine_code: false,
            note: None,
        }
    }

    fn suits(&self, _: &Test, _: Option<&str>) -> bool {
        false
    }

    /// A script wants its own NOTE on the first line, and deletes any other.
    fn invocations(&self, cx: &Context) -> Result<Vec<Invocation>, Halt> {
        let file = &cx.test.file;
        let own = file.note_of(&self.file).map(|note| note.line);
        let is_note = |index: &usize| file.notes.iter().any(|note| note.line == *index);
        let order = own.into_iter().chain((0..file.lines.len()).filter(|index| !is_note(index)));
        let text = order.flat_map(|index| [file.lines[index].content(), "\n"]).collect();
        Ok(vec![Invocation::Script { file: self.file.clone(), text }])
    }

    fn generate<'a>(&self, cx: &'a Context<'a>, outputs: &[&str]) -> Result<Draft<'a>, Halt> {
        let (old, written) = (&cx.test.file, outputs.concat());
        let mut edits = Edits::new(old);
        edits.remove(0..old.lines.len());
        edits.insert(0, self.with_all_notes(old, &TestFile::parse(old.name, &written)));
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
