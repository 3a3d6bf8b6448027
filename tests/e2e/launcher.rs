//! What a user sees of the forking launcher, and of work that is not done twice.

use crate::support::{RECHECK, Run, Sandbox, failing_test, fresh_test, run};

fn many_tests(sandbox: &Sandbox) {
    (0..12).for_each(|n| drop(sandbox.write(format!("{n}.ll"), failing_test(&format!("f{n}")))));
}

fn launches(debug: &Run, program: &str) -> usize {
    let endings = [": forked", ": started afresh"].map(|how| format!("/{program}{how}"));
    endings.iter().map(|ending| debug.stderr.matches(ending).count()).sum()
}

#[test]
fn a_variable_turns_forking_off() {
    let sandbox = Sandbox::new();
    many_tests(&sandbox);
    let mut recheck = sandbox.command(RECHECK);
    run(recheck.args(["--debug", "--no-cache", "."]).env("RECHECK_NO_FORK", "1"))
        .exits(0)
        .says("as RECHECK_NO_FORK is set")
        .never_says(": forked");
    assert_eq!(sandbox.read("7.ll"), fresh_test("f7"));
}

#[test]
fn fix_compiles_once_and_judges_each_version_once() {
    let sandbox = Sandbox::new();
    many_tests(&sandbox);
    let fixed = sandbox.recheck(&["fix", "--debug", "--no-cache", "."]).exits(0);
    assert_eq!(["llc", "FileCheck"].map(|program| launches(&fixed, program)), [12, 24]);
}

#[test]
fn what_filecheck_has_judged_is_not_judged_again_for_another_llc() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f"));
    let judged = ["# one", "# another"].map(|build| {
        sandbox.fake_llc(&format!("exec \"$REAL_LLC\" \"$@\" {build}"));
        let run = sandbox.recheck(&["fix", "--debug", "a.ll"]).exits(0);
        ["llc", "FileCheck"].map(|program| launches(&run, program))
    });
    assert_eq!(judged, [[1, 1], [1, 0]]);
}

#[test]
fn a_rejected_option_is_not_tried_again() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f").replace("llc -m", "llc -no-such-option -m"));
    let check = || sandbox.recheck(&["check", "--debug", "a.ll"]).exits(2).says("-no-such-option'");
    assert_eq!([launches(&check(), "llc"), launches(&check(), "llc")], [1, 0]);
}

#[test]
fn a_configuration_that_writes_a_file_is_loaded_once_and_spares_the_users() {
    let sandbox = Sandbox::new().with_suite("open('.ignore', 'w').close()");
    sandbox.write("a.ll", fresh_test("f"));
    sandbox.write(".ignore", "mine");
    sandbox.recheck(&["check", "a.ll"]).exits(0);
    assert_eq!(sandbox.read(".ignore"), "mine");
    sandbox.lit(&["a.ll"]).exits(0);
    sandbox.recheck(&["check", "--debug", "a.ll"]).exits(0).never_says("for the configuration");
}

#[test]
fn red_tests_come_first_and_then_the_changed_ones() {
    let sandbox = Sandbox::repository();
    (0..6).for_each(|n| drop(sandbox.write(format!("{n}.ll"), fresh_test("long_name"))));
    sandbox.write("red.ll", failing_test("f"));
    sandbox.write("edited.ll", fresh_test("f"));
    sandbox.commit();
    sandbox.recheck(&["fix", "--check", "."]).exits(1);
    sandbox.write("edited.ll", fresh_test("g"));
    let said = sandbox.recheck(&["check", "-j1", "--debug", "."]).exits(1).stderr;
    let started = said.lines().filter_map(|line| line.split_once(": its outcome is not in"));
    let names = Vec::from_iter(started.filter_map(|(path, _)| path.rsplit('/').next()));
    assert_eq!(names[..2], ["red.ll", "edited.ll"]);
}

#[cfg(forks)]
mod forks {
    use std::os::unix::process::CommandExt;
    use std::process::{Child, Stdio};

    use super::*;
    use crate::support::wait_until;

    #[test]
    fn tools_are_forked_after_a_few_commands() {
        let sandbox = Sandbox::new();
        many_tests(&sandbox);
        let updated = sandbox.recheck(&["--debug", "."]).exits(0).says("too few commands");
        updated.says("/llc: forked").says("/FileCheck: forked");
        assert_eq!(sandbox.read("7.ll"), fresh_test("f7"));
    }

    #[test]
    #[ignore = "needs strace"]
    fn only_a_long_run_asks_for_huge_pages() {
        let sandbox = Sandbox::new();
        let asks = [8, 30].map(|count| {
            let line = |n| format!("; RUN: llc -mtriple=riscv64 -rng-seed={n} < %s\n");
            sandbox.write("a.ll", String::from_iter((0..count).map(line)));
            let traced = "strace -f -X raw -e trace=madvise recheck fix -j1 --no-cache a.ll";
            sandbox.shell(traced).exits(0).stderr.contains(", 0x19")
        });
        assert_eq!(asks, [false, true]);
    }

    /// Gives recheck, the server of llc and its fork, once that waits for the file `input`.
    fn start_waiting(sandbox: &Sandbox) -> (Child, [String; 2]) {
        // None of these is cached, so all have the same variables and one server.
        let line = |input| format!("; RUN: llc @/dev/null -mtriple=riscv64 {input} -o -\n");
        sandbox.write("a.ll", line("%s").repeat(6) + &line("%S/input"));
        sandbox.shell("mkfifo input").exits(0);
        let mut recheck = sandbox.command(RECHECK);
        recheck.args(["fix", "-j1", "--debug", "a.ll"]).process_group(0).stdout(Stdio::null());
        let child =
            recheck.stderr(std::fs::File::create(sandbox.path("log")).unwrap()).spawn().unwrap();
        let child_of =
            |id: &str| sandbox.shell(&format!("pgrep -x llc -P {id}")).stdout.trim().to_owned();
        wait_until(|| sandbox.read("log").matches(": ran;").count() == 6);
        let server = child_of(&child.id().to_string());
        wait_until(|| !child_of(&server).is_empty());
        let fork = child_of(&server);
        (child, [server, fork])
    }

    fn state(sandbox: &Sandbox, id: &str) -> Option<char> {
        sandbox.shell(&format!("ps -o stat= -p {id}")).stdout.trim().chars().next()
    }

    #[test]
    fn no_server_or_fork_outlives_recheck() {
        for signal in ["INT", "KILL"] {
            let sandbox = Sandbox::new();
            let (mut child, others) = start_waiting(&sandbox);
            sandbox.shell(&format!("kill -{signal} {}", child.id())).exits(0);
            assert!(!child.wait().unwrap().success());
            wait_until(|| others.iter().all(|id| matches!(state(&sandbox, id), None | Some('Z'))));
        }
    }

    #[test]
    fn a_fork_is_stopped_and_continued_with_recheck() {
        let sandbox = Sandbox::new();
        let (mut child, [server, fork]) = start_waiting(&sandbox);
        let recheck = child.id().to_string();
        sandbox.shell(&format!("kill -TSTP {recheck}")).exits(0);
        wait_until(|| [&recheck, &fork].iter().all(|id| state(&sandbox, id) == Some('T')));
        sandbox.shell(&format!("kill -CONT {recheck} && timeout 20 sh -c ': >input'")).exits(0);
        assert!(child.wait().unwrap().success());
        assert_eq!(sandbox.read("log").matches("/llc: forked").count(), 3);
        assert_eq!(state(&sandbox, &server), None);
    }
}
