//! Reads a test's RUN lines as lit does: continuations, `DEFINE`, `%if` and the shell's syntax.
//!
//! Paths such as `%s` are substituted only when a command runs, after it is split into words, so
//! that a space or a `$` in a path stays text.

pub mod condition;
mod expand;
pub mod paths;
pub mod shell;

use std::sync::LazyLock;

use regex::Regex;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::limits;
use crate::syntax::TestFile;
pub use expand::Dialect;
use expand::Expander;
use shell::Step;

/// One RUN directive, with its continuation lines.
#[derive(Clone, Debug)]
pub struct RunLine {
    /// The indexes of its lines.
    pub lines: Vec<usize>,
    /// Its text as written.
    pub written: String,
    /// Its text after `DEFINE`, `-D` and `%if`.
    pub expanded: String,
    /// Whether it holds a `%if` branch that was taken although its condition is false.
    pub forced: bool,
    /// Its commands, or why they cannot be read.
    pub steps: Result<Vec<Step>, String>,
}

impl RunLine {
    pub fn line(&self) -> usize {
        self.lines.first().copied().unwrap_or(0)
    }
}

impl std::fmt::Display for RunLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("RUN:")?;
        self.written.split_whitespace().try_for_each(|word| write!(f, " {word}"))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub runs: Vec<RunLine>,
    pub requires: Vec<String>,
    unsupported: Vec<String>,
    xfail: Vec<String>,
}

/// lit takes these anywhere in a line, not only at the start of a comment.
static KEYWORD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|(?:RE)?DEFINE):|END\.").ok());

/// Each line that has a lit keyword, as its index, the keyword and the rest.
fn keyword_lines<'a>(file: &'a TestFile) -> impl Iterator<Item = (usize, &'a str, &'a str)> {
    let (mut index, mut counted, mut line_end) = (0, 0, 0);
    KEYWORD.iter().flat_map(|keyword| keyword.find_iter(file.text)).filter_map(move |found| {
        if found.start() < line_end {
            return None;
        }
        index += memchr::memchr_iter(b'\n', &file.text.as_bytes()[counted..found.start()]).count();
        let rest = crate::base::text::lines(&file.text[found.end()..]).next().unwrap_or("");
        (counted, line_end) = (found.start(), found.end() + rest.len());
        Some((index, found.as_str(), rest.trim_end()))
    })
}

impl Script {
    pub fn parse(file: &TestFile, dialect: &Dialect) -> Result<Self, Stop> {
        let mut script = Self::default();
        let mut expander = Expander::new(dialect);
        let mut directives = keyword_lines(file)
            .take_while(|(_, keyword, rest)| *keyword != "END." || !rest.is_empty())
            .filter(|(_, keyword, _)| *keyword != "END.");
        while let Some((first, keyword, rest)) = directives.next() {
            let (mut lines, mut text) = (vec![first], rest.to_owned());
            while text.ends_with('\\') {
                text.pop();
                match directives.next() {
                    Some((index, same, rest)) if same == keyword => {
                        if keyword != "RUN:" {
                            text.truncate(text.trim_end().len());
                        }
                        text.push_str(rest);
                        lines.push(index);
                    }
                    _ => {
                        let message =
                            format!("this {keyword} line ends with `\\` but is not continued");
                        let help =
                            format!("remove the backslash, or start the next line with {keyword}");
                        return Err(Diagnostic::error(Code::BadRunLine, message)
                            .at(first)
                            .help(help)
                            .into());
                    }
                }
            }
            let conditions =
                || text.split(',').map(|c| c.trim().to_owned()).filter(|c| !c.is_empty());
            match keyword {
                "RUN:" if script.runs.len() == limits::RUN_LINES => {
                    let message = format!("the test has more than {} RUN lines", limits::RUN_LINES);
                    return Err(Diagnostic::error(Code::Limit, message)
                        .at(first)
                        .help("split it")
                        .into());
                }
                "RUN:" => {
                    let (expanded, forced) = expander.expand(&text).map_err(|d| d.at(first))?;
                    let steps = shell::parse(&expanded);
                    let written = text.trim().to_owned();
                    script.runs.push(RunLine { lines, written, expanded, forced, steps });
                }
                "REQUIRES:" => script.requires.extend(conditions()),
                "UNSUPPORTED:" => script.unsupported.extend(conditions()),
                "XFAIL:" => script.xfail.extend(conditions()),
                _ => expander.define(&text).map_err(|d| d.at(first))?,
            }
        }
        Ok(script)
    }

    /// Whether a `%if` branch was taken although its condition is false.
    pub fn is_forced(&self) -> bool {
        self.runs.iter().any(|run| run.forced)
    }

    /// Why lit would not run the test with these features, if it would not.
    pub fn unmet(&self, features: &condition::Features) -> Option<String> {
        let holds = |text: &&String| condition::holds(text, features).unwrap_or(false);
        let missing = self.requires.iter().find(|text| !holds(text));
        (missing.map(|text| format!("REQUIRES: {text}")))
            .or_else(|| Some(format!("UNSUPPORTED: {}", self.unsupported.iter().find(holds)?)))
    }

    pub fn is_expected_to_fail(&self, features: &condition::Features) -> bool {
        self.xfail
            .iter()
            .any(|text| text == "*" || condition::holds(text, features).unwrap_or(false))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Script, Stop> {
        let features = ["asserts".to_owned()].into();
        let dialect = Dialect { features: Some(&features), ..Dialect::default() };
        Script::parse(&TestFile::parse("t.ll", text), &dialect)
    }

    fn expanded(text: &str) -> Vec<String> {
        parse(text).unwrap().runs.into_iter().map(|run| run.expanded).collect()
    }

    #[test]
    fn continuations_keywords_anywhere_and_end() {
        let script =
            parse("; RUN: a \\  \r\n; text\n;; RUN:  b\nx # RUN: c RUN: d\n; END.\n; RUN: e")
                .unwrap();
        let runs: Vec<_> =
            script.runs.iter().map(|r| (r.lines.clone(), r.expanded.as_str())).collect();
        assert_eq!(runs, [(vec![0, 2], "a   b"), (vec![3], "c RUN: d")]);
        assert_eq!(parse("\n; RUN: a \\\n").unwrap_err().line, Some(2));
    }

    #[test]
    fn a_definition_sees_earlier_names_at_their_latest_value() {
        let text = "; DEFINE: %{cpu} = a\n; DEFINE: %{run} = llc \\\n; DEFINE:   -mcpu=%{cpu}\n\
                    ; RUN: %{run}\n; REDEFINE: %{cpu} = b\n; RUN: %{run} %%{cpu}\n";
        assert_eq!(expanded(text), ["llc   -mcpu=a", "llc   -mcpu=b %%{cpu}"]);
    }

    #[test]
    fn conditions_choose_a_branch() {
        let text = "; RUN: a %if asserts %{b %if !asserts %{c%} %else %{d%}%} %else %{e%} f\n\
                    ; RUN: %if ptxas %{ g %}\n";
        assert_eq!(expanded(text), ["a b d f", ""]);
    }

    #[test]
    fn runaway_expansion_and_nesting_are_refused() {
        let doubling =
            (1..40).map(|n| format!("; DEFINE: %{{a{n}}} = %{{a{0}}} %{{a{0}}}\n", n - 1));
        let text =
            format!("; DEFINE: %{{a0}} = x\n{}; RUN: %{{a39}}", doubling.collect::<String>());
        assert_eq!(parse(&text).unwrap_err().code, Code::Limit);
        let nested = format!("; RUN: {}", "%if asserts %{".repeat(5000));
        assert_eq!(parse(&nested).unwrap_err().code, Code::Limit);
    }

    #[test]
    fn requirements_and_expected_failures() {
        let features = ["asserts".to_owned()].into();
        let script = parse("; REQUIRES: asserts, zlib\n; XFAIL: target=x\n").unwrap();
        assert_eq!(script.unmet(&features).as_deref(), Some("REQUIRES: zlib"));
        assert!(!script.is_expected_to_fail(&features));
        assert!(parse("; XFAIL: *").unwrap().is_expected_to_fail(&features));
    }
}
