//! The options of a command by their meaning, whichever way they are spelt.

use std::fmt;
use std::str::FromStr;

use crate::lit::options::{Given, plain, read};
use crate::lit::shell::Command;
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
        let dashed = [format!("-{}", text.trim_start_matches('-'))];
        let (name, value) = options(&dashed).pop().map_or(("", None), |it| (it.name, it.value));
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.+".contains(c))
        {
            return Err("give NAME or NAME=VALUE, such as mcpu=gfx1100");
        }
        if text.contains(['\n', '\r', '\0']) {
            return Err("a RUN line cannot hold a line break");
        }
        Ok(Self { name: name.to_owned(), value: value.map(str::to_owned) })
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

    /// Its value, as [`values`] would have it.
    pub fn plain(&self) -> &str {
        plain(self.value.as_deref())
    }

    /// Whether its value, which may be a glob, is this one. Without a value it takes any.
    pub fn accepts(&self, value: &str) -> bool {
        self.value.as_deref().is_none_or(|own| {
            let is_match = || glob::Pattern::new(own).is_ok_and(|glob| glob.matches(value));
            self.plain() == value || is_match()
        })
    }
}

/// What an option says: a value for each feature of a list, and else one.
pub fn values(given: &Given) -> Vec<String> {
    match given.name {
        FEATURES => features(given.value.unwrap_or_default()).map(signed).collect(),
        _ => vec![plain(given.value).replace("%%", "%")],
    }
}

/// The options among some words, named as llc spells them.
pub fn options<S: AsRef<str>>(words: &[S]) -> Vec<Given<'_>> {
    // A tool's only operand is its input.
    let takes = |name: &str, next: &str| {
        name == "o" || Target::reads_option(name) || !(is_level(name) || is_input_or_option(next))
    };
    read(words, takes).filter(|given| !given.name.is_empty()).map(meaning).collect()
}

fn is_input_or_option(word: &str) -> bool {
    const INPUTS: &[&str] = &[".ll", ".mir", ".bc", ".s", ".o", ".c", ".cpp", ".txt"];
    word.starts_with(['-', '%', '/']) || INPUTS.iter().any(|ending| word.ends_with(ending))
}

/// All that a command's options say, each as a name and a value.
pub fn facts(command: &Command) -> Vec<(&str, String)> {
    facts_of(&options(command.arguments()))
}

pub fn facts_of<'a>(given: &[Given<'a>]) -> Vec<(&'a str, String)> {
    let in_triple =
        |g: &Given| Some(("mcpu", Target::processor_in(g.value.filter(|_| g.name == "mtriple")?)?));
    let spelt = given.iter().flat_map(|g| values(g).into_iter().map(|value| (g.name, value)));
    spelt.chain(given.iter().filter_map(in_triple)).collect()
}

fn is_level(name: &str) -> bool {
    matches!(name, "O0" | "O1" | "O2" | "O3" | "Os" | "Oz")
}

/// `-O2` is `O=2`, and `-target-cpu` is `mcpu`.
fn meaning(given: Given<'_>) -> Given<'_> {
    match given.name {
        name if is_level(name) => Given { name: "O", value: Some(&name[1..]), ..given },
        name => Given { name: Target::llc_spelling(name).unwrap_or(name), ..given },
    }
}

pub fn features(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|feature| !feature.is_empty())
}

/// A feature without a sign is turned on.
pub fn signed(feature: &str) -> String {
    if feature.starts_with(['+', '-']) { feature.to_owned() } else { format!("+{feature}") }
}
