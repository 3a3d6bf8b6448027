//! What is known of each program that a RUN line can start.

use crate::lit::paths;
use crate::lit::shell::Command;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    /// A tool that reads IR or MIR, to which comments mean nothing.
    IrCompiler,
    /// Another of LLVM's tools that reads only its input and the files that its arguments name,
    /// and that writes only to its streams and to `-o`.
    Tool,
    /// `clang -cc1`, which unlike the driver does not look around the system. It lists its headers.
    FrontEnd,
    /// Like a tool, but `-o` names no output.
    Filter,
    /// A filter for which exit status 1 is an answer.
    Judge,
    /// It reads like a tool, but writes where its arguments say.
    Writer,
    Unknown,
}

const TABLE: &[(Program, &str)] = &[
    (Program::IrCompiler, "llc opt"),
    (Program::Tool, "llvm-as llvm-bcanalyzer llvm-dis llvm-extract llvm-link llvm-mc llvm-mca"),
    (Program::Tool, "llvm-objdump llvm-readelf llvm-readobj obj2yaml yaml2obj"),
    (
        Program::Filter,
        "llvm-nm cat cmp count cut echo egrep false fgrep head printf tail tr true wc",
    ),
    (Program::Judge, "FileCheck diff grep"),
    (Program::Writer, "cp mkdir mv rm split-file tee touch uniq"),
];

impl Program {
    /// `other_tool` is the value of `--tool`.
    pub fn of(command: &Command, other_tool: Option<&str>) -> Self {
        let arguments = command.arguments();
        match command.program() {
            name if Some(name) == other_tool => Self::IrCompiler,
            name if name.starts_with("clang") && arguments.first().is_some_and(|w| w == "-cc1") => {
                Self::FrontEnd
            }
            "sed" if arguments.iter().all(|word| is_plain_sed_argument(word)) => Self::Filter,
            "llvm-objdump" if arguments.iter().any(|word| asks_for_sources(word)) => Self::Unknown,
            name => (TABLE.iter())
                .find(|(_, names)| names.split(' ').any(|known| known == name))
                .map_or(Self::Unknown, |(program, _)| *program),
        }
    }

    pub fn takes_output_option(self) -> bool {
        !matches!(self, Self::Filter | Self::Judge)
    }

    /// Whether it is one of LLVM's, and can be run a second time if its fork crashes.
    pub fn may_fork(self, command: &Command) -> bool {
        // What the last four read is not known, but they only print.
        const OTHERS: &str =
            "FileCheck llvm-nm llvm-dwarfdump llvm-size llvm-strings llvm-symbolizer";
        let (name, arguments) = (command.program(), command.arguments());
        matches!(self, Self::IrCompiler | Self::Tool | Self::FrontEnd)
            || OTHERS.split(' ').any(|known| known == name)
            || (name.starts_with("clang") && arguments.iter().any(|word| asks_the_driver(word)))
    }

    /// Whether it writes only to its streams and where its options say.
    pub fn only_prints(self) -> bool {
        !matches!(self, Self::Writer | Self::Unknown)
    }
}

/// Whether it makes clang's driver print an answer and compile nothing.
fn asks_the_driver(word: &str) -> bool {
    const STARTS: &str = "### autocomplete= ccc-print- print-file-name= print-libgcc- print-multi- \
        print-prog-name= print-resource-dir print-runtime-dir print-search-dirs";
    let option = word.strip_prefix("--").or(word.strip_prefix('-'));
    option.is_some_and(|option| STARTS.split_whitespace().any(|start| option.starts_with(start)))
}

fn asks_for_sources(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(long) => ["source", "line-numbers", "debug"].iter().any(|s| long.starts_with(s)),
        None => word.starts_with('-') && word.contains(['S', 'l']),
    }
}

/// Commands of sed other than substitutions read, write and run things.
fn is_plain_sed_argument(word: &str) -> bool {
    matches!(word, "-e" | "-E" | "-r") || paths::is_test(word) || only_substitutes(word)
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
    fn the_driver_is_forked_only_for_a_question() {
        let may_fork = |line| {
            let command = &crate::lit::shell::parse(line).unwrap()[0].pipeline[0];
            Program::of(command, None).may_fork(command)
        };
        assert!(["clang -### a.c", "clang --print-file-name=a.so"].into_iter().all(may_fork));
        assert!(!["clang -mllvm -print-after-all a.c", "gcc -### a.c"].into_iter().any(may_fork));
    }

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
