//! The commands that messages suggest, ready for a shell.

use crate::base::text::shell_quote;

/// The flags of this run, quoted, that another command needs to act on the same terms.
#[derive(Clone, Debug, Default)]
pub struct GivenFlags {
    /// Those that every command which runs tests takes.
    pub tools: Vec<String>,
    /// Those that only a command which generates checks takes.
    pub generator: Vec<String>,
    /// Those that only this run's command is sure to take.
    pub own: Vec<String>,
}

impl GivenFlags {
    /// The whole command for `words`, a verb and its flags. `running` is this run's verb. `tests`
    /// are paths, or none if the words choose tests.
    pub fn command(&self, running: &str, words: &str, tests: &[&str]) -> String {
        let (mut verb, rest) = words.split_once(' ').unwrap_or((words, ""));
        // `fix` does the work of both, and a test may need both.
        if running == "fix" && matches!(verb, "update" | "mend") && !rest.contains("--fix-prefixes")
        {
            verb = running;
        }

        let asks_reader = |flag: &str| matches!(flag, "--unsafe-fixes" | "--interactive");
        let replaces =
            |asked: &str, flag: &str| asked == flag || (asks_reader(asked) && asks_reader(flag));
        let is_new = |flag: &&String| !rest.split(' ').any(|asked| replaces(asked, flag));
        let own = self.own.iter().filter(|_| verb == running || words == running).filter(is_new);
        let generator = self.generator.iter().filter(|_| verb != "mend");
        let path = |path: &&str| {
            let lead = if path.starts_with(['-', '@']) { "./" } else { "" };
            shell_quote(&format!("{lead}{path}")).into_owned()
        };
        let head = ["recheck", verb, rest].into_iter().filter(|word| !word.is_empty());
        let flags = own.chain(&self.tools).chain(generator).filter(|_| verb != "lint").cloned();
        let all: Vec<String> =
            head.map(str::to_owned).chain(flags).chain(tests.iter().map(path)).collect();
        all.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_verb_gets_the_flags_that_it_takes() {
        let words = |text: &str| text.split(',').map(str::to_owned).collect();
        let flags = GivenFlags {
            tools: words("--release 21"),
            generator: words("--complete"),
            own: words("--allow-loss,--unsafe-fixes"),
        };
        assert_eq!(flags.command("check", "mend", &["-a b"]), "recheck mend --release 21 './-a b'");
        assert_eq!(
            flags.command("fix", "update --allow-loss", &["a"]),
            "recheck fix --allow-loss --unsafe-fixes --release 21 --complete a"
        );
        assert_eq!(
            flags.command("fix", "mend --interactive", &[]),
            "recheck fix --interactive --allow-loss --release 21 --complete"
        );
    }
}
