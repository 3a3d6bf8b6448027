//! The syntax of lit's own shell: words, redirections, pipelines, `&&`, `||` and `;`.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use super::options;
use crate::base::text::shell_quote;

/// When a pipeline runs, given the one before it on the line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    Always,
    AfterSuccess,
    AfterFailure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub when: When,
    pub pipeline: Vec<Command>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Redirect {
    Stdin(String),
    File {
        stream: Stream,
        path: String,
        append: bool,
    },
    /// `2>&1`, or `1>&2`.
    Join {
        stream: Stream,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stream {
    Out,
    Err,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Command {
    /// Unquoted, with `%s` and the like still in them.
    pub words: Vec<String>,
    /// The words that had an unquoted `*` or `?`.
    pub globs: Vec<String>,
    pub redirects: Vec<Redirect>,
}

impl Command {
    /// The `not` and `env` before the program, outermost first, and the words from its name on.
    pub fn wrappers(&self) -> (Vec<Wrapper<'_>>, &[String]) {
        let (mut wrappers, mut words) = (Vec::new(), &self.words[..]);
        while let Some(rest) = unwrap(words, |wrapper| wrappers.push(wrapper)) {
            words = rest;
        }
        (wrappers, words)
    }

    /// The words from the program's name on.
    pub fn invocation(&self) -> &[String] {
        std::iter::successors(Some(&self.words[..]), |words| unwrap(words, drop))
            .last()
            .unwrap_or_default()
    }

    /// The program's name. A configuration spells most with their folder, which is left out.
    pub fn program(&self) -> &str {
        match self.invocation().first().map_or("", |word| program_name(word)) {
            // Projects outside LLVM often get it from Python's package of this name.
            "filecheck" => "FileCheck",
            name => name,
        }
    }

    pub fn arguments(&self) -> &[String] {
        self.invocation().get(1..).unwrap_or_default()
    }

    /// Whether `not` expects it to fail.
    pub fn is_negated(&self) -> bool {
        self.wrappers().0.iter().filter(|wrapper| matches!(wrapper, Wrapper::Not { .. })).count()
            % 2
            == 1
    }

    /// Whether `not --crash` expects it to crash.
    pub fn expects_crash(&self) -> bool {
        self.wrappers().0.iter().any(|wrapper| matches!(wrapper, Wrapper::Not { crash: true, .. }))
    }

    /// The values of an option that takes one.
    pub fn values<'s>(&'s self, name: &str) -> impl Iterator<Item = &'s str> {
        let given = options::read(self.arguments(), move |found, _| found == name);
        given.filter(move |given| given.name == name).filter_map(|given| given.value)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    /// Whether an LLVM option is given and not set to false.
    pub fn has(&self, name: &str) -> bool {
        let given = options::read(self.arguments(), |_, _| false);
        let last = given.filter(|given| given.name == name).last();
        last.is_some_and(|given| options::plain(given.value) != "0")
    }

    /// The file that `<` gives it.
    pub fn stdin(&self) -> Option<&str> {
        self.redirects.iter().rev().find_map(|redirect| match redirect {
            Redirect::Stdin(path) => Some(path.as_str()),
            _ => None,
        })
    }

    pub fn redirects_stderr(&self) -> bool {
        use Redirect::{File, Join};
        self.redirects
            .iter()
            .any(|r| matches!(r, File { stream: Stream::Err, .. } | Join { stream: Stream::Err }))
    }

    /// Its words and the paths of its redirections.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let paths = self.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::Stdin(path) | Redirect::File { path, .. } => Some(path),
            Redirect::Join { .. } => None,
        });
        self.words.iter().chain(paths).map(String::as_str)
    }
}

/// A program that only starts another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper<'a> {
    /// `not`, by the word that names it.
    Not { word: &'a str, crash: bool },
    /// `env NAME=VALUE`, or `env -u NAME`.
    Variable(&'a str),
}

fn program_name(word: &str) -> &str {
    let path = Path::new(word);
    let name = path.file_name().filter(|_| path.is_absolute()).and_then(|name| name.to_str());
    name.map_or(word, |name| name.trim_end_matches(".exe"))
}

/// The command that these words wrap, if they start with a wrapper in a form that is known.
fn unwrap<'a>(words: &'a [String], mut found: impl FnMut(Wrapper<'a>)) -> Option<&'a [String]> {
    let (word, mut rest) = words.split_first()?;
    match program_name(word) {
        "not" | "!" => {
            let crash = rest.first()? == "--crash";
            rest = rest.get(usize::from(crash)..).filter(|rest| !rest.is_empty())?;
            found(Wrapper::Not { word, crash });
        }
        "env" => {
            let mut variables = Vec::new();
            loop {
                let (variable, after) = match rest {
                    [flag, name, after @ ..] if flag == "-u" => (name, after),
                    [other, ..] if other.starts_with('-') => return None,
                    [assignment, after @ ..] if assignment.contains('=') => (assignment, after),
                    [] => return None,
                    _ => break,
                };
                variables.push(Wrapper::Variable(variable));
                rest = after;
            }
            variables.into_iter().for_each(found);
        }
        _ => return None,
    }
    Some(rest)
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words.iter().map(|word| shell_quote(word)).collect::<Vec<_>>().join(" "))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    Word {
        text: String,
        glob: bool,
    },
    /// An operator, and the file descriptor written before it.
    Operator(&'static str, Option<u8>),
}

/// Longer ones first.
const OPERATORS: &[&str] = &["&&", "&>", "||", ">>", ">&", "<<", "<&", "&", "|", ";", ">", "<"];

/// The tokens of a line, each with its byte range.
pub fn tokens(line: &str) -> Result<Vec<(Token, Range<usize>)>, String> {
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    while !rest.is_empty() {
        let start = line.len() - rest.len();
        let descriptor = match rest.as_bytes() {
            [digit @ b'0'..=b'9', b'<' | b'>', ..] => Some(digit - b'0'),
            _ => None,
        };
        rest = &rest[usize::from(descriptor.is_some())..];
        let token = match OPERATORS.iter().find(|operator| rest.starts_with(**operator)) {
            Some(operator) => {
                rest = &rest[operator.len()..];
                Token::Operator(operator, descriptor)
            }
            None => word(&mut rest)?,
        };
        tokens.push((token, start..line.len() - rest.len()));
        rest = rest.trim_start();
    }
    Ok(tokens)
}

fn word(rest: &mut &str) -> Result<Token, String> {
    let (mut text, mut glob, mut quote) = (String::new(), false, None);
    let mut chars = rest.chars();
    loop {
        *rest = chars.as_str();
        match (quote, chars.next()) {
            (Some(open), None) => return Err(format!("a {open} is never closed")),
            (None, None) => break,
            (None, Some(c)) if c.is_whitespace() || "|&;<>".contains(c) => break,
            (None, Some(c @ ('"' | '\''))) => quote = Some(c),
            (None, Some('\\')) => text.extend(chars.next()),
            (Some(open), Some(c)) if c == open => quote = None,
            (Some('"'), Some('\\')) if chars.as_str().starts_with(['"', '\\']) => {
                text.extend(chars.next())
            }
            (_, Some(c)) => {
                glob |= quote.is_none() && matches!(c, '*' | '?');
                text.push(c);
            }
        }
    }
    Ok(Token::Word { text, glob })
}

pub fn parse(line: &str) -> Result<Vec<Step>, String> {
    let mut steps = Vec::new();
    let mut step = Step { when: When::Always, pipeline: Vec::new() };
    let mut command = Command::default();
    let mut tokens = tokens(line)?.into_iter().map(|(token, _)| token);
    while let Some(token) = tokens.next() {
        match token {
            Token::Word { text, glob } => {
                command.globs.extend(glob.then(|| text.clone()));
                command.words.push(text);
            }
            Token::Operator(operator @ ("|" | "&&" | "||" | ";"), _) => {
                if command.words.is_empty() {
                    return Err(format!("no command stands before `{operator}`"));
                }
                step.pipeline.push(std::mem::take(&mut command));
                let when = match operator {
                    "|" => continue,
                    "&&" => When::AfterSuccess,
                    "||" => When::AfterFailure,
                    _ => When::Always,
                };
                steps.push(std::mem::replace(&mut step, Step { when, pipeline: Vec::new() }));
            }
            Token::Operator(operator, descriptor) => match tokens.next() {
                Some(Token::Word { text, .. }) => {
                    command.redirects.extend(redirects(operator, descriptor, text)?)
                }
                _ => return Err(format!("no file name follows `{operator}`")),
            },
        }
    }
    if !command.words.is_empty() {
        step.pipeline.push(command);
        steps.push(step);
    } else if !step.pipeline.is_empty() || !steps.is_empty() || !command.redirects.is_empty() {
        return Err("a command is missing at the end".to_owned());
    }
    Ok(steps)
}

fn redirects(
    operator: &str,
    descriptor: Option<u8>,
    path: String,
) -> Result<Vec<Redirect>, String> {
    let stream = if descriptor == Some(2) { Stream::Err } else { Stream::Out };
    Ok(match (operator, descriptor, path.as_str()) {
        ("<", None | Some(0), _) => vec![Redirect::Stdin(path)],
        (">" | ">>", None | Some(1 | 2), _) => {
            vec![Redirect::File { stream, path, append: operator == ">>" }]
        }
        (">&", Some(2), "1") | (">&", None | Some(1), "2") => vec![Redirect::Join { stream }],
        (">&" | "&>", None, _) => {
            vec![
                Redirect::File { stream, path, append: false },
                Redirect::Join { stream: Stream::Err },
            ]
        }
        _ => return Err(format!("lit's shell does not support `{operator}` here")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_protect_operators() {
        let steps = parse(r#"sed 's|a|b|' "x\"\y" a\ b<%s 2>&1|not FileCheck && c"#).unwrap();
        let sed = &steps[0].pipeline[0];
        assert_eq!(sed.words, ["sed", "s|a|b|", r#"x"\y"#, "a b"]);
        assert_eq!(
            sed.redirects,
            [Redirect::Stdin("%s".into()), Redirect::Join { stream: Stream::Err }]
        );
        assert_eq!(steps[0].pipeline[1].program(), "FileCheck");
        assert!(steps[0].pipeline[1].is_negated());
        assert_eq!(steps[1].when, When::AfterSuccess);
    }

    #[test]
    fn llvm_options_in_every_spelling() {
        let steps = parse("env A=b -u C llc --mcpu x -mattr=a -mattr=b -fast=0 -g").unwrap();
        let llc = &steps[0].pipeline[0];
        assert_eq!((llc.program(), llc.value("mcpu")), ("llc", Some("x")));
        assert_eq!(llc.values("mattr").collect::<Vec<_>>(), ["a", "b"]);
        assert!(llc.has("g") && !llc.has("fast"));
    }

    #[test]
    fn broken_lines_are_errors() {
        for line in ["a |", "| a", "a 'b", "a >", "a << b", "a & b", "a &&", "a ;"] {
            assert!(parse(line).is_err(), "{line}");
        }
    }
}
