//! Splits a selection between machines.

use std::str::FromStr;

use crate::base::text::encode;

/// One of `count` parts, numbered from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    number: u64,
    count: u64,
}

impl Shard {
    /// Depends on the name alone, so adding a test moves no other, and each shard's cache stays warm.
    pub fn holds(self, portable_name: &str) -> bool {
        let hash = blake3::hash(&encode(portable_name));
        let leading = hash.as_bytes().first_chunk().copied().unwrap_or_default();
        u64::from_le_bytes(leading) % self.count + 1 == self.number
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        (text.split_once('/'))
            .and_then(|(k, n)| Some(Self { number: k.parse().ok()?, count: n.parse().ok()? }))
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("give K/N with K from 1 to N, such as 2/4")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_split_never_changes() {
        // BLAKE3's published hash of the empty input starts with the byte 0xaf, which is 175.
        assert!("176/256".parse::<Shard>().unwrap().holds(""));
    }

    #[test]
    fn numbers_outside_the_range_are_refused() {
        for text in ["0/4", "5/4", "1/0", "1", "a/b", "-1/2"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }
}
