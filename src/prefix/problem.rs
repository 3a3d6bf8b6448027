//! The choice of prefixes as a problem about sets, and the measure of a solution.
//!
//! A prefix can carry a block only if all its RUN lines print the same body. So each set of RUN
//! lines that print one body is a problem of its own, and functions matter only by their length.

use std::collections::{BTreeMap, BTreeSet};

use super::Agreement;
use super::assign::{Order, PrefixTable};
use super::runset::RunSet;

/// For each RUN line, its prefixes as written.
pub type Lists = Vec<Vec<String>>;

/// RUN lines that print the same body for some functions, while no other RUN line does.
#[derive(Clone, Copy, Debug)]
pub struct Class {
    pub runs: RunSet,
    /// The check lines that one block for each of those functions takes.
    pub lines: usize,
    /// The RUN lines that must take their block from a pinned prefix. No other may.
    pub pinned: RunSet,
}

#[derive(Debug)]
pub struct Problem {
    pub classes: Vec<Class>,
    pub order: Order,
    /// The RUN lines whose prefixes can be rewritten.
    pub editable: RunSet,
    /// Prefixes that other RUN lines read too. No block may move to one of them or away from it.
    pub pinned: BTreeSet<String>,
}

/// What LLVM's scripts would make of some lists.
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
        let classes = (lines_of.into_iter().filter(|(runs, _)| !runs.is_empty()))
            .map(|(runs, lines)| Class { runs, lines, pinned: RunSet::EMPTY })
            .collect();
        let mut problem = Self { classes, order: agreement.order, editable, pinned };
        let at_present = problem.assess(lists).pinned;
        problem.classes.iter_mut().zip(at_present).for_each(|(class, runs)| class.pinned = runs);
        problem
    }

    pub fn assess(&self, lists: &Lists) -> Assessment {
        let (table, sets) = numbered(lists, self.order);
        let is_pinned: Vec<bool> = table.names.iter().map(|&n| self.pinned.contains(n)).collect();
        let mut uses = vec![0; sets.len()];
        let mut assessment = Assessment::default();
        let mut chosen = Vec::new();
        for class in &self.classes {
            let (mut covered, mut pinned) = (RunSet::EMPTY, RunSet::EMPTY);
            chosen.clear();
            for run in class.runs.iter() {
                let first = table.of_run[run].iter().find(|&&p| sets[p].is_within(class.runs));
                let Some(&prefix) = first.filter(|prefix| !chosen.contains(*prefix)) else {
                    continue;
                };
                if sets[prefix].meets(covered) {
                    assessment.overlaps |= class.runs;
                }
                if is_pinned[prefix] {
                    pinned |= sets[prefix];
                }
                covered |= sets[prefix];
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

    /// Whether each editable RUN line gets exactly one block, and the others lose nothing.
    pub fn is_solved(&self, assessment: &Assessment) -> bool {
        assessment.overlaps.is_empty()
            && assessment.gaps.iter().all(|gap| gap.is_empty())
            && self.classes.iter().map(|class| &class.pinned).eq(&assessment.pinned)
    }
}

impl Assessment {
    /// The fewest disjoint groups that close every gap: RUN lines with the same gaps share one.
    pub fn gap_groups(&self) -> Vec<RunSet> {
        let all = self.gaps.iter().fold(RunSet::EMPTY, |all, &gap| all | gap);
        let mut groups = vec![all];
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
pub fn numbered(lists: &Lists, order: Order) -> (PrefixTable<'_>, Vec<RunSet>) {
    let table = PrefixTable::new(lists.iter().map(|list| list.iter().map(String::as_str)), order);
    let sets = table.runs.iter().map(|runs| runs.iter().copied().collect()).collect();
    (table, sets)
}
