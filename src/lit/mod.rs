//! Reads a test's RUN lines as lit does: continuations, `DEFINE`, `%if` and the shell's syntax.
//!
//! Paths such as `%s` are substituted only when a command runs, after it is split into words, so
//! that a space or a `$` in a path stays text.

pub mod condition;
mod config;
mod expand;
mod keywords;
pub mod options;
pub mod paths;
pub mod shell;
mod shells;
mod written;

use condition::Features;
pub use config::{Config, Substitution, TestFormat};
pub use expand::Dialect;
use expand::{Expander, Expansion};
use keywords::{Conditions, Keywords, Statement};
use shell::Step;
pub use shells::needs_bash;
pub use written::Written;

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::limits;
use crate::syntax::TestFile;

/// One RUN directive, with its continuation lines.
#[derive(Clone, Debug)]
pub struct RunLine {
    /// The indexes of its lines. It has none if it comes from the suite's preamble.
    pub lines: Vec<usize>,
    /// Its text as written.
    pub written: String,
    /// Its text after `DEFINE` and `%if`.
    pub expanded: String,
    /// Its text after every substitution but those of paths.
    pub command: String,
    /// Whether bash makes something else of it than [`Self::steps`] say.
    pub needs_bash: bool,
    /// Whether it is made of the forms that recheck runs by itself.
    pub is_sure: bool,
    /// Whether it holds a `%if` branch that was taken although its condition is false.
    pub forced: bool,
    /// Its commands, or why they cannot be read.
    pub steps: Result<Vec<Step>, String>,
}

impl RunLine {
    /// Whether bash would put a variable or a command's output where lit's shell sees only text.
    pub fn substitutes_output(&self) -> bool {
        self.needs_bash && ["$(", "${", "`"].iter().any(|start| self.command.contains(start))
    }

    fn new(
        lines: Vec<usize>,
        written: &str,
        expansion: Expansion,
        config: Option<&Config>,
    ) -> Self {
        let Expansion { own: expanded, command, forced } = expansion;
        let steps = shell::parse(&command);
        let is_internal = config.is_some_and(|config| config.format == TestFormat::InternalShell);
        let is_sure = config.is_none_or(|config| !matches!(config.format, TestFormat::Other(_)))
            && shells::is_sure(&command, &steps, is_internal);
        let needs_bash = !is_internal && needs_bash(&command, &steps);
        Self {
            lines,
            written: written.trim().to_owned(),
            expanded,
            command,
            needs_bash,
            is_sure,
            forced,
            steps,
        }
    }

    pub fn commands(&self) -> impl Iterator<Item = &shell::Command> {
        self.steps.iter().flatten().flat_map(|step| &step.pipeline)
    }

    pub fn line(&self) -> usize {
        self.lines.first().copied().unwrap_or(0)
    }
}

impl std::fmt::Display for RunLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("RUN:")?;
        self.written.split_whitespace().try_for_each(|word| write!(f, " {word}"))
    }
}

/// One DEFINE or REDEFINE directive, with its continuation lines.
#[derive(Clone, Debug)]
pub struct Definition {
    pub lines: Vec<usize>,
    /// With its `%{` and `}`.
    pub name: String,
    pub value: String,
    /// Whether it is a DEFINE.
    pub is_new: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub runs: Vec<RunLine>,
    pub definitions: Vec<Definition>,
    pub requires: Conditions,
    unsupported: Conditions,
    xfail: Conditions,
    has_retries: bool,
    /// The substitutions that go before those of lit's configuration.
    pub overrides: Vec<(String, String)>,
}

impl Script {
    pub fn parse(file: &TestFile, dialect: &Dialect) -> Result<Self, Halt> {
        let Keywords { statements, requires, unsupported, xfail, has_retries } =
            Keywords::read(file)?;
        let preamble = dialect.config.iter().flat_map(|config| &config.preamble);
        let preamble = preamble.map(|text| Statement {
            keyword: "RUN:",
            lines: Vec::new(),
            text: text.clone(),
        });
        let (mut expander, mut runs) = (Expander::new(dialect), Vec::new());
        let mut definitions = Vec::new();
        for Statement { keyword, lines, text } in preamble.chain(statements) {
            let first = lines.first().copied().unwrap_or(0);
            if keyword != "RUN:" {
                let is_new = keyword == "DEFINE:";
                expander.define(&text, is_new).map_err(|stop| stop.at(first))?;
                let (name, value) = text.split_once('=').unwrap_or_default();
                let (name, value) = (name.trim().to_owned(), value.trim().to_owned());
                definitions.push(Definition { lines, name, value, is_new });
            } else if runs.len() == limits::RUN_LINES {
                let message = format!("the test has more than {} RUN lines", limits::RUN_LINES);
                return Err(Diagnostic::error(Code::Limit, message)
                    .at(first)
                    .help("split it")
                    .fail());
            } else {
                let expansion = expander.expand(&text).map_err(|stop| stop.at(first))?;
                runs.push(RunLine::new(lines, &text, expansion, dialect.config));
            }
        }
        let overrides = dialect.substitutions.to_vec();
        Ok(Self { runs, definitions, requires, unsupported, xfail, has_retries, overrides })
    }

    /// Only the conditions, which lit looks at before it expands a RUN line. `None` if it has no
    /// RUN line, or cannot be read even so far.
    pub fn conditions_of(file: &TestFile) -> Option<Self> {
        let Keywords { statements, requires, unsupported, xfail, .. } =
            Keywords::read(file).ok()?;
        let has_run_line = statements.iter().any(|statement| statement.keyword == "RUN:");
        has_run_line.then(|| Self { requires, unsupported, xfail, ..Self::default() })
    }

    /// Whether recheck can judge the test by itself.
    pub fn is_sure(&self) -> bool {
        !self.has_retries && self.runs.iter().all(|run| run.is_sure)
    }

    /// The indexes of the lines of every RUN, DEFINE and REDEFINE.
    pub fn statement_lines(&self) -> impl Iterator<Item = usize> {
        let definitions = self.definitions.iter().flat_map(|definition| &definition.lines);
        self.runs.iter().flat_map(|run| &run.lines).chain(definitions).copied()
    }

    /// Puts another word in the place of one, in every command.
    pub fn replace_word(&mut self, old: &str, new: &str, config: Option<&Config>) {
        self.overrides.insert(0, (old.to_owned(), new.to_owned()));
        for run in &mut self.runs {
            let (own, command) = (run.expanded.clone(), run.command.replace(old, new));
            let expansion = Expansion { own, command, forced: run.forced };
            *run = RunLine::new(run.lines.clone(), &run.written, expansion, config);
        }
    }

    /// Why lit would not run the test with these features, if it would not.
    pub fn unmet(&self, features: &Features) -> Option<String> {
        let missing = self.requires.iter().find(|condition| !holds(condition, features));
        let excluding = || self.unsupported.iter().find(|condition| holds(condition, features));
        (missing.map(|(_, text)| format!("REQUIRES: {text}")))
            .or_else(|| excluding().map(|(_, text)| format!("UNSUPPORTED: {text}")))
    }

    /// Why lit skips the test under this configuration, if it does.
    pub fn skipped_by(&self, config: &Config) -> Option<String> {
        let limits = &config.limit_to_features;
        let is_outside_limits = !limits.is_empty() && {
            let others = &config.features - limits;
            self.requires.iter().all(|condition| holds(condition, &others))
        };
        self.unmet(&config.features)
            .or_else(|| is_outside_limits.then(|| "limit_to_features".to_owned()))
    }

    /// The line of the `XFAIL` that holds with these features, if one does.
    pub fn expected_failure(&self, features: &Features) -> Option<usize> {
        let found =
            self.xfail.iter().find(|condition| condition.1 == "*" || holds(condition, features));
        found.map(|(line, _)| *line)
    }
}

fn holds((_, text): &(usize, String), features: &Features) -> bool {
    condition::holds(text, features).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Script, Halt> {
        let features = ["asserts".to_owned()].into();
        let dialect = Dialect { features: Some(&features), ..Dialect::default() };
        Script::parse(&TestFile::parse("t.ll", text), &dialect)
    }

    fn expanded(text: &str) -> Vec<String> {
        parse(text).unwrap().runs.into_iter().map(|run| run.expanded).collect()
    }

    #[test]
    fn continuations_keywords_anywhere_and_end() {
        let script =
            parse("; RUN: a \\  \r\n; text\n;; RUN:  b\nx # RUN: c RUN: d\n; END.\n; RUN: e")
                .unwrap();
        let runs: Vec<_> =
            script.runs.iter().map(|r| (r.lines.clone(), r.expanded.as_str())).collect();
        assert_eq!(runs, [(vec![0, 2], "a   b"), (vec![3], "c RUN: d")]);
        assert_eq!(parse("\n; RUN: a \\\n").unwrap_err().line, Some(2));
    }

    #[test]
    fn a_definition_sees_earlier_names_at_their_latest_value() {
        let text = "; DEFINE: %{cpu} = a\n; DEFINE: %{run} = llc \\\n; DEFINE:   -mcpu=%{cpu}\n\
                    ; RUN: %{run}\n; REDEFINE: %{cpu} = b\n; RUN: %{run} %%{cpu}\n";
        assert_eq!(expanded(text), ["llc -mcpu=a", "llc -mcpu=b %%{cpu}"]);
    }

    #[test]
    fn line_numbers_and_a_keyword_between_two_halves() {
        let text = "; RUN: a %(line) \\\n; UNSUPPORTED: b \\\n; UNSUPPORTED: && c\n; RUN: %(line - 5) %(line+1)";
        assert_eq!(expanded(text), ["a 1  -1 5"]);
    }

    #[test]
    fn what_lit_cannot_read_is_an_error_at_its_line() {
        for text in [
            "\n; REQUIRES: a b",
            "\n; XFAIL: a \\",
            "\n; ALLOW_RETRIES: often",
            "\n; DEFINE: %{1} = a",
            "; DEFINE: %{a} = b\n; DEFINE: %{a} = c",
            "\n; RUN: a \\\n; DEFINE: %{a} = b\n; RUN: c",
        ] {
            assert_eq!(parse(text).unwrap_err().line, Some(2), "{text}");
        }
    }

    #[test]
    fn conditions_choose_a_branch() {
        let text = "; RUN: a %if asserts %{b %if !asserts %{c%} %else %{d%}%} %else %{e%} f\n\
                    ; RUN: %if ptxas %{ g %}\n";
        assert_eq!(expanded(text), ["a b d f", ""]);
    }

    #[test]
    fn runaway_expansion_and_nesting_are_refused() {
        let doubling =
            (1..40).map(|n| format!("; DEFINE: %{{a{n}}} = %{{a{0}}} %{{a{0}}}\n", n - 1));
        let text =
            format!("; DEFINE: %{{a0}} = x\n{}; RUN: %{{a39}}", doubling.collect::<String>());
        assert_eq!(parse(&text).unwrap_err().code, Code::Limit);
        let nested = format!("; RUN: {}", "%if asserts %{".repeat(5000));
        assert_eq!(parse(&nested).unwrap_err().code, Code::Limit);
    }

    #[test]
    fn requirements_and_expected_failures() {
        let features = ["asserts".to_owned()].into();
        let script = parse("; REQUIRES: asserts, zlib\n; XFAIL: target=x\n").unwrap();
        assert_eq!(script.unmet(&features).as_deref(), Some("REQUIRES: zlib"));
        assert_eq!(script.expected_failure(&features), None);
        assert_eq!(parse("\n; XFAIL: *").unwrap().expected_failure(&features), Some(1));
    }
}
