//! Expands `%if`, `DEFINE` names, `-D` names and a suite's substitutions in a RUN line.

use std::borrow::Cow;
use std::collections::HashMap;

use super::condition::{self, Features};
use super::{Config, paths};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::limits;
use crate::base::text::is_word;
use crate::base::text::shell_quote;

/// What decides how RUN lines are read. The default suits reading a test without running it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dialect<'a> {
    /// `-D NAME=VALUE`, with the name's `%`. They win over the configuration.
    pub substitutions: &'a [(String, String)],
    /// What `%if` tests. Without them, every condition holds.
    pub features: Option<&'a Features>,
    pub config: Option<&'a Config>,
    /// The folder of clang's own headers, for `%clang_cc1` where there is no configuration.
    pub clang_headers: Option<&'a str>,
    /// Take the first branch of `%if` even if its condition is false.
    pub force_branches: bool,
}

/// One RUN line, expanded.
pub struct Expansion {
    /// With what the test itself defines: `%if` and `DEFINE` names.
    pub own: String,
    /// With everything but paths.
    pub command: String,
    /// Whether a `%if` branch was taken although its condition is false.
    pub forced: bool,
}

/// Substitutions of LLVM's and clang's own lit configurations that need no build settings, for
/// when there is no configuration to ask.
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
    /// The values that `REDEFINE` gave to the configuration's patterns, by their index.
    redefined: HashMap<usize, String>,
    total: usize,
    forced: bool,
}

fn malformed(message: impl Into<String>) -> Halt {
    Diagnostic::error(Code::BadRunLine, message)
        .help("lit rejects this line too; correct it")
        .fail()
}

fn past_limit(message: String) -> Halt {
    Diagnostic::error(Code::Limit, message).help("simplify the test's substitutions").fail()
}

impl<'a> Expander<'a> {
    pub fn new(dialect: &'a Dialect) -> Self {
        Self {
            dialect,
            definitions: Vec::new(),
            redefined: HashMap::new(),
            total: 0,
            forced: false,
        }
    }

    /// Takes in the text of a `DEFINE` or, unless `is_new`, of a `REDEFINE`.
    pub fn define(&mut self, text: &str, is_new: bool) -> Result<(), Halt> {
        let parts = text.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        let Some((name, value)) = parts.filter(|(name, _)| is_definable(name)) else {
            return Err(malformed("a definition must have the form `%{name} = value`"));
        };
        let value = value.replace("%%", PERCENT);
        let own = self.definitions.iter().position(|(known, _)| known == name);
        let configured = (self.dialect.config).and_then(|config| {
            config.substitutions.iter().position(|known| known.pattern.contains(name))
        });
        if is_new && (own.or(configured).is_some() || paths::is_built_in(name)) {
            return Err(malformed(format!("`{name}` is already defined, so it needs REDEFINE")));
        }
        let is_given = self.dialect.substitutions.iter().any(|(given, _)| given == name);
        match (own, configured) {
            (Some(index), _) => self.definitions[index].1 = value,
            (None, Some(index)) if !is_given => drop(self.redefined.insert(index, value)),
            // Without a configuration, nothing says that the name is not one of the suite's.
            _ if !is_new && !is_given && self.dialect.config.is_some() => {
                return Err(malformed(format!("`{name}` is not defined yet, so it needs DEFINE")));
            }
            _ if self.definitions.len() == limits::DEFINITIONS => {
                let most = limits::DEFINITIONS;
                return Err(past_limit(format!("the test defines more than {most} names")));
            }
            _ => self.definitions.push((name.to_owned(), value)),
        }
        Ok(())
    }

    pub fn expand(&mut self, written: &str) -> Result<Expansion, Halt> {
        self.forced = false;
        let own = self.apply_own(written.replace("%%", PERCENT))?;
        let mut command = self.apply_suite(own.clone())?;
        if let Some(config) = self.dialect.config {
            if let Some(limit) = config.recursion_limit {
                command = self.repeat(command, limit)?;
            }
            command = paths::mark_boundaries(&command);
        }
        let command = within_limit(command, None)?;
        self.total += command.len();
        if self.total > limits::EXPANDED_SCRIPT_BYTES {
            let most = limits::EXPANDED_SCRIPT_BYTES >> 20;
            return Err(past_limit(format!("the RUN lines expand to more than {most} MiB")));
        }
        let [own, command] = [own, command].map(|text| text.trim().replace(PERCENT, "%%"));
        Ok(Expansion { own, command, forced: self.forced })
    }

    fn apply_own(&mut self, text: String) -> Result<String, Halt> {
        let mut text = self.choose_branches(text)?;
        // Newest first and once each, so that a value can use the names introduced before it.
        for (name, value) in self.definitions.iter().rev() {
            text = substitute(text, name, value)?;
        }
        // A `%if` in a value works only in a suite that repeats its substitutions.
        if self.dialect.config.is_none() { self.choose_branches(text) } else { Ok(text) }
    }

    fn apply_suite(&self, mut text: String) -> Result<String, Halt> {
        for (name, value) in self.dialect.substitutions.iter().rev() {
            text = substitute(text, name, value)?;
        }
        let Some(config) = self.dialect.config else {
            if let Some(folder) = self.dialect.clang_headers.map(shell_quote) {
                let cc1 = format!("clang -cc1 -internal-isystem {folder} -nostdsysteminc");
                text = substitute(text, "%clang_cc1", &cc1)?;
            }
            return USUAL
                .iter()
                .try_fold(text, |text, (name, value)| substitute(text, name, value));
        };
        for (index, substitution) in config.substitutions.iter().enumerate() {
            let value = self.redefined.get(&index).unwrap_or(&substitution.replacement);
            let replaced = substitution.apply(&text, value).map_err(|why| {
                let message =
                    format!("lit's pattern `{}` cannot be applied: {why}", substitution.pattern);
                Diagnostic::error(Code::LitConfig, message)
                    .help("simplify it, or pass --no-lit-config")
                    .fail()
            })?;
            if let Cow::Owned(replaced) = replaced {
                text = within_limit(replaced.replace("%%", PERCENT), Some(&substitution.pattern))?;
            }
        }
        Ok(text)
    }

    /// Substitutes until nothing changes, as `recursiveExpansionLimit` asks.
    fn repeat(&mut self, mut text: String, limit: usize) -> Result<String, Halt> {
        for _ in 0..limit.max(1) {
            let own = self.apply_own(text.clone())?;
            let again = self.apply_suite(own)?;
            if again == text {
                return Ok(text);
            }
            text = again;
        }
        Err(malformed(format!("its substitutions do not end within the suite's limit of {limit}")))
    }

    fn choose_branches(&mut self, text: String) -> Result<String, Halt> {
        if text.contains("%if ") { self.branch(&mut text.as_str(), 0) } else { Ok(text) }
    }

    /// Reads up to the `%}` that closes a branch, or to the end at depth 0.
    fn branch(&mut self, rest: &mut &str, depth: usize) -> Result<String, Halt> {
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
    fn conditional(&mut self, rest: &mut &str, depth: usize) -> Result<String, Halt> {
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
fn substitute(text: String, name: &str, value: &str) -> Result<String, Halt> {
    if !text.contains(name) {
        return Ok(text);
    }
    let mut result = String::new();
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once(name) {
        let is_longer = name.ends_with(is_word) && after.starts_with(is_word);
        result.extend([before, if is_longer { name } else { value }]);
        result = within_limit(result, Some(name))?;
        rest = after;
    }
    Ok(result + rest)
}

/// `name` is that of the substitution that made the text, if one did.
fn within_limit(text: String, name: Option<&str>) -> Result<String, Halt> {
    if text.len() > limits::EXPANDED_RUN_BYTES {
        let most = limits::EXPANDED_RUN_BYTES >> 20;
        return Err(past_limit(match name {
            Some(name) => format!("`{name}` makes this RUN line longer than {most} MiB"),
            None => format!("this RUN line and its continuations are longer than {most} MiB"),
        }));
    }
    Ok(text)
}

fn is_definable(name: &str) -> bool {
    name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}')).is_some_and(|inner| {
        inner.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && inner.chars().all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
    })
}
