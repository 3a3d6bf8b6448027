//! `snapshot` and `--before`, with builds whose llc edits the real one's output.

use crate::support::{NOTE, Sandbox, failing_test, fresh_test, llc};

const RUN: &str = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n";
const BOTH: &str = "--llvm-bin new --before=old";

fn build(sandbox: &Sandbox, folder: &str, edit: &str) {
    sandbox.script(format!("{folder}/llc"), &format!("\"$REAL_LLC\" \"$@\" | sed '{edit}'"));
}

/// The new compiler adds 2 where the old one added 1.
fn two_builds() -> Sandbox {
    let sandbox = Sandbox::repository();
    build(&sandbox, "old", "");
    build(&sandbox, "new", "s/a0, a0, 1$/a0, a0, 2/");
    sandbox
}

fn function(name: &str, addend: u32) -> String {
    format!("define i64 @{name}(i64 %a) {{\n  %r = add i64 %a, {addend}\n  ret i64 %r\n}}\n")
}

#[test]
fn a_snapshot_outlives_a_rebuild_and_the_cache_until_it_is_dropped() {
    let sandbox = two_builds();
    sandbox.write("a.ll", fresh_test("f"));
    sandbox.commit();
    let report = || sandbox.shell("recheck report --llvm-bin old --before --fail-on-change a.ll");
    report().exits(2).says("recheck snapshot");
    sandbox.shell("recheck snapshot --llvm-bin old").exits(0).says("at commit");
    assert_eq!(sandbox.git(&["status", "--short"]), "");
    report().exits(0).says("No generated code changed").says("before: the snapshot of");
    build(&sandbox, "old", "s/a0, a0, 1$/a0, a0, 2/");
    sandbox.recheck(&["cache", "clean"]).exits(0);
    report().exits(1).says("1 function changed");
    sandbox.shell("recheck snapshot --llvm-bin old --drop").exits(0).says("dropped");
    report().exits(2);
}

#[test]
fn a_snapshot_that_cannot_be_written_leaves_the_earlier_one() {
    let sandbox = two_builds();
    sandbox.write("a.ll", fresh_test("f"));
    sandbox.shell("recheck snapshot --llvm-bin old").exits(0);
    build(&sandbox, "old", "s/a0, a0, 1$/a0, a0, 2/");
    sandbox.script("old/opt", &"#".repeat(20_000));
    let full = "trap '' XFSZ; ulimit -f 8; recheck snapshot --llvm-bin old";
    sandbox.shell(full).exits(2).says("cannot take the snapshot");
    sandbox.shell("recheck report --llvm-bin old --before --fail-on-change a.ll").exits(1);
}

#[test]
fn a_snapshot_holds_the_libraries_of_its_build() {
    let sandbox = Sandbox::new();
    let real = llc().canonicalize().unwrap();
    let libraries = real.parent().unwrap().with_file_name("lib");
    let copy = format!(
        "mkdir -p b/bin; cp '{}' b/bin/llc; ln -s '{}' b/lib",
        real.display(),
        libraries.display()
    );
    sandbox.shell(&copy).exits(0);
    let taken = sandbox.shell("recheck snapshot --llvm-bin b/bin && rm -r b").exits(0);
    let tools = taken.stdout.trim_end().rsplit(" are in ").next().unwrap();
    sandbox.shell(&format!("'{tools}/llc' --version")).exits(0).says("LLVM version");
}

#[test]
fn report_marks_the_changes_that_no_check_notices() {
    let sandbox = two_builds();
    let checks =
        "; CHECK-LABEL: seen:\n; CHECK: a0, a0, 1\n; CHECK-LABEL: unseen:\n; CHECK: addi\n";
    let code = function("seen", 1) + &function("unseen", 1) + &function("same", 5);
    sandbox.write("a.ll", format!("{RUN}{checks}{code}"));
    sandbox.commit();
    sandbox.write("new.ll", format!("{RUN}; CHECK: addi\n{}", function("f", 5)));
    let report =
        sandbox.shell(&format!("recheck report {BOTH} --output-format json .")).exits(0).json();
    let changes = report["changes"].as_array().unwrap().iter();
    let mut found =
        Vec::from_iter(changes.map(|c| (c["function"].as_str(), c["noticed"].as_bool())));
    found.sort();
    assert_eq!(found, [(Some("seen"), Some(true)), (Some("unseen"), Some(false))]);
    assert_eq!(report["added_in_vain"], serde_json::json!(["new.ll"]));
    sandbox
        .shell(&format!("recheck report {BOTH} --fail-on-change new.ll"))
        .exits(0)
        .says("makes no difference");
    sandbox
        .shell(&format!("recheck report {BOTH} --fail-on-change --html r.html ."))
        .exits(1)
        .says("No check notices");
}

#[test]
fn report_takes_what_llc_states_of_a_kernel() {
    let sandbox = two_builds();
    build(&sandbox, "new", "s/ScratchSize: 0/ScratchSize: 8/; s/Occupancy: .*/Occupancy: 2/");
    let run = RUN.replace("riscv64", "amdgcn -mcpu=gfx900");
    sandbox.write("a.ll", run + "; CHECK: k:\ndefine amdgpu_kernel void @k() {\n  ret void\n}\n");
    let report = sandbox.shell(&format!("recheck report {BOTH} --fail-on-regression a.ll"));
    report.exits(1).says("scratch bytes 0 → 8").says("1 with less occupancy");
}

#[test]
fn a_tool_that_the_old_build_lacks_or_that_fails_in_one_is_no_pass() {
    let sandbox = two_builds();
    sandbox.script("new/opt", "cat");
    sandbox.write("a.ll", "; RUN: opt < %s | FileCheck %s\n; CHECK: x\n");
    let report = format!("recheck report {BOTH} a.ll");
    sandbox.shell(&report).exits(2).says("has no opt");
    sandbox.script("old/opt", "exit 1");
    sandbox.shell(&report).exits(1).says("with the old compiler alone");
}

#[test]
fn fix_leaves_what_was_red_and_the_functions_that_did_not_change() {
    let sandbox = two_builds();
    let stale =
        "define i64 @g(i64 %a) {\n; CHECK-LABEL: g:\n; CHECK:       # %bb.0:\n  ret i64 %a\n}\n";
    sandbox.write("mine.ll", fresh_test("f") + stale);
    sandbox.write("theirs.ll", failing_test("f"));
    sandbox.write("new.ll", format!("{RUN}{}", function("f", 5)));
    sandbox.commit();
    let fix = sandbox.shell(&format!("recheck fix {BOTH} ."));
    fix.exits(1).says("The old compiler fails the test too").says("2 fixed, 1 still red");
    assert_eq!(sandbox.read("mine.ll"), fresh_test("f").replace("a0, 1", "a0, 2") + stale);
    assert_eq!(sandbox.read("theirs.ll"), failing_test("f"));
    assert!(sandbox.read("new.ll").starts_with(NOTE));
}

#[test]
fn a_proposal_follows_the_line_that_its_directive_matched() {
    let sandbox = two_builds();
    build(&sandbox, "old", r"s/^\tret$/\tlui a3, 7\n\tfence\n\tlui a3, 41\n&/");
    build(&sandbox, "new", r"s/^\tret$/\tlui a3, 7\n\tfence\n\tlui a5, 90\n&/");
    sandbox.write("a.ll", format!("{RUN}; CHECK: lui a3, 41\n{}", function("f", 1)));
    sandbox.shell("recheck fix --llvm-bin new a.ll").exits(1).says("CHECK: lui a3, 7");
    let fix = sandbox.shell(&format!("recheck fix {BOTH} a.ll")).exits(1);
    fix.says("CHECK: lui a5, 90").says("1 line of `f` changed");
    sandbox
        .shell(&format!("recheck show {BOTH} a.ll"))
        .exits(0)
        .says("was -  lui a3, 41")
        .says("+  lui a5, 90");
}

#[test]
fn a_directive_whose_line_is_gone_is_not_moved_to_an_old_one() {
    let sandbox = two_builds();
    build(&sandbox, "old", r"s/^\tret$/\tlui a3, 41\n\tfence\n\tlui a3, 7\n&/");
    build(&sandbox, "new", r"s/^\tret$/\tfence\n\tlui a3, 7\n&/");
    sandbox.write("a.ll", format!("{RUN}; CHECK: lui a3, 41\n{}", function("f", 1)));
    sandbox.shell(&format!("recheck fix --unsafe-fixes {BOTH} a.ll")).exits(1);
    sandbox.shell("recheck fix --unsafe-fixes --llvm-bin new a.ll").exits(0);
}

#[test]
fn update_writes_the_old_compilers_checks_only_if_asked() {
    let sandbox = two_builds();
    sandbox.write("a.ll", failing_test("f"));
    sandbox.shell(&format!("recheck update {BOTH} a.ll")).exits(0);
    assert_eq!(sandbox.read("a.ll"), fresh_test("f"));
    sandbox.shell("recheck snapshot --llvm-bin new && recheck check --llvm-bin new a.ll").exits(1);
}
