//! Whether the result of a command that has just run may stand for an equal call.

use super::effects;
use super::process::Exit;
use super::programs::Program;
use crate::lit::shell::Command;

/// What was seen around one run.
#[derive(Clone, Copy, Debug)]
pub struct Observed {
    pub exit: Exit,
    pub rejects_option: bool,
    /// Whether a file that it reads was touched while it ran.
    pub input_changed: bool,
    /// Whether it is given a scratch file that may lead to others, as a precompiled header does.
    pub follows_scratch: bool,
    /// Whether it started among files that its arguments need not name.
    pub starts_among_files: bool,
    /// Whether it made, changed or removed a scratch file other than that of `-o`.
    pub has_side_files: bool,
    /// Whether its output holds a scratch path, or the length of the test's.
    pub depends_on_place: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Yes,
    /// It must run each time, but the test's text and the recorded files decide what it does.
    No(&'static str),
    /// Neither it nor the test's outcome may be kept.
    Unsound(&'static str),
}

pub fn decide(command: &Command, program: Program, seen: Observed) -> Reuse {
    // A failure may be the machine's, unless it is how the program gives an answer.
    let is_answer = match seen.exit {
        Exit::Code(0) => true,
        Exit::Code(1) => program == Program::Judge || command.is_negated() || seen.rejects_option,
        exit => exit == Exit::ABORTED && command.is_negated(),
    };
    let writes = !program.only_prints() || effects::writes_beside_input(command);
    match seen {
        _ if !is_answer => Reuse::Unsound("it failed"),
        Observed { input_changed: true, .. } => Reuse::Unsound("its input changed as it ran"),
        _ if writes || seen.has_side_files => Reuse::No("it writes other files"),
        _ if seen.follows_scratch || seen.starts_among_files => {
            Reuse::No("it may read other scratch files")
        }
        Observed { depends_on_place: true, .. } => Reuse::No("its output depends on a path"),
        _ => Reuse::Yes,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lit::shell;

    const CLEAN: Observed = Observed {
        exit: Exit::Code(0),
        rejects_option: false,
        input_changed: false,
        follows_scratch: false,
        starts_among_files: false,
        has_side_files: false,
        depends_on_place: false,
    };

    fn reuse(line: &str, seen: Observed) -> Reuse {
        let command = &shell::parse(line).unwrap()[0].pipeline[0];
        decide(command, Program::of(command, None), seen)
    }

    #[test]
    fn a_failure_is_kept_only_where_it_is_an_answer() {
        let failed = Observed { exit: Exit::Code(1), ..CLEAN };
        assert_eq!(["not llc", "FileCheck %s"].map(|line| reuse(line, failed)), [Reuse::Yes; 2]);
        assert!(matches!(reuse("llc", failed), Reuse::Unsound(_)));
        assert_eq!(reuse("llc", Observed { rejects_option: true, ..failed }), Reuse::Yes);
        let killed = Observed { exit: Exit::Crash(9), ..CLEAN };
        assert!(matches!(reuse("not --crash llc", killed), Reuse::Unsound(_)));
    }

    #[test]
    fn a_command_that_leaves_more_than_its_output_runs_again() {
        assert_eq!(reuse("opt %s -o %t", CLEAN), Reuse::Yes);
        let littered = Observed { has_side_files: true, ..CLEAN };
        assert!(matches!(reuse("opt %s -o %t", littered), Reuse::No(_)));
        assert!(matches!(reuse("llc %s", CLEAN), Reuse::No(_)));
    }
}
