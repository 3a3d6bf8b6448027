//! Finds directives as FileCheck does: anywhere in a line, unless `COM:` comes first.

use std::ops::Range;

use super::{Checker, Flags, Pattern};
use crate::syntax::directive::anywhere_in;
use crate::syntax::{Directive, Kind, Prefixes, TestFile};

/// A directive as one call of FileCheck reads it, with its pattern parsed.
#[derive(Clone, Debug)]
pub struct Check<'a> {
    /// The index of its line.
    pub line: usize,
    pub prefix: &'a str,
    pub kind: Kind,
    /// Whether it has the `{LITERAL}` modifier.
    pub literal: bool,
    /// Where in the line its prefix starts, and where its pattern does.
    pub prefix_column: usize,
    pub pattern_column: usize,
    pub pattern: Pattern<'a>,
}

impl Check<'_> {
    /// The bytes of its line that hold its pattern.
    pub fn pattern_span(&self) -> Range<usize> {
        self.pattern_column..self.pattern_column + self.pattern.text.len()
    }
}

/// A pattern that cannot be read: the index of its line, and why.
pub type Malformed = (usize, String);

/// The directives that one call of FileCheck reads, in order.
pub fn scan<'a>(
    file: &TestFile<'a>,
    checker: &Checker,
    flags: &Flags,
) -> Result<Vec<Check<'a>>, Malformed> {
    let prefixes = checker.prefix_set();
    let mut checks = Vec::new();
    for line in file.span_of(checker.part.as_deref()) {
        let text = file.lines[line].raw.trim_end_matches(['\r', '\n']);
        let Some((prefix_column, directive)) = first_directive(text, &prefixes, flags) else {
            continue;
        };
        let Directive { prefix, kind, literal, pattern: untrimmed, .. } = directive;
        let trimmed = flags.trim(untrimmed);
        let after_colon = text.len() - untrimmed.len();
        checks.push(Check {
            line,
            prefix,
            kind,
            literal,
            prefix_column,
            pattern_column: after_colon + untrimmed.find(trimmed).unwrap_or(0),
            pattern: Pattern::parse(trimmed, literal).map_err(|why| (line, why))?,
        });
    }
    Ok(checks)
}

/// The first directive of a line that has one of these prefixes, and the column where it starts.
fn first_directive<'a>(
    line: &'a str,
    prefixes: &Prefixes,
    flags: &Flags,
) -> Option<(usize, Directive<'a>)> {
    let is_comment = |found: &Directive| {
        !found.literal && flags.comment_prefixes.iter().any(|c| c == found.word)
    };
    let before_comment = anywhere_in(line).take_while(|(_, found)| !is_comment(found));
    before_comment.filter_map(|(start, found)| Some((start, found.read_by(prefixes)?))).next()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filecheck::sample;

    #[test]
    fn directives_stand_anywhere_but_after_a_comment_prefix() {
        let text = "; RUN: FileCheck %s # CHECK: no\nret ; note: CHECK-NEXT:  a \n; COM: CHECK: no\n\
                    ; XCHECK: no\n/* COM-NOT: CHECK{LITERAL}:[[b\n";
        let test = sample(text);
        let checks = scan(&test.file, &test.checkers[0], &Flags::of(&test.checkers[0])).unwrap();
        let found: Vec<_> =
            checks.iter().map(|c| (c.line, c.kind, c.pattern_column, c.pattern.text)).collect();
        assert_eq!(found, [(1, Kind::Next, 25, "a"), (4, Kind::Plain, 27, "[[b")]);
    }
}
