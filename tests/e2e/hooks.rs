//! Commits through the plain git hook and through the real pre-commit.

use std::fs::File;
use std::os::unix::fs::symlink;
use std::time::{Duration, SystemTime};

use crate::support::{
    NOTE, Run, Sandbox, failing_test, fresh_test, project, run, stale_test, tool,
};

fn with_plain_hook() -> Sandbox {
    let sandbox = Sandbox::repository();
    std::fs::create_dir_all(sandbox.path(".git/hooks")).unwrap();
    symlink(project("scripts/pre-commit"), sandbox.path(".git/hooks/pre-commit")).unwrap();
    sandbox
}

/// Installs hooks of the project's manifest. They run the binary under test, not one that
/// pre-commit builds.
fn with_pre_commit(ids: &[&str]) -> Sandbox {
    let (source, sandbox) = (Sandbox::repository(), Sandbox::repository());
    source
        .write(".pre-commit-hooks.yaml", std::fs::read(project(".pre-commit-hooks.yaml")).unwrap());
    source.commit();
    let hooks: Vec<_> =
        ids.iter().map(|id| serde_json::json!({"id": id, "language": "system"})).collect();
    let revision = source.git(&["rev-parse", "HEAD"]);
    let repository =
        serde_json::json!({"repo": source.path(""), "rev": revision.trim(), "hooks": hooks});
    sandbox
        .write(".pre-commit-config.yaml", serde_json::json!({"repos": [repository]}).to_string());
    sandbox.commit();
    run(sandbox.command(tool("pre-commit")).args(["install", "--install-hooks"])).exits(0);
    sandbox
}

fn stage(sandbox: &Sandbox, name: &str, text: impl AsRef<[u8]>) {
    sandbox.write(name, text);
    sandbox.git(&["add", name]);
}

fn commit(sandbox: &Sandbox) -> Run {
    sandbox.shell("git commit --message=Change")
}

fn hand_written() -> String {
    stale_test("f").replace(NOTE, "; By hand.")
}

fn judges_the_index(sandbox: &Sandbox, advice: &str) {
    stage(sandbox, "notes.md", "No test.\n");
    stage(sandbox, "t/by-hand.ll", hand_written());
    stage(sandbox, "t/Inputs/data.ll", failing_test("f"));
    commit(sandbox).exits(0);

    stage(sandbox, "t/a.ll", failing_test("f"));
    sandbox.write("t/a.ll", fresh_test("f"));
    commit(sandbox).exits(1).says(advice);
    assert_eq!(sandbox.read("t/a.ll"), fresh_test("f"));

    sandbox.git(&["add", "t/a.ll"]);
    sandbox.write("t/a.ll", failing_test("f"));
    commit(sandbox).exits(0);
    assert_eq!(sandbox.read("t/a.ll"), failing_test("f"));
    sandbox.shell("git commit --all --message=Change").exits(1);
}

#[test]
fn the_plain_hook_judges_a_partly_staged_test_by_the_index() {
    judges_the_index(&with_plain_hook(), "git add t/a.ll");
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_judges_a_partly_staged_test_by_the_index() {
    // pre-commit hides what is not staged, so the repair cannot be seen.
    judges_the_index(&with_pre_commit(&["recheck-check"]), "recheck update t/a.ll");
}

#[test]
#[ignore = "needs pre-commit"]
fn pre_commit_updates_generated_tests_and_lints_all() {
    let sandbox = with_pre_commit(&["recheck-update", "recheck-lint"]);
    stage(&sandbox, "a.ll", failing_test("f"));
    stage(&sandbox, "by-hand.ll", hand_written());
    commit(&sandbox).exits(1).says("files were modified by this hook");
    assert_eq!(
        (sandbox.read("a.ll"), sandbox.read("by-hand.ll")),
        (fresh_test("f"), hand_written())
    );
    sandbox.git(&["add", "a.ll"]);
    commit(&sandbox).exits(0);
    stage(&sandbox, "by-hand.ll", hand_written() + "; CHEKC-NOT: mul\n");
    commit(&sandbox).exits(1).says("did you mean `CHECK-NOT:`");
}

#[test]
fn the_plain_hook_takes_a_baseline() {
    let sandbox = with_plain_hook();
    stage(&sandbox, "a.ll", failing_test("f"));
    sandbox
        .recheck(&["check", "--baseline", "old findings.json", "--write-baseline", "."])
        .exits(0);
    commit(&sandbox).exits(1);
    sandbox.git(&["config", "recheck.baseline", "old findings.json"]);
    commit(&sandbox).exits(0);
}

#[test]
fn a_staged_test_is_judged_even_if_its_file_is_gone() {
    let sandbox = Sandbox::repository();
    stage(&sandbox, "t/a.ll", failing_test("f"));
    sandbox.shell("rm -r t && recheck check --staged").exits(1).says("t/a.ll");
}

#[test]
fn without_llc_a_hook_lints_and_says_so() {
    let sandbox = with_plain_hook();
    let bin = sandbox.temp_dir();
    symlink(tool("git"), bin.join("git")).unwrap();
    symlink(crate::support::RECHECK, bin.join("recheck")).unwrap();
    let bare = |line: &str| sandbox.shell(&format!("PATH='{}' {line}", bin.display()));
    stage(&sandbox, "a.ll", failing_test("f"));
    bare("recheck check --staged").exits(2).says("llc");
    bare("recheck check --staged --hook --llvm-bin nowhere").exits(2);
    bare("git commit --message=Change").exits(0).says("only linted");
    stage(&sandbox, "a.ll", failing_test("f") + "; OLD-LABEL: f:\n");
    bare("git commit --message=Change").exits(1).says("`OLD`");
    bare("recheck update --hook a.ll").exits(1).says("only linted");
}

#[test]
fn an_llc_older_than_the_changed_sources_gets_a_warning() {
    const WARNING: &str = "older than the compiler's sources";
    let sandbox = with_plain_hook();
    sandbox.write(".gitignore", "build\n");
    let llc = sandbox.script("build/bin/llc", "exec \"$REAL_LLC\" \"$@\"");
    let build_at = |time| File::open(&llc).unwrap().set_modified(time).unwrap();
    let hour = Duration::from_secs(3600);
    build_at(SystemTime::now() - hour);
    sandbox.commit();
    stage(&sandbox, "llvm/test/a.ll", fresh_test("f"));
    sandbox.recheck(&["check", "--staged"]).exits(0).never_says(WARNING);
    stage(&sandbox, "llvm/lib/Target/Changed.td", "");
    sandbox.recheck(&["check", "llvm/test"]).exits(0).never_says(WARNING);
    commit(&sandbox).exits(0).says(WARNING).says("Changed.td");
    sandbox.recheck(&["check", "--since", "HEAD~"]).exits(0).says(WARNING);
    build_at(SystemTime::now() + hour);
    sandbox.recheck(&["check", "--since", "HEAD~"]).exits(0).never_says(WARNING);
}
