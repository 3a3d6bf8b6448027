//! A function that `HEAD` lacks gets checks on every RUN line. The gaps of older ones stay, as
//! LLVM's scripts leave them.

use std::collections::{BTreeSet, HashSet};

use super::Generation;
use super::regenerate::{Fresh, generate};
use crate::base::diagnostic::{Code, Diagnostic, Halt, Severity};
use crate::base::text::is_word;
use crate::commands::lint;
use crate::generators::{self, Request};
use crate::model::{Test, coverage};
use crate::pipeline::{Committed, Version};

/// Regenerates again if the first try has left a new function unchecked.
pub fn complete<'j>(
    test: &Version<'j>,
    first: Fresh<'j>,
    how: &Generation,
) -> Result<Fresh<'j>, Halt> {
    let adopted = among(test, subjects(&first.found));
    if adopted.is_empty() {
        return Ok(first);
    }
    generate(test, &Request { adopted, ..how.request.clone() }, Some(&how.reprefix))
}

/// For a test that passes: a version that also checks its new functions, if it has any.
pub fn cover_new_functions<'j>(test: &Version<'j>, how: &Generation) -> Result<Version<'j>, Halt> {
    if !test.is_generated() {
        return Ok(test.clone());
    }
    let gaps = lint::gaps(test.test());
    // Only clang can tell which functions a test in C has.
    let is_opaque = test.test().file.functions.is_empty();
    let is_worth_trying = (!gaps.is_empty() || is_opaque)
        && match test.job.committed() {
            Committed::Unknown => {
                let note = |gap: &Diagnostic| gap.clone().severity(Severity::Note);
                test.say(gaps.iter().map(note));
                false
            }
            committed if is_opaque => committed.text() != Some(test.text()),
            _ => !among(test, subjects(&gaps)).is_empty(),
        };
    if !is_worth_trying {
        return Ok(test.clone());
    }
    let fresh = match super::regenerate(test, how) {
        Err(Halt::Skipped(_)) => test.clone(),
        fresh => fresh?,
    };
    let [old, new] = [test, &fresh].map(|version| {
        coverage::by_checker(version.test(), &generators::ownership(version.test()).covered)
    });
    let gained = new.iter().zip(&old).flat_map(|(new, old)| new.difference(old));
    let has_gained = !among(test, gained.map(|unit| unit.name)).is_empty();
    Ok(if has_gained { fresh.clone() } else { test.clone() })
}

fn subjects(found: &[Diagnostic]) -> impl Iterator<Item = &str> {
    found.iter().filter(|d| d.code == Code::Uncovered).filter_map(|d| d.subject.as_deref())
}

/// Those of these names that `HEAD` lacks. git is asked only if there are any.
fn among<'n>(test: &Version, names: impl Iterator<Item = &'n str>) -> BTreeSet<String> {
    let mut names: BTreeSet<String> = names.map(str::to_owned).collect();
    let committed = match (!names.is_empty()).then(|| test.job.committed()) {
        None | Some(Committed::Unknown) => return BTreeSet::new(),
        Some(Committed::Absent) => return names,
        Some(Committed::Text(text)) => text,
    };
    let file = &test.test().file;
    if file.functions.is_empty() {
        // A mangled name is new if a word of the source in it is.
        let words = |text| HashSet::<&str>::from_iter(str::split(text, |c| !is_word(c)));
        let new_words = &words(file.text) - &words(committed);
        names.retain(|name| new_words.iter().any(|word| word.len() > 1 && name.contains(word)));
    } else if let Ok(old) = Test::read(file.name, committed) {
        let old: HashSet<&str> = old.file.functions.iter().map(|function| function.name).collect();
        let own: HashSet<&str> = file.functions.iter().map(|function| function.name).collect();
        names.retain(|name| own.contains(name.as_str()) && !old.contains(name.as_str()));
    }
    names
}
