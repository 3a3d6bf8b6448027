//! Decides whether a new version of a test may replace the old one. Each file has one rule.

mod assertions;
mod compiler;
mod kept_lines;
mod loss;
mod portable;
mod readers;
mod run_lines;

pub use readers::words_of_readers;
pub use run_lines::RunChanges;

use super::Version;
use super::outcome::{Change, Standing};
use super::verdict::{self, Verdict};
use super::version::Changes;
use crate::base::diagnostic::{Code, Diagnostic, FailureKind, Halt, Severity, WayOut};
use crate::base::text::excerpt;
use crate::codediff::Tally;
use crate::codediff::side::Side;
use crate::generators;
use crate::model::{Ownership, Test};

/// What the steps that led to a version may have touched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// Generated checks, their separators, the NOTE and the trailer.
    pub generated: bool,
    /// The prefixes of RUN lines, and blocks that no RUN line reads.
    pub prefixes: bool,
    /// Directives wherever they stand in a line, as hand-written tests have them.
    pub directives: bool,
    /// RUN lines and DEFINEs, as [`RunChanges`] says.
    pub run_lines: bool,
}

impl Scope {
    const NONE: Self =
        Self { generated: false, prefixes: false, directives: false, run_lines: false };
    pub const GENERATED: Self = Self { generated: true, ..Self::NONE };
    pub const PREFIXES: Self = Self { prefixes: true, ..Self::NONE };
    pub const DIRECTIVES: Self = Self { directives: true, ..Self::NONE };
    pub const RUN_LINES: Self =
        Self { generated: false, prefixes: true, directives: true, run_lines: true };
}

impl std::ops::BitOrAssign for Scope {
    fn bitor_assign(&mut self, other: Self) {
        self.generated |= other.generated;
        self.prefixes |= other.prefixes;
        self.directives |= other.directives;
        self.run_lines |= other.run_lines;
    }
}

/// A version that may be written. Only [`guard`] makes one.
pub struct Approved<'j>(Option<(Version<'j>, Change)>);

impl<'j> Approved<'j> {
    /// `None` if the text is that on disk.
    pub(super) fn into_change(self) -> Option<(Version<'j>, Change)> {
        self.0
    }
}

/// The old and the new text, as the rules compare them.
struct Pair<'a> {
    before: &'a Test<'a>,
    after: &'a Test<'a>,
    ownership: [Ownership<'a>; 2],
    /// Each old checker that is meant to stay, with the new one in its place if there is one.
    checkers: Vec<(usize, Option<usize>)>,
}

impl<'a> Pair<'a> {
    fn new(before: &'a Test<'a>, after: &'a Test<'a>, runs: &RunChanges) -> Self {
        let checkers = runs.pair_checkers(before, after);
        Self { before, after, ownership: [before, after].map(generators::ownership), checkers }
    }
}

/// Approves a version unless it does harm. `test` is the one on disk.
pub fn guard<'j>(test: &Version<'j>, new: Version<'j>) -> Result<Approved<'j>, Halt> {
    if new.text() == test.text() {
        test.job.say_all(new.changes.remarks);
        return Ok(Approved(None));
    }
    let (job, changes) = (test.job, &new.changes);
    let old = changes.merged.first().unwrap_or(test);
    let pair = require_no_harm(test, old, &new)?;
    for other in changes.merged.iter().skip(1) {
        require_no_harm(test, other, &new)?;
    }
    let (before, after) = (pair.before, pair.after);
    let standing = require_pass(&new)?;
    readers::require_passing(test, &new)?;

    let check_lines =
        |test: &Test| test.file.checks(0..test.file.lines.len(), &test.prefixes()).count();
    // What a removed RUN line checked is not lost by accident.
    let functions = changes.runs.removed.is_empty().then(|| {
        let [old, new] = [(before, 0), (after, 1)]
            .map(|(t, side)| Side::with_ownership(t, &pair.ownership[side]));
        Tally::between(|| job.committed().text(), &old, &new)
    });
    let change = Change {
        standing,
        check_lines: (check_lines(before), check_lines(after)),
        functions: functions.unwrap_or_default(),
        patch: Vec::new(),
    };
    drop(pair);
    Ok(Approved(Some((new, change))))
}

/// Refuses a version that lacks something of `old`, or that the wrong compiler wrote.
fn require_no_harm<'v>(
    test: &Version,
    old: &'v Version,
    new: &'v Version,
) -> Result<Pair<'v>, Halt> {
    let changes = &new.changes;
    let [before, after] = [reading(old, changes.scope), reading(new, changes.scope)];
    let pair = Pair::new(before, after, &changes.runs);
    kept_lines::inspect(before, after, changes.scope, &changes.runs).map_err(|h| old.blame(h))?;
    portable::inspect(test.job.folder(), before, after).map_err(|halt| new.blame(halt))?;
    compiler::require_same_release(new)?;
    require_no_loss(new, compiler::unknown_subtarget(new, test).into_iter().collect())?;
    require_no_loss(old, loss::find(&pair, changes))?;
    // Repairs of directives come after it, and need consent of their own.
    if let Some(fresh) = new.last_regenerated() {
        require_no_loss(old, assertions::lost(&pair, &fresh))?;
    }
    Ok(pair)
}

/// Whether a regenerated text keeps all that the text before it had. It says nothing.
pub fn is_harmless(old: &Version, new: &Version) -> bool {
    let (before, after, changes) = (old.test(), new.test(), Changes::default());
    let pair = Pair::new(before, after, &changes.runs);
    kept_lines::inspect(before, after, Scope::GENERATED, &changes.runs).is_ok()
        && portable::inspect(old.job.folder(), before, after).is_ok()
        && (old.job.settings().allow_loss || loss::find(&pair, &changes).is_empty())
}

/// To a command about RUN lines, one behind a `%if` counts whether or not it runs here.
fn reading<'v>(version: &'v Version, scope: Scope) -> &'v Test<'v> {
    if scope.run_lines { version.all_branches() } else { version.test() }
}

/// Refuses a change with losses, unless `--allow-loss` makes warnings of them.
fn require_no_loss(subject: &Version, mut losses: Vec<Diagnostic>) -> Result<(), Halt> {
    if subject.job.settings().allow_loss {
        subject.say(losses.into_iter().map(|loss| {
            let message = loss.message.replacen("would", "will", 1);
            Diagnostic { message, help: None, fix: None, ..loss.severity(Severity::Warning) }
        }));
        return Ok(());
    }
    let last = losses.pop();
    subject.say(losses);
    last.map_or(Ok(()), |last| Err(subject.blame(last.refuse())))
}

/// Refuses a text that lit is not known to pass.
fn require_pass(new: &Version) -> Result<Standing, Halt> {
    let (test, verdict) = (new.as_lit(), new.verdict()?);
    let refusal = match verdict {
        Verdict::Unasked | Verdict::Passes | Verdict::ExpectedFailure => None,
        Verdict::Fails(failure) if new.changes.may_fail && failure.is_rejection() => None,
        Verdict::Fails(failure) => {
            let found = verdict::failing(test, failure).map_err(|halt| new.blame(halt))?;
            let message =
                format!("the new text would fail, so the test is left alone: {}", found.message);
            let run = test.script.runs.get(failure.run).map(ToString::to_string);
            Some(match failure.is_rejection() {
                true => Diagnostic { message, detail: Vec::from_iter(run), ..found }
                    .detail(excerpt(failure.stderr(), 16))
                    .help("FileCheck's line numbers are those of the new text")
                    .fix(WayOut::Fix),
                false => Diagnostic { message, ..found },
            })
        }
        Verdict::UnexpectedPass(_) | Verdict::Conflicted(_) => verdict.explain(test, None)?.pop(),
        Verdict::Unknown(warnings) => {
            new.say(warnings.clone());
            let message = "the new text cannot be judged here, so the test is left alone";
            let refusal = Diagnostic::error(Code::Unverified, message).kind(FailureKind::Unjudged);
            Some(refusal.help("supply what is missing, or write it unjudged").fix(WayOut::NoVerify))
        }
    };
    refusal.map_or(Ok(verdict.standing()), |refusal| Err(new.blame(refusal.refuse())))
}
