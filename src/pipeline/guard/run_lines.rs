//! Which new RUN line stands for which old one.

use crate::filecheck::Checker;
use crate::model::Test;

/// What a command means to do to the RUN lines, apart from their prefixes. All are indexes into a
/// script's RUN lines. The others keep their order and their commands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RunChanges {
    /// In the new text.
    pub added: Vec<usize>,
    /// In the old text.
    pub removed: Vec<usize>,
    /// In the old text: those that get another command.
    pub changed: Vec<usize>,
    /// The prefixes that no RUN line names, and whose directives go.
    pub unread: Vec<String>,
}

impl RunChanges {
    /// Where an old RUN line should be in the new text, unless it is removed.
    pub fn successor(&self, run: usize) -> Option<usize> {
        if self.removed.contains(&run) {
            return None;
        }
        let rank = run - self.removed.iter().filter(|&&removed| removed < run).count();
        (0..).filter(|new| !self.added.contains(new)).nth(rank)
    }

    /// Each old checker that is meant to stay, with the new one in its place if there is one.
    pub fn pair_checkers(&self, before: &Test, after: &Test) -> Vec<(usize, Option<usize>)> {
        let pair = |(index, checker): (usize, &Checker)| {
            let place = (self.successor(checker.run)?, checker.step);
            Some((index, after.checkers.iter().position(|new| (new.run, new.step) == place)))
        };
        before.checkers.iter().enumerate().filter_map(pair).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_lines_fill_the_places_that_new_ones_leave() {
        let changes = RunChanges { added: vec![0, 2], removed: vec![1], ..RunChanges::default() };
        assert_eq!(
            [0, 1, 2, 3].map(|run| changes.successor(run)),
            [Some(1), None, Some(3), Some(4)]
        );
    }
}
