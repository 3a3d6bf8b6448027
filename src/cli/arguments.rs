//! Rewrites the words of a command line into the one shape that clap is told about.

use std::ffi::OsString;
use std::path::Path;

use clap::{Arg, Command};

use super::fix::proposal_id;
use crate::generators::{self, Generator, ScriptInfo};
use crate::syntax::options::{Key, Takes, find_spec};

const DEFAULT_COMMAND: &str = "update";
/// LLVM's script that hands each test to the generator that its NOTE names.
const DISPATCHING_SCRIPT: &str = "update_any_test_checks";

/// Puts a command first, and tells the two meanings of `--version` apart.
pub fn normalize(mut words: Vec<OsString>, definition: &Command) -> Vec<OsString> {
    if words.is_empty() || asks_for_version(&words) {
        return vec!["recheck".into(), "--version".into()];
    }
    attach_choices(&mut words);
    join_lit_names(&mut words);
    ["--utc-dir", "--path"].iter().for_each(|flag| end_folder_list(&mut words, flag));
    join_ids(&mut words);
    let update = definition.find_subcommand(DEFAULT_COMMAND).unwrap_or(definition);
    let flags: Vec<&Arg> = definition.get_arguments().chain(update.get_arguments()).collect();
    if let Some(implied) = implied_by_name(&words[0]) {
        for word in words.iter_mut().filter(|_| implied.contains(&"mca")) {
            match word.to_str() {
                Some("-w") => *word = "--warnings=hide".into(),
                Some("-Werror") => *word = "--warnings=error".into(),
                _ => {}
            }
        }
        spell_out_script_options(&mut words[1..], &implied, &flags);
        words.splice(
            1..1,
            [DEFAULT_COMMAND].iter().chain(&implied).chain(&["--as-script"]).map(OsString::from),
        );
        return words;
    }
    // A mistyped `check` must not become an update of the paths after it.
    let is_mistyped = |word: &OsString| {
        word.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic) && !Path::new(word).exists()
    };
    let is_command = |word: &OsString| {
        word == "help" || definition.find_subcommand(word).is_some() || is_mistyped(word)
    };
    match first_operand(&words, &flags) {
        Some(index) if is_command(&words[index]) => words[1..=index].rotate_right(1),
        None if words[1..].iter().all(|word| word == "-h" || word == "--help") => {}
        _ => words.insert(1, DEFAULT_COMMAND.into()),
    }
    words
}

/// Joins an option whose value is optional to that value.
fn attach_choices(words: &mut Vec<OsString>) {
    let is_choice = |pair: &[OsString]| {
        let name = pair[0].to_str().and_then(|word| word.strip_prefix("--"));
        let takes = name.and_then(|name| find_spec(name, |_| true).ok()).map(|spec| spec.takes);
        matches!(takes, Some(Takes::Choice(choices)) if choices.iter().any(|c| pair[1] == *c))
    };
    while let Some(index) = words.windows(2).position(is_choice) {
        let value = words.remove(index + 1);
        words[index].extend(["=".as_ref(), value.as_os_str()]);
    }
}

/// Makes one word of `LLVM :: a.ll`, pasted without quotes.
fn join_lit_names(words: &mut Vec<OsString>) {
    while let Some(index) = words.windows(4).position(|near| near[2] == "::") {
        let name = words[index + 1..index + 4].join(" ".as_ref());
        words.splice(index + 1..index + 4, [name]);
    }
}

/// Ends the folders of a flag at the first file, since pre-commit appends tests to them.
fn end_folder_list(words: &mut Vec<OsString>, name: &str) {
    let Some(flag) = words.iter().rposition(|word| word == name) else { return };
    let mut list = words[flag + 1..].iter().take_while(|w| !w.as_encoded_bytes().starts_with(b"-"));
    let Some(length) = list.position(|word| Path::new(word).is_file()) else { return };
    let attach = |folder: &OsString| OsString::from_iter([name.as_ref(), "=".as_ref(), &**folder]);
    let attached: Vec<OsString> = words[flag + 1..][..length].iter().map(attach).collect();
    words.splice(flag..=flag + length, attached);
}

/// Makes one word of the ids after `--accept`, so that paths can follow them.
fn join_ids(words: &mut Vec<OsString>) {
    let is_id = |word: &OsString| word.to_str().is_some_and(|word| proposal_id(word).is_ok());
    let has_more = |near: &[OsString]| near[0] == "--accept" && is_id(&near[2]);
    while let Some(index) = words.windows(3).position(has_more) {
        let id = words.remove(index + 2);
        words[index + 1].extend([",".as_ref(), id.as_os_str()]);
    }
}

fn asks_for_version(words: &[OsString]) -> bool {
    let is_flag = |word: &str| word.starts_with('-') && word.parse::<i64>().is_err();
    words.iter().enumerate().take_while(|(_, word)| *word != "--").any(|(index, word)| {
        let lacks_value =
            || words.get(index + 1).is_none_or(|next| is_flag(&next.to_string_lossy()));
        word == "-V" || (word == "--version" && lacks_value())
    })
}

/// The flags that make `update` act as the script whose name the program was started under.
fn implied_by_name(program: &OsString) -> Option<Vec<&'static str>> {
    let file = Path::new(program).file_name()?.to_str()?;
    let stem = file.split('.').next();
    if stem == Some(DISPATCHING_SCRIPT) {
        return Some(vec!["--update-only"]);
    }
    let is_named = |script: &ScriptInfo| script.file.split('.').next() == stem;
    let name = generators::all().iter().map(|g| g.script()).find(is_named)?.name;
    Some(vec!["--generator", name])
}

/// Keeps every abbreviation that a script takes, even where one of recheck's flags starts alike.
fn spell_out_script_options(words: &mut [OsString], implied: &[&str], flags: &[&Arg]) {
    let own_options =
        |generator: &dyn Generator| generator.script().note.map_or(&[][..], |n| n.options);
    let own = implied.last().and_then(|name| generators::by_name(name)).map(|g| own_options(&*g));
    let is_of_script = |key: Key| {
        own.is_some_and(|own| own.contains(&key))
            || generators::all().iter().all(|other| !own_options(&**other).contains(&key))
    };
    for word in words.iter_mut().take_while(|word| *word != "--") {
        let Some(long) = word.to_str().and_then(|word| word.strip_prefix("--")) else { continue };
        let (name, value) = long.split_at(long.find('=').unwrap_or(long.len()));
        let meant = match name {
            _ if flags.iter().any(|flag| flag.get_long() == Some(name)) => None,
            "h" | "he" | "hel" => Some("help"),
            _ if implied.contains(&"--generator") => {
                find_spec(name, is_of_script).ok().map(|s| s.name)
            }
            _ => ["jobs", "utc-dir", "path"].into_iter().find(|full| full.starts_with(name)),
        };
        if let Some(full) = meant {
            *word = format!("--{full}{value}").into();
        }
    }
}

/// The index of the first word that is neither a flag nor a flag's value.
fn first_operand(words: &[OsString], flags: &[&Arg]) -> Option<usize> {
    let takes_value = |word: &str| {
        let named = |flag: &Arg, exactly: bool| match (word.strip_prefix("--"), flag.get_long()) {
            (Some(name), Some(long)) => long == name || (!exactly && long.starts_with(name)),
            _ => flag.get_short().is_some_and(|short| word == format!("-{short}")),
        };
        let flag = [true, false].into_iter().find_map(|e| flags.iter().find(|f| named(f, e)));
        flag.filter(|flag| !flag.is_require_equals_set()).is_some_and(|flag| {
            flag.get_num_args().map_or(flag.get_action().takes_values(), |n| n.takes_values())
        })
    };
    let mut index = 1;
    loop {
        match &*words.get(index)?.to_string_lossy() {
            "--" => return Some(index),
            word if word.starts_with('-') => index += 1 + usize::from(takes_value(word)),
            _ => return Some(index),
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::super::Cli;

    fn normal(line: &str) -> String {
        let words = super::normalize(line.split(' ').map(Into::into).collect(), &Cli::command());
        words[1..].join(std::ffi::OsStr::new(" ")).into_string().unwrap()
    }

    #[test]
    fn the_definition_is_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn update_is_the_default_and_flags_may_precede_a_command() {
        assert_eq!(normal("recheck a.ll"), "update a.ll");
        assert_eq!(normal("recheck -j 2 cache stats"), "cache -j 2 stats");
        assert_eq!(normal("recheck -u update a.ll"), "update -u a.ll");
        assert_eq!(normal("recheck --func cache a.ll"), "update --func cache a.ll");
        assert_eq!(normal("recheck -- cache"), "update -- cache");
        assert_eq!(normal("recheck --staged"), "update --staged");
        assert_eq!(normal("recheck --help"), "--help");
    }

    #[test]
    fn a_test_may_follow_the_folders_of_scripts() {
        assert_eq!(
            normal("recheck check --utc-dir src docs Cargo.toml README.md -v"),
            "check --utc-dir=src --utc-dir=docs Cargo.toml README.md -v"
        );
    }

    #[test]
    fn version_is_the_formats_only_with_a_value() {
        assert_eq!(normal("recheck --version 5 a.ll"), "update --version 5 a.ll");
        for line in ["recheck --version", "recheck update --version -v", "recheck cache -V"] {
            assert_eq!(normal(line), "--version");
        }
    }

    #[test]
    fn a_scripts_name_brings_its_abbreviations() {
        assert_eq!(
            normal("bin/update_llc_test_checks.py --l=x --di --diff --p y cache"),
            "update --generator llc --as-script --llc-binary=x --disable --diff --prefix-filecheck-ir-name y cache"
        );
        assert_eq!(
            normal("update_mca_test_checks.py -w -Werror a.s"),
            "update --generator mca --as-script --warnings=hide --warnings=error a.s"
        );
        assert_eq!(
            normal("update_any_test_checks.py --u d"),
            "update --update-only --as-script --utc-dir d"
        );
    }
}
