//! What a change to the checks says about the generated code. No compiler runs here.

mod class;
mod code;
mod compare;
mod run;
mod tally;

pub use tally::Tally;
