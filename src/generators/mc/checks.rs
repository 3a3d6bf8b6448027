//! The checks below each statement.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::output::Printed;
use super::source::{Source, Statement};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::release::Behaviour;
use crate::generators::per_function::asm::render::Variables;
use crate::generators::per_function::gaps;
use crate::generators::runs::{Runs, Variants};
use crate::generators::{Context, Findings};
use crate::model::Unit;
use crate::syntax::Prefixes;

/// One line that a check looks for.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Wanted<'p> {
    text: &'p str,
    /// For a message, the row whose line number stands before the text.
    row: Option<usize>,
    is_message: bool,
    /// Whether LLVM's script would pass over it.
    is_hidden: bool,
}

impl AsRef<str> for Wanted<'_> {
    fn as_ref(&self) -> &str {
        self.text
    }
}

/// What is written for one statement.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    pub lines: Vec<String>,
    /// The first encoded instruction, alphabetically, that the RUN lines of some prefix agree on.
    pub instruction: Option<String>,
}

pub struct Writer<'w, 'a> {
    cx: &'a Context<'a>,
    runs: &'w Runs<'a>,
    source: &'w Source<'a>,
    marker: &'static str,
    /// For each RUN line, what it prints for each statement.
    printed: &'w [Vec<Printed>],
    /// For each RUN line, its last statement with a message.
    last_message: Vec<Option<usize>>,
    /// The prefixes, with those on more RUN lines first.
    ranked: Vec<usize>,
    variables: Variables,
    /// The prefixes that stood for some statement's output, even for an empty one.
    pub chosen: Prefixes<'a>,
    pub written: Prefixes<'a>,
}

impl<'w, 'a> Writer<'w, 'a> {
    pub fn new(
        cx: &'a Context<'a>,
        runs: &'w Runs<'a>,
        source: &'w Source<'a>,
        printed: &'w [Vec<Printed>],
    ) -> Self {
        let mut ranked: Vec<usize> = (0..runs.table.names.len()).collect();
        ranked.sort_by_key(|&prefix| Reverse(runs.table.runs[prefix].len()));
        let last_message =
            printed.iter().map(|all| all.iter().rposition(|p| !p.messages.is_empty())).collect();
        let (marker, chosen, written) =
            (super::source::marker(&cx.test.file), Prefixes::new(), Prefixes::new());
        Self {
            cx,
            runs,
            source,
            marker,
            printed,
            last_message,
            ranked,
            variables: Variables::default(),
            chosen,
            written,
        }
    }

    /// A warning for each RUN line whose instructions cannot be checked among its messages.
    pub fn mixed_runs(&self) -> impl Iterator<Item = Diagnostic> {
        let is_mixed = |&run: &usize| {
            let above = &self.printed[run][..self.last_message[run].unwrap_or(0)];
            above.iter().any(|printed| {
                printed.messages.is_empty() && printed.lines.iter().any(|line| !line.is_hidden)
            })
        };
        (0..self.printed.len()).filter(is_mixed).map(|run| {
            let message = "llvm-mc prints its messages before its listing, so this RUN line \
                           checks no instruction above its last message";
            (Diagnostic::warning(Code::PartialBody, message).at(self.runs.checker(run).line))
                .help("check instructions on a RUN line without `2>&1`")
        })
    }

    /// The first message of each line, or else the listing. Further messages need checks only where
    /// `--implicit-check-not` would trip over them.
    fn wanted(&self, run: usize, index: usize, line: usize) -> Result<Vec<Wanted<'w>>, Halt> {
        let Printed { messages, lines } = &self.printed[run][index];
        let command = &self.runs.checker(run).command;
        let (mut wanted, mut rows) = (Vec::new(), HashSet::new());
        for message in messages {
            let text = message.text.as_str();
            let is_from_macro = !text.starts_with(':');
            if rows.insert(message.line)
                || is_from_macro
                || command.values("implicit-check-not").any(|w| text.contains(w))
            {
                let row = message.line.filter(|_| text.starts_with(':'));
                wanted.push(Wanted { text, row, is_message: true, is_hidden: false });
            }
        }
        if self.last_message[run].is_none_or(|last| last < index) {
            wanted.extend(lines.iter().map(|line| Wanted {
                text: line.text.trim(),
                row: None,
                is_message: false,
                is_hidden: line.is_hidden,
            }));
        }
        let mut kept = Vec::new();
        for one in wanted {
            if !self.cx.settings.at(line).filters.apply(one.text)?.is_empty() {
                kept.push(one);
            }
        }
        Ok(kept)
    }

    /// Takes out the lines that the script passes over, unless `--complete` is given or the RUN line
    /// would have fewer checks here than before. Returns the checkers to warn of.
    fn drop_hidden(&self, statement: &Statement, wanted: &mut [Vec<Wanted>]) -> Vec<usize> {
        let mut passed_over = Vec::new();
        for (run, wanted) in wanted.iter_mut().enumerate().filter(|_| !self.cx.request.complete) {
            let visible = wanted.iter().filter(|one| !one.is_hidden).count();
            let old = statement.checked_by.iter().filter(|p| self.runs.checker(run).has_prefix(p));
            if visible < wanted.len() && old.count() <= visible {
                // Nobody misses a check of a bare `.text`.
                let is_missed = wanted.iter().any(|one| one.is_hidden && one.text != ".text");
                passed_over.extend(is_missed.then_some(self.runs.checkers[run]));
                wanted.retain(|one| !one.is_hidden);
            }
        }
        passed_over
    }

    /// The script takes the widest prefixes first. One that overlaps an earlier one is passed over,
    /// yet still keeps its RUN lines from narrower prefixes. `insists` undoes that for a RUN line.
    fn choose(&self, usable: &[bool], insists: impl Fn(usize) -> bool) -> Vec<usize> {
        let table = &self.runs.table;
        let mut chosen = Vec::new();
        let mut is_claimed = vec![false; table.of_run.len()];
        let mut is_covered = is_claimed.clone();
        for is_second_chance in [false, true] {
            for &prefix in self.ranked.iter().filter(|&&prefix| usable[prefix]) {
                let runs = || table.runs[prefix].iter().copied();
                let is_free = match is_second_chance {
                    false => runs().all(|run| !is_claimed[run]),
                    true => runs().all(|run| !is_covered[run]) && runs().any(&insists),
                };
                runs().for_each(|run| is_claimed[run] = true);
                if is_free {
                    runs().for_each(|run| is_covered[run] = true);
                    chosen.push(prefix);
                }
            }
        }
        if self.cx.release.has(Behaviour::McSortsChecks) {
            chosen.sort_by_key(|&prefix| table.names[prefix]);
        }
        chosen
    }

    pub fn checks(&mut self, index: usize, findings: &mut Findings) -> Result<Checks, Halt> {
        let (runs, source) = (self.runs, self.source);
        let statement = &source.statements[index];
        let head = source.head(statement);
        let line = head.line.unwrap_or(self.cx.test.file.lines.len().saturating_sub(1));
        let wanted = (0..self.printed.len()).map(|run| self.wanted(run, index, line));
        let mut wanted: Vec<Vec<Wanted>> = wanted.collect::<Result<_, _>>()?;
        let passed_over = self.drop_hidden(statement, &mut wanted);
        let variants = Variants::new(wanted.iter().map(Vec::as_slice));
        let of_prefix = |prefix: usize| variants.of(runs.table.runs[prefix][0]);
        let was_checked =
            |run: usize| statement.checked_by.iter().any(|p| runs.checker(run).has_prefix(p));
        let usable = runs.agreeing(&variants);
        let chosen = self.choose(&usable, |run| {
            !wanted[run].is_empty() && (self.cx.request.complete || was_checked(run))
        });
        self.chosen.extend(chosen.iter().map(|&prefix| runs.table.names[prefix]));

        let agreed = (0..usable.len()).filter(|&prefix| usable[prefix]);
        let instructions = agreed.filter_map(|prefix| Some(of_prefix(prefix).first()?.text));
        let instruction = instructions.filter(|text| text.contains("encoding:")).min();
        let mut checks = Checks { lines: Vec::new(), instruction: instruction.map(str::to_owned) };
        if !self.cx.settings.is_enabled(line) {
            return Ok(checks);
        }
        for &prefix in &chosen {
            let name = runs.table.names[prefix];
            self.variables.forget();
            let mut follows_code = false;
            for Wanted { text, row, is_message, .. } in of_prefix(prefix) {
                let distance = |row: usize| statement.rows.end - row + checks.lines.len();
                let place = row.map(|row| format!(":[[@LINE-{}]]", distance(row)));
                let (place, mut pattern) = (place.unwrap_or_default(), runs.pattern(prefix, text));
                let is_chained = self.cx.release.has(Behaviour::McChainsLines) && !is_message;
                let has_gaps = self.cx.settings.at(line).filters.leave_gaps();
                let suffix = if std::mem::replace(&mut follows_code, is_chained)
                    && is_chained
                    && !has_gaps
                {
                    "-NEXT"
                } else {
                    ""
                };
                if is_chained {
                    // The name of one instruction may start that of another.
                    let end = if text.starts_with("# <MCInst ") { "{{$}}" } else { "" };
                    self.variables.name_in(&std::mem::take(&mut pattern), &[name], &mut pattern);
                    pattern.push_str(end);
                }
                checks.lines.push(format!("{} {name}{suffix}: {place}{pattern}", self.marker));
                self.written.insert(name);
            }
        }
        let (unit, left_out) = (Unit::statement(&head.text), runs.left_out(&variants, &chosen));
        runs.report(findings, (unit, line), &variants, &left_out, was_checked);
        if !passed_over.is_empty() {
            findings.diagnostics.push(gaps::uncovered(
                self.cx,
                unit.name,
                line,
                &passed_over,
                false,
            ));
        }
        findings.agreement.functions.push(variants.agreement(0));
        Ok(checks)
    }
}
