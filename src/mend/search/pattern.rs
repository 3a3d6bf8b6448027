//! The repair that rewrites a directive's pattern, so that it matches a similar line of output.

use std::collections::HashMap;
use std::ops::Range;

use super::candidate::Candidate;
use super::expand::Expander;
use crate::filecheck::{Check, Cursor, Pattern, ResolvedPattern, Variables};
use crate::mend::call::continues_chain;
use crate::mend::edit::Action;
use crate::mend::problem::{CheckId, Phase};
use crate::mend::refusal::Veto;
use crate::mend::rewrite::{OutputLine, PatternRewriter, Rewrite, Similarity, TokenizedPattern};
use crate::mend::words::REWORD_COST;
use crate::syntax::Kind;

/// What a rewrite costs more if the directive matches somewhere as it is.
const ALREADY_MATCHES_COST: u32 = 3;
/// How many lines a pattern is compared with at once, if it can match a line break.
const MULTILINE_WINDOW: usize = 3;

/// Which rewrites are considered.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The most that the edit script may cost.
    budget: u32,
    min_similarity: Similarity,
    /// The line of output at which to stop, if not at the end of the block.
    end_line: Option<usize>,
}

impl Limits {
    /// The limits for a directive that fails.
    pub const FAILING: Self =
        Self { budget: 120, min_similarity: Similarity::Strong, end_line: None };
}

/// The rewrites of one directive. Many candidates ask for the same ones.
pub type RewriteCache = HashMap<RewriteKey, Result<Rewrite, Option<Veto>>>;

#[derive(PartialEq, Eq, Hash)]
pub struct RewriteKey {
    call: usize,
    output: Range<usize>,
    variables: Variables,
    budget: u32,
}

impl<'a> Expander<'a> {
    /// The rewrites of a directive that fails in the call of `id`.
    pub fn rewrite_failing(&mut self, candidate: &Candidate, id: CheckId) -> Vec<Candidate> {
        // A chain leaves no doubt about which line is meant, so less similarity will do. But where
        // the directive may be deleted, a line that has changed so much is better replaced whole.
        let min_similarity = match continues_chain(self.check().kind) {
            true if self.is_deletable() => Similarity::OneWordApart,
            true => Similarity::Weak,
            false => Similarity::Strong,
        };
        self.rewrite_within(candidate, id, Limits { min_similarity, ..Limits::FAILING })
    }

    /// The small rewrites of a directive that matches, in case it matches the wrong line.
    pub fn rewrite_matching(&mut self, candidate: &Candidate) -> Vec<Candidate> {
        let check = self.check();
        if !matches!(check.kind, Kind::Plain | Kind::Dag) {
            return Vec::new();
        }
        // What suits all RUN lines suits the first.
        let id = self.directive.checks[0];
        let simulation = self.problem.simulation(id);
        let mut cursor = Cursor::clone(&candidate.cursors[id.call]);
        let Ok(found) = simulation.match_check(&mut cursor, check) else { return Vec::new() };
        let end_line = (!self.may_need_later_line()).then(|| simulation.input.line_at(found.start));
        let limits = Limits { budget: REWORD_COST, min_similarity: Similarity::Strong, end_line };
        let mut successors = self.rewrite_within(candidate, id, limits);
        // Of two `-DAG`s that want one line, it is mere chance which is tried first.
        if check.kind != Kind::Dag {
            successors.iter_mut().for_each(|each| each.cost += ALREADY_MATCHES_COST);
        }
        successors
    }

    /// Whether other directives depend on the very line that this one matches. If none does, a
    /// later line only leaves them less room.
    fn may_need_later_line(&self) -> bool {
        let starts_chain = |&id: &CheckId| self.problem.next_kind(id).is_some_and(continues_chain);
        self.check().kind == Kind::Dag
            || self.check().pattern.definitions().next().is_some()
            || self.directive.checks.iter().any(starts_chain)
    }

    /// Rewrites the directive for each likely line of the output in the call of `id`.
    pub fn rewrite_within(
        &mut self,
        candidate: &Candidate,
        id: CheckId,
        limits: Limits,
    ) -> Vec<Candidate> {
        let (problem, check) = (self.problem, self.check());
        let (simulation, cursor) = (problem.simulation(id), &candidate.cursors[id.call]);
        let input = &simulation.input;
        let Ok(pattern) = simulation.resolve(cursor, check) else { return Vec::new() };
        // A label is judged as one, though in its own phase it is matched like any directive.
        let kind = if problem.phase == Phase::Labels { Kind::Label } else { check.kind };
        let rewriter = self.rewriter(id, check, &pattern, kind);
        let window = if pattern.spans_lines() { MULTILINE_WINDOW } else { 1 };
        let (mut successors, mut tried) = (Vec::new(), Vec::new());
        let followed = self.followed_lines(cursor, id, limits.end_line);
        let mut others = self.likely_lines(cursor, id, &pattern, limits.end_line);
        others.retain(|&line| !problem.calls[id.call].belongs_to_another(check, line));
        for (rank, &line) in followed.iter().chain(&others).enumerate() {
            let is_followed = rank < followed.len();
            if rank == followed.len() && rank > 0 && !successors.is_empty() {
                break;
            }
            let whole = input.span(line..line + window);
            let span = whole.start.max(cursor.offset)..whole.end.min(simulation.block_end(cursor));
            let Some(text) = input.text.get(span.clone()) else { continue };
            let line = OutputLine { text, starts_line: span.start == whole.start };
            let (variables, budget) = (cursor.variables.clone(), limits.budget);
            let key = RewriteKey { call: id.call, output: span, variables, budget };
            let cached = self.rewrites.entry(key).or_insert_with(|| rewriter.rewrite(line, budget));
            let mut rewrite = match cached.clone() {
                Ok(rewrite) => rewrite,
                Err(veto) => {
                    self.veto =
                        self.veto.or(veto.map(|veto| (veto, id.call, input.line_at(whole.start))));
                    continue;
                }
            };
            if rewrite.changes_opcode && !continues_chain(check.kind) {
                rewrite.text =
                    self.second_of_chain(cursor, id, line, budget).unwrap_or(rewrite.text);
            }
            // The right line is no excuse for a pattern that has lost its opcode.
            let has_head = |text: &str| text.trim_start().starts_with(char::is_alphabetic);
            let keeps_head = has_head(&rewrite.text) || !has_head(check.pattern.text);
            let is_like =
                (is_followed && keeps_head) || rewrite.similarity >= limits.min_similarity;
            let is_last_resort = self.is_lenient
                && !self.saw_disagreement
                && (rewrite.keeps_subject || continues_chain(check.kind));
            if (is_like || is_last_resort) && !tried.contains(&rewrite.text) {
                successors.extend(self.try_rewrite(candidate, id, &rewrite));
                tried.push(rewrite.text);
            }
        }
        successors
    }

    /// The next directive's pattern, rewritten for this line, if the line is really that one's. The
    /// chain has then lost its first line, and all that the second asserts is to be kept.
    fn second_of_chain(
        &self,
        cursor: &Cursor,
        id: CheckId,
        line: OutputLine,
        budget: u32,
    ) -> Option<String> {
        let simulation = self.problem.simulation(id);
        let is_literal =
            |check: &Check| !check.literal && check.pattern.literals().eq([check.pattern.text]);
        let check = simulation.checks.get(id.index + 1)?;
        if check.kind != Kind::Next || !is_literal(check) || !is_literal(self.check()) {
            return None;
        }
        let pattern = simulation.resolve(cursor, check).ok()?;
        if pattern.find(line.text.as_bytes()).is_some() {
            return Some(check.pattern.text.to_owned());
        }
        let rewrite = self.rewriter(id, check, &pattern, Kind::Plain).rewrite(line, budget).ok()?;
        (rewrite.similarity == Similarity::Strong && !rewrite.changes_opcode)
            .then_some(rewrite.text)
    }

    fn rewriter<'r>(
        &self,
        id: CheckId,
        check: &'r Check,
        pattern: &'r ResolvedPattern,
        kind: Kind,
    ) -> PatternRewriter<'r>
    where
        'a: 'r,
    {
        let simulation = self.problem.simulation(id);
        PatternRewriter {
            check,
            kind,
            pattern: TokenizedPattern::new(&check.pattern, pattern, &simulation.matcher.flags),
            symbols: &self.problem.symbols,
            output: &simulation.input,
        }
    }

    /// The lines within reach that continue one which the directive matched before the change.
    fn followed_lines(&self, cursor: &Cursor, id: CheckId, end_line: Option<usize>) -> Vec<usize> {
        let (call, check) = (&self.problem.calls[id.call], self.check());
        let Some(lines) = call.followed.and_then(|all| all.successors.get(check.pattern.text))
        else {
            return Vec::new();
        };
        let reach = match call.simulation.required_line(cursor, check.kind) {
            Some(line) => line..line + 1,
            None => call.simulation.remaining_lines(cursor),
        };
        let reach = reach.start..end_line.unwrap_or(reach.end);
        let within = lines.iter().copied().filter(|line| reach.contains(line));
        within.take(self.lines_to_compare).collect()
    }

    /// The lines of output that the directive may have been meant for.
    fn likely_lines(
        &self,
        cursor: &Cursor,
        id: CheckId,
        pattern: &ResolvedPattern,
        end_line: Option<usize>,
    ) -> Vec<usize> {
        let (call, kind) = (&self.problem.calls[id.call], self.check().kind);
        if kind == Kind::Empty {
            return Vec::new();
        }
        if let Some(line) = call.simulation.required_line(cursor, kind) {
            return vec![line];
        }
        let (input, remaining) = (&call.simulation.input, call.simulation.remaining_lines(cursor));
        let most_similar_from = |start: usize| {
            let lines = start..end_line.unwrap_or(remaining.end);
            call.line_index.most_similar(input, pattern, lines, self.lines_to_compare)
        };
        let mut lines = most_similar_from(remaining.start);
        // The cursor stays before a group of `-DAG`s, which may have matched far beyond it.
        if let Some(last) = cursor.dag_matches.last().map(|last| input.line_at(last.start))
            && last > remaining.start + self.lines_to_compare
        {
            lines.extend(most_similar_from(last));
        }
        lines
    }

    fn try_rewrite(
        &mut self,
        candidate: &Candidate,
        id: CheckId,
        rewrite: &Rewrite,
    ) -> Option<Candidate> {
        let old = self.check();
        let text = self.problem.simulation(id).matcher.flags.trim(&rewrite.text);
        let new = Check { pattern: Pattern::parse(text, old.literal).ok()?, ..old.clone() };
        let mut next = self.try_check(candidate, &new, id.call, rewrite.cost)?;
        next.tie_breaker += rewrite.numeric_distance;
        let action = Action::Rewrite(old.pattern_span(), text.to_owned());
        Some(next.with_edit(old.line, action, rewrite.cost))
    }
}
