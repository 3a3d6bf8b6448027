//! Names that list the members of a group: `GFX9_GFX11-SDAG`, `GFX10-OR-GFX11-FAKE16`.

use std::collections::{BTreeMap, BTreeSet};

use super::{Candidate, Namer, cost};
use crate::base::text::take_while;
use crate::prefix::families::Axis;
use crate::prefix::runset::RunSet;
use crate::prefix::vocabulary::{Source, Word};

/// How many of the preferred words are tried, alone and in pairs, as operands of `-OR-`.
const MAX_OR_WORDS: usize = 80;
/// How many are tried as the qualifier of a list, as `SDAG` is in `GFX9_GFX11-SDAG`.
const MAX_QUALIFIERS: usize = 10;

impl Namer<'_> {
    pub(super) fn alternatives(&self, runs: RunSet) -> Vec<Candidate> {
        let mut found = Vec::from_iter(self.joined_by_or(runs));
        found.extend(self.lists(runs, None));
        for qualifier in self.wider_words(runs).take(MAX_QUALIFIERS) {
            found.extend(self.lists(runs, Some(qualifier)));
        }
        found
    }

    /// The cheapest name of each single RUN line, and of each set that one or two words describe.
    pub(super) fn find_or_operands(&self) -> Vec<Candidate> {
        let words: Vec<&Word> = self.distinct_words(|_| true).take(MAX_OR_WORDS).collect();
        let mut operands = Vec::new();
        for (index, &word) in words.iter().enumerate() {
            operands.push(self.compound(vec![word], word.runs));
            for &earlier in &words[..index] {
                let both = earlier.runs & word.runs;
                if both.len() > 1 && both != earlier.runs && both != word.runs {
                    operands.push(self.compound(vec![earlier, word], both));
                }
            }
        }
        for run in self.vocabulary.all.iter() {
            operands.extend(self.compounds(RunSet::single(run)));
        }
        operands.sort_by_key(|operand| operand.cost);
        let mut seen = BTreeSet::new();
        operands.retain(|operand| seen.insert(operand.runs));
        operands
    }

    fn joined_by_or(&self, runs: RunSet) -> Option<Candidate> {
        let members: Vec<_> = self.or_operands.iter().filter(|o| o.runs.is_subset(runs)).collect();
        let chosen = greedy_cover(runs, &members, |operand| (operand.runs, operand.cost))?;
        let texts: Vec<&str> = chosen.iter().map(|operand| operand.text.as_str()).collect();
        let cost = chosen.iter().map(|operand| operand.cost + cost::OR_OPERAND).sum();
        Some(Candidate { text: texts.join("-OR-"), runs, cost })
    }

    /// At most one list for each axis. With a qualifier, a listed word may be true of other RUN
    /// lines too, as long as the qualifier is not.
    fn lists(&self, runs: RunSet, qualifier: Option<&Word>) -> Vec<Candidate> {
        let scope = qualifier.map_or(self.vocabulary.all, |word| word.runs);
        let mut by_axis: BTreeMap<Axis, Vec<&Word>> = BTreeMap::new();
        for word in &self.words {
            let is_member = word.runs.intersects(runs) && (word.runs & scope).is_subset(runs);
            if is_member && !word.text.contains('-') && word.source != Source::Negation {
                by_axis.entry(word.axis).or_default().push(word);
            }
        }
        let mut found = Vec::new();
        for (axis, members) in by_axis {
            let chosen = greedy_cover(runs, &members, |word| (word.runs, cost::of_word(word)));
            let Some(chosen) = chosen.filter(|chosen| chosen.len() > 1) else { continue };
            let list = join_alternatives(&chosen);
            let text = match qualifier {
                Some(word) if word.axis <= axis => format!("{}-{list}", word.text),
                Some(word) => format!("{list}-{}", word.text),
                None => list,
            };
            let words: usize = chosen.iter().copied().chain(qualifier).map(cost::of_word).sum();
            let cost = words + (chosen.len() - 1) * cost::ALTERNATIVE;
            found.push(Candidate { text, runs, cost });
        }
        found
    }
}

/// Few and cheap `members` that cover `runs`, in the order of their RUN lines. Each step takes the
/// member with the lowest cost for each RUN line that it adds.
fn greedy_cover<'m, T>(
    runs: RunSet,
    members: &[&'m T],
    runs_and_cost: impl Fn(&T) -> (RunSet, usize),
) -> Option<Vec<&'m T>> {
    /// Keeps three decimal places in an integer division.
    const SCALE: usize = 1000;
    let runs_of = |member: &T| runs_and_cost(member).0;
    let (mut uncovered, mut chosen) = (runs, Vec::new());
    while !uncovered.is_empty() {
        let useful = members.iter().copied().filter(|member| runs_of(member).intersects(uncovered));
        let best = useful.min_by_key(|member| {
            let (own, cost) = runs_and_cost(member);
            (cost + cost::ALTERNATIVE) * SCALE / (own & uncovered).len()
        })?;
        uncovered = uncovered - runs_of(best);
        chosen.push(best);
    }
    chosen.sort_by_key(|member| (runs_of(member) & runs).iter().next());
    Some(chosen)
}

/// `GFX9_GFX11`, but `GFX6_8_10` for a longer list with one stem.
fn join_alternatives(words: &[&Word]) -> String {
    let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
    let (stems, endings): (Vec<&str>, Vec<&str>) =
        texts.iter().map(|text| take_while(text, |c| c.is_ascii_alphabetic())).unzip();
    if words.len() > 2 && stems.iter().all(|stem| *stem == stems[0]) && !endings.contains(&"") {
        format!("{}{}", stems[0], endings.join("_"))
    } else {
        texts.join("_")
    }
}
