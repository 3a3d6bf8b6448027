//! Writes the NOTE line that names a test's generator.

use super::Context;
use crate::syntax::note::ADVERT;
use crate::syntax::options::Key;
use crate::syntax::{Edits, Note};

/// Puts the NOTE first or, beside another generator's, where the old one was.
pub fn write(cx: &Context, edits: &mut Edits) {
    let (file, settings) = (&cx.test.file, &cx.settings);
    let Some(rules) = cx.script.note.filter(|_| !settings.keeps_other_note) else { return };
    let is_own = |note: &Note| note.script_name() == cx.script.file;
    let takes_over = settings.is_new && cx.request.options.is_on(Key::ForceUpdate);
    let has_other_notes = !takes_over && !file.notes.iter().all(is_own);
    let start = format!("{} {ADVERT}", (rules.marker)(file));
    let removes_old =
        (rules.removes_old_notes)(cx.release) || settings.overrides_note || has_other_notes;
    let is_replaced = |note: &&Note| {
        let text = file.lines[note.line].text;
        (is_own(note) || takes_over)
            && (text == settings.note || (removes_old && text.starts_with(&start)))
    };
    edits.remove(file.notes.iter().filter(is_replaced).map(|note| note.line));
    let below_others = file.notes.last().map_or(0, |note| note.line + 1);
    let own_place = file.note_of(cx.script.file).map_or(below_others, |note| note.line);
    edits.insert_first(if has_other_notes { own_place } else { 0 }, format!("{}\n", settings.note));
}
