//! A set of RUN lines, as a bit mask.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// The members are indexes into [`Agreement::checkers`](super::Agreement::checkers).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunSet(u128);

const _: () = assert!(crate::base::limits::SOLVED_RUN_LINES <= u128::BITS as usize);

impl RunSet {
    pub const EMPTY: Self = Self(0);

    pub fn one(run: usize) -> Self {
        Self(1 << run)
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn has(self, run: usize) -> bool {
        self.meets(Self::one(run))
    }

    pub fn is_within(self, other: Self) -> bool {
        (self - other).is_empty()
    }

    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let run = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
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
        runs.into_iter().fold(Self::EMPTY, |set, run| set | Self::one(run))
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
