//! Where the checks of a C or C++ test go: above the line on which clang's AST has the function.

use std::collections::{HashMap, HashSet};

use fancy_regex::Regex;

use super::ast::{self, Declared};
use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::release::Behaviour;
use crate::generators::filter::{compile, matches};
use crate::generators::ir_values::module::has_symbol_prefix;
use crate::generators::per_function::insertion::Source;
use crate::generators::per_function::ir::{
    Evidence, Layout, Site, is_function_attributes, is_section_separator,
};
use crate::generators::per_function::listing::Listing;
use crate::model::ir_function_in;
use crate::syntax::options::Key;
use crate::syntax::{Kind, Line};

pub fn lay_out<'a>(evidence: &Evidence<'a>) -> Result<Layout<'a>, Halt> {
    let source = &evidence.source;
    let mut declared = declared(evidence)?;
    declared.sort_by_key(|function| (function.line, function.is_hidden));
    // A declaration with an attribute looks like a definition, and comes before the real one.
    let mut places = HashMap::new();
    for function in &declared {
        let place = places.entry(function.symbol).or_insert(function);
        *place = if function.is_hidden && !place.is_hidden { place } else { function };
    }
    let mut selection = Selection::default();
    let (mut sites, mut seen) = (Vec::<Site>::new(), HashSet::new());
    for function in &declared {
        let Declared { symbol, line, is_hidden, .. } = *function;
        let has_blocks = places[symbol].line == line;
        if !seen.insert((symbol, line)) || (is_hidden && !(has_blocks && places[symbol].is_hidden))
        {
            continue;
        }
        let is_selected = selection.includes(function, source)?;
        let follows =
            sites.iter().rev().take_while(|site| site.at == line).any(|site| site.is_selected);
        sites.push(Site {
            name: if has_blocks { symbol } else { "" },
            part: source.file.parts.iter().find(|part| part.span.contains(&line)).map(|p| p.name),
            line,
            at: line,
            replaces: separators_above(source, line),
            is_hidden,
            is_selected,
            is_separated: follows && is_selected && !is_hidden,
            point: None,
        });
    }
    let globals_at =
        sites.iter().find(|site| site.is_selected && !site.is_hidden).map(|site| site.at);
    let mut stray_lines = old_checks(source, &sites);
    if sites.is_empty() {
        // Blocks that have no function in the test stand at its end.
        let is_label = |&line: &usize| {
            source.file.lines[line].directive.is_some_and(|d| d.kind == Kind::Label)
        };
        if stray_lines.iter().any(is_label) {
            stray_lines.extend(separators_above(source, source.file.lines.len()));
        }
    }
    Ok(Layout { sites, stray_lines, globals_at, indents: Vec::new() })
}

/// The definitions of all dumps that have a line in the test.
fn declared<'a>(evidence: &Evidence<'a>) -> Result<Vec<Declared<'a>>, Halt> {
    let Evidence { plan, source, listings, other_outputs } = evidence;
    let mut all = Vec::new();
    for (run, dump) in super::dumped(plan).zip(*other_outputs) {
        let Some(listing) = listings.iter().find(|l| l.checker == run.checker) else { continue };
        let found = ast::definitions(dump).ok_or_else(|| {
            Diagnostic::error(Code::CommandFailed, "clang's dump of the AST cannot be read")
                .at(plan.test.checkers[run.checker].line)
                .help("with --include-generated-funcs, checks go at the end and need no AST")
                .fail()
        })?;
        let has_prefix = has_symbol_prefix(listing.output);
        // A part's lines count from below its marker.
        let first_line = listing.part.map_or(0, |part| source.file.span_of(Some(part)).start + 1);
        for mut function in found {
            function.line += first_line;
            if let Some(name) = function.symbol.strip_prefix('_').filter(|_| has_prefix) {
                let is_printed = |name| listing.find(listing.part, name).is_some();
                let is_dropped =
                    !function.is_static && plan.release.has(Behaviour::DropsSymbolPrefix);
                if is_dropped || (is_printed(name) && !is_printed(function.symbol)) {
                    (function.symbol, function.is_hidden) =
                        (name, function.is_hidden || !is_dropped);
                }
            }
            let Some(line) = source.file.lines.get(function.line) else { continue };
            // The script tells the test's lines from a header's by the name alone.
            function.is_hidden |=
                !line.text.contains(function.spelling) || source.is_check(function.line);
            if !function.is_in_header {
                let variants = other_variants(function.symbol, listing);
                all.extend(variants.map(|symbol| Declared { symbol, is_hidden: true, ..function }));
            }
            let is_printed = listing.find(listing.part, function.symbol).is_some();
            if !function.is_hidden || (is_printed && !function.is_in_header) {
                all.push(function);
            }
        }
    }
    Ok(all)
}

/// The AST names one of the functions that a constructor or destructor becomes. The others differ
/// from it in the digit after `C` or `D`.
fn other_variants<'a>(symbol: &str, listing: &'a Listing) -> impl Iterator<Item = &'a str> {
    let is_itanium = symbol.starts_with("_Z");
    let digits = symbol.match_indices(['C', 'D']).map(|(at, _)| at + 1);
    let digits = digits.filter(move |&at| is_itanium && symbol[at..].starts_with(['0', '1', '2']));
    let spellings = digits
        .flat_map(|at| ["0", "1", "2"].map(|d| [&symbol[..at], d, &symbol[at + 1..]].concat()));
    let others: Vec<String> = spellings.filter(|other| other != symbol).collect();
    others.into_iter().filter_map(|other| Some(listing.find(listing.part, &other)?.name))
}

/// The patterns of `--functions`, each compiled once.
#[derive(Default)]
struct Selection<'a>(HashMap<&'a str, Regex>);

impl<'a> Selection<'a> {
    fn includes(&mut self, function: &Declared, source: &Source<'a>) -> Result<bool, Halt> {
        let options = &source.settings.at(function.line).options;
        let patterns = options.values(Key::Functions);
        let mut is_matched = patterns.is_empty();
        for pattern in patterns {
            if !self.0.contains_key(pattern.as_str()) {
                self.0.insert(pattern, compile("functions", pattern)?);
            }
            is_matched |= matches(&self.0[pattern.as_str()], function.name)?;
        }
        let is_named = |name| name == function.name || name == function.symbol;
        Ok(is_matched
            && options.is_on(Key::Enabled)
            && options.value(Key::Function).is_none_or(is_named))
    }
}

fn is_old(source: &Source, line: usize) -> bool {
    source.settings.is_enabled(line)
        && (source.is_check(line) || is_section_separator(&source.file.lines[line]))
}

/// The empty comments that would end up right above a line.
fn separators_above(source: &Source, line: usize) -> Vec<usize> {
    let kept = (0..line).rev().filter(|&above| !is_old(source, above));
    kept.take_while(|&above| source.file.lines[above].text.trim_start() == "//").collect()
}

/// Every check goes, wherever it stands, but for the blocks of functions that are not selected.
fn old_checks(source: &Source, sites: &[Site]) -> Vec<usize> {
    let kept: HashSet<&str> = sites.iter().filter(|s| !s.is_selected).map(|s| s.name).collect();
    let lines = &source.file.lines;
    let labels_kept = |line: &Line| {
        let label = line.directive.filter(|directive| directive.kind == Kind::Label)?;
        Some(ir_function_in(label.pattern).is_some_and(|name| kept.contains(name)))
    };
    let mut is_kept = false;
    let is_dropped = |&index: &usize| {
        let is_above_label = lines[index].directive.as_ref().is_some_and(is_function_attributes);
        let label = lines.get(index + usize::from(is_above_label)).and_then(labels_kept);
        is_kept = source.is_check(index) && label.unwrap_or(is_kept);
        !is_kept && is_old(source, index)
    };
    (0..lines.len()).filter(is_dropped).collect()
}
