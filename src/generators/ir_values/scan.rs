//! Finds, in one line of output, the values that become FileCheck variables.

use std::ops::Range;

use crate::base::text::take_while;
use crate::syntax::is_name_char;

/// Values of one class with one text are one value, however they are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Local,
    Attributes,
    Global,
    Metadata,
    /// A pointer that an analysis prints.
    Address,
    /// A value of a vectorization plan.
    Planned,
}

/// One mention of a value: `lead`, `text` and `tail` together fill `span`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention<'a> {
    pub class: Class,
    /// What the variable's name starts with if the value has only a number.
    pub stem: &'static str,
    pub span: Range<usize>,
    pub lead: &'a str,
    pub text: &'a str,
    pub tail: &'a str,
}

/// The kind of text that is scanned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grammar {
    /// A signature or an instruction.
    Code {
        names_blocks: bool,
        ends_at_bracket: bool,
    },
    /// The definition of a global, of an attribute group or of metadata.
    Definition {
        ends_at_bracket: bool,
    },
    Analysis,
    AnalysisWithPlans,
}

/// The metadata attachments whose variables are not called `META`.
const ATTACHMENTS: &[(&str, &str)] = &[
    ("dbg", "DBG"),
    ("DIAssignID", "DIASSIGNID"),
    ("prof", "PROF"),
    ("tbaa", "TBAA"),
    ("tbaa.struct", "TBAA_STRUCT"),
    ("range", "RNG"),
    ("llvm.loop", "LOOP"),
    ("llvm.access.group", "ACC_GRP"),
];

/// The stem of a global that has a name.
pub const NAMED: &str = "GLOBNAMED";

pub fn is_global_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '$' | '"' | '\\' | '.' | '-')
}

pub struct Scanner<'a> {
    line: &'a str,
    grammar: Grammar,
    /// Just past the character that ended the last mention. Some forms count only right here.
    start: usize,
}

pub fn mentions(line: &str, grammar: Grammar) -> Scanner<'_> {
    Scanner { line, grammar, start: 0 }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Mention<'a>;

    fn next(&mut self) -> Option<Mention<'a>> {
        let bytes = self.line.as_bytes();
        let mut places = self.start..bytes.len();
        let is_sigil = |&at: &usize| matches!(bytes[at], b'%' | b'#' | b'@' | b'!');
        let found = match self.grammar {
            _ if places.is_empty() => None,
            Grammar::Code { names_blocks, .. } => (names_blocks.then(|| self.label()).flatten())
                .or_else(|| places.filter(is_sigil).find_map(|at| self.in_code(at, names_blocks))),
            Grammar::Definition { .. } => {
                places.filter(is_sigil).find_map(|at| self.in_definition(at))
            }
            Grammar::Analysis | Grammar::AnalysisWithPlans => {
                places.find_map(|at| self.in_analysis(at))
            }
        }?;
        self.start = found.span.end + 1;
        Some(found)
    }
}

impl<'a> Scanner<'a> {
    /// A mention whose text is at `text`, if what follows its tail can end one.
    fn mention(
        &self,
        (class, stem): (Class, &'static str),
        lead: usize,
        text: Range<usize>,
        tail: usize,
    ) -> Option<Mention<'a>> {
        let span = text.start - lead..text.end + tail;
        let rest = &self.line.as_bytes()[span.end..];
        let is_ended = match (self.grammar, rest.first()) {
            (Grammar::Analysis, _) => rest.starts_with(b":") || rest.starts_with(b"):"),
            (_, None | Some(b',' | b' ' | b'\t' | b'(' | b')' | b'}')) => true,
            (Grammar::AnalysisWithPlans, Some(next)) => matches!(next, b']' | b':'),
            (
                Grammar::Code { ends_at_bracket, .. } | Grammar::Definition { ends_at_bracket },
                Some(next),
            ) => ends_at_bracket && *next == b']',
        };
        (is_ended && !text.is_empty()).then(|| Mention {
            class,
            stem,
            lead: &self.line[span.start..text.start],
            tail: &self.line[text.end..span.end],
            text: &self.line[text],
            span,
        })
    }

    fn run(&self, from: usize, wanted: impl Fn(char) -> bool) -> Range<usize> {
        from..from + take_while(&self.line[from..], wanted).0.len()
    }

    fn digits(&self, from: usize) -> Range<usize> {
        self.run(from, |c| c.is_ascii_digit())
    }

    fn follows(&self, at: usize, lead: &str) -> bool {
        self.line.as_bytes()[self.start..at].ends_with(lead.as_bytes())
    }

    /// The name of a local. Text such as `%5d` in a string is none.
    fn local_name(&self, from: usize) -> Option<Range<usize>> {
        let (name, digits) = (self.run(from, is_name_char), self.digits(from));
        let is_name = digits.is_empty() || digits == name;
        (is_name && self.line[name.clone()].is_ascii()).then_some(name)
    }

    fn label(&self) -> Option<Mention<'a>> {
        let name = self.local_name(self.start).filter(|n| self.line[n.end..].starts_with(':'))?;
        self.mention((Class::Local, "BB"), 0, name, 1)
    }

    /// The `!12` at `at`.
    fn metadata(&self, stem: &'static str, lead: usize, at: usize) -> Option<Mention<'a>> {
        let digits = self.line[at..].starts_with('!').then(|| self.digits(at + 1))?;
        self.mention((Class::Metadata, stem), lead, at..digits.end, 0).filter(|m| m.text.len() > 1)
    }

    fn in_code(&self, at: usize, names_blocks: bool) -> Option<Mention<'a>> {
        let bytes = self.line.as_bytes();
        match bytes[at] {
            b'%' if names_blocks && self.follows(at, "label ") => {
                self.mention((Class::Local, "BB"), "label %".len(), self.local_name(at + 1)?, 0)
            }
            b'%' => self.mention((Class::Local, "TMP"), 1, self.local_name(at + 1)?, 0),
            b'#' => self.mention((Class::Attributes, "ATTR"), 1, self.digits(at + 1), 0),
            b'@' => self.in_definition(at).or_else(|| {
                let name = (at == self.start).then(|| self.run(at + 1, is_global_char))?;
                // No variable can be named after any other.
                let is_plain = |m: &Mention| {
                    !m.text.contains(['"', '\\', '$']) && self.digits(at + 1).is_empty()
                };
                self.mention((Class::Global, NAMED), 1, name, 0).filter(is_plain)
            }),
            _ if !bytes.get(at + 1)?.is_ascii_digit() => self.attachment(at),
            _ if at == self.start => self.metadata("META", 0, at),
            _ if matches!(bytes[at - 1], b',' | b' ' | b'(') => self.metadata("META", 1, at),
            _ => None,
        }
    }

    fn attachment(&self, at: usize) -> Option<Mention<'a>> {
        let (word, rest) =
            take_while(&self.line[at + 1..], |c| c.is_ascii_alphabetic() || c == '.');
        let known = ATTACHMENTS.iter().find(|(name, _)| *name == word).map(|(_, stem)| *stem);
        let is_other = !word.is_empty() && !word.contains(|c: char| c.is_ascii_uppercase());
        let stem = known.or(is_other.then_some("META")).filter(|_| rest.starts_with(' '))?;
        self.metadata(stem, word.len() + 2, at + word.len() + 2)
    }

    fn in_definition(&self, at: usize) -> Option<Mention<'a>> {
        match self.line.as_bytes()[at] {
            b'#' if self.follows(at, "attributes ") => {
                self.mention((Class::Attributes, "ATTR"), 1, self.digits(at + 1), 0)
            }
            b'@' => self.mention((Class::Global, "GLOB"), 1, self.digits(at + 1), 0),
            _ => self.metadata("META", 0, at),
        }
    }

    fn in_analysis(&self, at: usize) -> Option<Mention<'a>> {
        let has_plans = self.grammar == Grammar::AnalysisWithPlans;
        match self.line.as_bytes()[at..] {
            [b'0', b'x', b'0'..=b'9' | b'a'..=b'f', ..] => {
                let lead = if has_plans { "group" } else { "" };
                let end = self.run(at + 2, |c| matches!(c, '0'..='9' | 'a'..='f')).end;
                let lead = self.follows(at, lead).then_some(lead.len())?;
                self.mention((Class::Address, "GRP"), lead, at..end, 0)
            }
            [b'%', b'0'..=b'9', ..] if has_plans && self.follows(at, "vp<") => {
                let end = self.digits(at + 1).end;
                let tail = self.line[end..].starts_with('>').then_some(1)?;
                self.mention((Class::Planned, "VP"), "vp<".len(), at..end, tail)
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(line: &str, grammar: Grammar) -> String {
        let all = mentions(line, grammar).map(|m| format!("{}:{}", m.stem, &line[m.span]));
        all.collect::<Vec<_>>().join("|")
    }

    #[test]
    fn values_of_code() {
        let code = Grammar::Code { names_blocks: true, ends_at_bracket: false };
        assert_eq!(found("next.1:", code), "BB:next.1:");
        assert_eq!(
            found("  br i1 %c, label %a, label %7, !prof !3, !my_own !4", code),
            "TMP:%c|BB:label %a|BB:label %7|PROF:!prof !3|META: !4"
        );
        assert_eq!(
            found("%r = call %T @make(ptr @g, ptr @2) #0 \"%5d %s\"", code),
            "TMP:%r|TMP:%T|GLOBNAMED:@make|GLOB:@2|ATTR:#0"
        );
    }

    #[test]
    fn values_of_definitions_and_analyses() {
        let definition = Grammar::Definition { ends_at_bracket: false };
        assert_eq!(found("!1 = !{!2, %T @3, !\"!4\"}", definition), "META:!1|META:!2|GLOB:@3");
        assert_eq!(found("group (0x1f): 0x2 0x3:", Grammar::Analysis), "GRP:0x1f|GRP:0x3");
        assert_eq!(found("vp<%3> = ir<%4>", Grammar::AnalysisWithPlans), "VP:vp<%3>");
    }
}
