//! Which RUN lines get generated checks, and what their output holds.

use std::collections::HashSet;

use super::existing::{Existing, are_generated, form_of};
use super::listing::Listing;
use super::settings::Settings;
use super::{Generator, Task, asm, mir};
use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::release::Behaviour;
use crate::filecheck::{Checker, part_named};
use crate::lit::shell::{Command, split_option};
use crate::model::Test;
use crate::syntax::options::Key;

/// A RUN line whose output is wanted.
#[derive(Debug)]
pub struct Planned<'a> {
    pub checker: usize,
    llc: &'a Command,
    /// Whether LLVM's script takes it too.
    is_accepted: bool,
}

pub struct Plan<'a> {
    pub task: Task<'a>,
    pub settings: Settings,
    pub existing: Existing<'a>,
    pub runs: Vec<Planned<'a>>,
}

/// The llc command whose output a checker reads, through the pipe or through a file.
fn llc_of<'a>(test: &'a Test, checker: &'a Checker, tool: Option<&str>) -> Option<&'a Command> {
    let is_llc = |command: &&Command| command.program() == "llc" || Some(command.program()) == tool;
    let through_file = || {
        let read =
            checker.producer.iter().flat_map(Command::texts).chain(checker.input_file.as_deref());
        let files: Vec<&str> =
            read.filter(|word| word.contains("%t") || word.contains("%T")).collect();
        let steps =
            test.script.runs[..=checker.run].iter().flat_map(|run| run.steps.iter().flatten());
        let writes =
            |llc: &&Command| llc.texts().any(|word| files.iter().any(|file| word.ends_with(file)));
        steps.flat_map(|step| &step.pipeline).filter(is_llc).rfind(writes)
    };
    checker.producer.iter().rfind(is_llc).or_else(through_file).filter(|llc| !llc.is_negated())
}

/// The generator for a test that has no NOTE.
pub fn generator_for(test: &Test, tool: Option<&str>) -> Option<&'static Generator> {
    let commands: Vec<_> = test.checkers.iter().filter_map(|c| llc_of(test, c, tool)).collect();
    super::ALL.iter().copied().find(|generator| (generator.suits)(&test.file, &commands))
}

impl<'a> Plan<'a> {
    pub fn new(task: Task<'a>) -> Result<Self, Stop> {
        let Task { generator, test, release, .. } = task;
        let settings = Settings::new(generator, &test.file, task.typed, release)?;
        let existing = Existing::new(test);
        let tool = settings.first.options.value(Key::Tool);
        let plan_run = |(index, checker): (usize, &'a Checker)| {
            let is_accepted =
                task.script_reads(checker).is_some_and(|l| (generator.accepts)(l, tool));
            Some(Planned { checker: index, llc: llc_of(test, checker, tool)?, is_accepted })
        };
        let mut runs: Vec<Planned> =
            test.checkers.iter().enumerate().filter_map(plan_run).collect();
        let has_accepted = runs.iter().any(|run| run.is_accepted);
        let all = runs.iter().flat_map(|run| test.checkers[run.checker].prefix_set()).collect();
        let is_generated = |run: &Planned| {
            let own = test.checkers[run.checker].prefix_set();
            let is_unchecked = || existing.all().all(|block| !own.contains(block.prefix));
            // A RUN line added to a generated test has no checks of its own yet.
            are_generated(
                existing.inside(None, if is_unchecked() { &all } else { &own }),
                &settings.first,
            )
        };
        runs.retain(|run| {
            run.is_accepted
                || task.complete
                || (!has_accepted && (settings.is_new || is_generated(run)))
        });
        Ok(Self { task, settings, existing, runs })
    }

    pub fn checkers(&self) -> Vec<&'a Checker> {
        self.runs.iter().map(|run| &self.task.test.checkers[run.checker]).collect()
    }

    /// The functions in each output, assembly before MIR. A RUN line that turns out to print
    /// something else is left out, so that its hand-written checks stay.
    pub fn read<'o>(&'o self, outputs: &[&'o str]) -> Vec<Listing<'o>> {
        let mut listings = Vec::new();
        for (run, output) in self.runs.iter().zip(outputs) {
            let listing = self.listing(run, output);
            let prefixes = self.task.test.checkers[run.checker].prefix_set();
            let is_foreign = match mir::is_mir(output) {
                true => self.task.has_sibling && self.task.rules().writes_assembly,
                false => !self.task.rules().writes_assembly,
            };
            let is_kept = || {
                let mut blocks = self.existing.inside(None, &prefixes);
                run.is_accepted && blocks.all(|block| form_of(block).is_some())
            };
            // Earlier scripts left MIR lines to people, and a block would repeat their labels.
            let is_hand_written = || {
                let mut blocks = self.existing.all().filter(|b| prefixes.contains(b.prefix));
                self.task.rules().writes_assembly
                    && self.task.release.has(Behaviour::MirInLlcTests)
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
        let Task { test, release, .. } = self.task;
        let checker = &test.checkers[run.checker];
        let inputs = checker.producer.iter().chain([run.llc]).flat_map(Command::texts);
        let part = inputs.filter_map(|word| part_named(&test.file, word)).next();
        let mut functions = if mir::is_mir(output) {
            let stops = |word: &String| {
                matches!(split_option(word), Some(("stop-after" | "stop-before", Some(_))))
            };
            let is_expected = !self.task.rules().writes_assembly
                || (release.has(Behaviour::MirInLlcTests) && run.llc.arguments().iter().any(stops));
            let mut functions = mir::read(output);
            functions.iter_mut().for_each(|function| function.is_hidden |= !is_expected);
            functions
        } else if run.llc.value("debug-only") == Some("isel") {
            asm::read_isel(output)
        } else {
            let defined = test.file.functions.iter().filter(|f| part.is_none() || f.part == part);
            let defined: HashSet<&str> = defined.map(|function| function.name).collect();
            let wants_all = self.settings.last().options.is_on(Key::GeneratedFunctions);
            asm::read(output, self.target(run, part), &defined, wants_all, release)
        };
        if !run.is_accepted {
            functions.iter_mut().for_each(|function| function.is_hidden = false);
        }
        Listing::new(run.checker, part, output, functions)
    }

    fn target<'o>(&'o self, run: &Planned<'o>, part: Option<&str>) -> asm::Target<'o> {
        let Task { test, release, default_triple, .. } = self.task;
        let bare = run.llc.value("triple").filter(|_| release.has(Behaviour::BareTripleFlag));
        let mut earlier = test.checkers[run.checker].producer.iter().rev();
        asm::Target {
            triple: run.llc.value("mtriple").or(bare).or_else(|| test.file.triple(part)),
            march: run.llc.value("march").or(self.settings.first.options.value(Key::DefaultMarch)),
            implied: earlier.find_map(|stage| stage.value("mtriple")).or(default_triple),
        }
    }

    /// A notice for each FileCheck call that gets no generated checks, or not in every branch.
    pub fn skipped(&self, listings: &[Listing]) -> Vec<Diagnostic> {
        let test = self.task.test;
        let tool = self.settings.first.options.value(Key::Tool);
        let notice = |(index, checker): (usize, &Checker)| {
            let was_run = self.runs.iter().any(|run| run.checker == index);
            let is_llc = llc_of(test, checker, tool).is_some();
            let listing = listings.iter().find(|listing| listing.checker == index);
            let run = &test.script.runs[checker.run];
            let message = match (listing, was_run, is_llc) {
                (Some(listing), ..) if listing.functions.is_empty() => {
                    "no function was found in this RUN line's output; is its triple right?"
                }
                (Some(_), ..) if run.forced && run.written.contains("%else") => {
                    "the `%else` branch of this RUN line gets no checks"
                }
                (Some(_), ..) => return None,
                (_, true, _) if self.task.has_sibling => return None,
                (_, false, false) if test.file.notes.len() > 1 => return None,
                (_, true, _) => {
                    "this RUN line is skipped: its checks are hand-written, or it prints no functions"
                }
                (_, false, true) => {
                    "this RUN line is skipped: LLVM's script takes no line of this form"
                }
                (_, false, false) => "this RUN line is skipped: it does not check a successful llc",
            };
            let notice = Diagnostic::note(Code::SkippedRunLine, message);
            let notice = notice.at(checker.line);
            Some(if is_llc && !was_run { notice.fix("update --complete") } else { notice })
        };
        test.checkers.iter().enumerate().filter_map(notice).collect()
    }
}

impl<'a> Task<'a> {
    /// A checker's RUN line as LLVM's script reads it, if the script sees the line at all.
    fn script_reads(&self, checker: &Checker) -> Option<&'a str> {
        let run = &self.test.script.runs[checker.run];
        let line = self.test.file.lines[run.line()].text.trim_ascii_start();
        let comment = line.strip_prefix("//").or_else(|| line.strip_prefix([';', '#']))?;
        let expands =
            self.release.has(Behaviour::Definitions) || self.release.has(Behaviour::UnwrapsIf);
        let text = if expands { &run.expanded } else { &run.written };
        comment.trim_ascii_start().starts_with("RUN:").then_some(text)
    }
}
