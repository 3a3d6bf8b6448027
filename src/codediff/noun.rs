//! What the things that changed are called.

use std::fmt;
use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, EnumIter, IntoEnumIterator};

use super::units::OUTSIDE;
use crate::base::text::count;
use crate::model::Unit;
use crate::model::coverage::UnitKind;

/// The variants' names appear in JSON, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Display, EnumCount, EnumIter)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Noun {
    Function,
    #[strum(to_string = "global section")]
    Globals,
    #[strum(to_string = "code region")]
    Region,
    Statement,
    /// The hand-written checks that belong to no function.
    #[strum(to_string = "hand-written section")]
    Outside,
}

impl Noun {
    pub fn of(unit: Unit) -> Self {
        match unit.kind {
            _ if unit == OUTSIDE => Self::Outside,
            UnitKind::Function => Self::Function,
            UnitKind::Global => Self::Globals,
            UnitKind::Block => Self::Region,
            UnitKind::Statement => Self::Statement,
        }
    }
}

/// How many there are of each. It prints as `3 functions and 1 statement`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts([usize; Noun::COUNT]);

impl Counts {
    pub fn add(&mut self, noun: Noun) {
        self.0[noun as usize] += 1;
    }

    pub fn total(&self) -> usize {
        self.0.iter().sum()
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own += other);
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = Noun::iter().zip(self.0).filter(|(_, number)| *number > 0);
        let parts: Vec<_> = found.map(|(noun, number)| count(number, &noun.to_string())).collect();
        match parts.split_last() {
            None => f.write_str("0 functions"),
            Some((only, [])) => f.write_str(only),
            Some((last, others)) => write!(f, "{} and {last}", others.join(", ")),
        }
    }
}
