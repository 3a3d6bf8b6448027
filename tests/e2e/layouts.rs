//! The forms of tests on LLVM's main.

use crate::support::{Sandbox, failing_test};

const FUNCTION: &str = "define i32 @f(i32 %a) {\n  %r = add i32 %a, 1\n  ret i32 %r\n}\n";
const COST: &str = "opt -mtriple=x86_64 '-passes=print<cost-model>' -disable-output 2>&1";

/// Updates a new test with these RUN lines, which must then be fresh, and gives its text.
fn generated(sandbox: &Sandbox, flags: &str, runs: &[&str]) -> String {
    let header = String::from_iter(runs.iter().map(|run| format!("; RUN: {run}\n")));
    sandbox.write("a.ll", header + FUNCTION);
    sandbox.shell(&format!("recheck update {flags} a.ll && recheck check {flags} a.ll")).exits(0);
    sandbox.read("a.ll")
}

#[test]
fn an_amdgpu_triple_names_the_processor_for_prefixes_and_run_lines() {
    let sandbox = Sandbox::new();
    sandbox.fake_llc(
        r#"exec "$REAL_LLC" $(echo "$*" | sed -E 's/amdgpu([0-9]+)\.(..)/amdgcn -mcpu=gfx\1\2/')"#,
    );
    let runs = ["9.00", "11.00"].map(|gpu| format!("llc -mtriple=amdgpu{gpu} < %s | FileCheck %s"));
    sandbox.write("a.ll", format!("; RUN: {}\n; RUN: {}\n{FUNCTION}", runs[0], runs[1]));
    sandbox.shell("recheck --release main --fix-prefixes a.ll").exits(0);
    sandbox
        .shell("recheck runs add --release main --where mcpu=gfx1100 --set mcpu=gfx1200 a.ll")
        .exits(0);
    let text = sandbox.read("a.ll");
    for part in ["; GFX9-LABEL", "; GFX11-LABEL", "; GFX12-LABEL", "llc -mtriple=amdgpu12.00 <"] {
        assert!(text.contains(part), "{part}\n{text}");
    }
}

#[test]
fn a_new_test_gets_the_checks_of_each_generator_under_its_own_prefix() {
    let ir = "opt -S < %s | FileCheck %s --check-prefix=IR";
    for (other, check) in [
        (COST, "; OTHER-NEXT:  Cost Model: Found an estimated cost of 1"),
        ("llc -mtriple=riscv64", "; OTHER-NEXT:    addiw a0, a0, 1"),
    ] {
        let other = format!("{other} < %s | FileCheck %s --check-prefix=OTHER");
        let text = generated(&Sandbox::new(), "", &[ir, &other]);
        assert!(text.contains(check) && text.contains("; IR-NEXT:    [[R:%.*]] = add"), "{text}");
        assert_eq!(text.matches("NOTE:").count(), 2, "{text}");
    }
}

#[test]
fn on_main_an_analysis_may_have_a_stage_before_opt() {
    let run = format!("sed s/i32/i64/g %s | {COST} | FileCheck %s");
    let text = generated(&Sandbox::new(), "--release main", &[&run]);
    assert!(text.contains("instruction: %r = add i64 %a, 1"), "{text}");
}

#[test]
fn a_vectorization_plan_keeps_its_spaces() {
    let sandbox = Sandbox::new();
    let plan = r#""VPlan for loop in 'f' after x" "VPlan 'p' {" "  IR   %r = add" "}" """#;
    sandbox.script("tools/opt", &format!("printf '%s\\n' {plan} >&2"));
    let run = "opt -vplan-print-after=x -disable-output %s 2>&1 | FileCheck --strict-whitespace %s";
    let text = generated(&sandbox, "--release 23 --generator analyze --path tools", &[run]);
    assert!(text.contains("-NEXT:    IR   %r = add\n"), "{text}");
}

#[test]
fn since_23_an_opcodes_number_is_a_variable() {
    let sandbox = Sandbox::new();
    let run = "// RUN: llvm-mc -triple=riscv64 -show-encoding -show-inst %s | FileCheck %s";
    sandbox.write("a.s", format!("{run}\n\nxor t0, t1, t2\n"));
    sandbox.recheck(&["--release=23", "a.s"]).exits(0);
    let text = sandbox.read("a.s");
    assert!(text.contains("<MCInst #[[#MCINST1:]] XOR{{$}}\n// CHECK-NEXT:"), "{text}");
}

#[test]
fn an_mca_test_may_read_a_shared_file() {
    let sandbox = Sandbox::new();
    sandbox.write("Inputs/ops.s", "addl %eax, %ebx\n");
    let run = "# RUN: llvm-mca -mtriple=x86_64 -mcpu=btver2 %p/Inputs/ops.s | FileCheck %s\n";
    sandbox.write("a.s", run);
    sandbox.recheck(&["a.s"]).exits(0);
    assert!(sandbox.read("a.s").contains("# CHECK-NEXT: Instructions:      100"));
}

#[test]
fn under_a_scripts_name_the_notes_version_wins() {
    let sandbox = Sandbox::new();
    let script = "update_llc_test_checks.py";
    sandbox.shell(&format!("ln -s \"$(command -v recheck)\" {script}")).exits(0);
    for (program, version) in [(&format!("./{script}")[..], "2"), ("recheck", "5")] {
        sandbox.write("a.ll", failing_test("f").replacen(".py", ".py UTC_ARGS: --version 2", 1));
        sandbox.shell(&format!("{program} --version 5 a.ll")).exits(0);
        assert!(sandbox.read("a.ll").contains(&format!("UTC_ARGS: --version {version}\n")));
    }
}
