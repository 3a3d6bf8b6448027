//! What a command may do to other RUN lines, as far as its words tell.

use super::programs::Program;
use crate::lit::paths;
use crate::lit::shell::{Command, Redirect};

/// Whether the command puts its output beside an input file, for want of `-o`.
pub fn writes_beside_input(command: &Command) -> bool {
    let emits =
        |word: &String| word == "-S" || word.starts_with("-emit-") && !word.ends_with("-only");
    let would = match command.program() {
        "llc" => command.value("filetype") != Some("null"),
        "llvm-as" | "llvm-dis" => !command.has("disable-output"),
        _ => {
            Program::of(command, None) == Program::FrontEnd && command.arguments().iter().any(emits)
        }
    };
    would
        && !command.arguments().iter().any(|word| word.starts_with("-o-"))
        && command.value("o").is_none()
        && command
            .arguments()
            .iter()
            .any(|word| paths::is_test(word) || (paths::is_scratch(word) && !word.starts_with('-')))
}

/// The files that it writes by a redirection or by `-o`.
fn outputs(command: &Command) -> impl Iterator<Item = &str> {
    let redirected = command.redirects.iter().filter_map(|redirect| match redirect {
        Redirect::File { path, .. } => Some(path.as_str()),
        _ => None,
    });
    redirected.chain(command.values("o")).filter(|path| *path != "-" && !path.starts_with("/dev/"))
}

/// Whether it neither leaves nor needs anything that another RUN line does.
pub fn stands_alone(command: &Command, program: Program) -> bool {
    program.only_prints()
        && !command.texts().any(paths::is_scratch)
        && outputs(command).next().is_none()
        && !writes_beside_input(command)
}

/// Whether it could change what a later command that names no scratch file does.
pub fn may_affect_any(command: &Command, program: Program) -> bool {
    let is_relative = |word: &String| !word.starts_with(['%', '/', '-']);
    program == Program::Unknown
        || (program == Program::Writer && command.arguments().iter().any(is_relative))
        || !outputs(command).all(paths::is_scratch)
}
