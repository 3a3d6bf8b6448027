//! What every other module may use. Nothing here knows what a test is.

pub mod arch;
pub mod checkout;
pub mod diagnostic;
pub mod files;
pub mod git;
pub mod limits;
pub mod platform;
pub mod python_regex;
pub mod release;
pub mod text;
