//! What must be known of each target's assembly. A target that is not listed is still counted.

use super::registers::{self, Register};
use crate::base::arch::Architecture;

#[derive(Debug)]
pub struct Target {
    /// The name of its [`Architecture`].
    pub name: &'static str,
    pub register: fn(&str) -> Option<Register<'_>>,
    /// Whether an instruction writes its last operand, rather than its first.
    pub writes_last: bool,
    /// Whether an instruction reads like `r0 = add(r1,r2)`.
    pub is_algebraic: bool,
    /// The starts of the opcodes that write none of their operands, and of those that write two.
    pub writes_none: &'static [&'static str],
    pub writes_two: &'static [&'static str],
    /// The starts of the opcodes that read the operand which they write.
    pub updates: &'static [&'static str],
}

const fn target(name: &'static str, register: fn(&str) -> Option<Register<'_>>) -> Target {
    Target {
        name,
        register,
        writes_last: false,
        is_algebraic: false,
        writes_none: &["st", "cmp", "push"],
        writes_two: &[],
        updates: &[],
    }
}

static UNKNOWN: Target = target("unknown", registers::with_sigil);

#[rustfmt::skip]
static TARGETS: &[Target] = &[
    Target {
        writes_none: &["st", "cmp", "cmn", "ccm", "fcmp", "tst", "cb", "tbz", "tbnz", "br", "blr"],
        writes_two: &["ldp", "ldnp", "ldxp", "ldaxp", "ldadd", "ldclr", "ldset", "ldeor", "swp"],
        ..target("AArch64", registers::aarch64)
    },
    Target {
        writes_none: &[
            "buffer_store", "flat_store", "global_store", "scratch_store", "image_store",
            "ds_write", "ds_store", "s_cmp", "s_bitcmp", "s_setpc", "v_cmpx",
        ],
        writes_two: &[
            "v_add_co", "v_addc", "v_sub_co", "v_subb", "v_subrev_co", "v_div_scale",
            "v_mad_u64", "v_mad_i64", "v_mad_co",
        ],
        updates: &["v_mac", "v_fmac", "v_dual_fmac", "s_addk", "s_mulk"],
        ..target("AMDGPU", registers::amdgpu)
    },
    Target {
        writes_none: &["st", "vst", "cmp", "cmn", "vcmp", "tst", "teq", "cb", "push", "vpush", "bx"],
        writes_two: &["ldrd", "ldrexd", "ldm", "vldm", "umull", "smull"],
        ..target("ARM", registers::arm)
    },
    target("AVR", registers::numbered),
    Target { is_algebraic: true, ..target("BPF", registers::numbered) },
    Target { is_algebraic: true, ..target("Hexagon", registers::numbered) },
    Target { writes_last: true, ..target("Lanai", registers::with_sigil) },
    Target {
        writes_none: &["st", "fst", "vst", "xvst", "beq", "bne", "blt", "bge", "jr"],
        ..target("LoongArch", registers::with_sigil)
    },
    Target { writes_last: true, ..target("M68k", registers::with_sigil) },
    Target {
        writes_none: &["sw", "sd", "sh", "sb", "st", "beq", "bne", "bg", "bl", "jr", "mt"],
        writes_two: &["mtc", "dmtc", "mthc"],
        ..target("Mips", registers::with_sigil)
    },
    Target { writes_last: true, ..target("MSP430", registers::numbered) },
    target("NVPTX", registers::with_sigil),
    target("PowerPC", registers::powerpc),
    target("R600", registers::numbered),
    Target {
        writes_none: &[
            "sw", "sd", "sb", "fsw", "fsd", "fsh", "vse8", "vse16", "vse32", "vse64",
            "beq", "bne", "blt", "bge", "bgt", "ble", "jr",
        ],
        ..target("RISCV", registers::riscv)
    },
    Target { writes_last: true, ..target("Sparc", registers::with_sigil) },
    target("SystemZ", registers::with_sigil),
    target("VE", registers::with_sigil),
    target("WebAssembly", registers::with_sigil),
    Target {
        writes_last: true,
        writes_none: &["cmpb", "cmpw", "cmpl", "cmpq", "test", "ucomi", "vucomi", "push", "call", "jmp"],
        updates: &[
            "add", "adc", "sub", "sbb", "andb", "andw", "andl", "andq", "andp", "or", "xor",
            "neg", "not", "inc", "dec", "shlb", "shll", "shlq", "shrb", "shrl", "shrq",
            "sarb", "sarl", "sarq", "cmov", "mulp", "muls", "div", "idiv", "padd", "psub",
            "pmul", "pand", "por", "pxor", "pcmp", "pack", "psll", "psr",
        ],
        ..target("X86", registers::x86)
    },
    target("XCore", registers::numbered),
    target("Xtensa", registers::numbered),
];

impl Target {
    /// The target of a triple's first part, or of `-march`.
    pub fn of(architecture: &str) -> &'static Self {
        let name = Architecture::of(architecture).map(|known| known.name);
        TARGETS.iter().find(|target| Some(target.name) == name).unwrap_or(&UNKNOWN)
    }

    pub fn is_amdgpu(&self) -> bool {
        self.name == "AMDGPU"
    }
}

pub fn starts_with_any(word: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| word.starts_with(start))
}
