//! Chooses the list of prefixes for each RUN line.
//!
//! An existing prefix never gains or loses single RUN lines, so whatever a person wrote under it
//! applies where it did.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use super::assign::Order;
use super::naming::Namer;
use super::problem::{Lists, Problem, numbered};
use super::runset::RunSet;
use super::search::{Group, Origin, Search};
use super::vocabulary::Vocabulary;

pub struct Solver<'a> {
    pub problem: &'a Problem,
    pub vocabulary: &'a Vocabulary,
}

impl Solver<'_> {
    /// The smallest edit after which each RUN line gets one block of each function, or as near to
    /// that as pinned prefixes and fixed RUN lines allow.
    pub fn fix(&self, lists: &Lists) -> Lists {
        let overlaps = self.problem.assess(lists).overlaps;
        let reordered = general_first(lists, overlaps & self.problem.editable);
        let before = self.problem.assess(&reordered);
        let groups = before.gap_groups();
        let moves_no_block = |lists: &Lists| {
            let used = self.problem.assess(lists).used;
            before.used.iter().all(|(name, uses)| used.get(name) == Some(uses))
        };
        // MIR tries larger groups first wherever they stand, so only a single line is always safe.
        let singles = groups.iter().flat_map(|group| group.iter()).map(RunSet::one).collect();
        let appended = [groups, singles].into_iter().map(|groups| self.append(&reordered, &groups));
        let shielded = std::iter::once_with(|| self.search(&reordered, None)).flatten();
        (appended.filter(moves_no_block).chain(shielded).find(|lists| self.solves(lists)))
            .unwrap_or_else(|| self.append(lists, &self.problem.assess(lists).gap_groups()))
    }

    /// Lists that need fewer check lines, if each new prefix can save `min_saving` of them.
    pub fn share(&self, lists: &Lists, min_saving: usize) -> Option<Lists> {
        let shared = self.search(lists, Some(min_saving)).filter(|lists| self.solves(lists))?;
        let before = self.problem.assess(lists);
        if !self.problem.is_solved(&before) {
            return Some(shared);
        }
        let count = |lists| numbered(lists, Order::AsWritten).1.len();
        let added = count(&shared).saturating_sub(count(lists));
        let after = self.problem.assess(&shared);
        let saved = before.lines.saturating_sub(after.lines);
        // Each prefix that loses its last block takes a line of the trailer.
        let idled = before.used.keys().filter(|name| !after.used.contains_key(*name)).count();
        (saved > idled && saved >= added.saturating_mul(min_saving)).then_some(shared)
    }

    fn solves(&self, lists: &Lists) -> bool {
        self.problem.is_solved(&self.problem.assess(lists))
    }

    /// A prefix at the end of a list takes no block from those before it.
    fn append(&self, lists: &Lists, groups: &[RunSet]) -> Lists {
        let mut namer = Namer::new(self.vocabulary, lists);
        let mut lists = lists.clone();
        for &group in groups {
            let name = namer.claim(group);
            group.iter().for_each(|run| lists[run].push(name.clone()));
        }
        lists
    }

    /// Puts all prefixes into one order and adds the groups that this needs and, given a
    /// `min_saving`, those that pay.
    fn search(&self, lists: &Lists, min_saving: Option<usize>) -> Option<Lists> {
        let problem = self.problem;
        let before = problem.assess(lists);
        // An idle pinned prefix must stay idle, which it does at the end of a list.
        let is_idle = |name: &str| problem.pinned.contains(name) && !before.used.contains_key(name);
        let (idle, existing): (Vec<_>, Vec<_>) =
            ranked(lists).into_iter().partition(|(name, _)| is_idle(name));
        let kept = existing.iter().enumerate().map(|(rank, &(name, runs))| {
            Group::new(runs, Origin::Existing { rank, is_pinned: problem.pinned.contains(name) })
        });
        let needed = before.gap_groups().into_iter().map(|runs| Group::new(runs, Origin::New));

        let mut namer = Namer::new(self.vocabulary, lists);
        let prices = RefCell::new(HashMap::new());
        let price = |runs| match min_saving {
            // A name that is hard to read must save more.
            Some(lines) => *prices.borrow_mut().entry(runs).or_insert_with(|| {
                lines.min(u32::MAX as usize).saturating_mul(namer.clumsiness(runs)).max(1)
            }),
            None => u32::MAX as usize,
        };
        let mut search = Search::start(problem, kept.chain(needed), &price)?;
        if min_saving.is_some() {
            search.improve();
        } else {
            search.prune();
        }

        let named = search.finish().into_iter().map(|group| match group.origin {
            Origin::Existing { rank, .. } => (existing[rank].0.to_owned(), group.runs),
            Origin::New => (namer.claim(group.runs), group.runs),
        });
        let mut result = lists.clone();
        problem.editable.iter().for_each(|run| result[run].clear());
        for (name, runs) in named.chain(idle.into_iter().map(|(n, runs)| (n.to_owned(), runs))) {
            (runs & problem.editable).iter().for_each(|run| result[run].push(name.clone()));
        }
        Some(result)
    }
}

/// Each prefix with its RUN lines: general ones first, and otherwise as the test orders them.
fn ranked(lists: &Lists) -> Vec<(&str, RunSet)> {
    let (table, sets) = numbered(lists, Order::MostUsedFirst);
    let mut places = vec![0; sets.len()];
    for list in &table.of_run {
        list.iter().enumerate().for_each(|(place, &prefix)| places[prefix] += place);
    }
    let mut prefixes: Vec<usize> = (0..sets.len()).collect();
    prefixes.sort_by_key(|&prefix| (Reverse(sets[prefix].len()), places[prefix]));
    prefixes.into_iter().map(|prefix| (table.names[prefix], sets[prefix])).collect()
}

fn general_first(lists: &Lists, runs: RunSet) -> Lists {
    let order = ranked(lists);
    let mut sorted = lists.clone();
    for run in runs.iter() {
        sorted[run].sort_by_key(|own| order.iter().position(|(name, _)| name == own));
    }
    sorted
}
