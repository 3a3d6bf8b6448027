//! What recheck knows of FileCheck: its command line and its pattern language.

mod checker;
mod ere;
mod flags;
mod input;
mod matcher;
mod numeric;
mod pattern;
mod run;
mod scan;

pub use checker::{Checker, checkers, part_named};
pub use flags::Flags;
pub use input::Input;
pub use matcher::{Atom, Match, Matcher, Search, Undefined, Variables};
pub use pattern::{Pattern, Piece};
pub use run::{Cursor, Miss, Run};
pub use scan::{Check, scan};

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
