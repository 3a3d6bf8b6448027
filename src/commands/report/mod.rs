//! `recheck report`: `gather` compares both versions of each test, and `output` shows the result.

mod gather;
pub mod output;
mod range;

pub use gather::{Report, is_test_name};
pub use range::Range;
