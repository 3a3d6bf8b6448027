//! One answer to each question about a test's text. Every command starts from a [`Test`].

mod blocks;
pub mod coverage;
mod options;
mod ownership;
mod target;
mod test;

pub use blocks::{Block, Blocks, Form, ir_function_in, names_in};
pub use coverage::{Covered, Unit, UnitKey};
pub use options::{ByLine, saved_options};
pub use ownership::{Expected, Ownership};
pub use target::Target;
pub use test::Test;
