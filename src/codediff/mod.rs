//! What a change to the checks says about the generated code. No compiler runs here.
//!
//! A `Side` cuts one version of a test into units, and `compare` pairs those of two versions RUN
//! line by RUN line. Each `Language` compares a pair of bodies in its own module, and `change` and
//! `Tally` sum up what they find.

pub mod change;
pub mod class;
pub mod code;
pub mod compare;
pub mod comparison;
mod costs;
pub mod directives;
pub mod edit;
mod input;
mod ir;
pub mod language;
mod machine;
mod mc;
mod mca;
mod new_runs;
pub mod noun;
pub mod outputs;
pub mod printed;
pub mod run;
pub mod side;
mod tally;
pub mod totals;
mod units;

pub use tally::Tally;
