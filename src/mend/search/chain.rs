//! The repairs that add lines to a chain of `-NEXT` and `-EMPTY` directives, or remove one.

use super::candidate::Candidate;
use super::expand::Expander;
use super::pattern::Limits;
use crate::filecheck::{Check, Pattern};
use crate::mend::call::has_own_line;
use crate::mend::edit::Action;
use crate::mend::problem::CheckId;
use crate::mend::rewrite::absolute_paths;
use crate::syntax::Kind;

/// The costs of the first, second and later lines that are added in one place. New lines come in
/// runs, so each is cheaper. The last cost holds for all the rest.
const INSERT_COSTS: [u32; 6] = [20, 8, 8, 8, 4, 2];
const DELETE_COST: u32 = 26;
/// What deleting a line costs more for each regular expression that goes with it.
const DELETE_REGEX_COST: u32 = 8;
/// And if nothing after it shows that its line is gone.
const DELETE_END_COST: u32 = 40;
/// What deleting costs more than rewriting, if the line in the directive's place is like it. It is
/// below [`DELETE_COST`], so that the directives after a lost line do not all move up by one.
const DELETE_LIKE_COST: u32 = 20;
/// The most lines that are added in one place, and the most beyond the length of their chain.
const MAX_INSERTED: usize = 32;
const MAX_INSERTED_BEYOND_CHAIN: usize = 2;

/// Whether a directive of this kind matches the line after the last match.
fn takes_next_line(kind: Kind) -> bool {
    matches!(kind, Kind::Next | Kind::Empty)
}

impl<'a> Expander<'a> {
    /// What stands before the directive's prefix in its line, such as `  ; `.
    fn before_prefix(&self) -> &'a str {
        &self.problem.file.lines[self.check().line].raw[..self.check().prefix_column]
    }

    /// Whether the directive is part of a chain, and has its line of the test to itself.
    fn is_chain_line(&self) -> bool {
        takes_next_line(self.check().kind) && has_own_line(self.problem.file, self.check())
    }

    /// A directive may go if its chain goes on after it, and so shows that its line is gone. One
    /// with variables says more than its line does, and stays.
    pub fn is_deletable(&self) -> bool {
        let chain_goes_on = |&id: &CheckId| self.problem.next_kind(id).is_some_and(takes_next_line);
        self.is_plain_chain_line() && self.directive.checks.iter().all(chain_goes_on)
    }

    fn is_plain_chain_line(&self) -> bool {
        let pattern = &self.check().pattern;
        self.is_chain_line() && pattern.definitions().chain(pattern.uses()).next().is_none()
    }

    /// `rewrite` is the cost of fitting the directive to the line in its place. Deleting it costs
    /// more than that, or a run of like lines that have all changed would be cut down to one.
    pub fn delete_from_chain(
        &self,
        candidate: &Candidate,
        rewrite: Option<u32>,
    ) -> Option<Candidate> {
        let ends_chain = !self.is_deletable();
        // A chain of two lines would be none without its second, and a `-SAME` would lose its line.
        let may_end_sooner = |&id: &CheckId| {
            let before = self.problem.simulation(id).checks[..id.index].last();
            before.is_some_and(|before| takes_next_line(before.kind))
                && self.problem.next_kind(id) != Some(Kind::Same)
        };
        let is_last_resort = self.is_lenient
            && self.is_plain_chain_line()
            && self.directive.checks.iter().all(may_end_sooner);
        if ends_chain && !is_last_resort {
            return None;
        }
        let next = candidate.after(self.problem, &self.directive.checks, None).ok()?;
        // Literal text and regular expressions mostly alternate.
        let regexes = self.check().pattern.pieces.len() as u32 / 2;
        let cost = DELETE_COST + DELETE_REGEX_COST * regexes;
        let cost = rewrite.map_or(cost, |rewrite| cost.max(rewrite + DELETE_LIKE_COST));
        let cost = if ends_chain { cost + DELETE_END_COST } else { cost };
        Some(next.with_edit(self.check().line, Action::Delete, cost))
    }

    /// Adds directives for new lines of output, one at a time, until the directive matches as it
    /// is. After each of the first few, it also tries to rewrite the directive.
    pub fn insert_into_chain(&mut self, start: &Candidate, mut failing: CheckId) -> Vec<Candidate> {
        let mut successors = Vec::new();
        if !self.is_chain_line() {
            return successors;
        }
        let allowed = self.max_inserted(failing);
        let with_rewrites = self.lines_to_compare / 2;
        let until_match = self.lines_before_match(start, failing, allowed).unwrap_or(0);
        let mut candidate = start.clone();
        for inserted in 0..until_match.max(with_rewrites).min(allowed) {
            let Some(longer) = self.insert_line(&candidate, failing) else { break };
            candidate = longer;
            match self.keep(&candidate) {
                Ok(unchanged) => {
                    successors.push(unchanged);
                    break;
                }
                // The next new line may be in the output of another call.
                Err(failure) => {
                    failing = self.directive.check_in(failure.check.call).unwrap_or(failing);
                }
            }
            if inserted < with_rewrites {
                successors.extend(self.rewrite_within(&candidate, failing, Limits::FAILING));
            }
        }
        successors
    }

    fn max_inserted(&self, id: CheckId) -> usize {
        let (before, after) = self.problem.simulation(id).checks.split_at(id.index);
        let is_in_chain = |check: &&Check| takes_next_line(check.kind) || check.kind == Kind::Same;
        let chain_length = before.iter().rev().take(MAX_INSERTED).take_while(is_in_chain).count()
            + after.iter().take(MAX_INSERTED).take_while(is_in_chain).count();
        (chain_length + MAX_INSERTED_BEYOND_CHAIN).min(MAX_INSERTED)
    }

    /// How many lines of output stand between the last match and the directive's, if at most `max`.
    fn lines_before_match(&self, candidate: &Candidate, id: CheckId, max: usize) -> Option<usize> {
        let (simulation, cursor) = (self.problem.simulation(id), &candidate.cursors[id.call]);
        let input = &simulation.input;
        let next = input.line_at(cursor.offset) + 1;
        if self.check().kind == Kind::Empty {
            return (0..=max).find(|ahead| input.line(next + ahead).is_empty());
        }
        let pattern = simulation.resolve(cursor, self.check()).ok()?;
        let found = input.find(&pattern, input.span(next..next + max + 1))?;
        input.line_at(found.range.start).checked_sub(next)
    }

    /// Adds a directive for the next line of output in the call of `id`, under the first prefix
    /// that suits all RUN lines.
    fn insert_line(&self, candidate: &Candidate, id: CheckId) -> Option<Candidate> {
        let (call, old) = (&self.problem.calls[id.call], self.check());
        let (input, flags) = (&call.simulation.input, &call.simulation.matcher.flags);
        let text = flags.trim(input.line(input.line_at(candidate.cursors[id.call].offset) + 1));
        if absolute_paths(text).next().is_some() {
            return None;
        }
        let literal = text.contains("[[") || text.contains("{{");
        let kind = if text.is_empty() { Kind::Empty } else { Kind::Next };
        let new = Check { kind, literal, pattern: Pattern::parse(text, true).ok()?, ..old.clone() };
        let cost = INSERT_COSTS[candidate.new_edits.len().min(INSERT_COSTS.len() - 1)];
        let prefixes_of_call = call.checker.prefixes.iter().map(String::as_str);
        [old.prefix].into_iter().chain(prefixes_of_call).find_map(|prefix| {
            let next = self.match_under_prefix(candidate, prefix, &new)?;
            Some(next.with_edit(old.line, Action::Insert(self.render(prefix, &new, id)), cost))
        })
    }

    /// Matches a new check in every call that has this prefix. They must all read the directive
    /// too, or the new line would join some other chain.
    fn match_under_prefix(&self, from: &Candidate, prefix: &str, new: &Check) -> Option<Candidate> {
        let mut next = from.clone();
        for (index, call) in self.problem.calls.iter().enumerate() {
            if call.checker.has_prefix(prefix) {
                self.directive.check_in(index)?;
                call.simulation.match_check(next.cursor_mut(index), new).ok()?;
            }
        }
        Some(next)
    }

    /// The line for a new check, with the comment marker and the spacing of the directive.
    fn render(&self, prefix: &str, new: &Check, id: CheckId) -> String {
        let (old, marker) = (self.check(), self.before_prefix());
        if new.kind == Kind::Empty {
            return format!("{marker}{prefix}-EMPTY:");
        }
        let before_pattern = &self.problem.file.lines[old.line].raw[..old.pattern_column];
        let ignores_gap = self.problem.simulation(id).matcher.flags.trim(" ").is_empty();
        let gap = match old.kind {
            Kind::Empty if ignores_gap => " ",
            _ => &before_pattern[before_pattern.trim_end().len()..],
        };
        let modifier = if new.literal { "{LITERAL}" } else { "" };
        format!("{marker}{prefix}-NEXT{modifier}:{gap}{}", new.pattern.text)
    }
}
