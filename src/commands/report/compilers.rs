//! `report --before`: compares what two compilers print for a test.

use std::collections::{BTreeMap, HashMap};

use super::TestChanges;
use super::gather::Compared;
use super::output::diff;
use crate::base::diagnostic::{Diagnostic, Halt};
use crate::base::platform::from_os;
use crate::codediff::change::Change;
use crate::codediff::compare::{Difference, patterns};
use crate::codediff::outputs::{self, Pieces};
use crate::codediff::printed::bare;
use crate::codediff::side::Side;
use crate::exec::Output;
use crate::mend::before::telling_lines;
use crate::model::Unit;
use crate::pipeline::{Version, before};

pub fn compare(version: &Version, path: &str, with_diffs: bool) -> Result<Compared, Halt> {
    let of = |version: &Version| Ok((before::inputs(version), build_of(version)));
    let Some((old, old_build)) = before::inspect(version.job, of)? else {
        return Ok(Compared::Skipped);
    };
    let only = |which: &str, halt: Halt| {
        let why = halt.into_diagnostic();
        let message = format!("with the {which} compiler alone, {}", why.message);
        Diagnostic { message, ..why }.refuse()
    };
    let (old, new) = match (old, before::inputs(version)) {
        (Ok(old), Ok(new)) if new.is_empty() || old.len() != new.len() => {
            return Ok(Compared::Skipped);
        }
        (Ok(old), Ok(new)) => (old, new),
        (Err(_), Err(_)) => return Ok(Compared::FailsWithBoth),
        (Err(halt), _) => return Err(only("old", halt)),
        (_, Err(halt)) => return Err(only("new", halt)),
    };
    let mut builds = Vec::from_iter(old_build.into_iter().chain(build_of(version)));
    builds.sort_by_key(|build| std::cmp::Reverse(build.len()));
    let raw = Vec::from_iter(old.into_iter().zip(new).map(<[Output; 2]>::from).enumerate());
    let plain = |(index, both): &(usize, [Output; 2])| {
        let plain = (both[0] != both[1])
            .then(|| both.each_ref().map(|text| outputs::comparable(text, &builds)))?;
        (plain[0] != plain[1]).then_some((*index, plain))
    };
    let changed = Vec::from_iter(raw.iter().filter_map(plain));
    if changed.is_empty() {
        return Ok(Compared::Same);
    }

    let test = version.as_lit();
    let side = Side::new(test);
    let lines: HashMap<_, _> =
        test.file.functions.iter().map(|f| (bare(f.name), f.line())).collect();
    // Each change, and whether a directive of any of its RUN lines notices it.
    let mut units: BTreeMap<Unit, (Vec<Difference>, Vec<bool>)> = BTreeMap::new();
    for (index, plain) in &changed {
        let (run, pieces) =
            (&side.runs[*index], plain.each_ref().map(|t| Pieces::of(&test.file, t)));
        let telling =
            telling_lines(&test.file, run.checker, raw[*index].1.each_ref().map(|t| t.as_str()));
        for (unit, mut found) in
            outputs::differences(&pieces, (*index, run), |name| lines.get(name).copied())
        {
            let is_noticed = (0..2).any(|at| pieces[at].holds_any(unit, &telling[at]));
            let (known, noticed) = units.entry(unit).or_default();
            let is_same = |other: &Difference| {
                (
                    patterns(&other.old),
                    patterns(&other.new),
                    other.target(),
                    &other.comparison.notes,
                ) == (
                    patterns(&found.old),
                    patterns(&found.new),
                    found.target(),
                    &found.comparison.notes,
                )
            };
            match known.iter().position(is_same) {
                Some(same) => {
                    known[same].runs.append(&mut found.runs);
                    noticed[same] |= is_noticed;
                }
                None => {
                    known.push(found);
                    noticed.push(is_noticed);
                }
            }
        }
    }
    let (mut all, mut diffs) = (TestChanges::default(), Vec::new());
    for (unit, (differences, noticed)) in units {
        all.tally.add(unit, &differences);
        diffs.extend(differences.iter().filter(|_| with_diffs).map(diff::rows));
        let change = |(found, is_noticed)| Change {
            noticed: Some(is_noticed),
            ..Change::new(path, unit, found, (&side, &side))
        };
        all.functions.push(differences.iter().zip(noticed).map(change).collect());
    }
    if with_diffs {
        all.diffs = diff::pack(&diffs);
    }
    Ok(Compared::Changes(Box::new(all)))
}

/// The folder above the tools, which an output may name.
fn build_of(version: &Version) -> Option<String> {
    let tools = version.job.tools.toolchain.build_folder()?;
    tools.parent().filter(|build| build.ancestors().count() > 2).map(from_os)
}
