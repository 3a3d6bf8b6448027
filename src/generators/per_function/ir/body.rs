//! A function of IR, or a report on one, as it is compared between RUN lines.

use std::collections::HashMap;

use crate::base::diagnostic::Halt;
use crate::base::release::Behaviour;
use crate::base::text::lines;
use crate::generators::escape;
use crate::generators::ir_values::module::{self, Header};
use crate::generators::ir_values::scrub::{self, Comments};
use crate::generators::ir_values::{Class, Grammar, Patterns, mentions};
use crate::generators::per_function::body::{Body, Format};
use crate::generators::per_function::listing::{Extent, Printed};
use crate::generators::settings::LocalOptions;
use crate::syntax::options::Key;

/// What is checked above the body of a function.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Heading {
    pub attributes: String,
    pub result: String,
    /// Only its opening parenthesis, unless signatures are checked.
    pub signature: String,
}

/// The functions that an output of IR defines.
pub fn read(output: &str) -> Vec<Printed<'_>> {
    fn printed<'a>(output: &str, definition: module::Definition<'a>) -> Printed<'a> {
        let module::Definition { header, line, body } = definition;
        let label = format!("@{}(", header.symbol);
        let attributes = module::attributes_above(output, line);
        let plain = attributes.filter(|at| module::are_plain(&output[at.clone()]));
        let start = plain.map_or(line, |at| at.start);
        Printed {
            heading: start..body.start,
            is_hidden: !header.is_read_by_scripts(),
            ..Printed::new(header.name(), label, line, body, Format::Ir)
        }
    }
    module::definitions(output).into_iter().map(|found| printed(output, found)).collect()
}

pub struct Preparation<'a> {
    pub local: &'a LocalOptions,
    pub patterns: &'a Patterns,
    pub has_signatures: bool,
}

impl Preparation<'_> {
    pub fn body(&self, function: &Printed, output: &str) -> Result<Body, Halt> {
        let LocalOptions { options, filters, release } = self.local;
        let (is_ir, has_gaps) = (function.format == Format::Ir, filters.leave_gaps());
        let mut raw = &output[function.body.clone()];
        if has_gaps || raw.trim_ascii_start().is_empty() {
            let blank = raw.len() - raw.trim_ascii_start().len();
            raw = &raw[raw[..blank].rfind('\n').map_or(0, |end| end + 1)..];
        }
        let mut text = if release.has(Behaviour::EscapesBeforeFilters) {
            filters.apply(&escape::brackets(raw))?.into_owned()
        } else if is_ir {
            escape::brackets(&filters.apply(raw)?).into_owned()
        } else {
            escape::brackets_and_braces(&filters.apply(raw)?).into_owned()
        };
        if function.format != Format::AlignedReport {
            text = scrub::spacing(&text, is_ir && options.is_on(Key::ScrubAttributes));
        }
        let mut whole = None;
        // Without gaps, the last line of a stress test would be expected right below the label.
        if has_gaps && function.extent == Extent::LastLine && lines(&text).nth(1).is_some() {
            let last = lines(&text).last().unwrap_or_default().to_owned();
            whole = Some(std::mem::replace(&mut text, last));
        }
        if !is_ir {
            return Ok(Body { whole, has_gaps, ..Body::new(function, text) });
        }
        let heading = self.heading(function, output);
        let symbol = function.label.strip_suffix('(').unwrap_or_default();
        let label = match symbol.starts_with("@\"") {
            true => escape::brackets(symbol).into_owned(),
            false => format!("@{}", function.name),
        };
        let text = self.patterns.replace(&text)?.into_owned();
        Ok(Body { label, heading, whole, has_gaps, ..Body::new(function, text) })
    }

    fn heading(&self, function: &Printed, output: &str) -> Heading {
        let header = Header::parse(output[function.line..function.body.start].trim_end());
        let header = header.filter(|_| self.has_signatures);
        let attributes = output[function.heading.start..function.line].trim_end();
        let has_attributes = self.local.options.is_on(Key::CheckAttributes);
        Heading {
            attributes: escape::brackets(if has_attributes { attributes } else { "" }).into_owned(),
            result: header.map_or("", |header| header.result).to_owned(),
            signature: scrub::spacing(
                &escape::brackets(header.map_or("(", |h| h.signature)),
                false,
            ),
        }
    }
}

/// Whether two functions differ only in their comments and in the names of their arguments.
pub fn are_alike(one: &Body, other: &Body, local: &LocalOptions) -> bool {
    let comments = match local.options.is_on(Key::InstructionComments) {
        true => Comments::Predecessors,
        false => Comments::OutsideStrings,
    };
    let (first, second) = (&one.heading, &other.heading);
    (&first.attributes, &first.result) == (&second.attributes, &second.result)
        && numbered(one, comments).eq(numbered(other, comments))
}

/// The signature and the lines that are checked, with each argument's place for its name.
fn numbered(body: &Body, comments: Comments) -> impl Iterator<Item = String> {
    const GRAMMAR: Grammar = Grammar::Code { names_blocks: false, ends_at_bracket: false };
    let locals = |line| mentions(line, GRAMMAR).filter(|mention| mention.class == Class::Local);
    let signature = body.heading.signature.as_str();
    let places: HashMap<&str, usize> = locals(signature).map(|m| m.text).zip(0..).collect();
    let code = lines(&body.text).map(move |line| scrub::without_comment(line, comments));
    std::iter::once(signature).chain(code.filter(|line| !line.is_empty())).map(move |line| {
        let (mut out, mut copied) = (String::new(), 0);
        for mention in locals(line) {
            if let Some(place) = places.get(mention.text) {
                out += &format!("{}\n{place}", &line[copied..mention.span.start]);
                copied = mention.span.end;
            }
        }
        out + &line[copied..]
    })
}
