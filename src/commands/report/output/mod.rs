//! The forms of a report. Each is a function from the report to text.

pub(super) mod diff;
pub mod html;
pub mod json;
pub mod markdown;
mod summary;
mod tables;
pub mod terminal;
