//! From the functions in each output to the edits of the test.

use super::blocks::{BlockWriter, RunLines};
use super::body::Variants;
use super::gaps;
use super::listing::Listing;
use super::plan::Plan;
use super::trailer::Trailer;
use crate::base::diagnostic::{Code, Diagnostic, Halt, WayOut};
use crate::base::text::list;
use crate::generators::{Draft, Findings};
use crate::prefix::{FunctionAgreement, Placement};
use crate::syntax::options::Key;
use crate::syntax::{Edits, Prefixes};

pub struct Drafter<'a, 't> {
    pub plan: &'a Plan<'a>,
    pub listings: &'a [Listing<'a>],
    /// The prefixes whose old checks are replaced.
    pub prefixes: Prefixes<'a>,
    pub writer: BlockWriter<'a>,
    pub trailer: Trailer<'a>,
    pub edits: Edits<'t>,
    pub findings: Findings,
}

/// `outputs` are those of the plan's RUN lines.
pub fn draft<'t>(plan: &Plan<'t>, outputs: &[&str]) -> Result<Draft<'t>, Halt> {
    let at_end = plan.settings.last().options.is_on(Key::GeneratedFunctions);
    draft_with(plan, &plan.read(outputs), |drafter| match (at_end, plan.rules.writes_assembly) {
        (true, true) => drafter.write_all_at_end(),
        (true, false) => drafter.write_inline().and_then(|()| drafter.write_rest_at_end()),
        (false, _) => drafter.write_inline(),
    })
}

/// Has `write` put the blocks in, and settles the rest.
pub fn draft_with<'a, 't: 'a>(
    plan: &'a Plan<'t>,
    listings: &'a [Listing<'a>],
    write: impl FnOnce(&mut Drafter<'a, 't>) -> Result<(), Halt>,
) -> Result<Draft<'t>, Halt> {
    let file = &plan.test.file;
    let mut findings = Findings { diagnostics: plan.skipped(listings), ..Findings::default() };
    let finds_nothing = listings.iter().all(|listing| listing.functions.is_empty());
    let may_have_globals =
        plan.rules.checks_ir && plan.settings.last().options.checked_globals() == "all";
    // Without a RUN line of its own, a script of IR checks still tidies the test.
    let only_tidies = plan.rules.checks_ir && plan.runs.is_empty() && !plan.has_other_generator;
    // A test that only has to run loses nothing by a NOTE.
    let only_gets_note = only_tidies && plan.settings.is_new && plan.test.checkers.is_empty();
    if only_gets_note {
        let message = "no RUN line runs FileCheck, so the test gets a NOTE but no checks";
        let warning = Diagnostic::warning(Code::Uncovered, message).at(0);
        findings.diagnostics.push(warning.help("pipe the output into `FileCheck %s`"));
    } else if (listings.is_empty() && !only_tidies)
        || (finds_nothing && plan.settings.is_new && !may_have_globals)
    {
        return Ok(Draft { edits: None, findings });
    }
    findings.agreement.checkers = listings.iter().map(|listing| listing.checker).collect();
    findings.agreement.order = plan.rules.order;
    let prefixes = replaced_prefixes(plan, listings);
    let mut drafter = Drafter {
        plan,
        listings,
        writer: BlockWriter::new(plan),
        trailer: Trailer::read(file, &prefixes),
        prefixes,
        edits: Edits::trimming(file),
        findings,
    };
    write(&mut drafter)?;
    let Drafter { mut findings, mut edits, trailer, .. } = drafter;
    let added = trailer.write(plan, listings, &mut edits);
    if !added.is_empty() {
        let message =
            format!("no block uses {}, so a list at the end keeps FileCheck content", list(added));
        findings
            .diagnostics
            .push(Diagnostic::note(Code::UnusedPrefix, message).fix(WayOut::DropUnused));
    }
    let options = &plan.settings.last().options;
    findings.placement = plan.rules.shares_prefixes.then(|| Placement {
        replaced: (0..file.lines.len()).filter(|&line| edits.removes(line)).collect(),
        has_trailer: options.is_on(Key::Trailer),
        blocks_at_end: options.is_on(Key::GeneratedFunctions)
            && (plan.rules.writes_assembly || plan.rules.checks_ir),
    });
    Ok(Draft { edits: Some(edits), findings })
}

pub fn replaced_prefixes<'a>(plan: &Plan<'a>, listings: &[Listing]) -> Prefixes<'a> {
    let checkers = || listings.iter().map(|listing| &plan.test.checkers[listing.checker]);
    let replaces_shared = plan.rules.shares_prefixes
        || plan.settings.first().options.is_on(Key::RemoveCommonPrefixes);
    let is_replaced =
        |p: &&str| replaces_shared || checkers().filter(|c| c.has_prefix(p)).count() == 1;
    checkers().flat_map(|checker| checker.prefix_set()).filter(is_replaced).collect()
}

impl Drafter<'_, '_> {
    pub fn warn_uncovered(
        &mut self,
        name: &str,
        line: usize,
        checkers: &[usize],
        is_conflict: bool,
    ) {
        if !checkers.is_empty() {
            self.findings.diagnostics.push(gaps::uncovered(
                self.plan,
                name,
                line,
                checkers,
                is_conflict,
            ));
        }
    }

    /// `counts` says whether a RUN line is meant to check the function.
    pub fn record_agreement(
        &mut self,
        run_lines: &RunLines,
        variants: &Variants,
        counts: impl Fn(usize) -> bool,
    ) {
        let mut runs = run_lines.runs.iter().enumerate().peekable();
        let class = |listing: &Listing| {
            let (run, _) = runs.next_if(|(_, reader)| reader.checker == listing.checker)?;
            variants.class(run).filter(|_| counts(run))
        };
        let bodies = self.listings.iter().map(class).collect();
        let agreement = FunctionAgreement { bodies, lines: variants.sizes() };
        self.findings.agreement.functions.push(agreement);
    }
}
