//! A greedy search for the groups of RUN lines that are worth a prefix.
//!
//! Every RUN line lists its groups in one order, larger ones first. Groups need not nest: `GFX11`
//! and `SDAG` may share just some RUN lines. Those get two blocks only in a class that holds both
//! groups, and a group for that whole class repairs this, because it is tried before either.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap};
use std::rc::Rc;

use super::problem::Problem;
use super::runset::RunSet;

/// Past this many prefixes a RUN line is too hard to read, whatever another would save.
const MAX_PREFIXES_PER_LINE: usize = 7;
/// How many classes are tried as groups.
const MAX_CANDIDATE_CLASSES: usize = 600;
/// How many of the best of those are also intersected in pairs.
const MAX_INTERSECTED_CLASSES: usize = 40;
/// How many more groups may be added to repair the overlaps that one new group causes.
const MAX_REPAIRS: usize = 4;
/// How many times classes may be evaluated. Unlike a time limit, it gives one result everywhere.
const MAX_EVALUATIONS: usize = 1_500_000;

/// The RUN lines of one prefix, which may have no name yet. Groups sort in the order in which RUN
/// lines list them: larger ones first, then existing before new.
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
    /// The groups that are subsets of the class, in order.
    usable: Vec<Group>,
    /// How many of them get a block.
    blocks: usize,
}

/// A set of groups, with the check lines that it needs. Inserting or removing a group evaluates
/// only the classes that contain it, so a group is measured by trying it.
///
/// Between public calls the groups solve the problem. Existing ones are never removed.
pub struct Search<'a> {
    problem: &'a Problem,
    /// The check lines that a new group must save.
    cost: &'a dyn Fn(RunSet) -> usize,
    groups: BTreeSet<Group>,
    /// For each class of the problem.
    states: Vec<ClassState>,
    /// The classes in which a RUN line gets no block, two, or the wrong one.
    unsolved: BTreeSet<usize>,
    lines: usize,
    /// The results of [`Self::classes_containing`].
    containing: HashMap<RunSet, Rc<[usize]>>,
    evaluations: usize,
}

impl<'a> Search<'a> {
    /// Starts from these groups and the repairs that they need. `None` if a class stays unsolved.
    pub fn start(
        problem: &'a Problem,
        groups: impl IntoIterator<Item = Group>,
        cost: &'a dyn Fn(RunSet) -> usize,
    ) -> Option<Self> {
        let mut search = Self {
            problem,
            cost,
            groups: BTreeSet::new(),
            states: vec![ClassState::default(); problem.classes.len()],
            unsolved: BTreeSet::new(),
            lines: 0,
            containing: HashMap::new(),
            evaluations: 0,
        };
        for class in 0..problem.classes.len() {
            search.evaluate(class);
        }
        for group in groups {
            search.insert(group);
        }
        while let Some(repair) = search.next_repair() {
            search.insert(repair);
        }
        search.unsolved.is_empty().then_some(search)
    }

    /// The groups in the order in which RUN lines list them.
    pub fn finish(self) -> BTreeSet<Group> {
        self.groups
    }

    /// Adds and removes new groups until neither saves anything.
    pub fn improve(&mut self) {
        let candidates = self.candidates();
        loop {
            let added = self.add_best(&candidates);
            let removed = self.prune();
            if !added && !removed {
                break;
            }
        }
    }

    /// Removes the new groups that are not needed and save less than they cost, smallest first.
    /// Says whether there was one.
    pub fn prune(&mut self) -> bool {
        let new = self.groups.iter().rev().filter(|group| group.origin == Origin::New);
        let mut removed = false;
        for group in new.copied().collect::<Vec<_>>() {
            let lines_with_it = self.lines;
            self.remove(group);
            if self.unsolved.is_empty() && self.lines < lines_with_it + (self.cost)(group.runs) {
                removed = true;
            } else {
                self.insert(group);
            }
        }
        removed
    }

    /// The classes with the most duplicate lines, and their intersections, which can save lines in
    /// two classes with one prefix.
    fn candidates(&self) -> Vec<RunSet> {
        let mut duplicate_lines: BTreeMap<RunSet, usize> = BTreeMap::new();
        for (class, state) in self.problem.classes.iter().zip(&self.states) {
            if state.blocks > 1 {
                *duplicate_lines.entry(class.runs & self.problem.editable).or_default() +=
                    class.lines * (state.blocks - 1);
            }
        }
        let mut classes: Vec<RunSet> = duplicate_lines.keys().copied().collect();
        classes.sort_by_key(|runs| Reverse(duplicate_lines[runs]));
        classes.truncate(MAX_CANDIDATE_CLASSES);
        let best = &classes[..classes.len().min(MAX_INTERSECTED_CLASSES)];
        let intersections = best.iter().flat_map(|&a| best.iter().map(move |&b| a & b));
        let all: BTreeSet<RunSet> = intersections.chain(classes.iter().copied()).collect();
        all.into_iter().filter(|runs| runs.len() > 1).collect()
    }

    /// Adds the candidates that have a gain, the largest gain first. Says whether there was one.
    ///
    /// A gain seldom grows when another group is added. So the queue holds each candidate's last
    /// gain, and only the one at its head is measured again.
    fn add_best(&mut self, candidates: &[RunSet]) -> bool {
        const UNMEASURED: usize = usize::MAX;
        let mut queue: BinaryHeap<_> = candidates.iter().map(|&runs| (UNMEASURED, runs)).collect();
        let mut added = false;
        while self.evaluations < MAX_EVALUATIONS
            && let Some((_, runs)) = queue.pop()
        {
            let lines_before = self.lines;
            let inserted = self.insert_with_repairs(runs);
            let next_best = queue.peek().map_or(0, |&(gain, _)| gain);
            match self.gain(lines_before, &inserted) {
                Some(gain) if gain >= next_best => {
                    added = true;
                    continue;
                }
                Some(gain) => queue.push((gain, runs)),
                None => {}
            }
            for group in inserted {
                self.remove(group);
            }
        }
        added
    }

    /// Inserts a new group and its repairs, as far as the limits allow, and returns them.
    fn insert_with_repairs(&mut self, runs: RunSet) -> Vec<Group> {
        let mut inserted = Vec::new();
        let mut next = self.new_group(runs);
        while let Some(group) = next
            && inserted.len() <= MAX_REPAIRS
            && self.has_room_for(group)
        {
            self.insert(group);
            inserted.push(group);
            next = self.next_repair();
        }
        inserted
    }

    /// What the groups just inserted save beyond their cost. `None` if they are not worth keeping.
    fn gain(&self, lines_before: usize, inserted: &[Group]) -> Option<usize> {
        if !self.unsolved.is_empty() || self.lines >= lines_before {
            return None;
        }
        let cost = inserted.iter().map(|group| (self.cost)(group.runs)).sum();
        (lines_before - self.lines).checked_sub(cost)
    }

    /// `None` if these RUN lines have a group already.
    fn new_group(&self, runs: RunSet) -> Option<Group> {
        let exists = self.groups.iter().any(|group| group.runs == runs);
        (!exists).then(|| Group::new(runs, Origin::New))
    }

    fn has_room_for(&self, new: Group) -> bool {
        let prefixes = |run| self.groups.iter().filter(|group| group.runs.contains(run)).count();
        new.runs.iter().all(|run| prefixes(run) < MAX_PREFIXES_PER_LINE)
    }

    /// A group for the whole of the first unsolved class, if one can be added.
    fn next_repair(&self) -> Option<Group> {
        let runs = self.problem.classes[*self.unsolved.first()?].runs;
        self.new_group(runs).filter(|_| runs.is_subset(self.problem.editable))
    }

    fn insert(&mut self, group: Group) {
        self.groups.insert(group);
        for &class in self.classes_containing(group.runs).iter() {
            let usable = &mut self.states[class].usable;
            usable.insert(usable.partition_point(|other| *other < group), group);
            self.evaluate(class);
        }
    }

    fn remove(&mut self, group: Group) {
        self.groups.remove(&group);
        for &class in self.classes_containing(group.runs).iter() {
            self.states[class].usable.retain(|other| *other != group);
            self.evaluate(class);
        }
    }

    fn classes_containing(&mut self, runs: RunSet) -> Rc<[usize]> {
        let classes = &self.problem.classes;
        let find = || (0..classes.len()).filter(|&c| runs.is_subset(classes[c].runs)).collect();
        Rc::clone(self.containing.entry(runs).or_insert_with(find))
    }

    /// Brings `lines` and `unsolved` up to date with the usable groups of one class. This is
    /// [`Problem::assess`] for lists that all have the same order.
    fn evaluate(&mut self, index: usize) {
        let (class, state) = (&self.problem.classes[index], &mut self.states[index]);
        let (mut covered, mut pinned, mut blocks) = (RunSet::EMPTY, RunSet::EMPTY, 0);
        let mut overlaps = false;
        for group in &state.usable {
            // A group gets a block if it is the first usable one of any RUN line.
            if !group.runs.is_subset(covered) {
                overlaps |= group.runs.intersects(covered);
                covered |= group.runs;
                blocks += 1;
                if matches!(group.origin, Origin::Existing { is_pinned: true, .. }) {
                    pinned |= group.runs;
                }
            }
        }
        self.lines -= class.lines * state.blocks;
        self.lines += class.lines * blocks;
        state.blocks = blocks;
        self.evaluations += 1;
        let has_gap = !(class.runs & self.problem.editable).is_subset(covered);
        if overlaps || has_gap || pinned != class.pinned {
            self.unsolved.insert(index);
        } else {
            self.unsolved.remove(&index);
        }
    }
}
