//! The options of LLVM's scripts: one table, read from and written to `UTC_ARGS`.

use super::note::{quote, split_arguments};
use crate::base::text::list;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    PrintFixedStack,
    Function,
    ExtraScrub,
    ScrubSp,
    ScrubRip,
    KeepMemShuffle,
    Tool,
    DefaultMarch,
    PreserveNames,
    FunctionSignature,
    ScrubAttributes,
    CheckAttributes,
    CheckGlobals,
    InstructionComments,
    ResetVariableNames,
    ClangArguments,
    Functions,
    X86ExtraScrub,
    Unique,
    Sort,
    Filter,
    FilterOut,
    FilterOutAfter,
    GeneratedFunctions,
    ForceUpdate,
    Enabled,
    ReplaceValueRegex,
    IrNamePrefix,
    GlobalValueRegex,
    GlobalHexValueRegex,
    Trailer,
    Version,

    LlcBinary,
    Verbose,
    UpdateOnly,
    RemoveCommonPrefixes,
}

impl Key {
    pub fn is_filter(self) -> bool {
        matches!(self, Self::Filter | Self::FilterOut | Self::FilterOutAfter)
    }
}

/// The options that every script has, in the order in which a NOTE has them, after the script's own.
const COMMON: &[Key] = &[
    Key::Filter,
    Key::GeneratedFunctions,
    Key::ForceUpdate,
    Key::Enabled,
    Key::ReplaceValueRegex,
    Key::IrNamePrefix,
    Key::GlobalValueRegex,
    Key::GlobalHexValueRegex,
    Key::Trailer,
    Key::Version,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// No value: the option sets its key to this.
    Switch(bool),
    One(&'static str),
    Many(&'static str),
    /// One of these words. Without one, the last.
    Choice(&'static [&'static str]),
}

#[derive(Debug, PartialEq, Eq)]
pub struct Spec {
    pub name: &'static str,
    pub key: Key,
    pub takes: Takes,
    pub help: &'static str,
}

const fn spec(name: &'static str, key: Key, takes: Takes, help: &'static str) -> Spec {
    Spec { name, key, takes, help }
}

const ON: Takes = Takes::Switch(true);
const OFF: Takes = Takes::Switch(false);
const UNKNOWN: &str = "unknown option";

#[rustfmt::skip]
pub const SPECS: &[Spec] = &[
    spec("function", Key::Function, Takes::One("NAME"), "Update only this function; never saved in the NOTE"),
    spec("filter", Key::Filter, Takes::One("REGEX"), "Check only the lines that match; the first filter that matches a line decides"),
    spec("filter-out", Key::FilterOut, Takes::One("REGEX"), "Do not check the lines that match"),
    spec("filter-out-after", Key::FilterOutAfter, Takes::One("REGEX"), "End each function's checks at the first line that matches"),
    spec("include-generated-funcs", Key::GeneratedFunctions, ON, "Also check functions that the compiler creates"),
    spec("print-fixed-stack", Key::PrintFixedStack, ON, "MIR: also check the fixed stack"),
    spec("no-generate-body-for-unused-prefixes", Key::Trailer, OFF, "Write no list of unused prefixes"),
    spec("version", Key::Version, Takes::One("N"), "The format version to save in the NOTE"),
    spec("tool", Key::Tool, Takes::One("NAME"), "Treat this program as another llc, opt or llvm-mc"),
    spec("default-march", Key::DefaultMarch, Takes::One("ARCH"), "The architecture of RUN lines that name none"),
    spec("unique", Key::Unique, ON, "llvm-mc: remove input lines that repeat an earlier one"),
    spec("sort", Key::Sort, ON, "llvm-mc: sort the input lines"),
    spec("x86_scrub_sp", Key::ScrubSp, ON, "X86: hide stack offsets (the default)"),
    spec("no_x86_scrub_sp", Key::ScrubSp, OFF, "X86: check stack offsets"),
    spec("x86_scrub_rip", Key::ScrubRip, ON, "X86: hide the symbols of %rip-relative operands"),
    spec("no_x86_scrub_rip", Key::ScrubRip, OFF, "X86: check those symbols (the default)"),
    spec("no_x86_scrub_mem_shuffle", Key::KeepMemShuffle, ON, "X86: check the operands of shuffles that read memory"),
    spec("extra_scrub", Key::ExtraScrub, ON, "Saved in the NOTE; retl and retq are merged with or without it"),
    spec("enable", Key::Enabled, ON, "Generate checks (the default); for UTC_ARGS in mid-file"),
    spec("disable", Key::Enabled, OFF, "Leave checks alone; for UTC_ARGS in mid-file"),
    spec("replace-value-regex", Key::ReplaceValueRegex, Takes::Many("REGEX"), "IR: check text that matches with this very pattern"),
    spec("prefix-filecheck-ir-name", Key::IrNamePrefix, Takes::One("PREFIX"), "IR: put this before the variables of values named like %tmp1"),
    spec("global-value-regex", Key::GlobalValueRegex, Takes::Many("REGEX"), "IR: check only the globals whose names match"),
    spec("global-hex-value-regex", Key::GlobalHexValueRegex, Takes::Many("REGEX"), "IR: check the integers of these globals in hexadecimal"),
    spec("preserve-names", Key::PreserveNames, ON, "opt: check the names of values, and make no variables"),
    spec("function-signature", Key::FunctionSignature, ON, "IR: check arguments too (the default from version 2)"),
    spec("scrub-attributes", Key::ScrubAttributes, ON, "opt: do not check a #0 at the end of a line"),
    spec("check-attributes", Key::CheckAttributes, ON, "IR: check the comment with each function's attributes"),
    spec("check-globals", Key::CheckGlobals, Takes::Choice(&["none", "smart", "all"]), "IR: which globals, attribute groups and metadata to check"),
    spec("check-inst-comments", Key::InstructionComments, ON, "opt: check the comments in a function too"),
    spec("reset-variable-names", Key::ResetVariableNames, ON, "opt: name variables after their values, not as the old checks do"),
    spec("clang-args", Key::ClangArguments, Takes::One("WORDS"), "cc: more arguments for clang"),
    spec("functions", Key::Functions, Takes::Many("REGEX"), "cc: update only the functions whose names match; never saved in the NOTE"),
    spec("x86_extra_scrub", Key::X86ExtraScrub, ON, "cc: saved in the NOTE, and without effect"),
    spec("remove-common-prefixes", Key::RemoveCommonPrefixes, ON, "MIR, LLVM 13 and 14: delete checks under shared prefixes"),
    spec("force-update", Key::ForceUpdate, ON, "Take over a test whose NOTE names another generator"),
    spec("update-only", Key::UpdateOnly, ON, "Skip tests that have no NOTE line"),
    spec("llc-binary", Key::LlcBinary, Takes::One("FILE"), "The llc to run"),
    spec("verbose", Key::Verbose, ON, "Name every test, and show every note"),
];

/// One use of an option.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub spec: &'static Spec,
    pub values: Vec<String>,
}

impl Setting {
    pub fn is_filter(&self) -> bool {
        self.spec.key.is_filter()
    }

    /// The value. The scripts drop quotes around a pattern.
    pub fn value(&self) -> &str {
        let value = self.values.first().map_or("", String::as_str);
        if self.is_filter() { value.trim_matches('"') } else { value }
    }

    fn is_default(&self) -> bool {
        match (self.spec.key, self.spec.takes) {
            (key, Takes::Switch(value)) => value == is_on_by_default(key),
            (Key::Version, _) => self.value() == "1",
            (Key::IrNamePrefix, _) => self.value().is_empty(),
            _ => false,
        }
    }

    fn written(&self) -> String {
        let reads_back = |value: &str| split_arguments(value).is_ok_and(|words| words == [value]);
        let values = self.values.iter().map(|value| match self.spec.takes {
            Takes::Choice(_) => value.clone(),
            Takes::One(_) if !self.is_filter() && reads_back(value) => value.clone(),
            Takes::One(_) if !self.is_filter() => quote(value),
            _ => quote(value.trim_matches('"')),
        });
        match self.spec.key {
            Key::PreserveNames => "-p".to_owned(),
            _ => values.fold(format!("--{}", self.spec.name), |text, value| text + " " + &value),
        }
    }
}

fn is_on_by_default(key: Key) -> bool {
    matches!(key, Key::ScrubSp | Key::Enabled | Key::Trailer)
}

/// Options in the order given. Of two with one key the later wins, but filters add up.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options(pub Vec<Setting>);

impl Options {
    /// Reads the text after `UTC_ARGS:`.
    pub fn parse(text: &str) -> Result<Self, String> {
        match Self::from_words(&split_arguments(&without_python_list(text))?, |_| true)? {
            (options, stray) if stray.is_empty() => Ok(options),
            (_, stray) => Err(format!("`{}` is not an option", stray[0])),
        }
    }

    /// Reads words as Python's argparse does, abbreviations included. Also returns the words that
    /// are not options. `preferred` settles an abbreviation that would otherwise be ambiguous.
    pub fn from_words(
        words: &[String],
        preferred: impl Fn(Key) -> bool,
    ) -> Result<(Self, Vec<String>), String> {
        let (mut options, mut others) = (Self::default(), Vec::new());
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let long = match word.as_str() {
                "--" => break,
                "-u" => "update-only",
                "-v" => "verbose",
                "-p" => "preserve-names",
                "-uv" | "-vu" => {
                    options = options.with("verbose", None);
                    "update-only"
                }
                _ if word.starts_with("--") => &word[2..],
                _ if word.starts_with('-') => return Err(format!("{UNKNOWN} `{word}`")),
                _ => {
                    others.extend((!word.is_empty()).then(|| word.clone()));
                    continue;
                }
            };
            let (name, attached) = long.split_once('=').map_or((long, None), |(n, v)| (n, Some(v)));
            let spec = find_spec(name, &preferred)?;
            let values = match (spec.takes, attached) {
                (Takes::Switch(_), Some(_)) => return Err(format!("`--{name}` takes no value")),
                (Takes::Switch(_), None) => Vec::new(),
                (_, Some(value)) => vec![value.to_owned()],
                (Takes::One(_), None) => words.next().cloned().into_iter().collect(),
                (Takes::Choice(choices), None) => words
                    .next_if(|word| choices.contains(&word.as_str()))
                    .cloned()
                    .into_iter()
                    .collect(),
                (Takes::Many(_), None) => {
                    std::iter::from_fn(|| words.next_if(|w| !w.starts_with("--")).cloned())
                        .collect()
                }
            };
            options.push(spec, values)?;
        }
        others.extend(words.cloned());
        Ok((options, others))
    }

    pub fn push(&mut self, spec: &'static Spec, mut values: Vec<String>) -> Result<(), String> {
        if let Takes::Choice(choices) = spec.takes {
            values
                .extend(choices.last().filter(|_| values.is_empty()).map(|&last| last.to_owned()));
            if let Some(other) = values.iter().find(|value| !choices.contains(&value.as_str())) {
                return Err(format!(
                    "`--{}` takes one of {}, not `{other}`",
                    spec.name,
                    list(choices)
                ));
            }
        }
        if values.is_empty() && !matches!(spec.takes, Takes::Switch(_)) {
            return Err(format!("`--{}` needs a value", spec.name));
        }
        if values.iter().any(|value| value.contains(['\n', '\r'])) {
            return Err(format!("the value of `--{}` must be on one line", spec.name));
        }
        if let (Key::Version, [value]) = (spec.key, &mut values[..]) {
            let number = value.parse::<i64>();
            *value =
                number.map_err(|_| format!("`--version {value}` is not a number"))?.to_string();
        }
        self.0.push(Setting { spec, values });
        Ok(())
    }

    /// These options and one more, by its full name.
    pub fn with(mut self, name: &str, value: Option<&str>) -> Self {
        let spec = SPECS.iter().find(|spec| spec.name == name);
        let values = value.map(str::to_owned).into_iter().collect();
        self.0.extend(spec.map(|spec| Setting { spec, values }));
        self
    }

    /// These options under `stronger` ones, whose filters are also tried first.
    pub fn overridden_by(&self, stronger: &Self) -> Self {
        let (filters, rest): (Vec<_>, Vec<_>) = stronger.0.iter().partition(|s| s.is_filter());
        Self(filters.into_iter().chain(&self.0).chain(rest).cloned().collect())
    }

    pub fn followed_by(&self, later: &Self) -> Self {
        let is_outdated = |old: &Setting| {
            later.0.iter().any(|new| !new.is_filter() && new.spec.key == old.spec.key)
        };
        let kept = self.0.iter().filter(|old| !is_outdated(old));
        let added = later.0.iter().filter(|new| !(new.is_filter() && self.0.contains(new)));
        Self(kept.chain(added).cloned().collect())
    }

    pub fn only(&self, wanted: impl Fn(Key) -> bool) -> Self {
        Self(self.0.iter().filter(|setting| wanted(setting.spec.key)).cloned().collect())
    }

    fn last(&self, key: Key) -> Option<&Setting> {
        self.0.iter().rfind(|setting| setting.spec.key == key)
    }

    pub fn is_on(&self, key: Key) -> bool {
        self.last(key).map_or(is_on_by_default(key), |s| s.spec.takes == Takes::Switch(true))
    }

    pub fn value(&self, key: Key) -> Option<&str> {
        self.last(key).map(Setting::value)
    }

    pub fn values(&self, key: Key) -> &[String] {
        self.last(key).map_or(&[], |setting| &setting.values)
    }

    pub fn version(&self) -> i64 {
        self.value(Key::Version).and_then(|number| number.parse().ok()).unwrap_or(1)
    }

    pub fn checks_signatures(&self) -> bool {
        self.is_on(Key::FunctionSignature) || self.version() >= 2
    }

    /// `none`, `smart` or `all`.
    pub fn checked_globals(&self) -> &str {
        self.value(Key::CheckGlobals).unwrap_or(self.usual_globals())
    }

    fn usual_globals(&self) -> &'static str {
        if self.version() < 4 { "none" } else { "smart" }
    }

    /// A setting as it is saved, unless it is what holds anyway.
    fn spelt(&self, setting: &Setting) -> Option<String> {
        match (setting.spec.key, setting.value()) {
            (Key::FunctionSignature, _) if self.version() >= 2 => None,
            (Key::CheckGlobals, value) if value == self.usual_globals() => None,
            (Key::CheckGlobals, "all") if self.version() < 4 => Some("--check-globals".to_owned()),
            (Key::Tool, "opt") => None,
            (Key::ClangArguments, words) => Some(format!("--clang-args={}", quote(words))),
            _ => Some(setting.written()),
        }
    }

    pub fn filters(&self) -> impl Iterator<Item = &Setting> {
        self.0.iter().filter(|setting| setting.is_filter())
    }

    /// The text after `UTC_ARGS:` for a script with these options of its own: what differs from
    /// the defaults, in the script's order.
    pub fn written(&self, own: &[Key]) -> String {
        let place = |setting: &Setting| {
            let key = if setting.is_filter() { Key::Filter } else { setting.spec.key };
            own.iter().chain(COMMON).position(|known| *known == key)
        };
        let in_force =
            |s: &Setting| self.last(s.spec.key).is_some_and(|last| std::ptr::eq(s, last));
        let mut settings: Vec<&Setting> = (self.0.iter())
            .filter(|s| place(s).is_some() && !s.is_default())
            .filter(|s| s.is_filter() || in_force(s))
            .collect();
        settings.sort_by_key(|setting| place(setting));
        let mut seen = std::collections::HashSet::new();
        let words =
            settings.into_iter().filter_map(|s| self.spelt(s)).filter(|w| seen.insert(w.clone()));
        words.collect::<Vec<_>>().join(" ")
    }
}

/// The cc script saves `--clang-args` as `['-a', '-b']`, which it cannot read back.
fn without_python_list(text: &str) -> String {
    let parts = text
        .split_once("--clang-args ['")
        .and_then(|(head, rest)| Some((head, rest.split_once("']")?)));
    parts.map_or(text.to_owned(), |(head, (items, tail))| {
        format!("{head}--clang-args={}{tail}", quote(&items.replace("', '", " ")))
    })
}

/// Whether the text after `UTC_ARGS:` names an option that is not in the table.
pub fn has_unknown_option(text: &str) -> bool {
    Options::parse(text).is_err_and(|why| why.starts_with(UNKNOWN))
}

pub fn find_spec(name: &str, preferred: impl Fn(Key) -> bool) -> Result<&'static Spec, String> {
    if let Some(exact) = SPECS.iter().find(|spec| spec.name == name) {
        return Ok(exact);
    }
    let mut candidates: Vec<_> = SPECS.iter().filter(|spec| spec.name.starts_with(name)).collect();
    if candidates.iter().any(|spec| preferred(spec.key)) {
        candidates.retain(|spec| preferred(spec.key));
    }
    match candidates[..] {
        [only] => Ok(only),
        [] => Err(format!("{UNKNOWN} `--{name}`")),
        _ => {
            let names = list(candidates.iter().map(|spec| format!("--{}", spec.name)));
            Err(format!("`--{name}` could be any of {names}"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OWN: &[Key] = &[
        Key::Function,
        Key::ExtraScrub,
        Key::ScrubSp,
        Key::ScrubRip,
        Key::KeepMemShuffle,
        Key::Tool,
        Key::DefaultMarch,
    ];

    fn written(text: &str) -> String {
        Options::parse(text).unwrap().written(OWN)
    }

    #[test]
    fn written_in_the_scripts_order_without_defaults_or_repeats() {
        assert_eq!(
            written(
                "--version=05 --filter-out b --filter a --filter-out b --no_x86_scrub_s -v --no_x86_scrub_rip"
            ),
            r#"--no_x86_scrub_sp --filter-out "b" --filter "a" --version 5"#
        );
        assert_eq!(written("--disable --enable --version 1 --llc=x"), "");
        assert_eq!(
            written("--global-value-regex a 'b c' --version -5"),
            r#"--global-value-regex "a" "b c" --version -5"#
        );
    }

    #[test]
    fn the_stronger_side_wins_and_its_filters_come_first() {
        let note = Options::parse("--filter a --no_x86_scrub_sp --version 2").unwrap();
        let typed = Options::parse("--filter b --x86_scrub_sp --version 5").unwrap();
        assert_eq!(
            note.overridden_by(&typed).written(OWN),
            r#"--filter "b" --filter "a" --version 5"#
        );
    }

    #[test]
    fn mistakes_are_named() {
        for (text, word) in [
            ("--novel", "--novel"),
            ("--fil x", "--filter-out"),
            ("--tool", "value"),
            ("--version x", "number"),
            ("x", "`x`"),
        ] {
            assert!(Options::parse(text).unwrap_err().contains(word), "{text}");
        }
    }
}
