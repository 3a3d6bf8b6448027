//! A test's directives, grouped into blocks and tied to its functions.

use foldhash::HashMap;

use crate::base::text::{indent, take_while};
use crate::syntax::{Directive, Kind, Prefixes, TestFile, is_name_char};

/// The directives of one prefix from a `-LABEL` up to the next, or up to the edge of a function.
#[derive(Clone, Debug)]
pub struct Block<'a> {
    pub prefix: &'a str,
    /// The index of the function that holds it or, outside any, that its label names.
    pub function: Option<usize>,
    /// Whether it stands inside that function.
    pub inside: bool,
    /// Each with its line's index. Never empty.
    pub directives: Vec<(usize, Directive<'a>)>,
}

impl<'a> Block<'a> {
    pub fn label(&self) -> Option<&'a str> {
        self.directives
            .first()
            .filter(|(_, d)| d.kind == Kind::Label)
            .map(|(_, d)| d.pattern.trim())
    }

    /// Whether it stands inside a function, under one of these prefixes.
    pub fn is_inside_with(&self, prefixes: &Prefixes) -> bool {
        self.inside && prefixes.contains(self.prefix)
    }

    /// The form that it has, unless a person wrote or edited it.
    pub fn form(&self) -> Option<Form> {
        let is_mir = self.label()?.trim_start_matches("{{^}}").starts_with("name: ");
        let (first, rest) = self.directives[1..].split_first()?;
        let rest = || rest.iter().map(|(_, directive)| directive);
        let has_only =
            |kinds: &[Kind]| first.1.kind == Kind::Plain && rest().all(|d| kinds.contains(&d.kind));
        // Generators pad assembly in a way that people do not type, and MIR not at all.
        let padding = indent(first.1.pattern);
        let is_chain = match is_mir {
            true => padding == 1 && has_only(&[Kind::Next]) && rest().next().is_some(),
            false => padding >= 7 && has_only(&[Kind::Next, Kind::Empty]),
        };
        let names_registers =
            || self.directives.iter().any(|(_, d)| d.pattern.contains(":%[0-9]+]]"));
        let has_gaps = match is_mir {
            true => padding == 1 && has_only(&[Kind::Plain, Kind::Next]) && names_registers(),
            false => padding >= 2 && has_only(&[Kind::Plain, Kind::Empty]),
        };
        is_chain.then_some(Form::Chain).or(has_gaps.then_some(Form::Gaps))
    }

    /// Whether it has the form in which IR and its analyses are checked.
    pub fn has_ir_form(&self) -> bool {
        let is_for_ir = |label: &str| ir_function_in(label).is_some() || label.ends_with('\'');
        let below = &self.unbroken()[1..];
        let is_signature = below.first().is_some_and(|(_, first)| first.kind == Kind::Same);
        let is_padded = |(_, check): &(usize, Directive)| match check.kind {
            Kind::Plain | Kind::Next => check.pattern.starts_with("  "),
            kind => kind == Kind::Empty,
        };
        self.label().is_some_and(is_for_ir)
            && (!below.is_empty() || self.directives.len() == 1)
            && below[usize::from(is_signature)..].iter().all(is_padded)
    }

    /// Its directives as far as they follow the first without a break.
    pub fn unbroken(&self) -> &[(usize, Directive<'a>)] {
        let lines = self.directives.iter().map(|(line, _)| *line).zip(self.line()..);
        &self.directives[..lines.take_while(|(line, next)| line == next).count()]
    }

    pub fn line(&self) -> usize {
        self.directives.first().map_or(0, |(line, _)| *line)
    }
}

fn find<'a>(file: &TestFile<'a>, prefixes: &Prefixes) -> Vec<Block<'a>> {
    let mut by_name: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, function) in file.functions.iter().enumerate() {
        by_name.entry(function.name).or_default().push(index);
    }
    let mut blocks: Vec<Block> = Vec::new();
    // For each prefix, its latest block and the function that holds that.
    let mut open: HashMap<&str, (usize, Option<usize>)> = HashMap::default();
    // What the latest label names: of any prefix outside the functions, and of its own inside.
    let (mut labelled, mut is_labelled_inside) = (None, false);
    for (line, directive) in file.checks(0..file.lines.len(), prefixes) {
        if directive.is_placeholder() {
            continue;
        }
        let holder = file.function_at(line);
        if let Some(holder) = holder {
            // A block of IR stands in another function if the output has them in another order.
            let moved = || {
                let same = by_name.get(ir_function_in(directive.pattern)?)?;
                same.iter()
                    .copied()
                    .find(|&f| file.functions[f].part == file.functions[holder].part)
            };
            let continued = open.get(directive.prefix).filter(|(_, held)| *held == Some(holder));
            labelled = match directive.kind {
                Kind::Label => moved(),
                _ => continued.and_then(|&(block, _)| blocks[block].function),
            };
            is_labelled_inside = true;
        } else if directive.kind != Kind::Label {
            labelled = labelled.filter(|_| !std::mem::take(&mut is_labelled_inside));
        } else {
            is_labelled_inside = false;
            labelled = names_in(directive.pattern).find_map(|name| {
                // Parts may reuse a name, and a label stands above its function or at the end.
                let same = by_name.get(name)?;
                same.iter().find(|&&f| file.functions[f].span.start > line).or(same.last()).copied()
            });
        }
        let function = labelled.or(holder);
        match open.get(directive.prefix) {
            Some(&(block, held))
                if directive.kind != Kind::Label
                    && held == holder
                    && blocks[block].function == function =>
            {
                blocks[block].directives.push((line, directive));
            }
            _ => {
                open.insert(directive.prefix, (blocks.len(), holder));
                let directives = vec![(line, directive)];
                blocks.push(Block {
                    prefix: directive.prefix,
                    function,
                    inside: holder.is_some(),
                    directives,
                });
            }
        }
    }
    blocks
}

/// The function that a label of IR names, such as `@f(` or `define void @f(i32 %a) {`.
pub fn ir_function_in(label: &str) -> Option<&str> {
    let label = label.trim();
    let header = label.strip_prefix("define ").or(label.starts_with('@').then_some(label))?;
    let (_, symbol) = header.trim_start_matches("{{[^@]+}}").split_once('@')?;
    match symbol.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => symbol.split(['(', ' ']).next(),
    }
}

/// The function names that the pattern of a label could stand for, likeliest first.
pub fn names_in(pattern: &str) -> impl Iterator<Item = &str> {
    let mut text = pattern.trim();
    let mut bare = None;
    while bare != Some(text) {
        bare = Some(text);
        for lead in ["name:", "'", "\"", "#", "@"] {
            text = text.strip_prefix(lead).unwrap_or(text).trim_start();
        }
        text = text
            .strip_prefix("{{")
            .and_then(|rest| rest.split_once("}}"))
            .map_or(text, |(_, rest)| rest);
    }
    let whole = text.strip_suffix("{{$}}").unwrap_or(text).trim_end_matches([':', '(', '"', '\'']);
    let (word, _) = take_while(text, is_name_char);
    let undecorated =
        [".L", "_", ".", "L_", "l_"].into_iter().filter_map(move |lead| word.strip_prefix(lead));
    ir_function_in(pattern)
        .into_iter()
        .chain([whole, word])
        .chain(undecorated)
        .chain(text.rsplit_once('@').map(|(_, name)| name.trim_end_matches('(')))
}

/// The forms in which the llc and MIR scripts write a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A label, one plain check, and `-NEXT` from there on.
    Chain,
    /// With more plain checks: from filters, or MIR before release 14.
    Gaps,
}

/// The blocks of some prefixes. Placeholders are left out.
#[derive(Debug)]
pub struct Blocks<'a> {
    /// In the order of their first lines.
    all: Vec<Block<'a>>,
    /// For each of the file's functions, the indexes of the blocks inside it or under its label.
    by_function: Vec<Vec<usize>>,
}

impl<'a> Blocks<'a> {
    pub fn new(file: &TestFile<'a>, prefixes: &Prefixes) -> Self {
        let all = find(file, prefixes);
        let mut by_function = vec![Vec::new(); file.functions.len()];
        for (index, block) in all.iter().enumerate() {
            if let Some(function) = block.function {
                by_function[function].push(index);
            }
        }
        Self { all, by_function }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Block<'a>> {
        self.all.iter()
    }

    /// The blocks inside a function or under its label.
    pub fn of(&self, function: usize) -> impl Iterator<Item = &Block<'a>> {
        self.by_function[function].iter().map(|&index| &self.all[index])
    }
}
