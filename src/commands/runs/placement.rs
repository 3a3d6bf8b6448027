//! Where the author of a test would put the copies of some RUN lines.

use super::filter::compiler;
use super::scratch::with_readers;
use crate::base::text::take_while;
use crate::lit::Script;
use crate::model::Test;

/// RUN lines that are copied as one block.
pub struct Group {
    pub runs: Vec<usize>,
    /// How many old RUN lines stand above the copies.
    pub rank: usize,
    /// The index of the line that the copies go before.
    pub line: usize,
}

/// Neighbours are copied together and go below their sources. Where processors stand in order, the
/// new one takes its place in that order.
pub fn groups(test: &Test, matching: &[usize], processor: Option<&str>) -> Vec<Group> {
    let script = &test.script;
    let mut blocks: Vec<Vec<usize>> = Vec::new();
    for &run in matching {
        let is_near = |block: &&mut Vec<usize>| {
            block
                .last()
                .is_some_and(|&last| run <= last || (run == last + 1 && touch(script, last)))
        };
        match blocks.last_mut().filter(is_near) {
            Some(block) => {
                block.extend(with_readers(script, run));
                block.sort_unstable();
                block.dedup();
            }
            None => blocks.push(with_readers(script, run)),
        }
    }
    let of = |run: usize| {
        let command = compiler(script.runs.get(run)?)?;
        ordinal(&test.target_of(std::slice::from_ref(command), None).processor?)
    };
    let place = |runs: Vec<usize>| {
        let (mut first, mut last) = (runs[0], runs[runs.len() - 1]);
        let pair = of(first).zip(processor.and_then(ordinal)).filter(|(old, new)| old.0 == new.0);
        // Nothing may come between a line and one that reads its file.
        let is_passed = |run: usize, low: &_, high: &_| {
            of(run).is_some_and(|own| *low <= own && own <= *high)
                && with_readers(script, run).len() == 1
        };
        if let Some((old, new)) = pair.as_ref().filter(|(old, new)| new < old) {
            while first > 0 && touch(script, first - 1) && is_passed(first - 1, new, old) {
                first -= 1;
            }
            return Group { runs, rank: first, line: script.runs[first].line() };
        }
        while pair
            .as_ref()
            .is_some_and(|(old, new)| touch(script, last) && is_passed(last + 1, old, new))
        {
            last += 1;
        }
        let line = script.runs[last].lines.last().map_or(0, |line| line + 1);
        Group { runs, rank: last + 1, line }
    };
    let mut groups: Vec<Group> = blocks.into_iter().map(place).collect();
    groups.sort_by_key(|group| group.line);
    groups
}

/// Whether the next RUN line starts right below this one.
fn touch(script: &Script, run: usize) -> bool {
    let ends = script.runs[run].lines.last().zip(script.runs.get(run + 1));
    ends.is_some_and(|(last, next)| next.line() == last + 1)
}

/// A key by which `gfx90a` comes before `gfx1010`. `None` for a name without a number.
fn ordinal(processor: &str) -> Option<(String, usize, String)> {
    let (stem, number) = take_while(processor, char::is_alphabetic);
    let is_numbered = number.starts_with(|c: char| c.is_ascii_digit()) && !number.contains('-');
    is_numbered.then_some((stem.to_owned(), number.len(), number.to_owned()))
}
