//! The launcher, with a small program in C that tells how it was started.

mod both;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tempfile::TempDir;

use super::*;

fn testdata(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/fork").join(name)
}

struct Probe {
    folder: TempDir,
    forker: Forker,
}

impl Probe {
    /// One that has had enough commands to be forked.
    fn new(flags: &[&str]) -> Self {
        let probe = Self { folder: tempfile::tempdir().unwrap(), forker: Forker::default() };
        probe.build(flags);
        (0..FEW).for_each(|_| assert!(probe.says("").ends_with("afresh")));
        probe
    }

    /// One that runs this code around a call of LLVM's parser, and says "forked" only if it was
    /// forked in that call. The folder holds the parser.
    fn with_parser(before: &str, after: &str) -> (Self, TempDir) {
        let folder = tempfile::tempdir().unwrap();
        let library = folder.path().join("libparser.so");
        let mut cc = Command::new("cc");
        cc.arg(testdata("parser.c")).args(["-shared", "-fPIC", "-o"]).arg(&library);
        assert!(cc.status().unwrap().success());
        let code = [format!("-DBEFORE_PARSING={before}"), format!("-DAFTER_PARSING={after}")];
        (Self::new(&[library.to_str().unwrap(), &code[0], &code[1]]), folder)
    }

    fn build(&self, flags: &[&str]) {
        let mut cc = Command::new("cc");
        cc.arg(testdata("probe.c")).args(flags).args(["-pthread", "-rdynamic", "-o", "llc"]);
        assert!(cc.current_dir(&self.folder).status().unwrap().success());
    }

    fn launch(&self, task: &str) -> Launch {
        Launch {
            program: self.folder.path().join("llc"),
            arguments: vec![task.into()],
            cwd: self.folder.path().to_owned(),
            variables: Arc::new([("NAME".into(), "a value".into())].into()),
            stdin: Arc::default(),
            merged: false,
            timeout: Duration::from_secs(60),
            may_fork: Ok(()),
        }
    }

    fn answer(&self, launch: &Launch) -> String {
        String::from_utf8(self.forker.launch(launch).unwrap().stdout).unwrap()
    }

    fn says(&self, task: &str) -> String {
        self.answer(&self.launch(task))
    }
}

#[test]
fn a_fork_starts_like_a_new_process() {
    starts_like_a_new_process(&Probe::new(&[]));
}

#[test]
fn so_does_one_that_is_made_at_the_parser() {
    starts_like_a_new_process(&Probe::with_parser("", "").0);
}

#[test]
fn a_tool_that_reads_its_arguments_itself_starts_afresh() {
    let peek = "if (count > 1) fputs(words[1], stdout)";
    for (before, after) in [(peek, ""), ("", peek)] {
        assert_eq!(Probe::with_parser(before, after).0.says("seen "), "seen afresh");
    }
}

fn starts_like_a_new_process(probe: &Probe) {
    for (merged, stdin) in [(false, vec![]), (true, vec![b'x'; 300_000]), (false, vec![0])] {
        let mut launch = Launch { merged, stdin: stdin.into(), ..probe.launch("describe") };
        launch.arguments.extend(["", "two words", "é\n", ""].map(Into::into));
        let forked = probe.forker.fork(&launch).unwrap().unwrap();
        assert_eq!(forked, Spawner.launch(&launch).unwrap());
        assert!(forked.stdout.len() > 1000);
    }
    assert_eq!(probe.says(""), "forked");
}

#[test]
fn a_long_lived_server_forks_the_same() {
    let probe = Probe::new(&["-no-pie", "-DCONSTANT_BYTES=9000000"]);
    let launch = probe.launch("describe");
    let fresh = Spawner.launch(&launch).unwrap();
    (0..40).for_each(|_| assert_eq!(probe.forker.fork(&launch).unwrap().unwrap(), fresh));
}

#[test]
fn an_unusual_program_starts_afresh() {
    for flag in [
        "-static",
        "-DSANITIZED",
        "-DBEFORE_MAIN=pthread_create(&thread, 0, idle, 0)",
        "-DBEFORE_MAIN=open(\"/dev/null\", 0)",
        "-DBEFORE_MAIN=write(2, \"\\1\\0\\0\\0\", 4)",
    ] {
        assert_eq!(Probe::new(&[flag]).says(""), "afresh", "{flag}");
    }
}

#[test]
fn an_unusual_command_starts_afresh() {
    let probe = Probe::new(&[]);
    assert_eq!(probe.says(&"long".repeat(10_000)), "afresh");
    assert_eq!(probe.answer(&Launch { may_fork: Err("it says so"), ..probe.launch("") }), "afresh");
    let preloaded = Arc::new(VariableMap::from([("LD_PRELOAD".into(), "libm.so.6".into())]));
    let launch = Launch { variables: preloaded, ..probe.launch("") };
    (0..=FEW).for_each(|_| assert_eq!(probe.answer(&launch), "afresh"));
    let nowhere = Launch { cwd: probe.folder.path().join("gone"), ..probe.launch("") };
    assert!(matches!(probe.forker.launch(&nowhere), Err(Cause::Io(_))));
    assert_eq!(probe.says(""), "forked");
}

#[test]
fn a_crash_is_run_again_and_a_lost_server_is_done_without() {
    let probe = Probe::new(&[]);
    let tasks = ["crash", "", "kill-server", ""];
    assert_eq!(tasks.map(|task| probe.says(task)), ["afresh", "forked", "afresh", "afresh"]);
}

#[test]
fn a_relinked_program_is_not_answered_by_its_old_server() {
    let probe = Probe::new(&[]);
    assert_eq!(probe.says(""), "forked");
    probe.build(&["-O2"]);
    assert_eq!(probe.says(""), "afresh");
}

#[test]
fn the_limits_hold() {
    let probe = Probe::new(&[]);
    assert_eq!(probe.says(""), "forked");
    let hang = Launch { timeout: Duration::from_millis(100), ..probe.launch("hang") };
    assert!(matches!(probe.forker.fork(&hang), Ok(Err(Cause::Timeout(_)))));
    assert!(matches!(probe.forker.fork(&probe.launch("flood")), Ok(Err(Cause::Flood))));
    assert_eq!(probe.says(""), "forked");
}
