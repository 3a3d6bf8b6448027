//! Which RUN lines get generated checks, and what their output holds.

use std::collections::HashSet;
use std::ops::Deref;

use super::body::Format;
use super::listing::{Extent, Listing, Printed};
use super::{PerFunction, Rules, asm, mir};
use crate::base::arch::Architecture;
use crate::base::diagnostic::{Code, Diagnostic, WayOut};
use crate::base::release::Behaviour;
use crate::filecheck::{Checker, part_named};
use crate::generators::settings::LocalOptions;
use crate::generators::{Context, Invocation};
use crate::lit::options;
use crate::lit::shell::Command;
use crate::model::{Block, Form, Test};
use crate::syntax::options::Key;

/// A RUN line whose output is wanted.
#[derive(Debug)]
pub struct Planned<'a> {
    pub checker: usize,
    /// That of the generator's tool.
    pub command: &'a Command,
    /// Whether LLVM's script takes it too.
    pub is_accepted: bool,
}

/// A generator's context, with the RUN lines that it takes.
pub struct Plan<'a> {
    cx: &'a Context<'a>,
    pub generator: PerFunction,
    pub rules: Rules,
    pub runs: Vec<Planned<'a>>,
}

impl<'a> Deref for Plan<'a> {
    type Target = &'a Context<'a>;

    fn deref(&self) -> &Self::Target {
        &self.cx
    }
}

/// Whether there are blocks, and all have a form that is written with these options.
pub fn have_generated_form<'a>(
    blocks: impl Iterator<Item = &'a Block<'a>>,
    local: &LocalOptions,
) -> bool {
    let writes_gaps = local.filters.leave_gaps() || !local.release.has(Behaviour::MirNext);
    let mut blocks = blocks.peekable();
    blocks.peek().is_some()
        && blocks.all(|b| b.form().is_some_and(|form| form == Form::Chain || writes_gaps))
}

impl<'a> Plan<'a> {
    pub fn new(generator: &PerFunction, cx: &'a Context<'a>) -> Self {
        let (test, tool, rules) = (cx.test, cx.other_tool(), (generator.rules)(cx.release));
        let plan_run = |(index, checker): (usize, &'a Checker)| {
            let is_accepted = as_script_reads(cx, checker)
                .is_some_and(|l| (generator.accepts)(l, tool, cx.release));
            Some(Planned {
                checker: index,
                command: generator.command_of(test, checker, tool)?,
                is_accepted,
            })
        };
        let mut runs: Vec<Planned> =
            test.checkers.iter().enumerate().filter_map(plan_run).collect();
        if cx.has_other_generator && rules.checks_ir {
            // IR and an analysis of it both come from opt.
            runs.retain(|run| (generator.suits)(&test.file, &[run.command]));
        }
        let has_accepted = runs.iter().any(|run| run.is_accepted);
        let all = runs.iter().flat_map(|run| test.checkers[run.checker].prefix_set()).collect();
        let is_generated = |run: &Planned| {
            let own = test.checkers[run.checker].prefix_set();
            // A RUN line added to a generated test has no checks of its own yet.
            let is_unchecked = test.blocks.iter().all(|block| !own.contains(block.prefix));
            let prefixes = if is_unchecked { &all } else { &own };
            if rules.checks_ir {
                let mut labelled = (test.blocks.iter())
                    .filter(|block| prefixes.contains(block.prefix) && block.label().is_some())
                    .peekable();
                return labelled.peek().is_some() && labelled.all(Block::has_ir_form);
            }
            have_generated_form(
                test.blocks.iter().filter(|b| b.is_inside_with(prefixes)),
                cx.settings.first(),
            )
        };
        // A fork calls its compiler through substitutions, which its own script knows.
        let is_behind_substitution = |run: &Planned| {
            let words = test.script.runs[test.checkers[run.checker].run].expanded.split([' ', '|']);
            let mut names = words.map(|word| word.trim_start_matches('%'));
            !names.any(|name| {
                name.starts_with(run.command.program())
                    || name.ends_with(&format!("/{}", run.command.program()))
            })
        };
        let accepted: Vec<&Checker> =
            runs.iter().filter(|r| r.is_accepted).map(|run| &test.checkers[run.checker]).collect();
        runs.retain(|run| {
            run.is_accepted
                || (!rules.checks_ir
                    && gets_foreign_code(test, &test.checkers[run.checker], &accepted))
                || cx.request.complete
                || ((!has_accepted || is_behind_substitution(run))
                    && (cx.settings.is_new || is_generated(run)))
        });
        Self { cx, generator: *generator, rules, runs }
    }

    pub fn inputs(&self) -> Vec<Invocation> {
        self.runs.iter().map(|run| Invocation::Input(run.checker)).collect()
    }

    /// The functions in each output, assembly before MIR. A RUN line that turns out to print
    /// something else is left out, so that its hand-written checks stay.
    pub fn read<'o>(&'o self, outputs: &[&'o str]) -> Vec<Listing<'o>> {
        let mut listings = Vec::new();
        for (run, output) in self.runs.iter().zip(outputs) {
            let listing = self.listing(run, output);
            let prefixes = self.test.checkers[run.checker].prefix_set();
            let is_foreign = match mir::is_mir(output) {
                true => self.has_other_generator && self.rules.writes_assembly,
                false => !self.rules.writes_assembly,
            };
            let is_kept = || {
                let mut blocks =
                    self.test.blocks.iter().filter(|block| block.is_inside_with(&prefixes));
                run.is_accepted && blocks.all(|block| block.form().is_some())
            };
            // Earlier scripts left MIR lines to people, and a block would repeat their labels.
            let is_hand_written = || {
                let mut blocks = self.test.blocks.iter().filter(|b| prefixes.contains(b.prefix));
                self.rules.writes_assembly
                    && self.release.has(Behaviour::MirInLlcTests)
                    && !self.settings.is_new
                    && !self.settings.last().options.is_on(Key::GeneratedFunctions)
                    && blocks.any(|block| !block.inside && block.function.is_some())
            };
            if listing.is_mir && is_hand_written() {
                continue;
            }
            if !is_foreign && (!listing.functions.is_empty() || is_kept()) {
                listings.push(listing);
            }
        }
        listings.sort_by_key(|listing| listing.is_mir);
        listings
    }

    fn listing<'o>(&'o self, run: &Planned<'o>, output: &'o str) -> Listing<'o> {
        let Context { test, release, .. } = *self.cx;
        let part = self.part_of(run);
        let functions = if mir::is_mir(output) {
            let stops = |word: &String| {
                matches!(options::split(word), Some(("stop-after" | "stop-before", Some(_))))
            };
            let is_expected = !self.rules.writes_assembly
                || (release.has(Behaviour::MirInLlcTests)
                    && run.command.arguments().iter().any(stops));
            let mut functions = mir::read(output);
            for function in &mut functions {
                function.is_hidden |= !is_expected;
                function.is_unfiltered = self.rules.writes_assembly;
            }
            functions
        } else if run.command.value("debug-only") == Some("isel") {
            asm::read_isel(output)
        } else {
            let defined = test.file.functions.iter().filter(|f| part.is_none() || f.part == part);
            let defined: HashSet<&str> = defined.map(|function| function.name).collect();
            let wants_all = self.settings.last().options.is_on(Key::GeneratedFunctions);
            let reader = (test, &test.checkers[run.checker]);
            asm::read(output, self.target(run, part), &defined, wants_all, release, reader)
        };
        self.listing_of(run, output, functions)
    }

    /// The `split-file` part that a RUN line compiles, if that is known.
    fn part_of(&self, run: &Planned) -> Option<&'a str> {
        let producer = self.test.checkers[run.checker].producer.iter();
        let mut inputs = producer.chain([run.command]).flat_map(Command::texts);
        inputs.find_map(|word| part_named(&self.test.file, word))
    }

    pub fn listing_of<'o>(
        &'o self,
        run: &Planned,
        output: &'o str,
        mut functions: Vec<Printed<'o>>,
    ) -> Listing<'o> {
        if !run.is_accepted {
            functions.iter_mut().for_each(|function| function.is_hidden = false);
        }
        for function in functions.iter_mut().filter(|function| function.name.starts_with("stress"))
        {
            if super::partial::has_one_line(
                (self.test, &self.test.checkers[run.checker]),
                function.name,
            ) {
                function.extent = Extent::LastLine;
            } else if matches!(function.format, Format::Asm(_)) {
                function.extent = Extent::WholeUnlikeScript;
            }
        }
        Listing::new(run.checker, self.part_of(run), output, functions)
    }

    /// The target as LLVM's script works it out, which decides the layout that it reads by.
    fn target<'o>(&'o self, run: &Planned<'o>, part: Option<&str>) -> asm::Target<'o> {
        let Context { test, release, default_triple, .. } = *self.cx;
        let bare = run.command.value("triple").filter(|_| release.has(Behaviour::BareTripleFlag));

        asm::Target {
            triple: run.command.value("mtriple").or(bare).or_else(|| test.file.triple(part)),
            march: run.command.value("march").or(self
                .settings
                .first()
                .options
                .value(Key::DefaultMarch)),
            implied: test.target(&test.checkers[run.checker]).triple.or(default_triple),
        }
    }

    /// A notice for each FileCheck call that gets no generated checks, or not in every branch.
    pub fn skipped(&self, listings: &[Listing]) -> Vec<Diagnostic> {
        let test = self.test;
        let tool = self.other_tool();
        let foreign = format!(
            "this RUN line is skipped: it does not check a successful {}",
            self.script.tool
        );
        let notice = |(index, checker): (usize, &Checker)| {
            let was_run = self.runs.iter().any(|run| run.checker == index);
            let has_tool = self.generator.command_of(test, checker, tool).is_some();
            let listing = listings.iter().find(|listing| listing.checker == index);
            let run = &test.script.runs[checker.run];
            let message = match (listing, was_run, has_tool) {
                (Some(listing), ..) if listing.functions.is_empty() && self.rules.checks_ir => {
                    "no function was found in this RUN line's output"
                }
                (Some(listing), ..) if listing.functions.is_empty() => {
                    "no function was found in this RUN line's output; is its triple right?"
                }
                (Some(_), ..) if run.forced && run.written.contains("%else") => {
                    "the `%else` branch of this RUN line gets no checks"
                }
                (Some(_), ..) => return None,
                (_, true, _) if self.has_other_generator => return None,
                (_, false, false) if self.has_other_generator || test.file.notes.len() > 1 => {
                    return None;
                }
                (_, true, _) => {
                    "this RUN line is skipped: its checks are hand-written, or it prints no functions"
                }
                (_, false, true) => {
                    "this RUN line is skipped: LLVM's script takes no line of this form"
                }
                (_, false, false) => &foreign,
            };
            let notice = Diagnostic::note(Code::SkippedRunLine, message);
            let notice = notice.at(checker.line);
            Some(if has_tool && !was_run { notice.fix(WayOut::Complete) } else { notice })
        };
        test.checkers.iter().enumerate().filter_map(notice).collect()
    }
}

/// Whether the script, blind to this checker, would put another architecture's code under one of
/// its prefixes.
fn gets_foreign_code(test: &Test, checker: &Checker, accepted: &[&Checker]) -> bool {
    let architecture =
        |checker| Some(Architecture::of(test.target(checker).architecture()?)?.feature);
    checker.prefixes.iter().any(|prefix| {
        let mut sharers = accepted.iter().filter(|other| other.has_prefix(prefix));
        let (Some(only), None) = (sharers.next(), sharers.next()) else { return false };
        only.prefixes.first() == Some(prefix)
            && architecture(only).zip(architecture(checker)).is_some_and(|(a, b)| a != b)
    })
}

/// A checker's RUN line as LLVM's script reads it, if the script sees the line at all.
fn as_script_reads<'a>(cx: &Context<'a>, checker: &Checker) -> Option<&'a str> {
    let run = &cx.test.script.runs[checker.run];
    let line = cx.test.file.lines[run.line()].text.trim_ascii_start();
    let comment = line.strip_prefix("//").or_else(|| line.strip_prefix([';', '#']))?;
    let expands = cx.release.has(Behaviour::Definitions) || cx.release.has(Behaviour::UnwrapsIf);
    let text = if expands { &run.expanded } else { &run.written };
    comment.trim_ascii_start().starts_with("RUN:").then_some(text)
}
