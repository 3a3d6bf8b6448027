//! Resolves patterns: substitutes their variables and compiles their regular expressions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::Flags;
use super::numeric::{Number, NumericBlock};
use super::pattern::{Pattern, Piece};
use super::posix_regex::PosixRegex;
use super::resolved::{Atom, Definition, ResolvedPattern};
use super::variables::{Value, Variables};

/// What to do about a variable that has no value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Undefined {
    Fails,
    MatchesAnything,
}

/// Resolves patterns under one call's flags. It compiles each regular expression once.
#[derive(Debug, Default)]
pub struct Matcher {
    pub flags: Flags,
    regexes: RefCell<HashMap<String, Rc<PosixRegex>>>,
}

impl Matcher {
    pub fn new(flags: Flags) -> Self {
        Self { flags, regexes: RefCell::default() }
    }

    /// Whether the pattern could match somewhere in this line, whatever its variables hold.
    pub fn could_match(&self, pattern: &Pattern, line: &str) -> bool {
        let resolved =
            self.resolve(pattern, &Variables::default(), None, Undefined::MatchesAnything);
        resolved
            .is_ok_and(|resolved| resolved.find(self.flags.canonical(line).as_bytes()).is_some())
    }

    /// The variables that `-D` defines. FileCheck itself reports a malformed one.
    pub fn predefined(&self) -> Variables {
        let mut variables = Variables::default();
        for (name, text) in self.flags.definitions.iter().filter_map(|d| d.split_once('=')) {
            let Some(name) = name.strip_prefix('#') else {
                variables.insert(name.to_owned(), Value::Text(text.to_owned()));
                continue;
            };
            let block = format!("{name}:{text}");
            if let Ok(numeric) = NumericBlock::parse(&block)
                && let Some((value, format)) = numeric.evaluate(|name| number(&variables, name))
                && let Some(name) = numeric.defines
            {
                variables.insert(name.to_owned(), Value::Number(value, format));
            }
        }
        variables
    }

    fn regex(&self, source: &str) -> Result<Rc<PosixRegex>, String> {
        if let Some(regex) = self.regexes.borrow().get(source) {
            return Ok(Rc::clone(regex));
        }
        let regex =
            Rc::new(PosixRegex::new(&self.flags.canonical(source), self.flags.ignore_case)?);
        self.regexes.borrow_mut().insert(source.to_owned(), Rc::clone(&regex));
        Ok(regex)
    }

    /// Gives a pattern's variables their values. `line` is the index of the directive's line, for
    /// `@LINE`.
    pub fn resolve(
        &self,
        pattern: &Pattern,
        variables: &Variables,
        line: Option<usize>,
        undefined: Undefined,
    ) -> Result<ResolvedPattern, String> {
        let mut resolved =
            ResolvedPattern { ignore_case: self.flags.ignore_case, ..ResolvedPattern::default() };
        let number = |name: &str| match name {
            "@LINE" => line.map(|line| (line as i128 + 1, None)),
            _ => number(variables, name),
        };
        for (index, (span, piece)) in pattern.pieces.iter().enumerate() {
            let without_value = |anything: &str| match undefined {
                Undefined::Fails => Err(format!("`{}` has no value", &pattern.text[span.clone()])),
                Undefined::MatchesAnything => self.regex(anything).map(Atom::Regex),
            };
            let mut format = None;
            resolved.atoms.push(match piece {
                Piece::Literal(text) => Atom::Text(self.flags.canonical(text).into_owned()),
                Piece::Regex(regex) | Piece::Define { regex, .. } => {
                    Atom::Regex(self.regex(regex)?)
                }
                Piece::Use(name) => {
                    let on_this_line = resolved.definitions.iter().rfind(|own| own.name == *name);
                    match (on_this_line, variables.get(name)) {
                        (Some(definition), _) => Atom::BackReference(definition.atom),
                        (_, Some(Value::Text(text))) => Atom::Text(text.clone()),
                        _ => without_value(".*")?,
                    }
                }
                Piece::Numeric(numeric) if numeric.matches_any_number() => {
                    let own_format = numeric.format.unwrap_or_default();
                    format = Some(own_format);
                    Atom::Regex(self.regex(&own_format.regex())?)
                }
                Piece::Numeric(numeric) => {
                    let value = numeric.evaluate(number);
                    format = Some(value.map(|(_, format)| format).unwrap_or_default());
                    match value.and_then(|(value, format)| format.print(value)) {
                        Some(text) => Atom::Text(text),
                        None => without_value("-?(0x)?[0-9a-fA-F]+")?,
                    }
                }
            });
            if let Some(name) = piece.defines() {
                resolved.definitions.push(Definition {
                    name: name.to_owned(),
                    atom: index,
                    format,
                });
            }
        }
        Ok(resolved)
    }

    /// Makes a pattern cover whole lines, if the flags ask for that.
    pub fn anchor(&self, mut resolved: ResolvedPattern) -> Result<ResolvedPattern, String> {
        if self.flags.match_full_lines {
            let (start, end) =
                if self.flags.strict_whitespace { ("^", "$") } else { ("^ *", " *$") };
            resolved.start_anchor = Some(self.regex(start)?);
            resolved.atoms.push(Atom::Regex(self.regex(end)?));
        }
        Ok(resolved)
    }
}

fn number(variables: &Variables, name: &str) -> Option<Number> {
    match variables.get(name)? {
        Value::Number(value, format) => Some((*value, Some(*format))),
        Value::Text(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found<'a>(pattern: &str, text: &'a str) -> Option<(&'a str, Vec<(String, Value)>)> {
        let pattern = Pattern::parse(pattern, false).unwrap();
        let matcher = Matcher::default();
        let search =
            matcher.resolve(&pattern, &Variables::default(), Some(6), Undefined::Fails).unwrap();
        search
            .find(text.as_bytes())
            .map(|found| (&text[found.range.clone()], search.captures(text, &found)))
    }

    #[test]
    fn the_leftmost_match_is_as_long_as_can_be() {
        let (text, captures) = found("[[R:r|r1|r12]]{{2?}}", "x r122 r1").unwrap();
        assert_eq!((text, &captures[0].1), ("r122", &Value::Text("r12".to_owned())));
        assert_eq!(found("a{{.*}}b", "a\nb ab b").unwrap().0, "ab b");
        assert_eq!(found("a{{[[:space:]]+}}bb", "a\nbb").unwrap().0, "a\nbb");
    }

    #[test]
    fn a_variable_is_used_on_its_own_line() {
        assert_eq!(found("[[R:r[0-9]]], [[R]]", "r1, r2, r2").unwrap().0, "r2, r2");
        assert_eq!(found(":[[@LINE+1]]:[[#%x,N:]]", ":7:a :8:ff").unwrap().0, ":8:ff");
    }

    #[test]
    fn unknown_variables_could_be_anything() {
        let pattern = Pattern::parse("add  [[A]], [[#N+1]]{{$}}", false).unwrap();
        assert!(Matcher::default().could_match(&pattern, "\tadd\tr1, 17"));
        assert!(!Matcher::default().could_match(&pattern, "\tadd\tr1, 17, r2"));
    }
}
