//! `recheck mend`, with the real tools. The rules of a repair are tested beside their code.

use crate::support::{NOTE, Sandbox, failing_test, llc, testdata, tool};

const ADD: &str = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n; CHECK: addi a0, a0, 1\n\
                   define i64 @f(i64 %a) {\n  %r = add i64 %a, 1\n  ret i64 %r\n}\n";

fn broken() -> String {
    ADD.replace("a0, 1", "a0, 7")
}

/// Spoils directives of a passing test, and expects the very same bytes back.
fn restores(name: &str, changes: &[(&str, &str)]) {
    let (sandbox, original) = (Sandbox::new(), testdata(&format!("mend/{name}")));
    sandbox.write(name, &original);
    sandbox.recheck(&["mend", name]).exits(0).says("1 passing");
    let spoil = |text: String, (old, new): &(&str, &str)| {
        assert!(text.contains(old), "{old}");
        text.replacen(old, new, 1)
    };
    sandbox.write(name, changes.iter().fold(original.clone(), spoil));
    sandbox.recheck(&["mend", "--unsafe-fixes", name]).exits(0).says("1 fixed");
    assert_eq!(sandbox.read(name), original);
}

/// Runs mend on one test, which must stay as it is.
fn leaves(sandbox: &Sandbox, text: &str, flags: &[&str]) -> crate::support::Run {
    sandbox.write("t.ll", text);
    let run = sandbox.recheck(&[&["mend", "t.ll"], flags].concat());
    assert_eq!(sandbox.read("t.ll"), text);
    run
}

#[test]
fn descriptor_fields_outside_the_body() {
    let changes =
        [("size 192", "size 0"), ("size32 1", "size32 0"), ("LDSByteSize: 0", "LDSSize: 0")];
    restores("descriptor.ll", &changes);
}

#[test]
fn mir_with_patterns() {
    restores(
        "patterns.mir",
        &[("}}, 12", "}}, 16"), ("SLLI %[[", "SLLIW %[["), ("$x10 = COPY %{", "$x11 = COPY %{")],
    );
}

#[test]
fn a_driver_test_with_variables() {
    restores(
        "driver.c",
        &[
            ("riscv64-unknown", "riscv32-unknown"),
            ("GNU::Assembler", "gcc::Assembler"),
            ("\"program\"", "\"a.out\""),
        ],
    );
}

#[test]
fn previews_mark_the_words_and_write_nothing() {
    let sandbox = Sandbox::repository();
    let marked =
        leaves(&sandbox, &broken(), &["--check", "--unsafe-fixes"]).exits(1).says("t.ll:2");
    marked.says("+ ; CHECK: addi a0, a0, 1\n").says("                      ^\n");
    let patch = leaves(&sandbox, &broken(), &["--diff", "--unsafe-fixes"]).exits(1).stdout;
    sandbox.write("fix.diff", patch);
    sandbox.git(&["apply", "fix.diff"]);
    assert_eq!(sandbox.read("t.ll"), ADD);
}

#[test]
fn a_refusal_shows_the_directive_the_output_and_the_reason() {
    let half_mendable = broken().replace("define", "; CHECK: retire\ndefine");
    (leaves(&Sandbox::new(), &half_mendable, &[]).exits(1))
        .says("t.ll:3: error: cannot mend this directive: no line of output")
        .says("; CHECK: retire")
        .says("recheck show t.ll");
}

#[test]
fn a_partial_repair_is_written_each_time_and_still_fails() {
    let sandbox = Sandbox::new();
    let with_loss = |text: &str| text.replace("define", "; CHECK: retire\ndefine");
    for _ in 0..2 {
        sandbox.write("t.ll", with_loss(&broken()));
        sandbox
            .recheck(&["mend", "--partial", "--unsafe-fixes", "t.ll"])
            .exits(1)
            .says("t.ll:3: error: cannot mend");
        assert_eq!(sandbox.read("t.ll"), with_loss(ADD));
    }
}

#[test]
fn the_cache_tells_the_flags_apart() {
    let (sandbox, other_opcode) = (Sandbox::new(), ADD.replace("addi", "xori"));
    leaves(&sandbox, &other_opcode, &["--check", "--unsafe-fixes"]).says("1 to fix");
    leaves(&sandbox, &other_opcode, &["--check"]).exits(1).says("addi, in 1 directive");
}

#[test]
fn questions_need_a_terminal() {
    leaves(&Sandbox::new(), &broken(), &["--interactive"]).exits(2).says("needs a terminal");
}

#[test]
fn a_folder_yields_only_hand_written_tests() {
    let sandbox = Sandbox::new();
    sandbox.write("d/hand.ll", broken());
    sandbox.write("d/generated.ll", failing_test("f"));
    sandbox.recheck(&["mend", "--unsafe-fixes", "d"]).exits(0);
    assert_eq!(sandbox.read("d/hand.ll"), ADD);
    assert_eq!(sandbox.read("d/generated.ll"), failing_test("f"));
}

#[test]
fn in_a_generated_test_only_hand_written_directives_are_mended() {
    let sandbox = Sandbox::new();
    leaves(&sandbox, &failing_test("f"), &[]).exits(1).says("recheck update t.ll");
    sandbox.write("run-not.ll", testdata("mend/run-not.ll"));
    sandbox.recheck(&["mend", "--unsafe-fixes", "run-not.ll"]).exits(0);
    assert!(sandbox.read("run-not.ll").starts_with(NOTE));
    assert!(sandbox.read("run-not.ll").contains("value out of range for constraint 'I'"));
}

#[test]
fn a_crash_is_never_mended() {
    let sandbox = Sandbox::new();
    sandbox.fake_llc("echo 'addi a0, a0, 1'; kill -ABRT $$");
    leaves(&sandbox, &broken(), &[]).exits(2).says("crashed");
    leaves(&sandbox, &broken().replace("llc", "not --crash llc"), &[])
        .exits(1)
        .says("never mended");
}

#[test]
fn nothing_is_written_without_filecheck() {
    let sandbox = Sandbox::new();
    leaves(&sandbox, &broken(), &["--no-verify"]).exits(2).says("drop --no-verify");
    let folder = sandbox.script("only/llc", &format!("exec '{}' \"$@\"", llc().display()));
    let mut alone = sandbox.command(crate::support::RECHECK);
    alone.args(["mend", "t.ll"]).env("PATH", folder.parent().unwrap());
    crate::support::run(&mut alone).exits(1).says("FileCheck was not found");
    assert_eq!(sandbox.read("t.ll"), broken());
}

#[test]
fn the_real_filecheck_has_the_last_word() {
    let unused_prefix =
        broken().replace("FileCheck %s", "FileCheck %s --check-prefixes=CHECK,IDLE");
    leaves(&Sandbox::new(), &unused_prefix, &["--unsafe-fixes"]).exits(1).says("IDLE");
}

#[test]
fn the_new_text_is_what_the_commands_are_verified_on() {
    // One more line in the chain moves the line whose number the chain checks.
    let test = format!(
        "; RUN: {} -n -e '^first' -e '^new' -e '^last' %s | FileCheck %s\n\
         ; CHECK: first\n; CHECK-NEXT: 6:last\nfirst\nnew\nlast\n",
        tool("grep").display()
    );
    leaves(&Sandbox::new(), &test, &["--unsafe-fixes"]).exits(1).says("the new text would fail");
}

#[test]
fn tests_that_should_not_pass_here_are_skipped() {
    let sandbox = Sandbox::new();
    for line in ["XFAIL: *", "REQUIRES: own-feature, system-plan9", "UNSUPPORTED: target={{.*}}"] {
        leaves(&sandbox, &format!("; {line}\n{}", broken()), &[]).exits(0).says("1 skipped");
    }
    sandbox.write("t.ll", format!("; REQUIRES: own-feature\n{}", broken()));
    sandbox.recheck(&["mend", "t.ll"]).exits(0).says("1 skipped");
    sandbox
        .recheck(&["mend", "--unsafe-fixes", "--feature", "own-feature", "t.ll"])
        .exits(0)
        .says("1 fixed");
}

#[test]
fn a_merge_conflict_is_left_for_the_user() {
    let conflicted = format!("{}<<<<<<< ours\n; CHECK: ret\n=======\n>>>>>>> theirs\n", broken());
    leaves(&Sandbox::new(), &conflicted, &[]).exits(1).says("merge conflict");
}

#[test]
fn a_passing_test_costs_one_run_of_its_command() {
    let sandbox = Sandbox::new();
    let log = sandbox.path("log");
    sandbox.fake_llc(&format!("echo run >>'{}'; exec \"$REAL_LLC\" \"$@\"", log.display()));
    leaves(&sandbox, ADD, &["--no-cache"]).exits(0);
    assert_eq!(sandbox.read("log"), "run\n");
}
