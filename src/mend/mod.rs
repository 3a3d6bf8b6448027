//! A test and its outputs, to renamings and proposals. Nothing here runs a command or reads a file.
//!
//! [`rename`] makes the only edits that need no consent. [`repair`] finds the cheapest edits that
//! let the rest pass, and [`Proposal::of`] says what each of those asks a person to accept.

pub mod before;
mod call;
mod changes;
mod edit;
mod functions;
mod group;
mod line_index;
mod links;
pub mod listing;
pub mod messages;
mod names;
mod nots;
mod plan;
mod problem;
mod proposal;
mod refusal;
mod renaming;
mod reorder;
mod repair;
mod rewrite;
mod search;
mod symbols;
mod trace;
mod words;

pub use call::Call;
pub use edit::apply;
pub use plan::{Plan, edits_of};
pub use proposal::{ID_DIGITS, Proposal};
pub use renaming::rename;
pub use repair::repair;
