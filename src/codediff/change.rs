//! One change to one function, measured, and the judgement whether it is a regression.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;

use super::class::Class;
use super::code::{Body, Metrics};
use super::compare::{Difference, Side};
use crate::base::text::printable;
use crate::model::Unit;

/// No AMDGPU allocates VGPRs in smaller blocks, so growth within one is free.
const VGPR_BLOCK: u32 = 4;
/// With no VGPR above this one, every AMDGPU runs as many waves as it can.
const LAST_FREE_VGPR: u32 = 23;
/// What a spill or a reload costs, in instructions, for the order of the report.
const SPILL_COST: f64 = 3.0;

/// The names appear in JSON, so they never change. All text is printable.
#[derive(Clone, Debug, Serialize)]
pub struct Change {
    pub path: String,
    /// Of its checks or else the function, counted from 1. `None` once it is gone.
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
    /// How many more of each there are now, without those that are level.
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
        let runs = difference.runs.iter().filter_map(|&(before, after)| {
            let after = after.map(|index| &new.runs[index]);
            let run = after.or(before.map(|index| &old.runs[index]))?;
            let line = after.map(|run| run.checker.line + 1);
            Some(RunLine { line, subtarget: printable(&run.subtarget).into_owned() })
        });
        let is_edited = |&(before, after): &(Option<usize>, Option<usize>)| {
            before.zip(after).is_some_and(|(b, a)| old.runs[b].words != new.runs[a].words)
        };
        let definition = || {
            new.test
                .file
                .functions
                .iter()
                .rfind(|f| Unit::function(f) == function)
                .map(|f| f.line())
        };
        let checks = difference.new.as_ref().or(difference.old.as_ref());
        let mut change = Self {
            path: path.to_owned(),
            line: difference.new.as_ref().map(|c| c.line).or_else(definition).map(|line| line + 1),
            function: printable(function.name).into_owned(),
            prefix: checks.map(|checks| checks.prefix.to_owned()).unwrap_or_default(),
            target: difference.target(),
            runs: runs.collect(),
            class: difference.class,
            regression: difference.class == Class::CoverageLost,
            ir_changed,
            run_changed: difference.runs.iter().any(is_edited) || filters(old) != filters(new),
            before: difference.old.as_ref().map(|checks| Metrics::of(&checks.body)),
            after: difference.new.as_ref().map(|checks| Metrics::of(&checks.body)),
            opcodes: BTreeMap::new(),
        };
        if let (Some(old), Some(new), true) =
            (&difference.old, &difference.new, change.class.is_of_code())
        {
            change.opcodes = opcode_growth(&old.body, &new.body);
        }
        change.regression |= change.grew() || change.spills_more() || change.needs_more_vgprs();
        change
    }

    /// The figures before and after, if both are of the function's code.
    pub fn measured(&self) -> Option<(Metrics, Metrics)> {
        self.before.zip(self.after).filter(|_| self.class.is_of_code())
    }

    /// [`Self::measured`], if both sides were compiled from the same input.
    pub fn like_for_like(&self) -> Option<(Metrics, Metrics)> {
        self.measured().filter(|_| !self.ir_changed)
    }

    fn rose<T: Ord>(&self, figure: fn(Metrics) -> T) -> bool {
        self.like_for_like().is_some_and(|(old, new)| figure(new) > figure(old))
    }

    pub fn grew(&self) -> bool {
        self.rose(|metrics| metrics.instructions)
    }

    pub fn spills_more(&self) -> bool {
        self.rose(|metrics| metrics.spills_and_reloads())
    }

    pub fn needs_more_vgprs(&self) -> bool {
        self.rose(vgpr_blocks)
    }

    pub fn is_loss(&self) -> bool {
        self.class == Class::CoverageLost
    }

    pub fn is_worse_code(&self) -> bool {
        self.regression && !self.is_loss()
    }

    /// How much worse it got. Dividing by the root of the size puts 20 more on 20 above 40 more
    /// on 2000, and both above 1 more on 2.
    pub fn harm(&self) -> f64 {
        if self.is_loss() {
            return f64::MAX;
        }
        let Some((old, new)) = self.measured() else { return 0.0 };
        let cost = |m: Metrics| {
            m.instructions as f64
                + SPILL_COST * m.spills_and_reloads() as f64
                + f64::from(vgpr_blocks(m))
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
            (self.is_loss() && has_no_run, "RUN line removed"),
            (self.run_changed, "RUN line changed"),
            (self.ir_changed, "IR changed"),
        ];
        remarks.extend(notes.into_iter().filter(|note| note.0).map(|note| note.1.to_owned()));
        remarks
    }

    /// Without repeats.
    pub fn subtargets(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.runs.iter().map(|run| run.subtarget.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }
}

fn vgpr_blocks(metrics: Metrics) -> u32 {
    metrics.highest_vgpr.unwrap_or(0).saturating_sub(LAST_FREE_VGPR).div_ceil(VGPR_BLOCK)
}

/// The `--filter` options and all that follows them in the NOTE, apart from the format's version.
fn filters<'a>(side: &Side<'a>) -> Option<&'a str> {
    let arguments = side.test.file.notes.first()?.arguments;
    let filters = &arguments[arguments.find("--filter")?..];
    filters.split(" --version").next()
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
