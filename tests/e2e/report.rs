//! `recheck report`, and the line of it with which `update` ends.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Sandbox, failing_test, fresh_test, stale_test, testdata, tool};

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
        ("v3", "v3 ; 4-byte Folded Reload", 1),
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
    sandbox.write("main", "");
    refuses(&["main"], "both a revision and a path");
    sandbox.recheck(&["report", "main", "--", "."]).exits(0).says("9 functions changed");
    sandbox.recheck(&["lint", "--output-format=markdown", "kinds.ll"]).exits(2).says("Markdown");
    Sandbox::new().recheck(&["report"]).exits(2).says("run this inside a checkout");
}

#[test]
fn a_test_that_cannot_be_compared_is_named_and_stops_no_other() {
    let sandbox = changed();
    sandbox.write("by-hand.ll", "; RUN: llc < %s | FileCheck %s\n; CHECK: ret\n");
    sandbox.write("merge.ll", fresh_test("f") + "<<<<<<< ours\n=======\n>>>>>>> theirs\n");
    let run = sandbox.recheck(&["report"]).exits(1).says("merge.ll:12: a merge conflict");
    run.says("9 functions changed").says("Not compared: 1 changed test");
    sandbox.write("open.ll", fresh_test("f") + "; RUN: llc \\\n");
    sandbox.recheck(&["report"]).exits(2).says("open.ll:12:").says("2 tests could not be read");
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

/// Runs a script in the page, and gives the JSON that it logs between `SEEN` and `END`.
fn browse(sandbox: &Sandbox, page: &str, script: &str) -> Value {
    let page = sandbox.write("driven.html", format!("{page}<script>{script}</script>"));
    let mut chromium = sandbox.command(tool("chromium"));
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args(["--disable-background-networking", "--disable-component-update"]);
    chromium.args(["--disable-sync", "--enable-logging=stderr"]);
    // It will not start as root otherwise.
    chromium.args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", sandbox.temp_dir().display()));
    chromium.arg(format!("file://{}", page.display()));
    let mut browser = chromium.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();

    let log = BufReader::new(browser.stderr.take().unwrap());
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let mut lines = log.lines().map_while(Result::ok);
        sender.send(lines.find(|line| line.contains(":CONSOLE")))
    });
    let logged = receiver.recv_timeout(std::time::Duration::from_secs(120));
    let process = nix::unistd::Pid::from_raw(browser.id().try_into().unwrap());
    nix::sys::signal::kill(process, nix::sys::signal::SIGTERM).unwrap();
    browser.wait().unwrap();
    let line = logged.unwrap().expect("Chromium ended before the page logged anything");
    let seen = line.split_once("SEEN ").and_then(|(_, rest)| rest.rsplit_once(" END"));
    serde_json::from_str(seen.unwrap_or_else(|| panic!("{line}")).0).unwrap()
}

#[test]
#[ignore = "needs chromium"]
fn the_page_sorts_filters_hides_renames_and_keeps_text_as_text() {
    let sandbox = changed_with_markup();
    sandbox.recheck(&["report", "--html", "page.html"]).exits(0);
    let seen = browse(&sandbox, &sandbox.read("page.html"), &testdata("report/reviewer.js"));

    let verdict = "3 functions in 2 tests got worse, and 1 function in 1 test lost coverage";
    assert_eq!(seen["verdict"], verdict);
    assert_eq!(seen["first"], json!(["spills", MARKUP, "grows"]));
    assert_eq!([&seen["byGrowth"][0], &seen["byGrowth"][9]], ["spills", "shrinks"]);
    assert_eq!(seen["inBar"], json!(["spills"]));
    assert_eq!(seen["markup"], json!([MARKUP]));
    assert_eq!(seen["markupDiff"]["went"], json!([format!("addi {MARKUP}")]));
    assert_eq!(seen["images"], 0);
    assert_eq!(seen["found"], json!(["shrinks"]));
    let went = ["v_not_b32_e32 v3, v1", "v_not_b32_e32 v3, v3"];
    let folds = ["8 lines the same but for renames"];
    assert_eq!(seen["hiding"], json!({"went": went, "renamed": 0, "folds": folds}));
    assert_eq!(seen["showing"], json!({"went": went, "renamed": 20, "folds": []}));
}
