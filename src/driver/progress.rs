//! The progress bar, and the names of slow tests. The bar advances by expected cost, since
//! long tests come early.

use std::io::IsTerminal;
use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

use crate::base::platform::from_os;
use crate::exec::process::time_suspended;
use crate::output::{console, one_line};

/// When a test is first named as slow, on a terminal and in a log. Each later time is twice that.
const SLOW_ON_TERMINAL: Duration = Duration::from_secs(10);
const SLOW_IN_LOG: Duration = Duration::from_secs(60);
const TICK: Duration = Duration::from_millis(200);

pub struct Progress<'a> {
    /// Only on a terminal. It clears itself when dropped.
    bar: Option<ProgressBar>,
    total: usize,
    slow_after: Duration,
    start: Instant,
    state: Mutex<State<'a>>,
}

#[derive(Default)]
struct State<'a> {
    done: usize,
    failed: usize,
    running: Vec<Running<'a>>,
}

struct Running<'a> {
    path: &'a Path,
    since: Duration,
    is_slow_after: Duration,
}

impl<'a> Progress<'a> {
    pub fn start(costs: impl ExactSizeIterator<Item = u64>) -> Self {
        let total = costs.len();
        let is_terminal = std::io::stderr().is_terminal();
        let bar = (total > 1 && is_terminal).then(|| {
            let style = ProgressStyle::with_template("{elapsed:>4} [{wide_bar}] {msg}, ETA {eta}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::new(costs.sum())
                .with_style(style.progress_chars("=> "))
                .with_message(format!("0/{total} tests"))
                .with_finish(ProgressFinish::AndClear)
        });
        console::set_bar(bar.clone());
        let slow_after = if is_terminal { SLOW_ON_TERMINAL } else { SLOW_IN_LOG };
        Self { bar, total, slow_after, start: Instant::now(), state: Mutex::default() }
    }

    /// The time since the start, without that spent stopped.
    fn now(&self) -> Duration {
        self.start.elapsed().saturating_sub(time_suspended())
    }

    pub fn begin(&self, path: &'a Path) {
        let test = Running { path, since: self.now(), is_slow_after: self.slow_after };
        self.state.lock().running.push(test);
    }

    pub fn end(&self, path: &Path, cost: u64, fails: bool) {
        let mut state = self.state.lock();
        state.running.retain(|test| !std::ptr::eq(test.path, path));
        state.done += 1;
        state.failed += usize::from(fails);
        let Some(bar) = &self.bar else { return };
        let message = match (state.done, state.failed) {
            (done, 0) => format!("{done}/{} tests", self.total),
            (done, failed) => format!("{done}/{} tests, {failed} to look at", self.total),
        };
        drop(state);
        bar.set_message(message);
        bar.inc(cost);
    }

    /// Keeps the bar moving and names slow tests, until every sender of `working` is gone.
    pub fn watch(&self, working: Receiver<()>) {
        while working.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
            // While a question waits for its answer, so does the test that asks.
            let waiting_since = self.now();
            console::wait_for_turn();
            let waited = self.now().saturating_sub(waiting_since);
            self.state.lock().running.iter_mut().for_each(|test| test.since += waited);
            self.bar.iter().for_each(ProgressBar::tick);
            self.newly_slow(self.now()).iter().for_each(|line| console::say(line));
        }
    }

    fn newly_slow(&self, now: Duration) -> Vec<String> {
        let mut state = self.state.lock();
        let is_due = |test: &&mut Running| now.saturating_sub(test.since) >= test.is_slow_after;
        let describe = |test: &mut Running| {
            let seconds = test.is_slow_after.as_secs();
            test.is_slow_after *= 2;
            format!("slow, over {seconds} s: {}", one_line(&from_os(test.path)))
        };
        state.running.iter_mut().filter(is_due).map(describe).collect()
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        console::set_bar(None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_test_is_named_each_time_that_its_time_doubles() {
        let progress = Progress::start([1].into_iter());
        let path = Path::new("a.ll");
        progress.begin(path);
        let named_at =
            |times: u32| progress.newly_slow(progress.now() + progress.slow_after * times);
        assert_eq!([0, 1, 1, 2, 3].map(|times| named_at(times).len()), [0, 1, 0, 1, 0]);
        assert!(named_at(4)[0].ends_with(" s: a.ll"));
        progress.end(path, 1, false);
        assert!(named_at(100).is_empty());
    }
}
