//! The commands that messages suggest, ready for a shell.

use crate::base::diagnostic::WayOut;
use crate::base::text::shell_quote;

/// The command that is running, as words for a shell.
#[derive(Clone, Debug, Default)]
pub struct Invocation {
    pub verb: &'static str,
    pub writes: bool,
    /// The flags that every command which runs tests takes.
    pub tools: Vec<String>,
    /// Those that only a command which generates checks takes.
    pub generator: Vec<String>,
    /// Those that only this command is sure to take.
    pub own: Vec<String>,
}

impl Invocation {
    /// The whole command for a way out, on the same terms as this run. `choice` are the words that
    /// choose its tests. `None` if it would do just what this run did.
    pub fn way_out(&self, way: &WayOut, choice: &[String]) -> Option<String> {
        let writing = if self.verb == "check" { "update" } else { self.verb };
        let repairing =
            if matches!(self.verb, "mend" | "runs edit" | "runs add") { self.verb } else { "fix" };
        let (verb, flags) = match way {
            WayOut::Same => (writing, String::new()),
            WayOut::AllowLoss => (writing, "--allow-loss".into()),
            WayOut::NoVerify if matches!(self.verb, "fix" | "mend") => {
                ("update", "-u --no-verify".into())
            }
            WayOut::NoVerify => (writing, "--no-verify".into()),
            WayOut::Accept(ids) => (repairing, format!("--accept={}", ids.join(","))),
            WayOut::Show => ("show", String::new()),
            WayOut::Interactive => (repairing, "--interactive".into()),
            WayOut::Fix => ("fix", String::new()),
            WayOut::Update => ("update", String::new()),
            WayOut::FixPrefixes => ("update", "--fix-prefixes".into()),
            WayOut::Complete => ("update", "--complete".into()),
            WayOut::CompleteAndFixPrefixes => ("update", "--complete --fix-prefixes".into()),
            WayOut::FilterAddresses => ("update", "--filter-out '<0x'".into()),
            WayOut::SmartGlobals => ("update", "--check-globals=smart".into()),
            WayOut::Generator(name) => ("update", format!("--generator {name}")),
            WayOut::DropUnused => ("share", "--drop-unused".into()),
            WayOut::LintFix => ("lint", "--fix".into()),
        };
        let is_given =
            |flag: &str| self.all_flags().any(|given| given.split(' ').any(|w| w == flag));
        let is_repeat = self.writes && verb == self.verb && flags.split_whitespace().all(is_given);
        (!is_repeat).then(|| self.line(verb, &flags, choice))
    }

    /// This command again, for other tests or after the user has done something.
    pub fn again(&self, choice: &[String]) -> String {
        self.line(self.verb, "", choice)
    }

    fn all_flags(&self) -> impl Iterator<Item = &String> {
        self.own.iter().chain(&self.tools).chain(&self.generator)
    }

    fn line(&self, verb: &str, flags: &str, choice: &[String]) -> String {
        let asks_reader = |flag: &str| matches!(flag, "--unsafe-fixes" | "--interactive");
        let replaces = |new: &str, old: &str| new == old || (asks_reader(new) && asks_reader(old));
        let own = self.own.iter().filter(|_| verb == self.verb);
        let generator = self.generator.iter().filter(|_| !matches!(verb, "lint" | "show"));
        let given = own.chain(&self.tools).chain(generator);
        let kept = given.filter(|old| !flags.split(' ').any(|new| replaces(new, old)));
        // A list of the generator's may end in `--`, after which no flag can follow.
        let (choosing, paths): (Vec<_>, Vec<_>) =
            choice.iter().partition(|word| word.starts_with("--"));
        let rest = choosing.into_iter().chain(kept).chain(paths).map(String::as_str);
        let words = ["recheck", verb, flags].into_iter().filter(|word| !word.is_empty());
        Vec::from_iter(words.chain(rest)).join(" ")
    }
}

/// A path as a word that no shell and no flag parser takes for anything else.
pub fn path_word(path: &str) -> String {
    let lead = if path.starts_with(['-', '@']) { "./" } else { "" };
    shell_quote(&format!("{lead}{path}")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn running(verb: &'static str) -> Invocation {
        let words = |text: &str| text.split(',').map(str::to_owned).collect();
        let (tools, generator) = (words("--release 21"), words("--complete"));
        Invocation { verb, writes: true, tools, generator, own: words("--unsafe-fixes") }
    }

    #[test]
    fn each_verb_gets_the_flags_that_it_takes() {
        let way = |verb, way| running(verb).way_out(&way, &[path_word("-a b")]).unwrap();
        assert_eq!(way("fix", WayOut::LintFix), "recheck lint --fix --release 21 './-a b'");
        assert_eq!(
            way("fix", WayOut::Interactive),
            "recheck fix --interactive --release 21 --complete './-a b'"
        );
    }

    #[test]
    fn the_command_that_was_just_refused_is_no_way_out() {
        for (verb, way) in [("fix", WayOut::Fix), ("update", WayOut::Complete)] {
            assert_eq!(running(verb).way_out(&way, &[]), None);
            assert!(Invocation { writes: false, ..running(verb) }.way_out(&way, &[]).is_some());
        }
    }
}
