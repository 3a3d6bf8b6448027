//! The order of work: longest first, so that no core idles while the last long test finishes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

use crate::exec::cache::{Cache, Key};
use crate::select::Candidate;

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

    /// The indexes of the tests, with their expected cost.
    pub fn longest_first(&self, tests: &[Candidate]) -> Vec<(usize, u64)> {
        let guess = |test: &Candidate| START_MICROSECONDS + test.bytes * MICROSECONDS_PER_BYTE;
        let cost = |test| self.known.get(&id_of(test)).copied().unwrap_or_else(|| guess(test));
        let mut queue: Vec<_> = tests.iter().map(cost).enumerate().collect();
        queue.sort_by_key(|&(_, cost)| Reverse(cost));
        queue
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
