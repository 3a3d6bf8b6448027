//! What a command may read and write, as far as its words tell.

use crate::lit::paths;
use crate::lit::shell::{Command, Redirect};

/// Programs that read only their input and the files that their arguments name, and that write
/// only to their streams and to `-o`.
const LLVM_FILTERS: &str = "llc opt llvm-as llvm-bcanalyzer llvm-dis llvm-extract llvm-link \
    llvm-mc llvm-mca llvm-objdump llvm-readelf llvm-readobj obj2yaml yaml2obj";
/// The same, but `-o` names no output.
const TEXT_FILTERS: &str = "FileCheck llvm-nm cat cmp count cut diff echo egrep false fgrep grep head printf tail tr true wc";
/// The same, but they write where their arguments say.
const WRITERS: &str = "cp mkdir mv rm split-file tee touch uniq";

fn is_among(names: &str, program: &str) -> bool {
    names.split_whitespace().any(|name| name == program)
}

fn is_filter(program: &str) -> bool {
    is_among(LLVM_FILTERS, program) || is_among(TEXT_FILTERS, program)
}

pub fn takes_output_option(command: &Command) -> bool {
    !is_among(TEXT_FILTERS, command.program())
}

/// Whether it is clang's front end, which unlike the driver does not look around the system.
pub fn is_front_end(command: &Command) -> bool {
    command.program().starts_with("clang")
        && command.arguments().first().is_some_and(|w| w == "-cc1")
}

/// Whether all that it reads can be known. See `inputs` for what its arguments may add.
pub fn is_self_contained(command: &Command) -> bool {
    let program = command.program();
    let reads_sources = program == "llvm-objdump"
        && command.arguments().iter().any(|word| match word.strip_prefix("--") {
            Some(long) => {
                ["source", "line-numbers", "debug"].iter().any(|start| long.starts_with(start))
            }
            None => word.starts_with('-') && word.contains(['S', 'l']),
        });
    (is_filter(program) && !reads_sources)
        || is_among(WRITERS, program)
        || is_plain_sed(command)
        || is_front_end(command)
}

/// Whether the command puts its output beside an input file, for want of `-o`.
pub fn writes_beside_input(command: &Command) -> bool {
    let emits =
        |word: &String| word == "-S" || word.starts_with("-emit-") && !word.ends_with("-only");
    let would = match command.program() {
        "llc" => command.value("filetype") != Some("null"),
        "llvm-as" | "llvm-dis" => !command.has("disable-output"),
        _ => is_front_end(command) && command.arguments().iter().any(emits),
    };
    would
        && !command.arguments().iter().any(|word| word.starts_with("-o-"))
        && command.value("o").is_none()
        && command
            .arguments()
            .iter()
            .any(|word| paths::is_test(word) || (paths::is_scratch(word) && !word.starts_with('-')))
}

/// Whether it writes only to its streams and where its options say. `is_compiler` says that it
/// stands in for llc.
pub fn only_prints(command: &Command, is_compiler: bool) -> bool {
    is_compiler || is_filter(command.program()) || is_plain_sed(command) || is_front_end(command)
}

/// Whether it neither leaves nor needs anything that another RUN line does.
pub fn stands_alone(command: &Command, is_compiler: bool) -> bool {
    let is_file = |path: &str| path != "-" && !path.starts_with("/dev/");
    let writes =
        |redirect: &Redirect| matches!(redirect, Redirect::File { path, .. } if is_file(path));
    only_prints(command, is_compiler)
        && !command.texts().any(paths::is_scratch)
        && !command.values("o").any(is_file)
        && !command.redirects.iter().any(writes)
        && !writes_beside_input(command)
}

/// Whether it could change what a later command that names no scratch file does.
pub fn may_affect_any(command: &Command, is_compiler: bool) -> bool {
    let outputs = command.redirects.iter().filter_map(|redirect| match redirect {
        Redirect::File { path, .. } => Some(path.as_str()),
        _ => None,
    });
    let is_elsewhere =
        |path: &str| path != "-" && !path.starts_with("/dev/") && !paths::is_scratch(path);
    let is_relative = |word: &String| !word.starts_with(['%', '/', '-']);
    !(is_compiler || is_self_contained(command))
        || (is_among(WRITERS, command.program()) && command.arguments().iter().any(is_relative))
        || outputs.chain(command.values("o")).any(is_elsewhere)
}

/// Whether it is a sed that only substitutes. Other commands of sed read, write and run things.
fn is_plain_sed(command: &Command) -> bool {
    let is_harmless = |word: &String| {
        matches!(word.as_str(), "-e" | "-E" | "-r")
            || paths::is_test(word)
            || only_substitutes(word)
    };
    command.program() == "sed" && command.arguments().iter().all(is_harmless)
}

fn only_substitutes(mut script: &str) -> bool {
    // A backslash or a bracket could hide a delimiter.
    let is_clear = |part: &str| {
        !part.ends_with('\\') && part.matches('[').count() == part.matches(']').count()
    };
    while let Some([pattern, replacement, rest]) = script
        .strip_prefix("s/")
        .and_then(|s| <[&str; 3]>::try_from(s.splitn(3, '/').collect::<Vec<_>>()).ok())
        && is_clear(pattern)
        && is_clear(replacement)
    {
        match rest.trim_start_matches('g') {
            "" | ";" => return true,
            more => script = more.strip_prefix(';').unwrap_or_default().trim_start(),
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_substitutions_make_sed_safe() {
        assert!(["s/iXLen/i32/g", "s/[ab]/c/; s/d//g"].into_iter().all(only_substitutes));
        for script in
            ["s/a/b/w out", "s/a/b/e", "s/a/b/;r in", r"s/a\/b/g/w x", "s/[/]/g/w x", "1d", ""]
        {
            assert!(!only_substitutes(script), "{script}");
        }
    }
}
