//! Reads options from words, as Python's argparse does.

use super::{Key, Options, SPECS, Setting, Spec, Takes};
use crate::base::text::list;
use crate::syntax::note::{quote, split_arguments};

const UNKNOWN: &str = "unknown option";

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
