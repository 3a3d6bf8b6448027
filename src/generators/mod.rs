//! From the output of a test's RUN lines to its new text. Nothing here touches the outside world.
//!
//! A [`Plan`] picks the RUN lines. Given their output, [`draft`] reads the functions in it, chooses
//! a prefix for each block, and edits the test.

mod appended;
mod asm;
mod blocks;
mod body;
mod edits;
mod escape;
mod existing;
mod filter;
mod gaps;
mod handwritten;
mod inline;
mod labels;
mod listing;
mod mir;
mod plan;
mod scripts;
mod settings;
#[cfg(test)]
mod tests;
mod trailer;

use std::collections::HashMap;

pub use plan::{Plan, generator_for};
pub use scripts::{ALL, Generator};

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::base::release::Release;
use crate::base::text::list;
use crate::model::Test;
use crate::prefix::{Agreement, FunctionAgreement, Placement};
use crate::syntax::Prefixes;
use crate::syntax::options::{Key, Options};
use blocks::{BlockWriter, Readers};
use body::Variants;
use edits::Edits;
use listing::Listing;
use trailer::Trailer;

/// One generator's work on one test.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub generator: &'static Generator,
    pub test: &'a Test<'a>,
    /// The options on the command line.
    pub typed: &'a Options,
    pub release: Release,
    pub default_triple: Option<&'a str>,
    /// Also check the functions and RUN lines that LLVM's scripts pass over.
    pub complete: bool,
    /// Whether another built-in generator works on the test too, and takes its own kind of output.
    pub has_sibling: bool,
}

impl Task<'_> {
    fn rules(&self) -> scripts::Rules {
        (self.generator.rules)(self.release)
    }
}

#[derive(Debug, Default)]
pub struct Draft {
    /// `None` if no RUN line yields checks.
    pub text: Option<String>,
    pub agreement: Agreement,
    /// `None` if the release's script writes no block under a prefix that RUN lines share.
    pub placement: Option<Placement>,
    pub diagnostics: Vec<Diagnostic>,
    /// For each function that loses a block, by part and name, how its RUN lines differ.
    pub disagreements: HashMap<(Option<String>, String), String>,
    /// Whether the text holds directives that were not generated, which may therefore fail.
    pub has_other_checks: bool,
}

struct Drafter<'a> {
    plan: &'a Plan<'a>,
    listings: &'a [Listing<'a>],
    /// The prefixes whose old checks are replaced.
    prefixes: Prefixes<'a>,
    writer: BlockWriter<'a>,
    trailer: Trailer<'a>,
    edits: Edits,
    draft: Draft,
}

/// `outputs` are those of [`Plan::checkers`].
pub fn draft(plan: &Plan, outputs: &[&str]) -> Result<Draft, Stop> {
    let (task, file) = (plan.task, &plan.task.test.file);
    let listings = plan.read(outputs);
    let mut draft =
        Draft { diagnostics: plan.skipped(&listings), has_other_checks: true, ..Draft::default() };
    let finds_nothing = listings.iter().all(|listing| listing.functions.is_empty());
    if listings.is_empty() || (finds_nothing && plan.settings.is_new) {
        return Ok(draft);
    }
    draft.agreement.checkers = listings.iter().map(|listing| listing.checker).collect();
    draft.agreement.order = task.rules().order;
    let prefixes = replaced_prefixes(plan, &listings);
    let mut drafter = Drafter {
        plan,
        listings: &listings,
        writer: BlockWriter::new(task),
        trailer: Trailer::read(file, &prefixes),
        prefixes,
        edits: Edits::new(file),
        draft,
    };
    match (
        plan.settings.last().options.is_on(Key::GeneratedFunctions),
        task.rules().writes_assembly,
    ) {
        (true, true) => drafter.write_all_at_end()?,
        (true, false) => drafter.write_inline().and_then(|()| drafter.write_rest_at_end())?,
        (false, _) => drafter.write_inline()?,
    }
    let Drafter { mut draft, mut edits, trailer, .. } = drafter;
    let added = trailer.write(plan, &listings, &mut edits);
    draft.diagnostics.extend(trailer.dropped_checks(file, &edits));
    if !added.is_empty() {
        let message =
            format!("no block uses {}, so a list at the end keeps FileCheck content", list(added));
        draft
            .diagnostics
            .push(Diagnostic::note(Code::UnusedPrefix, message).fix("share --drop-unused"));
    }
    let prefixes = task.test.prefixes();
    let mut checks = file.checks(0..file.lines.len(), &prefixes);
    draft.has_other_checks = checks
        .any(|(line, check)| !edits.removes(line) && !check.is_placeholder())
        || task.test.checkers.iter().any(|checker| !checker.flags.is_empty())
        || listings.len() < task.test.checkers.len();
    let options = &plan.settings.last().options;
    draft.placement = task.rules().shares_prefixes.then(|| Placement {
        replaced: (0..file.lines.len()).filter(|&line| edits.removes(line)).collect(),
        has_trailer: options.is_on(Key::Trailer),
        blocks_at_end: options.is_on(Key::GeneratedFunctions) && task.rules().writes_assembly,
    });
    edits.write_note(plan);
    draft.text = Some(edits.apply(file));
    Ok(draft)
}

fn replaced_prefixes<'a>(plan: &Plan<'a>, listings: &[Listing]) -> Prefixes<'a> {
    let checkers = || listings.iter().map(|listing| &plan.task.test.checkers[listing.checker]);
    let replaces_shared = plan.task.rules().shares_prefixes
        || plan.settings.first.options.is_on(Key::RemoveCommonPrefixes);
    let is_replaced =
        |p: &&str| replaces_shared || checkers().filter(|c| c.has_prefix(p)).count() == 1;
    checkers().flat_map(|checker| checker.prefix_set()).filter(is_replaced).collect()
}

impl Drafter<'_> {
    fn warn_uncovered(&mut self, name: &str, line: usize, checkers: &[usize], is_conflict: bool) {
        if !checkers.is_empty() {
            self.draft.diagnostics.push(gaps::uncovered(
                &self.plan.task,
                name,
                line,
                checkers,
                is_conflict,
            ));
        }
    }

    /// `counts` says whether a RUN line is meant to check the function.
    fn record_agreement(
        &mut self,
        readers: &Readers,
        variants: &Variants,
        counts: impl Fn(usize) -> bool,
    ) {
        let mut runs = readers.runs.iter().enumerate().peekable();
        let class = |listing: &Listing| {
            let (run, _) = runs.next_if(|(_, reader)| reader.checker == listing.checker)?;
            variants.class(run).filter(|_| counts(run))
        };
        let bodies = self.listings.iter().map(class).collect();
        let agreement = FunctionAgreement { bodies, lines: variants.sizes() };
        self.draft.agreement.functions.push(agreement);
    }
}
