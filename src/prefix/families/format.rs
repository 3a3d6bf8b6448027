//! Reads one `prefixes.toml`.

use std::collections::BTreeMap;
use std::ops::Range;

use glob::Pattern;
use serde::Deserialize;
use toml::Spanned;

use super::is_valid_name;

const VERSION: i64 = 1;

/// A mistake, with the bytes of the file that hold it.
pub struct FormatError {
    pub span: Range<usize>,
    pub message: String,
}

impl FormatError {
    pub fn at<T>(place: &Spanned<T>, message: String) -> Self {
        Self { span: place.span(), message }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(Pattern);

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Pattern::new(&text).map(Self).map_err(|error| format!("`{text}`: {}", error.msg))
    }
}

impl Glob {
    pub fn matches(&self, text: &str) -> bool {
        self.0.matches(text)
    }
}

/// `+name` or `-name`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct FeatureTest {
    pub name: Glob,
    pub is_on: bool,
}

impl TryFrom<String> for FeatureTest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let name = text.strip_prefix(['+', '-']).ok_or(format!("write `+{text}` or `-{text}`"))?;
        Ok(Self { name: name.to_owned().try_into()?, is_on: text.starts_with('+') })
    }
}

/// What a word describes. The words of a compound name stand in this order, as in
/// `LINUX-GFX11-GISEL-O0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Axis {
    Platform,
    #[default]
    Processor,
    /// The instruction selector.
    Selector,
    Mode,
}

impl Axis {
    /// Whether it says what the code is compiled for, rather than how.
    pub fn names_machine(self) -> bool {
        matches!(self, Self::Platform | Self::Processor)
    }
}

/// The conditions under which a name is true of a RUN line. All that are given must hold.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub axis: Axis,
    pub triple: Vec<Glob>,
    pub cpu: Vec<Glob>,
    pub flag: Vec<Glob>,
    pub features: Vec<FeatureTest>,
    pub any: Vec<Spanned<String>>,
    pub all: Vec<Spanned<String>>,
    pub not: Vec<Spanned<String>>,
    /// Whether the name is used only where the test uses it already.
    pub legacy: bool,
}

impl Rule {
    pub fn references(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.any.iter().chain(&self.all).chain(&self.not)
    }
}

pub type Rules = BTreeMap<Spanned<String>, Rule>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TargetTable {
    pub triple: Vec<Glob>,
    pub aliases: BTreeMap<String, String>,
    pub cpus: BTreeMap<String, Vec<String>>,
    pub implies: BTreeMap<String, Vec<String>>,
    pub families: Rules,
    pub remove: Vec<Spanned<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Document {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    pub families: Rules,
    #[serde(default)]
    pub remove: Vec<Spanned<String>>,
    #[serde(default)]
    pub targets: BTreeMap<Spanned<String>, TargetTable>,
}

impl Document {
    pub fn parse(text: &str) -> Result<Self, FormatError> {
        // The version comes first: a newer format's keys are not mistakes.
        #[derive(Deserialize)]
        struct Head {
            version: Option<Spanned<i64>>,
        }
        match from_toml::<Head>(text)?.version {
            Some(version) if *version.get_ref() == VERSION => {}
            Some(version) => {
                let message = format!("this recheck reads only format version {VERSION}");
                return Err(FormatError::at(&version, message));
            }
            None => {
                let message = format!("the file must start with `version = {VERSION}`");
                return Err(FormatError { span: 0..0, message });
            }
        }
        let document: Self = from_toml(text)?;
        let own = document.targets.values().flat_map(|target| target.families.keys());
        match document.families.keys().chain(own).find(|name| !is_valid_name(name.get_ref())) {
            None => Ok(document),
            Some(name) => Err(FormatError::at(
                name,
                format!(
                    "`{name}` cannot be a prefix: start with a letter, go on with letters, digits, \
                     `-` and `_`, and do not end like a directive of FileCheck or lit"
                ),
            )),
        }
    }
}

fn from_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, FormatError> {
    toml::from_str(text).map_err(|error| FormatError {
        span: error.span().unwrap_or_default(),
        message: error.message().to_owned(),
    })
}
