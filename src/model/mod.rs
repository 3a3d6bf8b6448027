//! One answer to each question about a test's text.

pub mod coverage;
mod test;

pub use test::Test;
