//! The options of LLVM's scripts as flags, made from the table that also reads `UTC_ARGS`.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, ValueHint, value_parser};

use crate::base::platform::from_os;
use crate::syntax::options::{Key, Options, SPECS, Spec, Takes};

pub const HEADING: &str = "Options of LLVM's scripts";

/// In the order typed, which decides between filters.
pub struct ScriptOptions(pub Options);

/// Leaves out the two options that commands without the rest have too.
fn specs() -> impl Iterator<Item = &'static Spec> {
    SPECS.iter().filter(|spec| !matches!(spec.key, Key::LlcBinary | Key::Verbose))
}

fn flag(spec: &Spec) -> Arg {
    let flag = Arg::new(spec.name)
        .long(spec.name)
        .short(match spec.key {
            Key::UpdateOnly => Some('u'),
            Key::PreserveNames => Some('p'),
            _ => None,
        })
        .help(spec.help)
        .help_heading(HEADING)
        .value_parser(value_parser!(OsString))
        .action(ArgAction::Append);
    match spec.takes {
        // An empty value gives each use of a switch a place in the order.
        Takes::Switch(_) => flag.num_args(0).default_missing_value(""),
        Takes::One(name) => {
            flag.value_name(name).allow_hyphen_values(true).value_hint(ValueHint::Other)
        }
        // `arguments` attaches a choice, so that a path may follow the flag.
        Takes::Choice(choices) => {
            (flag.value_name(choices.join("|")).num_args(0..=1).require_equals(true))
                .default_missing_value(choices.last().copied().unwrap_or_default())
        }
        Takes::Many(name) => flag.value_name(name).num_args(1..).value_hint(ValueHint::Other),
    }
}

impl Args for ScriptOptions {
    fn augment_args(command: Command) -> Command {
        command.args(specs().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ScriptOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut uses = Vec::new();
        for spec in specs() {
            let mut places = matches.indices_of(spec.name).into_iter().flatten();
            for values in matches.get_occurrences::<OsString>(spec.name).into_iter().flatten() {
                let mut values: Vec<String> = values.map(from_os).collect();
                let place = places.by_ref().take(values.len()).last();
                values.retain(|_| !matches!(spec.takes, Takes::Switch(_)));
                uses.push((place, spec, values));
            }
        }
        uses.sort_by_key(|(place, ..)| *place);
        let mut options = Options::default();
        for (_, spec, values) in uses {
            let pushed = options.push(spec, values);
            pushed.map_err(|why| clap::Error::raw(ErrorKind::InvalidValue, why + "\n"))?;
        }
        Ok(Self(options))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_mean_what_they_mean_in_a_note() {
        let line = "--filter-out b --no_x86_scrub_sp --filter a --filter-out -c --x86_scrub_sp \
                    --global-value-regex x y --disable -u --no_x86_scrub_s --version=4";
        let command = Command::new("t").no_binary_name(true).infer_long_args(true);
        let matches = ScriptOptions::augment_args(command).get_matches_from(line.split(' '));
        assert_eq!(
            ScriptOptions::from_arg_matches(&matches).unwrap().0,
            Options::parse(line).unwrap()
        );
    }
}
