//! `recheck report`.

use std::path::{Path, PathBuf};

use clap::{ArgAction, Args, ValueHint};

use super::flags::{Global, ToolFlags};
use super::resolve::{Run, Writing};
use super::selection::SelectFlags;
use super::snapshot::BeforeFlag;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::files;
use crate::base::git::{self, Repository, State};
use crate::commands::report::output::{html, json, markdown, terminal};
use crate::commands::report::{self, Compared, Range};
use crate::output::{Format, announce, console, one_line};
use crate::pipeline::job::{Environment, Mode};
use crate::pipeline::outcome::Status;
use crate::pipeline::{Version, inspect};
use crate::select::{self, Query, Selection, Source, Wanted};

const EXAMPLES: &str = "\
Examples:
  recheck report                                   what did my last update change?
  recheck report HEAD~1..HEAD --html report.html   one commit, with diffs
  recheck report main...HEAD llvm/test/CodeGen/X86 --output-format markdown
  recheck report --before llvm/test/CodeGen/X86    the two compilers' own outputs
  recheck report --compare SDAG GISEL llvm/test/CodeGen/AMDGPU";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Report {
    /// REV to compare with the work tree (default: HEAD), OLD..NEW or OLD...NEW; then any paths
    #[arg(value_name = "REV|PATH", value_hint = ValueHint::AnyPath)]
    operands: Vec<PathBuf>,
    /// Paths that could be taken for a revision
    #[arg(last = true, value_name = "PATH", value_hint = ValueHint::AnyPath)]
    paths: Vec<PathBuf>,
    /// Compare with the index instead of the work tree
    #[arg(long, conflicts_with = "before")]
    staged: bool,
    /// Compare the RUN lines of two prefixes or processors within today's tests
    #[arg(long, num_args = 2, value_names = ["A", "B"], conflicts_with_all = ["staged", "before"], action = ArgAction::Set)]
    compare: Vec<String>,
    /// Exit 1 if anything got worse or lost its checks
    #[arg(long)]
    fail_on_regression: bool,
    /// Exit 1 if anything changed
    #[arg(long)]
    fail_on_change: bool,
    /// Also write a self-contained page with a chart, every change and its diff
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    html: Option<PathBuf>,
    /// The most rows in each table of text or Markdown
    #[arg(long, value_name = "N", default_value = "10")]
    top: usize,
    #[command(flatten)]
    before: BeforeFlag,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Report {
    pub fn run(&self, global: &Global) -> Result<u8, Halt> {
        let render = match global.output_format {
            Format::Text => |report, top| console::for_stdout(&terminal::render(report, top)),
            Format::Markdown => markdown::render,
            Format::Json => |report: &report::Report, _| json::render(report),
            Format::Junit | Format::Github => {
                let message = "a report has no such format";
                let help = "use --output-format text, markdown or json, or --html FILE";
                return Err(Diagnostic::error(Code::BadOption, message).help(help).fail());
            }
        };
        let report = match &self.compare[..] {
            [first, second] => self.of_run_lines([first, second]),
            _ if self.before.is_given() => self.of_compilers(global),
            _ => self.of_range(),
        }?;
        for (path, error) in &report.errors {
            let line = error.line.map(|line| format!(":{line}")).unwrap_or_default();
            let message = format!("{path}{line}: {}", error.message);
            announce(&Diagnostic { message, ..error.clone().into_diagnostic() });
        }
        // Text before the page would spoil it.
        if !self.html.as_deref().is_some_and(files::is_stdout) {
            console::print(|out| out.write_all(render(&report, self.top).as_bytes()))?;
        }
        if let Some(file) = &self.html {
            write_page(file, &html::render(&report))?;
        }
        Ok(match report.errors.iter().any(|(_, error)| matches!(error, Halt::Failed(_))) {
            true => 2,
            false if !report.errors.is_empty() => 1,
            false => u8::from(
                (self.fail_on_regression && report.tally.regressions() > 0)
                    || (self.fail_on_change && report.tally.total() > 0),
            ),
        })
    }

    fn of_range(&self) -> Result<report::Report, Halt> {
        let repository = Repository::discover(Path::new("."))?;
        let (range, paths) = self.range_and_paths(&repository)?;
        let files = changed_files(&repository, &range, &paths)?;
        Ok(report::Report::of_range(&repository, range, &files, self.html.is_some())?)
    }

    /// The tests at the paths, or else in this folder.
    fn select(&self, wanted: Wanted, env: Option<&Environment>) -> Result<Selection, Halt> {
        let mut paths = [&self.operands[..], &self.paths].concat();
        paths.extend(paths.is_empty().then(|| PathBuf::from(".")));
        let query = Query {
            source: Source::Paths,
            paths,
            wanted,
            sift_named: false,
            allow_empty: false,
            shard: None,
        };
        let selection = Selection::of(&query, env)?;
        if let Some(missing) = selection.missing.iter().find(|m| m.status() == Status::Error) {
            let message = format!("{}: no test can be read there", missing.path.display());
            let help = "check the path; --compare and --before take no revision";
            return Err(Diagnostic::error(Code::Io, message).help(help).fail());
        }
        Ok(selection)
    }

    fn of_compilers(&self, global: &Global) -> Result<report::Report, Halt> {
        let near =
            self.operands.iter().chain(&self.paths).next().map_or(Path::new("."), PathBuf::as_path);
        let (tests, mode) = (SelectFlags::default(), Mode::Preview { diff: false });
        let run = Run::new(global, &self.tools, &tests, Writing { mode, allow_loss: false }, None);
        let run = run.knowing(&self.before, near)?;
        let selection = self.select(Wanted::All, Some(&run.env))?;
        let name = |path: &Path| {
            one_line(&select::name_in_repository(&path.canonicalize().unwrap_or(path.into())))
        };
        let results = run.batch(run.style("report", Vec::new())).gather(&selection, |test| {
            let compare = |version: &Version| {
                report::compilers::compare(version, &name(&test.path), self.html.is_some())
            };
            match inspect(&run.env, test, compare) {
                Err(Halt::Skipped(_)) => Ok(Compared::Skipped),
                result => result,
            }
        })?;
        let added = selection
            .tests
            .first()
            .and_then(|test| added_by_branch(&test.real))
            .unwrap_or_default();
        let all = || selection.tests.iter().zip(&results);
        let in_vain = all().filter(|(test, result)| {
            matches!(result, Ok(Compared::Same)) && added.contains(&test.real)
        });
        let added_in_vain = in_vain.map(|(test, _)| name(&test.real)).collect();
        let named = selection.tests.iter().map(|test| name(&test.real)).zip(results).collect();
        Ok(report::Report {
            added_in_vain,
            ..report::Report::collect(["the old compiler", "the new one"], named)
        })
    }

    fn of_run_lines(&self, names: [&str; 2]) -> Result<report::Report, Halt> {
        let selection = self.select(Wanted::Generated, None)?;
        report::Report::of_run_lines(&selection.tests, names, self.html.is_some()).ok_or_else(
            || {
                let [first, second] = names;
                let message =
                    format!("no test has one RUN line for `{first}` and another for `{second}`");
                let help = "give two prefixes, such as SDAG and GISEL, or two values of -mcpu";
                Diagnostic::error(Code::BadOption, message).help(help).fail()
            },
        )
    }

    /// As in git, the first operand is a revision unless it is a path.
    fn range_and_paths(&self, repository: &Repository) -> Result<(Range, Vec<PathBuf>), Halt> {
        let later = if self.staged { State::Index } else { State::WorkTree };
        let parse = |words| Range::parse(repository, words, later.clone());
        let first = self.operands.first().and_then(|first| first.to_str());
        let bad = |message: String, help| Diagnostic::error(Code::BadOption, message).help(help);
        let (range, revisions) = match first.map(|first| (first, parse(Some(first)))) {
            Some((first, Ok(_))) if self.paths.is_empty() && Path::new(first).exists() => {
                // `..` would otherwise be HEAD..HEAD.
                if first.trim_matches('.').is_empty() {
                    (parse(None)?, 0)
                } else {
                    let message = format!("`{first}` is both a revision and a path");
                    let help = "write `REV -- PATH` or `-- PATH`; `-- .` is this folder";
                    return Err(bad(message, help).fail());
                }
            }
            Some((_, Ok(range))) => (range, 1),
            Some((first, Err(error))) if !self.is_path(first, repository) => {
                return Err(error.into());
            }
            _ => (parse(None)?, 0),
        };
        if self.staged && range.new != State::Index {
            let message = "--staged and a range both name the later side".to_owned();
            return Err(bad(message, "give one revision, or drop --staged").fail());
        }
        Ok((range, [&self.operands[revisions..], &self.paths].concat()))
    }

    /// Whether the first operand names files, be they deleted ones.
    fn is_path(&self, word: &str, repository: &Repository) -> bool {
        let was_deleted = || {
            let changes = |head| repository.changes(&head, &State::WorkTree, &[word.into()]);
            repository.head().and_then(changes).is_ok_and(|changes| !changes.is_empty())
        };
        self.paths.is_empty()
            && (Path::new(word).exists()
                || word.starts_with('@')
                || word.contains('*')
                || was_deleted())
    }
}

/// The files that the work tree has gained since its branch left the main one.
fn added_by_branch(test: &Path) -> Option<Vec<PathBuf>> {
    let repository = Repository::discover(test.parent()?).ok()?;
    let head = repository.head().ok()?;
    let mains = ["origin/main", "main", "origin/master", "master"];
    let base = mains
        .iter()
        .find_map(|main| repository.merge_base(&repository.commit(main).ok()?, &head).ok());
    let changes = repository.changes(&base.unwrap_or(head), &State::WorkTree, &[]).ok()?;
    let added = changes.into_iter().filter(|change| change.old.is_none());
    Some(added.filter_map(|change| Some(repository.root().join(change.new?.path))).collect())
}

/// A path that neither exists nor changed is an error: a typo must not pass a gate.
fn changed_files(
    repository: &Repository,
    range: &Range,
    arguments: &[PathBuf],
) -> Result<Vec<git::Change>, Halt> {
    let changes = |paths: &[PathBuf]| repository.changes(&range.old, &range.new, paths);
    let (mut paths, missing) = select::expand(arguments);
    for path in missing {
        if changes(std::slice::from_ref(&path))?.is_empty() {
            let message = format!("{}: no such file here, and none changed", path.display());
            return Err(Diagnostic::error(Code::Io, message).help("check the path").fail());
        }
        paths.push(path);
    }
    // An empty list of paths must not widen the report to everything.
    Ok(if paths.is_empty() && !arguments.is_empty() { Vec::new() } else { changes(&paths)? })
}

/// `--html a.ll` with the page's name forgotten must not cost a test.
fn write_page(file: &Path, page: &str) -> Result<(), Halt> {
    let name = file.display();
    let holds_test = |bytes: Vec<u8>| {
        !bytes.starts_with(b"<!doctype") && memchr::memmem::find(&bytes, b"RUN:").is_some()
    };
    let is_named_so = report::is_test_name(file);
    if is_named_so
        || (file.is_file()
            && !files::is_stdout(file)
            && files::read_file(file).is_ok_and(holds_test))
    {
        let why = if is_named_so { "is named like a test" } else { "has a RUN line" };
        let message = format!("--html would overwrite {name}, which {why}");
        return Err(Diagnostic::error(Code::BadOption, message).help("name a .html file").fail());
    }
    files::replace(file, page.as_bytes(), None).map(drop).map_err(|error| {
        Diagnostic::error(Code::Io, format!("cannot write {name}: {error}"))
            .help("check that its folder exists and can be written")
            .fail()
    })
}
