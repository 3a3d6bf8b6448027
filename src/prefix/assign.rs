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
const SEARCH_BUDGET: usize = 2000;

/// The prefixes of a set of RUN lines, numbered.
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
            let numbered = list.into_iter().map(|name| {
                let prefix = *numbers.entry(name).or_insert(table.names.len());
                if prefix == table.names.len() {
                    table.names.push(name);
                    table.runs.push(Vec::new());
                }
                table.runs[prefix].push(run);
                prefix
            });
            let numbered = numbered.collect();
            table.of_run.push(numbered);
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
        let mut chosen = self.first_usable(usable);
        if self.overlap(&chosen) {
            chosen.clear();
            let mut covered = vec![false; self.of_run.len()];
            if !self.cover(usable, &mut covered, &mut chosen, &mut { SEARCH_BUDGET }) {
                for list in &self.of_run {
                    if let Some(&prefix) =
                        list.iter().find(|&&p| usable[p] && self.is_free(p, &covered))
                    {
                        self.mark(prefix, &mut covered, true);
                        chosen.push(prefix);
                    }
                }
            }
        }
        chosen
    }

    fn cover(
        &self,
        usable: &[bool],
        covered: &mut [bool],
        chosen: &mut Vec<usize>,
        budget: &mut usize,
    ) -> bool {
        let is_open = |&run: &usize| !covered[run] && self.of_run[run].iter().any(|&p| usable[p]);
        let Some(run) = (0..self.of_run.len()).find(is_open) else { return true };
        for &prefix in &self.of_run[run] {
            if *budget > 0 && usable[prefix] && self.is_free(prefix, covered) {
                self.mark(prefix, covered, true);
                chosen.push(prefix);
                if self.cover(usable, covered, chosen, budget) {
                    return true;
                }
                chosen.pop();
                self.mark(prefix, covered, false);
                *budget = budget.saturating_sub(1);
            }
        }
        false
    }

    fn is_free(&self, prefix: usize, covered: &[bool]) -> bool {
        self.runs[prefix].iter().all(|&run| !covered[run])
    }

    fn mark(&self, prefix: usize, covered: &mut [bool], value: bool) {
        self.runs[prefix].iter().for_each(|&run| covered[run] = value);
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
