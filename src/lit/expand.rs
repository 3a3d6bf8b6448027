//! Expands `DEFINE` names, `-D` names and `%if` in the text of a RUN line.

use super::condition::{self, Features};
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::limits;
use crate::base::text::is_word;

/// What lit's configuration would supply. The default suits reading a test without running it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect<'a> {
    /// `-D NAME=VALUE`, with the name's `%`.
    pub substitutions: &'a [(String, String)],
    /// What `%if` tests. Without them, every condition holds.
    pub features: Option<&'a Features>,
    /// Take the first branch of `%if` even if its condition is false.
    pub force_branches: bool,
}

/// Substitutions of LLVM's and clang's own lit configurations that need no build settings.
const USUAL: &[(&str, &str)] = &[
    ("%clang", "clang"),
    ("%clangxx", "clang --driver-mode=g++"),
    ("%clang_cl", "clang --driver-mode=cl"),
    ("%clang_cpp", "clang --driver-mode=cpp"),
    ("%clang_cc1", "clang -cc1"),
    ("%llc_dwarf", "llc"),
    ("%python", "python3"),
];

/// Stands for `%%` while substituting, since that never starts a name.
const PERCENT: &str = "\u{0}";

pub struct Expander<'a> {
    dialect: &'a Dialect<'a>,
    /// In the order of their first definition.
    definitions: Vec<(String, String)>,
    total: usize,
    forced: bool,
}

fn malformed(message: impl Into<String>) -> Stop {
    Diagnostic::error(Code::BadRunLine, message)
        .help("lit rejects this line too; correct it")
        .into()
}

fn past_limit(message: String) -> Stop {
    Diagnostic::error(Code::Limit, message).help("simplify the test's substitutions").into()
}

impl<'a> Expander<'a> {
    pub fn new(dialect: &'a Dialect) -> Self {
        Self { dialect, definitions: Vec::new(), total: 0, forced: false }
    }

    /// Takes in the text of a `DEFINE` or `REDEFINE`.
    pub fn define(&mut self, text: &str) -> Result<(), Stop> {
        let parts = text.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        let Some((name, value)) =
            parts.filter(|(name, _)| name.starts_with("%{") && name.ends_with('}'))
        else {
            return Err(malformed("a definition must have the form `%{name} = value`"));
        };
        let value = value.replace("%%", PERCENT);
        match self.definitions.iter().position(|(known, _)| known == name) {
            Some(index) => self.definitions[index].1 = value,
            None if self.definitions.len() == limits::DEFINITIONS => {
                return Err(past_limit(format!(
                    "the test defines more than {} names",
                    limits::DEFINITIONS
                )));
            }
            None => self.definitions.push((name.to_owned(), value)),
        }
        Ok(())
    }

    /// The expanded text, and whether a branch was forced.
    pub fn expand(&mut self, written: &str) -> Result<(String, bool), Stop> {
        self.forced = false;
        let mut text = self.choose_branches(written.replace("%%", PERCENT))?;
        // Newest first and once each, so that a value can use the names introduced before it.
        for (name, value) in self.definitions.iter().rev() {
            text = substitute(text, name, value)?;
        }
        text = self.choose_branches(text)?;
        let given = self.dialect.substitutions.iter().rev().map(|(n, v)| (n.as_str(), v.as_str()));
        for (name, value) in given.chain(USUAL.iter().copied()) {
            text = substitute(text, name, value)?;
        }
        self.total += text.len();
        if self.total > limits::EXPANDED_SCRIPT_BYTES {
            let most = limits::EXPANDED_SCRIPT_BYTES >> 20;
            return Err(past_limit(format!("the RUN lines expand to more than {most} MiB")));
        }
        Ok((text.trim().replace(PERCENT, "%%"), self.forced))
    }

    fn choose_branches(&mut self, text: String) -> Result<String, Stop> {
        if text.contains("%if ") { self.branch(&mut text.as_str(), 0) } else { Ok(text) }
    }

    /// Reads up to the `%}` that closes a branch, or to the end at depth 0.
    fn branch(&mut self, rest: &mut &str, depth: usize) -> Result<String, Stop> {
        if depth > limits::NESTING {
            return Err(past_limit(format!("`%if` nests more than {} deep", limits::NESTING)));
        }
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once('%') {
            text.push_str(before);
            if let Some(after) = after.strip_prefix('}').filter(|_| depth > 0) {
                *rest = after;
                return Ok(text);
            } else if let Some(after) = after.strip_prefix("if ") {
                *rest = after;
                text.push_str(&self.conditional(rest, depth)?);
            } else {
                *rest = after;
                text.push('%');
            }
        }
        if depth > 0 { Err(malformed("a `%{` of `%if` has no `%}`")) } else { Ok(text + *rest) }
    }

    /// Reads what follows `%if`.
    fn conditional(&mut self, rest: &mut &str, depth: usize) -> Result<String, Stop> {
        let test;
        (test, *rest) = rest.split_once("%{").ok_or_else(|| malformed("`%if` has no `%{`"))?;
        let then = self.branch(rest, depth + 1)?;
        let mut otherwise = String::new();
        if let Some(after) = rest.trim_start().strip_prefix("%else") {
            *rest = after
                .trim_start()
                .strip_prefix("%{")
                .ok_or_else(|| malformed("`%else` has no `%{`"))?;
            otherwise = self.branch(rest, depth + 1)?;
        }
        let Some(features) = self.dialect.features else { return Ok(then) };
        let holds = condition::holds(test, features).map_err(malformed)?;
        self.forced |= !holds && self.dialect.force_branches;
        Ok(if holds || self.dialect.force_branches { then } else { otherwise })
    }
}

/// Replaces each `name` that is not the start of a longer one.
fn substitute(text: String, name: &str, value: &str) -> Result<String, Stop> {
    if !text.contains(name) {
        return Ok(text);
    }
    let mut result = String::new();
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once(name) {
        let is_longer = name.ends_with(is_word) && after.starts_with(is_word);
        result.extend([before, if is_longer { name } else { value }]);
        if result.len() > limits::EXPANDED_RUN_BYTES {
            let most = limits::EXPANDED_RUN_BYTES >> 20;
            return Err(past_limit(format!("`{name}` makes this RUN line longer than {most} MiB")));
        }
        rest = after;
    }
    Ok(result + rest)
}
