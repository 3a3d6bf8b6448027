//! Searches for the groups of RUN lines that are worth a prefix.
//!
//! Every RUN line lists its groups in one order, larger ones first. Groups need not nest: two that
//! cross do harm only in a class that holds both, and a group for that whole class shields them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap};
use std::rc::Rc;

use super::problem::Problem;
use super::runset::RunSet;

/// Past this many prefixes a RUN line is too hard to read, whatever another would save.
const MAX_PREFIXES_PER_LINE: usize = 7;
/// How many classes are tried as groups, and how many of the best are also intersected in pairs.
const CANDIDATES: usize = 600;
const INTERSECTED: usize = 40;
/// How many shields one new group may need.
const MAX_SHIELDS: usize = 4;
/// How many times a class may be recounted. It bounds the time without making the result vary.
const BUDGET: usize = 1_500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Group {
    size: Reverse<usize>,
    pub origin: Origin,
    pub runs: RunSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// A prefix of the test. Of two with one size, the lower rank comes first.
    Existing {
        rank: usize,
        is_pinned: bool,
    },
    New,
}

impl Group {
    pub fn new(runs: RunSet, origin: Origin) -> Self {
        Self { size: Reverse(runs.len()), origin, runs }
    }
}

#[derive(Clone, Default)]
struct ClassState {
    /// The groups within the class, in order.
    usable: Vec<Group>,
    blocks: usize,
}

pub struct Search<'a> {
    problem: &'a Problem,
    /// The lines that a new group must save.
    price: &'a dyn Fn(RunSet) -> usize,
    groups: BTreeSet<Group>,
    states: Vec<ClassState>,
    /// The classes in which a RUN line gets no block, two, or the wrong one.
    faulty: BTreeSet<usize>,
    lines: usize,
    classes_around: HashMap<RunSet, Rc<[usize]>>,
    work: usize,
}

impl<'a> Search<'a> {
    /// Starts from these groups and the shields that they need. `None` if that leaves a fault.
    pub fn start(
        problem: &'a Problem,
        groups: impl IntoIterator<Item = Group>,
        price: &'a dyn Fn(RunSet) -> usize,
    ) -> Option<Self> {
        let mut search = Self {
            problem,
            price,
            groups: BTreeSet::new(),
            states: vec![ClassState::default(); problem.classes.len()],
            faulty: BTreeSet::new(),
            lines: 0,
            classes_around: HashMap::new(),
            work: 0,
        };
        (0..problem.classes.len()).for_each(|class| search.recount(class));
        groups.into_iter().for_each(|group| search.insert(group));
        while let Some(shield) = search.next_shield() {
            search.insert(shield);
        }
        search.faulty.is_empty().then_some(search)
    }

    /// The groups in the order in which RUN lines list them.
    pub fn finish(self) -> BTreeSet<Group> {
        self.groups
    }

    /// Adds and removes new groups for as long as that pays.
    pub fn improve(&mut self) {
        let candidates = self.candidates();
        loop {
            let grew = self.add_best(&candidates);
            if !(self.prune() || grew) {
                break;
            }
        }
    }

    fn candidates(&self) -> Vec<RunSet> {
        let mut repeats: BTreeMap<RunSet, usize> = BTreeMap::new();
        for (class, state) in self.problem.classes.iter().zip(&self.states) {
            if state.blocks > 1 {
                *repeats.entry(class.runs & self.problem.editable).or_default() +=
                    class.lines * (state.blocks - 1);
            }
        }
        let mut best: Vec<RunSet> = repeats.keys().copied().collect();
        best.sort_by_key(|runs| Reverse(repeats[runs]));
        best.truncate(CANDIDATES);
        let top = &best[..best.len().min(INTERSECTED)];
        let shared = top.iter().flat_map(|&a| top.iter().map(move |&b| a & b));
        let all: BTreeSet<RunSet> = shared.chain(best.iter().copied()).collect();
        all.into_iter().filter(|runs| runs.len() > 1).collect()
    }

    /// Greedy, and lazy: a candidate is measured again only when its last gain is the best.
    fn add_best(&mut self, candidates: &[RunSet]) -> bool {
        let mut queue: BinaryHeap<_> = candidates.iter().map(|&runs| (usize::MAX, runs)).collect();
        let mut grew = false;
        while let Some((_, runs)) = queue.pop().filter(|_| self.work < BUDGET) {
            let (added, gain) = self.add(runs);
            if gain.is_some_and(|gain| queue.peek().is_none_or(|next| gain >= next.0)) {
                grew = true;
            } else {
                added.into_iter().for_each(|group| self.remove(group));
                queue.extend(gain.map(|gain| (gain, runs)));
            }
        }
        grew
    }

    /// Inserts a group with its shields. Returns them, and what they save beyond their price.
    fn add(&mut self, runs: RunSet) -> (Vec<Group>, Option<usize>) {
        let before = self.lines;
        let mut added = Vec::new();
        let mut next = Some(Group::new(runs, Origin::New)).filter(|_| !self.has(runs));
        while let Some(group) = next.filter(|g| added.len() <= MAX_SHIELDS && self.has_room(g.runs))
        {
            self.insert(group);
            added.push(group);
            next = self.next_shield();
        }
        let saved = before.saturating_sub(self.lines);
        let gain = (self.faulty.is_empty() && saved > 0)
            .then(|| saved.checked_sub(added.iter().map(|group| (self.price)(group.runs)).sum()));
        (added, gain.flatten())
    }

    /// Removes the new groups that do not earn their place, smallest first.
    pub fn prune(&mut self) -> bool {
        let new = self.groups.iter().rev().filter(|group| group.origin == Origin::New);
        let mut shrank = false;
        for group in new.copied().collect::<Vec<_>>() {
            let before = self.lines;
            self.remove(group);
            if self.faulty.is_empty() && self.lines < before + (self.price)(group.runs) {
                shrank = true;
            } else {
                self.insert(group);
            }
        }
        shrank
    }

    fn has(&self, runs: RunSet) -> bool {
        self.groups.iter().any(|group| group.runs == runs)
    }

    fn has_room(&self, runs: RunSet) -> bool {
        let prefixes = |run| self.groups.iter().filter(|group| group.runs.has(run)).count();
        runs.iter().all(|run| prefixes(run) < MAX_PREFIXES_PER_LINE)
    }

    fn next_shield(&self) -> Option<Group> {
        let runs = self.problem.classes[*self.faulty.first()?].runs;
        (runs.is_within(self.problem.editable) && !self.has(runs))
            .then(|| Group::new(runs, Origin::New))
    }

    fn insert(&mut self, group: Group) {
        self.groups.insert(group);
        for &class in self.classes_around(group.runs).iter() {
            let usable = &mut self.states[class].usable;
            usable.insert(usable.partition_point(|other| *other < group), group);
            self.recount(class);
        }
    }

    fn remove(&mut self, group: Group) {
        self.groups.remove(&group);
        for &class in self.classes_around(group.runs).iter() {
            self.states[class].usable.retain(|other| *other != group);
            self.recount(class);
        }
    }

    fn classes_around(&mut self, runs: RunSet) -> Rc<[usize]> {
        let classes = &self.problem.classes;
        let find = || (0..classes.len()).filter(|&c| runs.is_within(classes[c].runs)).collect();
        Rc::clone(self.classes_around.entry(runs).or_insert_with(find))
    }

    fn recount(&mut self, index: usize) {
        let (class, state) = (&self.problem.classes[index], &mut self.states[index]);
        let (mut covered, mut pinned, mut blocks) = (RunSet::EMPTY, RunSet::EMPTY, 0);
        let mut overlaps = false;
        for group in &state.usable {
            if !group.runs.is_within(covered) {
                overlaps |= group.runs.meets(covered);
                covered |= group.runs;
                blocks += 1;
                if matches!(group.origin, Origin::Existing { is_pinned: true, .. }) {
                    pinned |= group.runs;
                }
            }
        }
        self.lines = self.lines + class.lines * blocks - class.lines * state.blocks;
        state.blocks = blocks;
        self.work += 1;
        let has_gap = !(class.runs & self.problem.editable).is_within(covered);
        if overlaps || has_gap || pinned != class.pinned {
            self.faulty.insert(index);
        } else {
            self.faulty.remove(&index);
        }
    }
}
