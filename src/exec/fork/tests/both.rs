//! Runs each command of real tests under both launchers, and compares all that it leaves.

use std::collections::BTreeMap;
use std::fs;

use walkdir::WalkDir;

use super::*;
use crate::base::text::decode_owned;
use crate::exec::{Runner, Session, Suites, ToolChoice, Toolchains};
use crate::lit::Dialect;
use crate::model::Test;

/// A file that lists the absolute paths of tests to compare, in place of the project's own.
const LIST_VARIABLE: &str = "RECHECK_COMPARE_LAUNCHERS";

/// How often a command whose results differ is run again, to see whether chance is to blame.
const REPEATS: usize = 30;

#[derive(Debug, Default)]
struct Tally {
    same: usize,
    /// Those whose results differ under one launcher too: by a time, a temporary name or an address.
    varying: usize,
    different: Vec<String>,
}

struct Both {
    forker: Forker,
    tally: Arc<Mutex<Tally>>,
}

type Files = BTreeMap<PathBuf, Vec<u8>>;

fn scratch_files(launch: &Launch) -> Files {
    let is_top = |folder: &&Path| folder.parent() == Some(&std::env::temp_dir());
    let entries = launch.cwd.ancestors().find(is_top).into_iter().flat_map(WalkDir::new).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    files.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
}

fn restore(before: &Files, now: &Files) {
    now.keys().filter(|path| !before.contains_key(*path)).for_each(|p| fs::remove_file(p).unwrap());
    let changed = before.iter().filter(|(path, bytes)| now.get(*path) != Some(bytes));
    changed.for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
}

impl Launcher for Both {
    fn launch(&self, launch: &Launch) -> Result<Finished, Cause> {
        let before = scratch_files(launch);
        let by = |launcher: &dyn Launcher| {
            restore(&before, &scratch_files(launch));
            launcher.launch(launch).map(|finished| (finished, scratch_files(launch)))
        };
        let Some(forked) = (0..=FEW).find_map(|_| self.forker.fork(launch).ok()) else {
            return Ok(by(&Spawner)?.0);
        };
        let forked = (forked?, scratch_files(launch));
        let fresh = by(&Spawner)?;
        let varies = |_| {
            by(&Spawner).is_ok_and(|again| again != fresh)
                || by(&self.forker).is_ok_and(|again| again != forked)
        };
        match () {
            () if forked == fresh => self.tally.lock().same += 1,
            () if (0..REPEATS).any(varies) => self.tally.lock().varying += 1,
            () => self.tally.lock().different.push(format!("{:?}", launch.arguments)),
        }
        Ok(fresh.0)
    }
}

fn judge(path: &Path, suites: &Suites, runner: &Runner) -> Option<usize> {
    let (text, name) = (decode_owned(fs::read(path).ok()?), path.file_name()?.to_str()?);
    let tools = suites.tools_for(path.parent()?, runner).ok()?;
    let dialect = Dialect {
        features: Some(tools.features(runner)),
        config: tools.config.as_ref(),
        ..Dialect::default()
    };
    let session = Session::new(runner, &tools, (path, Some(&text)), None, false);
    Some(session.failures(&Test::parse(name, &text, &dialect).ok()?).len())
}

#[test]
#[expect(clippy::print_stdout, reason = "the counts are the result for a list")]
fn llvms_tools_give_the_same_results_under_both_launchers() {
    let tally = Arc::<Mutex<Tally>>::default();
    let mut runner = Runner::new(Duration::from_secs(300), None);
    runner.launcher = Box::new(Both { forker: Forker::default(), tally: tally.clone() });
    let suites = Suites::new(Toolchains::new(ToolChoice::default()), true);
    // One command at a time, so that a change in the scratch folder is its own.
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let judge = |path: &Path| pool.install(|| judge(path, &suites, &runner));
    match std::env::var_os(LIST_VARIABLE).map(|list| fs::read_to_string(list).unwrap()) {
        Some(list) => list.lines().for_each(|path| _ = judge(Path::new(path))),
        None => assert_eq!((judge(&testdata("tools.ll")), tally.lock().same), (Some(0), 14)),
    }
    let tally = tally.lock();
    println!("{tally:#?}");
    assert!(tally.same > 0 && tally.different.is_empty());
}
