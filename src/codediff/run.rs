//! What a RUN line compiles for, and which RUN line of the old test it continues.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use super::code::Target;
use crate::filecheck::Checker;

use crate::model::Test;

/// Words that do not change the code that a command prints.
const IGNORED_WORDS: &[&str] = &["%s", "o", "", "verify-machineinstrs", "verify-machineinstrs=0"];

/// Indexes into the runs of the old and the new side. A RUN line that came or went has only one.
pub type Pair = (Option<usize>, Option<usize>);

#[derive(Debug)]
pub struct Run<'a> {
    pub checker: &'a Checker,
    pub target: &'static Target,
    architecture: &'a str,
    processor: Option<Cow<'a, str>>,
    /// The processor or, without one, the architecture and its features.
    pub subtarget: String,
    /// The words of the commands that make FileCheck's input, in a fixed order.
    pub words: Vec<&'a str>,
}

pub fn runs<'a>(test: &'a Test) -> Vec<Run<'a>> {
    test.checkers.iter().map(|checker| Run::new(test, checker)).collect()
}

impl<'a> Run<'a> {
    fn new(test: &'a Test, checker: &'a Checker) -> Self {
        let (commands, target) = (test.producer(checker), test.target(checker));
        let (architecture, processor) =
            (target.architecture().unwrap_or("host"), target.processor.clone());
        let subtarget = match &processor {
            Some(processor) => processor.to_string(),
            None => [&[architecture], &target.feature_lists[..]].concat().join(" "),
        };
        let words = commands.iter().flat_map(|command| &command.words);
        let mut words: Vec<&str> = (words.map(|word| word.trim_start_matches('-')))
            .filter(|word| !IGNORED_WORDS.contains(word))
            .collect();
        words.sort_unstable();
        Self {
            checker,
            target: Target::of(architecture),
            architecture,
            processor,
            subtarget,
            words,
        }
    }

    /// The number of words that only one has, unless they compile for different machines.
    fn distance(&self, other: &Self) -> Option<usize> {
        let same_processor =
            self.processor.as_ref().zip(other.processor.as_ref()).is_none_or(|(a, b)| a == b);
        (self.architecture == other.architecture && same_processor)
            .then(|| self.different_words(other))
    }

    fn different_words(&self, other: &Self) -> usize {
        let only_in = |a: &Self, b: &Self| {
            a.words.iter().filter(|word| b.words.binary_search(word).is_err()).count()
        };
        only_in(self, other) + only_in(other, self)
    }

    /// Whether it differs from `model` in nothing but its processor.
    pub(super) fn is_copy_of(&self, model: &Self) -> bool {
        self.checker.prefixes == model.checker.prefixes
            && self.processor != model.processor
            && self.different_words(model) <= 2
    }

    /// Whether this is its processor, one of its prefixes, or words of one: `SDAG` of `GFX9-SDAG`.
    fn is_called(&self, name: &str) -> bool {
        let words = |text: &str| format!("-{}-", text.to_ascii_uppercase().replace('_', "-"));
        self.processor.as_deref() == Some(name)
            || self.checker.prefixes.iter().any(|prefix| words(prefix).contains(&words(name)))
    }
}

/// Every RUN line of both tests, each with its counterpart if it has one.
pub fn pair(old: &[Run], new: &[Run]) -> Vec<Pair> {
    type Key = for<'r> fn(&'r Run) -> (&'r [&'r str], &'r [String], &'r str);
    // Surest first. Prefixes move when blocks are shared, and commands are edited too.
    let keys: [Key; 3] = [
        |run| (&run.words, &run.checker.prefixes, ""),
        |run| (&run.words, &[], ""),
        |run| (&[], &run.checker.prefixes, run.target.name),
    ];
    let mut origins: Vec<Option<usize>> = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    for key in keys {
        let mut free: HashMap<_, VecDeque<usize>> = HashMap::new();
        for (index, run) in old.iter().enumerate().filter(|(index, _)| !is_taken[*index]) {
            free.entry(key(run)).or_default().push_back(index);
        }
        for (origin, run) in origins.iter_mut().zip(new).filter(|(origin, _)| origin.is_none()) {
            *origin = free.get_mut(&key(run)).and_then(VecDeque::pop_front);
            if let Some(index) = *origin {
                is_taken[index] = true;
            }
        }
    }
    for (index, run) in old.iter().enumerate() {
        let free = (0..new.len()).filter(|&at| !is_taken[index] && origins[at].is_none());
        if let Some((_, at)) = free.filter_map(|at| Some((run.distance(&new[at])?, at))).min() {
            (origins[at], is_taken[index]) = (Some(index), true);
        }
    }
    // Nothing is lost with a RUN line if an equal one stays.
    let is_gone =
        |&index: &usize| !is_taken[index] && !new.iter().any(|run| run.words == old[index].words);
    let gone = (0..old.len()).filter(is_gone).map(|index| (Some(index), None));
    origins.into_iter().zip((0..).map(Some)).chain(gone).collect()
}

/// Pairs the RUN lines that only `first` names with those that only `second` names, the most
/// similar commands first. Each line is in one pair at most.
pub fn pair_by_name(runs: &[Run], first: &str, second: &str) -> Vec<Pair> {
    let only = |own: &str, other: &str| -> Vec<usize> {
        (0..runs.len())
            .filter(|&at| runs[at].is_called(own) && !runs[at].is_called(other))
            .collect()
    };
    let (firsts, seconds) = (only(first, second), only(second, first));
    let mut candidates = Vec::new();
    for (&a, &b) in firsts.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
        let (one, other) = (&runs[a], &runs[b]);
        let machines = (one.architecture != other.architecture, one.processor != other.processor);
        candidates.push((machines, one.different_words(other), a, b));
    }
    candidates.sort_unstable();
    // Once a pair differs in less than the machine, those that differ in that are mismatches.
    let nearest = candidates.first().map(|(machines, ..)| *machines);
    let mut is_taken = vec![false; runs.len()];
    let mut pairs = Vec::new();
    for (machines, _, a, b) in candidates {
        if Some(machines) == nearest && !is_taken[a] && !is_taken[b] {
            (is_taken[a], is_taken[b]) = (true, true);
            pairs.push((Some(a), Some(b)));
        }
    }
    pairs.sort_unstable();
    pairs
}
