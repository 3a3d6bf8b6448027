//! From printed IR to the text of its checks: functions and globals are read, their values become
//! FileCheck variables, and those keep the names that they had.

mod known;
mod matching;
pub mod module;
mod old_names;
mod patterns;
mod scan;
pub mod scrub;
mod stable;
mod tbaa;
mod variables;

pub use known::{Audience, Known};
pub use old_names::{OldChecks, old_checks};
pub use patterns::Patterns;
pub use scan::{Class, Grammar, mentions};
pub use tbaa::type_names;
pub use variables::{Naming, Text};
