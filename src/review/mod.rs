//! What a change to the checks says about the generated code. No compiler runs here.
//!
//! `gather` reads both versions of each test, `compare` pairs their bodies, `class` and `change`
//! judge each pair with what `code` reads in it, and `output` shows the result.

mod change;
mod class;
mod code;
mod compare;
mod gather;
mod input;
pub mod output;
mod range;
mod run;
mod tally;
mod totals;

pub use gather::{Report, is_test_name};
pub use range::Range;
pub use tally::Tally;
