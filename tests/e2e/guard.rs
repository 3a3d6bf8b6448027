//! Nothing is written that checks less than before, or that FileCheck rejects.

use crate::support::{Sandbox, failing_test, fresh_test, llc};

/// Two RUN lines under one prefix, which no longer agree.
fn conflicting() -> String {
    let second = "; RUN: llc -mtriple=riscv32 < %s | FileCheck %s\n\ndefine";
    fresh_test("bump").replace("\ndefine", second)
}

#[test]
fn a_loss_is_explained_and_refused_unless_allowed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", conflicting());
    let run = sandbox.recheck(&["a.ll"]).exits(1).says("would no longer check `bump`");
    let run =
        run.says("line 2: RUN: llc -mtriple=riscv64").says("line 3: RUN: llc -mtriple=riscv32");
    run.says("line 2: ret").says("line 3: seqz").says("recheck update --fix-prefixes a.ll");
    assert_eq!(sandbox.read("a.ll"), conflicting());

    sandbox.recheck(&["--allow-loss", "a.ll"]).exits(0).says("will no longer check");
    assert!(sandbox.read("a.ll").ends_with("; CHECK: {{.*}}\n"));
    sandbox.recheck(&["a.ll"]).exits(0).says("`bump` is not checked");
}

#[test]
fn a_function_that_is_no_longer_printed_is_a_loss() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f").replace("define", "define available_externally"));
    sandbox.recheck(&["a.ll"]).exits(1).says("would no longer check `f`").says("--allow-loss");
}

#[test]
fn a_function_that_the_compiler_creates_may_vanish_but_not_be_lost_to_a_conflict() {
    let sandbox = Sandbox::new();
    let test = crate::support::testdata("fixtures/recorded/generated-functions.ll");
    let run = test.lines().nth(1).unwrap();
    sandbox.write(
        "a.ll",
        test.replace(run, &format!("{run}\n{}", run.replace("llc", "llc -x86-asm-syntax=intel"))),
    );
    sandbox
        .recheck(&["a.ll"])
        .exits(1)
        .says("would no longer check `jump`, `__llvm_retpoline_r11`");
    sandbox.write("a.ll", test.replace("+retpoline", "-retpoline"));
    sandbox.recheck(&["a.ll"]).exits(0).says("1 updated");
}

#[test]
fn filecheck_has_the_last_word_with_the_run_lines_own_flags() {
    let sandbox = Sandbox::new();
    let strict =
        failing_test("f").replace("FileCheck %s", "FileCheck %s --implicit-check-not .size");
    sandbox.write("a.ll", &strict);
    sandbox.recheck(&["a.ll"]).exits(1).says("the new text would fail").says("excluded string");
    assert_eq!(sandbox.read("a.ll"), strict);

    sandbox.recheck(&["--no-verify", "a.ll"]).exits(0).says("1 updated");
    // It is now fresh, but it fails, and that is no success.
    sandbox.recheck(&["a.ll"]).exits(1).says("recheck fix a.ll");
}

#[test]
fn without_filecheck_nothing_is_written_unless_that_is_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.script("only/llc", &format!("exec '{}' \"$@\"", llc().display()));
    sandbox.write("a.ll", failing_test("f"));
    sandbox.write("b.ll", failing_test("f"));
    let mut command = sandbox.command(crate::support::RECHECK);
    command.env("PATH", sandbox.path("only")).arg(".");
    crate::support::run(&mut command).exits(1).says("FileCheck was not found").says("--no-verify");
    assert_eq!(sandbox.read("a.ll"), failing_test("f"));
    crate::support::run(command.arg("--no-verify")).exits(0).says("2 updated");
}

fn with_conflict(ours: &str, base: &str, theirs: &str) -> String {
    let hunk = format!("<<<<<<< HEAD\n{ours}{base}=======\n{theirs}>>>>>>> topic\n");
    fresh_test("f").replace("; CHECK-NEXT:    addi a0, a0, 1\n", &hunk)
}

#[test]
fn conflicts_in_generated_checks_are_resolved_in_both_styles() {
    let sandbox = Sandbox::new();
    for base in ["", "||||||| base\n; CHECK-NEXT:    old\n"] {
        sandbox.write(
            "a.ll",
            with_conflict("; CHECK-NEXT:    one\n", base, "; CHECK-NEXT:    two\n;\n"),
        );
        sandbox.recheck(&["check", "--fail-on=failing", "a.ll"]).exits(1).says("is not resolved");
        sandbox.recheck(&["a.ll"]).exits(0);
        assert_eq!(sandbox.read("a.ll"), fresh_test("f"));
    }
}

#[test]
fn any_other_conflict_is_refused_at_its_hunk() {
    let sandbox = Sandbox::new();
    let outside = format!(
        "{}<<<<<<< a\n; CHECK: .size\n=======\n; CHECK: .section\n>>>>>>> b\n",
        fresh_test("f")
    );
    for (text, line) in [
        (with_conflict("; CHECK-NEXT: one\n", "", "  %x = add i64 %a, 2\n"), 7),
        (with_conflict("; FIXME: ours\n", "", ""), 7),
        (with_conflict("", "", "").replace(">>>>>>> topic\n", ""), 7),
        (outside, 12),
    ] {
        sandbox.write("a.ll", &text);
        sandbox.recheck(&["a.ll"]).exits(1).says(&format!("a.ll:{line}")).says("merge conflict");
        assert_eq!(sandbox.read("a.ll"), text);
    }
}
