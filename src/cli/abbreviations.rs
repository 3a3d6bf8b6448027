//! Abbreviations that were released keep their meaning when a new flag starts the same way.

use clap::{Arg, Command};

/// The shortest released abbreviation, and its flag.
const RELEASED: &[(&str, &str)] = &[
    ("ch", "check"),
    ("co", "complete"),
    ("d", "diff"),
    ("de", "default-march"),
    ("f", "from-lit"),
    ("fu", "function"),
    ("l", "llvm-bin"),
    ("o", "output-format"),
    ("pre", "prefix-filecheck-ir-name"),
    ("to", "tool"),
    ("u", "utc-dir"),
    ("w", "write-baseline"),
];

pub fn keep(command: Command) -> Command {
    command.mut_args(with_aliases).mut_subcommands(keep)
}

fn with_aliases(argument: Arg) -> Arg {
    match RELEASED.iter().find(|(_, flag)| argument.get_long() == Some(flag)) {
        Some(&(shortest, flag)) => {
            argument.aliases((shortest.len()..flag.len()).map(|length| &flag[..length]))
        }
        None => argument,
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn a_released_abbreviation_means_its_flag() {
        let parse =
            |line: String| keep(Cli::command()).try_get_matches_from(line.split(' ')).unwrap();
        for (short, whole) in [
            ("update --func f --to t --de x", "update --function f --tool t --default-march x"),
            ("check --o json --llvm b", "check --output-format json --llvm-bin b"),
            ("lint --f x", "lint --from-lit x"),
            ("share --chec", "share --check"),
            ("mend --d --u=x", "mend --diff --utc-dir=x"),
        ] {
            assert_eq!(
                parse(format!("recheck {short} a.ll")),
                parse(format!("recheck {whole} a.ll"))
            );
        }
    }
}
