//! Merge conflicts that hold more than checks.

use crate::support::{Run, Sandbox};

fn function(name: &str, opcode: &str) -> String {
    format!(
        "\ndefine i32 @{name}(i32 %a, i32 %b) {{\n  %r = {opcode} i32 %a, %b\n  ret i32 %r\n}}\n"
    )
}

/// Merges two edits of a generated test, and has `fix` resolve the conflict.
fn merge(style: &str, edits: [&dyn Fn(String) -> String; 2]) -> (Sandbox, Run) {
    let sandbox = Sandbox::repository();
    let save = |text: String| {
        sandbox.write("a.ll", text);
        sandbox.recheck(&["--fix-prefixes", "a.ll"]).exits(0);
        sandbox.commit();
    };
    let run = |target| format!("; RUN: llc -mtriple={target} < %s | FileCheck %s\n");
    let runs = ["riscv32", "riscv32 -mattr=+m", "riscv64 -mattr=+m"].map(run).concat();
    save(runs + &function("p", "xor") + &function("q", "or") + &function("r", "and"));
    sandbox.git(&["switch", "--create", "side"]);
    save(edits[1](sandbox.read("a.ll")));
    sandbox.git(&["switch", "main"]);
    save(edits[0](sandbox.read("a.ll")));
    sandbox.shell(&format!("git -c merge.conflictStyle={style} merge side")).exits(1);
    let fix = sandbox.recheck(&["fix", "--conflicts"]);
    (sandbox, fix)
}

#[test]
fn the_functions_that_both_sides_add_are_kept_with_their_comments() {
    for style in ["merge", "diff3", "zdiff3"] {
        let add =
            |name, opcode| move |text| format!("{text}\n; About {name}.{}", function(name, opcode));
        let (sandbox, fix) = merge(style, [&add("ours", "xor"), &add("theirs", "mul")]);
        fix.exits(0);
        let text = sandbox.read("a.ll");
        let parts =
            ["; About ours.\ndefine", "LABEL: ours:", "; About theirs.\ndefine", "tail __mulsi3"];
        assert!(parts.map(|part| text.find(part).expect(part)).is_sorted(), "{text}");
        sandbox.recheck(&["check", "a.ll"]).exits(0);
    }
}

#[test]
fn run_lines_that_differ_in_prefixes_get_those_of_both() {
    let edit = |from, to| move |text: String| text.replace::<&str>(from, to);
    let (sandbox, fix) = merge("merge", [&edit("= and", "= mul"), &edit("= xor", "= add")]);
    fix.exits(0);
    assert!(sandbox.read("a.ll").contains("--check-prefixes=CHECK,RV32,RV32IM\n"));
    sandbox.recheck(&["check", "a.ll"]).exits(0);
}

#[test]
fn rival_names_and_rival_bodies_are_left_to_the_user() {
    let rename = |name| move |text: String| text.replace("@r(", name);
    let add = |opcode| move |text: String| text + &function("new", opcode);
    for (sandbox, fix) in [
        merge("merge", [&rename("@ours("), &rename("@theirs(")]),
        merge("merge", [&add("or"), &add("and")]),
    ] {
        fix.exits(1).says("merge conflict");
        assert!(sandbox.read("a.ll").contains("<<<<<<<"));
    }
}
