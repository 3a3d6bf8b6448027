//! Compares two bodies of IR.

mod flags;
mod line;
mod token;

pub use flags::is_flag;

use foldhash::HashMap;
pub use line::{FUNCTION_ATTRIBUTES, attribute_group, is_global, opcode};
use line::{Line, Role};
use token::Token;

use super::class::Class;
use super::code::{Metrics, Source, hash};
use super::comparison::{CALL_COST, Comparison, Figure, Reason};
use crate::base::text::list;

#[derive(Clone, Copy, Default)]
struct Counts {
    instructions: usize,
    calls: usize,
    loads: usize,
    stores: usize,
    blocks: usize,
}

impl Counts {
    fn of(lines: &[Line]) -> Self {
        let mut counts = Self::default();
        for line in lines {
            // An entry block without a name has no label.
            let opens_entry = line.role == Role::Instruction && counts.blocks == 0;
            counts.blocks += usize::from(line.role == Role::Label || opens_entry);
            counts.instructions += usize::from(line.role == Role::Instruction);
            counts.calls += usize::from(line.is_call());
            counts.loads += usize::from(line.opcode == "load");
            counts.stores += usize::from(line.opcode == "store");
        }
        counts
    }

    fn accesses(self) -> usize {
        self.loads + self.stores
    }

    fn cost(self) -> usize {
        self.instructions + self.accesses() + CALL_COST * self.calls
    }
}

/// Without comments and empty lines.
fn read<'a>(patterns: &[&'a str]) -> Vec<Line<'a>> {
    let lines = patterns.iter().map(|pattern| Line::read(pattern));
    lines.filter(|line| line.role != Role::Other || !line.tokens.is_empty()).collect()
}

pub fn compare(old: &[&str], new: &[&str]) -> Comparison {
    let (old_lines, new_lines) = (read(old), read(new));
    let (old, new) = (Counts::of(&old_lines), Counts::of(&new_lines));
    let size = Figure::of_counts(Figure::INSTRUCTIONS, old.instructions, new.instructions);
    let class = size.class().unwrap_or_else(|| class_at_same_size(&old_lines, &new_lines));
    let figures = vec![
        size,
        Figure::of_counts("calls", old.calls, new.calls),
        Figure::of_counts("loads", old.loads, new.loads),
        Figure::of_counts("stores", old.stores, new.stores),
        Figure::of_counts("blocks", old.blocks, new.blocks),
    ];
    let metrics = |own: Counts| Metrics { instructions: own.instructions, ..Metrics::default() };
    let mut found =
        Comparison { metrics: Some([old, new].map(metrics)), ..Comparison::new(class, figures) };
    if matches!(class, Class::Comments | Class::Renamed | Class::Reordered) {
        return found;
    }
    let lost = flags::lost(&old_lines, &new_lines);
    found.score = Figure::of_counts("cost", old.cost(), new.cost() + lost.len()).score();
    found.worse_if(size.rose(), Reason::Instructions);
    found.worse_if(new.calls > old.calls, Reason::Calls);
    found.worse_if(new.accesses() > old.accesses(), Reason::MemoryAccesses);
    found.worse_if(!lost.is_empty(), Reason::LostFlags);
    found.notes.extend((!lost.is_empty()).then(|| format!("lost {}", list(lost))));
    found
}

/// What a function loses of its attribute group is told with that function.
pub fn compare_globals(old: &[&str], new: &[&str]) -> Comparison {
    Comparison::of_class(class_at_same_size(&read(old), &read(new)))
}

fn class_at_same_size(old: &[Line], new: &[Line]) -> Class {
    fn code<'a>(line: &Line<'a>) -> impl Iterator<Item = &'a str> + use<'a> {
        line.text.split_ascii_whitespace().take_while(|word| !word.starts_with(';'))
    }
    if old.len() != new.len() {
        return Class::Other;
    }
    if old.iter().zip(new).all(|(old, new)| old.text == new.text || code(old).eq(code(new))) {
        return Class::Comments;
    }
    let (old, new) = (Digest::of(old), Digest::of(new));
    if old.in_order == new.in_order {
        Class::Renamed
    } else if old.in_any_order == new.in_any_order {
        Class::Reordered
    } else {
        Class::Other
    }
}

/// Hashes of a body in which no name that it defines plays a part.
#[derive(Default)]
struct Digest {
    /// A name counts by the place of its definition.
    in_order: u64,
    /// A value counts by what computes it, and the inputs of a phi may have any order.
    in_any_order: u64,
}

impl Digest {
    fn of(lines: &[Line]) -> Self {
        // For each name, its place and its value. A result has none until its line is reached.
        let mut defined: HashMap<u64, (usize, u64)> = HashMap::default();
        let mut fixed = 0..;
        for line in lines {
            let arguments = line.names().filter(|_| line.role == Role::Header);
            for name in arguments.chain(line.defines) {
                let value = if line.role == Role::Instruction { None } else { fixed.next() };
                let entry = (defined.len(), hash(value));
                defined.entry(name).or_insert(entry);
            }
        }
        let mut digest = Self::default();
        for line in lines {
            let is_phi = line.tokens.first() == Some(&Token::Text("phi"));
            let (mut value, mut input) = (0_u64, 0);
            digest.in_order = hash((digest.in_order, line.role as u8));
            for token in &line.tokens {
                let known = match token {
                    Token::Name(name) => defined.get(name).copied(),
                    _ => None,
                };
                let (place, own) =
                    known.map_or_else(|| (hash(token), hash(token)), |(at, own)| (hash(at), own));
                digest.in_order = hash((digest.in_order, place));
                match token {
                    Token::Text("[") if is_phi => {
                        value = value.wrapping_add(std::mem::take(&mut input))
                    }
                    Token::Text("," | "]") if is_phi => {}
                    _ => input = hash((input, own)),
                }
            }
            let value = hash(value.wrapping_add(input));
            digest.in_any_order = digest.in_any_order.wrapping_add(value);
            let result = line.defines.filter(|_| line.role == Role::Instruction);
            if let Some((_, own)) = result.and_then(|name| defined.get_mut(&name)) {
                *own = value;
            }
        }
        digest
    }
}

/// Those of each line. An argument counts by its place.
pub fn sources(patterns: &[&str]) -> Vec<Vec<Source>> {
    let lines = Vec::from_iter(patterns.iter().map(|pattern| Line::read(pattern)));
    let arguments = lines.iter().filter(|line| line.role == Role::Header).flat_map(Line::names);
    let mut defined = HashMap::from_iter(arguments.zip((0..).map(Source::Outside)));
    let results = lines.iter().enumerate().filter_map(|(at, line)| Some((line.defines?, at)));
    defined.extend(results.map(|(name, at)| (name, Source::Line(at))));
    let source = |name| defined.get(&name).copied().unwrap_or(Source::Outside(name));
    lines.iter().map(|line| line.names().map(source).collect()).collect()
}

pub fn hash_without_names(pattern: &str) -> u64 {
    let line = Line::read(pattern);
    line.tokens.iter().fold(line.role as u64, |sum, token| match token {
        Token::Name(_) => hash(sum),
        _ => hash((sum, token)),
    })
}
