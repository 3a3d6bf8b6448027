//! Pairs the lines of an old block with those of a new one, as LLVM's scripts do.

use std::collections::HashMap;
use std::hash::Hash;

/// Indexes of equal lines, rising on both sides. Lines that repeat often are left out, which keeps
/// the number of pairs to consider within twice the number of lines.
pub fn equal_lines<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    // Lines are numbered by their first place in the old block, and counted on each side.
    let mut numbers = HashMap::with_capacity(old.len());
    let mut counts: Vec<[usize; 2]> = Vec::new();
    let number_old = |line| {
        let number = *numbers.entry(line).or_insert(counts.len());
        counts.resize(counts.len().max(number + 1), [0, 0]);
        counts[number][0] += 1;
        number
    };
    let old: Vec<usize> = old.iter().map(number_old).collect();
    let mut places: Vec<(usize, usize)> =
        (0..new.len()).filter_map(|at| Some((*numbers.get(&new[at])?, at))).collect();
    places.iter().for_each(|&(number, _)| counts[number][1] += 1);
    places.sort_unstable();

    let pairs_of = |number: usize| counts[number][0] * counts[number][1];
    let mut rarest_first: Vec<usize> = (0..counts.len()).collect();
    rarest_first.sort_by_key(|&number| pairs_of(number));
    let mut is_used = vec![false; counts.len()];
    let mut room = 2 * (old.len() + new.len());
    for number in rarest_first {
        let Some(left) = room.checked_sub(pairs_of(number)) else { break };
        (room, is_used[number]) = (left, true);
    }
    let pairs = old.iter().enumerate().filter(|(_, n)| is_used[**n]).flat_map(|(at, &number)| {
        let first = places.partition_point(|&(other, _)| other < number);
        places[first..first + counts[number][1]].iter().rev().map(move |&(_, place)| (at, place))
    });
    longest_chain(&pairs.collect::<Vec<_>>())
}

/// The longest subsequence that rises in the second index. Of equals, the latest pair wins.
fn longest_chain(pairs: &[(usize, usize)]) -> Vec<(usize, usize)> {
    let mut ends: Vec<usize> = Vec::new();
    let mut before = Vec::with_capacity(pairs.len());
    for (index, &(_, place)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < place);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |&index| before[index]);
    let mut chain: Vec<_> = backwards.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moved_and_repeated_lines() {
        assert_eq!(equal_lines(b"abcd", b"dabxc"), [(0, 1), (1, 2), (2, 4)]);
        assert_eq!(equal_lines(b"aa", b"aa"), [(0, 0), (1, 1)]);
        assert_eq!(equal_lines(b"aaaaab", b"aaaaab"), [(5, 5)]);
    }
}
