//! Compares two bodies of assembly or MIR.

use foldhash::HashMap;

use super::class::Class;
use super::code::{Body, Metrics, hash_without_names};
use super::comparison::{CALL_COST, Comparison, Figure, Reason};

/// No AMDGPU allocates VGPRs in smaller blocks, so growth within one is free.
const VGPR_BLOCK: u32 = 4;
/// With no VGPR above this one, every AMDGPU runs as many waves as it can.
const LAST_FREE_VGPR: u32 = 23;
/// What a spill or a reload costs beyond its instruction, in a score.
const SPILL_COST: usize = 3;

pub fn compare(old_body: &Body, new_body: &Body) -> Comparison {
    let class = Class::of(old_body, new_body);
    let new = Metrics::of(new_body);
    let old = match class {
        Class::Comments => new,
        _ => with_same_marks(class, old_body, new_body, new),
    };
    let figures = vec![
        Figure::of_counts(Figure::INSTRUCTIONS, old.instructions, new.instructions),
        Figure::of_counts("spills", old.spills, new.spills),
        Figure::of_counts("reloads", old.reloads, new.reloads),
        Figure::of_counts("calls", old.calls, new.calls),
        Figure::of_counts("waits", old.waits, new.waits),
        Figure::of_counts("nops", old.nops, new.nops),
    ];
    let score = Figure::of_counts("cost", cost(old), cost(new)).score();
    let mut found =
        Comparison { score, metrics: Some([old, new]), ..Comparison::new(class, figures) };
    found.worse_if(new.instructions > old.instructions, Reason::Instructions);
    found.worse_if(new.spills_and_reloads() > old.spills_and_reloads(), Reason::Spills);
    found.worse_if(costly_vgpr_blocks(new) > costly_vgpr_blocks(old), Reason::Vgprs);
    found.worse_if(new.calls > old.calls, Reason::Calls);

    let highest =
        [('v', old.highest_vgpr, new.highest_vgpr), ('s', old.highest_sgpr, new.highest_sgpr)];
    for (bank, old, new) in highest.into_iter().filter(|(_, old, new)| old != new) {
        let name = |n: Option<u32>| n.map_or("none".to_owned(), |n| format!("{bank}{n}"));
        found.notes.push(format!("highest {} → {}", name(old), name(new)));
    }
    found
}

/// The old metrics, as if the old compiler had commented on spills and reloads as the new one does.
fn with_same_marks(class: Class, old_body: &Body, new_body: &Body, new: Metrics) -> Metrics {
    let old = Metrics::of(old_body);
    if old_body.syntax.is_mir || (old.spills, old.reloads) == (new.spills, new.reloads) {
        return old;
    }
    if matches!(class, Class::Renamed | Class::Reordered) {
        return Metrics { spills: new.spills, reloads: new.reloads, ..old };
    }
    // For each instruction, how many more there are now: spills, reloads, and without a comment.
    let mut growth: HashMap<u64, [isize; 3]> = HashMap::default();
    for (body, step) in [(old_body, -1), (new_body, 1)] {
        for line in body.instructions() {
            let kind = [line.marks_spill(), line.marks_reload()].iter().position(|&is| is);
            let key = hash_without_names(line.code(), body.syntax);
            growth.entry(key).or_default()[kind.unwrap_or(2)] += step;
        }
    }
    // What came with a comment and went without one is the same instruction, and so the reverse.
    let remarked = |kind: usize| -> isize {
        let of = |n: &[isize; 3]| n[kind].clamp((-n[2]).min(0), (-n[2]).max(0));
        growth.values().map(of).sum()
    };
    Metrics {
        spills: old.spills.saturating_add_signed(remarked(0)),
        reloads: old.reloads.saturating_add_signed(remarked(1)),
        ..old
    }
}

fn cost(metrics: Metrics) -> usize {
    metrics.instructions
        + SPILL_COST * metrics.spills_and_reloads()
        + CALL_COST * metrics.calls
        + costly_vgpr_blocks(metrics) as usize
}

/// How many blocks of VGPRs it uses above those that cost no occupancy.
fn costly_vgpr_blocks(metrics: Metrics) -> u32 {
    metrics.highest_vgpr.unwrap_or(0).saturating_sub(LAST_FREE_VGPR).div_ceil(VGPR_BLOCK)
}
