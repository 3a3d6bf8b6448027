//! What recheck knows of FileCheck: its command line and its pattern language.

mod checker;
mod ere;
mod flags;
mod matcher;
mod numeric;
mod pattern;

pub use checker::{Checker, checkers, part_named};
pub use flags::Flags;
pub use matcher::{Atom, Match, Matcher, Search, Undefined, Value, Variables};
pub use pattern::{Pattern, Piece};
