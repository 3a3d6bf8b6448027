//! The progress bar. It advances by expected cost, since the longest tests come first.

use std::io::IsTerminal;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

pub struct Progress {
    /// Only on a terminal. It clears itself when dropped.
    bar: Option<ProgressBar>,
    total: usize,
    done_and_failed: Mutex<(usize, usize)>,
}

impl Progress {
    pub fn start(costs: impl ExactSizeIterator<Item = u64>) -> Self {
        let total = costs.len();
        let bar = (total > 1 && std::io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{elapsed:>4} [{wide_bar}] {msg}, ETA {eta}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = ProgressBar::new(costs.sum())
                .with_style(style.progress_chars("=> "))
                .with_message(format!("0/{total} tests"))
                .with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        });
        Self { bar, total, done_and_failed: Mutex::default() }
    }

    pub fn advance(&self, cost: u64, fails: bool) {
        let Some(bar) = &self.bar else { return };
        let mut counts = self.done_and_failed.lock();
        *counts = (counts.0 + 1, counts.1 + usize::from(fails));
        bar.set_message(match *counts {
            (done, 0) => format!("{done}/{} tests", self.total),
            (done, failed) => format!("{done}/{} tests, {failed} to look at", self.total),
        });
        bar.inc(cost);
    }
}
