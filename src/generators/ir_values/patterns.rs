//! `--replace-value-regex`, `--global-value-regex` and `--global-hex-value-regex`.

use std::borrow::Cow;

use fancy_regex::{Captures, Regex};

use crate::base::diagnostic::Halt;
use crate::generators::filter::{compile, matches, too_slow};
use crate::syntax::options::{Key, Options};

#[derive(Debug, Default)]
pub struct Patterns {
    /// Each as written, and compiled.
    replaced: Vec<(String, Regex)>,
    wanted: Vec<Regex>,
    hexadecimal: Vec<Regex>,
}

impl Patterns {
    pub fn new(options: &Options) -> Result<Self, Halt> {
        let values = |key| options.values(key).iter().map(|value| value.trim_matches('"'));
        let definitions = |key, option, sigils: &[char]| {
            let lines =
                values(key).flat_map(|name| sigils.iter().map(move |s| format!("^{s}{name} = ")));
            lines.map(|line| compile(option, &line)).collect::<Result<Vec<_>, _>>()
        };
        let replaced = values(Key::ReplaceValueRegex)
            .map(|text| Ok((text.to_owned(), compile("replace-value-regex", text)?)));
        Ok(Self {
            replaced: replaced.collect::<Result<_, Halt>>()?,
            wanted: definitions(Key::GlobalValueRegex, "global-value-regex", &['@', '!'])?,
            hexadecimal: definitions(Key::GlobalHexValueRegex, "global-hex-value-regex", &['@'])?,
        })
    }

    pub fn wants(&self, definition: &str) -> Result<bool, Halt> {
        Ok(self.wanted.is_empty() || matches_any(&self.wanted, definition)?)
    }

    pub fn wants_hexadecimal(&self, definition: &str) -> Result<bool, Halt> {
        matches_any(&self.hexadecimal, definition)
    }

    /// The text with each match replaced by the pattern that it matches.
    pub fn replace<'t>(&self, text: &'t str) -> Result<Cow<'t, str>, Halt> {
        self.replace_where(text, false)
    }

    /// A function's name changes only where a pattern matches its start.
    pub fn rename<'t>(&self, name: &'t str) -> Result<Cow<'t, str>, Halt> {
        self.replace_where(name, true)
    }

    fn replace_where<'t>(&self, text: &'t str, needs_start: bool) -> Result<Cow<'t, str>, Halt> {
        let mut text = Cow::Borrowed(text);
        for (pattern, regex) in &self.replaced {
            let (mut out, mut copied) = (String::new(), 0);
            for found in regex.captures_iter(&*text) {
                let found = found.map_err(|error| too_slow(regex, &error))?;
                let Some(whole) = found.get(0).filter(|whole| !whole.range().is_empty()) else {
                    continue;
                };
                if needs_start && copied == 0 && whole.start() > 0 {
                    break;
                }
                out.extend([&text[copied..whole.start()], "{{", &filled(pattern, &found), "}}"]);
                copied = whole.end();
            }
            if copied > 0 {
                text = Cow::Owned(out + &text[copied..]);
            }
        }
        Ok(text)
    }
}

fn matches_any(patterns: &[Regex], line: &str) -> Result<bool, Halt> {
    patterns.iter().try_fold(false, |found, regex| Ok(found || matches(regex, line)?))
}

/// The pattern with each of its groups replaced by the text that the group matched.
fn filled(pattern: &str, found: &Captures<str>) -> String {
    let (mut out, mut rest) = (String::new(), pattern);
    for group in found.iter().skip(1) {
        let split = rest.split_once('(').and_then(|(head, r)| Some((head, r.split_once(')')?.1)));
        let Some((head, tail)) = split else { break };
        out.extend([head, &regex::escape(group.map_or("", |group| group.as_str()))]);
        rest = tail;
    }
    out + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_match_becomes_its_pattern_with_the_groups_filled_in() {
        let options = Options::parse("--replace-value-regex 'id_[0-9]+_(.*)_end'").unwrap();
        let patterns = Patterns::new(&options).unwrap();
        assert_eq!(patterns.replace("@id_12_a.b_end()").unwrap(), r"@{{id_[0-9]+_a\.b_end}}()");
        assert_eq!(patterns.rename("my_id_12_a_end").unwrap(), "my_id_12_a_end");
    }
}
