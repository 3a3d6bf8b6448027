//! The architectures that LLVM has. A new target is a new row.

use super::text::{is_word, take_while};

#[derive(Debug, PartialEq, Eq)]
pub struct Architecture {
    /// As LLVM names its back end.
    pub name: &'static str,
    /// The word before `-registered-target` in lit's feature.
    pub feature: &'static str,
    /// The words that its own flags start with, as in `-amdgpu-enable-vopd`.
    flag_words: &'static str,
    /// What a triple or `-march` may start with, the usual one first. `*` stands for a version.
    spellings: &'static str,
}

const fn row(
    name: &'static str,
    feature: &'static str,
    flag_words: &'static str,
    spellings: &'static str,
) -> Architecture {
    Architecture { name, feature, flag_words, spellings }
}

#[rustfmt::skip]
static ARCHITECTURES: &[Architecture] = &[
    row("AArch64", "aarch64", "aarch64", "aarch64 aarch64_be aarch64_32 arm64 arm64_32 arm64e arm64ec"),
    row("AMDGPU", "amdgpu", "amdgpu amdgcn", "amdgcn amdgpu*"),
    row("ARC", "arc", "", "arc"),
    row("ARM", "arm", "arm", "arm armeb armv* armebv* thumb thumbeb thumbv* thumbebv* xscale"),
    row("AVR", "avr", "", "avr"),
    row("BPF", "bpf", "", "bpf bpfeb bpfel"),
    row("CSKY", "csky", "", "csky"),
    row("DirectX", "directx", "", "dxil dxilv*"),
    row("Hexagon", "hexagon", "", "hexagon"),
    row("Lanai", "lanai", "", "lanai"),
    row("LoongArch", "loongarch", "", "loongarch64 loongarch32"),
    row("M68k", "m68k", "", "m68k"),
    row("Mips", "mips", "", "mips mipsel mipseb mips64 mips64el mips64r6* mipsr6* mipsn32* mipsisa*"),
    row("MSP430", "msp430", "", "msp430"),
    row("NVPTX", "nvptx", "", "nvptx nvptx64"),
    row("PowerPC", "powerpc", "ppc", "powerpc powerpcle powerpcspe powerpc64 powerpc64le ppc ppcle ppc32 ppc32le ppc64 ppc64le"),
    row("R600", "amdgpu", "", "r600"),
    row("RISCV", "riscv", "riscv", "riscv64 riscv64be riscv32 riscv32be"),
    row("Sparc", "sparc", "", "sparc sparcel sparcv9 sparc64"),
    row("SPIRV", "spirv", "", "spirv*"),
    row("SystemZ", "systemz", "", "s390x systemz"),
    row("VE", "ve", "", "ve"),
    row("WebAssembly", "webassembly", "", "wasm32 wasm64"),
    row("X86", "x86", "x86", "x86 x86_64 x86_64h amd64 i386 i486 i586 i686 i786"),
    row("XCore", "xcore", "", "xcore"),
    row("Xtensa", "xtensa", "", "xtensa"),
];

impl Architecture {
    /// The architecture that a triple or the value of `-march` starts with.
    pub fn of(triple: &str) -> Option<&'static Self> {
        let (written, _) = take_while(triple, |c| is_word(c) || c == '.');
        let is_written = |spelling: &str| match spelling.strip_suffix('*') {
            Some(start) => written.starts_with(start),
            None => written == spelling,
        };
        ARCHITECTURES.iter().find(|row| row.spellings.split(' ').any(is_written))
    }

    pub fn usual_spelling(&self) -> &'static str {
        take_while(self.spellings, is_word).0
    }

    /// Whether this part of a flag's name only says which target owns the flag.
    pub fn is_flag_word(word: &str) -> bool {
        ARCHITECTURES.iter().any(|row| row.flag_words.split_whitespace().any(|own| own == word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_triple_names_its_architecture_in_whole() {
        let name = |triple| Architecture::of(triple).map(|architecture| architecture.name);
        assert_eq!(name("arm64_32-apple-ios"), Some("AArch64"));
        assert_eq!(name("thumbv8.1m.main-none-eabi"), Some("ARM"));
        assert_eq!(name("xscale"), Some("ARM"));
        assert_eq!(name("x86-64"), Some("X86"));
        assert_eq!(name("i786-pc-linux"), Some("X86"));
        assert_eq!([name("riscv"), name("vendor"), name("")], [None; 3]);
    }
}
