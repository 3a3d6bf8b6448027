//! Takes out of IR what its checks do not look at.

use std::borrow::Cow;
use std::fmt::Write;

use crate::base::release::{Behaviour, Release};
use crate::base::text::{after_digits, is_word, lines_with_endings, take_while};

const BLANKS: [char; 2] = [' ', '\t'];
const ANYTHING: &str = "{{.*}}";

/// One space between words, and none at the end of a line. Indentation stays, except before a
/// word of one character that more follows.
pub fn spacing(text: &str, drops_attributes: bool) -> String {
    let mut out = String::with_capacity(text.len());
    for (index, whole) in lines_with_endings(text).enumerate() {
        let line = whole.strip_suffix('\n').unwrap_or(whole);
        let (indent, mut words) = take_while(line, |c| BLANKS.contains(&c));
        let start = out.len();
        if words.chars().nth(1).is_some_and(|c| BLANKS.contains(&c)) {
            out.extend(indent.get(..1).filter(|_| index == 0).map(|_| " "));
        } else {
            for blank in indent.bytes() {
                let is_wide = blank == b'\t' && (out.len() - start).is_multiple_of(2);
                out.push_str(if is_wide { "  " } else { " " });
            }
        }
        words = words.trim_end_matches(BLANKS);
        while let Some(rest) = drops_attributes.then(|| before_attributes(words)).flatten() {
            words = rest.trim_end_matches(BLANKS);
        }
        if words.is_empty() {
            out.truncate(start);
        } else if words.contains('\t') || words.contains("  ") {
            let parts = words.split(BLANKS).filter(|part| !part.is_empty());
            out.extend(parts.flat_map(|part| [" ", part]).skip(1));
        } else {
            out.push_str(words);
        }
        out.push_str(&whole[line.len()..]);
    }
    out
}

fn before_attributes(line: &str) -> Option<&str> {
    let rest = line.trim_end_matches(|c: char| c.is_ascii_digit());
    rest.strip_suffix('#').filter(|_| rest.len() < line.len())
}

/// What counts as a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comments {
    /// Everything from the first `;`, as for LLVM's scripts.
    FromAnySemicolon,
    OutsideStrings,
    /// Only the list of a block's predecessors.
    Predecessors,
}

pub fn without_comment(line: &str, comments: Comments) -> &str {
    let mut semicolons = memchr::memchr_iter(b';', line.as_bytes());
    let start = match comments {
        Comments::FromAnySemicolon => semicolons.next(),
        Comments::OutsideStrings => {
            let mut is_quoted = false;
            line.bytes().position(|byte| {
                is_quoted ^= byte == b'"';
                byte == b';' && !is_quoted
            })
        }
        Comments::Predecessors => semicolons.find(|&at| line[at..].starts_with("; preds = ")),
    };
    start.map_or(line, |start| line[..start].trim_end())
}

/// Whether LLVM's scripts would take part of a string for a comment.
pub fn has_quoted_semicolon(line: &str) -> bool {
    let cut = without_comment(line, Comments::FromAnySemicolon).len();
    cut < line.len() && cut < without_comment(line, Comments::OutsideStrings).len()
}

/// A signature in which a pattern stands for each run of attachments other than `!dbg`.
pub fn attachments(signature: &str) -> Cow<'_, str> {
    fn after_one(text: &str) -> Option<&str> {
        let (word, rest) = take_while(text.strip_prefix('!')?, is_word);
        let is_attachment = word.starts_with(|c: char| !c.is_numeric()) && word != "dbg";
        let after_node = rest.strip_prefix(" !").and_then(after_digits);
        is_attachment.then(|| after_node.unwrap_or(rest).trim_start())
    }
    let (mut out, mut rest) = (String::new(), signature);
    while let Some(at) = rest.find('!') {
        let after = std::iter::successors(after_one(&rest[at..]), |text| after_one(text)).last();
        out.extend([&rest[..at], if after.is_some() { ANYTHING } else { "!" }]);
        rest = after.unwrap_or(&rest[at + 1..]);
    }
    if out.is_empty() { Cow::Borrowed(signature) } else { Cow::Owned(out + rest) }
}

/// Each integer constant as a hexadecimal expression of FileCheck.
pub fn hexadecimal(line: &str) -> String {
    let (mut out, mut copied) = (String::new(), 0);
    for (at, _) in line.match_indices('i').filter(|(at, _)| !line[..*at].ends_with(is_word)) {
        let Some(value) = after_digits(&line[at + 1..]).and_then(|r| r.strip_prefix(' ')) else {
            continue;
        };
        let (digits, rest) = take_while(value, |c| c.is_ascii_digit());
        if let Ok(number) = digits.parse::<u128>() {
            let _ = write!(out, "{}[[#{number:#x}]]", &line[copied..line.len() - value.len()]);
            copied = line.len() - rest.len();
        }
    }
    out + &line[copied..]
}

/// A definition without the compiler's version and the folders of source files.
pub fn unstable_metadata(line: &str, release: Release) -> Cow<'_, str> {
    let line = producer(line).map_or(Cow::Borrowed(line), Cow::Owned);
    source_file(&line, release).map_or(line, Cow::Owned)
}

/// From the first quote to the end of the last `tool version 1.2 (details)`, only two words stay.
fn producer(line: &str) -> Option<String> {
    const VERSION: &str = " version ";
    let start = line.find('"')? + 1;
    let (word, end) = line.rmatch_indices(VERSION).find_map(|(at, _)| {
        let word = line[..at].trim_end_matches(is_word).len();
        let number = &line[at + VERSION.len()..];
        let is_placed = word >= start && line[..word].ends_with([' ', '"']);
        if word == at || !is_placed || !number.starts_with(|c: char| c.is_ascii_digit() || c == '.')
        {
            return None;
        }
        let (_, rest) = take_while(number, |c| !matches!(c, '"' | ' '));
        let details = rest.strip_prefix(" (").and_then(|inside| inside.split_once(')'));
        let rest = details.filter(|(inside, _)| !inside.is_empty()).map_or(rest, |(_, rest)| rest);
        Some((word..at + VERSION.len(), line.len() - rest.len()))
    })?;
    let start = if line[..word.start].ends_with('"') { word.start } else { start };
    Some([&line[..start], ANYTHING, &line[word], ANYTHING, &line[end..]].concat())
}

fn source_file(line: &str, release: Release) -> Option<String> {
    const OPENING: &str = "!DIFile(filename: \"";
    const BETWEEN: &str = "\", directory: ";
    let (head, rest) = line.split_once(OPENING)?;
    let (path, directory) = rest.rsplit_once(BETWEEN)?;
    let directory = directory.strip_prefix('"')?;
    let (_, tail) = match release.has(Behaviour::IrChecksFileChecksums) {
        true => directory.split_once('"')?,
        false => directory.rsplit_once('"').filter(|(inside, _)| !inside.is_empty())?,
    };
    let (folder, name) = match path.rsplit_once('/') {
        _ if !release.has(Behaviour::IrHidesFileFolders) => ("", path),
        Some(("", _)) => return None,
        split => (ANYTHING, split.map_or(path, |(_, name)| name)),
    };
    (!name.is_empty()).then(|| [head, OPENING, folder, name, BETWEEN, ANYTHING, tail].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spacing_and_trailing_attributes() {
        assert_eq!(spacing("\tan  b \t\n  \n  { c\n  ]", false), "  an b\n\n{ c\n  ]");
        assert_eq!(spacing("  call @f() #1 #22\n  x # \n", true), "  call @f()\nx #\n");
    }

    #[test]
    fn a_semicolon_in_a_string_starts_a_comment_only_for_the_scripts() {
        let line = "asm \"a; b\" ; why";
        assert_eq!(without_comment(line, Comments::FromAnySemicolon), "asm \"a");
        assert_eq!(without_comment(line, Comments::OutsideStrings), "asm \"a; b\"");
        assert!(has_quoted_semicolon(line) && !has_quoted_semicolon("\"a\" ; \"b\""));
    }

    #[test]
    fn patterns_for_what_varies() {
        assert_eq!(attachments("() !dbg !1 !a !2 !b !3 {"), "() !dbg !1 {{.*}}{");
        assert_eq!(hexadecimal("[i64 35, i8 -1, xi8 2]"), "[i64 [[#0x23]], i8 -1, xi8 2]");
        let stable = |line| unstable_metadata(line, Release::DEFAULT);
        assert_eq!(
            stable("!{!\"Our clang version 21.1git (a b)\"}"),
            "!{!\"{{.*}}clang version {{.*}}\"}"
        );
        assert_eq!(
            stable("!DIFile(filename: \"a/b.c\", directory: \"/x\", checksum: \"1\")"),
            "!DIFile(filename: \"{{.*}}b.c\", directory: {{.*}})"
        );
    }
}
