//! An llvm-mc test without its checks, cut into the statements that get checks.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::SCRIPT;
use crate::base::text::take_while;
use crate::generators::per_function::trailer::Trailer;
use crate::syntax::directive::comment_text;
use crate::syntax::{Line, Prefixes, TestFile};

/// A line that stays.
#[derive(Clone, Debug)]
pub struct Row<'a> {
    /// Its index in the test, unless a template made it.
    pub line: Option<usize>,
    pub text: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One line with an instruction, or with bytes to disassemble.
    Instruction,
    /// A directive, a label, an assignment, or lines that the assembler takes as a whole.
    Other,
    /// A comment with another marker than the test's, which the script takes for input.
    Comment,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub rows: Range<usize>,
    pub kind: Kind,
    /// The prefixes of the old checks between it and the next.
    pub checked_by: Vec<&'a str>,
}

#[derive(Debug)]
pub struct Source<'a> {
    /// All lines but the checks, the separators, the NOTE lines and the list of unused prefixes.
    pub rows: Vec<Row<'a>>,
    pub statements: Vec<Statement<'a>>,
}

/// The test's comment marker. A NOTE that a person has given another one keeps it.
pub fn marker(file: &TestFile) -> &'static str {
    let usual = file.comment_marker();
    let is_run = |line: &&Line| line.directive.is_some_and(|directive| directive.word == "RUN");
    let model = match file.note_of(SCRIPT.file) {
        Some(note) => Some(&file.lines[note.line]),
        None => file.lines.iter().find(is_run).filter(|_| usual == ";"),
    };
    let is_used = |marker: &&str| model.is_some_and(|l| l.text.trim_start().starts_with(marker));
    ["//", "#", ";"].into_iter().find(is_used).unwrap_or(usual)
}

/// Whether the script gives this line to llvm-mc.
pub fn is_input(text: &str, marker: &str) -> bool {
    let text = text.trim_start();
    let may_be_directive = comment_text(text).is_some_and(|comment| comment.contains(':'));
    !text.is_empty() && !text.starts_with(marker) && !may_be_directive
}

/// Whether it is a check that early versions of the script wrote as a comment, for a warning.
pub fn is_commented_check(file: &TestFile, line: &Line, prefixes: &Prefixes) -> bool {
    let check = line.text.strip_prefix("# COM: ").and_then(|rest| rest.split_once(": "));
    file.name.ends_with(".txt")
        && check
            .is_some_and(|(prefix, text)| prefixes.contains(prefix) && text.contains("warning: "))
}

impl<'a> Source<'a> {
    pub fn read(
        file: &TestFile<'a>,
        prefixes: &Prefixes,
        is_enabled: impl Fn(usize) -> bool,
    ) -> Self {
        let marker = marker(file);
        let trailer: HashSet<usize> = Trailer::read(file, prefixes).lines.into_iter().collect();
        let (mut rows, mut checks) = (Vec::new(), Vec::new());
        for (index, line) in file.lines.iter().enumerate() {
            if trailer.contains(&index) || file.notes.iter().any(|note| note.line == index) {
                continue;
            }
            let check = line.check(prefixes);
            checks.extend(check.filter(|c| !c.is_placeholder()).map(|c| (rows.len(), c.prefix)));
            let is_separator = line.is_separator() && line.text.trim_start().starts_with(marker);
            let is_generated =
                check.is_some() || is_separator || is_commented_check(file, line, prefixes);
            if !is_generated || !is_enabled(index) {
                rows.push(Row { line: Some(index), text: line.text.into() });
            }
        }
        let mut source = Self::of_rows(rows, marker);
        for (rows_above, prefix) in checks {
            let above = source.statements.partition_point(|s| s.rows.start < rows_above);
            if let Some(statement) = source.statements[..above].last_mut() {
                statement.checked_by.push(prefix);
            }
        }
        source
    }

    /// Other rows, whose statements count as checked if the same line was before.
    pub fn with_rows(&self, rows: Vec<Row<'a>>, marker: &str) -> Self {
        let old: HashMap<&str, _> =
            self.statements.iter().map(|s| (&*self.head(s).text, &s.checked_by)).collect();
        let mut new = Self::of_rows(rows, marker);
        for statement in &mut new.statements {
            let checked_by = old.get(&*new.rows[statement.rows.start].text);
            statement.checked_by.extend(checked_by.copied().into_iter().flatten());
        }
        new
    }

    fn of_rows(rows: Vec<Row<'a>>, marker: &str) -> Self {
        let ended: HashSet<&str> =
            rows.iter().filter_map(|row| first_word(&row.text).strip_prefix(".end_")).collect();
        let mut statements = Vec::new();
        let mut start = 0;
        while let Some(row) = rows.get(start) {
            let mut length = 1;
            if is_input(&row.text, marker) {
                length = statement_length(&rows[start..], &ended, marker);
                let kind = if length == 1 { kind_of(&row.text) } else { Kind::Other };
                let rows = start..start + length;
                statements.push(Statement { rows, kind, checked_by: Vec::new() });
            }
            start += length;
        }
        Self { rows, statements }
    }

    /// The first line of a statement.
    pub fn head(&self, statement: &Statement) -> &Row<'a> {
        &self.rows[statement.rows.start]
    }
}

fn first_word(text: &str) -> &str {
    take_while(text.trim_start(), |c| c.is_ascii_alphanumeric() || "_.$".contains(c)).0
}

fn kind_of(text: &str) -> Kind {
    let (text, word) = (text.trim_start(), first_word(text));
    let defines_symbol = text[word.len()..].trim_start().starts_with([':', '=']);
    if comment_text(text).is_some() || text.starts_with("/*") && text.ends_with("*/") {
        Kind::Comment
    } else if word.is_empty() || word.starts_with('.') || defines_symbol {
        Kind::Other
    } else {
        Kind::Instruction
    }
}

/// How many rows the assembler reads before it acts on the first: a macro's definition, a
/// repetition, a bundle, a long comment, or a target's `.name` up to its `.end_name`.
fn statement_length(rows: &[Row], ended: &HashSet<&str>, marker: &str) -> usize {
    let (mut depth, mut in_comment) = (0_usize, false);
    for (index, row) in rows.iter().enumerate() {
        if !in_comment && !is_input(&row.text, marker) {
            continue;
        }
        let code = &code_of(&row.text, marker);
        if !in_comment {
            let word = first_word(code);
            let opens = matches!(word, ".macro" | ".rept" | ".rep" | ".irp" | ".irpc")
                || word.strip_prefix('.').is_some_and(|name| ended.contains(name))
                || (code.starts_with(['{', '[']) && !code.contains(['}', ']']));
            let closes = matches!(word, ".endm" | ".endmacro" | ".endr")
                || word.starts_with(".end_")
                || (code.contains(['}', ']']) && !code.contains(['{', '[']));
            depth = (depth + usize::from(opens)).saturating_sub(usize::from(closes));
        }
        let text: &str = if in_comment { &row.text } else { code };
        let [opened, closed] = ["/*", "*/"].map(|delimiter| text.rfind(delimiter));
        in_comment = opened > closed || (in_comment && closed.is_none());
        if depth == 0 && !in_comment {
            return index + 1;
        }
    }
    // What never closes did not open anything.
    1
}

/// A line without its strings and its comment.
fn code_of(text: &str, marker: &str) -> String {
    let unquoted: String = text.replace("\\\"", "").split('"').step_by(2).collect();
    let code = [marker, " # "]
        .iter()
        .fold(&*unquoted, |code, start| code.split(start).next().unwrap_or_default());
    if comment_text(code).is_some() { String::new() } else { code.trim().to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_or_a_comment_opens_nothing() {
        let text = "# see dir/*.s\n.ascii \"/*\"\nnop # a/*\nnop /* a */\n.macro never\nnop\n";
        let source = Source::read(&TestFile::parse("t.s", text), &["CHECK"].into(), |_| true);
        assert_eq!(source.statements.len(), 6);
    }

    #[test]
    fn lines_that_the_assembler_takes_together_are_one_statement() {
        let text = ".macro m\n.rept 2\nnop\n.endr\n.endm\n// CHECK: x\nm\n/* a\nb */\n\
                    .amdhsa_kernel k\n.end_amdhsa_kernel\n{ nop\nld r0, [r1]\nnop }\nl:\n; why\n";
        let source = Source::read(&TestFile::parse("t.s", text), &["CHECK"].into(), |_| true);
        let lengths: Vec<usize> = source.statements.iter().map(|s| s.rows.len()).collect();
        assert_eq!(lengths, [5, 1, 2, 2, 3, 1, 1]);
        assert_eq!(source.statements[0].checked_by, ["CHECK"]);
        let kinds = [1, 5, 6].map(|index| source.statements[index].kind);
        assert_eq!(kinds, [Kind::Instruction, Kind::Other, Kind::Comment]);
    }
}
