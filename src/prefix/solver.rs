//! Chooses the list of prefixes for each RUN line.
//!
//! For each function, LLVM's scripts write a block under the first prefix of each RUN line whose
//! RUN lines all print the same body. So the lists alone decide whether a RUN line gets no block
//! (a gap), one, or two (an overlap), and how many check lines the test has. The solver edits the
//! lists, and leaves the blocks to the generator.
//!
//! 1. [`Problem`] reduces the compiler's output to classes: the sets of RUN lines that agree, each
//!    with the check lines at stake. It can then assess any lists without writing a block.
//! 2. [`Search`] looks for groups of RUN lines that need a prefix or would save lines with one.
//! 3. [`Namer`] names each new group, with the words that [`Vocabulary`] knows to be true of it.
//!
//! Say three RUN lines have the prefixes `SI`, `VI` and `GFX9`, and the last two agree on a
//! function of 30 lines. The class {1, 2} then has two blocks. A group for it saves 30 lines and
//! is named `GFX89`, so the lists become `SI`, `GFX89,VI` and `GFX89,GFX9`.
//!
//! Here an existing prefix never gains or loses single RUN lines, so whatever a person wrote under
//! it applies where it did.

use std::cell::{LazyCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::assign::Order;
use super::naming::Namer;
use super::problem::{Lists, Problem, index_prefixes};
use super::runset::RunSet;
use super::search::{Group, Origin, Search};
use super::vocabulary::Vocabulary;

/// More check lines than any group can save.
const PROHIBITIVE_COST: usize = u32::MAX as usize;

/// Turns the lists of one test into better ones. Equal input gives equal lists.
pub struct Solver<'a> {
    pub problem: &'a Problem,
    pub vocabulary: &'a Vocabulary,
}

/// Which groups a search may add.
#[derive(Clone, Copy)]
enum Goal {
    /// Only those without which there is a gap or an overlap.
    Fix,
    /// Also those that save this many check lines.
    Share { min_saving: usize },
}

impl Solver<'_> {
    /// The smallest edit after which each RUN line gets one block of each function, or as near to
    /// that as pinned prefixes and RUN lines that are not editable allow.
    pub fn fix(&self, lists: &Lists) -> Lists {
        let overlaps = self.problem.assess(lists).overlaps;
        let reordered = sort_general_first(lists, overlaps & self.problem.editable);
        let before = self.problem.assess(&reordered);
        let moves_no_block = |lists: &Lists| {
            let used = self.problem.assess(lists).used;
            before.used.iter().all(|(name, uses)| used.get(name) == Some(uses))
        };
        // The MIR script tries larger groups first wherever they stand, so a new group can take
        // blocks from an old prefix. A prefix for a single RUN line never does.
        let groups = before.gap_groups();
        let namer = LazyCell::new(|| Namer::new(self.vocabulary, &reordered));
        let groups: Vec<RunSet> = groups.into_iter().flat_map(|group| namer.split(group)).collect();
        let singles = groups.iter().flat_map(|group| group.iter()).map(RunSet::single).collect();
        for groups in [groups, singles] {
            let appended = self.append(&reordered, &groups);
            if moves_no_block(&appended) && self.solves(&appended) {
                return appended;
            }
        }
        self.search(&reordered, Goal::Fix)
            .unwrap_or_else(|| self.append(lists, &self.problem.assess(lists).gap_groups()))
    }

    /// Lists that need fewer check lines, if each new prefix can save `min_saving` of them.
    pub fn share(&self, lists: &Lists, min_saving: usize) -> Option<Lists> {
        let shared = self.search(lists, Goal::Share { min_saving })?;
        let before = self.problem.assess(lists);
        if !self.problem.is_solved(&before) {
            return Some(shared);
        }
        let after = self.problem.assess(&shared);
        let saved = before.lines.saturating_sub(after.lines);
        let added = count_prefixes(&shared).saturating_sub(count_prefixes(lists));
        // Each prefix that loses its last block takes a line in the list of unused prefixes.
        let newly_unused = before.used.keys().filter(|name| !after.used.contains_key(*name));
        let is_worth_it = saved > newly_unused.count() && saved >= added.saturating_mul(min_saving);
        is_worth_it.then_some(shared)
    }

    fn solves(&self, lists: &Lists) -> bool {
        self.problem.is_solved(&self.problem.assess(lists))
    }

    /// Adds a prefix for each group at the end of the lists, where it is tried last.
    fn append(&self, lists: &Lists, groups: &[RunSet]) -> Lists {
        let mut namer = Namer::new(self.vocabulary, lists);
        let mut lists = lists.clone();
        for &group in groups {
            push_prefix(&mut lists, group, &namer.allocate(group));
        }
        lists
    }

    /// Puts all prefixes into one order, and adds the groups that the goal asks for. `None` if
    /// that does not solve the problem.
    fn search(&self, lists: &Lists, goal: Goal) -> Option<Lists> {
        let problem = self.problem;
        let before = problem.assess(lists);
        // A pinned prefix without a block must not get one, so it goes to the end of the lists.
        let goes_last =
            |name: &str| problem.pinned.contains(name) && !before.used.contains_key(name);
        let (last, existing): (Vec<_>, Vec<_>) =
            prefixes_general_first(lists).into_iter().partition(|(name, _)| goes_last(name));
        let kept = existing.iter().enumerate().map(|(rank, &(name, runs))| {
            Group::new(runs, Origin::Existing { rank, is_pinned: problem.pinned.contains(name) })
        });
        let needed = before.gap_groups().into_iter().map(|runs| Group::new(runs, Origin::New));

        let mut namer = Namer::new(self.vocabulary, lists);
        let groups = find_groups(problem, kept.chain(needed), goal, &namer)?;

        let mut result = lists.clone();
        for run in problem.editable.iter() {
            result[run].clear();
        }
        for group in groups {
            let name = match group.origin {
                Origin::Existing { rank, .. } => existing[rank].0.to_owned(),
                Origin::New => namer.allocate(group.runs),
            };
            push_prefix(&mut result, group.runs & problem.editable, &name);
        }
        for (name, runs) in last {
            push_prefix(&mut result, runs & problem.editable, name);
        }
        self.solves(&result).then_some(result)
    }
}

/// Runs a [`Search`] from the `initial` groups, with the costs that the goal implies.
fn find_groups(
    problem: &Problem,
    initial: impl Iterator<Item = Group>,
    goal: Goal,
    namer: &Namer,
) -> Option<BTreeSet<Group>> {
    // Naming is slow, and the search asks for the same groups again and again.
    let penalties = RefCell::new(HashMap::new());
    let penalty = |runs| *penalties.borrow_mut().entry(runs).or_insert_with(|| namer.penalty(runs));
    let cost = |runs| match goal {
        Goal::Fix => PROHIBITIVE_COST,
        Goal::Share { min_saving } => {
            min_saving.min(PROHIBITIVE_COST).saturating_mul(penalty(runs)).max(1)
        }
    };
    let mut search = Search::start(problem, initial, &cost)?;
    match goal {
        Goal::Fix => _ = search.prune(),
        Goal::Share { .. } => search.improve(),
    }
    Some(search.finish())
}

pub fn push_prefix(lists: &mut Lists, runs: RunSet, name: &str) {
    for run in runs.iter() {
        lists[run].push(name.to_owned());
    }
}

fn count_prefixes(lists: &Lists) -> usize {
    lists.iter().flatten().collect::<BTreeSet<_>>().len()
}

/// Each prefix with its RUN lines. Those on more RUN lines come first, and of two on as many, the
/// one that stands earlier in its lists.
pub fn prefixes_general_first(lists: &Lists) -> Vec<(&str, RunSet)> {
    let (table, runs_of) = index_prefixes(lists, Order::MostUsedFirst);
    let mut position_sums = vec![0; runs_of.len()];
    for list in &table.of_run {
        for (position, &prefix) in list.iter().enumerate() {
            position_sums[prefix] += position;
        }
    }
    let mut prefixes: Vec<usize> = (0..runs_of.len()).collect();
    prefixes.sort_by_key(|&prefix| (Reverse(runs_of[prefix].len()), position_sums[prefix]));
    prefixes.into_iter().map(|prefix| (table.names[prefix], runs_of[prefix])).collect()
}

/// Sorts the lists of these RUN lines into the order of [`prefixes_general_first`].
fn sort_general_first(lists: &Lists, runs: RunSet) -> Lists {
    let order = prefixes_general_first(lists);
    let mut sorted = lists.clone();
    for run in runs.iter() {
        sorted[run].sort_by_key(|own| order.iter().position(|(name, _)| name == own));
    }
    sorted
}
