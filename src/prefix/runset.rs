//! A set of RUN lines, as a bit mask.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The members are indexes into [`Agreement::checkers`](super::Agreement::checkers).
/// `&` is the intersection, `|` the union and `-` the difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunSet(u128);

const _: () = assert!(crate::base::limits::SOLVED_RUN_LINES <= u128::BITS as usize);

impl RunSet {
    pub const EMPTY: Self = Self(0);

    pub fn single(run: usize) -> Self {
        Self(1 << run)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, run: usize) -> bool {
        self.intersects(Self::single(run))
    }

    pub fn is_subset(self, other: Self) -> bool {
        (self - other).is_empty()
    }

    pub fn is_proper_subset(self, other: Self) -> bool {
        self != other && self.is_subset(other)
    }

    pub fn intersects(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// In ascending order.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let run = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1; // Clears the lowest bit.
            Some(run)
        })
    }

    /// The positions of the items that are `wanted`.
    pub fn matching<T>(items: &[T], wanted: impl Fn(&T) -> bool) -> Self {
        (0..items.len()).filter(|&run| wanted(&items[run])).collect()
    }
}

impl FromIterator<usize> for RunSet {
    fn from_iter<I: IntoIterator<Item = usize>>(runs: I) -> Self {
        runs.into_iter().fold(Self::EMPTY, |set, run| set | Self::single(run))
    }
}

impl BitOr for RunSet {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for RunSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for RunSet {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RunSet {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}
