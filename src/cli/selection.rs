//! The flags that choose tests.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueHint};

use crate::select::{Query, Shard, Source, Wanted};

#[derive(Default, Args)]
#[command(next_help_heading = "Choosing tests", group = ArgGroup::new("source"))]
pub struct SelectFlags {
    /// Files, folders, globs, lit's `LLVM :: PATH`, or @FILE with one of these a line (@- for stdin)
    #[arg(value_name = "PATH", value_hint = ValueHint::AnyPath, help_heading = None)]
    #[arg(required_unless_present_any = ["source", "hook", "allow_empty"])]
    paths: Vec<PathBuf>,
    /// Only tests that changed since HEAD left this revision, committed or not
    #[arg(long, value_name = "REV", group = "source")]
    since: Option<String>,
    /// Only tests with staged changes; check and lint read them from the index
    #[arg(long, group = "source")]
    staged: bool,
    /// Only tests that failed, by lit's JSON results or its printed output (- for stdin)
    #[arg(long, value_name = "FILE", group = "source", value_hint = ValueHint::FilePath)]
    from_lit: Option<PathBuf>,
    /// Only tests that failed when lit or `fix` last ran them
    #[arg(long, group = "source")]
    pub last_failed: bool,
    /// Only tests that git has unmerged
    #[arg(long, group = "source")]
    conflicts: bool,
    /// Only the Kth of N parts, split by a stable hash of each test's path in its checkout
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,
    /// Pass if no test is selected
    #[arg(long)]
    allow_empty: bool,
    /// Act as a git hook: ignore files of other kinds, and pass if none is left; without an llc, update and check only lint
    #[arg(long)]
    pub hook: bool,
}

impl SelectFlags {
    pub fn first_path(&self) -> &std::path::Path {
        self.paths.first().map_or(".".as_ref(), PathBuf::as_path)
    }

    pub fn is_for_commit(&self) -> bool {
        self.hook || self.staged
    }

    pub fn is_about_a_change(&self) -> bool {
        self.is_for_commit() || self.since.is_some()
    }

    /// Whether a hand-written test among them must be judged, even by a command that writes.
    pub fn wants_verdicts(&self) -> bool {
        self.hook || self.source(false).is_of_failures()
    }

    fn source(&self, from_index: bool) -> Source {
        match (&self.since, &self.from_lit) {
            (Some(revision), _) => Source::Since(revision.clone()),
            (_, Some(file)) => Source::LitResults(file.clone()),
            _ if self.staged => Source::Staged { from_index },
            _ if self.last_failed => Source::LastFailed,
            _ if self.conflicts => Source::Conflicts,
            _ => Source::Paths,
        }
    }

    /// With `from_index`, staged tests are read from the index.
    pub fn query(&self, wanted: Wanted, from_index: bool) -> Query {
        let source = self.source(from_index);
        let may_be_empty = self.hook || self.staged || self.last_failed || self.conflicts;
        Query {
            source,
            paths: self.paths.clone(),
            wanted,
            sift_named: self.hook,
            allow_empty: self.allow_empty || may_be_empty,
            shard: self.shard,
        }
    }
}
