//! How each target lays out a function, by triple and release. The starts of triples are
//! those that LLVM's scripts know. A target without a row is read by llc's own markers.

use super::headers::{Comment, Follows, Header, Label};
use super::layout::Shape::{self, *};
use super::layout::Step::*;
use super::layout::{Layout, Trim};
use super::scrub::Scrub;
use crate::base::arch::Architecture;
use crate::base::release::{ALL, MAIN, Release, Releases, since, until};

/// Of the rows for a release, the one with the longest start of the triple applies.
#[rustfmt::skip]
const TARGETS: &[(&[&str], Releases, &Layout)] = &[
    (&["amdgcn", "r600"], until(18), &AMDGPU_13),
    (&["amdgcn", "r600"], 19..=19, &AMDGPU_19),
    (&["amdgcn", "r600"], 20..=21, &AMDGPU),
    (&["amdgcn", "r600"], since(22), &AMDGPU_22),
    (&["amdgpu"], since(23), &AMDGPU_22),

    (X86_NAMES, until(15), &X86_13),
    (X86_NAMES, 16..=16, &X86_16),
    (X86_NAMES, since(17), &X86),

    (AARCH64_NAMES, until(14), &AARCH64_13),
    (AARCH64_NAMES, 15..=21, &AARCH64),
    (AARCH64_NAMES, 22..=23, &AARCH64_22),
    (AARCH64_NAMES, since(MAIN), &AARCH64_MAIN),
    (&["arm64ec"], 16..=21, &AARCH64),
    (&["arm64ec"], 22..=23, &AARCH64_22),
    (&["arm64ec"], since(MAIN), &AARCH64_MAIN),
    (&["aarch64-apple-darwin", "aarch64-apple-ios", "arm64-apple-ios"], ALL, &AARCH64_DARWIN),
    (&["arm64e", "arm64_32-apple-ios"], ALL, &AARCH64_DARWIN),
    (&["arm64-apple-macosx"], since(18), &AARCH64_DARWIN),
    (&["arm64_32"], since(19), &AARCH64_DARWIN),
    (&["aarch64-apple-macosx"], since(21), &AARCH64_DARWIN),
    (&["arm64-apple-darwin"], since(22), &AARCH64_DARWIN),

    (ARM_NAMES, until(13), &ARM_13),
    (ARM_NAMES, 14..=20, &arm(Comment::Forbidden)),
    (ARM_NAMES, 21..=21, &arm(Comment::Required)),
    (ARM_NAMES, since(22), &arm(Comment::Optional)),
    (IOS_NAMES, until(20), &ios(Comment::Forbidden)),
    (IOS_NAMES, 21..=21, &ios(Comment::Required)),
    (IOS_NAMES, since(22), &ios(Comment::Optional)),
    (MACHO_NAMES, until(20), &macho(Comment::Forbidden)),
    (MACHO_NAMES, 21..=21, &macho(Comment::Required)),
    (MACHO_NAMES, since(22), &macho(Comment::Optional)),
    (&["thumbv7em-apple-none-macho"], since(23), &macho(Comment::Optional)),
    (&["thumbv7-apple-darwin"], until(20), &thumb_darwin(Comment::Forbidden)),
    (&["thumbv7-apple-darwin"], 21..=21, &thumb_darwin(Comment::Required)),
    (&["thumbv7-apple-darwin"], since(22), &thumb_darwin(Comment::Optional)),
    (&["thumbv7s-apple-darwin"], until(20), &thumbs_darwin(Comment::Forbidden)),
    (&["thumbv7s-apple-darwin"], 21..=21, &thumbs_darwin(Comment::Required)),
    (&["thumbv7s-apple-darwin"], since(22), &thumbs_darwin(Comment::Optional)),
    (&["armv7-apple-darwin"], until(21), &Layout { header: Header::Never, ..ARM_DARWIN }),
    (&["armv7-apple-darwin", "armv7k-apple-watchos", "thumbv7k-apple-watchos"], since(22), &ARM_DARWIN),

    (&["riscv32", "riscv64"], until(13), &RISCV_13),
    (&["riscv32", "riscv64"], since(14), &RISCV),
    (&["riscv32-apple-none-macho"], since(23), &RISCV_MACHO),
    (&["powerpc", "ppc32"], ALL, &POWERPC),
    (&["ppc64"], since(16), &POWERPC),
    (&["mips"], until(13), &MIPS_13),
    (&["mips"], since(14), &MIPS),
    (&["s390x"], until(15), &Layout { prologue: &[One(START)], ..SYSTEMZ }),
    (&["s390x"], since(16), &SYSTEMZ),
    (&["loongarch32", "loongarch64"], since(15), &LOONGARCH),
    (&["nvptx"], since(15), &NVPTX),
    (&["wasm32"], until(23), &WASM),
    (&["wasm64"], 16..=23, &WASM),
    (&["wasm32", "wasm64"], since(MAIN), &WASM_MAIN),
    (&["hexagon"], ALL, &Layout { trim: Trim::LineBreak, ..plain("//") }),
    (&["ve"], since(14), &RISCV),
    (&["sparc"], ALL, &plain("!")),
    (&["avr", "msp430"], ALL, &Layout { trim: Trim::LineBreak, ..plain(";") }),
    (&["bpf"], since(16), &Layout { prologue: &[Maybe(START)], ..plain("#") }),
    (&["lanai"], ALL, &Layout { prologue: &[Maybe(START)], ..plain("!") }),
    (&["m68k"], until(13), &plain(";")),
    (&["m68k"], since(14), &Layout { prologue: &[Maybe(LocalLabel), Maybe(LocalType)], ..plain(";") }),
    (&["csky"], since(14), &Layout { scrub: Scrub::Arm, ..LOONGARCH }),
    (&["xtensa"], since(20), &XTENSA),
];

/// The scripts take `-march` for the triple only if it starts like this, and else assume X86.
const KNOWN_MARCHES: &[(&str, Releases)] = &[
    ("amdgcn", ALL),
    ("r600", ALL),
    ("mips", ALL),
    ("sparc", ALL),
    ("hexagon", ALL),
    ("ve", since(14)),
    ("nvptx64", since(20)),
];

/// The layout by which a release's script reads this triple. `None` where the script gives up.
pub fn layout(triple: &str, release: Release) -> Option<&'static Layout> {
    let rows = TARGETS.iter().filter(|(_, releases, _)| release.is_in(releases));
    let starts = rows.flat_map(|(starts, _, layout)| starts.iter().map(move |s| (*s, *layout)));
    starts.filter(|(start, _)| triple.starts_with(start)).max_by_key(|row| row.0.len()).map(|r| r.1)
}

/// The layout that suits a triple best, whether or not the script would choose it.
pub fn best_layout(triple: &str, release: Release, is_verbose: bool) -> Option<&'static Layout> {
    if triple.starts_with("nvptx") && !is_verbose {
        return Some(&Layout { ends: &[ClosingBrace], ..NVPTX });
    }
    let usual = || layout(Architecture::of(triple)?.usual_spelling(), Release::nearest(MAIN));
    layout(triple, release).or_else(|| layout(triple, Release::nearest(MAIN))).or_else(usual)
}

/// The triple that a release's script makes of `-march`.
pub fn triple_for_march(march: &str, release: Release) -> &'static str {
    let mut known = KNOWN_MARCHES.iter().filter(|(_, releases)| release.is_in(releases));
    known.find(|(start, _)| march.starts_with(start)).map_or("x86", |row| row.0)
}

const X86_NAMES: &[&str] = &["x86", "i386", "i686"];
const AARCH64_NAMES: &[&str] = &["aarch64", "arm64"];
const ARM_NAMES: &[&str] = &["arm", "thumb"];
const IOS_NAMES: &[&str] = &["armv7-apple-ios", "thumbv7-apple-ios"];
const MACHO_NAMES: &[&str] = &["thumb-macho", "thumbv5-macho"];

const START: Shape = Is(".cfi_startproc");
const END: Shape = Is(".cfi_endproc");
const BEGIN_LABEL: Shape = Starts(&[".Lfunc_begin", "Lfunc_begin"]);

/// `f:  # @f` or `_f:  # @f`, with the target's comment marker.
const fn label(marker: &'static str) -> Label {
    Label {
        marker,
        comment: Comment::Required,
        leads: &["_", ""],
        names: |_| true,
        tails: &[""],
        follows: Follows::Anything,
    }
}

/// Everything from the label to `.Lfunc_end`.
const fn plain(marker: &'static str) -> Layout {
    Layout {
        header: Header::Label(label(marker)),
        prologue: &[],
        ends: &[EndLabel],
        epilogue: None,
        trim: Trim::BlankLines,
        scrub: Scrub::Space,
    }
}

const fn amdgpu(comment: Comment, follows: Follows, leads: &'static [&'static str]) -> Layout {
    Layout {
        header: Header::Label(Label { comment, follows, leads, ..label(";") }),
        ends: &[EndLabel, Starts(&[".section"])],
        ..plain(";")
    }
}
const AMDGPU_13: Layout = amdgpu(Comment::Required, Follows::Anything, &["_", ""]);
const AMDGPU_19: Layout = amdgpu(Comment::Optional, Follows::Type, &["_", ""]);
const AMDGPU: Layout = amdgpu(Comment::Optional, Follows::TypeOrKernel, &["_", ""]);
const AMDGPU_22: Layout = amdgpu(Comment::Optional, Follows::TypeOrKernel, &["_", ".L", ""]);

const X86_FRAME: Shape = Starts(&[".cfi_startproc", ".seh_proc"]);
const X86: Layout = Layout {
    prologue: &[
        Maybe(BEGIN_LABEL),
        Maybe(LocalLabel),
        Maybe(LocalType),
        Any(Starts(&[
            ".cfi_startproc",
            ".cfi_personality",
            ".cfi_lsda",
            ".seh_proc",
            ".seh_handler",
        ])),
        At(BlockComment('#')),
    ],
    ends: &[
        SizedLabel,
        Starts(&[".cfi_endproc", ".globl", ".comm", ".section", ".subsection"]),
        EndComment("#"),
    ],
    scrub: Scrub::X86,
    ..plain("#")
};
const X86_13: Layout = Layout {
    prologue: &[Maybe(BEGIN_LABEL), Maybe(LocalLabel), Maybe(X86_FRAME), At(BlockComment('#'))],
    ..X86
};
const X86_16: Layout = Layout {
    prologue: &[
        Maybe(BEGIN_LABEL),
        Maybe(LocalLabel),
        Maybe(LocalType),
        Maybe(X86_FRAME),
        At(BlockComment('#')),
    ],
    ..X86
};

const AARCH64_LABEL: Label = Label { tails: &["", " Function", " Tail Call"], ..label("//") };
const AARCH64: Layout = Layout {
    header: Header::Label(AARCH64_LABEL),
    prologue: &[Maybe(START)],
    ends: &[EndLabel, EndComment("//")],
    scrub: Scrub::Arm,
    ..plain("//")
};
const AARCH64_13: Layout = Layout { ends: &[EndLabel], trim: Trim::LineBreak, ..AARCH64 };
const fn aarch64_22(names: fn(&str) -> bool) -> Layout {
    let label = Label { comment: Comment::Optional, leads: &[""], names, ..AARCH64_LABEL };
    Layout { header: Header::Label(label), ..AARCH64 }
}
const AARCH64_22: Layout =
    aarch64_22(|name| starts_with_letter(name.strip_prefix('_').unwrap_or(name)));
const AARCH64_MAIN: Layout = aarch64_22(|name| starts_with_letter(name.trim_start_matches('_')));

fn starts_with_letter(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
}

const AARCH64_DARWIN: Layout = Layout {
    header: Header::Label(Label { leads: &["_"], ..label(";") }),
    prologue: &[MaybeWithSpace(START)],
    ends: &[EndComment(";")],
    epilogue: Some(END),
    trim: Trim::Nothing,
    scrub: Scrub::Arm,
};

const fn arm_named(comment: Comment, names: fn(&str) -> bool) -> Layout {
    Layout {
        header: Header::Label(Label { comment, leads: &[""], names, ..label("@") }),
        prologue: &[Maybe(LocalLabel), Maybe(LocalType), One(Is(".fnstart"))],
        trim: Trim::Nothing,
        scrub: Scrub::Arm,
        ..plain("@")
    }
}
const fn arm(comment: Comment) -> Layout {
    arm_named(comment, |name| name.chars().all(|c| c.is_ascii_alphanumeric() || "_$".contains(c)))
}
const ARM_13: Layout = Layout {
    prologue: &[One(Is(".fnstart"))],
    trim: Trim::LineBreak,
    ..arm_named(Comment::Forbidden, |name| {
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
};

const fn ios(comment: Comment) -> Layout {
    Layout {
        header: Header::Label(Label { comment, leads: &["_"], ..label("@") }),
        prologue: &[],
        ends: &[EndComment("@")],
        epilogue: None,
        trim: Trim::Nothing,
        scrub: Scrub::Arm,
    }
}
const fn thumb_darwin(comment: Comment) -> Layout {
    Layout { trim: Trim::LineBreak, ..ios(comment) }
}
const fn thumbs_darwin(comment: Comment) -> Layout {
    Layout { ends: &[Is(".data_region")], ..thumb_darwin(comment) }
}
const fn macho(comment: Comment) -> Layout {
    Layout { prologue: &[MaybeWithSpace(START)], ends: &[END], ..thumb_darwin(comment) }
}
const ARM_DARWIN: Layout = Layout {
    header: Header::Announced { leads: &["_"], names: |_| true, on: ".globl" },
    ..ios(Comment::Optional)
};

const RISCV: Layout = Layout {
    prologue: &[Maybe(LocalLabel), Maybe(LocalType), Maybe(BEGIN_LABEL), Seek(BlockComment('#'))],
    ..plain("#")
};
const RISCV_13: Layout =
    Layout { prologue: &[Maybe(LocalLabel), Maybe(BEGIN_LABEL), Seek(BlockComment('#'))], ..RISCV };
const RISCV_MACHO: Layout = Layout {
    prologue: &[Maybe(START), At(BlockComment(';'))],
    ends: &[EndComment(";")],
    epilogue: Some(END),
    ..plain(";")
};
const LOONGARCH: Layout =
    Layout { prologue: &[Maybe(BEGIN_LABEL), Seek(BlockComment('#'))], ..plain("#") };

const POWERPC: Layout = Layout {
    header: Header::Announced {
        leads: &["", "_", "."],
        names: |n| !n.contains(['.', ':']),
        on: "",
    },
    prologue: &[SeekHash],
    ends: &[EndLabel, NamedEndLabel],
    epilogue: Some(Starts(&[".long", ".quad", ".byte", ".vbyte"])),
    trim: Trim::LineBreak,
    scrub: Scrub::PowerPc,
};

const MIPS_FRAME: Shape = Starts(&[".frame", ".mask", ".fmask", ".set"]);
const MIPS: Layout = Layout {
    prologue: &[
        Seek(Starts(&[".frame", ".mask", ".fmask", ".set", ".Ltmp", "Ltmp"])),
        Maybe(Starts(&[".Ltmp", "Ltmp"])),
        Seek(MIPS_FRAME),
        Any(MIPS_FRAME),
    ],
    ends: &[Starts(&[".end"])],
    epilogue: Some(Starts(&[".set"])),
    trim: Trim::LineBreak,
    ..plain("#")
};
const MIPS_13: Layout = Layout { prologue: &[Seek(MIPS_FRAME), Any(MIPS_FRAME)], ..MIPS };

const SYSTEMZ: Layout = Layout { prologue: &[Maybe(START)], trim: Trim::LineBreak, ..plain("#") };

const NVPTX: Layout =
    Layout { header: Header::Signature, ends: &[EndComment("//")], ..plain("//") };

const WASM: Layout = Layout { ends: &[EndLabel, Starts(&["end_function"])], ..plain("#") };
const WASM_MAIN: Layout = Layout {
    header: Header::Label(Label {
        comment: Comment::Optional,
        leads: &[""],
        names: |name| !name.starts_with(['.', '#']),
        ..label("#")
    }),
    ..WASM
};

const XTENSA: Layout = Layout {
    header: Header::Label(Label { leads: &[""], ..label("#") }),
    trim: Trim::LineBreak,
    ..plain("#")
};
