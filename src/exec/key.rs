//! Decides whether a compiler's command may be cached, and under which key.

use std::fs;
use std::path::Path;

use super::Workspace;
use super::cache::Key;
use crate::base::platform::{from_os, to_os};
use crate::lit::paths;
use crate::lit::shell::{Command, split_option};

/// Besides llc, the tools that read nothing but their input and the files that their arguments
/// name. clang, which finds headers by itself, is not one.
const SELF_CONTAINED: &[&str] =
    &["opt", "llvm-as", "llvm-dis", "llvm-mc", "llvm-mca", "llvm-extract"];

pub fn is_self_contained(command: &Command) -> bool {
    SELF_CONTAINED.contains(&command.program()) || is_plain_sed(command)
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

/// The keys of one command.
pub struct Keys {
    /// Holds in any checkout. For output that does not mention the test's folder.
    pub portable: Key,
    pub local: Key,
    /// Whether the command reads files that its arguments name.
    pub reads_files: bool,
    /// Whether one of those is not the test.
    pub reads_other_files: bool,
}

/// Extends a program's key by its arguments, its input and the files that it reads. `None` if the
/// command might read or write anything else. `prints` says that it writes to stdout by default.
pub fn keys(
    mut key: Key,
    arguments: &[String],
    stdin: &[u8],
    prints: bool,
    workspace: &Workspace,
) -> Option<Keys> {
    if !workspace.cwd_is_empty() || includes_files(stdin) {
        return None;
    }
    let folder = from_os(workspace.folder());
    let (mut reads_files, mut reads_other_files) = (false, false);
    let (mut has_input_file, mut has_output) = (false, prints);
    key.add(arguments.len().to_le_bytes());
    for argument in arguments {
        let (option, value) = split_option(argument).unwrap_or(("", Some(argument)));
        let value = value.unwrap_or("");
        let loads_code = option.starts_with("load") || argument.starts_with('@');
        if loads_code
            || value == "native"
            || value.contains("..")
            || workspace.mentions_scratch(argument)
        {
            return None;
        }
        has_output |= option == "o";
        key.add(argument.replace(&folder, "\0"));
        // A path may follow `=`, a comma, or a pass's `<`, and may itself hold any of them.
        let pieces = value.split([',', '=', '<', '>', ';']);
        let whole = Path::new(&to_os(value)).is_file();
        for path in pieces.filter(|_| !whole).chain(whole.then_some(value)) {
            if Path::new(path).is_absolute() && path != "/dev/null" {
                let content = fs::read(to_os(path)).ok().filter(|c| !includes_files(c))?;
                reads_files = true;
                reads_other_files |=
                    workspace.path() != to_os(path) || content != *workspace.source;
                key.add(content);
                has_input_file |= option.is_empty();
            }
        }
    }
    key.add(stdin);
    // Without `-o`, llc writes its output beside its input file.
    (has_output || !has_input_file).then(|| Keys {
        local: key.clone().with(folder),
        portable: key,
        reads_files,
        reads_other_files,
    })
}

/// Inline assembly can pull in files that no argument names.
fn includes_files(input: &[u8]) -> bool {
    memchr::memmem::find_iter(input, ".inc").any(|at| {
        let rest = &input[at + 4..];
        [&b"lude"[..], b"bin"].iter().any(|tail| rest.starts_with(tail))
    })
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
