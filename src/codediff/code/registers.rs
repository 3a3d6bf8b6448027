//! The names of registers, target by target. Each function reads one word of an instruction.
//!
//! Registers with a fixed role, such as the stack pointer, are left out: using another is no rename.

use crate::base::text::take_while;

/// A register as a range of units, so that overlaps show. ARM's `d1` has the class `d`, and is the
/// units 2 and 3 of the bank `s`, which it shares with `s2`, `s3` and `q0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register<'a> {
    /// Only a register of the same class and width can take its place.
    pub class: &'a str,
    /// It is `width` units of a bank, from `first`. Registers that overlap share units.
    pub bank: &'a str,
    pub first: u32,
    pub width: u32,
}

/// More units than any register has.
const MAX_WIDTH: u32 = 64;

impl<'a> Register<'a> {
    fn new(class: &'a str, bank: &'a str, first: u32) -> Self {
        Self { class, bank, first, width: 1 }
    }

    /// A register that overlaps no other.
    pub fn named(class: &'a str, name: &'a str) -> Self {
        Self::new(class, name, 0)
    }

    pub fn units(self) -> impl Iterator<Item = (&'a str, u32)> {
        let end = self.first.saturating_add(self.width.min(MAX_WIDTH));
        (self.first..end).map(move |index| (self.bank, index))
    }

    pub fn last(self) -> u32 {
        self.first.saturating_add(self.width - 1)
    }
}

/// `v12` as `v` and 12.
fn split(word: &str) -> Option<(&str, u32)> {
    let (letters, digits) = take_while(word, |c| !c.is_ascii_digit());
    Some((letters, digits.parse().ok()?))
}

/// One letter and a number. BPF's `w1` is the lower half of `r1`.
pub fn numbered(word: &str) -> Option<Register<'_>> {
    let (letter, number) = split(word).filter(|(letter, _)| letter.len() == 1)?;
    Some(Register::new(letter, if letter == "w" { "r" } else { letter }, number))
}

/// `$a0` or `%r2`. The opcode says which class it takes.
pub fn with_sigil(word: &str) -> Option<Register<'_>> {
    const FIXED: &[&str] = &["sp", "zero", "ra", "gp", "pc", "g0", "hi", "lo"];
    let name = word.strip_prefix(['$', '%']).filter(|name| !FIXED.contains(name))?;
    match split(name) {
        // WebAssembly's stack, and the vector registers that hold floating-point ones.
        Some(("push" | "pop", number)) => Some(Register::new("", "stack", number)),
        Some(("f" | "fa" | "w" | "vr" | "xr", number)) => Some(Register::new("", "v", number)),
        Some((letters, number)) => Some(Register::new("", letters, number)),
        None => (name == "fp").then(|| Register::named("", name)),
    }
}

pub fn aarch64(word: &str) -> Option<Register<'_>> {
    let (class, number) = split(word)?;
    let bank = match class {
        "w" | "x" => "x",
        "b" | "h" | "s" | "d" | "q" | "v" | "z" => "v",
        "p" | "pn" => "p",
        _ => return None,
    };
    Some(Register::new(class, bank, number))
}

/// `v4`, `s[4:7]`, or MIR's `vgpr4_vgpr5` and `vgpr4_lo16`.
pub fn amdgpu(word: &str) -> Option<Register<'_>> {
    let bank = word.get(..1).filter(|bank| matches!(*bank, "v" | "s" | "a"))?;
    let rest = &word[1..];
    let (first, width) = if let Some(range) = rest.strip_prefix('[') {
        let (first, last) = range.strip_suffix(']')?.split_once(':')?;
        let (first, last): (u32, u32) = (first.parse().ok()?, last.parse().ok()?);
        (first, last.checked_sub(first)?.checked_add(1)?)
    } else if let Some(tuple) = rest.strip_prefix("gpr") {
        let width = tuple.split('_').skip(1).filter(|part| part.contains("gpr")).count() + 1;
        (tuple.split('_').next()?.parse().ok()?, u32::try_from(width).ok()?)
    } else {
        (rest.parse().ok()?, 1)
    };
    Some(Register { class: bank, bank, first, width })
}

pub fn arm(word: &str) -> Option<Register<'_>> {
    let (class, number) = if word == "lr" { ("r", 14) } else { split(word)? };
    let (bank, width) = match class {
        "r" => ("r", 1),
        "s" => ("s", 1),
        "d" => ("s", 2),
        "q" => ("s", 4),
        _ => return None,
    };
    Some(Register { class, bank, first: number.checked_mul(width)?, width })
}

/// By default a register is a bare number. A small constant is then taken for a register too,
/// which at worst hides that a change is only a rename.
pub fn powerpc(word: &str) -> Option<Register<'_>> {
    // There are 64 VSX registers. `f0` is part of `vs0`, and `v0` is `vs32`.
    let (class, number) = split(word).filter(|(_, number)| *number < 64)?;
    match class {
        "" | "r" | "x" => Some(Register::new(class, "r", number)),
        "f" | "vs" => Some(Register::new("vs", "vs", number)),
        "v" => Some(Register::new("vs", "vs", number + 32)),
        "cr" | "acc" | "vsp" => Some(Register::new(class, class, number)),
        _ => None,
    }
}

pub fn riscv(word: &str) -> Option<Register<'_>> {
    let (bank, number) = if word == "ra" { ("x", 1) } else { split(word)? };
    let class = match bank {
        // `zero` and `sp`.
        "x" if number == 0 || number == 2 => return None,
        "a" | "s" | "t" | "x" => "x",
        "fa" | "fs" | "ft" | "f" => "f",
        "v" => "v",
        _ => return None,
    };
    Some(Register::new(class, bank, number))
}

pub fn x86(word: &str) -> Option<Register<'_>> {
    /// The suffixes of `r8`, `r8d`, `r8w` and `r8b`, which serve as the classes of all widths.
    const WIDTHS: [&str; 4] = ["", "d", "w", "b"];
    const LEGACY: [[&str; 4]; 7] = [
        ["rax", "eax", "ax", "al"],
        ["rbx", "ebx", "bx", "bl"],
        ["rcx", "ecx", "cx", "cl"],
        ["rdx", "edx", "dx", "dl"],
        ["rsi", "esi", "si", "sil"],
        ["rdi", "edi", "di", "dil"],
        ["rbp", "ebp", "bp", "bpl"],
    ];
    let name = word.strip_prefix('%').unwrap_or(word);
    let stem = name.strip_suffix(['d', 'w', 'b']).unwrap_or(name);
    match split(stem) {
        Some(("r", number)) => Some(Register::new(&name[stem.len()..], "r", number)),
        Some((class @ ("xmm" | "ymm" | "zmm"), number)) => Some(Register::new(class, "v", number)),
        Some((class @ ("k" | "mm" | "tmm"), number)) => Some(Register::new(class, class, number)),
        Some(_) => None,
        None => LEGACY.iter().find_map(|names| {
            let width = names.iter().position(|&own| own == name)?;
            Some(Register::named(WIDTHS[width], names[0]))
        }),
    }
}
