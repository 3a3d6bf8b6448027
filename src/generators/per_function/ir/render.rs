//! Writes one block after the other, with the variables that each leaves for the next.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::IrGenerator;
use super::body::Heading;
use crate::base::release::Behaviour;
use crate::base::text::lines;
use crate::generators::escape;
use crate::generators::ir_values::scrub::{self, Comments};
use crate::generators::ir_values::{self, Audience, Grammar, Known, Naming, OldChecks, Text};
use crate::generators::per_function::blocks::RunLines;
use crate::generators::per_function::body::{Body, Format, Variants};
use crate::generators::per_function::labels::Progress;
use crate::generators::per_function::listing::{Listing, Printed};
use crate::generators::per_function::partial;
use crate::generators::per_function::plan::Plan;
use crate::generators::settings::LocalOptions;
use crate::syntax::options::Key;

/// The checks of one function under one prefix.
pub struct Block<'s, 'a> {
    pub run_lines: &'s RunLines<'a>,
    pub variants: &'s Variants<'a>,
    pub prefix: usize,
    pub local: &'a LocalOptions,
    /// Whether it stands at the end of the test, among all others of its prefix.
    pub is_appended: bool,
}

impl<'a> Block<'_, 'a> {
    /// The function in the output of each RUN line that reads this block.
    fn printed(&self) -> impl Iterator<Item = (&'a Listing<'a>, &'a Printed<'a>)> {
        let runs = self.run_lines.table.runs[self.prefix].iter();
        runs.filter_map(|&run| Some((self.run_lines.runs[run], self.variants.printed[run]?)))
    }
}

pub struct Renderer<'a> {
    plan: &'a Plan<'a>,
    pub marker: &'static str,
    pub known: Known,
    old: OldChecks<'a>,
    /// For each of the test's checkers, also the offset of the last body that has a label.
    progress: Vec<(Progress, usize)>,
    /// For each of the test's checkers.
    type_names: Vec<HashMap<&'a str, String>>,
    skipped_nodes: Vec<Option<u64>>,
    /// The functions whose strings are checked only up to a `;`.
    pub cut_functions: HashSet<&'a str>,
    pub global_comments: Comments,
    /// The functions that have attributes, but no check of them despite `--check-attributes`.
    pub unchecked_attributes: BTreeSet<&'a str>,
}

fn comments(cuts_strings: bool) -> Comments {
    if cuts_strings { Comments::FromAnySemicolon } else { Comments::OutsideStrings }
}

impl<'a> Renderer<'a> {
    pub fn new(generator: &IrGenerator, plan: &'a Plan<'a>, listings: &[Listing<'a>]) -> Self {
        let (file, options) = (&plan.test.file, &plan.settings.first().options);
        let keeps_names = generator.keeps_names && !options.is_on(Key::ResetVariableNames);
        let mut type_names = vec![HashMap::new(); plan.test.checkers.len()];
        for listing in listings.iter().filter(|_| options.version() >= 6) {
            type_names[listing.checker] = ir_values::type_names(listing.output);
        }
        // Where metadata is not checked, only the names of variables would tell of that node.
        let mut skipped_nodes = vec![None; plan.test.checkers.len()];
        let is_unchecked = file.functions.is_empty() && options.checked_globals() == "none";
        for listing in listings.iter().filter(|_| is_unchecked) {
            skipped_nodes[listing.checker] = ir_values::module::repeated_file(listing.output);
        }
        Self {
            skipped_nodes,
            unchecked_attributes: BTreeSet::new(),
            plan,
            marker: generator.marker,
            known: Known::default(),
            old: if keeps_names {
                ir_values::old_checks(file, plan.release)
            } else {
                OldChecks::new()
            },
            progress: vec![Default::default(); plan.test.checkers.len()],
            type_names,
            cut_functions: if plan.request.complete {
                HashSet::new()
            } else {
                partial::with_cut_strings(plan.test)
            },
            global_comments: comments(
                !plan.request.complete && super::old::cuts_global_strings(plan.test),
            ),
        }
    }

    /// `seen_from` is the RUN line whose earlier prefixes lend their variables, if any does.
    pub fn audience(
        &self,
        run_lines: &RunLines<'a>,
        prefix: usize,
        seen_from: Option<usize>,
    ) -> Audience<'a> {
        let (table, checkers) = (&run_lines.table, &self.plan.test.checkers);
        let names = |prefixes: &[usize]| prefixes.iter().map(|&p| table.names[p]).collect();
        let list = seen_from.map_or(&[][..], |run| &table.of_run[run]);
        let earlier = list.iter().position(|&other| other == prefix).unwrap_or(0);
        let others = checkers.iter().filter(|checker| !checker.has_prefix(table.names[prefix]));
        let forgets =
            |&run: &usize| checkers[run_lines.runs[run].checker].command.has("enable-var-scope");
        Audience {
            visible: names(&[&list[..earlier], &[prefix]].concat()),
            runs: table.runs[prefix].iter().map(|&run| names(&table.of_run[run])).collect(),
            others: others.flat_map(|checker| &checker.prefixes).map(String::as_str).collect(),
            forgets_at_labels: table.runs[prefix].iter().any(forgets),
        }
    }

    /// Lines of one checker's output with variables for their values. See [`Naming::apply`].
    pub fn name(
        &mut self,
        (checker, audience): (usize, &Audience),
        grammar: Grammar,
        text: Text,
        old: &[&str],
    ) -> Vec<String> {
        let options = &self.plan.settings.first().options;
        let naming = Naming {
            grammar,
            release: self.plan.release,
            clash_prefix: options.value(Key::IrNamePrefix).unwrap_or_default(),
            type_names: &self.type_names[checker],
            skipped_node: self.skipped_nodes[checker],
            audience,
        };
        naming.apply(&mut self.known, text, old)
    }

    pub fn check(&self, out: &mut String, audience: &Audience, directive: &str, pattern: &str) {
        let pattern = escape::directives(pattern, &audience.others);
        out.extend([self.marker, " ", audience.prefix(), directive, &pattern, "\n"]);
    }

    pub fn block(&mut self, out: &mut String, block: &Block<'_, 'a>) {
        let runs = &block.run_lines.table.runs[block.prefix];
        let Some(&last) = runs.iter().rfind(|&&run| block.variants.body(run).is_some()) else {
            return;
        };
        let Some(body) = block.variants.body(last) else { return };
        let seen_from = runs.first().copied().filter(|_| !block.is_appended);
        let audience = self.audience(block.run_lines, block.prefix, seen_from);
        let reader = (block.run_lines.runs[last].checker, &audience);
        self.known.pass_label(&audience);
        match body.format {
            Format::Ir => self.function(out, block, body, reader),
            _ => self.report(out, body, reader),
        }
        if !body.text.is_empty() {
            out.extend([self.marker, "\n"]);
        }
    }

    fn report(&mut self, out: &mut String, body: &Body, reader: (usize, &Audience)) {
        let (release, audience) = (self.plan.release, reader.1);
        let has_plans = release.has(Behaviour::AnalyzesPlans);
        let grammar = if has_plans { Grammar::AnalysisWithPlans } else { Grammar::Analysis };
        self.check(out, audience, "-LABEL: ", &escape::brackets(&body.label));
        self.known.forget();
        for line in
            self.name(reader, grammar, Text::plain(&lines(&body.text).collect::<Vec<_>>()), &[])
        {
            let directive = match line.as_str() {
                "" => "-EMPTY:",
                _ if body.has_gaps || (has_plans && line.contains("VPlan")) => ":  ",
                _ => "-NEXT:  ",
            };
            self.check(out, audience, directive, &line);
        }
    }

    fn function(
        &mut self,
        out: &mut String,
        block: &Block<'_, 'a>,
        body: &Body,
        reader: (usize, &Audience),
    ) {
        let (first, release) = (&self.plan.settings.first().options, self.plan.release);
        let (options, version, audience) = (&block.local.options, first.version(), reader.1);
        let name = block.variants.printed.iter().flatten().next().map_or("", |f| f.name);
        let comments = comments(self.cut_functions.contains(name));
        let signature = scrub::without_comment(&body.heading.signature, comments);
        let hides_attachments =
            first.checked_globals() == "none" && release.has(Behaviour::IrHidesAttachments);
        let signature =
            if hides_attachments { scrub::attachments(signature) } else { signature.into() };
        let comments = match options.is_on(Key::InstructionComments) {
            true => Comments::Predecessors,
            false => comments,
        };
        let code = lines(&body.text).map(|line| scrub::without_comment(line, comments));
        let plain: Vec<&str> = std::iter::once(&*signature).chain(code).collect();
        let named = if options.is_on(Key::PreserveNames) && !block.is_appended {
            plain.iter().map(|&line| line.to_owned()).collect()
        } else {
            let ends_at_bracket = release.has(Behaviour::IrValuesEndAtBrackets);
            let grammar = Grammar::Code { names_blocks: version >= 5, ends_at_bracket };
            let old = self.old.remove(&(name, block.run_lines.table.names[block.prefix]));
            let cut = lines(&body.text).zip(&plain[1..]).map(|(whole, code)| &whole[code.len()..]);
            let comments: Vec<&str> = std::iter::once("").chain(cut).collect();
            let text = Text { lines: &plain, heading: 1, comments: &comments };
            self.name(reader, grammar, text, &old.unwrap_or_default())
        };
        self.heading(out, block, body, &named[0], audience);
        let mut follows_blank = false;
        for (line, raw) in named[1..].iter().zip(lines(&body.text)) {
            let directive = match line.as_str() {
                "" if version >= 7 && raw.is_empty() && !follows_blank => "-EMPTY:",
                "" => {
                    follows_blank = true;
                    continue;
                }
                _ if std::mem::take(&mut follows_blank) => ":       ",
                _ if body.has_gaps => ":  ",
                _ => "-NEXT:  ",
            };
            self.check(out, audience, directive, line);
        }
    }

    /// A label cannot define variables, so a signature that does goes on a line of its own.
    fn heading(
        &mut self,
        out: &mut String,
        block: &Block<'_, 'a>,
        body: &Body,
        signature: &str,
        audience: &Audience,
    ) {
        let Heading { attributes, result, .. } = &body.heading;
        let version = self.plan.settings.first().options.version();
        let is_bare = !block.local.options.checks_signatures();
        let (matches_a_call, matches_a_longer_name) = self.pass(block, is_bare, result);
        let lead: Cow<str> = match version {
            _ if is_bare => if matches_a_call { "define {{.*}}" } else { "" }.into(),
            ..=1 => "define {{[^@]+}}".into(),
            _ => format!("define {}", escape::brackets(result)).into(),
        };
        let (on_label, below) = match signature.contains("[[") {
            true => signature.split_at(usize::from(version >= 3 || matches_a_longer_name)),
            false => (signature, ""),
        };
        if !attributes.is_empty() {
            self.check(out, audience, ": Function Attrs: ", attributes);
        } else if block.local.options.is_on(Key::CheckAttributes) {
            let left_out = block.printed().filter(|(listing, function)| {
                ir_values::module::attributes_above(listing.output, function.line).is_some()
            });
            self.unchecked_attributes.extend(left_out.map(|(_, function)| function.name));
        }
        self.check(out, audience, "-LABEL: ", &[&lead, &*body.label, on_label].concat());
        if !below.is_empty() {
            self.check(out, audience, "-SAME: ", below);
        }
    }

    /// Moves past a function, and says what else its label would match first.
    fn pass(&mut self, block: &Block<'_, 'a>, is_bare: bool, result: &str) -> (bool, bool) {
        let filters = &block.local.filters;
        let matches_a_call = is_bare
            && block.printed().any(|(listing, function)| {
                let progress = &self.progress[listing.checker].0;
                progress.matches_too_early(listing.output, function, filters.leave_gaps())
            });
        let has_result = self.plan.settings.first().options.version() >= 2;
        let matches_a_longer_name = block.printed().any(|(listing, function)| {
            let up_to = |line| listing.functions.partition_point(|other| other.line < line);
            let passed = up_to(self.progress[listing.checker].1)..up_to(function.line);
            let is_like = |other: &Printed| {
                let after_define = &listing.output[other.line + "define ".len()..];
                other.name.starts_with(function.name)
                    && (!has_result || after_define.starts_with(result))
            };
            listing.functions.get(passed).is_some_and(|between| between.iter().any(is_like))
        });
        for (listing, function) in block.printed() {
            let (progress, end) = &mut self.progress[listing.checker];
            progress.pass(listing.output, function, filters, matches_a_call || !is_bare);
            *end = function.body.start;
        }
        (matches_a_call, matches_a_longer_name)
    }

    /// Notes that a function keeps checks which are not written here.
    pub fn pass_kept(&mut self, listing: &Listing, function: &Printed) {
        let (progress, end) = &mut self.progress[listing.checker];
        progress.pass_label(function);
        *end = function.body.start;
    }
}
