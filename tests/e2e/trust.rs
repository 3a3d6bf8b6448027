//! Only a judged text is written, from the right compiler, and exit status 0 covers all that was asked.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use crate::support::{
    LIT_CONFIGURATION, NOTE, RECHECK, Sandbox, failing_test, fresh_test, llc, run, stale_test,
};

const RED: &str = "; RUN: echo one | FileCheck %s\n; CHECK: quite other words\n";

#[test]
fn a_test_that_another_one_reads_changes_only_if_that_still_passes() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", failing_test("f"));
    sandbox.write("in.txt", "f:\n# %bb.0:\naddi a0, a0, 9\nret\n");
    sandbox.write("b.ll", "; RUN: FileCheck %S/a.ll < %S/in.txt\n");
    sandbox.recheck(&["fix", "a.ll"]).exits(1).says("b.ll, which reads it, would fail");
    std::fs::remove_file(sandbox.path("b.ll")).unwrap();
    sandbox.write("far/b.ll", "; RUN: FileCheck %p/../a.ll < %S/../in.txt\n");
    sandbox.recheck(&["fix", "."]).exits(1).says("which reads it");
    assert_eq!(sandbox.read("a.ll"), failing_test("f"));
    sandbox.write("far/b.ll", "; RUN: llc -mtriple=riscv64 < %S/../a.ll | grep ret\n");
    sandbox.recheck(&["fix", "."]).exits(0);
    assert_eq!(sandbox.read("a.ll"), fresh_test("f"));
}

#[test]
fn directives_that_another_test_reads_are_neither_dead_nor_removed() {
    let sandbox = Sandbox::new();
    let line = |word: &str| {
        format!("; RUN: echo {word} -O{} | FileCheck %s --check-prefix={word}\n", word.len())
    };
    sandbox.write("a.ll", line("A") + &line("BB") + "; A: A\n; BB: BB\n; BB-SAME: O2\n");
    sandbox.write("b.ll", line("BB").replace("%s", "%S/a.ll"));
    sandbox.recheck(&["runs", "remove", "--where", "prefix=BB", "a.ll"]).exits(0);
    sandbox.recheck(&["lint", "--fix", "a.ll"]).exits(0);
    assert_eq!(sandbox.read("a.ll"), line("A") + "; A: A\n; BB: BB\n; BB-SAME: O2\n");
}

#[test]
fn a_multi_config_build_is_found_and_a_stranger_of_another_release_refused() {
    let sandbox = Sandbox::repository();
    sandbox.write("cmake/Modules/LLVMVersion.cmake", "set(LLVM_VERSION_MAJOR 20)\n");
    sandbox.write("llvm/test/a.ll", failing_test("f"));
    sandbox.recheck(&["fix", "llvm/test"]).exits(1).says("of LLVM 21 and this checkout of 20");
    sandbox.write("out/CMakeCache.txt", "");
    sandbox.script("out/Release/bin/llc", "exec \"$REAL_LLC\" \"$@\"");
    sandbox.recheck(&["fix", "llvm/test"]).exits(0).says("out/Release/bin/llc");
    assert_eq!(sandbox.read("llvm/test/a.ll"), fresh_test("f"));
}

#[test]
fn every_command_that_writes_warns_of_an_old_build() {
    let sandbox = Sandbox::repository();
    let built = sandbox.script("build/bin/llc", "exec \"$REAL_LLC\" \"$@\"");
    sandbox.write("llvm/lib/a.cpp", "");
    sandbox.write("llvm/test/a.ll", fresh_test("f"));
    sandbox.commit();
    let hour = Duration::from_secs(3600);
    for (time, is_old) in [(SystemTime::now() - hour, true), (SystemTime::now() + hour, false)] {
        File::open(&built).unwrap().set_modified(time).unwrap();
        for command in ["fix", "update", "share"] {
            let said = sandbox.recheck(&[command, "llvm/test"]).exits(0).stderr;
            assert_eq!(said.contains("is older than the compiler's sources"), is_old, "{said}");
        }
    }
}

#[test]
fn checks_do_not_follow_a_processor_that_llc_does_not_know() {
    let sandbox = Sandbox::new();
    let test = stale_test("f").replace("riscv64", "riscv64 -mcpu=sifive-u740");
    sandbox.write("a.ll", test.replace("riscv64", "x86_64"));
    for flags in [&[][..], &["--no-verify"]] {
        let run = sandbox.recheck(&[flags, &["a.ll"]].concat());
        assert!(run.says("sifive-u740").status != Some(0));
    }
    let vector = "; RUN: llc -mtriple=i686 -mcpu=hasswell < %s | FileCheck %s\ndefine void @f() {\n  ret void\n}\n";
    sandbox.write("b.ll", vector);
    sandbox
        .recheck(&["--no-verify", "b.ll"])
        .exits(1)
        .says("'hasswell' is not a recognized processor");
    assert_eq!(sandbox.read("b.ll"), vector);
}

#[test]
fn what_cannot_be_found_or_judged_is_no_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("log", "FAIL: LLVM :: gone.ll (1 of 1)\n");
    sandbox.recheck(&["fix", "--from-lit", "log", "--allow-empty"]).exits(1).says("not found");
    sandbox.write("a.ll", failing_test("f").replace("| FileCheck", "| %our_checker"));
    for command in ["update", "check", "fix"] {
        sandbox.recheck(&[command, "a.ll"]).exits(1).says("%our_checker");
    }
}

#[test]
fn a_function_flag_must_name_something() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", failing_test("f"));
    sandbox.write("b.ll", fresh_test("g"));
    sandbox.recheck(&["--function", "typo", "b.ll"]).exits(1).says("no function `typo`");
    sandbox.recheck(&["--function", "f", "."]).exits(0).says("1 updated");
}

#[test]
fn the_closing_command_finds_the_red_tests_from_any_folder() {
    let sandbox = Sandbox::new();
    for name in ["tree/a.ll", "tree/below/b.ll"] {
        sandbox.write(name, RED);
    }
    sandbox.write("tree/c.ll", "; RUN: true\n");
    sandbox.write("elsewhere/empty", "");
    for flags in ["--fail-fast -j1", "--cache-dir own", "--no-cache"] {
        let said = sandbox.shell(&format!("recheck fix {flags} tree")).exits(1).stderr;
        let next = said.lines().rfind(|line| line.trim_start().starts_with("recheck ")).unwrap();
        sandbox.shell(&format!("cd elsewhere && {next}")).exits(1).says("a.ll").says("b.ll");
    }
}

#[test]
fn a_function_that_head_lacks_gets_checks_on_every_run_line() {
    let second = "; RUN: llc -mtriple=riscv32 < %s | FileCheck %s\n";
    let old = format!(
        "{NOTE}\n{}{second}define void @f() {{\n; CHECK-LABEL: f:\n; CHECK:       # %bb.0:\n\
         ; CHECK-NEXT:    ret\n  ret void\n}}\n",
        second.replace("32", "64")
    );
    let new = "define i64 @new(i64 %a) {\n  %r = add i64 %a, 1\n  ret i64 %r\n}\n";
    for command in ["fix", "update"] {
        let sandbox = Sandbox::new();
        sandbox.write("a.ll", format!("{old}{new}"));
        sandbox.recheck(&[command, "a.ll"]).exits(0).says("`new`").says("1 uncovered");
        sandbox.git(&["init"]);
        sandbox.commit();
        // A gap that is committed stays, as LLVM's script leaves it.
        sandbox.recheck(&[command, "a.ll"]).exits(0);
        assert_eq!(sandbox.read("a.ll"), format!("{old}{new}"));
        sandbox.write("a.ll", &old);
        sandbox.commit();
        sandbox.write("a.ll", format!("{old}{new}"));
        sandbox.recheck(&[command, "a.ll"]).exits(0).says("updated a.ll");
        assert_eq!(sandbox.read("a.ll").matches("-LABEL: new:").count(), 2);
        sandbox.lit(&["a.ll"]).exits(0);
    }
}

#[test]
fn a_hook_knows_what_the_commit_will_hold() {
    let sandbox = Sandbox::repository();
    sandbox.write("Inputs/in.txt", "one\n");
    sandbox.write("a.test", "RUN: FileCheck %s < %S/Inputs/in.txt\nCHECK: one\n");
    sandbox.git(&["add", "a.test"]);
    sandbox.recheck(&["check", "--hook", "--staged"]).exits(1).says("git add Inputs/in.txt");
    sandbox.write("b.ll", failing_test("f"));
    sandbox.git(&["add", "."]);
    sandbox.write("b.ll", fresh_test("f"));
    sandbox
        .recheck(&["check", "--hook", "--staged"])
        .exits(1)
        .says("git add b.ll")
        .never_says("a.test");
    sandbox.git(&["add", "."]);
    sandbox.recheck(&["check", "--hook", "--staged"]).exits(0).says("2 ok");
}

#[test]
fn gits_variables_do_not_reach_a_test() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", "; RUN: printenv | FileCheck %s\n; CHECK-NOT: GIT_DIR\n");
    sandbox.shell("GIT_DIR=x recheck check a.ll").exits(0);
    sandbox.write("lit.cfg", format!("{LIT_CONFIGURATION}config.environment.update(os.environ)\n"));
    sandbox.shell("GIT_DIR=x recheck check a.ll").exits(0).says("1 ok");
}

#[test]
fn a_patch_for_a_submodules_test_applies_from_the_top() {
    let sandbox = Sandbox::repository();
    sandbox.write("inner/a.ll", failing_test("f"));
    sandbox.git(&["init", "inner"]);
    sandbox.shell("recheck --diff inner/a.ll | git apply").exits(0);
    assert_eq!(sandbox.read("inner/a.ll"), fresh_test("f"));
}

#[test]
fn continuations_count_against_the_limit_on_a_run_line() {
    let sandbox = Sandbox::new();
    let continued = format!("; RUN: {} \\\n", "x".repeat(1000)).repeat(1100);
    sandbox.write("a.ll", format!("; RUN: echo \\\n{continued}; RUN: end\n"));
    sandbox.recheck(&["check", "a.ll"]).exits(2).says("a.ll:1").says("longer than 1 MiB");
}

#[test]
#[ignore = "needs strace"]
fn a_draft_is_synced_before_it_is_renamed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", failing_test("f"));
    let traced = sandbox
        .shell("strace -f -e trace=fdatasync,fsync,/^rename recheck --no-cache a.ll")
        .exits(0);
    let rename =
        traced.stderr.lines().position(|line| line.contains("rename") && line.contains("a.ll"));
    assert!(traced.stderr.lines().take(rename.unwrap()).any(|line| line.contains("sync(")));
}

#[test]
fn a_rewrite_by_another_member_keeps_the_group() {
    let sandbox = Sandbox::new();
    let test = sandbox.write("a.ll", "; RUN: echo 1 | FileCheck %s\n; CHECK: 1\n; OLD-NEXT: 2\n");
    let mut line = "recheck lint --fix --no-verify --no-cache a.ll".to_owned();
    let group = if nix::unistd::geteuid().is_root() {
        std::fs::copy(RECHECK, sandbox.path("recheck")).unwrap();
        sandbox
            .shell("chmod 755 .. && chmod 777 . && chown 4001:4000 a.ll && chmod 660 a.ll")
            .exits(0);
        line = format!("setpriv --reuid 4002 --regid 4002 --groups 4000 ./{line}");
        4000
    } else {
        let own = nix::unistd::getgroups().unwrap().pop().unwrap_or_else(nix::unistd::getegid);
        std::os::unix::fs::chown(&test, None, Some(own.as_raw())).unwrap();
        own.as_raw()
    };
    sandbox.shell(&line).exits(0).says("updated a.ll");
    assert_eq!(test.metadata().unwrap().gid(), group);
}

#[test]
fn a_run_has_few_threads() {
    let sandbox = Sandbox::new();
    let count = "; RUN: sh -c 'ls /proc/$PPID/task' | wc -l | FileCheck %s\n; CHECK: {{^[1-4]$}}\n";
    (0..8).for_each(|number| drop(sandbox.write(format!("{number}.ll"), count)));
    run(sandbox.command(RECHECK).args(["check", "-j2", "--llc-binary"]).arg(llc()).arg("."))
        .exits(0);
}
