//! The order of work: first what the user is waiting for, but no long test so late that cores idle.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

use crate::exec::cache::{Cache, Key};
use crate::select::{Candidate, Urgency};

/// A shorter time may be that of a cache hit, and is too short to matter at the end of a run.
const WORTH_RECORDING: Duration = Duration::from_millis(100);
/// The guess for a test without a recorded time: starting the compiler, and its pace.
const START_MICROSECONDS: u64 = 30_000;
const MICROSECONDS_PER_BYTE: u64 = 4;

/// Microseconds, by [`id_of`] a test.
type Table = BTreeMap<u64, u64>;

/// How long each test took when its commands last ran. One cache entry holds them all.
#[derive(Default)]
pub struct Times {
    known: Table,
    measured: Mutex<Table>,
}

fn table_key() -> Key {
    Key::new("times")
}

/// From the end of the path alone, which is the same in every checkout.
fn id_of(test: &Candidate) -> u64 {
    let names = test.real.iter().rev().take(3);
    let key = names.fold(Key::new("test"), |key, name| key.with(name.as_encoded_bytes()));
    u64::from_le_bytes(key.hash().as_bytes().first_chunk().copied().unwrap_or_default())
}

fn read_table(cache: &Cache) -> Table {
    let bytes = cache.get(&table_key()).unwrap_or_default();
    let (rows, _) = bytes.as_chunks::<8>().0.as_chunks::<2>();
    rows.iter().map(|&[id, time]| (u64::from_le_bytes(id), u64::from_le_bytes(time))).collect()
}

impl Times {
    pub fn load(cache: Option<&Cache>) -> Self {
        Self { known: cache.map(read_table).unwrap_or_default(), ..Self::default() }
    }

    /// The time that a test is expected to take.
    pub fn cost(&self, test: &Candidate) -> u64 {
        let guess = START_MICROSECONDS + test.bytes * MICROSECONDS_PER_BYTE;
        self.known.get(&id_of(test)).copied().unwrap_or(guess)
    }

    pub fn record(&self, test: &Candidate, time: Duration) {
        if time >= WORTH_RECORDING {
            let mut measured = self.measured.lock();
            measured.insert(id_of(test), time.as_micros() as u64);
        }
    }

    pub fn save(self, cache: &Cache) {
        let mut measured = self.measured.into_inner();
        if !measured.is_empty() {
            // Read again, to keep what another run has saved meanwhile.
            let mut table = read_table(cache);
            table.append(&mut measured);
            let numbers = table.into_iter().flat_map(|(id, time)| [id, time]);
            cache.put(&table_key(), &numbers.flat_map(u64::to_le_bytes).collect::<Vec<u8>>());
        }
    }
}

/// The indexes of these tests, in the order in which `jobs` threads take them.
///
/// Urgent tests go shortest first, and the others longest first. A test leaves its place if it
/// would take more than half of the time that is left.
pub fn order(tests: &[(Urgency, u64)], jobs: usize) -> Vec<usize> {
    let (mut longest, mut queue) = (Vec::from_iter(0..tests.len()), Vec::new());
    longest.sort_by_key(|&index| Reverse(tests[index].1));
    let mut wanted = longest.clone();
    wanted.sort_by_key(|&index| match tests[index] {
        (Urgency::None, _) => (Urgency::None, 0),
        urgent => urgent,
    });
    let mut is_taken = vec![false; tests.len()];
    let mut left: u64 = tests.iter().map(|(_, cost)| cost).sum();
    let (mut longest, mut wanted) = (longest.into_iter().peekable(), wanted.into_iter().peekable());
    loop {
        while longest.next_if(|&index| is_taken[index]).is_some() {}
        while wanted.next_if(|&index| is_taken[index]).is_some() {}
        let Some((&long, &next)) = longest.peek().zip(wanted.peek()) else { return queue };
        let is_due = jobs > 1 && !queue.is_empty() && tests[long].1 * 2 > left / jobs as u64;
        let index = if is_due { long } else { next };
        (is_taken[index], left) = (true, left - tests[index].1);
        queue.push(index);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urgent_tests_come_first_and_the_others_longest_first() {
        let mut tests = vec![(Urgency::None, 10); 40];
        tests.extend([
            (Urgency::None, 20),
            (Urgency::Changed, 1),
            (Urgency::FailedLastTime, 9),
            (Urgency::FailedLastTime, 2),
        ]);
        assert_eq!(order(&tests, 2)[..5], [43, 42, 41, 40, 0]);
    }

    #[test]
    fn a_long_test_does_not_wait_for_all_urgent_ones() {
        let mut tests = vec![(Urgency::Changed, 10); 100];
        tests.push((Urgency::None, 200));
        let place = |tests: &[_], jobs| order(tests, jobs).iter().position(|&index| index == 100);
        // 60 short tests are left then, which keep the other thread busy for longer than it takes.
        assert_eq!([place(&tests, 1), place(&tests, 2)], [Some(100), Some(41)]);
        tests[100].1 = 5000;
        assert_eq!(place(&tests, 2), Some(1));
    }
}
