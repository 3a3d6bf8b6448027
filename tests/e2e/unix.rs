//! What any Unix program owes its user: job control, limits, and devices as output files.

use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::support::{Run, Sandbox, failing_test, fresh_test, wait_until};

/// Starts a job as a shell would, and returns once its llc waits for the file `go`.
fn start_waiting(sandbox: &Sandbox, line: &str) -> Child {
    sandbox.write("a.ll", failing_test("f"));
    sandbox.fake_llc(&format!(
        "WORK='{}'; echo $$ >\"$WORK/pid\" && mv \"$WORK/pid\" \"$WORK/llc\"\n\
         read word <\"$WORK/go\"; exec \"$REAL_LLC\" \"$@\"",
        sandbox.path("").display()
    ));
    sandbox.shell("mkfifo go").exits(0);
    let mut shell = sandbox.command("sh");
    shell.args(["-c", line]).process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = shell.spawn().unwrap();
    wait_until(|| sandbox.path("llc").exists());
    child
}

#[track_caller]
fn assert_finishes(sandbox: &Sandbox, child: Child) {
    sandbox.shell("timeout 20 sh -c 'echo >go'").exits(0);
    Run::from(child.wait_with_output().unwrap()).exits(0);
    assert_eq!(sandbox.read("a.ll"), fresh_test("f"));
}

#[test]
fn ignored_signals_stay_ignored() {
    let sandbox = Sandbox::new();
    let child = start_waiting(&sandbox, "trap '' HUP INT TSTP; exec recheck --no-verify a.ll");
    let both = format!("{} {}", child.id(), sandbox.read("llc").trim());
    sandbox.shell(&format!("for name in HUP INT TSTP; do kill -$name {both}; done")).exits(0);
    assert_finishes(&sandbox, child);
}

#[test]
fn time_spent_stopped_does_not_count() {
    let stop_with = |signal: &str| {
        let sandbox = Sandbox::new();
        let child = start_waiting(&sandbox, "exec recheck --no-verify --timeout 5 a.ll");
        let is_stopped =
            |pid: &str| sandbox.shell(&format!("ps -o stat= -p {pid}")).stdout.contains('T');
        sandbox.shell(&format!("kill -{signal} {}", child.id())).exits(0);
        wait_until(|| is_stopped(&child.id().to_string()));
        if signal == "TSTP" {
            wait_until(|| is_stopped(sandbox.read("llc").trim()));
        }
        std::thread::sleep(Duration::from_secs(6));
        sandbox.shell(&format!("kill -CONT {}", child.id())).exits(0);
        assert_finishes(&sandbox, child);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| stop_with("TSTP"));
        stop_with("STOP");
    });
}

#[test]
fn more_jobs_than_open_files_allow() {
    let sandbox = Sandbox::new();
    let assembly = r"f: # @f\n# %%bb.0:\n\taddi a0, a0, 1\n\tret\n.Lfunc_end0:\n";
    sandbox.fake_llc(&format!("sleep 0.3; printf '{assembly}'"));
    for limit in ["-Sn", "-n"] {
        (0..40).for_each(|n| drop(sandbox.write(format!("{n}.ll"), failing_test("f"))));
        let line = format!("ulimit {limit} 80 && recheck --no-verify -j40 .");
        sandbox.shell(&line).exits(0).says("40 updated");
    }
}

fn changed_repository() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("a.ll", failing_test("f"));
    sandbox.commit();
    sandbox.write("a.ll", fresh_test("f"));
    sandbox
}

#[test]
fn a_page_goes_to_a_device_a_pipe_or_through_a_link() {
    let sandbox = changed_repository();
    sandbox.shell("ln -s page.html link && recheck report --html link && test -L link").exits(0);
    let page = sandbox.read("page.html");
    assert_eq!(sandbox.recheck(&["report", "--html", "/dev/stdout"]).exits(0).stdout, page);
    sandbox.shell("echo old >log && recheck report --html /dev/stdout >>log").exits(0);
    sandbox.shell("recheck report --html /dev/fd/3 3>>log").exits(0);
    assert_eq!(sandbox.read("log"), format!("old\n{page}{page}"));
    sandbox.shell("mkfifo p; cat p >copy & recheck report --html p && wait && test -p p").exits(0);
    assert_eq!(sandbox.read("copy"), page);
}

#[test]
fn a_page_that_does_not_fit_leaves_the_old_one() {
    let sandbox = changed_repository();
    sandbox.write("out/page.html", "old");
    let line = "ulimit -f 1 && recheck report --html out/page.html";
    sandbox.shell(line).exits(2).says("cannot write");
    assert_eq!(sandbox.read("out/page.html"), "old");
    assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 1);
}

#[test]
fn a_baseline_keeps_its_mode_and_goes_to_a_pipe() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f") + "define void @bare() {\n  ret void\n}\n");
    let write = "timeout 20 recheck lint a.ll --write-baseline --baseline";
    sandbox.shell(&format!("{write} b && chmod 640 b && {write} b && ls -l b")).says("-rw-r-----");
    sandbox.shell(&format!("mkfifo p; cat p >copy & {write} p && wait && test -p p")).exits(0);
    assert_eq!(sandbox.read("copy"), sandbox.read("b"));
    sandbox.shell(&format!("{write} /dev/stdout")).exits(0).says("uncovered bare");
}

#[test]
fn the_cap_of_the_cache_is_space_on_disk() {
    let sandbox = Sandbox::new();
    (0..8).for_each(|n| drop(sandbox.write(format!("{n}.ll"), fresh_test(&format!("f{n}")))));
    sandbox.recheck(&["--cache-dir=c", "--cache-size=64K", "."]).exits(0);
    let sizes = sandbox.shell("du -sk c/??").exits(0).stdout;
    let kib = sizes.lines().map(|line| line.split('\t').next().unwrap().parse::<u64>().unwrap());
    let on_disk = kib.sum::<u64>() << 10;
    let stats =
        sandbox.recheck(&["cache", "stats", "--cache-dir=c", "--output-format=json"]).json();
    assert!((on_disk..=64 << 10).contains(&stats["bytes"].as_u64().unwrap()), "{on_disk} {stats}");
    assert!(sandbox.read("c/CACHEDIR.TAG").starts_with("Signature: 8a477f59"));

    // The tag would keep the tests out of backups.
    sandbox.recheck(&["--cache-dir=.", "0.ll"]).exits(0);
    assert!(!sandbox.path("CACHEDIR.TAG").exists());
}

#[test]
fn runs_in_a_container_whose_session_leader_is_outside() {
    let sandbox = Sandbox::new();
    let contained = "unshare --map-root-user --pid --fork";
    let probe = sandbox.command("sh").args(["-c", &format!("{contained} true")]).output().unwrap();
    // Where namespaces are forbidden, the tests most likely run in such a container already.
    let contained = if probe.status.success() { contained } else { "" };
    sandbox.write("a.ll", failing_test("f"));
    sandbox.shell(&format!("{contained} recheck a.ll")).exits(0);
    assert_eq!(sandbox.read("a.ll"), fresh_test("f"));
}
