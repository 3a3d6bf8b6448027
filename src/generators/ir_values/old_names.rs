//! Reads the names of variables in the old checks, and gives them to the new ones.

use std::borrow::Cow;
use std::collections::HashMap;

use super::known::Known;
use super::stable::{Lines, Numberer, Renaming};
use super::variables::{Naming, ONE_WORD, Scanned};
use crate::base::release::{Behaviour, Release};
use crate::base::text::take_while;
use crate::syntax::{Kind, TestFile, is_name_char};

/// For each function and prefix, the patterns below its label.
pub type OldChecks<'a> = HashMap<(&'a str, &'a str), Vec<&'a str>>;

/// A block counts as far as its lines follow each other, and only under a label with `@name(`.
pub fn old_checks<'a>(file: &TestFile<'a>, release: Release) -> OldChecks<'a> {
    let mut found = OldChecks::new();
    let mut lines = file.lines.iter().map(|line| line.directive).peekable();
    while let Some(line) = lines.next() {
        let Some(label) = line.filter(|directive| directive.kind == Kind::Label) else { continue };
        let Some(name) = labelled_function(label.pattern.trim(), release) else { continue };
        let mut patterns = Vec::new();
        while let Some(Some(directive)) = lines.next_if(|next| {
            next.is_some_and(|next| next.prefix == label.prefix && next.kind != Kind::Label)
        }) {
            patterns.extend((directive.kind != Kind::Same).then(|| directive.pattern.trim()));
        }
        found.insert((name, label.prefix), patterns);
    }
    found
}

fn labelled_function(label: &str, release: Release) -> Option<&str> {
    let (lead, symbol) = label.split_once('@')?;
    let (name, rest) = take_while(symbol.strip_prefix('"').unwrap_or(symbol), is_name_char);
    let is_bare = lead.is_empty() && release.has(Behaviour::IrKeepsNamesUnderBareLabels);
    let has_list = rest.strip_prefix('"').unwrap_or(rest).trim_start().starts_with('(');
    ((is_bare || lead.starts_with("define ")) && has_list).then_some(name)
}

/// Gives each distinct text a number.
#[derive(Default)]
struct Numbers<'a>(HashMap<Cow<'a, str>, usize>);

impl<'a> Numbers<'a> {
    fn of(&mut self, text: &'a str) -> usize {
        let next = self.0.len();
        *self.0.entry(Cow::Borrowed(text)).or_insert(next)
    }

    fn of_copy(&mut self, text: &str) -> usize {
        let next = self.0.len();
        let known = self.0.get(text).copied();
        known.unwrap_or_else(|| *self.0.entry(Cow::Owned(text.to_owned())).or_insert(next))
    }
}

/// The name in `[[NAME]]` or `[[NAME:pattern]]`, and what follows. A pattern with `]` hides it,
/// as from the scripts, unless it is one that they never write.
fn variable_at(text: &str) -> Option<(&str, &str)> {
    let is_in_name = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_';
    let (name, rest) = take_while(text.strip_prefix("[[")?, is_in_name);
    let after_pattern = |pattern| {
        let after_lead = take_while(pattern, |c| !matches!(c, '[' | ']')).1;
        after_lead.strip_prefix(ONE_WORD).unwrap_or_else(|| take_while(pattern, |c| c != ']').1)
    };
    let rest = rest.strip_prefix(':').map_or(rest, after_pattern);
    Some((name, rest.strip_prefix("]]")?)).filter(|_| !name.is_empty())
}

/// Writes an old pattern with a line break for each variable, and lists the names of those.
fn read_pattern<'a>(pattern: &'a str, release: Release, shape: &mut String) -> Vec<&'a str> {
    let (mut names, mut rest) = (Vec::new(), pattern);
    let drops_affixes = release.has(Behaviour::IrKeepsNamesOfBlocks);
    while let Some(at) = memchr::memchr(b'[', rest.as_bytes()) {
        let Some((name, after)) = variable_at(&rest[at..]) else {
            shape.push_str(&rest[..=at]);
            rest = &rest[at + 1..];
            continue;
        };
        let before = &rest[..at];
        let before = before.strip_suffix("label %").filter(|_| drops_affixes).unwrap_or(before);
        shape.extend([before, "\n"]);
        names.push(name);
        rest = after.strip_prefix(':').filter(|_| drops_affixes && at == 0).unwrap_or(after);
    }
    shape.push_str(rest);
    names
}

/// Renames the variables of the lines from `heading` on.
pub fn restore(
    scanned: &mut Scanned,
    heading: usize,
    old: &[&str],
    naming: &Naming,
    known: &Known,
) {
    let (mut shapes, mut names, mut shape) =
        (Numbers::default(), Numbers::default(), String::new());
    let own: Vec<usize> = scanned.variables.iter().map(|v| names.of(&v.name)).collect();
    let own_count = names.0.len();
    let (mut old_lines, mut new_lines) = (Lines::default(), Lines::default());
    for (index, line) in scanned.lines.iter().enumerate().skip(heading) {
        let mentions = scanned.mentions_in(index);
        let mut copied = line.len() - line.trim_start().len();
        shape.clear();
        for (mention, _) in mentions {
            shape.extend([&line[copied.min(mention.span.start)..mention.span.start], "\n"]);
            copied = mention.span.end;
        }
        shape.push_str(&line[copied..]);
        new_lines.push(shapes.of_copy(&shape), mentions.iter().map(|(_, number)| own[*number]));
    }
    for pattern in old {
        shape.clear();
        let used = read_pattern(pattern, naming.release, &mut shape);
        old_lines.push(shapes.of_copy(&shape), used.into_iter().map(|name| names.of(name)));
    }

    let is_spoken_for =
        |name: &str| known.has_name(name, naming.audience) || naming.is_reserved(name);
    let (mut texts, mut is_fixed) = (vec![""; names.0.len()], vec![false; names.0.len()]);
    for (text, &name) in &names.0 {
        (texts[name], is_fixed[name]) = (text, is_spoken_for(text));
    }
    for (variable, &name) in scanned.variables.iter().zip(&own) {
        is_fixed[name] |= variable.is_fixed;
    }
    let votes = naming.release.has(Behaviour::IrVotesOnNames);
    let Renaming { mut is_taken, mut chosen, .. } =
        Renaming::find(&old_lines, &new_lines, is_fixed, votes);
    for name in 0..own_count {
        if chosen[name].is_none() && !std::mem::replace(&mut is_taken[name], true) {
            chosen[name] = Some(name);
        }
    }
    // What is left has lost its own name to another variable.
    let mut numberer = Numberer::default();
    let is_in_use = |text: &str| names.0.get(text).map_or(is_spoken_for(text), |&n| is_taken[n]);
    let mut final_name = |name: usize| match chosen[name] {
        Some(same) if same == name => None,
        Some(other) => Some(texts[other].to_owned()),
        None => Some(numberer.next(texts[name], is_in_use)),
    };
    let renamed: Vec<Option<String>> = (0..own_count).map(&mut final_name).collect();
    for (variable, name) in scanned.variables.iter_mut().zip(own) {
        if let Some(text) = &renamed[name] {
            variable.name.clone_from(text);
        }
    }
    if !votes {
        scanned.separate(|name| known.has_name(name, naming.audience));
    }
}
