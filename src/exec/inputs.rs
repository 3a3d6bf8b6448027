//! The files that one call of a self-contained program reads.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::call::Call;
use super::programs::Program;
use super::{Workspace, headers};
use crate::base::platform::to_os;
use crate::lit::options;

#[derive(Debug, Default)]
pub struct Inputs {
    pub reads_test: bool,
    /// Files that earlier commands of the test made, or that this one is to make.
    pub scratch: Vec<PathBuf>,
    /// The value of `-o`, if that is a scratch file.
    pub output: Option<PathBuf>,
    pub others: Vec<PathBuf>,
}

impl Inputs {
    /// The error says why the command might read more.
    pub fn of(call: &Call, workspace: &Workspace) -> Result<Self, String> {
        let Call { command, arguments, kind, .. } = call;
        let mut inputs = Self::default();
        let is_clang = *kind == Program::FrontEnd;
        let mut previous = "";
        for argument in arguments {
            let (option, value) = options::split(argument).unwrap_or((previous, Some(argument)));
            previous = if value.is_none() { option } else { "" };
            let value = value.unwrap_or("");
            if loads_more(option, value, argument) || (is_clang && headers::finds_more(argument)) {
                return Err(format!("`{argument}` depends on more than the command says"));
            }
            let is_pattern = command.program() == "FileCheck"
                && (option.starts_with('D') || option == "implicit-check-not");
            let is_search_folder = is_clang && headers::names_folder(option);
            if is_pattern || is_search_folder {
                continue;
            } else if option.contains('/') {
                return Err(format!("`{argument}` may name a file"));
            }
            inputs.add(value, option == "o" && kind.takes_output_option(), workspace)?;
        }
        Ok(inputs)
    }

    fn add(&mut self, value: &str, is_output: bool, workspace: &Workspace) -> Result<(), String> {
        // A path may follow `=`, a comma, or a pass's `<`, and may itself hold any of them.
        let is_whole = value.contains('/')
            && (workspace.is_scratch(value) || Path::new(&to_os(value)).is_file());
        let pieces = value.split([',', '=', '<', '>', ';']).filter(|_| !is_whole);
        for piece in pieces.chain(is_whole.then_some(value)) {
            let path = PathBuf::from(to_os(piece));
            if path == workspace.path() {
                self.reads_test = true;
            } else if workspace.is_scratch(piece) && path.is_absolute() && !piece.contains("..") {
                match is_output {
                    true => self.output = Some(path),
                    false => self.scratch.push(path),
                }
            } else if ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"].contains(&piece) {
            } else if path.is_absolute() && path.is_file() && !is_output {
                self.others.push(path);
            } else if path.is_absolute()
                || piece.contains("../")
                || workspace.is_scratch(piece)
                || piece.trim_start_matches("./").starts_with("Output/")
            {
                return Err(format!("`{piece}` is no plain file"));
            }
        }
        Ok(())
    }
}

fn loads_more(option: &str, value: &str, argument: &str) -> bool {
    option.starts_with("load")
        || argument.starts_with('@')
        || value == "native"
        || option == "nvptx-emit-src"
}

/// Whether an input can make a tool read files that no argument names: assembly that includes
/// one, a thin archive, or debug information for BPF, which quotes the lines of its source.
pub fn names_files(input: &[u8]) -> bool {
    // In a string of IR, any letter may be spelt as its code.
    static INCLUDE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(?:\.|\\2e)(?:i|\\[46]9)(?:n|\\[46]e)(?:c|\\[46]3)(?:lu|bi|[lb]?\\)")
            .ok()
    });
    let has = |word: &str| memmem::find(input, word.as_bytes()).is_some();
    INCLUDE.as_ref().is_none_or(|include| include.is_match(input))
        || input.starts_with(b"!<thin>")
        || (has("!DIFile") && has("bpf"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_include_is_seen_in_any_case_and_spelling() {
        for text in [".include \"a\"", "asm \".INCBIN", r"\2EIn\63lude", "!DIFile( bpfel"] {
            assert!(names_files(text.as_bytes()), "{text}");
        }
        assert!(!names_files(b"for.inc: %i.inc = add; include_directories"));
    }
}
