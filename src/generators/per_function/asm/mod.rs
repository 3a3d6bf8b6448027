//! Assembly: from llc's output to functions, and from a function to the text that is checked.

mod fork;
mod headers;
mod isel;
mod layout;
mod markers;
pub mod render;
mod scrub;
mod spirv;
mod targets;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

pub use scrub::Scrub;

use super::body::{Body, Format};
use super::listing::{Extent, Printed};
use super::partial;
use crate::base::diagnostic::Halt;
use crate::base::release::{Behaviour, Release};
use crate::filecheck::Checker;
use crate::generators::escape;
use crate::generators::settings::LocalOptions;
use crate::model::Test;
use crate::syntax::options::Key;
use headers::Opening;

/// What a RUN line says about its target.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target<'a> {
    /// The triple on llc's command line or in the IR.
    pub triple: Option<&'a str>,
    pub march: Option<&'a str>,
    /// The triple of an earlier stage, or llc's default. LLVM's script does not look for these.
    pub implied: Option<&'a str>,
}

/// The functions in the order printed. `defined` are the names of those in the test, and
/// `reader` is the call of FileCheck that gets the output.
pub fn read<'a>(
    output: &'a str,
    target: Target,
    defined: &HashSet<&'a str>,
    wants_all: bool,
    release: Release,
    reader: (&Test, &Checker),
) -> Vec<Printed<'a>> {
    let actual = target.triple.or(target.march).or(target.implied).unwrap_or("");
    if actual.starts_with("spirv") {
        return spirv::read(output);
    }
    let assumed = target.triple.or(target.march.map(|m| targets::triple_for_march(m, release)));
    let by_script = assumed.and_then(|triple| targets::layout(triple, release));
    let found = |layout: &layout::Layout| printed(layout.scan(output), layout.scrub);
    let mut functions = by_script.map(found).unwrap_or_default();
    let mut names: HashSet<&str> = functions.iter().map(|function| function.name).collect();

    let is_verbose = output.contains("-- End function");
    if wants_all || !defined.is_subset(&names) {
        let best = targets::best_layout(actual, release, is_verbose);
        let is_other = |best: &&layout::Layout| by_script.is_none_or(|l| !std::ptr::eq(l, *best));
        let mut more = best.filter(is_other).map(found).unwrap_or_default();
        more.retain(|function| defined.contains(function.name));
        let spelling = |name: &str| {
            defined.get(name).or_else(|| defined.get(format!("\\01{name}").as_str())).copied()
        };
        let mut marked = markers::scan(output, best, spelling);
        let is_foreign = best.is_none() && functions.is_empty();
        let is_from_fork = is_foreign && fork::reshape(&mut marked, output, actual, reader);
        more.extend(marked.into_iter().map(|marked| {
            let is_plain = marked.symbol.ends_with(marked.name);
            let label = format!("{}:", if is_plain { marked.name } else { marked.symbol });
            let format = Format::Asm(best.map_or(Scrub::Space, |layout| layout.scrub));
            Printed::new(marked.name, label, marked.line, marked.body, format)
        }));
        // The script knows a function with a quoted label by a name that has the quotes.
        let mut lines: HashSet<usize> =
            functions.iter().filter(|_| wants_all).map(|function| function.line).collect();
        more.retain(|function| lines.insert(function.line) && names.insert(function.name));
        // Where the script would crash, there are no bytes of its own to keep.
        let is_hidden = by_script.is_some() && !is_from_fork;
        functions.extend(more.into_iter().map(|function| Printed { is_hidden, ..function }));
        functions.sort_by_key(|function| function.line);
    }
    if is_verbose {
        for function in &mut functions {
            let Some(end) = markers::end_of_code_after(output, function.body.end) else { continue };
            let [head, tail] = [function.body.clone(), function.body.end..end].map(|r| &output[r]);
            match partial::stops_before(reader, function.name, head, tail) {
                true => function.extent = Extent::UpToSection,
                false => (function.extent, function.body.end) = (Extent::WholeUnlikeScript, end),
            }
        }
    }
    functions
}

pub fn read_isel(output: &str) -> Vec<Printed<'_>> {
    printed(isel::scan(output), Scrub::Space)
}

fn printed(found: Vec<(Opening, Range<usize>)>, scrub: Scrub) -> Vec<Printed> {
    let convert = |(Opening { name, line, separator }, body)| {
        Printed::new(name, format!("{name}{separator}"), line, body, Format::Asm(scrub))
    };
    found.into_iter().map(convert).collect()
}

pub fn body(
    function: &Printed,
    raw: &str,
    kind: Scrub,
    local: &LocalOptions,
) -> Result<Body, Halt> {
    let release = local.release;
    let escapes_first = release.has(Behaviour::EscapesBeforeFilters);
    let raw = if escapes_first { escape::brackets(raw) } else { Cow::Borrowed(raw) };
    let kept = local.filters.apply(&raw)?;
    let kept = if escapes_first { Cow::Borrowed(&*kept) } else { escape::brackets(&kept) };
    let stack_offsets = local.options.is_on(Key::ScrubSp);
    let x86 = scrub::X86Options {
        stack_offsets,
        spills: stack_offsets || !release.has(Behaviour::SpillsFollowScrubSp),
        rip_symbols: local.options.is_on(Key::ScrubRip),
        memory_shuffles: !local.options.is_on(Key::KeepMemShuffle),
    };
    let mut body = Body::new(function, scrub::scrub(&kept, kind, x86));
    body.has_gaps = local.filters.leave_gaps();
    if function.extent == Extent::LastLine {
        let last = crate::base::text::lines(&body.text).last().unwrap_or_default().to_owned();
        body.whole = Some(std::mem::replace(&mut body.text, last));
    }
    Ok(body)
}

/// The text that stands for a body when it is shared with one that differs only in `retl`
/// against `retq`.
pub fn after_extra_scrub(body: &Body) -> Cow<'_, str> {
    let whole = body.whole.as_ref().unwrap_or(&body.text);
    match body.format {
        Format::Asm(Scrub::X86) => Cow::Owned(scrub::with_either_return(whole)),
        _ => Cow::Borrowed(whole),
    }
}

pub fn equal_after_extra_scrub(one: &Body, other: &Body, release: Release) -> bool {
    let (one, other) = (after_extra_scrub(one), after_extra_scrub(other));
    if release.has(Behaviour::IgnoresAsmComments) {
        without_comments(&one) == without_comments(&other)
    } else {
        one == other
    }
}

fn without_comments(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((code, comment)) = rest.split_once(';') {
        kept.push_str(code);
        kept.truncate(kept.trim_ascii_end().len());
        rest = comment.find('\n').map_or("", |end| &comment[end..]);
    }
    kept + rest
}
