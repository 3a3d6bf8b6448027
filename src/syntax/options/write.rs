//! Writes options into `UTC_ARGS`, as the scripts do.

use super::{Key, Options, Setting, Takes, is_on_by_default};
use crate::syntax::note::{quote, split_arguments};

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

impl Setting {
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

impl Options {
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
}
