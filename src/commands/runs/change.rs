//! Sets and unsets options in the text of a RUN line, and keeps the rest of it byte for byte.

use std::ops::Range;

use super::filter::{members, tools};
use super::option::{FEATURES, Setting, facts, facts_of, features, options, signed, values};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::text::shell_quote;
use crate::lit::options::Given;
use crate::lit::shell::{Token, tokens};
use crate::lit::{RunLine, Written};
use crate::model::Target;
use crate::prefix::run_line::drop_empty_continuations;
use crate::syntax::{Edits, TestFile};

/// No line has so many options, so only settings that undo each other take this many steps.
const MAX_STEPS: usize = 1000;

#[derive(Clone, Debug, Default)]
pub struct Change {
    set: Vec<Setting>,
    unset: Vec<Setting>,
    /// The name that the options in `unset` get, instead of going.
    new_name: Option<String>,
}

/// Some bytes of a statement's text, and what takes their place.
type Replacement = (Range<usize>, String);

/// One command as it is written.
#[derive(Default)]
struct Words {
    texts: Vec<String>,
    spans: Vec<Range<usize>>,
}

impl Change {
    pub fn new(set: &[Setting], unset: &[Setting]) -> Result<Self, Halt> {
        let change = Self { set: members(set), unset: members(unset), new_name: None };
        let fault = |one: &Setting| match one.name.as_str() {
            "tool" | "prefix" => Some("it is no option; `runs rename-prefix` renames a prefix"),
            name if Target::reads_option(name)
                && one.value.as_deref().is_none_or(str::is_empty) =>
            {
                Some("it needs a value")
            }
            _ => {
                let is_rival =
                    |other: &Setting| other != one && are_rivals(other, &one.name, one.plain());
                change.set.iter().any(is_rival).then_some("it is given two values")
            }
        };
        match change.set.iter().find_map(|one| Some((&one.name, fault(one)?))) {
            None => Ok(change),
            Some((name, why)) => {
                Err(Diagnostic::error(Code::BadOption, format!("`{name}` cannot be set: {why}"))
                    .fail())
            }
        }
    }

    /// Gives an option another name, and keeps its value and its place.
    pub fn renaming(old: &str, new: &str) -> Self {
        let unset = vec![Setting { name: old.to_owned(), value: None }];
        Self { set: Vec::new(), unset, new_name: Some(new.to_owned()) }
    }

    pub fn settings(&self) -> &[Setting] {
        &self.set
    }

    pub fn names(&self, option: &str) -> bool {
        self.set.iter().chain(&self.unset).any(|setting| setting.name == option)
    }

    /// Whether a RUN line is as this change would make it.
    pub fn is_made(&self, run: &RunLine) -> bool {
        let facts: Vec<_> = tools(run).flat_map(facts).collect();
        let is_set = |setting| facts.iter().any(|(name, value)| says(setting, name, value));
        self.set.iter().all(is_set) && !facts.iter().any(|(name, value)| self.ends(name, value))
    }

    /// Whether an option that says this must go, or say something else.
    fn ends(&self, name: &str, value: &str) -> bool {
        let is_rival = |set| are_rivals(set, name, value);
        let is_unset = |unset: &Setting| unset.name == name && unset.accepts(value);
        !self.set.iter().any(|set| says(set, name, value))
            && (self.set.iter().any(is_rival) || self.unset.iter().any(is_unset))
    }

    /// The lines of one RUN or DEFINE, changed. An option that no command has yet goes to `tool`,
    /// if one is given. `None` if the lines cannot be read, or an option straddles two of them.
    pub fn apply(&self, lines: &str, keyword: &str, tool: Option<&str>) -> Option<String> {
        let mut text = lines.to_owned();
        for _ in 0..MAX_STEPS {
            let file = TestFile::parse("", &text);
            let all: Vec<usize> = (0..file.lines.len()).collect();
            let written = Written::read(&file, &all, keyword)?;
            let commands = commands(&written.text)?;
            let step = commands.iter().find_map(|words| self.correction(words, &written.text));
            let step = step.or_else(|| self.addition(&commands, &written.text, tool?));
            let Some((span, new)) = step else { return Some(text) };
            let (line, span) = written.locate(&span)?;
            let (span, new) = spaced(file.lines[line].text, span, new, keyword);
            let mut edits = Edits::new(&file);
            edits.replace(line, span, new);
            drop_empty_continuations(&all, &mut edits).ok()?;
            text = edits.apply().ok()?;
        }
        None
    }

    /// The change to the first option of a command that says something else than it should.
    fn correction(&self, words: &Words, text: &str) -> Option<Replacement> {
        let all = options(&words.texts);
        let for_new_processor = |given: &Given| {
            let triple = given.value.filter(|_| given.name == "mtriple")?;
            let processor = self.set.iter().find(|set| set.name == "mcpu")?.value.as_ref()?;
            let new = Target::triple_for(triple, processor).filter(|new| new != triple)?;
            Some(words.respell(given, text, &new))
        };
        if let Some(respelt) = all.iter().find_map(for_new_processor) {
            return Some(respelt);
        }
        let is_wrong = |given: &&Given| values(given).iter().any(|v| self.ends(given.name, v));
        let given = all.iter().find(is_wrong)?;
        if let Some(new) = &self.new_name {
            let span = words.spans[given.words.start].clone();
            return Some((span.clone(), text[span].replacen(given.name, new, 1)));
        }
        let mut absent = self.set.iter().filter(|set| set.name == given.name && !has(&all, set));
        let Some(list) = given.value.filter(|_| given.name == FEATURES) else {
            return Some(match absent.next() {
                Some(set) => {
                    words.respell(given, text, &escaped(set.value.as_deref().unwrap_or("1")))
                }
                None => (words.span(given), String::new()),
            });
        };
        // A new feature takes the place of one that goes.
        let keep_or_swap = |feature| match self.ends(FEATURES, &signed(feature)) {
            true => absent.next()?.value.as_deref().map(escaped),
            false => Some(feature.to_owned()),
        };
        let kept: Vec<String> = features(list).filter_map(keep_or_swap).collect();
        Some(match kept.is_empty() {
            true => (words.span(given), String::new()),
            false => words.respell(given, text, &kept.join(",")),
        })
    }

    /// The first setting that no command has, added to that of `tool`.
    fn addition(&self, commands: &[Words], text: &str, tool: &str) -> Option<Replacement> {
        let is_absent = |set: &&Setting| commands.iter().all(|w| !has(&options(&w.texts), set));
        let set = self.set.iter().find(is_absent)?;
        let is_tool = |word: &String| {
            let name = word.trim_start_matches('%').rsplit('/').next().unwrap_or_default();
            name == tool || name.starts_with(&format!("{tool}_"))
        };
        let found = commands.iter().find_map(|w| Some((w, w.texts.iter().position(is_tool)?)));
        let (words, program) = found.or_else(|| Some((commands.first()?, 0)))?;
        let is_cc1 = words.texts.iter().any(|word| word.ends_with("_cc1") || word == "-cc1");
        let all = options(&words.texts);
        let list = all.iter().rfind(|given| given.name == FEATURES && set.name == FEATURES);
        if let Some(given) = list.filter(|_| !is_cc1) {
            let list = format!("{},{}", given.value?, escaped(set.value.as_deref()?));
            return Some(words.respell(given, text, list.trim_start_matches(',')));
        }
        let mut own = all.iter().filter(|given| given.words.start > program && given.name != "o");
        let of_target = own.clone().rfind(|given| Target::reads_option(given.name));
        let neighbour = of_target.filter(|_| Target::reads_option(&set.name)).or(own.next_back());
        let at = words.spans.get(neighbour.map_or(program, |given| given.words.end - 1))?.end;
        let is_long =
            neighbour.is_some_and(|given| words.texts[given.words.start].starts_with("--"));
        let dashes = if is_long && tool != "clang" { "--" } else { "-" };
        let value = set.value.as_deref().map(|value| shell_quote(&escaped(value)).into_owned());
        let option = match (set.name.as_str(), value) {
            ("O", Some(level)) => format!("-O{level}"),
            ("mcpu", Some(value)) if is_cc1 => format!("-target-cpu {value}"),
            (FEATURES, Some(value)) if is_cc1 => format!("-target-feature {value}"),
            ("mtriple", Some(value)) if is_cc1 => format!("-triple {value}"),
            ("mtriple", Some(value)) if tool == "clang" => format!("--target={value}"),
            ("mtriple", Some(value)) if tool == "llvm-mc" => format!("{dashes}triple={value}"),
            (name, Some(value)) => format!("{dashes}{name}={value}"),
            (name, None) => format!("{dashes}{name}"),
        };
        Some((at..at, format!(" {option}")))
    }
}

/// Whether a setting and an option cannot both be there, unless they say the same.
fn are_rivals(setting: &Setting, name: &str, value: &str) -> bool {
    setting.name == name && (name != FEATURES || setting.plain().get(1..) == value.get(1..))
}

fn says(setting: &Setting, name: &str, value: &str) -> bool {
    setting.name == name && setting.plain() == value
}

fn has(options: &[Given], setting: &Setting) -> bool {
    facts_of(options).iter().any(|(name, value)| says(setting, name, value))
}

/// Text in which lit substitutes nothing.
fn escaped(value: &str) -> String {
    value.replace('%', "%%")
}

impl Words {
    fn span(&self, given: &Given) -> Range<usize> {
        self.spans[given.words.start].start..self.spans[given.words.end - 1].end
    }

    /// An option with another value, which is quoted as the old one was, or as it must be.
    fn respell(&self, given: &Given, text: &str, value: &str) -> Replacement {
        let last = self.spans[given.words.end - 1].clone();
        let (old, word) = (&text[last.clone()], &self.texts[given.words.end - 1]);
        let quoted = match old.chars().next_back() {
            Some(quote @ ('"' | '\'')) if !value.contains(['"', '\'', '$', '`', '\\']) => {
                format!("{quote}{value}{quote}")
            }
            _ => shell_quote(value).into_owned(),
        };
        let name = match given.value {
            _ if given.words.len() == 2 => String::new(),
            Some(old) => word[..word.len() - old.len()].to_owned(),
            None => format!("{word}="),
        };
        (last, name + &quoted)
    }
}

/// The commands of a text without their redirections, apart from FileCheck's.
fn commands(text: &str) -> Option<Vec<Words>> {
    let mut commands = vec![Words::default()];
    let mut tokens = tokens(text).ok()?.into_iter();
    while let Some((token, span)) = tokens.next() {
        match token {
            Token::Operator("|" | "&&" | "||" | ";", _) => commands.push(Words::default()),
            Token::Operator(..) => drop(tokens.next()),
            Token::Word { text, .. } => {
                // The brace that closes a `%if` needs no space before it.
                let word = text.strip_suffix("%}").filter(|word| !word.is_empty()).unwrap_or(&text);
                let words = commands.last_mut()?;
                words.spans.push(span.start..span.end - (text.len() - word.len()));
                words.texts.push(word.to_owned());
            }
        }
    }
    commands
        .retain(|words| !words.texts.is_empty() && !words.texts.iter().any(|w| w == "FileCheck"));
    Some(commands)
}

/// Takes the spaces around a replacement into account: a word that goes leaves no gap, and padding
/// keeps the next word in its column.
fn spaced(line: &str, span: Range<usize>, new: String, keyword: &str) -> Replacement {
    let (before, after) = (line[..span.start].trim_end(), &line[span.end..]);
    let padding = after.len() - after.trim_start_matches(' ').len();
    match new.is_empty() {
        true if before.ends_with(keyword) => (span.start..span.end + padding, new),
        true => (before.len()..span.end, new),
        false if padding > 1 && !span.is_empty() => {
            let width = (span.len() + padding).max(new.len() + 1);
            (span.start..span.end + padding, format!("{new:width$}"))
        }
        false => (span, new),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Test;

    fn changed(line: &str, set: &[&str], unset: &[&str]) -> String {
        let [set, unset] =
            [set, unset].map(|all| all.iter().map(|s| s.parse().unwrap()).collect::<Vec<_>>());
        let change = Change::new(&set, &unset).unwrap();
        let tool = ["clang", "opt"].into_iter().find(|tool| line.contains(tool)).unwrap_or("llc");
        let text = change.apply(&format!("; RUN: {line}\n"), "RUN:", Some(tool)).unwrap();
        assert!(change.is_made(&Test::read("t.ll", &text).unwrap().script.runs[0]), "{text}");
        text["; RUN: ".len()..].trim_end().to_owned()
    }

    #[test]
    fn an_option_is_set_in_the_style_of_its_line() {
        for (before, set, after) in [
            ("llc -mcpu=fiji    < %s", "mcpu=gfx900", "llc -mcpu=gfx900  < %s"),
            (
                "llc --mcpu a | llvm-objdump --mcpu=a",
                "mcpu=b",
                "llc --mcpu b | llvm-objdump --mcpu=b",
            ),
            ("llc < %s --mtriple=x -O1", "mcpu=b", "llc < %s --mtriple=x --mcpu=b -O1"),
            ("llc -mattr=\"a,-b\" %s", "mattr=b,c", "llc -mattr=\"a,+b,+c\" %s"),
            ("not llc -O1 -o - %s", "O3", "not llc -O3 -o - %s"),
            ("llc -global-isel=0", "global-isel", "llc -global-isel=1"),
            ("sed s/a/b/ %s | opt -S %s", "x=1", "sed s/a/b/ %s | opt -S -x=1 %s"),
            ("%clang_cc1 -triple x %s", "mattr=a", "%clang_cc1 -triple x -target-feature +a %s"),
            ("%if a %{ llc -mcpu=a%}", "mcpu=b", "%if a %{ llc -mcpu=b%}"),
            ("opt -passes=a", "passes=b<c>; '%s'", r"opt -passes='b<c>; '\''%%s'\'''"),
        ] {
            assert_eq!(changed(before, &[set], &[]), after);
        }
    }

    #[test]
    fn an_option_goes_without_a_trace() {
        for (before, unset, after) in [
            ("llc -v -a | FileCheck -v %s", "v", "llc -a | FileCheck -v %s"),
            ("llc -mattr=+a,+b -mattr=+a", "mattr=a", "llc -mattr=+b"),
            ("llc -v a.ll", "v", "llc a.ll"),
            ("llc -x 3 -x=4 %s", "x=3", "llc -x=4 %s"),
            ("llc \\\n; RUN:   -v -a", "v", "llc \\\n; RUN:   -a"),
            ("llc \\\n; RUN:   -v \\\n; RUN:   -a", "v", "llc \\\n; RUN:   -a"),
        ] {
            assert_eq!(changed(before, &[], &[unset]), after);
        }
        assert_eq!(changed("llc -mattr=+a,+b", &["mattr=+c"], &["mattr=+a"]), "llc -mattr=+c,+b");
    }
}
