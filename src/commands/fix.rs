//! `recheck fix`: regenerates what is generated, mends what is left, and writes once.

use super::churn;
use super::mend::{Mend, mend, without_rejected};
use super::update::{Generation, cover_new_functions, regenerate};
use crate::base::diagnostic::Halt;
use crate::pipeline::merge::through_conflict;
use crate::pipeline::verdict::Verdict;
use crate::pipeline::{Action, Version, guard, write};

#[derive(Clone, Debug)]
pub struct Fix {
    /// `None` leaves generated checks as they are.
    pub generation: Option<Generation>,
    pub mend: Mend,
}

pub fn fix(test: &Version, settings: &Fix) -> Result<Action, Halt> {
    let repaired = match (test.verdict()?, &settings.generation) {
        (verdict, _) if verdict.fails() => {
            churn::require_green_before(test, verdict)?;
            let runnable = runnable(test, settings)?;
            through_conflict(&runnable, |side| repair(side, settings))?
        }
        (Verdict::Passes, Some(how)) => cover_new_functions(test, how)?,
        _ => return Ok(Action::None),
    };
    write(guard(test, repaired)?)
}

/// Regenerates a test, and mends the hand-written directives that still fail.
pub fn repair<'j>(test: &Version<'j>, settings: &Fix) -> Result<Version<'j>, Halt> {
    // A hand-written test is never converted. One that has no checks yet gets its first.
    let how = settings.generation.as_ref().filter(|_| test.is_generated() || test.is_new());
    let fresh = match how.map(|how| regenerate(test, how)) {
        None => test.clone(),
        Some(Err(Halt::Skipped(why))) => {
            test.job.say_all([*why]);
            test.clone()
        }
        Some(fresh) => churn::without_unchanged_functions(test, fresh?)?,
    };
    mend(&fresh, &settings.mend)
}

/// The test without the options that its tools reject, if that is accepted.
fn runnable<'j>(test: &Version<'j>, settings: &Fix) -> Result<Version<'j>, Halt> {
    match without_rejected(test, &settings.mend.consent)? {
        Some((edited, true)) => Ok(edited),
        Some((edited, false)) => {
            // What else it would need is proposed at once, so that one round of answers will do.
            drop(repair(&edited, settings));
            Ok(test.clone())
        }
        None => Ok(test.clone()),
    }
}
