//! A repair must not part a use from its definition, by giving the two different numbers.

use std::collections::{HashMap, HashSet};

use super::edit::{Action, Edit, shifted_lines};
use super::names::{Family, Name, mentions};
use super::trace::Trace;
use crate::codediff::printed::Printed;
use crate::filecheck::Simulation;

/// One mention of a name, and the number that it has after the edits.
struct Mention<'a> {
    line: usize,
    /// With the function, for a name that each function counts for itself.
    old: (Option<usize>, Name<'a>),
    new: &'a str,
    defines: bool,
}

impl<'a> Mention<'a> {
    fn renamed(&self) -> (Option<usize>, Name<'a>) {
        (self.old.0, Name { number: self.new, ..self.old.1 })
    }
}

/// For each name that these edits would split, the line of a use and the lines of all its mentions.
/// `trace` is of the text after them.
pub fn broken(
    old: &Simulation,
    trace: &Trace,
    printed: &Printed,
    edits: &[Edit],
) -> Vec<(usize, Vec<usize>)> {
    let is_other_edit = |edit: &&Edit| matches!(edit.action, Action::Replace(_) | Action::Delete);
    let gone: HashSet<usize> = edits.iter().filter(is_other_edit).map(|edit| edit.line).collect();
    let new_lines =
        shifted_lines(&Vec::from_iter(old.checks.iter().map(|check| check.line)), edits);
    let mut all = Vec::new();
    for (check, new_line) in
        old.checks.iter().zip(new_lines).filter(|(c, _)| !gone.contains(&c.line))
    {
        let Some(index) = trace.simulation.index_on_line(new_line) else { continue };
        let Some(function) = trace.line_of(index).map(|line| printed.at(line)) else { continue };
        let (before, after) = (mentions(&check.pattern), mentions(&trace.checks()[index].pattern));
        let pairs = before.iter().zip(&after).filter(|_| before.len() == after.len());
        all.extend(pairs.filter(|(old, _)| !old.is_bare).map(|(old, new)| Mention {
            line: check.line,
            old: (function.filter(|_| old.name.is_local()), old.name),
            new: new.name.number,
            defines: old.defines,
        }));
    }
    let mut by_name: HashMap<_, Vec<&Mention>> = HashMap::new();
    all.iter().for_each(|mention| by_name.entry(mention.old).or_default().push(mention));

    let defined: HashSet<_> = all.iter().filter(|m| m.defines).map(Mention::renamed).collect();
    let split = |same: &Vec<&Mention>| {
        let name = same[0].old.1;
        let numbers = Vec::from_iter(same.iter().filter(|m| m.defines).map(|m| m.new));
        // An operand may become another value that the checks define. That is a change to show.
        let is_other_operand = |m: &Mention| {
            !matches!(name.family, Family::Attributes | Family::Metadata)
                && numbers.contains(&name.number)
                && defined.contains(&m.renamed())
        };
        let is_parted = |m: &&&Mention| !numbers.contains(&m.new) && !is_other_operand(m);
        let parted = same.iter().filter(|_| !numbers.is_empty()).find(is_parted)?;
        Some((parted.line, same.iter().map(|mention| mention.line).collect()))
    };
    by_name.values().filter_map(split).collect()
}
