//! One change to one function, measured, and the judgement whether it is a regression.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::class::Class;
use super::code::{Body, Metrics};
use super::compare::{Difference, Side};
use crate::base::text::printable;
use crate::model::{Unit, saved_options};
use crate::syntax::options::{Key, Options};

/// No AMDGPU allocates VGPRs in smaller blocks, so growth within one is free.
const VGPR_BLOCK: u32 = 4;
/// With no VGPR above this one, every AMDGPU runs as many waves as it can.
const LAST_FREE_VGPR: u32 = 23;
/// What a spill or a reload costs beyond its instruction, in [`Change::regression_score`].
const SPILL_COST: f64 = 3.0;

/// How one function's checks changed, for all RUN lines that had the same checks before and have
/// the same now. So a function that grew for gfx900 and shrank for gfx1100 has two changes.
///
/// The fields' names appear in JSON, so they never change. All text is printable.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub path: String,
    /// Where the checks or else the function now start, counted from 1. `None` if both are gone.
    pub line: Option<usize>,
    pub function: String,
    pub prefix: String,
    pub target: &'static str,
    pub runs: Vec<RunLine>,
    pub class: Class,
    pub regression: bool,
    pub ir_changed: bool,
    /// Whether a RUN line's command or the test's `--filter` is not what it was.
    pub run_changed: bool,
    pub before: Option<Metrics>,
    pub after: Option<Metrics>,
    /// How many more of each there are now. Those with the same count as before are left out.
    pub opcodes: BTreeMap<String, i64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct RunLine {
    /// `None` if it is gone.
    pub line: Option<usize>,
    pub subtarget: String,
}

impl Change {
    pub fn new(
        path: &str,
        function: Unit,
        difference: &Difference,
        (old, new): (&Side, &Side),
        ir_changed: bool,
    ) -> Self {
        let definition = || {
            let functions = &new.test.file.functions;
            functions.iter().rfind(|f| Unit::function(f) == function).map(|f| f.line())
        };
        let line = difference.new.as_ref().map(|checks| checks.line).or_else(definition);
        let mut runs = Vec::new();
        let mut run_changed = filters(old) != filters(new);
        for &(before, after) in &difference.runs {
            let (before, after) = (before.map(|i| &old.runs[i]), after.map(|i| &new.runs[i]));
            if let (Some(before), Some(after)) = (before, after) {
                run_changed |= before.words != after.words;
            }
            runs.extend(after.or(before).map(|run| RunLine {
                line: after.map(|run| run.checker.line + 1),
                subtarget: printable(&run.subtarget).into_owned(),
            }));
        }
        let checks = difference.new.as_ref().or(difference.old.as_ref());
        let mut change = Self {
            path: path.to_owned(),
            line: line.map(|index| index + 1),
            function: printable(function.name).into_owned(),
            prefix: checks.map(|checks| checks.prefix.to_owned()).unwrap_or_default(),
            target: difference.target(),
            runs,
            class: difference.class,
            regression: difference.class == Class::CoverageLost,
            ir_changed,
            run_changed,
            before: difference.old.as_ref().map(|checks| Metrics::of(&checks.body)),
            after: difference.new.as_ref().map(|checks| Metrics::of(&checks.body)),
            opcodes: BTreeMap::new(),
        };
        if change.class.compares_code()
            && let (Some(old), Some(new)) = (&difference.old, &difference.new)
        {
            change.opcodes = opcode_growth(&old.body, &new.body);
        }
        change.regression |= change.grew() || change.spills_more() || change.needs_more_vgprs();
        change
    }

    /// The figures before and after, if both are of the function's code.
    pub fn measured(&self) -> Option<(Metrics, Metrics)> {
        self.before.zip(self.after).filter(|_| self.class.compares_code())
    }

    /// [`Self::measured`], if both sides were compiled from the same input.
    pub fn measured_from_same_ir(&self) -> Option<(Metrics, Metrics)> {
        self.measured().filter(|_| !self.ir_changed)
    }

    fn increased<T: Ord>(&self, figure: fn(Metrics) -> T) -> bool {
        self.measured_from_same_ir().is_some_and(|(old, new)| figure(new) > figure(old))
    }

    pub fn grew(&self) -> bool {
        self.increased(|metrics| metrics.instructions)
    }

    pub fn spills_more(&self) -> bool {
        self.increased(|metrics| metrics.spills_and_reloads())
    }

    pub fn needs_more_vgprs(&self) -> bool {
        self.increased(costly_vgpr_blocks)
    }

    pub fn lost_coverage(&self) -> bool {
        self.class == Class::CoverageLost
    }

    pub fn is_worse_code(&self) -> bool {
        self.regression && !self.lost_coverage()
    }

    /// How much worse it got, for ranking: negative for an improvement, and highest for lost
    /// coverage. Dividing by the square root of the old size ranks 20 more instructions on 20 above
    /// 40 more on 2000, and both above 1 more on 2.
    pub fn regression_score(&self) -> f64 {
        if self.lost_coverage() {
            return f64::MAX;
        }
        let Some((old, new)) = self.measured() else { return 0.0 };
        let cost = |m: Metrics| {
            m.instructions as f64
                + SPILL_COST * m.spills_and_reloads() as f64
                + f64::from(costly_vgpr_blocks(m))
        };
        (cost(new) - cost(old)) / (cost(old) + 1.0).sqrt()
    }

    /// All that changed apart from the number of instructions, in a few words each.
    pub fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        if let Some((old, new)) = self.measured() {
            let counts = [
                ("spills", old.spills, new.spills),
                ("reloads", old.reloads, new.reloads),
                ("waits", old.waits, new.waits),
                ("nops", old.nops, new.nops),
            ];
            let moved = counts.into_iter().filter(|(_, old, new)| old != new);
            remarks.extend(moved.map(|(name, old, new)| format!("{name} {old} → {new}")));
            let highest = [
                ('v', old.highest_vgpr, new.highest_vgpr),
                ('s', old.highest_sgpr, new.highest_sgpr),
            ];
            for (bank, old, new) in highest.into_iter().filter(|(_, old, new)| old != new) {
                let name = |n: Option<u32>| n.map_or("none".to_owned(), |n| format!("{bank}{n}"));
                remarks.push(format!("highest {} → {}", name(old), name(new)));
            }
        }
        let has_no_run = self.runs.iter().all(|run| run.line.is_none());
        let notes = [
            (self.lost_coverage() && has_no_run, "RUN line removed"),
            (self.run_changed, "RUN line changed"),
            (self.ir_changed, "IR changed"),
        ];
        remarks.extend(
            notes.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.to_owned()),
        );
        remarks
    }

    /// Those of its RUN lines, sorted and without repeats.
    pub fn subtargets(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.runs.iter().map(|run| run.subtarget.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

/// How many blocks of VGPRs it uses above those that cost no occupancy.
fn costly_vgpr_blocks(metrics: Metrics) -> u32 {
    metrics.highest_vgpr.unwrap_or(0).saturating_sub(LAST_FREE_VGPR).div_ceil(VGPR_BLOCK)
}

/// The `--filter` options and all that follows them in the NOTE, apart from the format's version.
fn filters(side: &Side) -> Options {
    let saved = side.test.file.notes.iter().filter_map(|note| saved_options(note).ok());
    saved.fold(Options::default(), |all, own| all.followed_by(&own.only(Key::is_filter)))
}

fn opcode_growth(old: &Body, new: &Body) -> BTreeMap<String, i64> {
    let mut growth: HashMap<&str, i64> = HashMap::new();
    for (body, step) in [(old, -1), (new, 1)] {
        for opcode in body.instructions().flat_map(|line| line.opcodes()) {
            *growth.entry(opcode).or_default() += step;
        }
    }
    let moved = growth.into_iter().filter(|(_, growth)| *growth != 0);
    moved.map(|(opcode, growth)| (printable(opcode).into_owned(), growth)).collect()
}
