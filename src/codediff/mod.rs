//! What a change to the checks says about the generated code. No compiler runs here.
//!
//! `compare` pairs the bodies of two versions of a test, and `class` and `change` judge each pair
//! with what `code` reads in it.

pub mod change;
pub mod class;
pub mod code;
pub mod compare;
pub mod input;
mod run;
mod tally;
pub mod totals;

pub use tally::Tally;
