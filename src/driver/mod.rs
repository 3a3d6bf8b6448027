//! Works through a selection on several threads, and reports on it.

mod collector;
mod progress;
mod schedule;
mod spool;
mod tools;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, Sender};
use std::time::Instant;

use parking_lot::Mutex;

use crate::base::diagnostic::{Code, Diagnostic, Stop};
use crate::exec::{Runner, process};
use crate::output::{self, Format, Record, Style, console};
use crate::pipeline::job::{Environment, Selected};
use crate::pipeline::outcome::{Outcome, Status};
use crate::select::{Candidate, Selection};
use collector::Collector;
use progress::Progress;
use schedule::Times;
pub use tools::toolchains_of;

/// As much as a main thread has, so that how deep an input may nest does not depend on `-j`.
const STACK_BYTES: usize = 8 << 20;

/// Has the last word on a record before it is counted.
pub type Judge<'a> = &'a (dyn Fn(&Candidate, &mut Record) + Sync);

pub struct Batch<'a> {
    /// `None` for a command that runs no tool.
    pub env: Option<&'a Environment>,
    pub jobs: usize,
    pub fail_fast: bool,
    pub format: Format,
    pub style: Style,
}

impl Batch<'_> {
    /// Does `work` on each test, prints the results and gives the exit status.
    pub fn run(
        &self,
        selection: &Selection,
        work: impl Fn(&Selected) -> Outcome + Sync,
        judge: Option<Judge>,
    ) -> Result<u8, Stop> {
        if self.format == Format::Markdown {
            let message = "only `recheck report` writes Markdown";
            let help = "use --output-format text, json, junit or github";
            return Err(Diagnostic::error(Code::BadOption, message).help(help).into());
        }
        let start = Instant::now();
        process::stop_on_interrupt().map_err(|error| {
            Diagnostic::error(Code::Io, format!("cannot watch for Ctrl-C: {error}"))
        })?;
        if let Some(env) = self.env {
            tools::announce(env, selection);
        }
        // A command that runs nothing is too quick to be watched.
        let is_live = self.format == Format::Text && self.env.is_some() && console::is_watched();
        let collector = Mutex::new(Collector::new(self.format.reporter(&self.style), is_live));
        let done = self.drive(selection, &work, judge, &|record| collector.lock().push(record));
        process::die_on_interrupt();
        let mut collector = collector.into_inner();
        for outcome in &selection.missing {
            collector.push(&Record::new(outcome.clone(), true));
        }
        let summary = collector.finish(|summary| {
            summary.not_run = selection.tests.len() - done;
            summary.interrupted_by = process::interruption();
            summary.has_relinked_tool = self.env.is_some_and(tools::report_relinked);
            summary.hand_written =
                self.style.takes_others.map_or(0, |_| selection.of_other_kind.len());
        })?;
        let time = self.env.map_or_else(|| start.elapsed(), |env| env.runner.elapsed());
        let time = time.saturating_sub(process::time_suspended());
        output::closing_lines(&summary, &self.style, time)
            .iter()
            .for_each(|line| console::say(line));
        Ok(summary.exit_status())
    }

    /// Gives `collect` a record for each test that it gets to, and counts those.
    fn drive(
        &self,
        selection: &Selection,
        work: &(dyn Fn(&Selected) -> Outcome + Sync),
        judge: Option<Judge>,
        collect: &(dyn Fn(&Record) + Sync),
    ) -> usize {
        let cache = self.env.and_then(|env| env.runner.cache.as_ref());
        let times = Times::load(cache.filter(|_| selection.tests.len() > 1));
        let queue = times.longest_first(&selection.tests);
        let progress = Progress::start(queue.iter().map(|(_, cost)| *cost));
        let (next, done, halted) =
            (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
        let driver = |_working: Sender<()>| {
            while !halted.load(Ordering::Relaxed) && process::interruption().is_none() {
                let Some(&(test, cost)) = queue.get(next.fetch_add(1, Ordering::Relaxed)) else {
                    break;
                };
                let suspended = process::time_suspended();
                progress.begin(&test.path);
                let is_singled_out = test.is_named || selection.is_of_failures;
                let mut record = Record::new(attempt(selection, test, work), is_singled_out);
                let spent = Runner::take_time_spent();
                // Ctrl-C has killed its commands, so only a write is a fact about the test.
                if process::interruption().is_some() && record.status != Status::Updated {
                    break;
                }
                if process::time_suspended() == suspended {
                    times.record(test, spent);
                }
                judge.inspect(|judge| judge(test, &mut record));
                halted.fetch_or(self.fail_fast && record.fails, Ordering::Relaxed);
                progress.end(&test.path, cost, record.fails);
                collect(&record);
                done.fetch_add(1, Ordering::Relaxed);
            }
        };
        std::thread::scope(|scope| {
            let (working, watched) = mpsc::channel();
            let progress = &progress;
            // If a thread cannot be had, the others do without it.
            let _ =
                std::thread::Builder::new().spawn_scoped(scope, move || progress.watch(watched));
            for _ in 1..self.jobs.min(queue.len()) {
                let (thread, working) = (std::thread::Builder::new(), working.clone());
                let _ = thread.stack_size(STACK_BYTES).spawn_scoped(scope, move || driver(working));
            }
            driver(working);
        });
        if let Some(cache) = cache {
            times.save(cache);
            cache.trim();
        }
        done.into_inner()
    }
}

/// The outcome of one test, even if the work panics.
fn attempt(
    selection: &Selection,
    test: &Candidate,
    work: &dyn Fn(&Selected) -> Outcome,
) -> Outcome {
    let failed = |diagnostic| Outcome::new(test.path.clone(), Status::Error, vec![diagnostic]);
    let selected = match selection.load(test) {
        Ok(selected) => selected,
        Err(stop) => return failed(*stop),
    };
    catch_unwind(AssertUnwindSafe(|| work(&selected))).unwrap_or_else(|payload| {
        let why = (payload.downcast_ref::<String>().map(String::as_str))
            .or_else(|| payload.downcast_ref::<&str>().copied());
        failed(
            Diagnostic::error(Code::Internal, "recheck hit a bug of its own on this test")
                .detail(why.unwrap_or_default())
                .help("please report it, with the test"),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::select::{Query, Source, Wanted};

    #[test]
    fn a_panic_costs_one_test() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["a.ll", "b.ll", "c.ll"].map(|name| folder.path().join(name)).to_vec();
        paths.iter().for_each(|path| std::fs::write(path, "").unwrap());
        let query = Query {
            source: Source::Paths,
            paths,
            wanted: Wanted::Generated,
            sift_named: false,
            allow_empty: false,
            shard: None,
            jobs: 1,
        };
        let (format, style) = (Format::Text, Style::default());
        let batch = Batch { env: None, jobs: 2, fail_fast: false, format, style };
        let work = |test: &Selected| {
            assert!(!test.path.ends_with("b.ll"), "no b");
            Outcome::new(test.path.clone(), Status::Updated, Vec::new())
        };
        let (selection, records) = (Selection::of(&query, None).unwrap(), Mutex::new(Vec::new()));
        batch.drive(&selection, &work, None, &|record| records.lock().push(record.clone()));
        let mut records = records.into_inner();
        records.sort_by_key(|record| record.path.clone());
        let statuses: Vec<Status> = records.iter().map(|record| record.status).collect();
        assert_eq!(statuses, [Status::Updated, Status::Error, Status::Updated]);
        assert_eq!(records[1].diagnostics[0].detail, ["no b"]);
    }
}
