//! Works through a selection, and reports on it.
//!
//! A run has one pool of `-j` threads. Each takes tests from one queue, and runs their commands
//! itself. Once the queue is empty, they take RUN lines from the tests that are left. The main
//! thread only shows the progress.

mod collector;
mod progress;
mod schedule;
mod spool;
mod tools;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Instant;

use parking_lot::Mutex;

use crate::base::diagnostic::{Code, Diagnostic, Halt};
use crate::base::platform::from_os;
use crate::exec::{CANCEL, process};
use crate::output::proposals::Proposals;
use crate::output::{self, Format, Record, Style, console};
use crate::pipeline::job::{Environment, Selected};
use crate::pipeline::outcome::{Outcome, Status};
use crate::select::{Candidate, Selection, Urgency, remember_verdicts};
use collector::Collector;
use progress::Progress;
use schedule::Times;
pub use tools::toolchains_of;

/// As much as a main thread has, so that how deep an input may nest does not depend on `-j`.
const STACK_BYTES: usize = 8 << 20;

/// Starts the run's one pool.
pub fn start_threads(jobs: usize) -> Result<(), Halt> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES);
    match pool.build_global() {
        // Any other error says that a program which calls recheck has a pool already.
        Err(error) if std::error::Error::source(&error).is_some() => {
            let message = format!("cannot start {jobs} threads: {error}");
            Err(Diagnostic::error(Code::Io, message).help("lower -j").fail())
        }
        _ => Ok(()),
    }
}

/// Has the last word on a record before it is counted. A test that was not found has no candidate.
pub type Judge<'a> = &'a (dyn Fn(Option<&Candidate>, &mut Record) + Sync);

/// What is done to each test.
pub type Work<'a> = Box<dyn Fn(&Selected) -> Outcome + Sync + 'a>;

/// Decides on a run's proposals, and gives what is then done to their tests, if anything.
pub type Review<'a> = &'a dyn Fn(&Proposals) -> Option<Work<'a>>;

pub struct Batch<'a> {
    pub env: &'a Environment,
    pub runs_tests: bool,
    pub warns_of_old_build: bool,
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
    ) -> Result<u8, Halt> {
        self.run_reviewed(selection, &work, judge, None)
    }

    /// The same, but a test with open proposals is reported only after `review`.
    pub fn run_reviewed(
        &self,
        selection: &Selection,
        work: &(dyn Fn(&Selected) -> Outcome + Sync),
        judge: Option<Judge>,
        review: Option<Review>,
    ) -> Result<u8, Halt> {
        if self.format == Format::Markdown {
            let message = "only `recheck report` writes Markdown";
            let help = "use --output-format text, json, junit or github";
            return Err(Diagnostic::error(Code::BadOption, message).help(help).fail());
        }
        let env = self.env;
        watch_for_interrupt()?;
        if self.runs_tests {
            tools::announce(env, selection);
        }
        // A command that runs nothing is too quick to be watched.
        let is_live = self.format == Format::Text && self.runs_tests && console::is_watched();
        let collector = Mutex::new(Collector::new(self.format.reporter(&self.style), is_live));
        let (held, is_reviewed) = (Mutex::new(BTreeMap::new()), review.is_some());
        let collect = |index: usize, record: Record| {
            if is_reviewed && record.proposals.iter().any(|proposal| !proposal.is_accepted) {
                held.lock().insert(index, record);
            } else {
                collector.lock().push(&record);
            }
        };
        let mut verdicts = self.drive(selection, &|_| true, work, judge, &collect);
        let (mut held, mut proposals) = (held.into_inner(), Proposals::default());
        held.values().for_each(|record| proposals.add(record));
        if let Some(work) = review
            .filter(|_| !held.is_empty() && CANCEL.signal().is_none())
            .and_then(|ask| ask(&proposals))
        {
            let collect = |_, record: Record| collector.lock().push(&record);
            let again =
                self.drive(selection, &|index| held.contains_key(&index), &work, judge, &collect);
            held.retain(|&index, _| {
                again[index].inspect(|&fails| verdicts[index] = Some(fails)).is_none()
            });
        }
        held.values().for_each(|record| collector.lock().push(record));
        // A test that was not reached is not known to pass.
        let as_failing =
            |(test, fails): (&Candidate, &Option<bool>)| (test.real.clone(), fails.unwrap_or(true));
        let remember = || {
            remember_verdicts(
                env,
                &Vec::from_iter(selection.tests.iter().zip(&verdicts).map(as_failing)),
            )
        };
        let red_folder = self.style.wants_green.then(remember).flatten();
        process::die_on_interrupt();
        let mut collector = collector.into_inner();
        for outcome in &selection.missing {
            let mut record = Record::new(outcome.clone(), true);
            judge.inspect(|judge| judge(None, &mut record));
            collector.push(&record);
        }
        let summary = collector.finish(|summary| {
            summary.not_run = verdicts.iter().filter(|fails| fails.is_none()).count();
            summary.red_folder = red_folder.map(from_os);
            summary.interrupted_by = CANCEL.signal();
            summary.has_relinked_tool = tools::report_relinked(env);
            summary.hand_written =
                self.style.takes_others.map_or(0, |_| selection.of_other_kind.len());
        })?;
        if self.warns_of_old_build {
            tools::warn_of_old_builds(env, selection);
        }
        let time = env.runner.elapsed().saturating_sub(process::time_suspended());
        output::closing_lines(&summary, &self.style, time)
            .iter()
            .for_each(|line| console::say(line));
        Ok(summary.exit_status())
    }

    /// What `work` finds for each test, in their order. It prints no results.
    pub fn gather<T: Send>(
        &self,
        selection: &Selection,
        work: impl Fn(&Selected) -> Result<T, Halt> + Sync,
    ) -> Result<Vec<Result<T, Halt>>, Halt> {
        watch_for_interrupt()?;
        tools::announce(self.env, selection);
        let found = Mutex::new(BTreeMap::new());
        let keep = |test: &Selected| {
            let result = work(test);
            found.lock().insert(test.path.clone(), result);
            Outcome::halted(&test.path, Halt::skipped("it is only looked at"))
        };
        self.drive(selection, &|_| true, &keep, None, &|_, _| {});
        process::die_on_interrupt();
        if CANCEL.signal().is_some() || tools::report_relinked(self.env) {
            return Err(Diagnostic::error(Code::Io, "the run did not finish").fail());
        }
        let mut found = found.into_inner();
        let lost = || Err(Diagnostic::error(Code::Io, "it cannot be read or run").fail());
        Ok(selection
            .tests
            .iter()
            .map(|test| found.remove(&test.path).unwrap_or_else(lost))
            .collect())
    }

    /// Gives `collect` a record for each test that it gets to, and says of each whether it fails.
    fn drive(
        &self,
        selection: &Selection,
        is_wanted: &dyn Fn(usize) -> bool,
        work: &(dyn Fn(&Selected) -> Outcome + Sync),
        judge: Option<Judge>,
        collect: &(dyn Fn(usize, Record) + Sync),
    ) -> Vec<Option<bool>> {
        let cache = self.env.runner.cache.as_ref().filter(|_| self.runs_tests);
        let times = Times::load(cache.filter(|_| selection.tests.len() > 1));
        let jobs = rayon::current_num_threads();
        let urgencies = match self.runs_tests && selection.tests.len() > jobs {
            true => selection.urgencies(self.env),
            false => vec![Urgency::None; selection.tests.len()],
        };
        let costs = selection.tests.iter().map(|test| times.cost(test));
        let tests = Vec::from_iter(urgencies.into_iter().zip(costs));
        let order = schedule::order(&tests, jobs).into_iter().filter(|&index| is_wanted(index));
        let queue = Vec::from_iter(order.map(|index| (index, tests[index].1)));
        let progress = Progress::start(queue.iter().map(|(_, cost)| *cost));
        let (next, verdicts) = (AtomicUsize::new(0), Mutex::new(vec![None; selection.tests.len()]));
        let take = || queue.get(next.fetch_add(1, Ordering::Relaxed)).filter(|_| !CANCEL.is_set());
        let work_through = || {
            while let Some(&(index, cost)) = take() {
                let test = &selection.tests[index];
                let (start, suspended) = (Instant::now(), process::time_suspended());
                progress.begin(&test.path);
                let is_singled_out = test.is_named || selection.is_of_failures;
                let mut record = Record::new(attempt(selection, test, work), is_singled_out);
                // Ctrl-C has killed its commands, so only a write is a fact about the test.
                if CANCEL.signal().is_some() && record.status != Status::Updated {
                    break;
                }
                if process::time_suspended() == suspended {
                    times.record(test, start.elapsed());
                }
                judge.inspect(|judge| judge(Some(test), &mut record));
                if self.fail_fast && record.fails {
                    CANCEL.wind_down();
                }
                progress.end(&test.path, cost, record.fails);
                verdicts.lock()[index] = Some(record.fails);
                collect(index, record);
            }
        };
        rayon::in_place_scope(|scope| {
            let (working, watched) = mpsc::channel();
            scope.spawn_broadcast(move |_, _| {
                // The channel closes once every thread is done with this closure.
                let _ = &working;
                work_through();
            });
            progress.watch(watched);
        });
        self.env.runner.tidy();
        if let Some(cache) = cache {
            times.save(cache);
            cache.trim();
        }
        verdicts.into_inner()
    }
}

fn watch_for_interrupt() -> Result<(), Halt> {
    process::stop_on_interrupt().map_err(|error| {
        Diagnostic::error(Code::Io, format!("cannot watch for Ctrl-C: {error}")).fail()
    })
}

/// The outcome of one test, even if the work panics.
fn attempt(
    selection: &Selection,
    test: &Candidate,
    work: &dyn Fn(&Selected) -> Outcome,
) -> Outcome {
    let selected = match selection.load(test) {
        Ok(selected) => selected,
        Err(halt) => return Outcome::halted(&test.path, halt),
    };
    catch_unwind(AssertUnwindSafe(|| work(&selected))).unwrap_or_else(|payload| {
        let why = (payload.downcast_ref::<String>().map(String::as_str))
            .or_else(|| payload.downcast_ref::<&str>().copied());
        let bug = Diagnostic::error(Code::Internal, "recheck hit a bug of its own on this test");
        let bug = bug.detail(why.unwrap_or_default()).help("please report it, with the test");
        Outcome::halted(&test.path, bug.fail())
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
        };
        let selection = Selection::of(&query, None).unwrap();
        let work = |test: &Selected| {
            assert!(!test.path.ends_with("b.ll"), "no b");
            Outcome::new(&test.path, crate::pipeline::Action::None, Vec::new())
        };
        let outcomes =
            Vec::from_iter(selection.tests.iter().map(|t| attempt(&selection, t, &work)));
        let statuses = Vec::from_iter(outcomes.iter().map(Outcome::status));
        assert_eq!(statuses, [Status::Unchanged, Status::Error, Status::Unchanged]);
        assert_eq!(outcomes[1].diagnostics[0].detail, ["no b"]);
    }
}
