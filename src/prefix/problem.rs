//! The choice of prefixes as a problem about sets of RUN lines, and how good a solution is.

use std::collections::{BTreeMap, BTreeSet};

use super::Agreement;
use super::assign::{Order, PrefixTable};
use super::runset::RunSet;

/// For each RUN line, its prefixes as written.
pub type Lists = Vec<Vec<String>>;

/// RUN lines that print the same body for some functions, while no other RUN line does.
///
/// A prefix can have a block only if all its RUN lines print the same body, that is, if they are
/// a subset of a class. Functions with the same class get the same prefixes, so only their total
/// length matters.
///
/// If RUN lines 0 and 1 agree on `f` and `g`, and 2 agrees with them on `g` alone, the classes
/// are {0, 1} and {2} for `f`, and {0, 1, 2} for `g`.
#[derive(Clone, Copy, Debug)]
pub struct Class {
    pub runs: RunSet,
    /// The check lines that one block for each of those functions takes.
    pub lines: usize,
    /// The RUN lines that must take their block from a pinned prefix. No other may.
    pub pinned: RunSet,
}

/// What the solver needs to know of a test. [`Lists`] solve it if, in each class, every editable
/// RUN line gets exactly one block, and the blocks of pinned prefixes stay where they are.
#[derive(Debug)]
pub struct Problem {
    pub classes: Vec<Class>,
    pub order: Order,
    /// The RUN lines whose prefixes can be rewritten.
    pub editable: RunSet,
    /// Prefixes that RUN lines with other checks read too. No block may move to one of them or
    /// away from it.
    pub pinned: BTreeSet<String>,
}

/// The blocks that LLVM's scripts would write for some [`Lists`].
#[derive(Debug, Default)]
pub struct Assessment {
    /// The check lines of all blocks.
    pub lines: usize,
    /// The prefixes that get a block, each with the number of classes in which it does.
    pub used: BTreeMap<String, usize>,
    /// For each class, the editable RUN lines that get no block.
    pub gaps: Vec<RunSet>,
    /// The RUN lines of the classes in which one gets two blocks.
    pub overlaps: RunSet,
    /// For each class, the RUN lines that take their block from a pinned prefix.
    pinned: Vec<RunSet>,
}

impl Problem {
    /// `lists` are the test's present ones. They say which blocks are under pinned prefixes.
    pub fn new(
        agreement: &Agreement,
        lists: &Lists,
        editable: RunSet,
        pinned: BTreeSet<String>,
    ) -> Self {
        let mut lines_of: BTreeMap<RunSet, usize> = BTreeMap::new();
        for function in &agreement.functions {
            for (body, &lines) in function.lines.iter().enumerate() {
                let runs = RunSet::matching(&function.bodies, |&own| own == Some(body));
                *lines_of.entry(runs).or_default() += lines;
            }
        }
        lines_of.remove(&RunSet::EMPTY);
        let class = |(runs, lines)| Class { runs, lines, pinned: RunSet::EMPTY };
        let classes = lines_of.into_iter().map(class).collect();
        let mut problem = Self { classes, order: agreement.order, editable, pinned };
        let present = problem.assess(lists);
        for (class, pinned) in problem.classes.iter_mut().zip(present.pinned) {
            class.pinned = pinned;
        }
        problem
    }

    pub fn assess(&self, lists: &Lists) -> Assessment {
        let (table, runs_of) = index_prefixes(lists, self.order);
        let is_pinned: Vec<bool> = table.names.iter().map(|&n| self.pinned.contains(n)).collect();
        let mut uses = vec![0; runs_of.len()];
        let mut assessment = Assessment::default();
        let mut chosen = Vec::new();
        for class in &self.classes {
            let (mut covered, mut pinned) = (RunSet::EMPTY, RunSet::EMPTY);
            chosen.clear();
            // The scripts write a block for the first usable prefix of each RUN line.
            let is_usable = |prefix: &&usize| runs_of[**prefix].is_subset(class.runs);
            for run in class.runs.iter() {
                let Some(&prefix) = table.of_run[run].iter().find(is_usable) else { continue };
                if chosen.contains(&prefix) {
                    continue;
                }
                if runs_of[prefix].intersects(covered) {
                    assessment.overlaps |= class.runs;
                }
                if is_pinned[prefix] {
                    pinned |= runs_of[prefix];
                }
                covered |= runs_of[prefix];
                uses[prefix] += 1;
                chosen.push(prefix);
            }
            assessment.lines += class.lines * chosen.len();
            assessment.gaps.push((class.runs & self.editable) - covered);
            assessment.pinned.push(pinned);
        }
        let used = table.names.iter().zip(uses).filter(|(_, uses)| *uses > 0);
        assessment.used = used.map(|(&name, uses)| (name.to_owned(), uses)).collect();
        assessment
    }

    pub fn is_solved(&self, assessment: &Assessment) -> bool {
        assessment.overlaps.is_empty()
            && assessment.gaps.iter().all(|gap| gap.is_empty())
            && self.classes.iter().map(|class| &class.pinned).eq(&assessment.pinned)
    }
}

impl Assessment {
    /// The RUN lines that lack a block.
    pub fn gap_runs(&self) -> RunSet {
        self.gaps.iter().fold(RunSet::EMPTY, |all, &gap| all | gap)
    }

    /// The fewest disjoint groups that close every gap: RUN lines with the same gaps share one.
    /// The gaps {0, 1, 2} and {2, 3} give {0, 1}, {2} and {3}.
    pub fn gap_groups(&self) -> Vec<RunSet> {
        let mut groups = vec![self.gap_runs()];
        for &gap in &self.gaps {
            groups = groups.into_iter().flat_map(|group| [group & gap, group - gap]).collect();
            groups.retain(|group| !group.is_empty());
        }
        groups.retain(|group| !group.is_empty());
        groups.sort();
        groups
    }
}

/// The table of these lists, and the RUN lines of each of its prefixes.
pub fn index_prefixes(lists: &Lists, order: Order) -> (PrefixTable<'_>, Vec<RunSet>) {
    let table = PrefixTable::new(lists.iter().map(|list| list.iter().map(String::as_str)), order);
    let runs_of = table.runs.iter().map(|runs| runs.iter().copied().collect()).collect();
    (table, runs_of)
}
