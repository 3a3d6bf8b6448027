//! `runs remove`: deletes RUN lines, and all that only they used.

use std::collections::{BTreeSet, HashMap};
use std::ops::Add;

use super::filter::Filter;
use super::rename::rename_directives;
use super::scratch::with_readers;
use super::{refresh, with_runs};
use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::base::text::list;
use crate::commands::update::{Generation, families_for};
use crate::generators;
use crate::lit::Script;
use crate::model::Test;
use crate::pipeline::guard::{RunChanges, words_of_readers};
use crate::pipeline::{Action, Version, guard, write};
use crate::prefix::families::Families;
use crate::prefix::run_line::{Site, drop_empty_continuations};
use crate::prefix::{copies, mentions, removal};
use crate::syntax::{Edits, Prefixes};

#[derive(Debug)]
pub struct Remove {
    pub filter: Filter,
    pub generation: Generation,
}

pub fn remove(test: &Version, settings: &Remove) -> Result<Action, Halt> {
    let (job, old) = (test.job, test.all_branches());
    let removed = settings.runs(old);
    require_a_survivor(old, &removed)?;
    let families = families_for(job, &settings.generation.reprefix.families)?;
    let read_elsewhere = words_of_readers(job);
    let merged = merge_redundant(old, &removed, &families, &read_elsewhere)?;
    let merged = job.parse_all_branches(&merged)?;
    let text = without_runs(&merged, &removed)?;
    let rest = job.parse_all_branches(&text)?;
    let named = mentions::in_commands(&rest);
    let mut orphans = &merged.prefixes() - &rest.prefixes();
    orphans.retain(|prefix| !named.contains(prefix) && !read_elsewhere.contains(*prefix));
    let text = removal::without_directives(&rest, &orphans).apply()?;
    let runs = RunChanges { removed, ..RunChanges::default() };
    let mut new = refresh(with_runs(test, text, runs)?, &settings.generation)?;
    let hint = needless_split(&rest, new.all_branches());
    new.remark(test, hint);
    write(guard(test, new)?)
}

fn require_a_survivor(test: &Test, removed: &[usize]) -> Result<(), Halt> {
    let Some(&first) = removed.first() else { return Err(Halt::skipped("no RUN line matches")) };
    let own = test.script.runs.iter().filter(|run| !run.lines.is_empty()).count();
    let checks_nothing =
        !test.checkers.is_empty() && test.checkers.iter().all(|c| removed.contains(&c.run));
    if removed.len() == own || checks_nothing {
        let message = "the test is left alone, since it has no other RUN line that checks anything";
        let refusal =
            Diagnostic::error(Code::LostChecks, message).at(test.script.runs[first].line());
        return Err(refusal.help("delete the test, or port it with `recheck runs edit`").refuse());
    }
    Ok(())
}

impl Remove {
    fn runs(&self, test: &Test) -> Vec<usize> {
        let matching = self.filter.runs(test).into_iter();
        let all: BTreeSet<usize> =
            matching.flat_map(|run| with_readers(&test.script, run)).collect();
        all.into_iter().collect()
    }
}

fn without_runs(test: &Test, removed: &[usize]) -> Result<String, Halt> {
    let script = &test.script;
    let kept = used_definitions(script, |run| !removed.contains(&run));
    let unused = &used_definitions(script, |_| true) - &kept;
    // A REDEFINE that stays needs its DEFINE.
    let is_redefined = |name: &String| {
        let mut all = script.definitions.iter().enumerate();
        all.any(|(index, other)| other.name == *name && !unused.contains(&index))
    };
    let definitions = unused.iter().map(|&index| &script.definitions[index]);
    let definitions =
        definitions.filter(|d| !d.is_new || !is_redefined(&d.name)).flat_map(|d| &d.lines);
    let lines = removed.iter().flat_map(|&run| &script.runs[run].lines).chain(definitions);
    let mut edits = Edits::new(&test.file);
    removal::remove_lines(&test.file, lines.copied().collect(), &mut edits);
    edits.apply()
}

/// The indexes of the definitions whose values reach one of the `wanted` RUN lines.
fn used_definitions(script: &Script, wanted: impl Fn(usize) -> bool) -> BTreeSet<usize> {
    let mut used = BTreeSet::new();
    for (_, run) in script.runs.iter().enumerate().filter(|(index, _)| wanted(*index)) {
        let above = script.definitions.iter().enumerate().filter(|(_, d)| d.lines[0] < run.line());
        let mut current: HashMap<&str, usize> = above.map(|(index, d)| (&*d.name, index)).collect();
        let mut texts = vec![&run.written];
        while let Some(text) = texts.pop() {
            for (_, index) in current.extract_if(|name, _| text.contains(name)) {
                used.insert(index);
                texts.push(&script.definitions[index].value);
            }
        }
    }
    used
}

/// The text with one prefix for each two generated ones that only the removed lines told apart.
fn merge_redundant(
    test: &Test,
    removed: &[usize],
    families: &Families,
    read_elsewhere: &BTreeSet<String>,
) -> Result<String, Halt> {
    let all = 0..test.checkers.len();
    let lists: Vec<&[String]> = test.checkers.iter().map(|checker| &checker.prefixes[..]).collect();
    let (gone, kept): (Vec<usize>, Vec<usize>) =
        all.partition(|&c| removed.contains(&test.checkers[c].run));
    let generated = generators::ownership(test).checkers;
    let mut sites: Vec<_> = (0..lists.len()).map(|checker| Site::find(test, checker)).collect();
    let is_free = |name: &str| {
        let mut carriers = (0..lists.len()).filter(|&c| test.checkers[c].has_prefix(name));
        !read_elsewhere.contains(name)
            && carriers.all(|checker| generated.contains(&checker) && sites[checker].is_some())
    };
    let has_blocks = |name: &str| test.blocks.iter().any(|block| block.prefix == name);
    let mut pairs = copies::redundant(families, &lists, &gone, has_blocks);
    pairs.retain(|&(dropped, heir)| is_free(dropped) && is_free(heir));
    let mostly_plural = |checkers: &[usize]| {
        let votes = checkers.iter().filter_map(|&c| sites[c].as_ref()?.spells_one_in_plural());
        votes.map(|is_plural| if is_plural { 1 } else { -1 }).reduce(i32::add).map(i32::is_positive)
    };
    // A copy with one prefix still has the spelling that its source had before they shared it.
    // That says less of the lines for other processors.
    let shares = |&checker: &usize| {
        let is_merged = |name: &str| pairs.iter().any(|&(a, b)| [a, b].contains(&name));
        lists[checker].iter().any(|name| is_merged(name))
    };
    let sharers: Vec<usize> = gone.iter().copied().filter(shares).collect();
    let processor = |checker: usize| test.target(&test.checkers[checker]).processor;
    let source = kept.iter().copied().filter(shares).rfind(|c| Some(c) < sharers.first());
    let (by_copies, by_kept) = (mostly_plural(&sharers), mostly_plural(&kept));
    let is_plural = |checker: usize| {
        let is_source = source.is_none_or(|source| processor(source) == processor(checker));
        if is_source { by_copies.or(by_kept) } else { by_kept.or(by_copies) }.unwrap_or(false)
    };
    let mut edits = Edits::new(&test.file);
    for (checker, site) in sites.iter_mut().enumerate() {
        let mut new: Vec<String> = Vec::new();
        for name in lists[checker] {
            let heir = pairs.iter().find(|(dropped, _)| dropped == name).map(|pair| pair.1);
            let name = heir.unwrap_or(name).to_owned();
            new.extend((!new.contains(&name)).then_some(name));
        }
        let Some(site) = site.as_mut().filter(|_| new != lists[checker]) else { continue };
        if !is_plural(checker) {
            site.prefer_singular();
        }
        site.rewrite(test, if new == ["CHECK"] { &[] } else { &new }, None, &mut edits);
        drop_empty_continuations(&test.script.runs[test.checkers[checker].run].lines, &mut edits)?;
    }
    rename_directives(test, &pairs, &mut edits);
    let heirs: Prefixes = pairs.iter().map(|pair| pair.1).collect();
    let entries =
        test.file.checks(0..test.file.lines.len(), &heirs).filter(|(_, d)| d.is_placeholder());
    removal::remove_lines(&test.file, entries.map(|(line, _)| line).collect(), &mut edits);
    edits.apply()
}

/// A note if some prefixes have lost their last block.
fn needless_split(before: &Test, after: &Test) -> Option<Diagnostic> {
    let [old, new] =
        [before, after].map(|t| t.blocks.iter().map(|b| b.prefix).collect::<Prefixes>());
    let emptied = &(&old - &new) & &after.prefixes();
    (!emptied.is_empty()).then(|| {
        let message =
            format!("only the removed lines made {} needed; `share` can merge them", list(emptied));
        Diagnostic::note(Code::UnusedPrefix, message).fix(WayOut::DropUnused)
    })
}
