//! A comment line that has the shape of a FileCheck directive.

use std::collections::BTreeSet;

use crate::base::text::take_while;

/// The words before a colon that lit obeys.
pub const LIT_KEYWORDS: &[&str] =
    &["RUN", "XFAIL", "REQUIRES", "UNSUPPORTED", "DEFINE", "REDEFINE", "ALLOW_RETRIES"];

/// What may follow a prefix and a dash, besides `COUNT-N`.
pub const SUFFIXES: &[&str] = &["NEXT", "SAME", "EMPTY", "DAG", "NOT", "LABEL"];

/// A set of check prefixes.
pub type Prefixes<'a> = BTreeSet<&'a str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Plain,
    Next,
    Same,
    Empty,
    Dag,
    Not,
    Label,
    Count(u32),
}

/// Any `; WORD: text` line has this shape. It is a check only if a RUN line names its prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directive<'a> {
    /// The prefix with its suffix, such as `GCN-NEXT`.
    pub word: &'a str,
    pub prefix: &'a str,
    pub kind: Kind,
    /// Whether it has the `{LITERAL}` modifier.
    pub literal: bool,
    /// Everything after the colon, spacing included.
    pub pattern: &'a str,
}

pub fn is_prefix_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// What follows the comment marker of a line that holds nothing but a comment.
pub fn comment_text(line: &str) -> Option<&str> {
    let line = line.trim_ascii_start();
    let text = match line.as_bytes() {
        [b';', ..] => line.trim_start_matches(';'),
        [b'#', ..] => line.trim_start_matches('#'),
        [b'/', b'/', ..] => line.trim_start_matches('/'),
        _ => return None,
    };
    Some(text.trim_ascii_start())
}

/// The text before a directive, without the comment marker that leads up to it.
pub fn without_marker(before: &str) -> &str {
    let before = before.trim_end();
    let marker = before.chars().next_back().filter(|last| ";#/@!".contains(*last));
    before.trim_end_matches(|c| Some(c) == marker).trim_end()
}

/// Each word of a line that FileCheck would take for a directive were it a prefix, with its column.
pub fn anywhere_in(line: &str) -> impl Iterator<Item = (usize, Directive<'_>)> {
    memchr::memchr_iter(b':', line.as_bytes()).filter_map(|colon| {
        let word = line[..colon].strip_suffix("{LITERAL}").unwrap_or(&line[..colon]);
        let start = word.trim_end_matches(is_prefix_char).len();
        Some((start, Directive::parse_bare(&line[start..])?))
    })
}

impl<'a> Directive<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        Self::parse_bare(comment_text(line)?)
    }

    /// Parses text that starts with the prefix.
    pub fn parse_bare(text: &'a str) -> Option<Self> {
        let (word, rest) = take_while(text, is_prefix_char);
        let unmodified = rest.strip_prefix("{LITERAL}");
        let pattern = unmodified.unwrap_or(rest).strip_prefix(':')?;
        let (prefix, kind) = split_suffix(word).unwrap_or((word, Kind::Plain));
        let literal = unmodified.is_some();
        (!prefix.is_empty()).then_some(Self { word, prefix, kind, literal, pattern })
    }

    /// This directive as RUN lines with these prefixes read it, if they do. A prefix may itself
    /// end like a suffix, as `SEL-DAG` does.
    pub fn read_by(&self, prefixes: &Prefixes) -> Option<Self> {
        if prefixes.contains(self.prefix) {
            Some(*self)
        } else if self.kind != Kind::Plain && prefixes.contains(self.word) {
            Some(Self { prefix: self.word, kind: Kind::Plain, ..*self })
        } else {
            None
        }
    }

    /// Whether it is there only to keep FileCheck from calling its prefix unused.
    pub fn is_placeholder(&self) -> bool {
        self.kind == Kind::Plain && self.pattern.trim() == "{{.*}}"
    }
}

fn split_suffix(word: &str) -> Option<(&str, Kind)> {
    let (prefix, suffix) = word.rsplit_once('-')?;
    let kind = match suffix {
        "NEXT" => Kind::Next,
        "SAME" => Kind::Same,
        "EMPTY" => Kind::Empty,
        "DAG" => Kind::Dag,
        "NOT" => Kind::Not,
        "LABEL" => Kind::Label,
        _ => return Some((prefix.strip_suffix("-COUNT")?, Kind::Count(suffix.parse().ok()?))),
    };
    Some((prefix, kind))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(line: &str) -> Option<(&str, Kind, &str)> {
        Directive::parse(line).map(|d| (d.prefix, d.kind, d.pattern))
    }

    #[test]
    fn suffixes_and_comment_markers() {
        assert_eq!(parts("; GFX9-SDAG-NEXT:  ret"), Some(("GFX9-SDAG", Kind::Next, "  ret")));
        assert_eq!(parts("  ## A-COUNT-12: x"), Some(("A", Kind::Count(12), " x")));
        assert_eq!(parts("//A{LITERAL}:[[x]]"), Some(("A", Kind::Plain, "[[x]]")));
        assert_eq!(parts("; two words: x"), None);
        assert_eq!(parts("ret ; A: x"), None);
    }

    #[test]
    fn a_prefix_may_end_like_a_suffix() {
        let directive = Directive::parse("; SEL-DAG: x").unwrap();
        assert_eq!(directive.read_by(&["SEL-DAG"].into()).unwrap().kind, Kind::Plain);
        assert_eq!(directive.read_by(&["SEL"].into()).unwrap().kind, Kind::Dag);
        assert_eq!(directive.read_by(&["OTHER"].into()), None);
    }
}
