//! `recheck runs` and `lint --fix`, with the real llc and lit.

use crate::support::Sandbox;

const ADD: &str = "recheck runs add --where mcpu=gfx1100 --set mcpu=gfx1200 t.ll";
const REMOVE: &str = "recheck runs remove --where mcpu=gfx1200 t.ll";

/// gfx1200 compiles this as gfx1100 does, and [`CALLABLE`] differently.
const SHADER: &str =
    "define amdgpu_ps float @shader(float %x) {\n  %r = fadd float %x, 1.0\n  ret float %r\n}\n";
const CALLABLE: &str = "define i32 @callable(i32 %x) {\n  %r = add i32 %x, 1\n  ret i32 %r\n}\n";

fn run_line(cpu: &str, prefixes: &str) -> String {
    format!("; RUN: llc -mtriple=amdgcn -mcpu={cpu} < %s | FileCheck --check-prefix{prefixes} %s\n")
}

fn written(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("t.ll", text);
    sandbox
}

fn generated(text: &str) -> (Sandbox, String) {
    let sandbox = written(text);
    sandbox.recheck(&["t.ll"]).exits(0);
    let text = sandbox.read("t.ll");
    (sandbox, text)
}

#[track_caller]
fn assert_sound(sandbox: &Sandbox) {
    sandbox.lit(&["t.ll"]).exits(0);
    sandbox.recheck(&["check", "t.ll"]).exits(0);
    sandbox.recheck(&["lint", "t.ll"]).exits(0);
}

#[test]
fn a_processor_comes_and_goes_without_a_trace() {
    let old = [run_line("gfx1100", "=GFX11"), run_line("gfx1150", "=GFX1150")];
    let header = [&*old[0], &old[1], &run_line("gfx1200", "=GFX12")].concat();
    for code in [CALLABLE, SHADER] {
        let (sandbox, original) = generated(&(old.concat() + code));
        sandbox.shell(&format!("{ADD} --check")).exits(1);
        sandbox
            .shell(&format!("{ADD} --diff"))
            .exits(1)
            .says("+; RUN: llc -mtriple=amdgcn -mcpu=gfx1200");
        assert_eq!(sandbox.read("t.ll"), original);
        sandbox.shell(ADD).exits(0).never_says("larger");
        let added = sandbox.read("t.ll");
        assert!(added.contains(&header), "{added}");
        assert_sound(&sandbox);
        sandbox.shell(ADD).exits(0).says("already");
        assert_eq!(sandbox.read("t.ll"), added);
        sandbox.shell(REMOVE).exits(0).never_says("lost");
        assert_eq!(sandbox.read("t.ll"), original);
    }
}

#[test]
fn a_plural_flag_with_one_prefix_comes_back() {
    let (sandbox, original) = generated(&(run_line("gfx1100", "es=GFX11") + SHADER));
    sandbox.shell(ADD).exits(0).says("GFX12");
    sandbox.shell(REMOVE).exits(0);
    assert_eq!(sandbox.read("t.ll"), original);
}

#[test]
fn line_endings_stay() {
    let windows = |text: &str| text.replace('\n', "\r\n");
    let (sandbox, original) = generated(&(run_line("gfx1100", "=GFX11") + CALLABLE));
    sandbox.shell(ADD).exits(0);
    let added = sandbox.read("t.ll");
    sandbox.write("t.ll", windows(&original));
    sandbox.shell(ADD).exits(0);
    assert_eq!(sandbox.read("t.ll"), windows(&added));
    sandbox.shell(REMOVE).exits(0);
    assert_eq!(sandbox.read("t.ll"), windows(&original));
}

#[test]
fn an_unknown_processor_is_one_error_before_any_work() {
    let (sandbox, original) = generated(&(run_line("gfx1100", "=GFX11") + CALLABLE));
    sandbox.write("u.ll", &original);
    let run = sandbox.shell("recheck runs add --where mcpu=gfx1100 --set mcpu=gfx9999 .").exits(2);
    assert_eq!(run.stderr.matches("error:").count(), 1, "{}", run.stderr);
    run.says("'gfx9999' is not a recognized processor");
    assert_eq!([sandbox.read("t.ll"), sandbox.read("u.ll")], [&*original; 2]);
}

#[test]
fn a_test_that_the_new_processor_cannot_compile_is_left_alone() {
    let (sandbox, original) = generated(&(run_line("gfx1100", "=GFX11") + CALLABLE));
    sandbox.write("u.ll", original.replace("callable", "other"));
    sandbox.fake_llc(
        "input=$(cat)\ncase \"$* $input\" in *gfx1200*callable*) echo 'LLVM ERROR: Cannot select' >&2; exit 1;; esac\n\
         printf '%s\\n' \"$input\" | \"$REAL_LLC\" \"$@\"",
    );
    sandbox
        .shell(&format!("{ADD} u.ll"))
        .exits(1)
        .says("t.ll:2:")
        .says("Cannot select")
        .says("1 updated");
    assert_eq!(sandbox.read("t.ll"), original);
}

#[test]
fn a_hand_written_test_gets_the_line_only_under_true_prefixes() {
    let test = |prefix: &str, check: &str| {
        format!("{}; {prefix}: {check}\n{CALLABLE}", run_line("gfx1100", &format!("={prefix}")))
    };
    let sandbox = written(&test("GCN", "v_add_nc_u32"));
    sandbox.shell(ADD).exits(0);
    assert!(sandbox.read("t.ll").contains(&run_line("gfx1200", "=GCN")));
    sandbox.lit(&["t.ll"]).exits(0);
    for (text, need) in [
        (test("GFX11", "v_add_nc_u32"), "rename-prefix"),
        (test("GFX11", "s_waitcnt vmcnt"), "counterparts"),
    ] {
        sandbox.write("t.ll", &text);
        sandbox.shell(ADD).exits(1).says("needs checks of its own").says(need);
        assert_eq!(sandbox.read("t.ll"), text);
    }
}

#[test]
fn a_prefix_that_is_used_loosely_is_shared_in_one_new_line() {
    let lines = [("tahiti", "=GFX6"), ("gfx1010", "=GFX10"), ("gfx1100", "es=GFX10")];
    let header = lines.map(|(cpu, prefixes)| run_line(cpu, prefixes)).concat();
    let (sandbox, original) = generated(&(header + SHADER));
    sandbox.shell(ADD).exits(0);
    assert_eq!(sandbox.read("t.ll").replace(&run_line("gfx1200", "es=GFX10"), ""), original);
    sandbox.shell(REMOVE).exits(0);
    assert_eq!(sandbox.read("t.ll"), original);
}

#[test]
fn lines_that_share_a_file_are_copied_and_removed_together() {
    let pair = |cpu: &str| {
        format!("; RUN: llc -mtriple=amdgcn -mcpu={cpu} %s -o %t\n; RUN: FileCheck %s < %t\n")
    };
    let rest = format!("; CHECK: v_add_nc_u32\n{CALLABLE}");
    let sandbox = written(&(pair("gfx1100") + &rest));
    sandbox.shell(ADD).exits(0);
    assert_eq!(sandbox.read("t.ll"), pair("gfx1100") + &pair("gfx1200") + &rest);
    sandbox.shell("recheck runs remove --where mcpu=gfx1100 t.ll").exits(0);
    assert_eq!(sandbox.read("t.ll"), pair("gfx1200") + &rest);
    sandbox.shell(REMOVE).exits(1).says("t.ll:1:").says("no other RUN line");
}

#[test]
fn what_only_a_removed_line_used_goes_with_it() {
    let (old, new) = ("llc -mtriple=amdgcn -mcpu=tahiti", "llc -mtriple=amdgcn -mcpu=gfx900");
    let sandbox = written(&format!(
        "; DEFINE: %{{old}} = {old}\n; RUN: %{{old}} < %s \\\n; RUN:   | FileCheck %s --check-prefixes=GCN,SI\n\
         ; RUN: {new} < %s | FileCheck %s --check-prefixes=GCN\n\n; SI-NOT: flat\n\n; GCN: f:\n\
         define void @f() {{\n  ret void ; SI: s_setpc\n}}\n"
    ));
    sandbox.shell("recheck runs remove --where mcpu=tahiti t.ll").exits(0);
    let expected = format!(
        "; RUN: {new} < %s | FileCheck %s --check-prefixes=GCN\n\n; GCN: f:\ndefine void @f() {{\n  ret void\n}}\n"
    );
    assert_eq!(sandbox.read("t.ll"), expected);
}

#[test]
fn a_split_that_has_lost_its_reason_is_named() {
    let lines =
        [("gfx1010", "es=GCN,GFX10"), ("gfx1030", "es=GCN,GFX1030"), ("tahiti", "es=GCN,SI")];
    let (sandbox, _) =
        generated(&(lines.map(|(cpu, list)| run_line(cpu, list)).concat() + CALLABLE));
    sandbox
        .shell("recheck runs remove --where mcpu=tahiti t.ll")
        .exits(0)
        .says("`share` can merge them");
    assert!(!sandbox.read("t.ll").contains("SI"));
    assert_sound(&sandbox);
}

#[test]
fn an_edit_reaches_into_a_define_and_repairs_the_checks() {
    let text = |flags: &str, add: &str| {
        format!(
            "; DEFINE: %{{llc}} = llc -mtriple=amdgcn {flags}\n; RUN: %{{llc}} < %s | FileCheck %s\n\
             ; CHECK-LABEL: callable:\n; CHECK: {add} v0, 1, v0\n; CHECK-NEXT: s_setpc_b64\n{CALLABLE}"
        )
    };
    let sandbox = written(&text("-verify-machineinstrs -mcpu=gfx900", "v_add_u32_e32"));
    sandbox
        .shell(
            "recheck runs edit --unset verify-machineinstrs --set mcpu=gfx1010 --unsafe-fixes t.ll",
        )
        .exits(0);
    assert_eq!(sandbox.read("t.ll"), text("-mcpu=gfx1010", "v_add_nc_u32_e32"));

    let (sandbox, _) = generated(&(run_line("gfx1100", "=GFX11") + CALLABLE));
    sandbox
        .shell("recheck runs edit --set mcpu=gfx1200 t.ll")
        .exits(0)
        .says("GFX11 may no longer be true");
    assert!(sandbox.read("t.ll").contains("s_wait_kmcnt"));
    assert_sound(&sandbox);
}

#[test]
fn a_prefix_is_renamed_unless_the_new_name_is_in_use() {
    let header = run_line("tahiti", "=SI") + &run_line("gfx900", "=SI-NOSI");
    let (sandbox, original) = generated(&(header + CALLABLE));
    sandbox
        .shell("recheck runs rename-prefix SI SI-NOSI t.ll")
        .exits(1)
        .says("uses `SI-NOSI` already");
    sandbox.shell("recheck runs rename-prefix SI A-NEXT t.ll").exits(2).says("cannot be a prefix");
    assert_eq!(sandbox.read("t.ll"), original);
    sandbox.shell("recheck runs rename-prefix SI GFX6 t.ll").exits(0);
    assert_eq!(
        sandbox.read("t.ll"),
        original.replace("SI", "GFX6").replace("GFX6-NOGFX6", "SI-NOSI")
    );
    assert_sound(&sandbox);
}

#[test]
fn a_new_line_may_not_read_only_labels() {
    let text = run_line("gfx1100", "es=GCN,GFX1100")
        + "; GCN-LABEL: shader:\n; GFX1100: v_add_f32\n"
        + SHADER;
    let sandbox = written(&text);
    sandbox.shell(ADD).exits(1).says("nothing but labels");
    assert_eq!(sandbox.read("t.ll"), text);
}

#[test]
fn listing_and_tidying_need_no_tool() {
    let sandbox = written(&(run_line("gfx1100", "=A") + &run_line("gfx1200", "=A") + "; A: x\n"));
    sandbox.write("u.ll", run_line("gfx1100", "es=A,B") + "; A: x\n; OLD-NEXT: y\n");
    let bare = |line: &str| {
        let mut command = sandbox.command(crate::support::RECHECK);
        crate::support::run(command.env("PATH", "").args(line.split(' ')))
    };
    let listing = bare("runs list --output-format json .").exits(0).json();
    assert_eq!([&listing["run_lines"], &listing["groups"][0]["tests"]], [3, 2]);
    assert_eq!(listing["groups"][0]["processor"], "gfx1100");
    let missing = bare("runs list --where mcpu=gfx1100 --missing mcpu=gfx12* t.ll u.ll").exits(0);
    assert_eq!(missing.stdout, "u.ll\n");
    bare("lint --fix u.ll").exits(1).says("--no-verify");
    bare("lint --fix --no-verify u.ll").exits(0);
    assert_eq!(sandbox.read("u.ll"), run_line("gfx1100", "es=A") + "; A: x\n");
}
