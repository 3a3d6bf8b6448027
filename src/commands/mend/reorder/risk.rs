//! What makes a new order unsafe.

use std::collections::HashSet;

use super::{Slot, Sorter};
use crate::base::text::is_word;
use crate::commands::mend::doubt::Doubt;
use crate::commands::mend::review::{MAX_MOVE_LINES, starts_block};
use crate::commands::mend::words::is_barrier;
use crate::filecheck::Undefined;
use crate::syntax::Kind;

impl Sorter<'_> {
    /// `slots` have changed places among themselves. `checked` are the lines that the run matches.
    pub(super) fn risk(&self, slots: &[&Slot], checked: &HashSet<usize>) -> Option<Doubt> {
        let (checks, input) = (&self.simulation.checks, &self.simulation.input);
        let found = || slots.iter().filter_map(|slot| slot.found.as_ref());
        let first = input.line_at(found().next()?.start);
        let last = input.line_at(found().next_back()?.start);
        let has_barrier = slots.iter().any(|slot| is_barrier(checks[slot.index].pattern.text));
        if has_barrier || (first..=last).any(|l| starts_block(input.line(l))) {
            return Some(Doubt::Order);
        }
        // The lines of one chain cover the same stretch of output in any order.
        let is_head = |slot: &&&Slot| checks[slot.suffix_of].kind == Kind::Plain;
        if slots[1..].iter().all(|slot| !is_head(&slot)) {
            return None;
        }
        let is_not = |at: Option<usize>| {
            at.and_then(|at| checks.get(at)).is_some_and(|check| check.kind == Kind::Not)
        };
        let borders_not =
            |slot: &&Slot| is_not(slot.index.checked_sub(1)) || is_not(Some(slot.index + 1));
        if slots.iter().any(borders_not) {
            return Some(Doubt::Order);
        }
        // If a directive's own line has gone, another that looks like it may stand anywhere.
        let near = first.saturating_sub(MAX_MOVE_LINES)..last + MAX_MOVE_LINES;
        let is_vague = |slot: &&Slot| {
            let Some(found) = &slot.found else { return false };
            let (matcher, pattern) = (&self.simulation.matcher, &checks[slot.index].pattern);
            let anything = Undefined::MatchesAnything;
            let resolved = matcher.resolve(pattern, &Default::default(), None, anything);
            let text = &input.text;
            let starts_in_word = text.get(..found.start).is_some_and(|t| t.ends_with(is_word))
                && text.get(found.start..).is_some_and(|t| t.starts_with(is_word));
            let matches = |line: &usize| {
                resolved.as_ref().is_ok_and(|r| r.find(input.line(*line).as_bytes()).is_some())
            };
            starts_in_word || near.clone().filter(matches).any(|line| !checked.contains(&line))
        };
        let mut lowest = usize::MAX;
        let (moved_up, passed): (Vec<&Slot>, Vec<&Slot>) = slots.iter().rev().partition(|slot| {
            lowest = lowest.min(slot.index);
            slot.index > lowest
        });
        // The fewer of the two groups are taken to be the ones that moved.
        let moved = if passed.len() < moved_up.len() { passed } else { moved_up };
        let is_far = last - first > MAX_MOVE_LINES + slots.len();
        (is_far || moved.iter().filter(is_head).any(is_vague)).then_some(Doubt::VagueMove)
    }
}
