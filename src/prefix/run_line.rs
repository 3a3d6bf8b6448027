//! Rewrites the prefix flags of a RUN line, and keeps the rest of it byte for byte.

use std::ops::Range;

use crate::base::diagnostic::Halt;
use crate::lit::options;
use crate::lit::shell::{Token, tokens};
use crate::lit::{Written, paths};
use crate::model::Test;
use crate::syntax::Edits;

/// One `--check-prefix` or `--check-prefixes` with its value.
#[derive(Clone, Debug)]
struct Flag {
    span: Range<usize>,
    dashes: &'static str,
    is_plural: bool,
    /// What stands between the name and the value.
    separator: String,
    quote: Option<char>,
    prefixes: Vec<String>,
}

impl Flag {
    fn written(&self, prefixes: &[String]) -> String {
        let plural = if self.is_plural || prefixes.len() > 1 { "es" } else { "" };
        let quote = self.quote.map(String::from).unwrap_or_default();
        let Self { dashes, separator, .. } = self;
        format!("{dashes}check-prefix{plural}{separator}{quote}{}{quote}", prefixes.join(","))
    }
}

/// Where one FileCheck call names its prefixes. Positions are in its RUN line's joined text.
#[derive(Clone, Debug)]
pub struct Site {
    written: Written,
    flags: Vec<Flag>,
    program_end: Option<usize>,
    file_end: Option<usize>,
}

impl Site {
    /// `None` if the prefixes are not all spelt out on the RUN line, as under a `DEFINE`.
    pub fn find(test: &Test, checker: usize) -> Option<Self> {
        let own = &test.checkers[checker];
        let run = &test.script.runs[own.run];
        let written = Written::read(&test.file, &run.lines, "RUN:")?;
        let tokens = tokens(&written.text).ok()?;
        let is_program = |at: &usize| word(&tokens[*at].0) == Some("FileCheck");
        let calls: Vec<usize> = (0..tokens.len()).filter(is_program).collect();
        let on_line =
            |range: Range<usize>| test.checkers[range].iter().filter(|c| c.run == own.run);
        let start = match on_line(0..test.checkers.len()).count() {
            count if count == calls.len() => Some(calls[on_line(0..checker).count()]),
            1 if calls.is_empty() => None,
            _ => return None,
        };
        let ends_command =
            |token: &Token| matches!(token, Token::Operator("|" | "&&" | "||" | ";", _));
        let arguments = &tokens[start.unwrap_or(0)..];
        let end = arguments.iter().position(|(token, _)| start.is_some() && ends_command(token));
        let arguments = &arguments[..end.unwrap_or(arguments.len())];
        let file = arguments.iter().find(|(token, _)| word(token).is_some_and(paths::is_test));
        let site = Self {
            flags: flags(&written.text, arguments)?,
            written,
            program_end: start.map(|at| tokens[at].1.end),
            file_end: file.map(|(_, span)| span.end),
        };
        let mut written: Vec<&String> = Vec::new();
        for prefix in site.flags.iter().flat_map(|flag| &flag.prefixes) {
            written.extend((!written.contains(&prefix)).then_some(prefix));
        }
        let is_complete = match site.is_implicit() {
            true => {
                start.is_some() && !own.command.words.iter().any(|w| w.contains("check-prefix"))
            }
            false => written.into_iter().eq(&own.prefixes),
        };
        let is_on_one_line = |flag: &Flag| site.written.locate(&flag.span).is_some();
        (is_complete && site.flags.iter().all(is_on_one_line)).then_some(site)
    }

    /// Whether it names no prefix, and so reads `CHECK`.
    pub fn is_implicit(&self) -> bool {
        self.flags.is_empty()
    }

    /// Whether it has one flag with one prefix, and if so whether that is spelt in the plural.
    pub fn spells_one_in_plural(&self) -> Option<bool> {
        match &self.flags[..] {
            [only] if only.prefixes.len() == 1 => Some(only.is_plural),
            _ => None,
        }
    }

    /// Makes a flag that is left with one prefix `--check-prefix`.
    pub fn prefer_singular(&mut self) {
        if let [only] = &mut self.flags[..] {
            only.is_plural = false;
        }
    }

    /// Asks for these prefixes. A call without a flag gets one in the style of `model`.
    pub fn rewrite(
        &self,
        test: &Test,
        prefixes: &[String],
        model: Option<&Site>,
        edits: &mut Edits,
    ) {
        let mut replace = |span, text| self.written.replace(&test.file, span, text, edits);
        let Some(last) = self.flags.len().checked_sub(1) else {
            let flag = model.and_then(|model| model.flags.first());
            let follows_file = (model.zip(flag))
                .is_none_or(|(model, flag)| model.file_end.is_none_or(|end| end < flag.span.start));
            let at = self.file_end.filter(|_| follows_file).or(self.program_end).unwrap_or(0);
            let plural = if prefixes.len() > 1 { "es" } else { "" };
            let written = flag.map_or_else(
                || format!("--check-prefix{plural}={}", prefixes.join(",")),
                |flag| flag.written(prefixes),
            );
            return replace(at..at, format!(" {written}"));
        };
        let one_flag_each = last > 0 && self.flags.iter().all(|flag| !flag.is_plural);
        let mut rest = prefixes;
        for (index, flag) in self.flags.iter().enumerate() {
            let own;
            let share =
                if index == last { rest.len() } else { flag.prefixes.len().min(rest.len()) };
            (own, rest) = rest.split_at(share);
            let per_flag = if one_flag_each { 1 } else { own.len().max(1) };
            let written: Vec<String> = own.chunks(per_flag).map(|own| flag.written(own)).collect();
            replace(flag.span.clone(), written.join(" "));
        }
    }
}

fn word(token: &Token) -> Option<&str> {
    match token {
        Token::Word { text, .. } => Some(text),
        Token::Operator(..) => None,
    }
}

fn flags(text: &str, arguments: &[(Token, Range<usize>)]) -> Option<Vec<Flag>> {
    let mut flags = Vec::new();
    let mut arguments = arguments.iter();
    while let Some((token, span)) = arguments.next() {
        let Some((name @ ("check-prefix" | "check-prefixes"), attached)) =
            word(token).and_then(options::split)
        else {
            continue;
        };
        let (value, end, separator) = match attached {
            Some(value) => (value, span.end, "="),
            None => {
                let (next, place) = arguments.next()?;
                (word(next)?, place.end, &text[span.end..place.start])
            }
        };
        // The brace that closes a `%if` needs no space before it.
        let bare = value.strip_suffix("%}").unwrap_or(value);
        let span = span.start..end - (value.len() - bare.len());
        let written = text.get(span.clone())?;
        flags.push(Flag {
            span,
            dashes: if written.starts_with("--") { "--" } else { "-" },
            is_plural: name.ends_with("es"),
            separator: separator.to_owned(),
            quote: written.chars().next_back().filter(|c| matches!(c, '"' | '\'')),
            prefixes: bare.split(',').filter(|p| !p.is_empty()).map(str::to_owned).collect(),
        });
    }
    Some(flags)
}

/// Removes those lines of a RUN or DEFINE that these edits have left without a word.
pub fn drop_empty_continuations(lines: &[usize], edits: &mut Edits) -> Result<(), Halt> {
    let mut last_kept = None;
    for &index in lines {
        let line = edits.line(index)?;
        let rest = line.trim_end().trim_end_matches(['\\', ' ']);
        if (rest.ends_with("RUN:") || rest.ends_with("DEFINE:")) && edits.changes(index) {
            edits.discard_line(index);
        } else {
            last_kept = Some(index);
        }
    }
    if let Some(last) = last_kept.filter(|last| Some(last) != lines.last()) {
        let ended = edits.line(last)?.trim_end().trim_end_matches('\\').trim_end().to_owned();
        edits.replace_line(last, ended);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The text after its last FileCheck call is given these prefixes.
    fn rewritten(text: &str, prefixes: &str) -> Option<String> {
        let test = Test::read("t.ll", text).unwrap();
        let prefixes: Vec<String> = prefixes.split(',').map(str::to_owned).collect();
        let mut edits = Edits::new(&test.file);
        let model = Site::find(&test, 0);
        Site::find(&test, test.checkers.len() - 1)?.rewrite(
            &test,
            &prefixes,
            model.as_ref(),
            &mut edits,
        );
        drop_empty_continuations(&test.script.runs.last()?.lines, &mut edits).unwrap();
        Some(edits.apply().unwrap().trim_end().to_owned())
    }

    #[test]
    fn spelling_and_layout_survive() {
        for (before, prefixes, after) in [
            ("%s", "A,B", "%s --check-prefixes=A,B"),
            ("-check-prefix=B   %s", "A,B", "-check-prefixes=A,B   %s"),
            ("%s --check-prefixes A,B", "B", "%s --check-prefixes B"),
            ("%s --check-prefix='B' -DX=1", "A,B", "%s --check-prefixes='A,B' -DX=1"),
            (
                "-check-prefix=A -check-prefix=C %s",
                "A,B,C",
                "-check-prefix=A -check-prefix=B -check-prefix=C %s",
            ),
            ("-check-prefix=A -check-prefix=C %s", "C", "-check-prefix=C %s"),
            ("%s \\\n; RUN:   --check-prefix=B", "A,B", "%s \\\n; RUN:   --check-prefixes=A,B"),
            ("%s -check-prefix=A \\\n; RUN:   -check-prefix=B", "B", "%s -check-prefix=B"),
            (
                "%s --check-prefix=A && llc | FileCheck %s",
                "B",
                "%s --check-prefix=A && llc | FileCheck %s --check-prefix=B",
            ),
            (
                "-check-prefix=A %s\n; RUN: llc | FileCheck %s",
                "A,B",
                "-check-prefix=A %s\n; RUN: llc | FileCheck -check-prefixes=A,B %s",
            ),
        ] {
            let [before, after] = [before, after].map(|s| format!("; RUN: llc  | FileCheck {s}"));
            assert_eq!(rewritten(&before, prefixes), Some(after));
        }
    }

    #[test]
    fn only_prefixes_on_the_run_line_itself_can_be_rewritten() {
        let define = "; DEFINE: %{check} = llc | FileCheck %s";
        assert_eq!(
            rewritten(&format!("{define}\n; RUN: %{{check}} --check-prefix=A"), "B"),
            Some(format!("{define}\n; RUN: %{{check}} --check-prefix=B"))
        );
        assert_eq!(rewritten(&format!("{define} --check-prefix=A\n; RUN: %{{check}}"), "B"), None);
        assert_eq!(
            rewritten("; RUN: %if a %{ llc | FileCheck %s --check-prefix=A%}", "B").as_deref(),
            Some("; RUN: %if a %{ llc | FileCheck %s --check-prefix=B%}")
        );
    }
}
