//! `report --before`: compares what two compilers print for a test.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::TestChanges;
use super::gather::Compared;
use crate::base::diagnostic::{Diagnostic, Halt};
use crate::base::platform::from_os;
use crate::codediff::change::Change;
use crate::codediff::compare::Difference;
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
    let mut units: BTreeMap<Unit, Vec<Difference>> = BTreeMap::new();
    // The differences that a directive of any of their RUN lines notices, by their index.
    let mut noticed = BTreeSet::new();
    for (index, plain) in &changed {
        let (run, pieces) =
            (&side.runs[*index], plain.each_ref().map(|t| Pieces::of(&test.file, t)));
        let telling =
            telling_lines(&test.file, run.checker, raw[*index].1.each_ref().map(|t| t.as_str()));
        let line_of = |name: &str| lines.get(name).copied();
        for (unit, mut found) in outputs::differences(&pieces, (*index, run), line_of) {
            let known = units.entry(unit).or_default();
            let same = known.iter().position(|other| {
                other.is_between(&found.old, &found.new)
                    && other.comparison.notes == found.comparison.notes
            });
            if (0..2).any(|at| pieces[at].holds_any(unit, &telling[at])) {
                noticed.insert((unit, same.unwrap_or(known.len())));
            }
            match same {
                Some(same) => known[same].runs.append(&mut found.runs),
                None => known.push(found),
            }
        }
    }
    let describe = |unit, at, found: &Difference| Change {
        noticed: Some(noticed.contains(&(unit, at))),
        ..Change::new(path, unit, found, (&side, &side))
    };
    Ok(Compared::Changes(Box::new(TestChanges::of(units, describe, with_diffs))))
}

/// The folder above the tools, which an output may name.
fn build_of(version: &Version) -> Option<String> {
    let tools = version.job.tools.toolchain.build_folder()?;
    tools.parent().filter(|build| build.ancestors().count() > 2).map(from_os)
}
