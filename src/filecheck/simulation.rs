//! Simulates a call of FileCheck a directive at a time, so that a caller can try other directives.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::{Check, Flags, Input, Matcher, Pattern, ResolvedPattern, Undefined, Variables};
use crate::syntax::Kind;

/// Why a directive fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MatchError {
    NotFound,
    /// A `-NOT` on this line, or `--implicit-check-not`, matches at this offset.
    Forbidden {
        line: Option<usize>,
        offset: usize,
    },
    /// A variable has no value, or a regular expression is broken.
    Invalid(String),
}

/// FileCheck's state between two directives. From equal cursors, the same directives match alike.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cursor {
    /// Where the next search starts.
    pub offset: usize,
    /// The number of labels passed.
    pub block: usize,
    pub variables: Variables,
    /// What the current group of `-DAG`s has matched, by offset. `offset` stays before the group
    /// until it ends.
    pub dag_matches: Vec<Range<usize>>,
    /// The `-NOT`s that wait for the next match, as indices of checks.
    pending_nots: Vec<usize>,
    /// Whether `--implicit-check-not` has been applied since the last ordered match.
    implicit_nots_checked: bool,
}

impl Cursor {
    /// Goes on without a match for this check. Its variables have no value, and the `-NOT`s before
    /// it have no end.
    pub fn pass_over(&mut self, check: &Check) {
        check.pattern.definitions().for_each(|name| self.variables.remove(name));
        self.pending_nots.clear();
        self.implicit_nots_checked = true;
    }
}

/// A group of `-DAG`s can be long, so only its last match is hashed.
impl Hash for Cursor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.offset, &self.variables, self.dag_matches.last()).hash(state);
    }
}

/// The checks and the input of one call. All that changes during matching is in a [`Cursor`],
/// so a caller can clone that and try several things from one place.
///
/// The call passes if, from [`start`](Self::start), [`advance`](Self::advance) succeeds for each
/// check in turn, and then [`finish`](Self::finish) does. As in FileCheck, the labels are found
/// first. They cut the input into blocks, and no other check matches outside its block.
#[derive(Debug)]
pub struct Simulation<'a> {
    pub checks: Vec<Check<'a>>,
    pub input: Input,
    pub matcher: Matcher,
    /// Where each label's match ends, up to the first label that is missing.
    label_ends: Vec<usize>,
}

impl<'a> Simulation<'a> {
    pub fn new(checks: Vec<Check<'a>>, input: &str, flags: Flags) -> Self {
        let (input, matcher) = (Input::new(input, &flags), Matcher::new(flags));
        let mut simulation = Self { checks, input, matcher, label_ends: Vec::new() };
        let mut cursor = simulation.start();
        let labels = simulation.checks.iter().filter(|check| check.kind == Kind::Label);
        simulation.label_ends = labels
            .map_while(|label| {
                let pattern = simulation.resolve(&cursor, label).ok()?;
                cursor.offset = simulation
                    .input
                    .find(&pattern, cursor.offset..simulation.input.text.len())?
                    .range
                    .end;
                Some(cursor.offset)
            })
            .collect();
        simulation
    }

    /// The cursor before the first check.
    pub fn start(&self) -> Cursor {
        Cursor { variables: self.matcher.predefined(), ..Cursor::default() }
    }

    /// Where the cursor's block starts: after the last label.
    pub fn block_start(&self, cursor: &Cursor) -> usize {
        cursor.block.checked_sub(1).map_or(0, |previous| self.end_of_block(previous))
    }

    /// Where the cursor's block ends: after the next label.
    pub fn block_end(&self, cursor: &Cursor) -> usize {
        self.end_of_block(cursor.block)
    }

    fn end_of_block(&self, block: usize) -> usize {
        self.label_ends.get(block).copied().unwrap_or(self.input.text.len())
    }

    /// Where the match of the next label ends, unless it is missing.
    pub fn next_label(&self, cursor: &Cursor) -> Option<usize> {
        self.label_ends.get(cursor.block).copied()
    }

    /// The lines from the cursor's own to the last of its block.
    pub fn remaining_lines(&self, cursor: &Cursor) -> Range<usize> {
        self.input.line_at(cursor.offset)..self.input.line_at(self.block_end(cursor)) + 1
    }

    /// The one line on which a directive of this kind may match, if its kind decides that.
    pub fn required_line(&self, cursor: &Cursor, kind: Kind) -> Option<usize> {
        match kind {
            Kind::Next | Kind::Empty => Some(self.input.line_at(cursor.offset) + 1),
            Kind::Same => Some(self.input.line_at(cursor.offset)),
            _ => None,
        }
    }

    /// The check's pattern, with the values that its variables have at the cursor.
    pub fn resolve(&self, cursor: &Cursor, check: &Check) -> Result<ResolvedPattern, MatchError> {
        let (matcher, line) = (&self.matcher, Some(check.line));
        let pattern = matcher.resolve(&check.pattern, &cursor.variables, line, Undefined::Fails);
        // FileCheck does not hold a `{LITERAL}` pattern to whole lines.
        let anchor = |pattern| if check.literal { Ok(pattern) } else { matcher.anchor(pattern) };
        pattern.and_then(anchor).map_err(MatchError::Invalid)
    }

    /// Moves the cursor past the check with this index, whatever its kind.
    pub fn advance(&self, cursor: &mut Cursor, index: usize) -> Result<(), MatchError> {
        let check = &self.checks[index];
        if check.kind == Kind::Not {
            self.end_dag_group(cursor)?;
            cursor.pending_nots.push(index);
            return Ok(());
        }
        let found = self.match_check(cursor, check).map(drop);
        if check.kind == Kind::Label {
            self.enter_next_block(cursor);
        }
        found
    }

    /// The same for a test that may fail: gives what the check matched, and goes on if it fails.
    pub fn advance_anyway(&self, cursor: &mut Cursor, index: usize) -> Option<Range<usize>> {
        let check = &self.checks[index];
        let found = match check.kind {
            Kind::Not => self.advance(cursor, index).map(|()| None),
            _ => self.match_check(cursor, check).map(Some),
        };
        if check.kind == Kind::Label {
            self.enter_next_block(cursor);
        } else if found.is_err() {
            cursor.pass_over(check);
        }
        found.ok().flatten()
    }

    /// The index of the check on this line of the test.
    pub fn index_on_line(&self, line: usize) -> Option<usize> {
        self.checks.binary_search_by_key(&line, |check| check.line).ok()
    }

    /// Matches a check that is not a `-NOT`, and returns what it matched. It need not be one of
    /// `self.checks`.
    pub fn match_check(
        &self,
        cursor: &mut Cursor,
        check: &Check,
    ) -> Result<Range<usize>, MatchError> {
        if check.kind == Kind::Dag {
            return self.match_dag(cursor, check);
        }
        self.end_dag_group(cursor)?;
        let from = cursor.offset;
        let mut found = self.find_ordered(cursor, check)?;
        if let Kind::Count(count) = check.kind {
            for _ in 1..count {
                let before = std::mem::replace(&mut cursor.offset, found.end);
                found.end = self.find_ordered(cursor, check)?.end;
                if found.end == before {
                    break;
                }
            }
        }
        self.check_nots(cursor, from..found.start)?;
        (cursor.offset, cursor.implicit_nots_checked) = (found.end, false);
        Ok(found)
    }

    /// Applies the `-NOT`s that follow the last match.
    pub fn finish(&self, cursor: &mut Cursor) -> Result<(), MatchError> {
        self.end_dag_group(cursor)?;
        self.check_nots(cursor, cursor.offset..self.input.text.len())
    }

    /// Moves past the next label, as FileCheck also does after a failure.
    pub fn enter_next_block(&self, cursor: &mut Cursor) {
        let mut variables = std::mem::take(&mut cursor.variables);
        if self.matcher.flags.scoped_variables {
            variables.clear_local();
        }
        let (offset, block) = (self.block_end(cursor), cursor.block + 1);
        *cursor = Cursor { offset, block, variables, ..Cursor::default() };
    }

    /// Finds a check that must match after the cursor: any but a `-DAG` or a `-NOT`.
    fn find_ordered(&self, cursor: &mut Cursor, check: &Check) -> Result<Range<usize>, MatchError> {
        let mut end = self.block_end(cursor);
        let Some(line) = self.required_line(cursor, check.kind) else {
            return self.find(cursor, &self.resolve(cursor, check)?, cursor.offset..end);
        };
        let span = self.input.span(line..line + 1);
        if check.kind == Kind::Empty {
            let exists = line < self.input.line_count() && span.start <= end;
            return (exists && span.is_empty()).then_some(span).ok_or(MatchError::NotFound);
        }
        let pattern = self.resolve(cursor, check)?;
        if !pattern.spans_lines() {
            end = end.min(span.end);
        }
        // FileCheck takes the first match, and fails if that is on the wrong line.
        let found = self.find(cursor, &pattern, cursor.offset..end)?;
        (self.input.line_at(found.start) == line).then_some(found).ok_or(MatchError::NotFound)
    }

    /// Finds a pattern, and defines its variables in the cursor.
    fn find(
        &self,
        cursor: &mut Cursor,
        pattern: &ResolvedPattern,
        within: Range<usize>,
    ) -> Result<Range<usize>, MatchError> {
        let found = self.input.find(pattern, within).ok_or(MatchError::NotFound)?;
        for (name, value) in pattern.captures(&self.input.text, &found) {
            cursor.variables.insert(name, value);
        }
        Ok(found.range)
    }

    /// Finds the first match that overlaps no other of its group, unless the flags allow that.
    fn match_dag(&self, cursor: &mut Cursor, check: &Check) -> Result<Range<usize>, MatchError> {
        let (pattern, mut from) = (self.resolve(cursor, check)?, cursor.offset);
        loop {
            let found = self.find(cursor, &pattern, from..self.block_end(cursor))?;
            let place = cursor.dag_matches.partition_point(|taken| taken.end <= found.start);
            match cursor.dag_matches.get_mut(place).filter(|taken| taken.start < found.end) {
                Some(taken) if self.matcher.flags.overlapping_dags => {
                    *taken = taken.start.min(found.start)..taken.end.max(found.end);
                }
                Some(taken) => {
                    from = taken.end;
                    continue;
                }
                None => cursor.dag_matches.insert(place, found.clone()),
            }
            return Ok(found);
        }
    }

    /// Ends the current group of `-DAG`s, if there is one.
    pub fn end_dag_group(&self, cursor: &mut Cursor) -> Result<(), MatchError> {
        let group = std::mem::take(&mut cursor.dag_matches);
        if let (Some(first), Some(end)) = (group.first(), group.iter().map(|m| m.end).max()) {
            self.check_nots(cursor, cursor.offset..first.start)?;
            cursor.offset = end;
        }
        Ok(())
    }

    /// Fails if a pending `-NOT` or an `--implicit-check-not` matches in the gap.
    fn check_nots(&self, cursor: &mut Cursor, gap: Range<usize>) -> Result<(), MatchError> {
        let forbid = |pattern: &Pattern, line: Option<usize>| {
            let pattern = self.matcher.resolve(pattern, &cursor.variables, line, Undefined::Fails);
            match self.input.find(&pattern.map_err(MatchError::Invalid)?, gap.clone()) {
                Some(found) => Err(MatchError::Forbidden { line, offset: found.range.start }),
                None => Ok(()),
            }
        };
        let flags = &self.matcher.flags;
        for text in flags.implicit_nots.iter().filter(|_| !cursor.implicit_nots_checked) {
            forbid(&Pattern::parse(flags.trim(text), false).map_err(MatchError::Invalid)?, None)?;
        }
        for check in cursor.pending_nots.iter().map(|&index| &self.checks[index]) {
            forbid(&check.pattern, Some(check.line))?;
        }
        cursor.pending_nots.clear();
        cursor.implicit_nots_checked = true;
        Ok(())
    }

    /// The blocks in which a directive fails, in order. Each label ends a block.
    pub fn failing_blocks(&self) -> Vec<usize> {
        let (mut cursor, mut failing) = (self.start(), Vec::new());
        for (index, check) in self.checks.iter().enumerate() {
            let block = cursor.block;
            if failing.last() != Some(&block) {
                if self.advance(&mut cursor, index).is_err() {
                    failing.push(block);
                }
            } else if check.kind == Kind::Label {
                self.enter_next_block(&mut cursor);
            }
        }
        if failing.last() != Some(&cursor.block) && self.finish(&mut cursor).is_err() {
            failing.push(cursor.block);
        }
        failing
    }
}

#[cfg(test)]
mod tests;
