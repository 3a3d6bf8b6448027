//! Holds records until all are in, without holding their messages and patches in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use crate::output::Record;

/// What is kept in memory. A small run never touches the disk.
const MEMORY_BYTES: usize = 4 << 20;

enum Place {
    Memory(Vec<u8>),
    Disk { offset: u64, length: usize },
}

struct Entry {
    path: String,
    /// The record as JSON, then its patch.
    place: Place,
    patch_length: usize,
}

#[derive(Default)]
pub struct Spool {
    entries: Vec<Entry>,
    in_memory: usize,
    file: Option<File>,
}

impl Spool {
    pub fn push(&mut self, record: &Record) {
        let mut bytes = serde_json::to_vec(record).unwrap_or_default();
        bytes.extend_from_slice(&record.patch);
        let length = bytes.len();
        // With a full disk, using memory is better than losing the report.
        let offset = (self.in_memory + length > MEMORY_BYTES).then(|| self.append(&bytes).ok());
        let place = match offset.flatten() {
            Some(offset) => Place::Disk { offset, length },
            None => {
                self.in_memory += length;
                Place::Memory(bytes)
            }
        };
        self.entries.push(Entry {
            path: record.path.clone(),
            place,
            patch_length: record.patch.len(),
        });
    }

    fn file(&mut self) -> io::Result<&mut File> {
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        Ok(self.file.insert(file))
    }

    fn append(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let file = self.file()?;
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes).map(|()| offset)
    }

    fn read(&mut self, entry: Entry) -> io::Result<Record> {
        let mut bytes = match entry.place {
            Place::Memory(bytes) => bytes,
            Place::Disk { offset, length } => {
                let (file, mut bytes) = (self.file()?, vec![0; length]);
                file.seek(SeekFrom::Start(offset))?;
                file.read_exact(&mut bytes)?;
                bytes
            }
        };
        let patch = bytes.split_off(bytes.len() - entry.patch_length);
        Ok(Record { patch, ..serde_json::from_slice(&bytes)? })
    }

    /// The records, in the order of their paths.
    pub fn into_sorted(mut self) -> impl Iterator<Item = io::Result<Record>> {
        let mut entries = std::mem::take(&mut self.entries);
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        entries.into_iter().map(move |entry| self.read(entry))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pipeline::outcome::{Action, Outcome};

    #[test]
    fn patches_past_the_budget_go_to_disk_and_come_back_in_order() {
        let patch = |n: u8| vec![0xf0 + n; MEMORY_BYTES / 2];
        let mut spool = Spool::default();
        for n in [3, 1, 4, 0, 2] {
            let outcome = Outcome::new(n.to_string().as_ref(), Action::None, Vec::new());
            spool.push(&Record { patch: patch(n), ..Record::new(outcome, false) });
        }
        assert!(spool.in_memory <= MEMORY_BYTES);
        let is_whole = |(n, record): (u8, io::Result<Record>)| {
            record.is_ok_and(|r| r.path == n.to_string() && r.patch == patch(n))
        };
        assert_eq!((0..).zip(spool.into_sorted()).map(is_whole).collect::<Vec<_>>(), [true; 5]);
    }
}
