//! What a plain `fix` leaves to a person, how it is accepted, and `show`.

use serde_json::Value;

use crate::support::Sandbox;

/// A test whose command prints `output`, in which `|` separates lines.
fn test(output: &str, checks: &str) -> String {
    let output = output.replace('%', "%%%%").replace('|', "\\n");
    format!("; RUN: printf '{output}\\n' | FileCheck %s\n{checks}\n")
}

fn proposals(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    let run = sandbox.recheck(&[&["fix", "--output-format", "json"], arguments].concat());
    serde_json::from_str::<Value>(&run.stdout).unwrap()["proposals"].as_array().unwrap().clone()
}

fn id(proposal: &Value) -> &str {
    proposal["id"].as_str().unwrap()
}

#[test]
fn a_plain_fix_follows_a_renaming_and_changes_no_claim() {
    let sandbox = Sandbox::new();
    let renamed = |n| test("%4 = load|ret %4", &format!("; CHECK: %{n} = load\n; CHECK: ret %{n}"));
    sandbox.write("renamed.ll", renamed(3));
    sandbox.recheck(&["fix", "renamed.ll"]).exits(0).says("renumbered");
    assert_eq!(sandbox.read("renamed.ll"), renamed(4));

    for (output, check, kind) in [
        ("store i32 1, ptr %p", "store volatile i32 1, ptr %p", "lost-flag"),
        ("ScratchSize: 8", "ScratchSize: 0", "more-scratch"),
        ("%a = sub i32 %y, %x", "sub i32 %x, %y", "swapped-operands"),
        ("addi a0, a0, 2", "addi a0, a0, 1", "number"),
    ] {
        let text = test(output, &format!("; CHECK: {check}"));
        sandbox.write("t.ll", &text);
        assert_eq!(proposals(&sandbox, &["t.ll"])[0]["kind"], kind);
        assert_eq!(sandbox.read("t.ll"), text);
        sandbox.recheck(&["fix", "--unsafe-fixes", "t.ll"]).exits(0);
        assert!(output.ends_with(sandbox.read("t.ll").trim().rsplit("CHECK: ").next().unwrap()));
    }
}

#[test]
fn equal_changes_are_one_proposal_and_regressions_come_first() {
    let sandbox = Sandbox::new();
    for n in 0..40 {
        let checks = format!("; The padding must not grow.\n; CHECK: load r{n}, offset:4");
        sandbox.write(format!("d/t{n}.ll"), test(&format!("load r{n}, offset:8"), &checks));
    }
    let both =
        test("ScratchSize: 8|store offset:8", "; CHECK: ScratchSize: 0\n; CHECK: store offset:4");
    sandbox.write("d/both.ll", &both);
    let run = sandbox.recheck(&["fix", "d"]).exits(1).says("must not grow");
    assert!(run.stderr.lines().count() <= 30, "{}", run.stderr);
    let found = proposals(&sandbox, &["d"]);
    let [scratch, offset] = &found[..] else { panic!("{found:?}") };
    assert_eq!((&scratch["regression"], &scratch["places"][0]["line"]), (&true.into(), &2.into()));
    assert_eq!(offset["places"].as_array().unwrap().len(), 41);

    sandbox.recheck(&["fix", "--accept", id(offset), "d"]).exits(1).says("40 fixed, 1 still red");
    assert_eq!(sandbox.read("d/both.ll"), both);
    sandbox.recheck(&["fix", "--accept", "0000000", "d"]).exits(1).says("has the proposal 0000000");
    sandbox.recheck(&["fix", "--accept", id(offset), id(scratch), "d"]).exits(0);
}

#[test]
fn an_edit_that_weakens_a_not_is_a_decision_of_its_own() {
    let sandbox = Sandbox::new();

    sandbox.write("a.ll", test("new_op r2", "; CHECK: new_op2 r2"));
    sandbox.write("b.ll", test("new_op r2", "; CHECK: new_op2 r2\n; CHECK-NOT: new_op2"));
    let kinds =
        Vec::from_iter(proposals(&sandbox, &["a.ll", "b.ll"]).iter().map(|p| p["kind"].clone()));
    assert_eq!(kinds, ["weaker-not", "opcode"]);
}

#[test]
fn no_proposal_parts_a_use_from_its_definition() {
    let sandbox = Sandbox::new();
    let output = "call @g(), !prof !1|!1 = !{hot}|!2 = !{cold}";
    let text = test(output, "; CHECK: call @g(), !prof !0\n; CHECK: !0 = !{cold}");
    sandbox.write("t.ll", &text);
    let run = sandbox.recheck(&["fix", "--unsafe-fixes", "--partial", "t.ll"]);
    run.exits(1).says("no longer have the same number");
    assert_eq!(sandbox.read("t.ll"), text);
}

#[test]
fn a_rejected_option_is_renamed_or_removed_on_request() {
    let sandbox = Sandbox::new();
    let with = |options: &str| {
        format!(
            "; RUN: llc -mtriple=riscv64{options} < %s | FileCheck %s\n; CHECK: ret\n\
             define void @f() {{\n  ret void\n}}\n"
        )
    };
    sandbox.write("t.ll", with(" -verify-machineinstr=1 -enable-unsound-fp-math"));
    sandbox.recheck(&["fix", "t.ll"]).exits(2).says("-verify-machineinstr → -verify-machineinstrs");
    assert_eq!(proposals(&sandbox, &["t.ll"]).len(), 2);
    sandbox.recheck(&["fix", "--unsafe-fixes", "t.ll"]).exits(0);
    assert_eq!(sandbox.read("t.ll"), with(" -verify-machineinstrs=1"));
}

#[test]
fn a_new_run_line_gets_a_prefix_for_the_directives_that_differ() {
    let sandbox = Sandbox::new();
    let text = "; RUN: llc -mtriple=riscv64 < %s | FileCheck %s\n; CHECK-LABEL: f:\n\
                ; CHECK: addiw a0, a0, 1\n\
                define i32 @f(i32 %a) {\n  %r = add i32 %a, 1\n  ret i32 %r\n}\n";
    sandbox.write("t.ll", text);
    let add = ["runs", "add", "--where", "mtriple=riscv64", "--set", "mtriple=riscv32", "t.ll"];
    sandbox.recheck(&add).exits(1).says("a split by prefix");
    assert_eq!(sandbox.read("t.ll"), text);
    sandbox.recheck(&[&add[..], &["--unsafe-fixes"]].concat()).exits(0);
    let new = sandbox.read("t.ll");
    for line in
        ["=CHECK,RV64\n", "=CHECK,RV32\n", "; RV64: addiw a0, a0, 1\n; RV32: addi a0, a0, 1\n"]
    {
        assert!(new.contains(line), "{line} in {new}");
    }
}

#[test]
fn a_refusal_gives_its_true_reason() {
    let sandbox = Sandbox::new();
    for (output, checks, reason) in [
        ("call other, 4", "; CHECK: call own, 4\n@own = global i8 0", "names another function"),
        ("ld r1|st r2, 8(sp)", "; CHECK: ld [[R:r.]]\n; CHECK: st [[R]], 8(sp)", "or a variable"),
        ("ret", "; CHECK: fence rw", "no line of output"),
    ] {
        sandbox.write("t.ll", test(output, checks));
        sandbox.recheck(&["fix", "t.ll"]).exits(1).says(reason);
    }
    let private = "; CHECK: add s4, table@rel32\n@table = global i8 0";
    sandbox.write("t.ll", test("add s4, .Ltable@rel32", private));
    sandbox.recheck(&["fix", "t.ll"]).exits(1).says("+ ; CHECK: add s4, .Ltable@rel32");
}

#[test]
fn show_prints_the_function_that_fails_or_that_a_line_is_about() {
    let sandbox = Sandbox::new();
    let output = "define @f(|  one|}|define @g(|  two|  call|  three|}";
    let checks = "; CHECK-LABEL: @f(\n; CHECK: one\n; CHECK-LABEL: @g(\n; CHECK: two\n\
                  ; CHECK-NEXT: three\n; CHECK: four";
    sandbox.write("t.ll", test(output, checks));
    let shown = |place| {
        let stdout = sandbox.recheck(&["show", place]).exits(0).stdout;
        Vec::from_iter(stdout.lines().skip(1).map(str::trim)).join("\n").trim().to_owned()
    };
    assert_eq!(
        shown("t.ll"),
        "4 | define @g(\nok > line 4: ; CHECK-LABEL: @g(\n5 |  two\nok > line 5: ; CHECK: two\n\
         FAILS > line 6: ; CHECK-NEXT: three\n> matching stops here\n6 |  call\n7 |  three\n8 | }\n\
         ... > line 7: ; CHECK: four"
    );
    assert!(shown("t.ll:3").ends_with("2 |  one\nok > line 3: ; CHECK: one\n3 | }"));
    sandbox.recheck(&["show", "t.ll:99"]).exits(2).says("no line 99");

    sandbox.write("t.ll", test(output, "; CHECK: two\n; CHECK-NOT: call\n; CHECK: three"));
    assert!(shown("t.ll").contains("6 |  call\nFAILS > line 3: ; CHECK-NOT: call"));
}

#[test]
fn report_pairs_directives_by_their_place_and_judges_them() {
    let sandbox = Sandbox::repository();
    let sizes = |sizes: [u32; 3]| {
        let check = |(n, size)| format!("; CHECK: f{n}:\n; CHECK: ScratchSize: {size}\n");
        test("", &String::from_iter(sizes.iter().enumerate().map(check)))
    };
    sandbox.write("t.ll", sizes([8, 24, 36]));
    sandbox.git(&["add", "."]);
    sandbox.git(&["commit", "-qm", "base"]);
    sandbox.write("t.ll", sizes([8, 20, 24]));
    sandbox.recheck(&["report", "--fail-on-regression"]).exits(0).says("t.ll:5").says("t.ll:7");
    sandbox.write("t.ll", sizes([8, 36, 36]));
    sandbox.recheck(&["report", "--fail-on-regression"]).exits(1).says("more scratch memory");
}
