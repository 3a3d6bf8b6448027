//! `update`, `check` and `share`: the commands that regenerate a test whether or not it fails.

mod choose;
mod invoke;
mod newcomers;
mod regenerate;
mod reprefix;
mod second_opinion;

pub use newcomers::cover_new_functions;
pub use reprefix::{Reprefix, families_for};

use super::lint;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::generators::Request;
use crate::pipeline::job::Mode;
use crate::pipeline::merge::through_conflict;
use crate::pipeline::outcome::Standing;
use crate::pipeline::{Action, Version, guard, write};
use crate::syntax::options::Key;
use regenerate::{Fresh, generate};

/// How checks are generated.
#[derive(Clone, Debug)]
pub struct Generation {
    pub request: Request,
    /// How RUN lines get other prefixes.
    pub reprefix: Reprefix,
    /// Whether they do in any test, or only for a function that is not committed yet.
    pub always_reprefixes: bool,
}

#[derive(Debug)]
pub struct Update {
    pub generation: Generation,
    pub only_failing: bool,
    pub hand_written: HandWritten,
}

/// What becomes of a test without a NOTE line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandWritten {
    Converted,
    /// It need only pass. A preview shows the first checks of one that has none.
    Judged,
    /// One that has no checks yet gets its first.
    SkippedUnlessNew,
    Skipped,
}

pub fn update(test: &Version, settings: &Update) -> Result<Action, Halt> {
    let is_new = || !test.as_lit().has_checks();
    let is_preview = test.job.settings().mode != Mode::Write;
    match settings.hand_written {
        _ if test.is_generated() => {}
        HandWritten::Skipped => return Err(Halt::skipped("it has no NOTE line, and -u is given")),
        HandWritten::SkippedUnlessNew if !is_new() => {
            return Err(Halt::skipped("its checks are hand-written"));
        }
        HandWritten::Judged if !(is_preview && is_new() && test.verdict()?.fails()) => {
            return match test.verdict()?.standing() {
                Standing::Unasked => Err(Halt::skipped("it is hand-written, and is not run")),
                _ => Ok(Action::None),
            };
        }
        _ => {}
    }
    choose::require_own(test.test(), &settings.generation.request)?;
    if settings.only_failing && !test.judge()?.fails() {
        return Ok(Action::None);
    }
    let mut fresh = match through_conflict(test, |side| regenerate(side, &settings.generation)) {
        // What is not regenerated must still pass.
        Err(skip @ Halt::Skipped(_)) => return test.verdict().and(Err(skip)),
        fresh => fresh?,
    };
    if !fresh.changes.scope.prefixes {
        test.say(lint::dead_prefixes(test.all_branches(), Some(test.job)));
    }
    if !test.is_generated() && fresh.is_generated() && !is_new() {
        let message =
            "it was hand-written, and now has generated checks; -u leaves such tests alone";
        fresh.remark(test, [Diagnostic::warning(Code::Converted, message)]);
    }
    write(guard(test, fresh)?)
}

/// The test with new generated checks. A person's directives among them stay.
pub fn regenerate<'j>(test: &Version<'j>, how: &Generation) -> Result<Version<'j>, Halt> {
    let job = test.job;
    if job.settings().verify && test.as_lit().script.expected_failure(job.features()).is_some() {
        // Its checks are those that are wanted one day.
        return Ok(test.clone());
    }
    let first = generate(test, &how.request, how.always_reprefixes.then_some(&how.reprefix));
    let Fresh { version, found } =
        first.and_then(|first| newcomers::complete(test, first, how)).map_err(|h| test.blame(h))?;
    test.say(found);
    Ok(version)
}

impl Generation {
    /// Whether `-u` is given.
    pub fn spares_hand_written(&self) -> bool {
        self.request.options.is_on(Key::UpdateOnly)
    }
}
