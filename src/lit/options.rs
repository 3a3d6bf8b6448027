//! The one reader of a command's options. LLVM's tools take one dash or two, and `=` or a space.

use std::ops::Range;

/// An option, or an operand, among the words of a command.
#[derive(Debug, PartialEq, Eq)]
pub struct Given<'a> {
    /// Empty for an operand.
    pub name: &'a str,
    pub value: Option<&'a str>,
    /// One word, or two if the value stands apart.
    pub words: Range<usize>,
}

/// `takes` says whether the option with a name takes the word after it as its value.
pub fn read<'a, S: AsRef<str>>(
    words: &'a [S],
    takes: impl Fn(&str, &str) -> bool,
) -> impl Iterator<Item = Given<'a>> {
    let mut index = 0;
    std::iter::from_fn(move || {
        let (start, word) = (index, words.get(index)?.as_ref());
        let (name, attached) = split(word).unwrap_or(("", Some(word)));
        let next = words.get(start + 1).map(S::as_ref);
        let next = next.filter(|next| attached.is_none() && takes(name, next));
        index += 1 + usize::from(next.is_some());
        Some(Given { name, value: attached.or(next), words: start..index })
    })
}

/// The name and the attached value of `-name`, `--name` or `-name=value`.
pub fn split(word: &str) -> Option<(&str, Option<&str>)> {
    let option = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
    let parts = option.split_once('=').map_or((option, None), |(name, value)| (name, Some(value)));
    Some(parts).filter(|(name, _)| !name.is_empty())
}

/// A value as it counts: that of a switch is `1` or `0`.
pub fn plain(value: Option<&str>) -> &str {
    match value {
        None | Some("true" | "TRUE" | "True") => "1",
        Some("false" | "FALSE" | "False") => "0",
        Some(other) => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_attached_or_is_the_next_word() {
        let words = ["--mcpu", "k8", "-O=2", "-S", "a.ll", "-o", "-", "-"];
        let given = read(&words, |name, _| name != "S").map(|given| (given.name, given.value));
        let [cpu, input, dash] = ["k8", "a.ll", "-"].map(Some);
        assert_eq!(
            Vec::from_iter(given),
            [("mcpu", cpu), ("O", Some("2")), ("S", None), ("", input), ("o", dash), ("", dash)]
        );
    }
}
