//! The one way from a selected test to its outcome.
//!
//! [`Pipeline::run`] opens the test and hands its text, as a [`Version`], to a command. That is a
//! plain function. It asks for verdicts and makes other versions, and can change the disk only by
//! [`write`], which takes only what [`guard`] has approved.

pub mod before;
pub mod guard;
mod history;
pub mod job;
pub mod merge;
mod neighbours;
pub mod outcome;
mod patch;
mod remembered;
mod sides;
mod staging;
pub mod verdict;
mod version;
mod write;

use std::fmt::Debug;

pub use guard::guard;
pub use history::Committed;
use job::{Environment, Job, Mode, Opened, Selected};
pub use outcome::Action;
use outcome::{Outcome, Standing};
use verdict::Verdict;
pub use version::Version;
pub use write::write;

use crate::base::diagnostic::{Code, Halt, WayOut};
use crate::exec::cache::Key;

/// What one command does to a test, given its settings.
pub type Command<S> = fn(&Version, &S) -> Result<Action, Halt>;

pub struct Pipeline<'a, S> {
    env: &'a Environment,
    command: Command<S>,
    settings: &'a S,
    /// The start of the key of each outcome.
    key: Option<Key>,
}

impl<'a, S: Debug> Pipeline<'a, S> {
    /// Each command has a type of settings of its own, and the whole of it is in the key.
    pub fn new(env: &'a Environment, command: Command<S>, settings: &'a S) -> Self {
        let all =
            format!("{settings:?} {:?}", (&env.settings, env.runner.timeout, env.before.is_some()));
        Self { env, command, settings, key: env.runner.own_key().map(|key| key.with(all)) }
    }

    pub fn run(&self, selected: &Selected) -> Outcome {
        let mut outcome = self.open_and_process(selected);
        if self.env.settings.is_for_commit {
            staging::explain(&mut outcome, selected, |on_disk| self.open_and_process(on_disk));
        }
        let why = outcome.diagnostics.last().map_or("", |last| &last.message);
        log::debug!("{}: {} {why}", selected.path.display(), outcome.status());
        outcome
    }

    fn open_and_process(&self, selected: &Selected) -> Outcome {
        let opened = match Opened::new(self.env, selected) {
            Ok(opened) => opened,
            Err(halt) => return Outcome::halted(&selected.path, halt),
        };
        let job = &Job::new(self.env, selected, &opened);
        remembered::recall_or(job, self.key.as_ref(), || match Version::open(job) {
            Ok(test) => {
                let ending = (self.command)(&test, self.settings);
                conclude(&test, ending).unwrap_or_else(|halt| job.halted(halt))
            }
            Err(halt) => job.halted(halt),
        })
    }
}

/// Hands a test to a command that only looks at it.
pub fn inspect<T>(
    env: &Environment,
    selected: &Selected,
    look: impl FnOnce(&Version) -> Result<T, Halt>,
) -> Result<T, Halt> {
    let opened = Opened::new(env, selected)?;
    look(&Version::open(&Job::new(env, selected, &opened))?)
}

/// Puts what a command did beside what lit says of the test as it now stands.
fn conclude(test: &Version, ending: Result<Action, Halt>) -> Result<Outcome, Halt> {
    let job = test.job;
    let mut action = ending.unwrap_or_else(|halt| job.note_halt(halt));
    let is_preview = job.settings().mode != Mode::Write;
    let verdict = match action {
        Action::Written(ref change) => return Ok(job.outcome(change.standing, action)),
        Action::Failed => None,
        Action::None | Action::Previewed(_) => Some(test.verdict()?),
        Action::Refused if is_preview => Some(test.verdict()?),
        _ => test.known_verdict(),
    };
    let Some(verdict) = verdict else { return Ok(job.outcome(Standing::Unasked, action)) };
    // A command that has refused to repair a test has said why it fails.
    let is_explained =
        action == Action::Refused && (!is_preview || matches!(verdict, Verdict::Conflicted(_)));
    let mut standing = verdict.standing();
    if !is_explained && (standing == Standing::Fails || !matches!(action, Action::Previewed(_))) {
        let way_out = match action {
            Action::Previewed(_) => Some(WayOut::Same),
            _ if matches!(verdict, Verdict::Fails(failure) if failure.is_rejection()) => {
                Some(WayOut::Fix).filter(|_| !matches!(action, Action::Refused))
            }
            _ => None,
        };
        job.retract(Code::Stale);
        job.say_all(verdict.explain(test.as_lit(), way_out)?);
    }
    if standing == Standing::Fails && is_preview && matches!(action, Action::Refused) {
        action = Action::None;
    }
    if job.settings().is_for_commit && standing == Standing::Passes {
        standing = staging::standing_in_commit(test);
    }
    Ok(job.outcome(standing, action))
}
