//! Keeps the help short: four verbs to learn, and a dozen flags in each `-h`.

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, Command};

use super::details;
use super::script_options::HEADING;

const MAIN_COMMANDS: &[&str] = &["fix", "update", "check", "report"];

/// The flags that `-h` shows, besides itself. `--help` shows the others too.
const EVERYDAY: &[(&str, &str)] = &[
    ("", "jobs verbose llvm-bin"),
    ("fix", "check diff accept interactive unsafe-fixes last-failed since conflicts"),
    ("mend", "check diff accept interactive unsafe-fixes last-failed since"),
    ("update", "check diff fix-prefixes only-failing allow-loss generator since"),
    ("check", "diff fail-on baseline write-baseline update-only since staged shard"),
    ("report", "staged compare before fail-on-regression fail-on-change html top"),
    ("show", "before"),
    ("snapshot", "drop"),
    ("share", "check diff min-saving drop-unused prefixes since"),
    ("lint", "fix check diff baseline write-baseline since"),
    ("list", "where unless missing since"),
    ("add", "where unless missing set unset check diff accept"),
    ("remove", "where unless missing check diff"),
    ("edit", "where unless set unset check diff accept interactive"),
    ("rename-prefix", "check diff"),
];

pub fn shorten(root: Command) -> Command {
    let root = with_everyday_flags(with_details(root), "");
    let list = |title: &str, are_main: bool| {
        let header = root.get_styles().get_header();
        let mut commands = Vec::from_iter(root.get_subcommands());
        commands.retain(|command| MAIN_COMMANDS.contains(&command.get_name()) == are_main);
        let line =
            |c: &&Command| format!("  {:12} {}\n", c.get_name(), c.get_about().unwrap_or_default());
        format!("{header}{title}:{header:#}\n{}\n", commands.iter().map(line).collect::<String>())
    };
    let (commands, header) =
        (list("Commands", true) + &list("More commands", false), root.get_styles().get_header());
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{commands}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    root.help_template(template)
}

/// Puts each command's details before its examples.
pub fn with_details(root: Command) -> Command {
    root.mut_subcommands(|command| {
        let details = details::BY_COMMAND.iter().find(|(name, _)| *name == command.get_name());
        let Some((_, details)) = details else { return command };
        let short = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        command.after_long_help(short.replacen("Examples:", &format!("{details}\n\nExamples:"), 1))
    })
}

fn with_everyday_flags(command: Command, name: &str) -> Command {
    let shown = EVERYDAY.iter().find(|(own, _)| *own == name).map_or("", |(_, flags)| flags);
    let settle = |flag: Arg| match flag.get_long() {
        None => flag,
        Some(long) if shown.split(' ').any(|own| own == long) => match flag.get_help_heading() {
            Some(HEADING) => flag.help_heading("Choosing tests"),
            _ => flag,
        },
        Some(_) if flag.get_help_heading() == Some(HEADING) && name != "update" => flag.hide(true),
        Some(_) => flag.hide_short_help(true),
    };
    command.mut_args(settle).mut_subcommands(|inner| {
        let name = inner.get_name().to_owned();
        with_everyday_flags(inner, &name)
    })
}

/// Drops a tip that names a flag which the command's help does not list.
pub fn mend_tip(mut error: clap::Error, command: &Command) -> clap::Error {
    let is_hidden = |tip: &str| {
        let mut flags = command.get_arguments();
        flags.any(|flag| flag.is_hide_set() && flag.get_long() == tip.strip_prefix("--"))
    };
    if matches!(error.get(ContextKind::SuggestedArg), Some(ContextValue::String(tip)) if is_hidden(tip))
    {
        error.remove(ContextKind::SuggestedArg);
    }
    error
}
