//! Puts directives in the order that their lines now have in the output. No pattern changes.
//!
//! It is an insertion sort. A unit is a directive with its chain. Where one fails, an earlier unit
//! moves down past it, or it moves up past earlier ones, or the lines of its chain change places.

use std::ops::Range;

use super::call::{continues_chain, has_own_line};
use super::edit::{Action, Edit};
use super::problem::{Generated, Problem};
use super::rewrite::MIN_REWRITE_COST;
use super::words::bit_length;
use crate::filecheck::{Check, Cursor, Simulation};
use crate::syntax::{Kind, TestFile};

/// How many units, or lines of a chain, a directive may pass.
const MAX_JUMP: usize = 16;

/// A little less than one changed number.
const REORDER_COST: u32 = MIN_REWRITE_COST - 1;

/// Directives that have changed places among themselves.
#[derive(Clone, Debug)]
pub struct Reorder {
    /// At least two, in file order.
    pub edits: Vec<Edit>,
    /// On the scale of the other edits.
    pub cost: u32,
}

impl Reorder {
    pub fn lines(&self) -> Range<usize> {
        let line = |edit: Option<&Edit>| edit.map_or(0, |edit| edit.line);
        line(self.edits.first())..line(self.edits.last()) + 1
    }
}

/// Those that help some call, in file order and without overlaps. They may harm another call.
pub fn find(problem: &Problem, generated: &Generated) -> Vec<Reorder> {
    let mut found = Vec::new();
    for call in problem.calls.iter().filter(|call| !call.failing_blocks.is_empty()) {
        let (file, simulation) = (problem.file, &call.simulation);
        let is_movable = |check: &Check| {
            (check.kind == Kind::Plain || continues_chain(check.kind))
                && has_own_line(file, check)
                && !generated.contains(check.line)
                && !check.pattern.text.contains("@LINE")
        };
        let (mut cursor, mut start) = (simulation.start(), 0);
        for run in simulation.checks.chunk_by(|a, b| is_movable(a) && is_movable(b)) {
            let run = start..start + run.len();
            start = run.end;
            if run.len() > 1 && call.failing_blocks.binary_search(&cursor.block).is_ok() {
                let sorted = Sorter::sort(simulation, &mut cursor, run);
                found.extend(sorted.reorders(file));
            } else {
                for index in run {
                    simulation.advance_anyway(&mut cursor, index);
                }
            }
        }
    }
    found.sort_by_key(|reorder| reorder.lines().start);
    found.dedup_by(|later, earlier| later.lines().start < earlier.lines().end);
    found
}

/// A check in its new place.
#[derive(Clone)]
struct Slot {
    index: usize,
    /// The check whose suffix it has there. The first line of a chain trades it with another.
    suffix_of: usize,
    /// `None` if it matches in no place.
    found: Option<Range<usize>>,
}

/// A directive and its chain.
#[derive(Clone)]
struct Unit {
    slots: Vec<Slot>,
    before: Cursor,
}

/// Sorts one run of directives, between two that cannot move.
struct Sorter<'a> {
    simulation: &'a Simulation<'a>,
    run: Range<usize>,
    units: Vec<Unit>,
}

impl<'a> Sorter<'a> {
    /// Leaves the cursor after the run.
    fn sort(simulation: &'a Simulation<'a>, cursor: &mut Cursor, run: Range<usize>) -> Self {
        let mut sorter = Self { simulation, run: run.clone(), units: Vec::new() };
        let slots: Vec<_> =
            run.map(|index| Slot { index, suffix_of: index, found: None }).collect();
        for slots in slots.chunk_by(|_, next| continues_chain(simulation.checks[next.index].kind)) {
            if let Some(unit) = sorter.place(cursor, slots) {
                sorter.units.push(unit);
            } else if sorter.make_room(cursor, slots).is_none() {
                let unit = sorter.permute(cursor, slots);
                let unit = unit.unwrap_or_else(|| sorter.place_anyway(cursor, slots));
                sorter.units.push(unit);
            }
        }
        sorter
    }

    /// Matches a slot, and moves the cursor only if that succeeds.
    fn match_slot(&self, cursor: &mut Cursor, slot: &Slot) -> Option<Slot> {
        let (checks, mut next) = (&self.simulation.checks, cursor.clone());
        let check = Check { kind: checks[slot.suffix_of].kind, ..checks[slot.index].clone() };
        let found = self.simulation.match_check(&mut next, &check).ok()?;
        *cursor = next;
        Some(Slot { found: Some(found), ..*slot })
    }

    /// The same for a unit.
    fn place(&self, cursor: &mut Cursor, slots: &[Slot]) -> Option<Unit> {
        let mut next = cursor.clone();
        let slots = slots.iter().map(|slot| self.match_slot(&mut next, slot));
        let slots = slots.collect::<Option<_>>()?;
        Some(Unit { slots, before: std::mem::replace(cursor, next) })
    }

    /// Goes as far into a unit as it matches. The search may rewrite the rest.
    fn place_anyway(&self, cursor: &mut Cursor, slots: &[Slot]) -> Unit {
        let before = cursor.clone();
        let mut placed: Vec<_> = slots.iter().map_while(|s| self.match_slot(cursor, s)).collect();
        placed.extend_from_slice(&slots[placed.len()..]);
        Unit { slots: placed, before }
    }

    /// Moves one unit so that these slots match, and most of the output is left for the rest.
    fn make_room(&mut self, cursor: &mut Cursor, slots: &[Slot]) -> Option<()> {
        let checks = &self.simulation.checks;
        let is_free = |unit: &&Unit| checks[unit.slots[0].suffix_of].kind == Kind::Plain;
        let free = self.units.iter().rev().take(MAX_JUMP).take_while(is_free).count();
        let starts = self.units.len() - free..self.units.len();
        let from = self.units.get(starts.start)?.before.offset;
        let pattern = self.simulation.resolve(cursor, &checks[slots[0].index]).ok()?;
        self.simulation.input.find(&pattern, from..cursor.offset)?;
        let moved_down = |at| Some((at, self.move_down(at, slots)?));
        let moved_up = |at| Some((at, self.move_up(at, slots)?));
        let moves =
            (starts.clone().rev().filter_map(moved_down)).chain(starts.rev().filter_map(moved_up));
        let (at, (units, next)) = moves.min_by_key(|(_, (_, next))| next.offset)?;
        self.units.splice(at.., units);
        *cursor = next;
        Some(())
    }

    /// The units from `at` on, with that one after the others and `slots`. It must keep its match.
    fn move_down(&self, at: usize, slots: &[Slot]) -> Option<(Vec<Unit>, Cursor)> {
        let (moved, mut units) = (&self.units[at], Vec::new());
        let mut cursor = moved.before.clone();
        for passed in self.units[at + 1..].iter().map(|unit| &unit.slots[..]).chain([slots]) {
            self.can_pass(&moved.slots, passed).then_some(())?;
            units.push(self.place(&mut cursor, passed)?);
        }
        units.push(self.place_again(&mut cursor, moved)?);
        Some((units, cursor))
    }

    /// The units from `at` on, with `slots` before them. They must keep their matches.
    fn move_up(&self, at: usize, slots: &[Slot]) -> Option<(Vec<Unit>, Cursor)> {
        let mut cursor = self.units[at].before.clone();
        let mut units = vec![self.place(&mut cursor, slots)?];
        for passed in &self.units[at..] {
            self.can_pass(slots, &passed.slots).then_some(())?;
            units.push(self.place_again(&mut cursor, passed)?);
        }
        Some((units, cursor))
    }

    /// The unit at the cursor, if it matches the same text from there.
    fn place_again(&self, cursor: &mut Cursor, old: &Unit) -> Option<Unit> {
        let unmatched: Vec<_> =
            old.slots.iter().map(|slot| Slot { found: None, ..*slot }).collect();
        let new = self.place_anyway(cursor, &unmatched);
        new.slots.iter().zip(&old.slots).all(|(new, old)| new.found == old.found).then_some(new)
    }

    fn can_pass(&self, slots: &[Slot], others: &[Slot]) -> bool {
        !slots.iter().any(|slot| self.depends_on(slot, others))
    }

    /// Finds an order in which the lines of a chain match.
    fn permute(&self, cursor: &mut Cursor, slots: &[Slot]) -> Option<Unit> {
        let checks = &self.simulation.checks;
        let head = &checks[slots[0].index];
        if slots.len() < 2 || slots.iter().any(|slot| checks[slot.index].kind == Kind::Same) {
            return None;
        }
        let can_lead = |&at: &usize| {
            let check = &checks[slots[at].index];
            at == 0
                || ((check.prefix, check.literal, check.kind)
                    == (head.prefix, head.literal, Kind::Next)
                    && !self.depends_on(&slots[at], &slots[..at]))
        };
        let leaders = if head.kind == Kind::Plain { slots.len().min(MAX_JUMP) } else { 1 };
        let (slots, next) = (0..leaders).filter(can_lead).find_map(|leader| {
            let (mut waiting, mut next) = (slots.to_vec(), cursor.clone());
            (waiting[0].suffix_of, waiting[leader].suffix_of) =
                (slots[leader].index, slots[0].index);
            waiting[..=leader].rotate_right(1);
            for done in 0..waiting.len() {
                let choices = if done == 0 && head.kind == Kind::Plain { 1 } else { MAX_JUMP };
                let (at, slot) = (done..waiting.len().min(done + choices))
                    .filter(|&at| !self.depends_on(&waiting[at], &waiting[done..at]))
                    .find_map(|at| Some((at, self.match_slot(&mut next, &waiting[at])?)))?;
                waiting[at] = slot;
                waiting[done..=at].rotate_right(1);
            }
            Some((waiting, next))
        })?;
        Some(Unit { slots, before: std::mem::replace(cursor, next) })
    }

    /// Whether a variable would get another value if the check passed these.
    fn depends_on(&self, slot: &Slot, others: &[Slot]) -> bool {
        let pattern = |slot: &Slot| &self.simulation.checks[slot.index].pattern;
        let feeds = |a: &Slot, b: &Slot| {
            let mut named = pattern(b).uses().chain(pattern(b).definitions());
            named.any(|name| pattern(a).definitions().any(|defined| defined == name))
        };
        others.iter().any(|other| feeds(slot, other) || feeds(other, slot))
    }

    /// Lines seldom move far, so a distant match is more likely another line's.
    fn cost(&self, slots: &[&Slot]) -> u32 {
        let lines = slots
            .iter()
            .flat_map(|slot| &slot.found)
            .map(|found| self.simulation.input.line_at(found.start));
        let reach = lines.clone().max().unwrap_or(0) - lines.min().unwrap_or(0);
        REORDER_COST + bit_length(reach.saturating_sub(slots.len()) as u128)
    }

    /// One for each shortest stretch of the run that holds the same checks as before.
    fn reorders(&self, file: &TestFile) -> Vec<Reorder> {
        let checks = &self.simulation.checks;
        let slots: Vec<&Slot> = self.units.iter().flat_map(|unit| &unit.slots).collect();
        let text = |index: usize| file.lines[checks[index].line].content();
        let edit = |(at, slot): (usize, &&Slot)| {
            let header = &text(slot.suffix_of)[..checks[slot.suffix_of].pattern_column];
            let new = [header, &text(slot.index)[checks[slot.index].pattern_column..]].concat();
            let line = checks[self.run.start + at].line;
            let is_new = new != file.lines[line].content();
            is_new.then(|| Edit { line, action: Action::Replace(vec![new]) })
        };
        let (mut reorders, mut start, mut highest) = (Vec::new(), 0, 0);
        for (at, slot) in slots.iter().enumerate() {
            highest = highest.max(slot.index);
            if highest > self.run.start + at {
                continue;
            }
            let stretch = std::mem::replace(&mut start, at + 1)..at + 1;
            let edits: Vec<_> =
                stretch.clone().zip(&slots[stretch.clone()]).filter_map(edit).collect();
            if !edits.is_empty() {
                reorders.push(Reorder { edits, cost: self.cost(&slots[stretch]) });
            }
        }
        reorders
    }
}
