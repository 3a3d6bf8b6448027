//! Finds lit's keywords in a test, and joins the lines that continue each other.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::condition;
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::lines;
use crate::syntax::TestFile;
use crate::syntax::directive::LIT_KEYWORDS;

/// A `RUN`, `DEFINE` or `REDEFINE` with its continuation lines.
pub struct Statement<'a> {
    pub keyword: &'a str,
    pub lines: Vec<usize>,
    pub text: String,
}

#[derive(Default)]
pub struct Keywords<'a> {
    pub statements: Vec<Statement<'a>>,
    pub requires: Conditions,
    pub unsupported: Conditions,
    pub xfail: Conditions,
    pub has_retries: bool,
}

/// Each with the index of its line.
pub type Conditions = Vec<(usize, String)>;

/// lit takes these anywhere in a line, not only at the start of a comment.
static KEYWORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"(?:{}):|END\.", LIT_KEYWORDS.join("|"))).ok());

/// Each line that has a keyword, as its index, the keyword and the rest.
fn keyword_lines<'a>(file: &TestFile<'a>) -> impl Iterator<Item = (usize, &'a str, &'a str)> {
    let (text, mut index, mut counted, mut line_end) = (file.text, 0, 0, 0);
    KEYWORD.iter().flat_map(move |keyword| keyword.find_iter(text)).filter_map(move |found| {
        if found.start() < line_end {
            return None;
        }
        index += memchr::memchr_iter(b'\n', &text.as_bytes()[counted..found.start()]).count();
        let rest = lines(&text[found.end()..]).next().unwrap_or("");
        (counted, line_end) = (found.start(), found.end() + rest.len());
        Some((index, found.as_str(), rest.trim_end()))
    })
}

fn malformed(line: usize, message: String, help: &str) -> Halt {
    Diagnostic::error(Code::BadRunLine, message).at(line).help(help).fail()
}

fn unterminated(line: usize, keyword: &str) -> Halt {
    let message = format!("this {keyword} line ends with `\\` but is not continued");
    malformed(
        line,
        message,
        &format!("remove the backslash, or start the next line with {keyword}"),
    )
}

impl<'a> Keywords<'a> {
    pub fn read(file: &TestFile<'a>) -> Result<Self, Halt> {
        let mut found = Self::default();
        for (line, keyword, rest) in keyword_lines(file) {
            match keyword {
                "END." if rest.is_empty() => break,
                "END." => {}
                "REQUIRES:" => add_conditions(&mut found.requires, line, rest),
                "UNSUPPORTED:" => add_conditions(&mut found.unsupported, line, rest),
                "XFAIL:" => add_conditions(&mut found.xfail, line, rest),
                "ALLOW_RETRIES:" if !found.has_retries && rest.trim().parse::<i64>().is_ok() => {
                    found.has_retries = true
                }
                "ALLOW_RETRIES:" => {
                    let message =
                        "a test may have one ALLOW_RETRIES line, with a number".to_owned();
                    return Err(malformed(line, message, "lit rejects this line too; correct it"));
                }
                _ => found.add_statement(line, keyword, &with_line_numbers(rest, line + 1)),
            }
        }
        if let Some(open) = found.statements.iter().find(|statement| statement.text.ends_with('\\'))
        {
            return Err(unterminated(open.lines[0], open.keyword));
        }
        let lists = [
            ("REQUIRES:", &found.requires),
            ("UNSUPPORTED:", &found.unsupported),
            ("XFAIL:", &found.xfail),
        ];
        for (keyword, list) in lists {
            for (line, text) in list.iter().filter(|(_, text)| keyword != "XFAIL:" || text != "*") {
                if text.ends_with('\\') {
                    return Err(unterminated(*line, keyword));
                }
                let help = "lit rejects this line too; correct it";
                condition::holds(text, &Default::default())
                    .map_err(|why| malformed(*line, why, help))?;
            }
        }
        Ok(found)
    }

    fn add_statement(&mut self, line: usize, keyword: &'a str, text: &str) {
        let last = self.statements.last_mut();
        match last.filter(|last| last.keyword == keyword && last.text.ends_with('\\')) {
            Some(open) => {
                open.text.pop();
                open.lines.push(line);
                if keyword == "RUN:" {
                    open.text.push_str(text);
                } else {
                    open.text.truncate(open.text.trim_end().len());
                    open.text.extend([" ", text.trim_start()]);
                }
            }
            None => self.statements.push(Statement {
                keyword,
                lines: vec![line],
                text: text.to_owned(),
            }),
        }
    }
}

fn add_conditions(list: &mut Conditions, line: usize, text: &str) {
    for item in text.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        match list.last_mut().filter(|(_, last)| last.ends_with('\\')) {
            Some((_, open)) => open.replace_range(open.len() - 1.., item),
            None => list.push((line, item.to_owned())),
        }
    }
}

/// Replaces `%(line)`, `%(line+N)` and `%(line-N)`.
fn with_line_numbers(text: &str, number: usize) -> String {
    static LINE: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"%\(line(?: *(?<sign>[-+]) *(?<by>[0-9]{1,9}))?\)").ok());
    let Some(pattern) = text.contains("%(line").then(|| LINE.as_ref()).flatten() else {
        return text.to_owned();
    };
    let compute = |found: &Captures| {
        let offset = found
            .name("by")
            .map_or(0, |by| format!("{}{}", &found["sign"], by.as_str()).parse().unwrap_or(0));
        (number as i64 + offset).to_string()
    };
    pattern.replace_all(text, compute).into_owned()
}
