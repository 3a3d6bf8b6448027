//! New prefixes for hand-written directives that RUN lines can no longer share.

use super::families::Families;
use super::mentions;
use super::naming::Namer;
use super::profile::Profile;
use super::runset::RunSet;
use super::vocabulary::Vocabulary;
use crate::base::limits;
use crate::filecheck::Checker;
use crate::model::Test;

/// For each call, given with its input, one more prefix, unless it has one that only calls with
/// that input have.
pub fn own_prefixes(
    test: &Test,
    calls: &[(&Checker, &str)],
    families: &Families,
) -> Vec<Option<String>> {
    let mut names = vec![None; calls.len()];
    if calls.len() > limits::SOLVED_RUN_LINES {
        return names;
    }
    let profiles = Vec::from_iter(calls.iter().map(|(checker, _)| Profile::of(test, checker)));
    let mut reserved = mentions::in_commands(test);
    reserved.extend(test.file.lines.iter().flat_map(|line| mentions::in_directives(line.text)));
    let reserved = reserved.into_iter().chain(families.removed()).map(str::to_owned).collect();
    let vocabulary = Vocabulary::new(families, &profiles, reserved);
    let lists = calls.iter().map(|(checker, _)| checker.prefixes.clone()).collect();
    let mut namer = Namer::new(&vocabulary, &lists);
    for (index, &(checker, input)) in calls.iter().enumerate() {
        let alike = RunSet::matching(calls, |(other, theirs)| {
            *theirs == input && other.prefixes == checker.prefixes
        });
        let is_own = |prefix: &String| {
            calls.iter().all(|(other, theirs)| !other.has_prefix(prefix) || *theirs == input)
        };
        if names[index].is_none() && !checker.prefixes.iter().any(is_own) {
            let name = namer.allocate(alike);
            alike.iter().for_each(|call| names[call] = Some(name.clone()));
        }
    }
    names
}
