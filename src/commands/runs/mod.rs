//! `recheck runs`: lists, adds, removes and changes RUN lines by what they mean.

mod add;
mod change;
mod edit;
mod filter;
pub mod list;
mod option;
mod placement;
mod remove;
mod rename;
mod scratch;
mod subtarget;

pub use add::{Add, add};
pub use change::Change;
pub use edit::{EditLines, edit, edited};
pub use filter::Filter;
pub use option::Setting;
pub use remove::{Remove, remove};
pub use rename::{Rename, rename};
pub use subtarget::require_known;

use super::update::{Generation, regenerate};
use crate::base::diagnostic::Halt;
use crate::pipeline::Version;
use crate::pipeline::guard::{RunChanges, Scope};

/// The next version, which differs in these RUN lines.
fn with_runs<'j>(test: &Version<'j>, text: String, runs: RunChanges) -> Result<Version<'j>, Halt> {
    let mut new = test.revise(text, Scope::RUN_LINES)?;
    new.changes.runs = runs;
    Ok(new)
}

/// The test with its generated checks up to date, if it has any.
fn refresh<'j>(test: Version<'j>, how: &Generation) -> Result<Version<'j>, Halt> {
    match test.is_generated().then(|| regenerate(&test, how)) {
        None => Ok(test),
        // The verdict decides on a test that cannot be regenerated here.
        Some(Err(Halt::Skipped(_))) => Ok(test),
        Some(fresh) => fresh,
    }
}
