//! `recheck fix`, and how `check` and `update` treat the hand-written tests beside their own.

use serde_json::{Value, json};

use crate::support::{LIT_CONFIGURATION, Run, Sandbox, failing_test, fresh_test, stale_test};

const RUN: &str = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s";
const ADD: &str = "define i64 @f(i64 %a) {\n  %r = add i64 %a, 1\n  ret i64 %r\n}\n";

fn hand_written(check: &str) -> String {
    format!("{RUN}\n; CHECK-LABEL: f:\n; {check}\n{ADD}")
}

fn suite() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("lit.cfg", LIT_CONFIGURATION);
    sandbox
}

/// One field of each test, by its path.
fn field(run: &Run, name: &str) -> Value {
    let document = run.json();
    let tests = document["tests"].as_array().unwrap().iter();
    tests.map(|test| (test["path"].as_str().unwrap(), test[name].clone())).collect()
}

#[test]
fn any_mix_goes_from_red_to_green_and_a_passing_test_stays() {
    let sandbox = suite();
    let global = |value: u8| format!("@g = global i32 5\n; CHECK: .word {value} # 0x{value}\n");
    let second_run = format!("{RUN}\n{}", RUN.replace("riscv64", "riscv32"));
    sandbox.write("generated.ll", failing_test("f"));
    sandbox.write("hand.ll", hand_written("CHECK: addi a0, a0, 9"));
    sandbox.write("both.ll", failing_test("f") + &global(4));
    sandbox.write("new.ll", format!("{RUN}\n{ADD}"));
    sandbox.write("split.ll", fresh_test("f").replace(RUN, &second_run));
    sandbox.write("stale.ll", stale_test("f"));
    sandbox.write("expected.ll", format!("; XFAIL: *\n{}", hand_written("CHECK: nothing")));
    sandbox.commit();

    sandbox.recheck(&["fix", "--check", "."]).exits(1).says("3 to fix, 2 still red, 1 passing");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    let patch = sandbox.recheck(&["fix", "--diff", "--unsafe-fixes", "."]).exits(1).stdout;
    sandbox
        .recheck(&["fix", "--unsafe-fixes", "."])
        .exits(0)
        .says("5 fixed, 0 still red, 1 passing, 1 skipped");
    sandbox.lit(&["."]).exits(0);
    assert_eq!(sandbox.read("both.ll"), fresh_test("f") + &global(5));
    assert_eq!(sandbox.read("hand.ll"), hand_written("CHECK: addi a0, a0, 1"));
    assert_eq!(sandbox.read("stale.ll"), stale_test("f"));
    sandbox.write(".git/patch", patch);
    sandbox.git(&["apply", "--reverse", ".git/patch"]);
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn what_is_still_red_is_grouped_by_cause_and_is_what_lit_fails() {
    let sandbox = suite();
    let passing = hand_written("CHECK: ret");
    let tests = [
        ("crash.ll", format!("; RUN: sh -c 'kill -SEGV $$'\n{passing}")),
        ("option1.ll", passing.replace("llc", "llc -no-such-flag")),
        ("option2.ll", passing.replace("llc", "llc -no-such-flag")),
        ("input.ll", passing.replace("add i64", "sum i64")),
        ("not.ll", hand_written("CHECK-NOT: addi")),
        ("xpass.ll", format!("; XFAIL: *\n{passing}")),
        ("unlike.ll", hand_written("CHECK: call memcpy")),
        ("no-run.ll", ADD.to_owned()),
        ("green.ll", passing.clone()),
    ];
    for (name, text) in &tests {
        sandbox.write(name, text);
    }
    let run = sandbox.recheck(&["fix", "--output-format", "json", "."]).exits(2);
    let causes = json!({
        "crash.ll": "crash", "option1.ll": "rejected-option", "option2.ll": "rejected-option",
        "input.ll": "rejected-input", "not.ll": "forbidden", "xpass.ll": "unexpected-pass",
        "unlike.ll": "decision", "no-run.ll": "setup", "green.ll": null,
    });
    assert_eq!(field(&run, "cause"), causes);
    let lit = sandbox.lit(&["."]).exits(1).stdout;
    for (name, text) in &tests {
        let passes = lit.lines().any(|line| line.starts_with(&format!("PASS: LLVM :: {name}")));
        assert_eq!(field(&run, "fails")[name], !passes, "{name}");
        assert_eq!(&sandbox.read(name), text);
    }
    let text = sandbox.recheck(&["fix", "--timeout", "50", "."]).exits(2);
    let text = text.says("drops -no-such-flag, in 2 RUN lines").says("0 fixed, 8 still red");
    assert_eq!(text.stderr.matches("error: llc failed").count(), 2, "{}", text.stderr);
}

#[test]
fn a_refusal_points_into_the_text_on_disk_and_partial_keeps_the_rest() {
    let sandbox = suite();
    let impossible = "; CHECK: call memcpy\n";
    let text = failing_test("f").replace("; CHECK-NEXT:    ret\n", "") + impossible;
    sandbox.write("a.ll", &text);
    sandbox.recheck(&["fix", "a.ll"]).exits(1).says(&format!("a.ll:{}:", text.lines().count()));
    assert_eq!(sandbox.read("a.ll"), text);
    sandbox.recheck(&["fix", "--partial", "a.ll"]).exits(1).says("0 fixed, 1 still red");
    assert_eq!(sandbox.read("a.ll"), fresh_test("f") + impossible);
}

#[test]
fn a_test_that_cannot_be_judged_is_no_pass() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", "; RUN: %mystery %s\n");
    sandbox.recheck(&["fix", "."]).exits(1).says("The test cannot be judged here");
}

#[test]
fn lit_decides_what_a_test_is() {
    let sandbox = suite();
    sandbox
        .write("lit.local.cfg", "config.suffixes = ['.ll', '.md']\nconfig.excludes = ['Gone']\n");
    for name in ["a.md", "Inputs/b.ll", "Gone/c.ll", "d.txt", ".e.ll"] {
        sandbox.write(name, "RUN: false\n");
    }
    let run = sandbox.recheck(&["fix", "--output-format", "json", "."]).exits(1);
    assert_eq!(field(&run, "fails"), json!({"a.md": true, "Inputs/b.ll": true}));
    sandbox.lit(&["."]).says("Total Discovered Tests: 2");
}

#[test]
fn it_ends_with_what_got_worse() {
    let sandbox = suite();
    sandbox.write("a.ll", fresh_test("f").replace("%a, 1", "%a, 123456"));
    sandbox.recheck(&["fix", "."]).exits(0).says("Functions got worse").says("a.ll: 1 worse");
}

#[test]
fn last_failed_follows_whichever_of_lit_and_fix_ran_later() {
    let sandbox = suite();
    let last_failed = || {
        let words = ["fix", "--last-failed", "--check", "--output-format", "json"];
        let fails = field(&sandbox.recheck(&words), "fails");
        fails.as_object().unwrap().keys().cloned().collect::<Vec<_>>()
    };
    sandbox.recheck(&["fix", "--last-failed"]).exits(2).says("neither lit nor");
    sandbox.write("a.ll", failing_test("f"));
    sandbox.write("b.ll", fresh_test("f"));
    sandbox.lit(&["."]).exits(1);
    assert_eq!(last_failed(), ["a.ll"]);
    sandbox.write("b.ll", hand_written("CHECK-NOT: addi"));
    sandbox.recheck(&["fix", "."]).exits(1);
    assert_eq!(last_failed(), ["b.ll"]);
    sandbox.lit(&["a.ll"]).exits(0);
    assert_eq!(last_failed(), ["b.ll"]);
    sandbox.write("b.ll", fresh_test("f"));
    sandbox.lit(&["b.ll"]).exits(0);
    assert_eq!(last_failed(), [""; 0]);
}

#[test]
fn a_test_may_be_named_as_lit_names_it() {
    let sandbox = Sandbox::new();
    for (name, words) in [("a", "'LLVM :: X/a.ll'"), ("b", "LLVM :: X/b.ll"), ("c", "@list")] {
        let path = format!("llvm/test/X/{name}.ll");
        sandbox.write(&path, failing_test("f"));
        sandbox.write("list", "FAIL: LLVM :: X/c.ll (3 of 9)\n");
        sandbox.shell(&format!("recheck fix {words}")).exits(0);
        assert_eq!(sandbox.read(&path), fresh_test("f"));
    }
    sandbox.recheck(&["fix", "LLVM :: X/d.ll"]).exits(2).says("was not found");
}

#[test]
fn conflicts_are_taken_from_git_in_each_style() {
    for style in ["merge", "diff3", "zdiff3"] {
        let sandbox = suite();
        let save = |number: u8| {
            let check = format!("a0, a0, {number}");
            sandbox.write("a.ll", failing_test("f").replace("a0, a0, 9", &check));
            sandbox.write("hand.ll", hand_written(&format!("CHECK: addi {check}")));
            sandbox.commit();
        };
        sandbox.write("other.ll", failing_test("f"));
        save(2);
        sandbox.git(&["switch", "--create", "side"]);
        save(3);
        sandbox.git(&["switch", "main"]);
        save(4);
        sandbox.shell(&format!("git -c merge.conflictStyle={style} merge side")).exits(1);
        sandbox.recheck(&["fix", "--conflicts", "--unsafe-fixes"]).exits(0).says("2 fixed");
        assert_eq!(sandbox.read("a.ll"), fresh_test("f"));
        assert_eq!(sandbox.read("hand.ll"), hand_written("CHECK: addi a0, a0, 1"));
        assert_eq!(sandbox.read("other.ll"), failing_test("f"));
    }
}

#[test]
fn markers_in_a_passing_test_are_its_own() {
    let sandbox = suite();
    sandbox.write("a.ll", "RUN: grep x %s\n<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n");
    sandbox.recheck(&["fix", "a.ll"]).exits(0).says("1 passing");
    sandbox.recheck(&["check", "a.ll"]).exits(0);
}

#[test]
fn check_and_the_hooks_want_a_hand_written_test_to_pass() {
    let sandbox = suite();
    sandbox.write("generated.ll", fresh_test("f"));
    sandbox.write("good.ll", hand_written("CHECK: addi"));
    sandbox.recheck(&["check", "generated.ll", "good.ll"]).exits(0).says("2 ok");
    sandbox.write("bad.ll", hand_written("CHECK: addi a0, a0, 9"));
    sandbox.write("new.ll", format!("{RUN}\n{ADD}"));
    sandbox.recheck(&["check", "-u", "."]).exits(0).says("3 hand-written tests not looked at");
    sandbox.recheck(&["check", "."]).exits(1).says("2 failing, 2 ok");
    sandbox.recheck(&["check", "--hand-written", "."]).exits(1).says("2 failing, 2 ok");
    sandbox.commit();
    for command in ["check", "update"] {
        sandbox.recheck(&[command, "--hook", "good.ll"]).exits(0);
        sandbox.recheck(&[command, "--hook", "bad.ll"]).exits(1).says("recheck fix bad.ll");
        sandbox.recheck(&[command, "--hook", "new.ll"]).exits(1).says("new.ll:1: error");
    }
    assert_eq!(sandbox.git(&["status", "--short"]), "");
}

#[test]
fn a_failed_test_of_the_other_kind_is_named() {
    let sandbox = suite();
    sandbox.write("generated.ll", failing_test("f"));
    sandbox.write("hand.ll", hand_written("CHECK: addi a0, a0, 9"));
    let log = "FAIL: LLVM :: generated.ll (1 of 2)\r\nFAIL: LLVM :: hand.ll (2 of 2)\r\n";
    let utf16 =
        format!("\u{feff}{log}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    sandbox.write("log", utf16);
    sandbox.recheck(&["mend", "--check", "--from-lit", "log"]).says("recheck fix generated.ll");
    sandbox.recheck(&["--from-lit", "log"]).exits(1).says("recheck fix hand.ll");
    assert_eq!(sandbox.read("generated.ll"), fresh_test("f"));
}

#[test]
fn a_terminal_shows_a_failure_before_the_run_ends() {
    let sandbox = Sandbox::new();
    sandbox.write("fails.ll", "; RUN: false\n");
    // It ends only once the other's failure has reached the terminal.
    let wait =
        format!("until grep -q fails.ll:1 {}; do sleep 0.1; done", sandbox.path("seen").display());
    sandbox.write("waits.ll", format!("; RUN: sh -c '{wait}'\n"));
    let line = "script --quiet --flush --return --command 'recheck fix -j2 --timeout 30 *.ll' seen";
    sandbox.shell(line).exits(1).says("1 still red, 1 passing");
}

#[test]
fn it_says_so_if_nothing_failed_last_time_or_lines_end_in_a_lone_cr() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f"));
    sandbox.recheck(&["fix", "a.ll"]).exits(0).never_says("no test here failed");
    sandbox.recheck(&["fix", "--last-failed"]).exits(0).says("no test here failed");
    sandbox.write("a.ll", "; RUN: llc < %s | FileCheck %s\r; CHECK: f:\r");
    sandbox.recheck(&["fix", "a.ll"]).says("save the test with LF");
}
