//! The checks that a test has before it is regenerated.

use super::settings::Local;
use crate::base::release::Behaviour;
use crate::base::text::indent;
use crate::filecheck::Checker;
use crate::model::Test;
use crate::model::coverage::{Block, blocks};
use crate::syntax::{Kind, Prefixes};

pub struct Existing<'a> {
    /// For each of the file's functions, the blocks inside it or under its label.
    by_function: Vec<Vec<Block<'a>>>,
    /// The blocks that belong to no function of the test.
    pub loose: Vec<Block<'a>>,
}

impl<'a> Existing<'a> {
    pub fn new(test: &Test<'a>) -> Self {
        let mut existing =
            Self { by_function: vec![Vec::new(); test.file.functions.len()], loose: Vec::new() };
        for block in blocks(&test.file, &test.prefixes()) {
            match block.function {
                Some(function) => existing.by_function[function].push(block),
                None => existing.loose.push(block),
            }
        }
        existing
    }

    pub fn of(&self, function: usize) -> &[Block<'a>] {
        &self.by_function[function]
    }

    pub fn all(&self) -> impl Iterator<Item = &Block<'a>> {
        self.by_function.iter().flatten().chain(&self.loose)
    }

    pub fn covers(&self, function: usize, checker: &Checker) -> bool {
        self.of(function).iter().any(|block| checker.has_prefix(block.prefix))
    }

    /// The blocks of these prefixes inside one function, or inside any.
    pub fn inside<'s>(
        &'s self,
        function: Option<usize>,
        prefixes: &'s Prefixes,
    ) -> impl Iterator<Item = &'s Block<'a>> {
        let functions = function.map_or(&self.by_function[..], |f| &self.by_function[f..=f]);
        functions.iter().flatten().filter(|block| block.inside && prefixes.contains(block.prefix))
    }
}

/// The forms in which generators write a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A label, one plain check, and `-NEXT` from there on.
    Chain,
    /// With more plain checks: from filters, or MIR before release 14.
    Gaps,
}

/// The form of a block, unless a person wrote or edited it.
pub fn form_of(block: &Block) -> Option<Form> {
    let is_mir = block.label()?.trim_start_matches("{{^}}").starts_with("name: ");
    let (first, rest) = block.directives[1..].split_first()?;
    let rest = || rest.iter().map(|(_, directive)| directive);
    let has_only =
        |kinds: &[Kind]| first.1.kind == Kind::Plain && rest().all(|d| kinds.contains(&d.kind));
    // Generators pad assembly in a way that people do not type, and MIR not at all.
    let padding = indent(first.1.pattern);
    let is_chain = match is_mir {
        true => padding == 1 && has_only(&[Kind::Next]) && rest().next().is_some(),
        false => padding >= 7 && has_only(&[Kind::Next, Kind::Empty]),
    };
    let names_registers = || block.directives.iter().any(|(_, d)| d.pattern.contains(":%[0-9]+]]"));
    let has_gaps = match is_mir {
        true => padding == 1 && has_only(&[Kind::Plain, Kind::Next]) && names_registers(),
        false => padding >= 2 && has_only(&[Kind::Plain, Kind::Empty]),
    };
    is_chain.then_some(Form::Chain).or(has_gaps.then_some(Form::Gaps))
}

/// Whether there are blocks, and all have a form that is written with these options.
pub fn are_generated<'a>(blocks: impl Iterator<Item = &'a Block<'a>>, local: &Local) -> bool {
    let writes_gaps = local.filters.leave_gaps() || !local.release.has(Behaviour::MirNext);
    let mut blocks = blocks.peekable();
    blocks.peek().is_some()
        && blocks.all(|b| form_of(b).is_some_and(|form| form == Form::Chain || writes_gaps))
}
