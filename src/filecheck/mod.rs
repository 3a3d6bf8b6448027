//! What recheck knows of FileCheck: its command line and its pattern language.
//!
//! [`scan`] finds the directives that a call reads and parses each [`Pattern`]. A [`Matcher`] gives
//! a pattern's variables their values, and the [`ResolvedPattern`] is looked for in an [`Input`].
//! A [`Simulation`] adds the rules of order: labels, `-NEXT`, `-DAG`, `-NOT` and the rest.

mod checker;
mod flags;
mod input;
mod matcher;
mod numeric;
mod pattern;
mod posix_regex;
mod resolved;
mod scan;
mod simulation;
mod variables;

pub use checker::{Checker, check_file, checkers, part_named};
pub use flags::Flags;
pub use input::{Input, has_word};
pub use matcher::{Matcher, Undefined};
pub use pattern::{Pattern, Piece};
pub use resolved::{Atom, Match, ResolvedPattern};
pub use scan::{Check, scan};
pub use simulation::{Cursor, MatchError, Simulation};
pub use variables::{Value, Variables};

#[cfg(test)]
struct Sample<'a> {
    file: crate::syntax::TestFile<'a>,
    checkers: Vec<Checker>,
}

#[cfg(test)]
fn sample(text: &str) -> Sample<'_> {
    let file = crate::syntax::TestFile::parse("t.ll", text);
    let script = crate::lit::Script::parse(&file, &Default::default()).unwrap();
    Sample { checkers: checkers(&script, &file), file }
}
