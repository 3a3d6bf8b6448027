//! Compares what an analysis prints: the cost model's costs, known bits, or else just text.

use super::comparison::{Comparison, Figure, Reason};
use super::language::{class_of_text, pair_by_key};
use crate::base::text::count;

/// The kinds of cost, in the order in which `-cost-kind=all` prints them.
const KINDS: [&str; 4] = ["cost", "CodeSize cost", "Lat cost", "SizeLat cost"];
const UNKNOWN_BITS: &str = "unknown bits";

/// What is said of one instruction.
#[derive(Clone, Copy, Debug)]
struct Entry<'a> {
    /// The instruction or, if it has a result, as much as names that.
    subject: &'a str,
    /// One for each kind. An invalid cost is infinite.
    costs: [f64; KINDS.len()],
    is_bits: bool,
}

impl<'a> Entry<'a> {
    fn read(line: &'a str) -> Option<Self> {
        if let Some((subject, bits)) = line.split_once(" KnownBits:") {
            let unknown = bits.matches('?').count() as f64;
            return Some(Self { subject, costs: [unknown; KINDS.len()], is_bits: true });
        }
        let (said, instruction) = line.split_once(" for")?;
        let invalid = || said.ends_with("Invalid cost").then_some("Invalid");
        let words = || said.split_once("ost of ").or_else(|| said.split_once("osts of "));
        let mut numbers =
            words().map(|(_, numbers)| numbers).or_else(invalid)?.split(' ').map(|word| match word
                .rsplit(':')
                .next()?
            {
                "Invalid" => Some(f64::INFINITY),
                number => number.parse::<u32>().ok().map(f64::from),
            });
        let mut costs = [numbers.next()??; KINDS.len()];
        for (cost, number) in costs[1..].iter_mut().zip(numbers.flatten()) {
            *cost = number;
        }
        let instruction = instruction.trim_start_matches(" instruction").trim_start_matches(':');
        let subject = instruction.split(" = ").next()?.trim();
        Some(Self { subject, costs, is_bits: false })
    }

    fn exceeds(&self, other: &Self) -> bool {
        self.costs.iter().zip(other.costs).any(|(own, other)| *own > other)
    }

    fn is_valid(&self) -> bool {
        self.costs.iter().all(|cost| cost.is_finite())
    }
}

fn entries<'a>(lines: &[&'a str]) -> Vec<Entry<'a>> {
    lines.iter().filter_map(|line| Entry::read(line)).collect()
}

/// Only instructions that both sides have are compared, so that a new one is no rise.
pub fn compare(old: &[&str], new: &[&str]) -> Comparison {
    let pairs = pair_by_key(&entries(old), &entries(new), |entry| entry.subject);
    let Some(&(Entry { is_bits, .. }, _)) = pairs.first() else {
        return Comparison::of_class(class_of_text(old, new));
    };
    let total = |kind: usize| {
        let costs = pairs.iter().map(|(old, new)| (old.costs[kind], new.costs[kind]));
        let valid = costs.filter(|(old, new)| old.is_finite() && new.is_finite());
        let (before, after) = valid.fold((0.0, 0.0), |sum, own| (sum.0 + own.0, sum.1 + own.1));
        Figure { name: if is_bits { UNKNOWN_BITS } else { KINDS[kind] }, before, after }
    };
    let size = (0..KINDS.len()).map(total).find(Figure::moved).unwrap_or_else(|| total(0));
    let class = size.class().unwrap_or_else(|| class_of_text(old, new));
    let mut found = Comparison::new(class, vec![size]);

    let number = |holds: fn(&Entry, &Entry) -> bool| {
        pairs.iter().filter(|(old, new)| holds(old, new)).count()
    };
    let rose = number(|old, new| new.exceeds(old));
    found.worse_if(rose > 0, if is_bits { Reason::KnownBits } else { Reason::Cost });
    let counts = [
        (rose, "rose"),
        (number(|old, new| old.is_valid() && !new.is_valid()), "became invalid"),
        (number(|old, new| old.exceeds(new)), "fell"),
    ];
    let told = counts.into_iter().filter(|(number, _)| *number > 0 && !is_bits);
    found.notes.extend(told.map(|(number, verb)| format!("{} {verb}", count(number, "cost"))));
    found
}
