//! Chooses the prefixes under which globals, attribute groups and metadata are checked.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use crate::base::release::Release;
use crate::base::text::take_while;
use crate::generators::ir_values::module::{Global, Section};
use crate::generators::ir_values::{Class, Known, scrub};
use crate::prefix::assign::PrefixTable;

/// The definitions of one section that one prefix checks.
#[derive(Clone, Debug)]
pub struct Group<'a> {
    pub section: Section,
    pub prefix: usize,
    /// The RUN line whose earlier prefixes lend their variables, and the one that printed `lines`.
    pub seen_from: usize,
    pub source: usize,
    pub lines: Vec<Global<'a>>,
}

/// Groups of one prefix that stand together, between two separators.
pub type Paragraph<'a> = Vec<Group<'a>>;

pub struct Chooser<'s, 'a> {
    pub table: &'s PrefixTable<'a>,
    /// For each RUN line and section, the definitions that it prints.
    pub printed: &'s [[Vec<Global<'a>>; 4]],
    pub is_wanted: &'s dyn Fn(&str) -> bool,
    /// The variables so far, if only the metadata that those lead to is checked.
    pub reached_from: Option<&'s Known>,
    pub release: Release,
}

impl<'a> Chooser<'_, 'a> {
    /// What `source` prints of a section, as far as checks under these prefixes would show it.
    pub fn lines(&self, section: Section, source: usize, prefixes: &[usize]) -> Vec<Global<'a>> {
        let all = &self.printed[source][section as usize];
        let mut lines = match self.reached_from {
            None => all.clone(),
            Some(known) if section == Section::Metadata && !all.is_empty() => {
                let names: Vec<&str> = prefixes.iter().map(|&p| self.table.names[p]).collect();
                reachable(all, known.texts(Class::Metadata, &names))
            }
            Some(_) => Vec::new(),
        };
        lines.retain(|(_, line)| (self.is_wanted)(line));
        lines
    }

    fn group(
        &self,
        section: Section,
        prefix: usize,
        seen_from: usize,
        source: usize,
    ) -> Option<Group<'a>> {
        let list = &self.table.of_run[seen_from];
        let lines = self.lines(section, source, &list[..=list.iter().position(|&p| p == prefix)?]);
        (!lines.is_empty()).then_some(Group { section, prefix, seen_from, source, lines })
    }

    /// The RUN line whose definitions the scripts keep for a prefix. They compare offsets too, and
    /// a RUN line that differs overrules the earlier ones if it names the prefix last.
    fn source_for_scripts(&self, section: Section, prefix: usize) -> Option<usize> {
        let of = |run: usize| &self.printed[run][section as usize];
        let (&first, later) = self.table.runs[prefix].split_first()?;
        let mut kept = Some(first);
        for &run in later {
            let is_same = kept.is_some_and(|kept| of(kept) == of(run));
            kept = (is_same || self.table.of_run[run].last() == Some(&prefix)).then_some(run);
        }
        kept
    }

    /// The paragraphs that LLVM's scripts write.
    pub fn as_scripts(&self, sections: &[Section]) -> Vec<Paragraph<'a>> {
        let (mut paragraphs, mut open) = (Vec::new(), HashMap::<usize, Paragraph>::new());
        for &section in sections {
            let mut taken = HashSet::new();
            for (run, list) in self.table.of_run.iter().enumerate() {
                let untaken = list.iter().take_while(|prefix| !taken.contains(*prefix));
                let mut groups = untaken.filter_map(|&prefix| {
                    self.group(section, prefix, run, self.source_for_scripts(section, prefix)?)
                });
                let Some(group) = groups.next() else { continue };
                taken.insert(group.prefix);
                let own = open.entry(group.prefix).or_default();
                if section == Section::Metadata {
                    paragraphs.push(std::mem::take(own));
                }
                own.push(group);
            }
        }
        // Each RUN line ends the paragraph of its first prefix that has had one, and no other.
        for list in &self.table.of_run {
            let first = list.iter().find(|prefix| open.contains_key(prefix));
            paragraphs.extend(first.and_then(|prefix| open.get_mut(prefix)).map(std::mem::take));
        }
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        paragraphs
    }

    /// One group for each RUN line and section, wherever a prefix allows it.
    pub fn soundly(&self, sections: &[Section]) -> Vec<Paragraph<'a>> {
        // Named and unnamed globals are printed among each other, so one prefix checks both.
        let together = sections.chunk_by(|_, next| next.precedes_functions());
        let choose = |sections: &[Section]| {
            let paragraph = |(prefix, runs): (usize, &Vec<usize>)| {
                let groups =
                    sections.iter().filter_map(|&s| self.group(s, prefix, runs[0], runs[0]));
                let paragraph: Paragraph = groups.collect();
                let suits = |&run: &usize| self.holds(run, std::slice::from_ref(&paragraph));
                if runs.iter().all(suits) { paragraph } else { Paragraph::new() }
            };
            let mut all: Vec<_> = self.table.runs.iter().enumerate().map(paragraph).collect();
            let usable: Vec<bool> = all.iter().map(|paragraph| !paragraph.is_empty()).collect();
            let chosen = self.table.choose(&usable).into_iter();
            chosen.map(|prefix| std::mem::take(&mut all[prefix])).collect::<Vec<_>>()
        };
        together.flat_map(choose).collect()
    }

    /// Whether a RUN line prints, in order, what the paragraphs of its prefixes check.
    pub fn holds(&self, run: usize, paragraphs: &[Paragraph]) -> bool {
        let is_read = |paragraph: &&Paragraph| {
            paragraph.iter().any(|group| self.table.of_run[run].contains(&group.prefix))
        };
        let mut printed = in_order(self.printed[run].iter()).into_iter();
        paragraphs.iter().filter(is_read).all(|paragraph| {
            let mut checked = in_order(paragraph.iter().map(|group| &group.lines)).into_iter();
            checked.all(|wanted| {
                let shape = LazyCell::new(|| self.shape(wanted));
                printed.any(|line| line == wanted || self.shape(line).starts_with(&*shape))
            })
        })
    }

    /// A definition as far as its check is literal, without the numbers that become variables.
    pub fn shape(&self, line: &str) -> String {
        let line = scrub::without_comment(line, scrub::Comments::FromAnySemicolon);
        let line = scrub::unstable_metadata(line, self.release);
        let pieces = line.split_inclusive(['!', '@', '#']);
        pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
    }
}

fn in_order<'s, 'a: 's>(lists: impl Iterator<Item = &'s Vec<Global<'a>>>) -> Vec<&'a str> {
    let mut all: Vec<Global> = lists.flatten().copied().collect();
    all.sort();
    all.into_iter().map(|(_, line)| line).collect()
}

/// The nodes that these lead to, themselves included.
fn reachable<'a>(all: &[Global<'a>], roots: Vec<&str>) -> Vec<Global<'a>> {
    fn node(text: &str) -> &str {
        &text[..1 + take_while(&text[1..], |c| c.is_ascii_digit()).0.len()]
    }
    let mut unvisited: HashMap<&str, &str> =
        all.iter().map(|(_, line)| (node(line), *line)).collect();
    let mut pending: Vec<&str> = roots;
    while let Some(next) = pending.pop() {
        if let Some(line) = unvisited.remove(next) {
            pending.extend(line.match_indices('!').map(|(at, _)| node(&line[at..])));
        }
    }
    all.iter().filter(|(_, line)| !unvisited.contains_key(node(line))).copied().collect()
}
