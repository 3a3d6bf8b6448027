//! One call of FileCheck, as the search steps through it.

use std::collections::HashMap;

use super::before::Followed;
use super::line_index::LineIndex;
use crate::filecheck::{Check, Checker, Cursor, MatchError, Simulation};
use crate::syntax::directive::comment_text;
use crate::syntax::{Kind, TestFile};

/// A call of FileCheck, and the text that it is given.
pub type Call<'a> = (&'a Checker, &'a str);

/// A call's simulation, with the indices that the search looks things up in.
pub struct SimulatedCall<'a> {
    pub checker: &'a Checker,
    pub simulation: Simulation<'a>,
    pub line_index: LineIndex,
    /// Only if the old output is known.
    pub followed: Option<&'a Followed>,
    /// The blocks in which a directive fails, in order.
    pub failing_blocks: Vec<usize>,
    accesses: Accesses<'a>,
    /// For each check and for the end, the variables that it uses or defines.
    accessed: Vec<Vec<&'a str>>,
}

/// For each variable, the indices of the checks that use or define it, sorted.
type Accesses<'a> = HashMap<&'a str, Vec<(usize, Access)>>;

/// A check that does both counts as using the old value, so `Use` sorts first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Access {
    Use,
    Define,
}

/// Whether the search passes over directives of this kind, and never edits them in their block.
pub fn is_fixed(kind: Kind) -> bool {
    matches!(kind, Kind::Label | Kind::Not)
}

/// Whether a directive of this kind is tied to the match before it.
pub fn continues_chain(kind: Kind) -> bool {
    matches!(kind, Kind::Next | Kind::Same | Kind::Empty)
}

/// Whether only a comment marker stands before the directive, so that its line can move or go.
pub fn has_own_line(file: &TestFile, check: &Check) -> bool {
    let before = &file.lines[check.line].raw[..check.prefix_column];
    before.trim().is_empty() || comment_text(before) == Some("")
}

impl<'a> SimulatedCall<'a> {
    pub fn new(
        checker: &'a Checker,
        simulation: Simulation<'a>,
        followed: Option<&'a Followed>,
    ) -> Self {
        let accesses = accesses(&simulation.checks);
        let mut accessed = vec![Vec::new(); simulation.checks.len() + 1];
        for (&name, list) in &accesses {
            list.iter().for_each(|&(index, _)| accessed[index].push(name));
        }
        let (line_index, failing_blocks) = (LineIndex::default(), simulation.failing_blocks());
        Self { checker, simulation, line_index, followed, failing_blocks, accesses, accessed }
    }

    /// Moves the cursor past the labels and `-NOT`s from check `index` on. Then it drops the state
    /// that no later check depends on, so that candidates with the same future have equal cursors.
    /// Fails with the index of the check at fault, which may be one past the last.
    pub fn advance_past_fixed(
        &self,
        cursor: &mut Cursor,
        mut index: usize,
    ) -> Result<(), (usize, MatchError)> {
        let (simulation, matched) = (&self.simulation, index.saturating_sub(1));
        while simulation.checks.get(index).is_some_and(|check| is_fixed(check.kind)) {
            simulation.advance(cursor, index).map_err(|error| (index, error))?;
            index += 1;
        }
        match simulation.checks.get(index).map(|next| next.kind) {
            Some(Kind::Dag) => {}
            Some(_) => simulation.end_dag_group(cursor).map_err(|error| (index, error))?,
            None => {
                simulation.finish(cursor).map_err(|error| (index, error))?;
                *cursor = Cursor::default();
            }
        }
        // Only a variable that was just used or defined can have had its last use.
        for name in self.accessed[matched..index].iter().flatten() {
            if !self.is_live(name, index) {
                cursor.variables.remove(name);
            }
        }
        Ok(())
    }

    /// Whether a line continues an old one that this check did not match. In a chain, the place decides.
    pub fn belongs_to_another(&self, check: &Check, line: usize) -> bool {
        self.followed.is_some_and(|old| {
            let own = old.successors.get(check.pattern.text);
            !continues_chain(check.kind)
                && old.continued.contains(&line)
                && !own.is_some_and(|own| own.contains(&line))
        })
    }

    /// Whether the value that a variable has before check `index` may still be used.
    fn is_live(&self, name: &str, index: usize) -> bool {
        let accesses = self.accesses.get(name).map_or(&[][..], Vec::as_slice);
        let next = accesses.get(accesses.partition_point(|(check, _)| *check < index));
        matches!(next, Some((_, Access::Use)))
            || self.simulation.matcher.flags.implicit_nots.iter().any(|text| text.contains(name))
    }
}

fn accesses<'a>(checks: &[Check<'a>]) -> Accesses<'a> {
    let mut accesses = Accesses::new();
    let mut next_ordered = checks.len();
    for (index, check) in checks.iter().enumerate().rev() {
        for name in check.pattern.uses() {
            let list = accesses.entry(name).or_default();
            list.push((index, Access::Use));
            // A `-NOT` is only tried once the match after it is known.
            if check.kind == Kind::Not {
                list.push((next_ordered, Access::Use));
            }
        }
        for name in check.pattern.definitions() {
            accesses.entry(name).or_default().push((index, Access::Define));
        }
        if !matches!(check.kind, Kind::Not | Kind::Dag) {
            next_ordered = index;
        }
    }
    accesses.values_mut().for_each(|list| list.sort_unstable());
    accesses
}
