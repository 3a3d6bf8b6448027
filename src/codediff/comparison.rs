//! What comparing two bodies yields, whatever their language.

use std::cmp::Ordering;
use std::fmt;

use serde::{Serialize, Serializer};
use strum::{Display, EnumIter};

use super::class::Class;
use super::code::Metrics;

/// Why a change is a regression. `Display` gives the words that follow a number, as in "3 with
/// more calls". The variants' names appear in JSON, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumIter)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    #[strum(to_string = "with more instructions")]
    Instructions,
    #[strum(to_string = "with more spills and reloads")]
    Spills,
    #[strum(to_string = "with more VGPRs")]
    Vgprs,
    #[strum(to_string = "with more calls")]
    Calls,
    #[strum(to_string = "with more loads and stores")]
    MemoryAccesses,
    #[strum(to_string = "with lost flags or attributes")]
    LostFlags,
    #[strum(to_string = "with a higher cost")]
    Cost,
    #[strum(to_string = "with fewer known bits")]
    KnownBits,
    #[strum(to_string = "with more cycles")]
    Cycles,
    #[strum(to_string = "with less throughput")]
    Throughput,
    #[strum(to_string = "with more latency")]
    Latency,
    #[strum(to_string = "with another encoding")]
    Encoding,
    #[strum(to_string = "newly rejected")]
    Rejected,
    #[strum(to_string = "no longer rejected")]
    Accepted,
    #[strum(to_string = "with more scratch memory")]
    Scratch,
    #[strum(to_string = "with more registers")]
    Registers,
    #[strum(to_string = "with more waiting")]
    Waits,
    #[strum(to_string = "with a register for a constant")]
    LostConstant,
    #[strum(to_string = "with swapped operands")]
    SwappedOperands,
    #[strum(to_string = "with a lost fence or wait")]
    LostBarrier,
    #[strum(to_string = "with less occupancy")]
    Occupancy,
}

/// Something that is counted on both sides, and of which less is better.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Figure {
    pub name: &'static str,
    #[serde(serialize_with = "whole_if_possible")]
    pub before: f64,
    #[serde(serialize_with = "whole_if_possible")]
    pub after: f64,
}

fn whole_if_possible<S: Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    match number.fract() == 0.0 {
        true => serializer.serialize_i64(*number as i64),
        false => serializer.serialize_f64(*number),
    }
}

impl Figure {
    pub const INSTRUCTIONS: &str = "instructions";

    pub fn of_counts(name: &'static str, before: usize, after: usize) -> Self {
        Self { name, before: before as f64, after: after as f64 }
    }

    pub fn rose(&self) -> bool {
        self.after > self.before
    }

    pub fn moved(&self) -> bool {
        self.after != self.before
    }

    /// `Larger` or `Smaller`, unless it stayed the same.
    pub fn class(&self) -> Option<Class> {
        match self.after.total_cmp(&self.before) {
            Ordering::Greater => Some(Class::Larger),
            Ordering::Less => Some(Class::Smaller),
            Ordering::Equal => None,
        }
    }

    /// Dividing by the square root of the old figure ranks 20 more on 20 above 40 more on 2000,
    /// and both above 1 more on 2.
    pub fn score(&self) -> f64 {
        (self.after - self.before) / (self.before + 1.0).sqrt()
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} → {}", self.name, self.before, self.after)
    }
}

/// How one body differs from another.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub class: Class,
    /// The first is the size, by which the class is `Larger` or `Smaller`.
    pub figures: Vec<Figure>,
    /// Those of both sides, if they were counted on the way.
    pub metrics: Option<[Metrics; 2]>,
    /// What is worse. It is a regression only if both bodies came from the same input.
    pub reasons: Vec<Reason>,
    /// What the figures do not tell, in a few words each. They may quote the test.
    pub notes: Vec<String>,
    /// How much worse it got, for ranking. It is negative for an improvement.
    pub score: f64,
}

impl Comparison {
    /// One that has only a class.
    pub fn of_class(class: Class) -> Self {
        Self::new(class, Vec::new())
    }

    /// It is ranked by its size.
    pub fn new(class: Class, figures: Vec<Figure>) -> Self {
        let score = figures.first().map_or(0.0, Figure::score);
        Self { class, figures, metrics: None, reasons: Vec::new(), notes: Vec::new(), score }
    }

    pub fn worse_if(&mut self, holds: bool, reason: Reason) {
        self.reasons.extend(holds.then_some(reason));
    }
}

/// What a call costs beyond its instruction, in a score.
pub const CALL_COST: usize = 10;
