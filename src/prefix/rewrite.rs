//! The step behind `--fix-prefixes` and `share`: from a test and the agreement of its RUN lines to
//! the test with other prefixes. Its blocks are for the generator to bring up to date.

use std::collections::{BTreeSet, HashSet};

use super::copies::{CopiedRun, Copies};
use super::difference::Difference;
use super::families::Families;
use super::problem::{Lists, Problem};
use super::profile::Profile;
use super::run_line::{Site, drop_empty_continuations};
use super::runset::RunSet;
use super::solver::Solver;
use super::vocabulary::Vocabulary;
use super::{Agreement, Placement, membership, mentions};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::limits;
use crate::base::text::{count, list};
use crate::filecheck::Checker;
use crate::model::Test;
use crate::syntax::{Edits, Prefixes};

/// Sharing is repeated on its own result, so that a second `share` finds nothing to do.
/// Each round saves lines or drops a prefix, so the rounds end by themselves, and this only bounds
/// their time.
const MAX_ROUNDS: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Policy {
    /// The smallest edit after which every RUN line checks every function.
    Fix,
    /// The fewest check lines that do the same.
    Share { min_saving: usize, drop_unused: bool },
    /// Prefixes for new RUN lines, which still have those of the lines that they were copied from.
    /// Each pair is a copy and its source, as indexes into the script.
    Copies(Vec<(usize, usize)>),
}

#[derive(Debug, Default)]
pub struct Rewrite {
    /// `None` if the test stays as it is.
    pub text: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn rewrite(
    test: &Test,
    agreement: &Agreement,
    placement: &Placement,
    families: &Families,
    policy: &Policy,
) -> Result<Rewrite, Halt> {
    if agreement.checkers.len() > limits::SOLVED_RUN_LINES {
        let limit = limits::SOLVED_RUN_LINES;
        let message = format!("prefixes are not chosen for more than {limit} RUN lines");
        let warning = Diagnostic::warning(Code::Prefixes, message).help("split the test");
        return Ok(Rewrite { text: None, diagnostics: vec![warning] });
    }
    let mut diagnostics = Vec::new();
    let mut removed = BTreeSet::new();
    let dead = mentions::dead_blocks(test);
    // A dead block that is removed, or that the generator would replace, does not hold its name.
    let holder = |line: &usize| test.file.function_at(*line);
    let regenerated: HashSet<usize> = placement.replaced.iter().filter_map(holder).collect();
    let removes_dead = matches!(policy, Policy::Share { .. });
    let is_transient = |line: &usize| {
        removes_dead
            || (*policy == Policy::Fix && holder(line).is_some_and(|f| regenerated.contains(&f)))
    };
    let transient = dead.values().flatten().copied().filter(is_transient).collect();
    if removes_dead {
        for (prefix, lines) in dead {
            let size = count(lines.len(), "check line");
            let message = format!("`{prefix}` is on no RUN line: removing its {size}");
            diagnostics
                .push(Diagnostic::note(Code::DeadPrefix, message).at(lines[0]).about(prefix));
            removed.extend(lines);
        }
    }

    let header = Header::read(test, agreement, placement, &transient);
    let lists = header.choose(agreement, families, policy);
    let dropped = &names(&header.lists) - &names(&lists);
    let stale = test.file.checks(0..test.file.lines.len(), &dropped);
    removed.extend(stale.map(|(line, _)| line));
    removed.extend(mentions::stray_separators(&test.file, &removed));
    // A copy that only takes other prefixes of the test has had nothing reordered.
    if !matches!(policy, Policy::Copies(_)) || names(&lists) != names(&header.lists) {
        diagnostics.extend(header.describe(&lists));
    }

    let mut edits = header.edits(&lists);
    for run in &test.script.runs {
        drop_empty_continuations(&run.lines, &mut edits)?;
    }
    edits.remove(removed);
    Ok(Rewrite { text: (!edits.is_empty()).then(|| edits.apply()).transpose()?, diagnostics })
}

/// The RUN lines whose checks are generated.
struct Header<'a> {
    test: &'a Test<'a>,
    checkers: Vec<&'a Checker>,
    sites: Vec<Option<Site>>,
    lists: Lists,
    placement: &'a Placement,
    /// The prefixes of the test's other RUN lines.
    pinned: BTreeSet<String>,
    /// The words that act as prefixes in lines that the generator will not replace.
    hand_written: HashSet<&'a str>,
    placeholders: Prefixes<'a>,
}

impl<'a> Header<'a> {
    fn read(
        test: &'a Test<'a>,
        agreement: &Agreement,
        placement: &'a Placement,
        ignored: &HashSet<usize>,
    ) -> Self {
        let checkers: Vec<_> = agreement.checkers.iter().map(|&c| &test.checkers[c]).collect();
        let lists: Lists = checkers.iter().map(|checker| checker.prefixes.clone()).collect();
        let others = (0..test.checkers.len()).filter(|c| !agreement.checkers.contains(c));
        let (file, active) = (&test.file, names(&lists));
        let (mut hand_written, mut placeholders) = (HashSet::new(), Prefixes::new());
        for (index, line) in file.lines.iter().enumerate() {
            let rest = match line.check(&active) {
                Some(check) if placement.replaced.binary_search(&index).is_ok() => check.pattern,
                Some(check) if check.is_placeholder() => {
                    placeholders.insert(check.prefix);
                    continue;
                }
                _ if ignored.contains(&index) => continue,
                _ => line.text,
            };
            hand_written.extend(mentions::in_directives(rest));
        }
        Self {
            test,
            checkers,
            sites: agreement.checkers.iter().map(|&checker| Site::find(test, checker)).collect(),
            lists,
            placement,
            pinned: others.flat_map(|c| test.checkers[c].prefixes.clone()).collect(),
            hand_written,
            placeholders,
        }
    }

    fn choose(&self, agreement: &Agreement, families: &Families, policy: &Policy) -> Lists {
        let editable = RunSet::matching(&self.sites, Option::is_some);
        let pose = |agreement| Problem::new(agreement, &self.lists, editable, self.pinned.clone());
        let by_function = pose(agreement);
        if *policy == Policy::Fix && by_function.is_solved(&by_function.assess(&self.lists)) {
            return self.lists.clone();
        }
        // Blocks at the end stand prefix by prefix, so a RUN line must take all from one prefix.
        let merged = self.placement.blocks_at_end.then(|| agreement.merged());
        let as_a_whole = merged.as_ref().map(pose);
        let problem = as_a_whole.as_ref().unwrap_or(&by_function);
        let profiles: Vec<_> =
            self.checkers.iter().map(|checker| Profile::of(self.test, checker)).collect();
        let mut reserved = mentions::in_commands(self.test);
        reserved.extend(self.hand_written.iter().copied().chain(self.test.prefixes()));
        let reserved = reserved.into_iter().chain(families.removed()).map(str::to_owned).collect();
        let vocabulary = Vocabulary::new(families, &profiles, reserved);
        let solver = Solver { problem, vocabulary: &vocabulary };

        let hand_written = |name: &str| self.hand_written.contains(name);
        let mut lists = match policy {
            Policy::Share { .. } => self.lists.clone(),
            Policy::Fix => {
                let may_move = |name: &str| !hand_written(name) && !self.pinned.contains(name);
                let known = (families, &profiles[..]);
                let lists =
                    membership::set_apart((problem, &vocabulary), known, &self.lists, may_move);
                membership::join_twins(problem, &profiles, lists, may_move)
            }
            Policy::Copies(pairs) => {
                let copies = Copies {
                    problem,
                    vocabulary: &vocabulary,
                    lists: &self.lists,
                    copies: &self.copies(pairs, families, &profiles),
                    hand_written: &hand_written,
                };
                return copies.choose();
            }
        };
        for _ in 0..MAX_ROUNDS {
            let (shared, drop_unused) = match *policy {
                Policy::Fix | Policy::Copies(_) => (None, false),
                Policy::Share { min_saving, drop_unused } => {
                    (solver.share(&lists, min_saving), drop_unused)
                }
            };
            let next = shared.unwrap_or_else(|| solver.fix(&lists));
            let is_unwanted = |runs: RunSet| {
                let is_usable = by_function.classes.iter().any(|class| runs.is_subset(class.runs));
                drop_unused || (self.placement.blocks_at_end && is_usable)
            };
            let next = self.without_spares(next, problem, is_unwanted);
            if std::mem::replace(&mut lists, next) == lists {
                break;
            }
        }
        lists
    }

    /// Those of these pairs of RUN lines whose checks are generated.
    fn copies(
        &self,
        pairs: &[(usize, usize)],
        families: &Families,
        profiles: &[Profile],
    ) -> Vec<CopiedRun> {
        let copied = |(run, checker): (usize, &&Checker)| {
            let &(_, source) = pairs.iter().find(|(copy, _)| *copy == checker.run)?;
            let is_source = |other: &&Checker| (other.run, other.step) == (source, checker.step);
            let source = self.checkers.iter().position(is_source)?;
            let difference = Difference::of(families, &profiles[source], &profiles[run]);
            self.sites[run].is_some().then_some(CopiedRun { run, source, difference })
        };
        self.checkers.iter().enumerate().filter_map(copied).collect()
    }

    /// Drops the prefixes without a block that nobody wrote, that FileCheck would reject, or whose
    /// RUN lines are `unwanted`.
    fn without_spares(
        &self,
        mut lists: Lists,
        problem: &Problem,
        unwanted: impl Fn(RunSet) -> bool,
    ) -> Lists {
        let used = problem.assess(&lists).used;
        let is_spare = |name: &String| {
            let runs = RunSet::matching(&self.lists, |list| list.contains(name));
            let is_written =
                runs.iter().any(|r| !self.sites[r].as_ref().is_some_and(Site::is_implicit));
            let is_tolerated = self.placement.has_trailer
                || self.placeholders.contains(name.as_str())
                || runs.iter().all(|run| self.checkers[run].allows_unused_prefixes());
            !used.contains_key(name)
                && !self.pinned.contains(name)
                && !self.hand_written.contains(name.as_str())
                && runs.is_subset(problem.editable)
                && (!is_written || !is_tolerated || unwanted(runs))
        };
        let mut spares: BTreeSet<String> =
            lists.iter().flatten().filter(|name| is_spare(name)).cloned().collect();
        // A RUN line without any prefix would read `CHECK`.
        for list in &lists {
            if let Some(last) = list.last().filter(|_| list.iter().all(|p| spares.contains(p))) {
                spares.remove(last);
            }
        }
        lists.iter_mut().for_each(|list| list.retain(|name| !spares.contains(name)));
        lists
    }

    fn edits(&self, lists: &Lists) -> Edits<'a> {
        let model = self.sites.iter().flatten().find(|site| !site.is_implicit());
        let mut edits = Edits::new(&self.test.file);
        for ((site, old), new) in self.sites.iter().zip(&self.lists).zip(lists) {
            if let Some(site) = site.as_ref().filter(|_| old != new) {
                site.rewrite(self.test, new, model, &mut edits);
            }
        }
        edits
    }

    fn describe(&self, lists: &Lists) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        let fixed = RunSet::matching(&self.sites, Option::is_none);
        if let Some(run) = fixed.iter().next().filter(|_| self.sites.len() > 1) {
            let message =
                format!("the prefixes of {} cannot be rewritten", count(fixed.len(), "RUN line"));
            let note = Diagnostic::note(Code::Prefixes, message).at(self.checkers[run].line);
            diagnostics
                .push(note.help("write `--check-prefixes` on the RUN line, not in a DEFINE"));
        }
        let Some(first) = (0..lists.len()).find(|&run| lists[run] != self.lists[run]) else {
            return diagnostics;
        };
        let (old, new) = (names(&self.lists), names(lists));
        let changes: Vec<String> = [("added", &new - &old), ("dropped", &old - &new)]
            .into_iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(verb, names)| format!("{verb} {}", list(names)))
            .collect();
        let changes = if changes.is_empty() { "reordered".to_owned() } else { changes.join("; ") };
        let note = Diagnostic::note(Code::Prefixes, format!("prefixes {changes}"));
        diagnostics.push(note.at(self.checkers[first].line));
        diagnostics
    }
}

fn names(lists: &Lists) -> Prefixes<'_> {
    lists.iter().flatten().map(String::as_str).collect()
}

#[cfg(test)]
mod tests;
