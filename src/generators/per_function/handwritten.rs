//! Hand-written directives that a generated block replaces, and what they asserted that it does not.

use super::Plan;

use super::insertion::InsertionPoint;
use super::listing::Listing;
use crate::base::diagnostic::{Code, Diagnostic};
use crate::base::text::{count, excerpt, lines};
use crate::filecheck::{Flags, Matcher, Pattern};
use crate::generators::settings::LocalOptions;
use crate::model::names_in;
use crate::syntax::{Directive, Kind, Prefixes, TestFile};

/// How many directives one message quotes.
const MAX_QUOTED: usize = 20;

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

    /// On conversion, the lines of the directives outside the function that its blocks replace.
    pub fn replaced_above(&self, prefixes: &Prefixes) -> Vec<usize> {
        if !self.plan.settings.is_new {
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

    pub fn messages(&self, above: &[usize], prefixes: &Prefixes) -> Vec<Diagnostic> {
        let file = &self.plan.test.file;
        let function = &file.functions[self.point.function];
        let is_new = self.plan.settings.is_new;
        let blocks =
            self.plan.test.blocks.of(self.point.function).filter(|b| b.is_inside_with(prefixes));
        // In a generated test, only kinds that no generator writes are known to be someone's own.
        let is_typed = |d: &Directive| {
            is_new || matches!(d.kind, Kind::Not | Kind::Dag | Kind::Same | Kind::Count(_))
        };
        let inside = blocks
            .filter(|block| block.form().is_none() && !block.has_ir_form())
            .flat_map(|block| block.directives.iter().copied());
        let outside =
            above.iter().filter_map(|&line| Some((line, file.lines[line].check(prefixes)?)));
        let is_dropped = |(_, directive): &(usize, Directive)| match directive.kind {
            _ if !is_typed(directive) => false,
            Kind::Label | Kind::Empty => false,
            Kind::Not => true,
            _ => !self.is_asserted(directive),
        };
        let dropped: Vec<usize> =
            outside.chain(inside).filter(is_dropped).map(|(line, _)| line).collect();

        let quote =
            |diagnostic, lines: &[usize]| quote(diagnostic, file, lines).about(function.name);
        let mut messages = Vec::new();
        if !above.is_empty() {
            let directives = count(above.len(), "hand-written directive");
            let message =
                format!("the new checks of `{}` replace {directives} outside it", function.name);
            messages.push(quote(Diagnostic::note(Code::DroppedAssertion, message), above));
        }
        if !dropped.is_empty() {
            let directives = count(dropped.len(), "removed directive");
            let message = format!(
                "the new checks of `{}` do not assert what {directives} did",
                function.name
            );
            let help = "to keep one, put it back below the function";
            messages.push(quote(
                Diagnostic::warning(Code::DroppedAssertion, message).help(help),
                &dropped,
            ));
        }
        messages
    }
}

fn quote(diagnostic: Diagnostic, file: &TestFile, lines: &[usize]) -> Diagnostic {
    let quoted =
        lines.iter().map(|&l| format!("old line {}: {}\n", l + 1, file.lines[l].text.trim()));
    diagnostic.at(lines[0]).detail(excerpt(&quoted.collect::<String>(), MAX_QUOTED))
}

/// The warning for hand-written directives outside any function that an update removes.
pub fn dropped_outside(file: &TestFile, lines: &[usize]) -> Option<Diagnostic> {
    let directives = count(lines.len(), "hand-written directive");
    let warning =
        Diagnostic::warning(Code::DroppedAssertion, format!("the update removes {directives}"))
            .help("to keep one, put it between `UTC_ARGS: --disable` and `UTC_ARGS: --enable`");
    (!lines.is_empty()).then(|| quote(warning, file, lines))
}
