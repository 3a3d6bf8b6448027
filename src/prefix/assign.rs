//! Chooses the prefixes under which one function's blocks are written.

use std::collections::HashMap;

/// The order in which a generator tries the prefixes of a RUN line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Order {
    #[default]
    AsWritten,
    /// Those on more RUN lines first, and otherwise as written.
    MostUsedFirst,
}

/// How many dead ends the search for one block per RUN line may meet.
const MAX_BACKTRACKS: usize = 2000;

/// The prefixes of a set of RUN lines, numbered in the order of their first mention.
///
/// The lists `GCN,VI` and `GCN,GFX9` give the `names` `[GCN, VI, GFX9]`, `of_run`
/// `[[0, 1], [0, 2]]` and `runs` `[[0, 1], [0], [1]]`.
#[derive(Clone, Debug, Default)]
pub struct PrefixTable<'a> {
    pub names: Vec<&'a str>,
    /// For each RUN line, its prefixes in the order in which they are tried.
    pub of_run: Vec<Vec<usize>>,
    /// For each prefix, the RUN lines that name it.
    pub runs: Vec<Vec<usize>>,
}

impl<'a> PrefixTable<'a> {
    pub fn new(
        lists: impl IntoIterator<Item = impl IntoIterator<Item = &'a str>>,
        order: Order,
    ) -> Self {
        let mut table = Self::default();
        let mut numbers = HashMap::new();
        for (run, list) in lists.into_iter().enumerate() {
            let mut prefixes = Vec::new();
            for name in list {
                let prefix = *numbers.entry(name).or_insert_with(|| {
                    table.names.push(name);
                    table.runs.push(Vec::new());
                    table.names.len() - 1
                });
                table.runs[prefix].push(run);
                prefixes.push(prefix);
            }
            table.of_run.push(prefixes);
        }
        if order == Order::MostUsedFirst {
            for list in &mut table.of_run {
                list.sort_by_key(|&prefix| std::cmp::Reverse(table.runs[prefix].len()));
            }
        }
        table
    }

    /// What LLVM's scripts choose: the first usable prefix of each RUN line. `usable` says, for
    /// each prefix, whether all its RUN lines agree. Two of the result may share a RUN line.
    pub fn first_usable(&self, usable: &[bool]) -> Vec<usize> {
        let mut chosen = Vec::new();
        for list in &self.of_run {
            let first = list.iter().find(|&&prefix| usable[prefix]);
            chosen.extend(first.filter(|prefix| !chosen.contains(*prefix)));
        }
        chosen
    }

    /// Whether a RUN line names two of these prefixes.
    pub fn overlap(&self, chosen: &[usize]) -> bool {
        self.of_run.iter().any(|list| list.iter().filter(|p| chosen.contains(p)).count() > 1)
    }

    /// The scripts' choice, unless that gives a RUN line two blocks. Then the nearest choice that
    /// gives each exactly one or, failing that, at most one.
    pub fn choose(&self, usable: &[bool]) -> Vec<usize> {
        let chosen = self.first_usable(usable);
        if !self.overlap(&chosen) {
            return chosen;
        }
        let mut cover = Cover {
            table: self,
            usable,
            chosen: Vec::new(),
            is_covered: vec![false; self.of_run.len()],
            backtracks: 0,
        };
        if !cover.complete_exactly() {
            cover.extend_greedily();
        }
        cover.chosen
    }
}

/// Usable prefixes of which no two share a RUN line.
struct Cover<'t> {
    table: &'t PrefixTable<'t>,
    usable: &'t [bool],
    chosen: Vec<usize>,
    /// For each RUN line, whether it names a chosen prefix.
    is_covered: Vec<bool>,
    backtracks: usize,
}

impl Cover<'_> {
    /// Covers every RUN line that has a usable prefix, by backtracking. If it cannot, it says so
    /// and changes nothing.
    fn complete_exactly(&mut self) -> bool {
        let lists = &self.table.of_run;
        let needs_block = |&run: &usize| {
            !self.is_covered[run] && lists[run].iter().any(|&prefix| self.usable[prefix])
        };
        let Some(run) = (0..lists.len()).find(needs_block) else { return true };
        for &prefix in &lists[run] {
            if self.backtracks < MAX_BACKTRACKS && self.can_add(prefix) {
                self.push(prefix);
                if self.complete_exactly() {
                    return true;
                }
                self.pop();
                self.backtracks += 1;
            }
        }
        false
    }

    /// Gives each RUN line in turn the first of its prefixes that still fits, if one does.
    fn extend_greedily(&mut self) {
        for list in &self.table.of_run {
            if let Some(&prefix) = list.iter().find(|&&prefix| self.can_add(prefix)) {
                self.push(prefix);
            }
        }
    }

    fn can_add(&self, prefix: usize) -> bool {
        self.usable[prefix] && self.table.runs[prefix].iter().all(|&run| !self.is_covered[run])
    }

    fn push(&mut self, prefix: usize) {
        self.chosen.push(prefix);
        self.table.runs[prefix].iter().for_each(|&run| self.is_covered[run] = true);
    }

    fn pop(&mut self) {
        if let Some(prefix) = self.chosen.pop() {
            self.table.runs[prefix].iter().for_each(|&run| self.is_covered[run] = false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(lists: &[&'static str], order: Order, unusable: &[&str]) -> Vec<&'static str> {
        let table = PrefixTable::new(lists.iter().map(|list| list.split(',')), order);
        let usable: Vec<bool> = table.names.iter().map(|name| !unusable.contains(name)).collect();
        table.choose(&usable).into_iter().map(|prefix| table.names[prefix]).collect()
    }

    #[test]
    fn the_first_usable_prefix_wins() {
        let lists = ["GCN,GFX6", "GCN,GFX89,GFX8", "GCN,GFX89,GFX9"];
        assert_eq!(choose(&lists, Order::AsWritten, &[]), ["GCN"]);
        assert_eq!(choose(&lists, Order::AsWritten, &["GCN"]), ["GFX6", "GFX89"]);
        assert_eq!(choose(&["A,ALL", "B,ALL"], Order::AsWritten, &[]), ["A", "B"]);
        assert_eq!(choose(&["A,ALL", "B,ALL"], Order::MostUsedFirst, &[]), ["ALL"]);
    }

    #[test]
    fn no_run_line_gets_two_blocks() {
        assert_eq!(choose(&["MUL,BASE", "BASE"], Order::AsWritten, &[]), ["BASE"]);
        assert_eq!(choose(&["AB,A", "AB,BC", "BC"], Order::AsWritten, &[]), ["A", "BC"]);
        assert_eq!(choose(&["AB", "AB,BC", "BC"], Order::AsWritten, &[]), ["AB"]);
    }
}
