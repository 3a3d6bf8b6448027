//! Every option, with its name, its values and its help.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    PrintFixedStack,
    Function,
    ExtraScrub,
    ScrubSp,
    ScrubRip,
    KeepMemShuffle,
    Tool,
    DefaultMarch,
    PreserveNames,
    FunctionSignature,
    ScrubAttributes,
    CheckAttributes,
    CheckGlobals,
    InstructionComments,
    ResetVariableNames,
    ClangArguments,
    Functions,
    X86ExtraScrub,
    Unique,
    Sort,
    Filter,
    FilterOut,
    FilterOutAfter,
    GeneratedFunctions,
    ForceUpdate,
    Enabled,
    ReplaceValueRegex,
    IrNamePrefix,
    GlobalValueRegex,
    GlobalHexValueRegex,
    Trailer,
    Version,

    LlcBinary,
    Verbose,
    UpdateOnly,
    RemoveCommonPrefixes,
    Warnings,
}

impl Key {
    pub fn is_filter(self) -> bool {
        matches!(self, Self::Filter | Self::FilterOut | Self::FilterOutAfter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// No value: the option sets its key to this.
    Switch(bool),
    One(&'static str),
    Many(&'static str),
    /// One of these words. Without one, the last.
    Choice(&'static [&'static str]),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Spec {
    pub name: &'static str,
    pub key: Key,
    pub takes: Takes,
    pub help: &'static str,
}

const fn spec(name: &'static str, key: Key, takes: Takes, help: &'static str) -> Spec {
    Spec { name, key, takes, help }
}

const ON: Takes = Takes::Switch(true);
const OFF: Takes = Takes::Switch(false);

#[rustfmt::skip]
pub const SPECS: &[Spec] = &[
    spec("function", Key::Function, Takes::One("NAME"), "Update only this function; never saved in the NOTE"),
    spec("filter", Key::Filter, Takes::One("REGEX"), "Check only the lines that match; the first filter that matches a line decides"),
    spec("filter-out", Key::FilterOut, Takes::One("REGEX"), "Do not check the lines that match"),
    spec("filter-out-after", Key::FilterOutAfter, Takes::One("REGEX"), "End each function's checks at the first line that matches"),
    spec("include-generated-funcs", Key::GeneratedFunctions, ON, "Also check functions that the compiler creates"),
    spec("print-fixed-stack", Key::PrintFixedStack, ON, "MIR: also check the fixed stack"),
    spec("no-generate-body-for-unused-prefixes", Key::Trailer, OFF, "Write no list of unused prefixes"),
    spec("version", Key::Version, Takes::One("N"), "The format version to save in the NOTE"),
    spec("tool", Key::Tool, Takes::One("NAME"), "Treat this program as another llc, opt or llvm-mc"),
    spec("default-march", Key::DefaultMarch, Takes::One("ARCH"), "The architecture of RUN lines that name none"),
    spec("unique", Key::Unique, ON, "llvm-mc: remove input lines that repeat an earlier one"),
    spec("sort", Key::Sort, ON, "llvm-mc: sort the input lines"),
    spec("x86_scrub_sp", Key::ScrubSp, ON, "X86: hide stack offsets (the default)"),
    spec("no_x86_scrub_sp", Key::ScrubSp, OFF, "X86: check stack offsets"),
    spec("x86_scrub_rip", Key::ScrubRip, ON, "X86: hide the symbols of %rip-relative operands"),
    spec("no_x86_scrub_rip", Key::ScrubRip, OFF, "X86: check those symbols (the default)"),
    spec("no_x86_scrub_mem_shuffle", Key::KeepMemShuffle, ON, "X86: check the operands of shuffles that read memory"),
    spec("extra_scrub", Key::ExtraScrub, ON, "Saved in the NOTE; retl and retq are merged with or without it"),
    spec("enable", Key::Enabled, ON, "Generate checks (the default); for UTC_ARGS in mid-file"),
    spec("disable", Key::Enabled, OFF, "Leave checks alone; for UTC_ARGS in mid-file"),
    spec("replace-value-regex", Key::ReplaceValueRegex, Takes::Many("REGEX"), "IR: check text that matches with this very pattern"),
    spec("prefix-filecheck-ir-name", Key::IrNamePrefix, Takes::One("PREFIX"), "IR: put this before the variables of values named like %tmp1"),
    spec("global-value-regex", Key::GlobalValueRegex, Takes::Many("REGEX"), "IR: check only the globals whose names match"),
    spec("global-hex-value-regex", Key::GlobalHexValueRegex, Takes::Many("REGEX"), "IR: check the integers of these globals in hexadecimal"),
    spec("preserve-names", Key::PreserveNames, ON, "opt: check the names of values, and make no variables"),
    spec("function-signature", Key::FunctionSignature, ON, "IR: check arguments too (the default from version 2)"),
    spec("scrub-attributes", Key::ScrubAttributes, ON, "opt: do not check a #0 at the end of a line"),
    spec("check-attributes", Key::CheckAttributes, ON, "IR: check the comment with each function's attributes"),
    spec("check-globals", Key::CheckGlobals, Takes::Choice(&["none", "smart", "all"]), "IR: which globals, attribute groups and metadata to check"),
    spec("check-inst-comments", Key::InstructionComments, ON, "opt: check the comments in a function too"),
    spec("reset-variable-names", Key::ResetVariableNames, ON, "opt: name variables after their values, not as the old checks do"),
    spec("clang-args", Key::ClangArguments, Takes::One("WORDS"), "cc: more arguments for clang"),
    spec("functions", Key::Functions, Takes::Many("REGEX"), "cc: update only the functions whose names match; never saved in the NOTE"),
    spec("x86_extra_scrub", Key::X86ExtraScrub, ON, "cc: saved in the NOTE, and without effect"),
    spec("remove-common-prefixes", Key::RemoveCommonPrefixes, ON, "MIR, LLVM 13 and 14: delete checks under shared prefixes"),
    spec("force-update", Key::ForceUpdate, ON, "Take over a test whose NOTE names another generator"),
    spec("update-only", Key::UpdateOnly, ON, "Skip tests that have no NOTE line"),
    spec("warnings", Key::Warnings, Takes::Choice(&["hide", "error", "show"]), "Hide the generators' warnings, or leave a test alone that gets one"),
    spec("llc-binary", Key::LlcBinary, Takes::One("FILE"), "The llc to run"),
    spec("verbose", Key::Verbose, ON, "Name every test, and show every note"),
];
