//! Hand-written directives that a generated block replaces. The guard sees to it that what they
//! asserted is not lost.

use super::Plan;

use super::insertion::InsertionPoint;
use super::listing::Listing;
use crate::base::text::lines;
use crate::filecheck::{Flags, Matcher, Pattern};
use crate::generators::settings::LocalOptions;
use crate::model::names_in;
use crate::syntax::{Directive, Kind, Prefixes};

pub struct Replacement<'a> {
    pub plan: &'a Plan<'a>,
    pub point: &'a InsertionPoint,
    /// The RUN lines that get a block for the function.
    pub covered: &'a [&'a Listing<'a>],
    pub local: &'a LocalOptions,
}

impl Replacement<'_> {
    fn is_read(&self, listing: &Listing, directive: &Directive) -> bool {
        self.plan.test.checkers[listing.checker].has_prefix(directive.prefix)
    }

    /// Whether a RUN line's only label for the function stands outside it, and a block would repeat
    /// that label.
    fn would_repeat_label(&self, listing: &Listing) -> bool {
        let function = &self.plan.test.file.functions[self.point.function];
        let label = listing.find(function.part, function.name).map(|printed| &*printed.label);
        let blocks = || {
            let all = self.plan.test.blocks.of(self.point.function);
            all.filter(|block| self.is_read(listing, &block.directives[0].1))
        };
        !self.plan.rules.checks_ir
            && blocks().all(|block| !block.inside)
            && blocks().any(|block| block.label() == label)
    }

    /// The lines of the directives outside the function that its blocks replace: on conversion,
    /// and where the test would otherwise fail.
    pub fn replaced_above(&self, prefixes: &Prefixes) -> Vec<usize> {
        if !self.plan.settings.is_new && !self.covered.iter().any(|l| self.would_repeat_label(l)) {
            return Vec::new();
        }
        let file = &self.plan.test.file;
        let function = &file.functions[self.point.function];
        let is_replaced =
            |directive: &Directive| self.covered.iter().any(|l| self.is_read(l, directive));
        let outside = self.plan.test.blocks.of(self.point.function).filter(|block| !block.inside);
        let mut found: Vec<_> =
            outside.flat_map(|block| block.directives.iter().copied()).collect();
        // What follows a function that is labelled above it is about more than its body.
        if found.first().is_some_and(|(line, _)| *line < function.span.start) {
            found.retain(|(line, _)| *line < function.span.start);
        }
        if found.is_empty() {
            // Without a `-LABEL`, the name or the code tells which function they are about.
            let previous = self.point.function.checked_sub(1).map(|f| file.functions[f].span.end);
            found.extend(file.checks(previous.unwrap_or(0)..function.span.start, prefixes));
            let names_it =
                |(_, d): &(usize, Directive)| names_in(d.pattern).any(|n| n == function.name);
            let matches_it =
                |(_, d): &(usize, Directive)| d.kind != Kind::Not && self.is_asserted(d);
            let first =
                found.iter().position(names_it).or_else(|| found.iter().position(matches_it));
            found.drain(..first.unwrap_or(found.len()));
        }
        found
            .retain(|(_, directive)| prefixes.contains(directive.prefix) && is_replaced(directive));
        found.into_iter().map(|(line, _)| line).collect()
    }

    /// Whether the new blocks check a line that the directive matches, for all its RUN lines.
    fn is_asserted(&self, directive: &Directive) -> bool {
        let function = &self.plan.test.file.functions[self.point.function];
        let Ok(pattern) = Pattern::parse(directive.pattern.trim(), directive.literal) else {
            return false;
        };
        let matcher = Matcher::new(Flags::default());
        let mut run_lines =
            self.covered.iter().filter(|listing| self.is_read(listing, directive)).peekable();
        run_lines.peek().is_some()
            && run_lines.all(|listing| {
                listing.find(function.part, function.name).is_some_and(|printed| {
                    let label = lines(&listing.output[printed.line..]).next().unwrap_or_default();
                    let body = self.local.filters.apply(&listing.output[printed.body.clone()]);
                    matcher.could_match(&pattern, &format!("{label}\n{}", body.unwrap_or_default()))
                })
            })
    }
}
