//! Takes each record to its output format and into the summary: at once on a terminal, and
//! otherwise at the end, in the order of the paths.

use super::spool::Spool;
use crate::base::diagnostic::Halt;
use crate::output::{Record, Reporter, Summary, console};

pub struct Collector<'a> {
    reporter: Box<dyn Reporter + 'a>,
    /// `None` if records are shown as they come.
    spool: Option<Spool>,
    summary: Summary,
}

impl<'a> Collector<'a> {
    pub fn new(reporter: Box<dyn Reporter + 'a>, is_live: bool) -> Self {
        Self { reporter, spool: (!is_live).then(Spool::default), summary: Summary::default() }
    }

    pub fn push(&mut self, record: &Record) {
        if let Some(spool) = &mut self.spool {
            return spool.push(record);
        }
        self.summary.add(record);
        if self.reporter.shows(record) {
            // A terminal that has gone away is no reason to stop work on the other tests.
            let _ =
                console::exclusively(|| console::print(|out| self.reporter.record(record, out)));
        }
    }

    /// Writes what is left. `complete` adds what is known of the run as a whole.
    pub fn finish(self, complete: impl FnOnce(&mut Summary)) -> Result<Summary, Halt> {
        let Self { mut reporter, spool, mut summary } = self;
        complete(&mut summary);
        console::print(|out| {
            for record in spool.into_iter().flat_map(Spool::into_sorted) {
                let record = record?;
                summary.add(&record);
                reporter.record(&record, out)?;
            }
            reporter.finish(&summary, out)
        })?;
        Ok(summary)
    }
}
