//! Chooses prefixes for RUN lines that are changed copies of others.
//!
//! A copy keeps each prefix of its source that is true of it and whose blocks it agrees with. For
//! the rest it gets prefixes of its own, in the pattern of its source's. No old RUN line or block
//! changes: `share` does that on request.

use std::collections::BTreeSet;

use super::difference::Difference;
use super::families::Families;
use super::naming::Namer;
use super::problem::{Assessment, Lists, Problem};
use super::runset::RunSet;
use super::solver::{prefixes_general_first, push_prefix};
use super::vocabulary::Vocabulary;

pub struct CopiedRun {
    pub run: usize,
    pub source: usize,
    pub difference: Difference,
}

pub struct Copies<'a> {
    pub problem: &'a Problem,
    pub vocabulary: &'a Vocabulary,
    /// The lists as they are, in which each copy has its source's.
    pub lists: &'a Lists,
    pub copies: &'a [CopiedRun],
    /// The prefixes that have hand-written directives.
    pub hand_written: &'a dyn Fn(&str) -> bool,
}

/// Lists with a prefix for each group of copies that needs one, under a stand-in name.
struct Completed {
    lists: Lists,
    groups: Vec<RunSet>,
    assessment: Assessment,
}

fn stand_in(group: RunSet) -> String {
    format!("{group:?}")
}

impl Copies<'_> {
    pub fn choose(&self) -> Lists {
        let new = self.runs(|_| true);
        let (mut lists, mut truthful) = (self.lists.clone(), self.lists.clone());
        for copy in self.copies {
            lists[copy.run].clear();
            truthful[copy.run].retain(|name| copy.difference.keeps_true(name));
        }
        let mut namer = Namer::new(self.vocabulary, &truthful);
        let old = lists.clone();
        for (name, carriers) in prefixes_general_first(&old) {
            let heirs = self.runs(|copy| carriers.contains(copy.source));
            let fitting = self.runs(|copy| match heirs.contains(copy.run) {
                true => copy.difference.keeps_true(name),
                false => copy.difference.proves(name),
            });
            let is_shared =
                self.join(&mut lists, name, heirs & fitting, heirs) && !heirs.is_empty();
            let left = if is_shared { fitting - heirs } else { fitting };
            for run in left.iter() {
                self.join(&mut lists, name, RunSet::single(run), heirs & RunSet::single(run));
            }
        }
        let Completed { mut lists, groups, assessment } = self.complete(&lists);
        for group in groups {
            let key = stand_in(group);
            let is_last = group.iter().any(|run| lists[run].len() == 1);
            let is_needed = assessment.used.contains_key(&key) || is_last;
            let name = is_needed.then(|| self.name(group, &mut namer));
            for run in (group & new).iter() {
                let names = std::mem::take(&mut lists[run]).into_iter();
                lists[run] =
                    names.filter_map(|n| if n == key { name.clone() } else { Some(n) }).collect();
            }
        }
        lists
    }

    fn runs(&self, wanted: impl Fn(&CopiedRun) -> bool) -> RunSet {
        self.copies.iter().filter(|copy| wanted(copy)).map(|copy| copy.run).collect()
    }

    /// Puts a prefix on these copies if no block moves for it. `heirs` have it from their sources.
    fn join(&self, lists: &mut Lists, name: &str, runs: RunSet, heirs: RunSet) -> bool {
        if runs.is_empty() || !heirs.is_subset(runs) {
            return false;
        }
        let mut joined = lists.clone();
        push_prefix(&mut joined, runs, name);
        let (before, after) = (self.complete(lists), self.complete(&joined));
        let is_old = |name: &&String| !before.groups.iter().any(|&group| stand_in(group) == **name);
        let stays = |name| before.assessment.used.get(name) == after.assessment.used.get(name);
        let is_proven = self.runs(|copy| copy.difference.proves(name));
        let is_wanted = after.assessment.lines < before.assessment.lines
            || (heirs == runs && (runs.is_subset(is_proven) || (self.hand_written)(name)));
        let is_taken = is_wanted
            && before.assessment.used.keys().filter(is_old).all(stays)
            && self.does_no_harm(&before.assessment, &after.assessment);
        if is_taken {
            *lists = joined;
        }
        is_taken
    }

    fn does_no_harm(&self, before: &Assessment, after: &Assessment) -> bool {
        let is_old = |name: &&String| self.lists.iter().flatten().any(|old| old == *name);
        let is_used = |name| after.used.contains_key(name);
        after.overlaps.is_subset(before.overlaps)
            && after.gaps.iter().zip(&before.gaps).all(|(new, old)| new.is_subset(*old))
            && before.used.keys().filter(is_old).all(is_used)
    }

    /// Gives each copy a prefix of its own, and copies whose sources share one too, if that saves.
    fn complete(&self, lists: &Lists) -> Completed {
        let with = |shared: &[RunSet]| {
            let singles = self.copies.iter().map(|copy| RunSet::single(copy.run));
            let groups: Vec<RunSet> = shared.iter().copied().chain(singles).collect();
            let mut lists = lists.clone();
            groups.iter().for_each(|&group| push_prefix(&mut lists, group, &stand_in(group)));
            Completed { assessment: self.problem.assess(&lists), lists, groups }
        };
        let (mut shared, mut best) = (Vec::new(), with(&[]));
        let mut tried = BTreeSet::new();
        let new = self.runs(|_| true);
        let inherited = prefixes_general_first(self.lists).into_iter().map(|(_, runs)| runs & new);
        for group in inherited.filter(|&group| group.len() > 1 && tried.insert(group)) {
            let trial = with(&[&shared[..], &[group]].concat());
            if trial.assessment.lines < best.assessment.lines
                && trial.assessment.overlaps.is_subset(best.assessment.overlaps)
            {
                shared.push(group);
                best = trial;
            }
        }
        best
    }

    /// The name of the sources' own prefix for this group, carried over, or else a new one.
    fn name(&self, group: RunSet, namer: &mut Namer) -> String {
        let new = self.runs(|_| true);
        let of_sources = prefixes_general_first(self.lists).into_iter().rev();
        for (name, _) in of_sources.filter(|(_, runs)| *runs & new == group) {
            let own = self.copies.iter().filter(|copy| group.contains(copy.run));
            let names: BTreeSet<_> = own.map(|copy| copy.difference.translate(name)).collect();
            if let [Some(name)] = Vec::from_iter(names).as_slice()
                && namer.claim(name)
            {
                return name.clone();
            }
        }
        namer.allocate(group)
    }
}

/// Whether the wider of two prefixes is the one to keep once they have the same RUN lines.
fn outlasts(families: &Families, wide: &str, narrow: &str) -> bool {
    let is_qualified = narrow.strip_prefix(wide).is_some_and(|rest| rest.starts_with('-'));
    is_qualified || families.is_universal(wide)
}

/// The neighbouring prefixes that only the `removed` RUN lines told apart, each as the one to drop
/// and the one that takes its blocks.
pub fn redundant<'a>(
    families: &Families,
    lists: &[&'a [String]],
    removed: &[usize],
    has_blocks: impl Fn(&str) -> bool,
) -> Vec<(&'a str, &'a str)> {
    let carriers = |name: &String, are_removed: bool| -> Vec<usize> {
        let is_wanted = |run: &usize| removed.contains(run) == are_removed;
        (0..lists.len()).filter(is_wanted).filter(|&run| lists[run].contains(name)).collect()
    };
    let mut found: Vec<(&str, &str)> = Vec::new();
    let kept = (0..lists.len()).filter(|run| !removed.contains(run));
    for pair in kept.flat_map(|run| lists[run].windows(2)) {
        let (wide, narrow) = (&pair[0], &pair[1]);
        let are_twins = carriers(wide, false) == carriers(narrow, false)
            && !carriers(wide, true).is_empty()
            && carriers(narrow, true).is_empty();
        let (dropped, heir) =
            if outlasts(families, wide, narrow) { (narrow, wide) } else { (wide, narrow) };
        let is_settled =
            found.iter().any(|&(a, b)| [a, b].iter().any(|n| n == wide || n == narrow));
        if are_twins && has_blocks(dropped) && !is_settled {
            found.push((dropped, heir));
        }
    }
    found
}
