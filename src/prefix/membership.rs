//! The two cases in which a fix puts an existing prefix on a RUN line, or takes one off.

use super::difference::Difference;
use super::families::Families;
use super::naming::Namer;
use super::problem::{Lists, Problem};
use super::profile::Profile;
use super::runset::RunSet;
use super::solver::prefixes_general_first;
use super::vocabulary::Vocabulary;

/// A gfx1200 line that was copied with `GFX11` gets `GFX12` in its place, so that the gfx1100 line
/// keeps its list and its blocks. Only prefixes that `may_move` are touched.
pub fn set_apart(
    (problem, vocabulary): (&Problem, &Vocabulary),
    (families, profiles): (&Families, &[Profile]),
    old: &Lists,
    may_move: impl Fn(&str) -> bool,
) -> Lists {
    let in_conflict = problem.assess(old).gap_runs();
    let mut strays = Vec::new();
    for (name, carriers) in prefixes_general_first(old) {
        let wrong = vocabulary.wrong_machines(name) & carriers;
        if let Some(owner) = (carriers - wrong).iter().next()
            && wrong.intersects(in_conflict)
            && may_move(name)
        {
            strays.push((name, wrong & in_conflict, owner));
        }
    }
    let mut lists = old.clone();
    for (name, runs, _) in &strays {
        runs.iter().for_each(|run| lists[run].retain(|own| own != name));
    }
    if strays.is_empty() {
        return lists;
    }
    let mut namer = Namer::new(vocabulary, &lists);
    let mut lists = old.clone();
    for (name, runs, owner) in strays {
        let translate =
            |run: usize| Difference::of(families, &profiles[owner], &profiles[run]).translate(name);
        let mut rest = runs;
        while let Some(first) = rest.iter().next() {
            let wanted = translate(first);
            let group: RunSet = rest.iter().filter(|&run| translate(run) == wanted).collect();
            let new =
                wanted.filter(|new| namer.claim(new)).unwrap_or_else(|| namer.allocate(group));
            for run in group.iter() {
                lists[run]
                    .iter_mut()
                    .filter(|own| *own == name)
                    .for_each(|own| own.clone_from(&new));
            }
            rest = rest - group;
        }
    }
    lists
}

/// A RUN line that lacks blocks reads those of a line with the same options, since no name could
/// tell the two apart.
pub fn join_twins(
    problem: &Problem,
    profiles: &[Profile],
    mut lists: Lists,
    may_move: impl Fn(&str) -> bool,
) -> Lists {
    let mut before = problem.assess(&lists);
    for run in before.gap_runs().iter() {
        let twins = (0..lists.len()).filter(|&other| profiles[other] == profiles[run]);
        for name in twins.flat_map(|twin| lists[twin].clone()).collect::<Vec<_>>() {
            if lists[run].contains(&name) || !may_move(&name) {
                continue;
            }
            lists[run].push(name);
            let after = problem.assess(&lists);
            if after.used == before.used
                && after.overlaps == before.overlaps
                && after.gaps != before.gaps
            {
                before = after;
            } else {
                lists[run].pop();
            }
        }
    }
    lists
}
