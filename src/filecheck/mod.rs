//! What recheck knows of FileCheck: its command line and its pattern language.

mod checker;

pub use checker::{Checker, checkers, part_named};
