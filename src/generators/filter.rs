//! `--filter`, `--filter-out` and `--filter-out-after`.

use std::borrow::Cow;

use fancy_regex::Regex;

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::python_regex;
use crate::base::text::{lines, lines_with_endings};
use crate::syntax::options::{Key, Options, Setting};

#[derive(Debug, Default)]
pub struct Filters(Vec<(Key, Regex)>);

impl Filters {
    pub fn new(options: &Options) -> Result<Self, Halt> {
        let filter = |s: &Setting| Ok((s.spec.key, compile(s.spec.name, s.value())?));
        options.filters().map(filter).collect::<Result<_, Halt>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether lines that are kept may not be adjacent in the output.
    pub fn leave_gaps(&self) -> bool {
        self.0.iter().any(|(key, _)| *key != Key::FilterOutAfter)
    }

    /// The text up to and including the first line that a `--filter-out-after` matches.
    pub fn cut<'a>(&self, text: &'a str) -> Result<&'a str, Halt> {
        let mut end = 0;
        for line in lines_with_endings(text) {
            end += line.len();
            for (_, regex) in self.0.iter().filter(|(key, _)| *key == Key::FilterOutAfter) {
                if matches(regex, line.trim_end_matches('\n'))? {
                    return Ok(&text[..end]);
                }
            }
        }
        Ok(text)
    }

    /// The first filter that matches decides. If none does, a line stays unless there is a `--filter`.
    pub fn keeps(&self, line: &str) -> Result<bool, Halt> {
        for (key, regex) in self.0.iter().filter(|(key, _)| *key != Key::FilterOutAfter) {
            if matches(regex, line)? {
                return Ok(*key == Key::Filter);
            }
        }
        Ok(self.0.iter().all(|(key, _)| *key != Key::Filter))
    }

    pub fn apply<'a>(&self, text: &'a str) -> Result<Cow<'a, str>, Halt> {
        if self.is_empty() {
            return Ok(Cow::Borrowed(text));
        }
        let mut kept = Vec::new();
        for line in lines(self.cut(text)?) {
            kept.extend(self.keeps(line)?.then_some(line));
        }
        Ok(Cow::Owned(kept.join("\n")))
    }
}

/// The pattern that is given to one of the scripts' options.
pub fn compile(option: &str, pattern: &str) -> Result<Regex, Halt> {
    python_regex::compile(pattern).map_err(|error| {
        Diagnostic::error(Code::BadOption, format!("`--{option} {pattern}` is not a valid pattern"))
            .detail(error)
            .help("it takes Python's regular expressions; correct this one")
            .fail()
    })
}

pub fn matches(regex: &Regex, line: &str) -> Result<bool, Halt> {
    regex.is_match(line).map_err(|error| too_slow(regex, &error))
}

pub fn too_slow(regex: &Regex, error: &fancy_regex::Error) -> Halt {
    Diagnostic::error(Code::Limit, format!("the pattern `{}` takes too long", regex.as_str()))
        .detail(error.to_string())
        .help("write it without nested repetition")
        .fail()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kept(arguments: &str, text: &str) -> String {
        Filters::new(&Options::parse(arguments).unwrap()).unwrap().apply(text).unwrap().into_owned()
    }

    #[test]
    fn the_first_filter_that_matches_decides() {
        assert_eq!(kept("--filter-out ab --filter a", "a\nab\nc\n"), "a");
        assert_eq!(kept("--filter a --filter-out ab", "a\nab\nc\n"), "a\nab");
        assert_eq!(kept("--filter-out a --filter-out-after c", "a\nb\nc\nd"), "b\nc");
    }

    #[test]
    fn patterns_are_pythons() {
        assert_eq!(
            kept(r"--filter '^(?!mov).*[[{]\<{%k}'", "mov [<{%k}\nadd [<{%k}\nadd"),
            "add [<{%k}"
        );
        assert!(Filters::new(&Options::parse("--filter (").unwrap()).is_err());
    }
}
