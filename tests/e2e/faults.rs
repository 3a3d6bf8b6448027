//! Compilers that misbehave, signals, full disks and limits. Each costs one file at most.

use std::process::{Child, Stdio};

use crate::support::{RECHECK, Run, Sandbox, failing_test, fresh_test, wait_until};

const REAL: &str = r#"exec "$REAL_LLC" "$@""#;

/// A sandbox whose llc does `fault` for `bad.ll` and works for `good.ll`. `$WORK` is its folder.
fn sandbox_with(fault: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let work = sandbox.path("");
    sandbox.fake_llc(&format!(
        "WORK='{}'\ncase \"$*\" in *-O1*) {fault} ;; *) {REAL} ;; esac",
        work.display()
    ));
    sandbox.write("bad.ll", bad_test());
    sandbox.write("good.ll", failing_test("g"));
    sandbox
}

fn bad_test() -> String {
    failing_test("f").replace("RUN: llc", "RUN: llc -O1")
}

#[track_caller]
fn assert_costs_one_file(sandbox: &Sandbox) {
    assert_eq!((sandbox.read("bad.ll"), sandbox.read("good.ll")), (bad_test(), fresh_test("g")));
}

/// Leaves a child of the compiler asleep, and its number in the file `child`.
const START_CHILD: &str = r#"sleep 600 & echo $! >"$WORK/pid" && mv "$WORK/pid" "$WORK/child""#;

#[track_caller]
fn assert_child_ends(sandbox: &Sandbox) {
    let stat = format!("/proc/{}/stat", sandbox.read("child").trim());
    wait_until(|| std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z ")));
}

fn start(sandbox: &Sandbox, arguments: &[&str]) -> Child {
    let mut command = sandbox.command(RECHECK);
    command.args(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_crash() {
    let sandbox = sandbox_with("echo 'Stack dump:' >&2; kill -SEGV $$");
    sandbox.recheck(&["."]).exits(2).says("llc crashed with signal 11").says("Stack dump:");
    assert_costs_one_file(&sandbox);
}

#[test]
fn a_hang() {
    let sandbox = sandbox_with(&format!("{START_CHILD}; wait"));
    sandbox.recheck(&["--timeout", "5", "."]).exits(2).says("did not finish").says("--timeout");
    assert_costs_one_file(&sandbox);
    assert_child_ends(&sandbox);
}

#[test]
fn a_flood_on_either_stream() {
    for flood in ["yes", "yes >&2"] {
        let sandbox = sandbox_with(&format!("{START_CHILD}; {flood}"));
        sandbox.recheck(&["."]).exits(2).says("printed more than 256 MiB");
        assert_costs_one_file(&sandbox);
        assert_child_ends(&sandbox);
    }
}

#[test]
fn a_child_left_behind() {
    let sandbox = sandbox_with(&format!("{START_CHILD}; {REAL}"));
    sandbox.recheck(&["."]).exits(0).says("2 updated");
    assert_child_ends(&sandbox);
}

#[test]
fn a_compiler_that_prints_nothing() {
    let sandbox = sandbox_with("true");
    sandbox.recheck(&["--no-verify", "."]).exits(1).says("would no longer check `f`");
    assert_costs_one_file(&sandbox);
}

#[test]
fn ctrl_c() {
    // A background job ignores SIGINT, and recheck would inherit that. A handler is not inherited.
    let always = std::sync::Arc::new(true.into());
    signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always).unwrap();
    let sandbox = sandbox_with(&format!("{START_CHILD}; wait"));
    let child = start(&sandbox, &["-j2", "."]);
    wait_until(|| sandbox.path("child").exists() && sandbox.read("good.ll") == fresh_test("g"));
    sandbox.shell(&format!("kill -INT {}", child.id())).exits(0);
    assert_ne!(Run::from(child.wait_with_output().unwrap()).status, Some(0));
    assert_costs_one_file(&sandbox);
    assert_child_ends(&sandbox);
    assert_eq!(sandbox.temp_dir().read_dir().unwrap().count(), 0);
}

/// Tests that are slow to write and, once one is cached, need no compiler.
fn many_long_tests(sandbox: &Sandbox) -> (Vec<String>, String, String) {
    let padding = "; padding\n".repeat(2000);
    let (old, new) = (failing_test("f") + &padding, fresh_test("f") + &padding);
    let names: Vec<String> = (0..24).map(|index| format!("{index}.ll")).collect();
    names.iter().for_each(|name| drop(sandbox.write(name, &old)));
    (names, old, new)
}

#[test]
fn sigkill_at_any_moment() {
    let sandbox = Sandbox::new();
    for watched in [0, 2, 5, 11] {
        let (names, old, new) = many_long_tests(&sandbox);
        let mut child = start(&sandbox, &["--no-verify", "-j4", "."]);
        wait_until(|| sandbox.read(&names[watched]) != old);
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(names.iter().all(|name| [&old, &new].contains(&&sandbox.read(name))));
    }
    // A draft that was left is not taken for a test.
    let report = sandbox.recheck(&["--no-verify", "--output-format=json", "."]).exits(0);
    assert!(!report.stdout.contains(".recheck-"));
}

#[test]
fn two_runs_at_once() {
    let sandbox = Sandbox::new();
    let (names, _, new) = many_long_tests(&sandbox);
    for child in [start(&sandbox, &["--no-verify", "."]), start(&sandbox, &["--no-verify", "."])] {
        Run::from(child.wait_with_output().unwrap()).exits(0);
    }
    assert!(names.iter().all(|name| sandbox.read(name) == new));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), names.len());
}

#[test]
fn a_full_disk() {
    let sandbox = Sandbox::new();
    let long = failing_test("f") + &"; padding\n".repeat(2000);
    sandbox.write("long.ll", &long);
    sandbox.write("short.ll", failing_test("f"));
    sandbox
        .shell("ulimit -f 8 && recheck --no-verify .")
        .exits(2)
        .says("long.ll")
        .says("cannot be written");
    assert_eq!((sandbox.read("long.ll"), sandbox.read("short.ll")), (long, fresh_test("f")));
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);
}

#[test]
fn an_edit_during_the_run() {
    let sandbox = sandbox_with(&format!("echo '; mine' >>\"$WORK/bad.ll\"; {REAL}"));
    sandbox.recheck(&["."]).exits(1).says("was edited");
    assert_eq!(sandbox.read("bad.ll"), bad_test() + "; mine\n");
}

#[test]
fn inputs_past_a_limit() {
    let sandbox = Sandbox::new();
    std::fs::File::create(sandbox.path("huge.ll")).unwrap().set_len(1 << 40).unwrap();
    sandbox.recheck(&["huge.ll"]).exits(2).says("larger than 256 MiB");

    let doubling = (1..60).map(|n| format!("; DEFINE: %{{a{n}}} = %{{a{0}}} %{{a{0}}}\n", n - 1));
    sandbox.write(
        "a.ll",
        format!("; DEFINE: %{{a0}} = x\n{}; RUN: %{{a59}}\n", doubling.collect::<String>()),
    );
    sandbox.recheck(&["a.ll"]).exits(2).says("a.ll:61").says("longer than 1 MiB");

    sandbox.shell("mkfifo pipe.ll && recheck pipe.ll").exits(2).says("pipe.ll");
}
