//! What another number means, by the name before it.

use super::terms::{Alignment, Pair, Sort};
use super::{Delta, Nature};

/// Parts of the names of figures, with what it means if the figure rises, or else if it falls.
const FIGURES: &[(&[&str], bool, Nature)] = &[
    (&["scratchsize", "scratch_en", "scratch_size", "scratch_memory"], true, Nature::MoreScratch),
    (
        &["private_seg", "spill", "stacksize", "stack_size", "stack_frame"],
        true,
        Nature::MoreScratch,
    ),
    (&["cfa_offset", "dynamic_stack"], true, Nature::MoreScratch),
    (&["gpr", "registers", "numregs"], true, Nature::MoreRegisters),
    (&["occupancy"], false, Nature::MoreRegisters),
    (&["nop", "sleep", "stall"], true, Nature::MoreWaits),
    // A counter says how many operations may still be outstanding.
    (&["vmcnt", "lgkmcnt", "expcnt", "vscnt"], false, Nature::MoreWaits),
    (&["loadcnt", "storecnt", "dscnt", "kmcnt", "samplecnt", "bvhcnt"], false, Nature::MoreWaits),
];

pub fn delta(Alignment { old, new, .. }: &Alignment, pair: &Pair) -> Delta {
    let (before, after) = (old.slice(&pair.old), new.slice(&pair.new));
    let start = old.all[pair.old.start].start;
    let last_word = old.all[..pair.old.start].iter().rfind(|term| term.sort != Sort::Mark);
    let name = last_word.filter(|term| term.sort == Sort::Word);
    let lead = name.map_or("", |name| &old.text[name.start..start]);
    let values = value(before).zip(value(after)).filter(|(before, after)| before != after);
    let lower = lead.to_ascii_lowercase();
    let figure = FIGURES.iter().find(|(parts, ..)| parts.iter().any(|part| lower.contains(part)));
    let is_worse =
        |if_rises: bool| values.is_some_and(|(before, after)| (after > before) == if_rises);
    let nature = figure.filter(|row| is_worse(row.1)).map_or(Nature::Number, |row| row.2);
    // An operand is known by its value alone, and a field by its name too.
    let is_field = figure.is_some()
        || lead.contains([':', '='])
        || name.is_some_and(|name| name.start > 0 && old.text[..name.start].trim() == ".");
    Delta::between(nature, &[if is_field { lead } else { "" }, before].concat(), after)
}

fn value(text: &str) -> Option<i128> {
    match text.strip_prefix("0x") {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
