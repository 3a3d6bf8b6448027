//! No RUN line checks less than before, and none is left with a shell of its checks.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Pair;
use crate::base::diagnostic::{Code, Diagnostic, WayOut};
use crate::base::text::{count, list};
use crate::filecheck::{Checker, Flags};
use crate::generators;
use crate::model::coverage::UnitKind;
use crate::model::{Covered, Test, Unit, UnitKey, coverage, names_in, saved_options};
use crate::pipeline::version::Changes;
use crate::syntax::{Directive, Kind, Line};

/// How many groups of units are explained in full.
const MAX_GROUPS: usize = 4;

pub fn find(pair: &Pair, changes: &Changes) -> Vec<Diagnostic> {
    let lost = lost_units(pair, &changes.disagreements);
    if !lost.is_empty() {
        return lost;
    }
    let Pair { before, after, .. } = *pair;
    let is_empty =
        |checker: &&Checker| changes.runs.added.contains(&checker.run) && !asserts(after, checker);
    let empty_line = after.checkers.iter().find(is_empty).map(|checker| {
        let message = "a new RUN line would read nothing but labels, and so pass with any code";
        let loss = Diagnostic::error(Code::LostChecks, message).detail(after.describe(checker));
        loss.help("write its checks, or generate those of the test").fix(WayOut::AllowLoss)
    });
    Vec::from_iter(checks_nothing(before, after).or_else(|| bare_labels(pair)).or(empty_line))
}

/// One message for each group of units that the same RUN lines would stop checking.
fn lost_units(pair: &Pair, disagreements: &HashMap<UnitKey, String>) -> Vec<Diagnostic> {
    let Pair { before, after, ownership, checkers: pairs } = pair;
    let [old, new] = ownership.each_ref().map(|ownership| &ownership.covered);
    let drops_repeats = generators::liberties(&after.file).drops_repeats;
    // What the compiler creates may well vanish, but not be dropped over a conflict. Nor may a whole
    // report of llvm-mca.
    let headings = |all: &[Covered<'_>]| -> BTreeSet<String> {
        all.iter()
            .filter(|c| c.unit.kind == UnitKind::Block)
            .map(|c| c.unit.name.to_owned())
            .collect()
    };
    let is_report_gone = headings(old).is_disjoint(&headings(new));
    let counts = |covered: &&Covered| {
        (!covered.is_created
            || (is_report_gone && covered.unit.kind == UnitKind::Block)
            || disagreements.contains_key(&covered.unit.key()))
            && !(drops_repeats && covered.unit.repeat > 0)
    };
    let kept = coverage::by_checker(after, new);
    let mut losers: BTreeMap<Unit, Vec<usize>> = BTreeMap::new();
    let checked = coverage::by_checker(before, old.iter().filter(counts));
    for &(checker, successor) in pairs.iter() {
        let is_lost = |unit: &Unit| !successor.is_some_and(|new| kept[new].contains(unit));
        for unit in checked[checker].iter().copied().filter(is_lost) {
            losers.entry(unit).or_default().push(checker);
        }
    }
    let mut lost: Vec<&Covered> = old.iter().filter(|c| losers.contains_key(&c.unit)).collect();
    lost.sort_by_key(|covered| (covered.is_created, covered.line, covered.unit));
    let mut groups: Vec<(Vec<usize>, usize, Vec<Unit>)> = Vec::new();
    for &Covered { unit, line, .. } in lost {
        let Some(checkers) = losers.remove(&unit) else { continue };
        let last = MAX_GROUPS - 1;
        match groups
            .iter()
            .position(|group| group.0 == checkers)
            .or(groups.get(last).and(Some(last)))
        {
            Some(group) => groups[group].2.push(unit),
            None => groups.push((checkers, line, vec![unit])),
        }
    }
    let describe = |(checkers, line, units): (Vec<usize>, usize, Vec<Unit>)| {
        let message = format!(
            "{} would no longer check {}",
            count(checkers.len(), "RUN line"),
            list(units.iter().map(|unit| format!("`{}`", unit.name)))
        );
        let lost = Diagnostic::error(Code::LostChecks, message).at(line).about(units[0].name);
        match disagreements.get(&units[0].key()) {
            Some(disagreement) => (lost.detail(disagreement).fix(WayOut::FixPrefixes))
                .help("they need prefixes of their own; --allow-loss drops the checks instead"),
            None => (checkers.iter())
                .fold(lost, |lost, &checker| lost.detail(before.describe(&before.checkers[checker])))
                .help("no checks came of their output; if that is right, --allow-loss drops the old ones")
                .fix(WayOut::AllowLoss),
        }
    };
    groups.into_iter().map(describe).collect()
}

/// Whether it says more than where a function starts.
fn is_substantial(check: &Directive) -> bool {
    !matches!(check.kind, Kind::Label | Kind::Same)
        && !check.pattern.starts_with(" Function Attrs: ")
}

fn asserts(test: &Test, checker: &Checker) -> bool {
    let prefixes = checker.prefix_set();
    let reads = |line: &Line| {
        let check =
            line.find_check(&prefixes).and_then(|at| Directive::parse_bare(&line.text[at..]));
        check.is_some_and(|check| is_substantial(&check) && !check.is_placeholder())
    };
    test.file.lines.iter().any(reads) || !Flags::of(checker).implicit_nots.is_empty()
}

/// An error for the functions of which a RUN line would check only the label, where it checked more.
/// A filter that has just been asked for may rightly leave no more.
fn bare_labels(&Pair { before, after, checkers: ref pairs, .. }: &Pair) -> Option<Diagnostic> {
    let filters = |test: &Test| -> Vec<String> {
        let saved = test.file.notes.iter().filter_map(|note| saved_options(note).ok());
        saved.map(|options| format!("{:?}", Vec::from_iter(options.filters()))).collect()
    };
    let [old, new] = [before, after].map(|test| {
        let mut by_prefix: HashMap<&str, Vec<(&str, bool)>> = HashMap::new();
        for block in test.blocks.iter() {
            let named = || names_in(block.label()?).next();
            let name = block.function.map(|index| test.file.functions[index].name).or_else(named);
            let has_body = block.directives.iter().any(|(_, check)| is_substantial(check));
            by_prefix.entry(block.prefix).or_default().extend(name.map(|name| (name, has_body)));
        }
        by_prefix
    });
    let has_bare_label = new.values().flatten().any(|(_, has_body)| !has_body);
    if !has_bare_label || (!before.file.notes.is_empty() && filters(before) != filters(after)) {
        return None;
    }
    let mut bare = BTreeSet::new();
    for (checker, successor) in pairs.iter().filter_map(|&(old, new)| Some((old, new?))) {
        let [old, new] = [(&old, &before.checkers[checker]), (&new, &after.checkers[successor])]
            .map(|(all, checker)| {
                let mut bodies: HashMap<&str, bool> = HashMap::new();
                let own = checker.prefixes.iter().filter_map(|prefix| all.get(prefix.as_str()));
                own.flatten()
                    .for_each(|&(name, has_body)| *bodies.entry(name).or_default() |= has_body);
                bodies
            });
        let shrinks = |name: &&str| old.get(name) == Some(&true) && !new[name];
        bare.extend(new.keys().copied().filter(shrinks));
    }
    let first = *bare.first()?;
    let line = before.file.functions.iter().find(|f| f.name == first).map_or(0, |f| f.line());
    let names = list(bare.iter().map(|name| format!("`{name}`")));
    let loss =
        Diagnostic::error(Code::LostChecks, format!("only the label of {names} would be checked"));
    let help = "see whether a filter still matches what it is meant to";
    Some(loss.at(line).about(first).help(help).fix(WayOut::AllowLoss))
}

/// An error if the test would check nothing. A generated test that already does may stay so.
fn checks_nothing(before: &Test, after: &Test) -> Option<Diagnostic> {
    let asserts = |test: &Test| {
        let prefixes = test.prefixes();
        let is_assertion = |line: &Line| {
            line.find_check(&prefixes).is_some()
                && !line.directive.is_some_and(|directive| directive.is_placeholder())
        };
        // An entry of the list of unused prefixes is none, whatever has been added to it.
        let listed = test.file.lines.iter().position(Line::is_trailer_note).unwrap_or(usize::MAX);
        let is_entry =
            |line: &Line| line.directive.is_some_and(|d| d.pattern.starts_with(" {{.*}}"));
        let mut lines = test.file.lines.iter().enumerate();
        lines.any(|(index, line)| is_assertion(line) && !(index > listed && is_entry(line)))
            || test.checkers.iter().any(|checker| !Flags::of(checker).implicit_nots.is_empty())
    };
    let line = before.checkers.first()?.line;
    let is_conversion = before.file.notes.is_empty() && !after.file.notes.is_empty();
    (!asserts(after) && (is_conversion || asserts(before))).then(|| {
        Diagnostic::error(Code::LostChecks, "the test would check nothing").at(line).help(
            "see that the RUN lines print code, and that those which differ have prefixes of \
             their own (--fix-prefixes); --allow-loss writes it all the same",
        )
    })
}
