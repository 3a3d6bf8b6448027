//! What an edit of a hand-written directive changes, and whether that looks like a regression.
//! `fix` groups its proposals by this, and `report` judges by it.

mod numbers;
mod renaming;
mod terms;

use serde::{Deserialize, Serialize};
use strum::Display;

use super::code::Target;
use super::comparison::Reason;
use renaming::Renamings;
use terms::{Alignment, Pair, Sort, Terms};

/// The kinds of change, regressions first. The variants' names appear in JSON, and are part of a
/// proposal's id, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
pub enum Nature {
    #[strum(to_string = "more scratch memory")]
    MoreScratch,
    #[strum(to_string = "more registers")]
    MoreRegisters,
    #[strum(to_string = "more waiting")]
    MoreWaits,
    #[strum(to_string = "a lost flag")]
    LostFlag,
    #[strum(to_string = "a constant became a register")]
    LostConstant,
    #[strum(to_string = "swapped operands")]
    SwappedOperands,
    #[strum(to_string = "a fence or a wait is gone")]
    LostBarrier,
    #[strum(to_string = "a -NOT forbids less")]
    WeakerNot,
    #[strum(to_string = "it takes a line of another function")]
    OtherFunction,
    #[strum(to_string = "an option that the tool rejects")]
    RunOption,
    #[strum(to_string = "another operation")]
    Opcode,
    #[strum(to_string = "another number")]
    Number,
    #[strum(to_string = "another operand")]
    Operand,
    #[strum(to_string = "other text")]
    Text,
    #[strum(to_string = "a line is gone")]
    Removed,
    #[strum(to_string = "a new line")]
    Added,
    #[strum(to_string = "RUN lines that share a directive now differ")]
    Split,
    #[strum(to_string = "the same lines in another order")]
    Order,
    #[strum(to_string = "other registers, one for one")]
    Registers,
    #[strum(to_string = "other numbers of values or labels, one for one")]
    Renumbered,
}

impl Nature {
    pub fn is_regression(self) -> bool {
        self <= Self::OtherFunction
    }

    /// What a report calls it, if the directives alone show it to be a regression.
    pub fn reason(self) -> Option<Reason> {
        Some(match self {
            Self::MoreScratch => Reason::Scratch,
            Self::MoreRegisters => Reason::Registers,
            Self::MoreWaits => Reason::Waits,
            Self::LostFlag => Reason::LostFlags,
            Self::LostConstant => Reason::LostConstant,
            Self::SwappedOperands => Reason::SwappedOperands,
            Self::LostBarrier => Reason::LostBarrier,
            _ => return None,
        })
    }
}

/// One thing that has changed. Equal ones are one decision, wherever they are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Delta {
    pub nature: Nature,
    /// Such as `offset:4 → offset:8`.
    pub change: String,
}

impl Delta {
    pub fn new(nature: Nature, change: impl Into<String>) -> Self {
        Self { nature, change: change.into() }
    }

    pub fn between(nature: Nature, old: &str, new: &str) -> Self {
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
        Self::new(
            nature,
            match (old.is_empty(), new.is_empty()) {
                (true, _) => format!("adds {new}"),
                (_, true) => format!("drops {old}"),
                _ => format!("{old} → {new}"),
            },
        )
    }
}

/// A pattern before and after. One that comes or goes has only one side.
pub type Patterns<'a> = (Option<&'a str>, Option<&'a str>);

/// What has changed in each directive of one function. Those that stay must be listed too, since
/// they tell whether registers have changed one for one.
pub fn deltas(directives: &[Patterns], target: &'static Target) -> Vec<Vec<Delta>> {
    let read = |text| Terms::of(text, target);
    let aligned = Vec::from_iter(
        directives.iter().map(|&(old, new)| Some(Alignment::of(read(old?), read(new?)))),
    );
    let renamings = Renamings::of(aligned.iter().flatten(), target);
    let describe = |(&(old, new), aligned): (&Patterns, &Option<Alignment>)| match aligned {
        Some(_) if old == new => Vec::new(),
        Some(aligned) => in_line(aligned, &renamings),
        None => Vec::from_iter(
            old.or(new).map(|text| whole_line(&Terms::of(text, target), new.is_some())),
        ),
    };
    directives.iter().zip(&aligned).map(describe).collect()
}

fn whole_line(line: &Terms, is_new: bool) -> Delta {
    let name = line.opcode().map_or("", |at| line.all[at].text);
    let has = |text: &str, parts: &[&str]| {
        parts.iter().any(|part| text.to_ascii_lowercase().contains(part))
    };
    let is_barrier =
        has(name, &["barrier", "dmb", "dsb", "fence", "isb", "membar", "sync", "wait"]);
    let nature = match is_new {
        true if is_barrier || has(name, &["nop", "delay", "stall"]) => Nature::MoreWaits,
        true if has(name, &["scratch_"]) || has(line.text, &["spill", "reload"]) => {
            Nature::MoreScratch
        }
        true => Nature::Added,
        false if is_barrier => Nature::LostBarrier,
        false => Nature::Removed,
    };
    let verb = if is_new { "adds" } else { "drops" };
    match name {
        "" => Delta::new(nature, format!("{verb} the line `{}`", line.text.trim())),
        _ => Delta::new(nature, format!("{verb} a line with {name}")),
    }
}

fn in_line(aligned: &Alignment, renamings: &Renamings) -> Vec<Delta> {
    let Alignment { old, new, pairs } = aligned;
    let opcode = old.opcode();
    let is_opcode = |pair: &Pair| opcode.is_some_and(|at| pair.old.contains(&at));
    let mut changed =
        Vec::from_iter(pairs.iter().filter(|pair| old.slice(&pair.old) != new.slice(&pair.new)));
    let mut found = Vec::new();
    let operands = Vec::from_iter(changed.iter().filter(|pair| !is_opcode(pair)));
    let mut before = Vec::from_iter(operands.iter().map(|pair| old.slice(&pair.old)));
    let mut after = Vec::from_iter(operands.iter().map(|pair| new.slice(&pair.new)));
    before.sort_unstable();
    after.sort_unstable();
    if !before.is_empty()
        && before == after
        && !before.iter().all(|name| renamings.has_written(name))
    {
        let name = opcode.map_or("a line", |at| old.all[at].text);
        found.push(Delta::new(Nature::SwappedOperands, format!("swaps operands of {name}")));
        changed.retain(|pair| is_opcode(pair));
    }
    // Punctuation that comes and goes with other changes is no decision of its own.
    let has_word = |pair: &&Pair| {
        let mut terms = old.all[pair.old.clone()].iter().chain(&new.all[pair.new.clone()]);
        terms.any(|term| term.sort != Sort::Mark)
    };
    if !changed.iter().any(has_word) && found.is_empty() {
        let [before, after] = [
            String::from_iter(changed.iter().map(|pair| old.slice(&pair.old))),
            String::from_iter(changed.iter().map(|pair| new.slice(&pair.new))),
        ];
        return vec![match changed.is_empty() {
            true => Delta::new(Nature::Text, "other spacing"),
            false => Delta::between(Nature::Text, &before, &after),
        }];
    }
    changed.retain(has_word);
    let each =
        changed.iter().map(|pair| (in_place(aligned, pair, is_opcode(pair), renamings), *pair));
    let (renamed, others): (Vec<_>, Vec<_>) =
        each.partition(|(delta, _)| delta.nature >= Nature::Registers);
    found.extend(renamed.into_iter().map(|(delta, _)| delta));
    match &others[..] {
        // So many changes are one: the line is another.
        [(_, first), _, .., (_, last)] => {
            let nature = others.iter().map(|(delta, _)| delta.nature).min().unwrap_or(Nature::Text);
            let (before, after) = (first.old.start..last.old.end, first.new.start..last.new.end);
            found.push(Delta::between(nature, old.slice(&before), new.slice(&after)));
        }
        _ => found.extend(others.into_iter().map(|(delta, _)| delta)),
    }
    found.sort();
    found.dedup();
    found
}

fn in_place(aligned: &Alignment, pair: &Pair, is_opcode: bool, renamings: &Renamings) -> Delta {
    let Alignment { old, new, .. } = aligned;
    let sorts = |terms: &[terms::Term]| {
        Vec::from_iter(terms.iter().map(|term| term.sort).filter(|sort| *sort != Sort::Mark))
    };
    let (went, came) = (&old.all[pair.old.clone()], &new.all[pair.new.clone()]);
    let (before, after) = (old.slice(&pair.old), new.slice(&pair.new));
    let nature = match (&sorts(went)[..], &sorts(came)[..]) {
        ([Sort::Number], [Sort::Number]) => return numbers::delta(aligned, pair),
        ([Sort::Register], [Sort::Register]) if renamings.is_one_for_one(before) => {
            return Delta::new(Nature::Registers, "physical registers");
        }
        ([Sort::Value], [Sort::Value]) | ([Sort::Label], [Sort::Label])
            if renamings.is_one_for_one(before) =>
        {
            return Delta::new(Nature::Renumbered, "values and labels");
        }
        ([Sort::Number], [Sort::Register | Sort::Value | Sort::Open]) => Nature::LostConstant,
        _ if is_opcode => Nature::Opcode,
        _ if went.first().is_some_and(|term| old.is_in_comment(term)) => Nature::Text,
        ([Sort::Word, ..], []) => Nature::LostFlag,
        _ if went
            .iter()
            .any(|term| super::ir::is_flag(term.text) && !after.contains(term.text)) =>
        {
            Nature::LostFlag
        }
        ([Sort::Register | Sort::Value | Sort::Label, ..], _) => Nature::Operand,
        _ => Nature::Text,
    };
    Delta::between(nature, before, after)
}

#[cfg(test)]
mod tests {
    use super::Nature::*;
    use super::*;

    fn of(architecture: &str, lines: &[(&str, &str)]) -> Vec<(Nature, String)> {
        let side = |text| Some(text).filter(|text: &&str| !text.is_empty());
        let lines = Vec::from_iter(lines.iter().map(|&(old, new)| (side(old), side(new))));
        let found = deltas(&lines, Target::of(architecture)).concat();
        found.into_iter().map(|delta| (delta.nature, delta.change)).collect()
    }

    #[test]
    fn each_edit_is_named_by_what_changed() {
        for (old, new, nature, change) in [
            ("; ScratchSize: 0", "; ScratchSize: 8", MoreScratch, "ScratchSize: 0 → 8"),
            ("; ScratchSize: 8", "; ScratchSize: 0", Number, "ScratchSize: 8 → 0"),
            (".set f.num_vgpr, 3", ".set f.num_vgpr, 0x10", MoreRegisters, "num_vgpr, 3 → 0x10"),
            ("; Occupancy: 10", "; Occupancy: 8", MoreRegisters, "Occupancy: 10 → 8"),
            ("s_waitcnt vmcnt(2)", "s_waitcnt vmcnt(0)", MoreWaits, "vmcnt(2 → 0"),
            ("s_nop 0", "s_nop 1", MoreWaits, "s_nop 0 → 1"),
            ("", "s_wait_alu 0xfffe", MoreWaits, "adds a line with s_wait_alu"),
            ("s_barrier", "", LostBarrier, "drops a line with s_barrier"),
            ("v_add v0, v1, 4", "v_add v0, v1, -8", Number, "4 → -8"),
            ("load v0, off offset:4", "load v0, off offset:8", Number, "offset:4 → 8"),
            ("store volatile i32 1", "store i32 1", LostFlag, "drops volatile"),
            ("load v0, off glc", "load v0, off", LostFlag, "drops glc"),
            ("v_add v0, 1, v1", "v_add v0, s2, v1", LostConstant, "1 → s2"),
            ("%a = shl i32 %x, 3", "%a = shl i32 %x, %n", LostConstant, "3 → %n"),
            ("sub i32 %x, %y", "sub i32 %y, %x", SwappedOperands, "swaps operands of sub"),
            ("v_sub v0, v0, v1", "v_sub v0, v1, v0", SwappedOperands, "swaps operands of v_sub"),
            ("sub [[A]], [[B]]", "sub [[B]], [[A]]", SwappedOperands, "swaps operands of sub"),
            ("%1:sreg = S_OLD %0", "%1:sreg = S_NEW %0", Opcode, "S_OLD → S_NEW"),
            ("v_mov v[0:1], s4", "v_mov v[2:3], s6", Registers, "physical registers"),
            ("v_add v0, v1, v2", "v_add v0, v1, v1", Operand, "v2 → v1"),
        ] {
            assert_eq!(of("amdgcn", &[(old, new)]), [(nature, change.to_owned())], "{old}");
        }
    }

    #[test]
    fn registers_are_one_for_one_only_if_values_still_flow_alike() {
        let natures = |lines| Vec::from_iter(of("riscv64", lines).into_iter().map(|d| d.0));
        let (first, second) = (("ld a0, 0(sp)", "ld a1, 0(sp)"), ("ld a1, 8(sp)", "ld a0, 8(sp)"));
        let follows = [first, second, ("sub a2, a0, a1", "sub a2, a1, a0")];
        assert_eq!(natures(&follows), [Registers; 3]);
        let stays = [first, ("sd a0, 8(sp)", "sd a0, 8(sp)")];
        assert_eq!(natures(&stays), [Operand]);
    }

    #[test]
    fn a_bare_number_is_never_taken_for_a_register() {
        assert_eq!(of("ppc64", &[("li 3, 4", "li 3, 5")]), [(Number, "4 → 5".to_owned())]);
    }
}
