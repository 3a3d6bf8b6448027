//! What sets one generator apart from another: the RUN lines it takes, and where its checks go.

mod llc;
mod mir;

use std::ops::RangeInclusive;

use super::settings::Settings;
use crate::base::release::Release;
use crate::lit::shell::Command;
use crate::prefix::assign::Order;
use crate::syntax::options::Key;
use crate::syntax::{Prefixes, TestFile};

/// A new test gets the first generator that suits it.
pub const ALL: &[&Generator] = &[&mir::GENERATOR, &llc::GENERATOR];

/// One of LLVM's update scripts, as recheck does its job.
#[derive(Debug)]
pub struct Generator {
    /// For `--generator`.
    pub name: &'static str,
    /// The script that a NOTE line names.
    pub script: &'static str,
    /// Whether it is the one for a new test, given the llc command of each RUN line.
    pub(super) suits: fn(&TestFile, &[&Command]) -> bool,
    /// Whether the script takes a RUN line with this text, given `--tool`.
    pub(super) accepts: fn(&str, Option<&str>) -> bool,
    /// Whether the script has this option, so that its NOTE may hold it.
    pub(super) knows: fn(Key) -> bool,
    pub(super) rules: fn(Release) -> Rules,
    pub(super) survey: fn(&Ground) -> Survey,
}

impl PartialEq for Generator {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Generator {}

#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub order: Order,
    pub writes_assembly: bool,
    /// Whether blocks go under prefixes that RUN lines share.
    pub shares_prefixes: bool,
    pub separates_blocks: bool,
    /// Whether every prefix without a block is listed, or only one that FileCheck would miss.
    pub lists_unused_prefixes: bool,
    pub saves_options: bool,
    /// Whether a NOTE that differs from the new one is removed.
    pub removes_old_notes: bool,
}

/// What a survey looks at.
pub struct Ground<'a> {
    pub file: &'a TestFile<'a>,
    /// The prefixes whose checks are generated.
    pub prefixes: &'a Prefixes<'a>,
    pub settings: &'a Settings,
}

impl Ground<'_> {
    fn is_check(&self, line: usize) -> bool {
        self.file.lines[line].check(self.prefixes).is_some()
    }
}

#[derive(Debug, Default)]
pub struct Survey {
    /// In file order.
    pub sites: Vec<Site>,
    /// Lines outside all sites that the script drops.
    pub litter: Vec<usize>,
}

/// The place for one function's checks.
#[derive(Debug)]
pub struct Site {
    /// An index into the file's functions.
    pub function: usize,
    /// The line before which the checks go.
    pub at: usize,
    pub sight: Sight,
    /// The lines that the checks replace.
    pub replaces: Vec<usize>,
    /// The indentation that checks may have without breaking a YAML block.
    pub indent: RangeInclusive<usize>,
    /// Whether they stand inside the function's only basic block.
    pub is_in_block: bool,
}

/// How LLVM's script, reading line by line, meets a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight {
    Seen,
    /// It takes the function for part of another, and deletes its checks.
    Swallowed,
    /// It passes over the function.
    Unseen,
}

impl Sight {
    fn new(is_recognised: bool, is_inside_another: bool) -> Self {
        match (is_recognised, is_inside_another) {
            (true, _) => Self::Seen,
            (false, true) => Self::Swallowed,
            (false, false) => Self::Unseen,
        }
    }
}

/// Whether a line opens a definition by a name that the scripts can read: one of these characters,
/// with `(` after it, and in quotes only if `may_be_quoted`.
fn opens_definition(line: &str, in_name: fn(char) -> bool, may_be_quoted: bool) -> bool {
    let after_name = || {
        let header = line.trim_ascii_start().strip_prefix("define")?.strip_prefix([' ', '\t'])?;
        let (_, global) = header.split_once('@')?;
        let unquoted =
            |text| str::strip_prefix(text, '"').filter(|_| may_be_quoted).unwrap_or(text);
        let (name, rest) = crate::base::text::take_while(unquoted(global), in_name);
        (!name.is_empty()).then(|| unquoted(rest).trim_ascii_start())
    };
    after_name().is_some_and(|rest| rest.starts_with('('))
}
