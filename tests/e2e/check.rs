//! `check` and `lint` as CI runs them: verdicts, patches, selections by change, and baselines.

use crate::support::{NOTE, Sandbox, failing_test, fresh_test, stale_test};

/// Two RUN lines that share their only prefix and disagree on `widen`, which so has no checks.
fn uncovered_test() -> String {
    let second = "; RUN: llc -mtriple=riscv64 -mattr=+zba < %s | FileCheck %s\n\n";
    fresh_test("f").replacen("\n\n", &format!("\n{second}"), 1)
        + "\ndefine i64 @widen(i32 %a) {\n  %r = zext i32 %a to i64\n  ret i64 %r\n}\n"
}

fn skipped_test() -> String {
    format!(
        "{NOTE}\n; REQUIRES: a-rare-build\n; RUN: llc -a-rare-flag < %s | FileCheck %s\n; CHECK: x\n"
    )
}

/// A repository with one test of each kind that `check` tells apart.
fn tree() -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write("t/failing.ll", failing_test("f"));
    sandbox.write("t/fresh.ll", fresh_test("f"));
    sandbox.write("t/skipped.ll", skipped_test());
    sandbox.write("t/stale.ll", stale_test("f"));
    sandbox.write("t/uncovered.ll", uncovered_test());
    sandbox.commit();
    sandbox
}

/// The names of the tests that make a command line fail.
fn culprits(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let run = sandbox.shell(&format!("{line} --output-format json"));
    let json = run.json();
    let failed = json["tests"].as_array().unwrap().iter().filter(|test| test["fails"] == true);
    let names: Vec<String> = failed.map(|test| test["path"].as_str().unwrap().to_owned()).collect();
    run.exits(i32::from(!names.is_empty()));
    names
}

#[test]
fn fail_on_chooses_what_counts_and_nothing_is_written() {
    let sandbox = tree();
    let counted = |flags| culprits(&sandbox, &format!("recheck check t {flags}"));
    assert_eq!(counted(""), ["t/failing.ll", "t/stale.ll"]);
    assert_eq!(counted("--fail-on stale"), ["t/failing.ll", "t/stale.ll"]);
    assert_eq!(counted("--fail-on failing"), ["t/failing.ll"]);
    assert_eq!(counted("--fail-on uncovered,skipped"), ["t/skipped.ll", "t/uncovered.ll"]);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");
    sandbox.recheck(&["check", "t/fresh.ll"]).exits(0).says("1 ok");
    sandbox.recheck(&["check", "t/stale.ll", "t/gone.ll"]).exits(2).says("1 stale").says("[stale]");
}

#[test]
fn the_patch_applies_and_makes_the_tree_fresh() {
    let sandbox = tree();
    sandbox.shell("cd t && recheck check --diff . >../../fix.patch").exits(1);
    sandbox.git(&["apply", "../fix.patch"]);
    assert_eq!(sandbox.read("t/failing.ll"), fresh_test("f"));
    assert_eq!(sandbox.recheck(&["check", "--diff", "t"]).exits(0).stdout, "");
}

#[test]
fn the_fix_command_works_whatever_the_name() {
    let sandbox = Sandbox::new();
    let name = "-it's $(a) b.ll";
    sandbox.write(name, stale_test("f"));
    let run = sandbox.recheck(&["check", "--release", "21", "."]).exits(1);
    let fix = run.stdout.lines().find_map(|line| line.trim().strip_prefix("fix: ")).unwrap();
    assert!(fix.contains("--release 21"), "{fix}");
    sandbox.shell(fix).exits(0);
    assert_eq!(sandbox.read(name), fresh_test("f"));

    let run = sandbox.recheck(&["check", "--filter", "addi|$x", "."]).exits(1);
    let fix = run.stdout.lines().find_map(|line| line.trim().strip_prefix("fix: ")).unwrap();
    sandbox.shell(fix).exits(0);
    assert!(sandbox.read(name).contains(r#"UTC_ARGS: --filter "addi|$x""#));
}

#[test]
fn since_takes_only_this_branchs_changes() {
    let sandbox = tree();
    sandbox.git(&["switch", "--create", "topic"]);
    sandbox.recheck(&["check", "--since", "main"]).exits(2).says("--allow-empty");
    sandbox.recheck(&["check", "--since", "main", "--allow-empty"]).exits(0);
    sandbox.write("t/committed.ll", stale_test("g"));
    sandbox.write("t/Inputs/data.ll", stale_test("g"));
    sandbox.write("t/by-hand.ll", stale_test("g").replace(NOTE, ""));
    sandbox.commit();
    sandbox.git(&["switch", "main"]);
    sandbox.write("t/stale.ll", stale_test("theirs"));
    sandbox.commit();
    sandbox.git(&["switch", "topic"]);
    sandbox.write("u/untracked.ll", stale_test("h"));
    assert_eq!(
        culprits(&sandbox, "recheck check --since main"),
        ["t/committed.ll", "u/untracked.ll"]
    );
    assert_eq!(
        culprits(&sandbox, "cd u && recheck check --since main ../t"),
        ["../t/committed.ll"]
    );
    sandbox.recheck(&["check", "--since", "nonesuch"]).exits(2).says("not a revision");
}

#[test]
fn lits_results_select_the_failed_tests() {
    let sandbox = Sandbox::repository();
    sandbox.write("llvm/test/lit.cfg", crate::support::LIT_CONFIGURATION);
    sandbox.write("llvm/test/A/failing.ll", failing_test("f"));
    sandbox.write("llvm/test/A/stale.ll", stale_test("f"));
    sandbox.write("llvm/test/A/by-hand.ll", failing_test("f").replace(NOTE, ""));
    let log = sandbox.lit(&["llvm/test", "-o", "results.json"]).exits(1).stdout;
    sandbox.write("build/log", log);
    sandbox
        .shell("echo 'Other :: x.ll' | recheck --from-lit -")
        .exits(2)
        .says("not found: Other :: x.ll");
    let failed = ["llvm/test/A/by-hand.ll", "llvm/test/A/failing.ll"];
    assert_eq!(culprits(&sandbox, "recheck check --from-lit results.json"), failed);
    assert_eq!(
        culprits(&sandbox, "cd build && recheck check --from-lit - <log"),
        failed.map(|path| format!("../{path}"))
    );
}

#[test]
fn a_baseline_accepts_old_findings_but_not_new_ones() {
    let sandbox = tree();
    sandbox.write("t/dead.ll", fresh_test("f") + "; OLD-LABEL: f:\n");
    let (check, lint) = ("recheck check --baseline b.json", "recheck lint --baseline b.json");
    sandbox.shell(&format!("{lint} t")).exits(2).says("--write-baseline");
    assert_eq!(culprits(&sandbox, "recheck lint t"), ["t/dead.ll", "t/uncovered.ll"]);
    sandbox.shell(&format!("{check} t --write-baseline && {lint} t --write-baseline")).exits(0);
    // Recording one test leaves the others' entries alone.
    sandbox.shell(&format!("{lint} t/fresh.ll --write-baseline")).exits(0);
    sandbox.write("t/dead.ll", format!("{}\n\n; OLD-LABEL: f:\n", fresh_test("f")));
    sandbox.shell(&format!("{lint} t")).exits(0).says("2 findings in the baseline");
    sandbox.shell("cd t && recheck check --baseline ../b.json --fail-on stale,uncovered stale.ll uncovered.ll").exits(0);

    sandbox.write("t/stale.ll", failing_test("f"));
    sandbox.write("t/dead.ll", fresh_test("f") + "; OLD-LABEL: f:\n; OLDER-LABEL: f:\n");
    assert_eq!(culprits(&sandbox, &format!("{check} t")), ["t/stale.ll"]);
    sandbox.shell(&format!("{lint} t")).exits(1).says("`OLDER`").never_says("`OLD`");

    sandbox.write("b.json", r#"{"version": 2, "findings": []}"#);
    sandbox.shell(&format!("{lint} t --write-baseline")).exits(2).says("format 2");
}

#[test]
fn lint_needs_no_program() {
    let sandbox = tree();
    let run = crate::support::run(
        sandbox.command(crate::support::RECHECK).env("PATH", "").args(["lint", "t"]),
    );
    assert!(run.exits(1).stdout.contains("t/uncovered.ll:14: warning: no RUN line checks `widen`"));
}
