//! What must be known of each target's assembly. A target that is not listed is still counted.

use super::registers::{self, Register};

#[derive(Debug)]
pub struct Target {
    /// As LLVM names its back end.
    pub name: &'static str,
    /// How its triples start.
    architectures: &'static [&'static str],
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

const fn target(
    name: &'static str,
    architectures: &'static [&'static str],
    register: fn(&str) -> Option<Register<'_>>,
) -> Target {
    Target {
        name,
        architectures,
        register,
        writes_last: false,
        is_algebraic: false,
        writes_none: &["st", "cmp", "push"],
        writes_two: &[],
        updates: &[],
    }
}

static UNKNOWN: Target = target("unknown", &[], registers::with_sigil);

#[rustfmt::skip]
static TARGETS: &[Target] = &[
    Target {
        writes_none: &["st", "cmp", "cmn", "ccm", "fcmp", "tst", "cb", "tbz", "tbnz", "br", "blr"],
        writes_two: &["ldp", "ldnp", "ldxp", "ldaxp", "ldadd", "ldclr", "ldset", "ldeor", "swp"],
        ..target("AArch64", &["aarch64", "arm64"], registers::aarch64)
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
        ..target("AMDGPU", &["amdgcn", "amdgpu"], registers::amdgpu)
    },
    Target {
        writes_none: &["st", "vst", "cmp", "cmn", "vcmp", "tst", "teq", "cb", "push", "vpush", "bx"],
        writes_two: &["ldrd", "ldrexd", "ldm", "vldm", "umull", "smull"],
        ..target("ARM", &["arm", "thumb"], registers::arm)
    },
    target("AVR", &["avr"], registers::numbered),
    Target { is_algebraic: true, ..target("BPF", &["bpf"], registers::numbered) },
    Target { is_algebraic: true, ..target("Hexagon", &["hexagon"], registers::numbered) },
    Target { writes_last: true, ..target("Lanai", &["lanai"], registers::with_sigil) },
    Target {
        writes_none: &["st", "fst", "vst", "xvst", "beq", "bne", "blt", "bge", "jr"],
        ..target("LoongArch", &["loongarch"], registers::with_sigil)
    },
    Target { writes_last: true, ..target("M68k", &["m68k"], registers::with_sigil) },
    Target {
        writes_none: &["sw", "sd", "sh", "sb", "st", "beq", "bne", "bg", "bl", "jr", "mt"],
        writes_two: &["mtc", "dmtc", "mthc"],
        ..target("Mips", &["mips"], registers::with_sigil)
    },
    Target { writes_last: true, ..target("MSP430", &["msp430"], registers::numbered) },
    target("NVPTX", &["nvptx"], registers::with_sigil),
    target("PowerPC", &["powerpc", "ppc"], registers::powerpc),
    target("R600", &["r600"], registers::numbered),
    Target {
        writes_none: &[
            "sw", "sd", "sb", "fsw", "fsd", "fsh", "vse8", "vse16", "vse32", "vse64",
            "beq", "bne", "blt", "bge", "bgt", "ble", "jr",
        ],
        ..target("RISCV", &["riscv"], registers::riscv)
    },
    Target { writes_last: true, ..target("Sparc", &["sparc"], registers::with_sigil) },
    target("SystemZ", &["s390x", "systemz"], registers::with_sigil),
    target("VE", &["ve"], registers::with_sigil),
    target("WebAssembly", &["wasm"], registers::with_sigil),
    Target {
        writes_last: true,
        writes_none: &["cmpb", "cmpw", "cmpl", "cmpq", "test", "ucomi", "vucomi", "push", "call", "jmp"],
        updates: &[
            "add", "adc", "sub", "sbb", "andb", "andw", "andl", "andq", "andp", "or", "xor",
            "neg", "not", "inc", "dec", "shlb", "shll", "shlq", "shrb", "shrl", "shrq",
            "sarb", "sarl", "sarq", "cmov", "mulp", "muls", "div", "idiv", "padd", "psub",
            "pmul", "pand", "por", "pxor", "pcmp", "pack", "psll", "psr",
        ],
        ..target("X86", &["x86", "i386", "i486", "i586", "i686", "amd64"], registers::x86)
    },
    target("XCore", &["xcore"], registers::numbered),
    target("Xtensa", &["xtensa"], registers::numbered),
];

impl Target {
    /// The target of a triple's first part, or of `-march`.
    pub fn of(architecture: &str) -> &'static Self {
        let is_it = |target: &&Self| starts_with_any(architecture, target.architectures);
        TARGETS.iter().find(is_it).unwrap_or(&UNKNOWN)
    }

    pub fn is_amdgpu(&self) -> bool {
        self.name == "AMDGPU"
    }
}

pub fn starts_with_any(word: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| word.starts_with(start))
}
