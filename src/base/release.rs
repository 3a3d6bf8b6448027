//! How LLVM's update scripts differ from release to release, as one table.
//!
//! Differences in how each target's assembly is read are rows of `asm/targets.rs`.
//!
//! Releases 13, 19 and 21 are checked against real trees. The other rows rest on reading the scripts,
//! and a change whose first release is not known stands under the first one seen to have it. Harm is
//! not imitated: comments survive in MIR under 19, brackets are always escaped, and MIR filters work
//! as on main under every release but 23. An option that a release lacks is obeyed and saved.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// A major release of LLVM.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(u32);

/// The releases to which a row of a table applies.
pub type Releases = RangeInclusive<u32>;

const OLDEST: u32 = 13;
/// The number under which the tables know LLVM's main branch.
pub const MAIN: u32 = 24;
pub const ALL: Releases = OLDEST..=MAIN;

pub const fn since(release: u32) -> Releases {
    release..=MAIN
}

pub const fn until(release: u32) -> Releases {
    OLDEST..=release
}

/// Something that the scripts of some releases do. Harmful behaviour has no row: recheck never
/// imitates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    /// `DEFINE` and `REDEFINE` are expanded before a RUN line is looked at.
    Definitions,
    /// `%if` is replaced by its first branch, whatever the condition.
    UnwrapsIf,
    /// `-triple` names the target, as `-mtriple` does.
    BareTripleFlag,
    /// `--force-update` is saved in the NOTE.
    SavesForceUpdate,
    /// Prefixes without a block are listed at the end of an llc test.
    Trailer,
    /// Numbers in `-asm-show-inst` comments become FileCheck variables.
    McInstVariables,
    /// Two bodies that differ only in `;` comments count as equal.
    IgnoresAsmComments,
    /// A prefix serves a function that the script did not find for the prefix's first RUN line.
    AcceptsLateFunctions,
    /// `[[` and `{{` in assembly are escaped before filters see the text.
    EscapesBeforeFilters,
    /// RUN lines with `-stop-after=` or `-stop-before=` get MIR checks in an llc test.
    MirInLlcTests,
    /// `--no_x86_scrub_sp` leaves spills and reloads alone too.
    SpillsFollowScrubSp,
    /// MIR checks use `-NEXT`, and cover blank lines.
    MirNext,
    /// MIR checks are written under prefixes that RUN lines share.
    MirSharedPrefixes,
    /// A lone `;` separates two blocks of MIR checks, and is deleted elsewhere.
    MirSeparators,
    /// The NOTE of a MIR test carries `UTC_ARGS`.
    MirNoteArguments,
    /// Runs agree on a MIR function only if they agree on its fixed stack.
    MirComparesFixedStack,
    /// `dead` may precede a defined register.
    MirDeadDefinitions,
    /// `undef` may precede a defined register, which may be a sub-register, and a register that
    /// is defined twice keeps its first name.
    MirRedefinitions,
    /// MIR filters treat block labels like any line.
    MirNaiveFilters,
    /// A MIR test loses a NOTE whose arguments are out of date.
    MirRemovesStaleNotes,
    /// Old names go to the variables that most lines agree on, not to those of the first line.
    IrVotesOnNames,
    /// Variables keep their names under a label such as `@f(` too.
    IrKeepsNamesUnderBareLabels,
    /// The variables of basic blocks keep their names.
    IrKeepsNamesOfBlocks,
    /// The label `.a:` is called `DOTA`, as the value `%.a` is.
    IrSpellsEveryDot,
    /// A value may be followed by `]`.
    IrValuesEndAtBrackets,
    /// Where globals are not checked, a pattern stands for the metadata of a signature.
    IrHidesAttachments,
    /// A pattern stands for the folders in the name of a `!DIFile`.
    IrHidesFileFolders,
    /// What follows the directory of a `!DIFile` is checked.
    IrChecksFileChecksums,
    /// The debug records of a test are indented by four.
    IndentsDebugRecords,
    /// The loops of HashRecognize's debug output get checks.
    AnalyzesHashRecognize,
    /// Vectorization plans get checks, with variables for their values.
    AnalyzesPlans,
    /// A RUN line of an analysis may have stages before opt.
    AnalyzesAfterStages,
    /// A function of clang's AST is found although the target puts `_` before its symbol.
    DropsSymbolPrefix,
    /// recheck knows the scripts other than llc's and MIR's well enough to stand in for them.
    AllGeneratorsKnown,
    /// The checks of an llvm-mc line are in the alphabetical order of their prefixes.
    McSortsChecks,
    /// The lines of an llvm-mc test may be made from templates.
    McTemplates,
    /// The further lines of an llvm-mc statement are `-NEXT`, and `-show-inst` has variables.
    McChainsLines,
}

impl Behaviour {
    const fn releases(self) -> Releases {
        match self {
            Self::Definitions => since(MAIN),
            Self::UnwrapsIf => since(MAIN),
            Self::BareTripleFlag => since(20),
            Self::SavesForceUpdate => until(15),
            Self::Trailer => since(15),
            Self::McInstVariables => since(15),
            Self::IgnoresAsmComments => until(13),
            Self::AcceptsLateFunctions => until(14),
            Self::EscapesBeforeFilters => since(MAIN),
            Self::MirInLlcTests => since(22),
            Self::SpillsFollowScrubSp => since(MAIN),
            Self::MirNext => since(14),
            Self::MirSharedPrefixes => since(15),
            Self::MirSeparators => since(17),
            Self::MirNoteArguments => since(17),
            Self::MirComparesFixedStack => since(17),
            Self::MirDeadDefinitions => since(17),
            Self::MirRedefinitions => since(18),
            Self::MirNaiveFilters => 23..=23,
            Self::MirRemovesStaleNotes => since(MAIN),
            Self::IrVotesOnNames => since(20),
            Self::IrKeepsNamesUnderBareLabels => since(20),
            Self::IrKeepsNamesOfBlocks => since(23),
            Self::IrSpellsEveryDot => since(MAIN),
            Self::IrValuesEndAtBrackets => since(23),
            Self::IrHidesAttachments => since(21),
            Self::IrHidesFileFolders => since(21),
            Self::IrChecksFileChecksums => since(23),
            Self::IndentsDebugRecords => since(21),
            Self::AnalyzesHashRecognize => since(21),
            Self::AnalyzesPlans => since(23),
            Self::AnalyzesAfterStages => since(MAIN),
            Self::DropsSymbolPrefix => since(20),
            Self::AllGeneratorsKnown => since(19),
            Self::McSortsChecks => since(22),
            Self::McTemplates => since(22),
            Self::McChainsLines => since(23),
        }
    }
}

/// The highest `--version` that recheck can write.
pub const NEWEST_VERSION: i64 = 7;

/// The `--version` that goes into the NOTE of a new test.
const NEW_TEST_VERSIONS: &[(Releases, i64)] =
    &[(17..=17, 2), (18..=18, 4), (19..=21, 5), (since(22), 6)];

/// The flags that may stand between `=` and the opcode of a MIR line that names a register.
const MIR_FLAGS: &[(Releases, &[&str])] = &[
    (ALL, &["frame-setup", "frame-destroy", "nuw", "nsw", "exact"]),
    (ALL, &["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"]),
    (until(16), &["fpexcept"]),
    (since(17), &["nofpexcept", "nomerge"]),
    (since(20), &["disjoint"]),
    (since(22), &["unpredictable", "noconvergent", "nneg", "nusw", "samesign", "inbounds"]),
    (since(23), &["lr-split"]),
    (since(MAIN), &["nonnull"]),
];

impl Release {
    /// Assumed when neither the checkout nor llc tells.
    pub const DEFAULT: Release = Release(21);

    /// The nearest release that the tables know.
    pub fn nearest(major: u32) -> Self {
        Self(major.clamp(OLDEST, MAIN))
    }

    pub fn is_in(self, releases: &Releases) -> bool {
        releases.contains(&self.0)
    }

    pub fn has(self, behaviour: Behaviour) -> bool {
        self.is_in(&behaviour.releases())
    }

    pub fn new_test_version(self) -> Option<i64> {
        NEW_TEST_VERSIONS.iter().find(|(releases, _)| self.is_in(releases)).map(|row| row.1)
    }

    pub fn knows_mir_flag(self, flag: &str) -> bool {
        MIR_FLAGS.iter().any(|(releases, flags)| self.is_in(releases) && flags.contains(&flag))
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split('.').next().unwrap_or(text).parse() {
            Ok(major) if major >= OLDEST => Ok(Self::nearest(major)),
            _ if text == "main" => Ok(Self(MAIN)),
            _ => Err(format!("give a release from {OLDEST} on, or `main`")),
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            MAIN => f.write_str("main"),
            major => write!(f, "{major}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_release_is_main_and_an_older_one_is_refused() {
        assert_eq!("31".parse(), "main".parse::<Release>());
        assert_eq!("19.1.4".parse(), Ok(Release(19)));
        assert!("12".parse::<Release>().is_err());
    }
}
