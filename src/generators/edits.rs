//! The lines to remove and the text to insert, and the new test that they make.

use super::Plan;
use crate::base::text::lines;
use crate::syntax::note::ADVERT;
use crate::syntax::options::Key;
use crate::syntax::{Note, TestFile, Writer};

#[derive(Debug)]
pub struct Edits {
    removed: Vec<bool>,
    /// Whole lines, each text before the line with its index.
    inserted: Vec<(usize, String)>,
}

impl Edits {
    pub fn new(file: &TestFile) -> Self {
        Self { removed: vec![false; file.lines.len()], inserted: Vec::new() }
    }

    pub fn remove(&mut self, lines: impl IntoIterator<Item = usize>) {
        lines.into_iter().for_each(|line| self.removed[line] = true);
    }

    pub fn restore(&mut self, lines: &[usize]) {
        lines.iter().for_each(|&line| self.removed[line] = false);
    }

    pub fn removes(&self, line: usize) -> bool {
        self.removed[line]
    }

    pub fn insert(&mut self, before: usize, text: String) {
        self.inserted.push((before, text));
    }

    /// Puts the NOTE first or, beside another generator's, where the old one was.
    pub fn write_note(&mut self, plan: &Plan) {
        let (file, settings) = (&plan.task.test.file, &plan.settings);
        let is_own = |note: &&Note| note.script_name() == plan.task.generator.script;
        let takes_over = settings.is_new && plan.task.typed.is_on(Key::ForceUpdate);
        let has_company = !takes_over && !file.notes.iter().all(|note| is_own(&note));
        let start = format!("{} {ADVERT}", file.comment_marker());
        let removes_old =
            plan.task.rules().removes_old_notes || settings.overrides_note || has_company;
        for note in file.notes.iter().filter(|note| is_own(note) || takes_over) {
            let text = file.lines[note.line].text;
            self.removed[note.line] |=
                text == settings.note || (removes_old && text.starts_with(&start));
        }
        let below_others = file.notes.last().map_or(0, |note| note.line + 1);
        let at = file.notes.iter().find(is_own).map_or(below_others, |note| note.line);
        self.inserted.insert(0, (if has_company { at } else { 0 }, format!("{}\n", settings.note)));
    }

    pub fn apply(mut self, file: &TestFile) -> String {
        self.inserted.sort_by_key(|(before, _)| *before);
        let mut inserted = self.inserted.into_iter().peekable();
        let mut writer = Writer::like(file);
        for index in 0..=file.lines.len() {
            while let Some((_, text)) = inserted.next_if(|(before, _)| *before == index) {
                lines(&text).for_each(|line| writer.add(&[line]));
            }
            if let Some(line) = file.lines.get(index).filter(|_| !self.removed[index]) {
                writer.keep(line);
            }
        }
        writer.finish()
    }
}
