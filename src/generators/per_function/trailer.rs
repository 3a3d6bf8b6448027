//! The list of unused prefixes at the end of a test, without which FileCheck would reject it.

use super::Plan;
use super::listing::Listing;
use crate::base::release::Behaviour;
use crate::syntax::Edits;
use crate::syntax::options::Key;
use crate::syntax::{Prefixes, TRAILER_NOTE, TestFile};

#[derive(Debug, Default)]
pub struct Trailer<'a> {
    /// The line of the old trailer's note.
    pub start: Option<usize>,
    /// The lines of the old trailer.
    pub lines: Vec<usize>,
    pub listed: Prefixes<'a>,
    /// The prefixes that have a new block.
    written: Prefixes<'a>,
    /// Those that have one from LLVM's script too.
    written_by_script: Prefixes<'a>,
}

impl<'a> Trailer<'a> {
    /// Below the last function, any check with one of these prefixes counts as an entry.
    pub fn read(file: &TestFile<'a>, prefixes: &Prefixes) -> Self {
        let end_of_code = file.functions.last().map_or(0, |function| function.span.end);
        let start = file.lines.iter().position(|line| line.is_trailer_note());
        let mut trailer = Self { start, ..Self::default() };
        let mut blanks = Vec::new();
        for (index, line) in file.lines.iter().enumerate().skip(start.unwrap_or(usize::MAX)) {
            match line.directive.filter(|directive| directive.pattern.trim() == "{{.*}}") {
                Some(entry) => drop(trailer.listed.insert(entry.word)),
                None if line.is_trailer_note() => {}
                None if index >= end_of_code && line.check(prefixes).is_some() => {}
                None => {
                    // Blank lines belong to the trailer unless code or comments follow.
                    if line.is_blank() {
                        blanks.push(index)
                    } else {
                        blanks.clear()
                    }
                    continue;
                }
            }
            trailer.lines.push(index);
        }
        trailer.lines.append(&mut blanks);
        trailer
    }

    pub fn note_block(&mut self, prefix: &'a str, is_the_scripts: bool) {
        self.written.insert(prefix);
        self.written_by_script.extend(is_the_scripts.then_some(prefix));
    }

    pub fn has_block(&self, prefix: &str) -> bool {
        self.written.contains(prefix)
    }

    /// Replaces the old trailer. Returns the prefixes that it lists although no script would.
    pub fn write(&self, plan: &Plan<'a>, listings: &[Listing], edits: &mut Edits) -> Vec<&'a str> {
        let settings = &plan.settings;
        let checkers =
            || listings.iter().map(|listing| (listing, &plan.test.checkers[listing.checker]));
        let own: Prefixes = checkers().flat_map(|(_, checker)| checker.prefix_set()).collect();
        let lists_all = plan.rules.lists_unused_prefixes;
        let is_unused = |prefix: &str| {
            !self.written.contains(prefix) && !self.is_kept(&plan.test.file, prefix, edits)
        };
        let is_needed = |prefix: &str| {
            let was_used = || plan.test.blocks.iter().any(|block| block.prefix == prefix);
            checkers().any(|(_, checker)| checker.has_prefix(prefix) && !checker.allows_unused_prefixes())
                && is_unused(prefix)
                // Before there were trailers, lit's configuration let prefixes go unused.
                && (plan.release.has(Behaviour::Trailer) || settings.is_new || was_used())
        };
        let is_for_mir = |prefix: &str| {
            plan.release.has(Behaviour::MirInLlcTests)
                && checkers()
                    .all(|(listing, checker)| listing.is_mir || !checker.has_prefix(prefix))
        };
        let is_listed = |prefix: &&str| match self.written.contains(prefix) {
            _ if !lists_all => self.listed.contains(prefix) || is_needed(prefix),
            true => !self.written_by_script.contains(prefix) && self.listed.contains(prefix),
            false if is_for_mir(prefix) => is_needed(prefix),
            false => !settings.is_for_one_function || is_unused(prefix),
        };
        let is_wanted = settings.last().options.is_on(Key::Trailer);
        let mut entries: Prefixes =
            own.iter().copied().filter(|p| is_wanted && is_listed(p)).collect();
        let added: Vec<&str> = entries.difference(&self.listed).copied().collect();
        if !lists_all && added.is_empty() {
            edits.restore(&self.lines);
            return added;
        }
        // Entries of another generator's RUN lines stay.
        let active = plan.test.prefixes();
        entries.extend(self.listed.iter().filter(|p| active.contains(*p) && !own.contains(*p)));
        edits.remove(self.lines.iter().copied());
        let marker = plan.script.note.map_or(";", |note| (note.marker)(&plan.test.file));
        edits.insert(plan.test.file.lines.len(), Self::text(marker, &entries));
        if lists_all { Vec::new() } else { added }
    }

    /// The lines of a trailer with these entries, if there are any.
    pub fn text(marker: &str, entries: &Prefixes) -> String {
        let note = entries.first().map(|_| format!("{marker}{marker} {TRAILER_NOTE}\n"));
        let lines = entries.iter().map(|p| format!("{marker} {p}: {{{{.*}}}}\n"));
        note.into_iter().chain(lines).collect()
    }

    /// Whether a directive with this prefix survives, wherever it stands in its line.
    fn is_kept(&self, file: &TestFile, prefix: &str, edits: &Edits) -> bool {
        let prefixes = Prefixes::from([prefix]);
        file.lines.iter().enumerate().any(|(index, line)| {
            !edits.removes(index)
                && line.find_check(&prefixes).is_some()
                && !self.lines.contains(&index)
        })
    }
}
