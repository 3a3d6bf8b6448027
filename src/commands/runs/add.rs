//! `runs add`: changed copies of RUN lines, with their prefixes and their checks.

use super::change::Change;
use super::edit::{changed_alone, text_of};
use super::filter::{Filter, tools};
use super::option::{facts, options};
use super::scratch::with_readers;
use super::{placement, refresh, subtarget, with_runs};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::{count, list};
use crate::commands::mend::{Mend, mend};
use crate::commands::update::{Generation, families_for};
use crate::filecheck::Checker;
use crate::generators;
use crate::lit::shell::Command;
use crate::lit::{RunLine, paths};
use crate::model::Test;
use crate::pipeline::guard::{RunChanges, Scope};
use crate::pipeline::job::Job;
use crate::pipeline::verdict::Verdict;
use crate::pipeline::{Action, Version, guard, write};
use crate::prefix::difference::Difference;
use crate::prefix::families::Families;
use crate::prefix::rewrite;
use crate::prefix::run_line::{Site, drop_empty_continuations};
use crate::syntax::Edits;

#[derive(Clone, Debug)]
pub struct Add {
    pub filter: Filter,
    pub change: Change,
    pub generation: Generation,
    pub mend: Mend,
}

/// A test with the copies in it, still under their sources' prefixes.
struct Copied {
    text: String,
    /// Each copy and its source, as indexes into the new script.
    pairs: Vec<(usize, usize)>,
}

pub fn add(test: &Version, settings: &Add) -> Result<Action, Halt> {
    let (job, old) = (test.job, test.all_branches());
    let Copied { text, pairs } = settings.copy(job, old)?;
    if old.script.expected_failure(job.features()).is_some() {
        return Err(Halt::skipped("it is expected to fail, so a new RUN line cannot be judged"));
    }
    let families = families_for(job, &settings.generation.reprefix.families)?;
    let added = Vec::from_iter(pairs.iter().map(|pair| pair.0));
    let copied = with_runs(test, text, RunChanges { added, ..RunChanges::default() })?;
    subtarget::require_compiled(&copied, &copied.changes.runs.added)?;
    let settled = settle_hand_written(&copied, &pairs, &families).map_err(|h| copied.blame(h))?;
    let mut how = settings.generation.clone();
    how.reprefix.policy = rewrite::Policy::Copies(pairs.clone());
    let new = with_own_directives(refresh(settled, &how)?, &pairs, &settings.mend)?;
    let result = new.all_branches();
    for (source, copy) in checker_pairs(result, &pairs) {
        let wrong = false_prefixes(result, source, copy, &families);
        if wrong.iter().any(|name| source.has_prefix(name) && old.prefixes().contains(name)) {
            let message =
                format!("the new RUN line would keep {}, which is false of it", list(wrong));
            let refusal = Diagnostic::error(Code::Prefixes, message).detail(result.describe(copy));
            return Err(refusal
                .help("its prefixes cannot be chosen here; add it by hand")
                .refuse());
        }
    }
    write(guard(test, new)?)
}

impl Add {
    fn copy(&self, job: &Job, test: &Test) -> Result<Copied, Halt> {
        let matching = self.filter.runs(test);
        if matching.is_empty() {
            return Err(Halt::skipped("no RUN line matches"));
        }
        let processor = self.change.settings().iter().find(|setting| setting.name == "mcpu");
        let mut known: Vec<_> = test.script.runs.iter().map(|run| self.meaning(run)).collect();
        let (mut edits, mut copies) = (Edits::new(&test.file), Vec::new());
        for group in placement::groups(test, &matching, processor.and_then(|p| p.value.as_deref()))
        {
            let mut wanted = Vec::new();
            for &run in &group.runs {
                let text = if matching.contains(&run) {
                    let (text, line) =
                        changed_alone(job, test, run, &self.filter, &self.change, true)?;
                    let meaning = self.meaning(&line);
                    if !known.contains(&meaning) {
                        wanted.extend(with_readers(&test.script, run));
                        known.push(meaning);
                    }
                    text
                } else {
                    let text = text_of(test, &test.script.runs[run].lines);
                    self.change.apply(&text, "RUN:", None).unwrap_or(text)
                };
                if wanted.contains(&run) {
                    edits.insert(group.line, text);
                    copies.push((group.rank + copies.len(), run));
                }
            }
        }
        if copies.is_empty() {
            return Err(Halt::skipped("it has these RUN lines already"));
        }
        let runs =
            RunChanges { added: copies.iter().map(|c| c.0).collect(), ..RunChanges::default() };
        let pairs =
            copies.iter().filter_map(|&(copy, source)| Some((copy, runs.successor(source)?)));
        Ok(Copied { pairs: pairs.collect(), text: edits.apply()? })
    }

    /// What a line does, apart from its prefixes and from options that do not change the code.
    fn meaning(&self, run: &RunLine) -> Vec<Vec<String>> {
        let counts =
            |name: &str| !["o", "verify-machineinstrs"].contains(&name) || self.change.names(name);
        let of_command = |command: &Command| {
            let (words, given) = (command.arguments(), options(command.arguments()));
            let operands = (0..words.len()).filter(|i| given.iter().all(|g| !g.words.contains(i)));
            let operands = operands.map(|index| words[index].as_str()).chain(command.stdin());
            let mut all: Vec<String> = (facts(command).into_iter())
                .filter(|(name, _)| counts(name))
                .map(|(name, value)| format!("-{name}={value}"))
                .chain(operands.filter(|word| !paths::is_test(word)).map(str::to_owned))
                .chain([format!("{} {}", command.is_negated(), command.program())])
                .collect();
            all.sort();
            all
        };
        tools(run).map(of_command).collect()
    }
}

/// Each FileCheck call of a source, with that of its copy.
fn checker_pairs<'t>(test: &'t Test, pairs: &[(usize, usize)]) -> Vec<(&'t Checker, &'t Checker)> {
    let of = |run: usize| test.checkers.iter().filter(move |checker| checker.run == run);
    pairs.iter().flat_map(|&(copy, source)| of(source).zip(of(copy))).collect()
}

fn false_prefixes<'c>(
    test: &Test,
    source: &Checker,
    copy: &'c Checker,
    families: &Families,
) -> Vec<&'c str> {
    let difference = Difference::between(families, (test, source), (test, copy));
    copy.prefixes.iter().map(String::as_str).filter(|name| !difference.keeps_true(name)).collect()
}

/// The text in which each copy with hand-written checks has only the prefixes that are true of it.
fn settle_hand_written<'j>(
    version: &Version<'j>,
    pairs: &[(usize, usize)],
    families: &Families,
) -> Result<Version<'j>, Halt> {
    let (test, mut warnings) = (version.all_branches(), Vec::new());
    let generated = generators::ownership(test).checkers;
    let index_of = |checker: &Checker| test.checkers.iter().position(|c| c == checker).unwrap_or(0);
    let mut edits = Edits::new(&test.file);
    let mut own = checker_pairs(test, pairs);
    own.retain(|(source, _)| !generated.contains(&index_of(source)));
    for &(source, copy) in &own {
        let wrong = false_prefixes(test, source, copy, families);
        let Some(site) = Site::find(test, index_of(copy)).filter(|_| !wrong.is_empty()) else {
            continue;
        };
        let kept: Vec<String> =
            copy.prefixes.iter().filter(|p| !wrong.contains(&p.as_str())).cloned().collect();
        let names = wrong.iter().copied().collect();
        let unread =
            test.file.lines.iter().filter(|line| line.find_check(&names).is_some()).count();
        let (names, unread) = (list(&wrong), count(unread, "directive"));
        if kept.is_empty() {
            let message =
                format!("the new RUN line needs checks of its own, since {names} is false of it");
            let help = match version.verdict()? {
                Verdict::Passes => format!(
                    "it passes under {names}: give that a name which is true of both lines, with \
                     `recheck runs rename-prefix`, and add it again"
                ),
                _ => format!(
                    "write the counterparts of those {unread}, or generate the test's checks"
                ),
            };
            return Err(Diagnostic::error(Code::Prefixes, message)
                .at(source.line)
                .help(help)
                .refuse());
        }
        let message =
            format!("the new RUN line does not read the {unread} of {names}, which is false of it");
        let help = "write their counterparts, or rename the prefix if they hold for both";
        warnings.push(Diagnostic::warning(Code::Uncovered, message).at(source.line).help(help));
        site.rewrite(test, &kept, None, &mut edits);
        drop_empty_continuations(&test.script.runs[copy.run].lines, &mut edits)?;
    }
    let mut new = version.revise(edits.apply()?, Scope::RUN_LINES)?;
    new.remark(version, warnings);
    Ok(new)
}

/// Where a copy fails under the directives that it shares with its source, those are split.
fn with_own_directives<'j>(
    test: Version<'j>,
    pairs: &[(usize, usize)],
    how: &Mend,
) -> Result<Version<'j>, Halt> {
    match test.verdict()? {
        Verdict::Fails(failure) if pairs.iter().any(|(copy, _)| *copy == failure.run) => {
            mend(&test, how)
        }
        _ => Ok(test),
    }
}
