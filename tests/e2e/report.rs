//! `recheck report`, and the line of it with which `update` ends.

mod browser;
mod firefox;
mod page;
mod review;

use serde_json::{Value, json};

use crate::support::{Sandbox, failing_test, fresh_test, stale_test, testdata};

const TESTS: [&str; 2] = ["kinds.ll", "order.mir"];
const MARKUP: &str = "</script><img src=x>|`";

/// A repository with `testdata/report/before` committed and `after` in the work tree.
fn changed() -> Sandbox {
    let sandbox = Sandbox::repository();
    let put = |side| TESTS.map(|t| sandbox.write(t, testdata(&format!("report/{side}/{t}"))));
    put("before");
    sandbox.commit();
    put("after");
    sandbox
}

/// [`changed`], with markup in a path, a function's name and an instruction.
fn changed_with_markup() -> Sandbox {
    let sandbox = changed();
    let named = |text: String| text.replace("@f(", &format!("@\"{MARKUP}\"("));
    sandbox.write("<img>.ll", named(stale_test("f").replace("a0, a0, 1", MARKUP)));
    sandbox.git(&["add", "<img>.ll"]);
    sandbox.git(&["commit", "--message=Add"]);
    sandbox.write("<img>.ll", named(fresh_test("f")));
    sandbox
}

fn report(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.recheck(&[&["report", "--output-format=json"], arguments].concat()).exits(0).json()
}

#[test]
fn the_first_lines_say_what_got_worse_and_no_compiler_runs() {
    let sandbox = changed();
    sandbox.fake_tool("llc", "touch ran");
    let run = sandbox.recheck(&["report"]).exits(0);
    assert_eq!(run.stdout, testdata("report/expected.txt"));
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn json_has_every_change_worst_first() {
    let report = report(&changed(), &[]);
    let changes = report["changes"].as_array().unwrap();
    let brief: Vec<_> =
        changes.iter().map(|c| json!([c["function"], c["class"], c["regression"]])).collect();
    let expected = json!([
        ["unchecked", "coverage-lost", true],
        ["spills", "larger", true],
        ["grows", "larger", true],
        ["new_ir", "larger", false],
        ["reordered", "reordered", false],
        ["renamed", "renamed", false],
        ["fresh", "added", false],
        ["deleted", "removed", false],
        ["shrinks", "smaller", false],
    ]);
    assert_eq!(json!(brief), expected);
    let after = json!({
        "instructions": 6, "spills": 1, "reloads": 1, "waits": 1, "nops": 0,
        "highest_vgpr": 40, "highest_sgpr": 32,
    });
    assert_eq!(changes[1]["after"], after);
    assert_eq!(changes[2]["runs"], json!([{"line": 3, "subtarget": "gfx1010"}]));
    assert_eq!(changes[2]["opcodes"], json!({"s_nop": 1}));
    assert_eq!(changes[3]["ir_changed"], true);
    assert_eq!(report["targets"]["AMDGPU"]["subtargets"]["gfx900"]["regressions"], 1);
}

#[test]
fn the_gate_fails_only_on_a_regression() {
    let sandbox = changed();
    sandbox.recheck(&["report", "--fail-on-regression"]).exits(1);
    sandbox.recheck(&["report", "--fail-on-regression", "order.mir"]).exits(0).says("Nothing got");
    sandbox
        .recheck(&["report", "--fail-on-regression", "HEAD", "typo.ll"])
        .exits(2)
        .says("typo.ll");
}

#[test]
fn less_code_is_still_worse_if_it_spills_or_costs_occupancy() {
    let sandbox = Sandbox::repository();
    let test = |code: &str| {
        let text = fresh_test("f").replace("riscv64", "amdgcn");
        sandbox.write("t.ll", text.replace("addi a0, a0, 1", code));
    };
    for (old, new, status) in [
        ("v3", "v23", 0),
        ("v23", "v24", 1),
        ("v24", "v27", 0),
        ("v27", "v28", 1),
        ("v3", "v3 ; 4-byte Folded Reload", 0),
        ("v3", "v3, s32 ; 4-byte Folded Reload", 1),
    ] {
        test(&format!("v_mov_b32 {old}\n; CHECK-NEXT: s_nop 0"));
        sandbox.commit();
        test(&format!("v_mov_b32 {new}"));
        sandbox.recheck(&["report", "--fail-on-regression"]).exits(status).says("1 smaller");
    }
}

#[test]
fn revisions_ranges_and_paths() {
    let sandbox = changed();
    let changed = |arguments: &[&str]| report(&sandbox, arguments)["summary"]["changed"].clone();
    sandbox.git(&["add", "order.mir"]);
    assert_eq!(changed(&["--staged"]), 1);
    sandbox.git(&["switch", "--create", "topic"]);
    sandbox.commit();
    assert_eq!(changed(&[]), 0);
    for range in ["main", "main..", "HEAD~1..HEAD", "main...topic"] {
        assert_eq!(changed(&[range]), 9, "{range}");
    }
    assert_eq!(changed(&["topic...main"]), 0);
    assert_eq!(changed(&["main", "--", "order.mir"]), 1);
    sandbox.write("list", "order.mir\n");
    assert_eq!(changed(&["main", "@list"]), 1);

    sandbox.git(&["mv", "kinds.ll", "moved.ll"]);
    assert_eq!(changed(&[]), 0);
    std::fs::remove_file(sandbox.path("order.mir")).unwrap();
    assert_eq!(report(&sandbox, &["order.mir"])["summary"]["classes"]["removed"], 1);
    sandbox.write("folder/new.ll", fresh_test("f"));
    sandbox.shell("cd folder && recheck report ..").exits(0).says("1 added, 1 removed");
}

#[test]
fn bad_arguments_are_explained() {
    let sandbox = changed();
    let refuses = |arguments: &[&str], why| {
        sandbox.recheck(&[&["report"], arguments].concat()).exits(2).says(why);
    };
    refuses(&["mian"], "`mian` is not a revision");
    refuses(&["--staged", "main..main"], "drop --staged");
    refuses(&["--output-format=junit"], "use --output-format text, markdown or json");
    refuses(&["--html", "no/such/page.html"], "cannot write no/such/page.html");
    refuses(&["--html", "kinds.ll"], "named like a test");
    assert_eq!(sandbox.read("kinds.ll"), testdata("report/after/kinds.ll"));
    refuses(&["--compare", "GFX9", "GFX10", "--staged"], "cannot be used with");
    refuses(&["--compare", "GFX9", "GFX10", "HEAD", "."], "take no revision");
    sandbox.write("main", "");
    refuses(&["main"], "both a revision and a path");
    sandbox.recheck(&["report", "main", "--", "."]).exits(0).says("9 functions changed");
    sandbox.recheck(&["lint", "--output-format=markdown", "kinds.ll"]).exits(2).says("Markdown");
    Sandbox::new().recheck(&["report"]).exits(2).says("run this inside a checkout");
}

#[test]
fn a_test_that_cannot_be_compared_is_named_and_stops_no_other() {
    let sandbox = changed();
    sandbox.write("by-hand.ll", "; RUN: llc < %s | grep ret\n");
    sandbox.write("merge.ll", fresh_test("f") + "<<<<<<< ours\n=======\n>>>>>>> theirs\n");
    let run = sandbox.recheck(&["report"]).exits(1).says("merge.ll:12: a merge conflict");
    run.says("9 functions changed").says("Not compared: 1 changed test");
    sandbox.write("open.ll", fresh_test("f") + "; RUN: llc \\\n");
    sandbox.recheck(&["report"]).exits(2).says("open.ll:12:").says("2 tests could not be compared");
}

#[test]
fn markdown_keeps_names_as_text_and_fits_in_a_comment() {
    let sandbox = changed_with_markup();
    let markdown = ["report", "--output-format=markdown", "--top=100000"];
    let run = sandbox.recheck(&markdown).exits(0).says("### 3 functions in 2 tests got worse");
    run.says("| 3 → 6 (+3) | `spills` | `GCN` |").says("`<img>.ll:5`").never_says("<img src");

    let many = |test: fn(&str) -> String| -> String {
        let functions = (0..1000).map(|n| test(&format!("{}{n}", "long_name_".repeat(10))));
        test("f")
            + &functions
                .map(|text| text.split_once("\n\n").unwrap().1.to_owned())
                .collect::<String>()
    };
    sandbox.write("many.ll", many(stale_test));
    sandbox.commit();
    sandbox.write("many.ll", many(fresh_test));
    let run = sandbox.recheck(&markdown).exits(0).says("1001 functions in 1 test got worse");
    assert!((20_000..65_536).contains(&run.stdout.len()), "{}", run.stdout.len());
}

#[test]
fn update_ends_with_what_it_did_to_the_code() {
    let sandbox = Sandbox::new();
    sandbox.write("constant.ll", failing_test("f"));
    sandbox.write("grows.ll", stale_test("f"));
    sandbox.write("fresh.ll", fresh_test("f"));
    let run = sandbox.recheck(&["update", "."]).exits(0);
    let expected = "2 functions changed: 1 larger, 1 different at the same size";
    assert_eq!(run.stderr.lines().last(), Some(expected));
    sandbox.recheck(&["update", "."]).exits(0).never_says("functions changed");
}

#[test]
fn a_new_run_line_is_newly_checked_but_one_that_diverges_is_not() {
    let sandbox = Sandbox::repository();
    let run = |cpu| format!("; RUN: llc -mtriple=amdgcn -mcpu={cpu} < %s | FileCheck %s\n");
    let function = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";
    sandbox.write("t.ll", run("gfx1100") + function);
    sandbox.recheck(&["t.ll"]).exits(0);
    let one = sandbox.read("t.ll");
    let both = one.replace(&run("gfx1100"), &(run("gfx1100") + &run("gfx1200")));
    // Untracked, the second line is taken for a copy. Once committed, the history decides.
    for (committed, expected) in
        [(None, "1 newly checked"), (Some(&one), "1 newly checked"), (Some(&both), "1 larger")]
    {
        if let Some(text) = committed {
            sandbox.write("t.ll", text);
            sandbox.commit();
        }
        sandbox.write("t.ll", &both);
        let expected = format!("1 function changed: {expected}");
        sandbox.recheck(&["--fix-prefixes", "t.ll"]).exits(0).says(&expected);
        if committed.is_some() {
            sandbox.recheck(&["report"]).exits(0).says(&expected);
        }
    }
}

#[test]
fn fix_names_shorter_code_that_got_worse() {
    let sandbox = Sandbox::new();
    let test = fresh_test("f").replace("add i64 %a, 1", "mul i64 %a, %a");
    sandbox.write("t.ll", test.replace("addi a0, a0, 1", &["nop"; 20].join("\n; CHECK-NEXT:    ")));
    sandbox.recheck(&["fix", "t.ll"]).exits(0).says("t.ll: 1 worse").says("1 smaller");
}

#[test]
fn json_has_the_figures_of_every_generator() {
    let sandbox = Sandbox::repository();
    let tests = ["ir.ll", "clang.c", "costs.ll", "mca.s", "mc.s", "mended.c"];
    let put = |end| tests.map(|t| sandbox.write(t, testdata(&format!("fixtures/report/{t}{end}"))));
    put(".before");
    sandbox.commit();
    put("");
    sandbox.write("notes.md", fresh_test("f"));
    let report = report(&sandbox, &[]);
    let generators: Vec<_> = report["generators"].as_object().unwrap().keys().collect();
    assert_eq!(generators, ["analyze", "cc", "hand-written", "mc", "mca", "opt"]);
    let change = |name: &str| {
        report["changes"].as_array().unwrap().iter().find(|c| c["function"] == name).unwrap()
    };
    assert_eq!(change("root")["reasons"], json!(["calls"]));
    assert_eq!(
        change("product")["figures"],
        json!([{"name": "cycles", "before": 303, "after": 403}])
    );
    assert_eq!(change("nop")["unit"], "statement");
    let mended = json!([{"line": 5, "before": "CHECK: ret i32 2", "after": "CHECK: ret i32 1"}]);
    assert_eq!(change("one")["directives"], mended);
    sandbox.recheck(&["report", "--html", "mca.s"]).exits(2).says("has a RUN line");
}
