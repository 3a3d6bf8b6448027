//! The options of a command by their meaning, whichever way they are spelt.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::lit::shell::{Command, split_option};
use crate::model::Target;

/// The option whose value is a list of features.
pub const FEATURES: &str = "mattr";

/// An option as the user gives it: `NAME` or `NAME=VALUE`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    /// As llc spells it.
    pub name: String,
    pub value: Option<String>,
}

impl FromStr for Setting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let dashed = format!("-{}", text.trim_start_matches('-'));
        let (name, value) = split(&dashed).unwrap_or_default();
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
        {
            return Err("give NAME or NAME=VALUE, such as mcpu=gfx1100");
        }
        if text.contains(['\n', '\r', '\0']) {
            return Err("a RUN line cannot hold a line break");
        }
        Ok(Self { name: meaning(name).to_owned(), value: value.map(str::to_owned) })
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.value.iter().try_for_each(|value| write!(f, "={value}"))
    }
}

impl Setting {
    /// One setting for each feature of a list, or else itself.
    pub fn members(&self) -> Vec<Self> {
        let Some(list) = self.value.as_ref().filter(|_| self.name == FEATURES) else {
            return vec![self.clone()];
        };
        let member = |feature| Self { name: self.name.clone(), value: Some(signed(feature)) };
        features(list).map(member).collect()
    }

    /// Its value, as [`Given::values`] would have it.
    pub fn plain(&self) -> &str {
        plain_value(self.value.as_deref())
    }

    /// Whether its value, which may be a glob, is this one. Without a value it takes any.
    pub fn accepts(&self, value: &str) -> bool {
        self.value.as_deref().is_none_or(|own| {
            let is_match = || glob::Pattern::new(own).is_ok_and(|glob| glob.matches(value));
            self.plain() == value || is_match()
        })
    }
}

/// An option among the words of a command.
#[derive(Debug)]
pub struct Given<'a> {
    /// As llc spells it.
    pub name: &'a str,
    pub value: Option<&'a str>,
    /// One word, or two if the value stands apart.
    pub words: Range<usize>,
}

impl Given<'_> {
    /// What it says: a value for each feature of a list, and else one.
    pub fn values(&self) -> Vec<String> {
        match self.name {
            FEATURES => features(self.value.unwrap_or_default()).map(signed).collect(),
            _ => vec![plain_value(self.value).replace("%%", "%")],
        }
    }
}

pub fn options<S: AsRef<str>>(words: &[S]) -> Vec<Given<'_>> {
    let (mut found, mut index) = (Vec::new(), 0);
    while let Some(word) = words.get(index) {
        let start = index;
        index += 1;
        let Some((name, attached)) = split(word.as_ref()) else { continue };
        // A tool's only operand is its input.
        let is_value =
            |next: &&str| name == "o" || Target::reads_option(name) || !is_input_or_option(next);
        let next = words.get(index).map(S::as_ref).filter(|_| attached.is_none()).filter(is_value);
        index += usize::from(next.is_some());
        found.push(Given { name: meaning(name), value: attached.or(next), words: start..index });
    }
    found
}

fn is_input_or_option(word: &str) -> bool {
    const INPUTS: &[&str] = &[".ll", ".mir", ".bc", ".s", ".o", ".c", ".cpp", ".txt"];
    word.starts_with(['-', '%', '/']) || INPUTS.iter().any(|ending| word.ends_with(ending))
}

/// All that a command's options say, each as a name and a value.
pub fn facts(command: &Command) -> Vec<(&str, String)> {
    let given = options(command.arguments());
    given.iter().flat_map(|g| g.values().into_iter().map(|value| (g.name, value))).collect()
}

/// A name and its attached value. `-O2` is `O=2`.
fn split(word: &str) -> Option<(&str, Option<&str>)> {
    Some(match split_option(word).filter(|(name, _)| !name.is_empty())? {
        (level @ ("O0" | "O1" | "O2" | "O3" | "Os" | "Oz"), None) => ("O", Some(&level[1..])),
        other => other,
    })
}

fn meaning(name: &str) -> &str {
    Target::llc_spelling(name).unwrap_or(name)
}

/// A switch is `1` or `0`.
fn plain_value(value: Option<&str>) -> &str {
    match value {
        None | Some("true" | "TRUE" | "True") => "1",
        Some("false" | "FALSE" | "False") => "0",
        Some(other) => other,
    }
}

pub fn features(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|feature| !feature.is_empty())
}

/// A feature without a sign is turned on.
pub fn signed(feature: &str) -> String {
    if feature.starts_with(['+', '-']) { feature.to_owned() } else { format!("+{feature}") }
}
