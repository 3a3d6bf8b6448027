//! Where the lines of one version of a text are in another.

use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

use crate::base::text::lines;

/// After this long the search for a close alignment settles for a coarse one.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct LineMap {
    /// The stretches that differ, in order, each in the old text and in the new.
    changes: Vec<[Range<usize>; 2]>,
    new_length: usize,
}

impl LineMap {
    /// Indentation and trailing space do not count.
    pub fn between(old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| lines(text).map(str::trim).collect::<Vec<_>>());
        let deadline = Some(Instant::now() + PATIENCE);
        let steps =
            similar::capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
        let (mut changes, mut ends) = (Vec::<[Range<usize>; 2]>::new(), [0, 0]);
        for step in steps {
            let starts = ends;
            ends = [starts[0] + step.old_range().len(), starts[1] + step.new_range().len()];
            match changes.last_mut() {
                _ if step.tag() == DiffTag::Equal => {}
                Some([old, new]) if old.end == starts[0] => [old.end, new.end] = ends,
                _ => changes.push([starts[0]..ends[0], starts[1]..ends[1]]),
            }
        }
        Self { changes, new_length: new.len() }
    }

    /// The new lines that stand for an old one: itself, or all that replaced the stretch around it.
    /// With them comes how many lines of that stretch are above it.
    pub fn successors(&self, line: usize) -> (Range<usize>, usize) {
        let passed = self.changes.partition_point(|[old, _]| old.start <= line);
        let own = match self.changes[..passed].last() {
            Some([old, new]) if old.contains(&line) => return (new.clone(), line - old.start),
            Some([old, new]) => line - old.end + new.end,
            None => line,
        };
        (own..own + 1, 0)
    }

    /// The new line that best stands for an old one, for a message.
    pub fn nearest(&self, line: usize) -> usize {
        let (new, offset) = self.successors(line);
        (new.start + offset).min(new.end.saturating_sub(1)).min(self.new_length.saturating_sub(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_found_among_its_copies_and_a_lost_one_points_above() {
        let map = LineMap::between("a\nnew\nnew\nx\nb\n  x\nold\n", "a\nx\nb\nx\nedited\n");
        assert_eq!([0, 2, 3, 5, 6].map(|line| map.nearest(line)), [0, 0, 1, 3, 4]);
    }
}
