//! A test is judged as lit would, with what lit's configuration says.

use crate::support::{NOTE, Sandbox, failing_test, fresh_test, llc, tool};

fn suite(more: &str) -> Sandbox {
    Sandbox::new().with_suite(more)
}

/// A test with one more line below its RUN line.
fn with_line(test: String, line: &str) -> String {
    test.replacen("\n\n", &format!("\n; {line}\n\n"), 1)
}

#[test]
fn a_fork_hides_llc_behind_a_substitution_of_one_folder() {
    let sandbox = suite("");
    sandbox.write(
        "fork/lit.local.cfg",
        "config.substitutions.insert(0, ('%rv_llc', 'llc -mtriple=riscv64'))",
    );
    let hidden = "RUN: %rv_llc -mattr=+c < %s | FileCheck %s --check-prefix=C";
    let both = |test: String| {
        let block: String =
            test.lines().filter(|l| l.contains("; CHECK")).flat_map(|l| [l, "\n"]).collect();
        with_line(test.replace("  %r", &format!(";\n{}  %r", block.replace("CHECK", "C"))), hidden)
    };
    let fresh = both(fresh_test("f"));
    sandbox.write("fork/a.ll", both(failing_test("f")));
    sandbox.recheck(&["--no-lit-config", "fork"]).exits(1).says("not verified").says("%rv_llc");
    sandbox.recheck(&["fork"]).exits(0).says("1 updated");
    assert_eq!(sandbox.read("fork/a.ll"), fresh);
    sandbox.lit(&["fork"]).exits(0);
    sandbox.recheck(&["check", "fork", "-D", "%rv_llc=llc -mtriple=riscv32"]).exits(1);
}

#[test]
fn suffixes_excludes_features_and_unsupported_folders() {
    let sandbox = suite("config.excludes = ['old']");
    sandbox.write("off/lit.local.cfg", "config.unsupported = True");
    for name in ["a.txt", "old/a.ll", "off/a.ll"] {
        sandbox.write(name, failing_test("f"));
    }
    sandbox.write("needs.ll", with_line(failing_test("f"), "REQUIRES: rare"));
    sandbox.recheck(&["."]).exits(0).says("0 updated, 0 unchanged, 2 skipped");
    sandbox
        .recheck(&[".", "--feature", "rare"])
        .exits(0)
        .says("updated needs.ll")
        .says("1 skipped");
    sandbox.recheck(&["--no-verify", "off"]).exits(0).says("1 updated");
}

#[test]
fn a_warm_run_starts_no_lit_until_what_the_configuration_read_changes() {
    let sandbox = suite(
        "config.available_features.add(open(os.path.join(config.test_source_root, 'feature')).read())\n\
         config.available_features.add(os.environ.get('MORE', 'none'))",
    );
    let log = sandbox.write("log", "");
    sandbox.fake_tool(
        "lit",
        &format!("printf x >>'{}'; exec '{}' \"$@\"", log.display(), tool("lit").display()),
    );
    sandbox.write("feature", "one");
    sandbox.write("d/a.ll", with_line(fresh_test("f"), "REQUIRES: one || two"));
    let check = |variables: &str, summary: &str, starts: usize| {
        sandbox.shell(&format!("{variables} recheck check d")).exits(0).says(summary);
        assert_eq!(sandbox.read("log").len(), starts);
    };
    check("", "1 ok", 1);
    check("UNREAD=1", "1 ok", 1);
    sandbox.write("feature", "gone");
    check("", "1 skipped", 2);
    check("MORE=two", "1 ok", 3);
    sandbox.write("d/lit.local.cfg", "config.unsupported = True");
    check("MORE=two", "1 skipped", 4);
    sandbox.shell("MORE=two recheck lint d").exits(0);
    assert_eq!(sandbox.read("log").len(), 4);
}

#[test]
fn a_broken_configuration_is_one_message_and_spares_other_folders() {
    let sandbox = suite("");
    sandbox.write("bad/lit.local.cfg", "\nraise ValueError('no such target')");
    for name in ["bad/a.ll", "bad/deeper/b.ll", "good/c.ll"] {
        sandbox.write(name, failing_test("f"));
    }
    let run = sandbox.recheck(&["."]).exits(2).says("updated good/c.ll").says("--no-lit-config");
    assert_eq!(run.stderr.matches("lit cannot load").count(), 1);
    run.says("no such target").says("line 2");
    sandbox.recheck(&["bad", "--no-lit-config"]).exits(0).says("2 updated");
}

#[test]
fn a_suite_that_needs_a_build_is_not_loaded_without_one() {
    let sandbox = suite("config.name = config.set_by_the_build");
    sandbox.write("lit.site.cfg.py.in", "");
    sandbox.write("a.ll", failing_test("f"));
    sandbox.recheck(&[".", "--debug"]).exits(0).says("1 updated").says("needs a build");
}

#[test]
fn a_named_llc_wins_over_the_suites() {
    let sandbox = suite(
        "config.llvm_tools_dir = os.path.join(config.test_source_root, 'built')\n\
         config.substitutions.append((r'\\bllc\\b', os.path.join(config.llvm_tools_dir, 'llc')))",
    );
    sandbox.script("built/llc", "exit 3");
    sandbox.write("a.ll", fresh_test("f"));
    sandbox.recheck(&["check", "a.ll"]).exits(2).says("exit status 3");
    sandbox.recheck(&["check", "a.ll", "--llc-binary", llc().to_str().unwrap()]).exits(0);
    sandbox
        .recheck(&["check", "a.ll", "--llvm-bin", llc().parent().unwrap().to_str().unwrap()])
        .exits(0);
}

#[test]
fn a_line_that_only_bash_reads_is_generated_and_judged_by_bash() {
    let sandbox = suite("config.test_format = lit.formats.ShTest(True)");
    let in_bash = |test: String| test.replace("=riscv64", "=riscv$((2 * 32))");
    sandbox.write("a.ll", in_bash(failing_test("f")));
    sandbox.recheck(&["a.ll"]).exits(0);
    assert_eq!(sandbox.read("a.ll"), in_bash(fresh_test("f")));
    sandbox.write("a.ll", with_line(in_bash(fresh_test("f")), "RUN: [[ a == b ]]"));
    sandbox.recheck(&["check", "a.ll"]).exits(1).says("a.ll:3").says("1 failing");
}

#[test]
fn a_path_is_never_run_as_a_command() {
    let sandbox = suite("config.test_format = lit.formats.ShTest(True)");
    let name = "$(touch $HOME$RAN).ll";
    sandbox.write(name, fresh_test("f").replace("=riscv64", "=riscv$((64))"));
    let mut recheck = sandbox.command(crate::support::RECHECK);
    crate::support::run(recheck.env("RAN", "/ran").args(["check", name]))
        .exits(2)
        .says("takes this test's path apart");
    sandbox.write("a b.ll", fresh_test("f"));
    sandbox.recheck(&["check", "a b.ll"]).exits(2).says("in quotes");
    sandbox.write("a b.ll", fresh_test("f").replace("%s", "\"%s\""));
    sandbox.recheck(&["check", "a b.ll"]).exits(0);
}

#[test]
fn a_line_without_filecheck_counts_and_one_that_cannot_be_judged_is_no_pass() {
    let sandbox = Sandbox::new();
    let failing = with_line(failing_test("f"), "RUN: grep 'a0, [9]' %s");
    sandbox.write("a.ll", &failing);
    sandbox.recheck(&["a.ll"]).exits(1).says("a.ll:3").says("the new text would fail");
    assert_eq!(sandbox.read("a.ll"), failing);
    sandbox.write("a.ll", with_line(fresh_test("f"), "RUN: %own_tool %s"));
    sandbox.recheck(&["check", "a.ll"]).exits(1).says("a.ll:3").says("0 ok, 1 skipped");
}

#[test]
fn the_compiler_runs_once_to_generate_and_to_judge_and_gets_the_real_bytes() {
    for form in ["< %s | FileCheck %s", "%s -o - | FileCheck %s", "%s -o %t && FileCheck %s < %t"] {
        let sandbox = Sandbox::new();
        let log = sandbox.path("log");
        let keep =
            format!("cat >input; cat input \"$2\" >>'{}' 2>/dev/null; rm input", log.display());
        sandbox.fake_llc(&format!(
            "cd \"$TMPDIR\"; {}; exec \"$REAL_LLC\" \"$@\" <'{}'",
            keep,
            sandbox.path("a.ll").display()
        ));
        let old = failing_test("f").replace("< %s | FileCheck %s", form);
        sandbox.write("a.ll", &old);
        sandbox.recheck(&["a.ll"]).exits(0).says("1 updated");
        assert_eq!(sandbox.read("log"), old, "{form}");
    }
}

#[test]
fn output_that_cites_a_line_is_made_again_from_the_new_text() {
    let sandbox = Sandbox::new();
    let test = "; RUN: sed s/TY/i32/ %s | llc -mtriple=riscv64 | FileCheck %s\n\
                ; RUN: sed s/TY/void/ %s | not llc 2>&1 | FileCheck %s --check-prefix=ERROR\n\
                define void @f() {\n  ret void\n}\ndeclare void @g(TY)\n; ERROR: <stdin>:7:\n";
    sandbox.write("a.ll", format!("{NOTE}\n{test}"));
    sandbox.recheck(&["a.ll"]).exits(1).says("the new text would fail").says("<stdin>:7:");
}

#[test]
fn llc_without_an_output_flag_leaves_nothing_beside_the_test() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", fresh_test("f").replace("< %s", "%s"));
    sandbox.recheck(&["check", "a.ll"]).exits(1).says("is empty");
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 1);
}

#[test]
fn the_wanted_checks_of_an_expected_failure_stay() {
    let sandbox = Sandbox::new();
    let wanted = with_line(failing_test("f"), "XFAIL: *");
    sandbox.write("a.ll", &wanted);
    sandbox.recheck(&["check", "."]).exits(0).says("1 skipped");
    for command in ["update", "fix", "share"] {
        sandbox.recheck(&[command, "a.ll"]).exits(0).says("1 skipped");
    }
    assert_eq!(sandbox.read("a.ll"), wanted);
    sandbox.write("a.ll", with_line(fresh_test("f"), "XFAIL: *"));
    sandbox.recheck(&["check", "."]).exits(1).says("passes despite this XFAIL");
}

#[test]
fn an_unknown_feature_stops_a_repair_and_is_a_warning_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ll", failing_test("f").replace("riscv64", "riscv64 -mattr=+zzz"));
    sandbox.recheck(&["fix", "a.ll"]).exits(1).says("another machine");
    sandbox.write("a.ll", fresh_test("f").replace("riscv64", "riscv64 -mattr=+zzz"));
    for _ in 0..2 {
        sandbox.recheck(&["a.ll"]).exits(0).says("a.ll:2: warning").says("'+zzz'");
    }
}

#[test]
fn a_test_for_a_target_that_is_not_built_is_a_skip_whatever_llc_says() {
    let sandbox = Sandbox::new();
    for (name, flags) in
        [("a.ll", "-mtriple=csky -csky-no-aliases"), ("b.ll", "-march=m68k -m68k-own")]
    {
        sandbox.write(name, failing_test("f").replace("-mtriple=riscv64", flags));
    }
    sandbox.recheck(&["check", "."]).exits(0).says("2 skipped");
}

#[test]
fn a_tool_that_is_relinked_during_the_run_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.fake_llc(r#"echo '# relinked' >>"$0"; exec "$REAL_LLC" "$@""#);
    sandbox.write("a.ll", failing_test("f"));
    sandbox.recheck(&["a.ll"]).exits(2).says("llc changed during the run");
}

#[test]
fn debug_says_why() {
    let sandbox = suite("");
    sandbox.write("a.ll", fresh_test("f"));
    sandbox.write("hand.ll", "; RUN: true");
    let run =
        sandbox.recheck(&["check", "-u", "--debug", "."]).exits(0).says("release 21, from llc");
    let run = run.says("for the configuration").says("a.ll: chosen").says("hand.ll: left out");
    run.says("llc -mtriple=riscv64: ran; no entry has its key").says("verdict: Passes");
    let run = sandbox.recheck(&["check", "-u", "--debug", "."]).exits(0);
    run.says("configuration comes from the cache").says("outcome comes from the cache");
}

#[test]
fn an_equal_command_runs_again_once_a_file_that_its_input_names_has_changed() {
    let sandbox = Sandbox::new();
    let compile = "%clang_cc1 -fsyntax-only %t.c";
    let test = format!(
        "// RUN: echo '#include \"%t.h\"' > %t.c && echo 'int a;' > %t.h && {compile}\n\
         // RUN: echo 'broken' > %t.h && not {compile} && {compile}\n"
    );
    sandbox.write("t.c", test);
    sandbox.recheck(&["mend", "--no-cache", "t.c"]).exits(1).says("t.c:2").says("clang failed");
}
