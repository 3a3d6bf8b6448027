//! The boolean expressions of `REQUIRES`, `UNSUPPORTED`, `XFAIL` and `%if`.

use std::collections::BTreeSet;

use crate::base::limits;
use crate::base::text::take_while;

pub type Features = BTreeSet<String>;

pub fn holds(expression: &str, features: &Features) -> Result<bool, String> {
    let mut reader = Reader { rest: expression, features };
    let value = reader.any(0).filter(|_| reader.rest.trim().is_empty());
    value.ok_or_else(|| format!("`{}` is not a valid condition", expression.trim()))
}

struct Reader<'a> {
    rest: &'a str,
    features: &'a Features,
}

impl Reader<'_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.all(depth)?;
        while self.take("||") {
            value |= self.all(depth)?;
        }
        Some(value)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.operand(depth)?;
        while self.take("&&") {
            value &= self.operand(depth)?;
        }
        Some(value)
    }

    fn operand(&mut self, depth: usize) -> Option<bool> {
        if depth > limits::NESTING {
            None
        } else if self.take("!") {
            self.operand(depth + 1).map(|value| !value)
        } else if self.take("(") {
            self.any(depth + 1).filter(|_| self.take(")"))
        } else {
            self.feature()
        }
    }

    /// A feature's name, in which `{{...}}` encloses a regular expression.
    fn feature(&mut self) -> Option<bool> {
        let name_char = |c: char| c.is_ascii_alphanumeric() || "-+=._".contains(c);
        let (name, mut rest) = take_while(self.rest.trim_start(), name_char);
        let mut pattern = None;
        while let Some(inner) = rest.strip_prefix("{{") {
            let (regex, after) = inner.split_once("}}")?;
            let literal;
            (literal, rest) = take_while(after, name_char);
            let pattern = pattern.get_or_insert_with(|| regex::escape(name));
            pattern.push_str(&format!("(?:{regex}){}", regex::escape(literal)));
        }
        self.rest = rest;
        match pattern {
            Some(pattern) => {
                let regex = regex::Regex::new(&format!("^{pattern}$")).ok()?;
                Some(self.features.iter().any(|feature| regex.is_match(feature)))
            }
            None => (!name.is_empty()).then(|| name == "true" || self.features.contains(name)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_and_patterns() {
        let features = ["asserts".to_owned(), "target=x86_64-linux".to_owned()].into();
        let value = |text| holds(text, &features).ok();
        assert_eq!(value("zlib || asserts && !(false)"), Some(true));
        assert_eq!(value("target={{.*}}-linux && !target={{arm.*}}"), Some(true));
        assert_eq!(value("ptxas-12.0"), Some(false));
        assert_eq!(value("a b"), None);
        assert_eq!(value("(a"), None);
    }
}
