//! The repair that splits a directive by prefix, when its RUN lines now need different text.

use super::candidate::Candidate;
use super::expand::Expander;
use crate::mend::call::has_own_line;
use crate::mend::edit::{Action, Edit};
use crate::mend::problem::{CheckId, Phase, SharedDirective};

/// What it costs to split, besides the rewrites.
const SPLIT_COST: u32 = 8;

impl Expander<'_> {
    /// One copy for each text that some RUN lines need, under prefixes that only those have.
    pub fn split_by_prefix(&mut self, candidate: &Candidate) -> Option<Candidate> {
        let (problem, old) = (self.problem, self.check());
        let is_splittable = self.directive.checks.len() > 1
            && problem.phase == Phase::Blocks
            && has_own_line(problem.file, old);
        // FileCheck rejects a prefix that no directive has.
        let keeps_prefix = |&id: &CheckId| {
            let mut checks = problem.simulation(id).checks.iter();
            problem.calls[id.call].checker.allows_unused_prefixes()
                || checks.any(|check| check.prefix == old.prefix && check.line != old.line)
        };
        if !is_splittable {
            return None;
        }
        let mut next = candidate.clone();
        // Each text, with the calls that need it.
        let mut texts: Vec<(String, Vec<usize>)> = Vec::new();
        for &id in &self.directive.checks {
            let Some((mut own, edit)) = self.mend_alone(&next, id) else {
                self.beyond_repair.get_or_insert(id);
                return None;
            };
            let text = match edit {
                Some(Edit { action: Action::Rewrite(_, text), .. }) => text,
                _ => old.pattern.text.to_owned(),
            };
            match texts.iter_mut().find(|(known, _)| *known == text) {
                Some((_, calls)) => {
                    calls.push(id.call);
                    own.cost = next.cost;
                }
                None => texts.push((text, vec![id.call])),
            }
            next = own;
        }
        if texts.len() < 2 || !self.directive.checks.iter().all(keeps_prefix) {
            return None;
        }
        let (line, mut lines) = (problem.file.lines[old.line].content(), Vec::new());
        let suffix = &line[old.prefix_column + old.prefix.len()..old.pattern_column];
        for (text, calls) in &texts {
            let copy = |prefix| [&line[..old.prefix_column], prefix, suffix, text].concat();
            lines.extend(self.prefixes_of_only(calls)?.into_iter().map(copy));
        }
        Some(next.with_edit(old.line, Action::Replace(lines), SPLIT_COST))
    }

    /// The best way past the directive for one call, and the rewrite that it takes.
    fn mend_alone(&self, from: &Candidate, id: CheckId) -> Option<(Candidate, Option<Edit>)> {
        let alone = SharedDirective { checks: vec![id], ..*self.directive };
        let mut expander = Expander::new(self.problem, &alone, self.lines_to_compare);
        expander.is_lenient = self.is_lenient;
        match expander.keep(from) {
            Ok(kept) => Some((kept, None)),
            Err(failure) if failure.is_forbidden() => None,
            Err(_) => {
                let mut repairs = expander.rewrite_failing(from, id);
                repairs.extend(expander.swap_operands(from, id));
                repairs.extend(expander.take_whole_line(from, id));
                let mut best = repairs.into_iter().min_by_key(Candidate::rank)?;
                let edit = best.new_edits.pop();
                Some((best, edit))
            }
        }
    }

    /// Prefixes such that each of these calls has exactly one of them, and no other call has any.
    fn prefixes_of_only(&self, calls: &[usize]) -> Option<Vec<&str>> {
        let all = &self.problem.calls;
        let readers = |prefix: &str| -> Vec<usize> {
            (0..all.len()).filter(|&call| all[call].checker.has_prefix(prefix)).collect()
        };
        let mut choices: Vec<(&str, Vec<usize>)> = (calls.iter())
            .flat_map(|&call| &all[call].checker.prefixes)
            .map(|prefix| (prefix.as_str(), readers(prefix)))
            .collect();
        choices.sort_by_key(|(_, readers)| std::cmp::Reverse(readers.len()));
        let (mut uncovered, mut chosen) = (calls.to_vec(), Vec::new());
        for (prefix, readers) in choices {
            if readers.iter().all(|call| uncovered.contains(call)) {
                uncovered.retain(|call| !readers.contains(call));
                chosen.push(prefix);
            }
        }
        uncovered.is_empty().then_some(chosen)
    }
}
