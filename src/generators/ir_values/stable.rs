//! Gives variables the names that they had in the old checks, so that a diff shows what changed.
//!
//! Old and new lines are paired with their undecided names blanked out. Each pair proposes names,
//! a set of pairs that agree is accepted, and the stretches between those are treated likewise.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::matching::equal_lines;

/// How many looks at a line one block may take, and how many more for each of its lines. A chain of
/// like instructions takes the square of its length. Past that, the remaining names are not kept.
const WORK: usize = 2_000_000;
const WORK_PER_LINE: usize = 20;

/// Lines as numbers: each is its text without variables, followed by the names of those.
#[derive(Debug, Default)]
pub struct Lines {
    numbers: Vec<usize>,
    ends: Vec<usize>,
}

impl Lines {
    pub fn push(&mut self, shape: usize, names: impl IntoIterator<Item = usize>) {
        self.numbers.push(shape);
        self.numbers.extend(names);
        self.ends.push(self.numbers.len());
    }

    fn span(&self, line: usize) -> Range<usize> {
        line.checked_sub(1).map_or(0, |above| self.ends[above])..self.ends[line]
    }

    fn names(&self, line: usize) -> &[usize] {
        &self.numbers[self.span(line)][1..]
    }

    /// These lines, with what `known` says of each name in its place.
    fn blanked(&self, lines: Range<usize>, known: impl Fn(usize) -> Option<usize>) -> Self {
        let mut blanked = Self::default();
        for line in lines {
            let names = self.names(line).iter().map(|&name| known(name).unwrap_or(usize::MAX));
            blanked.push(self.numbers[self.span(line).start], names);
        }
        blanked
    }

    fn all(&self) -> Vec<&[usize]> {
        (0..self.ends.len()).map(|line| &self.numbers[self.span(line)]).collect()
    }
}

/// Pairs of lines that ask for the same names.
#[derive(Default)]
struct Proposal {
    pairs: Vec<(usize, usize)>,
    old_of_new: HashMap<usize, usize>,
    claimed: HashSet<usize>,
}

impl Proposal {
    fn allows(&self, &(new, old): &(usize, usize)) -> bool {
        self.old_of_new.get(&new).map_or_else(|| !self.claimed.contains(&old), |&own| own == old)
    }
}

pub struct Renaming<'a> {
    old: &'a Lines,
    new: &'a Lines,
    /// For each name, whether a variable is certain to bear it.
    pub is_taken: Vec<bool>,
    /// For each name of the new lines, the one that replaces it, once that is certain.
    pub chosen: Vec<Option<usize>>,
    work_left: usize,
}

impl<'a> Renaming<'a> {
    /// The names that `is_fixed` marks stay as they are. `votes` is false for release 19's way.
    pub fn find(old: &'a Lines, new: &'a Lines, is_fixed: Vec<bool>, votes: bool) -> Self {
        let chosen = (0..is_fixed.len()).map(|name| is_fixed[name].then_some(name)).collect();
        let work_left = WORK + WORK_PER_LINE * (old.ends.len() + new.ends.len());
        let mut renaming = Self { old, new, is_taken: is_fixed, chosen, work_left };
        let mut pending = vec![(0..old.ends.len(), 0..new.ends.len())];
        while let Some((old, new)) = pending.pop() {
            if old.is_empty() || new.is_empty() || !renaming.spend(old.len() + new.len()) {
                continue;
            }
            let pairs = renaming.pair(old.clone(), new.clone());
            // Release 19 counts a stretch's lines from its start, but looks them up from the top.
            let start = if votes { (old.start, new.start) } else { (0, 0) };
            let pairs = pairs.into_iter().map(|(old, new)| (start.0 + old, start.1 + new));
            let accepted = if votes { renaming.vote(pairs) } else { renaming.take_in_turn(pairs) };
            let mut end = (old.end, new.end);
            for &(old, new) in accepted.iter().rev() {
                pending.push((old + 1..end.0, new + 1..end.1));
                end = (old, new);
            }
            pending.extend((!accepted.is_empty()).then_some((start.0..end.0, start.1..end.1)));
        }
        renaming
    }

    fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work);
        self.work_left > 0
    }

    fn pair(&self, old: Range<usize>, new: Range<usize>) -> Vec<(usize, usize)> {
        let old = self.old.blanked(old, |name| self.is_taken[name].then_some(name));
        let new = self.new.blanked(new, |name| self.chosen[name]);
        equal_lines(&old.all(), &new.all())
    }

    /// The new and old names that would make two lines equal, unless that cannot be had.
    fn wishes(&self, (old, new): (usize, usize), is_strict: bool) -> Option<Vec<(usize, usize)>> {
        let mut wishes = Vec::new();
        let mut own = Proposal::default();
        for (&new, &old) in self.new.names(new).iter().zip(self.old.names(old)) {
            match self.chosen[new].or_else(|| own.old_of_new.get(&new).copied()) {
                Some(name) if name == old => {}
                None if !self.is_taken[old] && (own.claimed.insert(old) || !is_strict) => {
                    own.old_of_new.insert(new, old);
                    wishes.push((new, old));
                }
                _ => return None,
            }
        }
        Some(wishes)
    }

    fn grant(&mut self, wishes: impl IntoIterator<Item = (usize, usize)>) {
        for (new, old) in wishes {
            (self.chosen[new], self.is_taken[old]) = (Some(old), true);
        }
    }

    /// Each pair joins the largest proposal that allows it, and the largest of all is accepted.
    fn vote(&mut self, pairs: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, usize)> {
        let largest = |proposals: &[Proposal], wishes: &[(usize, usize)]| {
            let allows = |&index: &usize| wishes.iter().all(|wish| proposals[index].allows(wish));
            (0..proposals.len()).rev().filter(allows).max_by_key(|&i| proposals[i].pairs.len())
        };
        let mut proposals: Vec<Proposal> = Vec::new();
        for pair in pairs {
            if !self.spend(proposals.len()) {
                break;
            }
            let Some(wishes) = self.wishes(pair, true) else { continue };
            let index = largest(&proposals, &wishes).unwrap_or(proposals.len());
            proposals.resize_with(proposals.len().max(index + 1), Proposal::default);
            proposals[index].pairs.push(pair);
            proposals[index].claimed.extend(wishes.iter().map(|wish| wish.1));
            proposals[index].old_of_new.extend(wishes);
        }
        let Some(index) = largest(&proposals, &[]) else { return Vec::new() };
        let winner = proposals.swap_remove(index);
        self.grant(winner.old_of_new);
        winner.pairs
    }

    /// Accepts each pair that those before it allow. Returns none if no name came of that.
    fn take_in_turn(&mut self, pairs: impl Iterator<Item = (usize, usize)>) -> Vec<(usize, usize)> {
        let (mut accepted, mut has_named) = (Vec::new(), false);
        for pair in pairs {
            if let Some(wishes) = self.wishes(pair, false) {
                has_named |= !wishes.is_empty();
                self.grant(wishes);
                accepted.push(pair);
            }
        }
        if has_named { accepted } else { Vec::new() }
    }
}

/// Finds unused names by counting up the number at the end of a name.
#[derive(Default)]
pub struct Numberer {
    /// For a stem and a number in use, a higher number below which none is free.
    skips: HashMap<String, HashMap<u64, u64>>,
}

impl Numberer {
    /// Never gives the same name twice.
    pub fn next(&mut self, name: &str, is_taken: impl Fn(&str) -> bool) -> String {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let skips = self.skips.entry(stem.to_owned()).or_default();
        let mut number = name[stem.len()..].parse::<u32>().map_or(1, u64::from);
        let mut passed = Vec::new();
        loop {
            passed.push(number);
            number = match skips.get(&number) {
                Some(&higher) => higher,
                None if is_taken(&format!("{stem}{number}")) => number + 1,
                None => break,
            };
        }
        skips.extend(passed.into_iter().map(|used| (used, number + 1)));
        format!("{stem}{number}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(all: &[&[usize]]) -> Lines {
        let mut lines = Lines::default();
        all.iter().for_each(|line| lines.push(line[0], line[1..].iter().copied()));
        lines
    }

    #[test]
    fn the_majority_outvotes_an_early_line_but_not_in_release_19() {
        let old = lines(&[&[10, 0], &[11, 1], &[12, 1]]);
        let new = lines(&[&[10, 2], &[11, 2], &[12, 2]]);
        assert_eq!(Renaming::find(&old, &new, vec![false; 3], true).chosen[2], Some(1));
        assert_eq!(Renaming::find(&old, &new, vec![false; 3], false).chosen[2], Some(0));
    }

    #[test]
    fn numbers_count_up_past_those_in_use() {
        let mut numberer = Numberer::default();
        let mut next = |name| numberer.next(name, |name| ["T1", "T2", "T4"].contains(&name));
        assert_eq!([next("T1"), next("T2"), next("T"), next("U")], ["T3", "T5", "T6", "U1"]);
    }
}
