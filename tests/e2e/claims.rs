//! What a person wrote outlasts a regeneration, and no checks shrink to a shell of themselves.

use crate::support::{NOTE, Sandbox, failing_test, fresh_test};

const CALL: &str = "  %q = sdiv i64 %r, %a\n  %s = add i64 %q, 1\n  ret i64 %s";

fn with_not(test: String) -> String {
    test.replace("; CHECK-NEXT:    ret\n", "; CHECK-NOT: call\n; CHECK-NEXT:    ret\n")
}

fn with_claim(test: String, claim: &str) -> String {
    test.replace("  %r", &format!("; CHECK: {claim}\n  %r"))
}

#[test]
fn a_directive_that_holds_stays_where_it_is() {
    let sandbox = Sandbox::new();
    let typed = |test| {
        with_claim(with_not(test), ".size f,")
            .replace("; CHECK-LABEL", "; CHECK: .globl f\n; CHECK-LABEL")
    };
    for ending in ["\n", "\r\n"] {
        for command in ["update", "fix", "share"] {
            sandbox.write("a.ll", typed(failing_test("f")).replace('\n', ending));
            sandbox.recheck(&[command, "a.ll"]).exits(0).says("3 hand-written directives");
            assert_eq!(sandbox.read("a.ll"), typed(fresh_test("f")).replace('\n', ending));
        }
    }
    sandbox.recheck(&["check", "a.ll"]).exits(0);
    sandbox.recheck(&["--allow-loss", "a.ll"]).exits(0).says(".size f,");
    assert_eq!(sandbox.read("a.ll"), fresh_test("f").replace('\n', "\r\n"));
}

#[test]
fn one_that_a_new_check_covers_goes() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", failing_test("f").replace("-NEXT:    ret", ": ret"));
    sandbox.recheck(&["a.ll"]).exits(0);
    assert_eq!(sandbox.read("a.ll"), fresh_test("f"));
}

#[test]
fn one_that_fails_or_a_not_that_fires_leaves_the_test_red() {
    let sandbox = Sandbox::new();
    let fires = with_not(fresh_test("f")).replace("  ret i64 %r", CALL);
    for test in [with_claim(failing_test("f"), "fence rw, rw"), fires] {
        sandbox.write("a.ll", &test);
        for command in ["update", "fix"] {
            sandbox.recheck(&[command, "a.ll"]).exits(1).says("--allow-loss");
            assert_eq!(sandbox.read("a.ll"), test);
        }
        sandbox.recheck(&["--allow-loss", "a.ll"]).exits(0);
        assert!(!sandbox.read("a.ll").contains("fence") && !sandbox.read("a.ll").contains("-NOT"));
    }
}

#[test]
fn only_update_converts_a_hand_written_test_and_says_so() {
    let sandbox = Sandbox::new();
    let typed = fresh_test("f").replace(&format!("{NOTE}\n"), "");
    sandbox.write("a.ll", &typed);
    sandbox.recheck(&["share", "a.ll"]).exits(0).says("1 skipped");
    assert_eq!(sandbox.read("a.ll"), typed);
    sandbox.recheck(&["a.ll"]).exits(0).says("warning: it was hand-written");
}

#[test]
fn a_stale_filter_may_not_leave_only_a_label() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f"));
    sandbox.recheck(&["--filter", "addi", "a.ll"]).exits(0);
    let changed = sandbox.read("a.ll").replace("add i64 %a, 1", "xor i64 %a, 1");
    sandbox.write("a.ll", &changed);
    sandbox.recheck(&["fix", "a.ll"]).exits(1).says("only the label of `f`");
    assert_eq!(sandbox.read("a.ll"), changed);
}

#[test]
fn a_section_that_appears_in_a_function_cuts_nothing_off() {
    let sandbox = Sandbox::new();
    let asm =
        "  call void asm sideeffect \".section .notes\\0A.byte 1\\0A.previous\", \"\"()\n  %r";
    let code = "; RUN: llc -mtriple=x86_64 < %s | FileCheck %s\n\
                define i32 @f(i32 %a) {\n  %r = add i32 %a, 5\n  ret i32 %r\n}\n";
    sandbox.write("a.ll", code);
    sandbox.recheck(&["a.ll"]).exits(0);
    sandbox.write("a.ll", sandbox.read("a.ll").replace("  %r", asm));
    sandbox.recheck(&["fix", "a.ll"]).exits(0);
    let whole = sandbox.read("a.ll");
    assert!(whole.contains("-NEXT:    leal 5(") && whole.contains("-NEXT:    retq"), "{whole}");
    sandbox.recheck(&["check", "a.ll"]).exits(0);
    // The script's form stays in a test that has it.
    let (head, tail) = whole.split_once("; CHECK-NEXT:    .section").unwrap();
    sandbox.write("a.ll", format!("{head}{}", &tail[tail.find("  call void").unwrap()..]));
    sandbox.recheck(&["check", "a.ll"]).exits(0).says("before a section directive");
}

#[test]
fn a_string_is_checked_past_a_semicolon_unless_the_function_has_the_scripts_form() {
    let sandbox = Sandbox::new();
    let function = |name| {
        format!("define void @{name}() {{\n  call void asm \"a; b\", \"\"()\n  ret void\n}}\n")
    };
    sandbox.write("a.ll", format!("; RUN: opt -S < %s | FileCheck %s\n{}", function("f")));
    sandbox.recheck(&["a.ll"]).exits(0);
    let (whole, cut) =
        ("-NEXT:    call void asm \"a; b\", \"\"()\n", "-NEXT:    call void asm \"a\n");
    assert!(sandbox.read("a.ll").contains(whole));
    sandbox.write("a.ll", sandbox.read("a.ll").replace(whole, cut) + &function("g"));
    sandbox.recheck(&["a.ll"]).exits(0);
    let text = sandbox.read("a.ll");
    assert!(text.find(cut).unwrap() < text.find("@g").unwrap() && text.contains(whole), "{text}");
}

#[test]
fn a_report_of_llvm_mca_is_not_replaced_by_noise() {
    let sandbox = Sandbox::new();
    sandbox
        .write("a.s", "# RUN: llvm-mca -mtriple=x86_64-- -mcpu=btver2 < %s | FileCheck %s\nnop\n");
    sandbox.recheck(&["a.s"]).exits(0);
    let report = sandbox.read("a.s");
    sandbox.script("noise", "echo busy");
    sandbox
        .recheck(&["fix", "--llvm-mca-binary", "./noise", "a.s"])
        .exits(1)
        .says("no longer check");
    assert_eq!(sandbox.read("a.s"), report);
}

#[test]
fn no_check_holds_the_tests_path_or_its_length() {
    let sandbox = Sandbox::new();
    let run = "// RUN: %clang_cc1 -triple x86_64-linux -emit-llvm %s -o - | FileCheck %s\n";
    for code in
        ["const char *f(void) { return __FILE__; }", "void f(void) { char s[] = __FILE__; }"]
    {
        sandbox.write("a.c", format!("{run}{code}\n"));
        sandbox.recheck(&["--check-globals", "all", "a.c"]).exits(1);
        assert_eq!(sandbox.read("a.c"), format!("{run}{code}\n"));
    }
}
