//! No RUN line checks fewer functions than before.

use std::collections::BTreeMap;

use super::Explain;
use crate::base::diagnostic::{Code, Diagnostic, Severity};
use crate::base::text::{count, list};
use crate::model::Test;
use crate::model::coverage::{FunctionKey, coverage_with};

/// How many groups of functions are explained in full.
const MAX_GROUPS: usize = 4;

/// One message for each group of functions that the same RUN lines would stop checking.
pub fn find(before: &Test, after: &Test, explain: Option<Explain>) -> Vec<Diagnostic> {
    let mut losers: BTreeMap<FunctionKey, Vec<usize>> = BTreeMap::new();
    // A function that the compiler creates may well vanish, but not be dropped over a conflict.
    let is_disputed = |key: FunctionKey| explain.is_some_and(|explain| explain(key).is_some());
    let kept = coverage_with(after, is_disputed);
    for (checker, functions) in coverage_with(before, is_disputed).into_iter().enumerate() {
        let is_lost = |key: &FunctionKey| !kept.get(checker).is_some_and(|now| now.contains(key));
        for function in functions.into_iter().filter(is_lost) {
            losers.entry(function).or_default().push(checker);
        }
    }
    let mut groups: Vec<(Vec<usize>, usize, Vec<FunctionKey>)> = Vec::new();
    let defined = before.file.functions.iter().map(|f| ((f.part, f.name), f.line()));
    let created: Vec<_> = losers.keys().map(|&key| (key, 0)).collect();
    for (key, line) in defined.chain(created) {
        let Some(checkers) = losers.remove(&key) else { continue };
        let last = MAX_GROUPS - 1;
        match groups
            .iter()
            .position(|group| group.0 == checkers)
            .or(groups.get(last).and(Some(last)))
        {
            Some(group) => groups[group].2.push(key),
            None => groups.push((checkers, line, vec![key])),
        }
    }
    let describe = |(checkers, line, functions): (Vec<usize>, usize, Vec<FunctionKey>)| {
        let message = format!(
            "{} would no longer check {}",
            count(checkers.len(), "RUN line"),
            list(functions.iter().map(|(_, name)| format!("`{name}`")))
        );
        let lost = Diagnostic::error(Code::LostChecks, message).at(line).about(functions[0].1);
        match explain.and_then(|explain| explain(functions[0])) {
            Some(disagreement) => (lost.detail(disagreement).fix("update --fix-prefixes"))
                .help("they need prefixes of their own; --allow-loss drops the checks instead"),
            None => (checkers.iter())
                .fold(lost, |lost, &checker| lost.detail(before.describe(&before.checkers[checker])))
                .help("no checks came of their output; if that is right, --allow-loss drops the old ones")
                .fix("update --allow-loss"),
        }
    };
    groups.into_iter().map(describe).collect()
}

/// The same message once `--allow-loss` has overridden it.
pub fn allowed(loss: Diagnostic) -> Diagnostic {
    let message = loss.message.replacen("would no longer", "will no longer", 1);
    Diagnostic { message, help: None, fix: None, ..loss.severity(Severity::Warning) }
}
