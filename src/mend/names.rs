//! The numbered names that a compiler makes up. If a test's own checks define one, its number says
//! only which lines belong together, so no test can be about it.

use std::ops::Range;

use crate::base::text::{is_word, take_while};
use crate::codediff::code::local_label;
use crate::filecheck::{Pattern, Piece};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family<'a> {
    /// A virtual register or an unnamed value: `%5`.
    Value,
    /// `bb.5`.
    Block,
    /// A local label, by what stands before its number, as `LBB` does in `.LBB0_5`.
    Label(&'a str),
    /// `#5`.
    Attributes,
    /// `!5`.
    Metadata,
    /// The encoding of an INLINEASM operand, whose comment names its register class.
    Constraint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Name<'a> {
    pub family: Family<'a>,
    pub number: &'a str,
}

impl Name<'_> {
    /// Whether each function counts for itself.
    pub fn is_local(self) -> bool {
        matches!(self.family, Family::Value | Family::Block)
    }
}

#[derive(Clone, Debug)]
pub struct Mention<'a> {
    pub name: Name<'a>,
    /// The bytes of the pattern that hold its number.
    pub span: Range<usize>,
    pub defines: bool,
    /// Whether it is a label of IR such as `5:`, which an address in a listing looks like too.
    pub is_bare: bool,
}

/// Those in a pattern's literal text, in order.
pub fn mentions<'a>(pattern: &Pattern<'a>) -> Vec<Mention<'a>> {
    let literals = pattern.pieces.iter().filter(|(_, piece)| matches!(piece, Piece::Literal(_)));
    literals.flat_map(|(span, _)| mentions_in(pattern.text, span.clone())).collect()
}

/// Those in some bytes of a line.
pub fn mentions_in(line: &str, within: Range<usize>) -> Vec<Mention<'_>> {
    let (mut found, mut at) = (Vec::new(), within.start);
    while let Some(gap) = line[at..within.end].find(is_word) {
        let start = at + gap;
        at = start + take_while(&line[start..within.end], is_word).0.len();
        found.extend(mention(line, start..at));
    }
    found
}

fn mention(line: &str, word: Range<usize>) -> Option<Mention<'_>> {
    let (before, text, after) = (&line[..word.start], &line[word.clone()], &line[word.end..]);
    let (stem, number) = take_while(text, |c| !c.is_ascii_digit());
    let is_number = number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    (is_number && number.ends_with(|c: char| c.is_ascii_digit())).then_some(())?;
    // Whether only this stands before it, or a comment's marker too.
    let leads = |own: &str| {
        let rest = before.strip_suffix(own).map(|rest| rest.trim_start_matches("{{^}}"));
        rest.is_some_and(|rest| !rest.contains(is_word) && !rest.contains("}}"))
    };
    let is_heading = || after.starts_with(':');
    let (family, defines) = match before.chars().next_back() {
        _ if !stem.is_empty() => {
            // Without the `L`, `tmp1` is a name that a person chose.
            local_label(text).filter(|_| stem.starts_with('L') || stem == "BB")?;
            (Family::Label(stem), leads("") && is_heading())
        }
        _ if before.ends_with("bb.") => {
            let is_mir_heading = leads("bb.") && !before.ends_with("%bb.");
            (Family::Block, is_mir_heading || (leads("%bb.") && is_heading()))
        }
        Some('%') => {
            let is_result =
                (after.contains(" = ") || after.ends_with(" =")) && !before.contains(" = ");
            (Family::Value, is_result || before.ends_with("def %") && !before.ends_with("undef %"))
        }
        Some('#') => (Family::Attributes, before.ends_with("attributes #")),
        Some('!') => (Family::Metadata, leads("!") && after.starts_with(" = ")),
        _ if names_class(after) => (Family::Constraint, true),
        _ if before.trim_start_matches("{{^}}").is_empty() && is_heading() => (Family::Value, true),
        _ => return None,
    };
    let is_bare = family == Family::Value && !before.ends_with('%');
    let span = word.end - number.len()..word.end;
    Some(Mention { name: Name { family, number }, span, defines, is_bare })
}

/// Whether a comment such as `/* regdef:VGPR_32 */` comes next.
fn names_class(text: &str) -> bool {
    let comment = text.strip_prefix(" /* reg").and_then(|rest| rest.split_once(" */"));
    comment.and_then(|(comment, _)| comment.split_once(':')).is_some_and(|(role, class)| {
        matches!(role, "use" | "def" | "def-ec") && !class.is_empty() && class.chars().all(is_word)
    })
}

/// A pattern with other text for some of its numbers.
pub fn respell<'a>(
    text: &str,
    mentions: &[Mention<'a>],
    mut new: impl FnMut(usize, &Mention<'a>) -> Option<String>,
) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (index, mention) in mentions.iter().enumerate() {
        if let Some(number) = new(index, mention) {
            result.extend([&text[done..mention.span.start], &number]);
            done = mention.span.end;
        }
    }
    result + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_their_definitions_are_told_by_their_place() {
        for (text, wanted) in [
            ("%1:gpr, %2:_(s32) = OP %3.sub0, %stack.4, 5", "1= 2= 3"),
            ("bb.1.loop:", "1="),
            ("# %bb.2:", "2="),
            ("successors: %bb.3(0x80000000)", "3"),
            ("{{^}}.LBB0_4:", "0_4="),
            ("bne a0, .LBB0_4, .Lown1, %tmp5, LBB0_{{.}}", "0_4"),
            ("attributes #6 = { cold }", "6="),
            ("!7 = !{!8, i32 9}", "7= 8"),
            (
                "INLINEASM &\"\", 1 /* sideeffect */, 10 /* regdef:GPR */, def %0, undef %1",
                "10= 0= 1",
            ),
            ("12 /* reguse tiedto:$0 */, 13 /* regdef:{{.*}} */", ""),
        ] {
            let found = mentions(&Pattern::parse(text, false).unwrap());
            let shown = |m: &Mention| [m.name.number, if m.defines { "=" } else { "" }].concat();
            assert_eq!(Vec::from_iter(found.iter().map(shown)).join(" "), wanted, "{text}");
        }
    }
}
