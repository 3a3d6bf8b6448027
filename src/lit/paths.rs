//! lit's substitutions for paths: `%s`, `%S`, `%p`, `%t`, `%T` and their variants.

use super::shell::Command;
use crate::base::text::{is_word, take_while};

/// The path that a substitution starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Test,
    TestFolder,
    Temp,
    TempFolder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Piece<'a> {
    Text(&'a str),
    Path(Place, Style),
    Unknown(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    Native,
    Slashes,
    /// Without the root, for use inside another path.
    Relative,
    /// Fit for the right-hand side of sed's `s@@@`.
    Replacement,
    FileName,
}

fn place(letter: &str) -> Option<Place> {
    match letter {
        "s" => Some(Place::Test),
        "S" | "p" => Some(Place::TestFolder),
        "t" => Some(Place::Temp),
        "T" => Some(Place::TempFolder),
        _ => None,
    }
}

fn braced(whole: &str) -> Piece<'_> {
    let name = &whole[2..whole.len() - 1];
    let styled = |(letter, modifier): (&str, &str)| match (letter.strip_prefix('/'), modifier) {
        (None, "real") => Some(Piece::Path(place(letter)?, Style::Native)),
        (Some(letter), "real") => Some(Piece::Path(place(letter)?, Style::Slashes)),
        (Some(letter), "regex_replacement") => {
            Some(Piece::Path(place(letter)?, Style::Replacement))
        }
        _ => None,
    };
    match name {
        "" => Piece::Text(""),
        "pathsep" => Piece::Text(crate::base::platform::PATH_LIST_SEPARATOR),
        "fs-sep" | "fs-src-root" | "fs-tmp-root" => Piece::Text(std::path::MAIN_SEPARATOR_STR),
        "s:basename" | "t:stem" => Piece::Path(Place::Test, Style::FileName),
        _ => name.split_once(':').and_then(styled).unwrap_or(Piece::Unknown(whole)),
    }
}

/// Reads the substitution at the start of `text`, and returns its length too.
fn substitution(text: &str) -> (Piece<'_>, usize) {
    let rest = &text[1..];
    if rest.starts_with('%') {
        return (Piece::Text("%"), 2);
    }
    if rest.starts_with("basename_t") {
        return (Piece::Path(Place::Test, Style::FileName), "%basename_t".len());
    }
    if let Some(inner) = rest.strip_prefix('{') {
        let (name, after) = take_while(inner, |c| is_word(c) || "-:/".contains(c));
        if after.starts_with('}') {
            return (braced(&text[..name.len() + 3]), name.len() + 3);
        }
    }
    if rest.starts_with("/et") {
        return (Piece::Path(Place::Temp, Style::Slashes), "%/et".len());
    }
    let (style, marks) = match rest.as_bytes() {
        [b'/', ..] => (Style::Slashes, 1),
        [b':', ..] => (Style::Relative, 1),
        _ => (Style::Native, 0),
    };
    let (name, _) = take_while(&rest[marks..], |c| is_word(c) || c == '-');
    let place = name.get(..1).and_then(place).filter(|place| match place {
        // `%t1` and `%tmp` are scratch files, while `%shlibext` and `%ptxas` are other names.
        Place::Temp => !name.starts_with("target"),
        _ => !name[1..].starts_with(char::is_alphabetic),
    });
    match place {
        Some(place) => (Piece::Path(place, style), marks + 2),
        None if marks == 0 && name.starts_with(char::is_alphabetic) => {
            (Piece::Unknown(&text[..=name.len()]), name.len() + 1)
        }
        None => (Piece::Text("%"), 1),
    }
}

fn pieces(mut word: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = match word.find('%') {
            _ if word.is_empty() => return None,
            Some(0) => substitution(word),
            found => {
                (Piece::Text(&word[..found.unwrap_or(word.len())]), found.unwrap_or(word.len()))
            }
        };
        word = &word[length..];
        Some(piece)
    })
}

/// Whether a word has only substitutions that every release of lit fills in alike.
pub fn is_lasting(word: &str) -> bool {
    pieces(word).all(|piece| match piece {
        Piece::Path(place, _) => place != Place::TempFolder,
        Piece::Unknown(name) => !name.starts_with("%{"),
        Piece::Text(_) => true,
    }) && !word.contains("%{readfile:")
}

/// Whether lit itself defines this name in braces.
pub fn is_built_in(name: &str) -> bool {
    matches!(braced(name), Piece::Text(_) | Piece::Path(..))
}

/// For lit, the `%s` of `%src` is the test's path. Once a configuration has shown that `%src` is
/// no name of its own, this parts the two by `%{}`, which stands for nothing.
pub fn mark_boundaries(text: &str) -> String {
    let mut marked = String::with_capacity(text.len());
    for piece in text.split_inclusive('%') {
        let name = piece.trim_start_matches(['/', ':']);
        let is_joined = marked.ends_with('%')
            && name.get(..1).and_then(place).is_some()
            && name[1..].starts_with(char::is_alphabetic);
        let (path, rest) = piece.split_at(if is_joined { piece.len() - name.len() + 1 } else { 0 });
        marked.extend([path, if is_joined { "%{}" } else { "" }, rest]);
    }
    marked
}

/// The places that a word refers to.
pub fn places(word: &str) -> impl Iterator<Item = Place> {
    pieces(word).filter_map(|piece| match piece {
        Piece::Path(place, style) if style != Style::FileName => Some(place),
        _ => None,
    })
}

/// Whether a word refers to a place that the test's commands may write to.
pub fn is_scratch(word: &str) -> bool {
    places(word).any(|place| matches!(place, Place::Temp | Place::TempFolder))
}

/// Whether a word is the test's own path.
pub fn is_test(word: &str) -> bool {
    matches!(word, "%s" | "%/s" | "%{s:real}" | "%{/s:real}")
}

/// A word with its paths filled in.
pub fn substitute<E>(
    word: &str,
    path_of: impl Fn(Place) -> Result<String, E>,
) -> Result<String, E> {
    let mut result = String::new();
    for piece in pieces(word) {
        match piece {
            Piece::Text(text) | Piece::Unknown(text) => result.push_str(text),
            Piece::Path(place, style) => {
                let path = path_of(place)?;
                let slashes = path.replace(std::path::MAIN_SEPARATOR, "/");
                result.push_str(&match style {
                    Style::Native => path,
                    Style::Slashes => slashes,
                    Style::Relative => slashes.trim_start_matches('/').replacen(":/", "/", 1),
                    Style::Replacement => slashes.replace('@', r"\@").replace('&', r"\&"),
                    Style::FileName => slashes.rsplit('/').next().unwrap_or_default().to_owned(),
                });
            }
        }
    }
    Ok(result)
}

/// A word that lit reads as a path and some text, but that looks like a name: `%tight-flags`.
pub fn suspected_substitution(command: &Command) -> Option<String> {
    let looks_like_name = |word: &String| {
        let name = word.strip_prefix('%').unwrap_or_default();
        name.len() > "tmp".len()
            && name.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
    };
    command.texts().map(|word| word.replace("%{}", "")).find(looks_like_name)
}

/// The first substitution of a command that nothing defines.
///
/// lit leaves an unknown `%name` in place, and text tools are given registers such as `%rax`, so a
/// bare name counts only where a program, a path or an option's value is expected.
pub fn unknown_substitution(command: &Command) -> Option<&str> {
    const TEXT_TOOLS: &[&str] =
        &["FileCheck", "sed", "grep", "egrep", "awk", "echo", "printf", "tr"];
    let takes_text = TEXT_TOOLS.contains(&command.program());
    command.texts().find_map(|word| {
        let mut before = None;
        pieces(word).find_map(|piece| match (before.replace(piece), piece) {
            (_, Piece::Unknown(name)) if name.starts_with("%{") => Some(name),
            _ if takes_text => None,
            (None, Piece::Unknown(name)) => Some(name),
            (Some(Piece::Text(text)), Piece::Unknown(name)) if text.ends_with(['=', '/']) => {
                Some(name)
            }
            _ => None,
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lit::shell::parse;

    #[test]
    fn paths_are_filled_in_once() {
        let fill = |word| substitute::<()>(word, |place| Ok(format!("/a %t/{place:?}"))).unwrap();
        assert_eq!(fill("%s,%t1.s,%%s,100%"), "/a %t/Test,/a %t/Temp1.s,%s,100%");
        assert_eq!(fill("%:S %basename_t %{T:real}"), "a %t/TestFolder Test /a %t/TempFolder");
    }

    #[test]
    fn unknown_names_are_told_from_registers() {
        let unknown =
            |line| unknown_substitution(&parse(line).unwrap()[0].pipeline[0]).map(str::to_owned);
        assert_eq!(unknown("%ptxas-verify %s").as_deref(), Some("%ptxas-verify"));
        assert_eq!(
            unknown("llc -mtriple=%itanium_abi_triple").as_deref(),
            Some("%itanium_abi_triple")
        );
        assert_eq!(unknown("sed s/x/%{ty}/").as_deref(), Some("%{ty}"));
        assert_eq!(unknown("grep %rax %t.s"), None);
    }
}
