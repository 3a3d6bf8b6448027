//! Decides whether a compiler's command may be cached, and under which key.

use std::fs;
use std::path::Path;

use super::Workspace;
use super::cache::Key;
use super::platform::{from_os, to_os};
use crate::lit::shell::split_option;

/// Besides llc, the tools that read nothing but their input and the files that their arguments
/// name. clang, which finds headers by itself, is not one.
const SELF_CONTAINED: &[&str] =
    &["opt", "llvm-as", "llvm-dis", "llvm-mc", "llvm-mca", "llvm-extract"];

pub fn is_self_contained(program: &str) -> bool {
    SELF_CONTAINED.contains(&program)
}

/// The keys of one command.
pub struct Keys {
    /// Holds in any checkout. For output that does not mention the test's folder.
    pub portable: Key,
    pub local: Key,
    /// Whether the command reads files that its arguments name.
    pub reads_files: bool,
}

/// Extends a program's key by its arguments, its input and the files that it reads. `None` if the
/// command might read or write anything else.
pub fn keys(
    mut key: Key,
    arguments: &[String],
    stdin: &[u8],
    workspace: &Workspace,
) -> Option<Keys> {
    if !workspace.cwd_is_empty() || includes_files(stdin) {
        return None;
    }
    let folder = from_os(workspace.folder());
    let (mut reads_files, mut has_input_file, mut has_output) = (false, false, false);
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
                key.add(fs::read(to_os(path)).ok().filter(|content| !includes_files(content))?);
                reads_files = true;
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
    })
}

/// Inline assembly can pull in files that no argument names.
fn includes_files(input: &[u8]) -> bool {
    memchr::memmem::find_iter(input, ".inc").any(|at| {
        let rest = &input[at + 4..];
        [&b"lude"[..], b"bin"].iter().any(|tail| rest.starts_with(tail))
    })
}
